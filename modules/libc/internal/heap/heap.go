// Package heap is malloc's allocator over guest memory.
//
// Small blocks are cut from spans of one size class and pass through a cache
// for each thread, which native code uses without a lock (cache.h). Larger ones
// are extents. No record lives in guest memory, so a title that overruns a block
// cannot derail the allocator.
package heap

/*
#include <stdlib.h>
#include "cache.h"
*/
import "C"

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	// MinAlign is the alignment of every block. The console's compiler counts on it for AVX stores.
	MinAlign = 32

	spanSize      = 1 << C.HEAP_SPAN_SHIFT
	spanCount     = 1 << (C.HEAP_ADDRESS_BITS - C.HEAP_SPAN_SHIFT)
	spanGroupSize = 4096
	classCount    = C.HEAP_CLASSES
	maxSmall      = C.HEAP_MAX_SMALL
	pageSize      = 16 << 10
	shardCount    = 16
	// growth is the least that is mapped at a time.
	growth = 64 << 20
	// capacity is all of a console's memory. A title that asks for more expects to be refused.
	capacity = 16 << 30
	// cachedBytes bounds what a thread keeps of one class.
	cachedBytes = 128 << 10
	// dirtyLimit is how much freed memory is kept for reuse before it goes back to the system.
	dirtyLimit = 32 << 20
)

// What is wrong with a pointer that was given back.
var (
	ErrNotABlock  = errors.New("it is not the start of an allocated block")
	ErrDoubleFree = errors.New("it is already free")
)

// classSizes is the inverse of heap_class in cache.h.
var classSizes = func() (sizes [classCount]uint64) {
	step := uint64(MinAlign)
	for class := 1; class < classCount; class++ {
		if sizes[class-1] == 8*step {
			step *= 2
		}
		sizes[class] = sizes[class-1] + step
	}
	return sizes
}()

// classFor returns the first class that has the size and the alignment, or 0.
func classFor(size, align uint64) int {
	if size > maxSmall || align > maxSmall {
		return 0
	}
	class, _ := slices.BinarySearch(classSizes[:], max(size, align))
	for classSizes[class]%align != 0 {
		class++
	}
	return class
}

// System is where a heap's memory comes from.
type System interface {
	// Map returns zeroed, writable memory below 2^40, or 0. The size is a multiple of the alignment.
	Map(size, align uint64) uint64
	// Discard zeroes a range and gives its pages back to the host.
	Discard(addr, size uint64)
}

// A Heap is safe for concurrent use, each thread through its own Cache.
type Heap struct {
	system    System
	key       uint64
	spanClass []uint8 // in C's memory
	spans     [spanCount / spanGroupSize]atomic.Pointer[spanGroup]
	pools     [shardCount][classCount]pool

	mu      sync.Mutex
	extents *Extents
	caches  int
	idle    []*Cache
}

type spanGroup [spanGroupSize]atomic.Pointer[span]

// New returns an empty heap.
func New(system System) *Heap {
	return &Heap{
		system: system, key: rand.Uint64() | 1<<63,
		spanClass: unsafe.Slice((*uint8)(C.calloc(spanCount, 1)), spanCount),
		extents:   NewExtents(0, 0, pageSize),
	}
}

// Usage returns the bytes held by spans and large blocks, now and at the peak.
func (h *Heap) Usage() (now, peak uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.extents.Usage()
}

func (h *Heap) allocateExtent(size, align uint64) (addr uint64, dirty interval) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if size > capacity || align > capacity || h.extents.inUse+size > capacity {
		return 0, interval{}
	}
	if addr, dirty = h.extents.allocate(size, align); addr != 0 {
		return addr, dirty
	}
	more := roundUp(max(size, 1), max(align, growth))
	if base := h.system.Map(more, max(align, spanSize)); base != 0 {
		h.extents.add(interval{base, base + more})
	}
	return h.extents.allocate(size, align)
}

func (h *Heap) freeExtent(addr uint64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.trim()
	return h.extents.Free(addr)
}

func (h *Heap) trim() {
	if h.extents.dirty > dirtyLimit {
		h.extents.purge(h.system.Discard)
	}
}

// spanOf returns the span that holds addr, or nil.
func (h *Heap) spanOf(addr uint64) *span {
	if n := addr / spanSize; n < spanCount {
		if group := h.spans[n/spanGroupSize].Load(); group != nil {
			return group[n%spanGroupSize].Load()
		}
	}
	return nil
}

// setSpan records what is at base: a span and its class, or nil and 0.
func (h *Heap) setSpan(base uint64, s *span, class int) {
	n := base / spanSize
	group := &h.spans[n/spanGroupSize]
	if group.Load() == nil {
		group.CompareAndSwap(nil, new(spanGroup))
	}
	group.Load()[n%spanGroupSize].Store(s)
	h.spanClass[n] = uint8(class)
}

// A Cache is one thread's way into the heap.
type Cache struct {
	heap   *Heap
	pools  *[classCount]pool
	native *C.struct_heap_cache
}

