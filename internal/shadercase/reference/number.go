package reference

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// format is a binary floating-point format.
type format struct{ exponent, mantissa int }

func formatOf(t isa.Type) format {
	switch t.Bits() {
	case 16:
		return format{5, 10}
	case 32:
		return format{8, 23}
	}
	return format{11, 52}
}

func (f format) bias() int         { return int(ones(f.exponent - 1)) }
func (f format) infinity() uint64  { return ones(f.exponent) << f.mantissa }
func (f format) sign() uint64      { return 1 << (f.exponent + f.mantissa) }
func (f format) smallest() float64 { return math.Ldexp(1, 1-f.bias()) }

func (f format) isDenormal(x float64) bool { return x != 0 && math.Abs(x) < f.smallest() }

func (f format) decode(bits uint64) float64 {
	fraction, exponent := bits&ones(f.mantissa), int(bits&f.infinity()>>f.mantissa)
	var x float64
	switch {
	case bits&f.infinity() == f.infinity():
		x = choose(fraction == 0, math.Inf(1), math.NaN())
	case exponent == 0:
		x = math.Ldexp(float64(fraction), 1-f.bias()-f.mantissa)
	default:
		x = math.Ldexp(float64(fraction|1<<f.mantissa), exponent-f.bias()-f.mantissa)
	}
	return math.Copysign(x, choose(bits&f.sign() != 0, -1.0, 1))
}

// encode rounds x with the given function, which rounds a positive number to an integer.
func (f format) encode(x float64, round func(float64) float64) uint64 {
	sign := f.sign() * bit(math.Signbit(x))
	switch {
	case math.IsNaN(x):
		return f.infinity() | 1<<(f.mantissa-1)
	case math.IsInf(x, 0):
		return sign | f.infinity()
	case x == 0:
		return sign
	}
	exponent := max(math.Ilogb(x), 1-f.bias())
	bits := uint64(exponent+f.bias()-1)<<f.mantissa + uint64(round(math.Ldexp(math.Abs(x), f.mantissa-exponent)))
	return sign | min(bits, f.infinity()-bit(round(0.75) == 0)) // rounding toward zero never overflows
}

// Float returns the value of a float of the given type.
func Float(bits uint64, t isa.Type) float64 { return formatOf(t).decode(bits) }

// Bits returns the nearest float of the given type.
func Bits(x float64, t isa.Type) uint64 { return formatOf(t).encode(x, math.RoundToEven) }

// class returns the bit of v_cmp_class's mask that stands for a float.
func class(bits uint64, t isa.Type) uint64 {
	f := formatOf(t)
	x := f.decode(bits)
	if math.IsNaN(x) {
		return bits >> (f.mantissa - 1) & 1
	}
	size := bit(x != 0) + bit(math.Abs(x) >= f.smallest()) + bit(math.IsInf(x, 0))
	return choose(math.Signbit(x), 5-size, 6+size)
}

// flush applies the denormal mode; side is 0 for a source and 1 for a result.
func (w *wave) flush(x float64, t isa.Type, side int) float64 {
	if !formatOf(t).isDenormal(x) {
		// A double has been rounded already, perhaps up from a denormal that a host would flush.
		w.doubtIf(side == 1 && t == isa.F64 && math.Abs(x) == formatOf(t).smallest(), HostDependent)
		return x
	}
	w.doubtIf(t.Bits() > 16, HostDependent)
	if w.mode>>(choose(t.Bits() == 32, 4, 6)+side)&1 != 0 {
		return x
	}
	// Whether it would first round up to the smallest normal number depends on the opcode.
	w.doubtIf(side == 1 && math.Abs(x) > 0.999*formatOf(t).smallest(), Unspecified)
	return math.Copysign(0, x)
}

// float reads a source.
func (w *wave) float(bits uint64, t isa.Type) float64 { return w.flush(Float(bits, t), t, 0) }

// floatResult applies the output modifiers, the denormal mode and the rounding to nearest.
func (w *wave) floatResult(x float64, t isa.Type) uint64 {
	x = Float(Bits(w.flush(x, t, 1), t), t)
	// With denormals kept the hardware ignores omod. With it, zeros are positive.
	if w.in.OMod != 0 && w.mode>>choose(t == isa.F32, 5, 7)&1 == 0 {
		x = w.flush(x*[]float64{1, 2, 4, 0.5}[w.in.OMod], t, 1)
		w.doubtIf(x == 0, Unspecified)
	}
	if w.in.Has(isa.Clamp) {
		w.doubtIf(x == 0 && math.Signbit(x), Unspecified)
		x = choose(x > 0, min(x, 1), 0)
	}
	return Bits(x, t)
}

// fused is a multiply-add with one rounding, which Vulkan lets a driver do with two.
func (w *wave) fused(a, b, c float64, t isa.Type) float64 {
	sum, host := multiplyAdd(a, b, c, t), choose(t == isa.F64, t, isa.F32)
	w.doubtIf(Bits(sum, t) != Bits(multiplyAdd(Float(Bits(a*b, host), host), 1, c, t), t), HostDependent)
	return sum
}

// multiplyAdd returns a*b+c, so that rounding it to the type rounds only once.
func multiplyAdd(a, b, c float64, t isa.Type) float64 {
	sum := math.FMA(a, b, c)
	if t == isa.F64 || math.IsInf(sum, 0) || math.IsNaN(sum) {
		return sum
	}
	// Round to odd. The product of two narrower floats is exact, and Knuth's sum gives the error.
	product := float64(a * b)
	cPart := sum - product
	if lost := (product - (sum - cPart)) + (c - cPart); lost != 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// toInteger converts with saturation; a NaN gives 0.
func toInteger(x float64, t isa.Type) uint64 {
	return choose(math.IsNaN(x), 0, clampTo(int64(max(min(x, 0x1p40), -0x1p40)), t))
}

// normalize converts to a normalised integer of so many bits.
func (w *wave) normalize(x float64, signed bool, width int) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	scaled := max(min(x, 1), choose(signed, -1.0, 0)) * float64(ones(width-int(bit(signed))))
	// The precision of the product is not given, which matters near a tie.
	fromTie := math.Abs(math.Abs(scaled-math.RoundToEven(scaled)) - 0.5)
	w.doubtIf(fromTie < math.Abs(scaled)*0x1p-23, Unspecified)
	return uint64(int64(math.RoundToEven(scaled))) & ones(width)
}
