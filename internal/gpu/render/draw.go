package render

import (
	"errors"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// graphics is what draws keep from one to the next. Each part is derived again only when what it
// depends on has changed.
type graphics struct {
	state         drawState
	vertex, pixel stage
	targets       targets
	indices       indices
	groups        groups
	pipelines     map[pipelineKey]*vulkan.Pipeline
	// pipeline is the last draw's. It was found by key, at the draw state's derivation found.
	pipeline *vulkan.Pipeline
	key      pipelineKey
	found    uint64
	recorder recorder
}

// Draw is gpu.Backend's.
func (r *Renderer) Draw(g *gpu.Registers, d *gpu.Draw) error {
	if d.Initiator&regs.DrawOpaque != 0 {
		return errors.New("VGT_DRAW_INITIATOR: drawing what was streamed out is not implemented")
	}
	return r.record(func() error { return r.draw(g, d) })
}

func (r *Renderer) draw(g *gpu.Registers, d *gpu.Draw) error {
	s := &r.graphics.state
	if err := r.derive(g, d); err != nil {
		return err
	}
	switch {
	case s.mode == regs.Resolve:
		return r.resolve(regs.ContextOf(g))
	case s.mode > regs.ColorNormal:
		return r.expand(regs.ContextOf(g))
	case s.primitive == regs.NoPrimitive:
		return nil
	case s.vertex.state.Stage == abi.Primitive:
		return r.drawGroups(g, d)
	}
	return r.drawPassthrough(g, d)
}

// drawVertices runs the vertex program as Vulkan's vertex stage.
func (r *Renderer) drawVertices(g *gpu.Registers, d *gpu.Draw) error {
	gr := &r.graphics
	if err := r.choosePixel(g); err != nil {
		return err
	}
	if err := r.chooseVertex(gr.state.vertex.userData(g)); err != nil {
		return err
	}
	var call vulkan.Draw
	call.Count, call.Instances, call.FirstVertex = d.Count, d.Instances, int32(g.UserConfig[regs.IndexOffset])
	if err := r.convertIndices(d); err != nil {
		return err
	}
	err := r.settle(func() error {
		if err := r.bind(&gr.vertex, gr.state.borderColors); err != nil {
			return err
		}
		if err := r.bindIndices(d, &call); err != nil {
			return err
		}
		return r.bindPixels()
	})
	if err != nil {
		return err
	}
	if err := r.describeDraw(); err != nil {
		return err
	}
	r.enterPass(gr.pipeline)
	gr.newSets(&call.Sets)
	gr.recorder.draw(&call, &gr.indices)
	return r.recorded()
}

// describeDraw makes the descriptor sets of a draw that is bound, and finds its pipeline.
func (r *Renderer) describeDraw() error {
	gr := &r.graphics
	if err := r.describe(&gr.vertex); err != nil {
		return err
	}
	if gr.pixel.variant != nil {
		if err := r.describe(&gr.pixel); err != nil {
			return err
		}
	}
	return r.findPipeline()
}

// newSets gives sets those of the draw's that are not bound yet, and takes them to be bound.
func (gr *graphics) newSets(sets *[2]vulkan.DynamicSet) {
	for i, s := range [...]*stage{&gr.vertex, &gr.pixel} {
		if bound := &gr.recorder.sets[i]; s.variant != nil && (s.set.Offset != bound.Offset || s.set.Set != bound.Set) {
			bound.Set, bound.Offset = s.set.Set, s.set.Offset
			sets[i].Set, sets[i].Offset = s.set.Set, s.set.Offset
		}
	}
}

// choosePixel leaves the pixel stage without a variant if no pixel program runs.
func (r *Renderer) choosePixel(g *gpu.Registers) error {
	gr := &r.graphics
	if p := gr.state.pixel; p != nil {
		return r.choose(&gr.pixel, p, p.userData(g))
	}
	gr.pixel.variant = nil
	return nil
}

// chooseVertex comes after choosePixel, since the module must declare all that the pixel module reads.
func (r *Renderer) chooseVertex(userData []uint32) error {
	gr := &r.graphics
	p := gr.state.vertex
	if err := r.choose(&gr.vertex, p, userData); err != nil || gr.pixel.variant == nil {
		return err
	}
	if missing := gr.pixel.Params &^ gr.vertex.Params; missing != 0 {
		state := p.state
		state.Vertex.Params = missing
		return r.choose(&gr.vertex, r.program(&state), userData)
	}
	return nil
}

// bindPixels binds all that comes after the rasterizer: the pixel stage and the targets.
func (r *Renderer) bindPixels() error {
	if gr := &r.graphics; gr.pixel.variant != nil {
		if err := r.bind(&gr.pixel, gr.state.borderColors); err != nil {
			return err
		}
	}
	return r.bindTargets()
}

// recorder is the state of the command buffer, while the stream's epoch is the same.
type recorder struct {
	commands *vulkan.Commands
	epoch    uint64
	pass     vulkan.RenderPass
	pipeline *vulkan.Pipeline
	dynamic  vulkan.DynamicState
	// derivation and contexts are the draw state's when pass and dynamic were last held against it.
	derivation, contexts uint64
	sets                 [2]vulkan.DynamicSet
	indices              *vulkan.Buffer
	indexBytes           uint32
}

// enterPass gets the commands ready to draw to the bound targets with a pipeline. It never submits.
func (r *Renderer) enterPass(pipeline *vulkan.Pipeline) *vulkan.Commands {
	gr := &r.graphics
	c, s := &gr.recorder, &gr.state
	if c.commands == nil || c.epoch != r.stream.Epoch() || c.derivation != s.derivation && c.pass != gr.targets.pass {
		r.stream.Barrier() // a console keeps the order of writes to a target by itself
		c.commands = r.stream.Outside()
		c.commands.BeginRendering(&gr.targets.pass)
		r.stream.EnterPass()
		c.epoch, c.pass, c.pipeline, c.indices = r.stream.Epoch(), gr.targets.pass, nil, nil
		c.commands.SetDynamicState(&s.dynamic, nil)
		c.dynamic, c.contexts = s.dynamic, s.contexts
	}
	if c.derivation = s.derivation; c.contexts != s.contexts {
		c.commands.SetDynamicState(&s.dynamic, &c.dynamic)
		c.dynamic, c.contexts = s.dynamic, s.contexts
	}
	if c.pipeline != pipeline {
		c.commands.BindPipeline(pipeline)
		c.pipeline, c.sets = pipeline, [2]vulkan.DynamicSet{}
	}
	return c.commands
}

func (c *recorder) draw(call *vulkan.Draw, i *indices) {
	if call.Indexed && (c.indices != i.buffer || c.indexBytes != i.bytes) {
		c.commands.BindIndices(i.buffer, i.bytes)
		c.indices, c.indexBytes = i.buffer, i.bytes
	}
	c.commands.Draw(c.pipeline, call)
}
