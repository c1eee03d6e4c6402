package process

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/internal/park"
	"github.com/caliban-hle/caliban/framework/memory"
)

// nudgeInterval is how soon an interrupt's signal is sent again if the thread has not answered.
const nudgeInterval = time.Millisecond

// thread is the engine behind a framework.Thread.
type thread struct {
	gate.Thread
	public *framework.Thread

	process *Process
	name    atomic.Pointer[string]
	spot    *park.Spot
	memory  threadMemory
	slack   uint64 // stack below what the title asked for
	onExit  []func()
	gone    chan struct{}

	mu         sync.Mutex
	interrupts []func(*framework.Thread, *framework.Registers)
	ended      bool // its memory may be unmapped
}

func (t *thread) main(body func(*framework.Thread)) {
	// Handlers check their pointers, but another thread can unmap the memory after the check.
	debug.SetPanicOnFault(true)
	defer t.finish()
	defer t.recoverPanic()
	defer t.runExitHooks()
	defer t.recoverPanic()
	if !t.process.ended() {
		body(t.public)
	}
}

func (t *thread) runExitHooks() {
	if t.process.ended() {
		return
	}
	// A hook that runs guest code may add another, as the first free on a thread does.
	for last := len(t.onExit) - 1; last >= 0; last = len(t.onExit) - 1 {
		hook := t.onExit[last]
		t.onExit = t.onExit[:last]
		hook()
	}
	if release := t.process.TLS.Release; release != nil {
		release(t.public)
	}
}

func (t *thread) finish() {
	t.mu.Lock()
	t.ended = true
	t.mu.Unlock()
	// After the end of the run, modules may still read the stacks as they close.
	if !t.process.ended() {
		t.process.threads.release(t.memory)
	}
	t.process.threads.remove(t)
	close(t.gone)
}

func (t *thread) recoverPanic() {
	r := recover()
	if fault, ok := r.(interface{ Addr() uintptr }); ok && fault.Addr() < uintptr(memory.Limit) {
		t.end(t.stopInCall(fmt.Errorf("bad access: cannot use %#x", fault.Addr()), true))
	} else if r != nil {
		t.end(t.stopInCall(fmt.Errorf("%w: %v\n%s", ErrBug, r, debug.Stack()), true))
	}
}

func (t *thread) end(stop *Stop) { t.process.End(Outcome{StatusStopped, stop}) }

func (t *thread) Stop(reason error) {
	t.end(t.stopInCall(reason, false))
	t.Exit()
}

func (t *thread) Crash(reason error) {
	t.end(t.stopInCall(reason, true))
	t.Exit()
}

func (t *thread) ExitProcess(status int) {
	t.process.End(Outcome{Status: status})
	t.Exit()
}

func (t *thread) Exit() { runtime.Goexit() }

func (t *thread) Name() string        { return *t.name.Load() }
func (t *thread) SetName(name string) { t.name.Store(&name) }
func (t *thread) Unpark()             { t.spot.Unpark() }

func (t *thread) Park(_ string, deadline time.Time) bool {
	if t.Poll() {
		return true // an interrupt that waited in turn may have taken this wait's Unpark
	}
	inTime := t.spot.Park(deadline)
	t.Poll()
	return inTime
}

func (t *thread) trapped(s *Snapshot) {
	if handle := t.process.OnTrap; handle == nil || !handle(t.public, s) {
		t.end(t.stopAtTrap(s))
		t.Exit()
	}
}

func (t *thread) interrupt(f func(*framework.Thread, *framework.Registers)) bool {
	t.mu.Lock()
	t.interrupts = append(t.interrupts, f)
	t.mu.Unlock()
	return t.insist()
}

// insist nudges the thread until it has taken its interrupts.
func (t *thread) insist() bool {
	alive := t.nudge()
	if alive {
		time.AfterFunc(nudgeInterval, func() {
			t.mu.Lock()
			pending := len(t.interrupts) > 0
			t.mu.Unlock()
			if pending {
				t.insist()
			}
		})
	}
	return alive
}

// nudge makes the thread run attend, wherever it is. It reports false if the thread has ended.
func (t *thread) nudge() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.Interrupt()
		t.Unpark()
	}
	return !t.ended
}

func (t *thread) attend(s *Snapshot) {
	for !t.process.ended() {
		t.mu.Lock()
		if len(t.interrupts) == 0 {
			t.mu.Unlock()
			return
		}
		f := t.interrupts[0]
		t.interrupts = t.interrupts[1:]
		t.mu.Unlock()
		if s != nil {
			f(t.public, &s.Registers)
		} else {
			registers := t.Frame.Registers()
			f(t.public, &registers)
		}
	}
	t.Exit()
}
