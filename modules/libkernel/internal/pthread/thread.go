package pthread

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/waitlist"
)

// threadHandle is a pthread_t: the address of an identity.
type threadHandle uint64

// identity starts with the thread's number, as FreeBSD's struct pthread does.
type identity struct {
	id int64
	// cancelled is set while a cancellation is both requested and enabled.
	cancelled atomic.Uint32
}

// identitySize leaves zeros for a title that reads further into the structure.
const identitySize = 1024

// localState is the part of a thread that leaves reach through GS.
type localState struct {
	self      threadHandle
	readLocks uint64
	// spare holds blocks for reuse, since titles make and destroy mutexes all the time.
	spareCount uint64
	spare      [spareBlocks]framework.Addr
	keys       [abi.MaxKeys]struct{ value, generation uint64 }
}

// nameSize includes the NUL.
const nameSize = 32

type thread struct {
	guest    *framework.Thread
	handle   threadHandle
	identity *identity

	// Only the thread itself uses these.
	local    *localState
	cleanups []cleanup
	result   uint64
	exiting  bool
	signals  signalState
	retrying framework.Addr // the lock that it is parked on, if it must compete for it on waking

	// module.mu guards these.
	attr         threadAttr
	cancellation cancellation
	joined       bool

	// ended changes under both module.mu and this list's lock.
	joiners waitlist.List[struct{}]
	ended   bool
}

// self returns the calling thread. One that another module started is adopted on first sight.
func (m *module) self(t *framework.Thread) *thread {
	if th := *m.current.Of(t); th != nil {
		return th
	}
	th := m.register(t, t, defaultThreadAttr)
	m.threads.OnExit(t, func() { m.finish(th) })
	return th
}

func (m *module) local(t *framework.Thread) *localState {
	return framework.Ptr[localState](t.TCB().Add(m.localOffset)).At(t)
}

// register gives guest a handle. Either it is the caller, or it has not started.
func (m *module) register(caller, guest *framework.Thread, attr threadAttr) *thread {
	address, err := m.host.Alloc(identitySize)
	if err != nil {
		caller.Stop(err)
	}
	attr.Stack, attr.StackSize = m.threads.Stack(guest)
	th := &thread{guest: guest, handle: threadHandle(address), identity: framework.Ptr[identity](address).At(caller), local: m.local(guest), attr: attr}
	th.identity.id, th.local.self = int64(guest.ID()), th.handle
	*m.current.Of(guest) = th

	m.mu.Lock()
	defer m.mu.Unlock()
	m.byHandle[th.handle] = th
	return th
}

// forget ends a handle's life. The caller holds m.mu.
func (m *module) forget(th *thread) {
	delete(m.byHandle, th.handle)
	m.host.Free(framework.Addr(th.handle))
}

