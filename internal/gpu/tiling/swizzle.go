package tiling

import (
	"fmt"
	"math/bits"
	"strings"
)

// Mode is a swizzle mode, as in addrlib's AddrSwizzleMode.
type Mode uint8

// The modes that Caliban itself names.
const (
	Linear       Mode = 0
	Standard     Mode = 9  // SW_64KB_S
	Depth        Mode = 24 // SW_64KB_Z_X
	RenderTarget Mode = 27 // SW_64KB_R_X
)

// modes has all of GFX10's but Linear: the log2 of a block's bytes, the order of its elements, and
// whether higher coordinates flip its pipe bits, from within the block (T) or from anywhere (X).
var modes = map[Mode]struct {
	block        uint32
	order, pipes byte
}{
	1: {8, 'S', 0}, 2: {8, 'D', 0}, 5: {12, 'S', 0}, 6: {12, 'D', 0}, 9: {16, 'S', 0}, 10: {16, 'D', 0},
	17: {16, 'S', 'T'}, 18: {16, 'D', 'T'}, 21: {12, 'S', 'X'}, 22: {12, 'D', 'X'},
	24: {16, 'Z', 'X'}, 25: {16, 'S', 'X'}, 26: {16, 'D', 'X'}, 27: {16, 'R', 'X'},
}

// Valid reports whether the hardware has the mode.
func (m Mode) Valid() bool { return m == Linear || modes[m].block != 0 }

func (m Mode) String() string {
	info, ok := modes[m]
	switch {
	case m == Linear:
		return "SW_LINEAR"
	case !ok:
		return fmt.Sprintf("swizzle mode %d", uint8(m))
	}
	name := fmt.Sprintf("SW_%s_%c", map[uint32]string{8: "256B", 12: "4KB", 16: "64KB"}[info.block], info.order)
	if info.pipes != 0 {
		name += "_" + string(info.pipes)
	}
	return name
}

// Split separates an address from the pipe and bank bits that some modes keep in its low part.
func (m Mode) Split(address uint64) (base uint64, flip uint32) {
	if info := modes[m]; info.pipes != 0 {
		flip = uint32(address) & (1<<info.block - 1)
	}
	return address - uint64(flip), flip
}

// A pattern lists the bits of an element's offset in its block, from the lowest above its bytes.
// Each is the XOR of the named bits of x, y, z and the sample. There is one for each size of element,
// from 1 to 16 bytes. Those with pipe bits are for 16 pipes, without RB+.
type patterns [5]string

var (
	// thin is what follows the first 256 bytes of the S and D orders.
	thin = patterns{"y4 x4 y5 x5 y6 x6 y7 x7", "y3 x4 y4 x5 y5 x6 y6 x7", "y3 x3 y4 x4 y5 x5 y6 x6", "y2 x3 y3 x4 y4 x5 y5 x6", "y2 x2 y3 x3 y4 x4 y5 x5"}
	// micro is the first 256 bytes.
	micro = map[byte]patterns{
		'S': {"x0 x1 x2 x3 y0 y1 y2 y3", "x0 x1 x2 y0 y1 y2 x3", "x0 x1 y0 y1 y2 x2", "x0 y0 y1 x1 x2", "y0 y1 x0 x1"},
		'D': {"x0 x1 x2 y1 y0 y2 x3 y3", "x0 x1 x2 y0 y1 y2 x3", "x0 x1 y0 y1 y2 x2", "x0 y0 x1 x2 y1", "x0 y0 x1 y1"},
		'R': {"x0 x1 x2 y1 y0 y2 x3 y4", "x0 x1 x2 y0 y1 y2 x3", "x0 x1 y0 y1 y2 x2", "x0 y0 x1 x2 y1", "x0 y0 x1 y1"},
	}
	// thick is the S order of a volume. It goes on past the block, for the pipe bits.
	thick = patterns{
		"x0 x1 z0 y0 z1 y1 x2 z2 y2 x3 z3 y3 x4 z4 y4 x5 z5 y5 x6 z6",
		"x0 z0 y0 z1 y1 x1 z2 y2 x2 z3 y3 x3 z4 y4 x4 z5 y5 x5 z6",
		"x0 y0 z0 y1 x1 z1 y2 x2 z2 y3 x3 z3 y4 x4 z4 y5 x5 z5",
		"x0 z0 y0 x1 z1 y1 x2 z2 y2 x3 z3 y3 x4 z4 y4 x5 z5",
		"z0 y0 x0 z1 y1 x1 z2 y2 x2 z3 y3 x3 z4 y4 x4 z5",
	}
	thickDisplay = patterns{
		"x0 x1 z0 y0 y1 z1 x2 z2 x3y3 x4y4 x6y2y5 x5y6 z3 y3 x4 z4",
		"x0 z0 y0 x1 z1 y1 z2 x3y3 x4y4 x6y5z3 x5y2y6 x2 z4 y3 x4",
		"x0 y0 x1 z0 y1 z1 x3y3 x4y4 x6y5z2 x5y2y6 x2 z3 y3 x4",
		"x0 y0 z0 x1 z1 x3y3 x4y4 x6y5z2 x5y1y6 x2 z3 y2 x3",
		"x0 z0 y0 z1 x3y3 x1x4y4 x6y5z2 x5y1y6 x2 z3 y2 x3",
	}
)

