package keyboard

import (
	"cmp"
	"errors"
	"sync"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// libSceIme tells a title of the same keyboard through events. Some titles take all their keys this way.
func init() {
	fw.Register("libSceIme", newIME,
		fw.Func2("sceImeKeyboardOpen", (*ime).open, fw.Partial("its options are not applied; one user at a time has the keyboard")),
		fw.Func1("sceImeKeyboardClose", (*ime).close, fw.Full),
		fw.Func2("sceImeKeyboardGetResourceId", (*ime).resources, fw.Full),
		fw.Func2("sceImeKeyboardGetInfo", (*ime).info, fw.Partial("it is always a US keyboard")),
		fw.Func1("sceImeUpdate", (*ime).update, fw.Partial("keys do not repeat, and a tap between two calls is lost")),
	)
}

// The codes and layouts are shadPS4's, and prosper agrees on those that it has.
const (
	errIMEBusy       status = 0x80bc0001
	errIMENotOpened  status = 0x80bc0002
	errIMEUser       status = 0x80bc0010
	errIMEHandler    status = 0x80bc0022
	errIMENoResource status = 0x80bc0023
	errIMEAddress    status = 0x80bc0031

	eventOpened, eventDown, eventUp = 0x100, 0x101, 0x102

	hasKey, hasCharacter       = 1, 2
	modifierShift, lockedShift = 8, 16

	theKeyboard = 1
	usEnglish   = 4
)

type imeParam struct {
	_        uint64
	Argument uint64
	Handler  fw.Addr
}

type imeResources struct {
	User fw.UserID
	IDs  [5]uint32
}

type imeInfo struct {
	User                    fw.UserID
	Device, Layout          uint32
	RepeatDelay, RepeatRate uint32
	Connected               uint32
	_                       [12]byte
}

type imeKey struct {
	Key, Character uint16
	State, Layout  uint32
	User           fw.UserID
	Resource       uint32
	_              uint32
	Tick           int64
}

// An imeEvent holds a key, or in its place the resources of a keyboard that has been opened.
type imeEvent struct {
	ID  uint64
	Key imeKey
	_   [32]byte
}

type ime struct {
	host  fw.Host
	input fw.Input
	clock fw.Clock

	mu                sync.Mutex
	opened, announced bool
	user              fw.UserID
	argument          uint64
	held              fw.KeyboardState
}

func newIME(h fw.Host) (*ime, error) {
	input, inputErr := fw.Need[fw.Input](h)
	clock, clockErr := fw.Need[fw.Clock](h)
	return &ime{host: h, input: input, clock: clock}, errors.Join(inputErr, clockErr)
}

func (m *ime) open(t *fw.Thread, user fw.UserID, in fw.Ptr[imeParam]) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, readable := in.Load(t)
	s := cmp.Or(kit.Unless(readable, errIMEAddress), kit.Unless(p.Handler != 0, errIMEHandler), kit.Unless(user != fw.NoUser, errIMEUser), kit.Unless(!m.opened, errIMEBusy))
	if s == ok {
		m.opened, m.announced, m.user, m.argument, m.held = true, false, user, p.Argument, fw.KeyboardState{}
	}
	return s
}

func (m *ime) whenOpen(f func() status) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.opened {
		return errIMENotOpened
	}
	return f()
}

func (m *ime) close(*fw.Thread, fw.UserID) status {
	return m.whenOpen(func() status { m.opened = false; return ok })
}

func (m *ime) resources(t *fw.Thread, user fw.UserID, out fw.Ptr[imeResources]) status {
	return m.whenOpen(func() status { return kit.Store(t, out, imeResources{user, [5]uint32{theKeyboard}}, errIMEAddress) })
}

func (m *ime) info(t *fw.Thread, resource uint32, out fw.Ptr[imeInfo]) status {
	return m.whenOpen(func() status {
		if resource != theKeyboard {
			return errIMENoResource
		}
		return kit.Store(t, out, imeInfo{User: m.user, Layout: usEnglish, Connected: 1}, errIMEAddress)
	})
}

// changes returns an event for each key that has gone down or up. The caller holds the lock.
func (m *ime) changes() (events []imeEvent) {
	now := m.input.Keyboard()
	var flags sample
	flags.update(now)
	for code := range 256 {
		if now.Held(fw.Key(code)) == m.held.Held(fw.Key(code)) {
			continue
		}
		e := imeEvent{ID: eventUp, Key: imeKey{
			Key: uint16(code), Character: uint16(usCharacter(code, flags.Locks, flags.Modifiers&shiftBits != 0)),
			State:  hasKey | flags.Modifiers<<modifierShift | flags.Locks<<lockedShift,
			Layout: usEnglish, User: m.user, Resource: theKeyboard, Tick: kit.Tick(m.clock.Now()),
		}}
		if now.Held(fw.Key(code)) {
			e.ID = eventDown
		}
		if e.Key.Character != 0 {
			e.Key.State |= hasCharacter
		}
		events = append(events, e)
	}
	m.held = now
	return events
}

func (m *ime) update(t *fw.Thread, handler fw.Addr) status {
	var events []imeEvent
	var user fw.UserID
	var argument uint64
	if s := m.whenOpen(func() status {
		if handler == 0 {
			return errIMEHandler
		}
		if !m.announced {
			events = []imeEvent{{ID: eventOpened}}
		}
		events, user, argument, m.announced = append(events, m.changes()...), m.user, m.argument, true
		return ok
	}); s != ok || len(events) == 0 {
		return s
	}
	at, err := m.host.Alloc(uint64(unsafe.Sizeof(imeEvent{})))
	if err != nil {
		t.Stop(err)
	}
	defer m.host.Free(at)
	for _, e := range events {
		if fw.Ptr[imeEvent](at).Set(t, e); e.ID == eventOpened {
			fw.Ptr[imeResources](at+fw.Addr(unsafe.Offsetof(e.Key))).Set(t, imeResources{user, [5]uint32{theKeyboard}})
		}
		t.Call(handler, argument, uint64(at))
	}
	return ok
}
