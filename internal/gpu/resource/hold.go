package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
)

// holds is the pages that the CPU has to ask for because of what copies have.
type holds struct {
	// holding has them all, and some that have been unmapped since.
	holding ranges[bool]
	// recalled is what the CPU got last.
	recalled extent
}

// hold has the CPU wait for the whole pages of an extent that a plane owns. Those need no flush at a fence.
func (c *Cache) hold(e extent) {
	whole := extent{memory.RoundUp(e.lo, memory.PageSize), e.hi &^ (memory.PageSize - 1)}
	if c.stopHolding != nil && whole.lo < whole.hi && !c.held(whole) {
		c.Memory.Hold(whole.addr(), whole.size())
	}
}

func (c *Cache) held(e extent) bool { return c.Memory.Held(e.addr(), e.size()) }

func (b *block) bulkFlags(e extent) []byte {
	return b.bulk.Bytes[(e.lo-b.lo)/memory.PageSize*texels.FlagBytes:][:e.size()/memory.PageSize*texels.FlagBytes]
}

// holdBulk holds the long runs of an unpublished extent that the GPU has been seen to write all over. Those
// that the CPU has not asked for lately are then owed, and the rest can be written back in wide stores.
func (c *Cache) holdBulk(e extent) {
	const shortest = 4 * memory.PageSize
	e = extent{memory.RoundUp(e.lo, memory.PageSize), e.hi &^ (memory.PageSize - 1)}
	if c.stopHolding == nil || e.hi < e.lo+shortest {
		return
	}
	serial := c.Stream.Serial()
	first, end := c.blocksIn(e)
	for _, b := range c.blocks[first:end] {
		bulk := func(page extent) bool { return b.bulkFlags(page)[0] != 0 && b.page(page.lo).shared < serial }
		lazy := func(page extent) bool { return b.page(page.lo).eager < serial }
		_ = e.intersect(b.extent).runs(bulk, func(run extent) error {
			if run.size() < shortest {
				return nil
			}
			// A hold that fails may have got part of the way.
			if c.holding.set(run, true); !c.held(run) && !c.Memory.Hold(run.addr(), run.size()) {
				return nil
			}
			return run.runs(lazy, func(run extent) error {
				c.unpublished.remove(run)
				c.owed.set(run, true)
				return nil
			})
		})
	}
}

// copiedPages calls do for the pages of an extent that are in copies.
func (c *Cache) copiedPages(e extent, do func(*copiedPage)) {
	first, end := c.blocksIn(e)
	for _, b := range c.blocks[first:end] {
		for at := max(e.lo, b.lo) &^ (memory.PageSize - 1); b.pages != nil && at < min(e.hi, b.hi); at += memory.PageSize {
			do(b.page(at))
		}
	}
}

// wantedBack has the next fences write an extent back, since waiting for it later takes longer.
func (c *Cache) wantedBack(e extent) {
	until := c.Stream.Serial() + patience
	c.copiedPages(e, func(p *copiedPage) { p.eager = until })
}

// keepShared has the next fences leave an extent to the CPU.
func (c *Cache) keepShared(e extent) {
	until := c.Stream.Serial() + patience
	c.copiedPages(e, func(p *copiedPage) { p.shared = until })
}

// Label is gpu.Backend's. A label is stored whatever holds its page, so older data must not follow it there.
func (c *Cache) Label(at gpu.Address) (err error) {
	page := extentOf(at, 1).rounded(memory.PageSize)
	if c.stopHolding != nil && c.held(page) {
		err = c.Retry(func() error { return c.Sync(gpu.Address(page.lo), page.size()) })
		c.letGo(page)
	}
	c.keepShared(page)
	return err
}

func (c *Cache) letGo(e extent) {
	c.holding.remove(e)
	c.Memory.Release(e.addr(), e.size())
}

// publishSurfaces flushes what the CPU could not get back by touching it.
func (c *Cache) publishSurfaces() error {
	for i := len(c.owned) - 1; i >= 0; i-- {
		o := c.owned[i]
		if c.held(o.extent) {
			continue
		}
		if err := o.runs(func(page extent) bool { return !c.held(page) }, func(run extent) error { return c.flush(o.value, run) }); err != nil {
			return err
		}
	}
	return nil
}

// recall gives the CPU a page that it has touched, and with it the rest of the surface or some more of the buffer.
func (c *Cache) recall(page memory.Addr) {
	c.Lock.Lock()
	defer c.Lock.Unlock()
	if c.stopHolding == nil {
		return
	}
	touched := extent{uint64(page), uint64(page) + memory.PageSize}
	e, known := touched, false
	if owners := c.owned.in(touched); len(owners) > 0 {
		e, known = e.union(owners[0].extent), true
	} else if runs := c.holding.in(touched); len(runs) > 0 {
		e, known = c.readAhead(touched).intersect(runs[0].extent), true
		c.learn(touched, e)
	} else {
		// It has been flushed already, as has the rest up to the next owners.
		c.index.each(touched, func(p *plane) { e, known = e.union(p.extent), true })
		for _, gap := range c.owned.gaps(e) {
			if gap.contains(touched) {
				e = touched.union(extent{memory.RoundUp(gap.lo, memory.PageSize), gap.hi &^ (memory.PageSize - 1)})
			}
		}
	}
	e = e.rounded(memory.PageSize)
	if err := c.Retry(func() error { return c.Sync(gpu.Address(e.lo), e.size()) }); err != nil {
		c.Log.Error().Err(err).Stringer("address", page).Msg("cannot bring memory back from the GPU")
	}
	if known {
		c.Stats.Recalls++
		c.recalled = e
		c.letGo(e)
	}
}

// readAhead returns what to bring back with a page. It grows while the CPU goes through memory in order.
func (c *Cache) readAhead(touched extent) extent {
	const least, growth = 256 << 10, 4
	if touched.lo == c.recalled.hi {
		return extent{touched.lo, touched.lo + max(least, growth*c.recalled.size())}
	}
	return touched.rounded(least)
}

// learn makes the next recall of an extent cheaper. If the CPU has to wait although fences write its page back, there will be none.
func (c *Cache) learn(touched, e extent) {
	eager := false
	c.copiedPages(touched, func(p *copiedPage) { eager = p.eager >= c.Stream.Serial() })
	if eager && c.writing(touched) {
		c.keepShared(e)
	}
	c.wantedBack(e)
}

// Detach stops the CPU's accesses from reaching the cache. Call it with the lock held, before the
// stream closes. What is only on the device by then is lost.
func (c *Cache) Detach() {
	if c.stopHolding == nil {
		return
	}
	c.stopHolding()
	c.stopHolding = nil
	for _, p := range c.index.planes {
		c.Memory.Release(p.addr(), p.size())
	}
	for len(c.holding) > 0 {
		c.letGo(c.holding[0].extent)
	}
}
