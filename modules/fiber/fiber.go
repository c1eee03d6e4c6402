// Package fiber provides libSceFiber: stacks that a title switches between, on any of its threads.
//
// A switch replaces where the call returns to, so no Go frame stays behind with a suspended fiber.
package fiber

import (
	"slices"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
)

func init() {
	framework.Register("libSceFiber", func(framework.Host) (*module, error) { return &module{}, nil },
		framework.Func8("_sceFiberInitializeImpl", (*module).initialize, framework.Full),
		framework.Func9("_sceFiberInitializeWithInternalOptionImpl", (*module).initializeWithFlags, framework.Full),
		framework.Func1("sceFiberOptParamInitialize", (*module).initializeOptions, framework.Full),
		framework.Func1("sceFiberFinalize", (*module).finalize, framework.Full),
		framework.Func2("sceFiberRename", (*module).rename, framework.Full),
		framework.Func2("sceFiberGetInfo", (*module).info, framework.Full),
		framework.Func1("sceFiberStartContextSizeCheck", (*module).startMeasuring, framework.Full),
		framework.Func0("sceFiberStopContextSizeCheck", (*module).stopMeasuring, framework.Full),

		framework.Func3("sceFiberRun", (*module).run, framework.Full),
		framework.Func5("_sceFiberAttachContextAndRun", (*module).attachAndRun, framework.Full),
		framework.Func3("sceFiberSwitch", (*module).switchTo, framework.Full),
		framework.Func5("_sceFiberAttachContextAndSwitch", (*module).attachAndSwitch, framework.Full),
		framework.Func2("sceFiberReturnToThread", (*module).returnToThread, framework.Full),
		framework.Func1("sceFiberGetSelf", (*module).self, framework.Full),
		framework.Func1("_sceFiberGetThreadFramePointerAddress", (*module).threadFramePointer, framework.Full),
	)
}

type module struct {
	carriers  framework.Local[carrier]
	measuring atomic.Bool
}

func checkPointer[T any](p framework.Ptr[T]) status {
	switch {
	case p == 0:
		return errNull
	case p%8 != 0:
		return errAlignment
	}
	return 0
}

func open(t *framework.Thread, p framework.Ptr[fiber]) (*fiber, status) {
	if err := checkPointer(p); err != 0 {
		return nil, err
	}
	if f := p.At(t); f != nil && f.Magic == magicStart && f.MagicEnd == magicEnd {
		return f, 0
	}
	return nil, errInvalid
}

// checkContext accepts no context at all, too.
func checkContext(context framework.Addr, size uint64) status {
	switch {
	case context%stackAlignment != 0:
		return errAlignment
	case size != 0 && size < minContext:
		return errRange
	case size%stackAlignment != 0 || (context == 0) != (size == 0):
		return errInvalid
	}
	return 0
}

func (f *fiber) stack(t *framework.Thread) []uint64 {
	words, ok := framework.Ptr[uint64](f.Context).Writable(t, f.Size/8)
	if !ok {
		t.BadAccess("use the fiber context at", f.Context)
	}
	return words
}

func (f *fiber) attach(t *framework.Thread, context framework.Addr, size uint64) {
	if f.Context, f.Size = context, size; context == 0 {
		return
	}
	if f.Flags&flagMeasureStack != 0 {
		words := f.stack(t)
		for i := range words {
			words[i] = stackFill
		}
	}
	framework.Ptr[uint64](context).Set(t, stackCanary)
}

func (f *fiber) setName(name []byte) {
	clear(f.Name[:])
	copy(f.Name[:len(f.Name)-1], name)
}

func (m *module) initialize(t *framework.Thread, p framework.Ptr[fiber], name framework.CString, entry framework.Addr, arg uint64,
	context framework.Addr, size uint64, options framework.Ptr[uint32], sdk uint32) status {
	return m.initializeWithFlags(t, p, name, entry, arg, context, size, options, 0, sdk)
}

func (m *module) initializeWithFlags(t *framework.Thread, p framework.Ptr[fiber], name framework.CString, entry framework.Addr, arg uint64,
	context framework.Addr, size uint64, options framework.Ptr[uint32], flags, sdk uint32) status {
	switch err := checkContext(context, size); {
	case p == 0 || name == 0 || entry == 0:
		return errNull
	case p%8 != 0 || options%8 != 0:
		return errAlignment
	case err != 0:
		return err
	case options != 0 && options.Get(t) != magicOptions:
		return errInvalid
	}
	if sdk >= resetFloatSince {
		flags |= flagResetFloat
	}
	if m.measuring.Load() {
		flags |= flagMeasureStack
	}
	f := fiber{Magic: magicStart, State: stateIdle, description: description{Entry: entry, Arg: arg}, Flags: flags, MagicEnd: magicEnd}
	f.setName(name.Bytes(t))
	f.attach(t, context, size)
	p.Set(t, f)
	return 0
}

func (*module) initializeOptions(t *framework.Thread, options framework.Ptr[uint32]) status {
	err := checkPointer(options)
	if err == 0 {
		options.Set(t, magicOptions)
	}
	return err
}

func (*module) finalize(t *framework.Thread, p framework.Ptr[fiber]) status {
	f, err := open(t, p)
	if err == 0 && !atomic.CompareAndSwapUint32(&f.State, stateIdle, stateFinalized) {
		return errState
	}
	return err
}

func (*module) rename(t *framework.Thread, p framework.Ptr[fiber], name framework.CString) status {
	if name == 0 {
		return errNull
	}
	f, err := open(t, p)
	if err == 0 {
		f.setName(name.Bytes(t))
	}
	return err
}

func (*module) info(t *framework.Thread, p framework.Ptr[fiber], out framework.Ptr[info]) status {
	if err := checkPointer(out); err != 0 {
		return err
	}
	f, err := open(t, p)
	if err != 0 {
		return err
	}
	if out.Get(t).Size != infoSize {
		return errInvalid
	}
	out.Set(t, info{infoSize, f.description, f.margin(t)})
	return 0
}

// margin returns how much of the stack has never been used, or -1 if that is not being measured.
func (f *fiber) margin(t *framework.Thread) int64 {
	if f.Flags&flagMeasureStack == 0 || f.Context == 0 {
		return -1
	}
	words := f.stack(t)
	if words[0] != stackCanary {
		return 0
	}
	unused := slices.IndexFunc(words[1:], func(word uint64) bool { return word != stackFill })
	if unused < 0 {
		unused = len(words) - 1
	}
	return 8 * int64(unused)
}

func (m *module) startMeasuring(_ *framework.Thread, flags uint32) status {
	if flags != 0 {
		return errInvalid
	}
	return m.setMeasuring(true)
}

func (m *module) stopMeasuring(*framework.Thread) status { return m.setMeasuring(false) }

func (m *module) setMeasuring(on bool) status {
	if m.measuring.Swap(on) == on {
		return errState
	}
	return 0
}
