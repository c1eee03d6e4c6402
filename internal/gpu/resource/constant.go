package resource

import (
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// constant is an image that has one value throughout, and stands for no memory.
type constant struct {
	use     imageUse
	size    [3]uint32
	value   uint32
	selects uint32
}

// fmask returns the FMASK of a surface in which each sample has a fragment of its own, as all do here.
func (c *Cache) fmask(t *texture) (*binding, error) {
	const identity = 0x76543210
	s := &t.spec
	if s.dimensions != 2 || t.use.storage || t.use.number != abi.Uint || dims[t.use.dim].faces > 1 ||
		4*uint64(s.Width)*uint64(s.Height)*uint64(t.slices) > maxSurface/4 || !c.mapped(extentOf(s.address, uint64(s.Width*s.Height*t.slices))) {
		return nil, errGarbage
	}
	return c.constantTexture(constant{t.use, [3]uint32{s.Width, s.Height, t.slices}, identity, t.selects})
}

func (c *Cache) constantTexture(k constant) (*binding, error) {
	dim := dims[k.use.dim]
	host := map[abi.NumberType]format.Format{abi.Float: format.R32Float, abi.Uint: format.R32Uint, abi.Sint: format.R32Sint}[k.use.number].Info().Hosts[0]
	info := vulkan.ImageInfo{
		Format: host.Format, Aspects: vulkan.ColorAspect, Usage: vulkan.SampledUsage, Dimensions: dim.dimensions,
		Width: k.size[0], Height: k.size[1], Slices: max(k.size[2], dim.faces), Levels: 1, Samples: 1,
	}
	switch {
	case k.use.storage:
		info.Usage = vulkan.StorageUsage
	case k.use.compare:
		info.Format, info.Aspects = format.Depth16, vulkan.DepthAspect
	}
	view := subresource{0, 1, 0, info.Slices}.viewInfo(dim.view, info.Format, info.Usage, info.Aspects)
	if !k.use.storage {
		view.Swizzle = host.Swizzle(k.selects)
	}
	if dim.multisample {
		info.Samples, info.Usage = 4, info.Usage|vulkan.ColorUsage // some drivers clear samples by drawing
	}
	var err error
	s := c.constants[k]
	if s == nil || s.gone {
		if s, err = c.newSurface(info); err != nil {
			return nil, err
		}
		c.outside().ClearImage(s.image.Image, [4]uint32{k.value})
		remember(c.constants, k, s)
	}
	b := &binding{surface: s}
	b.view, err = s.image.View(view)
	return b, err
}
