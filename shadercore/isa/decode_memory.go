package isa

import "math/bits"

// result is the type of what a memory instruction returns, which for an atomic depends on GLC.
func (r *reader) result() Type {
	if r.in.Op.Has(Atomic) && !r.in.Has(GLC) {
		return NoType
	}
	return r.info.Dst
}

func (r *reader) scalarMemory() {
	in, data := r.in, r.field(6, 7)
	r.mod(14, DLC)
	r.mod(16, GLC)
	r.scalar(&in.Dst, data, r.result())
	if t := r.info.Src[1]; t.immediate() {
		in.Src[1] = immediate(data, t)
	} else {
		r.scalar(&in.Src[1], data, t)
	}
	if t := r.info.Src[2]; t != NoType {
		r.scalar(&in.Src[2], r.field(0, 6)*2, t)
		r.scalar(&in.Src[3], r.field(57, 7), U32)
		in.Offset = r.signed(32, 21)
	}
}

func (r *reader) dataShare() {
	in := r.in
	in.Offset = int32(r.field(0, 16))
	r.mod(17, GDS)
	r.vgpr(&in.Dst, r.field(56, 8), r.info.Dst)
	for i, t := range r.info.Src[:r.info.NumSrc] {
		r.vgpr(&in.Src[i], r.field(32+8*uint(i), 8), t)
	}
}

func (r *reader) flat() {
	in := r.in
	r.mod(12, DLC)
	r.mod(13, LDS)
	r.mod(16, GLC)
	r.mod(17, SLC)
	in.Offset = r.signed(0, 12)
	addr, saddr := r.info.Src[0], r.field(48, 7)
	switch {
	case in.Enc == FLAT:
		in.Offset = int32(r.field(0, 12))
	case saddr == codeNull:
	case in.Enc == SCRATCH:
		addr = NoType
		if saddr != ExecHi { // which stands for no address at all
			r.scalar(&in.Src[2], saddr, U32)
		}
	default:
		r.scalar(&in.Src[2], saddr, U64)
		if addr != NoType {
			addr = U32
		}
	}
	r.vgpr(&in.Src[0], r.field(32, 8), addr)
	r.vgpr(&in.Src[1], r.field(40, 8), r.info.Src[1])
	if !r.loadsToLDS() {
		r.vgpr(&in.Dst, r.field(56, 8), r.result())
	}
}

func (r *reader) loadsToLDS() bool { return r.in.Has(LDS) && r.in.Op.Has(Load) }

func (r *reader) buffer() {
	in, data := r.in, r.field(40, 8)
	if r.info.NumSrc == 0 {
		return
	}
	in.Offset = int32(r.field(0, 12))
	r.mod(12, OffEn)
	r.mod(13, IdxEn)
	r.mod(14, GLC)
	r.mod(15, DLC)
	r.mod(54, SLC)
	r.mod(55, TFE)
	if in.Enc == MTBUF {
		in.Format = uint8(r.field(19, 7))
	} else {
		r.mod(16, LDS)
	}
	r.vgprs(&in.Src[0], r.field(32, 8), U32, int(r.field(12, 1)+r.field(13, 1)))
	r.vgpr(&in.Src[1], data, r.info.Src[1])
	r.scalar(&in.Src[2], r.field(48, 5)*4, B128)
	r.source(&in.Src[3], r.field(56, 8), U32)
	if t := r.result(); t != NoType && !r.loadsToLDS() {
		n := t.Dwords()
		if in.Has(TFE) && in.Op.Has(Load) {
			n++
		}
		r.vgprs(&in.Dst, data, t, n)
	}
}

func (r *reader) image() {
	in := r.in
	in.Dim, in.DMask = Dim(r.field(3, 3)), uint8(r.field(8, 4))
	r.mod(7, DLC)
	r.mod(12, Unorm)
	r.mod(13, GLC)
	r.mod(15, R128)
	r.mod(16, TFE)
	r.mod(17, LWE)
	r.mod(25, SLC)
	r.mod(62, A16)
	r.mod(63, Data16)

	data, n := r.field(40, 8), in.imageDataDwords()
	if r.info.Src[1] != NoType {
		r.vgprs(&in.Src[1], data, B32, n)
	}
	if r.result() != NoType {
		r.vgprs(&in.Dst, data, B32, n)
	}
	r.scalar(&in.Src[2], r.field(48, 5)*4, r.info.Src[2])
	r.scalar(&in.Src[3], r.field(53, 5)*4, r.info.Src[3])
	r.imageAddress()
}

func (r *reader) imageAddress() {
	in, first, n := r.in, r.field(32, 8), r.in.imageAddressDwords()
	extra := int(r.field(1, 2))
	if extra == 0 {
		r.vgprs(&in.Src[0], first, B32, n)
		for i := range n {
			in.AddrRegs[i] = uint8(first) + uint8(i)
		}
		return
	}
	in.Mods |= NSA
	in.Src[0] = Operand{Kind: VGPR, Type: B32, Reg: uint8(first), N: uint8(n)}
	in.AddrRegs[0] = uint8(first)
	for i := range extra {
		word := r.next()
		for b := range 4 {
			in.AddrRegs[1+4*i+b] = uint8(word >> (8 * b))
		}
	}
	if n > 1+4*extra {
		r.problem = "too few address registers"
	}
}

func (in *Inst) imageDataDwords() int {
	if in.Op.Has(BVH) {
		return 4
	}
	n := max(bits.OnesCount8(in.DMask), 1)
	if in.Op.Has(Gather) {
		n = 4
	}
	if in.Has(Data16) {
		n = (n + 1) / 2
	}
	if in.Has(TFE) {
		n++
	}
	return n
}

func (in *Inst) imageAddressDwords() int {
	op := in.Op
	if op.Has(BVH) {
		n := 11 // node, extent, origin, direction and its inverse
		if op == IMAGE_BVH64_INTERSECT_RAY {
			n++
		}
		if in.Has(A16) {
			n -= 3
		}
		return n
	}
	n := 0
	if !op.Has(NoCoords) {
		n = in.Dim.Coords()
	}
	if op.Has(HasLOD | HasMinLOD) {
		n++
	}
	if in.Has(A16) {
		n = (n + 1) / 2
	}
	n += bits.OnesCount64(uint64(op.Info().Flags & (HasOffset | HasBias | HasCompare)))
	switch {
	case op.Has(G16): // each screen axis starts a new dword
		n += (in.Dim.Gradients()/2 + 1) &^ 1
	case op.Has(HasGradients):
		n += in.Dim.Gradients()
	}
	return n
}

// export leaves out the sources that are not enabled. With Compr, Src[0] holds the first
// two channels and Src[1] the others.
func (r *reader) export() {
	in := r.in
	in.DMask, in.ExpTarget = uint8(r.field(0, 4)), uint8(r.field(4, 6))
	r.mod(10, Compr)
	r.mod(11, Done)
	r.mod(12, ValidMask)
	for channel := range uint(4) {
		slot := channel
		if in.Has(Compr) {
			slot /= 2
		}
		if r.bit(channel) {
			r.vgpr(&in.Src[slot], r.field(32+8*slot, 8), B32)
		}
	}
}
