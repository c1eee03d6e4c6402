package memory

import (
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// Stamp is a moment in the record of writes.
type Stamp uint32

// Now returns the current stamp. While it stays the same, no watched page has changed.
func (s *Space) Now() Stamp { return Stamp(s.tables.clock.Load()) }

// Watch starts recording writes to a range, through any alias and by anyone: guest code, native
// leaves, handlers or plugins. Call it before reading the range, and give its result to Changed.
//
// It write-protects the pages. The signal shim stamps a page at its first write and lifts the protection.
func (s *Space) Watch(a Addr, size uint64) Stamp {
	// Taken first, so that a write that lifts the new protection is always later.
	now := s.Now()
	if size == 0 || !inRange(a, size) {
		return now
	}
	start, end := a&^(PageSize-1), RoundUp(a.Add(size), PageSize)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, r := range s.regions.overlapping(start, end) {
		switch r = r.clip(start, end); r.Kind {
		case Reserved:
		case Direct:
			for _, alias := range s.windowsOn(r.Physical, r.Size) {
				native.Watch(uint64(alias.Start), alias.Size)
			}
		default:
			native.Watch(uint64(r.Start), r.Size)
		}
	}
	return now
}

// Changed reports whether any page of a range may have been written, remapped or unmapped since Watch returned a stamp.
func (s *Space) Changed(a Addr, size uint64, since Stamp) bool {
	if s.Now() == since || size == 0 {
		return false
	}
	if !inRange(a, size) {
		return true
	}
	for _, entry := range s.tables.of(a, size) {
		if entry == 0 || Stamp(atomic.LoadUint32(&s.tables.stamps[entry>>native.FlagBits])) > since {
			return true
		}
	}
	return false
}

// MarkChanged records a write that went through Backing, for the other watchers of the range.
func (s *Space) MarkChanged(a Addr, size uint64) {
	if size != 0 && inRange(a, size) {
		s.tables.stamp(a, size, ^uint32(0))
	}
}

// stamp records a write to the pages of a range whose entries have any bit of mask.
func (t *tables) stamp(a Addr, size uint64, mask uint32) {
	var now uint32
	for _, entry := range t.of(a, size) {
		if entry&mask != 0 {
			if now == 0 {
				now = t.clock.Add(1)
			}
			atomic.StoreUint32(&t.stamps[entry>>native.FlagBits], now)
		}
	}
	if now != 0 {
		t.clock.Add(1) // for a watcher that looked in between
	}
}
