package net

import (
	"cmp"
	"slices"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	offline := fw.Partial("the console is always disconnected")
	fw.Register("libSceNetCtl", func(fw.Host) (*control, error) { return new(control), nil },
		fw.Stub[*control]("sceNetCtlInit", 0, "the library works without it"),
		fw.Proc0("sceNetCtlTerm", (*control).terminate, fw.Full),
		fw.Func1("sceNetCtlGetState", (*control).state, offline),
		fw.Func1("sceNetCtlGetStateV6", (*control).state, offline),
		fw.Func2("sceNetCtlGetInfo", (*control).info, offline),
		fw.Func1("sceNetCtlGetNatInfo", (*control).natInfo, offline),
		fw.Func2("sceNetCtlGetResult", (*control).result, offline),
		fw.Func3("sceNetCtlRegisterCallback", (*control).register, fw.Partial("it is told once of the disconnection, as in KytyPS5 and prosper")),
		fw.Func1("sceNetCtlUnregisterCallback", (*control).unregister, fw.Full),
		fw.Func0("sceNetCtlCheckCallback", (*control).checkCallbacks, fw.Full),
	)
}

type status uint32

// The codes, states and layouts are those that KytyPS5 and shadPS4 share.
const (
	errCallbackMax  status = 0x80412103
	errIDNotFound   status = 0x80412104
	errInvalidID    status = 0x80412105
	errInvalidAddr  status = 0x80412107
	errNotConnected status = 0x80412108
	errInvalidType  status = 0x8041210f

	stateDisconnected = 0
	eventDisconnected = 1
	lastEvent         = 3
)

type natInfo struct {
	Size uint32
	_    [12]byte // no test has been made, so there is no type and no address
}

type callback struct {
	function fw.Addr
	data     uint64
	told     bool
}

type control struct {
	mu        sync.Mutex
	callbacks [8]callback
}

func (*control) state(t *fw.Thread, out fw.Ptr[int32]) status {
	return kit.Store(t, out, stateDisconnected, errInvalidAddr)
}

func (*control) info(_ *fw.Thread, _ int32, out fw.Addr) status {
	return cmp.Or(kit.Unless(out != 0, errInvalidAddr), errNotConnected)
}

func (*control) natInfo(t *fw.Thread, out fw.Ptr[natInfo]) status {
	old, _ := out.Load(t)
	return kit.Store(t, out, natInfo{Size: old.Size}, errInvalidAddr)
}

func (*control) result(t *fw.Thread, event int32, out fw.Ptr[status]) status {
	if event < eventDisconnected || event > lastEvent {
		return errInvalidType
	}
	return kit.Store(t, out, 0, errInvalidAddr)
}

func (c *control) terminate(*fw.Thread) {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.callbacks[:])
}

func (c *control) register(t *fw.Thread, function fw.Addr, data uint64, out fw.Ptr[int32]) status {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot := slices.Index(c.callbacks[:], callback{})
	if s := cmp.Or(kit.Unless(function != 0 && out.At(t) != nil, errInvalidAddr), kit.Unless(slot >= 0, errCallbackMax)); s != 0 {
		return s
	}
	c.callbacks[slot] = callback{function: function, data: data}
	return kit.Store(t, out, int32(slot), errInvalidAddr)
}

func (c *control) unregister(_ *fw.Thread, slot uint32) status {
	c.mu.Lock()
	defer c.mu.Unlock()
	if int(slot) >= len(c.callbacks) {
		return errInvalidID
	}
	s := kit.Unless(c.callbacks[slot].function != 0, errIDNotFound)
	c.callbacks[slot] = callback{}
	return s
}

// tell returns a slot as it was, and marks its callback as told.
func (c *control) tell(slot int) callback {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.callbacks[slot]
	c.callbacks[slot].told = was.function != 0
	return was
}

func (c *control) checkCallbacks(t *fw.Thread) status {
	for slot := range len(c.callbacks) {
		if cb := c.tell(slot); cb.function != 0 && !cb.told {
			t.Call(cb.function, eventDisconnected, cb.data)
		}
	}
	return 0
}
