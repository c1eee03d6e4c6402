package translate

import (
	"strings"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// atomicNames maps a word of a mnemonic to its operation.
var atomicNames = map[string]ir.AtomicOp{
	"swap": ir.AtomicSwap, "wrxchg": ir.AtomicSwap, "wrxchg2": ir.AtomicSwap, "wrxchg2st64": ir.AtomicSwap, "write": ir.AtomicSwap,
	"add": ir.AtomicAdd, "sub": ir.AtomicSub, "rsub": ir.AtomicReverseSub, "csub": ir.AtomicClampedSub,
	"smin": ir.AtomicMinS, "umin": ir.AtomicMinU, "fmin": ir.AtomicFMin, "smax": ir.AtomicMaxS, "umax": ir.AtomicMaxU, "fmax": ir.AtomicFMax,
	"and": ir.AtomicAnd, "or": ir.AtomicOr, "xor": ir.AtomicXor, "inc": ir.AtomicInc, "dec": ir.AtomicDec, "fadd": ir.AtomicFAdd,
	"cmpswap": ir.AtomicCompareSwap, "cmpst": ir.AtomicCompareSwap, "fcmpswap": ir.AtomicFCompareSwap, "fcmpst": ir.AtomicFCompareSwap,
	"mskor": ir.AtomicMaskOr, "wrap": ir.AtomicWrap,
}

// atomicNamed returns an atomic opcode's operation. DS mnemonics end in a type where the others have a prefix.
func atomicNamed(name string) ir.AtomicOp {
	words := strings.Split(name, "_")
	prefix := ""
	if words[0] == "ds" {
		prefix = strings.Replace(words[len(words)-1][:1], "i", "s", 1)
	}
	for _, word := range words {
		if op, ok := atomicNames[prefix+word]; ok {
			return op
		}
		if op, ok := atomicNames[word]; ok {
			return op
		}
	}
	return ir.AtomicSwap
}

// address is an operand of a Load, Store or Atomic.
type address struct {
	space  ir.Space
	base   value
	offset uint32
}

// place gives the address of size bytes at an offset from where an instruction
// points. For a lane that is off or out of range, it leads nowhere.
type place func(offset, size uint32) address

// indexed returns a place in shared or private memory.
func (t *translator) indexed(space ir.Space, at, wanted value) place {
	at = t.Select(wanted, at, t.U(ir.Nowhere))
	return func(offset, _ uint32) address { return address{space, at, offset} }
}

func (t *translator) globalPointer(at, wanted value, bytes uint32) value {
	in := ir.Inst{Op: ir.GlobalPtr, Type: ir.B64, Args: [3]value{at, wanted, t.Const(ir.B64, 0)}, Imm: bytes, Aux: t.Site(t.at.pc)}
	if binding, base := t.window(at); binding >= 0 {
		in.Args[2], in.Imm = base, uint32(binding)<<8|bytes
	}
	return t.Emit(in)
}

// global returns a place that the page table finds.
func (t *translator) global(at, wanted value, bytes uint32) place {
	t.Info.PageTableWrites = t.Info.PageTableWrites || t.in.Op.Has(isa.Store|isa.Atomic)
	pointer := t.globalPointer(at, wanted, bytes)
	return func(offset, _ uint32) address { return address{ir.Device, pointer, offset} }
}

// moved returns the operand whose type says how much an instruction moves.
func (t *translator) moved() isa.Type {
	info := t.in.Op.Info()
	if t.in.Op.Has(isa.Load) || info.Dst != isa.NoType {
		return info.Dst
	}
	return info.Src[1]
}

func (t *translator) accessBytes() uint32 {
	if t.in.Op.Has(isa.Pair) && t.in.Op.Info().Dst != isa.NoType {
		return uint32(t.moved().Bits() / 16)
	}
	return max(uint32(t.moved().Bits()/8), 1)
}

func (t *translator) memoryOp(op ir.Op, typ ir.Type, p place, offset uint32, a ir.Access, x, y value) value {
	at := p(offset, uint32(a.Size))
	a.Space = at.space
	if a.Coherent = a.Space == ir.Device && op != ir.Atomic && t.in.Has(isa.GLC); t.releasing && a.Space == ir.Device && op != ir.Load {
		if a.Coherent || op == ir.Atomic { // other workgroups may take this as the sign that earlier stores are done
			t.Emit(ir.Inst{Op: ir.Fence})
			t.releasing = false
		}
	}
	return t.Emit(ir.Inst{Op: op, Type: typ, Args: [3]value{at.base, x, y}, Imm: a.Imm(), Aux: at.offset})
}

func (t *translator) load(p place, offset uint32, size uint8) value {
	return t.memoryOp(ir.Load, ir.B32, p, offset, ir.Access{Size: size}, 0, 0)
}

func (t *translator) store(p place, offset uint32, size uint8, x value) {
	t.memoryOp(ir.Store, ir.Void, p, offset, ir.Access{Size: size}, x, 0)
}

func (t *translator) atomic(p place, op ir.AtomicOp, x, y value) value {
	typ := t.At(x).Type
	if typ == ir.B64 && p(0, 8).space == ir.Private {
		return t.privateAtomic(p, op, x, y)
	}
	return t.memoryOp(ir.Atomic, typ, p, 0, ir.Access{Size: uint8(typ.Bits() / 8), Atomic: op}, x, y)
}

// part returns dwords of an operand as one value of a type.
func (t *translator) part(o isa.Operand, first int, bytes uint32) value {
	if bytes == 8 {
		return t.Pack(t.dword(o, first), t.dword(o, first+1))
	}
	return t.dword(o, first)
}

func compares(op ir.AtomicOp) bool { return op == ir.AtomicCompareSwap || op == ir.AtomicFCompareSwap }

// atomicOperands returns the operands in the IR's order.
func (t *translator) atomicOperands(op ir.AtomicOp, data isa.Operand) (x, y value) {
	in, bytes := &t.in, t.accessBytes()
	x = t.part(data, 0, bytes)
	switch {
	case in.Enc == isa.DS && compares(op):
		return t.part(in.Data1(), 0, bytes), x
	case op == ir.AtomicMaskOr || op == ir.AtomicWrap:
		return x, t.part(in.Data1(), 0, bytes)
	case compares(op):
		return x, t.part(data, int(bytes/4), bytes)
	}
	return x, x
}

// transfer does the instruction's load, store or atomic in a place, and appends the dwords that it returns.
func (t *translator) transfer(results []value, p place, op ir.AtomicOp, data isa.Operand) []value {
	in, bytes := &t.in, t.accessBytes()
	if in.Op.Has(isa.Atomic) {
		x, y := t.atomicOperands(op, data)
		if old := t.atomic(p, op, x, y); bytes == 8 {
			return append(results, t.Lo(old), t.Hi(old))
		} else {
			return append(results, old)
		}
	}
	size := uint8(min(bytes, 4))
	for offset := uint32(0); offset < bytes; offset += 4 {
		switch {
		case in.Op.Has(isa.Load):
			results = append(results, t.load(p, offset, size))
		case in.Op.Has(isa.High):
			t.store(p, offset, size, t.Shr(t.dword(data, 0), 16))
		default:
			t.store(p, offset, size, t.dword(data, int(offset/4)))
		}
	}
	return results
}

// deliver writes what a memory instruction returns. A register after that is the status of TFE.
func (t *translator) deliver(results []value) {
	in := &t.in
	if typ := t.moved(); len(results) == 1 && typ.Bits() <= 16 {
		if isSigned(typ) {
			results[0] = t.SignedField(results[0], 0, typ.Bits())
		}
		if in.Op.Has(isa.High) {
			results[0] = t.halves(t.dword(in.Dst, 0), results[0])
		} else if in.Op.Has(isa.D16) {
			results[0] = t.Insert(t.dword(in.Dst, 0), results[0], 0, 16)
		}
	}
	if in.Has(isa.LDS) && in.Op.Has(isa.Load) {
		at := t.Add(t.Add(t.Keep(t.m0(), 0xffff), t.I(int(in.Offset))), t.Mul(t.laneID(), t.I(4*len(results))))
		p := t.shared(at, t.active)
		for i, x := range results {
			t.store(p, uint32(4*i), 4, x)
		}
	}
	for i := range int(in.Dst.N) {
		if i < len(results) {
			t.setDword(in.Dst, i, results[i])
		} else {
			t.setDword(in.Dst, i, t.U(0))
		}
	}
}

// access does an instruction's whole work in one place.
func (t *translator) access(p place, op ir.AtomicOp) {
	var buffer [16]value
	t.deliver(t.transfer(buffer[:0], p, op, t.in.Data()))
}

// accessAt is access for an address that need not be aligned.
func (t *translator) accessAt(find finder, at value, op ir.AtomicOp) {
	var buffer [4]value
	t.deliver(t.transferAt(buffer[:0], find, at, op))
}

func (t *translator) inGlobal(wanted value) finder {
	return func(at value, bytes uint32) place { return t.global(at, wanted, bytes) }
}

func (t *translator) inScratch(wanted value) finder {
	return func(at value, _ uint32) place { return t.indexed(ir.Private, at, wanted) }
}

func memoryAccess(info *isa.Info) func(*translator) {
	op := atomicNamed(info.Name)
	switch info.Enc {
	case isa.SMEM:
		return func(t *translator) { t.scalarMemory(op) }
	case isa.DS:
		return dataShare(info.Name, op)
	case isa.MUBUF, isa.MTBUF:
		return func(t *translator) { t.bufferMemory(op) }
	}
	byLane := strings.HasSuffix(info.Name, "addtid")
	return func(t *translator) { t.flatMemory(op, byLane) }
}

func (t *translator) flatMemory(op ir.AtomicOp, byLane bool) {
	in := &t.in
	base, at, offset := t.read(in.Base()), t.read(in.Addr()), t.I(int(in.Offset))
	if in.Enc == isa.SCRATCH {
		t.accessAt(t.inScratch(t.active), t.Add(t.Add(base, at), offset), op)
		return
	}
	if byLane {
		at = t.Shl(t.laneID(), 2)
	}
	if !t.isWide(at) {
		at = t.Widen(at)
	}
	if t.isWide(base) {
		at = t.Add(at, base)
	}
	if at = t.Add(at, t.WidenSigned(offset)); in.Enc == isa.GLOBAL {
		t.accessAt(t.inGlobal(t.active), at, op)
		return
	}
	shared, private := t.Eq(t.Hi(at), t.U(sharedAperture)), t.Eq(t.Hi(at), t.U(privateAperture))
	results := t.transferAt(nil, t.inGlobal(t.And(t.active, t.Not(t.Or(shared, private)))), at, op)
	also := func(find finder) { // the other places give zero
		for i, x := range t.transferAt(nil, find, t.Lo(at), op) {
			results[i] = t.Or(results[i], x)
		}
	}
	if t.SharedBytes > 0 {
		also(func(at value, _ uint32) place { return t.shared(at, t.And(t.active, shared)) })
	}
	if t.state.ScratchBytes > 0 {
		also(t.inScratch(t.And(t.active, private)))
	}
	t.deliver(results)
}

// maxFetched is how many dwords a plan may read, which keeps the uniform buffer within 16 KiB.
const maxFetched = 2400

func (t *translator) scalarMemory(op ir.AtomicOp) {
	in := &t.in
	offset, isBuffer := t.Add(t.read(in.SOffset()), t.I(int(in.Offset))), in.Base().N == 4
	var d bufferDescriptor
	var at, inRange value
	if isBuffer {
		d = t.bufferDescriptor(in.Base())
		offset = t.Keep(offset, ^3)
	} else {
		at = t.Add(t.Add(t.read(in.Base()), t.Widen(t.read(in.SOffset()))), t.WidenSigned(t.I(int(in.Offset))))
		inRange = t.I(int(in.Dst.N))
	}
	if in.Op.Has(isa.Load) && !in.Has(isa.GLC) && !t.scalarsStale && t.fetchedWords < maxFetched && t.Is(offset, ir.Static) {
		if isBuffer {
			size := t.bufferBytes(d)
			at, inRange = t.Add(t.bufferBase(d), t.Widen(offset)), t.Shr(t.Sub(size, t.Bin(ir.MinU, size, offset)), 2)
		}
		if t.fetch(at, inRange) {
			return
		}
	}
	t.scalarsStale = t.scalarsStale || !in.Op.Has(isa.Load)
	if t.active = t.Truth(true); in.Op.Has(isa.Atomic) {
		t.active = t.IsZero(t.laneID())
	}
	var p place
	if isBuffer {
		p = t.scalarBuffer(d, offset)
	} else {
		p = t.global(at, t.active, t.accessBytes())
	}
	results := t.transfer(nil, p, op, in.Data())
	if in.Op.Has(isa.Atomic) {
		for i, x := range results {
			results[i] = t.Bin(ir.ReadLane, x, t.U(0))
		}
	}
	t.deliver(results)
}

// fetch leaves a scalar load to the plan, if its address is known at bind time.
func (t *translator) fetch(at, inRange value) bool {
	dst := t.in.Dst
	n := t.in.Op.Info().Dst.Dwords()
	tuple := t.Fetch(at, inRange, n)
	if tuple == 0 {
		return false
	}
	if !t.fetched[tuple] {
		t.fetched[tuple] = true
		t.fetchedWords += n
	}
	// A bad pointer is a fault only if the load is reached. The usual module needs no code for that.
	if unmapped := t.Extract(tuple, n); t.Plan.Known() && t.Plan.Peek(unmapped) != 0 {
		t.fault(abi.FaultUnmapped, at, t.NonZero(unmapped))
	} else {
		t.Plan.Assume(unmapped, 0)
	}
	for i := range n {
		t.setDword(dst, i, t.Extract(tuple, i))
	}
	return true
}

// privateAtomic updates two dwords that no other lane can see.
func (t *translator) privateAtomic(p place, op ir.AtomicOp, x, y value) value {
	old := t.Pack(t.load(p, 0, 4), t.load(p, 4, 4))
	next := ir.Update(wideArithmetic{t}, op, old, x, y)
	t.store(p, 0, 4, t.Lo(next))
	t.store(p, 4, 4, t.Hi(next))
	return old
}

// wideArithmetic builds an atomic operation's arithmetic on B64s.
type wideArithmetic struct{ t *translator }

func (w wideArithmetic) Integer(x uint64) value { return w.t.Const(ir.B64, x) }

func (w wideArithmetic) Apply(op ir.Op, x, y, z value) value {
	if op == ir.Eq || op == ir.LtU || op == ir.FEq {
		return w.t.Test(op, x, y)
	}
	return w.t.Op(op, ir.B64, x, y, z)
}
