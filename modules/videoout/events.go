package videoout

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
)

// An event's data has the payload from bit 16 up, and below it how many were merged.
const (
	payloadShift = 16
	countShift   = 12
	maxCount     = 15
)

type subscription struct {
	queue framework.EventQueue
	id    eventID
}

func (id eventID) key() framework.EventKey {
	return framework.EventKey{Ident: uint64(id), Filter: framework.FilterVideoOut}
}

func addEvent(id eventID) func(*video, *framework.Thread, framework.EventQueue, handle, uint64) status {
	return func(v *video, _ *framework.Thread, queue framework.EventQueue, h handle, userData uint64) status {
		return v.withPort(h, func(p *port) status {
			if v.queues.Add(queue, id.key(), userData) != 0 {
				return errInvalidEventQueue
			}
			if s := (subscription{queue, id}); !slices.Contains(p.subscriptions, s) {
				p.subscriptions = append(p.subscriptions, s)
			}
			return ok
		})
	}
}

func deleteEvent(id eventID) func(*video, *framework.Thread, framework.EventQueue, handle) status {
	return func(v *video, _ *framework.Thread, queue framework.EventQueue, h handle) status {
		return v.withPort(h, func(p *port) status {
			p.subscriptions = slices.DeleteFunc(p.subscriptions, func(s subscription) bool { return s == subscription{queue, id} })
			if v.queues.Delete(queue, id.key()) == framework.EBADF {
				return errInvalidEventQueue
			}
			return ok
		})
	}
}

// trigger posts an event to its subscribers, and forgets queues that are gone.
func (v *video) trigger(p *port, id eventID, payload int64) {
	p.subscriptions = slices.DeleteFunc(p.subscriptions, func(s subscription) bool {
		return s.id == id && !v.queues.Trigger(s.queue, id.key(), func(pending int64) int64 {
			return payload<<payloadShift | min(mergedCount(pending)+1, maxCount)<<countShift
		})
	})
}

func mergedCount(data int64) int64 { return data >> countShift & maxCount }

func inspectEvent(t *framework.Thread, event framework.Ptr[kernelEvent], f func(kernelEvent) status) status {
	e, readable := event.Load(t)
	switch {
	case !readable:
		return errInvalidAddress
	case e.Filter != framework.FilterVideoOut || e.ID > preVblankEvent && e.ID != outputModeEvent:
		return errInvalidEvent
	}
	return f(e)
}

func (*video) getEventID(t *framework.Thread, event framework.Ptr[kernelEvent]) status {
	return inspectEvent(t, event, func(e kernelEvent) status { return status(e.ID) })
}

func (*video) getEventData(t *framework.Thread, event framework.Ptr[kernelEvent], out framework.Ptr[int64]) status {
	return inspectEvent(t, event, func(e kernelEvent) status { return store(t, out, e.Data>>payloadShift) })
}

func (*video) getEventCount(t *framework.Thread, event framework.Ptr[kernelEvent]) status {
	return inspectEvent(t, event, func(e kernelEvent) status { return status(mergedCount(e.Data)) })
}
