package agc

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

func (*agc) nop(t thread, b buffer, words uint32) packet {
	switch words {
	case 0:
		return 0
	case 1:
		return emit(t, b, []uint32{uint32(pm4.ShortNop)})
	}
	return putData(t, b, pm4.Nop, 0, words-1)
}

func bufferControl(words uint32, cache uint8) uint32 {
	return field(words, 0, 20) | field(cache, 28, 2)
}

func (*agc) dcbJump(t thread, b buffer, chain, cache uint8, target addr, words uint32) packet {
	const preemptable = 0x0f200000
	return put(t, b, pm4.IndirectBuffer, low(target)&^3, high(target), preemptable|field(chain, 20, 1)|bufferControl(words, cache))
}

func (*agc) acbJump(t thread, b buffer, cache uint8, target addr, words uint32) packet {
	const validChain = 0x0f900000
	return put(t, b, pm4.IndirectBuffer, low(target)&^3, high(target), validChain|bufferControl(words, cache))
}

func (*agc) branch(t thread, b buffer, mode, test uint8, at addr, mask, reference uint64,
	thenCache uint8, then addr, thenWords uint32, elseCache uint8, otherwise addr, elseWords uint32) packet {
	return put(t, b, pm4.IndirectBuffer, field(mode, 0, 2)|field(test, 8, 3), low(at)&^7, high(at), low(mask), high(mask), low(reference), high(reference),
		low(then)&^3, high(then), bufferControl(thenWords, thenCache), low(otherwise)&^3, high(otherwise), bufferControl(elseWords, elseCache))
}

func (*agc) condExec(t thread, b buffer, at addr, words uint32) packet {
	return put(t, b, pm4.CondExec, low(at)&^3, high(at), 0, field(words, 0, 14))
}

func (*agc) setPredication(t thread, b buffer, condition, op, hint uint8, at addr) packet {
	return put(t, b, pm4.SetPredication, field(condition, 8, 1)|field(hint, 12, 1)|field(op, 16, 3), low(at)&^15, high(at))
}

func (*agc) rewind(t thread, b buffer, valid uint32) packet {
	return put(t, b, pm4.Rewind, field(valid, 31, 1))
}

func (*agc) stallParser(t thread, b buffer) packet { return put(t, b, pm4.PFPSyncME, 0) }

func (r ring) primeUtcl2(_ *agc, t thread, b buffer, permissions, mode uint8, at addr, pages uint32) packet {
	control := field(permissions, 0, 3) | field(mode, 3, 1)
	if r == graphics {
		control |= 1 << 30 // the prefetch parser does it
	}
	return put(t, b, pm4.PrimeUTCL2, control, low(at)&^0x3fff, high(at), field(pages, 0, 14))
}

func (r ring) popMarker(_ *agc, t thread, b buffer) packet {
	const popTag = 0xc2000000
	var s sequence
	return emit(t, b, r.marker(s[:0], popTag))
}

// textMarker carries its text in a NOP, where a listing of the packets shows it.
func (*agc) textMarker(t thread, b buffer, name framework.CString) packet {
	var text []byte
	if name != 0 {
		text = name.Bytes(t)
	}
	words := uint32(len(text)/4 + 1)
	at := putData(t, b, pm4.Nop, 0, words)
	if at != 0 {
		body := t.Writable(at.Index(1).Addr(), uint64(words)*uint64(unsafe.Sizeof(words)))
		clear(body[copy(body, text):])
	}
	return at
}

func (a *agc) setFlip(t thread, b buffer, handle, index, mode int32, arg int64) packet {
	if words, known := a.driver.Flip(handle, index, mode, arg); known {
		return emit(t, b, words[:])
	}
	return 0
}

func (a *agc) waitUntilSafe(t thread, b buffer, handle, index int32) packet {
	if words, known := a.driver.RenderWait(handle, index); known {
		return emit(t, b, words[:])
	}
	return 0
}
