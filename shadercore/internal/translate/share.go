package translate

import (
	"strings"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

func defineMemory() {
	define("ds_append", func(t *translator) { t.count(ir.AtomicAdd) })
	define("ds_consume", func(t *translator) { t.count(ir.AtomicSub) })
	define("ds_ordered_count", (*translator).orderedCount)
}

func (t *translator) shared(at, wanted value) place {
	if t.state.Stage == abi.Vertex {
		t.err = abi.ErrNeedsGroup
	} else if t.threads() == 0 {
		t.fail("LDS is not supported in pixel and legacy vertex programs")
	}
	return t.indexed(ir.Shared, at, wanted)
}

func (t *translator) gds(at, wanted value, bytes uint32) place {
	pointer := t.Emit(ir.Inst{Op: ir.GDSPtr, Type: ir.B64, Args: [3]value{at, wanted}, Imm: bytes})
	return func(offset, _ uint32) address { return address{ir.Device, pointer, offset} }
}

// sharePlace returns a place in LDS, or in the part of GDS whose base and size are in M0.
func (t *translator) sharePlace(at value) place {
	if t.in.Has(isa.GDS) {
		return t.gds(t.Add(t.Shr(t.m0(), 16), at), t.And(t.active, t.LtU(at, t.Keep(t.m0(), 0xffff))), t.accessBytes())
	}
	return t.shared(at, t.active)
}

func dataShare(name string, op ir.AtomicOp) func(*translator) {
	switch {
	case strings.Contains(name, "addtid"):
		return func(t *translator) {
			t.access(t.sharePlace(t.Add(t.Add(t.Keep(t.m0(), 0xffff), t.I(int(t.in.Offset))), t.Shl(t.laneID(), 2))), op)
		}
	case strings.Contains(name, "src2"):
		return func(t *translator) { t.combineShared(op, strings.HasSuffix(name, "64")) }
	}
	return func(t *translator) {
		in := &t.in
		at := t.read(in.Addr())
		if !in.Op.Has(isa.Pair) {
			t.accessAt(func(at value, _ uint32) place { return t.sharePlace(at) }, t.Add(at, t.I(int(in.Offset))), op)
			return
		}
		unit := t.accessBytes()
		if in.Op.Has(isa.Stride64) {
			unit *= 64
		}
		results := t.transfer(nil, t.sharePlace(t.Add(at, t.U(in.Offset0()*unit))), op, in.Data())
		t.deliver(t.transfer(results, t.sharePlace(t.Add(at, t.U(in.Offset1()*unit))), op, in.Data1()))
	}
}

// combineShared updates one place with the content of another, whose distance is in the offset or the address.
func (t *translator) combineShared(op ir.AtomicOp, wide bool) {
	at, distance := t.read(t.in.Addr()), t.SignedField(t.I(int(t.in.Offset)), 0, 15)
	if t.in.Offset&0x8000 != 0 {
		at, distance = t.Field(at, 0, 17), t.Sar(at, 17)
	}
	other := t.sharePlace(t.Add(at, t.Shl(distance, 2)))
	x := t.load(other, 0, 4)
	if wide {
		x = t.Pack(x, t.load(other, 4, 4))
	}
	t.atomic(t.sharePlace(at), op, x, x)
}

// firstActive returns whether this is the wave's first active lane.
func (t *translator) firstActive() value {
	return t.And(t.exec(), t.Eq(t.laneID(), firstOne(t, t.ballot(t.exec()), 0, 0)))
}

func (t *translator) fromFirstActive(x value) value {
	return t.Op(ir.ReadFirst, ir.B32, x, t.exec(), 0)
}

// count adds or takes away the number of active lanes, once for the wave.
func (t *translator) count(op ir.AtomicOp) {
	offset, lanes := t.I(int(t.in.Offset)), t.bitCount(t.ballot(t.exec()))
	var p place
	if t.in.Has(isa.GDS) {
		p = t.gds(t.Add(t.Shr(t.m0(), 16), offset), t.firstActive(), 4)
	} else {
		p = t.shared(t.Add(t.Keep(t.m0(), 0xffff), offset), t.firstActive())
	}
	t.write(t.in.Dst, t.fromFirstActive(t.atomic(p, op, lanes, lanes)))
}

// orderedCount adds to, or swaps, the counter at offset0, when the earlier waves have released theirs.
func (t *translator) orderedCount() {
	const release, swap = 1, 1 << 4
	op, control := ir.AtomicAdd, t.in.Offset1()
	if control&swap != 0 {
		op = ir.AtomicSwap
	}
	turn := ir.Inst{Op: ir.AwaitTurn, Imm: t.releases % abi.OrderWords}
	ordered := t.target.OrderWaves && t.state.Stage == abi.Compute
	if ordered {
		t.Info.Ordered, turn.Args[0] = true, t.waveOrder()
		t.Emit(turn)
	}
	x := t.read(t.in.Addr())
	if first, counters := t.U(t.in.Offset0()&^3), control>>6+1; counters == 1 {
		t.write(t.in.Dst, t.fromFirstActive(t.atomic(t.gds(first, t.firstActive(), 4), op, x, x)))
	} else { // each of the first lanes has a counter
		lane := t.laneID()
		t.write(t.in.Dst, t.atomic(t.gds(t.Add(first, t.Shl(lane, 2)), t.And(t.active, t.LtU(lane, t.U(counters))), 4), op, x, x))
	}
	if turn.Op = ir.PassTurn; ordered && control&release != 0 {
		t.Emit(turn)
		t.releases++
	}
}
