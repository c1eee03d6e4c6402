package geometry

import (
	"iter"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// Assembler cuts a draw's vertices into primitives. The provoking vertex comes first or last, as
// the rasteriser will want it.
type Assembler struct {
	regs.Assembly
	// RestartIndex starts a new strip, if Restart is set.
	Restart      bool
	RestartIndex uint32

	places [regs.MaxControlPoints]uint32
}

// All yields the id and the indices of each primitive. It reuses the slice.
func (a *Assembler) All(indices []uint32) iter.Seq2[uint32, []uint32] {
	return func(yield func(uint32, []uint32) bool) {
		for id, rest := uint32(0), indices; len(rest) > 0; {
			run := rest
			if a.Restart {
				if end := slices.Index(rest, a.RestartIndex); end >= 0 {
					run = rest[:end]
				}
			}
			n := a.Primitives(uint32(len(run)))
			for i := range n {
				corners := a.primitive(i, n)
				for k, place := range corners {
					corners[k] = run[place]
				}
				if !yield(id+i, corners) {
					return
				}
			}
			id, rest = id+n, rest[min(len(run)+1, len(rest)):]
		}
	}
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
