package pad

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/profile"
)

type options struct {
	Keyboard bool   `toml:"keyboard" doc:"The keyboard drives the first controller."`
	Keys     keyMap `toml:"keys" doc:"The keys for each control, named by their place on a US keyboard."`
}

type keyMap struct {
	Cross      keys `toml:"cross" doc:"Cross."`
	Circle     keys `toml:"circle" doc:"Circle."`
	Square     keys `toml:"square" doc:"Square."`
	Triangle   keys `toml:"triangle" doc:"Triangle."`
	Up         keys `toml:"up" doc:"Up on the directional pad."`
	Down       keys `toml:"down" doc:"Down on the directional pad."`
	Left       keys `toml:"left" doc:"Left on the directional pad."`
	Right      keys `toml:"right" doc:"Right on the directional pad."`
	L1         keys `toml:"l1" doc:"L1."`
	R1         keys `toml:"r1" doc:"R1."`
	L2         keys `toml:"l2" doc:"L2, pulled fully."`
	R2         keys `toml:"r2" doc:"R2, pulled fully."`
	L3         keys `toml:"l3" doc:"Pressing the left stick."`
	R3         keys `toml:"r3" doc:"Pressing the right stick."`
	Options    keys `toml:"options" doc:"Options."`
	TouchPad   keys `toml:"touchpad" doc:"Pressing the touch pad."`
	LeftUp     keys `toml:"left_stick_up" doc:"The left stick, up."`
	LeftDown   keys `toml:"left_stick_down" doc:"The left stick, down."`
	LeftLeft   keys `toml:"left_stick_left" doc:"The left stick, left."`
	LeftRight  keys `toml:"left_stick_right" doc:"The left stick, right."`
	RightUp    keys `toml:"right_stick_up" doc:"The right stick, up."`
	RightDown  keys `toml:"right_stick_down" doc:"The right stick, down."`
	RightLeft  keys `toml:"right_stick_left" doc:"The right stick, left."`
	RightRight keys `toml:"right_stick_right" doc:"The right stick, right."`
}

var profileOptions = framework.RegisterOptions(library, func() options {
	return options{Keyboard: true, Keys: keyMap{
		Cross: keys{"space", "x"}, Circle: keys{"c"}, Square: keys{"z"}, Triangle: keys{"v"},
		Up: keys{"up"}, Down: keys{"down"}, Left: keys{"left"}, Right: keys{"right"},
		L1: keys{"q"}, R1: keys{"e"}, L2: keys{"1"}, R2: keys{"3"}, L3: keys{"f"}, R3: keys{"h"},
		Options: keys{"enter"}, TouchPad: keys{"tab"},
		LeftUp: keys{"w"}, LeftDown: keys{"s"}, LeftLeft: keys{"a"}, LeftRight: keys{"d"},
		RightUp: keys{"i"}, RightDown: keys{"k"}, RightLeft: keys{"j"}, RightRight: keys{"l"},
	}}
})

type (
	keys    []keyName
	keyName string
)

// UnmarshalText accepts one of framework.KeyNames, in any letter case.
func (k *keyName) UnmarshalText(text []byte) error {
	known, name := framework.KeyNames(), strings.ToLower(string(text))
	if _, found := known[name]; !found {
		nearest, _ := profile.Nearest(name, slices.Sorted(maps.Keys(known)))
		return fmt.Errorf("unknown key %.40q; did you mean %q?", text, nearest)
	}
	*k = keyName(name)
	return nil
}

// A binding says what a key does: press a button, or push a stick's axis one way.
type binding struct {
	key    framework.Key
	button framework.Buttons
	axis   framework.Axis
	push   int
}

func (o options) bindings() (all []binding) {
	if !o.Keyboard {
		return nil
	}
	known, k := framework.KeyNames(), o.Keys
	bind := func(names keys, b binding) {
		for _, name := range names {
			b.key = known[string(name)]
			all = append(all, b)
		}
	}
	for button, names := range map[framework.Buttons]keys{
		framework.ButtonCross: k.Cross, framework.ButtonCircle: k.Circle, framework.ButtonSquare: k.Square, framework.ButtonTriangle: k.Triangle,
		framework.ButtonUp: k.Up, framework.ButtonDown: k.Down, framework.ButtonLeft: k.Left, framework.ButtonRight: k.Right,
		framework.ButtonL1: k.L1, framework.ButtonL2: k.L2, framework.ButtonL3: k.L3, framework.ButtonOptions: k.Options,
		framework.ButtonR1: k.R1, framework.ButtonR2: k.R2, framework.ButtonR3: k.R3, framework.ButtonTouchPad: k.TouchPad,
	} {
		bind(names, binding{button: button})
	}
	for axis, ends := range map[framework.Axis][2]keys{
		framework.LeftX: {k.LeftLeft, k.LeftRight}, framework.LeftY: {k.LeftUp, k.LeftDown},
		framework.RightX: {k.RightLeft, k.RightRight}, framework.RightY: {k.RightUp, k.RightDown},
	} {
		bind(ends[0], binding{axis: axis, push: -1})
		bind(ends[1], binding{axis: axis, push: 1})
	}
	return all
}

// applyKeys adds the held keys to a controller. Opposite pushes cancel.
func applyKeys(state *framework.PadState, keyboard framework.KeyboardState, bindings []binding) {
	var pushes [framework.AxisCount]int
	for _, b := range bindings {
		if keyboard.Held(b.key) {
			state.Buttons |= b.button
			pushes[b.axis] += b.push
		}
	}
	for axis, push := range pushes {
		if push < 0 {
			state.Axes[axis] = 0
		} else if push > 0 {
			state.Axes[axis] = 255
		}
	}
}
