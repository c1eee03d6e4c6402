package agc

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
)

// defaultsTable is what titles search for a register type's defaults.
type defaultsTable struct {
	// Blocks has, for each file, pointers into one array of all its registers.
	Blocks    [defaults.Files]framework.Ptr[registers]
	Registers [defaults.Files]uint32
	Keys      framework.Ptr[uint32]
	KeyCount  uint32
}

type tableKey struct {
	table   defaults.Table
	version uint32
	// short selects keys of two words, which the calls without a version return. The others have three.
	short bool
}

type registerList struct {
	at    registers
	count uint32
}

// place copies values to guest memory of their own.
func place[T any](a *agc, t thread, values ...T) framework.Ptr[T] {
	if len(values) == 0 {
		return 0
	}
	at, err := a.host.Alloc(uint64(len(values)) * uint64(unsafe.Sizeof(values[0])))
	if err != nil {
		t.Stop(err)
	}
	copy(writable(t, framework.Ptr[T](at), uint64(len(values))), values)
	return framework.Ptr[T](at)
}

func versionedDefaults(table defaults.Table) func(*agc, thread, uint32) addr {
	return func(a *agc, t thread, version uint32) addr {
		return a.table(t, tableKey{table, min(version, 0xff), false})
	}
}

func currentDefaults(table defaults.Table) func(*agc, thread) addr {
	return func(a *agc, t thread) addr { return a.table(t, tableKey{table, defaults.Current, true}) }
}

func (a *agc) table(t thread, key tableKey) addr {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at, built := a.tables[key]; built {
		return at
	}
	var all [defaults.Files][]gpu.Register
	var starts [defaults.Files][]int
	var keys []uint32
	blocks := defaults.Blocks(key.table, key.version)
	for _, b := range blocks {
		where := uint32(len(starts[b.File]))<<2 | uint32(b.File)
		if key.short {
			keys = append(keys, b.Key, where)
		} else {
			keys = append(keys, b.Key, where|uint32(len(b.Registers)/b.Copies<<10|b.Copies<<18), 0)
		}
		starts[b.File], all[b.File] = append(starts[b.File], len(all[b.File])), append(all[b.File], b.Registers...)
	}
	table := defaultsTable{Keys: place(a, t, keys...), KeyCount: uint32(len(blocks))}
	for file, values := range all {
		first, pointers := place(a, t, values...), []registers(nil)
		for _, start := range starts[file] {
			pointers = append(pointers, first.Index(start))
		}
		table.Blocks[file], table.Registers[file] = place(a, t, pointers...), uint32(len(values))
	}
	a.tables[key] = place(a, t, table).Addr()
	return a.tables[key]
}

func (a *agc) contextDefaults(t thread) registerList {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.contextList.at == 0 {
		var list []gpu.Register
		for offset, value := range defaults.State().Context {
			list = append(list, gpu.Register{Offset: uint32(offset), Value: value})
		}
		a.contextList = registerList{place(a, t, list...), uint32(len(list))}
	}
	return a.contextList
}
