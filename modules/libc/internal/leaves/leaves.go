// Package leaves has the libc functions that run as native code on the guest's
// stack: those that keep no state and are called often.
//
// The host's own function is used where it has the console's behaviour, takes no
// lock and ignores the locale. Some of glibc's maths functions set the host's
// errno, with one store that is harmless on any OS thread.
package leaves

/*
// Without a PLT no call goes through the lazy binder, which is no leaf.
#cgo CFLAGS: -O2 -fno-plt -D_GNU_SOURCE
#cgo LDFLAGS: -lm
#include "leaves.h"
*/
import "C"

import (
	"iter"
	"unsafe"
)

// All yields the name and the code of each leaf.
func All() iter.Seq2[string, unsafe.Pointer] {
	tables := []unsafe.Pointer{
		unsafe.Pointer(&C.leaves_strings), unsafe.Pointer(&C.leaves_wide), unsafe.Pointer(&C.leaves_ctype),
		unsafe.Pointer(&C.leaves_maths), unsafe.Pointer(&C.leaves_sort), unsafe.Pointer(&C.leaves_jump),
	}
	return func(yield func(string, unsafe.Pointer) bool) {
		for _, row := range tables {
			for ; (*C.struct_leaf)(row).name != nil; row = unsafe.Add(row, C.sizeof_struct_leaf) {
				if leaf := (*C.struct_leaf)(row); !yield(C.GoString(leaf.name), leaf.code) {
					return
				}
			}
		}
	}
}
