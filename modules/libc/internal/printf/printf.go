// Package printf formats text as the console's printf family does.
package printf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

// Args is the variadic arguments of a call, and the memory that they point to.
type Args interface {
	Word() uint64
	Double() float64
	LongDouble() number.Extended

	// String returns the characters at addr before a terminator, reading at most limit.
	String(addr uint64, limit int) []byte
	// WideString is String for wide characters.
	WideString(addr uint64, limit int) []uint16
	// Store copies data to addr.
	Store(addr uint64, data []byte)
}

// Errors of Print, besides the writer's.
var (
	ErrOverflow  = errors.New("the result is longer than an int can count")
	ErrEncoding  = errors.New("a string is not valid multibyte text")
	ErrForbidden = errors.New("%n or a null string in a bounds-checked call")
)

// Options select a member of the family.
type Options struct {
	// Wide counts widths, precisions and the result in wide characters. The
	// format and the output are multibyte text all the same.
	Wide bool
	// Checked refuses %n and null strings, as the _s functions do.
	Checked bool
}

// spillSize bounds the output that is held back, however wide a field is.
const spillSize = 32 << 10

// A Printer holds buffers for reuse. The zero value is ready.
type Printer struct {
	Options
	out        io.Writer
	args       Args
	format     []byte
	positional []value
	count      int
	err        error

	pending, scratch []byte
}

// Print formats to out, in one write unless the result is long, and returns its length.
func (p *Printer) Print(out io.Writer, format []byte, args Args) (int, error) {
	p.out, p.args, p.format = out, args, format
	p.positional, p.count, p.err, p.pending = nil, 0, nil, p.pending[:0]
	for p.err == nil {
		i := bytes.IndexByte(format, '%')
		if i < 0 {
			p.write(format)
			break
		}
		p.write(format[:i])
		var s spec
		format = s.cut(format[i+1:])
		p.convert(&s)
	}
	p.spill()
	return p.count, p.err
}

func (p *Printer) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *Printer) spill() {
	if len(p.pending) == 0 {
		return
	}
	if _, err := p.out.Write(p.pending); err != nil {
		p.fail(err)
	}
	p.pending = p.pending[:0]
}

// measure returns the length of text in the characters that this call counts.
func (p *Printer) measure(text []byte) int {
	if !p.Wide {
		return len(text)
	}
	n := 0
	for _, b := range text {
		if wide.Begins(b) {
			n++
		}
	}
	return n
}

// reserve reports whether n more characters may be written.
func (p *Printer) reserve(n int) bool {
	if p.count+n > math.MaxInt32 {
		p.fail(ErrOverflow)
	}
	return p.err == nil
}

func (p *Printer) write(text []byte) {
	if n := p.measure(text); len(text) > 0 && p.reserve(n) {
		p.count += n
		if p.pending = append(p.pending, text...); len(p.pending) >= spillSize {
			p.spill()
		}
	}
}

var (
	spaces = bytes.Repeat([]byte{' '}, 256)
	zeros  = bytes.Repeat([]byte{'0'}, 256)
)

func (p *Printer) repeat(run []byte, n int) {
	for ; n > 0 && p.reserve(n); n -= len(run) {
		p.write(run[:min(n, len(run))])
	}
}

// A field is the text of a conversion before it is padded to its width.
type field struct {
	prefix        string // sign and radix
	leadingZeros  int
	body          []byte
	trailingZeros int
	suffix        []byte // exponent
	padWithZeros  bool
}

func (p *Printer) emit(s *spec, f field) {
	padding := s.width.n - len(f.prefix) - f.leadingZeros - p.measure(f.body) - f.trailingZeros - len(f.suffix)
	if f.padWithZeros && !s.left && padding > 0 {
		f.leadingZeros, padding = f.leadingZeros+padding, 0
	}
	if !s.left {
		p.repeat(spaces, padding)
	}
	p.write([]byte(f.prefix))
	p.repeat(zeros, f.leadingZeros)
	p.write(f.body)
	p.repeat(zeros, f.trailingZeros)
	p.write(f.suffix)
	if s.left {
		p.repeat(spaces, padding)
	}
}

func (p *Printer) argument(position int, k kind) value {
	if position == 0 || k == nothing {
		return fetch(p.args, k)
	}
	if p.positional == nil {
		p.positional = fetchPositional(p.format, p.args)
	}
	return p.positional[position-1]
}

