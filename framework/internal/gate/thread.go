package gate

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// Each of these runs guest code until a signal stops it, or a handler returns with leave or attention set.
func callGuest(c *Context, t *Thread)
func jumpGuest(c *Context, t *Thread)
func returnToGuest(c *Context, t *Thread)
func resumeGuest(c *Context, t *Thread)
func serve(c *Context, t *Thread) // begins with the handler of the call in Frame

func callHost(c *Context, t *Thread) //nolint:unused // Assembly calls it; this gives the collector its argument map.
func addresses() (entry, stopped uint64)

// Entry returns the address that a stub jumps to for a Go handler.
func Entry() uint64 {
	entry, _ := addresses()
	return entry
}

// leave is why a handler's return goes to Thread.run instead of to the guest.
type leave uint32

const (
	stay     leave = iota
	unserved       // the guest's function has returned, or its stack pointer is above the ceiling
	jumped
)

// ReturnSlot is the slot that a function started by Call reaches when it returns.
const ReturnSlot = 0

// redZone is the stack below SP that a stopped function may be using.
const redZone = 128

// Thread runs one guest thread. Only Interrupt may be used from another goroutine.
type Thread struct {
	*Context
	// StackBottom and StackTop bound the thread's own stack, as opposed to a fiber's.
	StackBottom, StackTop uint64

	// Targets serves calls by their slot. Public is the thread as its functions take it.
	Targets *Targets
	Public  unsafe.Pointer

	// Fault handles a trap. If it returns, the guest goes on from the snapshot.
	Fault func(*Snapshot)
	// Attend runs after Interrupt. The snapshot is nil if the thread is in a call.
	Attend func(*Snapshot)
}

// Result is what a guest function returned.
type Result struct{ AX, DX, XMM0, XMM1 uint64 }

// unwound is the panic that drops the Go frames that a guest longjmp has skipped.
type unwound struct{}

// Call runs a guest function, with as many of its arguments on the stack as it takes.
func (t *Thread) Call(function uint64, args []uint64, vectors [][2]uint64) Result {
	outer, ceiling := t.Frame, t.ceiling
	stacked := args[copy(t.Args[:], args):]
	copy(t.Vector[:], vectors)
	t.SP = (t.SP - redZone - 8*uint64(len(stacked))) &^ 15
	copy(unsafe.Slice((*uint64)(unsafe.Pointer(uintptr(t.SP))), len(stacked)), stacked)
	t.target = function

	mine := uint64(math.MaxUint64)
	if outermost := ceiling == 0; !outermost && t.onOwnStack() {
		mine = t.SP
	}
	for first := true; !t.run(first, mine); first = false {
	}

	result := Result{t.Args[0], t.Args[1], t.Vector[0][0], t.Vector[1][0]}
	outer.MXCSR, outer.FPCW = t.MXCSR, t.FPCW
	t.Frame, t.ceiling = outer, ceiling
	return result
}

func (t *Thread) onOwnStack() bool { return t.SP > t.StackBottom && t.SP <= t.StackTop }

// Jump makes the handler's return a tail call of function, with the arguments in Frame.
func (t *Thread) Jump(function uint64) { t.leave, t.target = jumped, function }

// run reports whether the function returned. If not, the guest has jumped back to this level with a call to serve.
func (t *Thread) run(first bool, ceiling uint64) (done bool) {
	defer func() {
		if !done && t.SP > t.ceiling && t.SP <= ceiling && t.onOwnStack() {
			if r := recover(); r != nil && r != (unwound{}) {
				panic(r)
			}
		}
	}()
	t.ceiling = ceiling
	if first {
		callGuest(t.Context, t)
	} else {
		t.leave = unserved
	}
	for {
		if t.Trap.Signal != 0 {
			t.stopped()
			resumeGuest(t.Context, t)
			continue
		}
		why := t.leave
		t.leave = stay
		switch why {
		case unserved:
			if t.SP > t.ceiling && t.onOwnStack() {
				// The guest has jumped out of a callback. The call is served further out, once the handlers between have been left.
				panic(unwound{})
			}
			if uint16(t.Slot) == ReturnSlot {
				return true
			}
			serve(t.Context, t)
		case jumped:
			jumpGuest(t.Context, t)
		default:
			t.Poll()
			returnToGuest(t.Context, t)
		}
	}
}

// stopped deals with a signal. Its prologue is where the Go scheduler preempts a spinning guest.
//
//go:noinline
func (t *Thread) stopped() {
	if t.Trap.isFault() || t.attention.Load() != 0 {
		t.inspect()
	}
	t.Trap.Signal = 0
}

// inspect works on copies, because the hooks may run guest code that is stopped in its turn.
func (t *Thread) inspect() {
	snapshot, frame := t.Snapshot, t.Frame
	t.Trap.Signal = 0
	t.SP = snapshot.Registers.SP
	t.FPCW, t.MXCSR = binary.LittleEndian.Uint16(snapshot.XSave[0:]), binary.LittleEndian.Uint32(snapshot.XSave[24:])
	if snapshot.Trap.isFault() {
		t.Fault(&snapshot)
	}
	if t.attention.Swap(0) != 0 {
		t.Attend(&snapshot)
	}
	t.Snapshot, t.Frame = snapshot, frame
}

// Poll runs Attend if the thread has been interrupted, and reports whether it did. Waits call it.
func (t *Thread) Poll() bool {
	if t.attention.Load() == 0 {
		return false
	}
	t.attention.Store(0)
	t.Attend(nil)
	return true
}

// Interrupt makes the thread run Attend soon. A signal that lands inside the gate is lost, so
// callers repeat this until it has.
func (t *Thread) Interrupt() {
	t.attention.Store(1)
	if osThread := atomic.LoadUint64(&t.osThread); osThread != 0 {
		native.Kick(osThread)
	}
}

// Jumping reports whether the current handler has called Jump.
func (t *Thread) Jumping() bool { return t.leave == jumped }
