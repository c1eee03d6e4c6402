package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// LLVM combines a wave's operands of an atomic with a scalar loop over the lanes:
//
//	top: s_ff1 lane, mask; v_readlane item, vector, lane; s_lshl bit, 1, lane; s_andn2 mask, mask, bit
//	     s_min total, total, item; s_cmp_lg mask, 0; s_cbranch_scc1 top
//
// A host does that in a few instructions.

var reducers = map[isa.Op]ir.Op{
	isa.S_ADD_I32: ir.Add, isa.S_ADD_U32: ir.Add, isa.S_AND_B32: ir.And, isa.S_OR_B32: ir.Or, isa.S_XOR_B32: ir.Xor,
	isa.S_MIN_U32: ir.MinU, isa.S_MIN_I32: ir.MinS, isa.S_MAX_U32: ir.MaxU, isa.S_MAX_I32: ir.MaxS,
}

// role is what an SGPR holds, part of the way through such a loop.
type role uint8

const (
	unchanged role = iota
	isLane
	isItem
	isBit
	isRest
	isTotal
	isUpperHalf // added to the role of a pair
)

type reduction struct {
	mask, vector, total isa.Operand
	op                  ir.Op
	roles               [isa.M0]role
	maskDwords          uint8
	testsRest           bool // SCC says whether lanes are left
}

// has reports whether an operand is SGPRs with a role.
func (r *reduction) has(o isa.Operand, want role) bool {
	if o.Kind != isa.SGPR || int(o.Reg)+int(o.N) > len(r.roles) || r.roles[o.Reg] != want {
		return false
	}
	return o.N == 1 || r.roles[o.Reg+1] == want+isUpperHalf || want == unchanged && r.roles[o.Reg+1] == unchanged
}

func (r *reduction) give(o isa.Operand, what role) bool {
	if o.Kind != isa.SGPR || int(o.Reg)+int(o.N) > len(r.roles) {
		return false
	}
	for i := range o.N {
		r.roles[o.Reg+i] = what + role(i)*isUpperHalf
	}
	return true
}

func sameRegisters(x, y isa.Operand) bool { return x.Kind == y.Kind && x.Reg == y.Reg && x.N == y.N }

// follow takes the loop's next instruction, and reports whether it fits.
func (r *reduction) follow(in *isa.Inst) bool {
	x, y := in.Src[0], in.Src[1]
	isConstant := func(o isa.Operand, k uint64) bool { return o.Kind == isa.Const && o.Value == k }
	updatesMask := sameRegisters(in.Dst, r.mask) && r.has(r.mask, unchanged)
	r.testsRest = r.testsRest && !in.Op.Has(isa.WritesSCC)
	switch in.Op {
	case isa.S_FF1_I32_B32, isa.S_FF1_I32_B64:
		first := r.mask.Kind == isa.None
		r.mask = x
		return first && x.N == r.maskDwords && x.Reg%x.N == 0 && r.has(x, unchanged) && r.give(in.Dst, isLane)
	case isa.V_READLANE_B32:
		first := r.vector.Kind == isa.None
		r.vector = x
		return first && x.Kind == isa.VGPR && r.has(y, isLane) && r.give(in.Dst, isItem)
	case isa.S_LSHL_B32, isa.S_LSHL_B64:
		return in.Dst.N == r.maskDwords && isConstant(x, 1) && r.has(y, isLane) && r.give(in.Dst, isBit)
	case isa.S_ANDN2_B32, isa.S_ANDN2_B64:
		r.testsRest = true
		return updatesMask && sameRegisters(x, r.mask) && r.has(y, isBit) && r.give(in.Dst, isRest)
	case isa.S_BITSET0_B32, isa.S_BITSET0_B64:
		return updatesMask && r.has(x, isLane) && r.give(in.Dst, isRest)
	case isa.S_CMP_LG_U32, isa.S_CMP_LG_U64:
		r.testsRest = true
		return sameRegisters(x, r.mask) && r.has(x, isRest) && isConstant(y, 0)
	case isa.S_CBRANCH_SCC1:
		return r.testsRest
	case isa.S_NOP, isa.S_WAITCNT_DEPCTR:
		return true
	}
	if r.has(x, isItem) {
		x, y = y, x
	}
	first := r.op == ir.Invalid
	r.op, r.total = reducers[in.Op], in.Dst
	return first && r.op != ir.Invalid && sameRegisters(x, in.Dst) && r.has(x, unchanged) && r.has(y, isItem) && r.give(in.Dst, isTotal)
}

// reduce translates a block that branches to itself if it is such a loop, and reports whether it was.
func (t *translator) reduce(n *node) bool {
	const maxBytes = 64
	if t.threads() == 0 || n.end-n.pc > maxBytes { // in other stages a wave may be partial
		return false
	}
	r, fits := reduction{maskDwords: uint8(t.state.WaveSize / 32)}, true
	t.instructions(n, func() { fits = fits && r.follow(&t.in) })
	if !fits || t.in.Op != isa.S_CBRANCH_SCC1 || !r.has(r.mask, isRest) || !r.has(r.total, isTotal) {
		return false
	}
	// With an empty mask, the loop reads the last lane.
	mask := t.read(r.mask)
	chosen := t.Or(t.bit(r.mask), t.And(t.IsZero(mask), t.Eq(t.laneID(), t.I(t.state.WaveSize-1))))
	items := t.Select(chosen, t.everyLane(r.vector), t.U(r.op.Neutral()))
	total := t.Bin(r.op, t.read(r.total), t.Emit(ir.Inst{Op: ir.Reduce, Type: ir.B32, Args: [3]value{items}, Imm: uint32(r.op)}))
	// The last turn leaves the other registers as they should be.
	t.write(r.mask, t.And(mask, t.Bin(ir.Shl, t.Like(mask, 1), t.lastOne(mask))))
	t.instructions(n, t.instruction)
	t.write(r.total, total)
	t.cond = t.Truth(false)
	return true
}
