package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/framework/resolve"
)

// Each offer is "source library name", and a title's may end in "constant".
var offers = []string{
	"hle libc both", "title libc both",
	"hle libc placeholder", "title libc placeholder constant",
	"hle libc ours", "title libc theirs", "title libc lonely constant",
	"hle libkernel moved", "title libc moved constant",
	"hle libkernel semaWait", "plugin libkernel semaWait", "hle libkernel semaPoll", "hle libkernel sleep",
	"title libgame sleep",
}

func init() {
	for _, offer := range offers {
		if f := strings.Fields(offer); f[0] == "hle" {
			framework.Register(f[1], func(framework.Host) (int, error) { return 0, nil }, framework.Stub[int](f[2], 0, "a test"))
		}
	}
	framework.Alias("libc", "libSceLibcInternal")
}

func newResolver(t *testing.T, sets []string) *resolve.Resolver[string] {
	t.Helper()
	p, err := profile.Load(profile.Sources{Sets: append(sets, "modules.libkernel.plugin=/plugin"), Libraries: framework.Libraries()})
	if err != nil {
		t.Fatal(err)
	}
	r := resolve.New[string](p)
	for _, offer := range offers {
		f := strings.Fields(offer)
		r.Add(resolve.Offer[string]{
			Source: resolve.Source(f[0]), Library: f[1], NID: nid.Of(f[2]), Name: f[2], File: f[1] + ".prx",
			Constant: func() bool { return len(f) > 3 }, Value: f[0] + " " + f[1],
		})
	}
	return r
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ why, sets, library, name, want string }{
		{"auto prefers the title", "", "libc", "both", "title libc"},
		{"auto falls back on ours", "", "libc", "ours", "hle libc"},
		{"a constant yields", "", "libc", "placeholder", "hle libc"},
		{"a constant yields to another library's", "", "libc", "moved", "hle libkernel"},
		{"a constant with no rival stays", "", "libc", "lonely", "title libc"},
		{"title keeps a constant", "libc.mode=title", "libc", "placeholder", "title libc"},
		{"title never falls back", "libc.mode=title", "libc", "ours", "missing"},
		{"hle", "libc.mode=hle", "libc", "both", "hle libc"},
		{"hle never falls back", "libc.mode=hle", "libc", "theirs", "missing"},
		{"an alias is ours", "", "libSceLibcInternal", "both", "hle libc"},
		{"an alias shares the mode", "libSceLibcInternal.mode=stub", "libc", "both", "stub 0"},
		{"letter case", "LIBC.mode=off", "Libc", "both", "missing"},
		{"by NID alone", "", "libOther", "ours", "hle libc"},
		{"by NID alone, ours first", "", "libOther", "sleep", "hle libkernel"},
		{"by NID alone, the title's", "", "libOther", "theirs", "title libc"},
		{"the importer's off holds", "libOther.mode=off", "libOther", "ours", "missing"},
		{"the provider's off holds", "libc.mode=off", "libOther", "ours", "missing"},
		{"the provider's off holds against hle", "libc.mode=off libOther.mode=hle", "libOther", "ours", "missing"},
		{"the provider's override holds", "libc.exports.ours.return=3", "libOther", "ours", "stub 3"},
		{"stub needs no provider", "libOther.mode=stub", "libOther", "unheard", "stub 0"},
		{"an export overrides its library", "libc.mode=off libc.exports.both.mode=hle", "libc", "both", "hle libc"},
		{"a plugin comes first", "libkernel.mode=plugin", "libkernel", "semaWait", "plugin libkernel"},
		{"what a plugin lacks stays built in", "libkernel.mode=plugin", "libkernel", "sleep", "hle libkernel"},
		{"a plugin is used only when asked", "", "libkernel", "semaWait", "hle libkernel"},
		{"a family", "libkernel.exports.sema*.mode=plugin", "libkernel", "semaWait", "plugin libkernel"},
		{"a family is never mixed", "libkernel.exports.sema*.mode=plugin", "libkernel", "semaPoll", "missing"},
		{"nobody", "", "libc", "unheard", "missing"},
	} {
		var sets []string
		for set := range strings.FieldsSeq(c.sets) {
			sets = append(sets, "modules."+set)
		}
		d := newResolver(t, sets).Resolve(resolve.Import{Library: c.library, NID: nid.Of(c.name), File: "eboot.bin"})
		got := string(d.Source)
		if d.Offer != nil {
			got = d.Offer.Value
		} else if d.Source == resolve.Stub {
			got = fmt.Sprint("stub ", d.Rule.Return)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func TestFileNeverImportsFromItself(t *testing.T) {
	d := newResolver(t, nil).Resolve(resolve.Import{Library: "libSceLibcInternal", NID: nid.Of("theirs"), File: "libc.prx"})
	if d.Source != resolve.Missing {
		t.Errorf("got %s, want missing", d.Source)
	}
}
