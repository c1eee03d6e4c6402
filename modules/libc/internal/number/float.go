package number

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Class tells finite numbers from the others.
type Class uint8

// The classes of a floating-point number.
const (
	Finite Class = iota
	Infinite
	NaN
)

// A Float is a number as it was written, not yet rounded to a type.
type Float struct {
	// Len is the length of the longest prefix that is a number, or 0. More may
	// have been consumed: "1e+" is the number 1 of length 1.
	Len int

	class    Class
	negative bool
	nonzero  bool
	text     string // the magnitude in Go's syntax, if finite and nonzero
}

// ReadFloat reads a decimal or hexadecimal number, an infinity or a NaN.
func ReadFloat(r Reader) Float {
	var v Float
	c := cursor{r: r}
	negative := c.sign()
	switch lower(r.Peek()) {
	case 'i':
		v.readInfinity(&c)
	case 'n':
		v.readNaN(&c)
	default:
		v.readFinite(&c)
	}
	v.negative = negative && v.Len > 0
	return v
}

func (c *cursor) acceptWord(word string) bool {
	for i := range len(word) {
		if !c.accept(word[i]) {
			return false
		}
	}
	return true
}

// appendDigits consumes digits of the base.
func (c *cursor) appendDigits(text []byte, base int) []byte {
	for digit(c.r.Peek()) < base {
		text = append(text, byte(c.r.Peek()))
		c.skip()
	}
	return text
}

func (v *Float) readInfinity(c *cursor) {
	if !c.acceptWord("inf") {
		return
	}
	v.class, v.Len = Infinite, c.n
	if c.acceptWord("inity") {
		v.Len = c.n
	}
}

func (v *Float) readNaN(c *cursor) {
	if !c.acceptWord("nan") {
		return
	}
	v.class, v.Len = NaN, c.n
	if !c.accept('(') {
		return
	}
	for digit(c.r.Peek()) < 36 || c.r.Peek() == '_' {
		c.skip()
	}
	if c.accept(')') {
		v.Len = c.n
	}
}

func (v *Float) readFinite(c *cursor) {
	text := append(make([]byte, 0, 64), '0')
	base, marker := 10, byte('e')
	if c.accept('0') {
		v.Len = c.n
		if c.accept('x') {
			text, base, marker = append(text, 'x'), 16, 'p'
		}
	}
	start := len(text)
	text = c.appendDigits(text, base)
	digits := len(text) - start
	if c.accept('.') {
		text = c.appendDigits(append(text, '.'), base)
		digits = len(text) - start - 1
	}
	if digits == 0 && (v.Len == 0 || base == 16) {
		return
	}
	v.Len = c.n
	for _, d := range text[start:] {
		v.nonzero = v.nonzero || d > '0'
	}

	text = append(text, marker, '+', '0')
	if c.accept(marker) {
		if c.sign() {
			text[len(text)-2] = '-'
		}
		before := c.n
		if text = c.appendDigits(text, 10); c.n > before {
			v.Len = c.n
		}
	}
	v.text = string(text)
}

// Float64 rounds to a double, or to a float if bitSize is 32. It gives ok false
// if the number overflowed to infinity or underflowed to zero.
func (v Float) Float64(bitSize int) (value float64, ok bool) {
	ok = true
	switch {
	case v.class == Infinite:
		value = math.Inf(1)
	case v.class == NaN:
		value = math.Float64frombits(0x7ff8 << 48) // math.NaN has a payload
	case v.nonzero:
		var err error
		value, err = strconv.ParseFloat(v.text, bitSize)
		ok = err == nil && value != 0
	}
	if v.negative {
		value = math.Copysign(value, -1)
	}
	return value, ok
}

// Extended rounds to a long double, with ok as for Float64.
func (v Float) Extended() (value Extended, ok bool) {
	ok = true
	switch {
	case v.class == Infinite:
		value = infinity
	case v.class == NaN:
		value = quietNaN
	case v.nonzero:
		// SetString refuses only exponents that are far out of range.
		if exact, parsed := new(big.Rat).SetString(v.text); parsed {
			value = roundExtended(exact)
		} else if !strings.Contains(v.text, "-") {
			value = infinity
		}
		ok = value != infinity && value != Extended{}
	}
	if v.negative {
		value.SignExponent |= signBit
	}
	return value, ok
}
