package translate

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// layout describes a float or a double by its upper dword.
type layout struct {
	shift, width int // of the exponent
	bias         int
	// v_div_scale's thresholds, and the power of two that it scales by.
	hugeQuotient, tinyNumerator, scale int
}

func (t *translator) layoutOf(x value) layout {
	if t.isWide(x) {
		return layout{20, 11, 1023, 768, 53, 128}
	}
	return layout{23, 8, 127, 96, 23, 64}
}

func (t *translator) upper(x value) value {
	if t.isWide(x) {
		return t.Hi(x)
	}
	return x
}

// withUpper returns x with its upper dword replaced.
func (t *translator) withUpper(x, upper value) value {
	if t.isWide(x) {
		return t.Pack(t.Lo(x), upper)
	}
	return upper
}

// exponent returns the biased exponent.
func (t *translator) exponent(x value) value {
	l := t.layoutOf(x)
	return t.Field(t.upper(x), l.shift, l.width)
}

// powerOfTwo returns 2 to a power in the normal range, at the width of x.
func (t *translator) powerOfTwo(x, n value) value {
	l := t.layoutOf(x)
	return t.withUpper(t.Like(x, 0), t.Shl(t.Add(n, t.I(l.bias)), l.shift))
}

func (t *translator) isNaN(x value) value    { return t.Op(ir.IsNaN, ir.Bool, x, 0, 0) }
func (t *translator) fmul(x, y value) value  { return t.Bin(ir.FMul, x, y) }
func (t *translator) fadd(x, y value) value  { return t.Bin(ir.FAdd, x, y) }
func (t *translator) fneg(x value) value     { return t.Un(ir.FNeg, x) }
func (t *translator) fabs(x value) value     { return t.Un(ir.FAbs, x) }
func (t *translator) less(x, y value) value  { return t.Test(ir.FLt, x, y) }
func (t *translator) fzero(x value) value    { return t.Test(ir.FEq, x, t.Like(x, 0)) }
func (t *translator) infinity(x value) value { return t.FloatLike(x, math.Inf(1)) }
func (t *translator) isInf(x value) value    { return t.Test(ir.FEq, t.fabs(x), t.infinity(x)) }

func (t *translator) fma(x, y, z value) value { return t.Op(ir.Fma, t.At(x).Type, x, y, z) }

// fmaForHalf rounds to odd, so that rounding its result to a half gives what one rounding would.
func (t *translator) fmaForHalf(x, y, z value) value {
	minus := func(a, b value) value { return t.Bin(ir.FSub, a, b) }
	product := t.fmul(x, y)
	sum := t.fadd(product, z)
	zPart := minus(sum, product)
	lost := t.fadd(minus(product, minus(sum, zPart)), minus(z, zPart))
	if t.in.Src[0].Type == isa.F32 || t.in.Src[1].Type == isa.F32 { // only a product of halves is exact
		fused := t.fma(x, y, z)
		lost, sum = t.fadd(minus(sum, fused), t.fadd(lost, t.fma(x, y, t.fneg(product)))), fused
	}
	inexact := t.And(t.less(t.F(0), t.fabs(lost)), t.less(t.fabs(lost), t.fabs(sum)))
	return t.Select(inexact, t.Or(t.Sub(sum, t.Shr(t.Xor(sum, lost), 31)), t.U(1)), sum)
}

func reciprocal(t *translator, x, _, _ value) value { return t.Bin(ir.FDiv, t.FloatLike(x, 1), x) }

// legacy returns f with Direct3D 9's rule that zero times anything is zero.
func legacy(f operation) operation {
	return func(t *translator, x, y, z value) value {
		zero := t.Or(t.fzero(x), t.fzero(y))
		return f(t, t.Select(zero, t.U(0), x), t.Select(zero, t.U(0), y), z)
	}
}

