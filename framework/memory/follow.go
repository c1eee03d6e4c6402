package memory

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// mirror is another process's address space, mapped here a range at a time as it is used.
// Every access consults the shared page table, so later maps and unmaps need no message.
type mirror struct {
	backing *backing
	mu      sync.Mutex
	shown   []uint32 // by guest page: the backing page that this process maps there
}

// follower is one user's view of a mirror.
type follower struct {
	*mirror
	// written is what Flush must report, if this follower is flushed.
	written []span
	flushed bool
}

type span struct {
	start Addr
	size  uint64
}

// Follow returns a view of the Space whose File this is, in a process that has no Space of its own.
func Follow(file *os.File) (*View, error) {
	if _, _, err := native.Reserved(); err != nil {
		return nil, err
	}
	b, err := openBacking(file)
	if err != nil {
		return nil, err
	}
	shown, err := sparseEntries()
	if err != nil {
		return nil, err
	}
	return &View{tables: b.tables(), follower: &follower{mirror: &mirror{backing: b, shown: shown}}}, nil
}

// Fork returns a followed view for one goroutine, which must Flush before others can rely on its writes.
func (v *View) Fork() *View {
	return &View{tables: v.tables, follower: &follower{mirror: v.follower.mirror, flushed: true}}
}

// Flush tells watchers about the writes made through a forked view, which raise no fault in their process.
func (v *View) Flush() {
	f := v.follower
	for _, s := range f.written {
		v.tables.stamp(s.start, s.size, native.Watched)
	}
	f.written = f.written[:0]
}

func (f *follower) follow(a Addr, size uint64, write bool) bool {
	t := f.backing.tables()
	for i, entry := range t.of(a, size) {
		page := a/PageSize + Addr(i)
		if atomic.LoadUint32(&f.shown[page]) != entry>>native.FlagBits && !f.show(page, a.Add(size)) {
			return false
		}
	}
	switch s := (span{a, size}); {
	case !write:
	case !f.flushed:
		t.stamp(a, size, native.Watched)
	case len(f.written) == 0 || f.written[len(f.written)-1] != s:
		f.written = append(f.written, s)
	}
	return true
}

// show maps a page, and those after it up to end that continue its backing.
func (m *mirror) show(page, end Addr) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.backing.tables().of(page*PageSize, uint64(end-page*PageSize))
	first, count := entries[0]>>native.FlagBits, 1
	for count < len(entries) && entries[count]>>native.FlagBits == first+uint32(count) {
		count++
	}
	if first == 0 || m.backing.show(page*PageSize, uint64(count)*PageSize, uint64(first)*PageSize) != nil {
		return false
	}
	for i := range count {
		atomic.StoreUint32(&m.shown[page+Addr(i)], first+uint32(i))
	}
	return true
}
