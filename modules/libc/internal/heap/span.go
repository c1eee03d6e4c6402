package heap

import (
	"fmt"
	"math/bits"
	"sync"
)

// A span is cut into blocks of one class. Its pool's lock guards free, available and index.
type span struct {
	base, size uint64
	class      int
	blocks     int
	pool       *pool

	free      []uint64 // a bit for each block
	available int
	index     int // in pool.open, while available > 0
}

// A pool has the spans of one class for some of the threads.
type pool struct {
	mu   sync.Mutex
	open []*span // those with a free block
}

func (p *pool) add(s *span) {
	s.index = len(p.open)
	p.open = append(p.open, s)
}

func (p *pool) remove(s *span) {
	last := p.open[len(p.open)-1]
	p.open[s.index], last.index = last, s.index
	p.open = p.open[:len(p.open)-1]
}

// grow adds a span, and reports whether there was room for one.
func (p *pool) grow(h *Heap, class int) bool {
	base, _ := h.allocateExtent(spanSize, spanSize)
	if base == 0 {
		return false
	}
	size := classSizes[class]
	blocks := int(spanSize / size)
	s := &span{base: base, size: size, class: class, blocks: blocks, pool: p, available: blocks}
	s.free = make([]uint64, (blocks+63)/64)
	for i := range s.free {
		s.free[i] = 1<<min(blocks-64*i, 64) - 1
	}
	h.setSpan(base, s, class)
	p.add(s)
	return true
}

// take puts free blocks in batch and returns how many: 0 only if the heap is full.
func (p *pool) take(h *Heap, class int, batch []uint64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) == 0 && !p.grow(h, class) {
		return 0
	}
	n := 0
	for n < len(batch) && len(p.open) > 0 {
		s := p.open[len(p.open)-1]
		for word := 0; n < len(batch) && s.available > 0; {
			if s.free[word] == 0 {
				word++
				continue
			}
			batch[n] = s.base + uint64(64*word+bits.TrailingZeros64(s.free[word]))*s.size
			s.free[word] &= s.free[word] - 1
			s.available--
			n++
		}
		if s.available == 0 {
			p.remove(s)
		}
	}
	return n
}

// give returns blocks to their spans. It finds the double frees that a damaged mark hid.
func (h *Heap) give(blocks []uint64) error {
	for len(blocks) > 0 {
		n := 0
		if s := h.spanOf(blocks[0]); s != nil {
			n = s.pool.give(h, blocks)
		}
		if n == 0 {
			return fmt.Errorf("an earlier free of %#x was wrong: %w", blocks[0], ErrDoubleFree)
		}
		blocks = blocks[n:]
	}
	return nil
}

// give takes blocks back up to the first that is another pool's or is free, and returns how many.
func (p *pool) give(h *Heap, blocks []uint64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n, block := range blocks {
		s := h.spanOf(block)
		if s == nil || s.pool != p {
			return n
		}
		i := int(uint32(block-s.base) / uint32(s.size))
		if i >= s.blocks || s.free[i/64]&(1<<(i%64)) != 0 {
			return n
		}
		s.free[i/64] |= 1 << (i % 64)
		if s.available++; s.available == 1 {
			p.add(s)
		}
		// The last span stays, or a block that comes and goes would make and break it each time.
		if s.available == s.blocks && len(p.open) > 1 {
			p.remove(s)
			h.setSpan(s.base, nil, 0)
			h.freeExtent(s.base)
		}
	}
	return len(blocks)
}
