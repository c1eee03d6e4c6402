package resource

import (
	"cmp"
	"slices"
)

// ranges gives some addresses a value. Its entries are sorted and apart, and those that touch differ.
type ranges[T comparable] []entry[T]

type entry[T comparable] struct {
	extent
	value T
}

// after returns the index of the first entry that ends after an address.
func (r ranges[T]) after(address uint64) int {
	lo, hi := 0, len(r)
	for lo < hi {
		if mid := (lo + hi) / 2; r[mid].hi <= address {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// in returns the entries that overlap an extent, until the next change.
func (r ranges[T]) in(e extent) ranges[T] {
	first := r.after(e.lo)
	end := first
	for end < len(r) && r[end].lo < e.hi {
		end++
	}
	return r[first:end]
}

// touches reports whether any of an extent has a value.
func (r ranges[T]) touches(e extent) bool {
	i := r.after(e.lo)
	return i < len(r) && r[i].lo < e.hi
}

// has reports whether all of an extent has a value.
func (r ranges[T]) has(e extent, value T) bool {
	i := r.after(e.lo)
	return i < len(r) && r[i].value == value && r[i].contains(e)
}

// gaps returns the parts of an extent that have no value.
func (r ranges[T]) gaps(e extent) (gaps []extent) {
	for _, o := range r.in(e) {
		if e.lo < o.lo {
			gaps = append(gaps, extent{e.lo, o.lo})
		}
		e.lo = o.hi
	}
	if e.lo < e.hi {
		gaps = append(gaps, e)
	}
	return gaps
}

func (r *ranges[T]) remove(e extent) {
	first, old := r.after(e.lo), r.in(e)
	if len(old) == 0 {
		return
	}
	rest := make([]entry[T], 0, 2)
	if head := old[0]; head.lo < e.lo {
		rest = append(rest, entry[T]{extent{head.lo, e.lo}, head.value})
	}
	if tail := old[len(old)-1]; e.hi < tail.hi {
		rest = append(rest, entry[T]{extent{e.hi, tail.hi}, tail.value})
	}
	*r = slices.Replace(*r, first, first+len(old), rest...)
}

func (r *ranges[T]) set(e extent, value T) {
	for _, o := range r.in(extent{e.lo - 1, e.hi + 1}) {
		if o.value == value {
			e = e.union(o.extent)
		}
	}
	r.remove(e)
	*r = slices.Insert(*r, r.after(e.lo), entry[T]{e, value})
}

// index finds the planes that overlap an extent. They may overlap each other.
type index struct {
	planes []*plane // by their start
	ends   []uint64 // the highest end up to each
}

func (x *index) add(p *plane) {
	i, _ := slices.BinarySearchFunc(x.planes, p, func(a, b *plane) int { return cmp.Compare(a.lo, b.lo) })
	x.planes = slices.Insert(x.planes, i, p)
	x.measure()
}

func (x *index) drop(s *surface) {
	x.planes = slices.DeleteFunc(x.planes, func(p *plane) bool { return p.surface == s })
	x.measure()
}

func (x *index) measure() {
	var end uint64
	x.ends = x.ends[:0]
	for _, p := range x.planes {
		end = max(end, p.hi)
		x.ends = append(x.ends, end)
	}
}

// each calls do, which must not change the index, for the planes that overlap an extent.
func (x *index) each(e extent, do func(*plane)) {
	first, _ := slices.BinarySearch(x.ends, e.lo+1)
	for _, p := range x.planes[first:] {
		if p.lo >= e.hi {
			return
		}
		if p.hi > e.lo {
			do(p)
		}
	}
}
