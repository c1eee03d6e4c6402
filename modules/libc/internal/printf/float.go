package printf

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

// exactDigits is enough to print any long double exactly; later digits are zeros.
const exactDigits = 16500

// A float is a double or a long double. Its magnitude is significand * 2^exponent.
type float struct {
	class       number.Class
	negative    bool
	significand uint64
	exponent    int

	long      bool
	magnitude float64 // of a double, for strconv's fast paths
}

func fromDouble(x float64) float {
	f := float{negative: math.Signbit(x), magnitude: math.Abs(x)}
	switch {
	case math.IsNaN(x):
		f.class = number.NaN
	case math.IsInf(x, 0):
		f.class = number.Infinite
	default:
		fraction, exponent := math.Frexp(f.magnitude)
		f.significand, f.exponent = uint64(fraction*(1<<53)), exponent-53
	}
	return f
}

func fromExtended(x number.Extended) float {
	return float{class: x.Class(), negative: x.Negative(), significand: x.Significand, exponent: x.Exponent(), long: true}
}

// appendDecimal appends the magnitude in strconv's format 'e' or 'f', correctly rounded.
func (f float) appendDecimal(dst []byte, format byte, precision int) []byte {
	if !f.long {
		return strconv.AppendFloat(dst, f.magnitude, format, precision, 64)
	}
	x := new(big.Float).SetUint64(f.significand)
	return x.SetMantExp(x, f.exponent).Append(dst, format, precision)
}

// appendGeneral appends the magnitude with that many significant digits, in the format that %g picks.
func (f float) appendGeneral(dst []byte, digits int) []byte {
	text := f.appendDecimal(dst, 'e', digits-1)
	exponent, _ := strconv.Atoi(string(text[bytes.LastIndexByte(text, 'e')+1:]))
	if exponent < -4 || exponent >= digits {
		return text
	}
	return f.appendDecimal(text[:len(dst)], 'f', digits-1-exponent)
}

// appendHex appends the magnitude as 1.hhhp+d, with all its digits if precision is negative.
func (f float) appendHex(dst []byte, precision int) []byte {
	var lead, fraction uint64
	exponent := 0
	if f.significand != 0 {
		shift := bits.LeadingZeros64(f.significand)
		lead, fraction, exponent = 1, f.significand<<(shift+1), f.exponent+63-shift
	}
	if precision < 0 {
		precision = 16 - bits.TrailingZeros64(fraction)/4
	}
	if precision < 16 {
		unit := uint64(1) << (64 - 4*precision) // 0 stands for 2^64
		dropped := fraction << (4 * precision)
		fraction &^= unit - 1
		odd := fraction&unit != 0 || precision == 0
		if dropped > 1<<63 || dropped == 1<<63 && odd {
			if fraction += unit; fraction == 0 {
				lead++
			}
		}
	}
	dst = append(dst, '0'+byte(lead))
	if precision > 0 {
		dst = append(dst, '.')
	}
	for range precision {
		dst = append(dst, "0123456789abcdef"[fraction>>60])
		fraction <<= 4
	}
	dst = append(dst, 'p')
	if exponent >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}

func (p *Printer) float(s *spec, x float) {
	f := field{prefix: s.sign(x.negative)}
	text, upper := p.scratch[:0], s.verb < 'a'
	end := 0 // of the digits, where the exponent starts
	switch x.class {
	case number.Infinite:
		text = append(text, "inf"...)
	case number.NaN:
		text = append(text, "nan"...)
	default:
		f.padWithZeros = s.zero
		f.trailingZeros = max(s.precision.n-exactDigits, 0)
		text, end = s.appendFinite(text, x, &f)
	}
	if upper {
		toUpper(text)
	}
	p.scratch, f.body, f.suffix = text, text[:end], text[end:]
	p.emit(s, f)
}

// appendFinite returns the text of x and where its digits end.
func (s *spec) appendFinite(text []byte, x float, f *field) ([]byte, int) {
	verb, marker := s.verb|('a'-'A'), byte('e')
	precision := min(s.precision.n, exactDigits)
	if precision < 0 && verb != 'a' {
		precision = 6
	}
	switch verb {
	case 'a':
		f.prefix += "0" + string(s.verb+'x'-'a')
		text, marker = x.appendHex(text, precision), 'p'
	case 'g':
		text = x.appendGeneral(text, max(precision, 1))
	default:
		text = x.appendDecimal(text, verb, precision)
	}
	end := bytes.IndexByte(text, marker)
	if end < 0 {
		end = len(text)
	}
	hasPoint := bytes.IndexByte(text, '.') >= 0
	switch {
	case s.alternate && !hasPoint:
		return slices.Insert(text, end, '.'), end + 1
	case !s.alternate && verb == 'g' && hasPoint:
		f.trailingZeros = 0
		kept := len(bytes.TrimSuffix(bytes.TrimRight(text[:end], "0"), []byte{'.'}))
		return slices.Delete(text, kept, end), kept
	}
	return text, end
}
