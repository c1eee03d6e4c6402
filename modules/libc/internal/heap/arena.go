package heap

import "sync"

// An Arena is a heap in memory that its creator supplies. It is safe for concurrent use.
type Arena struct {
	mu      sync.Mutex
	extents *Extents
}

// NewArena manages a writable range.
func NewArena(base, size uint64) *Arena { return &Arena{extents: NewExtents(base, size, MinAlign)} }

// Allocate is as for a Cache.
func (a *Arena) Allocate(size, align uint64) uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.extents.Allocate(size, align)
}

// Free is as for a Cache.
func (a *Arena) Free(addr uint64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.extents.Free(addr) {
		return ErrNotABlock
	}
	return nil
}

// Reallocate is as for a Cache.
func (a *Arena) Reallocate(addr, size, align uint64) (uint64, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	usable := a.extents.Size(addr)
	if usable == 0 {
		return 0, ErrNotABlock
	}
	if addr%align == 0 && a.extents.Resize(addr, size) {
		return addr, nil
	}
	moved := a.extents.Allocate(size, align)
	if moved != 0 {
		copy(memory(moved, size), memory(addr, usable))
		a.extents.Free(addr)
	}
	return moved, nil
}

// Size returns the usable size of the block at addr, or 0 if there is none.
func (a *Arena) Size(addr uint64) uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.extents.Size(addr)
}

// Usage returns the bytes in use, now and at the peak.
func (a *Arena) Usage() (now, peak uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.extents.Usage()
}
