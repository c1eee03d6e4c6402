package imagetest

import (
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

// oneOf255 is the slack for floats that were read from a target of 8 bits.
const oneOf255 = 1<<16/255 + 1

// sampling returns a draw that shows what a program reads from a texture.
func (s *stage) sampling(program string, texture view, vertices []vertex) *draw {
	target := "rgba32f"
	if program == "texture" || program == "bias" {
		target = "rgba8"
	}
	d := newDraw(program, s.target(target), vertices)
	d.texture = texture
	return d
}

// sweep returns quads that read a texture at every level, and across its slices. No sample falls between two texels.
func sweep(v view) (vertices []vertex) {
	const nudge = 1.0 / 4096
	depth := float32(1)
	if v.Kind == plain.Array {
		depth = float32(v.slices)
	}
	for level := range v.levels {
		// Each level has a band half as high as the one before.
		top, height := 1-2/float32(int(1)<<level), 1/float32(int(1)<<min(level, 4))
		if level == v.levels-1 {
			height = 1 - top
		}
		for _, corner := range quad(vec4{nudge, nudge, nudge - depth/16, float32(level)}, vec4{1, 0, depth / 2}, vec4{0, 1, depth / 2}) {
			corner.position[1] = top + height*(corner.position[1]+1)/2
			vertices = append(vertices, corner)
		}
	}
	return vertices
}

func (s *stage) showTexture(v view) {
	s.Helper()
	program := map[plain.Kind]string{plain.Line: "1d", plain.Flat: "2d", plain.Array: "array", plain.Volume: "3d"}[v.Kind]
	if v.format.number == unsigned || v.stencil {
		program = "2d-uint"
	} else if v.format.number == signed {
		program = "2d-sint"
	}
	s.show(s.sampling(program, v, sweep(v)))
}

func mipmapped(width, height, levels uint32) plain.Image {
	return plain.Image{Kind: plain.Flat, Width: width, Height: height, Levels: levels}
}

func formatScenes() scenes {
	list := scenes{}
	for name, f := range formats {
		mode := uint32(sw4KS)
		if f.Depth {
			mode = sw64KZX
		}
		list[name] = func(s *stage) { s.showTexture(s.image(name, mode, mipmapped(52, 30, 4))) }
	}
	list["stencil"] = func(s *stage) {
		v := s.target("d32s8")
		v.stencil = true
		s.showTexture(v)
	}
	return list
}

// tilingScenes reads and writes surfaces of several blocks in each mode.
func tilingScenes() scenes {
	list := scenes{}
	for _, mode := range []uint32{linear, sw256S, sw256D, sw4KS, sw4KD, sw64KS, sw64KD, sw64KST, sw64KDT, sw4KSX, sw4KDX, sw64KZX, sw64KSX, sw64KDX, sw64KRX} {
		for _, name := range []string{"r8", "rg8", "rgba8", "rgba16f", "bc7"} {
			// Z order ends at 64 bits. Titles seldom use the display order, which gets one size.
			if mode == sw64KZX && name == "bc7" || mode%4 == 2 && name != "rg8" {
				continue
			}
			list[fmt.Sprintf("%d-%s", mode, name)] = func(s *stage) {
				s.showTexture(s.image(name, mode, plain.Image{Kind: plain.Array, Width: 300, Height: 150, Slices: 2, Levels: 5}))
			}
		}
		list[fmt.Sprintf("%d-target", mode)] = func(s *stage) {
			s.show(newDraw("colour", s.image("rgba8", mode, flat(200, 136)), s.scatter(36)))
		}
	}
	for _, mode := range []uint32{linear, sw4KS, sw64KS, sw64KST, sw4KSX, sw64KZX, sw64KSX, sw64KDX, sw64KRX} {
		list[fmt.Sprintf("%d-volume", mode)] = func(s *stage) {
			s.showTexture(s.image("rgba8", mode, plain.Image{Kind: plain.Volume, Width: 40, Height: 36, Slices: 20, Levels: 4}))
		}
	}
	return list
}

// cubeFaces returns six strips, each looking at one face.
func cubeFaces(level float32) (vertices []vertex) {
	for face := range 6 {
		var corner, right, down vec4
		axis := face / 2
		corner[axis], corner[3] = float32(1-face%2*2), level
		corner[(axis+1)%3], corner[(axis+2)%3], right[(axis+1)%3], down[(axis+2)%3] = -0.99, -0.98, 1.97, 1.95
		for _, v := range quad(corner, right, down) {
			v.position[0] = float32(face)/4 - 0.875 + v.position[0]/8
			vertices = append(vertices, v)
		}
	}
	return vertices
}

func textureScenes() scenes {
	array := plain.Image{Kind: plain.Array, Width: 40, Height: 24, Slices: 6, Levels: 4}
	picture := func(s *stage) view { return s.image("rgba8", sw4KS, mipmapped(40, 24, 5)) }
	list := scenes{
		"1d": func(s *stage) {
			s.showTexture(s.image("rgba8", linear, plain.Image{Kind: plain.Line, Width: 50, Height: 1, Levels: 3}))
		},
		"mips": func(s *stage) { s.showTexture(picture(s)) },
		"some-mips": func(s *stage) {
			v := picture(s)
			v.level, v.levels = 1, 3
			s.showTexture(v)
		},
		"swizzle": func(s *stage) {
			v := picture(s)
			v.swizzle = [4]plain.Swizzle{plain.A, plain.One, plain.R, plain.Zero}
			s.showTexture(v)
		},
		"array": func(s *stage) { s.showTexture(s.image("bc1", sw4KS, array)) },
		"some-slices": func(s *stage) {
			v := s.image("bc1", sw4KS, array)
			v.slice, v.slices = 2, 3
			s.showTexture(v)
		},
		"size": func(s *stage) {
			v := s.image("rgba8", sw4KS, array)
			v.slice, v.slices = 1, 4
			s.show(s.sampling("size", v, sweep(v)))
		},
		"compressed-volume": func(s *stage) {
			s.showTexture(s.image("bc1", sw4KS, plain.Image{Kind: plain.Volume, Width: 40, Height: 24, Slices: 10, Levels: 2}))
		},
	}
	for level := range 2 {
		list[fmt.Sprint("cube-level-", level)] = func(s *stage) {
			cube := s.image("rgba8", sw4KS, plain.Image{Kind: plain.Cube, Width: 16, Height: 16, Slices: 6, Levels: 3})
			s.show(s.sampling("cube", cube, cubeFaces(float32(level))))
		}
	}
	for _, program := range []string{"offset", "gather"} {
		list[program] = func(s *stage) { s.show(s.sampling(program, picture(s), quad(vec4{0.001, 0.001}, vec4{1}, vec4{0, 1}))) }
	}
	for _, wave := range []int{32, 64} {
		for _, program := range []string{"texture", "bias"} {
			// Derivatives choose the level, so the edges of triangles need their helper lanes.
			list[fmt.Sprintf("%s-wave%d", program, wave)] = func(s *stage) {
				d := s.sampling(program, s.image("rgba8", sw4KS, mipmapped(uint32(wave), 32, 6)), s.scatter(36))
				d.sampler, d.wave64 = trilinear, wave == 64
				d.sampler.Bias = -4 * float32(bit(program == "bias", 0))
				s.show(d)
			}
		}
	}
	return list
}

var trilinear = plain.Sampler{LinearMag: true, LinearMin: true, LinearMip: true, MaxLOD: 15}

func samplerScenes() scenes {
	list := scenes{}
	// The coordinates pass both edges, and the level of detail goes from magnified to the last mip.
	beyond := quad(vec4{-1.001, -0.751, 0, -1.01}, vec4{3}, vec4{0, 2.5, 0, 4})
	add := func(name string, change func(*plain.Sampler)) {
		list[name] = func(s *stage) {
			d := s.sampling("2d", s.image("rgba8", sw4KS, mipmapped(16, 16, 4)), beyond)
			change(&d.sampler)
			s.show(d)
		}
	}
	add("nearest", func(*plain.Sampler) {})
	add("linear-mag", func(m *plain.Sampler) { m.LinearMag = true })
	add("linear-min", func(m *plain.Sampler) { m.LinearMin = true })
	add("linear-mip", func(m *plain.Sampler) { m.LinearMip = true })
	add("mirror-clamp", func(m *plain.Sampler) { m.Wrap = [3]plain.Wrap{plain.Mirror, plain.ClampToEdge} })
	add("clamp-mirror", func(m *plain.Sampler) { m.Wrap = [3]plain.Wrap{plain.ClampToEdge, plain.Mirror} })
	add("bias", func(m *plain.Sampler) { m.Bias = -0.75 })
	add("lod-range", func(m *plain.Sampler) { m.MinLOD, m.MaxLOD, m.LinearMip = 0.75, 1.5, true })
	for name, border := range map[string]plain.Border{"clear": plain.TransparentBlack, "black": plain.OpaqueBlack, "white": plain.OpaqueWhite} {
		add("border-"+name, func(m *plain.Sampler) { m.Wrap[0], m.Border = plain.ClampToBorder, border })
	}
	for _, ratio := range []uint32{1, 8} {
		list[fmt.Sprint("anisotropy-", ratio)] = func(s *stage) {
			d := s.sampling("texture", s.image("rgba8", sw4KS, mipmapped(64, 64, 6)), quad(vec4{}, vec4{1}, vec4{0, 6}))
			d.sampler = trilinear
			d.sampler.Anisotropy = ratio
			s.show(d)
		}
	}
	list["volume"] = func(s *stage) {
		v := s.image("rgba8", sw4KS, plain.Image{Kind: plain.Volume, Width: 8, Height: 8, Slices: 8})
		d := s.sampling("3d", v, quad(vec4{0, 0, -1}, vec4{1, 0, 1.5}, vec4{0, 1, 1.5}))
		d.sampler = trilinear
		d.sampler.Wrap[2] = plain.Mirror
		s.show(d)
	}
	for _, compare := range []plain.Compare{plain.Less, plain.GreaterOrEqual} {
		list[fmt.Sprint("compare-", compare)] = func(s *stage) {
			d := s.sampling("shadow", s.image("d32", sw64KZX, flat(16, 16)), quad(vec4{}, vec4{1, 0, 0.5}, vec4{0, 1, 0.5}))
			d.sampler = trilinear
			d.sampler.Compare = compare
			s.show(d)
		}
	}
	return list
}
