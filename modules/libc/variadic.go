package libc

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

type (
	varArgs = framework.VarArgs
	vaList  = framework.Ptr[framework.VaList]
)

// variadic1 makes the rows for a function with one fixed argument and for its twin that takes a va_list.
func variadic1[A framework.Arg](name string, f func(*libc, *thread, A, varArgs) int32) []export {
	return []export{
		framework.Func1(name, func(l *libc, t *thread, a A) int32 { return f(l, t, a, t.VarArgs(1)) }, full),
		framework.Func2("v"+name, func(l *libc, t *thread, a A, v vaList) int32 { return f(l, t, a, t.VaList(v)) }, full),
	}
}

func variadic2[A, B framework.Arg](name string, f func(*libc, *thread, A, B, varArgs) int32) []export {
	return []export{
		framework.Func2(name, func(l *libc, t *thread, a A, b B) int32 { return f(l, t, a, b, t.VarArgs(2)) }, full),
		framework.Func3("v"+name, func(l *libc, t *thread, a A, b B, v vaList) int32 { return f(l, t, a, b, t.VaList(v)) }, full),
	}
}

func variadic3[A, B, C framework.Arg](name string, f func(*libc, *thread, A, B, C, varArgs) int32) []export {
	return []export{
		framework.Func3(name, func(l *libc, t *thread, a A, b B, c C) int32 { return f(l, t, a, b, c, t.VarArgs(3)) }, full),
		framework.Func4("v"+name, func(l *libc, t *thread, a A, b B, c C, v vaList) int32 { return f(l, t, a, b, c, t.VaList(v)) }, full),
	}
}

// arguments is printf.Args and scanf.Args for a guest's call.
type arguments struct {
	t    *thread
	list varArgs
}

func (c *libc) arguments(t *thread, list varArgs) *arguments {
	a := &c.local.Of(t).arguments
	*a = arguments{t, list}
	return a
}

func (a *arguments) Word() uint64    { return a.list.Int() }
func (a *arguments) Double() float64 { return a.list.Float() }

func (a *arguments) LongDouble() (x number.Extended) {
	x.Significand, x.SignExponent = a.list.LongDouble()
	return x
}

func (a *arguments) String(at uint64, limit int) []byte {
	return characters[byte](a.t, addr(at), uint64(limit))
}

func (a *arguments) WideString(at uint64, limit int) []uint16 {
	return characters[uint16](a.t, addr(at), uint64(limit))
}

func (a *arguments) Store(at uint64, data []byte) {
	copy(a.t.Writable(addr(at), uint64(len(data))), data)
}
