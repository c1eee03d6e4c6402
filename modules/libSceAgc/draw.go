package agc

import (
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// drawModifier comes from the vertex shader's header. It says which of a draw's bases the shader takes, and in which user data.
type drawModifier uint64

// The bases, by their enable bits.
const (
	baseVertex = iota
	baseIndex
	baseInstance
	drawIndex
)

const (
	autoIndex = 2     // in a draw's initiator
	nowhere   = 0x280 // a shader register that no stage reads
)

func (m drawModifier) initiator() uint32 {
	if m>>32&1 != 0 {
		return 0
	}
	return uint32(m) >> 3 & 0x20
}

func (m drawModifier) takes(base int) uint32 { return uint32(m) >> base & 1 }

// register returns the user data that receives a base.
func (m drawModifier) register(base int) uint32 {
	const geometryUserData, hullUserData = 0x8c, 0x10c
	if m.takes(base) == 0 {
		return nowhere
	}
	slot := uint32(m) >> (9 + 5*base) & 31
	if stage := uint32(m) >> 29; stage == 3 || stage == 5 {
		return hullUserData + slot
	}
	return geometryUserData + slot
}

// indexedBases is the packet word that names the user data of the base vertex and of the first index.
func (m drawModifier) indexedBases() uint32 {
	return m.register(baseVertex) | m.takes(baseIndex)*m.register(baseIndex)<<16
}

func (*agc) drawIndexAuto(t thread, b buffer, count uint32, m drawModifier) packet {
	return put(t, b, pm4.DrawIndexAuto, count, m.initiator()|autoIndex)
}

func (*agc) drawIndex(t thread, b buffer, count uint32, indices addr, m drawModifier) packet {
	return put(t, b, pm4.DrawIndex2, max(count, 1), low(indices), high(indices), count, m.initiator())
}

func (*agc) drawIndexOffset(t thread, b buffer, first, count uint32, m drawModifier) packet {
	return put(t, b, pm4.DrawIndexOffset2, max(count, 1), first, count, m.initiator())
}

func (*agc) drawIndirect(t thread, b buffer, offset uint32, m drawModifier) packet {
	return put(t, b, pm4.DrawIndirect, offset, m.register(baseVertex), m.register(baseInstance), m.initiator()|autoIndex)
}

func (*agc) drawIndexIndirect(t thread, b buffer, offset uint32, m drawModifier) packet {
	return put(t, b, pm4.DrawIndexIndirect, offset, m.indexedBases(), m.register(baseInstance)|m.takes(baseIndex)<<28, m.initiator())
}

// putTagged adds a draw between the markers that say which builder it came from.
func putTagged(t thread, b buffer, builder uint32, op pm4.Opcode, body ...uint32) packet {
	const drawTag = 0xc6000000
	var s sequence
	return emit(t, b, graphics.marker(pm4.Append(graphics.marker(s[:0], drawTag|builder), op, 0, body...), drawTag))
}

func (m drawModifier) multiControl(countInMemory uint32) uint32 {
	const traceMarker = 4
	return m.register(drawIndex) | m.takes(traceMarker)<<27 | field(countInMemory, 30, 1) | m.takes(drawIndex)<<31
}

func (*agc) drawIndirectMulti(t thread, b buffer, offset, countInMemory, count uint32, countAt addr, stride uint32, m drawModifier) packet {
	return putTagged(t, b, 8, pm4.DrawIndirectMulti, offset, m.register(baseVertex), m.register(baseInstance),
		m.multiControl(countInMemory), count, low(countAt)&^3, high(countAt), stride, m.initiator()|autoIndex)
}

func (*agc) drawIndexIndirectMulti(t thread, b buffer, offset, countInMemory, count uint32, countAt addr, stride uint32, m drawModifier) packet {
	return putTagged(t, b, 5, pm4.DrawIndexIndirectMulti, offset, m.indexedBases(), m.register(baseInstance),
		m.multiControl(countInMemory)|m.takes(baseIndex)<<28, count, low(countAt)&^3, high(countAt), stride, m.initiator())
}

func (*agc) drawIndexMultiInstanced(t thread, b buffer, count uint32, indices, objects addr, instances uint32, m drawModifier) packet {
	const unrolledInstances = 0x80
	return putTagged(t, b, 6, pm4.DrawIndexMultiInstanced, count, low(indices), high(indices), max(instances, 1),
		low(objects), high(objects), instances, m.initiator()|unrolledInstances)
}

func (*agc) setIndexBuffer(t thread, b buffer, indices addr) packet {
	return put(t, b, pm4.IndexBase, low(indices)&^1, high(indices))
}

func (*agc) setIndexCount(t thread, b buffer, count uint32) packet {
	return put(t, b, pm4.IndexBufferSize, count)
}

func (a *agc) setIndexSize(t thread, b buffer, size, cache uint8) packet {
	return a.setIndexSizeAndPacking(t, b, size, cache, 0)
}

func (*agc) setIndexSizeAndPacking(t thread, b buffer, size, cache, noInstancePacking uint8) packet {
	const indexTypeWrite, notEndOfPacket = 2 << 28, 0x400
	return put(t, b, pm4.SetUconfigRegIndex, indexTypeWrite|gpu.IndexType, notEndOfPacket|field(size, 0, 2)|field(cache, 6, 2)|field(noInstancePacking, 14, 1))
}

func (*agc) setIndexIndirectArgs(t thread, b buffer, base addr, offset uint32) packet {
	return put(t, b, pm4.SetIndexIndirectArgs, low(base)&^3, high(base), field(offset, 0, 16))
}

func (*agc) setNumInstances(t thread, b buffer, count uint32) packet {
	return put(t, b, pm4.NumInstances, count)
}

// setBaseIndirectArgs does not mask the shader type, nor does a console.
func (*agc) setBaseIndirectArgs(t thread, b buffer, shaderType uint32, base addr) packet {
	var s sequence
	return emit(t, b, pm4.Append(s[:0], pm4.SetBase, pm4.Header(shaderType<<1), 1, low(base)&^7, high(base)))
}

// dispatchInitiator keeps the bits that a shader's header chooses, and adds the enable and in-order bits.
func dispatchInitiator(modifier uint32) uint32 { return modifier&0xa038 | 0x41 }

func (*agc) dispatch(t thread, b buffer, x, y, z, modifier uint32) packet {
	return put(t, b, pm4.DispatchDirect, x, y, z, dispatchInitiator(modifier))
}

func (*agc) dcbDispatchIndirect(t thread, b buffer, offset, modifier uint32) packet {
	return put(t, b, pm4.DispatchIndirect, offset, dispatchInitiator(modifier))
}

func (*agc) acbDispatchIndirect(t thread, b buffer, arguments addr, modifier uint32) packet {
	return put(t, b, pm4.DispatchIndirect, low(arguments), high(arguments), dispatchInitiator(modifier))
}

func (*agc) getLodStats(t thread, b buffer, cache uint8, report addr, size, resetCount uint32, forceReset, reportAndReset uint8, interval uint32) packet {
	return put(t, b, pm4.GetLODStats, size, low(report)&^63, high(report),
		field(interval, 2, 8)|field(resetCount, 10, 8)|field(forceReset, 18, 1)|field(reportAndReset, 19, 1)|field(cache, 28, 2))
}
