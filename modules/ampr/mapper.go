package ampr

import (
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

const page = memory.PageSize

// mapper is AMM: it maps pages of the direct memory that the title has given it.
type mapper struct {
	direct framework.DirectMemory

	mu sync.Mutex
	// free holds physical pages, with the next to be used last. taken holds the others, by their address.
	free  []uint64
	taken map[framework.Addr]uint64
	base  framework.Addr
}

// What direct memory is given for: to be mapped by its offset, or to be handed out by the mapper.
const (
	usageDirect = 0
	usageAuto   = 1
)

func (m *module) giveMemory(t *framework.Thread, start, end int64, size, align uint64, usage int32, out framework.Ptr[uint64]) framework.KernelError {
	if out.At(t) == nil || usage != usageDirect && usage != usageAuto {
		return framework.EINVAL.Kernel()
	}
	p := &m.mapper
	first, e := p.direct.Allocate(start, end, size, align)
	if e != 0 {
		return e.Kernel()
	}
	out.Set(t, first)
	p.mu.Lock()
	defer p.mu.Unlock()
	for at := first + size; usage == usageAuto && at > first; at -= page {
		p.free = append(p.free, at-page)
	}
	return 0
}

func (m *module) addressRanges(t *framework.Thread, start, end, multimapStart, multimapEnd framework.Ptr[framework.Addr]) {
	// AnyPS5's sizes, in a part of the space that neither titles nor Caliban's own regions come to first.
	const size, multimapSize, from = 256 << 30, 32 << 30, 0x50_0000_0000
	p := &m.mapper
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.base == 0 {
		var err error
		if p.base, err = m.space.Map(memory.Region{Start: from, Size: size + multimapSize, Name: "AMM"}, memory.Placement{Align: 1 << 30}); err != nil {
			t.Unsupported("reserving addresses for AMM: %v", err)
		}
	}
	storeIf(t, start, p.base)
	storeIf(t, end, p.base+size)
	storeIf(t, multimapStart, p.base+size)
	storeIf(t, multimapEnd, p.base+size+multimapSize)
}

func (p *mapper) execute(c command) framework.Errno {
	p.mu.Lock()
	defer p.mu.Unlock()
	a, size, memoryType, prot := c.addr(), c.size(), int32(c.operands[kind]), memory.Prot(c.operands[value])
	if e := p.direct.Unmap(a, size); e != 0 {
		return e
	}
	for at := a.Add(size); at > a && len(p.taken) > 0; at -= page {
		if physical, ok := p.taken[at-page]; ok {
			p.free = append(p.free, physical)
			delete(p.taken, at-page)
		}
	}
	switch c.op {
	case opMapDirect:
		return p.direct.Map(a, size, c.operands[offset], memoryType, prot)
	case opMap:
		return p.mapFree(a, size, memoryType, prot)
	}
	return 0
}

// mapFree maps free pages, as many at a time as are consecutive.
func (p *mapper) mapFree(a framework.Addr, size uint64, memoryType int32, prot memory.Prot) framework.Errno {
	if size/page > uint64(len(p.free)) {
		return framework.EAGAIN
	}
	for end := a.Add(size); a < end; {
		first, run := p.free[len(p.free)-1], uint64(0)
		for ; a.Add(run) < end && p.free[len(p.free)-1] == first+run; run += page {
			p.taken[a.Add(run)], p.free = first+run, p.free[:len(p.free)-1]
		}
		if e := p.direct.Map(a, run, first, memoryType, prot); e != 0 {
			return e
		}
		a = a.Add(run)
	}
	return 0
}
