// Package eventflag provides event flags: 64 bits on which threads wait for a pattern.
package eventflag

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/handle"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

func init() {
	abi.Register(func(framework.Host) (*module, error) { return &module{}, nil },
		abi.Func5("sceKernelCreateEventFlag", (*module).create, framework.Partial("waiters are served in order of arrival, never of priority")),
		abi.Func1("sceKernelDeleteEventFlag", (*module).delete, framework.Full),
		abi.Func2("sceKernelSetEventFlag", (*module).set, framework.Full),
		abi.Func2("sceKernelClearEventFlag", (*module).clear, framework.Full),
		abi.Func5("sceKernelWaitEventFlag", (*module).wait, framework.Full),
		abi.Func4("sceKernelPollEventFlag", (*module).poll, framework.Full),
		abi.Func3("sceKernelCancelEventFlag", (*module).cancel, framework.Full),
	)
}

// An attribute has the queue's order in its low four bits, and above them how many threads may wait.
const (
	attrOrderMask     = 0x0f
	attrPriorityOrder = 0x02
	attrManyWaiters   = 0x20
)

// mode is a test in its low four bits, and above them what to clear when the test passes.
type mode uint32

const (
	modeAll          mode = 0x01
	modeAny          mode = 0x02
	modeTestMask     mode = 0x0f
	modeClearAll     mode = 0x10
	modeClearPattern mode = 0x20
)

type module struct{ table handle.Table[flag] }

type flag struct {
	waitlist.List[request]
	bits                 uint64
	manyWaiters, deleted bool
}

type request struct {
	pattern uint64
	mode    mode
	seen    uint64 // the flag's bits when the wait ended
}

func (r request) valid() bool {
	test := r.mode & modeTestMask
	return r.pattern != 0 && (test == modeAll || test == modeAny) && r.mode&^modeTestMask <= modeClearPattern
}

// grant reports whether a request passes and, if so, does its clearing.
func (f *flag) grant(r *request) bool {
	r.seen = f.bits
	if have := f.bits & r.pattern; have == 0 || r.mode&modeAll != 0 && have != r.pattern {
		return false
	}
	if r.mode&modeClearAll != 0 {
		f.bits = 0
	} else if r.mode&modeClearPattern != 0 {
		f.bits &^= r.pattern
	}
	return true
}

func (f *flag) dismiss(result framework.Errno) {
	f.Wake(func(w *waitlist.Waiter[request]) bool {
		w.Want.seen, w.Result = f.bits, result
		return true
	})
}

func (m *module) create(t *framework.Thread, out framework.Ptr[uint64], name framework.CString, attr uint32, bits uint64, _ framework.Addr) framework.Errno {
	if name == 0 || attr&attrOrderMask > attrPriorityOrder || attr&^attrOrderMask > attrManyWaiters {
		return framework.EINVAL
	}
	id, ok := m.table.Add(&flag{bits: bits, manyWaiters: attr&attrManyWaiters != 0})
	if !ok {
		return framework.EAGAIN
	}
	out.Set(t, uint64(id))
	return 0
}

// with runs do on a live flag, under its lock.
func (m *module) with(id handle.ID, do func(*flag) framework.Errno) framework.Errno {
	if f := m.table.Get(id); f != nil {
		f.Lock()
		defer f.Unlock()
		if !f.deleted {
			return do(f)
		}
	}
	return framework.ESRCH
}

func (m *module) delete(_ *framework.Thread, id handle.ID) framework.Errno {
	return m.with(id, func(f *flag) framework.Errno {
		m.table.Remove(id)
		f.deleted = true
		f.dismiss(framework.EACCES)
		return 0
	})
}

func (m *module) set(_ *framework.Thread, id handle.ID, bits uint64) framework.Errno {
	return m.with(id, func(f *flag) framework.Errno {
		f.bits |= bits
		f.Wake(func(w *waitlist.Waiter[request]) bool { return f.grant(&w.Want) })
		return 0
	})
}

// clear keeps the given bits and clears the rest.
func (m *module) clear(_ *framework.Thread, id handle.ID, keep uint64) framework.Errno {
	return m.with(id, func(f *flag) framework.Errno {
		f.bits &= keep
		return 0
	})
}

func (m *module) cancel(t *framework.Thread, id handle.ID, bits uint64, waiters framework.Ptr[int32]) framework.Errno {
	return m.with(id, func(f *flag) framework.Errno {
		err := abi.StoreOptional(t, waiters, int32(f.Len()))
		f.bits = bits
		f.dismiss(framework.ECANCELED)
		return err
	})
}

// test serves a request, and calls otherwise if it does not pass at once. A console reports the bits even on a timeout.
func (m *module) test(t *framework.Thread, id handle.ID, r request, out framework.Ptr[uint64], otherwise func(*flag, request) (request, framework.Errno)) framework.Errno {
	return m.with(id, func(f *flag) (err framework.Errno) {
		switch {
		case !r.valid():
			return framework.EINVAL
		case !f.manyWaiters && f.Len() > 0:
			return framework.EPERM
		case !f.grant(&r):
			r, err = otherwise(f, r)
		}
		if out != 0 {
			out.Set(t, r.seen)
		}
		return err
	})
}

func (m *module) poll(t *framework.Thread, id handle.ID, pattern uint64, how mode, out framework.Ptr[uint64]) framework.Errno {
	return m.test(t, id, request{pattern: pattern, mode: how}, out, func(_ *flag, r request) (request, framework.Errno) { return r, framework.EBUSY })
}

func (m *module) wait(t *framework.Thread, id handle.ID, pattern uint64, how mode, out framework.Ptr[uint64], timeout abi.Timeout) framework.Errno {
	deadline, err := timeout.Deadline(t)
	if err != 0 {
		return err
	}
	return m.test(t, id, request{pattern: pattern, mode: how}, out, func(f *flag, r request) (request, framework.Errno) {
		r, err := f.Await(f.Add(t, r), waitlist.Terms{What: "an event flag", Deadline: deadline})
		if err == framework.ETIMEDOUT {
			r.seen = f.bits
		}
		timeout.StoreRemainder(t, deadline)
		return r, err
	})
}
