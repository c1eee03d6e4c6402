package number_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/modules/libc/internal/glibc"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

func text(s string) *number.Text { return new(number.Text(s)) }

// jumble joins pieces at random, which gives as many near misses as numbers.
func jumble(r *rand.Rand, pieces string) string {
	choices := strings.Fields(pieces)
	s := ""
	for range 1 + r.IntN(6) {
		s += choices[r.IntN(len(choices))]
	}
	return s
}

func TestIntegersMatchGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		s := jumble(r, "- + 0 0 0x 0X 1 7 8 f Z 922337203685477580 1844674407370955161 5 6 ffffffff .")
		base := []int{0, 0, 2, 8, 10, 10, 16, 36}[r.IntN(8)]
		read := number.ReadInteger(text(s), base)
		signed, ok := read.Signed()
		if want, length, inRange := glibc.Strtol(s, base); signed != want || read.Len != length || ok != inRange {
			t.Fatalf("strtol(%q, %d) = %d, %d, %t; want %d, %d, %t", s, base, signed, read.Len, ok, want, length, inRange)
		}
		unsigned, ok := read.Unsigned()
		if want, _, inRange := glibc.Strtoul(s, base); unsigned != want || ok != inRange {
			t.Fatalf("strtoul(%q, %d) = %d, %t; want %d, %t", s, base, unsigned, ok, want, inRange)
		}
	}
}

func TestFloatsMatchGlibc(t *testing.T) {
	inputs := strings.Fields(`1e4932 1.2e4932 3.6e-4951 1.9e-4951 1.8e-4951 3.3621031431120935062e-4932 0x1p-16445 0x3p-16446
		1e99999999999999999999 1e-99999999999999999999 0e99999999999 4.9e-324 2.4e-324 1.7976931348623159e308 1e-40
		9007199254740993 1.00000005960464477539062500001 infinity INFINI nan(_) -nan nan( 0x.p1 0x.8 -0`)
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		inputs = append(inputs, jumble(r, "- + 0 0x 1 25 99 . . e E- p P- c inf nan 314159265358979323846"),
			fmt.Sprintf("%d.%de%d", r.Uint32(), r.Uint64(), r.IntN(700)-360))
	}
	for _, s := range inputs {
		read := number.ReadFloat(text(s))
		for _, size := range []int{32, 64} {
			got, ok := read.Float64(size)
			want, length, inRange := glibc.Strtod(s, size)
			inRange = inRange || want != 0 && !math.IsInf(want, 0) // the console accepts subnormals silently
			if math.Float64bits(got) != math.Float64bits(want) || read.Len != length || ok != inRange {
				t.Fatalf("%q in %d bits = %x, %d, %t; want %x, %d, %t", s, size, got, read.Len, ok, want, length, inRange)
			}
		}
		got, _ := read.Extended()
		if want, _ := glibc.Strtold(s); got != want {
			t.Fatalf("strtold(%q) = %x, want %x", s, got, want)
		}
	}
}
