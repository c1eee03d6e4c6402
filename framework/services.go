package framework

import (
	"io"
	"time"

	"github.com/caliban-hle/caliban/framework/internal/gate"
)

// The types in this file are services that every run has: ask for them with Need. So is
// *memory.Space, for modules that map memory.

// Title is what is being run.
type Title struct {
	ID, Name, Version string
	// Args is the title's argv, from /app0/eboot.bin on.
	Args []string
	// Dir is the title's own folder. DataDir and CacheDir are Caliban's folders for this title alone, and may not exist yet.
	Dir, DataDir, CacheDir string
}

// Stdio is where the title's standard streams lead.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// Clock is the run's time.
type Clock interface {
	Now() time.Time
	// Uptime is the time since the title started. It never goes back.
	Uptime() time.Duration
}

// ThreadSpec describes a thread to create.
type ThreadSpec struct {
	Name      string
	StackSize uint64
	// Stack is the bottom of the title's own memory for the stack. If it is 0, one is mapped, with a guard below.
	Stack Addr
}

// Registers is the general state of a thread that is interrupted or has crashed.
type Registers = gate.Registers

// Threads creates and interrupts guest threads.
type Threads interface {
	// New returns a thread with its stack and thread-locals, which must then be started.
	New(ThreadSpec) (*Thread, error)
	// Start runs body as the thread, which ends when body returns or calls Exit.
	Start(t *Thread, body func(*Thread))
	// Stack returns the bottom and size of a live thread's stack.
	Stack(*Thread) (Addr, uint64)
	// OnExit makes a thread run f last of all, unless the whole run ends first. Only the thread may call it.
	OnExit(t *Thread, f func())
	// Interrupt runs f on a thread soon, whether it is running guest code or parked, and then lets it go on.
	// f may Call the guest. Changes to the registers take effect only if guest code was running.
	// It reports false if the thread has ended.
	Interrupt(t *Thread, f func(*Thread, *Registers)) bool
	// Reserve sets aside size zeroed bytes in every thread, at the returned offset from its TCB. Native leaves reach them through GS.
	Reserve(size uint64) (offset uint64, err error)
}
