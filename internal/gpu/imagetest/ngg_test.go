package imagetest

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

var allGroups = flag.Bool("all", false, "on a driver for the CPU, run the slow scenes of TestGroups too")

func (r *rig) hasTime() bool { return *allGroups || r.device.Type != vulkan.CPU }

func (s *stage) slow() {
	if !s.hasTime() {
		s.Skip("it is slow on the CPU, and needs -all")
	}
}

// TestGroups draws with the programs that are not passthrough, as compute shaders and as mesh shaders.
func TestGroups(t *testing.T) {
	for _, path := range []string{"compute", "mesh"} {
		t.Run(path, func(t *testing.T) {
			r := newRig(t, render.Config{NoMeshShaders: path == "compute", ValidateShaders: os.Getenv("VULKANTEST_VALIDATE") != "0"})
			if path == "mesh" && !r.device.Features.Mesh {
				t.Skip("the device has no mesh shaders")
			}
			r.contrast(t, "culling", cullingScenes())
			r.contrast(t, "assembly", assemblyScenes())
			if usual := r.device.Features.Mesh == (path == "mesh"); usual || r.hasTime() {
				r.contrast(t, "geometry", geometryScenes())
				r.play(t, "tessellation", tessellationScenes())
			}
			if meshes := r.title.renderer.Stats().MeshDraws; (meshes != 0) != (path == "mesh") {
				t.Errorf("%d draws used mesh shaders", meshes)
			}
		})
	}
}

// A groupedProgram is what a program has more if it runs in groups.
type groupedProgram struct {
	// SPIRV has the tessellation and geometry stages, or empty names.
	SPIRV [3]string
	Hull  string
	// Registers are as RADV set them.
	Registers map[register]uint32
}

func (g *groupedProgram) spirv(stage int) string {
	if g.SPIRV[stage] == "" {
		return ""
	}
	return built(g.SPIRV[stage])
}

// afterSetSGPR starts the user data that only these programs have: how to cull, or which queries are on.
const afterSetSGPR = vertexSetSGPR + 4

// grouped returns a draw with a program that runs in groups. more sets registers after the program's own.
func (s *stage) grouped(program string, topology plain.Topology, vertices int, more ...func(*title)) *draw {
	d := newDraw(program, s.target("rgba8"), s.scatter(vertices))
	d.Topology, d.wave64 = topology, d.programs().Wave64[0] != ""
	const wave32 = 1 << 22
	if d.programs().Groups.Registers[vgtShaderStagesEn]&wave32 == 0 && program != "geometry" && program != "quads-geometry" {
		s.slow()
	}
	d.override = func(g *title) {
		for _, r := range sortedKeys(d.programs().Groups.Registers) {
			g.set(r, d.programs().Groups.Registers[r])
		}
		g.set(afterSetSGPR, 0)
		for _, set := range more {
			set(g)
		}
	}
	return d
}

// culled has the program cull faces and small triangles. The title's rasterizer culls nothing.
func (s *stage) culled(program string, faces plain.Cull, change func(*draw)) {
	const counterClockwise, smallOnes, precision = 1 << 2, 1 << 3, 256 - 8
	half := math.Float32bits(size / 2)
	d := s.grouped(program, plain.Triangles, 300, func(g *title) {
		g.set(afterSetSGPR, uint32(faces)|counterClockwise|smallOnes|precision<<24, half, half, half, half)
	})
	for i := range d.vertices { // small enough for the early ones to show, and some of them outside
		v, first := &d.vertices[i].position, d.vertices[i-i%3].position
		for axis := 0; i%3 != 0 && axis < 2; axis++ {
			v[axis] = v[axis]/4 + first[axis]/first[3]*v[3]
		}
	}
	d.scale = vec4{1.25, 1.25, 1, 1}
	change(d)
	reference := *d
	reference.Cull = faces
	s.drawAs(d, &reference)
	s.checkTargets(d)
}

func cullingScenes() scenes {
	cull := func(program string, faces plain.Cull, change func(*draw)) func(*stage) {
		return func(s *stage) { s.culled(program, faces, change) }
	}
	return scenes{
		"neither":   cull("culling", 0, func(*draw) {}),
		"front":     cull("culling", plain.CullFront, func(*draw) {}),
		"back":      cull("culling", plain.CullBack, func(*draw) {}),
		"distances": cull("culling-wave64", plain.CullBack, func(*draw) {}),
		"instanced": cull("culling", plain.CullBack, instanced),
		"whole-groups": cull("culling", plain.CullBack, func(d *draw) {
			for i := range 200 {
				d.vertices[i].position[0] = 8
			}
		}),
	}
}

// withRestarts gives a draw indices that use each vertex several times, in strips of many lengths.
func (s *stage) withRestarts(d *draw, count int) {
	for range count {
		if s.random.IntN(12) == 0 {
			d.indices = append(d.indices, math.MaxUint32)
		}
		d.indices = append(d.indices, uint32(s.random.IntN(len(d.vertices)-1)))
	}
	d.Restart, d.baseVertex = true, 1
}

