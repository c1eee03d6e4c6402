package resource

import (
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// pending is what the GPU may write, and guest memory has yet to show.
type pending struct {
	// unpublished is only in copies, and the next fence sees to it.
	unpublished ranges[bool]
	// owed is whole pages that are only in copies, and that the CPU has to ask for.
	owed ranges[bool]
	// writes are on their way.
	writes []write
	// piecemeal is how many more reads may leave the rest unpublished.
	piecemeal int
	outboxes  []*outbox
}

// write is a range that guest memory shows once a batch has finished.
type write struct {
	extent
	serial stream.Serial
	// posted is set if the CPU does that, so that the GPU's next batch may not see it.
	posted bool
}

func (c *Cache) noteWrite(b *block, e extent) error {
	if b.pages == nil {
		c.forgetWrites()
		c.expect(e, false)
		return nil
	}
	if b.shadow == nil {
		if err := c.addShadow(b); err != nil {
			return err
		}
		c.outside().CopyBuffer(b.shadow, 0, b.buffer, 0, b.size())
	}
	if !c.unpublished.has(e, true) {
		c.unpublished.set(e, true)
		c.settled.Era++
	}
	// This is a heap, of which the next dispatch may read a few pages for its code, descriptors and constants.
	const heap, reads = 16 << 20, 4
	if e.size() >= heap {
		c.piecemeal = reads
	}
	return nil
}

func (c *Cache) addShadow(b *block) error {
	shadow, err := c.Device.NewBuffer(b.size(), vulkan.DeviceMemory)
	if err != nil {
		return err
	}
	bulk, err := c.Device.NewBuffer(b.size()/memory.PageSize*texels.FlagBytes, vulkan.HostMemory)
	if err != nil {
		shadow.Destroy()
		return err
	}
	clear(bulk.Bytes)
	b.shadow, b.bulk, b.created = shadow, bulk, c.Stream.Serial()
	c.Stats.Held += b.size()
	return nil
}

// expect notes that the current batch brings an extent to guest memory.
func (c *Cache) expect(e extent, posted bool) {
	w := write{e, c.Stream.Serial(), posted}
	switch i := slices.IndexFunc(c.writes, func(o write) bool { return o.extent == e && o.posted == posted }); {
	case i < 0:
		c.writes = append(c.writes, w)
	case c.writes[i] == w:
		return
	default:
		c.writes[i] = w
	}
	c.settled.Era++
}

// forgetWrites drops the writes that guest memory shows.
func (c *Cache) forgetWrites() {
	finished := c.Stream.Finished()
	c.writes = slices.DeleteFunc(c.writes, func(w write) bool { return w.serial <= finished })
}

// writing reports whether the GPU has writes to an extent that guest memory does not show yet.
func (c *Cache) writing(e extent) bool { return c.lastWrite(e) != 0 }

// posting reports whether the CPU has yet to store some of them.
func (c *Cache) posting(e extent) bool {
	c.forgetWrites()
	return slices.ContainsFunc(c.writes, func(w write) bool { return w.posted && w.overlaps(e) })
}

func (c *Cache) onlyInCopies(e extent) bool { return c.unpublished.touches(e) || c.owed.touches(e) }

// lastWrite returns the batch that has to finish before guest memory shows an extent's writes, or 0.
func (c *Cache) lastWrite(e extent) (serial stream.Serial) {
	if c.onlyInCopies(e) {
		return c.Stream.Serial()
	}
	for i := range c.writes {
		if w := &c.writes[i]; w.overlaps(e) && w.serial > c.Stream.Finished() {
			serial = max(serial, w.serial)
		}
	}
	return serial
}

// settle returns once guest memory shows what the GPU writes to an extent's blocks.
func (c *Cache) settle(e extent) error {
	serial := c.lastWrite(e)
	if serial == 0 {
		return nil
	}
	if c.noteRead(e, true); c.onlyInCopies(e) {
		err := c.writeBack(e)
		// One wait had better serve the reads that follow, unless that takes a look at a whole heap.
		if c.piecemeal > 0 {
			c.piecemeal--
		} else if err == nil {
			err = c.publishWrites()
		}
		if err != nil {
			return err
		}
	}
	err := c.Stream.Wait(serial)
	c.forgetWrites()
	return err
}

// publishWrites has the current batch bring what is unpublished to guest memory, or has the CPU ask for it.
func (c *Cache) publishWrites() error {
	c.piecemeal = 0
	for _, run := range pagesOf(c.unpublished, everything) {
		for _, b := range c.blocksOn(run.extent) {
			c.holdBulk(b, run.intersect(b.extent))
		}
	}
	return c.writePages(pagesOf(c.unpublished, everything))
}

// pagesOf returns the pages that some ranges touch, within whole pages.
func pagesOf(list []entry[bool], within extent) (pages ranges[bool]) {
	for _, u := range list {
		pages.set(u.intersect(within).rounded(memory.PageSize), true)
	}
	return pages
}

// writeBack has the current batch bring all that copies have of an extent's pages to guest memory.
func (c *Cache) writeBack(e extent) error {
	e = e.rounded(memory.PageSize)
	return c.writePages(pagesOf(slices.Concat(c.unpublished.in(e), c.owed.in(e)), e))
}

func (c *Cache) writePages(pages ranges[bool]) error {
	if len(pages) == 0 {
		return nil
	}
	c.forgetWrites()
	commands := c.outside()
	for _, run := range pages {
		for _, b := range c.blocksOn(run.extent) {
			if err := c.writeBlock(commands, b, run.intersect(b.extent)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cache) writeBlock(commands *vulkan.Commands, b *block, e extent) error {
	for _, gap := range c.holding.gaps(e) {
		if err := c.writeRun(commands, b, gap, false); err != nil {
			return err
		}
	}
	alone := func(page extent) bool { return c.held(page) && b.page(page.lo).shared < c.Stream.Serial() }
	for _, h := range c.holding.in(e) {
		if err := h.intersect(e).split(alone, func(run extent, alone bool) error { return c.writeRun(commands, b, run, alone) }); err != nil {
			return err
		}
	}
	return nil
}

// writeRun writes back whole pages, which the GPU has to itself or not.
func (c *Cache) writeRun(commands *vulkan.Commands, b *block, e extent, alone bool) error {
	way, posted := texels.Exact, b.guest == nil
	if alone {
		way = texels.Wide
		c.expect(e, posted)
	} else {
		for _, u := range slices.Concat(c.unpublished.in(e), c.owed.in(e)) {
			c.expect(u.intersect(e), posted)
		}
	}
	if err := c.movePages(commands, b, e, way); err != nil {
		return err
	}
	c.unpublished.remove(e)
	c.owed.remove(e)
	c.settled.Era++
	c.Stats.Compared += e.size()
	return nil
}

// movePages moves whole pages between a block that has a shadow and guest memory.
func (c *Cache) movePages(commands *vulkan.Commands, b *block, whole extent, way texels.Way) error {
	const most = texels.MaxPages * memory.PageSize
	for at := whole.lo; at < whole.hi; at += most {
		e, offset := extent{at, min(at+most, whole.hi)}, at-b.lo
		pages, how := texels.Pages{
			Device: uint64(b.buffer.Address) + offset, Shadow: uint64(b.shadow.Address) + offset,
			Bulk: uint64(b.bulk.Address) + offset/memory.PageSize*texels.FlagBytes, Mark: uint64(c.Stream.Serial()),
		}, way
		if b.guest != nil {
			pages.Other = uint64(b.guest.Address) + offset
		} else if err := c.post(e, way, &pages); err != nil {
			return err
		} else {
			how = texels.Post
		}
		if err := c.mover.MovePages(commands, how, pages, uint32(e.size()/memory.PageSize)); err != nil {
			return err
		}
	}
	return nil
}
