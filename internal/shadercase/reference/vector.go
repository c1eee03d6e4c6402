package reference

import (
	"math/bits"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// values are an instruction's sources in one lane: integers extended by their types, floats as bits.
type values [3]uint64

func (w *wave) vector() {
	in := &w.in
	if w.crossLane() {
		return
	}
	var results [64]uint64
	var written, flags uint64
	for lane := range w.active() {
		raw, enabled := w.gather(lane)
		if !enabled {
			continue
		}
		written |= 1 << lane
		var flag bool
		results[lane], flag = w.evaluate(raw)
		flags |= bit(flag) << lane
	}
	for lane := range w.size {
		if written>>lane&1 != 0 {
			w.write(in.Dst, lane, results[lane])
		}
	}
	w.write(in.SDst, 0, flags)
}

// gather reads the sources' registers, and reports whether DPP lets the lane write.
func (w *wave) gather(lane int) (raw values, enabled bool) {
	in := &w.in
	for i := range raw {
		raw[i] = w.read(in.Src[i], lane)
	}
	if in.Ext != isa.DPP && in.Ext != isa.DPP8 {
		return raw, true
	}
	from, valid := lane&^7|int(in.DPPCtrl>>(lane%8*3)&7), true
	if in.Ext == isa.DPP {
		if in.RowMask>>(lane/16)&1 == 0 || in.BankMask>>(lane/4%4)&1 == 0 {
			return raw, false
		}
		from = rowSource(int(in.DPPCtrl), lane%16)
		from, valid = lane&^15|from&15, from >= 0 && from < 16
	}
	valid = valid && (in.Has(isa.FetchInactive) || w.isActive(from))
	raw[0] = choose(valid, w.read(in.Src[0], from), 0)
	return raw, valid || in.Ext == isa.DPP8 || in.Has(isa.BoundCtrl)
}

// rowSource is the position in its row that DPP makes position p read.
func rowSource(ctrl, p int) int {
	switch n := ctrl & 15; {
	case ctrl < 0x100:
		return p&^3 | ctrl>>(p%4*2)&3
	case ctrl>>4 == 0x10:
		return p + n
	case ctrl>>4 == 0x11:
		return p - n
	case ctrl>>4 == 0x12:
		return (p - n) & 15
	case ctrl == 0x140:
		return 15 - p
	case ctrl == 0x141:
		return p ^ 7
	case ctrl>>4 == 0x15:
		return n
	case ctrl>>4 == 0x16:
		return p ^ n
	}
	unknown()
	return 0
}

// selections gives the offset and width of each SDWA selection.
var selections = map[isa.Sel][2]int{
	isa.Byte0: {0, 8}, isa.Byte1: {8, 8}, isa.Byte2: {16, 8}, isa.Byte3: {24, 8}, isa.Word0: {0, 16}, isa.Word1: {16, 16},
}

// prepare applies a source's selection and modifiers.
func prepare(x uint64, o isa.Operand, t isa.Type, upperHalf bool) uint64 {
	if t == isa.NoType || t == isa.Mask {
		return x
	}
	if o.Sel != isa.Dword {
		s := selections[o.Sel]
		x = choose(o.Sext, uint64(signExtend(x>>s[0], s[1])), x>>s[0]&ones(s[1]))
	}
	if upperHalf {
		x >>= 16
	}
	sign := uint64(1) << (t.Bits() - 1&63)
	x = x&^(sign*bit(o.Abs)) ^ sign*bit(o.Neg)
	return extend(x, t, min(t.Bits(), 64))
}

var halfTypes = map[isa.Type]isa.Type{isa.PkF16: isa.F16, isa.PkI16: isa.I16, isa.PkU16: isa.U16}

// evaluate returns the whole new value of the destination, and the lane's bit of the mask.
func (w *wave) evaluate(raw values) (uint64, bool) {
	in := &w.in
	if half, packed := halfTypes[in.Src[0].Type]; packed {
		return w.packed(raw, half), false
	}
	var src values
	for i, o := range in.Src[:3] {
		src[i] = prepare(raw[i], o, o.Type, in.OpSel>>i&1 != 0 && o.Type.Bits() == 16)
	}
	if in.Dst.Kind == isa.None {
		return 0, w.compare(src)
	}
	result, flag := w.operate(src, in.Dst.Type, [3]isa.Type{in.Src[0].Type, in.Src[1].Type, in.Src[2].Type})
	result &= ones(in.Dst.Type.Bits())

	old := w.read(in.Dst, w.lane)
	insert := func(offset, width int) uint64 { return old&^(ones(width)<<offset) | result&ones(width)<<offset }
	switch s, partial := selections[in.Dst.Sel]; {
	case partial && in.DstUnused == isa.UnusedPreserve:
		return insert(s[0], s[1]), flag
	case partial && in.DstUnused == isa.UnusedSext:
		return uint64(signExtend(result, s[1])) << s[0], flag
	case partial:
		return result & ones(s[1]) << s[0], flag
	case in.Dst.Type.Bits() == 16 && in.Ext != isa.SDWA:
		return insert(choose(in.OpSel&8 != 0 || in.Op == isa.V_FMA_MIXHI_F16, 16, 0), 16), flag
	}
	return result, flag
}

// packed runs the opcodes whose sources hold two halves.
func (w *wave) packed(raw values, t isa.Type) (result uint64) {
	in := &w.in
	var halves [2]values
	for i, o := range in.Src[:3] {
		halves[0][i] = prepare(raw[i], o, t, in.OpSel>>i&1 != 0)
		o.Neg = choose(in.Enc == isa.VOP3P, in.NegHi>>i&1 != 0, o.Neg)
		halves[1][i] = prepare(raw[i], o, t, in.Enc != isa.VOP3P || in.OpSelHi>>i&1 != 0)
	}
	if strings.HasPrefix(stems[in.Op], "dot2") {
		return w.dot2(halves, prepare(raw[2], in.Src[2], in.Dst.Type, false))
	}
	for i, src := range halves {
		half, _ := w.operate(src, t, [3]isa.Type{t, t, choose(in.Src[2].Kind == isa.None, isa.NoType, t)})
		result |= half & 0xffff << (16 * i)
	}
	return result
}

func (w *wave) dot2(halves [2]values, addend uint64) uint64 {
	if t := w.in.Dst.Type; t != isa.F32 {
		return w.saturate(halves[0][0]*halves[0][1]+halves[1][0]*halves[1][1]+addend, t)
	}
	sum := w.float(addend, isa.F32)
	for _, h := range halves {
		sum += w.float(h[0], isa.F16) * w.float(h[1], isa.F16)
		w.doubtIf(float64(float32(sum)) != sum, Unspecified) // the order of roundings is not given
	}
	return w.floatResult(sum, isa.F32)
}

func (w *wave) compare(src values) bool {
	t := w.in.Src[0].Type
	_, relation, _ := strings.Cut(stems[w.in.Op], "_")
	switch {
	case relation == "class":
		return src[1]>>class(src[0], t)&1 != 0
	case t.IsFloat():
		return relations[relation]&outcome(w.float(src[0], t), w.float(src[1], t)) != 0
	}
	return relations[relation]&integerOutcome(src[0], src[1], t) != 0
}

func (w *wave) operate(src values, dst isa.Type, types [3]isa.Type) (uint64, bool) {
	if dst.IsFloat() || types[0].IsFloat() {
		return w.floating(src, dst, types)
	}
	return w.integer(src, dst, types[0])
}

// crossLane runs the opcodes that do more than compute a lane's result from its sources.
func (w *wave) crossLane() bool {
	in, m0 := &w.in, int(w.s[isa.M0])
	dst, src := in.Dst, in.Src[0]
	selected := func() int { return int(w.read(in.Src[1], 0)) % w.size }
	switch stem := stems[in.Op]; stem {
	case "nop", "pipeflush", "clrexcp":
	case "readfirstlane":
		w.write(dst, 0, w.read(src, bits.TrailingZeros64(w.exec())%64))
	case "readlane":
		w.write(dst, 0, w.read(src, selected()))
	case "writelane":
		w.write(dst, selected(), w.read(src, 0))
	case "permlane16", "permlanex16":
		before, selectors := w.v[src.Reg], w.read(in.Src[1], 0)|w.read(in.Src[2], 0)<<32
		for lane := range w.active() {
			from := lane&^15 ^ choose(stem == "permlanex16", 16, 0) | int(selectors>>(lane%16*4)&15)
			if w.isActive(from) || in.OpSel&1 != 0 {
				w.write(dst, lane, uint64(before[from]))
			} else if in.OpSel&2 != 0 {
				w.write(dst, lane, 0)
			}
		}
	case "movreld", "movrels", "movrelsd", "movrelsd_2", "swap", "swaprel":
		offsets := map[string][2]int{
			"movreld": {0, m0}, "movrels": {m0, 0}, "movrelsd": {m0, m0},
			"movrelsd_2": {m0 & 1023, m0 >> 16 & 1023}, "swaprel": {m0 & 1023, m0 >> 16 & 1023},
		}[stem]
		src, dst = part(src, offsets[0], 1), part(dst, offsets[1], 1)
		for lane := range w.active() {
			old := w.read(dst, lane)
			w.write(dst, lane, w.read(src, lane))
			if strings.HasPrefix(stem, "swap") {
				w.write(src, lane, old)
			}
		}
	case "qsad_pk", "mqsad_pk", "mqsad":
		for lane := range w.active() {
			w.quadSAD(lane)
		}
	default:
		return false
	}
	return true
}
