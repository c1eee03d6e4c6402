package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

const (
	numSGPRs = 128
	numVGPRs = 256
	// entryVGPRs is the most VGPRs that a stage starts with.
	entryVGPRs = 24

	// The slots of the register file. After the spills come the VGPRs.
	firstView  = numSGPRs
	sccSlot    = firstView + numSGPRs
	firstSpill = sccSlot + 1

	// The high halves of flat addresses that lead to LDS and scratch, as a console has them.
	sharedAperture  = 0x80000000
	privateAperture = 0x70000000
)

// registers holds the value of each register.
//
// Two kinds of slot are views: another way to read a register, or 0 if it must
// be worked out. An SGPR's view is this lane's bit of it (of the pair, in
// wave64), so that masks stay Bools and the ballots behind their numbers are
// usually dead. A spill is one lane of a VGPR, so that a scalar that was parked
// there comes back without crossing lanes.
type registers struct {
	regs      []value
	firstVGPR int
	spillAt   []spill
	spillsOf  map[uint8][]int
}

func (t *translator) layOutRegisters() {
	t.spillAt, t.spillsOf = make([]spill, len(t.code.spills)), map[uint8][]int{}
	for s, i := range t.code.spills {
		t.spillAt[i], t.spillsOf[s.reg] = s, append(t.spillsOf[s.reg], firstSpill+i)
	}
	vgprs := max(t.code.vgprs, entryVGPRs)
	if t.code.indexesVGPRs {
		vgprs = max(vgprs, int(t.state.Rsrc1&63+1)*numVGPRs/t.state.WaveSize)
	}
	t.firstVGPR = firstSpill + len(t.spillAt)
	t.regs = make([]value, t.firstVGPR+min(vgprs, numVGPRs))
	undef := t.Undef(ir.B32)
	for slot := range t.regs {
		if slot < numSGPRs || slot >= t.firstVGPR {
			t.regs[slot] = undef
		}
	}
	t.regs[sccSlot] = t.Undef(ir.Bool)
}

func (t *translator) maskType() ir.Type {
	if t.wave64() {
		return ir.B64
	}
	return ir.B32
}

func (t *translator) viewSlot(r int) int {
	if t.wave64() {
		r &^= 1
	}
	return firstView + r
}

// derive works out a view from the register that it shows.
func (t *translator) derive(regs []value, slot int) value {
	if slot >= firstSpill {
		s := t.spillAt[slot-firstSpill]
		return t.Bin(ir.ReadLane, regs[t.firstVGPR+int(s.reg)], t.I(int(s.lane)%t.state.WaveSize))
	}
	number := regs[slot-firstView]
	if t.At(number).Op == ir.Undef {
		return t.Undef(ir.Bool)
	}
	if t.wave64() {
		number = t.Pack(number, regs[slot-firstView+1])
	}
	return t.laneBit(number)
}

func (t *translator) laneBit(mask value) value { return t.Op(ir.LaneBit, ir.Bool, mask, 0, 0) }
func (t *translator) ballot(bit value) value   { return t.Op(ir.Ballot, t.maskType(), bit, 0, 0) }

func (t *translator) laneID() value {
	if t.FullBallot == 1 {
		return t.U(0)
	}
	return t.Input(ir.LaneID, 0)
}

// maskRegister returns the operand for a mask that starts at an SGPR.
func (t *translator) maskRegister(r uint8) isa.Operand {
	return isa.Operand{Kind: isa.SGPR, Type: isa.Mask, Reg: r, N: uint8(t.state.WaveSize / 32)}
}

// exec returns whether this lane is on.
func (t *translator) exec() value {
	const slot = firstView + isa.ExecLo
	if t.regs[slot] == 0 {
		t.regs[slot] = t.derive(t.regs, slot)
	}
	return t.regs[slot]
}

func (t *translator) scc() value     { return t.regs[sccSlot] }
func (t *translator) setSCC(v value) { t.regs[sccSlot] = v }
func (t *translator) m0() value      { return t.regs[isa.M0] }

func (t *translator) sgpr(r int) value {
	if r >= numSGPRs {
		return t.U(0)
	}
	return t.regs[r]
}

func (t *translator) setSGPR(r int, v value) {
	if r < numSGPRs {
		t.regs[r], t.regs[t.viewSlot(r)] = v, 0
	}
}

// wholeVGPR returns a VGPR as lanes that are off have it too.
func (t *translator) wholeVGPR(r int) value {
	if t.firstVGPR+r >= len(t.regs) {
		return t.Undef(ir.B32)
	}
	return t.regs[t.firstVGPR+r]
}

// vgpr returns a value that is right for the active lanes, which spares most reads a Merge.
func (t *translator) vgpr(r int) value {
	v := t.wholeVGPR(r)
	if in := t.At(v); in.Op == ir.Merge && t.Implies(t.active, in.Args[0]) {
		return in.Args[1]
	}
	return v
}

