package imagetest

import (
	"fmt"
	"math"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

func blending(src, dst plain.Factor, op plain.BlendOp) plain.Blend {
	e := plain.Equation{Src: src, Dst: dst, Op: op}
	return plain.Blend{Enable: 1, Color: e, Alpha: e, Mask: 0xf}
}

var over = blending(plain.SrcAlpha, plain.InvSrcAlpha, plain.Add)

func blendScenes() scenes {
	list := scenes{}
	// One layer over the noise keeps rounding from adding up.
	layer := func(s *stage, program string, b plain.Blend) *draw {
		d := newDraw(program, s.target("rgba8"), unitQuad())
		d.Blend[0], d.BlendConstants, s.slack = b, vec4{0.25, 0.875, 0.5, 0.375}, 2
		return d
	}
	add := func(name, program string, b plain.Blend) {
		list[name] = func(s *stage) { s.show(layer(s, program, b)) }
	}
	for src := plain.FactorZero; src < plain.SrcAlphaSaturate; src += 2 {
		// Each factor comes once with its inverse, and the alpha's is another.
		b := blending(src, src+1, plain.Add)
		b.Alpha = plain.Equation{Src: (src + 5) % plain.SrcAlphaSaturate, Dst: (src + 2) % plain.SrcAlphaSaturate}
		add(fmt.Sprint("factors-", src), "colour", b)
	}
	for name, op := range map[string]plain.BlendOp{"subtract": plain.Subtract, "reverse": plain.ReverseSubtract, "min": plain.Min, "max": plain.Max} {
		add(name, "colour", blending(plain.FactorOne, plain.FactorOne, op))
	}
	add("over", "colour", over)
	add("saturate", "colour", blending(plain.SrcAlphaSaturate, plain.FactorOne, plain.Add))
	add("dual-colour", "dual", blending(plain.Src1Color, plain.InvSrc1Color, plain.Add))
	add("dual-alpha", "dual", blending(plain.InvSrc1Alpha, plain.Src1Alpha, plain.Add))
	add("write-mask", "colour", plain.Blend{Mask: 0b0110})
	list["write-mask-bgra"] = func(s *stage) {
		d := layer(s, "colour", plain.Blend{Mask: 0b0011})
		d.colors[0] = s.target("bgra8")
		s.show(d)
	}
	list["srgb"] = func(s *stage) {
		d := layer(s, "colour", over)
		d.colors[0] = s.target("bgra8-srgb")
		s.show(d)
	}
	list["bypass"] = func(s *stage) {
		const blendBypass = 1 << 16
		d := layer(s, "colour", over)
		own := *d
		d.Blend[0].Enable, own.override = 0, func(g *title) { g.set(cbColor0Info, colorInfo(d.colors[0].format)|blendBypass) }
		s.drawAs(&own, d)
		s.checkTargets(d)
	}
	list["xor"] = func(s *stage) {
		d := s.triangles("flat")
		d.XOR = true
		s.show(d)
	}
	return list
}

// tested returns the triangles, with a depth target of noise.
func (s *stage) tested(format string) *draw {
	d := s.triangles("colour")
	d.depth, d.DepthTest, d.DepthWrite, d.DepthCompare = s.target(format), true, true, plain.Less
	return d
}

func depthScenes() scenes {
	list := scenes{}
	add := func(name, format string, change func(*draw)) {
		list[name] = func(s *stage) {
			d := s.tested(format)
			change(d)
			s.show(d)
		}
	}
	for name, compare := range map[string]plain.Compare{"less": plain.Less, "greater": plain.Greater, "always": plain.Always} {
		add(name, "d32", func(d *draw) { d.DepthCompare = compare })
	}
	add("d16", "d16", func(*draw) {})
	add("d32s8", "d32s8", func(*draw) {})
	add("read-only", "d32", func(d *draw) { d.DepthWrite = false })
	add("range", "d32", func(d *draw) { d.Viewports[0].MinDepth, d.Viewports[0].MaxDepth = 0.25, 0.5 })
	add("range-reversed", "d32", func(d *draw) { d.Viewports[0].MinDepth, d.Viewports[0].MaxDepth = 1, 0 })
	add("minus-one-to-one", "d32", func(d *draw) { d.MinusOneToOne = true })
	add("clamp", "d32", func(d *draw) { d.DepthClamp, d.scale[2], d.offset[2] = true, 4, -1.5 })
	add("bias-constant", "d32", func(d *draw) { d.BiasConstant = 1 << 19 })
	add("bias-constant-d16", "d16", func(d *draw) { d.BiasConstant = -900 })
	add("bias-slope", "d32", func(d *draw) { d.BiasSlope = 2 })
	add("bias-clamp", "d32", func(d *draw) { d.BiasSlope, d.BiasClamp = 2, 1.0/64 })
	add("exported", "d32", func(d *draw) { d.program = "depth" })
	add("discard", "d32", func(d *draw) { d.program = "discard" })
	list["bounds"] = func(s *stage) {
		d := s.tested("d32")
		d.DepthBounds, d.MinBounds, d.MaxBounds = true, 0.25, 0.625
		s.need(s.device.Features.Graphics.DepthBounds, "depthBounds", d)
		s.show(d)
	}
	// A pass without colour lays the depths down, and each comparison then sorts out what equals them.
	for _, compare := range []plain.Compare{plain.Equal, plain.LessOrEqual, plain.NotEqual, plain.GreaterOrEqual} {
		list[fmt.Sprint("prepass-", compare)] = func(s *stage) {
			d := s.tested("d16")
			prepass := *d
			prepass.colors[0], prepass.first = view{}, 18
			s.draw(&prepass)
			d.DepthCompare, d.DepthWrite = compare, false
			s.show(d)
		}
	}
	list["clear"] = func(s *stage) {
		const clearDepthAndStencil = 3
		d := s.tested("d32s8")
		wipe := newDraw("colour", d.depth, unitQuad())
		wipe.DepthTest, wipe.DepthWrite, wipe.DepthCompare, wipe.StencilTest = true, true, plain.Always, true
		wipe.Front = plain.Stencil{Pass: plain.Replace, Compare: plain.Always, WriteMask: 0xff, Reference: 0x5a}
		wipe.Back, wipe.Scissors[0].Height = wipe.Front, 40
		own := *wipe
		wipe.offset[2], own.override = 0.25, func(g *title) {
			g.set(dbRenderControl, clearDepthAndStencil)
			g.set(dbStencilClear, 0x5a, math.Float32bits(0.75))
		}
		s.drawAs(&own, wipe)
		s.show(d)
	}
	return list
}

func stencilScenes() scenes {
	list := scenes{}
	for op := plain.Keep; op <= plain.DecrementWrap; op++ {
		// Over the scenes, each operation and comparison comes in each place.
		list[fmt.Sprint("operation-", op)] = func(s *stage) {
			d := s.tested("d32s8")
			face := func(n uint32) plain.Stencil {
				next := func(by uint32) uint32 { return (uint32(op) + n + by) % 8 }
				return plain.Stencil{
					Pass: plain.StencilOp(next(0)), Fail: plain.StencilOp(next(3)), DepthFail: plain.StencilOp(next(5)),
					Compare: plain.Compare(next(1)), CompareMask: 0x83 >> n, WriteMask: 0xff >> n, Reference: 0x59 + n,
				}
			}
			d.StencilTest, d.Front, d.Back = true, face(0), face(2)
			s.show(d)
		}
	}
	return list
}

func (s *stage) multisampled(format string, mode, samples uint32) view {
	return s.image(format, mode, plain.Image{Kind: plain.Flat, Width: size, Height: size, Samples: samples})
}

// resolve has the title draw a rectangle in the mode that averages target 0 into target 1.
func (s *stage) resolve(from view) view {
	to := s.target("rgba8")
	d := newDraw("colour", from, unitQuad()[:3])
	d.colors[1], d.override = to, func(g *title) {
		g.set(vgtPrimitiveType, 7)
		g.set(cbColorControl, colorResolve|ropCopy)
	}
	s.title.barrier()
	s.title.draw(d)
	s.plain.Resolve(&to.Image, &from.Image)
	return to
}

func multisampleScenes() scenes {
	const samples = 4
	list := scenes{}
	add := func(name, program string, change func(*stage, *draw)) {
		list[name] = func(s *stage) {
			d := newDraw(program, s.multisampled("rgba8", sw64KRX, samples), s.scatter(36))
			change(s, d)
			s.draw(d)
			s.check(s.resolve(d.colors[0]))
		}
	}
	for _, program := range []string{"colour", "centroid", "samples", "mask"} {
		add(program, program, func(*stage, *draw) {})
	}
	add("sample-mask", "colour", func(_ *stage, d *draw) { d.SampleMask = 0b0110 })
	add("alpha-to-coverage", "flat", func(_ *stage, d *draw) { d.AlphaToCoverage = true })
	add("depth", "colour", func(s *stage, d *draw) {
		d.depth, d.DepthTest, d.DepthWrite, d.DepthCompare = s.multisampled("d32", sw64KZX, samples), true, true, plain.Greater
	})
	list["fetch"] = func(s *stage) {
		first := newDraw("colour", s.multisampled("rgba8", sw64KRX, samples), s.scatter(36))
		s.draw(first)
		s.title.barrier()
		s.slack = oneOf255
		s.show(s.sampling("msaa", first.colors[0], unitQuad()))
	}
	return list
}

// targetScenes draws to each format, and to parts of surfaces.
func targetScenes() scenes {
	list := scenes{}
	for name, f := range formats {
		if f.color == 0 {
			continue
		}
		list[name] = func(s *stage) {
			if !s.plain.CanDrawTo(f.Format) {
				s.Skip("the device has no such target to compare with")
			}
			d := newDraw("float", s.target(name), s.scatter(36))
			switch f.number {
			case unsigned:
				d.program, d.tint = "uint", vec4{250, 200, 150, 100}
			case signed:
				d.program, d.tint = "sint", vec4{120, -120, 60, -60}
			case snorm:
				d.tint = vec4{1, -1, -1, 1}
			}
			s.strays = 4 * int(bit(d.program != "float", 0)) // a whole number may be truncated from either side
			s.show(d)
		}
	}
	for name, shape := range map[string]plain.Image{
		"level-and-slice": {Kind: plain.Array, Width: 300, Height: 140, Slices: 3, Levels: 4},
		"level-in-tail":   {Kind: plain.Array, Width: size, Height: size, Slices: 3, Levels: 3},
	} {
		list[name] = func(s *stage) { s.show(newDraw("colour", s.image("rgba8", sw64KRX, shape).part(1, 2), s.scatter(36))) }
		list[name+"-depth"] = func(s *stage) {
			d := newDraw("colour", s.image("d32", sw64KZX, shape).part(1, 2), s.scatter(36))
			d.DepthTest, d.DepthWrite, d.DepthCompare = true, true, plain.Less
			s.draw(d)
			s.check(d.depth)
		}
	}
	return list
}
