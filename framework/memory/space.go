package memory

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// Why a change to the address space is refused.
var (
	ErrInvalid   = errors.New("the range is empty, misaligned or outside the guest's addresses")
	ErrNoRoom    = errors.New("no free range of that size")
	ErrOccupied  = errors.New("the range is already in use")
	ErrNotMapped = errors.New("part of the range is not mapped")
)

// Where mappings go when nobody names an address. Titles map at fixed addresses from titleBase up, so
// Caliban's own regions keep to a window, and go above the titles' usual range only when it is full.
const (
	titleBase    Addr = 0x2_0000_0000
	ownBase      Addr = 0x7_0000_0000
	ownLimit     Addr = 0xF_0000_0000
	beyondOwn    Addr = 0x10_0000_0000
	overflowBase Addr = 0xA0_0000_0000
)

// Space is the guest's address space. An OS process has one at a time.
type Space struct {
	View
	backing     *backing
	bottom, top Addr
	heap        heap
	holders     holders

	mu      sync.RWMutex
	regions regions
}

var inUse atomic.Bool

// New returns an empty address space.
func New() (*Space, error) {
	bottom, top, err := native.Reserved()
	if err != nil {
		return nil, err
	}
	if inUse.Swap(true) {
		return nil, errors.New("guest memory is in use: an OS process runs one guest at a time")
	}
	b, err := newBacking()
	if err != nil {
		inUse.Store(false)
		return nil, err
	}
	t := b.tables()
	s := &Space{View: View{tables: t}, backing: b, bottom: Addr(bottom), top: Addr(top)}
	return s, native.Attach(int(b.file.Fd()), unsafe.Pointer(&t.entries), unsafe.Pointer(&t.stamps), unsafe.Pointer(&t.clock), &t.mailbox)
}

// Close unmaps everything. Nothing may use the space or its slices afterwards.
func (s *Space) Close() error {
	defer inUse.Store(false)
	s.stopRecalls()
	return errors.Join(native.Attach(-1, nil, nil, nil, nil), s.backing.close())
}

// File returns the file behind the space, for Follow in another process.
func (s *Space) File() *os.File { return s.backing.file }

// Placement says how Map treats a region's Start.
type Placement struct {
	// Fixed maps exactly at Start, replacing the title's own mappings there. Otherwise Start is where the search begins.
	Fixed bool
	// Keep makes a fixed mapping fail on anything but free or reserved addresses.
	Keep bool
	// Align is a power of two. It is at least PageSize.
	Align uint64
}

// Map adds a region and returns its address. Memory other than Direct starts as zeros.
func (s *Space) Map(r Region, how Placement) (Addr, error) {
	align := max(how.Align, PageSize)
	if r.Size == 0 || r.Size%PageSize != 0 || align&(align-1) != 0 || r.Kind == Direct && !isPhysical(r.Physical, r.Size) {
		return 0, ErrInvalid
	}
	if how.Fixed && !how.Keep && s.valid(r.Start, r.Size) {
		s.recallDirect(r.Start, r.Size)
	}
	start, err := s.place(r, how, align)
	// Only now can nobody hold the memory again at its other addresses.
	if err == nil && r.Kind == Direct {
		s.recallPhysical(r.Physical, r.Size)
	}
	return start, err
}

func (s *Space) place(r Region, how Placement, align uint64) (Addr, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if how.Fixed {
		err = s.clear(r, how.Keep)
	} else {
		r.Start, err = s.find(r, align)
	}
	if err == nil && r.Kind != Reserved {
		err = native.Map(uint64(r.Start), r.Size, r.backing(), r.Prot.flags())
	}
	if err != nil {
		return 0, err
	}
	s.regions = slices.Insert(s.regions, s.regions.after(r.Start), r)
	s.tables.remap(r)
	return r.Start, nil
}

func isPhysical(offset, size uint64) bool {
	return (offset|size)%PageSize == 0 && offset < MaxPhysical && size <= MaxPhysical-offset
}

func (s *Space) valid(a Addr, size uint64) bool {
	return size != 0 && (uint64(a)|size)%PageSize == 0 && a >= s.bottom && a < s.top && size <= uint64(s.top-a)
}

func (s *Space) find(r Region, align uint64) (Addr, error) {
	if r.Size > uint64(s.top) || align > uint64(s.top) || r.Start > s.top {
		return 0, ErrNoRoom
	}
	windows := [][2]Addr{{max(r.Start, titleBase), ownBase}, {max(r.Start, beyondOwn), s.top}}
	switch {
	case r.Kind.ours() && r.Start == 0:
		windows = [][2]Addr{{ownBase, ownLimit}, {overflowBase, s.top}}
	case r.Start >= s.bottom:
		windows = [][2]Addr{{r.Start, s.top}}
	}
	for _, w := range windows {
		if a, ok := s.regions.gap(w[0], w[1], r.Size, align); ok {
			return a, nil
		}
	}
	return 0, ErrNoRoom
}

