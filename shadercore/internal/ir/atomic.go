package ir

// AtomicOp is how an Atomic changes memory.
type AtomicOp uint8

// The atomic operations. Those that compare store the first operand if memory equals the second.
const (
	AtomicSwap AtomicOp = iota
	AtomicAdd
	AtomicSub
	AtomicMinS
	AtomicMinU
	AtomicMaxS
	AtomicMaxU
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicCompareSwap
	AtomicReverseSub
	AtomicClampedSub
	AtomicInc
	AtomicDec
	AtomicMaskOr
	AtomicWrap
	AtomicFAdd
	AtomicFMin
	AtomicFMax
	AtomicFCompareSwap
	NumAtomicOps
)

var plainAtomics = [NumAtomicOps]Op{
	AtomicAdd: Add, AtomicSub: Sub, AtomicMinS: MinS, AtomicMinU: MinU, AtomicMaxS: MaxS, AtomicMaxU: MaxU,
	AtomicAnd: And, AtomicOr: Or, AtomicXor: Xor, AtomicFAdd: FAdd, AtomicFMin: FMin, AtomicFMax: FMax,
}

// Arithmetic is something that can apply operations to values of one width: a
// back end that computes them, or one that writes code.
type Arithmetic[V any] interface {
	Apply(op Op, x, y, z V) V
	Integer(x uint64) V
}

// Update returns what an atomic operation with operands x and y leaves in memory that held old.
func Update[V any](m Arithmetic[V], op AtomicOp, old, x, y V) V {
	var none V
	bin := func(op Op, a, b V) V { return m.Apply(op, a, b, none) }
	switch op {
	case AtomicSwap:
		return x
	case AtomicCompareSwap:
		return m.Apply(Select, bin(Eq, old, y), x, old)
	case AtomicFCompareSwap:
		return m.Apply(Select, bin(FEq, old, y), x, old)
	case AtomicReverseSub:
		return bin(Sub, x, old)
	case AtomicClampedSub:
		return bin(Sub, old, bin(MinU, old, x))
	case AtomicInc:
		return m.Apply(Select, bin(LtU, old, x), bin(Add, old, m.Integer(1)), m.Integer(0))
	case AtomicDec: // 0 wraps to the largest number, so it too gives x
		return bin(MinU, bin(Sub, old, m.Integer(1)), x)
	case AtomicMaskOr:
		return bin(Or, bin(And, old, bin(Not, x, none)), y)
	case AtomicWrap:
		return m.Apply(Select, bin(LtU, old, x), bin(Add, old, y), bin(Sub, old, x))
	}
	return bin(plainAtomics[op], old, x)
}
