package passes

import (
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

const (
	maxTerms    = 8
	maxPhiDepth = 4
)

// offsets rewrites addresses as offsets from their windows. Guest code adds an offset to a pointer
// a dword at a time, and no driver sees that taking the pointer off again undoes that.
type offsets struct {
	*Program
	phis map[[3]ir.Value]ir.Value // the offset for the halves of an address, and a window
}

// cursor adds instructions in the middle of a block.
type cursor struct {
	*offsets
	block int32
	after ir.Value
	made  map[ir.Inst]ir.Value
	depth int
}

// findOffsets makes a WindowPtr of each GlobalPtr that has a window and that only plain accesses follow.
func (p *Program) findOffsets() {
	if !p.Windows {
		return
	}
	uses := make([]int32, len(p.Insts))
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			if in := p.At(v); in.Op >= ir.Load && in.Op <= ir.Atomic {
				uses[in.Args[0]]++
			}
		}
	}
	c := cursor{offsets: &offsets{p, map[[3]ir.Value]ir.Value{}}, made: map[ir.Inst]ir.Value{}}
	for _, c.block = range p.Layout.Order {
		clear(c.made)
		c.after = 0
		for v := p.Blocks[c.block].First; v != 0; c.after, v = v, p.At(v).Next {
			if in := p.At(v); in.Op == ir.GlobalPtr && p.At(in.Args[2]).Op != ir.Const && p.plainAccessesAfter(v) == uses[v] {
				c.pointer(v)
			}
		}
	}
	p.removeDead()
}

// plainAccessesAfter counts the loads, or the stores, through a pointer that come straight after it.
func (p *Program) plainAccessesAfter(pointer ir.Value) (n int32) {
	first := p.At(p.At(pointer).Next)
	for in := first; in.Op == first.Op && (in.Op == ir.Load || in.Op == ir.Store) && in.Args[0] == pointer && !in.Access().Coherent; in = p.At(in.Next) {
		n++
	}
	return n
}

func (c *cursor) pointer(v ir.Value) {
	in := *c.At(v)
	s := sum{Program: c.Program, wanted: in.Args[1]}
	s.addWide(in.Args[0])
	offset, displacement := c.offset(&s, in.Args[2])
	if displacement > abi.WindowSlack-uint64(in.Imm&255) {
		offset, displacement = c.op(ir.Add, offset, c.Const(ir.B64, displacement)), 0
	}
	pointer := c.At(v)
	pointer.Op, pointer.Args[0], pointer.Imm = ir.WindowPtr, offset, in.Imm|uint32(displacement)<<24
}

// op adds an operation with a result of 64 bits.
func (c *cursor) op(op ir.Op, x, y ir.Value) ir.Value {
	in := ir.Inst{Op: op, Type: ir.B64, From: c.At(x).Type, Args: [3]ir.Value{x, y}}
	if v := c.Simplify(&in); v != 0 {
		return v
	}
	if in.Flags = c.inherited(&in) & ir.Varying; c.made[in] == 0 {
		c.after = c.InsertAfter(c.block, c.after, in)
		c.made[in] = c.after
	}
	return c.made[in]
}

// offset returns a sum less a window's address, as a value and a constant.
func (c *cursor) offset(s *sum, window ir.Value) (ir.Value, uint64) {
	base := sum{Program: c.Program}
	base.addWide(window)
	found := s.remove(&base) || c.removePhis(s, window)
	total := c.Const(ir.B64, 0)
	s.lows, s.highs = s.withoutConstants(s.lows, 0), s.withoutConstants(s.highs, 32)
	for i := range max(len(s.lows), len(s.highs)) {
		half := func(halves []ir.Value) ir.Value {
			if i < len(halves) {
				return halves[i]
			}
			return c.U(0)
		}
		s.wides = append(s.wides, c.op(ir.Pack, half(s.lows), half(s.highs)))
	}
	for _, term := range s.wides {
		total = c.op(ir.Add, total, term)
	}
	if !found {
		total = c.op(ir.Sub, total, window)
	}
	return total, s.constant
}

