// Package equeue provides event queues, the console's form of kqueue, and lets other modules post to them.
package equeue

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/handle"
)

func init() {
	abi.Register(func(framework.Host) (*module, error) { return &module{}, nil },
		abi.Func2("sceKernelCreateEqueue", (*module).create, framework.Full),
		abi.Func1("sceKernelDeleteEqueue", (*module).destroy, framework.Full),
		abi.Func5("sceKernelWaitEqueue", (*module).wait, framework.Full),

		abi.Func2("sceKernelAddUserEvent", addUser(0), framework.Full),
		abi.Func2("sceKernelAddUserEventEdge", addUser(flagClear), framework.Full),
		abi.Func3("sceKernelTriggerUserEvent", (*module).triggerUser, framework.Full),
		abi.Func2("sceKernelDeleteUserEvent", remove(filterUser), framework.Full),
		abi.Func4("sceKernelAddTimerEvent", (*module).addTimer, framework.Full),
		abi.Func2("sceKernelDeleteTimerEvent", remove(filterTimer), framework.Full),
		abi.Func4("sceKernelAddHRTimerEvent", (*module).addPreciseTimer, framework.Full),
		abi.Func2("sceKernelDeleteHRTimerEvent", remove(filterPreciseTimer), framework.Full),

		field("sceKernelGetEventId", func(e event) uint64 { return e.Ident }),
		field("sceKernelGetEventFilter", func(e event) int32 { return int32(e.Filter) }),
		field("sceKernelGetEventFflags", func(e event) uint32 { return e.FilterFlags }),
		field("sceKernelGetEventData", func(e event) int64 { return e.Data }),
		field("sceKernelGetEventUserData", func(e event) uint64 { return e.UserData }),
		field("sceKernelGetEventError", event.errorNumber),

		abi.Plain(framework.Provides(func(m *module) framework.EventQueues { return m })),
	)
}

const (
	filterTimer        framework.EventFilter = -7
	filterUser         framework.EventFilter = -11
	filterPreciseTimer framework.EventFilter = -15
)

type module struct{ table handle.Table[queue] }

// eventID is the title's own name for a user or timer event.
type eventID int32

func (id eventID) key(filter framework.EventFilter) framework.EventKey {
	return framework.EventKey{Ident: uint64(id), Filter: filter}
}

func field[R framework.Arg](name string, get func(event) R) abi.Rows[*module] {
	return abi.Plain(framework.Func1(name, func(_ *module, t *framework.Thread, e framework.Ptr[event]) R { return get(e.Get(t)) }, framework.Full))
}

func (e event) errorNumber() int32 {
	if e.Flags&flagError == 0 {
		return 0
	}
	return int32(e.Data)
}

