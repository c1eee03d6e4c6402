package isa

import (
	"fmt"
	"math/bits"
	"strings"
)

// data is the one register range that a scalar, buffer or image instruction loads to or stores from.
func (p *printer) data() Operand {
	if p.in.Data().Kind != None {
		return p.in.Data()
	}
	return p.in.Dst
}

func (p *printer) scalarMemory() {
	in := &p.in
	p.operands(p.data(), in.Base())
	switch soffset := in.SOffset(); {
	case soffset.Kind == None:
	case soffset.Kind == Null && in.Offset != 0:
		p.item(fmt.Sprintf("%#x", in.Offset))
	default:
		p.operands(soffset)
		p.word(in.Offset != 0, "offset:%#x", in.Offset)
	}
	p.mods(GLC, DLC)
}

func (p *printer) dataShare() {
	in := &p.in
	p.operands(in.Dst, in.Addr(), in.Data(), in.Data1())
	switch {
	case in.Op.Has(Pair):
		p.word(in.Offset0() != 0, "offset0:%d", in.Offset0())
		p.word(in.Offset1() != 0, "offset1:%d", in.Offset1())
	case in.Op == DS_SWIZZLE_B32:
		p.word(in.Offset != 0, "offset:%s", swizzle(uint32(in.Offset)))
	default:
		p.word(in.Offset != 0, "offset:%d", in.Offset)
	}
	p.mods(GDS)
}

func swizzle(pattern uint32) string {
	and, or, xor := pattern&31, pattern>>5&31, pattern>>10&31
	group := 32 - and
	switch {
	case pattern>>8 == 0x80:
		return "swizzle(QUAD_PERM," + laneList(pattern, 4, 2) + ")"
	case pattern >= 0x8000:
		return fmt.Sprint(pattern)
	case and == 31 && or == 0 && bits.OnesCount32(xor) == 1:
		return fmt.Sprintf("swizzle(SWAP,%d)", xor)
	case and == 31 && or == 0 && xor > 0 && bits.OnesCount32(xor+1) == 1:
		return fmt.Sprintf("swizzle(REVERSE,%d)", xor+1)
	case group > 1 && bits.OnesCount32(group) == 1 && or < group && xor == 0:
		return fmt.Sprintf("swizzle(BROADCAST,%d,%d)", group, or)
	}
	// Each letter says what becomes of a bit of the lane number: 0, inverted, preserved or 1.
	var letters [5]byte
	for i := range letters {
		fromZero, fromOne := (or^xor)>>(4-i)&1, ((and|or)^xor)>>(4-i)&1
		letters[i] = "0ip1"[fromZero|fromOne<<1]
	}
	return fmt.Sprintf("swizzle(BITMASK_PERM,%q)", letters[:])
}

func (p *printer) flat() {
	in := &p.in
	p.operands(in.Dst)
	if p.info.Src[0] != NoType {
		p.operandOrOff(in.Addr())
	}
	p.operands(in.Data())
	if in.Enc != FLAT {
		p.operandOrOff(in.Base())
	}
	p.word(in.Offset != 0, "offset:%d", in.Offset)
	p.mods(GLC, SLC, DLC, LDS)
}

func (p *printer) buffer() {
	in := &p.in
	if p.info.NumSrc == 0 {
		return
	}
	p.operands(p.data())
	p.operandOrOff(in.Addr())
	p.operands(in.Base(), in.SOffset())
	if in.Enc == MTBUF {
		const usual = 1
		if int(in.Format) < len(bufferFormats) {
			p.word(in.Format != usual, "format:[BUF_FMT_%s]", bufferFormats[in.Format])
		} else {
			p.word(true, "format:%d", in.Format)
		}
	}
	p.mods(IdxEn, OffEn)
	p.word(in.Offset != 0, "offset:%d", in.Offset)
	p.mods(GLC, SLC, DLC, LDS, TFE)
}

// bufferFormats names gfx10's unified formats, in the order of their numbers.
var bufferFormats = func() []string {
	kinds := []string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"}
	noFloat, wide := kinds[:6], kinds[4:]
	names := []string{"INVALID"}
	for _, layout := range []struct {
		bits  string
		kinds []string
	}{
		{"8", noFloat}, {"16", kinds}, {"8_8", noFloat}, {"32", wide}, {"16_16", kinds}, {"10_11_11", kinds},
		{"11_11_10", kinds}, {"10_10_10_2", noFloat}, {"2_10_10_10", noFloat}, {"8_8_8_8", noFloat}, {"32_32", wide},
		{"16_16_16_16", kinds}, {"32_32_32", wide}, {"32_32_32_32", wide},
	} {
		for _, kind := range layout.kinds {
			names = append(names, layout.bits+"_"+kind)
		}
	}
	return names
}()

func (p *printer) image() {
	in := &p.in
	if in.Has(NSA) && in.Op.Has(Sampler) {
		p.WriteByte(' ') // LLVM has two spaces here
	}
	p.operands(p.data())
	if in.Has(NSA) {
		var list []string
		for _, reg := range in.AddrRegs[:in.Addr().N] {
			list = append(list, registerRange("v", reg, 1))
		}
		p.item("[" + strings.Join(list, ", ") + "]")
	} else {
		p.operands(in.Addr())
	}
	p.operands(in.Base(), in.Sampler())
	if in.Op.Has(BVH) {
		p.mods(A16)
		return
	}
	p.word(in.DMask != 0, "dmask:%#x", in.DMask)
	p.word(true, "dim:SQ_RSRC_IMG_%v", in.Dim)
	p.mods(Unorm, GLC, SLC, DLC, R128, A16, TFE, LWE, Data16)
}

func (p *printer) export() {
	in := &p.in
	p.word(true, "%s", exportTarget(in.ExpTarget))
	for channel, src := range in.Src {
		if in.Has(Compr) {
			src = in.Src[channel/2]
		}
		if in.DMask>>channel&1 == 0 {
			src = Operand{}
		}
		p.operandOrOff(src)
	}
	p.mods(Done, Compr, ValidMask)
}

func exportTarget(target uint8) string {
	switch {
	case target < 8:
		return fmt.Sprint("mrt", target)
	case target == 8:
		return "mrtz"
	case target == 9:
		return "null"
	case target >= 12 && target <= 16:
		return fmt.Sprint("pos", target-12)
	case target == 20:
		return "prim"
	case target >= 32:
		return fmt.Sprint("param", target-32)
	}
	return fmt.Sprint("invalid_target_", target)
}
