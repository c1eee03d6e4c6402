package keyboard

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

func start(t *testing.T) (*mt.Module, *mt.Input, uint32) {
	in, withInput := mt.NewInput()
	m := mt.New(t, "libSceKeyboard", withInput)
	m.Returns(0, "sceKeyboardInit")
	m.Returns(0x80da0001, "sceKeyboardOpen", fw.Player(0).User(), 1, 0, nil)
	return m, in, m.Call("sceKeyboardOpen", fw.Player(0).User(), 0, 0, nil).Uint32()
}

func TestHeldKeysKeepTheirPlaces(t *testing.T) {
	m, in, h := start(t)
	out := mt.Out[[24]uint32](m)
	in.Keys.CapsLock = true
	in.Keys.Set(0xe5, true) // right shift
	for _, step := range []struct {
		press, release fw.Key
		length         uint32
		places         [2]uint32
	}{{9, 0, 1, [2]uint32{9}}, {4, 0, 2, [2]uint32{4<<16 | 9}}, {5, 9, 3, [2]uint32{4 << 16, 5}}, {6, 5, 2, [2]uint32{4<<16 | 6}}} {
		in.Keys.Set(step.press, true)
		in.Keys.Set(step.release, false)
		m.Returns(0, "sceKeyboardReadState", h, out)
		got := mt.Get(m, out)
		if want := [24]uint32{got[0], got[1], 4: 1, step.length, 2, 0x20, step.places[0], step.places[1]}; got != want {
			t.Errorf("got %x, want %x", got, want)
		}
	}

	second := m.Call("sceKeyboardOpen", fw.Player(0).User(), 0, 1, nil).Uint32()
	if m.Returns(1, "sceKeyboardRead", second, out, 1); mt.Get(m, out)[4] != 0 {
		t.Error("a second keyboard is connected")
	}
	m.Returns(0x80da0001, "sceKeyboardRead", h, out, 17)
	m.Returns(0, "sceKeyboardClose", h)
	m.Returns(0x80da0003, "sceKeyboardReadState", h, out)
}

func TestCharacters(t *testing.T) {
	m, _, h := start(t)
	keys := fw.KeyNames()
	for _, c := range []struct {
		key              string
		locks, modifiers int
		want             string
	}{
		{"a", 0, 0, "a"}, {"z", 2, 0, "Z"}, {"z", 2, 0x20, "z"}, {"2", 2, 0, "2"}, {"2", 0, 2, "@"},
		{"slash", 0, 2, "?"}, {"backslash", 0, 0, `\`}, {"kp_period", 1, 0, "."}, {"kp_plus", 0, 0, "+"},
	} {
		m.Writes(20, "\x01\x00\x00\x00\x01\x00\x00\x00"+c.want, "sceKeyboardGetKey2Char", h, 0, c.locks, c.modifiers, keys[c.key])
	}
	m.Writes(20, "", "sceKeyboardGetKey2Char", h, 0, 0, 0, keys["kp_5"])
	m.Writes(20, "", "sceKeyboardGetKey2Char", h, 0, 0, 0, keys["f1"])
}
