package printf

import (
	"bytes"
	"math"
	"strings"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

// A spec is one parsed conversion.
type spec struct {
	left, plus, space, alternate, zero bool

	width, precision amount
	length           Length
	verb             byte // 0 if the format ended first
	position         int  // of the argument, from 1; 0 for the next one
}

// An amount is a width or a precision.
type amount struct {
	n        int // negative for a precision that is absent
	star     bool
	position int
}

// Length is a length modifier. The scanf family has the same ones.
type Length uint8

// The length modifiers. Long stands for l alone, which also selects wide
// characters; LongLong for ll, j, z and t.
const (
	Default Length = iota
	Char
	Short
	Long
	LongLong
	LongDouble
)

var lengths = [256]Length{'h': Short, 'l': Long, 'j': LongLong, 'z': LongLong, 't': LongLong, 'L': LongDouble}

// CutLength removes a length modifier from the front of format.
func CutLength(format []byte) (Length, []byte) {
	switch {
	case len(format) == 0 || lengths[format[0]] == Default:
		return Default, format
	case bytes.HasPrefix(format, []byte("hh")):
		return Char, format[2:]
	case bytes.HasPrefix(format, []byte("ll")):
		return LongLong, format[2:]
	}
	return lengths[format[0]], format[1:]
}

// IntegerSize returns the size in bytes of an integer with this modifier.
func (l Length) IntegerSize() int {
	return [...]int{Default: 4, Char: 1, Short: 2, Long: 8, LongLong: 8, LongDouble: 4}[l]
}

// CutNumber removes decimal digits from the front of format. The value saturates above an int's range.
func CutNumber(format []byte) (n int, rest []byte) {
	for len(format) > 0 && '0' <= format[0] && format[0] <= '9' {
		n, format = min(n*10+int(format[0]-'0'), math.MaxInt32+1), format[1:]
	}
	return n, format
}

// MaxPosition is the highest n that "%n$" may name.
const MaxPosition = 4096

// CutPosition removes "n$" from the front of format. It gives 0 if that is not there.
func CutPosition(format []byte) (position int, rest []byte) {
	if n, rest := CutNumber(format); 0 < n && n <= MaxPosition && len(rest) > 0 && rest[0] == '$' {
		return n, rest[1:]
	}
	return 0, format
}

func (a *amount) cut(format []byte) []byte {
	if a.star = len(format) > 0 && format[0] == '*'; a.star {
		a.position, format = CutPosition(format[1:])
	} else {
		a.n, format = CutNumber(format)
	}
	return format
}

// cut parses the conversion that follows a percent sign and returns the rest of the format.
func (s *spec) cut(format []byte) []byte {
	*s = spec{}
	s.position, format = CutPosition(format)
	for len(format) > 0 && s.setFlag(format[0]) {
		format = format[1:]
	}
	format = s.width.cut(format)
	if len(format) > 0 && format[0] == '.' {
		format = s.precision.cut(format[1:])
	} else {
		s.precision.n = -1
	}
	s.length, format = CutLength(format)
	if len(format) == 0 {
		return nil
	}
	s.verb = format[0]
	if s.verb == 'C' || s.verb == 'S' {
		s.verb, s.length = s.verb+'a'-'A', Long
	}
	return format[1:]
}

func (s *spec) setFlag(c byte) bool {
	switch c {
	case '-':
		s.left = true
	case '+':
		s.plus = true
	case ' ':
		s.space = true
	case '#':
		s.alternate = true
	case '0':
		s.zero = true
	default:
		return false
	}
	return true
}

// kind says where a variadic call passes an argument.
type kind uint8

const (
	word kind = iota
	double
	longDouble
	nothing
)

func (s *spec) kind() kind {
	switch {
	case strings.IndexByte("diuxXoscpn", s.verb) >= 0:
		return word
	case strings.IndexByte("fFeEgGaA", s.verb) < 0:
		return nothing
	case s.length == LongDouble:
		return longDouble
	}
	return double
}

// A value is an argument of any kind.
type value struct {
	word     uint64
	double   float64
	extended number.Extended
}

func fetch(args Args, k kind) (v value) {
	switch k {
	case word:
		v.word = args.Word()
	case double:
		v.double = args.Double()
	case longDouble:
		v.extended = args.LongDouble()
	}
	return v
}

// fetchPositional reads every argument that the format names by position. Their
// kinds must all be known first, since each kind is passed in its own registers.
func fetchPositional(format []byte, args Args) []value {
	var kinds []kind
	note := func(position int, k kind) {
		if position == 0 || k == nothing {
			return
		}
		kinds = append(kinds, make([]kind, max(position-len(kinds), 0))...)
		kinds[position-1] = k
	}
	for {
		_, rest, found := bytes.Cut(format, []byte{'%'})
		if !found {
			break
		}
		var s spec
		format = s.cut(rest)
		note(s.width.position, word)
		note(s.precision.position, word)
		note(s.position, s.kind())
	}
	values := make([]value, len(kinds))
	for i, k := range kinds {
		values[i] = fetch(args, k)
	}
	return values
}
