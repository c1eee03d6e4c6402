package resource

import (
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// outbox is where the GPU leaves changed pages for the CPU to store, if it cannot reach guest memory itself.
// Each of its slots has a page, a mask and a flag. Those two are zeros again after every delivery.
type outbox struct {
	buffer *vulkan.Buffer
	// The batch used has taken so many of the slots.
	slots, taken uint64
	used         stream.Serial
}

const slotBytes = memory.PageSize + texels.MaskBytes + texels.FlagBytes

func (o *outbox) slot(i uint64) (page, mask, flag stream.Span) {
	part := func(before, size uint64) stream.Span {
		return stream.Span{Buffer: o.buffer, Offset: o.slots*before + i*size, Size: size}
	}
	return part(0, memory.PageSize), part(memory.PageSize, texels.MaskBytes), part(memory.PageSize+texels.MaskBytes, texels.FlagBytes)
}

// outboxFor returns the smallest outbox in which the current batch can have so many slots.
func (c *Cache) outboxFor(slots uint64) (*outbox, error) {
	serial, finished := c.Stream.Serial(), c.Stream.Finished()
	var best *outbox
	for _, o := range c.outboxes {
		if o.used <= finished {
			o.taken = 0
		}
		if (o.used <= finished || o.used == serial) && o.taken+slots <= o.slots && (best == nil || o.slots < best.slots) {
			best = o
		}
	}
	if best == nil {
		const fewest = 64
		best = &outbox{slots: max(fewest, uint64(1)<<bits.Len64(slots-1))}
		var err error
		if best.buffer, err = c.Device.NewBuffer(best.slots*slotBytes, vulkan.HostMemory); err != nil {
			return nil, err
		}
		clear(best.buffer.Bytes[best.slots*memory.PageSize:])
		c.outboxes = append(c.outboxes, best)
	}
	best.used = serial
	return best, nil
}

func (c *Cache) dropIdleOutboxes() {
	c.outboxes = slices.DeleteFunc(c.outboxes, func(o *outbox) bool {
		idle := o.used+patience < c.Stream.Serial()
		if idle {
			c.Stream.Discard(o.buffer)
		}
		return idle
	})
}

// post points pages at an outbox, and has the CPU store them once the current batch has finished.
func (c *Cache) post(e extent, way texels.Way, pages *texels.Pages) error {
	count := e.size() / memory.PageSize
	o, err := c.outboxFor(count)
	if err != nil {
		return err
	}
	first, generation := o.taken, c.generation
	o.taken += count
	page, mask, flag := o.slot(first)
	pages.Other, pages.Masks, pages.Flags = page.Address(), mask.Address(), flag.Address()
	c.Stream.After(func(err error) {
		for i := uint64(0); i < count && err == nil; i++ {
			page, mask, flag := o.slot(first + i)
			if flag.Bytes()[0] == 0 {
				continue
			}
			at := e.addr().Add(i * memory.PageSize)
			if guest, _ := c.Memory.Backing(at, memory.PageSize); len(guest) > 0 && !c.Memory.Remapped(at, 1, generation) {
				texels.Deliver(way, guest, page.Bytes(), mask.Bytes())
			}
			clear(mask.Bytes())
			clear(flag.Bytes())
		}
	})
	return nil
}
