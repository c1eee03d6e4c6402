package framework

// EventQueue is a title's handle to a kernel event queue.
type EventQueue uint64

// EventFilter is the kind of an event.
type EventFilter int16

// The filters of events that come from outside the kernel.
const (
	FilterVideoOut EventFilter = -13
	FilterGraphics EventFilter = -14
)

// EventKey identifies a registration within one queue.
type EventKey struct {
	Ident  uint64
	Filter EventFilter
}

// EventQueues is the service by which other modules post to libkernel's event queues.
type EventQueues interface {
	// Add registers an event, or changes its user data.
	Add(q EventQueue, key EventKey, userData uint64) Errno
	// Delete removes a registration, and what is pending for it.
	Delete(q EventQueue, key EventKey) Errno
	// Trigger makes an event pending, merged with one that already is. merge gets the pending data, or 0, and returns the new.
	// It reports false if the queue or the registration is gone.
	Trigger(q EventQueue, key EventKey, merge func(pending int64) int64) bool
	// Post is Trigger for events that must each be delivered.
	Post(q EventQueue, key EventKey, data int64) bool
}
