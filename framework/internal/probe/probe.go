// Package probe is native code for the gate's tests and benchmarks, which cannot use cgo themselves.
package probe

// #cgo CFLAGS: -I${SRCDIR}/../..
// #include "probe.h"
import "C"

// Functions to run as guest code. probe.c and probe_amd64.S say what each does.
var (
	Loop         = C.probe_loop
	Add          = C.probe_add
	HalveEven    = C.probe_halve_even
	TCB          = C.probe_tcb
	ControlWords = C.probe_control_words
	Pairs        = C.probe_pairs
	Longjmp      = C.probe_longjmp
	Recurse      = C.probe_recurse
	Spin         = C.probe_spin
	SpinAVX512   = C.probe_spin_avx512
	Wait         = C.probe_wait
	Store        = C.probe_store
	Wild         = C.probe_wild
	Trap         = C.probe_trap
)

// CgoLoop is Loop over a cgo callback, the textbook way from C into Go.
func CgoLoop(count uint64) uint64 { return uint64(C.probe_cgo_loop(C.uint64_t(count))) }

//export probeGoAdd
func probeGoAdd(a, b C.uint64_t) C.uint64_t { return a + b }
