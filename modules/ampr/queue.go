package ampr

import (
	"bytes"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// queue is an APR priority, or ammQueue. Each runs its buffers in order and on its own, because a
// buffer may wait for something that another queue, or the thread that submitted it, does later.
type queue int64

const ammQueue queue = -1

type submitID uint32

// outcome is where a title wants a buffer's result. Either field may be left out.
type outcome struct {
	code   framework.Ptr[framework.KernelError]
	offset framework.Ptr[uint32]
}

// set gives the error and the offset of the first command that failed.
func (o outcome) set(v *memory.View, e framework.Errno, offset uint32) bool {
	return (o.offset == 0 || memory.Store(v, o.offset.Addr(), offset)) && (o.code == 0 || memory.Store(v, o.code.Addr(), e.Kernel()))
}

// submit copies the commands, so the title may reuse their memory.
func (m *module) submit(t *framework.Thread, q queue, base framework.Addr, size uint32, result outcome, out framework.Ptr[submitID]) framework.Errno {
	if base == 0 || size > maxBufferSize {
		return framework.EINVAL
	}
	commands, ok := t.Memory().Readable(base, uint64(size))
	m.mu.Lock()
	defer m.mu.Unlock()
	if !ok || !result.set(t.Memory(), 0, 0) || !storeIf(t, out, m.issued+1) {
		return framework.EFAULT
	}
	m.issued++
	id, before, after, commands := m.issued, m.tails[q], make(chan struct{}), bytes.Clone(commands)
	m.tails[q], m.pending[id] = after, true
	m.running.Go(func() {
		defer close(after)
		if before != nil {
			<-before
		}
		m.run(commands, result)
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.pending, id)
		m.finished.WakeAll()
	})
	return 0
}

func (m *module) wait(t *framework.Thread, id submitID) framework.Errno {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id == 0 || id > m.issued {
		return framework.ESRCH
	}
	for m.pending[id] {
		m.finished.Wait(t, &m.mu, "an AMPR command buffer", time.Time{})
	}
	return 0
}

func (m *module) submitApr(t *framework.Thread, p bufferPtr, priority uint32) int32 {
	return m.submitAprWithResult(t, p, priority, 0, 0)
}

func (m *module) submitAprWithID(t *framework.Thread, p bufferPtr, priority uint32, out framework.Ptr[submitID]) int32 {
	return m.submitAprWithResult(t, p, priority, 0, out)
}

func (m *module) submitAprWithResult(t *framework.Thread, p bufferPtr, priority uint32, pair framework.Addr, out framework.Ptr[submitID]) int32 {
	b, ok := p.Load(t)
	if !ok && p != 0 {
		return posix(t, framework.EFAULT)
	}
	var result outcome
	if pair != 0 {
		result = outcome{framework.Ptr[framework.KernelError](pair), framework.Ptr[uint32](pair + 4)}
	}
	return posix(t, m.submit(t, queue(priority), b.Base, b.Offset, result, out))
}

func (m *module) waitApr(t *framework.Thread, id submitID) int32 { return posix(t, m.wait(t, id)) }

func (m *module) submitAmm(t *framework.Thread, base framework.Addr, size uint32) framework.KernelError {
	return m.submitAmmWithID(t, base, size, 0, 0)
}

func (m *module) submitAmmWithID(t *framework.Thread, base framework.Addr, size, _ uint32, out framework.Ptr[submitID]) framework.KernelError {
	return m.submitAmmWithResult(t, base, size, 0, 0, out)
}

// submitAmmWithResult gives no offset: prosper found a title whose result and id are adjacent 32-bit words.
func (m *module) submitAmmWithResult(t *framework.Thread, base framework.Addr, size, _ uint32, code framework.Ptr[framework.KernelError], out framework.Ptr[submitID]) framework.KernelError {
	return m.submit(t, ammQueue, base, size, outcome{code: code}, out).Kernel()
}

func (m *module) waitAmm(t *framework.Thread, id submitID) framework.KernelError {
	return m.wait(t, id).Kernel()
}
