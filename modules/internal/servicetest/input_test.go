package servicetest

import (
	"slices"
	"testing"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/keyboard"
)

func TestImeKeyboard(t *testing.T) {
	input, withInput := mt.NewInput()
	c := open(t, "libSceIme", withInput, mt.With[fw.Clock](fixedClock(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))))
	var events [][]byte
	handler := c.Callback(func(t *fw.Thread) {
		events = append(events, pack(t.Arg(0), slices.Clone(t.Readable(fw.Addr(t.Arg(1)), 40))))
	})
	const argument, a, shift = uint64(0xda7a), 4, 0xe1
	key := func(id uint64, code, character uint16, state int32) []byte {
		return pack(argument, id, code, character, []int32{state, 4, user, 1, 0}, y2k)
	}
	c.is(0x80bc0002, "Update", handler)
	c.ok("KeyboardOpen", user, pack(8, argument, handler, 8))
	c.is(0x80bc0001, "KeyboardOpen", user, pack(8, argument, handler, 8))
	gives(c, [6]int32{user, 1}, "KeyboardGetResourceId", user)
	gives(c, [9]int32{user, 0, 4, 0, 0, 1}, "KeyboardGetInfo", 1)

	input.Keys.Set(a, true)
	input.Keys.Set(shift, true)
	c.ok("Update", handler)
	c.ok("Update", handler)
	input.Keys.Set(a, false)
	c.ok("Update", handler)
	equal(t, "the events", events, [][]byte{
		pack(argument, uint64(0x100), int32(user), int32(1), 24), key(0x101, a, 'A', 0x203), key(0x101, shift, 0, 0x201), key(0x102, a, 'A', 0x203),
	})
	c.ok("KeyboardClose", user)
	c.is(0x80bc0002, "KeyboardClose", user)
}
