// Package number reads integers and floating-point numbers in C's syntax, for
// the strto and scanf families.
package number

import (
	"math"
	"math/bits"
)

// End is what a Reader gives when it has no more characters.
const End = -1

// A Reader is text with one character of look-ahead, which is all that a stream offers.
type Reader interface {
	// Peek returns the next character, or End.
	Peek() int
	// Skip consumes the character that Peek returned.
	Skip()
}

// IsSpace reports whether c is white space in the C locale.
func IsSpace(c int) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// SkipSpace consumes white space and returns how much there was.
func SkipSpace(r Reader) int {
	n := 0
	for ; IsSpace(r.Peek()); n++ {
		r.Skip()
	}
	return n
}

func lower(c int) int {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// digit returns the value of c as a digit, or 36 if it is none in any base.
func digit(c int) int {
	switch c = lower(c); {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c && c <= 'z':
		return c - 'a' + 10
	}
	return 36
}

// cursor counts what is consumed from a Reader.
type cursor struct {
	r Reader
	n int
}

func (c *cursor) skip() {
	c.r.Skip()
	c.n++
}

// accept consumes the next character if it is want, in either case.
func (c *cursor) accept(want byte) bool {
	if lower(c.r.Peek()) != int(want) {
		return false
	}
	c.skip()
	return true
}

// sign consumes an optional sign and reports whether it was a minus.
func (c *cursor) sign() bool { return !c.accept('+') && c.accept('-') }

// An Integer is a number as it was written.
type Integer struct {
	// Len is the length of the longest prefix that is a number, or 0. More may
	// have been consumed: "0x" is the number 0 of length 1.
	Len int

	magnitude          uint64
	negative, overflow bool
}

// ReadInteger reads an integer in a base from 2 to 36. Base 0 goes by the prefix, as C does.
func ReadInteger(r Reader, base int) Integer {
	var v Integer
	if base < 0 || base == 1 || base > 36 {
		return v
	}
	c := cursor{r: r}
	v.negative = c.sign()
	if (base == 0 || base == 16) && c.accept('0') {
		v.Len = c.n
		if c.accept('x') {
			base = 16
		} else if base == 0 {
			base = 8
		}
	}
	if base == 0 {
		base = 10
	}
	for d := digit(r.Peek()); d < base; d = digit(r.Peek()) {
		high, low := bits.Mul64(v.magnitude, uint64(base))
		sum, carry := bits.Add64(low, uint64(d), 0)
		v.magnitude, v.overflow = sum, v.overflow || high|carry != 0
		c.skip()
		v.Len = c.n
	}
	return v
}

// Signed returns the value as strtol does: the nearest one, with ok false, if it does not fit.
func (v Integer) Signed() (value int64, ok bool) {
	switch {
	case v.negative && (v.overflow || v.magnitude > 1<<63):
		return math.MinInt64, false
	case v.negative:
		return -int64(v.magnitude), true
	case v.overflow || v.magnitude > math.MaxInt64:
		return math.MaxInt64, false
	}
	return int64(v.magnitude), true
}

// Unsigned returns the value as strtoul does: a negative one wraps around.
func (v Integer) Unsigned() (value uint64, ok bool) {
	switch {
	case v.overflow:
		return math.MaxUint64, false
	case v.negative:
		return -v.magnitude, true
	}
	return v.magnitude, true
}

// Text is a Reader of bytes in host memory.
type Text []byte

// Peek implements Reader.
func (t *Text) Peek() int {
	if len(*t) == 0 {
		return End
	}
	return int((*t)[0])
}

// Skip implements Reader.
func (t *Text) Skip() { *t = (*t)[1:] }
