package texels

import (
	"errors"
	"iter"
	"math/bits"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// Plane is one aspect of an image, and its layout in guest memory.
type Plane struct {
	Image  *Image
	Aspect vulkan.Aspect
	Layout *tiling.Layout
	// Flip is the address's pipe and bank bits, and Shift the log2 of an element's width in texels.
	Flip, Shift uint32
}

// Part is some levels of some slabs.
type Part struct {
	// Lo and Hi are the offsets of its first byte and of the one after its last.
	Lo, Hi               uint64
	firstSlab, slabs     uint32
	firstLevel, endLevel uint32
}

// partBytes bounds scratch memory, for surfaces whose slabs are no larger.
const partBytes = 32 << 20

// Parts returns parts that hold the bytes from offset lo up to hi.
func (p *Plane) Parts(lo, hi uint64) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		l := p.Layout
		end, most := uint32((hi+l.SlabBytes-1)/l.SlabBytes), uint32(max(partBytes/l.SlabBytes, 1))
		for slab := uint32(lo / l.SlabBytes); slab < end; slab += most {
			part := Part{firstSlab: slab, slabs: min(most, end-slab)}
			first := uint64(slab) * l.SlabBytes
			last := first + uint64(part.slabs-1)*l.SlabBytes
			for i, level := range l.Level[:p.Image.Levels] {
				from, to := first+level.Offset, last+level.Offset+level.Size
				if from >= hi || to <= lo {
					continue
				}
				if part.endLevel == 0 {
					part.firstLevel, part.Hi = uint32(i), to
				}
				part.endLevel, part.Lo = uint32(i)+1, from
			}
			if part.endLevel != 0 && !yield(part) {
				return
			}
		}
	}
}

// piece is a part's share of one level, as rows in scratch memory.
type piece struct {
	vulkan.Region
	width, pitch, height uint32 // in elements
	offset               uint64
}

func log2(n uint32) uint32 { return uint32(bits.TrailingZeros32(n)) }

// rowElement returns the log2 of an element's bytes as the image copies it.
func (p *Plane) rowElement() uint32 {
	if p.Aspect == vulkan.DepthAspect && p.Image.Format != format.Depth16 {
		return 2
	}
	return log2(p.Layout.ElementBytes)
}

// sliceBytes returns the size of the rows of one of a piece's slices.
func (p *Plane) sliceBytes(of piece) uint64 {
	return uint64(of.pitch) * uint64(of.height) * uint64(p.Image.Samples) << p.rowElement()
}

// pieces lays out the rows of a part.
func (p *Plane) pieces(part Part) (list []piece, size uint64) {
	run := p.run()
	first, end := part.firstSlab<<p.Layout.Block[2], (part.firstSlab+part.slabs)<<p.Layout.Block[2]
	for level := part.firstLevel; level < part.endLevel; level++ {
		width, height, slices := p.Image.Size(level)
		if first >= slices {
			break
		}
		next := piece{width: (width-1)>>p.Shift + 1, height: (height-1)>>p.Shift + 1, offset: size}
		next.pitch = ((next.width-1)>>run + 1) << run
		next.Region = vulkan.Region{Aspect: p.Aspect, Level: level, FirstSlice: first, Slices: min(end, slices) - first, Pitch: next.pitch << p.Shift}
		list, size = append(list, next), (size+p.sliceBytes(next)*uint64(next.Slices)+15)&^15
	}
	return list, size
}

// pieces makes room for the rows of a part.
func (m *Mover) pieces(p *Plane, part Part) ([]piece, error) {
	list, size := p.pieces(part)
	return list, m.grow(&m.rows, size, vulkan.DeviceMemory)
}

// run returns the log2 of how many elements lie side by side in the surface, up to 16 bytes.
func (p *Plane) run() (run uint32) {
	l, element := p.Layout, log2(p.Layout.ElementBytes)
	switch {
	case !p.Plain():
		return 0
	case l.Mode == tiling.Linear:
		return min(4-element, log2(l.Pitch))
	}
	for element+run < 4 && l.Equation.Offset(1<<run, 0, 0, 0) == 1<<(element+run) {
		run++
	}
	return run
}

