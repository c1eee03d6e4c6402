// Package abi has the calling conventions and time types that libkernel's parts share.
package abi

import (
	"math"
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

// convention is how a function reports an error. Its name says which.
type convention uint8

const (
	kernel convention = iota // sce*: 0x80020000 plus the number
	bare                     // pthread_*: the number
	libc                     // the rest: -1, with the number in errno
)

func (c convention) result(t *framework.Thread, err framework.Errno) uint64 {
	switch {
	case err == 0 || c == bare:
		return uint64(err)
	case c == kernel:
		return uint64(err.Kernel())
	}
	t.SetErrno(err)
	return math.MaxUint64
}

func each[L any](names string, row func(string, convention) framework.Export[L]) (rows Rows[L]) {
	for name := range strings.FieldsSeq(names) {
		c := libc
		if strings.HasPrefix(name, "sce") {
			c = kernel
		} else if strings.HasPrefix(name, "pthread_") {
			c = bare
		}
		rows = append(rows, row(name, c))
	}
	return rows
}

// Func1 makes rows from a handler with one guest argument that returns an error number.
func Func1[L any, A framework.Arg](names string, f func(L, *framework.Thread, A) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func1(name, func(l L, t *framework.Thread, a0 A) uint64 { return c.result(t, f(l, t, a0)) }, s)
	})
}

// Func2 makes rows from a handler with two guest arguments that returns an error number.
func Func2[L any, A, B framework.Arg](names string, f func(L, *framework.Thread, A, B) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func2(name, func(l L, t *framework.Thread, a0 A, a1 B) uint64 { return c.result(t, f(l, t, a0, a1)) }, s)
	})
}

// Func3 makes rows from a handler with three guest arguments that returns an error number.
func Func3[L any, A, B, C framework.Arg](names string, f func(L, *framework.Thread, A, B, C) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func3(name, func(l L, t *framework.Thread, a0 A, a1 B, a2 C) uint64 { return c.result(t, f(l, t, a0, a1, a2)) }, s)
	})
}

// Func4 makes rows from a handler with four guest arguments that returns an error number.
func Func4[L any, A, B, C, D framework.Arg](names string, f func(L, *framework.Thread, A, B, C, D) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func4(name, func(l L, t *framework.Thread, a0 A, a1 B, a2 C, a3 D) uint64 {
			return c.result(t, f(l, t, a0, a1, a2, a3))
		}, s)
	})
}

// Func5 makes rows from a handler with five guest arguments that returns an error number.
func Func5[L any, A, B, C, D, E framework.Arg](names string, f func(L, *framework.Thread, A, B, C, D, E) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func5(name, func(l L, t *framework.Thread, a0 A, a1 B, a2 C, a3 D, a4 E) uint64 {
			return c.result(t, f(l, t, a0, a1, a2, a3, a4))
		}, s)
	})
}

// Func6 makes rows from a handler with six guest arguments that returns an error number.
func Func6[L any, A, B, C, D, E, F framework.Arg](names string, f func(L, *framework.Thread, A, B, C, D, E, F) framework.Errno, s framework.Support) Rows[L] {
	return each(names, func(name string, c convention) framework.Export[L] {
		return framework.Func6(name, func(l L, t *framework.Thread, a0 A, a1 B, a2 C, a3 D, a4 E, a5 F) uint64 {
			return c.result(t, f(l, t, a0, a1, a2, a3, a4, a5))
		}, s)
	})
}
