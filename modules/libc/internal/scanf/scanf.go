// Package scanf reads formatted text as the console's scanf family does.
package scanf

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/printf"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

// EOF is the result when the input ends before the first conversion.
const EOF = -1

// Args is the variadic arguments of a call, and the memory that they point to.
type Args interface {
	Word() uint64
	// Store copies data to addr.
	Store(addr uint64, data []byte)
}

// Options select a member of the family.
type Options struct {
	// Wide counts widths and %n in wide characters. The format and the input
	// are multibyte text all the same.
	Wide bool
	// Checked takes a size after each %s, %c and %[ pointer, as the _s functions do.
	Checked bool
}

type outcome uint8

const (
	matched outcome = iota
	mismatched
	exhausted
)

// A spec is one parsed conversion.
type spec struct {
	position int
	suppress bool
	length   printf.Length
}

type scanner struct {
	Options
	args       Args
	positional []uint64
	format     []byte
	assigned   int

	in       number.Reader
	consumed int
	room     int // characters left in the field
}

// Scan reads from in as format directs, and returns how many values it stored, or EOF.
func Scan(in number.Reader, format []byte, args Args, options Options) int {
	s := &scanner{Options: options, args: args, format: format, in: in}
	for len(s.format) > 0 {
		switch result := s.directive(); {
		case result == exhausted && s.assigned == 0:
			return EOF
		case result != matched:
			return s.assigned
		}
	}
	return s.assigned
}

// begins reports whether the byte c starts a character of this call.
func (s *scanner) begins(c int) bool { return !s.Wide || wide.Begins(byte(c)) }

// Peek is the input's, cut at the end of the field.
func (s *scanner) Peek() int {
	if s.room == 0 && !s.Wide {
		return number.End // a terminal must not be asked for more than the field needs
	}
	c := s.in.Peek()
	if s.room == 0 && s.begins(c) {
		return number.End
	}
	return c
}

// Skip consumes a byte of the field.
func (s *scanner) Skip() {
	if s.begins(s.in.Peek()) {
		s.room--
		s.consumed++
	}
	s.in.Skip()
}

// next removes a character from the format. It gives 0 at the end.
func (s *scanner) next() byte {
	if len(s.format) == 0 {
		return 0
	}
	c := s.format[0]
	s.format = s.format[1:]
	return c
}

func (s *scanner) directive() outcome {
	s.room = math.MaxInt
	switch c := s.next(); {
	case number.IsSpace(int(c)):
		number.SkipSpace(s)
		return matched
	case c != '%':
		return s.literal(c)
	}

	var c spec
	var width int
	c.position, s.format = printf.CutPosition(s.format)
	s.format, c.suppress = bytes.CutPrefix(s.format, []byte{'*'})
	width, s.format = printf.CutNumber(s.format)
	c.length, s.format = printf.CutLength(s.format)
	verb := s.next()
	if verb != 'c' && verb != '[' && verb != 'n' {
		number.SkipSpace(s)
	}
	if width > 0 {
		s.room = width
	} else if verb == 'c' {
		s.room = 1
	}
	if verb == 'n' {
		if !c.suppress {
			s.args.Store(s.pointer(c), integerBytes(uint64(s.consumed), c.length))
		}
		return matched
	}
	if s.Peek() == number.End {
		return exhausted
	}
	return s.convert(c, verb)
}

func (s *scanner) literal(c byte) outcome {
	switch s.Peek() {
	case number.End:
		return exhausted
	case int(c):
		s.Skip()
		return matched
	}
	return mismatched
}

