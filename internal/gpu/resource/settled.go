package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// settled spares a draw its searches, for memory in which the GPU has nothing newer to show.
type settled struct {
	// Pages is where draws read their constants and descriptors. Its era changes whenever the GPU gets more to write, or a mapping or a block changes.
	abi.Pages
	// buffers is what they bound.
	buffers [16]settledBuffer
}

type settledBuffer struct {
	key     bufferKey
	span    stream.Span
	written bool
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
	return bufferKey{address, c.settled.Era, c.Stream.Serial(), size, c.Memory.Now(), c.Memory.Generation()}
}

// is is ==, without building the other key.
func (k *bufferKey) is(c *Cache, address gpu.Address, size uint32) bool {
	return k.address == address && k.size == size && k.era == c.settled.Era && k.serial == c.Stream.Serial() &&
		k.stamp == c.Memory.Now() && k.generation == c.Memory.Generation()
}

// differ is != for four words, without a call.
func differ(a, b *[4]uint32) bool { return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) != 0 }

// Settled returns the pages that Read has found settled. Use it within Retry, which outdates them if the mappings have changed.
func (c *Cache) Settled() *abi.Pages { return &c.settled.Pages }

func (c *Cache) noteSettled(at gpu.Address) {
	page := extentOf(at, 1).rounded(memory.PageSize)
	if !c.writing(page) && len(c.owned.in(page)) == 0 {
		if bytes, _ := c.Memory.Backing(page.addr(), page.size()); bytes != nil {
			c.settled.Add(page.lo, (*[memory.PageSize]byte)(bytes))
		}
	}
}
