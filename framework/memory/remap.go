package memory

import "sync/atomic"

// Generation counts the changes to what lies behind guest addresses.
type Generation uint32

// Generation returns the current count. It grows whenever memory is mapped, unmapped or discarded.
func (s *Space) Generation() Generation { return Generation(s.tables.generation.Load()) }

// Remapped reports whether any page of a range has been mapped, unmapped or discarded since a generation.
// A device that has pinned such a page no longer shares it with the guest.
func (s *Space) Remapped(a Addr, size uint64, since Generation) bool {
	if s.Generation() == since || size == 0 {
		return false
	}
	if !inRange(a, size) {
		return true
	}
	for page := a / PageSize; page*PageSize < a.Add(size); page++ {
		if Generation(atomic.LoadUint32(&s.tables.remaps[page])) > since {
			return true
		}
	}
	return false
}

// remap starts a generation in which a region's pages are new. The caller holds the space's lock.
func (t *tables) remap(r Region) {
	if r.Kind == Reserved {
		return
	}
	next := t.generation.Load() + 1
	for page := r.Start / PageSize; page < r.End()/PageSize; page++ {
		atomic.StoreUint32(&t.remaps[page], next)
	}
	t.generation.Store(next)
}