// removePhis replaces a pointer that control flow chooses, or that a loop moves on, with its offset.
func (c *cursor) removePhis(s *sum, window ir.Value) bool {
	isPhi := func(v ir.Value) bool { return c.At(v).Op == ir.Phi }
	i, j := slices.IndexFunc(s.lows, isPhi), slices.IndexFunc(s.highs, isPhi)
	if i < 0 || j < 0 || c.At(s.lows[i]).Imm != c.At(s.highs[j]).Imm {
		return false
	}
	lo, hi := s.lows[i], s.highs[j]
	key := [3]ir.Value{lo, hi, window}
	if c.phis[key] == 0 {
		if c.depth == maxPhiDepth {
			return false
		}
		block := int32(c.At(lo).Imm)
		phi := c.InsertPhi(block, ir.B64, (c.At(lo).Flags|c.At(hi).Flags)&ir.Varying)
		c.phis[key] = phi
		for edge, from := range c.Blocks[block].Preds {
			end := cursor{c.offsets, from, c.Blocks[from].Last, map[ir.Inst]ir.Value{}, c.depth + 1}
			carried := sum{Program: c.Program}
			carried.addHalves(c.Args(c.At(lo))[edge], c.Args(c.At(hi))[edge])
			offset, constant := end.offset(&carried, window)
			offset = end.op(ir.Add, offset, c.Const(ir.B64, constant))
			c.Args(c.At(phi))[edge] = offset
		}
	}
	s.lows, s.highs, s.wides = slices.Delete(s.lows, i, i+1), slices.Delete(s.highs, j, j+1), append(s.wides, c.phis[key])
	return true
}

// sum is a B64 taken apart: whole terms, terms of each half, and a constant.
type sum struct {
	*Program
	wanted             ir.Value // the lanes for which it must hold; 0 for all
	wides, lows, highs []ir.Value
	constant           uint64
	splits             int
}

func (s *sum) addWide(v ir.Value) {
	in := *s.At(v)
	switch k, constant := s.Constant(v); {
	case constant:
		s.constant += k
	case in.Op == ir.Pack:
		s.addHalves(in.Args[0], in.Args[1])
	case in.Op == ir.Add && s.splits < maxTerms:
		s.splits++
		s.addWide(in.Args[0])
		s.addWide(in.Args[1])
	default:
		s.wides = append(s.wides, v)
	}
}

func (s *sum) addHalves(lo, hi ir.Value) {
	low, high := *s.At(lo), *s.At(hi)
	if low.Op == ir.Lo && high.Op == ir.Hi && low.Args[0] == high.Args[0] {
		s.addWide(low.Args[0])
		return
	}
	upper, other := s.U(0), s.U(0)
	switch {
	case s.splits < maxTerms && s.isCarry(hi, lo):
	case s.splits < maxTerms && high.Op == ir.Add && s.isCarry(high.Args[1], lo):
		upper = high.Args[0]
		if in := s.At(upper); in.Op == ir.Add && !s.isCarry(in.Args[1], low.Args[0]) {
			upper, other = in.Args[0], in.Args[1]
		}
	default:
		s.lows, s.highs = append(s.lows, lo), append(s.highs, hi)
		return
	}
	s.splits++
	s.addHalves(low.Args[0], upper)
	s.addHalves(low.Args[1], other)
}

// isCarry reports whether v is 1 where another value is an Add that wrapped round, and 0 elsewhere.
func (s *sum) isCarry(v, add ir.Value) bool {
	number := s.At(v)
	if s.At(add).Op != ir.Add || number.Op != ir.Select || !s.IsConstant(number.Args[1], 1) || !s.IsConstant(number.Args[2], 0) {
		return false
	}
	test := s.At(number.Args[0])
	if test.Op == ir.And && s.wanted != 0 && s.Implies(s.wanted, test.Args[0]) {
		test = s.At(test.Args[1])
	}
	return test.Op == ir.LtU && test.Args[0] == add && slices.Contains(s.At(add).Args[:2], test.Args[1])
}

// remove subtracts another sum if all its terms but the constant are here.
func (s *sum) remove(other *sum) bool {
	other.lows, other.highs = other.withoutConstants(other.lows, 0), other.withoutConstants(other.highs, 32)
	left := [3][]ir.Value{slices.Clone(s.wides), slices.Clone(s.lows), slices.Clone(s.highs)}
	for kind, terms := range [3][]ir.Value{other.wides, other.lows, other.highs} {
		for _, term := range terms {
			i := slices.Index(left[kind], term)
			if i < 0 {
				return false
			}
			left[kind] = slices.Delete(left[kind], i, i+1)
		}
	}
	s.wides, s.lows, s.highs, s.constant = left[0], left[1], left[2], s.constant-other.constant
	return true
}

// withoutConstants moves the constants among the terms of one half to the sum's own.
func (s *sum) withoutConstants(terms []ir.Value, shift int) []ir.Value {
	return slices.DeleteFunc(terms, func(v ir.Value) bool {
		k, constant := s.Constant(v)
		if constant {
			s.constant += k << shift
		}
		return constant
	})
}
