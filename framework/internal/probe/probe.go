// Package probe is native code for the gate's tests and benchmarks, which cannot use cgo themselves.
package probe

// #cgo CFLAGS: -I${SRCDIR}/../..
// #include "probe.h"
import "C"

import "unsafe"

// Functions to run as guest code. probe.c and probe_amd64.S say what each does.
var (
	Loop         = unsafe.Pointer(C.probe_loop)
	Add          = unsafe.Pointer(C.probe_add)
	HalveEven    = unsafe.Pointer(C.probe_halve_even)
	TCB          = unsafe.Pointer(C.probe_tcb)
	ControlWords = unsafe.Pointer(C.probe_control_words)
	Pairs        = unsafe.Pointer(C.probe_pairs)
	Longjmp      = unsafe.Pointer(C.probe_longjmp)
	Recurse      = unsafe.Pointer(C.probe_recurse)
	Spin         = unsafe.Pointer(C.probe_spin)
	SpinAVX512   = unsafe.Pointer(C.probe_spin_avx512)
	Wait         = unsafe.Pointer(C.probe_wait)
	Store        = unsafe.Pointer(C.probe_store)
	Wild         = unsafe.Pointer(C.probe_wild)
	Trap         = unsafe.Pointer(C.probe_trap)
)

// CgoLoop is Loop over a cgo callback, the textbook way from C into Go.
func CgoLoop(count uint64) uint64 { return uint64(C.probe_cgo_loop(C.uint64_t(count))) }

//export probeGoAdd
func probeGoAdd(a, b C.uint64_t) C.uint64_t { return a + b }
