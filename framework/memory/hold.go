package memory

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// holders serves the requests for held pages, on a goroutine of its own. They come by a mailbox in
// the tables, since that is all that the signal shim and plugins can reach.
type holders struct {
	mu      sync.Mutex
	recalls map[*func(Addr)]bool
	closing atomic.Bool
	served  sync.WaitGroup
}

// AddHolder registers a device that may Hold memory. When anyone touches a held page, recall is called
// with its address on another goroutine, and puts the page's content in place through Backing.
// It may Release more than that page.
func (s *Space) AddHolder(recall func(Addr)) (remove func()) {
	h := &s.holders
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recalls == nil {
		h.recalls = map[*func(Addr)]bool{}
		h.served.Go(s.serveRecalls)
	}
	h.recalls[&recall] = true
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.recalls, &recall)
	}
}

func (s *Space) serveRecalls() {
	h := &s.holders
	for {
		page := Addr(s.tables.mailbox.Take())
		if h.closing.Load() {
			return
		}
		if !s.Held(page, PageSize) {
			continue
		}
		h.mu.Lock()
		recalls := slices.Collect(maps.Keys(h.recalls))
		h.mu.Unlock()
		releases := s.tables.mailbox.Releases()
		for _, recall := range recalls {
			(*recall)(page)
		}
		// If a holder has released anything, this page may be held anew by now. Whoever wants it asks again.
		if s.tables.mailbox.Releases() == releases {
			s.Release(page, PageSize)
		}
	}
}

func (s *Space) stopRecalls() {
	s.holders.closing.Store(true)
	s.tables.mailbox.Post(PageSize)
	s.holders.served.Wait()
}

// Hold makes whole pages wait for their holder whenever anyone reads or writes them, other than through
// Backing. It reports false for memory that cannot be held: code, Caliban's own, or what has an alias.
func (s *Space) Hold(a Addr, size uint64) bool {
	if !s.valid(a, size) {
		return false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	refused := func(r Region) bool { return r.Kind.ours() || r.Prot&Execute != 0 }
	return !slices.ContainsFunc(s.regions.overlapping(a, a.Add(size)), refused) && !s.aliased(a, a.Add(size)) && native.Hold(uint64(a), size) == nil
}

// Aliased reports whether any of a range's memory has another address too.
func (s *Space) Aliased(a Addr, size uint64) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return a < a.Add(size) && s.aliased(a, a.Add(size))
}

// aliased searches once for each run of contiguous physical memory, which may have thousands of regions.
func (s *Space) aliased(start, end Addr) bool {
	var runs []Region
	for _, r := range s.regions.overlapping(start, end) {
		if r = r.clip(start, end); r.Kind != Direct {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Physical+runs[last].Size == r.Physical {
			runs[last].Size += r.Size
		} else {
			runs = append(runs, r)
		}
	}
	return slices.ContainsFunc(runs, func(run Region) bool {
		var shown uint64
		for _, window := range s.windowsOn(run.Physical, run.Size) {
			shown += window.Size
		}
		return shown > run.Size
	})
}

// Release undoes Hold for the pages that a range touches.
func (s *Space) Release(a Addr, size uint64) {
	if size != 0 && inRange(a, size) {
		native.Release(uint64(a), size)
	}
}

// Held reports whether all the pages that a range touches are held.
func (s *Space) Held(a Addr, size uint64) bool {
	return inRange(a, size) && !slices.ContainsFunc(s.tables.of(a, size), func(entry uint32) bool { return entry&native.Held == 0 })
}

// Recall returns once no page of a range is held. Call it before using Backing on a title's behalf.
func (v *View) Recall(a Addr, size uint64) {
	if size == 0 || !inRange(a, size) {
		return
	}
	entries := v.tables.of(a, size)
	for i := range entries {
		for atomic.LoadUint32(&entries[i])&native.Held != 0 {
			v.tables.mailbox.Ask(uint64(a) + uint64(i)*PageSize)
		}
	}
}

// recallDirect recalls the physical memory in a range, whose content outlives its mapping.
func (s *Space) recallDirect(a Addr, size uint64) {
	for _, r := range s.Regions(a, a.Add(size)) {
		if r.Kind == Direct {
			s.Recall(r.Start, r.Size)
		}
	}
}

// recallPhysical recalls physical memory, wherever it is mapped.
func (s *Space) recallPhysical(offset, size uint64) {
	s.mu.RLock()
	windows := s.windowsOn(offset, size)
	s.mu.RUnlock()
	for _, r := range windows {
		s.Recall(r.Start, r.Size)
	}
}
