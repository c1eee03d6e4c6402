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
	// buffer is what the GPU uses, and guest is the guest's memory itself, if that is imported.
	buffer, guest *vulkan.Buffer
	generation    memory.Generation
	// pages is nil unless the buffer is a copy.
	pages []copiedPage
	// shadow is what a copy would have if the GPU had not written it, and bulk has texels.Pages.Bulk. A copy gets them at its first write.
	shadow, bulk *vulkan.Buffer
	// created is the batch in which it got them.
	created stream.Serial
	// wanted is the pages of a mirror that the current batch uses.
	wanted ranges[bool]
	// favored is the last batch whose writes were worth a mirror, and refused is the next that may try for one.
	favored, refused stream.Serial
	// released is set once the cache no longer has the block.
	released bool
	replica  *replica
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
	// Until these batches, fences write the page back, and do not even hold it.
	eager, shared stream.Serial
}

func (b *block) page(address uint64) *copiedPage { return &b.pages[b.pageIndex(address)] }

func (b *block) pageIndex(address uint64) uint64 { return (address - b.lo) / memory.PageSize }

func (b *block) span(e extent) stream.Span {
	return stream.Span{Buffer: b.buffer, Offset: e.lo - b.lo, Size: e.size()}
}

// Buffer binds a range as abi.Bindings.SetBuffer wants it, or as indices. The span ends where the
// mapping does; for an unmapped address it is the zero Span, which is no error.
func (c *Cache) Buffer(address gpu.Address, size uint32, written bool) (stream.Span, error) {
	recent := &c.settled.buffers[address>>4*0x9e3779b97f4a7c15>>60]
	if (!written || recent.written) && recent.key.is(c, address, size) {
		if written {
			c.stored = append(c.stored, extentOf(address, recent.span.Size))
		}
		return recent.span, nil
	}
	return c.findBuffer(recent, address, size, written, written)
}

// findBuffer is Buffer without a look at what is recent. Only a shader's writes are worth a mirror.
func (c *Cache) findBuffer(recent *settledBuffer, address gpu.Address, size uint32, written, byShader bool) (stream.Span, error) {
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
		if byShader && c.kind == vulkan.DiscreteGPU {
			if err := c.favor(e, e.size()); err != nil {
				return stream.Span{}, err
			}
		}
		b, err := c.bindBlock(e, written)
		if err != nil {
			return stream.Span{}, err
		}
		span := b.span(e)
		if c.kind == vulkan.DiscreteGPU && !written && b.pages == nil {
			span.Buffer, err = c.replicated(b, e)
		}
		if key := c.bufferKey(address, size); err == nil && key.stamp == now && b.used == key.serial {
			*recent = settledBuffer{key, span, written}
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

func (c *Cache) blocksOn(e extent) []*block {
	first, end := c.blocksIn(e)
	return c.blocks[first:end]
}

// bind returns mapped memory as an up-to-date span for the current batch, whatever surfaces hold.
func (c *Cache) bind(e extent, written bool) (stream.Span, error) {
	b, err := c.bindBlock(e, written)
	if err != nil {
		return stream.Span{}, err
	}
	return b.span(e), nil
}

// bindBlock tries again if the block has been replaced, as it may be by the fences of a batch that is submitted meanwhile.
func (c *Cache) bindBlock(e extent, written bool) (*block, error) {
	for {
		b, err := c.blockFor(e)
		if err == nil && !b.released {
			err = c.use(b, e, written)
		}
		if err != nil || !b.released {
			return b, err
		}
	}
}

// rebind ends the batch, so that the draw that is being bound starts again. It may have a span of a buffer that is no longer in use.
func (c *Cache) rebind() error {
	if c.publishing {
		return nil
	}
	c.Stream.Outside()
	return c.Stream.Submit()
}

func (c *Cache) use(b *block, e extent, written bool) error {
	if b.mirrored() {
		if pages := e.rounded(memory.PageSize); !b.wanted.has(pages, true) {
			b.wanted.set(pages, true)
		}
	} else if b.pages != nil {
		if err := c.refresh(b, e); err != nil || b.released {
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
		whole, copied = whole.union(o.extent), copied || o.guest == nil
	}
	whole = whole.rounded(memory.PageSize)
	b, err := c.newBlock(whole, copied || c.posting(whole))
	if err != nil {
		return nil, err
	}
	rebind := false
	for _, o := range old {
		rebind = rebind || (b.pages != nil || o.pages != nil) && o.used == c.Stream.Serial()
		if err := c.evacuate(o); err != nil {
			c.release(b)
			return nil, err
		}
	}
	for _, o := range old {
		c.absorb(b, o)
	}
	c.blocks, c.table.valid = slices.Replace(c.blocks, first, end, b), false
	if rebind {
		err = c.rebind()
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
		if b.guest, err = c.Device.ImportBuffer(data); err != nil {
			c.Log.Debug().Err(err).Stringer("address", e.addr()).Msg("copying guest memory that the driver does not import")
		}
	}
	if b.buffer = b.guest; b.buffer == nil {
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
		copy(b.pages[b.pageIndex(old.lo):], old.pages)
		b.merged = c.Stream.Serial()
	}
	c.release(old)
}

// release frees a block that has been evacuated.
func (c *Cache) release(b *block) {
	c.dropReplica(b)
	c.dropShadow(b)
	c.Stream.Discard(b.buffer)
	c.Stats.Held -= b.size()
	c.settled.Era++
	b.released, c.table.valid = true, false
}

func (c *Cache) dropShadow(b *block) {
	if b.shadow != nil {
		c.Stream.Discard(b.shadow)
		c.Stream.Discard(b.bulk)
		c.Stats.Held -= b.size()
		b.shadow, b.bulk = nil, nil
	}
}

// dropRemappedBlocks brings the blocks to a generation. It reports whether the draw that is being bound has to start again.
func (c *Cache) dropRemappedBlocks(now memory.Generation) (rebind bool, err error) {
	for i := len(c.blocks) - 1; i >= 0; i-- {
		b := c.blocks[i]
		remapped := func(e extent) bool { return c.Memory.Remapped(e.addr(), e.size(), b.generation) }
		gone := remapped(b.extent)
		if gone && b.pages != nil {
			_ = b.runs(remapped, func(run extent) error {
				for _, set := range []*ranges[bool]{&c.unpublished, &c.owed, &b.wanted} {
					set.remove(run)
				}
				return nil
			})
		}
		if gone || b.mirrored() && c.Memory.Aliased(b.addr(), b.size()) {
			rebind = rebind || b.pages != nil && b.used == c.Stream.Serial()
			if err := c.evacuate(b); err != nil {
				return rebind, err
			}
		}
		if b.generation = now; gone {
			c.blocks = slices.Delete(c.blocks, i, i+1)
			c.release(b)
		}
	}
	return rebind, nil
}
