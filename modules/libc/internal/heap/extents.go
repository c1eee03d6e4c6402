package heap

import "math/bits"

// Extents hands out parts of an address range. It keeps its records in host
// memory, out of the reach of a title's stray writes. It is not safe for concurrent use.
type Extents struct {
	granule uint64
	used    map[uint64]*extent
	bins    [binCount]*extent // free extents by size
	filled  [binCount / 64]uint64
	spare   *extent // records to reuse
	top     *extent // the last of the range that was added last

	inUse, peak uint64
	dirty       uint64 // the sum of the free extents' dirty ranges
}

type extent struct {
	interval
	free         bool
	dirty        interval // covers every byte that is free and may not be zero
	below, above *extent  // neighbours by address
	prev, next   *extent  // neighbours in the bin
}

type interval struct{ start, end uint64 }

func (i interval) size() uint64 { return i.end - i.start }

func (i interval) clip(to interval) interval {
	if i = (interval{max(i.start, to.start), min(i.end, to.end)}); i.start >= i.end {
		return interval{}
	}
	return i
}

func (i interval) cover(j interval) interval {
	switch {
	case i.size() == 0:
		return j
	case j.size() == 0:
		return i
	}
	return interval{min(i.start, j.start), max(i.end, j.end)}
}

// Each power of two is split into eight bins.
const binCount = 64 * 8

