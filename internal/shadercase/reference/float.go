package reference

import (
	"math"
	"math/big"
	"strings"
	"sync"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// floating runs a vector opcode that reads or writes floats.
func (w *wave) floating(src values, dst isa.Type, types [3]isa.Type) (uint64, bool) {
	stem := stems[w.in.Op]
	var x [3]float64
	for i, t := range types {
		switch {
		case stem == "div_fixup" && i == 0:
			x[i] = Float(src[i], t)
			w.doubtIf(formatOf(t).isDenormal(x[i]), Unspecified)
		case t.IsFloat() || t == isa.K32:
			x[i] = w.float(src[i], t)
		default:
			x[i] = float64(int64(src[i]))
		}
	}
	if result, ok := w.convert(stem, src, x, dst); ok {
		return result, false
	}
	if stem == "div_scale" {
		result, scaled := w.divideScale(x[0], x[1], x[2], dst)
		return w.floatResult(result, dst), scaled
	}
	return w.floatResult(w.arithmetic(stem, src, x, dst), dst), false
}

// convert runs the opcodes whose result is an integer or a pair.
func (w *wave) convert(stem string, src values, x [3]float64, dst isa.Type) (uint64, bool) {
	pair := func(f func(i int) uint64) (uint64, bool) { return f(0) | f(1)<<16, true }
	switch stem {
	case "cvt":
		return toInteger(math.Trunc(x[0]), choose(dst.IsFloat(), isa.I32, dst)), !dst.IsFloat()
	case "cvt_flr":
		w.doubtIf(math.IsNaN(x[0]), Unspecified)
		return toInteger(math.Floor(x[0]), dst), true
	case "cvt_rpi":
		w.doubtIf(math.IsNaN(x[0]) || math.Floor(float64(float32(x[0]+0.5))) != math.Floor(x[0]+0.5), Unspecified)
		return toInteger(math.Floor(x[0]+0.5), dst), true
	case "cvt_norm":
		return w.normalize(x[0], isSigned(dst), 16), true
	case "cvt_pknorm":
		return pair(func(i int) uint64 { return w.normalize(x[i], isSigned(dst), 16) })
	case "cvt_pkrtz":
		return pair(func(i int) uint64 { return formatOf(isa.F16).encode(x[i], math.Trunc) })
	case "pack":
		return pair(func(i int) uint64 { return src[i] })
	case "cvt_pk":
		at := src[1] & 3 * 8
		return src[2]&^(255<<at) | toInteger(math.RoundToEven(x[0]), isa.U8)<<at, true
	case "frexp_exp":
		_, exponent := math.Frexp(x[0])
		return uint64(exponent), true
	}
	return 0, false
}

var unaryOperations = map[string]func(float64) float64{
	"cvt":        func(x float64) float64 { return x },
	"trunc":      math.Trunc,
	"ceil":       math.Ceil,
	"floor":      math.Floor,
	"rndne":      math.RoundToEven,
	"exp":        math.Exp2,
	"log":        math.Log2,
	"sqrt":       math.Sqrt,
	"rcp":        func(x float64) float64 { return 1 / x },
	"rcp_iflag":  func(x float64) float64 { return 1 / x },
	"rsq":        func(x float64) float64 { return 1 / math.Sqrt(x) },
	"sin":        func(x float64) float64 { return math.Sin(2 * math.Pi * math.Mod(x, 1)) },
	"cos":        func(x float64) float64 { return math.Cos(2 * math.Pi * math.Mod(x, 1)) },
	"frexp_mant": func(x float64) float64 { m, _ := math.Frexp(x); return m },
}

func (w *wave) arithmetic(stem string, src values, x [3]float64, t isa.Type) float64 {
	a, b, c := x[0], x[1], x[2]
	if f, ok := unaryOperations[stem]; ok {
		return f(a)
	}
	if strings.HasSuffix(stem, "_legacy") || stem == "mullit" {
		if stem == "mullit" && (!(b > -math.MaxFloat32) || !(c > 0)) {
			return -math.MaxFloat32
		}
		if stem = strings.TrimSuffix(stem, "_legacy"); a == 0 || b == 0 {
			a, b = 0, 0
		}
	}
	zeros := bit(a == 0) + bit(b == 0) + bit(c == 0 && w.in.Src[2].Kind != isa.None)
	w.doubtIf(zeros > 1 && strings.Contains("min3 max3 med3", stem), HostDependent) // Vulkan does not order -0 and +0
	switch stem {
	case "add":
		w.doubtIf(zeros > 1 && w.in.Src[1].Kind == isa.Const, HostDependent) // lavapipe drops the addition
		return a + b
	case "sub":
		return a - b
	case "subrev":
		return b - a
	case "mul", "mullit":
		return a * b
	case "mad", "mac", "madmk", "madak":
		return Float(Bits(w.flush(a*b, t, 1), t), t) + c
	case "fma", "fmac", "fmamk", "fmaak", "fma_mix", "fma_mixlo", "fma_mixhi":
		return w.fused(a, b, c, t)
	case "min":
		return minimum(a, b)
	case "max":
		return maximum(a, b)
	case "min3":
		return minimum(minimum(a, b), c)
	case "max3":
		return maximum(maximum(a, b), c)
	case "med3":
		if math.IsNaN(a) || math.IsNaN(b) || math.IsNaN(c) {
			return minimum(minimum(a, b), c)
		}
		median := max(min(a, b), min(max(a, b), c))
		w.doubtIf(median == 0 && bit(a == 0)+bit(b == 0)+bit(c == 0) > 1, Unspecified)
		return median
	case "fract":
		return min(a-math.Floor(a), Float(Bits(1, t)-1, t))
	case "ldexp":
		return math.Ldexp(a, int(b))
	case "cvt_off":
		return float64(signExtend(src[0], 4)) / 16
	case "cvt_f32_ubyte0", "cvt_f32_ubyte1", "cvt_f32_ubyte2", "cvt_f32_ubyte3":
		return float64(src[0] >> (8 * (stem[len(stem)-1] - '0')) & 255)
	case "cubeid", "cubesc", "cubetc", "cubema":
		w.doubtIf(math.IsNaN(a+b+c) || w.doubt[w.lane] == HostDependent, Unspecified) // it may not flush what it passes on
		return cube(stem, a, b, c)
	case "div_fmas":
		return w.divideFused(a, b, c, t)
	case "div_fixup":
		return w.divideFixup(a, b, c, t)
	case "trig_preop":
		return twoOverPiSegment(int(src[0]>>52&0x7ff), int(src[1]&31))
	}
	unknown()
	return 0
}

// minimum and maximum ignore a NaN, as the hardware does with IEEE mode off.
func minimum(a, b float64) float64 {
	return choose(math.IsNaN(a), b, choose(math.IsNaN(b), a, min(a, b)))
}

func maximum(a, b float64) float64 { return -minimum(-a, -b) }

func cube(stem string, x, y, z float64) float64 {
	axis, major := 0, x
	if math.Abs(z) >= math.Abs(x) && math.Abs(z) >= math.Abs(y) {
		axis, major = 2, z
	} else if math.Abs(y) >= math.Abs(x) {
		axis, major = 1, y
	}
	face := 2*axis + int(bit(major < 0))
	return map[string]float64{
		"cubeid": float64(face),
		"cubesc": []float64{-z, z, x, x, x, -x}[face],
		"cubetc": []float64{-y, -y, z, -z, -y, -y}[face],
		"cubema": 2 * major,
	}[stem]
}

// divisionScale is the power of two by which the division opcodes scale.
func divisionScale(t isa.Type) int { return choose(t == isa.F32, 64, 128) }

func (w *wave) divideScale(x, denominator, numerator float64, t isa.Type) (result float64, scaled bool) {
	f := formatOf(t)
	exponent := func(x float64) int { return int(Bits(x, t) & f.infinity() >> f.mantissa) }
	up, down := math.Ldexp(x, divisionScale(t)), math.Ldexp(x, -divisionScale(t))
	tinyReciprocal, tinyQuotient := math.Abs(1/denominator) < f.smallest(), math.Abs(numerator/denominator) < f.smallest()
	w.doubtIf(math.IsNaN(denominator-denominator+numerator-numerator), Unspecified)
	// Near the limit, it is open whether the quotient or only the exponents decide.
	size := math.Abs(numerator / denominator)
	w.doubtIf(size >= f.smallest()/2 && size < 2*f.smallest() || f.isDenormal(numerator), Unspecified)
	switch {
	case numerator == 0 || denominator == 0:
		return math.NaN(), false
	case exponent(numerator)-exponent(denominator) >= choose(t == isa.F32, 96, 768):
		return choose(x == denominator, up, x), true
	case f.isDenormal(denominator):
		return up, false
	case tinyReciprocal && tinyQuotient:
		w.doubtIf(true, Unspecified) // the manuals scale up here, which would overflow
		return choose(x == denominator, down, x), true
	case tinyReciprocal:
		return down, false
	case tinyQuotient:
		return choose(x == numerator, up, x), true
	case exponent(numerator) <= choose(t == isa.F32, 23, 53):
		return up, false
	}
	return x, false
}

func (w *wave) divideFused(a, b, c float64, t isa.Type) float64 {
	for _, x := range []float64{a, b, c} {
		w.doubtIf(x == 0 && w.doubt[w.lane] == HostDependent, Unspecified) // it may not flush its sources
	}
	sum := w.fused(a, b, c, t)
	if w.mask(isa.VCCLo)>>w.lane&1 == 0 {
		return sum
	}
	// It undoes v_div_scale, which left a large quotient only if it had scaled that down.
	w.doubtIf(math.Abs(c) >= 1 && math.Abs(c) < 2 || math.IsInf(Float(Bits(sum, t), t), 0) || formatOf(t).isDenormal(sum), Unspecified)
	return math.Ldexp(sum, choose(math.Abs(c) >= 2, 1, -1)*divisionScale(t))
}

func (w *wave) divideFixup(quotient, denominator, numerator float64, t isa.Type) float64 {
	exact, f := numerator/denominator, formatOf(t)
	if denominator == 0 || numerator == 0 || math.IsNaN(denominator-denominator+numerator-numerator) {
		return exact
	}
	// The manuals are loose on what counts as overflow and underflow.
	gap := math.Ilogb(numerator) - math.Ilogb(denominator)
	w.doubtIf(gap < -f.bias() || gap > f.bias() || math.IsNaN(quotient), Unspecified)
	return math.Copysign(quotient, exact)
}

// twoOverPi is 2/π times 2^1201, by Machin's formula.
var twoOverPi = sync.OnceValue(func() *big.Int {
	const precision = 1400
	arccot := func(n int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Lsh(big.NewInt(n), precision)
		for k := int64(1); power.Sign() != 0; k += 2 {
			power.Quo(power, big.NewInt(-n*n))
			sum.Sub(sum, new(big.Int).Quo(power, big.NewInt(k)))
		}
		return sum
	}
	quarterPi := new(big.Int).Sub(new(big.Int).Lsh(arccot(5), 2), arccot(239))
	return new(big.Int).Quo(new(big.Int).Lsh(big.NewInt(1), precision+1200), quarterPi)
})

func twoOverPiSegment(exponent, segment int) float64 {
	shift := 53*segment + max(exponent-1077, 0)
	window := new(big.Int).Lsh(twoOverPi(), uint(shift))
	window.Rsh(window, 1201-53).And(window, new(big.Int).SetUint64(ones(53)))
	return math.Ldexp(float64(window.Uint64()), -53-shift+choose(exponent >= 1968, 128, 0))
}
