package geometry

import (
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// Point is a place in a patch: the bits of the floats u and v.
type Point [2]uint32

func point(u, v fixed) Point { return Point{u.bits(), v.bits()} }

// Tessellator makes the points and primitives that Direct3D 11 specifies, in its order.
// Triangles and quads are rings, from the outside in, with a strip of triangles between each two.
type Tessellator struct {
	regs.Tessellation
	out          []Point
	outer, inner ring
}

// ring is the sides of a triangle or a quad, clockwise. Each ends with the first point of the next.
type ring [4][]Point

// Patch returns the corners of all of a patch's primitives, which are good until the next call.
// The factors are in the order of the ring that a hull program writes them to.
func (t *Tessellator) Patch(factors []float32) []Point {
	t.out = t.out[:0]
	edges := t.Domain.Edges()
	var rounded [6]fixed
	for i, factor := range factors {
		if visible := factor > 0; !visible && i < edges { // a NaN culls too
			return nil
		}
		rounded[i] = round(t.Clamp(factor), t.Partitioning)
	}
	if t.Domain == regs.Isolines {
		t.isolines(divide(rounded[0], t.Partitioning), divide(round(t.Clamp(factors[1]), regs.Integer), regs.Integer))
		return t.out
	}
	var divisions [6]division
	whole := slices.Max(rounded[:]) == one
	for i, factor := range rounded[:len(factors)] {
		switch {
		case i < edges || whole || factor > one:
		case t.Partitioning == regs.FractionalOdd: // there must be something inside for the edges to join
			factor++
		default:
			factor += one
		}
		divisions[i] = divide(factor, t.Partitioning)
	}
	t.rings(divisions[:edges], divisions[edges:len(factors)])
	return t.out
}

func (t *Tessellator) isolines(along, across division) {
	for line := range across.segments {
		for i := range along.segments + 1 {
			if t.Output != regs.Points && i > 1 {
				t.out = append(t.out, t.out[len(t.out)-1])
			}
			t.out = append(t.out, point(along.at(i), across.at(line)))
		}
	}
}

// rings tessellates a triangle, which has one inside division, or a quad, which has those of u and v.
func (t *Tessellator) rings(edges, inside []division) {
	across := func(side int) *division { return &inside[(side+1)%len(inside)] }
	sides := len(edges)
	for depth := 0; 2*depth <= min(inside[0].segments, inside[len(inside)-1].segments); depth++ {
		t.outer, t.inner = t.inner, t.outer
		for side := range sides {
			along := across(side)
			if depth == 0 {
				along = &edges[side]
			}
			t.inner[side] = ringSide(t.inner[side][:0], sides, side, depth, along, across(side+1).at(depth))
		}
		for side := range sides { // the sides of a triangle may round their corners differently
			t.inner[side][len(t.inner[side])-1] = t.inner[(side+1)%sides][0]
		}
		if t.Output == regs.Points {
			t.ringPoints(t.inner[:sides])
			continue
		}
		for side := 0; depth > 0 && side < sides; side++ {
			if s := (strip{t, t.outer[side], t.inner[side]}); depth == 1 {
				s.transition()
			} else {
				s.mirrored()
			}
		}
	}
	if t.Output != regs.Points {
		t.centre(t.inner[:sides])
	}
}

// ringSide appends a side of the ring that is depth points in. For a quad, that is inset from the edge.
func ringSide(points []Point, sides, side, depth int, along *division, inset fixed) []Point {
	if sides == 3 && 2*depth == along.segments {
		return append(points, point(third, third))
	}
	if sides == 3 {
		inset = (inset*2*third + one/2) / one
	}
	for i := depth; i <= along.segments-depth; i++ {
		up, down := along.at(i), along.at(along.segments-i)
		places := [4][2]fixed{{inset, down}, {up, inset}, {one - inset, up}, {down, one - inset}}
		if shift := (inset + 1) / 2; sides == 3 {
			up, down = up-shift, down-shift
			places = [4][2]fixed{{inset, down}, {up, inset}, {down, one - down - inset}}
		}
		points = append(points, point(places[side][0], places[side][1]))
	}
	return points
}

// ringPoints gives each point of a ring once. The last ring may have shrunk to a line or a point.
func (t *Tessellator) ringPoints(sides [][]Point) {
	switch {
	case len(sides[1]) == 1:
		t.out = append(t.out, sides[0]...)
	case len(sides[0]) == 1:
		t.out = append(t.out, sides[1]...)
	default:
		for _, side := range sides {
			t.out = append(t.out, side[:len(side)-1]...)
		}
	}
}

// centre fills the last ring, if it has an area.
func (t *Tessellator) centre(sides [][]Point) {
	high, wide := len(sides[0])-1, len(sides[1])-1
	switch {
	case min(high, wide) == 0:
	case len(sides) == 3:
		t.triangle(sides[0][0], sides[1][0], sides[2][0])
	case len(t.out) == 0: // the quad is not divided at all
		t.triangle(sides[1][0], sides[2][0], sides[0][0])
		t.triangle(sides[2][0], sides[3][0], sides[0][0])
	case wide > high:
		slices.Reverse(sides[3])
		(&strip{t, sides[1], sides[3]}).repeat(wide, outerFromInner, inner)
	case high%2 == 0:
		slices.Reverse(sides[2])
		(&strip{t, sides[0], sides[2]}).repeat(high, outerFromInner, inner)
	default:
		slices.Reverse(sides[2])
		s := strip{t, sides[0], sides[2]}
		s.repeat(high/2, outer, inner)
		s.repeat(1, innerFromOuter, outer)
		s.repeat(high/2, outer, inner)
	}
}

// triangle adds a triangle that is given clockwise.
func (t *Tessellator) triangle(a, b, c Point) {
	if t.Output == regs.CounterClockwise {
		b, c = c, b
	}
	t.out = append(t.out, a, b, c)
}

// strip is what is left of two rows of points that are being joined by triangles.
type strip struct {
	*Tessellator
	outer, inner []Point
}

// move is a triangle that uses up a segment of the outer or the inner row. It starts in that row, or is from the other.
type move uint8

const (
	outer move = iota
	outerFromInner
	inner
	innerFromOuter
)

func (s *strip) repeat(times int, moves ...move) {
	for range times {
		for _, m := range moves {
			o, i := s.outer, s.inner
			switch m {
			case outer:
				s.triangle(o[0], o[1], i[0])
			case outerFromInner:
				s.triangle(i[0], o[0], o[1])
			case inner:
				s.triangle(i[0], o[0], i[1])
			case innerFromOuter:
				s.triangle(o[0], i[1], i[0])
			}
			if m < inner {
				s.outer = o[1:]
			} else {
				s.inner = i[1:]
			}
		}
	}
}

// mirrored joins two inside rings, with diagonals that change direction in the middle.
func (s *strip) mirrored() {
	segments := len(s.inner) - 1
	s.repeat(1, outer)
	s.repeat((segments+1)/2, innerFromOuter, outer)
	s.repeat(segments/2, outerFromInner, inner)
	s.repeat(1, outer)
}

// transition joins an edge of the patch to the first inside ring, which is divided differently.
// It walks along a ruler to the middle and back, and a row moves on at each mark that it has.
func (s *strip) transition() {
	const marks = maxFactor / 2
	outerSegments, innerSegments := len(s.outer)-1, len(s.inner)+1
	step := func(mark, segments int, m move) {
		if rank := (marks + mark) >> (bits.TrailingZeros(uint(mark)) + 1); rank < segments/2 {
			s.repeat(1, m)
		}
	}
	step(0, outerSegments, outer)
	for mark := 1; mark < marks; mark++ {
		step(mark, innerSegments, inner)
		step(mark, outerSegments, outer)
	}
	s.repeat(innerSegments%2, inner)
	s.repeat(outerSegments%2, outerFromInner)
	for mark := marks - 1; mark > 0; mark-- {
		step(mark, outerSegments, outer)
		step(mark, innerSegments, inner)
	}
	step(0, outerSegments, outer)
}
