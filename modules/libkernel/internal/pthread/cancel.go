package pthread

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// From FreeBSD's pthread.h. The other state and the other type are both 0.
const (
	cancelDisable      = 1
	cancelAsynchronous = 2
	resultCancelled    = 1
)

type cancellation struct{ requested, disabled, asynchronous bool }

type cleanup struct {
	routine framework.Addr
	arg     uint64
}

func (m *module) changeCancellation(th *thread, change func(*cancellation)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&th.cancellation)
	th.publishCancellation()
}

// publishCancellation needs module.mu.
func (th *thread) publishCancellation() {
	var due uint32
	if th.cancellation.requested && !th.cancellation.disabled {
		due = 1
	}
	th.identity.cancelled.Store(due)
}

func (m *module) cancel(_ *framework.Thread, h threadHandle) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno {
		th.cancellation.requested = true
		th.publishCancellation()
		// The interrupt also unparks a thread that waits at a cancellation point.
		m.threads.Interrupt(th.guest, func(t *framework.Thread, _ *framework.Registers) { m.testAsynchronousCancel(t) })
		return 0
	})
}

func (m *module) testAsynchronousCancel(t *framework.Thread) {
	th := m.self(t)
	m.mu.Lock()
	asynchronous := th.cancellation.asynchronous
	m.mu.Unlock()
	if asynchronous {
		m.testCancel(t)
	}
}

func (m *module) testCancel(t *framework.Thread) { m.cancellationPoint(t) }

// cancellationPoint ends the calling thread if it has been cancelled, and otherwise returns it.
func (m *module) cancellationPoint(t *framework.Thread) *thread {
	th := m.self(t)
	if th.identity.cancelled.Load() != 0 {
		m.exit(t, resultCancelled)
	}
	return th
}

// cancellable returns the terms of a wait that a cancellation ends with ECANCELED.
func (th *thread) cancellable(what string, deadline time.Time) waitlist.Terms {
	return waitlist.Terms{What: what, Deadline: deadline, Abort: &th.identity.cancelled}
}

// setCancelOption sets one of the two switches, for which the title passes 0 or on.
func (m *module) setCancelOption(t *framework.Thread, value, on int32, old framework.Ptr[int32], option func(*cancellation) *bool) framework.Errno {
	if value != 0 && value != on {
		return framework.EINVAL
	}
	var previous int32
	m.changeCancellation(m.self(t), func(c *cancellation) {
		if *option(c) {
			previous = on
		}
		*option(c) = value == on
	})
	if old != 0 {
		old.Set(t, previous)
	}
	m.testAsynchronousCancel(t)
	return 0
}

func (m *module) setCancelState(t *framework.Thread, state int32, old framework.Ptr[int32]) framework.Errno {
	return m.setCancelOption(t, state, cancelDisable, old, func(c *cancellation) *bool { return &c.disabled })
}

func (m *module) setCancelType(t *framework.Thread, kind int32, old framework.Ptr[int32]) framework.Errno {
	return m.setCancelOption(t, kind, cancelAsynchronous, old, func(c *cancellation) *bool { return &c.asynchronous })
}

func (m *module) pushCleanup(t *framework.Thread, routine framework.Addr, arg uint64) {
	th := m.self(t)
	th.cleanups = append(th.cleanups, cleanup{routine, arg})
}

func (m *module) popCleanup(t *framework.Thread, execute int32) {
	th := m.self(t)
	if last := len(th.cleanups) - 1; last >= 0 {
		c := th.cleanups[last]
		if th.cleanups = th.cleanups[:last]; execute != 0 {
			t.Call(c.routine, c.arg)
		}
	}
}
