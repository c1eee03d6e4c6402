package process

import (
	"context"
	"fmt"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// locateLimit is how long running threads have to say where they are.
const locateLimit = 2 * time.Second

// ThreadState is what a thread is doing.
type ThreadState struct {
	ID   framework.ThreadID
	Name string
	// Waiting is what the thread is parked for, or "" if it is running. Forever is set if that wait has no deadline.
	Waiting string
	Forever bool
	// Call and Caller are the import that it is in, and from where.
	Call   framework.Symbol
	Caller string
	// At is where a running thread was found by LocateThreads.
	At string
}

func (s ThreadState) String() string {
	thread := fmt.Sprintf("thread %d %q", s.ID, s.Name)
	switch {
	case s.Waiting != "":
		return fmt.Sprintf("%s waits for %s in %v, called from %s", thread, s.Waiting, s.Call, s.Caller)
	case s.At != "":
		return fmt.Sprintf("%s is running at %s", thread, s.At)
	case s.Caller != "":
		return fmt.Sprintf("%s is running in %v, called from %s", thread, s.Call, s.Caller)
	}
	return thread + " is running"
}

// ThreadStates describes the live threads without disturbing them. Ask before End, which makes them leave their waits.
func (p *Process) ThreadStates() []ThreadState {
	var states []ThreadState
	for _, t := range p.threads.snapshot() {
		states = append(states, t.state())
	}
	return states
}

// LocateThreads is ThreadStates that also interrupts the running threads, to learn where they are.
func (p *Process) LocateThreads() []ThreadState {
	threads := p.threads.snapshot()
	states, answers := make([]ThreadState, len(threads)), make([]chan memory.Addr, len(threads))
	for i, t := range threads {
		if states[i] = t.state(); states[i].Waiting == "" {
			answers[i] = make(chan memory.Addr, 1)
			t.interrupt(func(_ *framework.Thread, r *framework.Registers) { answers[i] <- t.placeInGuest(*r) })
		}
	}
	limit, cancel := context.WithTimeout(context.Background(), locateLimit)
	defer cancel()
	for i, t := range threads {
		if answers[i] == nil {
			continue
		}
		select {
		case <-t.gone:
		case <-limit.Done():
		case at := <-answers[i]:
			answers[i] <- at
		}
		if len(answers[i]) > 0 {
			states[i].At = p.Describe(<-answers[i])
		} else { // a handler is blocked outside Park, as a read of standard input is
			t.noteCall(&states[i])
		}
	}
	return states
}

// placeInGuest returns where the registers point or, in a native leaf, its caller.
func (t *thread) placeInGuest(r framework.Registers) memory.Addr {
	for _, at := range t.process.backtrace(r) {
		if t.process.space.Executable(at) {
			return at
		}
	}
	return memory.Addr(r.IP)
}

func (t *thread) state() ThreadState {
	s := ThreadState{ID: t.public.ID(), Name: t.public.Name()}
	if s.Waiting, s.Forever = t.public.Waiting(); s.Waiting != "" {
		t.noteCall(&s)
	}
	return s
}

func (t *thread) noteCall(s *ThreadState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.process; !t.ended {
		caller, _ := memory.Load[memory.Addr](&p.space.View, memory.Addr(t.SP))
		s.Call, _ = p.slots.symbol(t.Slot)
		s.Caller = p.Describe(caller)
	}
}
