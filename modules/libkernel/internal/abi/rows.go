// Package abi has the calling conventions and time types that libkernel's parts share.
package abi

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

// Rows are the exports that one handler serves. Their names are given as one string, separated by spaces.
type Rows[L any] []framework.Export[L]

// Register adds a part of libkernel.
func Register[L any](construct func(framework.Host) (L, error), rows ...Rows[L]) {
	framework.Register("libkernel", construct, slices.Concat(rows...)...)
}

// FastPath puts one leaf in front of every row. It must hand failures to Go, since each name reports them its own way.
func (r Rows[L]) FastPath(code unsafe.Pointer) Rows[L] {
	for i := range r {
		r[i] = r[i].FastPath(code)
	}
	return r
}

// Plain returns a row whose result is not an error number, under its own name and any others.
func Plain[L any](row framework.Export[L], aliases ...string) Rows[L] {
	rows := Rows[L]{row}
	for _, name := range aliases {
		rows = append(rows, row.As(name))
	}
	return rows
}

func each[L any](names string, row func(string, convention) framework.Export[L]) (rows Rows[L]) {
	for name := range strings.FieldsSeq(names) {
		rows = append(rows, row(name, conventionOf(name)))
	}
	return rows
}

// Func1 makes rows from a handler with one guest argument.
func Func1[L any, A framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func1(name, func(l L, t *framework.Thread, a A) returned {
			return finish(t, how, call(l, t, a))
		}, s)
	})
}

// Func2 is Func1 for two arguments.
func Func2[L any, A, B framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A, B) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func2(name, func(l L, t *framework.Thread, a A, b B) returned {
			return finish(t, how, call(l, t, a, b))
		}, s)
	})
}

// Func3 is Func1 for three arguments.
func Func3[L any, A, B, C framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A, B, C) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func3(name, func(l L, t *framework.Thread, a A, b B, c C) returned {
			return finish(t, how, call(l, t, a, b, c))
		}, s)
	})
}

// Func4 is Func1 for four arguments.
func Func4[L any, A, B, C, D framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A, B, C, D) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func4(name, func(l L, t *framework.Thread, a A, b B, c C, d D) returned {
			return finish(t, how, call(l, t, a, b, c, d))
		}, s)
	})
}

// Func5 is Func1 for five arguments.
func Func5[L any, A, B, C, D, E framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A, B, C, D, E) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func5(name, func(l L, t *framework.Thread, a A, b B, c C, d D, e E) returned {
			return finish(t, how, call(l, t, a, b, c, d, e))
		}, s)
	})
}

// Func6 is Func1 for six arguments.
func Func6[L any, A, B, C, D, E, F framework.Arg, R Outcome](names string, call func(L, *framework.Thread, A, B, C, D, E, F) R, s framework.Support) Rows[L] {
	return each(names, func(name string, how convention) framework.Export[L] {
		return framework.Func6(name, func(l L, t *framework.Thread, a A, b B, c C, d D, e E, f F) returned {
			return finish(t, how, call(l, t, a, b, c, d, e, f))
		}, s)
	})
}
