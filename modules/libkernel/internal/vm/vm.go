// Package vm is the part of libkernel that manages a title's memory: direct, flexible and pooled
// memory, and the mappings that show them.
//
// Error codes that no console recording covers are those that shadPS4 and KytyPS5 agree on.
package vm

import (
	"fmt"
	"sync"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func init() {
	full := framework.Full
	copied := framework.Partial("a file is copied in when it is mapped, and a shared mapping is copied back by msync, munmap and exit")
	aperture := framework.Partial("the GPU does not treat an aperture's unmapped pages specially")
	abi.Register(construct,
		abi.Rows[*module]{
			framework.Provides(func(m *module) framework.DirectMemory { return service{m} }),
			framework.Func0("getpagesize", (*module).pageSize, full),
			framework.Func0("sceKernelGetDirectMemorySize", (*module).directSize, full),
			framework.Func0("sceKernelEnableDmemAliasing", (*module).enableAliasing, full),
			framework.Func7("sceKernelMapNamedDirectMemory", (*module).mapNamedDirect, full),
			framework.Func7("sceKernelMapDirectMemory2", (*module).mapTypedDirect, full),
			framework.Func7("sceKernelMmap", (*module).kernelMmap, copied),
		},
		abi.Func6("sceKernelAllocateDirectMemory", (*module).allocate, full),
		abi.Func4("sceKernelAllocateMainDirectMemory", (*module).allocateMain, full),
		abi.Func2("sceKernelReleaseDirectMemory", (*module).release, full),
		abi.Func2("sceKernelCheckedReleaseDirectMemory", (*module).checkedRelease, full),
		abi.Func5("sceKernelAvailableDirectMemorySize", (*module).availableDirect, full),
		abi.Func4("sceKernelDirectMemoryQuery", (*module).directQuery, full),
		abi.Func4("sceKernelGetDirectMemoryType", (*module).directType, full),
		abi.Func6("sceKernelMapDirectMemory", (*module).mapDirect, full),

		abi.Func4("sceKernelMapFlexibleMemory", (*module).mapFlexible, full),
		abi.Func5("sceKernelMapNamedFlexibleMemory sceKernelMapNamedFlexibleMemoryInternal", (*module).mapNamedFlexible, full),
		abi.Func1("sceKernelAvailableFlexibleMemorySize", (*module).availableFlexible, full),
		abi.Func1("sceKernelConfiguredFlexibleMemorySize", (*module).configuredFlexible, full),
		abi.Func4("sceKernelReserveVirtualRange", (*module).reserve, full),
		abi.Func6("mmap", (*module).mmap, copied),
		abi.Func3("sceKernelMsync msync", (*module).msync, full),
		abi.Func2("sceKernelMunmap munmap sceKernelReleaseFlexibleMemory", (*module).munmap, full),
		abi.Func3("sceKernelMprotect mprotect", (*module).mprotect, full),
		abi.Func4("sceKernelMtypeprotect", (*module).mtypeprotect, full),
		abi.Func3("madvise", (*module).madvise, full),
		abi.Func2("sceKernelMlock mlock munlock", (*module).mlock, framework.Partial("the host may still swap the pages out")),
		abi.Func3("sceKernelBatchMap", (*module).batchMap, full),
		abi.Func4("sceKernelBatchMap2", (*module).batchMap2, full),

		abi.Func4("sceKernelVirtualQuery", (*module).virtualQuery, full),
		abi.Func4("sceKernelQueryMemoryProtection", (*module).queryProtection, full),
		abi.Func3("sceKernelSetVirtualRangeName", (*module).setName, full),
		abi.Func3("sceKernelSetPrtAperture", (*module).setAperture, aperture),
		abi.Func3("sceKernelGetPrtAperture", (*module).getAperture, full),

		abi.Func5("sceKernelMemoryPoolExpand", (*module).poolExpand, full),
		abi.Func5("sceKernelMemoryPoolReserve", (*module).poolReserve, full),
		abi.Func4("sceKernelMemoryPoolCommit", (*module).poolCommit, full),
		abi.Func2("sceKernelMemoryPoolDecommit", (*module).poolDecommit, full),
		abi.Func3("sceKernelMemoryPoolBatch", (*module).poolBatch, framework.Partial("the move operation stops the title")),
		abi.Func2("sceKernelMemoryPoolGetBlockStats", (*module).poolStats, framework.Partial("every block counts as flushed, none as cached")),
	)
}

// Options are libkernel's profile keys for memory.
type Options struct {
	DirectMiB   uint64 `toml:"direct_memory_mib" doc:"The size of the pool of direct memory. The host gives only the pages that are used."`
	FlexibleMiB uint64 `toml:"flexible_memory_mib" doc:"How much flexible and anonymous memory a title may map at once."`
}

// The direct size is what a PS5 reported to a native program. The flexible size is the default that shadPS4 has.
var options = framework.RegisterOptions("libkernel", func() Options { return Options{DirectMiB: 12408, FlexibleMiB: 448} })

const (
	page = memory.PageSize
	mib  = 1 << 20
)

type module struct {
	log   *zerolog.Logger
	space *memory.Space
	fs    *vfs.FS

	mu       sync.Mutex
	physical physical
	flexible budget
	pool     budget
	files    []fileView
	// seams are the addresses across which queries must not join regions.
	seams     map[framework.Addr]bool
	apertures [3]aperture
}

type budget struct{ total, used uint64 }

func (b budget) left() uint64 { return b.total - b.used }

func construct(h framework.Host) (*module, error) {
	o, err := options.Get(h)
	if err != nil {
		return nil, err
	}
	const most = memory.MaxPhysical / mib
	if o.DirectMiB == 0 || o.DirectMiB > most || o.FlexibleMiB > most {
		return nil, fmt.Errorf("direct_memory_mib must be from 1 to %d, and flexible_memory_mib at most that", most)
	}
	m := &module{
		log: h.Log(), physical: newPhysical(o.DirectMiB * mib), flexible: budget{total: o.FlexibleMiB * mib},
		seams: map[framework.Addr]bool{},
	}
	if m.space, err = framework.Need[*memory.Space](h); err != nil {
		return nil, err
	}
	m.fs, err = framework.Need[*vfs.FS](h)
	return m, err
}

// Close writes shared mappings back to their files.
func (m *module) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.dropFiles(span{0, uint64(memory.Limit)}); e != 0 {
		return fmt.Errorf("writing a mapped file: %v", e)
	}
	return nil
}

