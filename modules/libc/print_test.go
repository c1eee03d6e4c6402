package libc

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

// textFor spells s as the function of that name takes it.
func textFor(name, s string) []byte {
	if strings.Contains(name, "w") {
		return wideBytes(s)
	}
	return []byte(s + "\x00")
}

func TestEveryPrintf(t *testing.T) {
	g := newGuest(t)
	const format, want = "%d %s %.1f\n", "-7 x 2.5\n"
	out, buffer, x := g.standard("__stdoutp"), g.Alloc(20), g.Copy([]byte("x\x00"))
	for names, fixed := range map[string][]any{
		"printf printf_s wprintf": nil, "fprintf fprintf_s fwprintf": {out}, "sprintf asprintf": {buffer},
		"snprintf snprintf_s sprintf_s swprintf swprintf_s snwprintf_s": {buffer, 10},
	} {
		for name := range strings.FieldsSeq(names) {
			for prefix, rest := range map[string][]any{"": {-7, x, 2.5}, "v": {g.vaList(1<<32-7, uint64(x), math.Float64bits(2.5))}} {
				clear(g.Bytes(buffer, 20))
				before := g.Stdout()
				g.returns(len(want), prefix+name, slices.Concat(fixed, []any{textFor(name, format)}, rest)...)
				switch {
				case name == "asprintf":
					g.holds(get[addr](g, buffer), want)
				case name[0] != 's':
					equal(t, g.Stdout(), before+want)
				case strings.Contains(name, "w"):
					g.holdsWide(buffer, want)
				default:
					g.holds(buffer, want)
				}
			}
		}
	}
}

func TestPrintfBounds(t *testing.T) {
	g := newGuest(t)
	buffer := g.Alloc(8)
	g.returns(100000, "snprintf", nil, 0, "%100000d", 1)
	g.returns(9, "snprintf", buffer, 8, "%s", "123456789")
	g.holds(buffer, "1234567")
	g.returns(2, "snprintf", buffer, -1, "ab")
	g.fails(-1, framework.EOVERFLOW, "swprintf", buffer, 4, wideBytes("é€%ls"), wideBytes("ßx"))
	g.holdsWide(buffer, "é€ß")
	g.fails(-1, framework.EOVERFLOW, "sprintf_s", buffer, 8, "12345678")
	g.holds(buffer, "")
	g.fails(-1, framework.EINVAL, "snprintf_s", buffer, 8, "a%n", buffer)
	g.holds(buffer, "")

	// A precision keeps %s from reading past the end of its mapping.
	page := g.Map(memory.Read, []byte(strings.Repeat("z", memory.PageSize-1)))
	g.returns(3, "sprintf", buffer, "%.3s", page+memory.PageSize-4)

	// The ninth double, the sixth integer and the long double are on the stack.
	g.Call("printf", "%g %g %g %g %g %g %g %g %g %d %d %d %d %d %d %Lg\n", 1., 2., 3., 4., 5., 6., 7., 8., 9., 1, 2, 3, 4, 5, 6, uint64(3<<62), 0xbfff)
	equal(t, g.Stdout(), "1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 -1.5\n")
}

func TestEveryScanf(t *testing.T) {
	g := newGuest(t, withInput(strings.Repeat("12 ab ", 10)+"x", io.Discard))
	in := g.standard("__stdinp")
	for name := range strings.FieldsSeq("scanf wscanf fscanf fscanf_s fwscanf sscanf sscanf_s swscanf swscanf_s") {
		var fixed []any
		if name[0] == 'f' {
			fixed = []any{in}
		} else if name[0] == 's' && name != "scanf" {
			fixed = []any{textFor(name, "12 ab")}
		}
		for _, prefix := range []string{"", "v"} {
			number, word := g.Alloc(2), g.Alloc(3)
			rest := []any{number, word, 3}
			if prefix == "v" {
				rest = []any{g.vaList(uint64(number), uint64(word), 3)}
			}
			g.returns(2, prefix+name, slices.Concat(fixed, []any{textFor(name, "%hd%s")}, rest)...)
			equal(t, get[int16](g, number), 12)
			g.holds(word, "ab")
		}
	}
	g.returns(0, "scanf", "%d", moduletest.Unmapped)
	g.returns('x', "getchar")
	g.returns(-1, "scanf", "%d", moduletest.Unmapped)
}