func (t *translator) setVGPR(r int, v value) {
	if t.firstVGPR+r >= len(t.regs) {
		return
	}
	t.regs[t.firstVGPR+r] = t.Op(ir.Merge, ir.B32, t.active, v, t.regs[t.firstVGPR+r])
	if len(t.spillAt) > 0 {
		for _, slot := range t.spillsOf[uint8(r)] {
			t.regs[slot] = 0
		}
	}
}

// dword returns one dword of an operand, without modifiers.
func (t *translator) dword(o isa.Operand, i int) value {
	switch o.Kind {
	case isa.VGPR:
		return t.vgpr(int(o.Reg) + i)
	case isa.SGPR:
		return t.sgpr(int(o.Reg) + i)
	case isa.Const:
		return t.U(uint32(o.Value >> (32 * i)))
	case isa.Special:
		return t.special(o.Reg, i)
	}
	return t.U(0)
}

func (t *translator) special(code uint8, i int) value {
	var x uint64
	switch code {
	case isa.SharedBase, isa.SharedLimit:
		x = sharedAperture<<32 | uint64(-uint32(code-isa.SharedBase))
	case isa.PrivateBase, isa.PrivateLimit:
		x = privateAperture<<32 | uint64(-uint32(code-isa.PrivateBase))
	case isa.POPSExitingWaveID: // the host's interlock has already let this wave in
		x = 1
	case isa.LDSDirect:
		t.fail("LDS_DIRECT is not supported")
	default:
		if i == 0 {
			return t.Number(t.flag(code))
		}
	}
	return t.U(uint32(x >> (32 * i)))
}

// flag returns SCC, VCCZ or EXECZ.
func (t *translator) flag(code uint8) value {
	mask := t.maskRegister(isa.ExecLo)
	switch code {
	case isa.SCC:
		return t.scc()
	case isa.VCCZ:
		mask.Reg = isa.VCCLo
	}
	return t.Not(t.anyBit(t.read(mask), t.view(mask)))
}

// anyBit returns whether a mask, whose view may be 0, is not zero.
func (t *translator) anyBit(number, view value) value {
	if view == 0 {
		return t.NonZero(number)
	}
	return t.Op(ir.AnyOr, ir.Bool, view, t.exec(), t.NonZero(number))
}

// read returns an operand of one or two dwords, without modifiers.
func (t *translator) read(o isa.Operand) value {
	if o.Type.Bits() == 64 && (o.Type != isa.Mask || t.wave64()) {
		return t.Pack(t.dword(o, 0), t.dword(o, 1))
	}
	return t.dword(o, 0)
}

// isMask reports whether an operand has the shape of a lane mask.
func (t *translator) isMask(o isa.Operand) bool {
	return o.Type == isa.Mask && (!t.wave64() || o.Reg%2 == 0 || o.Kind != isa.SGPR) ||
		o.Type.Bits() == t.state.WaveSize && (o.Kind != isa.SGPR || t.viewSlot(int(o.Reg)) == firstView+int(o.Reg))
}

// view returns this lane's bit of an operand if that is at hand, and 0 if not.
func (t *translator) view(o isa.Operand) value {
	switch {
	case !t.isMask(o):
		return 0
	case o.Kind == isa.SGPR:
		return t.regs[firstView+int(o.Reg)]
	case o.Kind == isa.Const && (o.Value == 0 || ^o.Value&t.maskType().Mask() == 0):
		return t.Truth(o.Value != 0)
	}
	return 0
}

// bit returns this lane's bit of an operand.
func (t *translator) bit(o isa.Operand) value {
	if v := t.view(o); v != 0 {
		return v
	}
	return t.laneBit(t.read(o))
}

func (t *translator) setDword(o isa.Operand, i int, v value) {
	switch o.Kind {
	case isa.VGPR:
		t.setVGPR(int(o.Reg)+i, v)
	case isa.SGPR:
		t.setSGPR(int(o.Reg)+i, v)
	}
}

// write stores a B32 or B64 in an operand.
func (t *translator) write(o isa.Operand, v value) {
	if t.At(v).Type == ir.B64 {
		t.setDword(o, 0, t.Lo(v))
		t.setDword(o, 1, t.Hi(v))
	} else {
		t.setDword(o, 0, v)
	}
}

// writeMask stores a number and its view, which may be 0.
func (t *translator) writeMask(o isa.Operand, number, view value) {
	if t.write(o, number); o.Kind == isa.SGPR && t.isMask(o) {
		t.regs[firstView+int(o.Reg)] = view
	}
}

// writeBits stores a mask that has a bit from each active lane.
func (t *translator) writeBits(o isa.Operand, bit value) {
	if o.Kind == isa.SGPR {
		bit = t.And(t.active, bit)
		t.writeMask(o, t.ballot(bit), bit)
	}
}
