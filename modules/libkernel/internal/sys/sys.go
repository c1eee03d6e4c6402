// Package sys makes the rows of a system call that libkernel exports under several names. A name that
// starts with "sce" returns 0x80020000 plus the error number; any other returns -1 and sets errno.
package sys

import (
	"fmt"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// Result is a call's value, or its error number negated.
type Result int64

// Status is the result of a call that has no value.
func Status(e framework.Errno) Result { return -Result(e) }

// Value is the result of a call that has a value unless it failed.
func Value[N ~int | ~int32 | ~int64 | ~uint64](n N, e framework.Errno) Result {
	if e != 0 {
		return Status(e)
	}
	return Result(n)
}

// returned is what the title gets. An error is sign-extended, as sceKernelRead's is on a console.
type returned int64

func (r returned) String() string {
	if r < -1 {
		return fmt.Sprintf("%#x (%v)", uint32(r), framework.Errno(uint16(r)))
	}
	return fmt.Sprint(int64(r))
}

type convention func(*framework.Thread, Result) returned

func kernel(_ *framework.Thread, r Result) returned {
	if r < 0 {
		return returned(int32(framework.Errno(-r).Kernel()))
	}
	return returned(r)
}

func posix(t *framework.Thread, r Result) returned {
	if r < 0 {
		t.SetErrno(framework.Errno(-r))
		return -1
	}
	return returned(r)
}

func rows[L any](names string, row func(string, convention) framework.Export[L]) []framework.Export[L] {
	var all []framework.Export[L]
	for name := range strings.FieldsSeq(names) {
		finish := posix
		if strings.HasPrefix(name, "sce") {
			finish = kernel
		}
		all = append(all, row(name, finish))
	}
	return all
}

// Call1 makes a row for each of the names, which spaces separate.
func Call1[L any, A framework.Arg](names string, call func(L, *framework.Thread, A) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func1(name, func(l L, t *framework.Thread, a A) returned {
			return finish(t, call(l, t, a))
		}, s)
	})
}

// Call2 is Call1 for two arguments.
func Call2[L any, A, B framework.Arg](names string, call func(L, *framework.Thread, A, B) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func2(name, func(l L, t *framework.Thread, a A, b B) returned {
			return finish(t, call(l, t, a, b))
		}, s)
	})
}

// Call3 is Call1 for three arguments.
func Call3[L any, A, B, C framework.Arg](names string, call func(L, *framework.Thread, A, B, C) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func3(name, func(l L, t *framework.Thread, a A, b B, c C) returned {
			return finish(t, call(l, t, a, b, c))
		}, s)
	})
}

// Call4 is Call1 for four arguments.
func Call4[L any, A, B, C, D framework.Arg](names string, call func(L, *framework.Thread, A, B, C, D) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func4(name, func(l L, t *framework.Thread, a A, b B, c C, d D) returned {
			return finish(t, call(l, t, a, b, c, d))
		}, s)
	})
}

// Call5 is Call1 for five arguments.
func Call5[L any, A, B, C, D, E framework.Arg](names string, call func(L, *framework.Thread, A, B, C, D, E) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func5(name, func(l L, t *framework.Thread, a A, b B, c C, d D, e E) returned {
			return finish(t, call(l, t, a, b, c, d, e))
		}, s)
	})
}

// Call6 is Call1 for six arguments.
func Call6[L any, A, B, C, D, E, F framework.Arg](names string, call func(L, *framework.Thread, A, B, C, D, E, F) Result, s framework.Support) []framework.Export[L] {
	return rows(names, func(name string, finish convention) framework.Export[L] {
		return framework.Func6(name, func(l L, t *framework.Thread, a A, b B, c C, d D, e E, f F) returned {
			return finish(t, call(l, t, a, b, c, d, e, f))
		}, s)
	})
}
