package libc

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libc/internal/heap"
)

var noBadAlloc = framework.Partial("failure stops the title instead of throwing bad_alloc")

var mallocExports = slices.Concat(
	[]export{
		framework.Func1("malloc", (*libc).malloc, full).FastPath(fastMalloc),
		framework.Func2("calloc", (*libc).calloc, full).FastPath(fastCalloc),
		framework.Func2("realloc", (*libc).realloc, full).FastPath(fastRealloc),
		framework.Func2("reallocf", (*libc).reallocOrFree, full),
		framework.Func3("reallocalign", (*libc).reallocAligned, full),
		framework.Func3("posix_memalign", (*libc).posixMemalign, full),
		framework.Func1("malloc_usable_size", (*libc).usableSize, full),
		framework.Func1("malloc_stats_fast", (*libc).mallocStats, framework.Partial("small blocks count by the span")),
		framework.Proc1("sceLibcHeapGetTraceInfo", (*libc).traceInfo, framework.Partial("no heap is entered in the tables")),
		framework.Proc3("sceLibcInternalHeapErrorReportForGame", (*libc).reportHeapError, framework.Partial("the heap's name is left out")),
	},
	named(framework.Func2("memalign", (*libc).memalign, full), "aligned_alloc"),

	// C++'s operators: _Znw is new and _Zna new[]; _Zdl is delete and _Zda delete[].
	named(framework.Func1("_Znwm", (*libc).operatorNew, noBadAlloc).FastPath(fastMalloc), "_Znam"),
	named(framework.Func2("_ZnwmSt11align_val_t", (*libc).alignedNew, noBadAlloc), "_ZnamSt11align_val_t"),
	named(framework.Func1("_ZnwmRKSt9nothrow_t", (*libc).malloc, full).FastPath(fastMalloc), "_ZnamRKSt9nothrow_t"),
	named(framework.Func2("_ZnwmSt11align_val_tRKSt9nothrow_t", (*libc).alignedNewNoThrow, full), "_ZnamSt11align_val_tRKSt9nothrow_t"),
	named(framework.Proc1("free", (*libc).free, full).FastPath(fastFree),
		"_ZdlPv", "_ZdlPvm", "_ZdlPvRKSt9nothrow_t", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t",
		"_ZdaPv", "_ZdaPvm", "_ZdaPvRKSt9nothrow_t", "_ZdaPvSt11align_val_t", "_ZdaPvmSt11align_val_t"),
)

// mainHeap is malloc's heap, and the heap.System under it.
type mainHeap struct {
	*heap.Heap
	host        framework.Host
	space       *memory.Space
	cacheOffset uint64
	mapped      atomic.Uint64
}

func (m *mainHeap) init(h framework.Host, threads framework.Threads) (err error) {
	m.Heap, m.host = heap.New(m), h
	if m.cacheOffset, err = threads.Reserve(sizeOf[addr]()); err != nil {
		return err
	}
	setCacheOffset(m.cacheOffset)
	return need(h, &m.space)
}

func (m *mainHeap) Map(size, align uint64) uint64 {
	region := memory.Region{Size: size, Kind: memory.System, Prot: memory.Read | memory.Write, Name: "libc heap"}
	start, err := m.space.Map(region, memory.Placement{Align: align})
	if err != nil {
		m.host.Log().Warn().Err(err).Uint64("bytes", size).Msg("the heap cannot grow")
		return 0
	}
	m.mapped.Add(size)
	return uint64(start)
}

func (m *mainHeap) Discard(start, size uint64) {
	if err := m.space.Discard(addr(start), size); err != nil {
		m.host.Stop(fmt.Errorf("return freed heap memory at %#x: %w", start, err))
	}
}

// cache returns the thread's way into the heap, and opens the native fast path to it.
func (c *libc) cache(t *thread) *heap.Cache {
	local := c.local.Of(t)
	if local.cache == nil {
		native := framework.Ptr[uint64](t.TCB().Add(c.heap.cacheOffset))
		local.cache = c.heap.Acquire()
		native.Set(t, local.cache.Native())
		c.threads.OnExit(t, func() {
			native.Set(t, 0)
			err := local.cache.Release()
			if local.cache = nil; err != nil {
				t.Crash("%v", err)
			}
		})
	}
	return local.cache
}

// allocator is malloc's heap or an mspace.
type allocator interface {
	Allocate(size, align uint64) uint64
	Reallocate(block, size, align uint64) (uint64, error)
	Free(block uint64) error
}

// alignment rounds up to a power of two, as the console does. The highest cannot be had.
func alignment(align uint64) uint64 {
	return 1 << min(bits.Len64(max(align, heap.MinAlign)-1), 63)
}