// tilingConstants is tile.comp's.
type tilingConstants struct {
	flips                                           [32]uint16
	tiled, rows                                     uint64
	lo, hi                                          uint32
	columns, size                                   [2]uint16
	firstSlice, pitch, levelOffset, slabBytes, flip uint32
	block                                           [4]uint8
	samples                                         uint32
}

// tile moves the elements from offset lo up to hi between the rows and memory, where lo is at a device address.
func (m *Mover) tile(p *Plane, part Part, pieces []piece, lo, hi, address uint64, retile bool) error {
	l, commands, run := p.Layout, m.step(), p.run()
	start := uint64(part.firstSlab) * l.SlabBytes
	constants := tilingConstants{
		flips: l.Equation.Flips(), tiled: address - lo + start, slabBytes: uint32(l.SlabBytes), samples: log2(l.Samples),
		lo: uint32(max(lo, part.Lo) - start), hi: uint32(min(hi, part.Hi) - start),
		block: [4]uint8{uint8(l.Block[0]), uint8(l.Block[1]), uint8(l.Block[2]), uint8(l.BlockBytes)},
	}
	columns := func(of piece, first, end, run uint32) error {
		if first == end {
			return nil
		}
		pipeline, err := m.pipeline(program{compute: "tile.comp", constants: [4]uint32{log2(l.ElementBytes) + run, p.rowElement() + run, run, word(retile)}})
		if err != nil {
			return err
		}
		constants.columns = [2]uint16{uint16(first), uint16(end)}
		commands.BindPipeline(pipeline)
		push(commands, pipeline, &constants)
		commands.Dispatch(groups((end-first)>>run, (of.height+7)/8, of.Slices*l.Samples))
		return nil
	}
	for _, piece := range pieces {
		level := &l.Level[piece.Level]
		constants.rows, constants.firstSlice = uint64(m.rows.Address)+piece.offset, piece.FirstSlice
		constants.size, constants.pitch, constants.levelOffset = [2]uint16{uint16(piece.pitch), uint16(piece.height)}, level.Pitch, uint32(level.Offset)
		// A level's origin in the tail is a multiple of its size, so adding it only flips bits.
		constants.flip = p.Flip ^ l.Equation.Offset(level.Tail[0], level.Tail[1], 0, 0)
		// Padding may be read with the last run of a row, but not written.
		whole, end := piece.pitch, piece.pitch
		if retile {
			whole, end = piece.width>>run<<run, piece.width
		}
		if err := errors.Join(columns(piece, 0, whole, run), columns(piece, whole, end, 0)); err != nil {
			return err
		}
	}
	return nil
}

// Load fills a part of the image from its bytes, which start at a device address.
func (m *Mover) Load(p *Plane, part Part, from uint64) error {
	pieces, err := m.pieces(p, part)
	if err == nil {
		err = m.tile(p, part, pieces, part.Lo, part.Hi, from, false)
	}
	if err != nil {
		return err
	}
	if p.Image.Samples > 1 {
		return m.paintSamples(p, pieces[0])
	}
	commands := m.step()
	for _, piece := range pieces {
		commands.CopyToImage(p.Image.Image, piece.Region, m.rows, piece.offset)
	}
	return nil
}

// Store writes the elements that lie from offset lo up to hi, starting at a device address. It leaves padding as it is.
func (m *Mover) Store(p *Plane, lo, hi, to uint64) error {
	for part := range p.Parts(lo, hi) {
		pieces, err := m.pieces(p, part)
		if err != nil {
			return err
		}
		if p.Image.Samples > 1 {
			err = m.fetchSamples(p, pieces[0])
		} else {
			commands := m.step()
			for _, piece := range pieces {
				commands.CopyFromImage(m.rows, piece.offset, p.Image.Image, piece.Region)
			}
		}
		if err == nil {
			err = m.tile(p, part, pieces, lo, hi, to, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
