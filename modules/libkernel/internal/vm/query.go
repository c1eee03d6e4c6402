package vm

import (
	"cmp"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// virtualInfo is what sceKernelVirtualQuery writes. shadPS4 and KytyPS5 agree on it.
type virtualInfo struct {
	Start, End framework.Addr
	Offset     uint64
	Prot       memory.Prot
	Type       memoryType
	Flags      regionFlags
	Name       [maxName]byte
	_          [7]byte
}

type regionFlags uint8

const (
	isFlexible regionFlags = 1 << iota
	isDirect
	isStack
	isPooled
	isCommitted
)

var flagsOfKind = map[memory.Kind]regionFlags{
	memory.Flexible: isFlexible | isCommitted,
	memory.Direct:   isDirect | isCommitted,
	memory.Pooled:   isPooled | isCommitted,
	memory.Image:    isFlexible | isCommitted,
	memory.Stack:    isStack | isCommitted,
	memory.System:   isFlexible | isCommitted,
}

// continues reports whether a console would have made one mapping of two regions.
func (m *module) continues(low, high memory.Region) bool {
	return low.End() == high.Start && !m.seams[high.Start] && !isCalibans(low) &&
		low.Kind == high.Kind && low.Prot == high.Prot && low.Type == high.Type && low.Name == high.Name &&
		(low.Kind != memory.Direct || low.Physical+low.Size == high.Physical)
}

// regionAt returns the mapping that holds an address or, with findNext, the first above it.
func (m *module) regionAt(a framework.Addr, flags int32) (memory.Region, bool) {
	r, ok := m.space.Next(a)
	if !ok || r.Start > a && flags&findNext == 0 {
		return r, false
	}
	for low, ok := m.space.Next(r.Start - 1); ok && m.continues(low, r); low, ok = m.space.Next(r.Start - 1) {
		low.Size += r.Size
		r = low
	}
	for high, ok := m.space.Next(r.End()); ok && m.continues(r, high); high, ok = m.space.Next(r.End()) {
		r.Size += high.Size
	}
	return r, true
}

func (m *module) virtualQuery(t *framework.Thread, a framework.Addr, flags int32, out framework.Ptr[virtualInfo], room uint64) abi.Result {
	return m.locked(func() framework.Errno {
		r, ok := m.regionAt(a, flags)
		if !ok {
			return framework.EACCES
		}
		info := virtualInfo{Start: r.Start, End: r.End(), Offset: r.Physical, Prot: r.Prot, Type: memoryType(r.Type), Flags: flagsOfKind[r.Kind]}
		if isPoolReservation(r) {
			info.Type, info.Flags = 0, isPooled
		}
		copy(info.Name[:maxName-1], r.Name)
		return storeSized(t, out, room, info)
	})
}

func (m *module) queryProtection(t *framework.Thread, a framework.Addr, start, end framework.Ptr[framework.Addr], prot framework.Ptr[memory.Prot]) abi.Result {
	return m.locked(func() framework.Errno {
		r, ok := m.regionAt(a, 0)
		if !ok {
			return framework.EACCES
		}
		return faultUnless(storeIf(t, start, r.Start) && storeIf(t, end, r.End()) && storeIf(t, prot, r.Prot))
	})
}

func (m *module) setName(t *framework.Thread, a framework.Addr, size uint64, name framework.CString) abi.Result {
	return m.locked(func() framework.Errno {
		text, e := loadName(t, name)
		if e != 0 {
			return e
		}
		s, ok := pagesOf(a, size)
		if !ok {
			return framework.EINVAL
		}
		for _, r := range m.regions(s) {
			e = cmp.Or(e, m.errno(m.space.SetName(r.Start, r.Size, text)))
		}
		return e
	})
}

// aperture is a range of addresses for partially resident textures.
type aperture struct {
	start framework.Addr
	size  uint64
}

func (m *module) setAperture(_ *framework.Thread, index uint32, start framework.Addr, size uint64) abi.Result {
	const lowest, highest = 0x0F_0000_0000, 0xFC_0000_0000 // KytyPS5's limits
	return m.locked(func() framework.Errno {
		inRange := start >= lowest && start <= highest && size <= uint64(highest-start)
		if int(index) >= len(m.apertures) || (uint64(start)|size)%page != 0 || size != 0 && !inRange {
			return framework.EINVAL
		}
		m.apertures[index] = aperture{start, size}
		return 0
	})
}

func (m *module) getAperture(t *framework.Thread, index uint32, start framework.Ptr[framework.Addr], size framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno {
		if int(index) >= len(m.apertures) {
			return framework.EINVAL
		}
		return faultUnless(start.Store(t, m.apertures[index].start) && size.Store(t, m.apertures[index].size))
	})
}
