package abi

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

// Outcome is what a handler returns: an error number, or a Result if the call has a value.
type Outcome interface{ framework.Errno | Result }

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

// convention is how a function reports an error. Its name says which.
type convention uint8

const (
	kernel convention = iota // sce*: 0x80020000 plus the number
	bare                     // pthread_*: the number
	libc                     // the rest: -1, with the number in errno
)

func conventionOf(name string) convention {
	switch {
	case strings.HasPrefix(name, "sce"):
		return kernel
	case strings.HasPrefix(name, "pthread_"):
		return bare
	}
	return libc
}

// returned is what the title gets.
type returned int64

func (r returned) String() string {
	if uint32(r)>>16 == 0x8002 {
		return fmt.Sprintf("%#x (%v)", uint32(r), framework.Errno(uint16(r)))
	}
	return fmt.Sprint(int64(r))
}

func finish[R Outcome](t *framework.Thread, how convention, outcome R) returned {
	// The size tells the two kinds apart at compile time.
	e, isResult := framework.Errno(outcome), unsafe.Sizeof(outcome) == unsafe.Sizeof(Result(0))
	if isResult {
		if outcome >= 0 {
			return returned(outcome)
		}
		e = -e
	}
	switch {
	case e == 0 || how == bare:
		return returned(e)
	case how == libc:
		t.SetErrno(e)
		return -1
	case isResult: // a long, as sceKernelRead's is on a console
		return returned(int32(e.Kernel()))
	}
	return returned(e.Kernel())
}
