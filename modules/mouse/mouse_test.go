package mouse

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

type fake struct {
	connected bool
	changes   []fw.MouseChange
}

func (f *fake) Next() (c fw.MouseChange, changed bool) {
	if changed = len(f.changes) > 0; changed {
		c, f.changes = f.changes[0], f.changes[1:]
	}
	c.Connected = f.connected
	return c, changed
}

func TestMouse(t *testing.T) {
	host := new(fake)
	m := mt.New(t, library, mt.With[fw.Mouse](host))
	m.Returns(0, "sceMouseInit")
	h, second := m.Call("sceMouseOpen", 0x10000000, 0, 0, nil).Int32(), m.Call("sceMouseOpen", 0x10000000, 0, 1, nil).Int32()
	m.Returns(0x80df0004, "sceMouseOpen", 0x10000000, 0, 0, nil)
	m.Returns(0x80df0001, "sceMouseOpen", 0x10000000, 0, 2, nil)
	out := mt.Out[[2][10]int32](m)
	reads := func(h int32, want ...[8]int32) {
		t.Helper()
		m.Returns(uint32(len(want)), "sceMouseRead", h, out, 2)
		for i := range want {
			if got := mt.Get(m, out)[i]; [8]int32(got[2:]) != want[i] {
				t.Errorf("sample %d is %v, want %v after the time", i, got, want[i])
			}
		}
	}
	reads(h, [8]int32{})
	host.connected, host.changes = true, []fw.MouseChange{{X: 1, Y: -2, Wheel: 3, Tilt: 4, Buttons: 2}, {}, {X: 5}}
	reads(second, [8]int32{})
	reads(h, [8]int32{1, 2, 1, -2, 3, 4}, [8]int32{1})
	reads(h, [8]int32{1, 0, 5})
	reads(h)
	m.Returns(0x80df0001, "sceMouseRead", h, mt.Unmapped, 1)
	m.Returns(0, "sceMouseClose", h)
	m.Returns(0x80df0003, "sceMouseRead", h, out, 1)
}