func orNoMemory(t *thread, block uint64) addr {
	if block == 0 {
		t.SetErrno(framework.ENOMEM)
	}
	return addr(block)
}

func allocateIn(t *thread, from allocator, size, align uint64) addr {
	return orNoMemory(t, from.Allocate(size, alignment(align)))
}

// reallocateIn keeps a block when the size is 0, as the console does.
func reallocateIn(t *thread, from allocator, block addr, size, align uint64) addr {
	if block == 0 {
		return allocateIn(t, from, size, align)
	}
	moved, err := from.Reallocate(uint64(block), size, alignment(align))
	if err != nil {
		t.Crash("cannot resize %v: %v", block, err)
	}
	return orNoMemory(t, moved)
}

func freeIn(t *thread, from allocator, block addr) {
	if block == 0 {
		return
	}
	if err := from.Free(uint64(block)); err != nil {
		t.Crash("cannot free %v: %v", block, err)
	}
}

func posixMemalignIn(t *thread, from allocator, out framework.Ptr[addr], align, size uint64) framework.Errno {
	if bits.OnesCount64(align) != 1 || align < sizeOf[addr]() {
		return framework.EINVAL
	}
	block := from.Allocate(size, alignment(align))
	if block == 0 {
		return framework.ENOMEM
	}
	out.Set(t, addr(block))
	return 0
}

// product gives a size that nothing can have if count * size overflows.
func product(count, size uint64) uint64 {
	if high, low := bits.Mul64(count, size); high == 0 {
		return low
	}
	return unlimited
}

func (c *libc) malloc(t *thread, size uint64) addr { return c.memalign(t, 0, size) }

func (c *libc) memalign(t *thread, align, size uint64) addr {
	return allocateIn(t, c.cache(t), size, align)
}

func (c *libc) posixMemalign(t *thread, out framework.Ptr[addr], align, size uint64) framework.Errno {
	return posixMemalignIn(t, c.cache(t), out, align, size)
}

func (c *libc) calloc(t *thread, count, size uint64) addr {
	return orNoMemory(t, c.cache(t).AllocateZeroed(product(count, size)))
}

func (c *libc) realloc(t *thread, block addr, size uint64) addr {
	return c.reallocAligned(t, block, size, 0)
}

func (c *libc) reallocAligned(t *thread, block addr, size, align uint64) addr {
	return reallocateIn(t, c.cache(t), block, size, align)
}

func (c *libc) reallocOrFree(t *thread, block addr, size uint64) addr {
	moved := c.realloc(t, block, size)
	if moved == 0 {
		c.free(t, block)
	}
	return moved
}

func (c *libc) free(t *thread, block addr) { freeIn(t, c.cache(t), block) }

func (c *libc) usableSize(t *thread, block addr) uint64 {
	size, err := c.cache(t).Size(uint64(block))
	if err != nil && block != 0 {
		t.Crash("cannot measure %v: %v", block, err)
	}
	return size
}

func (c *libc) operatorNew(t *thread, size uint64) addr { return c.alignedNew(t, size, 0) }

func (c *libc) alignedNew(t *thread, size, align uint64) addr {
	block := c.memalign(t, align, size)
	if block == 0 {
		t.Unsupported("throwing bad_alloc, for want of %d bytes", size)
	}
	return block
}

func (c *libc) alignedNewNoThrow(t *thread, size, align uint64) addr {
	return c.memalign(t, align, size)
}

func (c *libc) mallocStats(t *thread, out framework.Ptr[managedSize]) framework.Errno {
	now, peak := c.heap.Usage()
	return storeStats(t, out, c.heap.mapped.Load(), now, peak)
}

func storeStats(t *thread, out framework.Ptr[managedSize], system, now, peak uint64) framework.Errno {
	stats := out.At(t)
	if stats == nil || uint64(stats.Size) < sizeOf[managedSize]() {
		return framework.EINVAL
	}
	stats.NowSystem, stats.PeakSystem, stats.NowInUse, stats.PeakInUse = system, system, now, peak
	return 0
}

// traceInfo gives a title's own libc.prx somewhere to list its heaps.
func (c *libc) traceInfo(t *thread, out framework.Ptr[traceInfo]) {
	info := &writable[traceInfo](t, out.Addr(), 1)[0]
	info.IDMask, info.Table = addressOf(&c.globals.traceMask), addressOf(&c.globals.traceTable)
}

// reportHeapError prints the first line of the console's report, and returns as that does.
func (c *libc) reportHeapError(t *thread, space, block addr, code uint32) {
	c.host.Log().Error().Stringer("heap", space).Stringer("block", block).Uint32("code", code).Msg("the title found its heap damaged")
	c.write(t, c.standard(stdout), []byte("[SceLibc] A heap error is detected.\n"))
}
