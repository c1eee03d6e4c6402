package imagetest

import (
	"fmt"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

// scatter returns random vertices, in perspective. Their positions have few bits, so that two
// compilers' arithmetic covers the same pixels.
func (s *stage) scatter(count int) []vertex {
	between := func(low, high int) float32 { return float32(low+s.random.IntN(high-low+1)) / 64 }
	vertices := make([]vertex, count)
	for i := range vertices {
		w := float32(int(1) << s.random.IntN(2))
		vertices[i] = vertex{
			position:    vec4{(between(-60, 60) + 1.0/256) * w, (between(-60, 60) + 1.0/512) * w, between(4, 60) * w, w},
			coordinates: vec4{between(-32, 96), between(-32, 96), between(-64, 64), between(64, 512)},
			colour:      s.random.Uint32(),
		}
	}
	return vertices
}

// triangles returns a draw of a dozen that overlap and face both ways.
func (s *stage) triangles(program string) *draw {
	return newDraw(program, s.target("rgba8"), s.scatter(36))
}

// quad returns two triangles over the whole target. Coordinates go from corner, along right and down.
func quad(corner, right, down vec4) []vertex {
	var v [4]vertex
	for i := range v {
		x, y := float32(i%2), float32(i/2)
		v[i] = vertex{position: vec4{2*x - 1, 2*y - 1, 0.5, 1}, colour: [...]uint32{0x200000ff, 0x6000ff00, 0xa0ff0000, 0xe0ffffff}[i]}
		for c := range corner {
			v[i].coordinates[c] = corner[c] + x*right[c] + y*down[c]
		}
	}
	return []vertex{v[0], v[1], v[2], v[2], v[1], v[3]}
}

func unitQuad() []vertex { return quad(vec4{}, vec4{1}, vec4{0, 1}) }

// changed returns the scene of the triangles with one change.
func changed(change func(*draw)) func(*stage) {
	return func(s *stage) {
		d := s.triangles("colour")
		change(d)
		s.show(d)
	}
}

func primitiveScenes() scenes {
	return scenes{
		"triangles":  changed(func(*draw) {}),
		"strip":      changed(func(d *draw) { d.Topology = plain.TriangleStrip }),
		"fan":        changed(func(d *draw) { d.Topology = plain.TriangleFan }),
		"lines":      changed(func(d *draw) { d.Topology = plain.Lines }),
		"line-strip": changed(func(d *draw) { d.Topology = plain.LineStrip }),
		"wide-lines": changed(func(d *draw) { d.Topology, d.LineWidth = plain.Lines, 3 }),
		"points":     changed(func(d *draw) { d.Topology, d.program = plain.Points, "points" }),
		"points-of-one-size": func(s *stage) {
			d := s.triangles("points")
			d.Topology = plain.Points
			for i := range d.vertices {
				d.vertices[i].coordinates[3] = 5
			}
			own := *d
			own.program, own.override = "colour", func(g *title) { g.set(paSuPointSize, 5*8*0x10001) }
			s.drawAs(&own, d)
			s.checkTargets(d)
		},
		"rects":        func(s *stage) { s.rects(7) },
		"legacy-rects": func(s *stage) { s.rects(17) },
		"first-vertex": changed(func(d *draw) { d.first = 27 }),
		"instanced":    changed(instanced),
		"first-instance": changed(func(d *draw) {
			instanced(d)
			d.firstInstance = 1
		}),
	}
}

func instanced(d *draw) {
	d.instances, d.scale, d.offset, d.perInstance = 3, vec4{0.5, 0.5, 1, 1}, vec4{-0.5, -0.5}, vec4{0.5, 0.25}
}

// rects gives the title three corners of each rectangle, and Vulkan all four.
func (s *stage) rects(primitive uint32) {
	d := newDraw("colour", s.target("rgba8"), nil)
	three := *d
	for i := range 2 + primitive/8 {
		corners := s.scatter(3)
		a, b, c := &corners[0], &corners[1], &corners[2]
		left, top := a.position[0]/2-0.5, a.position[1]/2-0.5
		a.position, b.position, c.position = vec4{left, top, 0.5, 1}, vec4{left + 0.75, top, 0.5, 1}, vec4{left, top + 1, 0.5, 1}
		a.colour, b.colour, c.colour = 0x20202020+i<<4, 0x304060a0, 0x80706050
		last := vertex{position: vec4{left + 0.75, top + 1, 0.5, 1}, colour: b.colour + c.colour - a.colour}
		three.vertices, d.vertices = append(three.vertices, corners...), append(d.vertices, *a, *b, *c, *c, *b, last)
	}
	three.override = func(g *title) { g.set(vgtPrimitiveType, primitive) }
	s.drawAs(&three, d)
	s.checkTargets(d)
}

func indexScenes() scenes {
	const restart = 0xffffffff
	indexed := func(bytes int, change func(*draw)) func(*stage) {
		return func(s *stage) {
			d := s.triangles("colour")
			// The indices need all of their size.
			unused := map[int]int{1: 130, 2: 33000, 4: 66000}[bytes]
			d.vertices, d.indexBytes = append(make([]vertex, unused), d.vertices...), bytes
			for _, i := range s.random.Perm(30) {
				d.indices = append(d.indices, uint32(unused+3+i))
			}
			change(d)
			s.show(d)
		}
	}
	list := scenes{}
	for _, bytes := range []int{1, 2, 4} {
		list[fmt.Sprint(8*bytes, "-bits")] = indexed(bytes, func(d *draw) { d.first, d.baseVertex = 3, -2 })
		list[fmt.Sprint(8*bytes, "-bits-restart")] = indexed(bytes, func(d *draw) {
			d.Topology, d.Restart, d.baseVertex = plain.TriangleStrip, true, 1
			d.indices[4], d.indices[11], d.indices[12], d.indices[20], d.indices[24] = restart, restart, restart, restart, restart
		})
	}
	list["restart-at-any-index"] = func(s *stage) {
		d := s.triangles("colour")
		d.Topology, d.Restart, d.indices = plain.TriangleFan, true, []uint32{0, 1, 2, 3, restart, 5, 6, 7, restart, 8, 9, 10, 11}
		own := *d
		own.indices, own.override = slices.Clone(d.indices), func(g *title) { g.set(vgtResetIndex, 4) }
		own.indices[4], own.indices[8] = 4, 4
		s.drawAs(&own, d)
		s.checkTargets(d)
	}
	for name, c := range map[string]call{"index-base": fromIndexBase, "indirect": indirect, "indirect-multi": indirectMulti} {
		change := func(d *draw) {
			instanced(d)
			d.call, d.first, d.baseVertex, d.firstInstance, d.instances = c, 6, 2, 1, 2
		}
		if list[name+"-indexed"] = indexed(1, change); c != fromIndexBase {
			list[name] = changed(change)
		}
	}
	return list
}

func rasterScenes() scenes {
	deep := func(d *draw) { d.scale[2], d.offset[2] = 4, -1.5 }
	return scenes{
		"plain":            changed(func(*draw) {}),
		"cull-front":       changed(func(d *draw) { d.Cull = plain.CullFront }),
		"cull-back":        changed(func(d *draw) { d.Cull = plain.CullBack }),
		"cull-clockwise":   changed(func(d *draw) { d.Cull, d.Clockwise, d.first = plain.CullBack, true, 18 }),
		"wireframe":        changed(func(d *draw) { d.Fill = plain.Wireframe }),
		"viewport":         changed(func(d *draw) { d.Viewports[0] = plain.Viewport{X: 8, Y: -16, Width: 32, Height: 128, MaxDepth: 1} }),
		"viewport-flipped": changed(func(d *draw) { d.Viewports[0].Y, d.Viewports[0].Height, d.Cull = size, -size, plain.CullBack }),
		"depth-clip":       changed(deep),
		"depth-clip-minus-one": changed(func(d *draw) {
			deep(d)
			d.MinusOneToOne = true
		}),
		"no-depth-clip": changed(func(d *draw) {
			deep(d)
			d.DepthClamp, d.first = true, 18
		}),
		"provoking-first": changed(func(d *draw) { d.program, d.Topology = "flat", plain.TriangleStrip }),
		"provoking-last":  changed(func(d *draw) { d.program, d.Topology, d.ProvokingLast = "flat", plain.TriangleStrip, true }),
		"viewport-mirrored": func(s *stage) {
			d := s.triangles("colour")
			d.Cull = plain.CullBack
			own := *d
			d.scale[0], own.Viewports[0].X, own.Viewports[0].Width = -1, size, -size
			s.drawAs(&own, d)
			s.checkTargets(d)
		},
	}
}

// scissorScenes gives the title the same rectangle in each of its scissors.
func scissorScenes() scenes {
	list, area := scenes{}, plain.Rect{X: 9, Y: 20, Width: 37, Height: 23}
	for name, at := range map[string]register{
		"viewport": paScVportScissor0TL, "screen": paScScreenScissorTL, "window": paScWindowScissorTL, "generic": paScGenericScissorTL,
	} {
		list[name] = func(s *stage) {
			d := s.triangles("colour")
			own := *d
			d.Scissors[0], own.override = area, func(g *title) { g.set(at, corners(area)...) }
			s.drawAs(&own, d)
			s.checkTargets(d)
		}
	}
	return list
}

// programScenes runs each kind of program. Every vertex program opens with the s_barrier of NGG passthrough.
func programScenes(wave64 bool) scenes {
	list := scenes{}
	add := func(name, program string, scene func(*stage, *draw)) {
		list[name] = func(s *stage) {
			d := s.triangles(program)
			d.wave64 = wave64
			scene(s, d)
		}
	}
	for _, name := range []string{"colour", "flat", "noperspective", "discard", "derivatives", "builtins", "distances"} {
		add(name, name, (*stage).show)
	}
	add("viewports", "viewports", func(s *stage, d *draw) {
		d.instances = 2
		d.Viewports = [2]plain.Viewport{{Width: 32, Height: 64, MaxDepth: 1}, {X: 32, Y: 16, Width: 32, Height: 32, MaxDepth: 1}}
		d.Scissors[1] = plain.Rect{X: 36, Y: 8, Width: 20, Height: 30}
		s.show(d)
	})
	add("layers", "layers", func(s *stage, d *draw) {
		instanced(d)
		d.colors[0] = s.image("rgba8", sw64KRX, plain.Image{Kind: plain.Array, Width: size, Height: size, Slices: 5})
		d.colors[0].slice, d.colors[0].slices = 1, 3
		s.show(d)
	})
	add("targets", "targets", func(s *stage, d *draw) {
		d.colors[1], d.colors[3] = s.target("rgba16f"), s.target("rgba32f")
		d.Blend[0], d.Blend[3].Mask, s.slack = over, 0b1011, 2
		s.show(d)
	})
	stores := func(s *stage, d *draw) {
		d.vertices, d.storage = d.vertices[:30], &buffer{Bytes: make([]byte, 256)}
		s.draw(d)
		s.checkBuffer(d.storage)
	}
	add("stores-after-barrier", "stores", func(s *stage, d *draw) {
		stores(s, d)
		s.checkTargets(d)
	})
	add("stores-without-raster", "stores", func(s *stage, d *draw) {
		d.Discard = true
		stores(s, d)
		s.compare(d.colors[0])
	})
	add("storage-image", "paint", func(s *stage, d *draw) {
		d.vertices, d.canvas = unitQuad(), s.target("rgba8")
		s.show(d)
		s.check(d.canvas)
	})
	add("interlock", "interlock", func(s *stage, d *draw) {
		d.storage = &buffer{Bytes: make([]byte, 4*size*size)}
		s.need(s.device.Features.PixelInterlock, "fragmentShaderPixelInterlock", d)
		s.show(d)
		s.checkBuffer(d.storage)
	})
	return list
}
