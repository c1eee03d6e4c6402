package agc

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// body returns the body of a packet that a title wants to change, or nil if it is not one with that opcode.
func body(t thread, p packet, op pm4.Opcode) pm4.Body {
	word, mapped := p.Load(t)
	if header := pm4.Header(word); mapped && header.Opcode() == op && header.Check() == nil {
		return writable(t, p.Index(1), uint64(header.Words()-1))
	}
	return nil
}

func setBits(word *uint32, mask, value uint32) { *word = *word&^mask | value&mask }

// patch makes an export that changes one field of a kind of packet.
func patch[V framework.Arg](op pm4.Opcode, change func(pm4.Body, V)) func(*agc, thread, packet, V) status {
	return func(_ *agc, t thread, p packet, value V) status {
		b := body(t, p, op)
		if b == nil {
			return errBadPacket
		}
		change(b, value)
		return ok
	}
}

// wideAt sets the 64-bit field at a word, apart from its low bits in keep.
func wideAt(word int, keep uint32) func(pm4.Body, uint64) {
	return func(b pm4.Body, value uint64) {
		setBits(&b[word], ^keep, low(value))
		b[word+1] = high(value)
	}
}

func bitsAt(word, position, width int) func(pm4.Body, uint32) {
	return func(b pm4.Body, value uint32) { setBits(&b[word], field(^uint32(0), position, width), value<<position) }
}

func addRegisters(b pm4.Body, count uint32)      { bitsAt(3, 0, 14)(b, b[3]+count) }
func setReleaseEvent(b pm4.Body, action uint8)   { setBits(&b[0], 0xfff, releaseEvent(action)) }
func setReleaseCaches(b pm4.Body, caches uint16) { setBits(&b[0], 0xfff<<12, releaseCaches(caches)) }

func setWriteTarget(b pm4.Body, to uint8) {
	setBits(&b[0], 0xf<<8|1<<30, field(to>>1, 8, 4)|field(to, 30, 1))
}

func (*agc) patchCondExecEnd(t thread, p, end packet) status {
	b := body(t, p, pm4.CondExec)
	if words := uint64(end-p.Index(1+len(b))) / 4; b != nil && words < maxBody {
		bitsAt(3, 0, 14)(b, uint32(words))
		return ok
	}
	return errBadPacket
}

// targetPatch is the word at which a jump or branch describes a buffer.
type targetPatch int

const (
	jumpTarget targetPatch = 0
	thenTarget targetPatch = 7
	elseTarget targetPatch = 10
)

func (at targetPatch) apply(t thread, p packet, target addr, mask, control uint32) status {
	b := body(t, p, pm4.IndirectBuffer)
	if len(b) < int(at)+3 {
		return errBadPacket
	}
	wideAt(int(at), 3)(b, uint64(target))
	setBits(&b[at+2], mask, control)
	return ok
}

func (at targetPatch) set(_ *agc, t thread, p packet, target addr, words uint32) status {
	return at.apply(t, p, target, bufferControl(^uint32(0), 0), words)
}

func (at targetPatch) setWithCache(_ *agc, t thread, p packet, cache uint8, target addr, words uint32) status {
	return at.apply(t, p, target, bufferControl(^uint32(0), 3), bufferControl(words, cache))
}

// patchWait is patch for a wait, whose builder returns its first marker. wide is 1 for the 64-bit form.
func patchWait[V framework.Arg](change func(marker, wait pm4.Body, wide int, value V)) func(*agc, thread, packet, V) status {
	return func(_ *agc, t thread, p packet, value V) status {
		if marker := body(t, p, pm4.SetUconfigReg); len(marker) == waitMarkerWords-1 {
			for wide, op := range [...]pm4.Opcode{pm4.WaitRegMem, pm4.WaitRegMem64} {
				if wait := body(t, p.Index(waitMarkerWords), op); wait != nil {
					change(marker, wait, wide, value)
					return ok
				}
			}
		}
		return errBadPacket
	}
}

func setWaitAddress(marker, wait pm4.Body, wide int, at uint64) {
	setBits(&marker[1], 0xffff, high(at))
	marker[2] = low(at)
	wideAt(1, 4<<wide-1)(wait, at&(1<<50-1))
}

// These change only the low word of a 64-bit wait, as a console does.
func setWaitReference(_, wait pm4.Body, _ int, reference uint32) { wait[3] = reference }
func setWaitMask(_, wait pm4.Body, wide int, mask uint32)        { wait[4+wide] = mask }
func setWaitTest(_, wait pm4.Body, _ int, test uint32)           { setBits(&wait[0], 7, test) }

func (*agc) packetWords(t thread, p framework.Ptr[pm4.Header]) uint32 {
	return uint32(p.Get(t).Words())
}

func (*agc) setPacketPredication(t thread, p framework.Ptr[pm4.Header], on uint8) status {
	header := p.Get(t) &^ pm4.Predicated
	if on == 1 {
		header |= pm4.Predicated
	}
	p.Set(t, header)
	return ok
}

func (a *agc) setRangePredication(t thread, p, end framework.Ptr[pm4.Header], on uint8) status {
	for ; p < end; p = p.Index(p.Get(t).Words()) {
		a.setPacketPredication(t, p, on)
	}
	return ok
}

// payload is the part of a packet that a title fills in itself: all of a NOP's body, or what follows a register's offset.
type payload struct {
	Start packet
	Bytes uint64
}

func payloadOf(t thread, p packet, afterOffset int32) payload {
	words, skipped := pm4.Header(p.Get(t)).Words(), 1
	if afterOffset != 0 {
		skipped++
	}
	if words < skipped || words == 1 {
		return payload{}
	}
	return payload{p.Index(skipped), 4 * uint64(words-skipped)}
}

func (*agc) payloadAddress(t thread, out framework.Ptr[packet], p packet, afterOffset int32) status {
	out.Set(t, payloadOf(t, p, afterOffset).Start)
	return ok
}

func (*agc) payloadRange(t thread, out framework.Ptr[payload], p packet, afterOffset int32) status {
	out.Set(t, payloadOf(t, p, afterOffset))
	return ok
}