// The usual pipe bits of the R and Z orders, and those of 8 samples.
const (
	pipes  = " x3y3z3 x4y4z2 x6y5z1 x5y6z0 "
	pipes8 = " x3y3z2 x4y4z1 x6y5z0 x5y6z3 "
)

// target is what follows the first 256 bytes of the R order, and depth is the Z order, by log2 of the samples.
var (
	target = [4]patterns{
		{pipes + "y6 x6 y7 x7", pipes + "y4 x6 y6 x7", pipes + "y3 x4 y6 x6", pipes + "y2 x3 y4 x6", pipes + "y2 x2 y3 x4"},
		{
			pipes + "y6 x6 y7 y8s0", pipes + "y4 x6 y6 y7s0", pipes + "y3 x4 y6 y7s0", pipes + "y2 x3 y4 y6s0",
			"x3y3z2 x4y4z1 x6y5z0 x5y6s0 y2 x2 y3 x4",
		},
		{
			pipes + "y6 x6 y7s0 y8s1", pipes + "y4 x6 y6s0 y7s1", pipes + "y3 x4 y6s0 y7s1",
			"x3y3z2 x4y4z1 x6y5s1 x5y6z0 y2 x3 y4 y6s0", "x3y3z1 x4y4z0 x6y5s1 x5y6s0 y2 x2 y3 x4",
		},
		{
			pipes8 + "y6 y7s0 y8s1 y9s2", pipes8 + "y4 y6s0 y7s1 y8s2", "x3y3z2 x4y4z1 x6y5z0 x5y6s2 y3 x4 y6s0 y7s1",
			"x3y3z1 x4y4z0 x6y5s2 x5y6s1 y2 x3 y4 y6s0", "x3y3z1 x4y4z0 x6y5s2 x5y6s1 x2 y2 x3 y6s0",
		},
	}
	depth = [4]patterns{
		{
			"x0 y0 x1 y1 x2 y2 x3 y4" + target[0][0], "x0 y0 x1 y1 x2 y2 x3" + target[0][1],
			"x0 y0 x1 y1 x2 y2" + target[0][2], "x0 y0 x1 y1 x2" + target[0][3],
		},
		{
			"s0 x0 y0 x1 y1 x2 y2 x3" + pipes + "y4 y6 x6 y7", "s0 x0 y0 x1 y1 x2 y2" + pipes + "y3 x4 y6 x6",
			"s0 x0 y0 x1 y1 x2" + pipes + "y3 x4 y6 y2y7",
		},
		{
			"s0 s1 x0 y0 x1 y1 x2 y2" + pipes + "y3 x4 y6 x6", "s0 s1 x0 y0 x1 y1 x2" + pipes + "x3 y4 x6 y2y6",
			"s0 s1 x0 y0 x1 y1" + pipes + "y3 x4 y2y6 x2y7",
		},
		{
			"s0 s1 s2 x0 y0 x1 y1 x2" + pipes8 + "y3 x4 y6 y2y7", "s0 s1 s2 x0 y0 x1 y1" + pipes8 + "y3 x4 y2y6 x2y7",
			"s0 s1 s2 x0 y0 x1 x3y3z2 x4y4z1 x6y5z0 x5y2y6 x3 y4 x2y6 y1y7",
		},
	}
)

