package translate

import (
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

func defineLanes() {
	define("v_readfirstlane_b32", func(t *translator) {
		// With EXEC at zero it reads lane 0 as it stands, unless the active lanes are known to agree.
		x := t.read(t.in.Src[0])
		if !t.Is(x, ir.Static) {
			x = t.everyLane(t.in.Src[0])
		}
		t.write(t.in.Dst, t.Op(ir.ReadFirst, ir.B32, x, t.exec(), 0))
	})
	define("v_readlane_b32", func(t *translator) {
		if slot := t.spillSlot(t.in.Src[0]); slot != 0 && t.regs[slot] != 0 {
			t.write(t.in.Dst, t.regs[slot])
			return
		}
		t.write(t.in.Dst, t.Bin(ir.ReadLane, t.everyLane(t.in.Src[0]), t.chosenLane()))
	})
	define("v_writelane_b32", (*translator).writeLane)
	for half, name := range []string{"v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32"} {
		vector(name, func(t *translator, mask, sum, _ value) value {
			lane := t.laneID()
			if mask == t.I(-1) {
				return t.Add(t.clampSigned(t.Sub(lane, t.I(32*half)), 0, 32), sum)
			}
			below := t.lowBits(t.Const(ir.B64, 0), lane)
			return t.Add(t.bitCount(t.And(mask, [2]value{t.Lo(below), t.Hi(below)}[half])), sum)
		})
	}
	define("v_permlane16_b32", func(t *translator) { t.permuteRow(0) })
	define("v_permlanex16_b32", func(t *translator) { t.permuteRow(16) })
	define("ds_swizzle_b32", func(t *translator) { t.write(t.in.Dst, t.fromActiveLane(t.in.Addr(), t.swizzledLane())) })
	define("ds_bpermute_b32", func(t *translator) {
		t.write(t.in.Dst, t.fromActiveLane(t.in.Data(), t.Or(t.addressedLane(), t.Keep(t.laneID(), 32))))
	})
	define("ds_permute_b32", (*translator).permuteForward)

	define("v_movrels_b32", func(t *translator) { t.moveRelative(t.m0(), t.U(0)) })
	define("v_movreld_b32", func(t *translator) { t.moveRelative(t.U(0), t.m0()) })
	define("v_movrelsd_b32", func(t *translator) { t.moveRelative(t.m0(), t.m0()) })
	define("{s,v}_movrelsd_2_b32", func(t *translator) { t.moveRelative(t.Field(t.m0(), 0, 10), t.Field(t.m0(), 16, 10)) })
	define("v_swap_b32", func(t *translator) { t.swapRelative(t.U(0), t.U(0)) })
	define("v_swaprel_b32", func(t *translator) { t.swapRelative(t.Field(t.m0(), 0, 10), t.Field(t.m0(), 16, 10)) })
}

// everyLane returns an operand as the lanes that are off have it too.
func (t *translator) everyLane(o isa.Operand) value {
	if o.Kind == isa.VGPR {
		return t.wholeVGPR(int(o.Reg))
	}
	return t.dword(o, 0)
}

func (t *translator) chosenLane() value {
	return t.Keep(t.read(t.in.Src[1]), int64(t.state.WaveSize-1))
}

// spillSlot returns the view of the lane that v_readlane_b32 or v_writelane_b32 names, or 0.
func (t *translator) spillSlot(reg isa.Operand) int {
	lane := t.in.Src[1]
	if i, ok := t.code.spills[spill{reg.Reg, uint8(lane.Value)}]; ok && lane.Kind == isa.Const && reg.Kind == isa.VGPR &&
		lane.Value < uint64(t.state.WaveSize) {
		return firstSpill + i
	}
	return 0
}

func (t *translator) writeLane() {
	dst, x := t.in.Dst, t.read(t.in.Src[0])
	if t.in.Src[0].Kind == isa.VGPR || t.in.Src[1].Kind == isa.VGPR {
		t.fail("the operands must be scalar")
	}
	whole := t.Op(ir.WriteLane, ir.B32, t.everyLane(dst), x, t.chosenLane())
	if slot := t.spillSlot(dst); slot != 0 {
		t.regs[slot], t.regs[t.firstVGPR+int(dst.Reg)] = x, whole
		return
	}
	t.active = t.Truth(true)
	t.write(dst, whole)
}

func (t *translator) hasBit(mask, n value) value { return t.NonZero(t.Keep(t.Bin(ir.Shr, mask, n), 1)) }

// isOn returns whether another lane is active.
func (t *translator) isOn(lane value) value {
	switch {
	case t.state.Stage != abi.Pixel:
		return t.hasBit(t.ballot(t.exec()), lane)
	case t.exec() == t.Truth(true):
		return t.exec()
	}
	return t.NonZero(t.Bin(ir.Shuffle, t.Number(t.exec()), lane)) // a ballot may leave out helpers
}

func (t *translator) fromActiveLane(o isa.Operand, lane value) value {
	return t.Select(t.isOn(lane), t.Bin(ir.Shuffle, t.read(o), lane), t.U(0))
}

// fetchLane returns source 0 from another lane. Where that is invalid it gives zero, or turns this lane off.
func (t *translator) fetchLane(lane, valid value, inactiveToo, zero bool) value {
	if !inactiveToo {
		valid = t.And(valid, t.isOn(lane))
	}
	x := t.Bin(ir.Shuffle, t.everyLane(t.in.Src[0]), lane)
	if zero {
		return t.Select(valid, x, t.U(0))
	}
	t.active = t.And(t.active, valid)
	return x
}

// selectedLane applies a list of selectors, each width bits wide, to every group of lanes.
func (t *translator) selectedLane(selectors value, width int) value {
	lane, last := t.laneID(), int64(1)<<width-1
	chosen := t.Bin(ir.Shr, selectors, t.Mul(t.Keep(lane, last), t.I(width)))
	if t.isWide(chosen) {
		chosen = t.Lo(chosen)
	}
	return t.Or(t.Keep(lane, ^last), t.Keep(chosen, last))
}

// dataParallel returns source 0 of a DPP instruction, and turns off the lanes that it does not write.
func (t *translator) dataParallel() value {
	in, valid := &t.in, t.Truth(true)
	if in.Ext == isa.DPP8 {
		return t.fetchLane(t.selectedLane(t.U(in.DPPCtrl), 3), valid, in.Has(isa.FetchInactive), true)
	}
	lane, n := t.laneID(), t.U(in.DPPCtrl&15)
	column := t.Keep(lane, 15)
	switch control := in.DPPCtrl; {
	case control < 0x100:
		column = t.selectedLane(t.U(control), 2)
	case control>>4 == 0x10: // row_shl
		column = t.Add(column, n)
		valid = t.LtU(column, t.U(16))
	case control>>4 == 0x11: // row_shr
		column = t.Sub(column, n)
		valid = t.LtU(column, t.U(16))
	case control>>4 == 0x12: // row_ror
		column = t.Sub(column, n)
	case control == 0x140: // row_mirror
		column = t.Not(column)
	case control == 0x141: // row_half_mirror
		column = t.Xor(column, t.U(7))
	case control>>4 == 0x15: // row_share
		column = n
	case control>>4 == 0x16: // row_xmask
		column = t.Xor(column, n)
	default:
		t.fail("DPP control %#x is reserved", control)
	}
	x := t.fetchLane(t.Insert(lane, column, 0, 4), valid, in.Has(isa.FetchInactive), in.Has(isa.BoundCtrl))
	var enabled uint64
	for bank := range 16 {
		enabled |= uint64(in.RowMask>>(bank/4)&(in.BankMask>>(bank%4))&1) * 15 << (4 * bank)
	}
	t.active = t.And(t.active, t.laneBit(t.Const(t.maskType(), enabled)))
	return x
}

func (t *translator) permuteRow(otherRow uint32) {
	in := &t.in
	lane := t.Xor(t.selectedLane(t.Pack(t.read(in.Src[1]), t.read(in.Src[2])), 4), t.U(otherRow))
	t.write(in.Dst, t.fetchLane(lane, t.Truth(true), in.OpSel&1 != 0, in.OpSel&2 != 0))
}

func (t *translator) swizzledLane() value {
	pattern, lane := uint32(t.in.Offset), t.laneID()
	mask := int64(pattern & 31)
	var within value
	switch {
	case pattern >= 0xe000: // FFT
		within = t.Or(t.Shr(t.Shr(t.Un(ir.BitReverse, lane), 27), bits.OnesCount32(pattern&31)), t.Keep(lane, mask))
	case pattern >= 0xc000: // rotate
		by := int(pattern >> 5 & 31)
		if pattern>>10&1 != 0 {
			by = -by
		}
		within = t.Or(t.Keep(lane, mask), t.Keep(t.Add(lane, t.I(by)), ^mask))
	case pattern >= 0x8000:
		within = t.selectedLane(t.U(pattern), 2)
	default:
		within = t.Xor(t.Or(t.Keep(lane, mask), t.U(pattern>>5)), t.U(pattern>>10))
	}
	return t.Insert(lane, within, 0, 5)
}

// addressedLane returns the lane, within a half of the wave, that a permute's address names.
func (t *translator) addressedLane() value {
	return t.Field(t.Add(t.read(t.in.Addr()), t.U(uint32(t.in.Offset))), 2, 5)
}

// permuteForward finds each lane's sender by matching the addresses a bit at a time. The highest one wins.
func (t *translator) permuteForward() {
	lane, to := t.laneID(), t.addressedLane()
	ownHalf := func(bit value) value {
		mask := t.ballot(bit)
		if t.wave64() {
			return t.Select(t.Bit(lane, 5), t.Hi(mask), t.Lo(mask))
		}
		return mask
	}
	senders := ownHalf(t.exec())
	for i := range 5 {
		set := ownHalf(t.Bit(to, i))
		senders = t.And(senders, t.Select(t.Bit(lane, i), set, t.Not(set)))
	}
	x := t.Bin(ir.Shuffle, t.read(t.in.Data()), t.Insert(lane, t.lastOne(senders), 0, 5))
	t.write(t.in.Dst, t.Select(t.IsZero(senders), t.U(0), x))
}

// eachRelative visits the registers that an index from o may name, with the condition that it does.
func (t *translator) eachRelative(o isa.Operand, index value, visit func(reg isa.Operand, chosen value)) {
	end := len(t.regs) - t.firstVGPR
	if o.Kind != isa.VGPR {
		end = isa.VCCLo
	}
	if index == t.U(0) || o.Kind != isa.VGPR && o.Kind != isa.SGPR {
		visit(o, t.Truth(true))
		return
	}
	highest := min(t.PossibleBits(index), numVGPRs)
	for i := 0; i <= int(highest) && int(o.Reg)+i+int(o.N) <= end; i++ {
		reg := o
		reg.Reg += uint8(i)
		if chosen := t.Eq(index, t.I(i)); chosen != t.Truth(false) {
			visit(reg, chosen)
		}
	}
}

func (t *translator) readRelative(o isa.Operand, index value) value {
	x := t.read(o)
	t.eachRelative(o, index, func(reg isa.Operand, chosen value) { x = t.Select(chosen, t.read(reg), x) })
	return x
}

func (t *translator) writeRelative(o isa.Operand, index, x value) {
	t.eachRelative(o, index, func(reg isa.Operand, chosen value) { t.write(reg, t.Select(chosen, x, t.read(reg))) })
}

func (t *translator) moveRelative(from, to value) {
	if t.in.Ext != isa.NoExt {
		t.fail("SDWA and DPP are not supported with relative registers")
	}
	t.writeRelative(t.in.Dst, to, t.readRelative(t.in.Src[0], from))
}

func (t *translator) swapRelative(from, to value) {
	src, dst := t.in.Src[0], t.in.Dst
	if src.Kind != isa.VGPR {
		t.fail("both operands must be VGPRs")
		return
	}
	x, y := t.readRelative(src, from), t.readRelative(dst, to)
	t.writeRelative(dst, to, x)
	t.writeRelative(src, from, y)
}
