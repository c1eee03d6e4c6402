package geometry

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// The types that Vulkan has are held against it in package imagetest.
func TestAssembly(t *testing.T) {
	for _, c := range []struct {
		regs.Assembly
		want string
	}{
		{regs.Assembly{Type: regs.LineLoop}, "0[0 1] 1[1 2] 2[2 3] 3[3 4] 4[4 5] 5[5 0] 6[7 8] 7[8 7] "},
		{regs.Assembly{Type: regs.QuadList}, "0[0 1 2] 1[0 2 3] "},
		{regs.Assembly{Type: regs.QuadList, ProvokingLast: true}, "0[0 1 3] 1[1 2 3] "},
		{regs.Assembly{Type: regs.QuadStrip}, "0[0 1 3] 1[0 3 2] 2[2 3 5] 3[2 5 4] "},
		{regs.Assembly{Type: regs.Polygon}, "0[0 1 2] 1[0 2 3] 2[0 3 4] 3[0 4 5] "},
		{regs.Assembly{Type: regs.TriangleFan, ProvokingLast: true}, "0[0 1 2] 1[0 2 3] 2[0 3 4] 3[0 4 5] "},
		{regs.Assembly{Type: regs.TriangleStrip, ProvokingLast: true}, "0[0 1 2] 1[2 1 3] 2[2 3 4] 3[4 3 5] "},
		{regs.Assembly{Type: regs.LineStripAdjacency}, "0[1 2] 1[2 3] 2[3 4] "},
		{regs.Assembly{Type: regs.TriangleListAdjacency}, "0[0 2 4] "},
		{regs.Assembly{Type: regs.Patch, ControlPoints: 4}, "0[0 1 2 3] "},
	} {
		a, got := Assembler{Assembly: c.Assembly, Restart: true, RestartIndex: 6}, ""
		for id, corners := range a.All([]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 6}) {
			got += fmt.Sprintf("%d%v ", id, corners)
		}
		if got != c.want {
			t.Errorf("%+v gives %s", c.Assembly, got)
		}
	}
}

// lane is what one of a group's primitives gets.
type lane struct {
	corners        [6]uint32
	id, invocation uint32
}

// lanesOf reads a table as a module does, and checks each group's size.
func lanesOf(t *testing.T, table *Table, corners int) (lanes []lane) {
	t.Helper()
	words, groups := table.Take()
	for header := range slices.Chunk(words[:groups*abi.GroupWords], abi.GroupWords) {
		data, vertices, primitives := words[header[abi.GroupData]:], header[abi.GroupCounts]&0xffff, header[abi.GroupCounts]>>16
		if vertices > table.shape.Vertices || primitives > table.shape.Primitives {
			t.Fatalf("a group of %d vertices and %d primitives exceeds %+v", vertices, primitives, table.shape)
		}
		for p := range slices.Chunk(data[vertices*abi.VertexWords:][:primitives*abi.PrimitiveWords], abi.PrimitiveWords) {
			l := lane{id: p[abi.PrimitiveID], invocation: p[1] >> 16}
			for i := range corners {
				l.corners[i] = data[:vertices*abi.VertexWords][p[i/4]>>(i%4*8)&0xff*abi.VertexWords]
			}
			lanes = append(lanes, l)
		}
	}
	return lanes
}

func TestGroupsKeepEveryPrimitiveInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var table Table
	for range 200 {
		corners, distinct := 1+random.IntN(6), 1+random.Uint32N(2000)
		shape := regs.GroupShape{Vertices: 256 >> random.IntN(6), Primitives: 256 >> random.IntN(9), Invocations: 1 + random.Uint32N(5)}
		table.Reset(shape, false)
		var want []lane
		for id := range uint32(300) {
			l, vertices := lane{id: id}, make([]Vertex, corners)
			for i := range vertices {
				l.corners[i] = random.Uint32N(distinct)
				vertices[i][0] = l.corners[i]
			}
			for table.Add(vertices, id); l.invocation < shape.Invocations; l.invocation++ {
				want = append(want, l)
			}
		}
		if table.Close(); !slices.Equal(lanesOf(t, &table, corners), want) {
			t.Fatalf("%+v with %d corners", shape, corners)
		}
	}
}

