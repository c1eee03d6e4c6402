package libc

import (
	"testing"

	"github.com/caliban-hle/caliban/framework/moduletest"
)

// These are the 44 results that the prosper project recorded on a console (console_oracle/libc.golden.tsv, 2026-10-08).
func TestConsoleRecording(t *testing.T) {
	g := newGuest(t)
	for _, c := range []struct {
		name string
		args []any
		want int
	}{
		{"strlen", []any{"hello"}, 5}, {"strlen", []any{""}, 0}, {"strlen", []any{"a,b,c"}, 5},
		{"strcmp", []any{"abc", "abc"}, 0}, {"strcmp", []any{"abc", "abd"}, -1}, {"strcmp", []any{"abd", "abc"}, 1},
		{"strcmp", []any{"a", "z"}, -25}, {"strcmp", []any{"abc", "abcd"}, -100}, {"strcmp", []any{"\x80", "a"}, 31},
		{"strncmp", []any{"abcdef", "abcxyz", 3}, 0}, {"strncmp", []any{"abcdef", "abcxyz", 4}, -20}, {"strncmp", []any{"abc", "xyz", 0}, 0},
		{"memcmp", []any{"\x01\x02\x03", "\x01\x02\x03", 3}, 0}, {"memcmp", []any{"\x01\x02\x03", "\x01\x02\x04", 3}, -1},
		{"memcmp", []any{"\x01\x02\xff", "\x01\x02\x01", 3}, 254}, {"memcmp", []any{"\x80", "\x01", 1}, 127},
	} {
		g.returns(c.want, c.name, c.args...)
	}

	hello := g.Copy([]byte("hello\x00"))
	for c, want := range map[byte]addr{'l': hello + 2, 'z': 0, 0: hello + 5} {
		equal(t, g.Call("strchr", hello, c).Addr(), want)
	}
	for text, want := range map[string]int64{"42": 42, "  -7x": -7, "": 0, "99999999999": 0x174876e7ff} {
		equal(t, g.Call("atoi", text).Int64(), want)
	}

	const nines, minus = "99999999999999999999", 1 << 64
	equal(t, g.Call("strtol", "77", nil, 10).Int64(), 77)
	for _, c := range []struct {
		name, text string
		base       int
		want       uint64
		end        addr
	}{
		{"strtol", "  -123abc", 10, minus - 123, 6}, {"strtol", "0x1F", 16, 31, 4}, {"strtol", "0x1F", 0, 31, 4},
		{"strtol", "017", 0, 15, 3}, {"strtol", "xyz", 10, 0, 0}, {"strtol", nines, 10, 1<<63 - 1, 20},
		{"strtol", "-" + nines, 10, 1 << 63, 21}, {"strtol", "10", 1, 0, 0}, {"strtol", "10", 37, 0, 0}, {"strtol", "zz", 36, 0x50f, 2},
		{"strtoul", "-1", 10, minus - 1, 2}, {"strtoul", "4000000000", 10, 0xee6b2800, 10}, {"strtoul", nines, 10, minus - 1, 20},
		{"strtoul", "10", 1, 0, 0}, {"strtoul", "10", 37, 0, 0}, {"strtoul", "+5", 10, 5, 2},
		{"strtoll", "10", 1, 0, 0}, {"strtoll", "-9223372036854775808", 10, 1 << 63, 20},
		{"strtoull", "10", 1, 0, 0}, {"strtoull", "18446744073709551615", 10, minus - 1, 20},
	} {
		text, end := g.Copy([]byte(c.text+"\x00")), moduletest.Out[addr](g.Module)
		if got := g.Call(c.name, text, end, c.base).Uint64(); got != c.want || get[addr](g, end.Addr())-text != c.end {
			t.Errorf("%+v: got %#x, ending at %d", c, got, get[addr](g, end.Addr())-text)
		}
	}
}
