package loader

import (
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
	if err := f.checkImage(image); err != nil {
		return err
	}
	const chunk = 4 << 20
	type piece struct {
		segment *segment
		offset  int64
	}
	var pieces []piece
	for i := range f.loads {
		s := &f.loads[i]
		for offset := int64(0); s.Prot != 0 && offset < s.contents.Size(); offset += chunk {
			pieces = append(pieces, piece{s, offset})
		}
	}
	errs := make([]error, len(pieces))
	parallel(len(pieces), f.Size/chunk, func(i int) {
		s, offset := pieces[i].segment, pieces[i].offset
		to := image[s.Addr:][offset:min(offset+chunk, s.contents.Size())]
		prefault(to)
		if n, err := s.contents.ReadAt(to, offset); n < len(to) {
			errs[i] = err
		}
	})
	for _, err := range errs {
		if errors.Is(err, io.EOF) {
			err = errors.New("truncated since it was opened")
		}
		if err != nil {
			return fileError(f.Path, err)
		}
	}
	return nil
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
