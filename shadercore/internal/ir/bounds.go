package ir

import (
	"math"
	"math/bits"
)

// searchBudget bounds the instructions that one question about a value looks at.
const searchBudget = 48

// UpperBound returns a number that a B32 never exceeds, in a group of at most so many lanes.
func (f *Func) UpperBound(v Value, lanes uint32) uint64 {
	budget := searchBudget
	return f.upperBound(v, lanes, &budget)
}

func (f *Func) upperBound(v Value, lanes uint32, budget *int) uint64 {
	const unknown = math.MaxUint32
	in := f.At(v)
	if *budget--; *budget < 0 {
		return unknown
	}
	arg := func(i int) uint64 { return f.upperBound(in.Args[i], lanes, budget) }
	switch in.Op {
	case Const:
		return uint64(in.Imm)
	case Input:
		if InputKind(in.Imm) == LocalIndex {
			return uint64(lanes - 1)
		}
	case Add:
		return min(arg(0)+arg(1), unknown)
	case Mul:
		return min(arg(0)*arg(1), unknown)
	case Or, Xor:
		x, y := arg(0), arg(1)
		return min(x+y, 1<<bits.Len64(x|y)-1)
	case And, MinU:
		return min(arg(0), arg(1))
	case Select, Merge:
		return max(arg(1), arg(2))
	case Shl, Shr:
		if count, ok := f.Constant(in.Args[1]); ok && in.Op == Shl {
			return min(arg(0)<<(count%32), unknown)
		} else if ok {
			return arg(0) >> (count % 32)
		}
	}
	return unknown
}

// Aligned reports whether the n lowest bits of a value are sure to be zero.
func (f *Func) Aligned(v Value, n int) bool {
	s := alignment{Func: f, budget: searchBudget}
	return s.holds(v, n)
}

type alignment struct {
	*Func
	budget int
	// phi is taken to have so many zeros while its arguments are looked at, which proves it by induction.
	phi   Value
	zeros int
}

func (s *alignment) holds(v Value, n int) bool {
	if n <= 0 || v == s.phi && n <= s.zeros {
		return true
	}
	if s.budget--; s.budget < 0 || n > 32 {
		return false
	}
	in := s.At(v)
	switch in.Op {
	case Const:
		return bits.TrailingZeros32(in.Imm) >= n
	case Add, Sub, Or, Xor, MinU, MaxU:
		return s.holds(in.Args[0], n) && s.holds(in.Args[1], n)
	case Select, Merge:
		return s.holds(in.Args[1], n) && s.holds(in.Args[2], n)
	case Lo, Pack:
		return s.holds(in.Args[0], n)
	case And:
		return s.holds(in.Args[1], n) || s.holds(in.Args[0], n)
	case Mul:
		if factor, ok := s.Constant(in.Args[1]); ok {
			n -= bits.TrailingZeros64(factor)
		}
		return s.holds(in.Args[0], n)
	case Shl:
		if count, ok := s.Constant(in.Args[1]); ok {
			n -= int(count % 32)
		}
		return s.holds(in.Args[0], n)
	case Phi:
		outer, zeros := s.phi, s.zeros
		defer func() { s.phi, s.zeros = outer, zeros }()
		s.phi, s.zeros = v, n
		for _, a := range s.Args(in) {
			if s.At(a).Op != Undef && !s.holds(a, n) {
				return false
			}
		}
		return true
	}
	return false
}
