package geometry

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// Indices is the vertices of a draw.
type Indices struct {
	Count uint32
	// Data has the indices, of Bytes each; those past its end are 0. If Bytes is 0, they count up from 0.
	Data  []byte
	Bytes uint32
	// Restart is the index that starts a new strip, if Restarts is set.
	Restart  uint32
	Restarts bool
	// Offset is added to each.
	Offset uint32
}

func (x *Indices) at(i uint32) uint32 {
	switch at := uint64(i) * uint64(x.Bytes); {
	case x.Bytes == 0:
		return i
	case at+uint64(x.Bytes) > uint64(len(x.Data)):
		return 0
	case x.Bytes == 2:
		return uint32(binary.LittleEndian.Uint16(x.Data[at:]))
	case x.Bytes == 4:
		return binary.LittleEndian.Uint32(x.Data[at:])
	default:
		return uint32(x.Data[at])
	}
}

// Assembler cuts a draw's vertices into primitives. The provoking vertex comes first or last, as
// the rasteriser will want it.
type Assembler struct {
	regs.Assembly
	corners [regs.MaxControlPoints]Vertex
	places  [regs.MaxControlPoints]uint32
}

// Each calls add for each primitive of one instance, with its id. It stops when add returns false.
func (a *Assembler) Each(x *Indices, instance uint32, add func(corners []Vertex, id uint32) bool) bool {
	id := uint32(0)
	for start := uint64(0); start < uint64(x.Count); {
		first, end := uint32(start), x.Count
		if x.Restarts {
			for end = first; end < x.Count && x.at(end) != x.Restart; {
				end++
			}
		}
		for i, n := uint32(0), a.Primitives(end-first); i < n; i++ {
			places := a.primitive(i, n)
			for corner, place := range places {
				a.corners[corner] = Vertex{x.at(first+place) + x.Offset, instance}
			}
			if !add(a.corners[:len(places)], id) {
				return false
			}
			id++
		}
		start = uint64(end) + 1
	}
	return true
}

// primitive returns the places in a strip of the vertices of primitive i of n.
func (a *Assembler) primitive(i, n uint32) []uint32 {
	p, odd := a.places[:0], i%2
	switch a.Type {
	case regs.LineStrip:
		return append(p, i, i+1)
	case regs.LineLoop:
		return append(p, i, (i+1)%n)
	case regs.TriangleStrip:
		if a.ProvokingLast {
			return append(p, i+odd, i+1-odd, i+2)
		}
		return append(p, i, i+1+odd, i+2-odd)
	case regs.TriangleFan, regs.Polygon: // a polygon's provoking vertex is always its first
		if a.ProvokingLast == (a.Type == regs.TriangleFan) {
			return append(p, 0, i+1, i+2)
		}
		return append(p, i+1, i+2, 0)
	case regs.QuadList:
		return a.halfQuad(odd, 4*(i/2), 4*(i/2)+1, 4*(i/2)+2, 4*(i/2)+3)
	case regs.QuadStrip:
		if i -= odd; a.ProvokingLast {
			return a.halfQuad(odd, i+2, i, i+1, i+3)
		}
		return a.halfQuad(odd, i, i+1, i+3, i+2)
	case regs.LineStripAdjacency:
		p = append(p, i, i+1, i+2, i+3)
	case regs.TriangleStripAdjacency:
		p = a.stripWithAdjacency(i, n)
	default:
		for size := a.Size(); uint32(len(p)) < size; {
			p = append(p, i*size+uint32(len(p)))
		}
	}
	switch {
	case a.Adjacent || a.Type == regs.Patch || len(p) <= 3:
		return p
	case len(p) == 4:
		return p[1:3]
	}
	return append(p[:1], p[2], p[4])
}

// halfQuad returns one of a quad's triangles. Both have its provoking vertex.
func (a *Assembler) halfQuad(half uint32, quad ...uint32) []uint32 {
	if a.ProvokingLast {
		return append(a.places[:0], quad[half], quad[half+1], quad[3])
	}
	return append(a.places[:0], quad[0], quad[half+1], quad[half+2])
}

func (a *Assembler) stripWithAdjacency(i, n uint32) []uint32 {
	at := 2 * i
	before, beside, after := at-2, at+3, at+6
	if i == 0 {
		before = 1
	}
	if i == n-1 {
		after--
	}
	switch {
	case i%2 == 0:
		return append(a.places[:0], at, before, at+2, after, at+4, beside)
	case a.ProvokingLast:
		return append(a.places[:0], at+2, before, at, beside, at+4, after)
	}
	return append(a.places[:0], at, beside, at+4, after, at+2, before)
}
