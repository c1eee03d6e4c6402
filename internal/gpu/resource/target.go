package resource

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// Target is an attachment: one level and a range of slices. The same one always has the same View.
type Target struct {
	View                           *vulkan.ImageView
	Format                         vulkan.Format
	Width, Height, Layers, Samples uint32
	// HasDepth and HasStencil say which aspects Format has.
	HasDepth, HasStencil bool

	binding *binding
}

// Color binds a colour target, which the draw writes.
func (c *Cache) Color(t *regs.ColorTarget) (*Target, error) {
	return bindTarget(c, c.colors, t, true, (*Cache).newColor)
}

// Depth binds a depth and stencil target.
func (c *Cache) Depth(t *regs.DepthTarget, written bool) (*Target, error) {
	return bindTarget(c, c.depths, t, written, (*Cache).newDepth)
}

// Reuse binds a target again, cheaply, for a draw whose registers have not changed. If it reports
// false, the draw calls Color or Depth instead.
func (c *Cache) Reuse(t *Target, written bool) bool { return c.reuse(t.binding, written) }

func bindTarget[K comparable](c *Cache, known map[K]*Target, key *K, written bool, create func(*Cache, K) (*Target, error)) (*Target, error) {
	if t := known[*key]; t != nil && c.reuse(t.binding, written) {
		return t, nil
	}
	return retry(c, func() (t *Target, err error) {
		if t = known[*key]; t == nil || t.binding.surface.retired {
			if t, err = create(c, *key); err != nil {
				return nil, err
			}
			remember(known, *key, t)
		}
		return t, c.update(t.binding, written)
	})
}

func targetSpec(address gpu.Address, mode uint32, f *format.Info, s *regs.Surface) spec {
	want := newSpec(address, tiling.Mode(mode), f, s.Width, s.Height)
	want.Slices, want.Levels, want.Samples = max(s.FirstSlice, s.LastSlice)+1, max(s.Levels, s.Level+1), s.Samples
	return want
}

func (c *Cache) newColor(t regs.ColorTarget) (*Target, error) {
	info, host, err := format.Target(t.Format, t.NumberType, t.Swap)
	if err != nil {
		return nil, err
	}
	if c.Device.Usages(host.Format)&vulkan.ColorUsage == 0 {
		return nil, fmt.Errorf("the device cannot draw to the format %v", info)
	}
	s := targetSpec(t.Address, t.SwizzleMode, info, &t.Surface)
	switch {
	case t.ResourceType == 2:
		s.dimensions, s.Volume, s.Slices = 3, true, t.Slices
	case t.ResourceType == 0 && t.Height == 1 && t.Samples == 1:
		s.dimensions = 1
	}
	// All the layers at once spare a larger image for each.
	whole := s
	whole.Slices = max(s.Slices, t.Slices)
	p, err := c.newPlane(whole, vulkan.ColorAspect)
	if err != nil {
		if p, err = c.newPlane(s, vulkan.ColorAspect); err != nil {
			return nil, fmt.Errorf("colour target: %w", err)
		}
	}
	if p, err = c.colorPlane(p, host.Format); err != nil {
		return nil, fmt.Errorf("colour target in %v: %w", info, err)
	}
	target, err := newTarget(&t.Surface, host.Format, vulkan.ColorUsage, p)
	if err != nil {
		return nil, err
	}
	clear, metadata := texels.Clear{Kind: tiling.CMask, Value: [4]uint32{t.Clear[0], t.Clear[1]}, HasRegisters: true}, t.CMask
	if info.Bytes == 16 {
		clear.Value = [4]uint32{t.Clear[0], t.Clear[0], t.Clear[0], t.Clear[1]}
	}
	if t.DCC != 0 {
		clear.Kind, metadata = tiling.DCC, t.DCC
		clear.ColorOnes, clear.AlphaOne = info.Ones(host.Order[0] == 'A')
	}
	c.watchMetadata(target.binding, metadata, clear)
	return target, nil
}

func (c *Cache) newDepth(t regs.DepthTarget) (*Target, error) {
	depth := format.R32Float
	if t.Format == regs.Depth16 {
		depth = format.R16
	}
	var planes []*plane
	for aspect, s := range [...]spec{
		vulkan.DepthAspect:   targetSpec(t.Depth, t.SwizzleMode, depth.Info(), &t.Surface),
		vulkan.StencilAspect: targetSpec(t.Stencil, t.StencilSwizzleMode, format.R8Uint.Info(), &t.Surface),
	} {
		if s.address == 0 {
			continue
		}
		p, err := c.newPlane(s, vulkan.Aspect(aspect))
		if err != nil {
			return nil, fmt.Errorf("depth target: %w", err)
		}
		planes = append(planes, p)
	}
	if len(planes) == 0 {
		return nil, fmt.Errorf("depth target: %w", unmapped{})
	}
	s, err := c.depthSurface(planes...)
	if err != nil {
		return nil, fmt.Errorf("depth target: %w", err)
	}
	for i, p := range planes {
		planes[i] = s.plane(p.Aspect)
	}
	target, err := newTarget(&t.Surface, s.image.Format, vulkan.DepthUsage, planes...)
	if err != nil {
		return nil, err
	}
	c.watchMetadata(target.binding, t.HTile, texels.Clear{
		Kind: tiling.HTile, Value: [4]uint32{t.DepthClear}, Stencil: uint8(t.StencilClear), HasRegisters: true, TileStencil: t.TileStencil,
	})
	return target, nil
}

func newTarget(s *regs.Surface, f vulkan.Format, usage vulkan.Usage, planes ...*plane) (*Target, error) {
	image := planes[0].Image
	width, height, slices := image.Size(s.Level)
	if s.Level >= image.Levels || s.FirstSlice >= slices {
		return nil, fmt.Errorf("the target at %#x has no level %d with a slice %d", planes[0].lo, s.Level, s.FirstSlice)
	}
	if image.Usage&usage == 0 {
		return nil, fmt.Errorf("the device cannot draw to a %dD image with %d samples", image.Dimensions, image.Samples)
	}
	r := subresource{s.Level, 1, s.FirstSlice, min(max(s.FirstSlice, s.LastSlice)+1, slices) - s.FirstSlice}
	viewType := vulkan.View2DArray
	if image.Dimensions == 1 {
		viewType = vulkan.View1DArray
	}
	b, err := newBinding(r, r.viewInfo(viewType, f, usage, image.Aspects), planes...)
	if err != nil {
		return nil, err
	}
	b.listWrites()
	return &Target{
		View: b.view, Format: f, Width: width, Height: height, Layers: r.slices, Samples: image.Samples,
		HasDepth: image.Aspects&vulkan.DepthAspect != 0, HasStencil: image.Aspects&vulkan.StencilAspect != 0, binding: b,
	}, nil
}
