// Package format maps the GPU's image and colour target formats to Vulkan's.
package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Format is a unified image format, as a T# holds it.
type Format uint16

// The formats that Caliban itself names.
const (
	R8Uint      Format = 5
	R16         Format = 7
	R32Uint     Format = 20
	R32Sint     Format = 21
	R32Float    Format = 22
	RGB10A2     Format = 50
	RGBA8       Format = 56
	RGBA16Float Format = 71
)

// Number is a kind of number. Its values are CB_COLORn_INFO.NUMBER_TYPE's.
type Number uint8

// The kinds of number.
const (
	Unorm Number = iota
	Snorm
	Uscaled
	Sscaled
	Uint
	Sint
	SRGB
	Float
)

var numberNames = [...]string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SRGB", "FLOAT"}

// Host is a Vulkan format with the same bits as a Format.
type Host struct {
	Format vulkan.Format
	// Order names its channel in X, Y, Z and W, which go from the lowest bits up.
	Order string
}

// Info describes a format.
type Info struct {
	// Layout is AMD's name for the channels' widths, the highest first.
	Layout string
	Number Number
	// Bytes is the size of an element, which is 2^Shift texels wide and high.
	Bytes, Shift uint32
	// Hosts is empty if Vulkan has no such format.
	Hosts []Host
	color uint32 // CB_COLORn_INFO.FORMAT
}

// run is formats in a row that differ in their kind of number. Each host is VkFormat's number for the
// first of them, and the rest follow it in Vulkan too.
type run struct {
	first        Format
	layout       string
	bytes, color uint32
	numbers      []Number
	hosts        []Host
}

var (
	integers = []Number{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint}
	all      = []Number{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float}
	wide     = []Number{Uint, Sint, Float}
	colors   = []Number{Unorm, SRGB}
	signs    = []Number{Unorm, Snorm}
	unorm    = []Number{Unorm}
	srgb     = []Number{SRGB}
	float    = []Number{Float}
)

const firstFMask, lastFMask, firstBC = 156, 168, 169

var runs = []run{
	{1, "8", 1, 1, integers, []Host{{9, "R"}}},
	{7, "16", 2, 2, all, []Host{{70, "R"}}},
	{14, "8_8", 2, 3, integers, []Host{{16, "RG"}}},
	{20, "32", 4, 4, wide, []Host{{98, "R"}}},
	{23, "16_16", 4, 5, all, []Host{{77, "RG"}}},
	{30, "10_11_11", 4, 6, integers, nil},
	{36, "10_11_11", 4, 6, float, []Host{{122, "RGB"}}},
	{37, "11_11_10", 4, 7, all, nil},
	{44, "10_10_10_2", 4, 8, integers, nil},
	{50, "2_10_10_10", 4, 9, integers, []Host{{64, "RGBA"}, {58, "BGRA"}}},
	{56, "8_8_8_8", 4, 10, integers, []Host{{37, "RGBA"}, {44, "BGRA"}}},
	{62, "32_32", 8, 11, wide, []Host{{101, "RG"}}},
	{65, "16_16_16_16", 8, 12, all, []Host{{91, "RGBA"}}},
	{72, "32_32_32", 12, 0, wide, nil},
	{75, "32_32_32_32", 16, 14, wide, []Host{{107, "RGBA"}}},
	{128, "8", 1, 1, srgb, []Host{{15, "R"}}},
	{129, "8_8", 2, 3, srgb, []Host{{22, "RG"}}},
	{130, "8_8_8_8", 4, 10, srgb, []Host{{43, "RGBA"}, {50, "BGRA"}}},
	{131, "6E4", 4, 31, float, nil},
	{132, "5_9_9_9", 4, 24, float, []Host{{123, "RGB"}}},
	{133, "5_6_5", 2, 16, unorm, []Host{{5, "RGB"}, {4, "BGR"}}},
	{134, "1_5_5_5", 2, 17, unorm, []Host{{8, "BGRA"}}},
	{135, "5_5_5_1", 2, 18, unorm, []Host{{6, "ABGR"}, {7, "ARGB"}}},
	{136, "4_4_4_4", 2, 19, unorm, []Host{{1000340001, "RGBA"}, {1000340000, "BGRA"}, {2, "ABGR"}, {3, "ARGB"}}},
	{137, "4_4", 1, 0, unorm, []Host{{1, "GR"}}},
	{140, "32", 4, 0, float, []Host{{100, "R"}}}, // 32_FLOAT_CLAMP, for depth
	{141, "8_24", 4, 20, []Number{Unorm, Uint}, nil},
	{143, "24_8", 4, 21, []Number{Unorm, Uint}, nil},
	{145, "X24_8_32", 8, 22, []Number{Uint, Float}, nil},
	{147, "GB_GR", 4, 0, []Number{Unorm, Snorm, Uint, SRGB}, nil},
	{151, "BG_RG", 4, 0, []Number{Unorm, Snorm, Uint, SRGB}, nil},
	{firstBC, "BC1", 8, 0, colors, []Host{{133, "RGBA"}}},
	{171, "BC2", 16, 0, colors, []Host{{135, "RGBA"}}},
	{173, "BC3", 16, 0, colors, []Host{{137, "RGBA"}}},
	{175, "BC4", 8, 0, signs, []Host{{139, "R"}}},
	{177, "BC5", 16, 0, signs, []Host{{141, "RG"}}},
	{179, "BC6U", 16, 0, float, []Host{{143, "RGB"}}},
	{180, "BC6S", 16, 0, float, []Host{{144, "RGB"}}},
	{181, "BC7", 16, 0, colors, []Host{{145, "RGBA"}}},
}

