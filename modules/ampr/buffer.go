package ampr

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// buffer is the title's command buffer object, laid out as in KytyPS5.
type buffer struct {
	Flags, Offset, Commands, Size uint32
	Base                          framework.Addr
}

const (
	// afterRead is the flag that lets a gather or scatter continue an earlier read.
	afterRead     = 0x10000
	maxBufferSize = 64 << 20
)

type (
	bufferPtr = framework.Ptr[buffer]
	operands  = [fields]uint64
	// aprState is one of the two words after the object, which every APR call is passed. Caliban needs neither.
	aprState = framework.Ptr[uint64]
)

func getter[T framework.Arg](name string, get func(buffer) T) framework.Export[*module] {
	return framework.Func1(name, func(_ *module, t *framework.Thread, p bufferPtr) T { return get(p.Get(t)) }, framework.Full)
}

func measure(name string, op opcode) framework.Export[*module] {
	return framework.Func0(name, func(*module, *framework.Thread) uint64 { return uint64(op.size()) }, framework.Full)
}

func gatherOp(from uint64) opcode {
	if from>>(8*layouts[opGatherNear][offset]) == 0 {
		return opGatherNear
	}
	return opGather
}

func (m *module) measureGather(_ *framework.Thread, _, from uint64) uint64 {
	return uint64(gatherOp(from).size())
}

func update(t *framework.Thread, p bufferPtr, change func(*buffer) framework.Errno) framework.KernelError {
	b := p.At(t)
	if b == nil {
		return framework.EINVAL.Kernel()
	}
	return change(b).Kernel()
}

func (m *module) constructBuffer(t *framework.Thread, p bufferPtr) framework.KernelError {
	return update(t, p, func(b *buffer) framework.Errno {
		*b = buffer{}
		return 0
	})
}

func (m *module) constructApr(t *framework.Thread, _ bufferPtr, mapping, gathering aprState) framework.KernelError {
	if !storeIf(t, mapping, 0) || !storeIf(t, gathering, 0) {
		return framework.EFAULT.Kernel()
	}
	return 0
}

// noState serves the constructors and destructors that have nothing to set up or free: all is in the title's memory.
func (m *module) noState(*framework.Thread) framework.KernelError { return 0 }

func (m *module) setBuffer(t *framework.Thread, p bufferPtr, base framework.Addr, size uint32) framework.KernelError {
	return update(t, p, func(b *buffer) framework.Errno {
		switch {
		case base == 0 || base%4 != 0 || size == 0 || size%4 != 0 || size > maxBufferSize:
			return framework.EINVAL
		case b.Base != 0:
			return framework.EBUSY
		}
		*b = buffer{Base: base, Size: size}
		return 0
	})
}

func (m *module) clearBuffer(t *framework.Thread, p bufferPtr) framework.Addr {
	base := p.Get(t).Base
	p.Set(t, buffer{})
	return base
}

func (m *module) reset(t *framework.Thread, p bufferPtr) framework.KernelError {
	return update(t, p, func(b *buffer) framework.Errno {
		if b.Base == 0 {
			return framework.EPERM
		}
		*b = buffer{Base: b.Base, Size: b.Size}
		return 0
	})
}

// record appends a command, if its arguments are valid.
func record(t *framework.Thread, p bufferPtr, valid bool, op opcode, args operands) framework.KernelError {
	return update(t, p, func(b *buffer) framework.Errno {
		data, fits := command{op, args}.encode()
		continues := op >= opGatherNear && op <= opGatherScatter
		switch {
		case !valid || !fits || continues && b.Flags&afterRead == 0:
			return framework.EINVAL
		case uint64(b.Offset)+uint64(len(data)) > uint64(b.Size):
			return framework.EBUSY
		}
		into, ok := t.Memory().Writable(b.Base.Add(uint64(b.Offset)), uint64(len(data)))
		if !ok {
			return framework.EFAULT
		}
		b.Offset, b.Commands = b.Offset+uint32(copy(into, data)), b.Commands+1
		switch op {
		case opRead:
			b.Flags |= afterRead
		case opResetGather:
			b.Flags &^= afterRead
		}
		return 0
	})
}

// A size of 0 is refused by the encoding, as its extent does not fit.

func (m *module) readFile(t *framework.Thread, p bufferPtr, _, _ aprState, file fileID, into framework.Addr, size, from uint64) framework.KernelError {
	return record(t, p, true, opRead, operands{target: uint64(file), address: uint64(into), extent: size - 1, offset: from})
}

// gather reads from another offset to where the last read ended.
func (m *module) gather(t *framework.Thread, p bufferPtr, _, _ aprState, size, from uint64) framework.KernelError {
	return record(t, p, true, gatherOp(from), operands{extent: size - 1, offset: from})
}

// scatter reads on from where the last read ended, to another address.
func (m *module) scatter(t *framework.Thread, p bufferPtr, _, _ aprState, into framework.Addr, size uint64) framework.KernelError {
	return record(t, p, true, opScatter, operands{address: uint64(into), extent: size - 1})
}

func (m *module) gatherScatter(t *framework.Thread, p bufferPtr, _, _ aprState, into framework.Addr, size, from uint64) framework.KernelError {
	return record(t, p, true, opGatherScatter, operands{address: uint64(into), extent: size - 1, offset: from})
}

func (m *module) resetGather(t *framework.Thread, p bufferPtr) framework.KernelError {
	return record(t, p, true, opResetGather, operands{})
}

// isWord is the check that a console made of a write's address, as AnyPS5 reports.
func isWord(a framework.Addr) bool { return a != 0 && a%8 == 0 }

func (m *module) writeAddress(t *framework.Thread, p bufferPtr, a framework.Addr, word uint64) framework.KernelError {
	return record(t, p, isWord(a), opWriteAddress, operands{address: uint64(a), value: word})
}

func (m *module) writeEvent(t *framework.Thread, p bufferPtr, q framework.EventQueue, id uint32, data uint64) framework.KernelError {
	return record(t, p, true, opEvent, operands{target: uint64(q), kind: uint64(id), value: data})
}

func (m *module) waitOnAddress(t *framework.Thread, p bufferPtr, a framework.Addr, reference uint64, compare uint8) framework.KernelError {
	return record(t, p, isWord(a) && int(compare) < len(comparisons), opWait, operands{address: uint64(a), value: reference, kind: uint64(compare)})
}

func isPages(a framework.Addr, size uint64) bool {
	return a != 0 && (uint64(a)|size)%memory.PageSize == 0
}

func (m *module) mapAuto(t *framework.Thread, p bufferPtr, a framework.Addr, size uint64, memoryType uint32, prot memory.Prot) framework.KernelError {
	return record(t, p, isPages(a, size), opMap, operands{address: uint64(a), extent: size - 1, kind: uint64(memoryType), value: uint64(prot)})
}

func (m *module) mapDirect(t *framework.Thread, p bufferPtr, a framework.Addr, from, size uint64, memoryType uint32, prot memory.Prot) framework.KernelError {
	args := operands{address: uint64(a), extent: size - 1, offset: from, kind: uint64(memoryType), value: uint64(prot)}
	return record(t, p, isPages(a, size|from), opMapDirect, args)
}

func (m *module) unmap(t *framework.Thread, p bufferPtr, a framework.Addr, size uint64) framework.KernelError {
	return record(t, p, isPages(a, size), opUnmap, operands{address: uint64(a), extent: size - 1})
}
