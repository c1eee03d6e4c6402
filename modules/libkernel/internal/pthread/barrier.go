package pthread

import (
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// barrier is guarded by its bay's lock.
type barrier struct{ count, arrived uint32 }

func (barrier) kind() kind { return kindBarrier }

// queue avoids the block's first word, as a cond's does.
func (r *barrier) queue() framework.Addr { return addressOf(&r.arrived) }

// serialThread is what the last thread to arrive gets, under either name.
const serialThread framework.Errno = -1

func (m *module) initBarrier(t *framework.Thread, s slot[barrier], _ slot[barrierAttr], count uint32) framework.Errno {
	if s == 0 || count == 0 {
		return framework.EINVAL
	}
	s.create(m, t).count = count
	return 0
}

func (m *module) destroyBarrier(t *framework.Thread, s slot[barrier]) framework.Errno {
	return s.destroy(m, t, 0, func(r *barrier) bool { return m.parked.hasWaiters(r.queue()) })
}

func (m *module) waitBarrier(t *framework.Thread, s slot[barrier]) framework.Errno {
	r := s.open(t)
	if r == nil {
		return framework.EINVAL
	}
	b := m.parked.lock(r.queue())
	defer b.Unlock()
	if r.arrived++; r.arrived < r.count {
		_, err := b.Await(b.Add(t, r.queue()), waitlist.Terms{What: "a barrier"})
		return err
	}
	r.arrived = 0
	b.wake(r.queue(), everyone, 0)
	return serialThread
}

// The other states of a pthread_once_t, beside onceDone.
const (
	onceFresh   = 0
	onceRunning = 2
)

func (m *module) once(t *framework.Thread, control framework.Ptr[uint32], routine framework.Addr) framework.Errno {
	state := control.At(t)
	if state == nil {
		t.BadAccess("use", control.Addr())
	}
	for {
		switch atomic.LoadUint32(state) {
		case onceDone:
			return 0
		case onceRunning:
			m.parkWhile(t, state, onceRunning, waitlist.Terms{What: "another thread's pthread_once"})
		case onceFresh:
			if atomic.CompareAndSwapUint32(state, onceFresh, onceRunning) {
				m.runOnce(t, state, routine)
				return 0
			}
		default:
			return framework.EINVAL
		}
	}
}

// runOnce leaves the job to the next caller if the routine's thread ends inside it.
func (m *module) runOnce(t *framework.Thread, state *uint32, routine framework.Addr) {
	next := uint32(onceFresh)
	defer func() {
		atomic.StoreUint32(state, next)
		m.parked.wake(addressOf(state), everyone, 0)
	}()
	t.Call(routine)
	next = onceDone
}
