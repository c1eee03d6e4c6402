package vm

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// The memory pool is direct memory that the title hands over, and then commits to addresses a block at a time.
const (
	poolBlock   = 64 << 10
	poolReserve = 2 * mib
	// poolMark is the type of a Reserved region that belongs to the pool.
	poolMark = -1
)

func isPoolReservation(r memory.Region) bool { return r.Kind == memory.Reserved && r.Type == poolMark }

func poolReservation(a framework.Addr, size uint64, flags mapFlags, align uint64) request {
	return request{memory.Region{Start: a, Size: size, Kind: memory.Reserved, Type: poolMark}, flags, align}
}

func (m *module) poolExpand(t *framework.Thread, start, end int64, size, align uint64, out framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno {
		if start < 0 || end <= start || size == 0 || (size|align)%poolBlock != 0 || !isAlignment(align) {
			return framework.EINVAL
		}
		if e := checkOutput(t, out); e != 0 {
			return e
		}
		found, ok := m.physical.take(span{uint64(start), uint64(end)}, size, max(align, poolBlock), extent{pooled: true})
		if !ok {
			return framework.ENOMEM
		}
		out.Store(t, found)
		m.pool.total += size
		return 0
	})
}

func (m *module) poolReserve(t *framework.Thread, a framework.Addr, size, align uint64, flags mapFlags, out framework.Ptr[framework.Addr]) abi.Result {
	return m.locked(func() framework.Errno {
		if size%poolReserve != 0 || !isAlignment(align) {
			return framework.EINVAL
		}
		if e := checkOutput(t, out); e != 0 {
			return e
		}
		start, e := m.place(poolReservation(a, size, flags, max(align, poolReserve)))
		if e == 0 {
			out.Store(t, start)
		}
		return e
	})
}

// poolRegions returns the regions of a range of whole blocks, if the pool has reserved all of it.
func (m *module) poolRegions(a framework.Addr, size uint64) ([]memory.Region, bool) {
	s, ok := pagesOf(a, size)
	if !ok || size == 0 || (uint64(a)|size)%poolBlock != 0 {
		return nil, false
	}
	regions := m.regions(s)
	for _, r := range regions {
		ok = ok && (r.Kind == memory.Pooled || isPoolReservation(r))
	}
	return regions, ok && covered(regions, s)
}

func (m *module) poolCommit(_ *framework.Thread, a framework.Addr, size uint64, kind memoryType, prot memory.Prot) abi.Result {
	return m.locked(func() framework.Errno {
		regions, ok := m.poolRegions(a, size)
		if !ok || m.charged(regions, memory.Pooled) != 0 || prot&memory.Execute != 0 {
			return framework.EINVAL
		}
		region := memory.Region{Start: a, Size: size, Kind: memory.Pooled, Prot: prot, Type: int32(kind), Name: regions[0].Name}
		_, e := m.place(request{Region: region, flags: mapFixed})
		return e
	})
}

func (m *module) poolDecommit(_ *framework.Thread, a framework.Addr, size uint64) abi.Result {
	return m.locked(func() framework.Errno {
		regions, ok := m.poolRegions(a, size)
		if !ok {
			return framework.EINVAL
		}
		r := poolReservation(a, size, mapFixed, 0)
		r.Name = regions[0].Name
		_, e := m.place(r)
		return e
	})
}

type poolOperation uint32

const (
	poolCommit poolOperation = iota + 1
	poolDecommit
	poolProtect
	poolTypeProtect
	poolMove
)

// poolEntry has the fields that every operation but the move shares.
type poolEntry struct {
	Operation  poolOperation
	Flags      uint32
	Start      framework.Addr
	Size       uint64
	Prot, Type uint8
	_          [6]byte
}

func (m *module) poolBatch(t *framework.Thread, entries framework.Ptr[poolEntry], count int32, done framework.Ptr[int32]) abi.Result {
	return runBatch(t, entries, count, done, func(_ framework.Ptr[poolEntry], e poolEntry) abi.Result {
		switch prot, kind := memory.Prot(e.Prot), memoryType(e.Type); e.Operation {
		case poolCommit:
			return m.poolCommit(t, e.Start, e.Size, kind, prot)
		case poolDecommit:
			return m.poolDecommit(t, e.Start, e.Size)
		case poolProtect:
			return m.mprotect(t, e.Start, e.Size, prot)
		case poolTypeProtect:
			return m.mtypeprotect(t, e.Start, e.Size, kind, prot)
		case poolMove:
			t.Unsupported("moving pooled memory")
		}
		return abi.Status(framework.EINVAL)
	})
}

type blockStats struct{ AvailableFlushed, AvailableCached, AllocatedFlushed, AllocatedCached int32 }

func (m *module) poolStats(t *framework.Thread, out framework.Ptr[blockStats], room uint64) abi.Result {
	return m.locked(func() framework.Errno {
		return storeSized(t, out, room, blockStats{AvailableFlushed: int32(m.pool.left() / poolBlock), AllocatedFlushed: int32(m.pool.used / poolBlock)})
	})
}
