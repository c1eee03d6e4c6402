package libc

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

var numberExports = slices.Concat(
	named(framework.Func3("strtol", toSigned[cString], full), "strtoll", "strtoimax", "_Stoll"),
	named(framework.Func3("strtoul", toUnsigned[cString], full), "strtoull", "strtoumax", "_Stoul", "_Stoull"),
	named(framework.Func3("wcstol", toSigned[wideString], full), "wcstoll", "wcstoimax"),
	named(framework.Func3("wcstoul", toUnsigned[wideString], full), "wcstoull", "wcstoumax"),
	// The console's atoi leaves the whole long in rax.
	named(framework.Func1("atoi", func(c *libc, t *thread, s cString) int64 { return toSigned(c, t, s, 0, 10) }, full), "atol", "atoll"),
	[]export{
		framework.Func1("atof", func(c *libc, t *thread, s cString) float64 { return toFloat[float64](c, t, s, 0) }, full),
		framework.Func2("strtod", toFloat[float64, cString], full),
		framework.Func2("strtof", toFloat[float32, cString], full),
		framework.Proc2("strtold", toLongDouble[cString], full),
		framework.Func2("wcstod", toFloat[float64, wideString], full),
		framework.Func2("wcstof", toFloat[float32, wideString], full),
		framework.Proc2("wcstold", toLongDouble[wideString], full),
	},
)

// A conversion is one call of a strto function.
type conversion[S text] struct {
	number.Reader
	start  S
	spaces int
}

func convert[S text](c *libc, t *thread, s S) conversion[S] {
	r := read(c, t, s)
	return conversion[S]{r, s, number.SkipSpace(r)}
}

// finish reports where a number of that length ended, and whether it was in range.
func (v conversion[S]) finish(t *thread, end framework.Ptr[S], length int, inRange bool) {
	if !inRange {
		t.SetErrno(framework.ERANGE)
	}
	if length > 0 {
		length += v.spaces
	}
	if isWide[S]() {
		length *= int(sizeOf[uint16]())
	}
	if end != 0 {
		end.Set(t, v.start+S(length))
	}
}

func toSigned[S text](c *libc, t *thread, s S, end framework.Ptr[S], base int32) int64 {
	v := convert(c, t, s)
	written := number.ReadInteger(v.Reader, int(base))
	value, inRange := written.Signed()
	v.finish(t, end, written.Len, inRange)
	return value
}

func toUnsigned[S text](c *libc, t *thread, s S, end framework.Ptr[S], base int32) uint64 {
	v := convert(c, t, s)
	written := number.ReadInteger(v.Reader, int(base))
	value, inRange := written.Unsigned()
	v.finish(t, end, written.Len, inRange)
	return value
}

func toFloat[F float32 | float64, S text](c *libc, t *thread, s S, end framework.Ptr[S]) F {
	v := convert(c, t, s)
	written := number.ReadFloat(v.Reader)
	value, inRange := written.Float64(8 * int(sizeOf[F]()))
	v.finish(t, end, written.Len, inRange)
	return F(value)
}

func toLongDouble[S text](c *libc, t *thread, s S, end framework.Ptr[S]) {
	v := convert(c, t, s)
	written := number.ReadFloat(v.Reader)
	value, inRange := written.Extended()
	v.finish(t, end, written.Len, inRange)
	t.Jump(returnLongDouble, value.Significand, uint64(value.SignExponent))
}
