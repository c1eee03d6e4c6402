package ult

import (
	"math"

	"github.com/caliban-hle/caliban/framework"
)

// waitPool is room for waiters, of which Go has enough.
type waitPool struct{}

func (*waitPool) retire() bool { return true }

// waitPoolSize fits the two recorded answers: 0x440 and 0x640 for 16 threads, with no objects and with 16.
func (*module) waitPoolSize(_ *framework.Thread, threads, objects uint32) uint64 {
	return 64 + 64*uint64(threads) + 32*uint64(objects)
}

func (m *module) createWaitPool(_ *framework.Thread, a framework.Addr) status {
	return m.add(a, func() (object, status) { return &waitPool{}, 0 })
}

type mutex struct {
	owner     *framework.Thread
	depth     int
	recursive bool
	waiters   framework.WaitQueue
}

func (x *mutex) retire() bool { return x.owner == nil && x.waiters.Len() == 0 }

// mutexOptions has KytyPS5's layout.
type mutexOptions struct {
	_         [2]uint32
	Attribute uint32
	_         uint32
}

func (*module) initMutexOptions(t *framework.Thread, out framework.Ptr[mutexOptions]) status {
	err := checkAddress(out.Addr())
	if err == 0 {
		out.Set(t, mutexOptions{})
	}
	return err
}

func (m *module) createMutex(t *framework.Thread, a framework.Addr, _ framework.CString, _ framework.Addr, options framework.Ptr[mutexOptions]) status {
	return m.add(a, func() (object, status) { return &mutex{recursive: options != 0 && options.Get(t).Attribute != 0}, 0 })
}

// attempt fails with errState on the owner's second try, as on a console.
func (x *mutex) attempt(t *framework.Thread) status {
	switch {
	case x.owner == t && !x.recursive:
		return errState
	case x.owner != t && x.owner != nil:
		return errAgain
	}
	x.owner = t
	x.depth++
	return 0
}

func (m *module) lock(t *framework.Thread, x *mutex) status {
	return m.retry(t, &x.waiters, "an Ult mutex", func() status { return x.attempt(t) })
}

func (*module) tryLock(t *framework.Thread, x *mutex) status { return x.attempt(t) }

func (*module) unlock(t *framework.Thread, x *mutex) status {
	if x.owner != t {
		return errPermission
	}
	if x.depth--; x.depth == 0 {
		x.owner = nil
		x.waiters.WakeOne()
	}
	return 0
}

// condition is bound to its mutex when it is made.
type condition struct {
	mutex   *mutex
	waiters framework.WaitQueue
}

func (c *condition) retire() bool { return c.waiters.Len() == 0 }

func (m *module) createCondition(_ *framework.Thread, a framework.Addr, _ framework.CString, mutexAt framework.Addr) status {
	return m.add(a, func() (object, status) {
		x, ok := m.objects[mutexAt].(*mutex)
		if !ok {
			return nil, errInvalid
		}
		return &condition{mutex: x}, 0
	})
}

func (m *module) await(t *framework.Thread, c *condition) status {
	x := c.mutex
	if x.owner != t {
		return errPermission
	}
	depth := x.depth
	x.depth = 1
	m.unlock(t, x)
	m.wait(t, &c.waiters, "an Ult condition variable")
	err := m.lock(t, x)
	x.depth = depth
	return err
}

func (*module) signal(_ *framework.Thread, c *condition) status {
	c.waiters.WakeOne()
	return 0
}

func (*module) signalAll(_ *framework.Thread, c *condition) status {
	c.waiters.WakeAll()
	return 0
}

type semaphore struct {
	count   int32
	waiters framework.WaitQueue
}

func (s *semaphore) retire() bool { return s.waiters.Len() == 0 }

func (m *module) createSemaphore(_ *framework.Thread, a framework.Addr, _ framework.CString, count int32) status {
	return m.add(a, func() (object, status) {
		if count < 0 {
			return nil, errRange
		}
		return &semaphore{count: count}, 0
	})
}

func (*module) tryAcquire(_ *framework.Thread, s *semaphore, units int32) status {
	switch {
	case units <= 0:
		return errRange
	case units > s.count:
		return errAgain
	}
	s.count -= units
	return 0
}

func (m *module) acquire(t *framework.Thread, s *semaphore, units int32) status {
	return m.retry(t, &s.waiters, "an Ult semaphore", func() status { return m.tryAcquire(t, s, units) })
}

func (*module) release(_ *framework.Thread, s *semaphore, units int32) status {
	if units <= 0 || units > math.MaxInt32-s.count {
		return errRange
	}
	s.count += units
	s.waiters.WakeAll()
	return 0
}
