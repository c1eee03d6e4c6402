package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// replica is a copy, in the device's own memory, of those pages of an imported block that nobody has
// written lately. A discrete GPU reads meshes from it, and only what changes over the bus.
type replica struct {
	buffer *vulkan.Buffer
	pages  []replicaPage
	// current is a part that was all copied at the stamp checked.
	current extent
	checked memory.Stamp
	// waiting is a page that will not be copied before its due batch.
	waiting extent
	// written is a part that the batch writtenIn is known to write, and used is the last batch that reads the copy.
	written         extent
	writtenIn, used stream.Serial
}

type replicaPage struct {
	stamp, checked memory.Stamp
	// due is the first batch that may copy the page, or 0 if none has asked yet.
	due    stream.Serial
	copied bool
	// misses counts how often a copy was in vain.
	misses uint8
}

// maxReplicated is the largest buffer that is replicated. A larger descriptor is usually a whole heap.
const maxReplicated = 64 << 20

// postpone gives up the page's copy. The wait for the next grows each time, since the first write to a copied page costs a fault.
func (p *replicaPage) postpone(now stream.Serial) {
	const firstWait, maxMisses = 4, 6
	if p.copied {
		p.misses = min(p.misses+1, maxMisses)
	}
	p.copied, p.due = false, now+firstWait<<(2*p.misses)
}

func (b *block) replicaPages(e extent) []replicaPage {
	e = e.rounded(memory.PageSize)
	return b.replica.pages[(e.lo-b.lo)/memory.PageSize : (e.hi-b.lo)/memory.PageSize]
}

// replicated returns the buffer to read an extent of an imported block from.
func (c *Cache) replicated(b *block, e extent) (*vulkan.Buffer, error) {
	if e.size() > maxReplicated {
		return b.buffer, nil
	}
	if b.replica == nil {
		b.replica = &replica{pages: make([]replicaPage, b.size()/memory.PageSize)}
	}
	r, serial, now := b.replica, c.Stream.Serial(), c.Memory.Now()
	if now != r.checked || !r.current.contains(e) {
		if r.waiting.overlaps(e) && serial < b.replicaPages(r.waiting)[0].due {
			return b.buffer, nil
		}
		e = e.rounded(memory.PageSize)
		ready, complete := c.survey(b, e, now)
		if ready && !complete {
			var err error
			if ready, err = c.replicate(b, e); err != nil {
				return nil, err
			}
		}
		if !ready {
			return b.buffer, nil
		}
		if now == r.checked && e.lo <= r.current.hi && r.current.lo <= e.hi {
			e = e.union(r.current)
		}
		r.current, r.checked = e, now
	}
	r.used = serial
	return r.buffer, nil
}

// survey reports whether all of an extent's pages may be copied, and whether they are already.
func (c *Cache) survey(b *block, e extent, now memory.Stamp) (ready, complete bool) {
	serial, pages := c.Stream.Serial(), b.replicaPages(e)
	ready, complete = true, true
	for i := range pages {
		p, at := &pages[i], e.lo+uint64(i)*memory.PageSize
		if p.due == 0 || p.copied && p.checked != now && c.Memory.Changed(memory.Addr(at), 1, p.stamp) {
			p.postpone(serial)
		}
		if p.checked, complete = now, complete && p.copied; serial < p.due {
			ready, b.replica.waiting = false, extent{at, at + memory.PageSize}
		}
	}
	return ready, complete
}

// replicate copies the missing pages of an extent, if it can. This batch does not write them, so its prologue will do.
func (c *Cache) replicate(b *block, e extent) (bool, error) {
	r := b.replica
	// The GPU's writes through an alias would go unnoticed. A replica is not worth evicting anything for.
	possible := !c.Memory.Aliased(e.addr(), e.size())
	if possible && r.buffer == nil {
		if c.Stats.Held+b.size() <= c.Budget && c.checkRoom(b.size()) == nil {
			r.buffer, _ = c.Device.NewBuffer(b.size(), vulkan.DeviceMemory)
		}
		if possible = r.buffer != nil; possible {
			c.Stats.Held += b.size()
		}
	}
	if !possible {
		for i, pages := 0, b.replicaPages(e); i < len(pages); i++ {
			pages[i].copied = true // in vain
			pages[i].postpone(c.Stream.Serial())
		}
		r.current = extent{}
		return false, nil
	}
	commands, err := c.Stream.Prologue()
	if err != nil {
		return false, err
	}
	return true, e.runs(func(page extent) bool { return !b.replicaPages(page)[0].copied }, func(run extent) error {
		stamp := c.Memory.Watch(run.addr(), run.size())
		commands.CopyBuffer(r.buffer, run.lo-b.lo, b.buffer, run.lo-b.lo, run.size())
		for i, pages := 0, b.replicaPages(run); i < len(pages); i++ {
			pages[i].copied, pages[i].stamp, pages[i].checked = true, stamp, stamp
		}
		c.Stats.Uploaded += run.size()
		return nil
	})
}

// unreplicate notes that the GPU writes an extent of a block that has a replica.
func (c *Cache) unreplicate(b *block, e extent) error {
	r, serial := b.replica, c.Stream.Serial()
	if r.writtenIn == serial && r.written.contains(e) {
		return nil
	}
	r.written, r.writtenIn = e, serial
	lost := false
	for i, pages := 0, b.replicaPages(e); i < len(pages); i++ {
		lost = lost || pages[i].copied
		pages[i].postpone(serial)
	}
	if !lost {
		return nil
	}
	if r.current = (extent{}); r.used != serial {
		return nil
	}
	// The draw that is being bound may read the same memory from the replica, and has to see its own writes.
	return c.rebind()
}

func (c *Cache) dropReplica(b *block) {
	if b.replica != nil && b.replica.buffer != nil {
		c.Stream.Discard(b.replica.buffer)
		c.Stats.Held -= b.size()
	}
	b.replica = nil
}