// clear makes room for a fixed mapping.
func (s *Space) clear(r Region, keep bool) error {
	if !s.valid(r.Start, r.Size) {
		return ErrInvalid
	}
	for _, old := range s.regions.overlapping(r.Start, r.End()) {
		if old.Kind.ours() || keep && old.Kind != Reserved {
			return ErrOccupied
		}
	}
	return s.unmap(r.Start, r.End())
}

// Unmap removes whatever is in a range. Private memory is lost; physical memory keeps its contents.
func (s *Space) Unmap(a Addr, size uint64) error {
	if !s.valid(a, size) {
		return ErrInvalid
	}
	s.recallDirect(a, size)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unmap(a, a.Add(size))
}

func (s *Space) unmap(start, end Addr) error {
	first, last := s.regions.isolate(start, end)
	var err error
	for _, r := range s.regions[first:last] {
		s.tables.remap(r)
		if r.Kind != Reserved {
			err = errors.Join(err, native.Unmap(uint64(r.Start), r.Size))
		}
		if r.Kind != Reserved && r.Kind != Direct {
			err = errors.Join(err, s.backing.discard(r.backing(), r.Size))
		}
	}
	s.regions = slices.Delete(s.regions, first, last)
	return err
}

// Protect changes the protection of a range with no gaps in it.
func (s *Space) Protect(a Addr, size uint64, prot Prot) error {
	return s.update(a, size, func(r *Region) error {
		if r.Kind == Reserved {
			return nil
		}
		r.Prot = prot
		return native.Protect(uint64(r.Start), r.Size, prot.flags())
	})
}

// SetName names a range with no gaps in it.
func (s *Space) SetName(a Addr, size uint64, name string) error {
	return s.update(a, size, func(r *Region) error { r.Name = name; return nil })
}

// SetType records the memory type of a range with no gaps in it.
func (s *Space) SetType(a Addr, size uint64, memoryType int32) error {
	return s.update(a, size, func(r *Region) error { r.Type = memoryType; return nil })
}

func (s *Space) update(a Addr, size uint64, change func(*Region) error) error {
	if !s.valid(a, size) {
		return ErrInvalid
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.regions.covers(a, a.Add(size)) {
		return ErrNotMapped
	}
	first, last := s.regions.isolate(a, a.Add(size))
	for i := first; i < last; i++ {
		if err := change(&s.regions[i]); err != nil {
			return err
		}
	}
	return nil
}

// Next returns the region that holds an address or, failing that, the first above it.
func (s *Space) Next(a Addr) (Region, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if i := s.regions.after(a); i < len(s.regions) {
		return s.regions[i], true
	}
	return Region{}, false
}

// Regions returns the parts of regions that lie from start up to end.
func (s *Space) Regions(start, end Addr) []Region {
	if start >= end {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var parts []Region
	for _, r := range s.regions.overlapping(start, end) {
		parts = append(parts, r.clip(start, end))
	}
	return parts
}

// windowsOn returns the parts of Direct regions that show a range of physical memory.
func (s *Space) windowsOn(offset, size uint64) []Region {
	var parts []Region
	for _, r := range s.regions {
		if r.Kind == Direct && r.Physical < offset+size && offset < r.Physical+r.Size {
			start := r.Start.Add(max(offset, r.Physical) - r.Physical)
			parts = append(parts, r.clip(start, r.Start.Add(offset+size-r.Physical)))
		}
	}
	return parts
}

// ReleasePhysical unmaps every window on a range of physical memory, and zeroes it for its next owner.
func (s *Space) ReleasePhysical(offset, size uint64) error {
	if size == 0 || !isPhysical(offset, size) {
		return ErrInvalid
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, r := range s.windowsOn(offset, size) {
		err = errors.Join(err, s.unmap(r.Start, r.End()))
	}
	return errors.Join(err, s.backing.discard(physicalOffset+offset, size))
}

// Discard zeroes whole pages of writable memory and gives them back to the host. They stay mapped.
func (s *Space) Discard(a Addr, size uint64) error {
	if !s.valid(a, size) {
		return ErrInvalid
	}
	if _, ok := s.Writable(a, size); !ok {
		return ErrNotMapped
	}
	var err error
	parts := s.Regions(a, a.Add(size))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range parts {
		err = errors.Join(err, s.backing.discard(r.backing(), r.Size))
		s.tables.remap(r)
	}
	return err
}

// Offset identifies a byte of memory, whichever address it is reached by.
type Offset uint64

// Backing returns the memory behind an address whatever its protection, as the GPU or a debugger
// sees it. The slice ends at size, or sooner where the backing stops being contiguous; it is empty
// if nothing is mapped. Its host address is stable, and writes through it are not recorded as changes.
func (s *Space) Backing(a Addr, size uint64) ([]byte, Offset) {
	if a >= Limit || size == 0 {
		return nil, 0
	}
	entries := s.tables.of(a, min(size, uint64(Limit-a)))
	if entries[0] == 0 {
		return nil, 0
	}
	first := backingOffset(entries[0])
	start, end := first+uint64(a%PageSize), first
	for _, entry := range entries {
		if backingOffset(entry) != end {
			break
		}
		end += PageSize
	}
	end = start + min(size, end-start)
	return s.backing.all[start:end:end], Offset(start)
}
