package ir

import (
	"math"
	"math/bits"
)

func bit(x bool) uint64 {
	if x {
		return 1
	}
	return 0
}

func signed(t Type, x uint64) int64 {
	if t == B32 {
		return int64(int32(x))
	}
	return int64(x)
}

// Eval computes an arithmetic operation with a result of type t and a first operand of type from.
func Eval(op Op, t, from Type, x, y, z uint64) uint64 {
	if op > Merge {
		return evalFloat(op, t, from, x, y, z)
	}
	return evalInteger(op, from, x, y, z) & t.Mask()
}

func evalInteger(op Op, t Type, x, y, z uint64) uint64 {
	count := y & uint64(t.Bits()-1)
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case MulHiU:
		return x * y >> 32
	case MulHiS:
		return uint64(signed(t, x) * signed(t, y) >> 32)
	case DivU:
		return x / max(y, 1)
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Not:
		return ^x
	case Shl:
		return x << count
	case Shr:
		return x >> count
	case Sar:
		return uint64(signed(t, x) >> count)
	case MinU:
		return min(x, y)
	case MaxU:
		return max(x, y)
	case MinS:
		return uint64(min(signed(t, x), signed(t, y)))
	case MaxS:
		return uint64(max(signed(t, x), signed(t, y)))
	case BitCount:
		return uint64(bits.OnesCount64(x))
	case BitReverse:
		return uint64(bits.Reverse32(uint32(x)))
	case FindLSB:
		return uint64(bits.Len64(x&-x) - 1)
	case FindMSB:
		return uint64(bits.Len64(x) - 1)
	case Eq:
		return bit(x == y)
	case LtU:
		return bit(x < y)
	case LtS:
		return bit(signed(t, x) < signed(t, y))
	case Select, Merge:
		if x != 0 {
			return y
		}
		return z
	case Pack:
		return x | y<<32
	case Hi:
		return x >> 32
	}
	return x // Lo
}

func toFloat(t Type, x uint64) float64 {
	if t == B32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

func fromFloat(t Type, x float64) uint64 {
	if t == B32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

var floatFunctions = [numOps]func(float64) float64{
	Floor: math.Floor, Ceil: math.Ceil, Trunc: math.Trunc, RoundEven: math.RoundToEven, Sqrt: math.Sqrt,
	Exp2: math.Exp2, Log2: math.Log2, Sin: math.Sin, Cos: math.Cos,
	Rsq:      func(x float64) float64 { return 1 / math.Sqrt(x) },
	FConvert: func(x float64) float64 { return x },
}

// evalFloat works in doubles, which for one operation on floats rounds as floats would.
func evalFloat(op Op, t, from Type, a, b, c uint64) uint64 {
	x, y := toFloat(from, a), toFloat(from, b)
	sign := uint64(1) << (from.Bits() - 1)
	switch op {
	case FAdd:
		return fromFloat(t, x+y)
	case FSub:
		return fromFloat(t, x-y)
	case FMul:
		return fromFloat(t, x*y)
	case FDiv:
		return fromFloat(t, x/y)
	case Fma:
		return fromFloat(t, fused(t, x, y, toFloat(from, c)))
	case FMin, FMax:
		switch {
		case math.IsNaN(x):
			return b
		case math.IsNaN(y):
			return a
		case op == FMin:
			return fromFloat(t, min(x, y))
		}
		return fromFloat(t, max(x, y))
	case FNeg:
		return a ^ sign
	case FAbs:
		return a &^ sign
	case FEq:
		return bit(x == y)
	case FLt:
		return bit(x < y)
	case FLe:
		return bit(x <= y)
	case IsNaN:
		return bit(math.IsNaN(x))
	case FToS, FToU:
		return uint64(uint32(int64(x)))
	case SToF:
		return fromFloat(t, float64(int32(a)))
	case UToF:
		return fromFloat(t, float64(a))
	case HalfToF:
		return halfToFloat(a)
	case FToHalf:
		return floatToHalf(a)
	}
	return fromFloat(t, floatFunctions[op](x))
}

// fused returns x*y + z so that rounding it to t is the only rounding.
func fused(t Type, x, y, z float64) float64 {
	sum := math.FMA(x, y, z)
	if t == B64 || math.IsInf(sum, 0) || math.IsNaN(sum) {
		return sum
	}
	// The product of two floats is exact, so this is the sum's error. Round to odd.
	product := float64(x * y)
	part := sum - product
	if lost := (product - (sum - part)) + (z - part); lost != 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

func halfToFloat(h uint64) uint64 {
	sign, magnitude := h&0x8000<<16, h&0x7fff
	switch {
	case magnitude >= 0x7c00:
		return sign | 0x7f800000 | magnitude<<13
	case magnitude < 0x400:
		return sign | fromFloat(B32, float64(magnitude)*0x1p-24)
	}
	return sign | (magnitude<<13 + (127-15)<<23)
}

func floatToHalf(f uint64) uint64 {
	sign, x := f>>16&0x8000, math.Abs(toFloat(B32, f))
	switch {
	case math.IsNaN(x):
		return sign | 0x7e00 | f>>13&0x3ff
	case x > 65504:
		return sign | 0x7c00
	case x < 0x1p-14:
		return sign | uint64(x*0x1p24)
	}
	return sign | (f&0x7fffffff-(127-15)<<23)>>13
}
