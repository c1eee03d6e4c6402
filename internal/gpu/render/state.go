package render

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// drawKey is all that a drawState depends on.
type drawKey struct {
	context, shader uint64
	primitive       regs.Primitive
	restart         bool
	restartIndex    uint32
}

// drawState is the registers of a draw in Vulkan's terms.
type drawState struct {
	drawKey
	valid bool
	// derivation changes whenever the rest does, and contexts only with the context registers.
	derivation, contexts uint64

	mode         regs.ColorMode
	outputs      regs.Outputs
	depth        regs.DepthStencil
	raster       regs.Raster
	borderColors gpu.Address
	// fixed lacks what the targets and the primitive type add: see pipelineState.
	fixed         vulkan.GraphicsState
	dynamic       vulkan.DynamicState
	positionScale [2]float32
	// output is the type of the primitives that are rasterized.
	output regs.Primitive
	// pixel is nil if no pixel program runs.
	vertex, pixel *program
}

// derive brings the draw state up to date with the registers.
func (r *Renderer) derive(g *gpu.Registers, d *gpu.Draw) (err error) {
	s := &r.graphics.state
	key := drawKey{context: g.ContextVersion, shader: g.ShaderVersion, primitive: regs.Primitive(g.UserConfig[regs.PrimitiveType] & 0x3f)}
	if index, restart := regs.Restart(g, d.IndexBytes); restart {
		key.restart, key.restartIndex = true, index
	}
	if s.valid && key == s.drawKey {
		return nil
	}
	sameContext := s.valid && key.context == s.context && key.primitive == s.primitive
	s.drawKey, s.valid, s.mode = key, false, regs.ContextOf(g).ColorMode()
	s.derivation++
	if s.mode <= regs.ColorNormal && s.primitive != regs.NoPrimitive {
		if !sameContext {
			err = r.deriveContext(regs.ContextOf(g))
		}
		if err == nil {
			err = r.derivePrograms(g)
		}
	}
	s.valid = err == nil
	return err
}

func (r *Renderer) deriveContext(c *regs.Context) error {
	s := &r.graphics.state
	s.contexts++
	c.Outputs(&s.outputs)
	if err := c.DepthStencil(&s.depth); err != nil {
		return err
	}
	if err := c.Raster(&s.raster); err != nil {
		return err
	}
	s.borderColors = regs.Address(c[regs.BorderColorBase], c[regs.BorderColorBase+1])
	s.deriveRaster(c, &r.limits)
	if err := s.deriveBlending(c); err != nil {
		return err
	}
	if err := s.deriveDepthStencil(); err != nil {
		return err
	}
	if err := s.deriveViewports(c, &r.limits, &r.device.Features.Graphics); err != nil {
		return err
	}
	f, dynamic := &r.device.Features.Graphics, &s.dynamic
	return wrap("the draw", require(r.device,
		need{"Vulkan 1.3", true, r.device.Version >= vulkan.Version13},
		need{"depthBounds", dynamic.Depth.Bounds, f.DepthBounds},
		need{"depthBiasClamp", dynamic.Raster.BiasClamp != 0, f.DepthBiasClamp},
		need{"multiViewport", dynamic.ViewportCount > 1, f.MultiViewport},
	))
}

func wrap(what string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func (r *Renderer) derivePrograms(g *gpu.Registers) error {
	s, c := &r.graphics.state, regs.ContextOf(g)
	if err := r.deriveVertex(g, c.RunsInGroups()); err != nil {
		return err
	}
	if s.vertex.needsGroup {
		if err := r.deriveVertex(g, true); err != nil {
			return err
		}
	}
	if pixel := regs.PixelProgramState(g, &s.outputs); pixel.Address != 0 && c.RunsPixelProgram(&s.outputs) {
		if s.vertex.state.Vertex.PointSize {
			c.AddPointSprites(&pixel.Pixel)
		}
		s.pixel = r.sameOrProgram(s.pixel, &pixel)
	} else {
		s.pixel = nil
	}
	return nil
}

func (r *Renderer) deriveVertex(g *gpu.Registers, inGroups bool) error {
	s := &r.graphics.state
	decode := regs.VertexProgramState
	if s.output = s.primitive; inGroups {
		decode = r.deriveGroups
	}
	vertex, err := decode(g)
	if err != nil {
		return err
	}
	if vertex.Vertex.PositionScale = s.positionScale; s.output == regs.PointList || s.raster.Fill == regs.FillPoints {
		vertex.Vertex.PointSize, vertex.Vertex.PointWidth = true, s.raster.PointSize
	}
	s.vertex = r.sameOrProgram(s.vertex, &vertex)
	return nil
}

// sameOrProgram spares the map when a change of registers has left a stage alone.
func (r *Renderer) sameOrProgram(last *program, state *abi.State) *program {
	if last != nil && last.state.Address == state.Address && last.state == *state {
		return last
	}
	return r.program(state)
}

var polygonModes = [...]vulkan.PolygonMode{regs.FillPoints: vulkan.PointPolygons, regs.FillLines: vulkan.LinePolygons, regs.FillSolid: vulkan.FillPolygons}

func (s *drawState) deriveRaster(c *regs.Context, limits *vulkan.GraphicsLimits) {
	r, samples := &s.raster, c.Multisample()
	if isRectangles(s.primitive) { // they have no back
		r.CullFront, r.CullBack, r.Fill = false, false, regs.FillSolid
	}
	if s.depth.ClearDepth {
		r.Offset, r.NoDepthClip = false, true
	}
	s.fixed = vulkan.GraphicsState{
		Samples: samples.Samples, ShadedSamples: samples.ShadedSamples, SampleMask: uint32(samples.Mask), AlphaToCoverage: samples.AlphaToCoverage,
		PolygonMode: polygonModes[r.Fill], Discard: r.Discard, NoDepthClip: r.NoDepthClip, ProvokingLast: r.ProvokingLast, Overestimate: r.Overestimate,
	}
	s.dynamic.Raster = vulkan.RasterState{
		CullFront: r.CullFront, CullBack: r.CullBack, Clockwise: r.Clockwise,
		LineWidth: min(max(r.LineWidth, limits.LineWidth[0]), limits.LineWidth[1]),
	}
	if d := &s.dynamic.Raster; r.Offset {
		d.Bias, d.BiasConstant, d.BiasSlope, d.BiasClamp = true, r.OffsetUnit, r.OffsetSlope, r.OffsetClamp
	}
}
