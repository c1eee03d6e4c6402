package bisect

import (
	"fmt"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework/profile"
)

func TestFindsEverySingleAndPair(t *testing.T) {
	var changes []Change
	for i := range 16 {
		changes = append(changes, Change{Bad: fmt.Sprint(i)})
	}
	for i := range changes {
		for j := range i + 1 {
			want := slices.Compact([]string{changes[i].Bad, changes[j].Bad})
			runs := 0
			found, err := Find(changes, func(applied []Change) (bool, error) {
				runs++
				has := func(s string) bool { return slices.ContainsFunc(applied, func(c Change) bool { return c.Bad == s }) }
				return has(changes[i].Bad) && has(changes[j].Bad), nil
			})
			var got []string
			for _, change := range found {
				got = append(got, change.Bad)
			}
			if err != nil || !slices.Equal(got, want) || runs > 5*len(want) {
				t.Errorf("got %v, %v in %d runs; want %v", got, err, runs, want)
			}
		}
	}
}

func TestBetween(t *testing.T) {
	setting := func(value any, key ...string) profile.Setting { return profile.Setting{Key: key, Value: value} }
	space := Between([]profile.Setting{
		setting("stop", "missing"),
		setting("hle", "modules", "libc", "exports", "puts", "mode"),
	}, []profile.Setting{
		setting("stop", "missing"),
		setting(int64(1), "modules", "libc", "exports", "puts", "return"),
		setting("plugin", "modules", "libFoo", "mode"),
		setting("/foo", "modules", "libFoo", "plugin"),
		setting("90", "patches", "skip", "new"),
		setting("cc", "patches", "skip", "old"),
	})
	if len(space.Changes) != 3 {
		t.Fatalf("changes: %v", space.Changes)
	}
	want := []string{`missing="stop"`, `modules.libFoo.plugin="/foo"`, `modules.libc.exports.puts={ return = 1 }`, `patches.skip={ new = "90", old = "cc" }`}
	if got := space.Sets(space.Changes[1:]); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
