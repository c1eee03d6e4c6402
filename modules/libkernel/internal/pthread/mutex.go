package pthread

import (
	"math"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

type mutexType int32

// The types after mutexErrorCheck and mutexRecursive.
const (
	mutexNormal   mutexType = 3
	mutexAdaptive mutexType = 4
)

type mutex struct {
	word  uint32 // the owner's thread id or 0, and contested
	depth uint32 // the owner's locks beyond the first
	typ   mutexType
}

func (mutex) kind() kind { return kindMutex }

func (x *mutex) heldBy(t *framework.Thread) bool {
	return atomic.LoadUint32(&x.word)&^contested == uint32(t.ID())
}

func (x *mutex) try(t *framework.Thread) bool {
	return atomic.CompareAndSwapUint32(&x.word, 0, uint32(t.ID()))
}

func (x *mutex) nest() framework.Errno {
	if x.depth == math.MaxInt32 {
		return framework.EAGAIN
	}
	x.depth++
	return 0
}

func (m *module) openMutex(t *framework.Thread, s slot[mutex]) *mutex {
	return s.openStatic(m, t, destroyedMutex, func(x *mutex, initialiser uint64) {
		x.typ = [...]mutexType{mutexErrorCheck, mutexAdaptive}[initialiser]
	})
}

// initMutex takes an attribute that was never initialised for the default, as a console does.
func (m *module) initMutex(t *framework.Thread, s slot[mutex], attr slot[mutexAttr]) framework.Errno {
	typ := mutexType(mutexErrorCheck)
	if a := attr.open(t); a != nil {
		typ = a.Type
	}
	s.create(m, t).typ = typ
	return 0
}

// initSpinlock makes a mutex, since that spins before it parks, and endless spinning would starve the owner on a small host.
func (m *module) initSpinlock(t *framework.Thread, s slot[mutex], shared int32) framework.Errno {
	if shared != processPrivate {
		return framework.EINVAL
	}
	s.create(m, t).typ = mutexNormal
	return 0
}

func (m *module) destroyMutex(t *framework.Thread, s slot[mutex]) framework.Errno {
	return s.destroy(m, t, destroyedMutex, func(x *mutex) bool { return atomic.LoadUint32(&x.word) != 0 })
}

func (m *module) tryMutex(t *framework.Thread, s slot[mutex]) framework.Errno {
	switch x := m.openMutex(t, s); {
	case x == nil:
		return framework.EINVAL
	case x.try(t):
		return 0
	case x.heldBy(t) && x.typ == mutexRecursive:
		return x.nest()
	case x.heldBy(t) && x.typ == mutexAdaptive:
		return framework.EINVAL // so obSCEne recorded
	}
	return framework.EBUSY
}

// lockMutex lets an owner wait for itself if the mutex is a normal one or the wait has a limit, as a console does.
func (m *module) lockMutex(t *framework.Thread, s slot[mutex], l limit) framework.Errno {
	x := m.openMutex(t, s)
	switch {
	case x == nil:
		return framework.EINVAL
	case x.try(t):
		return 0
	case x.heldBy(t) && x.typ == mutexRecursive:
		return x.nest()
	case x.heldBy(t) && x.typ != mutexNormal && l == limit{}:
		return framework.EDEADLK
	}
	deadline, err := l.deadline(t, abi.ClockRealtime)
	if err != 0 {
		return err
	}
	return m.contend(t, x, waitlist.Terms{What: "a mutex", Deadline: deadline})
}

// contend takes the mutex as contested, because it cannot know that nobody else still waits.
func (m *module) contend(t *framework.Thread, x *mutex, terms waitlist.Terms) (err framework.Errno) {
	for err == 0 {
		if word := atomic.LoadUint32(&x.word); word == 0 {
			if atomic.CompareAndSwapUint32(&x.word, 0, uint32(t.ID())|contested) {
				break
			}
		} else if atomic.CompareAndSwapUint32(&x.word, word, word|contested) {
			err = m.parkWhile(t, &x.word, word|contested, terms)
		}
	}
	return err
}

func (m *module) unlockMutex(t *framework.Thread, s slot[mutex]) framework.Errno {
	x, err := heldMutex(t, s)
	switch {
	case err != 0:
		return err
	case x.depth > 0:
		x.depth--
	default:
		m.releaseMutex(x)
	}
	return 0
}

// heldMutex returns a mutex that the thread owns.
func heldMutex(t *framework.Thread, s slot[mutex]) (*mutex, framework.Errno) {
	if x := s.open(t); x != nil {
		return x, unless(x.heldBy(t), framework.EPERM)
	}
	if *s.pointer(t) < destroyedMutex {
		return nil, framework.EPERM
	}
	return nil, framework.EINVAL
}

func (m *module) releaseMutex(x *mutex) {
	if atomic.SwapUint32(&x.word, 0)&contested != 0 {
		m.parked.wake(addressOf(&x.word), 1, 0)
	}
}
