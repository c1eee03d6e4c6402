package vm

import (
	"iter"
	"slices"
	"sort"

	"github.com/caliban-hle/caliban/framework/memory"
)

// memoryType is how direct memory is cached. It is recorded for queries and has no effect.
type memoryType int32

// extent is allocated physical memory.
type extent struct {
	span
	kind memoryType
	// pooled memory belongs to the memory pool, and cannot be mapped by its offset.
	pooled bool
}

// physical records which direct memory is allocated. Its extents are sorted, and like neighbours are joined.
type physical struct {
	size    uint64
	extents []extent
}

// newPhysical starts as a console does, where the first 64 KiB are already taken, with type 3.
func newPhysical(size uint64) physical {
	return physical{size, []extent{{span: span{0, 0x10000}, kind: 3}}}
}

// after returns the index of the first extent that ends above an offset.
func (p *physical) after(offset uint64) int {
	return sort.Search(len(p.extents), func(i int) bool { return p.extents[i].end > offset })
}

// gaps yields the free parts of a span, each with its start aligned.
func (p *physical) gaps(s span, align uint64) iter.Seq[span] {
	return func(yield func(span) bool) {
		start, limit := s.start, min(s.end, p.size)
		for i := p.after(start); start < limit; i++ {
			next := span{limit, limit}
			if i < len(p.extents) {
				next = p.extents[i].span
			}
			gap := span{memory.RoundUp(start, max(align, page)), min(next.start, limit) &^ (page - 1)}
			if gap.start < gap.end && !yield(gap) {
				return
			}
			start = next.end
		}
	}
}

// take allocates the lowest fit.
func (p *physical) take(search span, size, align uint64, e extent) (uint64, bool) {
	for gap := range p.gaps(search, align) {
		if gap.size() >= size {
			e.span = span{gap.start, gap.start + size}
			p.put(e)
			return e.start, true
		}
	}
	return 0, false
}

// overlapping returns the allocated parts of a span, and whether they fill it.
func (p *physical) overlapping(s span) (parts []extent, whole bool) {
	var total uint64
	for _, e := range p.extents[p.after(s.start):] {
		if e.span = e.within(s); e.size() == 0 {
			break
		}
		parts, total = append(parts, e), total+e.size()
	}
	return parts, total == s.size()
}

// free removes a span, and returns the index at which it was.
func (p *physical) free(s span) int {
	first := p.after(s.start)
	last, at := first, first
	var kept []extent
	for ; last < len(p.extents) && p.extents[last].start < s.end; last++ {
		e := p.extents[last]
		if e.start < s.start {
			kept, at = append(kept, extent{span{e.start, s.start}, e.kind, e.pooled}), at+1
		}
		if e.end > s.end {
			kept = append(kept, extent{span{s.end, e.end}, e.kind, e.pooled})
		}
	}
	p.extents = slices.Replace(p.extents, first, last, kept...)
	return at
}

// put records an extent over whatever was there.
func (p *physical) put(e extent) {
	first := p.free(e.span)
	last := first
	like := func(other extent) bool { return other.kind == e.kind && other.pooled == e.pooled }
	if first > 0 && p.extents[first-1].end == e.start && like(p.extents[first-1]) {
		first--
		e.start = p.extents[first].start
	}
	if last < len(p.extents) && p.extents[last].start == e.end && like(p.extents[last]) {
		e.end = p.extents[last].end
		last++
	}
	p.extents = slices.Replace(p.extents, first, last, e)
}
