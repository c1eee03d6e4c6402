package pthread

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// parkingLot queues threads by guest address, as a futex does, so that a lock needs no Go state of its own.
type parkingLot struct{ bays [1 << bayBits]bay }

const bayBits = 8

type bay struct {
	waitlist.List[framework.Addr]
	_ [8]byte // to a cache line
}

type waiter = waitlist.Waiter[framework.Addr]

const everyone = math.MaxInt32

// lock returns an address's bay, locked.
func (p *parkingLot) lock(address framework.Addr) *bay {
	const goldenRatio = 0x9e3779b97f4a7c15
	b := &p.bays[uint64(address)*goldenRatio>>(64-bayBits)]
	b.Lock()
	return b
}

// wake releases the first count threads that wait on an address, and reports whether others remain.
func (b *bay) wake(address framework.Addr, count int32, result framework.Errno) (more bool) {
	b.Wake(func(w *waiter) bool {
		if w.Want != address {
			return false
		}
		if count == 0 {
			more = true
			return false
		}
		count--
		w.Result = result
		return true
	})
	return more
}

func (p *parkingLot) wake(address framework.Addr, count int32, result framework.Errno) {
	b := p.lock(address)
	defer b.Unlock()
	b.wake(address, count, result)
}

func (p *parkingLot) hasWaiters(address framework.Addr) bool {
	b := p.lock(address)
	defer b.Unlock()
	return b.Has(func(w *waiter) bool { return w.Want == address })
}

// parkIf parks the thread on an address if blocked, which runs under the bay's lock, reports true.
// The caller must look again after EINTR: see stepAside.
func (m *module) parkIf(th *thread, address framework.Addr, terms waitlist.Terms, blocked func() bool) (err framework.Errno) {
	b := m.parked.lock(address)
	defer b.Unlock()
	if blocked() {
		th.retrying = address
		_, err = b.Await(b.Add(th.guest, address), terms)
		th.retrying = 0
	}
	return err
}

// parkWhile parks the thread if a lock's word still has a value. It fails only as the terms allow.
func (m *module) parkWhile(t *framework.Thread, word *uint32, value uint32, terms waitlist.Terms) framework.Errno {
	err := m.parkIf(m.self(t), addressOf(word), terms, func() bool { return atomic.LoadUint32(word) == value })
	return unless(err == framework.EINTR, err)
}

// stepAside comes before a signal's handler, which may hold its thread for a whole garbage collection. If that thread
// kept its place in a lock's queue, a wake could go to it and leave the others asleep. So they all look again.
func (m *module) stepAside(th *thread) {
	if th.retrying != 0 {
		m.parked.wake(th.retrying, everyone, framework.EINTR)
		th.retrying = 0
	}
}

// limit says when a wait ends. It is consulted only if the thread has to wait, as POSIX requires of a bad time.
type limit struct {
	relative bool
	after    abi.Microseconds
	at       framework.Ptr[abi.Timespec] // null, without relative, for no limit
}

func (l limit) deadline(t *framework.Thread, clock abi.ClockID) (time.Time, framework.Errno) {
	switch {
	case l.relative:
		return l.after.Deadline(), 0
	case l.at == 0:
		return time.Time{}, 0
	}
	at, ok := l.at.Get(t).Duration()
	return clock.Deadline(at), unless(ok, framework.EINVAL)
}

// A lock's waiting function gives three exports: one with no limit, one with a time of day, and one with microseconds.

func untimed[S any](wait func(*module, *framework.Thread, S, limit) framework.Errno) func(*module, *framework.Thread, S) framework.Errno {
	return func(m *module, t *framework.Thread, s S) framework.Errno { return wait(m, t, s, limit{}) }
}

func until[S any](wait func(*module, *framework.Thread, S, limit) framework.Errno) func(*module, *framework.Thread, S, framework.Ptr[abi.Timespec]) framework.Errno {
	return func(m *module, t *framework.Thread, s S, at framework.Ptr[abi.Timespec]) framework.Errno {
		return wait(m, t, s, limit{at: at})
	}
}

func within[S any](wait func(*module, *framework.Thread, S, limit) framework.Errno) func(*module, *framework.Thread, S, abi.Microseconds) framework.Errno {
	return func(m *module, t *framework.Thread, s S, after abi.Microseconds) framework.Errno {
		return wait(m, t, s, limit{relative: true, after: after})
	}
}

// waitOnAddress succeeds at once if the word has changed already.
func waitOnAddress[W uint32 | uint64](m *module, t *framework.Thread, word framework.Ptr[W], expected W, timeout abi.Timeout) framework.Errno {
	if word == 0 || uintptr(word)%unsafe.Sizeof(expected) != 0 {
		return framework.EINVAL
	}
	deadline, err := timeout.Deadline(t)
	if _, ok := word.Load(t); !ok || err != 0 {
		return framework.EFAULT
	}
	terms := waitlist.Terms{What: "a word to change", Deadline: deadline}
	for err = framework.EINTR; err == framework.EINTR; {
		err = m.parkIf(m.self(t), word.Addr(), terms, func() bool { return word.Get(t) == expected })
	}
	return err
}

func (m *module) wakeAddress(_ *framework.Thread, address framework.Addr, count int32) framework.Errno {
	if address == 0 || count < 0 {
		return framework.EINVAL
	}
	m.parked.wake(address, count, 0)
	return 0
}
