package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Copy lays the segments into image, which must be zeroed and hold at least f.Size bytes. It does
// not touch the pages that stay zero.
func (f *File) Copy(image []byte) error {
	_, err := f.copy(image)
	return err
}

// copy also returns what checksums would, at little cost.
func (f *File) copy(image []byte) (sums []uint32, err error) {
	if err := f.checkImage(image); err != nil {
		return nil, err
	}
	for _, s := range f.loads {
		if s.Prot == 0 {
			continue
		}
		own, err := fill(image[s.Addr:s.stored().End()], s.contents)
		if errors.Is(err, io.EOF) {
			err = errors.New("truncated since it was opened")
		}
		if err != nil {
			return nil, fileError(f.Path, err)
		}
		sums = append(sums, own...)
	}
	return sums, nil
}

// chunkSize is small enough to stay in the processor's cache from the kernel's zeroing to the checksum.
const chunkSize = 256 << 10

func chunksIn(memory []byte) int { return (len(memory) + chunkSize - 1) / chunkSize }

// eachChunk uses every core if there is much memory.
func eachChunk(memory []byte, do func(i int, chunk []byte)) {
	const chunksPerHelper = 8
	n := chunksIn(memory)
	parallel(n, uint64(n/chunksPerHelper), func(i int) { do(i, memory[i*chunkSize:min((i+1)*chunkSize, len(memory))]) })
}

// fill reads into fresh memory, and returns the checksum of each chunk.
func fill(memory []byte, from io.ReaderAt) ([]uint32, error) {
	sums, errs := make([]uint32, chunksIn(memory)), make([]error, chunksIn(memory))
	eachChunk(memory, func(i int, chunk []byte) {
		prefault(chunk)
		if n, err := from.ReadAt(chunk, int64(i*chunkSize)); n < len(chunk) {
			errs[i] = err
		}
		sums[i] = checksum(chunk)
	})
	return sums, cmp.Or(errs...)
}

func (f *File) checkImage(image []byte) error {
	if uint64(len(image)) < f.Size {
		return fileError(f.Path, fmt.Errorf("its image needs %d bytes, but was given %d", f.Size, len(image)))
	}
	return nil
}

// parallel calls do for each of 0 to n-1, on the caller's goroutine and up to helpers more.
func parallel(n int, helpers uint64, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var group sync.WaitGroup
	for range min(helpers, uint64(runtime.NumCPU()-1)) {
		group.Go(work)
	}
	work()
	group.Wait()
}

// Protections returns the permissions of the finished image, as whole pages that cover all of it in
// order. A page that two segments share gets the permissions of both, and a hole gets none. Code is
// readable even if the file says execute-only, since it holds jump tables.
func (f *File) Protections() []Region {
	edges := []uint64{0, f.Size}
	for _, s := range f.Segments {
		edges = append(edges, s.Addr&^(PageSize-1), alignUp(s.Addr, PageSize), s.End()&^(PageSize-1), alignUp(s.End(), PageSize))
	}
	for _, r := range f.relro {
		for _, edge := range []uint64{r.Addr, r.End()} {
			edge = min(edge, f.Size)
			edges = append(edges, edge&^(PageSize-1), alignUp(edge, PageSize))
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var regions []Region
	for i, start := range edges[:len(edges)-1] {
		size, prot := edges[i+1]-start, f.pageProt(start)
		if last := len(regions) - 1; last >= 0 && regions[last].Prot == prot {
			regions[last].Size += size
		} else {
			regions = append(regions, Region{Range{start, size}, prot})
		}
	}
	return regions
}

func (f *File) pageProt(page uint64) (prot Prot) {
	for _, s := range f.Segments {
		start, end := max(s.Addr, page), min(s.End(), page+PageSize)
		if start >= end {
			continue
		}
		if slices.ContainsFunc(f.relro, func(r Range) bool { return r.holds(start, end-start) }) {
			s.Prot &^= ProtWrite
		}
		prot |= s.Prot | ProtRead
	}
	return prot
}
