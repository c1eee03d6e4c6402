package loader

import (
	"cmp"
	"debug/elf"
	"io"
	"slices"
	"sync"
)

// A pointer is a RELATIVE relocation in a third of the room. Nearly all of a large title's are such.
type pointer struct{ at, to uint32 }

// readPointers adds a relocation table's sound pointers to f, and returns its other rows.
func (f *File) readPointers(table *io.SectionReader) ([]byte, error) {
	const batchSize, batchesPerHelper = 4096 * relaSize, 16
	n := int((table.Size() + batchSize - 1) / batchSize)
	pointers, others, errs := make([][]pointer, n), make([][]byte, n), make([]error, n)
	buffers := sync.Pool{New: func() any { return new([batchSize]byte) }}
	parallel(n, uint64(n/batchesPerHelper), func(i int) {
		buffer := buffers.Get().(*[batchSize]byte)
		defer buffers.Put(buffer)
		start := int64(i) * batchSize
		rows := buffer[:min(batchSize, table.Size()-start)]
		if _, errs[i] = io.ReadFull(io.NewSectionReader(table, start, batchSize), rows); errs[i] == nil {
			pointers[i], others[i] = f.splitPointers(rows)
		}
	})
	f.pointers = append(f.pointers, pointers...)
	return slices.Concat(others...), cmp.Or(errs...)
}

func (f *File) splitPointers(rows []byte) (pointers []pointer, others []byte) {
	pointers = make([]pointer, 0, len(rows)/relaSize)
	var current Region
	for ; len(rows) > 0; rows = rows[relaSize:] {
		r := decodeRelocation(rows)
		ok := r.kind == uint32(elf.R_X86_64_RELATIVE) && r.symbol == 0 && (r.at|r.addend)>>32 == 0
		if ok && !current.holds(r.at, 8) {
			current, ok = f.segmentAt(r.at, 8)
		}
		if ok {
			pointers = append(pointers, pointer{uint32(r.at), uint32(r.addend)})
		} else {
			others = append(others, rows[:relaSize]...)
		}
	}
	return pointers, others
}
