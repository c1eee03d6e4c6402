package number

import "math/big"

// Extended is a long double: the x87's 80-bit format.
type Extended struct {
	Significand  uint64 // with its leading bit
	SignExponent uint16
}

const (
	signBit      = 0x8000
	exponentMask = 0x7fff
	exponentBias = 16383
	leadingBit   = 1 << 63
)

var (
	infinity = Extended{leadingBit, exponentMask}
	quietNaN = Extended{3 << 62, exponentMask}
)

// Negative reports whether the sign bit is set.
func (x Extended) Negative() bool { return x.SignExponent&signBit != 0 }

// Class tells whether x is finite.
func (x Extended) Class() Class {
	switch {
	case x.SignExponent&exponentMask != exponentMask:
		return Finite
	case x.Significand == leadingBit:
		return Infinite
	}
	return NaN
}

// Exponent returns e such that the magnitude of a finite x is x.Significand * 2^e.
func (x Extended) Exponent() int {
	return max(int(x.SignExponent&exponentMask), 1) - exponentBias - 63
}

// roundExtended rounds a positive number to the nearest long double.
func roundExtended(exact *big.Rat) Extended {
	smallestNormal := new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Lsh(big.NewInt(1), exponentBias-1))
	subnormal := exact.Cmp(smallestNormal) < 0
	if subnormal {
		// The lowest normal binade has the same spacing, so round there.
		exact = new(big.Rat).Add(exact, smallestNormal)
	}
	f := new(big.Float).SetPrec(64).SetRat(exact)
	exponent := f.MantExp(f) - 1 + exponentBias
	significand, _ := f.SetMantExp(f, 64).Uint64()
	switch {
	case exponent >= exponentMask:
		return infinity
	case subnormal && exponent == 1:
		return Extended{Significand: significand - leadingBit}
	case subnormal:
		return Extended{leadingBit, 1}
	}
	return Extended{significand, uint16(exponent)}
}
