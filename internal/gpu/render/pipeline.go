package render

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// pipelineKey identifies a graphics pipeline.
type pipelineKey struct {
	vertex, pixel *module
	state         vulkan.GraphicsState
	// rectangles adds the stage that completes them.
	rectangles bool
}

// pipelineState completes the draw state's fixed part with the bound targets and the pixel module.
func (gr *graphics) pipelineState(state *vulkan.GraphicsState) {
	t := &gr.targets
	*state = gr.state.fixed
	var exported uint8
	if gr.pixel.variant != nil {
		exported = gr.pixel.ColorTargets
	} else {
		state.AlphaToCoverage, state.ShadedSamples = false, 1
	}
	for i, color := range t.colors[:state.ColorCount] {
		if exported>>i&1 == 0 {
			state.Colors[i] = vulkan.ColorState{}
		}
		if color != nil {
			state.Colors[i].Format = color.Format
		}
	}
	if t.pass.Depth != nil {
		state.DepthFormat = t.depth.Format
	}
	if t.pass.Stencil != nil {
		state.StencilFormat = t.depth.Format
	}
	state.AlphaToCoverage = state.AlphaToCoverage && exported&1 != 0
	if state.Samples = uint8(t.samples); state.Samples == 1 {
		state.ShadedSamples = 1
	}
	state.SampleMask &= 1<<state.Samples - 1
}

// findPipeline sets the pipeline of a draw whose stages and targets are bound.
func (r *Renderer) findPipeline() (err error) {
	gr := &r.graphics
	var pixel *module
	if gr.pixel.variant != nil {
		pixel = gr.pixel.module
	}
	k := &gr.key
	if gr.pipeline != nil && gr.found == gr.state.derivation && k.vertex == gr.vertex.module && k.pixel == pixel && k.state.Restart == gr.indices.restart {
		return nil
	}
	key := pipelineKey{vertex: gr.vertex.module, pixel: pixel, rectangles: isRectangles(gr.state.output)}
	gr.pipelineState(&key.state)
	key.state.Topology, key.state.Restart = gr.indices.topology, gr.indices.restart
	if gr.found = gr.state.derivation; gr.pipeline != nil && key == *k {
		return nil
	}
	if gr.key, gr.pipeline = key, gr.pipelines[key]; gr.pipeline != nil {
		return nil
	}
	if gr.pipeline, err = r.newPipeline(k); err != nil {
		return fmt.Errorf("the pipeline for %s: %w", describe(gr.state.vertex.state.Stage, gr.state.vertex.state.Address), err)
	}
	gr.pipelines[key] = gr.pipeline
	return nil
}

// checkState refuses fixed state that the device cannot draw with.
func (r *Renderer) checkState(s *vulkan.GraphicsState) error {
	f := &r.device.Features.Graphics
	return require(r.device,
		need{"dualSrcBlend", r.graphics.state.outputs.List[0].Blend.DualSource(), f.DualSource},
		need{"logicOp", s.UseLogicOp, f.LogicOp},
		need{"sampleRateShading", s.ShadedSamples > 1, f.SampleShading},
		need{"fillModeNonSolid", s.PolygonMode != vulkan.FillPolygons, f.Wireframe},
		need{"depthClamp", s.NoDepthClip, f.DepthClamp},
		need{"VK_EXT_depth_clip_control", s.NegativeOneToOne, f.DepthClipControl},
		need{"VK_EXT_provoking_vertex", s.ProvokingLast, f.ProvokingVertexLast},
		need{"VK_EXT_conservative_rasterization", s.Overestimate, f.ConservativeRasterizer},
		need{"geometryShader", s.Topology >= vulkan.LineListAdjacency, f.GeometryShader},
	)
}

func (r *Renderer) newPipeline(key *pipelineKey) (*vulkan.Pipeline, error) {
	if err := r.checkState(&key.state); err != nil {
		return nil, err
	}
	modules, sets := r.library.frontModules(key.vertex), layoutKey{key.vertex.layout}
	var flat uint32
	if key.pixel != nil {
		modules.Fragment, sets[1] = key.pixel.SPIRV, key.pixel.layout
		flat = regs.FlatParams(&r.graphics.state.pixel.state.Pixel)
	}
	if key.rectangles {
		if err := require(r.device, need{"geometryShader", true, r.device.Features.Graphics.GeometryShader}); err != nil {
			return nil, err
		}
		modules.Vertex, modules.Geometry = rectangleStages(modules.Vertex, flat, key.state.ProvokingLast)
		if err := r.library.check(modules.Geometry); err != nil {
			return nil, err
		}
	}
	return r.library.pipeline(sets, func(layout *vulkan.PipelineLayout) (*vulkan.Pipeline, error) {
		return r.device.NewGraphicsPipeline(layout, modules, &key.state)
	})
}
