// Package wide converts between the console's multibyte and wide characters.
//
// wchar_t has 16 bits. The multibyte encoding is UTF-8 of at most three bytes,
// applied to each unit alone, so a surrogate pair takes six bytes.
package wide

// MaxLen is the length of the longest multibyte character.
const MaxLen = 3

// Results of Decode in place of a length. They are mbrtowc's.
const (
	Invalid    = -1
	Incomplete = -2
)

// Append appends the multibyte form of c.
func Append(dst []byte, c uint16) []byte {
	switch {
	case c < 0x80:
		return append(dst, byte(c))
	case c < 0x800:
		return append(dst, 0xc0|byte(c>>6), 0x80|byte(c)&0x3f)
	}
	return append(dst, 0xe0|byte(c>>12), 0x80|byte(c>>6)&0x3f, 0x80|byte(c)&0x3f)
}

// Encode returns the multibyte form of s.
func Encode(s []uint16) []byte {
	text := make([]byte, 0, len(s))
	for _, c := range s {
		text = Append(text, c)
	}
	return text
}

// Decode returns the first character of text and its length, or Invalid or Incomplete.
func Decode(text []byte) (c uint16, n int) {
	if len(text) == 0 {
		return 0, Incomplete
	}
	switch lead := uint16(text[0]); {
	case lead < 0x80:
		return lead, 1
	case lead&0xe0 == 0xc0:
		c, n = lead&0x1f, 2
	case lead&0xf0 == 0xe0:
		c, n = lead&0x0f, 3
	default:
		return 0, Invalid
	}
	for i := 1; i < n; i++ {
		if i == len(text) {
			return 0, Incomplete
		}
		if text[i]&0xc0 != 0x80 {
			return 0, Invalid
		}
		c = c<<6 | uint16(text[i]&0x3f)
	}
	return c, n
}

// DecodeAll returns the characters of text, with ok false if it stopped at a bad one.
func DecodeAll(text []byte) (s []uint16, ok bool) {
	s = make([]uint16, 0, len(text)+1)
	for len(text) > 0 {
		c, n := Decode(text)
		if n < 0 {
			return s, false
		}
		s, text = append(s, c), text[n:]
	}
	return s, true
}

// Begins reports whether b is the first byte of a character.
func Begins(b byte) bool { return b&0xc0 != 0x80 }