// Acquire returns a cache for a new thread.
func (h *Heap) Acquire() *Cache {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.idle) - 1; n >= 0 {
		c := h.idle[n]
		h.idle = h.idle[:n]
		return c
	}
	native := (*C.struct_heap_cache)(C.calloc(1, C.sizeof_struct_heap_cache))
	native.key, native.span_class = C.uint64_t(h.key), (*C.uint8_t)(&h.spanClass[0])
	for class := 1; class < classCount; class++ {
		size, bin := classSizes[class], &native.bins[class]
		bin.capacity = C.uint32_t(min(cachedBytes/size, C.HEAP_SLOTS))
		bin.size, bin.last = C.uint32_t(size), C.uint32_t((spanSize/size-1)*size)
		bin.inverse = C.uint64_t(math.MaxUint64/size + 1)
	}
	c := &Cache{heap: h, pools: &h.pools[h.caches%shardCount], native: native}
	h.caches++
	return c
}

// Release empties the cache of a thread that has ended, and keeps it for another.
func (c *Cache) Release() error {
	var err error
	for class := range c.native.bins {
		bin := &c.native.bins[class]
		err = errors.Join(err, c.drain(bin, int(bin.count)))
	}
	c.heap.mu.Lock()
	defer c.heap.mu.Unlock()
	c.heap.idle = append(c.heap.idle, c)
	return err
}

// Native returns the address of the cache's struct heap_cache.
func (c *Cache) Native() uint64 { return uint64(uintptr(unsafe.Pointer(c.native))) }

func slots(bin *C.struct_heap_bin) []uint64 {
	return unsafe.Slice((*uint64)(&bin.slots[0]), len(bin.slots))
}

func memory(addr, size uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(uintptr(addr))), size)
}

// mark is the word that tells a free block from one in use.
func mark(block uint64) *uint64 { return (*uint64)(unsafe.Pointer(uintptr(block + 8))) }

// Allocate returns a block, or 0 if the heap is full. The alignment is a power of two.
func (c *Cache) Allocate(size, align uint64) uint64 {
	class := classFor(size, align)
	if class == 0 {
		addr, _ := c.heap.allocateExtent(size, align)
		return addr
	}
	bin := &c.native.bins[class]
	if bin.count == 0 {
		batch := slots(bin)[:(bin.capacity+1)/2]
		batch = batch[:c.pools[class].take(c.heap, class, batch)]
		if len(batch) == 0 {
			return 0
		}
		slices.Reverse(batch) // so that blocks leave in ascending order
		for _, block := range batch {
			*mark(block) = block ^ c.heap.key
		}
		bin.count = C.uint32_t(len(batch))
	}
	bin.count--
	block := slots(bin)[bin.count]
	*mark(block) = 0
	return block
}

// AllocateZeroed is Allocate for calloc. It leaves fresh pages untouched.
func (c *Cache) AllocateZeroed(size uint64) uint64 {
	if size > maxSmall {
		addr, dirty := c.heap.allocateExtent(size, MinAlign)
		clear(memory(dirty.start, dirty.size()))
		return addr
	}
	addr := c.Allocate(size, MinAlign)
	if addr != 0 {
		clear(memory(addr, size))
	}
	return addr
}

// check tells whether addr is a block of s that is in use, as far as its mark shows.
func (c *Cache) check(s *span, addr uint64) error {
	switch offset := addr - s.base; {
	case offset%s.size != 0 || offset/s.size >= uint64(s.blocks):
		return ErrNotABlock
	case *mark(addr) == addr^c.heap.key:
		return ErrDoubleFree
	}
	return nil
}

// Free frees a block that any thread allocated.
func (c *Cache) Free(addr uint64) error {
	s := c.heap.spanOf(addr)
	if s == nil {
		if !c.heap.freeExtent(addr) {
			return ErrNotABlock
		}
		return nil
	}
	if err := c.check(s, addr); err != nil {
		return err
	}
	bin := &c.native.bins[s.class]
	if bin.count == bin.capacity {
		if err := c.drain(bin, int(bin.count+1)/2); err != nil {
			return err
		}
	}
	*mark(addr) = addr ^ c.heap.key
	slots(bin)[bin.count] = addr
	bin.count++
	return nil
}

// drain returns a bin's n oldest blocks to their spans.
func (c *Cache) drain(bin *C.struct_heap_bin, n int) error {
	cached := slots(bin)[:bin.count]
	err := c.heap.give(cached[:n])
	bin.count = C.uint32_t(copy(cached, cached[n:]))
	return err
}

// Size returns the usable size of a block.
func (c *Cache) Size(addr uint64) (uint64, error) {
	if s := c.heap.spanOf(addr); s != nil {
		return s.size, c.check(s, addr)
	}
	c.heap.mu.Lock()
	defer c.heap.mu.Unlock()
	if size := c.heap.extents.Size(addr); size > 0 {
		return size, nil
	}
	return 0, ErrNotABlock
}

// resize tries to give a block of that usable size another size without moving it.
func (h *Heap) resize(addr, usable, size uint64) bool {
	if h.spanOf(addr) != nil {
		return size <= usable && max(size, MinAlign) > usable/2
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.trim()
	return size > maxSmall && h.extents.Resize(addr, size)
}

// Reallocate resizes a block, moving it if it must. It returns 0, and keeps the block, if the heap is full.
func (c *Cache) Reallocate(addr, size, align uint64) (uint64, error) {
	usable, err := c.Size(addr)
	if err != nil {
		return 0, err
	}
	if addr%align == 0 && c.heap.resize(addr, usable, size) {
		return addr, nil
	}
	moved := c.Allocate(size, align)
	if moved == 0 {
		return 0, nil
	}
	copy(memory(moved, size), memory(addr, usable))
	return moved, c.Free(addr)
}
