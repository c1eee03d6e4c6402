// Package waitlist queues threads that each wait for something of their own, so that a waker can choose among them.
package waitlist

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// Waiter is one thread's place in a list.
type Waiter[T any] struct {
	Thread *framework.Thread
	// Want is what it waits for, and Result what its wait returns. A waker may change both.
	Want   T
	Result framework.Errno

	queued bool
}

// Terms are how a wait may end other than by a wake.
type Terms struct {
	// What is for reports on threads that hang.
	What string
	// Deadline, if not zero, ends the wait with ETIMEDOUT.
	Deadline time.Time
	// Abort, if not nil, ends the wait with ECANCELED once it is not zero and the thread is unparked.
	Abort *atomic.Uint32
}

// List holds waiters in the order of their arrival. Its lock must be held for every method, and may guard more.
type List[T any] struct {
	sync.Mutex
	waiters, spare []*Waiter[T]
}

// Len returns how many threads wait.
func (l *List[T]) Len() int { return len(l.waiters) }

// Has reports whether any waiter matches.
func (l *List[T]) Has(match func(*Waiter[T]) bool) bool { return slices.ContainsFunc(l.waiters, match) }

// Add queues a thread, which must then Await.
func (l *List[T]) Add(t *framework.Thread, want T) *Waiter[T] {
	var w *Waiter[T]
	if last := len(l.spare) - 1; last >= 0 {
		w, l.spare = l.spare[last], l.spare[:last]
	} else {
		w = new(Waiter[T])
	}
	*w = Waiter[T]{Thread: t, Want: want, queued: true}
	l.waiters = append(l.waiters, w)
	return w
}

// Await parks the waiter's thread, without the lock, and returns its Want and Result. It holds the lock again however it ends.
func (l *List[T]) Await(w *Waiter[T], terms Terms) (T, framework.Errno) {
	defer l.retire(w)
	for inTime := true; w.queued; inTime = l.park(w.Thread, terms) {
		if terms.Abort != nil && terms.Abort.Load() != 0 {
			return w.Want, framework.ECANCELED
		}
		if !inTime {
			return w.Want, framework.ETIMEDOUT
		}
	}
	return w.Want, w.Result
}

func (l *List[T]) park(t *framework.Thread, terms Terms) bool {
	l.Unlock()
	defer l.Lock()
	return t.Park(terms.What, terms.Deadline)
}

func (l *List[T]) retire(w *Waiter[T]) {
	if w.queued {
		l.waiters = slices.DeleteFunc(l.waiters, func(other *Waiter[T]) bool { return other == w })
	}
	w.Thread = nil
	l.spare = append(l.spare, w)
}

// Wake offers each waiter in turn to choose, and releases those for which it reports true.
func (l *List[T]) Wake(choose func(*Waiter[T]) bool) {
	l.waiters = slices.DeleteFunc(l.waiters, func(w *Waiter[T]) bool {
		if !choose(w) {
			return false
		}
		w.queued = false
		w.Thread.Unpark()
		return true
	})
}

// WakeAll releases every waiter with one result.
func (l *List[T]) WakeAll(result framework.Errno) {
	l.Wake(func(w *Waiter[T]) bool {
		w.Result = result
		return true
	})
}
