package agc

import "github.com/caliban-hle/caliban/internal/gpu/pm4"

// inMemory says that a packet tests memory, and not a register.
const inMemory = 1 << 4

func pollInterval(cycles uint32) uint32 { return min(cycles>>4, 0xffff) }

func putAcquire(t thread, b buffer, control, caches uint32, base addr, size uint64, cycles uint32) packet {
	// The range is in units of 256 bytes. With no base it is all of memory.
	first, units := uint64(base)>>8, (uint64(base)&0xff+size+0xff)>>8
	if base == 0 {
		first, units = 1, 1<<40-2
	}
	return put(t, b, pm4.AcquireMem, control, low(units), field(high(units), 0, 8), low(first), high(first), pollInterval(cycles), field(caches, 0, 19))
}

func (*agc) dcbAcquireMem(t thread, b buffer, engine uint8, targets, caches uint32, base addr, size uint64, cycles uint32) packet {
	const colorAndDepthBits = 0x06007fc0
	return putAcquire(t, b, field(engine, 31, 1)|targets&colorAndDepthBits, caches, base, size, cycles)
}

func (*agc) acbAcquireMem(t thread, b buffer, caches uint32, base addr, size uint64, cycles uint32) packet {
	return putAcquire(t, b, 0, caches, base, size, cycles)
}

// releaseEvent returns the event type and index of a release: the end of a shader, or of the pipe.
func releaseEvent(action uint8) uint32 {
	const computeDone, endOfPipe, endOfShader = 0x2f, 5 << 8, 6 << 8
	if action >= computeDone {
		return field(action, 0, 6) | endOfShader
	}
	return field(action, 0, 6) | endOfPipe
}

// releaseCaches adds the write-back that must go with an invalidation of the L2.
func releaseCaches(caches uint16) uint32 { return field(caches|caches&0x100<<1, 12, 12) }

func (*agc) releaseMem(t thread, b buffer, action uint8, caches uint16, to, cache uint8, at addr, kind uint8, data uint64,
	gdsOffset, gdsWords uint16, interrupt uint8, context uint32) packet {
	const fromGDS = 5
	if kind&7 == fromGDS {
		data = uint64(gdsOffset) | uint64(gdsWords)<<16
	}
	// The context's top bits are the driver's: it marks flips with them.
	return put(t, b, pm4.ReleaseMem, releaseEvent(action)|releaseCaches(caches)|field(cache, 25, 2),
		field(to, 16, 2)|field(interrupt, 24, 3)|field(kind, 29, 3), low(at)&^3, high(at), low(data), high(data), field(context, 0, 27))
}

// hasAddress is true of the two events that control and dump the occlusion counters.
func hasAddress(event uint8) bool { return event&^1 == 0x38 }

func eventWord(event uint8) uint32 {
	const computeFlush, vertexFlush, pixelFlush, partialFlushIndex = 7, 15, 16, 4 << 8
	if event == computeFlush || event == vertexFlush || event == pixelFlush {
		return uint32(event) | partialFlushIndex
	}
	return field(event, 0, 6)
}

func (r ring) eventWrite(_ *agc, t thread, b buffer, event uint8, at addr) packet {
	if r == graphics && hasAddress(event) {
		return put(t, b, pm4.EventWrite, uint32(event)|1<<8, low(at)&^7, high(at))
	}
	return put(t, b, pm4.EventWrite, eventWord(event))
}

func (*agc) dcbEventWriteSize(_ thread, event uint8) uint32 {
	if hasAddress(event) {
		return 16
	}
	return 8
}

// A wait lies between two markers. The first repeats its address, after the width in words.
const waitTag, waitMarkerWords = 0xc8000000, 4

func (r ring) putWait(t thread, b buffer, wide, test, op, cache uint8, at addr, reference, mask uint64, cycles uint32) packet {
	var s sequence
	words := r.marker(s[:0], waitTag|uint32(1+wide)<<16|field(high(at), 0, 16), low(at))
	control, top := inMemory|field(test, 0, 3)|field(cache, 25, 2), field(high(at), 0, 18)
	switch wide {
	case 0:
		words = pm4.Append(words, pm4.WaitRegMem, 0, control|field(op, 8, 2)|field(op>>2, 6, 2), low(at)&^3, top, low(reference), low(mask), pollInterval(cycles))
	case 1:
		words = pm4.Append(words, pm4.WaitRegMem64, 0, control|field(op, 8, 1)|field(op>>1, 6, 2), low(at)&^7, top,
			low(reference), high(reference), low(mask), high(mask), pollInterval(cycles))
	default:
		return 0
	}
	return emit(t, b, r.marker(words, waitTag))
}

func (*agc) dcbWaitRegMem(t thread, b buffer, wide, test, op, cache uint8, at addr, reference, mask uint64, cycles uint32) packet {
	return graphics.putWait(t, b, wide, test, op, cache, at, reference, mask, cycles)
}

func (*agc) acbWaitRegMem(t thread, b buffer, wide, test, cache uint8, at addr, reference, mask uint64, cycles uint32) packet {
	return compute.putWait(t, b, wide, test, 0, cache, at, reference, mask, cycles)
}

func (*agc) waitSize(_ thread, wide uint8) uint32 {
	if wide > 1 {
		return 0
	}
	return 56 + 8*uint32(wide)
}

func appendSemaphore(words []uint32, at addr, mailbox, signal, op uint8) []uint32 {
	return pm4.Append(words, pm4.MemSemaphore, 0, low(at)&^7, high(at), field(mailbox, 16, 1)|field(signal, 20, 1)|field(op, 29, 3))
}

func (*agc) cbMemSemaphore(t thread, b buffer, at addr, mailbox, signal, op uint8) packet {
	var s sequence
	return emit(t, b, appendSemaphore(s[:0], at, mailbox, signal, op))
}

// memSemaphore's marker has no header flag on either kind of queue.
func (*agc) memSemaphore(t thread, b buffer, at addr, mailbox, signal, op uint8) packet {
	const semaphoreTag = 0xc9020000
	var s sequence
	return emit(t, b, appendSemaphore(compute.marker(s[:0], semaphoreTag|field(high(at), 0, 16), low(at)), at, mailbox, signal, op))
}
