package render

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/resource"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// targets is the attachments of the last draw.
type targets struct {
	// contexts is the draw state's when they were bound.
	contexts uint64
	// colors is by export, and nil for one that goes nowhere.
	colors  [regs.ColorTargets]*resource.Target
	depth   *resource.Target
	samples uint32
	pass    vulkan.RenderPass
}

func (r *Renderer) reuseTargets() bool {
	s, t := &r.graphics.state, &r.graphics.targets
	for _, color := range t.colors[:s.outputs.Count] {
		if color != nil && !r.cache.Reuse(color, true) {
			return false
		}
	}
	return t.depth == nil || r.cache.Reuse(t.depth, s.depth.Written())
}

func (r *Renderer) bindTargets() (err error) {
	s, t := &r.graphics.state, &r.graphics.targets
	if t.contexts == s.contexts && r.reuseTargets() {
		return nil
	}
	s.derivation++ // the views and formats may be others now
	*t = targets{pass: vulkan.RenderPass{ColorCount: uint32(s.outputs.Count), Layers: math.MaxUint32}}
	t.pass.Area.Width, t.pass.Area.Height = r.limits.FramebufferSize, r.limits.FramebufferSize
	for i := range s.outputs.Count {
		out := &s.outputs.List[i]
		if out.Mask == 0 {
			continue
		}
		if t.colors[i], err = r.cache.Color(&out.Target); err == nil {
			err = t.add(t.colors[i])
		}
		if err != nil {
			return fmt.Errorf("colour target %d: %w", out.Slot, err)
		}
		t.pass.Colors[i] = t.colors[i].View
	}
	if s.depth.Used() {
		if t.depth, err = r.cache.Depth(&s.depth.Target, s.depth.Written()); err == nil {
			err = t.add(t.depth)
		}
		if err != nil {
			return fmt.Errorf("the depth target: %w", err)
		}
		if t.depth.HasDepth {
			t.pass.Depth = t.depth.View
		}
		if t.depth.HasStencil {
			t.pass.Stencil = t.depth.View
		}
	}
	if t.samples == 0 { // with no target, only the scissors bound the draw
		t.samples, t.pass.Layers, t.pass.Area = uint32(s.fixed.Samples), 1, vulkan.Rect{Width: 1, Height: 1}
		for _, scissor := range s.dynamic.Scissors[:s.dynamic.ViewportCount] {
			t.pass.Area.Width = max(t.pass.Area.Width, uint32(scissor.X)+scissor.Width)
			t.pass.Area.Height = max(t.pass.Area.Height, uint32(scissor.Y)+scissor.Height)
		}
	}
	t.contexts = s.contexts
	return nil
}

func (t *targets) add(target *resource.Target) error {
	if t.samples != 0 && t.samples != target.Samples {
		return fmt.Errorf("it has %d samples and another target %d, which is not implemented", target.Samples, t.samples)
	}
	area := &t.pass.Area
	area.Width, area.Height = min(area.Width, target.Width), min(area.Height, target.Height)
	t.samples, t.pass.Layers = target.Samples, min(t.pass.Layers, target.Layers)
	return nil
}

// resolve averages the samples of target 0 into target 1. The draw is taken to cover its scissor.
func (r *Renderer) resolve(c *regs.Context) error {
	from, to := c.ColorTarget(0), c.ColorTarget(1)
	if from.Samples == 1 || to.Samples != 1 {
		return fmt.Errorf("CB_COLOR_CONTROL: a resolve from %d samples to %d", from.Samples, to.Samples)
	}
	if to.Format != from.Format {
		return errors.New("CB_COLOR_CONTROL: a resolve between two formats is not implemented")
	}
	to.NumberType, to.Swap = from.NumberType, from.Swap
	scissor, err := c.Scissor(0)
	if err != nil {
		return err
	}
	var source, target *resource.Target
	err = r.settle(func() (err error) {
		if source, err = r.cache.Color(&from); err == nil {
			target, err = r.cache.Color(&to)
		}
		return err
	})
	if err != nil {
		return err
	}
	if area := scissor.Intersect(image.Rect(0, 0, int(min(source.Width, target.Width)), int(min(source.Height, target.Height)))); !area.Empty() {
		pass := vulkan.RenderPass{
			ColorCount: 1, Resolve: target.View, FirstSample: from.ShaderType() != abi.Float, Area: rectOf(area), Layers: min(source.Layers, target.Layers),
		}
		pass.Colors[0] = source.View
		r.stream.Barrier()
		r.stream.Outside().BeginRendering(&pass)
		r.stream.EnterPass()
		r.stream.Barrier()
	}
	return r.recorded()
}

// expand is a draw that eliminates a fast clear or decompresses. Surfaces are never compressed, so
// all it has to do is bind the target, which applies a clear that is only in its metadata.
func (r *Renderer) expand(c *regs.Context) error {
	target := c.ColorTarget(0)
	if target.Format == 0 || target.Address == 0 {
		return nil
	}
	if _, err := r.cache.Color(&target); err != nil {
		return err
	}
	return r.recorded()
}
