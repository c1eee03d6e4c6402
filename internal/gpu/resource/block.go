package resource

import (
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// granule is how much of a mapping a small buffer brings with it, so that its neighbours find a block.
const granule = 1 << 20

// block is whole pages of guest memory as one buffer.
type block struct {
	extent
	buffer     *vulkan.Buffer
	generation memory.Generation
	// pages is nil if the buffer is the guest's memory itself.
	pages   []copiedPage
	replica *replica
	// current is a part of a copy that was up to date at the stamp checked.
	current extent
	checked memory.Stamp
	// merged is the batch that fills the buffer from older blocks.
	merged stream.Serial
	// used is the last batch that uses the block, and busy bounds what unfinished batches use.
	used stream.Serial
	busy extent
}

type copiedPage struct {
	stamp    memory.Stamp
	uploaded bool
}

func (b *block) page(address uint64) *copiedPage { return &b.pages[(address-b.lo)/memory.PageSize] }

func (b *block) span(e extent) stream.Span {
	return stream.Span{Buffer: b.buffer, Offset: e.lo - b.lo, Size: e.size()}
}

// Buffer binds a range as abi.Bindings.SetBuffer wants it, or as indices. The span ends where the
// mapping does; for an unmapped address it is the zero Span, which is no error.
func (c *Cache) Buffer(address gpu.Address, size uint32, written bool) (stream.Span, error) {
	recent := &c.settled.buffers[address>>4*0x9e3779b97f4a7c15>>60]
	if !written && recent.key.is(c, address, size) {
		return recent.span, nil
	}
	return retry(c, func() (stream.Span, error) {
		now := c.Memory.Now()
		e := c.reach(extentOf(address, uint64(size)))
		if e.size() == 0 {
			return stream.Span{}, nil
		}
		if p := c.twinOf(e); p != nil {
			return c.bindTwin(p, e, written)
		}
		if err := c.expose(e, written); err != nil {
			return stream.Span{}, err
		}
		b, err := c.blockFor(e)
		if err == nil {
			err = c.use(b, e, written)
		}
		if err != nil {
			return stream.Span{}, err
		}
		span := b.span(e)
		if c.kind == vulkan.DiscreteGPU && !written && b.pages == nil {
			span.Buffer, err = c.replicated(b, e)
		}
		if key := c.bufferKey(address, size); err == nil && !written && key.stamp == now {
			recent.key, recent.span = key, span
		}
		return span, err
	})
}

// reach shortens a range that is not all mapped to the contiguous memory at its start.
func (c *Cache) reach(e extent) extent {
	if i := c.blockAfter(e.lo); i < len(c.blocks) && c.blocks[i].contains(e) {
		return e
	}
	if hi, ok := c.reaches[e]; ok {
		return extent{e.lo, hi}
	}
	limit := c.Device.Limits.AllocationBytes - 2*granule
	if e.size() <= limit && c.mapped(e) {
		return e
	}
	data, _ := c.Memory.Backing(e.addr(), min(e.size(), limit))
	remember(c.reaches, e, e.lo+uint64(len(data)))
	return extent{e.lo, c.reaches[e]}
}

// maxKeys bounds the maps whose keys come from a title.
const maxKeys = 1 << 16

// blockAfter returns the index of the first block that ends after an address.
func (c *Cache) blockAfter(address uint64) int {
	lo, hi := 0, len(c.blocks)
	for lo < hi {
		if mid := (lo + hi) / 2; c.blocks[mid].hi <= address {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// blocksIn returns the indices from the first block that overlaps an extent up to the first beyond it.
func (c *Cache) blocksIn(e extent) (first, end int) {
	first = c.blockAfter(e.lo)
	for end = first; end < len(c.blocks) && c.blocks[end].lo < e.hi; {
		end++
	}
	return first, end
}

// bind returns mapped memory as an up-to-date span for the current batch, whatever surfaces hold.
func (c *Cache) bind(e extent, written bool) (stream.Span, error) {
	b, err := c.blockFor(e)
	if err == nil {
		err = c.use(b, e, written)
	}
	if err != nil {
		return stream.Span{}, err
	}
	return b.span(e), nil
}

func (c *Cache) use(b *block, e extent, written bool) error {
	if b.pages != nil {
		if err := c.refresh(b, e); err != nil {
			return err
		}
	}
	if written && b.replica != nil {
		if err := c.unreplicate(b, e); err != nil {
			return err
		}
	}
	if b.used <= c.Stream.Finished() {
		b.busy = e
	}
	b.used, b.busy = c.Stream.Serial(), b.busy.union(e)
	if written {
		return c.noteWrite(b, e)
	}
	return nil
}

// blockFor returns the block that holds a mapped extent. A new one takes in those that it overlaps.
func (c *Cache) blockFor(e extent) (*block, error) {
	first, end := c.blocksIn(e)
	if first < end && c.blocks[first].contains(e) {
		return c.blocks[first], nil
	}
	whole := e.rounded(granule)
	if r, ok := c.Memory.Next(e.addr()); ok {
		whole.lo = max(whole.lo, min(e.lo, uint64(r.Start)))
	}
	if r, ok := c.Memory.Next(memory.Addr(e.hi - 1)); ok {
		whole.hi = min(whole.hi, max(e.hi, uint64(r.End())))
	}
	if first > 0 {
		whole.lo = max(whole.lo, c.blocks[first-1].hi)
	}
	if end < len(c.blocks) {
		whole.hi = min(whole.hi, c.blocks[end].lo)
	}
	old, copied := c.blocks[first:end], false
	for _, o := range old {
		whole, copied = whole.union(o.extent), copied || o.pages != nil
	}
	b, err := c.newBlock(whole.rounded(memory.PageSize), copied)
	if err != nil {
		return nil, err
	}
	rebind := false
	for _, o := range old {
		rebind = rebind || b.pages != nil && o.used == c.Stream.Serial()
		c.absorb(b, o)
	}
	c.blocks, c.table.valid = slices.Replace(c.blocks, first, end, b), false
	if rebind && !c.publishing {
		// The draw that is being bound may have a span of an old buffer, where its writes would be lost.
		err = c.Stream.Submit()
	}
	return b, err
}

func (c *Cache) newBlock(e extent, copied bool) (*block, error) {
	if err := c.checkRoom(e.size()); err != nil {
		return nil, err
	}
	b := &block{extent: e, generation: c.generation}
	var err error
	data, _ := c.Memory.Backing(e.addr(), e.size())
	if !copied && !c.CopyMemory && c.Device.Features.HostImport && uint64(len(data)) == e.size() {
		if b.buffer, err = c.Device.ImportBuffer(data); err != nil {
			c.Log.Debug().Err(err).Stringer("address", e.addr()).Msg("copying guest memory that the driver does not import")
		}
	}
	if b.buffer == nil {
		if b.buffer, err = c.Device.NewBuffer(e.size(), vulkan.DeviceMemory); err != nil {
			return nil, err
		}
		b.pages = make([]copiedPage, e.size()/memory.PageSize)
	}
	c.Stats.Held += e.size()
	return b, nil
}

// absorb moves an old block into the new one that contains it.
func (c *Cache) absorb(b, old *block) {
	if b.used == 0 {
		b.busy = old.busy
	}
	b.used, b.busy = max(b.used, old.used), b.busy.union(old.busy)
	if b.pages != nil {
		c.outside().CopyBuffer(b.buffer, old.lo-b.lo, old.buffer, 0, old.size())
		copy(b.pages[(old.lo-b.lo)/memory.PageSize:], old.pages)
		b.merged = c.Stream.Serial()
	}
	c.release(old)
}

func (c *Cache) release(b *block) {
	c.settled.Era++
	c.Stream.Discard(b.buffer)
	c.Stats.Held -= b.size()
	if b.replica != nil && b.replica.buffer != nil {
		c.Stream.Discard(b.replica.buffer)
		c.Stats.Held -= b.size()
	}
	c.table.valid = false
}

func (c *Cache) dropRemappedBlocks() {
	remapped := func(b *block) bool { return c.Memory.Remapped(b.addr(), b.size(), b.generation) }
	if !slices.ContainsFunc(c.blocks, remapped) {
		for _, b := range c.blocks {
			b.generation = c.generation
		}
		return
	}
	c.publishWrites() // for the pages that are still there
	c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool {
		if !remapped(b) {
			return false
		}
		c.release(b)
		return true
	})
}

// refresh uploads the pages of a copy that the CPU has changed.
func (c *Cache) refresh(b *block, e extent) error {
	now := c.Memory.Now()
	if now == b.checked && b.current.contains(e) {
		return nil
	}
	e = e.rounded(memory.PageSize)
	complete := true
	err := e.runs(func(page extent) bool {
		p := b.page(page.lo)
		if p.uploaded && !c.Memory.Changed(page.addr(), page.size(), p.stamp) {
			return false
		}
		// An upload would undo the GPU's writes to the page, and there is no waiting for them now.
		if p.uploaded && c.publishing && c.writing(page) {
			complete = false
			return false
		}
		return true
	}, func(run extent) error { return c.upload(b, run) })
	if err != nil || !complete {
		return err
	}
	if now == b.checked && e.lo <= b.current.hi && b.current.lo <= e.hi {
		e = e.union(b.current)
	}
	b.current, b.checked = e, now
	return nil
}

func (c *Cache) upload(b *block, e extent) error {
	if !c.publishing {
		if err := c.settle(e); err != nil {
			return err
		}
	}
	staged, err := c.Stream.Stage(e.size(), 16)
	if err != nil {
		return err
	}
	stamp := c.Memory.Watch(e.addr(), e.size())
	c.pieces(e, func(offset uint64, data []byte) { copy(staged.Bytes()[offset:], data) })

	// The prologue leaves the render pass open. Earlier draws of the batch then see the page's new
	// content, as they might on a console.
	var commands *vulkan.Commands
	if b.merged == c.Stream.Serial() {
		commands = c.outside()
	} else if commands, err = c.Stream.Prologue(); err != nil {
		return err
	} else if b.used == c.Stream.Serial() {
		commands.Barrier()
	}
	commands.CopyBuffer(b.buffer, e.lo-b.lo, staged.Buffer, staged.Offset, e.size())
	for at := e.lo; at < e.hi; at += memory.PageSize {
		*b.page(at) = copiedPage{stamp, true}
	}
	c.Stats.Uploaded += e.size()
	return nil
}
