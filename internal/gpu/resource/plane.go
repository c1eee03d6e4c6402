package resource

import (
	"bytes"
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// plane is guest memory that a surface depends on: an aspect of its image or, without an Image,
// a twin or its metadata.
type plane struct {
	extent
	texels.Plane
	spec    spec
	surface *surface
	// stale bounds what has changed since the image had it.
	stale extent
	// The CPU's writes up to stamp are in stale, and there were no more until checked.
	stamp, checked memory.Stamp
	// edges is the plane's part of its first and last page, if it shares them and their content is known.
	// It tells a write to the plane from one to its neighbour.
	edges [2][]byte
	// filled is set if a fill went straight to the image. Memory is then still owed the word, in its padding.
	filled   bool
	fillWord uint32

	twin *plane
	// buffer is set for a twin, and bound is then its last binding.
	buffer *vulkan.Buffer
	bound  *binding
}

// track starts to follow a new plane's memory.
func (c *Cache) track(s *surface, p *plane) {
	p.surface, p.stale = s, p.extent
	p.stamp = c.Memory.Watch(p.addr(), p.size())
	p.checked = p.stamp
	c.index.add(p)
}

// owns reports whether a range is the plane's or its twin's.
func (p *plane) owns(o entry[*plane]) bool { return o.value == p || o.value == p.twin }

func (p *plane) outdate(e extent) {
	if e = e.intersect(p.extent); p.stale.size() > 0 {
		e = e.union(p.stale)
	}
	p.stale, p.edges = e, [2][]byte{}
}

func (p *plane) edge(i int) extent {
	at := [2]uint64{p.lo, p.hi - 1}[i]
	return extent{at, at + 1}.rounded(memory.PageSize).intersect(p.extent)
}

// padded reports whether a plane is tiled. Other data does not lie between its texels, and pointers do not reach them.
func (p *plane) padded() bool { return p.Image != nil && p.Layout.Mode != tiling.Linear }

// current reports whether a plane is up to date.
func (c *Cache) current(p *plane) bool {
	if now := c.Memory.Now(); now != p.checked {
		c.notice(p)
		p.checked = now
	}
	return p.stale.size() == 0
}

// notice outdates what the CPU has written.
func (c *Cache) notice(p *plane) {
	if !c.Memory.Changed(p.addr(), p.size(), p.stamp) {
		return
	}
	since, edges := p.stamp, p.edges
	p.stamp = c.Memory.Watch(p.addr(), p.size())
	_ = p.runs(func(page extent) bool {
		if !c.Memory.Changed(page.addr(), page.size(), since) {
			return false
		}
		data, _ := c.Memory.Backing(page.addr(), page.size())
		same := func(i int) bool { return page == p.edge(i) && bytes.Equal(data, edges[i]) }
		return len(data) > 0 && !same(0) && !same(1)
	}, func(run extent) error {
		p.outdate(run)
		return nil
	})
}

// load brings a plane up to date.
func (c *Cache) load(p *plane) error {
	if c.current(p) {
		return nil
	}
	stale := p.stale
	var edges [2][]byte
	for i := range edges {
		if e := p.edge(i); e.size() < memory.PageSize && !c.writing(e) && len(c.owned.in(e)) == 0 {
			data, _ := c.Memory.Backing(e.addr(), e.size())
			edges[i] = bytes.Clone(data)
		}
	}
	load := c.loadImage
	if p.buffer != nil {
		load = c.loadTwin
	}
	if err := load(p, stale); err != nil {
		return err
	}
	p.stale, p.edges, p.filled = extent{}, edges, p.filled && slices.ContainsFunc(c.owned.in(p.extent), p.owns)
	c.changes++
	c.Stats.Loads++
	return nil
}

func (c *Cache) loadImage(p *plane, stale extent) error {
	for part := range p.Parts(stale.lo-p.lo, stale.hi-p.lo) {
		if err := c.loadPart(p, part); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) loadPart(p *plane, part texels.Part) error {
	e := extent{p.lo + part.Lo, p.lo + part.Hi}
	if c.onHost(p) && len(c.owned.in(e)) == 0 && !c.writing(e) {
		if data, _ := c.Memory.Backing(e.addr(), e.size()); uint64(len(data)) == e.size() {
			return c.mover.LoadOnHost(&p.Plane, part, data)
		}
	}
	scratch, err := c.gather(e)
	if err != nil {
		return err
	}
	return c.mover.Load(&p.Plane, part, uint64(scratch.Address))
}

// onHost reports whether Go had better tile a plane than the device.
func (c *Cache) onHost(p *plane) bool { return c.kind == vulkan.CPU && p.Image != nil && p.Plain() }

func (c *Cache) mappedRuns(e extent, do func(run extent) error) error {
	if c.mapped(e) {
		return do(e)
	}
	return e.runs(c.mapped, do)
}

// gather collects an extent's newest data at the start of scratch memory. What
// another surface has goes there from its image, and not through guest memory.
func (c *Cache) gather(e extent) (*vulkan.Buffer, error) {
	scratch, err := c.mover.Tiled(e.size())
	if err != nil {
		return nil, err
	}
	covered := slices.DeleteFunc(slices.Clone(c.owned.in(e)), func(o entry[*plane]) bool { return !o.value.padded() && o.value.buffer == nil })
	owners := slices.Clone(c.owned.in(e))
	if len(covered) > 0 || !c.mapped(e) {
		c.outside().FillBuffer(scratch, 0, memory.RoundUp(e.size(), 4), 0)
	}
	for _, gap := range covered.gaps(e) {
		err := c.mappedRuns(gap, func(run extent) error {
			span, err := c.bind(run, false)
			if err == nil {
				c.outside().CopyBuffer(scratch, run.lo-e.lo, span.Buffer, span.Offset, span.Size)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, o := range owners {
		if err := c.store(o.value, o.intersect(e), stream.Span{Buffer: scratch, Offset: max(o.lo, e.lo) - e.lo}); err != nil {
			return nil, err
		}
	}
	return scratch, nil
}

// store writes a plane's texels in an extent to a buffer.
func (c *Cache) store(p *plane, e extent, to stream.Span) error {
	if p.buffer != nil {
		c.outside().CopyBuffer(to.Buffer, to.Offset, p.buffer, e.lo-p.lo, e.size())
		return nil
	}
	if p.filled {
		c.outside().FillBuffer(to.Buffer, to.Offset, e.size(), p.fillWord)
	}
	if c.onHost(p) && to.Buffer.Bytes != nil && !c.publishing {
		return c.mover.StoreOnHost(&p.Plane, e.lo-p.lo, to.Bytes())
	}
	return c.mover.Store(&p.Plane, e.lo-p.lo, e.hi-p.lo, to.Address())
}

// flush moves an extent that a plane owns to the blocks.
func (c *Cache) flush(p *plane, e extent) error {
	err := c.mappedRuns(e, func(run extent) error {
		span, err := c.bind(run, true)
		if err != nil {
			return err
		}
		return c.store(p, run, span)
	})
	if err == nil {
		c.owned.remove(e)
		c.changes++
		c.Stats.Flushes++
	}
	return err
}

// flushIf flushes the whole of each range that overlaps an extent, and whose owner passes a test.
func (c *Cache) flushIf(e extent, test func(owner *plane) bool) error {
	for {
		i := c.owned.after(e.lo)
		if i == len(c.owned) || c.owned[i].lo >= e.hi {
			return nil
		}
		o := c.owned[i]
		if e.lo = o.hi; !test(o.value) {
			continue
		}
		if err := c.flush(o.value, o.extent); err != nil {
			return err
		}
	}
}

// expose gives the blocks an extent's newest data, for use as a buffer.
func (c *Cache) expose(e extent, written bool) error {
	if written {
		c.stored = append(c.stored, e)
	}
	return c.flushIf(e, func(*plane) bool { return true })
}

// everything is all guest addresses.
var everything = extent{0, uint64(memory.Limit)}

// exposeToPointers is expose for all the planes that a raw pointer is taken to reach.
func (c *Cache) exposeToPointers(written bool) error {
	if written {
		c.stored = append(c.stored, everything)
	}
	return c.flushIf(everything, func(owner *plane) bool { return !owner.padded() })
}

// Done is called when a draw or dispatch has been recorded. What it bound for writing counts as
// written only from then on, since binding the rest may have read or flushed the same memory.
func (c *Cache) Done() {
	for _, e := range c.stored {
		c.index.each(e, func(p *plane) {
			if e != everything || !p.padded() {
				p.outdate(e)
			}
		})
	}
	for _, b := range c.drawn {
		if b.claimed != c.changes && !b.surface.gone {
			c.claimAll(b)
		}
	}
	c.stored, c.drawn = c.stored[:0], c.drawn[:0]
}

func (c *Cache) claimAll(b *binding) {
	for _, w := range b.writes {
		c.claim(w.value, w.extent)
	}
	b.claimed = c.changes
}

// claim makes a plane's image the only place that has an extent's data.
func (c *Cache) claim(owner *plane, e extent) {
	c.index.each(e, func(p *plane) {
		if p != owner {
			p.outdate(e)
		}
	})
	if !c.owned.has(e, owner) {
		c.owned.set(e, owner)
		c.settled.Era++
		c.hold(e)
		owner.edges = [2][]byte{}
		c.changes++
	}
}

func (c *Cache) dropRemappedSurfaces() {
	since := c.followed
	c.followed = c.generation
	remapped := func(e extent) bool { return c.Memory.Remapped(e.addr(), e.size(), since) }
	for _, p := range c.index.planes {
		if !remapped(p.extent) {
			continue
		}
		_ = p.runs(remapped, func(run extent) error {
			c.owned.remove(run)
			p.outdate(run)
			return nil
		})
		if c.changes++; p.Image != nil && !c.mapped(extent{p.lo, p.lo + 1}) {
			p.surface.retired = true
		}
	}
	// A descriptor that led nowhere may do so no longer.
	maps.DeleteFunc(c.textures, func(_ textureKey, b *binding) bool { return len(b.planes) == 0 })
	clear(c.recent[:])
}
