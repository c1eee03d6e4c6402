package frontend

import (
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

// maxMouseChanges bounds what is kept for a title that does not read the mouse.
const maxMouseChanges = 64

// mouse implements framework.Mouse. The first click in the window plugs it in, so that a title does
// not switch to its mouse controls because the pointer passed by.
type mouse struct {
	mu      sync.Mutex
	still   framework.MouseChange
	changes []framework.MouseChange
}

// Mouse returns the service for the mouse.
func (f *Frontend) Mouse() framework.Mouse { return &f.mouse }

func (w windowEvents) Mouse(event host.MouseEvent) {
	m := &w.mouse
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.still.Connected = m.still.Connected || event.Pressed != 0; !m.still.Connected {
		return
	}
	m.still.Buttons = m.still.Buttons&^event.Released | event.Pressed
	if len(m.changes) == maxMouseChanges {
		m.changes = slices.Delete(m.changes, 0, 1)
	}
	if len(m.changes) == 0 || m.changes[len(m.changes)-1].Buttons != m.still.Buttons {
		m.changes = append(m.changes, m.still)
	}
	last := &m.changes[len(m.changes)-1]
	last.X, last.Y, last.Wheel, last.Tilt = last.X+event.X, last.Y+event.Y, last.Wheel+event.Wheel, last.Tilt+event.Tilt
}

func (m *mouse) Next() (framework.MouseChange, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.changes) == 0 {
		return m.still, false
	}
	next := m.changes[0]
	m.changes = slices.Delete(m.changes, 0, 1)
	return next, true
}
