package translate

import (
	"math"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// An operation sees halves as floats and 16-bit integers as 32-bit ones, so one
// meaning serves every width and both halves of a packed opcode. This file
// converts the operands, and applies SDWA, DPP, op_sel and the modifiers.

func isSigned(t isa.Type) bool {
	return t == isa.I8 || t == isa.I16 || t == isa.I32 || t == isa.I64 || t == isa.PkI16
}

func isPacked(t isa.Type) bool { return t == isa.PkU16 || t == isa.PkI16 || t == isa.PkF16 }

// selection returns the bits that an SDWA selection names.
func selection(s isa.Sel) (start, width int) {
	switch {
	case s == isa.Dword:
		return 0, 32
	case s >= isa.Word0:
		return 16 * int(s-isa.Word0), 16
	}
	return 8 * int(s-isa.Byte0), 8
}

func (t *translator) extend(x value, start, width int, signed bool) value {
	if signed {
		return t.SignedField(x, start, width)
	}
	return t.Field(x, start, width)
}

// sourceBits returns a source after selection, with a 16-bit one in the low half.
// It must first be called for source 0, since DPP can turn lanes off.
func (t *translator) sourceBits(i int) value {
	in := &t.in
	o := in.Src[i]
	var x value
	if i == 0 && (in.Ext == isa.DPP || in.Ext == isa.DPP8) {
		x = t.dataParallel()
	} else {
		x = t.read(o)
	}
	if o.Sel != isa.Dword {
		start, width := selection(o.Sel)
		return t.extend(x, start, width, o.Sext)
	}
	if o.Type.Bits() == 16 && in.OpSel>>i&1 != 0 {
		return t.Shr(x, 16)
	}
	return x
}

// widen returns the number that an operation sees for a source's bits.
func (t *translator) widen(x value, o isa.Operand) value {
	half := o.Type.Bits() == 16 || isPacked(o.Type)
	switch {
	case o.Type.IsFloat() && half:
		x = t.fromHalf(x)
	case half:
		return t.extend(x, 0, 16, isSigned(o.Type))
	case !o.Type.IsFloat():
		return t.signModifiers(x, o)
	}
	if o.Abs {
		x = t.Un(ir.FAbs, x)
	}
	if o.Neg {
		x = t.Un(ir.FNeg, x)
	}
	return x
}

// signModifiers applies abs and neg to bits that need not be a number.
func (t *translator) signModifiers(x value, o isa.Operand) value {
	sign := int64(1) << (min(o.Type.Bits(), int(t.At(x).Type.Bits())) - 1)
	if o.Abs {
		x = t.Keep(x, ^sign)
	}
	if o.Neg {
		x = t.Xor(x, t.Like(x, sign))
	}
	return x
}

func (t *translator) source(i int) value {
	switch o := t.in.Src[i]; {
	case o.Kind == isa.None:
		return 0
	case o.Type == isa.Mask:
		return t.bit(o)
	default:
		return t.widen(t.sourceBits(i), o)
	}
}

func (t *translator) sources() (x, y, z value) {
	x = t.source(0)
	y = t.source(1)
	return x, y, t.source(2)
}

// halfSource returns the low (0) or high (1) operand that a packed source gives.
func (t *translator) halfSource(bits value, i, half int) value {
	in := &t.in
	o := in.Src[i]
	if !isPacked(o.Type) {
		return t.widen(bits, o)
	}
	from := half
	if in.Enc == isa.VOP3P {
		from = int([2]uint8{in.OpSel, in.OpSelHi}[half] >> i & 1)
		if half == 1 {
			o.Neg = in.NegHi>>i&1 != 0
		}
	}
	return t.widen(t.Shr(bits, 16*from), o)
}

// halfSources returns the operands for each half of a packed opcode.
func (t *translator) halfSources() (halves [2][3]value) {
	for i := 0; i < 3 && t.in.Src[i].Kind != isa.None; i++ {
		bits := t.sourceBits(i)
		halves[0][i], halves[1][i] = t.halfSource(bits, i, 0), t.halfSource(bits, i, 1)
	}
	return halves
}

func (t *translator) clampFloat(x value, low, high float64) value {
	return t.Bin(ir.FMin, t.Bin(ir.FMax, x, t.FloatLike(x, low)), t.FloatLike(x, high))
}

func (t *translator) clampSigned(x value, low, high int64) value {
	return t.Bin(ir.MinS, t.Bin(ir.MaxS, x, t.Like(x, low)), t.Like(x, high))
}

// scalesResults reports whether omod works on a type: it needs IEEE mode off and denormal results flushed.
func (t *translator) scalesResults(typ isa.Type) bool {
	const keeps32, keepsOthers, ieee = 1 << 17, 1 << 19, 1 << 23 // in RSRC1
	if typ == isa.F32 {
		return t.state.Rsrc1&(keeps32|ieee) == 0 || t.code.changesMode
	}
	return t.state.Rsrc1&(keepsOthers|ieee) == 0 || t.code.changesMode
}

// narrow applies the output modifiers, and returns the bits of a result of the destination's type.
func (t *translator) narrow(x value) value {
	in := &t.in
	typ := in.Dst.Type

	if !typ.IsFloat() {
		return x
	}
	if in.OMod != 0 && t.scalesResults(typ) {
		x = t.Bin(ir.FMul, x, t.FloatLike(x, [...]float64{1: 2, 2: 4, 3: 0.5}[in.OMod]))
	}
	if in.Has(isa.Clamp) {
		x = t.clampFloat(x, 0, 1)
	}
	if typ.Bits() == 16 || isPacked(typ) {
		return t.toHalf(x)
	}
	return x
}

// deposit writes a result's bits. A 16-bit one leaves the other half of the register.
func (t *translator) deposit(x value) {
	in := &t.in
	dst := in.Dst
	start, width := selection(dst.Sel)
	switch {
	case dst.Sel == isa.Dword && (dst.Type.Bits() != 16 || in.Ext == isa.SDWA):
		if dst.Type.Bits() == 16 {
			x = t.Keep(x, 0xffff)
		}
	case dst.Sel == isa.Dword:
		if in.OpSel&8 != 0 || in.Op == isa.V_FMA_MIXHI_F16 {
			start = 16
		}
		x = t.Insert(t.dword(dst, 0), x, start, 16)
	case in.DstUnused == isa.UnusedPreserve:
		x = t.Insert(t.dword(dst, 0), x, start, width)
	default:
		x = t.Shl(t.extend(x, 0, width, in.DstUnused == isa.UnusedSext), start)
	}
	t.write(dst, x)
}

func (t *translator) result(x value) { t.deposit(t.narrow(x)) }

// vector defines opcodes of the vector ALU.
func vector(names string, f operation) {
	define(names, func(t *translator) {
		if !isPacked(t.in.Src[0].Type) {
			x, y, z := t.sources()
			t.result(f(t, x, y, z))
			return
		}
		h := t.halfSources()
		lo := t.narrow(f(t, h[0][0], h[0][1], h[0][2]))
		t.deposit(t.halves(lo, t.narrow(f(t, h[1][0], h[1][1], h[1][2]))))
	})
}

// packing defines opcodes that convert two sources to the halves of a register.
func packing(names string, convert func(t *translator, x value) value) {
	define(names, func(t *translator) {
		x, y, _ := t.sources()
		t.deposit(t.halves(convert(t, x), convert(t, y)))
	})
}

func negated(f operation) operation {
	return func(t *translator, x, y, z value) value { return t.Not(f(t, x, y, z)) }
}

func test(op ir.Op) operation {
	return func(t *translator, x, y, _ value) value { return t.Test(op, x, y) }
}

func never(t *translator, _, _, _ value) value { return t.Truth(false) }

func integerTest(name string, signed bool) operation {
	less := test(ir.LtU)
	if signed {
		less = test(ir.LtS)
	}
	return map[string]operation{
		"f": never, "t": negated(never), "eq": test(ir.Eq), "ne": negated(test(ir.Eq)), "lg": negated(test(ir.Eq)),
		"lt": less, "gt": reversed(less), "ge": negated(less), "le": negated(reversed(less)),
	}[name]
}

func floatTest(name string) operation {
	switch name {
	case "f":
		return never
	case "eq":
		return test(ir.FEq)
	case "lt":
		return test(ir.FLt)
	case "le":
		return test(ir.FLe)
	case "gt":
		return reversed(test(ir.FLt))
	case "ge":
		return reversed(test(ir.FLe))
	case "lg":
		return func(t *translator, x, y, _ value) value { return t.Or(t.Test(ir.FLt, x, y), t.Test(ir.FLt, y, x)) }
	case "u":
		return func(t *translator, x, y, _ value) value { return t.Or(t.isNaN(x), t.isNaN(y)) }
	case "o":
		return negated(floatTest("u"))
	case "tru":
		return negated(never)
	}
	return negated(floatTest(strings.TrimPrefix(name, "n")))
}

// vectorComparison returns the meaning of v_cmp_TEST_TYPE or v_cmpx_TEST_TYPE.
func vectorComparison(name string) func(*translator) {
	parts := strings.Split(name, "_")
	var f operation
	switch {
	case parts[2] == "class":
		return func(t *translator) {
			x := t.signModifiers(t.sourceBits(0), t.in.Src[0])
			t.writeBits(t.in.SDst, t.NonZero(t.Keep(t.Bin(ir.Shr, t.source(1), t.floatClass(x, t.in.Src[0].Type.Bits())), 1)))
		}
	case parts[3][0] == 'f':
		f = floatTest(parts[2])
	default:
		f = integerTest(parts[2], parts[3][0] == 'i')
	}
	return func(t *translator) {
		x, y, _ := t.sources()
		t.writeBits(t.in.SDst, f(t, x, y, 0))
	}
}

// floatClass returns the bit of v_cmp_class's mask that stands for a float of a width.
func (t *translator) floatClass(x value, bits int) value {
	fraction := map[int]int{16: 10, 32: 23, 64: 52}[bits]
	magnitudeMask := int64(math.MaxInt64 >> (64 - bits))
	magnitude, infinity := t.Keep(x, magnitudeMask), magnitudeMask>>fraction<<fraction
	below := func(limit int64) value { return t.LtU(magnitude, t.Like(x, limit)) }
	rank := t.Select(below(1<<fraction), t.Number(t.NonZero(magnitude)), t.Select(below(infinity), t.U(2), t.U(3)))
	number := t.Select(t.IsZero(t.Keep(x, 1<<(bits-1))), t.Add(rank, t.U(6)), t.Sub(t.U(5), rank))
	return t.Select(below(infinity+1), number, t.Number(t.Not(below(infinity|1<<(fraction-1)))))
}
