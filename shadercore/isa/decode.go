package isa

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrTruncated is returned for an instruction that runs past the end of the code.
var ErrTruncated = errors.New("the code ends inside an instruction")

// Decoder decodes the machine code of one target and wave size.
//
// It accepts what the hardware plausibly does, which is more than LLVM: it ignores reserved bits,
// and takes the other target's opcodes where their numbers are free (see [Op.On]).
type Decoder struct {
	Target Target
	Wave64 bool
}

// formats gives each encoding's opcode field, and its length without literal or extension.
var formats = [numEncodings]struct {
	shift   uint8
	opcodes uint16
	size    uint8
}{
	SOP2: {23, 128, 1}, SOPK: {23, 32, 1}, SOP1: {8, 256, 1}, SOPC: {16, 128, 1}, SOPP: {16, 128, 1}, SMEM: {18, 256, 2},
	VOP2: {25, 64, 1}, VOP1: {9, 256, 1}, VOPC: {17, 256, 1}, VOP3: {16, 1024, 2}, VOP3P: {16, 128, 2}, VINTRP: {16, 4, 1},
	DS: {18, 256, 2}, FLAT: {18, 128, 2}, SCRATCH: {18, 128, 2}, GLOBAL: {18, 128, 2},
	MUBUF: {18, 256, 2}, MTBUF: {16, 16, 2}, MIMG: {18, 256, 2}, EXP: {0, 1, 2},
}

func encodingOf(w uint32) (Encoding, bool) {
	switch {
	case w>>25 == 0x3f:
		return VOP1, true
	case w>>25 == 0x3e:
		return VOPC, true
	case w>>31 == 0:
		return VOP2, true
	case w>>23 == 0x17d:
		return SOP1, true
	case w>>23 == 0x17e:
		return SOPC, true
	case w>>23 == 0x17f:
		return SOPP, true
	case w>>28 == 0xb:
		return SOPK, true
	case w>>30 == 2:
		return SOP2, true
	}
	switch w >> 26 {
	case 0x32:
		return VINTRP, true
	case 0x33:
		return VOP3P, w>>24 == 0xcc
	case 0x35:
		return VOP3, true
	case 0x36:
		return DS, true
	case 0x37:
		segment := w >> 14 & 3
		return FLAT + Encoding(segment), segment != 3
	case 0x38:
		return MUBUF, true
	case 0x3a:
		return MTBUF, true
	case 0x3c:
		return MIMG, true
	case 0x3d:
		return SMEM, true
	case 0x3e:
		return EXP, true
	}
	return 0, false
}

// Decode decodes the instruction at the start of code into in. It allocates only to report an error.
func (d Decoder) Decode(code []uint32, in *Inst) error {
	*in = Inst{target: d.Target}
	if len(code) == 0 {
		return ErrTruncated
	}
	enc, ok := encodingOf(code[0])
	if !ok {
		return fmt.Errorf("%#08x belongs to no instruction encoding", code[0])
	}
	format := &formats[enc]
	if len(code) < int(format.size) {
		return ErrTruncated
	}
	var r reader // a literal would be built aside and copied
	r.in, r.code, r.bits, r.wave64 = in, code, uint64(code[0]), d.Wave64
	if format.size == 2 {
		r.bits |= uint64(code[1]) << 32
	}
	number := code[0] >> format.shift & uint32(format.opcodes-1)
	switch enc {
	case MTBUF:
		number = number&7 | r.field(53, 1)<<3
	case MIMG:
		number = number&127 | r.field(0, 1)<<7
	}
	in.Enc, in.Size, in.Op = enc, format.size, byNumber[d.Target][enc][number]
	if in.Op == Invalid {
		return fmt.Errorf("%#08x: %v has no opcode %d", code[0], enc, number)
	}
	r.info = in.Op.Info()
	r.operands()
	switch {
	case int(in.Size) > len(code):
		return ErrTruncated
	case r.problem != "":
		// The clone keeps the reader, and so the caller's Inst, off the heap.
		return fmt.Errorf("%#08x: %v has %s", code[0], in.Op, strings.Clone(r.problem))
	}
	return nil
}

// reader holds the state of decoding one instruction.
type reader struct {
	in         *Inst
	info       *Info
	code       []uint32
	bits       uint64 // the first two dwords
	wave64     bool
	hasLiteral bool
	problem    string
}

func (r *reader) operands() {
	switch r.in.Enc {
	case SOP2, SOP1, SOPC:
		r.scalarALU()
	case SOPK, SOPP:
		r.scalarImmediate()
	case SMEM:
		r.scalarMemory()
	case VOP1, VOP2, VOPC:
		r.shortVector()
	case VOP3:
		r.vop3()
	case VOP3P:
		r.vop3p()
	case VINTRP:
		r.interpolation()
	case DS:
		r.dataShare()
	case FLAT, SCRATCH, GLOBAL:
		r.flat()
	case MUBUF, MTBUF:
		r.buffer()
	case MIMG:
		r.image()
	case EXP:
		r.export()
	}
}

func (r *reader) field(shift, width uint) uint32 { return uint32(r.bits>>shift) & (1<<width - 1) }

func (r *reader) bit(shift uint) bool { return r.bits>>shift&1 != 0 }

func (r *reader) signed(shift, width uint) int32 {
	return int32(r.field(shift, width)) << (32 - width) >> (32 - width)
}