func defineFloat() {
	vector("v_add_f{16,32,64} v_pk_add_f16", binary(ir.FAdd))
	vector("v_sub_f{16,32}", binary(ir.FSub))
	vector("v_subrev_f{16,32}", reversed(binary(ir.FSub)))
	vector("v_mul_f{16,32,64} v_pk_mul_f16", binary(ir.FMul))
	vector("v_{mad,mac,madmk,madak}_f32", chained(ir.FMul, ir.FAdd))
	vector("v_{fma,fmac,fmamk,fmaak}_f32 v_fma_f64 v_fma_mix_f32", (*translator).fma)
	vector("v_{fma,fmac,fmamk,fmaak}_f16 v_pk_{fma,fmac}_f16 v_fma_mix{lo,hi}_f16", (*translator).fmaForHalf)
	vector("v_mul_legacy_f32", legacy(binary(ir.FMul)))
	vector("v_{mad,mac}_legacy_f32", legacy(chained(ir.FMul, ir.FAdd)))
	vector("v_{fma,fmac}_legacy_f32", legacy((*translator).fma))
	vector("v_mullit_f32", func(t *translator, x, y, z value) value {
		lowest := t.F(-math.MaxFloat32)
		return t.Select(t.And(t.less(lowest, y), t.less(t.F(0), z)), legacy(binary(ir.FMul))(t, x, y, 0), lowest)
	})
	define("v_dot2{,c}_f32_f16", func(t *translator) {
		h := t.halfSources()
		t.result(t.fma(h[1][0], h[1][1], t.fma(h[0][0], h[0][1], h[0][2])))
	})
	vector("v_min_f{16,32,64} v_pk_min_f16", binary(ir.FMin))
	vector("v_max_f{16,32,64} v_pk_max_f16", binary(ir.FMax))
	vector("v_min3_f{16,32}", chained(ir.FMin, ir.FMin))
	vector("v_max3_f{16,32}", chained(ir.FMax, ir.FMax))
	vector("v_med3_f{16,32}", func(t *translator, x, y, z value) value {
		anyNaN := t.Or(t.Or(t.isNaN(x), t.isNaN(y)), t.isNaN(z))
		return t.Select(anyNaN, chained(ir.FMin, ir.FMin)(t, x, y, z), median(ir.FMin, ir.FMax)(t, x, y, z))
	})
	for name, op := range map[string]ir.Op{
		"floor": ir.Floor, "ceil": ir.Ceil, "sqrt": ir.Sqrt, "rsq": ir.Rsq,
	} {
		vector("v_"+name+"_f{16,32,64}", unary(op))
	}
	vector("v_trunc_f{16,32}", unary(ir.Trunc))
	vector("v_rndne_f{16,32}", unary(ir.RoundEven))
	// Lavapipe 22 gets the host's own instructions for these two wrong.
	vector("v_trunc_f64", func(t *translator, x, _, _ value) value {
		return t.Or(t.Un(ir.Floor, t.fabs(x)), t.Keep(x, math.MinInt64))
	})
	vector("v_rndne_f64", func(t *translator, x, _, _ value) value {
		size, whole := t.fabs(x), t.FloatLike(x, 0x1p52)
		return t.Select(t.less(size, whole), t.Or(t.Bin(ir.FSub, t.fadd(size, whole), whole), t.Keep(x, math.MinInt64)), x)
	})
	vector("v_exp_f{16,32}", unary(ir.Exp2))
	vector("v_log_f{16,32}", unary(ir.Log2))
	for names, op := range map[string]ir.Op{"v_sin_f{16,32}": ir.Sin, "v_cos_f{16,32}": ir.Cos} {
		vector(names, func(t *translator, turns, _, _ value) value {
			angle := t.fmul(t.Bin(ir.FSub, turns, t.Un(ir.RoundEven, turns)), t.F(2*math.Pi))
			if t.in.Dst.Type == isa.F16 { // NVIDIA takes the result to be in range, so the conversion would lose a NaN
				return t.Select(t.isNaN(angle), angle, t.Un(op, angle))
			}
			return t.Un(op, angle)
		})
	}
	vector("v_rcp_f{16,32,64}", reciprocal)
	vector("v_rcp_iflag_f32", func(t *translator, x, _, _ value) value {
		// Integer division goes wrong if this is too high, as a host's may be.
		r := reciprocal(t, x, 0, 0)
		high := t.And(t.less(t.F(0), t.fma(x, r, t.F(-1))), t.Not(t.isInf(r)))
		return t.Sub(r, t.Number(high))
	})
	vector("v_fract_f{16,32,64}", (*translator).fraction)
	vector("v_ldexp_f{16,32,64}", (*translator).ldexp)
	vector("v_frexp_mant_f{16,32,64}", func(t *translator, x, _, _ value) value { return t.frexp(x)[0] })
	vector("v_frexp_exp_{i16_f16,i32_f32,i32_f64}", func(t *translator, x, _, _ value) value { return t.frexp(x)[1] })
	define("v_div_scale_f{32,64}", (*translator).divideScale)
	vector("v_div_fmas_f{32,64}", (*translator).divideFinish)
	vector("v_div_fixup_f{16,32,64}", (*translator).divideFixup)
	for i, name := range []string{"v_cubeid_f32", "v_cubesc_f32", "v_cubetc_f32", "v_cubema_f32"} {
		vector(name, func(t *translator, x, y, z value) value { return t.cube(x, y, z)[i] })
	}
}

