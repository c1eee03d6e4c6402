package videoout

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

// A pixelFormat knows how to turn a run of its pixels into opaque 8-bit sRGB.
type pixelFormat struct {
	*encoding
	swap bool // blue comes first
}

type encoding struct {
	kind    framework.Encoding
	bytes   int
	convert func(to, from []byte, swap bool)
}

var (
	srgb8      = &encoding{framework.SRGB8, 4, convert8}
	srgb10     = &encoding{framework.SRGB10, 4, convert10}
	linear10   = &encoding{framework.Linear10, 4, convert10Linear}
	pq10       = &encoding{framework.PQ10, 4, convert10PQ}
	linearHalf = &encoding{framework.LinearHalf, 8, convertHalf}
)

// pixelFormats has the codes of sceVideoOutSetBufferAttribute2, on which KytyPS5, SharpEmu and
// SharpProspero agree, and the 32-bit codes of the older call, from shadPS4.
var pixelFormats = map[uint64]pixelFormat{
	0x8000000022000000: {srgb8, false},
	0x8000000000000000: {srgb8, true},
	0x8100000022000000: {srgb10, false},
	0x8100000000000000: {srgb10, true},
	0x8100000622000000: {linear10, false},
	0x8100000600000000: {linear10, true},
	0x8100070422000000: {pq10, false},
	0x8100070400000000: {pq10, true},
	0xc001000622000000: {linearHalf, false},
	0xc001000600000000: {linearHalf, true},

	0x80002200: {srgb8, false},
	0x80000000: {srgb8, true},
	0x88000000: {srgb10, true},
	0x88060000: {linear10, true},
	0x88740000: {pq10, true},
	0xc1060000: {linearHalf, true},
}

var le = binary.LittleEndian

// convert8 works on two pixels at a time.
func convert8(to, from []byte, swap bool) {
	const opaque, red, green = 0xff000000_ff000000, 0x000000ff_000000ff, 0x0000ff00_0000ff00
	i := 0
	for to = to[:len(from)]; i+8 <= len(from); i += 8 {
		pair := le.Uint64(from[i : i+8 : i+8])
		if swap {
			pair = pair&green | pair&red<<16 | pair>>16&red
		}
		le.PutUint64(to[i:i+8:i+8], pair|opaque)
	}
	if i < len(from) {
		put(to[i:], from[i], from[i+1], from[i+2], swap)
	}
}

func put(to []byte, first, green, last uint8, swap bool) {
	if swap {
		first, last = last, first
	}
	le.PutUint32(to, uint32(first)|uint32(green)<<8|uint32(last)<<16|0xff<<24)
}

func convert10(to, from []byte, swap bool)       { lookUp10(to, from, swap, scaled10()) }
func convert10Linear(to, from []byte, swap bool) { lookUp10(to, from, swap, encoded10()) }

func lookUp10(to, from []byte, swap bool, table []uint8) {
	for i := 0; i < len(from); i += 4 {
		p := le.Uint32(from[i:])
		put(to[i:], table[p&1023], table[p>>10&1023], table[p>>20&1023], swap)
	}
}

// convert10PQ shows an HDR picture on an ordinary screen by clipping what is brighter than paper white.
func convert10PQ(to, from []byte, swap bool) {
	light, encoded := pqLight(), encoded14()
	encode := func(v float32) uint8 { return encoded[int(min(max(v, 0), 1)*float32(len(encoded)-1)+0.5)] }
	for i := 0; i < len(from); i += 4 {
		p := le.Uint32(from[i:])
		r, g, b := light[p&1023], light[p>>10&1023], light[p>>20&1023]
		if swap {
			r, b = b, r
		}
		// From BT.2020's primaries to BT.709's, by Report ITU-R BT.2407.
		put(to[i:], encode(1.6605*r-0.5876*g-0.0728*b), encode(-0.1246*r+1.1329*g-0.0083*b), encode(-0.0182*r-0.1006*g+1.1187*b), false)
	}
}

func convertHalf(to, from []byte, swap bool) {
	table := encodedHalf()
	for i := 0; i < len(from); i += 8 {
		p := le.Uint64(from[i:])
		put(to[i/2:], table[uint16(p)], table[uint16(p>>16)], table[uint16(p>>32)], swap)
	}
}

var (
	scaled10    = tabulate(1<<10, func(i float64) uint8 { return uint8(math.Round(i * 255 / 1023)) })
	encoded10   = tabulate(1<<10, func(i float64) uint8 { return encodeSRGB(i / 1023) })
	encoded14   = tabulate(1<<14, func(i float64) uint8 { return encodeSRGB(i / 16383) })
	encodedHalf = tabulate(1<<16, func(i float64) uint8 { return encodeSRGB(positiveHalf(uint16(i))) })
	pqLight     = tabulate(1<<10, func(i float64) float32 { return float32(pqNits(i/1023) / paperWhiteNits) })
)

// tabulate returns a table of f that is computed on first use.
func tabulate[T any](size int, f func(index float64) T) func() []T {
	return sync.OnceValue(func() []T {
		table := make([]T, size)
		for i := range table {
			table[i] = f(float64(i))
		}
		return table
	})
}

func encodeSRGB(light float64) uint8 {
	if light <= 0.0031308 {
		return uint8(math.Round(255 * 12.92 * light))
	}
	return uint8(math.Round(255 * (1.055*math.Pow(min(light, 1), 1/2.4) - 0.055)))
}

// positiveHalf decodes a 16-bit float; negative numbers and NaNs give 0.
func positiveHalf(bits uint16) float64 {
	const infinity = 0x7c00
	exponent, mantissa := int(bits>>10), float64(bits&1023)
	switch {
	case bits > infinity:
		return 0
	case exponent == 0:
		return math.Ldexp(mantissa, -24)
	}
	return math.Ldexp(1024+mantissa, exponent-25)
}

const paperWhiteNits = 203 // Report ITU-R BT.2408

// pqNits is the transfer function of SMPTE ST 2084.
func pqNits(signal float64) float64 {
	const m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
	p := math.Pow(signal, 1/m2)
	return 10000 * math.Pow(max(p-c1, 0)/(c2-c3*p), 1/m1)
}
