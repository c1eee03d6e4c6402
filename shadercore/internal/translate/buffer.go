package translate

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// maxBuffers keeps the uniform buffer within 16 KiB. Any more go through the page table.
const maxBuffers = 128

// Fields of a buffer descriptor's last word. The swizzle bit is copied there from the second.
const (
	bufferFormat      = 12
	bufferIndexStride = 21
	bufferAddLane     = 23
	bufferRangeCheck  = 28
	bufferSwizzle     = 31
	addressingBits    = 3<<bufferIndexStride | 1<<bufferAddLane | 3<<bufferRangeCheck
)

// The values of OOB_SELECT.
const (
	checkIndexAndOffset = iota
	checkIndex
	checkNothing
	checkOffset
)

// bufferDescriptor is a V#.
type bufferDescriptor [4]value

// bufferKey identifies a binding.
type bufferKey struct {
	d bufferDescriptor
	// shift is a scalar offset that lengthens a structured buffer, or 0 for a raw one.
	shift value
}

type boundBuffer struct {
	bufferKey
	reach uint32 // how far past the start of a record its accesses go
}

// resources holds what the plan binds. It lasts from round to round, as static values do.
type resources struct {
	fetched      map[value]bool
	fetchedWords int
	buffers      []boundBuffer
	bufferIndex  map[bufferKey]int
	addressing   map[bufferDescriptor]value
	images       map[imageKey]int
	samplers     map[samplerKey]int
	searches     []search
	choices      map[choiceKey][]descriptor
	arrays       map[choiceKey][]plan.ImageArray
	boundArrays  map[arrayKey]int
}

func newResources() resources {
	return resources{
		fetched: map[value]bool{}, bufferIndex: map[bufferKey]int{}, addressing: map[bufferDescriptor]value{},
		images: map[imageKey]int{}, samplers: map[samplerKey]int{}, choices: map[choiceKey][]descriptor{},
		arrays: map[choiceKey][]plan.ImageArray{}, boundArrays: map[arrayKey]int{},
	}
}

func (t *translator) bufferDescriptor(o isa.Operand) (d bufferDescriptor) {
	for i := range d {
		d[i] = t.dword(o, i)
	}
	return d
}

func (t *translator) allStatic(words []value) bool {
	for _, v := range words {
		if !t.Is(v, ir.Static) {
			return false
		}
	}
	return true
}

// assume returns a constant for a static value, and specialises the program on it. Other values stay as they are.
func (t *translator) assume(v value, fallback uint32) value {
	if !t.Is(v, ir.Static) {
		return v
	}
	return t.Const(t.At(v).Type, t.Plan.Assume(v, uint64(fallback)))
}

func (t *translator) bufferBase(d bufferDescriptor) value   { return t.Pack(d[0], t.Keep(d[1], 0xffff)) }
func (t *translator) bufferStride(d bufferDescriptor) value { return t.Field(d[1], 16, 14) }

// bufferBytes returns the size of all the records, a stride of 0 counting as 1.
func (t *translator) bufferBytes(d bufferDescriptor) value {
	stride := t.Bin(ir.MaxU, t.bufferStride(d), t.U(1))
	return t.Select(t.IsZero(t.Bin(ir.MulHiU, d[2], stride)), t.Mul(d[2], stride), t.U(math.MaxUint32))
}

// bind returns the index of a buffer's binding, or -1 if it has to go through the page table.
func (t *translator) bind(key bufferKey, reach uint32) int {
	i, ok := t.bufferIndex[key]
	if !ok {
		if len(t.buffers) == maxBuffers || !t.Is(t.bufferBase(key.d), ir.Static) || !t.Is(t.boundBytes(boundBuffer{key, 1}), ir.Static) {
			return -1
		}
		i = len(t.buffers)
		t.bufferIndex[key], t.buffers, t.Info.Buffers = i, append(t.buffers, boundBuffer{bufferKey: key}), append(t.Info.Buffers, abi.Buffer{})
	}
	t.buffers[i].reach = max(t.buffers[i].reach, reach)
	t.Info.Buffers[i].Written = t.Info.Buffers[i].Written || !t.in.Op.Has(isa.Load)
	return i
}

