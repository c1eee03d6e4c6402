package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// settled spares a draw its searches, for memory in which the GPU has nothing newer to show.
type settled struct {
	// pages is where draws read their constants and descriptors, and buffers is what they bound for reading.
	pages   [32]settledPage
	buffers [16]struct {
		key  bufferKey
		span stream.Span
	}
	// era changes whenever the GPU gets more to write, or a mapping or a block changes.
	era uint64
}

type settledPage struct {
	number, era uint64
	bytes       []byte
}

// bufferKey is all that the result of Buffer depends on.
type bufferKey struct {
	address    gpu.Address
	era        uint64
	serial     stream.Serial
	size       uint32
	stamp      memory.Stamp
	generation memory.Generation
}

func (c *Cache) bufferKey(address gpu.Address, size uint32) bufferKey {
	return bufferKey{address, c.settled.era, c.Stream.Serial(), size, c.Memory.Now(), c.Memory.Generation()}
}

// Settled returns the rest of the page at an address if Read has found it settled, and else nothing.
func (c *Cache) Settled(at gpu.Address) []byte {
	number := uint64(at / memory.PageSize)
	p := &c.settled.pages[number%uint64(len(c.settled.pages))]
	if p.number != number || p.era != c.settled.era || p.bytes == nil || c.generation != c.Memory.Generation() {
		return nil
	}
	return p.bytes[at%memory.PageSize:]
}

func (c *Cache) noteSettled(at gpu.Address) {
	page := extentOf(at, 1).rounded(memory.PageSize)
	if !c.writing(page) && len(c.owned.in(page)) == 0 {
		number := page.lo / memory.PageSize
		bytes, _ := c.Memory.Backing(page.addr(), page.size())
		c.settled.pages[number%uint64(len(c.settled.pages))] = settledPage{number, c.settled.era, bytes}
	}
}
