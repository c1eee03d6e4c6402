// Package engine is what stands behind a framework.Host and a framework.Thread: the emulator's
// own process, or a plugin's link to it.
package engine

import (
	"reflect"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Host serves one module.
type Host interface {
	Log() *zerolog.Logger
	Memory() *memory.View
	Alloc(size uint64) (memory.Addr, error)
	Free(memory.Addr) bool
	// Options sets the fields of the struct at into that the profile gives for a library.
	Options(library string, into any) error
	Service(reflect.Type) (any, error)
	Stop(error)
	Done() <-chan struct{}
}

// Thread serves one guest thread.
type Thread interface {
	Call(function uint64, args []uint64, vectors [][2]uint64) gate.Result
	Jump(function uint64)
	// Park runs pending interrupts as well. It does not return if the run has ended.
	Park(what string, deadline time.Time) bool
	Unpark()
	Name() string
	SetName(string)
	// Stop, Crash, Exit and ExitProcess do not return.
	Stop(error)
	Crash(error)
	Exit()
	ExitProcess(status int)
}
