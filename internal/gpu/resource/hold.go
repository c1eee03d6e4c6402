package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// holds is the pages that the CPU has to ask the cache for.
type holds struct {
	// holding has them all, and some that have been unmapped since.
	holding ranges[bool]
	// recalled is what the CPU got last.
	recalled extent
}

// hold has the CPU wait for the whole pages of an extent, and reports whether it can. They need no write-back at a fence.
func (c *Cache) hold(e extent) bool {
	whole := extent{memory.RoundUp(e.lo, memory.PageSize), e.hi &^ (memory.PageSize - 1)}
	if c.stopHolding == nil || whole.lo >= whole.hi {
		return false
	}
	if !c.holding.has(whole, true) {
		c.holding.set(whole, true) // even a hold that fails may get part of the way
	}
	return c.held(whole) || c.Memory.Hold(whole.addr(), whole.size())
}

func (c *Cache) held(e extent) bool { return c.Memory.Held(e.addr(), e.size()) }

// Label is gpu.Backend's. A label is stored whatever holds its page, so older data must not follow it there.
func (c *Cache) Label(at gpu.Address) (err error) {
	page := extentOf(at, 1).rounded(memory.PageSize)
	if c.holding.touches(page) && c.held(page) {
		err = c.giveBack(page)
	}
	c.copiedPages(page, func(_ uint64, p *copiedPage) { p.shared = c.Stream.Serial() + patience })
	return err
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
	touched := extent{uint64(page), uint64(page) + memory.PageSize}
	runs := c.holding.in(touched)
	if len(runs) == 0 {
		return
	}
	var e extent
	if owners := c.owned.in(touched); len(owners) > 0 {
		e = touched.union(owners[0].extent).rounded(memory.PageSize)
	} else {
		e = c.readAhead(touched, runs[0].extent)
	}
	if err := c.giveBack(e); err != nil {
		c.Log.Error().Err(err).Stringer("address", page).Msg("cannot bring memory back from the GPU")
	}
	c.recalled = e
	c.Stats.Recalls++
}

// giveBack releases whole pages even if it cannot fill them.
func (c *Cache) giveBack(e extent) error {
	defer c.letGo(e)
	return c.Retry(func() error { return c.Sync(gpu.Address(e.lo), e.size()) })
}

func (c *Cache) letGo(e extent) {
	c.holding.remove(e)
	c.Memory.Release(e.addr(), e.size())
}

// Detach stops the CPU's accesses from reaching the cache. Call it with the lock held, before the
// stream closes. What is only on the device by then is lost.
func (c *Cache) Detach() {
	if c.stopHolding == nil {
		return
	}
	c.stopHolding()
	c.stopHolding = nil
	for len(c.holding) > 0 {
		c.letGo(c.holding[0].extent)
	}
}
