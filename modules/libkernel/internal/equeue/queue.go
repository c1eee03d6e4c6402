package equeue

import (
	"slices"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// event is FreeBSD's struct kevent.
type event struct {
	Ident       uint64
	Filter      framework.EventFilter
	Flags       uint16
	FilterFlags uint32
	Data        int64
	UserData    uint64
}

// Flags of FreeBSD's sys/event.h.
const (
	flagAdd     = 0x0001
	flagOneShot = 0x0010
	flagClear   = 0x0020
	flagError   = 0x4000
)

// source is one registration.
type source struct {
	event
	ready   bool
	backlog []int64 // posts that wait behind the one in event.Data

	due    time.Time     // when a timer next fires
	period time.Duration // 0 if it fires once
}

// queue has no goroutine for its timers: whoever waits works out which have fired.
type queue struct {
	// The GPU's fences take mu, so nobody touches the title's memory under it: that may wait for the GPU.
	mu      sync.Mutex
	sources map[framework.EventKey]*source
	ready   []*source // oldest first
	timers  []*source
	waiters framework.WaitQueue
	deleted bool
}

// register returns a key's source, which is new or keeps what it has pending.
func (q *queue) register(key framework.EventKey, flags uint16, userData uint64) *source {
	s := q.sources[key]
	if s == nil {
		s = &source{event: event{Ident: key.Ident, Filter: key.Filter, Flags: flagAdd | flags}}
		q.sources[key] = s
	}
	s.UserData = userData
	return s
}

func (q *queue) remove(key framework.EventKey) framework.Errno {
	s := q.sources[key]
	if s == nil {
		return framework.ENOENT
	}
	delete(q.sources, key)
	same := func(other *source) bool { return other == s }
	q.ready, q.timers = slices.DeleteFunc(q.ready, same), slices.DeleteFunc(q.timers, same)
	return 0
}

func (q *queue) activate(s *source) {
	if !s.ready {
		s.ready = true
		q.ready = append(q.ready, s)
	}
	q.waiters.WakeAll()
}

// startTimer replaces any timer with the same key.
func (q *queue) startTimer(key framework.EventKey, flags uint16, userData uint64, delay, period time.Duration) {
	q.remove(key)
	s := q.register(key, flags, userData)
	s.due, s.period = time.Now().Add(delay), period
	q.timers = append(q.timers, s)
	q.waiters.WakeAll()
}

// fireTimers counts the expiries so far, and returns the earlier of a deadline and the next expiry.
func (q *queue) fireTimers(deadline time.Time) time.Time {
	for _, s := range q.timers {
		if late := time.Since(s.due); late >= 0 {
			if s.period > 0 {
				expiries := 1 + late/s.period
				s.Data += int64(expiries)
				s.due = s.due.Add(expiries * s.period)
			}
			q.activate(s)
		}
		if deadline.IsZero() || s.due.Before(deadline) {
			deadline = s.due
		}
	}
	return deadline
}

// collect appends up to room ready events to out. One that is not cleared by delivery appears once, and goes to the back.
func (q *queue) collect(out []event, room int) []event {
	var level []*source
	for len(out) < room && len(q.ready) > 0 {
		s := q.ready[0]
		q.ready = slices.Delete(q.ready, 0, 1)
		out = append(out, s.event)
		switch {
		case s.Flags&flagOneShot != 0:
			q.remove(framework.EventKey{Ident: s.Ident, Filter: s.Filter})
		case len(s.backlog) > 0:
			s.Data, s.backlog = s.backlog[0], s.backlog[1:]
			q.ready = append(q.ready, s)
		case s.Flags&flagClear != 0:
			s.Data, s.ready = 0, false
		default:
			level = append(level, s)
		}
	}
	q.ready = append(q.ready, level...)
	return out
}

func (q *queue) wait(t *framework.Thread, out []event, room int, deadline time.Time) ([]event, framework.Errno) {
	for !q.deleted {
		expired := !deadline.IsZero() && time.Until(deadline) <= 0
		wake := q.fireTimers(deadline)
		if out = q.collect(out, room); len(out) > 0 {
			return out, 0
		}
		if expired {
			return nil, framework.ETIMEDOUT
		}
		q.waiters.Wait(t, &q.mu, "an event queue", wake)
	}
	return nil, framework.EBADF
}