// with runs f on a handle's thread, under m.mu.
func (m *module) with(h threadHandle, f func(*thread) framework.Errno) framework.Errno {
	if h == 0 {
		return framework.EINVAL
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	th := m.byHandle[h]
	if th == nil {
		return framework.ESRCH
	}
	return f(th)
}

func (m *module) create(t *framework.Thread, out framework.Ptr[threadHandle], attr slot[threadAttr], entry framework.Addr, arg uint64) framework.Errno {
	return m.createNamed(t, out, attr, entry, arg, 0)
}

func (m *module) createNamed(t *framework.Thread, out framework.Ptr[threadHandle], attrSlot slot[threadAttr], entry framework.Addr, arg uint64, name framework.CString) framework.Errno {
	parent, attr := m.self(t), defaultThreadAttr
	if given := attrSlot.open(t); given != nil {
		attr = *given
	}
	if attr.Inherit == inheritSchedule {
		m.mu.Lock()
		attr.Policy, attr.Priority = parent.attr.Policy, parent.attr.Priority
		m.mu.Unlock()
	}
	if _, ok := t.Memory().Writable(attr.Stack, attr.StackSize); attr.Stack != 0 && !ok {
		return framework.EINVAL
	}
	out.Set(t, 0) // a crash must come before there is a thread that never starts
	guest, err := m.threads.New(framework.ThreadSpec{Name: threadName(t, name), StackSize: attr.StackSize, Stack: attr.Stack})
	if err != nil {
		m.host.Log().Warn().Err(err).Msg("cannot create a thread")
		return framework.EAGAIN
	}
	th := m.register(t, guest, attr)
	th.signals.blocked = parent.signals.blocked
	out.Set(t, th.handle)
	control := *t.Continuation()
	m.threads.Start(guest, func(t *framework.Thread) {
		m.threads.OnExit(t, func() { m.finish(th) })
		// POSIX has a thread inherit its creator's floating-point environment.
		t.Continuation().MXCSR, t.Continuation().FPCW = control.MXCSR, control.FPCW
		th.result = t.Call(entry, arg)
		th.cleanups = nil // their frames have gone
		m.tidy(th)
	})
	return 0
}

func (m *module) exit(t *framework.Thread, result uint64) {
	th := m.self(t)
	th.result = result
	m.tidy(th)
	t.Exit()
}

func (m *module) setExitRoutine(_ *framework.Thread, routine framework.Addr) {
	m.exitRoutine.Store(uint64(routine))
}

// tidy runs the guest code that is due when a thread ends.
func (m *module) tidy(th *thread) {
	if th.exiting {
		return
	}
	th.exiting = true
	m.changeCancellation(th, func(c *cancellation) { c.disabled = true })
	for len(th.cleanups) > 0 {
		m.popCleanup(th.guest, 1)
	}
	if routine := m.exitRoutine.Load(); routine != 0 {
		th.guest.Call(framework.Addr(routine))
	}
	m.keys.runDestructors(th)
}

// finish is the last that a thread does. After it, a joiner may free the stack.
func (m *module) finish(th *thread) {
	m.tidy(th)
	for _, spare := range th.local.spare[:th.local.spareCount] {
		m.host.Free(spare)
	}
	th.local.spareCount = 0
	m.mu.Lock()
	defer m.mu.Unlock()
	th.joiners.Lock()
	defer th.joiners.Unlock()
	th.ended = true
	th.joiners.WakeAll(0)
	if th.attr.Detached != 0 {
		m.forget(th)
	}
}

func (m *module) join(t *framework.Thread, h threadHandle, out framework.Ptr[uint64]) framework.Errno {
	self := m.cancellationPoint(t)
	var target *thread
	if err := m.with(h, func(th *thread) framework.Errno {
		switch {
		case th == self:
			return framework.EDEADLK
		case th.attr.Detached != 0:
			return framework.EINVAL
		case th.joined:
			return framework.EOPNOTSUPP
		}
		target, th.joined = th, true
		return 0
	}); err != 0 {
		return err
	}
	ended := target.awaitEnd(self)
	m.mu.Lock()
	if target.joined = false; ended {
		m.forget(target)
	}
	m.mu.Unlock()
	if !ended {
		m.exit(t, resultCancelled)
	}
	if out != 0 {
		out.Set(t, target.result)
	}
	return 0
}

// awaitEnd reports false if the joiner is cancelled first.
func (th *thread) awaitEnd(joiner *thread) bool {
	th.joiners.Lock()
	defer th.joiners.Unlock()
	if !th.ended {
		th.joiners.Await(th.joiners.Add(joiner.guest, struct{}{}), joiner.cancellable("a thread to end", time.Time{}))
	}
	return th.ended
}

func (m *module) detach(_ *framework.Thread, h threadHandle) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno {
		if th.attr.Detached != 0 || th.joined {
			return framework.EINVAL
		}
		if th.attr.Detached = 1; th.ended {
			m.forget(th)
		}
		return 0
	})
}

func (m *module) selfHandle(t *framework.Thread) threadHandle { return m.self(t).handle }

func (*module) equal(_ *framework.Thread, a, b threadHandle) bool { return a == b }

func (*module) threadID(t *framework.Thread) framework.ThreadID { return t.ID() }

func threadName(t *framework.Thread, name framework.CString) string {
	if name == 0 {
		return ""
	}
	text := name.Bytes(t)
	return string(text[:min(len(text), nameSize-1)])
}

func (m *module) rename(t *framework.Thread, h threadHandle, name framework.CString) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno {
		th.guest.SetName(threadName(t, name))
		return 0
	})
}

func (m *module) name(t *framework.Thread, h threadHandle, out framework.Addr) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno {
		name := th.guest.Name()
		name = name[:min(len(name), nameSize-1)] + "\x00"
		copy(t.Writable(out, uint64(len(name))), name)
		return 0
	})
}

// stackAround gives the bounds of the stack that holds an address, or zeros. On a console it succeeds either way.
func (m *module) stackAround(t *framework.Thread, address framework.Addr, low, high framework.Ptr[framework.Addr]) framework.Errno {
	m.self(t)
	m.mu.Lock()
	defer m.mu.Unlock()
	var bottom, top framework.Addr
	for _, th := range m.byHandle {
		if a := th.attr; !th.ended && uint64(address-a.Stack) < a.StackSize {
			bottom, top = a.Stack, a.Stack.Add(a.StackSize)
		}
	}
	return cmp.Or(abi.StoreOptional(t, low, bottom), abi.StoreOptional(t, high, top))
}
