package framework

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/engine"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
)

// ThreadID numbers a guest thread. It is never 0, and never used twice in a run.
type ThreadID int32

// Thread is the guest thread that a handler runs on. Other goroutines may use only ID, Name,
// SetName, TCB, Unpark and Waiting.
type Thread struct {
	frame   *gate.Frame
	memory  *memory.View
	context *gate.Context
	engine  engine.Thread

	// These two are copies, because others may ask after the thread's memory has gone.
	id  ThreadID
	tcb Addr

	waiting waitNote
	spare   *waiter
	locals  []unsafe.Pointer
}

// NewThread is for the framework's own packages.
func NewThread(c *gate.Context, view *memory.View, e engine.Thread) *Thread {
	return &Thread{frame: &c.Frame, memory: view, context: c, engine: e, id: ThreadID(c.ID), tcb: Addr(c.Self)}
}

// ID returns the thread's number.
func (t *Thread) ID() ThreadID { return t.id }

// Name returns the thread's name, which the title chooses.
func (t *Thread) Name() string { return t.engine.Name() }

// SetName names the thread in logs and reports.
func (t *Thread) SetName(name string) { t.engine.SetName(name) }

// TCB returns the address of the thread control block, which the guest reads at fs:0.
func (t *Thread) TCB() Addr { return t.tcb }

// Memory gives access to guest memory.
func (t *Thread) Memory() *memory.View { return t.memory }

// Errno returns the address of the thread's errno.
func (t *Thread) Errno() Ptr[Errno] { return Ptr[Errno](uintptr(unsafe.Pointer(&t.context.Errno))) }

// SetErrno sets the thread's errno.
func (t *Thread) SetErrno(e Errno) { t.context.Errno = int32(e) }

// Caller returns the address that the call returns to.
func (t *Thread) Caller() Addr { return Addr(t.frame.Caller()) }

// Arg returns the ith integer argument, for Raw handlers. Those from 6 on are the words of the stack.
func (t *Thread) Arg(i int) uint64 {
	c := cursor{ints: i, stacked: max(0, i-intRegisters)}
	return *(*uint64)(t.locate(c.next(false)))
}

// VectorArg returns the ith of the eight vector argument registers, for Raw handlers.
func (t *Thread) VectorArg(i int) [2]uint64 { return t.frame.Vector[i] }

// Return sets the result of a Raw handler: an integer, or the bits of a float.
func (t *Thread) Return(result uint64) { t.frame.Result[0] = result }

// ReturnPair sets a 16-byte result: two integers, or two vector words.
func (t *Thread) ReturnPair(first, second uint64) { t.frame.Result = [2]uint64{first, second} }

// Call runs a guest function on this thread and returns its integer result. The function may call
// exports in turn, exit the thread or longjmp past the handler, so release locks with defer.
func (t *Thread) Call(function Addr, args ...uint64) uint64 { return t.Invoke(function, args, nil).AX }

// CallResult holds every register in which a guest function can return something.
type CallResult = gate.Result

// Invoke is Call with vector arguments and every result.
func (t *Thread) Invoke(function Addr, args []uint64, vectors [][2]uint64) CallResult {
	return t.engine.Call(uint64(function), args, vectors)
}

// Continuation is where a call returns to: the stack pointer, and the registers that a callee preserves.
type Continuation = gate.Continuation

// Continuation returns this call's own, in place. A handler that replaces it returns somewhere
// else, to the address on top of the new stack, as a fiber switch does.
func (t *Thread) Continuation() *Continuation { return &t.frame.Continuation }

// Jump makes the handler's return a tail call of a guest function. Up to six arguments replace the call's own.
func (t *Thread) Jump(function Addr, args ...uint64) {
	copy(t.frame.Args[:], args)
	t.engine.Jump(uint64(function))
}

// Exit ends the thread, running the handlers' deferred calls.
func (t *Thread) Exit() { t.engine.Exit() }

// ExitProcess ends the run with the title's own status. It does not return.
func (t *Thread) ExitProcess(status int) { t.engine.ExitProcess(status) }

// Stop ends the run with status 126 because Caliban cannot go on. It does not return.
func (t *Thread) Stop(reason error) { t.engine.Stop(reason) }

// Unsupported is Stop for a case that the export does not implement. The report names the export.
func (t *Thread) Unsupported(format string, args ...any) {
	t.Stop(fmt.Errorf("not implemented: "+format, args...))
}

// Crash ends the run with status 126 and a crash report, because of what the title did. It does not return.
func (t *Thread) Crash(format string, args ...any) { t.engine.Crash(fmt.Errorf(format, args...)) }

// BadAccess is Crash for a pointer that the export cannot read or write.
func (t *Thread) BadAccess(verb string, a Addr) { t.Crash("bad access: cannot %s %v", verb, a) }

// Local is a module's Go state for each thread. Keep it in the module; its zero value is ready.
type Local[T any] struct{ index atomic.Int32 }

var localCount atomic.Int32

// Of returns the thread's value, which starts as zero. Only the thread may call it, or its creator before it starts.
func (l *Local[T]) Of(t *Thread) *T {
	if i := int(l.index.Load()); i < len(t.locals) && t.locals[i] != nil {
		return (*T)(t.locals[i])
	}
	if l.index.Load() == 0 {
		l.index.CompareAndSwap(0, localCount.Add(1))
	}
	i, value := int(l.index.Load()), new(T)
	if i >= len(t.locals) {
		t.locals = slices.Grow(t.locals, i+1-len(t.locals))[:i+1]
	}
	t.locals[i] = unsafe.Pointer(value)
	return value
}