// Equation gives, for each bit of an offset in a block, the bits of a packed coordinate whose parity it is.
type Equation [16]uint32

// Where each axis starts in a packed coordinate.
const xShift, yShift, zShift, sampleShift = 0, 10, 20, 28

// Offset returns where a sample of an element lies in its block.
func (e *Equation) Offset(x, y, z, sample uint32) uint32 {
	return e.apply(x%(1<<yShift) | y%(1<<(zShift-yShift))<<yShift | z%(1<<(sampleShift-zShift))<<zShift | sample<<sampleShift)
}

// Flips returns, for each bit of a packed coordinate, the bits of the offset that it flips.
func (e *Equation) Flips() (flips [32]uint16) {
	for bit := range flips {
		flips[bit] = uint16(e.apply(1 << bit))
	}
	return flips
}

func (e *Equation) apply(packed uint32) (offset uint32) {
	for i, mask := range e {
		offset |= uint32(bits.OnesCount32(packed&mask)) & 1 << i
	}
	return offset
}

// parse returns a pattern's masks by bit of the offset, for elements of 2^element bytes.
func parse(pattern string, element uint32) (masks [20]uint32) {
	shifts := map[byte]byte{'x': xShift, 'y': yShift, 'z': zShift, 's': sampleShift}
	for i, term := range strings.Fields(pattern) {
		for ; term != ""; term = term[2:] {
			masks[element+uint32(i)] |= 1 << (shifts[term[0]] + term[1] - '0')
		}
	}
	return masks
}

// equation returns a tiled mode's equation, if it has one for such a surface. element and samples are log2s.
func (m Mode) equation(element, samples uint32, isThick bool) (e Equation, ok bool) {
	const firstPipeBit, pipeBits = 8, 4
	info := modes[m]
	var masks [20]uint32
	switch {
	case info.order == 'R':
		masks = parse(micro['R'][element]+" "+target[samples][element], element)
	case info.order == 'Z':
		masks = parse(depth[samples][element], element)
	case samples != 0 || isThick && info.block == 8:
	case isThick && info.order == 'D':
		if info.block == 16 && info.pipes == 'X' {
			masks = parse(thickDisplay[element], element)
		}
	case isThick:
		masks = parse(thick[element], element)
		for i := range pipeBits {
			if from := 12 + 2*i; info.pipes == 'X' || info.pipes == 'T' && from < len(e) {
				masks[firstPipeBit+pipeBits-1-i] |= masks[from] | masks[from+1]
			}
		}
	default:
		masks = parse(micro[info.order][element]+" "+thin[element], element)
		for i := 0; i < pipeBits && info.pipes != 0; i++ {
			bit := &masks[firstPipeBit+pipeBits-1-i]
			if *bit |= masks[12+i]; info.pipes == 'X' {
				*bit |= 1 << (zShift + i)
			}
		}
	}
	copy(e[:info.block], masks[:])
	return e, e != Equation{}
}

// thickBlock returns the log2s of the width, height and depth of 2^block bytes of a volume.
func thickBlock(block, element uint32) (size [3]uint32) {
	for _, term := range strings.Fields(thick[element])[:block-element] {
		size[term[0]-'x']++
	}
	return size
}

// thinBlock is thickBlock for a flat block.
func thinBlock(block, element, samples uint32) [3]uint32 {
	count := block - element - samples
	width := (count + 1 - samples%2) / 2
	return [3]uint32{width, count - width, 0}
}
