// Package mouse is libSceMouse: the host's mouse as one plugged into the console.
package mouse

import (
	"errors"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
)

const library = "libSceMouse"

func init() {
	fw.Register(library, newMice,
		fw.Func0("sceMouseInit", (*mice).initialize, fw.Full),
		fw.Func4("sceMouseOpen", (*mice).open, fw.Full),
		fw.Func1("sceMouseClose", (*mice).close, fw.Full),
		fw.Func3("sceMouseRead", (*mice).read, fw.Partial("motion between reads is joined, and stamped with the time of the read")),
	)
}

// The layout, codes and limits are shadPS4's.
type status uint32

const (
	ok               status = 0
	errInvalidArg    status = 0x80df0001
	errInvalidHandle status = 0x80df0003
	errAlreadyOpened status = 0x80df0004

	micePerUser = 2
	maxSamples  = 64
)

type sample struct {
	Timestamp         uint64 // microseconds
	Connected         bool
	_                 [3]byte
	Buttons           uint32
	X, Y, Wheel, Tilt int32
	_                 [8]byte
}

// A handle is a player and one of that player's mice.
type handle int32

// hostMouse is the first player's first, which the system user gets too.
const hostMouse handle = 1

type mice struct {
	mouse fw.Mouse
	clock fw.Clock

	mu     sync.Mutex
	opened map[handle]bool
}

func newMice(h fw.Host) (*mice, error) {
	mouse, mouseErr := fw.Need[fw.Mouse](h)
	clock, clockErr := fw.Need[fw.Clock](h)
	return &mice{mouse: mouse, clock: clock, opened: map[handle]bool{}}, errors.Join(mouseErr, clockErr)
}

func (*mice) initialize(*fw.Thread) status { return ok }

func (m *mice) open(_ *fw.Thread, user fw.UserID, kind, index uint32, _ fw.Addr) status {
	player, isPlayer := user.Player()
	h := hostMouse + handle(player)*micePerUser + handle(index)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !isPlayer && user != fw.SystemUser, kind != 0, index >= micePerUser:
		return errInvalidArg
	case m.opened[h]:
		return errAlreadyOpened
	}
	m.opened[h] = true
	return status(h)
}

func (m *mice) close(_ *fw.Thread, h handle) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.opened[h] {
		return errInvalidHandle
	}
	delete(m.opened, h)
	return ok
}

// read returns how many samples it wrote: none if a connected mouse has not changed.
func (m *mice) read(t *fw.Thread, h handle, out fw.Ptr[sample], count uint32) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	samples, writable := out.Writable(t, uint64(count))
	switch {
	case !writable, count == 0, count > maxSamples:
		return errInvalidArg
	case !m.opened[h]:
		return errInvalidHandle
	}
	now := uint64(m.clock.Uptime().Microseconds())
	for i := range samples {
		var c fw.MouseChange
		var changed bool
		if h == hostMouse {
			c, changed = m.mouse.Next()
		}
		if !changed && (c.Connected || i > 0) {
			return status(i)
		}
		samples[i] = sample{Timestamp: now, Connected: c.Connected, Buttons: c.Buttons, X: c.X, Y: c.Y, Wheel: c.Wheel, Tilt: c.Tilt}
	}
	return status(count)
}
