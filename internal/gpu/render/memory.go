package render

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/resource"
)

// guestMemory is the abi.VersionedMemory of draws and dispatches: memory as the GPU would see it.
type guestMemory struct {
	space *memory.Space
	cache *resource.Cache
	// transfers counts the command processor's writes, any of which may be to code.
	transfers uint64
	tables    []watchedTable
	versions  uint64
	// asked counts the calls of Version.
	asked uint64
}

// watchedTable is a table of call targets. Its version is 0 once the GPU may have written to it.
type watchedTable struct {
	address, size, mapped uint64
	version               uint64
	stamp                 memory.Stamp
	generation            memory.Generation
}

const (
	// A smaller table is cheaper to read again than to watch.
	minWatchedBytes  = 4 << 10
	maxWatchedTables = 64
)

func (m *guestMemory) Read(address uint64, words []uint32) bool {
	if page := m.cache.Settled().From(address); len(page) >= 4*len(words) && page != nil {
		copy(pm4.Bytes(words), page)
		return true
	}
	return address < uint64(memory.Limit) && m.cache.Read(gpu.Address(address), pm4.Bytes(words)) == nil
}

func (m *guestMemory) Version(address, size uint64) uint64 {
	if m.asked++; size < minWatchedBytes || address >= uint64(memory.Limit) {
		return 0
	}
	t, at := m.table(address, size), memory.Addr(address)
	grown := t.mapped < size && t.generation != m.space.Generation()
	if t.version != 0 && !grown && !m.space.Changed(at, t.mapped, t.stamp) {
		return t.version
	}
	t.generation, t.mapped = m.space.Generation(), m.mapped(address, size)
	m.versions++
	t.version, t.stamp = m.versions, m.space.Watch(at, t.mapped)
	return t.version
}

// mapped returns how much of a range is mapped, from its start.
func (m *guestMemory) mapped(address, size uint64) (n uint64) {
	for n < size {
		piece, _ := m.space.Backing(memory.Addr(address+n), size-n)
		if len(piece) == 0 {
			break
		}
		n += uint64(len(piece))
	}
	return n
}

func (m *guestMemory) table(address, size uint64) *watchedTable {
	for i := range m.tables {
		if t := &m.tables[i]; t.address == address && t.size == size {
			return t
		}
	}
	if len(m.tables) == maxWatchedTables {
		m.tables = m.tables[1:]
	}
	m.tables = append(m.tables, watchedTable{address: address, size: size})
	return &m.tables[len(m.tables)-1]
}

// written notes a write by the GPU, which watching does not see.
func (m *guestMemory) written(address, size uint64) {
	for i := range m.tables {
		if t := &m.tables[i]; address < t.address+t.mapped && t.address < address+size {
			t.version = 0
		}
	}
}

func (m *guestMemory) transferred(to gpu.Address, size uint32) {
	m.transfers++
	m.written(uint64(to), uint64(size))
}

// snapshot is an abi.Memory for any goroutine. It copies what it reads, so that a title that is
// still writing its code cannot give a compilation two versions of it.
type snapshot struct {
	space  *memory.Space
	pieces map[uint64][]uint32
}

func newSnapshot(space *memory.Space) snapshot { return snapshot{space, map[uint64][]uint32{}} }

func (s snapshot) Read(address uint64, words []uint32) bool {
	const pieceBytes = 1 << 10
	for len(words) > 0 {
		start := address &^ (pieceBytes - 1)
		piece, ok := s.pieces[start]
		if !ok {
			data, _ := s.space.Backing(memory.Addr(start), pieceBytes)
			if len(data) < pieceBytes {
				return false
			}
			piece = make([]uint32, pieceBytes/4)
			copy(pm4.Bytes(piece), data)
			s.pieces[start] = piece
		}
		n := copy(words, piece[(address-start)/4:])
		address, words = address+4*uint64(n), words[n:]
	}
	return true
}
