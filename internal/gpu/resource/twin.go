package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// A twin is a plane that has a tiled plane's bytes in a buffer, in place of an image. Titles clear
// and copy targets as buffers, and with a twin that does not take them through guest memory.

// twinOf returns the tiled plane or twin whose twin should stand for a buffer, or nil.
// The buffer has to be most of it, and wholly on the device, in pages that the CPU has to ask for.
func (c *Cache) twinOf(e extent) *plane {
	owners := c.owned.in(e)
	if len(owners) == 0 || e != e.rounded(memory.PageSize) || !owners[0].contains(e) {
		return nil
	}
	p := owners[0].value
	if !p.padded() && p.buffer == nil || 2*e.size() < p.size() || p.surface.retired || !c.held(e) {
		return nil
	}
	return p
}

// bindTwin binds a buffer within a plane that twinOf has returned.
func (c *Cache) bindTwin(p *plane, e extent, written bool) (stream.Span, error) {
	if p.buffer == nil {
		if p.twin == nil {
			if err := c.newTwin(p); err != nil {
				return stream.Span{}, err
			}
		}
		p = p.twin
	}
	if p.bound == nil || p.bound.writes[0].extent != e {
		p.bound = &binding{surface: p.surface, planes: []*plane{p}, writes: []entry[*plane]{{e, p}}}
	}
	return stream.Span{Buffer: p.buffer, Offset: e.lo - p.lo, Size: e.size()}, c.update(p.bound, written)
}

func (c *Cache) newTwin(p *plane) error {
	if err := c.checkRoom(p.size()); err != nil {
		return err
	}
	buffer, err := c.Device.NewBuffer(p.size(), vulkan.DeviceMemory)
	if err != nil {
		return err
	}
	p.twin = &plane{extent: p.extent, buffer: buffer}
	c.track(p.surface, p.twin)
	c.Stats.Held += p.size()
	return nil
}

// loadTwin goes through scratch memory, since the twin may own a part of what it loads.
func (c *Cache) loadTwin(p *plane, stale extent) error {
	const chunk = 32 << 20
	stale = stale.rounded(256).intersect(p.extent)
	for at := stale.lo; at < stale.hi; at += chunk {
		e := extent{at, min(at+chunk, stale.hi)}
		scratch, err := c.gather(e)
		if err != nil {
			return err
		}
		c.outside().CopyBuffer(p.buffer, e.lo-p.lo, scratch, 0, e.size())
	}
	return nil
}
