// Package geometry is the fixed part of the GPU's geometry engine: it assembles primitives,
// tessellates patches, and packs both into the groups that NGG and hull programs run as.
package geometry

import (
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Vertex is a vertex as a launch table holds it. Only one from the tessellator uses all the words.
type Vertex [abi.DomainVertexWords]uint32

// Table builds a launch table. It reuses its memory after Reset.
type Table struct {
	shape       regs.GroupShape
	vertexWords int
	headers     []uint32
	data        []uint32

	// These belong to the group that is open.
	offchip, factors uint32
	vertices         []Vertex
	primitives       []uint32
	// recent has the place of the last vertex with each hash, or a stale one.
	recent [1 << hashBits]uint8
}

const hashBits = 10

// Reset empties the table, and says how large its groups may be.
func (t *Table) Reset(shape regs.GroupShape, domain bool) {
	t.shape, t.vertexWords, t.offchip, t.factors = shape, abi.VertexWords, 0, 0
	if domain {
		t.vertexWords = abi.DomainVertexWords
	}
	t.headers, t.data, t.vertices, t.primitives = t.headers[:0], t.data[:0], t.vertices[:0], t.primitives[:0]
}

// Words returns the size of the groups that have been closed.
func (t *Table) Words() int { return len(t.headers) + len(t.data) }

// Take removes those groups, and returns them as a launch table. It is good until the next Close.
func (t *Table) Take() (words []uint32, groups uint32) {
	for at := abi.GroupData; at < len(t.headers); at += abi.GroupWords {
		t.headers[at] += uint32(len(t.headers))
	}
	groups = uint32(len(t.headers) / abi.GroupWords)
	t.headers = append(t.headers, t.data...)
	words, t.headers, t.data = t.headers, t.headers[:0], t.data[:0]
	return words, groups
}

// Close ends the open group, unless it is empty.
func (t *Table) Close() {
	if len(t.primitives) == 0 {
		return
	}
	header := [abi.GroupWords]uint32{
		abi.GroupData:    uint32(len(t.data)),
		abi.GroupCounts:  uint32(len(t.vertices)) | t.openPrimitives()<<16,
		abi.GroupOffchip: t.offchip, abi.GroupFactors: t.factors,
	}
	t.headers = append(t.headers, header[:]...)
	for i := range t.vertices {
		v := &t.vertices[i]
		if t.data = append(t.data, v[0], v[1]); t.vertexWords == len(v) {
			t.data = append(t.data, v[2], v[3])
		}
	}
	t.data = append(t.data, t.primitives...)
	t.vertices, t.primitives = t.vertices[:0], t.primitives[:0]
}

// UseRings closes the open group, and gives those that follow these offsets in the tessellation rings.
func (t *Table) UseRings(offchip, factors uint32) {
	t.Close()
	t.offchip, t.factors = offchip, factors
}

func (t *Table) openPrimitives() uint32 { return uint32(len(t.primitives) / abi.PrimitiveWords) }

// place puts vertices in the open group, unless they are there, and returns a byte with the place of each.
func (t *Table) place(corners []Vertex) (places uint64) {
	for i := range corners {
		v := &corners[i]
		recent := &t.recent[(v[0]*0x9e3779b1+v[1]*0x85ebca6b+v[2]*0xc2b2ae35)>>(32-hashBits)]
		if int(*recent) >= len(t.vertices) || t.vertices[*recent] != *v || t.shape.Unshared>>i&1 != 0 {
			*recent = uint8(len(t.vertices))
			t.vertices = append(t.vertices, *v)
		}
		places |= uint64(*recent) << (8 * i)
	}
	return places
}

func (t *Table) addLane(places uint64, invocation, id uint32) {
	places |= uint64(invocation) << (8 * abi.PrimitiveInvocation)
	t.primitives = append(t.primitives, uint32(places), uint32(places>>32), id)
}

// Add adds a primitive for an NGG program. Its invocations stay in one group, unless no group has room for them all.
func (t *Table) Add(corners []Vertex, id uint32) {
	s := &t.shape
	for first := uint32(0); first < s.Invocations; first += s.Primitives {
		before := len(t.vertices)
		places := t.place(corners)
		if before > 0 && (uint32(len(t.vertices)) > s.Vertices || t.openPrimitives()+s.Invocations > s.Primitives) {
			t.vertices = t.vertices[:before]
			t.Close()
			places = t.place(corners)
		}
		for invocation := first; invocation < min(first+s.Primitives, s.Invocations); invocation++ {
			t.addLane(places, invocation, id)
		}
	}
}

// AddPatch adds a patch for a hull program, whose vertices are never shared, to the open group.
func (t *Table) AddPatch(points []Vertex, id uint32) {
	place := uint64(len(t.vertices) / len(points))
	t.vertices = append(t.vertices, points...)
	for point := range t.shape.Invocations {
		t.addLane(place, point, id)
	}
}