// with runs f on a live queue, under its lock.
func (m *module) with(id framework.EventQueue, f func(*queue) framework.Errno) framework.Errno {
	q := m.table.Get(handle.ID(id))
	if q == nil {
		return framework.EBADF
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.deleted {
		return framework.EBADF
	}
	return f(q)
}

// update changes a source and makes it ready.
func (m *module) update(id framework.EventQueue, key framework.EventKey, change func(*source)) framework.Errno {
	return m.with(id, func(q *queue) framework.Errno {
		s := q.sources[key]
		if s == nil {
			return framework.ENOENT
		}
		change(s)
		q.activate(s)
		return 0
	})
}

func (m *module) create(t *framework.Thread, out framework.Ptr[framework.EventQueue], name framework.CString) framework.Errno {
	if out == 0 || name == 0 {
		return framework.EINVAL
	}
	id, ok := m.table.Add(&queue{sources: map[framework.EventKey]*source{}})
	if !ok {
		return framework.EMFILE
	}
	out.Set(t, framework.EventQueue(id))
	return 0
}

func (m *module) destroy(_ *framework.Thread, id framework.EventQueue) framework.Errno {
	return m.with(id, func(q *queue) framework.Errno {
		m.table.Remove(handle.ID(id))
		q.deleted = true
		q.waiters.WakeAll()
		return 0
	})
}

// wait writes the count even when it fails, as a console does.
func (m *module) wait(t *framework.Thread, id framework.EventQueue, events framework.Ptr[event], room int32, countOut framework.Ptr[int32], timeout abi.Timeout) framework.Errno {
	out, writable := events.Writable(t, uint64(max(room, 0)))
	deadline, badTimeout := timeout.Deadline(t)
	got := make([]event, 0, 8)
	err := m.with(id, func(q *queue) (err framework.Errno) {
		if room < 1 {
			return framework.EINVAL
		}
		if !writable || badTimeout != 0 {
			return framework.EFAULT
		}
		got, err = q.wait(t, got, int(room), deadline)
		return err
	})
	count := copy(out, got)
	if countOut != 0 {
		countOut.Set(t, int32(count))
	}
	return err
}

type eventHandler = func(*module, *framework.Thread, framework.EventQueue, eventID) framework.Errno

func addUser(flags uint16) eventHandler {
	return func(m *module, _ *framework.Thread, queue framework.EventQueue, id eventID) framework.Errno {
		return m.add(queue, id.key(filterUser), flags, 0)
	}
}

func remove(filter framework.EventFilter) eventHandler {
	return func(m *module, _ *framework.Thread, queue framework.EventQueue, id eventID) framework.Errno {
		return m.Delete(queue, id.key(filter))
	}
}

// triggerUser puts the title's word in both fields, as KytyPS5 does. FreeBSD would set only the user data.
func (m *module) triggerUser(_ *framework.Thread, queue framework.EventQueue, id eventID, userData uint64) framework.Errno {
	return m.update(queue, id.key(filterUser), func(s *source) { s.Data, s.UserData = int64(userData), userData })
}

func (m *module) addTimer(_ *framework.Thread, queueID framework.EventQueue, id eventID, interval abi.Microseconds, userData uint64) framework.Errno {
	return m.with(queueID, func(q *queue) framework.Errno {
		period := max(interval.Duration(), time.Microsecond)
		q.startTimer(id.key(filterTimer), flagClear, userData, period, period)
		return 0
	})
}

func (m *module) addPreciseTimer(t *framework.Thread, queueID framework.EventQueue, id eventID, after framework.Ptr[abi.Timespec], userData uint64) framework.Errno {
	spec, readable := after.Load(t)
	return m.with(queueID, func(q *queue) framework.Errno {
		if !readable {
			return framework.EFAULT
		}
		delay, ok := spec.Duration()
		if !ok || delay < 0 {
			return framework.EINVAL
		}
		q.startTimer(id.key(filterPreciseTimer), flagOneShot, userData, delay, 0)
		return 0
	})
}

func (m *module) add(id framework.EventQueue, key framework.EventKey, flags uint16, userData uint64) framework.Errno {
	return m.with(id, func(q *queue) framework.Errno {
		q.register(key, flags, userData)
		return 0
	})
}

// Add implements framework.EventQueues.
func (m *module) Add(id framework.EventQueue, key framework.EventKey, userData uint64) framework.Errno {
	return m.add(id, key, flagClear, userData)
}

// Delete implements framework.EventQueues.
func (m *module) Delete(id framework.EventQueue, key framework.EventKey) framework.Errno {
	return m.with(id, func(q *queue) framework.Errno { return q.remove(key) })
}

// Trigger implements framework.EventQueues.
func (m *module) Trigger(id framework.EventQueue, key framework.EventKey, merge func(pending int64) int64) bool {
	return m.update(id, key, func(s *source) { s.Data = merge(s.Data) }) == 0
}

// Post implements framework.EventQueues.
func (m *module) Post(id framework.EventQueue, key framework.EventKey, data int64) bool {
	return m.update(id, key, func(s *source) {
		if s.ready {
			s.backlog = append(s.backlog, data)
		} else {
			s.Data = data
		}
	}) == 0
}
