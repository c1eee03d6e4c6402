package pthread

import (
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// rwlock prefers writers, except over a thread that holds a read lock already, which would deadlock.
// Whoever frees it wakes all its waiters, and they compete afresh.
type rwlock struct {
	word   uint32 // the number of readers, under rwWriterWaits, rwWriter and contested
	writer uint32
}

func (rwlock) kind() kind { return kindRWLock }

const rwReaders = rwWriterWaits - 1

func (m *module) initRWLock(t *framework.Thread, s slot[rwlock]) framework.Errno {
	s.create(m, t)
	return 0
}

func (m *module) destroyRWLock(t *framework.Thread, s slot[rwlock]) framework.Errno {
	return s.destroy(m, t, destroyedLock, func(*rwlock) bool { return false })
}

// access is one of the two ways to hold an rwlock.
type access struct {
	// try takes the lock, or returns the word that stood in the way.
	try func(*rwlock, *thread) (word uint32, ok bool)
	// waitMark is what a waiter adds to the word.
	waitMark uint32
	what     string
}

var (
	reading = access{(*rwlock).tryRead, contested, "a read lock"}
	writing = access{(*rwlock).tryWrite, contested | rwWriterWaits, "a write lock"}
)

func (l *rwlock) tryRead(th *thread) (uint32, bool) {
	for {
		word := atomic.LoadUint32(&l.word)
		if word&rwWriter != 0 || word&rwWriterWaits != 0 && th.local.readLocks == 0 || word&rwReaders == rwReaders {
			return word, false
		}
		if atomic.CompareAndSwapUint32(&l.word, word, word+1) {
			th.local.readLocks++
			return 0, true
		}
	}
}

func (l *rwlock) tryWrite(th *thread) (uint32, bool) {
	for {
		if word := atomic.LoadUint32(&l.word); word != 0 {
			return word, false
		}
		if atomic.CompareAndSwapUint32(&l.word, 0, rwWriter) {
			l.writer = uint32(th.guest.ID())
			return 0, true
		}
	}
}

func (a access) attempt(m *module, t *framework.Thread, s slot[rwlock]) (*rwlock, framework.Errno) {
	l := s.openStatic(m, t, destroyedLock, nil)
	if l == nil {
		return nil, framework.EINVAL
	}
	_, ok := a.try(l, m.self(t))
	return l, unless(ok, framework.EBUSY)
}

func (a access) tryLock(m *module, t *framework.Thread, s slot[rwlock]) framework.Errno {
	_, err := a.attempt(m, t, s)
	return err
}

func (a access) lock(m *module, t *framework.Thread, s slot[rwlock], until limit) framework.Errno {
	l, err := a.attempt(m, t, s)
	if err != framework.EBUSY {
		return err
	}
	deadline, err := until.deadline(t, abi.ClockRealtime)
	for err == 0 {
		word, ok := a.try(l, m.self(t))
		if ok {
			return 0
		}
		if atomic.CompareAndSwapUint32(&l.word, word, word|a.waitMark) {
			err = m.parkWhile(t, &l.word, word|a.waitMark, waitlist.Terms{What: a.what, Deadline: deadline})
		}
	}
	// A writer that gives up must not go on holding readers back. Any other writer marks the word again.
	if atomic.AndUint32(&l.word, ^(a.waitMark&rwWriterWaits))&a.waitMark&rwWriterWaits != 0 {
		m.parked.wake(addressOf(&l.word), everyone, 0)
	}
	return err
}

func (m *module) unlockRWLock(t *framework.Thread, s slot[rwlock]) framework.Errno {
	l, local := s.open(t), m.self(t).local
	if l == nil {
		return framework.EINVAL
	}
	for {
		word, next := atomic.LoadUint32(&l.word), uint32(0)
		switch {
		case word&rwWriter != 0 && l.writer == uint32(t.ID()):
			l.writer = 0
			word = atomic.SwapUint32(&l.word, 0)
		case word&rwReaders == 0:
			return framework.EPERM
		default:
			if word&rwReaders > 1 {
				next = word - 1
			}
			if !atomic.CompareAndSwapUint32(&l.word, word, next) {
				continue
			}
			local.readLocks -= min(local.readLocks, 1)
		}
		if next == 0 && word&contested != 0 {
			m.parked.wake(addressOf(&l.word), everyone, 0)
		}
		return 0
	}
}