func binOf(size uint64) int {
	top := bits.Len64(size) - 1
	return top*8 + int(size>>(top-3)&7)
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

// NewExtents manages the whole granules in a range. A granule is a power of two, 8 or more.
func NewExtents(base, size, granule uint64) *Extents {
	x := &Extents{granule: granule, used: map[uint64]*extent{}}
	if all := (interval{roundUp(base, granule), (base + size) &^ (granule - 1)}); all.start < all.end {
		x.add(all)
	}
	return x
}

// add brings a zeroed range under management, as a continuation of the last one if they touch.
func (x *Extents) add(fresh interval) {
	e := &extent{interval: fresh}
	if x.top != nil && x.top.end == e.start {
		e.below, x.top.above = x.top, e
	}
	x.top = e
	x.join(e)
}

func (x *Extents) link(e *extent) {
	bin := binOf(e.size())
	e.free, e.prev, e.next = true, nil, x.bins[bin]
	if e.next != nil {
		e.next.prev = e
	}
	x.bins[bin] = e
	x.filled[bin/64] |= 1 << (bin % 64)
	x.dirty += e.dirty.size()
}

func (x *Extents) unlink(e *extent) {
	bin := binOf(e.size())
	if e.next != nil {
		e.next.prev = e.prev
	}
	if e.prev != nil {
		e.prev.next = e.next
	} else if x.bins[bin] = e.next; e.next == nil {
		x.filled[bin/64] &^= 1 << (bin % 64)
	}
	e.free = false
	x.dirty -= e.dirty.size()
}

// split cuts an unlinked extent at addr and returns the upper part.
func (x *Extents) split(e *extent, addr uint64) *extent {
	upper := x.spare
	if upper == nil {
		upper = new(extent)
	}
	x.spare = upper.next
	*upper = extent{interval: interval{addr, e.end}, below: e, above: e.above}
	if e.above != nil {
		e.above.below = upper
	} else if x.top == e {
		x.top = upper
	}
	e.end, e.above = addr, upper
	upper.dirty, e.dirty = e.dirty.clip(upper.interval), e.dirty.clip(e.interval)
	return upper
}

// absorb joins an unlinked extent with the unlinked one above it.
func (x *Extents) absorb(e *extent) {
	upper := e.above
	e.end, e.above, e.dirty = upper.end, upper.above, e.dirty.cover(upper.dirty)
	if e.above != nil {
		e.above.below = e
	} else if x.top == upper {
		x.top = e
	}
	upper.next, x.spare = x.spare, upper
}

// find returns a free extent of about the smallest size that holds the block.
func (x *Extents) find(size, align uint64) *extent {
	fits := func(e *extent) bool { return roundUp(e.start, align)+size <= e.end }
	// The first pass looks at one extent a bin. Only a nearly full range needs the second.
	for _, thorough := range [...]bool{false, true} {
		for bin := binOf(size); bin < binCount; bin++ {
			later := x.filled[bin/64] >> (bin % 64)
			if later == 0 {
				bin |= 63
				continue
			}
			bin += bits.TrailingZeros64(later)
			for e := x.bins[bin]; e != nil; e = e.next {
				if fits(e) {
					return e
				}
				if !thorough {
					break
				}
			}
		}
	}
	return nil
}

// tooLarge is above any real size or alignment, and low enough that sums do not overflow.
const tooLarge = 1 << 48

// Allocate returns the address of a block, or 0. The alignment is a power of two.
func (x *Extents) Allocate(size, align uint64) uint64 {
	addr, _ := x.allocate(size, align)
	return addr
}

// allocate also returns the part of the block that may not be zero.
func (x *Extents) allocate(size, align uint64) (addr uint64, dirty interval) {
	if size >= tooLarge || align >= tooLarge {
		return 0, interval{}
	}
	size, align = roundUp(max(size, 1), x.granule), max(align, x.granule)
	e := x.find(size, align)
	if e == nil {
		return 0, interval{}
	}
	x.unlink(e)
	if addr = roundUp(e.start, align); addr > e.start {
		gap := e
		e = x.split(gap, addr)
		x.link(gap)
	}
	if e.size() > size {
		x.link(x.split(e, addr+size))
	}
	x.used[addr] = e
	x.account(size)
	return addr, e.dirty
}

func (x *Extents) account(size uint64) {
	x.inUse += size
	x.peak = max(x.peak, x.inUse)
}

// release frees an extent that was in use.
func (x *Extents) release(e *extent) {
	x.inUse -= e.size()
	e.dirty = e.interval
	x.join(e)
}

// join links an extent, as one with its free neighbours.
func (x *Extents) join(e *extent) {
	if e.above != nil && e.above.free {
		x.unlink(e.above)
		x.absorb(e)
	}
	if e.below != nil && e.below.free {
		e = e.below
		x.unlink(e)
		x.absorb(e)
	}
	x.link(e)
}

// Free frees the block at addr, and reports whether there was one.
func (x *Extents) Free(addr uint64) bool {
	e, ok := x.used[addr]
	if ok {
		delete(x.used, addr)
		x.release(e)
	}
	return ok
}

// Size returns the usable size of the block at addr, or 0 if there is none.
func (x *Extents) Size(addr uint64) uint64 {
	if e, ok := x.used[addr]; ok {
		return e.size()
	}
	return 0
}

// Resize changes the size of the block at addr, if it can do so without moving it.
func (x *Extents) Resize(addr, size uint64) bool {
	e, ok := x.used[addr]
	if !ok || size >= tooLarge {
		return false
	}
	switch end := addr + roundUp(max(size, 1), x.granule); {
	case end < e.end:
		x.release(x.split(e, end))
	case end > e.end:
		upper := e.above
		if upper == nil || !upper.free || upper.end < end {
			return false
		}
		x.unlink(upper)
		if upper.end > end {
			x.link(x.split(upper, end))
		}
		x.account(upper.size())
		x.absorb(e)
	}
	return true
}

// Usage returns the bytes in use now and at the peak.
func (x *Extents) Usage() (now, peak uint64) { return x.inUse, x.peak }

// purge has discard zero every free range that has been used.
func (x *Extents) purge(discard func(addr, size uint64)) {
	for _, e := range x.bins {
		for ; e != nil; e = e.next {
			if e.dirty.size() > 0 {
				discard(e.dirty.start, e.dirty.size())
				e.dirty = interval{}
			}
		}
	}
	x.dirty = 0
}
