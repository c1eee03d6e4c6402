package fiber

import (
	"bytes"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

// carrier is a thread as the fibers that run on it see it.
type carrier struct {
	current framework.Ptr[fiber] // 0 while the thread runs its own code
	home    suspended            // its call of sceFiberRun
}

func (s suspended) resume(t *framework.Thread, arg uint64) {
	if s.Out != 0 {
		s.Out.Set(t, arg)
	}
	*t.Continuation() = s.Continuation
}

// claim marks an idle fiber as running, and gives it a context if one is offered.
func (f *fiber) claim(t *framework.Thread, context framework.Addr, size uint64) status {
	switch err := checkContext(context, size); {
	case err != 0:
		return err
	case context != 0 && f.Context != 0:
		return errInvalid
	case !atomic.CompareAndSwapUint32(&f.State, stateIdle, stateRunning):
		return errState
	case context != 0:
		f.attach(t, context, size)
	}
	return 0
}

// enter makes the call return into a fiber that has been claimed.
func (c *carrier) enter(t *framework.Thread, p framework.Ptr[fiber], f *fiber, arg uint64) {
	if c.current = p; f.Saved != 0 {
		f.Saved.Get(t).resume(t, arg)
		return
	}
	top := uint64(f.Context) + f.Size
	if f.Context == 0 {
		top = c.home.SP &^ (stackAlignment - 1)
	}
	// An entry function must never return. The null address here makes that a crash, and ends backtraces.
	start := t.Continuation()
	returnAddress := framework.Ptr[uint64](top - 8)
	returnAddress.Set(t, 0)
	start.SP, start.BP = uint64(returnAddress), 0
	if f.Flags&flagResetFloat != 0 {
		start.MXCSR, start.FPCW = initialMXCSR, initialFPCW
	}
	t.Jump(f.Entry, f.Arg, arg)
}

// suspend saves the current fiber, unless it has no stack of its own: that kind starts afresh each time.
// The caller must then leave the fiber's stack before it calls release.
func (c *carrier) suspend(t *framework.Thread, out framework.Ptr[uint64]) *fiber {
	f, err := open(t, c.current)
	if err != 0 {
		t.Crash("the running fiber at %v has been overwritten", c.current.Addr())
	}
	if f.Context != 0 {
		state := suspended{*t.Continuation(), out}
		f.Saved = framework.Ptr[suspended](state.SP - uint64(unsafe.Sizeof(state)))
		f.Saved.Set(t, state)
		if framework.Ptr[uint64](f.Context).Get(t) != stackCanary {
			t.Crash("fiber %q overflowed its stack of %d bytes", bytes.TrimRight(f.Name[:], "\x00"), f.Size)
		}
	}
	return f
}

// release lets any thread run the fiber again.
func (f *fiber) release() { atomic.StoreUint32(&f.State, stateIdle) }

func (m *module) run(t *framework.Thread, p framework.Ptr[fiber], arg uint64, out framework.Ptr[uint64]) status {
	return m.attachAndRun(t, p, 0, 0, arg, out)
}

func (m *module) switchTo(t *framework.Thread, p framework.Ptr[fiber], arg uint64, out framework.Ptr[uint64]) status {
	return m.attachAndSwitch(t, p, 0, 0, arg, out)
}

// target claims a fiber for a caller that must, or must not, be on a fiber itself.
func (c *carrier) target(t *framework.Thread, p framework.Ptr[fiber], context framework.Addr, size uint64, fromFiber bool) (*fiber, status) {
	f, err := open(t, p)
	switch {
	case err != 0:
		return nil, err
	case fromFiber != (c.current != 0):
		return nil, errPermission
	}
	return f, f.claim(t, context, size)
}

func (m *module) attachAndRun(t *framework.Thread, p framework.Ptr[fiber], context framework.Addr, size, arg uint64, out framework.Ptr[uint64]) status {
	c := m.carriers.Of(t)
	f, err := c.target(t, p, context, size, false)
	if err == 0 {
		c.home = suspended{*t.Continuation(), out}
		c.enter(t, p, f, arg)
	}
	return err
}

func (m *module) attachAndSwitch(t *framework.Thread, p framework.Ptr[fiber], context framework.Addr, size, arg uint64, out framework.Ptr[uint64]) status {
	c := m.carriers.Of(t)
	f, err := c.target(t, p, context, size, true)
	if err == 0 {
		previous := c.suspend(t, out)
		c.enter(t, p, f, arg)
		previous.release()
	}
	return err
}

func (m *module) returnToThread(t *framework.Thread, arg uint64, out framework.Ptr[uint64]) status {
	c := m.carriers.Of(t)
	if c.current == 0 {
		return errPermission
	}
	previous := c.suspend(t, out)
	c.current = 0
	c.home.resume(t, arg)
	previous.release()
	return 0
}

// report writes something about a thread that is running a fiber.
func (c *carrier) report(t *framework.Thread, out framework.Ptr[uint64], value uint64) status {
	switch {
	case out == 0:
		return errNull
	case c.current == 0:
		return errPermission
	}
	out.Set(t, value)
	return 0
}

// self fails outside a fiber, as in shadPS4, and writes null there too, as in KytyPS5.
func (m *module) self(t *framework.Thread, out framework.Ptr[uint64]) status {
	c := m.carriers.Of(t)
	if out != 0 {
		out.Set(t, 0)
	}
	return c.report(t, out, uint64(c.current))
}

func (m *module) threadFramePointer(t *framework.Thread, out framework.Ptr[uint64]) status {
	c := m.carriers.Of(t)
	return c.report(t, out, c.home.BP)
}
