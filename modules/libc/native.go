package libc

/*
#cgo CFLAGS: -O2 -fno-plt -I${SRCDIR}/../../framework
#include "native.h"
*/
import "C"

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/leaves"
)

var (
	fastMalloc  unsafe.Pointer = C.libc_malloc
	fastCalloc  unsafe.Pointer = C.libc_calloc
	fastRealloc unsafe.Pointer = C.libc_realloc
	fastFree    unsafe.Pointer = C.libc_free

	// returnLongDouble puts its two integer arguments on the x87 stack, which a Go handler cannot do.
	returnLongDouble = addr(uintptr(C.libc_long_double))
)

func setCacheOffset(offset uint64) { C.libc_cache_offset = C.uint64_t(offset) }

// prototypes let traces show the arguments and results of the commonest leaves. The others show their registers.
var prototypes = []struct {
	names string
	row   func(string, unsafe.Pointer, framework.Support) export
}{
	{"memcpy memmove", framework.Native[*libc, func(addr, addr, uint64) addr]},
	{"memset memchr", framework.Native[*libc, func(addr, int32, uint64) addr]},
	{"memcmp", framework.Native[*libc, func(addr, addr, uint64) int32]},
	{"strlen", framework.Native[*libc, func(cString) uint64]},
	{"strcpy strcat", framework.Native[*libc, func(addr, cString) addr]},
	{"strncpy strncat strlcpy strlcat", framework.Native[*libc, func(addr, cString, uint64) addr]},
	{"strcmp strcasecmp", framework.Native[*libc, func(cString, cString) int32]},
	{"strncmp strncasecmp", framework.Native[*libc, func(cString, cString, uint64) int32]},
	{"strchr strrchr", framework.Native[*libc, func(cString, int32) cString]},
	{"strstr strpbrk", framework.Native[*libc, func(cString, cString) cString]},
	{"sin cos tan asin acos atan exp log log10 sqrt floor ceil", framework.Native[*libc, func(float64) float64]},
	{"sinf cosf tanf asinf acosf atanf expf logf log10f sqrtf floorf ceilf", framework.Native[*libc, func(float32) float32]},
	{"pow atan2 fmod", framework.Native[*libc, func(float64, float64) float64]},
	{"powf atan2f fmodf", framework.Native[*libc, func(float32, float32) float32]},
}

func nativeExports() []export {
	typed := map[string]int{}
	for i, p := range prototypes {
		for name := range strings.FieldsSeq(p.names) {
			typed[name] = i
		}
	}
	var rows []export
	for name, code := range leaves.All() {
		row, support := framework.Assembly[*libc], full
		if i, ok := typed[name]; ok {
			row = prototypes[i].row
		}
		if slices.Contains([]string{"setjmp", "longjmp", "sigsetjmp", "siglongjmp"}, name) {
			support = framework.Partial("the signal mask is not saved")
		}
		rows = append(rows, row(name, code, support))
	}
	return rows
}
