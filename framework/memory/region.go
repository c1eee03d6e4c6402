package memory

import (
	"slices"
	"sort"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// Prot is a protection as titles spell it. Bits beyond the processor's three are kept but not enforced.
type Prot uint32

// The processor's protections. Write and Execute each imply Read.
const (
	Read    Prot = native.Read
	Write   Prot = native.Write
	Execute Prot = native.Execute
)

// GPU is the two bits that let the GPU read and write.
const GPU Prot = 0x30

func (p Prot) flags() uint32 {
	if p&(Write|Execute) != 0 {
		p |= Read
	}
	return uint32(p & (Read | Write | Execute))
}

// Kind is what a region is for.
type Kind uint8

// The kinds of region.
const (
	Reserved Kind = iota // addresses only, with nothing behind them
	Flexible             // private memory that a title asked for
	Direct               // a window on physical memory, which other windows may share
	Pooled               // private memory committed from a title's memory pool
	Image                // a loaded executable or PRX
	Stack                // a thread's stack and its guard
	System               // Caliban's own: stubs, thread records and heaps
)

// ours reports whether a title's fixed mapping must leave such a region alone.
func (k Kind) ours() bool { return k >= Image }

// Region is a run of pages with the same attributes.
type Region struct {
	Start    Addr
	Size     uint64
	Kind     Kind
	Prot     Prot
	Physical uint64 // for Direct: the offset of Start in physical memory
	Type     int32  // the title's memory type, kept for queries
	Name     string
}

// End returns the address after the region.
func (r Region) End() Addr { return r.Start.Add(r.Size) }

// clip returns the part of the region between two addresses that overlap it.
func (r Region) clip(start, end Addr) Region {
	start, end = max(start, r.Start), min(end, r.End())
	if r.Kind == Direct {
		r.Physical += uint64(start - r.Start)
	}
	r.Start, r.Size = start, uint64(end-start)
	return r
}

func (r Region) backing() uint64 {
	if r.Kind == Direct {
		return physicalOffset + r.Physical
	}
	return uint64(r.Start)
}

// regions are sorted and do not overlap.
type regions []Region

// after returns the index of the first region that ends above a.
func (rs regions) after(a Addr) int {
	return sort.Search(len(rs), func(i int) bool { return rs[i].End() > a })
}

// span returns the index range of the regions that overlap a range of addresses.
func (rs regions) span(start, end Addr) (first, last int) {
	return rs.after(start), sort.Search(len(rs), func(i int) bool { return rs[i].Start >= end })
}

func (rs regions) overlapping(start, end Addr) regions {
	first, last := rs.span(start, end)
	return rs[first:last]
}

// isolate splits regions at both ends of a range, and returns the index range of those inside.
func (rs *regions) isolate(start, end Addr) (first, last int) {
	for _, cut := range [...]Addr{start, end} {
		if i := rs.after(cut); i < len(*rs) && (*rs)[i].Start < cut {
			r := (*rs)[i]
			*rs = slices.Replace(*rs, i, i+1, r.clip(r.Start, cut), r.clip(cut, r.End()))
		}
	}
	return rs.span(start, end)
}

// covers reports whether the regions leave no gap in a range.
func (rs regions) covers(start, end Addr) bool {
	for _, r := range rs.overlapping(start, end) {
		if r.Start > start {
			return false
		}
		start = r.End()
	}
	return start >= end
}

// gap finds the lowest free range from start up that ends by limit.
func (rs regions) gap(start, limit Addr, size, align uint64) (Addr, bool) {
	start = RoundUp(start, align)
	for _, r := range rs[rs.after(start):] {
		if start.Add(size) <= r.Start {
			break
		}
		start = max(start, RoundUp(r.End(), align))
	}
	return start, start.Add(size) <= limit
}
