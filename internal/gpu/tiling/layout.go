// Package tiling says where each element of a GFX10 surface lies in memory.
//
// An element is a texel, or a block of a compressed format. A surface is a row of equal slabs: its
// slices, or in a thick volume as many slices as a block is deep. A slab holds every level, the
// smallest first, and small levels share one block, the tail.
package tiling

import (
	"fmt"
	"math/bits"
)

// MaxLevels is the most mips that a surface has.
const MaxLevels = 16

// Shape is all that decides a layout. It is comparable.
type Shape struct {
	Mode Mode
	// Volume is set for a 3D surface.
	Volume       bool
	ElementBytes uint32
	// Width and Height count elements, and Slices is the depth or the number of layers.
	Width, Height, Slices uint32
	Levels, Samples       uint32
	// Pitch, unless it is 0, is the elements in a row of a linear surface with one level.
	Pitch uint32
}

// Level is where a mip lies in each slab.
type Level struct {
	// Offset and Size are in bytes. The levels of the tail have the same.
	Offset, Size uint64
	// Pitch is the blocks in a row.
	Pitch uint32
	// Tail is the level's origin in the tail, in elements.
	Tail [2]uint32
}

// Layout is a surface's place in memory. In a linear one, a block is an element.
type Layout struct {
	Shape
	Equation Equation
	// BlockBytes and Block are the log2s of a block's bytes, and of its width, height and depth.
	BlockBytes uint32
	Block      [3]uint32
	Level      [MaxLevels]Level
	// FirstInTail is Levels if there is no tail.
	FirstInTail uint32
	SlabBytes   uint64
}

func log2(n uint32) uint32 { return uint32(bits.TrailingZeros32(n)) }

// shiftUp divides by 2^by, rounding up.
func shiftUp(n, by uint32) uint32 { return (n + 1<<by - 1) >> by }

// New lays a surface out, or says why the hardware has no such surface.
func New(s Shape) (*Layout, error) {
	const maxSize, maxElement, maxSamples, linearRow = 1 << 14, 16, 8, 256
	inRange := func(n, most uint32) bool { return n >= 1 && n <= most }
	ok := s.Mode.Valid() && inRange(s.Width, maxSize) && inRange(s.Height, maxSize) && inRange(s.Slices, maxSize) &&
		inRange(s.Levels, MaxLevels) && inRange(s.ElementBytes, maxElement) && inRange(s.Samples, maxSamples) &&
		bits.OnesCount32(s.ElementBytes*s.Samples) == 1 && (s.Samples == 1 || s.Levels == 1 && !s.Volume && s.Mode != Linear) &&
		(s.Pitch == 0 || s.Pitch >= s.Width && s.Levels == 1)
	element, info := log2(s.ElementBytes), modes[s.Mode]
	l := &Layout{Shape: s, BlockBytes: element, FirstInTail: s.Levels}
	if ok && s.Mode != Linear {
		isThick := s.Volume && (info.order == 'S' || info.order == 'D')
		l.Equation, ok = s.Mode.equation(element, log2(s.Samples), isThick)
		if l.BlockBytes, l.Block = info.block, thinBlock(info.block, element, log2(s.Samples)); isThick {
			l.Block = thickBlock(info.block, element)
		}
	}
	if !ok {
		return nil, fmt.Errorf("%v has no surface of %dx%dx%d elements of %d bytes with %d levels and %d samples",
			s.Mode, s.Width, s.Height, s.Slices, s.ElementBytes, s.Levels, s.Samples)
	}
	if s.Levels > 1 && l.BlockBytes > 8 {
		l.placeTail()
	}
	for i := int(l.FirstInTail) - 1; i >= 0; i-- {
		width, height := shiftUp(s.Width, uint32(i)), shiftUp(s.Height, uint32(i))
		pitch := shiftUp(width, l.Block[0])
		if row := log2(linearRow) - element; s.Mode == Linear {
			if pitch = s.Pitch; pitch == 0 {
				pitch = shiftUp(width, row) << row
			}
		}
		size := uint64(pitch) * uint64(shiftUp(height, l.Block[1])) << l.BlockBytes
		l.Level[i] = Level{Offset: l.SlabBytes, Size: size, Pitch: pitch}
		l.SlabBytes += size
	}
	return l, nil
}

// placeTail puts the levels that fit in half a block into the slab's first block.
func (l *Layout) placeTail() {
	element, room := log2(l.ElementBytes), l.BlockBytes-4
	unit, limit := thinBlock(8, element, 0), l.Block
	if l.Block[2] == 0 {
		limit[0]--
	} else {
		unit, room = thickBlock(8, element), room-(l.BlockBytes-8)/3
		if limit[1-l.BlockBytes%3]--; room < 8 {
			room = 5
		}
	}
	for l.FirstInTail = l.Levels - min(l.Levels, room); l.FirstInTail < l.Levels; l.FirstInTail++ {
		if shiftUp(l.Width, l.FirstInTail) <= 1<<limit[0] && shiftUp(l.Height, l.FirstInTail) <= 1<<limit[1] {
			break
		}
	}
	for i := l.FirstInTail; i < l.Levels; i++ {
		// A level's place counts units in Morton order: powers of two, and then each of the last seven.
		place := room - 1 - (i - l.FirstInTail)
		if place > 6 {
			place = 1 << (place - 4)
		}
		var x, y uint32
		for bit := range 4 {
			x, y = x|place>>(2*bit+1)&1<<bit, y|place>>(2*bit)&1<<bit
		}
		l.SlabBytes = 1 << l.BlockBytes
		l.Level[i] = Level{Size: l.SlabBytes, Pitch: 1, Tail: [2]uint32{x << unit[0], y << unit[1]}}
	}
}

// Slabs returns how many there are.
func (l *Layout) Slabs() uint32 { return shiftUp(l.Slices, l.Block[2]) }

// Size returns the surface's bytes.
func (l *Layout) Size() uint64 { return l.SlabBytes * uint64(l.Slabs()) }

// Offset returns where a sample of an element lies. The bits that Mode.Split returned are still to be flipped in it.
func (l *Layout) Offset(level, x, y, z, sample uint32) uint64 {
	m := &l.Level[level]
	block := uint64(y>>l.Block[1])*uint64(m.Pitch) + uint64(x>>l.Block[0])
	return uint64(z>>l.Block[2])*l.SlabBytes + m.Offset + block<<l.BlockBytes + uint64(l.Equation.Offset(x+m.Tail[0], y+m.Tail[1], z, sample))
}

// Metadata is a kind of data that describes a surface's compression.
type Metadata uint8

// The kinds of metadata.
const (
	DCC Metadata = iota
	CMask
	HTile
)

// Metadata returns where the metadata of each level starts in that of a slice, and a slice's bytes.
func (l *Layout) Metadata(kind Metadata) (offsets [MaxLevels]uint64, sliceBytes uint64) {
	block, blockBytes := [3]uint32{10, 9}, uint64(4<<10)
	switch kind {
	case DCC:
		block = thinBlock(20-min(log2(l.Samples), 1), log2(l.ElementBytes), 0)
	case HTile:
		blockBytes = 32 << 10
	}
	if l.FirstInTail < l.Levels {
		sliceBytes = blockBytes
	}
	for i := int(l.FirstInTail) - 1; i >= 0; i-- {
		offsets[i] = sliceBytes
		sliceBytes += uint64(shiftUp(l.Width, uint32(i)+block[0])*shiftUp(l.Height, uint32(i)+block[1])) * blockBytes
	}
	return offsets, sliceBytes
}
