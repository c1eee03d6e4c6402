package resource

import (
	"bytes"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// write is a range that the GPU may write, and that guest memory has yet to show.
type write struct {
	extent
	// serial is the batch after which guest memory shows it, once there are no snapshots.
	serial stream.Serial
	// snapshots is set while the write is only in a copied block. Its first half is the range before
	// the write, and its second will be the range afterwards: a shader may write any part or none.
	snapshots  *vulkan.Buffer
	generation memory.Generation
}

func (c *Cache) noteWrite(b *block, e extent) error {
	c.settled.Era++
	c.forgetWrites()
	copied := b.pages != nil
	if copied {
		e = e.rounded(4)
	}
	for i := range c.writes {
		if w := &c.writes[i]; copied && w.snapshots != nil && w.contains(e) || !copied && w.snapshots == nil && w.extent == e {
			w.serial = c.Stream.Serial()
			return nil
		}
	}
	w := write{extent: e, serial: c.Stream.Serial(), generation: c.generation}
	if copied {
		var err error
		if w.snapshots, err = c.Device.NewBuffer(2*e.size(), vulkan.HostMemory); err != nil {
			return err
		}
		c.outside().CopyBuffer(w.snapshots, 0, b.buffer, e.lo-b.lo, e.size())
	}
	c.writes = append(c.writes, w)
	return nil
}

// forgetWrites drops the writes that guest memory shows.
func (c *Cache) forgetWrites() {
	finished := c.Stream.Finished()
	c.writes = slices.DeleteFunc(c.writes, func(w write) bool { return w.snapshots == nil && w.serial <= finished })
}

// writing reports whether the GPU has writes to an extent that guest memory does not show yet.
func (c *Cache) writing(e extent) bool { return c.lastWrite(e) != 0 }

// lastWrite returns the batch that has to finish before guest memory shows an extent's writes, or 0.
func (c *Cache) lastWrite(e extent) (serial stream.Serial) {
	for i := range c.writes {
		switch w := &c.writes[i]; {
		case !w.overlaps(e):
		case w.snapshots != nil:
			return c.Stream.Serial()
		case w.serial > c.Stream.Finished():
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
	if serial == c.Stream.Serial() {
		c.publishWrites()
	}
	err := c.Stream.Wait(serial)
	c.forgetWrites()
	return err
}

// publishWrites has the current batch bring the writes in copied blocks to guest memory.
func (c *Cache) publishWrites() {
	c.forgetWrites()
	var commands *vulkan.Commands
	for i := range c.writes {
		w := c.writes[i]
		if w.snapshots == nil {
			continue
		}
		if commands == nil {
			commands = c.outside()
		}
		b := c.blocks[c.blockAfter(w.lo)]
		commands.CopyBuffer(w.snapshots, w.size(), b.buffer, w.lo-b.lo, w.size())
		c.Stream.After(func(err error) {
			if err == nil {
				c.deliver(w)
			}
		})
		c.Stream.Discard(w.snapshots)
		c.writes[i].snapshots, c.writes[i].serial = nil, c.Stream.Serial()
	}
}

// deliver stores what the GPU changed. It runs on the stream's goroutine.
func (c *Cache) deliver(w write) {
	before, after := w.snapshots.Bytes[:w.size()], w.snapshots.Bytes[w.size():]
	for at := w.lo; at < w.hi; {
		guest, _ := c.Memory.Backing(memory.Addr(at), min(w.hi, memory.RoundUp(at+1, memory.PageSize))-at)
		if len(guest) > 0 && !c.Memory.Remapped(memory.Addr(at), 1, w.generation) {
			merge(guest, before[at-w.lo:][:len(guest)], after[at-w.lo:][:len(guest)])
		}
		at = memory.RoundUp(at+1, memory.PageSize)
	}
}

// merge stores the bytes that differ between before and after, and no others, since the CPU may be
// writing those. A word in which the CPU has changed one of the same bytes stays the CPU's.
func merge(guest, before, after []byte) {
	if bytes.Equal(before, after) {
		return
	}
	for i := 0; i < len(guest); i += 4 {
		word, old, written := (*[4]byte)(guest[i:]), [4]byte(before[i:]), [4]byte(after[i:])
		if old == written {
			continue
		}
		conflict := false
		for j, seen := range *word {
			conflict = conflict || written[j] != old[j] && seen != old[j]
		}
		for j := range word {
			if !conflict && written[j] != old[j] {
				word[j] = written[j]
			}
		}
	}
}
