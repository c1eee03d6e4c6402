package scanf_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/modules/libc/internal/glibc"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/scanf"
)

// memory takes offsets for addresses.
type memory struct {
	words []uint64
	data  []byte
}

func (m *memory) Store(addr uint64, data []byte) { copy(m.data[addr:], data) }
func (m *memory) Word() uint64 {
	first := m.words[0]
	m.words = m.words[1:]
	return first
}

func scan(text, format string, options scanf.Options, size int, words ...uint64) (int, []byte) {
	m := &memory{words, bytes.Repeat([]byte{'.'}, size)}
	return scanf.Scan(new(number.Text(text)), []byte(format), m, options), m.data
}

func TestMatchesGlibc(t *testing.T) {
	directives := strings.Split("%d|%i|%u|%o|%x|%hhd|%hu|%ld|%llx|%3d|%*d|%f|%lf|%Lf|%4g|%s|%2s|%*s|%c|%[a-f0-4]|%[^ ,]|%3[]x-]|%n|%hn|,| |%%|x", "|")
	tokens := []string{"12", "-7", "+3", "017", "0x1F", "99999999999999999999", "2.5", "-1e3", ".125", "abc", "]-x", ",", "%", "-", " ", "\t\n"}
	r := rand.New(rand.NewPCG(4, 4))
	for range 30000 {
		var format, text string
		for range 1 + r.IntN(4) {
			format += directives[r.IntN(len(directives))]
		}
		for range r.IntN(5) {
			text += tokens[r.IntN(len(tokens))] + " "[:r.IntN(2)]
		}
		n, got := scan(text, format, scanf.Options{}, 512, 0, 128, 256, 384)
		want := bytes.Repeat([]byte{'.'}, 512)
		if wantN := glibc.Sscanf(text, format, want); n != wantN || !bytes.Equal(got, want) {
			shorten := strings.NewReplacer("........", "").Replace
			t.Fatalf("sscanf(%q, %q) = %d, %q; want %d, %q", text, format, n, shorten(string(got)), wantN, shorten(string(want)))
		}
	}
}

func TestVariants(t *testing.T) {
	for _, c := range []struct {
		text, format string
		options      scanf.Options
		words        []uint64
		n            int
		want         string
	}{
		{"a b", "%2$s %1$s", scanf.Options{}, []uint64{0, 4}, 2, "b\x00..a\x00.."},
		{"é€", "%ls", scanf.Options{}, []uint64{0}, 1, "\xe9\x00\xac\x20\x00\x00.."},
		{"é€x", "%2ls%hhn", scanf.Options{Wide: true}, []uint64{0, 7}, 1, "\xe9\x00\xac\x20\x00\x00.\x02"},
		{"ab cdef", "%s %s", scanf.Options{Checked: true}, []uint64{0, 3, 4, 4}, 1, "ab\x00.\x00..."},
		{"1f", "%p", scanf.Options{}, []uint64{0}, 1, "\x1f\x00\x00\x00\x00\x00\x00\x00"},
		{"1", "%y", scanf.Options{}, nil, 0, "........"},
		{"a", "%[a", scanf.Options{}, nil, 0, "........"},
	} {
		if n, got := scan(c.text, c.format, c.options, 8, c.words...); n != c.n || string(got) != c.want {
			t.Errorf("sscanf(%q, %q) = %d, %q; want %d, %q", c.text, c.format, n, got, c.n, c.want)
		}
	}
}
