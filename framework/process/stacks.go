package process

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Mapping a thread's memory, faulting it in and unmapping it cost more than all the rest of a short
// thread's life. So that of the last few is kept for the next, as libthr and glibc do.
const (
	maxSpares    = 16
	maxSpareSize = 4 << 20
)

// A record holds its thread's way back to Go. The guard below it stops a write that runs off the end of whatever lies there, often a stack.
const recordGuard = memory.PageSize

// threadMemory is a thread's stack with its guard, unless the title gave one, and its thread-locals and record.
type threadMemory struct{ stack, record memory.Region }

func (t *thread) mapMemory(spec framework.ThreadSpec) (tcb memory.Addr, err error) {
	if spec.StackSize > uint64(memory.Limit) {
		return 0, memory.ErrNoRoom
	}
	bottom, size, tls := spec.Stack, spec.StackSize, memory.RoundUp(t.process.TLS.Size, memory.PageSize)
	m := threadMemory{record: memory.Region{Size: recordGuard + tls + recordSize, Kind: memory.System, Prot: memory.Read | memory.Write, Name: "thread record"}}
	if bottom == 0 {
		size = memory.RoundUp(size, memory.PageSize)
		m.stack = memory.Region{Size: guardSize + leafRoom + size, Kind: memory.Stack, Prot: memory.Read | memory.Write, Name: spec.Name}
	}
	if t.memory, err = t.process.threads.acquire(m); err != nil {
		return 0, err
	}
	if bottom == 0 {
		bottom, t.slack = t.memory.stack.Start+guardSize+leafRoom, leafRoom
	}
	t.StackBottom, t.StackTop = uint64(bottom)-t.slack, uint64(bottom)+size
	return t.memory.record.Start.Add(recordGuard + tls), nil
}

// acquire finds addresses for m. The record is zeroed, but the stack may hold what an earlier thread left.
func (ts *threads) acquire(m threadMemory) (_ threadMemory, err error) {
	space := ts.process.space
	if spare, used, found := ts.takeSpare(m); found {
		record, writable := space.Writable(spare.record.Start+recordGuard, spare.record.Size-recordGuard)
		if writable && (m.stack.Size == 0 || space.SetName(spare.stack.Start, m.stack.Size, m.stack.Name) == nil) {
			clear(record[:used])
			return spare, nil
		}
		spare.unmap(space)
	}
	if m.record.Start, err = space.Map(m.record, memory.Placement{}); err == nil {
		err = space.Protect(m.record.Start, recordGuard, 0)
	}
	if err == nil && m.stack.Size > 0 {
		if m.stack.Start, err = space.Map(m.stack, memory.Placement{}); err == nil {
			err = space.Protect(m.stack.Start, guardSize, 0)
		}
	}
	if err != nil {
		m.unmap(space)
	}
	return m, err
}

// takeSpare also returns how much of the record may have been written.
func (ts *threads) takeSpare(like threadMemory) (m threadMemory, used uint64, found bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for i, m := range slices.Backward(ts.spare) {
		if m.stack.Size == like.stack.Size && m.record.Size == like.record.Size {
			ts.spare = slices.Delete(ts.spare, i, i+1)
			return m, m.record.Size - recordGuard - recordSize + ts.reserved, true
		}
	}
	return m, 0, false
}

func (ts *threads) release(m threadMemory) {
	space := ts.process.space
	if m.stack.Size+m.record.Size <= guardSize+maxSpareSize && m.stackIntact(space) {
		ts.mu.Lock()
		ts.spare, m = append(ts.spare, m), threadMemory{}
		if len(ts.spare) > maxSpares {
			m, ts.spare = ts.spare[0], ts.spare[1:]
		}
		ts.mu.Unlock()
	}
	m.unmap(space)
}

// stackIntact reports whether the title has left the stack's protection alone.
func (m threadMemory) stackIntact(space *memory.Space) bool {
	return !slices.ContainsFunc(space.Regions(m.stack.Start, m.stack.End()), func(r memory.Region) bool {
		if r.Start < m.stack.Start+guardSize {
			return r.Prot != 0
		}
		return r.Prot != m.stack.Prot
	})
}

func (m threadMemory) unmap(space *memory.Space) {
	for _, r := range [...]memory.Region{m.stack, m.record} {
		if r.Start != 0 {
			_ = space.Unmap(r.Start, r.Size) // it fails only for ranges that Map would not have returned
		}
	}
}
