package resource

import (
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
)

// binding is what a descriptor or a target's registers stand for.
type binding struct {
	view    *vulkan.ImageView
	surface *surface
	planes  []*plane
	subresource
	// writes is the memory that a write through the view changes. claimed is Cache.changes when it last owned it.
	writes  []entry[*plane]
	claimed uint64
	// metadata, if there is any, may ask for a clear.
	metadata *plane
	clear    texels.Clear
}

// subresource is some levels and slices. In a volume that is no attachment, it is all slices.
type subresource struct{ firstLevel, levels, firstSlice, slices uint32 }

func (r subresource) viewInfo(t vulkan.ViewType, f vulkan.Format, usage vulkan.Usage, aspects vulkan.Aspect) vulkan.ViewInfo {
	info := vulkan.ViewInfo{
		Type: t, Format: f, Usage: usage, Aspects: aspects,
		FirstLevel: r.firstLevel, Levels: r.levels, FirstLayer: r.firstSlice, Layers: r.slices,
	}
	if t == vulkan.View3D {
		info.FirstLayer, info.Layers = 0, 1
	}
	return info
}

func newBinding(r subresource, info vulkan.ViewInfo, planes ...*plane) (*binding, error) {
	b := &binding{surface: planes[0].surface, planes: planes, subresource: r}
	var err error
	b.view, err = b.surface.image.View(info)
	return b, err
}

// listWrites fills in writes.
func (b *binding) listWrites() {
	var writes ranges[*plane]
	for _, p := range b.planes {
		l := p.Layout
		for slab := b.firstSlice >> l.Block[2]; slab <= (b.firstSlice+b.slices-1)>>l.Block[2]; slab++ {
			first, last := &l.Level[b.firstLevel], &l.Level[b.firstLevel+b.levels-1]
			start := p.lo + uint64(slab)*l.SlabBytes
			writes.set(extent{start + last.Offset, start + first.Offset + first.Size}, p)
		}
	}
	b.writes = writes
}

// reuse binds for the current batch, unless something has to be done first.
func (c *Cache) reuse(b *binding, written bool) bool {
	if b == nil || b.surface.retired || c.generation != c.Memory.Generation() || b.metadata != nil && !c.current(b.metadata) {
		return false
	}
	for _, p := range b.planes {
		if !c.current(p) {
			return false
		}
	}
	c.note(b, written)
	return true
}

func (c *Cache) note(b *binding, written bool) {
	b.surface.used = c.Stream.Serial()
	if written {
		c.drawn = append(c.drawn, b)
	}
}

// update brings a binding's surface up to date, and binds it.
func (c *Cache) update(b *binding, written bool) error {
	b.surface.used = c.Stream.Serial()
	for _, p := range b.planes {
		if err := c.load(p); err != nil {
			return err
		}
	}
	if b.metadata != nil && !c.current(b.metadata) {
		if err := c.applyClears(b); err != nil {
			return err
		}
	}
	c.note(b, written)
	return nil
}

type metadataKey struct {
	extent
	subresource
	aspects vulkan.Aspect
}

// watchMetadata has a binding follow the metadata of its slices. Images are never compressed here, so
// all that matters in it is the codes that stand for a clear.
func (c *Cache) watchMetadata(b *binding, address gpu.Address, clear texels.Clear) {
	const block = 4 << 10 // below which an address has pipe bits
	s, l := b.surface, b.planes[0].Layout
	_, size := l.Metadata(clear.Kind)
	key := metadataKey{subresource: b.subresource, extent: extentOf(address&^(block-1)+gpu.Address(uint64(b.firstSlice)*size), uint64(b.slices)*size)}
	for _, p := range b.planes {
		key.aspects |= p.Aspect
	}
	if address == 0 || l.Volume || !b.planes[0].padded() || b.planes[0].Shift != 0 || !c.mapped(extent{key.lo, key.lo + 1}) {
		return
	}
	if b.metadata, b.clear = s.metadata[key], clear; b.metadata == nil {
		if s.metadata == nil {
			s.metadata = map[metadataKey]*plane{}
		}
		b.metadata = &plane{extent: key.extent}
		s.metadata[key] = b.metadata
		c.track(s, b.metadata)
	}
	b.listWrites()
}

// applyClears takes the first word of each slice's and level's metadata to speak for all of it.
func (c *Cache) applyClears(b *binding) error {
	l := b.planes[0].Layout
	offsets, size := l.Metadata(b.clear.Kind)
	planes := make([]*texels.Plane, len(b.planes))
	for i, p := range b.planes {
		planes[i] = &p.Plane
	}
	for slice := range b.slices {
		for level := b.firstLevel; level < b.firstLevel+b.levels; {
			word := extentOf(gpu.Address(b.metadata.lo+uint64(slice)*size+offsets[level]), 4)
			first := level
			if level++; first >= l.FirstInTail {
				first, level = l.FirstInTail, b.surface.image.Levels
			}
			if !c.mapped(word) {
				continue
			}
			if err := c.expose(word, false); err != nil {
				return err
			}
			span, err := c.bind(word, true)
			if err == nil {
				err = c.mover.ClearIf(span.Address(), &b.clear, planes, first, level, b.firstSlice+slice)
			}
			if err != nil {
				return err
			}
		}
	}
	c.claimAll(b)
	b.metadata.stale = extent{}
	return nil
}