func TestProvokingVerticesCanBeUnshared(t *testing.T) {
	for unshared, want := range map[uint8]uint32{0: 3, 1: 3 + 2, 4: 3 + 2} {
		var table Table
		table.Reset(regs.GroupShape{Vertices: 64, Primitives: 64, Invocations: 1, Unshared: unshared}, false)
		for id := range uint32(3) {
			table.Add([]Vertex{{0}, {1}, {2}}, id)
		}
		table.Close()
		if words, _ := table.Take(); words[abi.GroupCounts]&0xffff != want {
			t.Errorf("with corners %#b unshared, the counts are %#x", unshared, words[abi.GroupCounts])
		}
	}
}

// The triangles cover the patch once, all the same way round, and their corners are the points of point mode.
func TestTrianglesTileThePatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 400 {
		var factors [6]float32
		for i := range factors {
			factors[i] = 0.5 + random.Float32()*float32(int(1)<<random.IntN(8))
		}
		state := regs.Tessellation{Domain: regs.Triangles + regs.Domain(random.IntN(2)), Partitioning: regs.Partitioning(random.IntN(4)), Output: regs.Clockwise}
		tessellator, area, corners := Tessellator{Tessellation: state}, 0.0, map[Point]bool{}
		for triangle := range slices.Chunk(tessellator.Patch(factors[:state.Domain.Factors()]), 3) {
			var u, v [3]float64
			for i, p := range triangle {
				u[i], v[i], corners[p] = float64(math.Float32frombits(p[0])), float64(math.Float32frombits(p[1])), true
			}
			signed := ((u[1]-u[0])*(v[2]-v[0]) - (u[2]-u[0])*(v[1]-v[0])) / 2
			if area += signed; signed < -1e-4 {
				t.Fatalf("%+v %v: a triangle has the area %g", state, factors, signed)
			}
		}
		tessellator.Output = regs.Points
		points := map[Point]bool{}
		for _, p := range tessellator.Patch(factors[:state.Domain.Factors()]) {
			points[p] = corners[p]
		}
		if area != float64(state.Domain)/2 || !maps.Equal(points, corners) {
			t.Fatalf("%+v %v: the area is %g, with %d corners and %d points", state, factors, area, len(corners), len(points))
		}
	}
}

func TestFactorsAreRoundedAndClamped(t *testing.T) {
	for _, c := range []struct {
		partitioning regs.Partitioning
		factor, most float32
		segments     int
	}{
		{regs.Integer, 4.1, 0, 5}, {regs.PowerOfTwo, 4.1, 0, 8}, {regs.PowerOfTwo, 4, 0, 4}, {regs.FractionalOdd, 3.1, 0, 5},
		{regs.FractionalEven, 0.5, 0, 2}, {regs.FractionalOdd, 99, 0, 63}, {regs.Integer, 99, 64, 64}, {regs.Integer, 20, 16, 16},
	} {
		tessellator := Tessellator{Tessellation: regs.Tessellation{Partitioning: c.partitioning, Output: regs.Lines, Most: c.most}}
		if got := len(tessellator.Patch([]float32{c.factor, 1})) / 2; got != c.segments {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

// BenchmarkGroups packs a grid of triangles, as an indexed draw has them.
func BenchmarkGroups(b *testing.B) {
	const side = 128
	var indices []uint32
	for i := range uint32(side * side) {
		at := i + i/side
		indices = append(indices, at, at+1, at+side+1, at+side+1, at+1, at+side+2)
	}
	a, table := Assembler{Assembly: regs.Assembly{Type: regs.TriangleList}}, new(Table)
	for b.Loop() {
		table.Reset(regs.GroupShape{Vertices: 64, Primitives: 64, Invocations: 1}, false)
		for id, c := range a.All(indices) {
			table.Add([]Vertex{{c[0]}, {c[1]}, {c[2]}}, id)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(indices)/3), "ns/triangle")
}