// assemblyScenes are about what goes into the groups.
func assemblyScenes() scenes {
	add := func(topology plain.Topology, vertices int, change func(*stage, *draw)) func(*stage) {
		return func(s *stage) {
			d := s.grouped("culling", topology, vertices)
			d.Blend[0], s.slack = over, 2 // so that every triangle's place in the order counts
			change(s, d)
			s.show(d)
		}
	}
	nothing := func(*stage, *draw) {}
	return scenes{
		"strip":   add(plain.TriangleStrip, 70, func(_ *stage, d *draw) { d.Cull = plain.CullBack }),
		"fan":     add(plain.TriangleFan, 70, nothing),
		"restart": add(plain.TriangleStrip, 40, func(s *stage, d *draw) { s.withRestarts(d, 150); d.Cull = plain.CullFront }),
		"shared-vertices": add(plain.Triangles, 20, func(s *stage, d *draw) {
			for range 240 {
				d.indices = append(d.indices, uint32(s.random.IntN(20)))
			}
			d.indexBytes, d.first = 4, 3
		}),
		"small-instances": add(plain.Triangles, 6, func(_ *stage, d *draw) {
			d.instances, d.firstInstance, d.scale, d.offset, d.perInstance = 40, 2, vec4{0.25, 0.25, 1, 1}, vec4{-0.75}, vec4{1.0 / 32}
		}),
		"more-groups-than-a-launch": add(plain.Triangles, 27, func(s *stage, d *draw) { // only the last instances show
			const instances = 1<<16 + 4
			s.slow()
			for i := range d.vertices {
				d.vertices[i].position = vec4{float32(s.random.IntN(16)-8) / 8, float32(s.random.IntN(16)-8) / 8, 0.5, 1}
			}
			d.instances, d.offset, d.perInstance = instances, vec4{1 - instances/4}, vec4{0.25}
		}),
		"more-than-a-table": add(plain.TriangleStrip, 40, func(s *stage, d *draw) {
			s.slow()
			d.Blend[0].Enable, d.indices = 0, make([]uint32, 1<<19) // so many layers would add up their rounding
			for i := range uint32(40) {
				d.indices[i<<19/40] = i
				d.indices[i<<19/40+1] = 39 - i
			}
			instanced(d)
		}),
		"same-buffer-again": func(s *stage) { // whose table must not be taken for the last draw's
			d := s.grouped("culling", plain.Triangles, 60)
			for _, i := range s.random.Perm(60) {
				d.indices = append(d.indices, uint32(i))
			}
			d.indexBytes, d.call = 4, fromIndexBase
			at, own := s.title.place(bytesOf(d.indices...)), d.override
			d.override = func(g *title) {
				own(g)
				g.packet(indexBase, at.low(), at.high())
			}
			for _, turn := range []int{0, 0, 1} {
				d.indices = slices.Concat(d.indices[turn:], d.indices[:turn])
				copy(s.title.writable(at, 4*len(d.indices)), bytesOf(d.indices...))
				d.tint[0] /= 2
				s.show(d)
			}
		},
		"indirect": add(plain.Triangles, 90, func(_ *stage, d *draw) {
			instanced(d)
			d.call, d.first = indirect, 6
		}),
	}
}

func geometryScenes() scenes {
	add := func(program string, topology plain.Topology, vertices int, changes ...func(*stage, *draw)) func(*stage) {
		return func(s *stage) {
			d := s.grouped(program, topology, vertices)
			for _, change := range changes {
				change(s, d)
			}
			s.show(d)
		}
	}
	restarts := func(s *stage, d *draw) { s.withRestarts(d, 100) }
	cullBack := func(_ *stage, d *draw) { d.Cull = plain.CullBack }
	return scenes{
		"invocations":      add("geometry", plain.Triangles, 120),
		"instanced-strip":  add("geometry", plain.TriangleStrip, 30, cullBack, func(_ *stage, d *draw) { instanced(d) }),
		"restart":          add("geometry", plain.TriangleStrip, 30, restarts),
		"ribbons":          add("geometry-ribbons", plain.Points, 20),
		"many-invocations": add("geometry-many-invocations", plain.Points, 5),
		"points":           add("geometry-points", plain.LineStrip, 150),
		"lines":            add("geometry-lines", plain.LinesAdjacency, 160),
		"line-strip":       add("geometry-lines", plain.LineStripAdjacency, 30, restarts),
		"adjacency":        add("geometry-adjacency", plain.TrianglesAdjacency, 180, cullBack),
		"strip-adjacency":  add("geometry-adjacency", plain.TriangleStripAdjacency, 31, cullBack),
		"layers": add("geometry-layers", plain.Triangles, 36, func(s *stage, d *draw) {
			d.colors[0] = s.image("rgba8", sw64KRX, plain.Image{Kind: plain.Array, Width: size, Height: size, Slices: 3})
		}),
	}
}
