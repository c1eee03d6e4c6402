package imagetest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

// number is CB_COLOR_INFO.NUMBER_TYPE.
type number uint32

const (
	unorm    number = 0
	snorm    number = 1
	unsigned number = 4
	signed   number = 5
	srgb     number = 6
	float    number = 7
)

// A format has its name in Vulkan and in AMD's hardware, paired as radv_formats.c does.
type format struct {
	plain.Format
	number number
	// bits has each channel's size, from the lowest bit up.
	bits []int
	// image and swizzle are for descriptors. color and swap are for targets, and color is 0 if there is none.
	image       uint32
	swizzle     string
	color, swap uint32
}

const swapStd, swapAlt, swapStdRev, swapAltRev = 0, 1, 2, 3

func texels(vulkan uint32, n number, image uint32, swizzle string, color, swap uint32, bits ...int) *format {
	f := &format{plain.Format{Vulkan: vulkan, Block: 1}, n, bits, image, swizzle, color, swap}
	for _, size := range bits {
		f.Bytes += uint32(size)
	}
	f.Bytes /= 8
	return f
}

func blocks(vulkan, image, bytes uint32, swizzle string) *format {
	return &format{Format: plain.Format{Vulkan: vulkan, Bytes: bytes, Block: 4}, image: image, swizzle: swizzle}
}

func depths(vulkan uint32, n number, image uint32, bits int, stencil bool) *format {
	f := texels(vulkan, n, image, "x001", 0, 0, bits)
	f.Depth, f.Stencil = true, stencil
	return f
}

var formats = map[string]*format{
	"r8":          texels(9, unorm, 1, "x001", 1, swapStd, 8),
	"r8ui":        texels(13, unsigned, 5, "x001", 1, swapStd, 8),
	"rg8":         texels(16, unorm, 14, "xy01", 3, swapStd, 8, 8),
	"rg8-snorm":   texels(17, snorm, 15, "xy01", 3, swapStd, 8, 8),
	"rgba8":       texels(37, unorm, 56, "xyzw", 10, swapStd, 8, 8, 8, 8),
	"rgba8-snorm": texels(38, snorm, 57, "xyzw", 10, swapStd, 8, 8, 8, 8),
	"rgba8ui":     texels(41, unsigned, 60, "xyzw", 10, swapStd, 8, 8, 8, 8),
	"rgba8i":      texels(42, signed, 61, "xyzw", 10, swapStd, 8, 8, 8, 8),
	"rgba8-srgb":  texels(43, srgb, 130, "xyzw", 10, swapStd, 8, 8, 8, 8),
	"bgra8":       texels(44, unorm, 56, "zyxw", 10, swapAlt, 8, 8, 8, 8),
	"bgra8-srgb":  texels(50, srgb, 130, "zyxw", 10, swapAlt, 8, 8, 8, 8),
	"r5g6b5":      texels(4, unorm, 133, "zyx1", 16, swapStdRev, 5, 6, 5),
	"b5g6r5":      texels(5, unorm, 133, "xyz1", 16, swapStd, 5, 6, 5),
	"a1r5g5b5":    texels(8, unorm, 134, "zyxw", 17, swapAlt, 5, 5, 5, 1),
	"b4g4r4a4":    texels(3, unorm, 136, "yzwx", 19, swapAltRev, 4, 4, 4, 4),
	"a2r10g10b10": texels(58, unorm, 50, "zyxw", 9, swapAlt, 10, 10, 10, 2),
	"a2b10g10r10": texels(64, unorm, 50, "xyzw", 9, swapStd, 10, 10, 10, 2),
	"b10g11r11f":  texels(122, float, 36, "xyz1", 6, swapStd, 11, 11, 10),
	"e5b9g9r9":    texels(123, unorm, 132, "xyz1", 0, 0, 9, 9, 9, 5),
	"r16":         texels(70, unorm, 7, "x001", 2, swapStd, 16),
	"r16ui":       texels(74, unsigned, 11, "x001", 2, swapStd, 16),
	"r16f":        texels(76, float, 13, "x001", 2, swapStd, 16),
	"rg16-snorm":  texels(78, snorm, 24, "xy01", 5, swapStd, 16, 16),
	"rg16f":       texels(83, float, 29, "xy01", 5, swapStd, 16, 16),
	"rgba16":      texels(91, unorm, 65, "xyzw", 12, swapStd, 16, 16, 16, 16),
	"rgba16i":     texels(96, signed, 70, "xyzw", 12, swapStd, 16, 16, 16, 16),
	"rgba16f":     texels(97, float, 71, "xyzw", 12, swapStd, 16, 16, 16, 16),
	"r32ui":       texels(98, unsigned, 20, "x001", 4, swapStd, 32),
	"r32f":        texels(100, float, 22, "x001", 4, swapStd, 32),
	"rg32f":       texels(103, float, 64, "xy01", 11, swapStd, 32, 32),
	"rgba32ui":    texels(107, unsigned, 75, "xyzw", 14, swapStd, 32, 32, 32, 32),
	"rgba32f":     texels(109, float, 77, "xyzw", 14, swapStd, 32, 32, 32, 32),

	"bc1": blocks(133, 169, 8, "xyzw"), "bc1-srgb": blocks(134, 170, 8, "xyzw"),
	"bc2": blocks(135, 171, 16, "xyzw"), "bc2-srgb": blocks(136, 172, 16, "xyzw"),
	"bc3": blocks(137, 173, 16, "xyzw"), "bc3-srgb": blocks(138, 174, 16, "xyzw"),
	"bc4": blocks(139, 175, 8, "x001"), "bc4-snorm": blocks(140, 176, 8, "x001"),
	"bc5": blocks(141, 177, 16, "xy01"), "bc5-snorm": blocks(142, 178, 16, "xy01"),
	"bc6": blocks(143, 179, 16, "xyz1"), "bc6-signed": blocks(144, 180, 16, "xyz1"),
	"bc7": blocks(145, 181, 16, "xyzw"), "bc7-srgb": blocks(146, 182, 16, "xyzw"),

	"d16":   depths(124, unorm, 7, 16, false),
	"d32":   depths(126, float, 22, 32, false),
	"d32s8": depths(130, float, 22, 32, true),
}

