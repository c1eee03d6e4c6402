package pthread

import (
	"math"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// semaphore is the start of a sem_t, which unlike the other locks lives in the title's own memory.
type semaphore struct {
	magic uint32
	word  uint32 // the count, and contested
}

const maxSemaphore = math.MaxInt32

func openSemaphore(t *framework.Thread, p framework.Ptr[semaphore]) *semaphore {
	if s := p.At(t); s != nil && s.magic == semaphoreMagic {
		return s
	}
	return nil
}

func (s *semaphore) take() bool {
	for {
		word := atomic.LoadUint32(&s.word)
		if word&maxSemaphore == 0 {
			return false
		}
		if atomic.CompareAndSwapUint32(&s.word, word, word-1) {
			return true
		}
	}
}

func (*module) initSemaphore(t *framework.Thread, p framework.Ptr[semaphore], _ int32, count uint32) framework.Errno {
	if count > maxSemaphore {
		return framework.EINVAL
	}
	p.Set(t, semaphore{semaphoreMagic, count})
	return 0
}

func (m *module) destroySemaphore(t *framework.Thread, p framework.Ptr[semaphore]) framework.Errno {
	s := openSemaphore(t, p)
	switch {
	case s == nil:
		return framework.EINVAL
	case atomic.LoadUint32(&s.word)&contested != 0 && m.parked.hasWaiters(addressOf(&s.word)):
		return framework.EBUSY
	}
	s.magic = 0
	return 0
}

func (*module) semaphoreValue(t *framework.Thread, p framework.Ptr[semaphore], out framework.Ptr[uint32]) framework.Errno {
	s := openSemaphore(t, p)
	if s == nil {
		return framework.EINVAL
	}
	out.Set(t, atomic.LoadUint32(&s.word)&maxSemaphore)
	return 0
}

func (*module) trySemaphore(t *framework.Thread, p framework.Ptr[semaphore]) framework.Errno {
	s := openSemaphore(t, p)
	if s == nil {
		return framework.EINVAL
	}
	return unless(s.take(), framework.EAGAIN)
}

func (m *module) waitSemaphore(t *framework.Thread, p framework.Ptr[semaphore], l limit) framework.Errno {
	th, s := m.cancellationPoint(t), openSemaphore(t, p)
	if s == nil {
		return framework.EINVAL
	}
	if s.take() {
		return 0
	}
	deadline, err := l.deadline(t, abi.ClockRealtime)
	for err == 0 || err == framework.EINTR {
		if s.take() {
			return 0
		}
		err = m.parkIf(th, addressOf(&s.word), th.cancellable("a semaphore", deadline), func() bool {
			return atomic.OrUint32(&s.word, contested)&maxSemaphore == 0
		})
	}
	if err == framework.ECANCELED {
		m.exit(t, resultCancelled)
	}
	return err
}

// postSemaphore adds the unit last, because whoever takes it may free the semaphore at once.
// The thread that it wakes cannot look before then: that needs the bay's lock.
func (m *module) postSemaphore(t *framework.Thread, p framework.Ptr[semaphore]) framework.Errno {
	s := openSemaphore(t, p)
	if s == nil {
		return framework.EINVAL
	}
	b := m.parked.lock(addressOf(&s.word))
	defer b.Unlock()
	if !b.wake(addressOf(&s.word), 1, 0) {
		atomic.AndUint32(&s.word, maxSemaphore)
	}
	for {
		word := atomic.LoadUint32(&s.word)
		if word&maxSemaphore == maxSemaphore {
			return framework.EOVERFLOW
		}
		if atomic.CompareAndSwapUint32(&s.word, word, word+1) {
			return 0
		}
	}
}
