package agc

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// A graphics builder's source or destination holds the engine in bit 0, and the packet's selector above.

func writeControl(selector, cache, oneAddress, confirm uint8) uint32 {
	if selector == 0 {
		confirm = 0 // registers give no confirmation
	}
	return field(selector, 8, 4) | field(oneAddress, 16, 1) | field(confirm, 20, 1) | field(cache, 25, 2)
}

func (*agc) dcbWriteData(t thread, b buffer, to, cache uint8, at uint64, data framework.Ptr[uint32], count uint32, oneAddress, confirm uint8) packet {
	if to>>1 != 0 {
		at &^= 3
	}
	return putData(t, b, pm4.WriteData, data, count, writeControl(to>>1, cache, oneAddress, confirm)|field(to, 30, 1), low(at), high(at))
}

func (*agc) acbWriteData(t thread, b buffer, to, cache uint8, at uint64, data framework.Ptr[uint32], count uint32, oneAddress, confirm uint8) packet {
	return putData(t, b, pm4.WriteData, data, count, writeControl(to, cache, oneAddress, confirm), low(at), high(at))
}

func copyControl(to, toCache, from, fromCache, wide, confirm uint8) uint32 {
	return field(from, 0, 4) | field(to, 8, 4) | field(fromCache, 13, 2) | field(wide, 16, 1) | field(confirm, 20, 1) | field(toCache, 25, 2)
}

func (*agc) dcbCopyData(t thread, b buffer, to, toCache uint8, target uint64, from, fromCache uint8, source uint64, wide, confirm uint8) packet {
	return put(t, b, pm4.CopyData, copyControl(to>>1, toCache, from>>1, fromCache, wide, confirm)|field(from, 30, 1), low(source), high(source), low(target), high(target))
}

func (*agc) acbCopyData(t thread, b buffer, to, toCache uint8, target uint64, from, fromCache uint8, source uint64, wide, confirm uint8) packet {
	return put(t, b, pm4.CopyData, copyControl(to, toCache, from, fromCache, wide, confirm), low(source), high(source), low(target), high(target))
}

// dcbDmaData's selectors hold the packet's two bits, then whether it is a register, then whether the address is fixed.
func (*agc) dcbDmaData(t thread, b buffer, engine, to, toCache uint8, target uint64, from, fromCache uint8, source uint64, size uint32, wait, confirm, block uint8) packet {
	if from == 0x14 || from == 0x24 || from == 0x64 {
		t.Unsupported("DMA from an atomic's returned value (source %#x)", from)
	}
	return put(t, b, pm4.DMAData,
		field(engine, 0, 1)|field(fromCache, 13, 2)|field(to, 20, 2)|field(toCache, 25, 2)|field(from, 29, 2)|field(block, 31, 1),
		low(source), high(source), low(target), high(target),
		field(size, 0, 26)|field(from>>2, 26, 1)|field(to>>2, 27, 1)|field(from>>3, 28, 1)|field(to>>3, 29, 1)|field(wait, 30, 1)|field(confirm, 31, 1))
}

func (a *agc) acbDmaData(t thread, b buffer, to, toCache uint8, target uint64, from, fromCache uint8, source uint64, size uint32, wait, confirm uint8) packet {
	return a.dcbDmaData(t, b, 0, to, toCache, target, from, fromCache, source, size, wait, confirm, 0)
}

func (*agc) dcbAtomicMem(t thread, b buffer, engine, op, command, cache uint8, at addr, source, compare uint64, cycles uint32) packet {
	return put(t, b, pm4.AtomicMem, field(op, 0, 7)|field(command, 8, 4)|field(cache, 25, 2)|field(engine, 30, 2),
		low(at), high(at), low(source), high(source), low(compare), high(compare), min(cycles>>4, 0xfff))
}

func (a *agc) acbAtomicMem(t thread, b buffer, op, command uint8, at addr, cache uint8, source, compare uint64, cycles uint32) packet {
	return a.dcbAtomicMem(t, b, 0, op, command, cache, at, source, compare, cycles)
}

func (*agc) condWrite(t thread, b buffer, test, space uint8, target addr, data uint32, poll addr, reference, mask uint32) packet {
	return put(t, b, pm4.CondWrite, field(test, 0, 3)|inMemory|field(space, 8, 2), low(poll), high(poll), reference, mask, low(target), high(target), data)
}
