// Package sema provides the kernel's counting semaphores. It uses only what a plugin is offered.
package sema

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/handle"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

func init() {
	abi.Register(func(framework.Host) (*module, error) { return &module{}, nil },
		abi.Func6("sceKernelCreateSema", (*module).create, framework.Partial("waiters are served in order of arrival, never of priority")),
		abi.Func1("sceKernelDeleteSema", (*module).delete, framework.Full),
		abi.Func3("sceKernelWaitSema", (*module).wait, framework.Full),
		abi.Func2("sceKernelPollSema", (*module).poll, framework.Full),
		abi.Func2("sceKernelSignalSema", (*module).signal, framework.Full),
		abi.Func3("sceKernelCancelSema", (*module).cancel, framework.Full),
	)
}

const (
	attrPriorityOrder = 2
	attrUnknown       = 0x100 // a console accepts it; its effect is not known
)

type module struct{ table handle.Table[semaphore] }

type semaphore struct {
	waitlist.List[int32]    // each waits for that many units
	count, initial, maximum int32
	deleted                 bool
}

// create writes all eight bytes of the handle, as a console does.
func (m *module) create(t *framework.Thread, out framework.Ptr[uint64], name framework.CString, attr uint32, initial, maximum int32, _ framework.Addr) framework.Errno {
	if name == 0 || attr&^attrUnknown > attrPriorityOrder || initial < 0 || maximum <= 0 || initial > maximum {
		return framework.EINVAL
	}
	id, ok := m.table.Add(&semaphore{count: initial, initial: initial, maximum: maximum})
	if !ok {
		return framework.EAGAIN
	}
	out.Set(t, uint64(id))
	return 0
}

// with runs f on a live semaphore, under its lock.
func (m *module) with(id handle.ID, f func(*semaphore) framework.Errno) framework.Errno {
	s := m.table.Get(id)
	if s == nil {
		return framework.ESRCH
	}
	s.Lock()
	defer s.Unlock()
	if s.deleted {
		return framework.ESRCH
	}
	return f(s)
}

func (m *module) delete(_ *framework.Thread, id handle.ID) framework.Errno {
	return m.with(id, func(s *semaphore) framework.Errno {
		m.table.Remove(id)
		s.deleted = true
		s.WakeAll(framework.EACCES)
		return 0
	})
}

func (s *semaphore) take(need int32) framework.Errno {
	switch {
	case need <= 0 || need > s.maximum:
		return framework.EINVAL
	case need > s.count:
		return framework.EBUSY
	}
	s.count -= need
	return 0
}

func (m *module) poll(_ *framework.Thread, id handle.ID, need int32) framework.Errno {
	return m.with(id, func(s *semaphore) framework.Errno { return s.take(need) })
}

func (m *module) wait(t *framework.Thread, id handle.ID, need int32, timeout abi.Timeout) framework.Errno {
	deadline, err := timeout.Deadline(t)
	if err != 0 {
		return err
	}
	return m.with(id, func(s *semaphore) framework.Errno {
		err := s.take(need)
		if err == framework.EBUSY {
			_, err = s.Await(s.Add(t, need), waitlist.Terms{What: "a kernel semaphore", Deadline: deadline})
			timeout.StoreRemainder(t, deadline)
		}
		return err
	})
}

func (m *module) signal(_ *framework.Thread, id handle.ID, units int32) framework.Errno {
	return m.with(id, func(s *semaphore) framework.Errno {
		if units <= 0 || units > s.maximum-s.count {
			return framework.EINVAL
		}
		s.count += units
		s.Wake(func(w *waitlist.Waiter[int32]) bool { return s.take(w.Want) == 0 })
		return 0
	})
}

// cancel ends every wait and sets the count. A negative count means the initial one.
func (m *module) cancel(t *framework.Thread, id handle.ID, count int32, waiters framework.Ptr[int32]) framework.Errno {
	return m.with(id, func(s *semaphore) framework.Errno {
		if count > s.maximum {
			return framework.EINVAL
		}
		if s.count = count; count < 0 {
			s.count = s.initial
		}
		err := abi.StoreOptional(t, waiters, int32(s.Len()))
		s.WakeAll(framework.ECANCELED)
		return err
	})
}
