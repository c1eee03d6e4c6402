package imagetest

import (
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

// copying returns a draw of a texture, tinted and a little askew, to a new target.
func (s *stage) copying(texture view) *draw {
	d := s.sampling("texture", texture, quad(vec4{0.001, 0.001}, vec4{1}, vec4{0.25, 1}))
	d.tint = vec4{1, 0.5, 1, 1}
	return d
}

// painted returns a target that triangles were drawn to, ready to be read.
func (s *stage) painted() view {
	d := s.triangles("colour")
	s.draw(d)
	s.title.barrier()
	return d.colors[0]
}

func memoryScenes() scenes {
	return scenes{
		"render-to-texture": func(s *stage) {
			texture := s.painted()
			s.show(s.copying(texture))
			s.check(texture)
		},
		"ping-pong": func(s *stage) {
			a, b := s.painted(), s.target("rgba8")
			for range 5 {
				d := s.copying(a)
				d.colors[0], d.tint = b, vec4{1, 1, 1, 1}
				s.draw(d)
				s.title.barrier()
				a, b = b, a
			}
			s.check(a)
		},
		"shadow-map": func(s *stage) {
			d := s.tested("d32")
			d.colors[0] = view{}
			s.draw(d)
			s.title.barrier()
			s.showTexture(d.depth)
		},
		"mip-chain": func(s *stage) {
			chain := s.image("rgba8", sw64KRX, mipmapped(256, 128, 5))
			for level := range chain.levels - 1 {
				d := newDraw("texture", chain.part(level+1, 0), unitQuad())
				d.texture, d.sampler = chain.part(level, 0), trilinear
				s.draw(d)
				s.title.barrier()
			}
			s.slack = 2
			s.check(chain)
		},
		"cube-from-targets": func(s *stage) {
			cube := s.image("rgba8", sw64KRX, plain.Image{Kind: plain.Cube, Width: 16, Height: 16, Slices: 6})
			for face := range cube.slices {
				s.draw(newDraw("colour", cube.part(0, face), s.scatter(9)))
			}
			s.title.barrier()
			s.slack = oneOf255
			s.show(s.sampling("cube", cube, cubeFaces(0)))
		},
		"storage-then-texture": func(s *stage) {
			d := newDraw("paint", s.target("rgba8"), unitQuad())
			d.canvas = s.target("rgba8")
			s.draw(d)
			s.title.barrier()
			s.show(s.copying(d.canvas))
		},
		"cpu-writes-texture": func(s *stage) {
			d := s.copying(s.target("rgba8"))
			for range 3 {
				s.show(d)
				s.write(d.texture, noise(s.random, &d.texture.Image, d.texture.format))
			}
		},
		"cpu-writes-target": func(s *stage) {
			d := s.triangles("colour")
			for range 3 {
				s.draw(d)
				texels := s.compare(d.colors[0])
				slices.Reverse(texels[:len(texels)/2])
				s.write(d.colors[0], texels)
				d.vertices = s.scatter(6)
			}
			s.show(d)
		},
		// The title never looks at the target, so its picture may still be on the device when the CPU overwrites it.
		"cpu-overwrites-unseen-target": func(s *stage) {
			target := s.painted()
			s.write(target, noise(s.random, &target.Image, target.format))
			s.show(s.copying(target))
			s.compare(target)
		},
		"cpu-writes-constants-and-descriptors": func(s *stage) {
			d := s.copying(s.target("rgba8"))
			set := s.title.place(bytesOf(s.title.descriptorSet(d)))
			d.override = func(g *title) { g.bindSet(set) }
			for i := range 3 {
				d.texture, d.tint[i] = s.target("rgba8"), 0.25
				fresh := bytesOf(s.title.descriptorSet(d))
				copy(s.title.writable(set, len(fresh)), fresh)
				s.show(d)
			}
		},
		"address-reused": func(s *stage) {
			old := s.painted()
			s.finish()
			texture := s.image("bc1", sw4KS, mipmapped(52, 30, 3))
			texture.over = old.surface
			s.showTexture(texture)
		},
		"target-read-as-another-format": func(s *stage) {
			target := s.painted()
			other := s.target("bgra8")
			other.over, other.Texels = target.surface, nil
			s.plain.Write(&other.Image, s.plain.Read(&target.Image))
			s.show(s.copying(other))
		},
		"target-copied-by-dma": func(s *stage) {
			from, to := s.painted(), s.target("rgba8")
			s.draw(s.copying(to))
			s.title.barrier()
			s.title.copy(s.title.placed(to.surface).at, s.title.placed(from.surface).at, tileBytes)
			s.plain.Write(&to.Image, s.plain.Read(&from.Image))
			s.show(s.copying(to))
		},
		"many-targets-in-one-submit": func(s *stage) {
			var targets []view
			for range 12 {
				targets = append(targets, s.painted())
			}
			for _, target := range targets {
				d := s.copying(target)
				s.draw(d)
				defer s.checkTargets(d)
			}
		},
	}
}
