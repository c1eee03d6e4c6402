package framework

import (
	"sync"
	"time"
)

// waitNote is what a thread is parked for, kept for reports on threads that hang.
type waitNote struct {
	mu      sync.Mutex
	what    string
	forever bool
}

func (n *waitNote) set(what string, forever bool) {
	n.mu.Lock()
	n.what, n.forever = what, forever
	n.mu.Unlock()
}

// Waiting returns what the thread is parked for, or "", and whether that wait has no deadline.
func (t *Thread) Waiting() (what string, forever bool) {
	t.waiting.mu.Lock()
	defer t.waiting.mu.Unlock()
	return t.waiting.what, t.waiting.forever
}

// Park blocks until Unpark or the deadline, if that is not zero, and returns false at the deadline.
// It may return true for no reason, so call it in a loop; WaitQueue and Sleep do.
//
// Handlers must block through Park, holding no lock: it is where a waiting thread runs interrupts
// and notices the end of the run. what is for reports, such as "a semaphore".
func (t *Thread) Park(what string, deadline time.Time) bool {
	t.waiting.set(what, deadline.IsZero())
	inTime := t.engine.Park(what, deadline)
	t.waiting.set("", false)
	return inTime
}

// Unpark makes the thread's current or next Park return.
func (t *Thread) Unpark() { t.engine.Unpark() }

// Sleep parks the thread until a time.
func (t *Thread) Sleep(until time.Time) {
	for !until.IsZero() && t.Park("the end of a sleep", until) {
	}
}

// WaitQueue is a first-in, first-out condition variable for guest threads. The caller's lock guards it.
type WaitQueue struct {
	first, last *waiter
	length      int
}

type waiter struct {
	thread         *Thread
	previous, next *waiter
	queued         bool
}

// Wait unlocks mu and parks until the thread is woken, or returns false at the deadline.
// It holds mu again however it ends.
func (q *WaitQueue) Wait(t *Thread, mu sync.Locker, what string, deadline time.Time) bool {
	w := t.spare
	if t.spare = nil; w == nil {
		w = &waiter{thread: t}
	}
	q.push(w)
	defer func() {
		if w.queued {
			q.remove(w)
		}
		t.spare = w
	}()
	for w.queued && t.parkUnlocked(mu, what, deadline) {
	}
	return !w.queued
}

func (t *Thread) parkUnlocked(mu sync.Locker, what string, deadline time.Time) bool {
	mu.Unlock()
	defer mu.Lock()
	return t.Park(what, deadline)
}

// Len returns how many threads are waiting.
func (q *WaitQueue) Len() int { return q.length }

// WakeOne wakes the thread that has waited longest and returns it, or nil.
func (q *WaitQueue) WakeOne() *Thread {
	w := q.first
	if w == nil {
		return nil
	}
	q.remove(w)
	w.thread.Unpark()
	return w.thread
}

// WakeAll wakes every waiting thread.
func (q *WaitQueue) WakeAll() {
	for q.WakeOne() != nil {
	}
}

func (q *WaitQueue) push(w *waiter) {
	w.previous, w.next, w.queued = q.last, nil, true
	if q.last == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
	q.length++
}

func (q *WaitQueue) remove(w *waiter) {
	if w.previous == nil {
		q.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.queued = false
	q.length--
}
