package framework

import (
	"fmt"
	"strings"
)

// A Key is a USB HID usage. It names a position on the keyboard, whatever the layout.
type Key uint8

// KeyboardState is the set of held keys, and the locks.
type KeyboardState struct {
	Keys              [32]uint8 // a bit for each Key
	NumLock, CapsLock bool
}

// Held reports whether the key is down.
func (s *KeyboardState) Held(key Key) bool { return s.Keys[key/8]&(1<<(key%8)) != 0 }

// Set presses or releases the key.
func (s *KeyboardState) Set(key Key, held bool) {
	s.Keys[key/8] &^= 1 << (key % 8)
	if held {
		s.Keys[key/8] |= 1 << (key % 8)
	}
}

// KeyNames returns the keys by the names that profiles and input scripts use, which follow the US layout.
func KeyNames() map[string]Key {
	// Runs of consecutive usages, from the USB HID Usage Tables' keyboard page.
	runs := map[Key]string{
		0x04: "a b c d e f g h i j k l m n o p q r s t u v w x y z 1 2 3 4 5 6 7 8 9 0 " +
			"enter escape backspace tab space minus equals left_bracket right_bracket backslash",
		0x33: "semicolon apostrophe grave comma period slash caps_lock",
		0x46: "print_screen scroll_lock pause insert home page_up delete end page_down right left down up " +
			"num_lock kp_divide kp_multiply kp_minus kp_plus kp_enter kp_1 kp_2 kp_3 kp_4 kp_5 kp_6 kp_7 kp_8 kp_9 kp_0 kp_period",
		0xe0: "left_ctrl left_shift left_alt left_gui right_ctrl right_shift right_alt right_gui",
	}
	names := make(map[string]Key)
	for first, run := range runs {
		for i, name := range strings.Fields(run) {
			names[name] = first + Key(i)
		}
	}
	for i := range Key(12) {
		names[fmt.Sprint("f", i+1)] = 0x3a + i
	}
	return names
}
