package pthread

import (
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// cond is never touched by a thread that has been woken, so a title may destroy it straight after a broadcast.
type cond struct {
	hasWaiters uint32 // changed under the bay's lock; a wait that times out leaves it set
	clock      abi.ClockID
}

func (cond) kind() kind { return kindCond }

func (m *module) initCond(t *framework.Thread, s slot[cond], attr slot[condAttr]) framework.Errno {
	c := s.create(m, t)
	if a := attr.open(t); a != nil {
		c.clock = a.Clock
	}
	return 0
}

func (m *module) destroyCond(t *framework.Thread, s slot[cond]) framework.Errno {
	return s.destroy(m, t, destroyedLock, func(c *cond) bool {
		return atomic.LoadUint32(&c.hasWaiters) != 0 && m.parked.hasWaiters(c.queue())
	})
}

func (m *module) signalCond(t *framework.Thread, s slot[cond]) framework.Errno {
	return m.wakeCond(t, s, 1)
}

func (m *module) broadcastCond(t *framework.Thread, s slot[cond]) framework.Errno {
	return m.wakeCond(t, s, everyone)
}

// queue is where its waiters park. It is not the block's first word, where a late wake for a mutex that had the block before would land.
func (c *cond) queue() framework.Addr { return addressOf(&c.clock) }

func (m *module) wakeCond(t *framework.Thread, s slot[cond], count int32) framework.Errno {
	c := s.openStatic(m, t, destroyedLock, nil)
	if c == nil {
		return framework.EINVAL
	}
	b := m.parked.lock(c.queue())
	defer b.Unlock()
	if !b.wake(c.queue(), count, 0) {
		atomic.StoreUint32(&c.hasWaiters, 0)
	}
	return 0
}

// signalCondTo wakes one chosen thread. It fails with EPERM, as in shadPS4, if that thread is not waiting here.
func (m *module) signalCondTo(t *framework.Thread, s slot[cond], h threadHandle) framework.Errno {
	c := s.openStatic(m, t, destroyedLock, nil)
	if c == nil {
		return framework.EINVAL
	}
	return m.with(h, func(th *thread) framework.Errno {
		b := m.parked.lock(c.queue())
		defer b.Unlock()
		before := b.Len()
		b.Wake(func(w *waiter) bool { return w.Want == c.queue() && w.Thread == th.guest })
		return unless(b.Len() < before, framework.EPERM)
	})
}

func (m *module) waitCond(t *framework.Thread, s slot[cond], held slot[mutex]) framework.Errno {
	return m.awaitCond(t, s, held, limit{})
}

func (m *module) waitCondWithin(t *framework.Thread, s slot[cond], held slot[mutex], after abi.Microseconds) framework.Errno {
	return m.awaitCond(t, s, held, limit{relative: true, after: after})
}

func (m *module) waitCondUntil(t *framework.Thread, s slot[cond], held slot[mutex], at framework.Ptr[abi.Timespec]) framework.Errno {
	if at == 0 {
		return framework.EINVAL
	}
	return m.awaitCond(t, s, held, limit{at: at})
}

func (m *module) awaitCond(t *framework.Thread, s slot[cond], held slot[mutex], l limit) framework.Errno {
	th, c := m.cancellationPoint(t), s.openStatic(m, t, destroyedLock, nil)
	if c == nil {
		return framework.EINVAL
	}
	x, err := heldMutex(t, held)
	if err != 0 {
		return err
	}
	deadline, err := l.deadline(t, c.clock)
	if err != 0 {
		return err
	}

	// The thread joins the queue before it lets go of the mutex, so no signal is missed.
	b := m.parked.lock(c.queue())
	w := b.Add(t, c.queue())
	atomic.StoreUint32(&c.hasWaiters, 1)
	b.Unlock()
	depth := x.depth
	x.depth = 0
	m.releaseMutex(x)

	err = b.await(w, th.cancellable("a condition variable", deadline))
	if !x.try(t) {
		m.contend(t, x, waitlist.Terms{What: "a condition variable's mutex"})
	}
	if x.depth = depth; err == framework.ECANCELED {
		m.exit(t, resultCancelled)
	}
	return err
}

func (b *bay) await(w *waiter, terms waitlist.Terms) framework.Errno {
	b.Lock()
	defer b.Unlock()
	_, err := b.Await(w, terms)
	return err
}
