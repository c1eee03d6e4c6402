package vm

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

func (m *module) directSize(*framework.Thread) uint64 { return m.physical.size }

// enableAliasing has nothing to turn on: direct memory can always be mapped twice.
func (m *module) enableAliasing(*framework.Thread) framework.KernelError { return 0 }

func (m *module) allocate(t *framework.Thread, start, end int64, size, align uint64, kind memoryType, out framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno {
		if e := checkOutput(t, out); e != 0 {
			return e
		}
		offset, e := m.allocateDirect(start, end, size, align, kind)
		if e == 0 {
			out.Store(t, offset)
		}
		return e
	})
}

func (m *module) allocateDirect(start, end int64, size, align uint64, kind memoryType) (uint64, framework.Errno) {
	if start < 0 || end < 0 || size == 0 || size%page != 0 || !isAlignment(align) || kind < 0 {
		return 0, framework.EINVAL
	}
	offset, ok := m.physical.take(span{uint64(start), uint64(end)}, size, align, extent{kind: kind})
	if !ok {
		m.log.Debug().Uint64("size", size).Msg("out of direct memory")
		return 0, framework.EAGAIN // not ENOMEM: shadPS4 checked this against a console
	}
	return offset, 0
}

func (m *module) allocateMain(t *framework.Thread, size, align uint64, kind memoryType, out framework.Ptr[uint64]) abi.Result {
	return m.allocate(t, 0, int64(m.physical.size), size, align, kind, out)
}

func (m *module) release(_ *framework.Thread, start, size int64) abi.Result {
	return m.locked(func() framework.Errno { return m.releaseDirect(start, size, false) })
}

func (m *module) checkedRelease(_ *framework.Thread, start, size int64) abi.Result {
	return m.locked(func() framework.Errno { return m.releaseDirect(start, size, true) })
}

// releaseDirect frees what is allocated in a range, and unmaps it. checked insists that all of it is.
func (m *module) releaseDirect(start, size int64, checked bool) framework.Errno {
	if start < 0 || size < 0 || (start|size)%page != 0 {
		return framework.EINVAL
	}
	parts, whole := m.physical.overlapping(span{uint64(start), uint64(start) + uint64(size)})
	if checked && !whole {
		return framework.ENOENT
	}
	var pooled uint64
	for _, e := range parts {
		if e.pooled {
			pooled += e.size()
		}
	}
	if pooled > m.pool.left() {
		return framework.EBUSY
	}
	m.pool.total -= pooled
	for _, e := range parts {
		m.physical.free(e.span)
		if err := m.space.ReleasePhysical(e.start, e.size()); err != nil {
			return m.errno(err)
		}
	}
	return 0
}

func (m *module) availableDirect(t *framework.Thread, start, end int64, align uint64, offset, size framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno {
		if start < 0 || end < 0 || !isAlignment(align) || offset == 0 || size == 0 {
			return framework.EINVAL
		}
		var largest span
		for gap := range m.physical.gaps(span{uint64(start), uint64(end)}, align) {
			if gap.size() > largest.size() {
				largest = gap
			}
		}
		if largest.size() == 0 {
			return framework.ENOMEM
		}
		return faultUnless(offset.Store(t, largest.start) && size.Store(t, largest.size()))
	})
}

// findNext makes a query that falls in a gap describe what comes after it.
const findNext = 1

// extentAt returns the allocation that holds an offset or, with findNext, the first above it.
func (m *module) extentAt(offset uint64, flags int32) (extent, bool) {
	i := m.physical.after(offset)
	if i == len(m.physical.extents) {
		return extent{}, false
	}
	e := m.physical.extents[i]
	return e, e.start <= offset || flags == findNext
}

type directInfo struct {
	Start, End uint64
	Type       memoryType
	_          uint32
}

// storeSized writes as much of a struct as the title has room for.
func storeSized[T any](t *framework.Thread, out framework.Ptr[T], room uint64, value T) framework.Errno {
	into, ok := t.Memory().Writable(out.Addr(), min(room, uint64(unsafe.Sizeof(value))))
	copy(into, unsafe.Slice((*byte)(unsafe.Pointer(&value)), len(into)))
	return faultUnless(ok)
}

// directQuery's flags, sizes and codes are as recorded on a console.
func (m *module) directQuery(t *framework.Thread, offset uint64, flags int32, out framework.Ptr[directInfo], room uint64) abi.Result {
	return m.locked(func() framework.Errno {
		if flags&^findNext != 0 {
			return framework.EINVAL
		}
		e, ok := m.extentAt(offset, flags)
		if !ok {
			return framework.EACCES
		}
		return storeSized(t, out, room, directInfo{Start: e.start, End: e.end, Type: e.kind})
	})
}

func (m *module) directType(t *framework.Thread, offset uint64, kind framework.Ptr[memoryType], start, end framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno {
		e, ok := m.extentAt(offset, 0)
		if !ok {
			return framework.ENOENT
		}
		return faultUnless(kind.Store(t, e.kind) && start.Store(t, e.start) && end.Store(t, e.end))
	})
}

// keepType is the memory type that leaves an allocation's own in place.
const keepType memoryType = -1

func directRequest(size uint64, prot memory.Prot, flags mapFlags, offset, align uint64, kind memoryType) request {
	return request{memory.Region{Kind: memory.Direct, Size: size, Prot: prot, Physical: offset, Type: int32(kind)}, flags, align}
}

func (m *module) mapDirect(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, prot memory.Prot, flags mapFlags, offset, align uint64) abi.Result {
	return abi.Status(m.mapAt(t, at, directRequest(size, prot, flags, offset, align, keepType)))
}

func (m *module) mapTypedDirect(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, kind memoryType, prot memory.Prot, flags mapFlags, offset, align uint64) framework.KernelError {
	return m.mapAt(t, at, directRequest(size, prot, flags, offset, align, kind)).Kernel()
}

func (m *module) mapNamedDirect(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, prot memory.Prot, flags mapFlags, offset, align uint64, name framework.CString) framework.KernelError {
	return m.mapNamed(t, at, directRequest(size, prot, flags, offset, align, keepType), name).Kernel()
}

// backing checks that a direct region's memory is allocated, and returns its type.
func (m *module) backing(r memory.Region) (memoryType, framework.Errno) {
	if r.Physical%page != 0 || int64(r.Physical) < 0 {
		return 0, framework.EINVAL
	}
	if r.Size > m.physical.size {
		return 0, framework.ENOMEM
	}
	parts, whole := m.physical.overlapping(physicalOf(r))
	for _, e := range parts {
		whole = whole && !e.pooled
	}
	if !whole {
		return 0, framework.ENOMEM
	}
	return parts[0].kind, 0
}

func physicalOf(r memory.Region) span { return span{r.Physical, r.Physical + r.Size} }