var infos = func() (infos [1 << 9]*Info) {
	for _, r := range runs {
		for i, number := range r.numbers {
			info := &Info{Layout: r.layout, Number: number, Bytes: r.bytes, color: r.color}
			if r.first >= firstBC {
				info.Shift = 2
			}
			for _, h := range r.hosts {
				info.Hosts = append(info.Hosts, Host{h.Format + vulkan.Format(i), h.Order})
			}
			infos[int(r.first)+i] = info
		}
	}
	return infos
}()

// Info describes the format. It is nil for FMASK, and for a number that is no format.
func (f Format) Info() *Info { return infos[int(f)%len(infos)] }

// IsFMask reports whether the format maps a pixel's samples to its fragments.
func (f Format) IsFMask() bool { return f >= firstFMask && f <= lastFMask }

func (i *Info) String() string { return i.Layout + "_" + numberNames[i.Number] }

// ShaderType returns how a shader sees the texels.
func (i *Info) ShaderType() abi.NumberType {
	switch i.Number {
	case Uint:
		return abi.Uint
	case Sint:
		return abi.Sint
	}
	return abi.Float
}

// With returns the format that has the same layout and another kind of number, or nil.
func (i *Info) With(n Number) *Info {
	for _, other := range infos {
		if other != nil && other.Layout == i.Layout && other.Number == n {
			return other
		}
	}
	return nil
}

// Raw returns the Vulkan format that has an element of so many bytes as unsigned integers.
func Raw(bytes uint32) vulkan.Format {
	return map[uint32]Format{1: R8Uint, 2: 11, 4: R32Uint, 8: 62, 16: 75}[bytes].Info().Hosts[0].Format
}

// The formats of depth and stencil images.
const (
	Depth16        vulkan.Format = 124
	Depth32        vulkan.Format = 126
	Depth32Stencil vulkan.Format = 130
)

// swaps gives the order of a target's channels by their count and CB_COLORn_INFO.COMP_SWAP.
var swaps = [5][4]string{1: {"R", "G", "B", "A"}, 2: {"RG", "RA", "GR", "AR"}, 3: {"RGB", "RGA", "BGR", "AGR"}, 4: {"RGBA", "BGRA", "ABGR", "ARGB"}}

// Target returns the format of a colour target from the fields of CB_COLORn_INFO.
func Target(color, number, swap uint32) (*Info, Host, error) {
	for _, info := range infos {
		if info == nil || color == 0 || info.color != color || uint32(info.Number) != number {
			continue
		}
		for _, h := range info.Hosts {
			if h.Order == swaps[len(h.Order)][swap%4] {
				return info, h, nil
			}
		}
		return nil, Host{}, fmt.Errorf("the colour target format %v with COMP_SWAP %d is not implemented", info, swap)
	}
	return nil, Host{}, fmt.Errorf("there is no colour target format %d with number type %d", color, number)
}

// InOrder reports whether X is red, and so on.
func (h Host) InOrder() bool { return strings.HasPrefix("RGBA", h.Order) }

// Swizzle returns the view's swizzle for a T#'s four DST_SEL fields.
func (h Host) Swizzle(selects uint32) (swizzle [4]vulkan.Swizzle) {
	const selectOne, selectX, selectW = 1, 4, 7
	for i := range swizzle {
		switch s := int(selects >> (3 * i) & 7); {
		case s >= selectX && s-selectX < len(h.Order):
			swizzle[i] = vulkan.SwizzleR + vulkan.Swizzle(strings.IndexByte("RGBA", h.Order[s-selectX]))
		case s == selectOne || s == selectW:
			swizzle[i] = vulkan.SwizzleOne
		default:
			swizzle[i] = vulkan.SwizzleZero
		}
	}
	return swizzle
}

// Ones returns the texels that have 1 in the colour channels and in alpha, and otherwise 0, as DCC
// clears mean them. Alpha is the last channel, or the first; a format of three has none.
func (i *Info) Ones(alphaFirst bool) (color, alpha [4]uint32) {
	widths := strings.Split(i.Layout, "_")
	slices.Reverse(widths)
	var at int
	for channel, text := range widths {
		width, _ := strconv.Atoi(text)
		one := uint32(1)<<width - 1
		switch i.Number {
		case Snorm, Sint:
			one >>= 1
		case Float:
			one = map[int]uint32{10: 0x1e0, 11: 0x3c0, 16: 0x3c00, 32: 0x3f800000}[width]
		}
		if len(widths) != 3 && (alphaFirst && channel == 0 || !alphaFirst && channel == len(widths)-1) {
			alpha[at/32] |= one << (at % 32)
		} else {
			color[at/32] |= one << (at % 32)
		}
		at += width
	}
	return color, alpha
}