func (t *translator) fraction(x, _, _ value) value {
	belowOne := t.Sub(t.FloatLike(x, 1), t.Like(x, 1))
	if t.in.Dst.Type == isa.F16 {
		belowOne = t.F(1 - 0x1p-11)
	}
	f := t.Bin(ir.FSub, x, t.Un(ir.Floor, x))
	return t.Select(t.less(belowOne, f), belowOne, f)
}

// ldexp multiplies in up to three steps, since the power itself may be out of range.
func (t *translator) ldexp(x, n, _ value) value {
	bias := int64(t.layoutOf(x).bias)
	var steps [3]value
	for i := range steps {
		steps[i] = t.clampSigned(n, 1-bias, bias)
		n = t.Sub(n, steps[i])
	}
	for i := len(steps) - 1; i >= 0; i-- {
		if steps[i] != t.U(0) {
			x = t.fmul(x, t.powerOfTwo(x, steps[i]))
		}
	}
	return x
}

// frexp returns the mantissa and the exponent.
func (t *translator) frexp(x value) [2]value {
	const boost = 64
	l := t.layoutOf(x)
	denormal := t.IsZero(t.exponent(x))
	normal := t.Select(denormal, t.fmul(x, t.powerOfTwo(x, t.U(boost))), x)
	e := t.exponent(normal)
	special := t.Or(t.IsZero(e), t.Eq(e, t.I(2*l.bias+1)))
	mantissa := t.withUpper(normal, t.Insert(t.upper(normal), t.I(l.bias-1), l.shift, l.width))
	e = t.Sub(e, t.Select(denormal, t.I(l.bias-1+boost), t.I(l.bias-1)))
	return [2]value{t.Select(special, normal, mantissa), t.Select(special, t.U(0), e)}
}

// cube returns the face that a direction points at, its two coordinates there, and twice its major axis.
func (t *translator) cube(x, y, z value) [4]value {
	atLeast := func(a, b value) value { return t.Test(ir.FLe, t.fabs(b), t.fabs(a)) }
	onZ, onY := t.And(atLeast(z, x), atLeast(z, y)), atLeast(y, x)
	pick := func(forX, forY, forZ value) value { return t.Select(onZ, forZ, t.Select(onY, forY, forX)) }
	major := pick(x, y, z)
	back := t.less(major, t.F(0))
	flip := func(v value) value { return t.Select(back, t.fneg(v), v) }
	return [4]value{
		t.fadd(pick(t.F(0), t.F(2), t.F(4)), t.Select(back, t.F(1), t.F(0))),
		pick(flip(t.fneg(z)), x, flip(x)), pick(t.fneg(y), flip(z), t.fneg(y)), t.fadd(major, major),
	}
}
