package imagetest

import (
	"math"
	"strings"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

const (
	spiShaderUserDataAddrGS register = 0xb208
	spiShaderUserDataAddrHS register = 0xb408
	spiShaderPgmRsrc1HS     register = 0xb428
	spiShaderUserDataHS     register = 0xb430
	spiShaderPgmLoLS        register = 0xb520
	vgtHosMaxTessLevel      register = 0x28a18 // then the minimum
	vgtLsHsConfig           register = 0x28b58
	vgtTfParam              register = 0x28b6c
	vgtTfRingSize           register = 0x30938 // then VGT_HS_OFFCHIP_PARAM and VGT_TF_MEMORY_BASE
	vgtTfMemoryBaseHi       register = 0x30984
)

// tfParams has the fields of VGT_TF_PARAM for the words of a program's name.
var tfParams = map[string]uint32{
	"isolines": 0 | 1<<5, "triangles": 1 | 2<<5, "quads": 2 | 2<<5,
	"fractional_odd": 2 << 2, "fractional_even": 3 << 2, "geometry": 2 << 2, "ccw": 1 << 5,
}

// setHull does what RADV does for groups.tesc, with rings for two groups.
func (g *title) setHull(d *draw) {
	const (
		patchesInGroup, sharedBytes = 40, 16 << 10
		buffers, bufferBytes        = 2, 32 << 10
		factorBytes, firstRing      = 2 << 10, 5
	)
	factors, offchip := g.reserve(factorBytes, 256), g.reserve(buffers*bufferBytes, 256)
	rings := [...][4]uint32{firstRing: bufferDescriptor(factors, 0, factorBytes), bufferDescriptor(offchip, 0, buffers*bufferBytes)}
	table, code := g.place(bytesOf(rings)), g.load(d.programs().Groups.Hull)>>8
	g.set(spiShaderUserDataAddrHS, table.low(), table.high())
	g.set(spiShaderUserDataAddrGS, table.low(), table.high())
	g.set(spiShaderPgmLoLS, code.low(), code.high())
	g.set(spiShaderPgmRsrc1HS, 7|0xc0<<12|1<<21, 4<<1|sharedBytes/512<<18)
	g.set(spiShaderUserDataHS, g.vertexBuffers(d).low(), 0, 0, g.place(bytesOf(g.descriptorSet(d))).low())
	g.set(spiShaderUserDataGS, 0) // no query is on
	g.set(vgtTfRingSize, factorBytes/4, buffers-1, (factors >> 8).low())
	g.set(vgtTfMemoryBaseHi, (factors >> 8).high())
	g.set(vgtLsHsConfig, patchesInGroup|4<<8|3<<14)
	g.setFloats(vgtHosMaxTessLevel, 64, 0)
	var param uint32
	for word := range strings.SplitSeq(d.program, "-") {
		if param |= tfParams[word]; word == "points" {
			param &^= 7 << 5
		}
	}
	g.set(vgtTfParam, param)
}

// patches returns a draw of a grid of them. Each has its outer factors, and then its inner ones.
func (s *stage) patches(program string, side int, factors func(patch int) [6]float32) *draw {
	var d *draw
	d = s.grouped(program, plain.Patches, 4*side*side, func(g *title) { g.setHull(d) })
	// Vulkan leaves the inside of a patch to the device. Lavapipe has Direct3D's reference tessellator.
	var showsInside float32
	if s.strays = 4; s.device.Type == vulkan.CPU {
		showsInside = 1
	} else if !strings.Contains(program, "equal") {
		s.strays = size
	}
	cell := 2 / float32(side)
	for i := range d.vertices {
		patch, corner, v := i/4, i%4, &d.vertices[i]
		x, y := float32(patch%side)+float32(corner%2)*0.9375, float32(patch/side)+float32(corner/2)*0.9375
		f := factors(patch)
		v.position = vec4{x*cell - 1 + 1.0/256, y*cell - 1 + 1.0/512, 0.5, 1}
		v.coordinates = vec4{0, 0, [...]float32{f[4], f[5], 0, showsInside}[corner], f[corner]}
	}
	return d
}

func tessellationScenes() scenes {
	nan := float32(math.NaN())
	special := [...][6]float32{
		{1, 1, 1, 1, 1, 1}, {1, 1, 1, 1, 3, 2}, {3, 2, 5, 4, 1, 1}, {2, 0, 2, 2, 2, 2}, {nan, 3, 3, 3, 3, 3},
		{0.5, 0.5, 0.5, 0.5, -1, 0}, {2, 2, 2, 2, 2, 7}, {4, 100, 4, 4, 5, 5},
	}
	varied := func(s *stage, program string, side int) *draw {
		return s.patches(program, side, func(patch int) (f [6]float32) {
			if patch < len(special) {
				return special[patch]
			}
			for i := range f {
				f[i] = 1 + float32(s.random.IntN(6*16))/16
			}
			return f
		})
	}
	list := scenes{
		"rounds": func(s *stage) { // more patches than the rings hold, in instances that overlap
			d := varied(s, "triangles-equal", 8)
			d.instances, d.perInstance = 3, vec4{1.0 / 16, 1.0 / 32}
			s.show(d)
		},
	}
	for name, p := range programs() {
		if p.Groups == nil || p.Groups.Hull == "" {
			continue
		}
		list[name] = func(s *stage) {
			d := varied(s, name, 4)
			if d.Cull = plain.CullFront; strings.HasSuffix(name, "ccw") {
				d.Cull = plain.CullBack
			}
			s.show(d)
		}
	}
	return list
}
