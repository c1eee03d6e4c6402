package translate

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// The node layouts and the tests follow the software model in AMD's GPURT, and
// the descriptor is PAL's sq_bvh_rsrc_t.
const (
	nodeBytes   = 64
	box16Node   = 4 // lower types are the triangles of a node
	box32Node   = 5
	invalidNode = math.MaxUint32
)

// triangleVertices names the three vertices of each triangle type, a hex digit each.
var triangleVertices = [4]int{0x210, 0x231, 0x432, 0x042}

type vec3 [3]value

type ray struct {
	extent                     value
	origin, direction, inverse vec3
}

func (t *translator) minus(a, b vec3) (c vec3) {
	for i := range c {
		c[i] = t.Bin(ir.FSub, a[i], b[i])
	}
	return c
}

func (t *translator) dot(a, b vec3) value {
	return t.fadd(t.fadd(t.fmul(a[0], b[0]), t.fmul(a[1], b[1])), t.fmul(a[2], b[2]))
}

func (t *translator) cross(a, b vec3) (c vec3) {
	for i := range c {
		j, k := (i+1)%3, (i+2)%3
		c[i] = t.Bin(ir.FSub, t.fmul(a[j], b[k]), t.fmul(a[k], b[j]))
	}
	return c
}

func (t *translator) readRay() (pointer value, r ray) {
	fields := addressReader{translator: t}
	if pointer = t.Widen(fields.next(false)); t.in.Op == isa.IMAGE_BVH64_INTERSECT_RAY {
		pointer = t.Pack(t.Lo(pointer), fields.next(false))
	}
	r.extent = fields.next(false)
	for n, v := range []*vec3{&r.origin, &r.direction, &r.inverse} {
		half := n > 0 && t.in.Has(isa.A16)
		for i := range v {
			if v[i] = fields.next(half); half {
				v[i] = t.fromHalf(v[i])
			}
		}
	}
	return pointer, r
}

// intersectRay tests a ray against one node of a bounding volume hierarchy.
func (t *translator) intersectRay() {
	d := t.bufferDescriptor(t.in.Base())
	pointer, r := t.readRay()
	kind, index := t.Keep(t.Lo(pointer), 7), t.Shr(pointer, 3)
	valid := t.And(t.LtU(kind, t.U(box32Node+1)), t.Not(t.LtU(t.Pack(d[2], t.Field(d[3], 0, 10)), index)))
	at := t.Add(t.Shl(t.Pack(d[0], t.Field(d[1], 0, 8)), 8), t.Shl(index, 6))
	wanted, wide := t.And(t.active, valid), t.Eq(kind, t.U(box32Node))
	pointers := [2]value{t.globalPointer(at, wanted, nodeBytes), t.globalPointer(t.Add(at, t.Like(at, nodeBytes)), t.And(wanted, wide), nodeBytes)}
	var words [28]value
	for i := range words {
		words[i] = t.load(func(offset, _ uint32) address { return address{ir.Device, pointers[i/16], offset} }, uint32(i%16*4), 4)
	}
	children, triangle := t.intersectBoxes(r, &words, wide, d[1]), t.intersectTriangle(r, &words, kind, t.Bit(d[3], 24))
	for i := range children {
		t.setDword(t.in.Dst, i, t.Select(valid, t.Select(t.LtU(kind, t.U(box16Node)), triangle[i], children[i]), t.U(invalidNode)))
	}
}

// intersectBoxes returns the children that the ray hits, nearest first if the descriptor says so.
func (t *translator) intersectBoxes(r ray, words *[28]value, wide, control value) (children [4]value) {
	growth := t.fadd(t.F(1), t.fmul(t.Un(ir.UToF, t.Field(control, 23, 8)), t.F(0x1p-24)))
	var distances [4]value
	for child := range children {
		var enter, leave value
		for axis := range 3 {
			var planes [2]value
			for side := range planes {
				n := 6*child + 3*side + axis
				bound := t.Select(wide, words[4+n], t.fromHalf(t.Shr(words[4+n/2], n%2*16)))
				planes[side] = t.fmul(t.Bin(ir.FSub, bound, r.origin[axis]), r.inverse[axis])
			}
			forward := t.Test(ir.FLe, t.F(0), r.inverse[axis])
			near, far := t.Select(forward, planes[0], planes[1]), t.Select(forward, planes[1], planes[0])
			if axis == 0 {
				enter, leave = near, far
			} else {
				enter, leave = t.Bin(ir.FMax, enter, near), t.Bin(ir.FMin, leave, far)
			}
		}
		distances[child] = t.Bin(ir.FMax, enter, t.F(0))
		hit := t.Test(ir.FLe, distances[child], t.fmul(t.Bin(ir.FMin, leave, r.extent), growth))
		children[child] = t.Select(t.And(hit, t.Not(t.Or(t.isNaN(enter), t.isNaN(leave)))), words[child], t.U(invalidNode))
	}
	missed := func(child int) value { return t.Eq(children[child], t.U(invalidNode)) }
	for _, pair := range [][2]int{{0, 2}, {1, 3}, {0, 1}, {2, 3}, {1, 2}} {
		a, b := pair[0], pair[1]
		swap := t.And(t.Bit(control, 31), t.Or(missed(a), t.And(t.Not(missed(b)), t.less(distances[b], distances[a]))))
		for _, list := range []*[4]value{&children, &distances} {
			list[a], list[b] = t.Select(swap, list[b], list[a]), t.Select(swap, list[a], list[b])
		}
	}
	return children
}

// intersectTriangle returns the distance as a fraction, and then either the
// numerators of the barycentrics or the triangle's id and whether it was hit.
func (t *translator) intersectTriangle(r ray, words *[28]value, kind, barycentrics value) [4]value {
	var corners [3]vec3
	for corner := range corners {
		for axis := range 3 {
			x := t.U(0)
			for k, vertices := range triangleVertices {
				x = t.Select(t.Eq(kind, t.I(k)), words[3*(vertices>>(4*corner)&15)+axis], x)
			}
			corners[corner][axis] = x
		}
	}
	edge1, edge2, toOrigin := t.minus(corners[1], corners[0]), t.minus(corners[2], corners[0]), t.minus(r.origin, corners[0])
	p, q := t.cross(r.direction, edge2), t.cross(toOrigin, edge1)
	distance, divisor, i, j := t.dot(edge2, q), t.dot(p, edge1), t.dot(toOrigin, p), t.dot(r.direction, q)
	positive := func(x value) value { return t.Xor(x, t.Keep(divisor, 1<<31)) } // the sign that x/divisor has
	hit := t.And(t.less(t.F(0), t.fabs(divisor)), t.Test(ir.FLe, positive(t.fadd(i, j)), t.fabs(divisor)))
	for _, x := range []value{distance, i, j} {
		hit = t.And(hit, t.Test(ir.FLe, t.F(0), positive(x)))
	}
	// The id says how the builder rotated each triangle.
	id := words[15]
	unrotated := func(shift int) value {
		source := t.Field(t.Bin(ir.Shr, id, t.Shl(kind, 3)), shift, 2)
		return t.Select(t.IsZero(source), t.Bin(ir.FSub, t.Bin(ir.FSub, divisor, i), j), t.Select(t.Eq(source, t.U(1)), i, j))
	}
	return [4]value{
		t.Select(hit, distance, t.infinity(distance)), t.Select(hit, divisor, t.F(1)),
		t.Select(barycentrics, unrotated(0), id), t.Select(barycentrics, unrotated(2), t.Number(hit)),
	}
}
