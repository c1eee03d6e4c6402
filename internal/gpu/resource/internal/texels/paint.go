package texels

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/format"
)

// slice describes a view of one slice, with colour as unsigned integers.
func (p *Plane) slice(usage vulkan.Usage, level, slice uint32) vulkan.ViewInfo {
	info := vulkan.ViewInfo{
		Type: vulkan.View2D, Format: p.Image.Format, Usage: usage, Aspects: p.Aspect,
		FirstLevel: level, Levels: 1, FirstLayer: slice, Layers: 1,
	}
	if p.Image.Dimensions == 1 {
		info.Type = vulkan.View1D
	}
	if p.Aspect == vulkan.ColorAspect {
		info.Format = format.Raw(p.Layout.ElementBytes)
	}
	return info
}

// canvas is a render pass on one slice of a plane, in which a draw replaces what it covers.
type canvas struct {
	*vulkan.Commands
	pipeline *vulkan.Pipeline
	state    vulkan.DynamicState
}

// paint runs draws on a canvas. The stencil that they write is 0, unless they change the state.
func (m *Mover) paint(p *Plane, level, slice uint32, shaders program, draws func(*canvas)) error {
	width, height, _ := p.Image.Size(level)
	pass := vulkan.RenderPass{Area: vulkan.Rect{Width: width, Height: height}, Layers: 1}
	c := canvas{state: vulkan.DynamicState{Raster: vulkan.RasterState{LineWidth: 1}, ViewportCount: 1}}
	c.state.Viewports[0], c.state.Scissors[0] = vulkan.Viewport{Width: float32(width), Height: float32(height), MaxDepth: 1}, pass.Area
	state := &shaders.state
	state.Samples, state.SampleMask, state.Topology = uint8(p.Image.Samples), ^uint32(0), vulkan.TriangleList

	info := p.slice(p.Image.Usage&(vulkan.ColorUsage|vulkan.DepthUsage), level, slice)
	if info.Aspects = p.Image.Aspects; info.Usage == 0 {
		return fmt.Errorf("the device cannot draw to VkFormat %d", p.Image.Format)
	}
	view, err := p.Image.View(info)
	if err != nil {
		return err
	}
	if info.Aspects == vulkan.ColorAspect {
		pass.Colors[0], pass.ColorCount = view, 1
		state.Colors[0], state.ColorCount = vulkan.ColorState{Format: info.Format, WriteMask: 15}, 1
	} else {
		pass.Depth, state.DepthFormat = view, info.Format
	}
	if info.Aspects&vulkan.StencilAspect != 0 {
		pass.Stencil, state.StencilFormat = view, info.Format
	}
	switch p.Aspect {
	case vulkan.DepthAspect:
		c.state.Depth = vulkan.DepthState{Test: true, Write: true, Compare: vulkan.Always}
	case vulkan.StencilAspect:
		c.state.Stencil.Test = true
	}
	if c.pipeline, err = m.pipeline(shaders); err != nil {
		return err
	}
	c.Commands = m.step()
	c.BeginRendering(&pass)
	c.BindPipeline(c.pipeline)
	draws(&c)
	c.EndRendering()
	return nil
}

// cover draws over the whole canvas. On a stencil plane it writes the bits of value that mask has.
func (c *canvas) cover(value, mask uint8) {
	face := vulkan.StencilFace{Pass: vulkan.StencilReplace, Compare: vulkan.Always, WriteMask: mask, Reference: value}
	c.state.Stencil.Front, c.state.Stencil.Back = face, face
	c.SetDynamicState(&c.state, nil)
	c.Draw(c.pipeline, &vulkan.Draw{Count: 3, Instances: 1})
}

// sampleConstants is samples.glsl's.
type sampleConstants struct {
	rows                            uint64
	width, height, size, stencilBit uint32
}

func (m *Mover) sampleConstants(p *Plane, of piece, index uint32) sampleConstants {
	return sampleConstants{uint64(m.rows.Address) + of.offset + uint64(index)*p.sliceBytes(of), of.width, of.height, p.rowElement(), 0}
}

// paintSamples is CopyToImage for a multisampled image.
func (m *Mover) paintSamples(p *Plane, from piece) error {
	shaders := program{vertex: "paint.vert", state: vulkan.GraphicsState{ShadedSamples: uint8(p.Image.Samples)}}
	shaders.fragment = map[vulkan.Aspect]string{
		vulkan.ColorAspect: "paint.frag", vulkan.DepthAspect: "paint-depth.frag", vulkan.StencilAspect: "paint-stencil.frag",
	}[p.Aspect]
	for i := range from.Slices {
		constants := m.sampleConstants(p, from, i)
		err := m.paint(p, 0, from.FirstSlice+i, shaders, func(c *canvas) {
			push(c.Commands, c.pipeline, &constants)
			c.cover(0, 0xff)
			// Not every device lets a shader export stencil, so it is set a bit at a time.
			for bit := uint8(1); p.Aspect == vulkan.StencilAspect && bit != 0; bit <<= 1 {
				constants.stencilBit = uint32(bit)
				push(c.Commands, c.pipeline, &constants)
				c.cover(bit, bit)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchSamples is CopyFromImage for a multisampled image.
func (m *Mover) fetchSamples(p *Plane, to piece) error {
	shader := program{compute: "fetch.comp"}
	if p.Aspect == vulkan.DepthAspect {
		shader.compute = "fetch-depth.comp"
	}
	pipeline, err := m.pipeline(shader)
	if err != nil {
		return err
	}
	pool, err := m.device.NewDescriptorPool(int(to.Slices), map[vulkan.DescriptorType]int{vulkan.SampledImage: int(to.Slices)})
	if err != nil {
		return err
	}
	m.stream.Discard(pool)
	commands := m.step()
	commands.BindPipeline(pipeline)
	for i := range to.Slices {
		view, err := p.Image.View(p.slice(vulkan.SampledUsage, 0, to.FirstSlice+i))
		if err != nil {
			return err
		}
		set, err := pool.Fill(m.set, []vulkan.Descriptor{view.Descriptor()})
		if err != nil {
			return err
		}
		commands.BindSet(pipeline, 0, set)
		push(commands, pipeline, new(m.sampleConstants(p, to, i)))
		commands.Dispatch(groups(to.width, to.height, p.Image.Samples))
	}
	return nil
}
