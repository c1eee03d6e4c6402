package isa

// vectorDst decodes the 8-bit destination of the vector ALU.
func (r *reader) vectorDst(reg uint32) {
	in := r.in
	if in.Op.Has(ScalarDst) {
		if reg >= codeZero {
			r.problem = "a destination that is not a scalar register"
			return
		}
		r.scalar(&in.Dst, reg, r.info.Dst)
		return
	}
	r.vgpr(&in.Dst, reg, r.info.Dst)
	if in.Op.Has(ReadsDst) && r.info.NumSrc == 2 {
		in.Src[2] = in.Dst
	}
}

// maskDst decodes the lane mask that a comparison or a carry writes.
func (r *reader) maskDst(reg uint32) {
	switch {
	case r.info.SDst == NoType:
		return
	case r.in.Op.Has(WritesEXEC):
		reg = ExecLo
	case reg >= codeZero:
		r.problem = "a destination that is not a scalar register"
		return
	}
	r.scalar(&r.in.SDst, reg, r.info.SDst)
}

// shortVector decodes VOP1, VOP2 and VOPC.
func (r *reader) shortVector() {
	in := r.in
	src0, src1 := r.field(0, 9), codeVGPR+r.field(9, 8)
	r.vectorDst(r.field(17, 8))
	r.maskDst(VCCLo)
	if src0 >= codeDPP8 && src0 <= codeDPP {
		src0, src1 = r.extension(src0, src1)
	}
	r.source(&in.Src[0], src0, r.info.Src[0])
	for i := 1; i < r.info.NumSrc; i++ {
		switch t := r.info.Src[i]; t {
		case Mask:
			r.scalar(&in.Src[i], VCCLo, t)
		case K16, K32:
			r.source(&in.Src[i], codeLiteral, t)
		default:
			r.source(&in.Src[i], src1, t)
		}
	}
	if in.Ext != NoExt {
		r.extensionModifiers()
	}
}

// extension reads the SDWA or DPP dword, if src0 announces one, and returns the true sources.
func (r *reader) extension(src0, src1 uint32) (uint32, uint32) {
	in := r.in
	switch src0 {
	case codeSDWA:
		in.Ext = SDWA
	case codeDPP:
		in.Ext = DPP
	case codeDPP8:
		in.Ext = DPP8
	case codeDPP8FI:
		in.Ext = DPP8
		in.Mods |= FetchInactive
	default:
		return src0, src1
	}
	r.bits |= uint64(r.next()) << 32
	src0 = codeVGPR + r.field(32, 8)
	if in.Ext == SDWA && r.bit(55) {
		src0 -= codeVGPR
	}
	if in.Ext == SDWA && r.bit(63) {
		src1 -= codeVGPR
	}
	return src0, src1
}

func (r *reader) extensionModifiers() {
	in := r.in
	if r.hasLiteral || in.Dst.N > 1 || in.Src[0].N > 1 || in.Dst.Kind == SGPR {
		r.problem = "no SDWA or DPP form with these operands"
	}
	switch in.Ext {
	case SDWA:
		r.sdwa()
	case DPP:
		in.DPPCtrl, in.BankMask, in.RowMask = r.field(40, 9), uint8(r.field(56, 4)), uint8(r.field(60, 4))
		r.mod(50, FetchInactive)
		r.mod(51, BoundCtrl)
		for i := range uint(min(r.info.NumSrc, 2)) {
			in.Src[i].Neg, in.Src[i].Abs = r.bit(52+2*i), r.bit(53+2*i)
		}
	case DPP8:
		in.DPPCtrl = r.field(40, 24)
	}
}

func (r *reader) sdwa() {
	in := r.in
	for i := range uint(min(r.info.NumSrc, 2)) {
		src, at := &in.Src[i], 48+8*i
		src.Sel, src.Sext, src.Neg, src.Abs = r.selection(at), r.bit(at+3), r.bit(at+4), r.bit(at+5)
	}
	if in.Enc == VOPC {
		if r.bit(47) {
			r.maskDst(r.field(40, 7))
		}
		return
	}
	in.Dst.Sel, in.DstUnused, in.OMod = r.selection(40), Unused(r.field(43, 2)), uint8(r.field(46, 2))
	r.mod(45, Clamp)
	if in.DstUnused > UnusedPreserve {
		r.problem = "a reserved dst_unused"
	}
}

func (r *reader) selection(shift uint) Sel {
	const encodedDword = 6
	code := r.field(shift, 3)
	if code > encodedDword {
		r.problem = "a reserved SDWA selection"
	}
	if code >= encodedDword {
		return Dword
	}
	return Byte0 + Sel(code)
}

func (r *reader) vop3() {
	in := r.in
	r.vectorDst(r.field(0, 8))
	r.mod(15, Clamp)
	in.OMod = uint8(r.field(59, 2))
	abs := uint32(0)
	if r.info.Dst != NoType && r.info.SDst != NoType {
		r.maskDst(r.field(8, 7)) // VOP3B keeps it where abs and op_sel would be
	} else {
		r.maskDst(r.field(0, 8))
		abs, in.OpSel = r.field(8, 3), uint8(r.field(11, 4))
	}
	interpolates := r.info.Src[1] == Attr
	for i, t := range r.info.Src[:r.info.NumSrc] {
		slot := uint(i)
		if interpolates && i < 2 {
			slot ^= 1 // the attribute is encoded first
		}
		code, src := r.field(32+9*slot, 9), &in.Src[i]
		switch t {
		case Attr:
			*src = immediate(code&63<<2|code>>6&3, t)
			r.mod(40, AttrHigh)
		case Param:
			*src = immediate(code, t)
		default:
			r.source(src, code, t)
			src.Neg, src.Abs = r.bit(61+slot), abs>>slot&1 != 0
		}
	}
}

func (r *reader) vop3p() {
	in := r.in
	r.vectorDst(r.field(0, 8))
	r.mod(15, Clamp)
	in.NegHi, in.OpSel, in.OpSelHi = uint8(r.field(8, 3)), uint8(r.field(11, 3)), uint8(r.field(59, 2)|r.field(14, 1)<<2)
	for i, t := range r.info.Src[:r.info.NumSrc] {
		abs := false
		if t == Mix { // these use op_sel_hi for the format and neg_hi for abs
			t, abs = F32, in.NegHi>>i&1 != 0
			in.NegHi &^= 1 << i
			if in.OpSelHi>>i&1 != 0 {
				t = F16
			}
		}
		r.source(&in.Src[i], r.field(32+9*uint(i), 9), t)
		in.Src[i].Neg, in.Src[i].Abs = r.bit(61+uint(i)), abs
	}
}

func (r *reader) interpolation() {
	r.vectorDst(r.field(18, 8))
	if t := r.info.Src[0]; t == Param {
		r.in.Src[0] = immediate(r.field(0, 8), t)
	} else {
		r.vgpr(&r.in.Src[0], r.field(0, 8), t)
	}
	r.in.Src[1] = immediate(r.field(8, 8), Attr)
}