// noise returns random texels. Floats are finite, and those of 32 bits lie between 0 and 1.
func noise(random *rand.Rand, i *plain.Image, f *format) []byte {
	bytes := make([]byte, (i.Bytes()+3)&^3)
	for at := 0; at < len(bytes); at += 4 {
		word := random.Uint32()
		if f.number == float && at < len(bytes)-stencilBytes(i) {
			word = map[int]uint32{11: word &^ (1<<10 | 1<<21 | 1<<31), 16: word &^ 0x40004000, 32: math.Float32bits(random.Float32())}[f.bits[0]]
		}
		binary.LittleEndian.PutUint32(bytes[at:], word)
	}
	return bytes[:i.Bytes()]
}

func stencilBytes(i *plain.Image) int {
	return int(i.Bytes() / (i.Format.Bytes + 1) * bit(i.Format.Stencil, 0))
}

// near reports whether two texels differ only by rounding: the title's programs are compiled with
// other fusing, and export halves. A slack of 1 allows one step, or 2^-16 of a 32-bit float.
func (f *format) near(a, b []byte, slack float64) bool {
	at := 0
	for _, size := range f.bits {
		x, y := channel(a, at, size), channel(b, at, size)
		difference, limit := math.Abs(float64(x)-float64(y)), slack
		switch {
		case f.number == float && size == 32:
			u, v := float64(math.Float32frombits(x)), float64(math.Float32frombits(y))
			difference, limit = math.Abs(u-v), slack*max(1, math.Abs(v))/(1<<16)
		case f.number == unsigned, f.number == signed, size < 8:
			limit = 0
		}
		if at += size; x != y && (difference > limit || math.IsNaN(difference)) {
			return false
		}
	}
	return true
}

func channel(texel []byte, at, size int) uint32 {
	var window [8]byte
	copy(window[:], texel[at/8:])
	return uint32(binary.LittleEndian.Uint64(window[:]) >> (at % 8) & (1<<size - 1))
}
