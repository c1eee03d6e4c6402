package agcdriver

import (
	"maps"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

// kernelEvent is the start of FreeBSD's struct kevent.
type kernelEvent struct {
	Ident uint64
	_     uint64
	Data  uint64
}

// contextShift is where an event's data holds the context of the release, according to SharpProspero.
const contextShift = 16

type subscription struct {
	queue framework.EventQueue
	key   framework.EventKey
}

// events are the end-of-pipe events that a title has asked for.
type events struct {
	queues framework.EventQueues

	mu  sync.Mutex
	all map[subscription]bool
}

func subscribe(queue framework.EventQueue, id int32) subscription {
	return subscription{queue, framework.EventKey{Ident: uint64(id), Filter: framework.FilterGraphics}}
}

func (d *driver) addEvent(_ thread, queue framework.EventQueue, id int32, userData uint64) framework.KernelError {
	e, s := &d.events, subscribe(queue, id)
	e.mu.Lock()
	defer e.mu.Unlock()
	errno := e.queues.Add(s.queue, s.key, userData)
	if errno == 0 {
		if e.all == nil {
			e.all = map[subscription]bool{}
		}
		e.all[s] = true
	}
	return errno.Kernel()
}

// deleteEvent leaves the subscription for fire to drop, as when the whole queue is deleted.
func (d *driver) deleteEvent(_ thread, queue framework.EventQueue, id int32) framework.KernelError {
	return d.events.queues.Delete(queue, subscribe(queue, id).key).Kernel()
}

func (e *events) fire(context uint32) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.all, func(s subscription, _ bool) bool {
		return !e.queues.Trigger(s.queue, s.key, func(int64) int64 { return int64(context) << contextShift })
	})
}

func (*driver) eventType(t thread, event framework.Ptr[kernelEvent]) int32 {
	return int32(event.Get(t).Ident)
}

func (*driver) eventContext(t thread, event framework.Ptr[kernelEvent]) uint32 {
	return uint32(event.Get(t).Data >> contextShift)
}
