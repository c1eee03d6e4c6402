package reference

import (
	"math/bits"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// saturate applies the clamp modifier to an exact result.
func (w *wave) saturate(exact uint64, t isa.Type) uint64 {
	if !w.in.Has(isa.Clamp) {
		return exact
	}
	return clampTo(int64(exact), t)
}

func clampTo(x int64, t isa.Type) uint64 {
	if isSigned(t) {
		limit := int64(ones(t.Bits() - 1))
		return uint64(min(max(x, -limit-1), limit))
	}
	return uint64(min(max(x, 0), int64(ones(t.Bits()))))
}

// integer runs a vector opcode on integers, and returns its result and carry.
func (w *wave) integer(src values, dst, t isa.Type) (uint64, bool) {
	a, b, c := src[0], src[1], src[2]
	stem, name := stems[w.in.Op], w.in.Op.String()
	if strings.HasSuffix(name, "24") {
		a, b = extend(a, t, 24), extend(b, t, 24)
	}
	carry := choose(strings.HasSuffix(stem, "_ci"), c>>w.lane&1, 0)
	var exact uint64
	switch stem {
	case "add", "add_co", "add_co_ci":
		exact = a + b + carry
	case "sub", "sub_co", "sub_co_ci":
		exact = a - b - carry
	case "subrev", "subrev_co", "subrev_co_ci":
		exact = b - a - carry
	case "mul", "mul_lo", "mad":
		if dst.Bits() == 64 {
			return wideMultiplyAdd(a*b, c, dst)
		}
		exact = a*b + c
	case "sad", "msad":
		exact = c + absoluteDifferences(a, b, map[isa.Op]int{isa.V_SAD_U16: 8, isa.V_SAD_U32: 24}[w.in.Op]+8, stem == "msad")
	case "sad_hi":
		exact = c + absoluteDifferences(a, b, 8, false)<<16
	case "dot4", "dot4c", "dot8":
		exact = c
		for width, at := 32/int(stem[3]-'0'), 0; at < 32; at += width {
			exact += extend(a>>at, dst, width) * extend(b>>at, dst, width)
		}
	default:
		return w.integerBits(stem, src, dst, t), false
	}
	return w.saturate(exact, dst), exact>>32 != 0
}

// wideMultiplyAdd returns the sum and bit 64 of it.
func wideMultiplyAdd(product, addend uint64, t isa.Type) (uint64, bool) {
	sum, carry := bits.Add64(product, addend, 0)
	if isSigned(t) {
		carry ^= (product ^ addend) >> 63
	}
	return sum, carry != 0
}

// absoluteDifferences sums over the fields of a dword; if masked, only over those where the reference is not 0.
func absoluteDifferences(a, reference uint64, width int, masked bool) (sum uint64) {
	for at := 0; at < 32; at += width {
		if x, y := a>>at&ones(width), reference>>at&ones(width); !masked || y != 0 {
			sum += max(x, y) - min(x, y)
		}
	}
	return sum
}

func (w *wave) quadSAD(lane int) {
	in := &w.in
	var result [4]uint32
	width := 8 * int(in.Dst.N)
	for i := range 4 {
		reg, shift := i*width/32, i*width%32
		sum := uint64(w.dword(in.Src[2], reg, lane)>>shift) & ones(width)
		sum += absoluteDifferences(w.read(in.Src[0], lane)>>(8*i), w.read(in.Src[1], lane), 8, in.Op != isa.V_QSAD_PK_U16_U8)
		result[reg] |= uint32(sum&ones(width)) << shift
	}
	for i, x := range result[:in.Dst.N] {
		w.setDword(in.Dst, i, lane, x)
	}
}

// integerBits runs the integer opcodes that ignore clamp.
func (w *wave) integerBits(stem string, src values, dst, t isa.Type) uint64 {
	a, b, c := src[0], src[1], src[2]
	if f, ok := logic[stem]; ok {
		return f(a, b)
	}
	x, y, z := int64(a), int64(b), int64(c)
	shift := a % uint64(dst.Bits())
	eachByte := func(f func(at int) uint64) (result uint64) {
		for at := 0; at < 32; at += 8 {
			result |= f(at) & 255 << at
		}
		return result
	}
	switch stem {
	case "mov":
		return a
	case "cndmask":
		return choose(c>>w.lane&1 != 0, b, a)
	case "min":
		return uint64(min(x, y))
	case "max":
		return uint64(max(x, y))
	case "min3":
		return uint64(min(x, y, z))
	case "max3":
		return uint64(max(x, y, z))
	case "med3":
		return uint64(x + y + z - min(x, y, z) - max(x, y, z))
	case "mul_hi":
		if strings.HasSuffix(w.in.Op.String(), "24") {
			a, b = extend(a, t, 24), extend(b, t, 24)
		}
		return a * b >> 32
	case "lshlrev":
		return b << shift
	case "lshrrev":
		return b >> shift
	case "ashrrev":
		return uint64(y >> shift)
	case "bfe":
		return bitField(a, t, b&31, int(c&31))
	case "bfi":
		return a&b | ^a&c
	case "bfm":
		return ones(int(a&31)) << (b & 31)
	case "bfrev":
		return uint64(bits.Reverse32(uint32(a)))
	case "bcnt":
		return uint64(bits.OnesCount64(a)) + b
	case "mbcnt_lo":
		return uint64(bits.OnesCount64(a&ones(w.lane))) + b
	case "mbcnt_hi":
		return uint64(bits.OnesCount64(a<<32&ones(w.lane))) + b
	case "ffbh":
		return leadingBits(a, t)
	case "ffbl":
		return lowestBit(a)
	case "alignbit":
		return (a<<32 | b) >> (c & 31)
	case "alignbyte":
		w.doubtIf(c&0x1c != 0, Unspecified) // the manuals give the count as two bits, and as five
		return (a<<32 | b) >> (c & 3 * 8)
	case "lerp":
		return eachByte(func(at int) uint64 { return (a>>at&255 + b>>at&255 + c>>at&1) >> 1 })
	case "perm":
		return eachByte(func(at int) uint64 { return permutedByte(a<<32|b, c>>at&255) })
	case "xor3":
		return a ^ b ^ c
	case "or3":
		return a | b | c
	case "add3":
		return a + b + c
	case "and_or":
		return a&b | c
	case "xad":
		return (a ^ b) + c
	case "lshl_add":
		return a<<(b&31) + c
	case "lshl_or":
		return a<<(b&31) | c
	case "add_lshl":
		return (a + b) << (c & 31)
	case "cvt_pk":
		return clampTo(x, halfTypes[dst])&0xffff | clampTo(y, halfTypes[dst])<<16
	case "sat_pk":
		return clampTo(int64(int16(a)), isa.U8) | clampTo(int64(int16(a>>16)), isa.U8)<<8
	}
	unknown()
	return 0
}

func permutedByte(bytes, selector uint64) uint64 {
	switch {
	case selector < 8:
		return bytes >> (8 * selector)
	case selector < 12:
		return -(bytes >> (16*(selector-8) + 15) & 1)
	}
	return -bit(selector > 12)
}
