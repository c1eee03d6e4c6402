package frontend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/profile"
)

// scripted is what an input script holds down.
type scripted struct {
	pads     [framework.MaxPlayers]framework.PadState
	keyboard framework.KeyboardState
}

// A change takes effect once flip flips have happened.
type change struct {
	flip  uint64
	apply func(*scripted)
}

// A control is something that a script names. It has either press or move.
type control struct {
	press func(s *scripted, down bool)
	move  func(s *scripted, value uint8)
}

var axisNames = [framework.AxisCount]string{"left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger"}

// controls returns every name that a script may use.
var controls = sync.OnceValue(func() map[string]control {
	all := make(map[string]control)
	for name, key := range framework.KeyNames() {
		all["key."+name] = control{press: func(s *scripted, down bool) { s.keyboard.Set(key, down) }}
	}
	addPad(all, "", 0)
	for player := range framework.MaxPlayers {
		addPad(all, fmt.Sprintf("p%d.", player+1), player)
	}
	return all
})

func addPad(all map[string]control, prefix string, player int) {
	// A player's controller is plugged in by the first change that names it.
	pad := func(s *scripted) *framework.PadState {
		s.pads[player].Connected = true
		return &s.pads[player]
	}
	for name, button := range framework.ButtonNames() {
		all[prefix+name] = control{press: func(s *scripted, down bool) {
			pad(s).Buttons &^= button
			if down {
				pad(s).Buttons |= button
			}
		}}
	}
	for axis, name := range axisNames {
		all[prefix+name] = control{move: func(s *scripted, value uint8) { pad(s).Axes[axis] = value }}
	}
}

// maxScriptSize is hours of a stick that moves in every frame.
const maxScriptSize = 16 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// loadScript returns a script's changes in the order in which they happen.
func loadScript(path string) ([]change, error) {
	text, err := profile.ReadText(path, maxScriptSize)
	if err != nil {
		return nil, fmt.Errorf("input script %s: %w", path, err)
	}
	return parseScript(path, string(text))
}

func parseScript(path, text string) ([]change, error) {
	known := controls()
	var changes []change
	number := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		parsed, err := parseLine(strings.Fields(line), known)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		changes = append(changes, parsed...)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.flip, b.flip) })
	return changes, nil
}

func parseLine(words []string, known map[string]control) ([]change, error) {
	if len(words) == 0 {
		return nil, nil
	}
	flip, err := strconv.ParseUint(words[0], 10, 64)
	if err != nil || len(words) == 1 {
		return nil, fmt.Errorf(`want a flip count and a change, as in "10 +cross", not %.40q`, strings.Join(words, " "))
	}
	var changes []change
	for _, word := range words[1:] {
		apply, err := parseChange(word, known)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{flip, apply})
	}
	return changes, nil
}

func parseChange(word string, known map[string]control) (func(*scripted), error) {
	name, number, assigns := strings.Cut(word, "=")
	down := word[0] == '+'
	signed := down || word[0] == '-'
	if signed {
		name = name[1:]
	}
	c, ok := known[strings.ToLower(name)]
	switch {
	case !ok:
		fitting := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(other string) bool { return assigns != (known[other].move != nil) })
		nearest, _ := profile.Nearest(name, fitting)
		return nil, fmt.Errorf("unknown control %.40q; did you mean %q?", name, nearest)
	case c.press != nil && signed && !assigns:
		return func(s *scripted) { c.press(s, down) }, nil
	case c.press != nil:
		return nil, fmt.Errorf("%.40q: write +%s to press it or -%[2]s to release it", word, name)
	}
	value, err := strconv.ParseUint(number, 10, 8)
	if err != nil || signed {
		return nil, fmt.Errorf("%.40q: write %s=N, with N from 0 to 255", word, name)
	}
	return func(s *scripted) { c.move(s, uint8(value)) }, nil
}
