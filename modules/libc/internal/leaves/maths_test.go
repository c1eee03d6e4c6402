package leaves_test

import (
	"encoding/binary"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/modules/libc/internal/caller"
)

var suffixes = []string{"", "f", "l"}

func near(got, want float64, suffix string) bool {
	tolerance := 1e-14
	if suffix == "f" {
		tolerance = 1e-6
	}
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= tolerance*math.Abs(want)
}

// Go's math package is the oracle: it shares no code with the host's libm.
func TestRealFunctions(t *testing.T) {
	const y, z, n = 1.75, -0.5, 3
	with := func(f func(x, y float64) float64) func(float64) float64 {
		return func(x float64) float64 { return f(x, y) }
	}
	for names, oracle := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
		"exp": math.Exp, "exp2": math.Exp2, "expm1": math.Expm1, "log": math.Log, "log2": math.Log2, "log10": math.Log10,
		"log1p": math.Log1p, "logb": math.Logb, "sqrt": math.Sqrt, "cbrt": math.Cbrt, "erf": math.Erf, "erfc": math.Erfc,
		"tgamma": math.Gamma, "ceil": math.Ceil, "floor": math.Floor, "trunc": math.Trunc, "round": math.Round,
		"rint nearbyint": math.RoundToEven, "fabs": math.Abs,
		"atan2": with(math.Atan2), "pow": with(math.Pow), "hypot": with(math.Hypot), "fmod": with(math.Mod),
		"remainder": with(math.Remainder), "copysign": with(math.Copysign), "nextafter": with(math.Nextafter),
		"fdim": with(math.Dim), "fmax": with(math.Max), "fmin": with(math.Min),
		"lgamma":               func(x float64) float64 { return math.Log(math.Abs(math.Gamma(x))) },
		"fma":                  func(x float64) float64 { return math.FMA(x, y, z) },
		"ldexp scalbn scalbln": func(x float64) float64 { return math.Ldexp(x, n) },
		"nan":                  func(float64) float64 { return math.NaN() },
	} {
		for name := range strings.FieldsSeq(names) {
			for _, suffix := range suffixes {
				for _, x := range []float64{0.375, 2.5, -0.625, 5.5} {
					if got, _ := caller.Maths(leaf(name+suffix), suffix, false, [3]float64{x, y, z}, [2]uint64{n}); !near(got, oracle(x), suffix) {
						t.Errorf("%s%s(%g) = %g, want %g", name, suffix, x, got, oracle(x))
					}
				}
			}
		}
	}
}

func TestSecondResults(t *testing.T) {
	out, addr := caller.Copy(make([]byte, 32))
	le := binary.LittleEndian
	two := map[string]uint64{"": math.Float64bits(2), "f": uint64(math.Float32bits(2)), "l": 1 << 63}
	for _, suffix := range suffixes {
		for name, want := range map[string]struct {
			result float64
			stored uint64
		}{"frexp": {0.625, 2}, "modf": {0.5, two[suffix]}, "remquo": {0.25, 3}} {
			clear(out)
			if got, _ := caller.Maths(leaf(name+suffix), suffix, false, [3]float64{2.5, 0.75}, [2]uint64{addr}); got != want.result || le.Uint64(out) != want.stored {
				t.Errorf("%s%s = %g, storing %x; want %v", name, suffix, got, out[:8], want)
			}
		}
	}
	caller.Maths(leaf("sincos"), "", true, [3]float64{1}, [2]uint64{addr, addr + 8})
	caller.Maths(leaf("sincosf"), "f", true, [3]float64{1}, [2]uint64{addr + 16, addr + 20})
	for i, want := range []float64{math.Sin(1), math.Cos(1)} {
		double, single := math.Float64frombits(le.Uint64(out[8*i:])), math.Float32frombits(le.Uint32(out[16+4*i:]))
		if !near(double, want, "") || !near(float64(single), want, "f") {
			t.Errorf("result %d of sincos = %g and %g, want %g", i, double, single, want)
		}
	}
}

// The classes and ilogb's special results are those of FreeBSD's math.h.
func TestIntegerResults(t *testing.T) {
	inputs := []float64{-2.5, 0, math.Inf(1), math.NaN()}
	for names, want := range map[string][]int32{
		"lround lroundf lroundl llround llroundf llroundl":  {-3, 0},
		"lrint lrintf lrintl llrint llrintf llrintl":        {-2, 0},
		"ilogb ilogbf ilogbl":                               {1, -math.MaxInt32, math.MaxInt32, math.MaxInt32},
		"__fpclassifyd __fpclassifyf __fpclassifyl":         {4, 16, 1, 2},
		"__isfinite __isfinitef __isfinitel finite finitef": {1, 1, 0, 0},
		"__isnan __isnanf __isnanl isnan isnanf":            {0, 0, 0, 1},
		"__isnormal __isnormalf __isnormall":                {1, 0, 0, 0},
		"__isinf __isinff __isinfl isinf":                   {0, 0, 1, 0},
		"__signbit __signbitf __signbitl":                   {1, 0, 0, 0},
	} {
		for i, name := range strings.Fields(names) {
			for j := range want {
				if _, got := caller.Maths(leaf(name), suffixes[i%3], true, [3]float64{inputs[j]}, [2]uint64{}); int32(got) != want[j] {
					t.Errorf("%s(%g) = %d, want %d", name, inputs[j], int32(got), want[j])
				}
			}
		}
	}
}

func TestIntegerArithmetic(t *testing.T) {
	minus := func(n int64) uint64 { return uint64(-n) }
	for _, c := range []struct {
		names      string
		args, want []uint64
	}{
		{"abs labs llabs imaxabs", []uint64{minus(7)}, []uint64{7}},
		{"div", []uint64{17, 5}, []uint64{3 | 2<<32}},
		{"ldiv lldiv imaxdiv", []uint64{minus(17), 5}, []uint64{minus(3), minus(2)}},
		{"__udivti3", []uint64{1, 6, 2, 0}, []uint64{0, 3}},
		{"__umodti3", []uint64{1, 6, 2, 0}, []uint64{1, 0}},
		{"__divti3", []uint64{minus(17), minus(1), 5, 0}, []uint64{minus(3), minus(1)}},
		{"__modti3", []uint64{minus(17), minus(1), 5, 0}, []uint64{minus(2), minus(1)}},
	} {
		for name := range strings.FieldsSeq(c.names) {
			if low, high := caller.Words(leaf(name), c.args...); low != c.want[0] || len(c.want) > 1 && high != c.want[1] {
				t.Errorf("%s%x = %x, %x; want %x", name, c.args, low, high, c.want)
			}
		}
	}
}

// The values are those of FreeBSD's fenv.h.
func TestFloatingPointEnvironment(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const upward, invalid = 0x800, 1
	_, saved := caller.Copy(make([]byte, 32))
	_, held := caller.Copy(make([]byte, 32))
	for i, step := range []struct {
		name      string
		arg, want uint64
	}{
		{"fegetenv", saved, 0}, {"fesetround", upward, 0}, {"fegetround", 0, upward},
		{"feraiseexcept", invalid, 0}, {"feholdexcept", held, 0}, {"fetestexcept", invalid, 0},
		{"feupdateenv", held, 0}, {"fetestexcept", invalid, invalid}, {"feclearexcept", invalid, 0}, {"fetestexcept", invalid, 0},
		{"fesetenv", saved, 0}, {"fegetround", 0, 0},
	} {
		if got := uint32(call(step.name, step.arg)); uint64(got) != step.want {
			t.Errorf("step %d: %s = %#x, want %#x", i, step.name, got, step.want)
		}
	}
}
