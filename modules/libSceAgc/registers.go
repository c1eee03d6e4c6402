package agc

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

type registers = framework.Ptr[gpu.Register]

// registerFile is the packets that write one file.
type registerFile struct{ set, load pm4.Opcode }

var (
	cx = registerFile{pm4.SetContextReg, pm4.LoadContextRegIndex}
	sh = registerFile{pm4.SetShReg, pm4.LoadShRegIndex}
	uc = registerFile{pm4.SetUconfigReg, pm4.LoadUconfigRegIndex}
	cf = registerFile{set: pm4.SetConfigReg}
)

// setOne takes the register by value: its offset, and its value above.
func (f registerFile) setOne(_ *agc, t thread, b buffer, register uint64) packet {
	return put(t, b, f.set, field(register, 0, 16), high(register))
}

func (f registerFile) setRange(_ *agc, t thread, b buffer, offset uint32, values framework.Ptr[uint32], count uint32) packet {
	return putData(t, b, f.set, values, count, field(offset, 0, 16))
}

// setList writes a packet for each run of consecutive registers, and returns the first.
func (f registerFile) setList(_ *agc, t thread, b buffer, list registers, count uint32) (first packet) {
	for rest := readable(t, list, uint64(count)); len(rest) > 0; {
		run := 1
		for run < min(len(rest), maxBody-1) && rest[run].Offset == rest[run-1].Offset+1 {
			run++
		}
		at := putData(t, b, f.set, 0, uint32(run), field(rest[0].Offset, 0, 16))
		if at == 0 {
			break
		}
		for i, values := 0, writable(t, at.Index(2), uint64(run)); i < run; i++ {
			values[i] = rest[i].Value
		}
		if rest = rest[run:]; first == 0 {
			first = at
		}
	}
	return first
}

func (f registerFile) appendLoad(words []uint32, list registerList) []uint32 {
	const offsetAndValuePairs = 1 << 31
	return pm4.Append(words, f.load, 0, low(list.at)&^3, high(list.at), offsetAndValuePairs, field(list.count, 0, 14))
}

func (f registerFile) setIndirect(_ *agc, t thread, b buffer, list registers, count uint32) packet {
	var s sequence
	return emit(t, b, f.appendLoad(s[:0], registerList{list, count}))
}

// The operations of CLEAR_STATE, which sceAgcDcbContextStateOp shares.
const (
	contextClear = iota
	contextPush
	contextPop
	contextPushAndClear
)

func (*agc) clearState(t thread, b buffer, command uint32) packet {
	return put(t, b, pm4.ClearState, field(command, 0, 4))
}

// contextPackets returns the packets of an operation, or none if it is unknown. save stands for
// those with which a console copies the context to memory; our command processor keeps it itself.
func contextPackets(op uint32, defaults registerList, save []uint32) []uint32 {
	const loadAndShadow = 0x80018001
	control, clear := pm4.Append(nil, pm4.ContextControl, 0, 0, loadAndShadow), cx.appendLoad(nil, defaults)
	push, pop := pm4.Append(nil, pm4.ClearState, 0, contextPush), pm4.Append(nil, pm4.ClearState, 0, contextPop)
	switch op {
	case contextClear:
		return clear
	case contextPush:
		return slices.Concat(save, control, push)
	case contextPop:
		return slices.Concat(control, save, pop)
	case contextPushAndClear:
		return slices.Concat(save, control, push, clear)
	}
	return nil
}

// savePackets has the 22 words that the later form of the call adds.
var savePackets = pm4.Append(nil, pm4.Nop, 0, make([]uint32, 21)...)

func (a *agc) contextStateOp0100(t thread, b buffer, op uint32) packet {
	return emit(t, b, contextPackets(op, a.contextDefaults(t), savePackets))
}

func (a *agc) contextStateOp(t thread, b buffer, op uint32) packet {
	if op > contextPushAndClear {
		a.clearState(t, b, op) // a console writes this much before it refuses
		return 0
	}
	return emit(t, b, contextPackets(op, a.contextDefaults(t), nil))
}

func (*agc) contextStateOpSize(_ thread, op uint32) uint32 {
	return 4 * uint32(len(contextPackets(op, registerList{}, savePackets)))
}

const resetBegin, resetEnd = 0xce200000, 0xcea00000

// dcbResetQueue restores the context's defaults. The one recording is of parts 1, for which a console loads an empty list.
func (a *agc) dcbResetQueue(t thread, b buffer, parts, state uint32) packet {
	var list registerList
	if parts > 1 {
		list = a.contextDefaults(t)
	}
	s := sequence{uint32(pm4.ShortNop)}
	return emit(t, b, graphics.marker(cx.appendLoad(graphics.marker(s[:1], resetBegin|field(parts, 0, 16), state<<2), list), resetEnd))
}

func (*agc) acbResetQueue(t thread, b buffer, parts, state uint32) packet {
	var s sequence
	return emit(t, b, compute.marker(compute.marker(s[:0], resetBegin|field(parts, 0, 16), state<<2), resetEnd))
}