func (p *Printer) convert(s *spec) {
	for _, a := range []*amount{&s.width, &s.precision} {
		if a.star {
			a.n = int(int32(p.argument(a.position, word).word))
		}
	}
	if s.width.n < 0 {
		s.left, s.width.n = true, -s.width.n
	}
	k := s.kind()
	v := p.argument(s.position, k)
	switch {
	case k == double:
		p.float(s, fromDouble(v.double))
	case k == longDouble:
		p.float(s, fromExtended(v.extended))
	case k == nothing:
		// The console prints a conversion that it does not know, and takes no argument for it.
		p.scratch = append(p.scratch[:0], '%')
		if s.verb != '%' && s.verb != 0 {
			p.scratch = append(p.scratch, s.verb)
		}
		p.emit(s, field{body: p.scratch})
	case s.verb == 's':
		p.emit(s, field{body: p.text(s, v.word)})
	case s.verb == 'c':
		p.character(s, v.word)
	case s.verb == 'n':
		p.storeCount(s, v.word)
	default:
		p.integer(s, v.word)
	}
}

func (s *spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.plus:
		return "+"
	case s.space:
		return " "
	}
	return ""
}

func (p *Printer) integer(s *spec, n uint64) {
	f := field{padWithZeros: s.zero && s.precision.n < 0}
	unused := 64 - 8*s.length.IntegerSize()
	base := 10
	switch s.verb {
	case 'd', 'i':
		signed := int64(n) << unused >> unused
		f.prefix = s.sign(signed < 0)
		if n = uint64(signed); signed < 0 {
			n = -n
		}
	case 'p':
		base = 16 // the console prints no 0x, and 0 for null
	default:
		n = n << unused >> unused
		if s.verb == 'o' {
			base = 8
		} else if s.verb != 'u' {
			base = 16
			if s.alternate && n != 0 {
				f.prefix = "0" + string(s.verb)
			}
		}
	}
	if n != 0 || s.precision.n != 0 {
		p.scratch = strconv.AppendUint(p.scratch[:0], n, base)
		f.body = p.scratch
	}
	if s.verb == 'X' {
		toUpper(f.body)
	}
	f.leadingZeros = max(s.precision.n-len(f.body), 0)
	if s.verb == 'o' && s.alternate && (n != 0 || len(f.body) == 0) {
		f.leadingZeros = max(f.leadingZeros, 1)
	}
	p.emit(s, f)
}

func toUpper(text []byte) {
	for i, c := range text {
		if 'a' <= c && c <= 'z' {
			text[i] = c - 'a' + 'A'
		}
	}
}

func (p *Printer) character(s *spec, c uint64) {
	switch {
	case s.length == Long:
		p.scratch = wide.Append(p.scratch[:0], uint16(c))
	case p.Wide && byte(c) >= 0x80:
		p.fail(ErrEncoding)
	default:
		p.scratch = append(p.scratch[:0], byte(c))
	}
	p.emit(s, field{body: p.scratch})
}

// text returns the multibyte text of a string argument, cut to the precision.
func (p *Printer) text(s *spec, addr uint64) []byte {
	limit := s.precision.n
	if limit < 0 {
		limit = math.MaxInt32
	}
	switch {
	case addr == 0:
		if p.Checked {
			p.fail(ErrForbidden)
		}
		const null = "(null)"
		return []byte(null[:min(limit, len(null))])
	case s.length == Long:
		text := wide.Encode(p.args.WideString(addr, limit))
		if p.Wide || len(text) <= limit {
			return text
		}
		for !wide.Begins(text[limit]) {
			limit--
		}
		return text[:limit]
	case p.Wide:
		characters, ok := wide.DecodeAll(p.args.String(addr, limit*wide.MaxLen))
		if !ok && len(characters) < limit {
			p.fail(ErrEncoding)
		}
		return wide.Encode(characters[:min(limit, len(characters))])
	}
	return p.args.String(addr, limit)
}

func (p *Printer) storeCount(s *spec, addr uint64) {
	if p.Checked {
		p.fail(ErrForbidden)
		return
	}
	p.scratch = binary.LittleEndian.AppendUint64(p.scratch[:0], uint64(p.count))
	p.args.Store(addr, p.scratch[:s.length.IntegerSize()])
}