func (m *module) pageSize(*framework.Thread) int32 { return page }

// locked runs one change or query, so that the space and this module's records always agree.
func (m *module) locked(f func() framework.Errno) abi.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	return abi.Status(f())
}

// span is a range of addresses or of physical memory.
type span struct{ start, end uint64 }

func (s span) size() uint64         { return s.end - s.start }
func (s span) addr() framework.Addr { return framework.Addr(s.start) }

// within returns the part of s inside another span, which is empty if they do not overlap.
func (s span) within(other span) span {
	start := max(s.start, other.start)
	return span{start, max(start, min(s.end, other.end))}
}

func spanOf(r memory.Region) span { return span{uint64(r.Start), uint64(r.End())} }

// pagesOf returns the whole pages that a range touches.
func pagesOf(a framework.Addr, size uint64) (span, bool) {
	ok := a < memory.Limit && size <= uint64(memory.Limit-a)
	return span{uint64(a) &^ (page - 1), memory.RoundUp(uint64(a)+size, page)}, ok
}

func (m *module) regions(s span) []memory.Region {
	return m.space.Regions(s.addr(), framework.Addr(s.end))
}

// covered reports whether regions leave no gap in the span that they were clipped to.
func covered(regions []memory.Region, s span) bool {
	var total uint64
	for _, r := range regions {
		total += r.Size
	}
	return total == s.size()
}

func isAlignment(align uint64) bool { return align&(align-1) == 0 }

// checkOutput vets an output that the title must give, before the call has any effect.
func checkOutput[T any](t *framework.Thread, out framework.Ptr[T]) framework.Errno {
	if out == 0 {
		return framework.EINVAL
	}
	return faultUnless(out.At(t) != nil)
}

// storeIf writes an output that the title may leave out.
func storeIf[T any](t *framework.Thread, out framework.Ptr[T], value T) bool {
	return out == 0 || out.Store(t, value)
}

func faultUnless(ok bool) framework.Errno {
	if !ok {
		return framework.EFAULT
	}
	return 0
}
