package translate

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

const (
	maxHalf       = 65504
	minNormalHalf = 0x1p-14
	droppedBits   = 0x1fff // of a float's mantissa, in a half
)

// fromHalf converts the low 16 bits, seeing through a register that was just put together from halves.
func (t *translator) fromHalf(x value) value {
	if in := t.At(x); in.Op == ir.Or {
		for i, a := range in.Args[:2] {
			if t.PossibleBits(a)&0xffff == 0 {
				x = in.Args[1-i]
			}
		}
	}
	return t.Un(ir.HalfToF, x)
}

// Hosts round to half as they please, so these two make the float exact first.

// toHalf rounds to nearest even.
func (t *translator) toHalf(x value) value {
	size := t.fabs(x)
	normal := t.Keep(t.Add(t.Add(x, t.U(droppedBits/2)), t.Field(x, 13, 1)), ^droppedBits)
	normal = t.Select(t.less(size, t.F(65520)), normal, t.fmul(x, t.infinity(x)))
	return t.Un(ir.FToHalf, t.Select(t.less(size, t.F(minNormalHalf)), t.denormalHalf(x, ir.RoundEven), normal))
}

// truncateToHalf rounds toward zero.
func (t *translator) truncateToHalf(x value) value {
	size := t.fabs(x)
	normal := t.Select(t.less(size, t.infinity(x)), t.clampFloat(t.Keep(x, ^droppedBits), -maxHalf, maxHalf), x)
	return t.Un(ir.FToHalf, t.Select(t.less(size, t.F(minNormalHalf)), t.denormalHalf(x, ir.Trunc), normal))
}

func (t *translator) denormalHalf(x value, round ir.Op) value {
	return t.Or(t.fmul(t.Un(round, t.fmul(x, t.F(0x1p24))), t.F(0x1p-24)), t.Keep(x, 1<<31))
}

// toInteger truncates a float to an integer of 32 bits or fewer. It saturates, and gives 0 for a NaN.
func (t *translator) toInteger(x value, bits int, signed bool) value {
	op, low, high := ir.FToU, 0.0, math.Ldexp(1, bits)-1
	if signed {
		op, low, high = ir.FToS, -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1)-1
		x = t.Select(t.isNaN(x), t.Like(x, 0), x)
	}
	if t.isWide(x) || bits <= 24 {
		return t.Op(op, ir.B32, t.clampFloat(x, low, high), 0, 0)
	}
	highestFloat := float64(math.Nextafter32(float32(high), 0))
	return t.Select(t.less(t.FloatLike(x, highestFloat), x), t.U(uint32(high)), t.Op(op, ir.B32, t.clampFloat(x, low, highestFloat), 0, 0))
}

// normalize converts a float to a unorm or snorm whose largest value is scale, a float.
func (t *translator) normalize(x, scale value, signed bool) value {
	low := 0.0
	if signed {
		low, x = -1, t.Select(t.isNaN(x), t.U(0), x)
	}
	return t.Un(ir.FToS, t.Un(ir.RoundEven, t.fmul(t.clampFloat(x, low, 1), scale)))
}

func (t *translator) toNorm16(x value) value {
	if isSigned(t.in.Dst.Type) {
		return t.normalize(x, t.F(math.MaxInt16), true)
	}
	return t.normalize(x, t.F(math.MaxUint16), false)
}

func (t *translator) resultType() ir.Type {
	if t.in.Dst.N == 2 {
		return ir.B64
	}
	return ir.B32
}

func defineConversions() {
	for names, op := range map[string]ir.Op{
		"v_cvt_{f32_i32,f64_i32,f16_i16}": ir.SToF, "v_cvt_{f32_u32,f64_u32,f16_u16}": ir.UToF, "v_cvt_{f32_f64,f64_f32}": ir.FConvert,
	} {
		vector(names, func(t *translator, x, _, _ value) value { return t.Op(op, t.resultType(), x, 0, 0) })
	}
	vector("v_cvt_{f32_f16,f16_f32}", move)
	vector("v_cvt_{i,u}32_f{32,64} v_cvt_{i,u}16_f16", func(t *translator, x, _, _ value) value {
		return t.toInteger(x, t.in.Dst.Type.Bits(), isSigned(t.in.Dst.Type))
	})
	vector("v_cvt_flr_i32_f32", func(t *translator, x, _, _ value) value { return t.toInteger(t.Un(ir.Floor, x), 32, true) })
	vector("v_cvt_rpi_i32_f32", func(t *translator, x, _, _ value) value {
		floor := t.Un(ir.Floor, x)
		return t.Add(t.toInteger(floor, 32, true), t.Number(t.Test(ir.FLe, t.F(0.5), t.Bin(ir.FSub, x, floor))))
	})
	vector("v_cvt_off_f32_i4", func(t *translator, x, _, _ value) value {
		return t.fmul(t.Un(ir.SToF, t.SignedField(x, 0, 4)), t.F(1.0/16))
	})
	for i, name := range []string{"v_cvt_f32_ubyte0", "v_cvt_f32_ubyte1", "v_cvt_f32_ubyte2", "v_cvt_f32_ubyte3"} {
		vector(name, func(t *translator, x, _, _ value) value { return t.Un(ir.UToF, t.Field(x, 8*i, 8)) })
	}
	vector("v_cvt_pk_u8_f32", func(t *translator, x, place, into value) value {
		shift := t.Shl(place, 3)
		b := t.toInteger(t.Un(ir.RoundEven, x), 8, false)
		return t.Or(t.And(into, t.Not(t.Bin(ir.Shl, t.U(0xff), shift))), t.Bin(ir.Shl, b, shift))
	})
	vector("v_cvt_norm_{i,u}16_f16", func(t *translator, x, _, _ value) value { return t.toNorm16(x) })
	packing("v_cvt_pknorm_{i,u}16_f{16,32}", (*translator).toNorm16)
	packing("v_cvt_pkrtz_f16_f32", func(t *translator, x value) value {
		if t.in.Has(isa.Clamp) {
			x = t.clampFloat(x, 0, 1)
		}
		return t.truncateToHalf(x)
	})
	packing("v_cvt_pk_u16_u32", func(t *translator, x value) value { return t.Bin(ir.MinU, x, t.U(math.MaxUint16)) })
	packing("v_cvt_pk_i16_i32", func(t *translator, x value) value { return t.clampSigned(x, math.MinInt16, math.MaxInt16) })
	define("v_pack_b32_f16", func(t *translator) {
		t.deposit(t.halves(t.signModifiers(t.sourceBits(0), t.in.Src[0]), t.signModifiers(t.sourceBits(1), t.in.Src[1])))
	})
}
