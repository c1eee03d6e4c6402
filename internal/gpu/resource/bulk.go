package resource

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// Bulk is the pages of copies that the GPU has been seen to write all over. Storing just their changed bytes
// at every fence would take longer than the shaders do, so they are held like targets. How a fence treats such
// a page depends on how often someone has had to wait for it lately:
//
//	never  it is owed, and costs nothing until the CPU touches it
//	once   it is eager: held, and written back in wide stores
//	again  it is shared: not held, and written back like any other
//
// All this is only for speed. Any page may be treated in any of these ways.

// lastBulk has, for each page of a block, the low bits of the last batch that found it to be bulk, or 0. The GPU may be writing them.
func (b *block) lastBulk() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&b.bulk.Bytes[0])), len(b.pages))
}

// doubtBulk is for a page that the CPU has written, and may have given a new purpose.
func (b *block) doubtBulk(address uint64, now stream.Serial) {
	const lately = 64 // batches
	if last := &b.lastBulk()[b.pageIndex(address)]; uint32(now)-*last > lately {
		*last = 0
	}
}

// holdBulk holds the bulk among some unpublished pages of a block.
func (c *Cache) holdBulk(b *block, e extent) {
	// A label that was promised before the block had pages to note that in has to be stored first.
	if b.created > c.Stream.Finished() {
		return
	}
	serial, last := c.Stream.Serial(), b.lastBulk()
	var shared uint64
	for i, end := b.pageIndex(e.lo), b.pageIndex(e.hi); i < end; i++ {
		first := i
		for i < end && last[i] != 0 && b.pages[i].shared < serial {
			i++
		}
		if i < end && last[i] != 0 {
			shared += memory.PageSize
		}
		if i == first {
			continue
		}
		run := extent{b.lo + first*memory.PageSize, b.lo + i*memory.PageSize}
		if !c.hold(run) {
			shared += run.size()
			continue
		}
		_ = run.runs(func(page extent) bool { return b.page(page.lo).eager < serial }, func(lazy extent) error {
			c.unpublished.remove(lazy)
			c.owed.set(lazy, true)
			c.settled.Era++
			return nil
		})
	}
	// With much shared bulk, shaders are faster if they store across the bus themselves.
	if shared > max(b.size(), granule)/16 {
		b.refused = serial + patience
	}
}

// copiedPages calls do for the pages of an extent that are in copies.
func (c *Cache) copiedPages(e extent, do func(at uint64, p *copiedPage)) {
	for _, b := range c.blocksOn(e) {
		for at := max(e.lo, b.lo) &^ (memory.PageSize - 1); b.pages != nil && at < min(e.hi, b.hi); at += memory.PageSize {
			do(at, b.page(at))
		}
	}
}

// noteRead notes that the CPU has wanted an extent, and whether it has to wait.
func (c *Cache) noteRead(e extent, waits bool) {
	serial := c.Stream.Serial()
	c.copiedPages(e, func(at uint64, p *copiedPage) {
		if waits && p.eager >= serial && c.holding.touches(extent{at, at + 1}) {
			p.shared = serial + patience
		}
		p.eager = serial + patience
	})
}

// readAhead returns the part of a held run to bring back with a page. That grows while the CPU
// goes through memory in order, but takes in no surface, and never makes it wait if the page alone would not.
func (c *Cache) readAhead(touched, run extent) extent {
	const least, growth = 256 << 10, 4
	e := touched.rounded(least)
	if touched.lo == c.recalled.hi {
		e = extent{touched.lo, touched.lo + max(least, growth*c.recalled.size())}
	}
	waits := c.writing(touched)
	comes := func(page extent) bool { return !c.owned.touches(page) && (waits || !c.writing(page)) }
	_ = e.intersect(run).runs(comes, func(ready extent) error {
		if ready.contains(touched) {
			e = ready
		}
		return nil
	})
	if !waits {
		c.noteRead(e, false)
	}
	return e
}