func (s *scanner) convert(c spec, verb byte) outcome {
	switch verb {
	case '%':
		return s.literal('%')
	case 'd':
		return s.integer(c, 10, true)
	case 'i':
		return s.integer(c, 0, true)
	case 'u':
		return s.integer(c, 10, false)
	case 'o':
		return s.integer(c, 8, false)
	case 'x', 'X':
		return s.integer(c, 16, false)
	case 'p':
		c.length = printf.LongLong
		return s.integer(c, 16, false)
	case 'a', 'A', 'e', 'E', 'f', 'F', 'g', 'G':
		return s.float(c)
	case 'c':
		return s.text(c, false, func(int) bool { return true })
	case 'S':
		c.length = printf.Long
		fallthrough
	case 's':
		return s.text(c, true, func(b int) bool { return !number.IsSpace(b) })
	case '[':
		if set, ok := s.cutSet(); ok {
			return s.text(c, true, func(b int) bool { return set[b] })
		}
	}
	return mismatched
}

func (s *scanner) pointer(c spec) uint64 {
	if c.position == 0 {
		return s.args.Word()
	}
	for len(s.positional) < c.position {
		s.positional = append(s.positional, s.args.Word())
	}
	return s.positional[c.position-1]
}

func (s *scanner) assign(c spec, data []byte) outcome {
	if !c.suppress {
		s.args.Store(s.pointer(c), data)
		s.assigned++
	}
	return matched
}

func integerBytes(n uint64, length printf.Length) []byte {
	return binary.LittleEndian.AppendUint64(nil, n)[:length.IntegerSize()]
}

func (s *scanner) integer(c spec, base int, signed bool) outcome {
	read := number.ReadInteger(s, base)
	if read.Len == 0 {
		return mismatched
	}
	n, _ := read.Unsigned()
	if signed {
		i, _ := read.Signed()
		n = uint64(i)
	}
	return s.assign(c, integerBytes(n, c.length))
}

func (s *scanner) float(c spec) outcome {
	read := number.ReadFloat(s)
	if read.Len == 0 {
		return mismatched
	}
	le := binary.LittleEndian
	switch c.length {
	case printf.LongDouble:
		x, _ := read.Extended()
		return s.assign(c, le.AppendUint16(le.AppendUint64(nil, x.Significand), x.SignExponent))
	case printf.Long:
		x, _ := read.Float64(64)
		return s.assign(c, le.AppendUint64(nil, math.Float64bits(x)))
	}
	x, _ := read.Float64(32)
	return s.assign(c, le.AppendUint32(nil, math.Float32bits(float32(x))))
}

// text reads the bytes that member accepts, for %c, %s and %[.
func (s *scanner) text(c spec, terminate bool, member func(int) bool) outcome {
	var data []byte
	for b := s.Peek(); b != number.End && member(b); b = s.Peek() {
		data = append(data, byte(b))
		s.Skip()
	}
	if len(data) == 0 {
		return mismatched
	}
	if c.suppress {
		return matched
	}
	if terminate {
		data = append(data, 0)
	}
	unit := 1
	if c.length == printf.Long {
		characters, ok := wide.DecodeAll(data)
		if !ok {
			return mismatched
		}
		data, unit = nil, 2
		for _, w := range characters {
			data = binary.LittleEndian.AppendUint16(data, w)
		}
	}
	addr := s.pointer(c)
	if s.Checked {
		if capacity := int(uint32(s.args.Word())) * unit; capacity < len(data) {
			s.args.Store(addr, make([]byte, min(unit, capacity)))
			return mismatched
		}
	}
	s.args.Store(addr, data)
	s.assigned++
	return matched
}

// cutSet removes a scan set, after its opening bracket, from the format.
func (s *scanner) cutSet() (set [256]bool, ok bool) {
	format, negate := bytes.CutPrefix(s.format, []byte{'^'})
	if len(format) == 0 {
		return set, false
	}
	end := bytes.IndexByte(format[1:], ']') + 1 // a bracket that comes first is a member
	if end == 0 {
		return set, false
	}
	s.format = format[end+1:]
	for members := format[:end]; len(members) > 0; members = members[1:] {
		low, high := int(members[0]), int(members[0])
		if len(members) > 2 && members[1] == '-' {
			high, members = int(members[2]), members[2:]
		}
		for b := low; b <= high; b++ {
			set[b] = true
		}
	}
	for b := range set {
		set[b] = set[b] != negate
	}
	return set, true
}
