package framework

import "github.com/caliban-hle/caliban/framework/memory"

// DirectMemory is the service by which other modules draw on the title's pool of direct memory.
type DirectMemory interface {
	// Allocate is sceKernelAllocateDirectMemory. It returns an offset in the pool.
	Allocate(searchStart, searchEnd int64, size, align uint64) (uint64, Errno)
	// Map shows allocated memory at an address, in place of whatever the title has there.
	Map(a Addr, size, offset uint64, memoryType int32, prot memory.Prot) Errno
	// Unmap takes a range's memory away, and leaves its addresses reserved.
	Unmap(a Addr, size uint64) Errno
}
