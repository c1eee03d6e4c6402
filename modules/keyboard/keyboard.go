// Package keyboard is libSceKeyboard: the host's keyboard as one plugged into the console.
package keyboard

import (
	"errors"
	"slices"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libSceKeyboard", newKeyboards,
		fw.Func0("sceKeyboardInit", (*keyboards).initialize, fw.Full),
		fw.Func4("sceKeyboardOpen", (*keyboards).open, fw.Full),
		fw.Func1("sceKeyboardClose", (*keyboards).close, fw.Full),
		fw.Func2("sceKeyboardReadState", (*keyboards).readState, fw.Full),
		fw.Func3("sceKeyboardRead", (*keyboards).read, fw.Partial("it returns the latest sample alone")),
		fw.Func6("sceKeyboardGetKey2Char", (*keyboards).keyToCharacter, fw.Partial("the Japanese layout reads as the US one")),
	)
}

// The sample's layout is that of SharpProspero and SDL's PS5 back end. The rest is KytyPS5's.
type status uint32

const (
	ok               status = 0
	errInvalidArg    status = 0x80da0001
	errInvalidHandle status = 0x80da0003
)

// A handle is a player and one of that player's keyboards.
type handle int32

const (
	keyboardsPerUser = 2
	maxKeys          = 16
	maxSamples       = 16
	layouts          = 2

	firstModifier = 0xe0 // the eight modifiers are bits rather than keys
	shiftBits     = 0x22

	numLock, capsLock = 1, 2
)

type sample struct {
	Timestamp uint64 // microseconds
	_         [8]byte
	Connected bool
	_         [3]byte
	Length    int32
	Locks     uint32
	Modifiers uint32
	Keys      [maxKeys]uint16
	_         [32]byte
}

type character struct {
	Processed bool
	_         [3]byte
	Length    int32
	Code      uint16
	_         [10]byte
}

type keyboards struct {
	input fw.Input
	clock fw.Clock

	mu     sync.Mutex
	opened map[handle]*[maxKeys]uint16 // the keys at the last read
}

func newKeyboards(h fw.Host) (*keyboards, error) {
	input, inputErr := fw.Need[fw.Input](h)
	clock, clockErr := fw.Need[fw.Clock](h)
	return &keyboards{input: input, clock: clock, opened: map[handle]*[maxKeys]uint16{}}, errors.Join(inputErr, clockErr)
}

func (*keyboards) initialize(*fw.Thread) status { return ok }

// hostKeyboard is the first player's first, which the system user gets too.
const hostKeyboard handle = 1

func (k *keyboards) open(_ *fw.Thread, user fw.UserID, kind, index uint32, _ fw.Addr) status {
	player, isPlayer := user.Player()
	if !isPlayer && user != fw.SystemUser || kind != 0 || index >= keyboardsPerUser {
		return errInvalidArg
	}
	h := hostKeyboard + handle(player)*keyboardsPerUser + handle(index)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.opened[h] = new([maxKeys]uint16)
	return status(h)
}

// withKeys runs f on an open keyboard's keys, under the lock.
func (k *keyboards) withKeys(h handle, f func(*[maxKeys]uint16) status) status {
	k.mu.Lock()
	defer k.mu.Unlock()
	if keys := k.opened[h]; keys != nil {
		return f(keys)
	}
	return errInvalidHandle
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidArg)
}

func (k *keyboards) close(_ *fw.Thread, h handle) status {
	return k.withKeys(h, func(*[maxKeys]uint16) status { delete(k.opened, h); return ok })
}

func (k *keyboards) readState(t *fw.Thread, h handle, out fw.Ptr[sample]) status {
	return k.withKeys(h, func(keys *[maxKeys]uint16) status {
		s := sample{Timestamp: uint64(k.clock.Uptime().Microseconds()), Keys: *keys}
		if h == hostKeyboard {
			s.update(k.input.Keyboard())
			*keys = s.Keys
		}
		return store(t, out, s)
	})
}

// update keeps a held key in its place, and does not reuse a place in the read that frees it:
// SDL finds presses and releases by comparing place with place.
func (s *sample) update(state fw.KeyboardState) {
	for key := fw.Key(1); key < firstModifier; key++ {
		if state.Held(key) && !slices.Contains(s.Keys[:], uint16(key)) {
			if free := slices.Index(s.Keys[:], 0); free >= 0 {
				s.Keys[free] = uint16(key)
			}
		}
	}
	for i, key := range s.Keys {
		if key != 0 && state.Held(fw.Key(key)) {
			s.Length = int32(i + 1)
		} else {
			s.Keys[i] = 0
		}
	}
	s.Connected, s.Modifiers = true, uint32(state.Keys[firstModifier/8])
	if state.NumLock {
		s.Locks |= numLock
	}
	if state.CapsLock {
		s.Locks |= capsLock
	}
}

// read returns how many samples it wrote.
func (k *keyboards) read(t *fw.Thread, h handle, out fw.Ptr[sample], count int32) status {
	if count < 1 || count > maxSamples {
		return errInvalidArg
	}
	if s := k.readState(t, h, out); s != ok {
		return s
	}
	return 1
}

func (k *keyboards) keyToCharacter(t *fw.Thread, h handle, layout, locks, modifiers uint32, key uint16, out fw.Ptr[character]) status {
	return k.withKeys(h, func(*[maxKeys]uint16) status {
		if layout >= layouts {
			return errInvalidArg
		}
		var c character
		if code := usCharacter(int(key), locks, modifiers&shiftBits != 0); code != 0 {
			c = character{Processed: true, Length: 1, Code: uint16(code)}
		}
		return store(t, out, c)
	})
}

// usCharacter returns what a key types on a US keyboard, or 0.
func usCharacter(key int, locks uint32, shift bool) byte {
	const (
		first, letters = 0x04, 26
		plain          = "abcdefghijklmnopqrstuvwxyz1234567890\n\x1b\b\t -=[]\\\x00;'`,./"
		shifted        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()\n\x1b\b\t _+{}|\x00:\"~<>?"

		firstOnPad, operators = 0x54, 5
		pad                   = "/*-+\n1234567890."
	)
	if i := key - first; i >= 0 && i < len(plain) {
		if shift != (i < letters && locks&capsLock != 0) {
			return shifted[i]
		}
		return plain[i]
	}
	if i := key - firstOnPad; i >= 0 && i < len(pad) && (i < operators || locks&numLock != 0) {
		return pad[i]
	}
	return 0
}
