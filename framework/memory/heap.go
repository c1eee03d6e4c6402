package memory

import (
	"math/bits"
	"sync"
)

const (
	smallestBlock = 16
	largestBlock  = PageSize // anything bigger gets a mapping of its own
	heapChunk     = 16 * PageSize
)

// heap serves modules' own objects. Its records are in Go's memory, out of a title's reach.
type heap struct {
	mu    sync.Mutex
	pools map[uint64]*pool // by block size
	sizes map[Addr]uint64
}

type pool struct {
	free      []Addr
	next, end Addr
}

// Alloc returns zeroed guest memory for a module's own use, aligned to its size rounded up to a
// power of two, or to a page.
func (s *Space) Alloc(size uint64) (Addr, error) {
	h := &s.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sizes == nil {
		h.pools, h.sizes = map[uint64]*pool{}, map[Addr]uint64{}
	}
	var a Addr
	var err error
	if size > largestBlock {
		size = RoundUp(size, PageSize)
		a, err = s.mapHeap(size)
	} else {
		size = 1 << bits.Len64(max(size, smallestBlock)-1)
		a, err = s.takeBlock(size)
	}
	if err == nil {
		h.sizes[a] = size
	}
	return a, err
}

func (s *Space) mapHeap(size uint64) (Addr, error) {
	return s.Map(Region{Size: size, Kind: System, Prot: Read | Write, Name: "caliban heap"}, Placement{})
}

func (s *Space) takeBlock(size uint64) (Addr, error) {
	p := s.heap.pools[size]
	if p == nil {
		p = &pool{}
		s.heap.pools[size] = p
	}
	if last := len(p.free) - 1; last >= 0 {
		a := p.free[last]
		p.free = p.free[:last]
		block, _ := s.Backing(a, size)
		clear(block)
		return a, nil
	}
	if p.next == p.end {
		chunk, err := s.mapHeap(heapChunk)
		if err != nil {
			return 0, err
		}
		p.next, p.end = chunk, chunk+heapChunk
	}
	p.next += Addr(size)
	return p.next - Addr(size), nil
}

// Free releases what Alloc returned. It reports false for any other address.
func (s *Space) Free(a Addr) bool {
	h := &s.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	size, ok := h.sizes[a]
	if !ok {
		return false
	}
	delete(h.sizes, a)
	if size > largestBlock {
		return s.Unmap(a, size) == nil
	}
	h.pools[size].free = append(h.pools[size].free, a)
	return true
}
