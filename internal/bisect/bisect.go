// Package bisect finds the settings that make the difference between a profile that works and one that does not.
package bisect

import (
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/framework/profile"
)

// A Change is one key on which two profiles disagree. Each side is KEY=VALUE, or empty where the key is not set.
type Change struct {
	Key       profile.Key
	Good, Bad string
}

// A Space holds every profile between a good one and a bad one.
type Space struct {
	common  []string
	Changes []Change
}

// Between returns the space between two profiles' settings.
func Between(good, bad []profile.Setting) Space {
	byKey := map[string]Change{}
	for _, s := range wholes(good) {
		byKey[s.Key.String()] = Change{Key: s.Key, Good: s.String()}
	}
	for _, s := range wholes(bad) {
		byKey[s.Key.String()] = Change{s.Key, byKey[s.Key.String()].Good, s.String()}
	}
	var space Space
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		change := byKey[key]
		// Naming a plugin does nothing until a mode asks for it, and that mode is an error without it.
		namesPlugin := len(change.Key) == 3 && change.Key[2] == "plugin" && (change.Good == "" || change.Bad == "")
		switch {
		case change.Good == change.Bad:
			space.common = append(space.common, change.Good)
		case namesPlugin:
			space.common = append(space.common, change.Good+change.Bad)
		default:
			space.Changes = append(space.Changes, change)
		}
	}
	return space
}

// wholes makes one setting of each export's override and of each patch, since their parts mean nothing alone.
func wholes(settings []profile.Setting) []profile.Setting {
	var out []profile.Setting
	for _, s := range settings {
		last := len(s.Key) - 1
		isOverride := len(s.Key) == 5 && s.Key[0] == "modules" && s.Key[2] == "exports"
		isPatch := len(s.Key) == 3 && s.Key[0] == "patches"
		switch {
		case !isOverride && !isPatch:
			out = append(out, s)
		case len(out) > 0 && slices.Equal(out[len(out)-1].Key, s.Key[:last]): // settings are sorted by key
			out[len(out)-1].Value.(map[string]any)[s.Key[last]] = s.Value
		default:
			out = append(out, profile.Setting{Key: s.Key[:last], Value: map[string]any{s.Key[last]: s.Value}})
		}
	}
	return out
}

// Sets returns the good profile with some changes applied, as arguments for --set.
func (s Space) Sets(applied []Change) []string {
	sets := slices.Clone(s.common)
	for _, change := range s.Changes {
		set := change.Good
		if slices.ContainsFunc(applied, func(c Change) bool { return slices.Equal(c.Key, change.Key) }) {
			set = change.Bad
		}
		if set != "" {
			sets = append(sets, set)
		}
	}
	return sets
}

// Find returns the few changes that are bad together, given that all of them are and that none is good.
// Each takes one binary search, so two settings that fail only as a pair are both found.
func Find(changes []Change, isBad func(applied []Change) (bool, error)) ([]Change, error) {
	var found []Change
	for len(changes) > 0 {
		good, bad := 0, len(changes) // lengths of prefixes, each taken together with what is found
		for bad-good > 1 {
			middle := (good + bad) / 2
			failed, err := isBad(slices.Concat(found, changes[:middle]))
			if err != nil {
				return nil, err
			}
			if failed {
				bad = middle
			} else {
				good = middle
			}
		}
		found, changes = append(found, changes[good]), changes[:good]
		if len(changes) == 0 {
			break
		}
		if enough, err := isBad(found); enough || err != nil {
			return found, err
		}
	}
	return found, nil
}
