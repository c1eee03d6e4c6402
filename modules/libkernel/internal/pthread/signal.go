package pthread

import (
	"math"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// Handlers that are not addresses.
const (
	handlerDefault framework.Addr = 0
	handlerIgnore  framework.Addr = 1
	handlerError   framework.Addr = math.MaxUint64
)

// Flags of struct sigaction.
const (
	actionRestart = 0x02
	actionReset   = 0x04
	actionNoDefer = 0x10
	actionInfo    = 0x40
)

// How pthread_sigmask changes the mask.
const maskBlock, maskUnblock, maskSet = 1, 2, 3

// action is struct sigaction.
type action struct {
	Handler framework.Addr
	Flags   uint32
	Mask    signalSet
}

// disposition is what a signal does.
type disposition struct {
	action
	// exception is set for sceKernelInstallExceptionHandler, whose handler gets the context as its second argument.
	exception bool
}

type actionTable struct {
	mu       sync.Mutex
	bySignal [maxSignal + 1]disposition
}

// update changes a signal's disposition, and returns the old one.
func (a *actionTable) update(sig signal, change func(*disposition)) disposition {
	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.bySignal[sig]
	change(&a.bySignal[sig])
	return old
}

type signalState struct{ blocked, pending signalSet }

func (m *module) sigaction(t *framework.Thread, sig signal, next, previous framework.Ptr[action]) framework.Errno {
	wanted, ok := next.Load(t)
	switch {
	case next != 0 && !ok:
		return framework.EFAULT
	case !sig.valid() || uncatchable.has(sig) && wanted.Handler != handlerDefault:
		return framework.EINVAL
	}
	old := m.actions.update(sig, func(d *disposition) {
		if next != 0 {
			*d = disposition{action: wanted}
		}
	})
	return abi.StoreOptional(t, previous, old.action)
}

func (m *module) signal(t *framework.Thread, sig signal, handler framework.Addr) framework.Addr {
	if !sig.valid() || uncatchable.has(sig) && handler != handlerDefault {
		t.SetErrno(framework.EINVAL)
		return handlerError
	}
	return m.actions.update(sig, func(d *disposition) { *d = disposition{action: action{Handler: handler, Flags: actionRestart}} }).Handler
}

func (m *module) installExceptionHandler(_ *framework.Thread, sig signal, handler framework.Addr) framework.Errno {
	if !exceptions.has(sig) {
		return framework.EINVAL
	}
	old := m.actions.update(sig, func(d *disposition) {
		if !d.exception {
			*d = disposition{action{Handler: handler, Flags: actionInfo | actionRestart}, true}
		}
	})
	return unless(!old.exception, framework.EAGAIN)
}

func (m *module) removeExceptionHandler(_ *framework.Thread, sig signal) framework.Errno {
	if !exceptions.has(sig) {
		return framework.EINVAL
	}
	m.actions.update(sig, func(d *disposition) { *d = disposition{} })
	return 0
}

func (m *module) changeMask(t *framework.Thread, how int32, given, previous framework.Ptr[signalSet]) framework.Errno {
	state := &m.self(t).signals
	old := state.blocked
	if given != 0 {
		set := given.Get(t).without(uncatchable)
		switch how {
		case maskBlock:
			state.blocked = old.union(set)
		case maskUnblock:
			state.blocked = old.without(set)
		case maskSet:
			state.blocked = set
		default:
			return framework.EINVAL
		}
	}
	if state.pending.without(state.blocked).lowest() != 0 {
		m.threads.Interrupt(t, m.deliverPending)
	}
	return abi.StoreOptional(t, previous, old)
}

// kill with signal 0 only asks whether the thread is there.
func (m *module) kill(_ *framework.Thread, h threadHandle, sig signal) framework.Errno {
	if sig != 0 && !sig.valid() {
		return framework.EINVAL
	}
	return m.with(h, func(th *thread) framework.Errno {
		alive := !th.ended && (sig == 0 || m.threads.Interrupt(th.guest, func(t *framework.Thread, r *framework.Registers) {
			th.signals.pending = th.signals.pending.union(setOf(sig))
			m.deliverPending(t, r)
		}))
		return unless(alive, framework.ESRCH)
	})
}

func (m *module) raise(t *framework.Thread, sig signal) framework.Errno {
	return m.kill(t, m.self(t).handle, sig)
}

// raiseException takes only the signal that collectors use, as in KytyPS5 and shadPS4.
func (m *module) raiseException(t *framework.Thread, h threadHandle, sig signal) framework.Errno {
	if sig != sigUser1 {
		return framework.EINVAL
	}
	return m.kill(t, h, sig)
}

// deliverPending runs on the thread itself, as an interrupt.
func (m *module) deliverPending(t *framework.Thread, r *framework.Registers) {
	th := m.self(t)
	state := &th.signals
	for {
		sig := state.pending.without(state.blocked).lowest()
		if sig == 0 {
			return
		}
		state.pending = state.pending.without(setOf(sig))
		d := m.actions.update(sig, func(d *disposition) {
			if d.Flags&actionReset != 0 {
				*d = disposition{}
			}
		})
		switch {
		case d.Handler == handlerDefault && !ignoredByDefault.has(sig):
			t.Crash("the title was sent signal %d and has no handler for it", sig)
		case d.Handler > handlerIgnore:
			m.stepAside(th)
			th.runHandler(sig, d, r)
		}
	}
}
