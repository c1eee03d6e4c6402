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

// lastBulk returns the low bits of the last batch that found a page to be bulk, or 0. The GPU may be writing it.
func (b *block) lastBulk(address uint64) *uint32 {
	return (*uint32)(unsafe.Pointer(&b.bulk.Bytes[(address-b.lo)/memory.PageSize*4]))
}

// doubtBulk is for a page that the CPU has written, and may have given a new purpose.
func (b *block) doubtBulk(address uint64, now stream.Serial) {
	const lately = 64 // batches
	if last := b.lastBulk(address); uint32(now)-*last > lately {
		*last = 0
	}
}

// holdBulk holds the bulk among some unpublished pages.
func (c *Cache) holdBulk(e extent) {
	serial := c.Stream.Serial()
	first, end := c.blocksIn(e)
	for _, b := range c.blocks[first:end] {
		var shared uint64
		bulk := func(page extent) bool {
			if *b.lastBulk(page.lo) == 0 {
				return false
			}
			if b.page(page.lo).shared >= serial {
				shared += memory.PageSize
				return false
			}
			return true
		}
		lazy := func(page extent) bool { return b.page(page.lo).eager < serial }
		_ = e.intersect(b.extent).runs(bulk, func(run extent) error {
			// A hold that fails may have got part of the way.
			if c.holding.set(run, true); !c.held(run) && !c.Memory.Hold(run.addr(), run.size()) {
				return nil
			}
			return run.runs(lazy, func(run extent) error {
				c.unpublished.remove(run)
				c.owed.set(run, true)
				c.settled.Era++
				return nil
			})
		})
		// With much shared bulk, shaders are faster if they store across the bus themselves.
		if shared > max(b.size(), granule)/16 {
			b.refused = serial + patience
		}
	}
}

// copiedPages calls do for the pages of an extent that are in copies.
func (c *Cache) copiedPages(e extent, do func(at uint64, p *copiedPage)) {
	first, end := c.blocksIn(e)
	for _, b := range c.blocks[first:end] {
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
// goes through memory in order, but never makes it wait if the page alone would not.
func (c *Cache) readAhead(touched, run extent) extent {
	const least, growth = 256 << 10, 4
	e := touched.rounded(least)
	if touched.lo == c.recalled.hi {
		e = extent{touched.lo, touched.lo + max(least, growth*c.recalled.size())}
	}
	if e = e.intersect(run); c.writing(touched) {
		return e
	}
	_ = e.runs(func(page extent) bool { return !c.writing(page) }, func(ready extent) error {
		if ready.contains(touched) {
			e = ready
		}
		return nil
	})
	c.noteRead(e, false)
	return e
}
