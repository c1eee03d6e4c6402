package libc

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/heap"
)

var mspaceExports = slices.Concat(
	[]export{
		framework.Func4("sceLibcMspaceCreate", (*libc).createMspace, framework.Partial("the flags are ignored: every mspace is thread-safe")),
		framework.Func1("sceLibcMspaceDestroy", (*libc).destroyMspace, full),
		framework.Func2("sceLibcMspaceMalloc", (*libc).mspaceMalloc, full),
		framework.Func3("sceLibcMspaceCalloc", (*libc).mspaceCalloc, full),
		framework.Func3("sceLibcMspaceRealloc", (*libc).mspaceRealloc, full),
		framework.Func4("sceLibcMspaceReallocalign", (*libc).mspaceReallocAligned, full),
		framework.Func4("sceLibcMspacePosixMemalign", (*libc).mspacePosixMemalign, full),
		framework.Func2("sceLibcMspaceFree", (*libc).mspaceFree, full),
		framework.Func1("sceLibcMspaceMallocUsableSize", (*libc).mspaceUsableSize, full),
		framework.Func1("sceLibcMspaceIsHeapEmpty", (*libc).mspaceIsEmpty, full),
	},
	named(framework.Func3("sceLibcMspaceMemalign", (*libc).mspaceMemalign, full), "sceLibcMspaceAlignedAlloc"),
	named(framework.Func2("sceLibcMspaceMallocStats", (*libc).mspaceStats, full), "sceLibcMspaceMallocStatsFast"),
)

// An mspace is a heap in the title's own memory. Its handle is the start of that memory.
type mspace struct {
	*heap.Arena
	capacity uint64
}

type mspaceHandle addr

func (c *libc) mspace(t *thread, h mspaceHandle) *mspace {
	return c.mspaces.get(t, addr(h), "an mspace")
}

func (c *libc) createMspace(t *thread, _ cString, base addr, capacity uint64, _ uint32) mspaceHandle {
	// No block starts at the base, so an mspace made inside another's block has a handle of its own.
	const header = heap.MinAlign
	if _, ok := t.Memory().Readable(base, capacity); !ok || capacity < 2*header {
		return 0
	}
	c.mspaces.add(base, &mspace{heap.NewArena(uint64(base)+header, capacity-header), capacity})
	return mspaceHandle(base)
}

func (c *libc) destroyMspace(t *thread, h mspaceHandle) int32 {
	c.mspace(t, h)
	c.mspaces.remove(addr(h))
	return 0
}

func (c *libc) mspaceMalloc(t *thread, h mspaceHandle, size uint64) addr {
	return c.mspaceMemalign(t, h, 0, size)
}

func (c *libc) mspaceMemalign(t *thread, h mspaceHandle, align, size uint64) addr {
	return allocateIn(t, c.mspace(t, h), size, align)
}

func (c *libc) mspacePosixMemalign(t *thread, h mspaceHandle, out framework.Ptr[addr], align, size uint64) framework.Errno {
	return posixMemalignIn(t, c.mspace(t, h), out, align, size)
}

func (c *libc) mspaceCalloc(t *thread, h mspaceHandle, count, size uint64) addr {
	block := c.mspaceMalloc(t, h, product(count, size))
	if block != 0 {
		clear(t.Writable(block, count*size))
	}
	return block
}

func (c *libc) mspaceRealloc(t *thread, h mspaceHandle, block addr, size uint64) addr {
	return c.mspaceReallocAligned(t, h, block, 0, size)
}

// mspaceReallocAligned takes its last two arguments in the opposite order to reallocalign.
func (c *libc) mspaceReallocAligned(t *thread, h mspaceHandle, block addr, align, size uint64) addr {
	return reallocateIn(t, c.mspace(t, h), block, size, align)
}

func (c *libc) mspaceFree(t *thread, h mspaceHandle, block addr) int32 {
	freeIn(t, c.mspace(t, h), block)
	return 0
}

func (c *libc) mspaceUsableSize(t *thread, block addr) uint64 {
	for _, m := range c.mspaces.values() {
		if size := m.Size(uint64(block)); size > 0 {
			return size
		}
	}
	return c.usableSize(t, block)
}

func (c *libc) mspaceIsEmpty(t *thread, h mspaceHandle) bool {
	now, _ := c.mspace(t, h).Usage()
	return now == 0
}

func (c *libc) mspaceStats(t *thread, h mspaceHandle, out framework.Ptr[managedSize]) framework.Errno {
	m := c.mspace(t, h)
	now, peak := m.Usage()
	return storeStats(t, out, m.capacity, now, peak)
}
