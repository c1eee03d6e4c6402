package printf_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/caliban-hle/caliban/modules/libc/internal/glibc"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/printf"
)

// arguments keeps a queue for each kind, as the registers do. A string's address is its index plus one.
type arguments struct {
	words    []uint64
	doubles  []float64
	extended []number.Extended
	strings  []string
	stored   []byte
}

func argumentsOf(values ...any) *arguments {
	a := new(arguments)
	for _, v := range values {
		switch v := v.(type) {
		case int:
			a.words = append(a.words, uint64(v))
		case uint64:
			a.words = append(a.words, v)
		case float64:
			a.doubles = append(a.doubles, v)
		case number.Extended:
			a.extended = append(a.extended, v)
		case string:
			a.strings = append(a.strings, v)
			a.words = append(a.words, uint64(len(a.strings)))
		}
	}
	return a
}

func pop[T any](queue *[]T) T {
	first := (*queue)[0]
	*queue = (*queue)[1:]
	return first
}

func (a *arguments) Word() uint64                { return pop(&a.words) }
func (a *arguments) Double() float64             { return pop(&a.doubles) }
func (a *arguments) LongDouble() number.Extended { return pop(&a.extended) }
func (a *arguments) Store(_ uint64, data []byte) { a.stored = append(a.stored, data...) }
func (a *arguments) String(addr uint64, limit int) []byte {
	s := a.strings[addr-1]
	return []byte(s[:min(limit, len(s))])
}

func (a *arguments) WideString(addr uint64, limit int) []uint16 {
	s := utf16.Encode([]rune(a.strings[addr-1]))
	return s[:min(limit, len(s))]
}

func expect(t *testing.T, want, format string, values ...any) {
	t.Helper()
	var out strings.Builder
	n, err := new(printf.Printer).Print(&out, []byte(format), argumentsOf(values...))
	if out.String() != want || n != len(want) || err != nil {
		t.Fatalf("%q of %#v = %q, %d, %v; want %q", format, values, out.String(), n, err, want)
	}
}

func randomFormat(r *rand.Rand, conversions string) string {
	format := "%"
	for _, flag := range "-+ #0" {
		if r.IntN(4) == 0 {
			format += string(flag)
		}
	}
	if r.IntN(2) == 0 {
		format += fmt.Sprint(1 + r.IntN(30))
	}
	if r.IntN(3) > 0 {
		format += fmt.Sprint(".", r.IntN(1+r.IntN(40)))
	}
	choices := strings.Fields(conversions)
	return format + choices[r.IntN(len(choices))]
}

func TestMatchesGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	special := []float64{0, math.Copysign(0, -1), 0.5, 1.5, 2.5, 0.0001, 0.00009999995, 1e6, 1e22, math.MaxFloat64, math.Inf(-1), math.NaN()}
	for i := range 20000 {
		format, word := randomFormat(r, "d i u o x X hhd hhu hd hx ld lu llo jd zx td"), uint64(int64(r.Uint64())>>r.IntN(70))
		expect(t, glibc.Sprintf(format, word), format, word)

		x := [...]float64{special[r.IntN(len(special))], math.Ldexp(r.NormFloat64(), r.IntN(2000)-1000), float64(r.IntN(1e6)) / 64}[i%3]
		format = randomFormat(r, "f F e E g G a A lf")
		expect(t, glibc.Sprintf(format, x), format, x)

		if i%10 == 0 {
			long := number.Extended{Significand: r.Uint64() | 1<<63, SignExponent: uint16(16383 - 200 + r.IntN(400) + r.IntN(2)<<15)}
			format = randomFormat(r, "Lf Le Lg LG")
			expect(t, glibc.Sprintf(format, long), format, long)
		}
	}
	for _, long := range []number.Extended{{}, {Significand: 1}, {Significand: 1 << 63, SignExponent: 0xffff}, {Significand: math.MaxUint64, SignExponent: 0x7ffe}} {
		expect(t, glibc.Sprintf("%.25Lg", long), "%.25Lg", long)
	}
}

// The values are those that AnyPS5's docs/dev/debt/libc.md reports from consoles and their libraries.
func TestWhereTheConsoleDiffersFromGlibc(t *testing.T) {
	expect(t, "1f 0 |     |  01f", "%#p %p |%5.0p|%05.3p", 0x1f, 0, 0, 0x1f)
	expect(t, "   %y %z %'d 7", "%5y %hhz %'d %d", 7)
	expect(t, "0x1p-1074", "%a", math.SmallestNonzeroFloat64)
	expect(t, "0x1.999999999999999ap-4", "%La", number.Extended{Significand: 0xcccccccccccccccd, SignExponent: 0x3ffb})
	expect(t, "\xed\xa0\xbd\xed\xb8\x80", "%ls", "😀")
}

func TestStringsStarsAndPositions(t *testing.T) {
	expect(t, "[  ab|ab  |a|x|100%]", "[%4s|%-4s|%.1s|%c|100%%]", "ab", "ab", "ab", int('x'))
	expect(t, "(null)", "%s", 0)
	expect(t, "é|é€|€", "%.4ls|%S|%lc", "é€", "é€", 0x20ac)
	expect(t, "7   |1.500000|  1.50", "%*d|%.*f|%*.*f", -4, 7, -1, 1.5, 6, 2, 1.5)
	expect(t, "b  2.5 a b", "%4$s %2$*3$.1f %1$s %4$s", "a", 2.5, 4, "b")
	expect(t, "1."+strings.Repeat("0", 70000)+"e+00", "%.70000e", 1.0)

	args := argumentsOf(1, 1)
	if _, err := new(printf.Printer).Print(io.Discard, []byte("abc%hn.%hhn"), args); err != nil || string(args.stored) != "\x03\x00\x04" {
		t.Errorf("%%n stored %q, %v", args.stored, err)
	}
}

func TestWideCallsCountCharacters(t *testing.T) {
	var out strings.Builder
	p := printf.Printer{Options: printf.Options{Wide: true}}
	n, err := p.Print(&out, []byte("€%3.2s%3ls"), argumentsOf("ééé", "€"))
	if want := "€ éé  €"; out.String() != want || n != 7 || err != nil {
		t.Errorf("got %q, %d, %v; want %q", out.String(), n, err, want)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		options printf.Options
		format  string
		arg     any
		want    error
	}{
		{printf.Options{}, "%99999999999999999999d", 1, printf.ErrOverflow},
		{printf.Options{Wide: true}, "%s", "\xff", printf.ErrEncoding},
		{printf.Options{Checked: true}, "%n", 1, printf.ErrForbidden},
		{printf.Options{Checked: true}, "%s", 0, printf.ErrForbidden},
	} {
		p := printf.Printer{Options: c.options}
		if _, err := p.Print(io.Discard, []byte(c.format), argumentsOf(c.arg)); !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.format, err, c.want)
		}
	}
}