func (t *translator) boundBytes(b boundBuffer) value {
	if b.shift == 0 {
		return b.d[2]
	}
	// Only the index may be checked, so an access to the last record can go past its end.
	size, reach := t.bufferBytes(b.d), t.Add(b.shift, t.U(b.reach))
	extra := t.Select(t.IsZero(size), size, t.Sub(reach, t.Bin(ir.MinU, reach, t.bufferStride(b.d))))
	return t.Bin(ir.MaxU, size, t.Add(size, extra))
}

func (t *translator) finishBuffers() {
	for _, b := range t.buffers {
		t.Plan.AddBuffer(t.bufferBase(b.d), t.boundBytes(b))
	}
}

// bufferPointer returns the address of bytes at an offset in a buffer.
func (t *translator) bufferPointer(d bufferDescriptor, binding int, offset, wanted value, bytes uint32) address {
	if binding < 0 {
		t.Info.PageTableWrites = t.Info.PageTableWrites || !t.in.Op.Has(isa.Load)
		return address{base: t.globalPointer(t.Add(t.bufferBase(d), t.Widen(offset)), wanted, bytes)}
	}
	return address{base: t.Emit(ir.Inst{
		Op: ir.BufferPtr, Type: ir.B64, Args: [3]value{offset, wanted, t.bufferBase(d)}, Imm: uint32(binding)<<8 | bytes, Aux: t.Site(t.at.pc),
	})}
}

func (t *translator) scalarBuffer(d bufferDescriptor, start value) place {
	binding, size := t.bind(bufferKey{d, t.U(0)}, 0), t.bufferBytes(d)
	return func(offset, bytes uint32) address {
		at := t.Add(start, t.U(offset))
		return t.bufferPointer(d, binding, at, t.And(t.active, t.LtU(at, t.Keep(size, ^3))), bytes)
	}
}

// bufferAccess is the addressing of a MUBUF or MTBUF instruction.
type bufferAccess struct {
	d                      bufferDescriptor
	mode                   value // the addressing bits; a constant if the descriptor is static
	index, offset, soffset value
}

func (t *translator) bufferAccess() bufferAccess {
	in := &t.in
	a := bufferAccess{d: t.bufferDescriptor(in.Base()), index: t.U(0), offset: t.I(int(in.Offset)), soffset: t.read(in.SOffset())}
	if a.mode = t.addressing[a.d]; a.mode == 0 {
		a.mode = t.assume(t.Or(t.Keep(a.d[3], addressingBits), t.Keep(a.d[1], 1<<bufferSwizzle)), checkOffset<<bufferRangeCheck)
		if t.Is(a.mode, ir.Static) {
			t.addressing[a.d] = a.mode
		}
	}
	if in.Has(isa.IdxEn) {
		a.index = t.dword(in.Addr(), 0)
	}
	if in.Has(isa.OffEn) {
		a.offset = t.Add(t.dword(in.Addr(), int(in.Addr().N)-1), a.offset)
	}
	return a
}

// isScratch reports whether a buffer is the interleaved one that compilers use for private memory.
func (t *translator) isScratch(a bufferAccess) bool {
	mode, ok := t.Constant(a.mode)
	return ok && t.state.ScratchBytes > 0 && !t.in.Has(isa.IdxEn) && mode>>bufferSwizzle != 0 && mode>>bufferAddLane&1 != 0
}