func (r *reader) mod(shift uint, m Mods) {
	if r.bit(shift) {
		r.in.Mods |= m
	}
}

// next takes one more dword into the instruction. Decode notices if the code lacks it.
func (r *reader) next() uint32 {
	r.in.Size++
	return r.last()
}

func (r *reader) last() uint32 {
	if int(r.in.Size) > len(r.code) {
		return 0
	}
	return r.code[r.in.Size-1]
}

// literal returns the dword after the instruction, which all its operands share.
func (r *reader) literal() uint32 {
	if r.hasLiteral {
		return r.last()
	}
	r.hasLiteral = true
	return r.next()
}

func (r *reader) dwords(t Type) int {
	if t == Mask && !r.wave64 {
		return 1
	}
	return t.Dwords()
}

// The operand decoders fill in a zero Operand in place. A returned one is built by bytes and copied by words, which stalls the processor.

func (o *Operand) set(kind Kind, t Type, reg uint32, n int) {
	o.Kind, o.Type, o.Reg, o.N = kind, t, uint8(reg), uint8(n)
}

func (r *reader) vgpr(o *Operand, reg uint32, t Type) { r.vgprs(o, reg, t, t.Dwords()) }

func (r *reader) vgprs(o *Operand, reg uint32, t Type, n int) {
	if n == 0 {
		return
	}
	if int(reg)+n > 256 {
		r.problem = "a register range that runs past v255"
	}
	o.set(VGPR, t, reg, n)
}

// scalar decodes a 7-bit scalar register number.
func (r *reader) scalar(o *Operand, reg uint32, t Type) {
	kind, n := SGPR, r.dwords(t)
	switch {
	case n == 0:
		return
	case reg == codeNull:
		kind = Null
	case n > 1:
		reg &^= uint32(min(n, 4) - 1) // ranges are aligned, and the low bits are ignored
		if int(reg)+n > M0 && (reg != ExecLo || n != 2) {
			r.problem = "a scalar register range that does not exist"
		}
	}
	o.set(kind, t, reg, n)
}

// source decodes a 9-bit source code.
func (r *reader) source(o *Operand, code uint32, t Type) {
	switch {
	case t == NoType:
	case code >= codeVGPR:
		if t == Mask {
			r.problem = "a VGPR for a lane mask"
		}
		r.vgpr(o, code-codeVGPR, t)
	case code < codeZero:
		r.scalar(o, code, t)
	default:
		r.constant(o, code, t)
	}
}

// constant decodes a source that is no register.
func (r *reader) constant(o *Operand, code uint32, t Type) {
	o.set(Const, t, code, r.dwords(t))
	switch {
	case code <= codeMaxInt:
		o.Value = uint64(code - codeZero)
	case code <= codeMinInt:
		o.Value = -uint64(code - codeMaxInt)
	case code >= codeFirstFloat && code <= codeLastFloat:
		o.Value = inlineFloat(code, t, o.N)
	case code == codeLiteral:
		o.Value = uint64(r.literal())
		switch t {
		case F64:
			o.Value <<= 32
		case I64:
			o.Value = uint64(int32(o.Value))
		}
	case code >= SharedBase && code <= POPSExitingWaveID, code >= VCCZ:
		o.Kind = Special
	default:
		r.problem = "a reserved source operand"
	}
	if o.N == 1 {
		o.Value &= math.MaxUint32
	}
}

var inlineFloats = [...]struct {
	text   string
	half   uint16
	double float64
}{
	{"0.5", 0x3800, 0.5}, {"-0.5", 0xb800, -0.5}, {"1.0", 0x3c00, 1}, {"-1.0", 0xbc00, -1},
	{"2.0", 0x4000, 2}, {"-2.0", 0xc000, -2}, {"4.0", 0x4400, 4}, {"-4.0", 0xc400, -4},
	{"0.15915494", 0x3118, 0.15915494309189532},
}

// inlineFloat follows LLVM's getInlineEncodingV216: 16-bit integer opcodes get the single's
// bits, and packed ones get nothing in the upper half.
func inlineFloat(code uint32, t Type, dwords uint8) uint64 {
	f := &inlineFloats[code-codeFirstFloat]
	switch {
	case t == F16 || t == PkF16:
		return uint64(f.half)
	case dwords == 2:
		return math.Float64bits(f.double)
	}
	return uint64(math.Float32bits(float32(f.double)))
}

func immediate(value uint32, t Type) Operand {
	return Operand{Kind: Const, Type: t, N: 1, Value: uint64(value)}
}

func (r *reader) scalarALU() {
	r.scalar(&r.in.Dst, r.field(16, 7), r.info.Dst)
	r.source(&r.in.Src[0], r.field(0, 8), r.info.Src[0])
	r.source(&r.in.Src[1], r.field(8, 8), r.info.Src[1])
}

func (r *reader) scalarImmediate() {
	r.scalar(&r.in.Dst, r.field(16, 7), r.info.Dst)
	for i, t := range r.info.Src[:r.info.NumSrc] {
		switch {
		case t == K32:
			r.source(&r.in.Src[i], codeLiteral, t)
		case t == SImm16 || t == Label:
			r.in.Src[i] = immediate(uint32(r.signed(0, 16)), t)
		case t.immediate():
			r.in.Src[i] = immediate(r.field(0, 16), t)
		default:
			r.scalar(&r.in.Src[i], r.field(16, 7), t)
		}
	}
}
