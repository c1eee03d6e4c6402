package plan

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

const (
	// MaxTargets is the most distinct targets that one jump may have.
	MaxTargets = 1024
	// maxOpenRows is how far a table of unknown size is followed.
	maxOpenRows = 1 << 16
	// jumpReach is how far an entry of a table of offsets may lead.
	jumpReach = 1 << 20
)

// Table is a table of code addresses or descriptors in guest memory. Its values are static.
type Table struct {
	First ir.Value // the address of the first entry
	// Size is the number of bytes from there. Without one, the table ends at the
	// first entry that does not lead to mapped memory.
	Size   ir.Value
	Stride uint32
	// Origin, if there is one, is what the entries are 32-bit offsets from.
	Origin ir.Value
	// Hop, if there is one, makes the entries pointers, and is what to add to them.
	Hop ir.Value
}

// extent is a table as one dispatch has it.
type extent struct {
	first, size, origin uint64
	version             uint64
}

type table struct {
	first, size, origin Slot
	stride              uint64
	targets             []uint64 // sorted
	checked             atomic.Pointer[extent]
}

// Targets returns the distinct addresses in a table, sorted, and makes the plan
// refuse a table with any others.
func (b *Builder) Targets(t Table) []uint64 {
	if targets, ok := b.targets[t]; ok {
		return targets
	}
	made := &table{first: b.slot(t.First), size: b.slot(t.Size), origin: b.slot(t.Origin), stride: uint64(t.Stride)}
	e := made.extent(b.work, b.memory)
	made.targets = made.scan(e, b.memory)
	made.checked.Store(&e)
	b.plan.tables, b.targets[t] = append(b.plan.tables, made), made.targets
	return made.targets
}

func (t *table) extent(work []uint64, memory abi.Memory) extent {
	e := extent{first: work[t.first], size: work[t.size], origin: work[t.origin]}
	if t.size == 0 {
		e.size = maxOpenRows * t.stride
	}
	if m, ok := memory.(abi.VersionedMemory); ok {
		e.version = m.Version(e.first, e.size)
	}
	return e
}

// holds reports whether the table still has no targets but those that were compiled.
func (t *table) holds(work []uint64, memory abi.Memory) bool {
	e := t.extent(work, memory)
	if last := t.checked.Load(); e.version != 0 && last != nil && e == *last {
		return true
	}
	for _, target := range t.scan(e, memory) {
		if _, ok := slices.BinarySearch(t.targets, target); !ok {
			return false
		}
	}
	checked := e
	t.checked.Store(&checked)
	return true
}

func (t *table) scan(e extent, memory abi.Memory) []uint64 {
	const batchBytes = 16 << 10
	entryBytes, rows := uint64(8), uint64(1)
	if t.origin != 0 {
		entryBytes = 4
	}
	if t.size != 0 {
		rows = max(batchBytes/t.stride, 1)
	}
	found := map[uint64]bool{}
	var recent [256]uint64 // spares most rows the map
	words, probe := make([]uint32, (rows-1)*t.stride/4+2), make([]uint32, 1)
	for at := uint64(0); at+entryBytes <= e.size && len(found) <= MaxTargets; at += rows * t.stride {
		batch := words[:min((rows-1)*t.stride+entryBytes, e.size-at)/4]
		if !memory.Read(e.first+at, batch) {
			break
		}
		for i := uint64(0); 4*i+entryBytes <= 4*uint64(len(batch)); i += t.stride / 4 {
			target := e.origin + uint64(int32(batch[i]))
			if t.origin == 0 {
				target = uint64(batch[i]) | uint64(batch[i+1])<<32
			}
			seen := &recent[target*0x9e3779b97f4a7c15>>56]
			if target != 0 && *seen == target {
				continue
			}
			near := t.origin == 0 || target-e.origin+jumpReach < 2*jumpReach
			if found[target] || target%4 == 0 && target != 0 && near && memory.Read(target, probe) {
				found[target], *seen = true, target
			} else if t.size == 0 {
				return slices.Sorted(maps.Keys(found))
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
