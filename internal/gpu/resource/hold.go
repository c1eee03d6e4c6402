package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// hold has the CPU wait for the whole pages of an extent that a plane owns. Those need no flush at a fence.
func (c *Cache) hold(e extent) {
	whole := extent{memory.RoundUp(e.lo, memory.PageSize), e.hi &^ (memory.PageSize - 1)}
	if c.stopHolding != nil && whole.lo < whole.hi && !c.held(whole) {
		c.Memory.Hold(whole.addr(), whole.size())
	}
}

func (c *Cache) held(e extent) bool { return c.Memory.Held(e.addr(), e.size()) }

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

// recall gives the CPU a page that it has touched, and with it the rest of the surface.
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
	if _, err := retry(c, func() (struct{}, error) { return struct{}{}, c.Sync(gpu.Address(e.lo), e.size()) }); err != nil {
		c.Log.Error().Err(err).Stringer("address", page).Msg("cannot bring a surface back from the GPU")
	}
	if known {
		c.Stats.Recalls++
		c.Memory.Release(e.addr(), e.size())
	}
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
}