// bufferPlace applies the descriptor's swizzle and range check. The access covers bytes in all.
func (t *translator) bufferPlace(a bufferAccess, wanted value, bytes uint32) place {
	if t.isScratch(a) { // the scalar offset counts the bytes of the whole wave
		return t.indexed(ir.Private, t.Add(a.offset, t.Bin(ir.DivU, a.soffset, t.I(t.state.WaveSize))), wanted)
	}
	mode, fixed := t.Constant(a.mode)
	if fixed && mode>>bufferSwizzle == 0 && mode>>bufferAddLane&1 == 0 && mode>>bufferRangeCheck&3 == checkOffset {
		binding := t.bind(bufferKey{d: a.d}, 0)
		start := t.Add(t.Add(a.offset, a.soffset), t.Mul(t.bufferStride(a.d), a.index))
		return func(offset, size uint32) address {
			at := t.Add(start, t.U(offset))
			return t.bufferPointer(a.d, binding, at, t.And(wanted, t.LtU(at, a.d[2])), size)
		}
	}
	return t.structuredPlace(a, wanted, bytes)
}

// structuredPlace is the general case of bufferPlace.
func (t *translator) structuredPlace(a bufferAccess, wanted value, bytes uint32) place {
	stride, records, check := t.bufferStride(a.d), a.d[2], t.Field(a.mode, bufferRangeCheck, 2)
	swizzled := t.Bit(a.mode, bufferSwizzle)
	index := t.Add(a.index, t.either(t.Bit(a.mode, bufferAddLane), t.laneID, func() value { return t.U(0) }))
	binding := -1
	if swizzled == t.Truth(false) && (check == t.U(checkIndex) || check == t.U(checkIndexAndOffset)) && t.Is(a.soffset, ir.Static) {
		key, reach := bufferKey{a.d, a.soffset}, uint32(t.in.Offset)+bytes
		if k, ok := t.Constant(a.soffset); ok {
			key.shift, reach = t.U(0), reach+uint32(k)
		}
		binding = t.bind(key, reach)
	}
	allOrNone := check == t.U(checkIndex)
	if offset, fixed := t.Constant(a.offset); fixed && bytes > 4 && check == t.U(checkIndexAndOffset) { // a field inside its record
		allOrNone = t.assume(t.Number(t.LtU(t.U(uint32(offset)+bytes-1), stride)), 1) == t.U(1)
	}
	var whole address
	return func(extra, size uint32) address {
		if swizzled == t.Truth(false) && allOrNone {
			if whole.base == 0 {
				at := t.Add(t.Add(t.Mul(index, stride), a.offset), a.soffset)
				whole = t.bufferPointer(a.d, binding, at, t.And(wanted, t.LtU(index, records)), bytes)
			}
			return address{base: whole.base, offset: extra}
		}
		offset := t.Add(a.offset, t.U(extra))
		at := t.Add(a.soffset, t.either(swizzled, func() value {
			shift := t.Add(t.Field(a.mode, bufferIndexStride, 2), t.U(3))
			rows := t.Add(t.Mul(t.Bin(ir.Shr, index, shift), stride), t.Keep(offset, ^3))
			return t.Add(t.Bin(ir.Shl, rows, shift), t.Or(t.Shl(t.And(index, t.lowBits(index, shift)), 2), t.Keep(offset, 3)))
		}, func() value { return t.Add(t.Mul(index, stride), offset) }))
		inRange := t.Select(t.Eq(check, t.U(checkNothing)), t.NonZero(records), t.Select(t.Eq(check, t.U(checkOffset)), t.LtU(at, records),
			t.And(t.LtU(index, records), t.Or(t.Eq(check, t.U(checkIndex)), t.LtU(offset, stride)))))
		return t.bufferPointer(a.d, binding, at, t.And(wanted, inRange), size)
	}
}

func (t *translator) bufferMemory(op ir.AtomicOp) {
	a := t.bufferAccess()
	if t.in.Op.Has(isa.Formatted) {
		t.formatted(a)
	} else {
		t.access(t.bufferPlace(a, t.active, t.accessBytes()), op)
	}
}
