package spirv

import (
	"fmt"
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A fault's kind is kept above its PC.
const faultKindShift = 56

// helper identifies a function that the module has one copy of.
type helper struct {
	op  ir.Op
	imm uint32
}

// cells is shared or private memory.
type cells struct {
	variable, typ id
	class         uint32
	used          bool
	size, bytes   uint32 // of a cell, and of all
	count         uint32 // of cells, with the spare ones
	readsSpares   bool
}

type memory struct {
	params      id
	paramLength int // where in globals the length of params is
	helpers     map[helper]id
	spaces      [ir.Private + 1]cells
	clearSpares id // a function
	// A lane's first fault waits in these until the end, which keeps accesses free of branches.
	faultPC, faultAddress id
}

func (e *emitter) declareParams() {
	rowType, length, rows, block := e.vector(e.u32, 4), e.fresh(), e.fresh(), e.fresh()
	e.globals.add(opConstant, e.u32, length, 0)
	e.paramLength = len(e.globals) - 1
	e.globals.add(opTypeArray, rows, rowType, length)
	e.globals.add(opTypeStruct, block, rows)
	e.decorate(rows, decorationArrayStride, 16)
	e.decorate(block, decorationBlock)
	e.decorations.add(opMemberDecorate, block, 0, decorationOffset, 0)
	e.params = e.atBinding(e.global(classUniform, block), abi.ParamsBinding)
}

func (e *emitter) declareMemory() {
	e.helpers = map[helper]id{}
	e.declareParams()
	e.spaces[ir.Shared] = cells{class: classWorkgroup, typ: e.u32, size: 4, bytes: e.SharedBytes}
	e.spaces[ir.Private] = cells{class: classPrivate, typ: e.u32, size: 4, bytes: (e.State.ScratchBytes + 3) &^ 3}
	for _, b := range e.Layout.Order {
		for v := e.Blocks[b].First; v != 0; v = e.At(v).Next {
			if in := e.At(v); in.Op >= ir.Load && in.Op <= ir.Atomic {
				s := &e.spaces[in.Access().Space]
				if s.used = true; in.Type == ir.B64 { // SPIR-V cannot view shared memory as two types
					s.typ, s.size = e.u64, 8
				}
			}
		}
	}
}

// declareCells makes shared and private memory. Where there is room, spare cells
// hold zero for loads that are out of range, which saves each a test.
func (e *emitter) declareCells() {
	for space, copies := range e.cellCopies() {
		s := &e.spaces[space]
		if copies == 0 || !s.used {
			continue
		}
		s.count = s.bytes / s.size
		spare := uint32(1)
		if ir.Space(space) == ir.Shared {
			spare = min(spareCells, (e.Target.SharedBytes-min(s.bytes, e.Target.SharedBytes))/s.size)
		}
		s.count += spare
		s.variable = e.global(s.class, e.array(s.typ, s.count*copies))
		if e.clearSpares == 0 {
			e.clearSpares = e.fresh()
			e.op(opFunctionCall, e.void, e.clearSpares)
		}
	}
}

// finishCells writes the function that zeroes the spare cells, now that it is known which may be read.
func (e *emitter) finishCells() {
	if e.clearSpares == 0 {
		return
	}
	e.function(e.clearSpares, e.void, nil, func([]id) id {
		for space, copies := range e.cellCopies() {
			s := &e.spaces[space]
			for copy := uint32(0); s.readsSpares && copy < copies; copy++ {
				for i := s.bytes / s.size; i < s.count; i++ {
					e.store(e.element(s.class, s.typ, s.variable, e.u(copy*s.count+i)), e.constant(s.typ, 0))
				}
			}
		}
		return 0
	})
}

func (e *emitter) cellCopies() [ir.Private + 1]uint32 {
	return [...]uint32{ir.Shared: 1, ir.Private: uint32(e.lanes)}
}

// atBinding gives a variable its descriptor.
func (e *emitter) atBinding(variable id, binding uint32) id {
	e.decorate(variable, decorationDescriptorSet, e.State.DescriptorSet)
	e.decorate(variable, decorationBinding, binding)
	return variable
}

func (e *emitter) finishMemory() {
	e.Info.ParamWords = e.Plan.ParamWords()
	e.globals[e.paramLength] = uint32(e.Info.ParamWords / 4)
	if e.spaces[ir.Shared].variable != 0 && e.SharedBytes > e.Target.SharedBytes {
		e.err = fmt.Errorf("the program needs %d bytes of shared memory, and the device has %d", e.SharedBytes, e.Target.SharedBytes)
	}
}

func (e *emitter) param(word int) id {
	return e.load(e.u32, e.element(classUniform, e.u32, e.params, e.u(0), e.u(uint32(word/4)), e.u(uint32(word%4))))
}

// paramAt is param for a word that the module computes.
func (e *emitter) paramAt(word id) id {
	row := e.load(e.vector(e.u32, 4), e.element(classUniform, e.vector(e.u32, 4), e.params, e.u(0), e.word(opShiftRightLogical, word, 2)))
	return e.op(opVectorExtractDynamic, e.u32, row, e.word(opBitwiseAnd, word, 3))
}

func (e *emitter) paramAddress(word int) id { return e.pack(e.param(word), e.param(word+1)) }

// nowhere returns the pointer that reads as zero and drops writes.
func (e *emitter) nowhere() id { return e.paramAddress(abi.ParamSystem) }

func (e *emitter) offset(address, bytes id) id {
	return e.op(opIAdd, e.u64, address, e.op(opUConvert, e.u64, bytes))
}

func (e *emitter) device(t, address id) id {
	return e.op(opConvertUToPtr, e.pointer(classPhysicalStorageBuffer, t), address)
}

// call calls a helper, which body writes on first use.
func (e *emitter) call(h helper, result id, params []id, body func(args []id) id, args ...id) id {
	name, ok := e.helpers[h]
	if !ok {
		name = e.fresh()
		e.helpers[h] = name
		e.function(name, result, params, body)
	}
	x := e.fresh()
	e.code = append(append(e.code, uint32(len(args)+4)<<16|uint32(opFunctionCall), result, x, name), args...)
	return x
}

func (e *emitter) site(in *ir.Inst, kind abi.FaultKind) id {
	return e.long(e.Sites[in.Aux]&(1<<faultKindShift-1) | uint64(kind)<<faultKindShift)
}

func (e *emitter) access(in *ir.Inst, k int) id {
	if in.Op == ir.Load && e.isSharedDword(in) {
		return e.loadShared(in, k)
	}
	x, h := e.bits(in.Args[0], k), helper{in.Op, in.Imm}
	switch in.Op {
	case ir.Fault:
		e.fault(e.bits(in.Args[1], k), e.site(in, abi.FaultKind(in.Imm)), x)
		return 0
	case ir.GlobalPtr:
		if e.Info.PageTable = true; e.At(in.Args[2]).Op != ir.Const {
			return e.callWindow(in, x, e.bits(in.Args[1], k), e.bits(in.Args[2], k))
		}
		return e.call(helper{op: in.Op}, e.u64, []id{e.u64, e.boolean, e.u32, e.u64}, e.globalPointer,
			x, e.bits(in.Args[1], k), e.u(in.Imm), e.site(in, abi.FaultUnmapped))
	case ir.BufferPtr:
		h.imm &^= 255
		body := func(args []id) id { return e.bufferPointer(in.Binding(), args) }
		return e.call(h, e.u64, []id{e.u32, e.boolean, e.u32, e.u64, e.u64}, body,
			x, e.bits(in.Args[1], k), e.u(in.Imm&255), e.site(in, abi.FaultUnmapped), e.bits(in.Args[2], k))
	case ir.GDSPtr:
		e.Info.GDS = true
		ok := e.test(opLogicalAnd, e.bits(in.Args[1], k), e.test(opULessThan, x, e.u(abi.GDSBytes-in.Imm+1)))
		return e.offset(e.nowhere(), e.choose(e.u32, ok, e.word(opIAdd, x, abi.SystemGDS), e.u(0)))
	}
	operands, n := [3]id{x}, len(e.Args(in))
	for i := 1; i < n; i++ {
		operands[i] = e.bits(in.Args[i], k)
	}
	return e.callTransfer(in, e.u(uint32(k)), operands[:n])
}

// callTransfer does a load, store or atomic for the invocation's lane k.
func (e *emitter) callTransfer(in *ir.Inst, k id, operands []id) id {
	a, t, h := in.Access(), e.bitsType(in.Type), helper{in.Op, in.Imm}
	params, args := [5]id{e.bitsType(in.From), e.u32, e.u32, t, t}, [5]id{operands[0], e.u(in.Aux), k}
	n := 3 + copy(args[3:], operands[1:])
	if in.Op == ir.Store {
		t = e.void
	}
	return e.call(h, t, params[:n], func(args []id) id { return e.transfer(in.Op, a, args) }, args[:n]...)
}

// fault records a fault if bad is true.
func (e *emitter) fault(bad, pc, address id) {
	if e.faultPC == 0 {
		e.faultPC, e.faultAddress = e.global(classPrivate, e.u64, e.long(0)), e.global(classPrivate, e.u64, e.long(0))
	}
	old := e.load(e.u64, e.faultPC)
	first := e.test(opLogicalAnd, bad, e.test(opIEqual, old, e.long(0)))
	e.store(e.faultPC, e.choose(e.u64, first, pc, old))
	e.store(e.faultAddress, e.choose(e.u64, first, address, e.load(e.u64, e.faultAddress)))
}

func (e *emitter) reportFault() {
	if e.faultPC == 0 {
		return
	}
	pc, address := e.load(e.u64, e.faultPC), e.load(e.u64, e.faultAddress)
	e.when(e.test(opINotEqual, pc, e.long(0)), func() {
		word := func(i int) id { return e.device(e.u32, e.offset(e.nowhere(), e.u(abi.SystemFault+4*uint32(i)))) }
		kind := e.word(opShiftRightLogical, e.high(pc), faultKindShift-32)
		old := e.op(opAtomicCompareExchange, e.u32, word(abi.FaultWordKind), e.u(scopeDevice), e.u(0), e.u(0), kind, e.u(0))
		e.when(e.test(opIEqual, old, e.u(0)), func() {
			for i, x := range [abi.FaultWords]id{
				abi.FaultWordShader: e.param(abi.ParamShaderID),
				abi.FaultWordPC:     e.op(opUConvert, e.u32, pc), e.word(opBitwiseAnd, e.high(pc), 1<<(faultKindShift-32)-1),
				abi.FaultWordAddress: e.op(opUConvert, e.u32, address), e.high(address),
			} {
				if x != 0 {
					e.code.add(opStore, word(i), x, accessAligned, 4)
				}
			}
		})
	})
}

// checked returns pointer if the access is wanted and mapped, and reports a fault if it is only wanted.
func (e *emitter) checked(pointer, wanted, mapped, pc, address id) id {
	e.fault(e.test(opLogicalAnd, wanted, e.op(opLogicalNot, e.boolean, mapped)), pc, address)
	return e.choose(e.u64, e.test(opLogicalAnd, wanted, mapped), pointer, e.nowhere())
}

func (e *emitter) globalPointer(args []id) id {
	address, wanted, bytes, pc := args[0], args[1], args[2], args[3]
	read := func(index id) id {
		at := e.offset(e.paramAddress(abi.ParamPageTable), e.word(opShiftLeftLogical, index, 3))
		return e.op(opLoad, e.u64, e.device(e.u64, at), accessAligned, 8)
	}
	page := e.op(opUConvert, e.u32, e.op(opShiftRightLogical, e.u64, address, e.u(abi.PageBits)))
	leaf := e.op(opUConvert, e.u32, read(e.word(opBitwiseAnd, e.word(opShiftRightLogical, page, abi.LeafBits), abi.RootEntries-1)))
	entry := read(e.op(opIAdd, e.u32, leaf, e.word(opBitwiseAnd, page, abi.LeafEntries-1))) // without a leaf, this stays in the root
	within := e.word(opBitwiseAnd, e.op(opUConvert, e.u32, address), abi.PageSize-1)
	continues := e.word(opBitwiseAnd, e.op(opUConvert, e.u32, entry), abi.PageContinues)
	room := e.word(opIMul, e.word(opIAdd, continues, 1), abi.PageSize)
	// Accesses round the address down, so one of at most a dword never leaves its page.
	mapped := e.test(opULessThan, e.op(opIAdd, e.u32, e.word(opBitwiseAnd, within, ^uint32(3)), bytes), e.word(opIAdd, room, 1))
	mapped = e.test(opLogicalAnd, mapped, e.test(opULessThan, e.high(address), e.u(1<<(abi.AddressBits-32))))
	mapped = e.test(opLogicalAnd, mapped, e.test(opINotEqual, leaf, e.u(0)))
	mapped = e.test(opLogicalAnd, mapped, e.test(opINotEqual, entry, e.long(0)))
	return e.checked(e.offset(e.op(opBitwiseAnd, e.u64, entry, e.long(^uint64(abi.PageContinues))), within), wanted, mapped, pc, address)
}

func (e *emitter) callWindow(in *ir.Inst, address, wanted, base id) id {
	body := func(args []id) id { return e.windowPointer(in.Binding(), args) }
	return e.call(helper{ir.WindowPtr, uint32(in.Binding())}, e.u64, []id{e.u64, e.boolean, e.u32, e.u64, e.u64}, body,
		address, wanted, e.u(in.Imm&255), e.site(in, abi.FaultUnmapped), base)
}

// bufferWord returns where a binding's entry is in the parameters.
func bufferWord(buffer int) int { return abi.ParamBuffers + buffer*abi.ParamBufferWords }

// windowPointer walks the page table only for an address that misses the window.
func (e *emitter) windowPointer(buffer int, args []id) id {
	address, wanted, bytes, base := args[0], args[1], args[2], args[4]
	word, offset := bufferWord(buffer), e.op(opISub, e.u64, address, base)
	size, result := e.param(word+2), e.local(e.u64)
	inside := e.test(opULessThan, offset, e.op(opUConvert, e.u64, e.op(opISub, e.u32, size, e.ext(glslUMin, e.u32, size, bytes))))
	e.store(result, e.choose(e.u64, wanted, e.op(opIAdd, e.u64, e.paramAddress(word), offset), e.nowhere()))
	e.when(e.test(opLogicalAnd, wanted, e.op(opLogicalNot, e.boolean, inside)), func() {
		e.store(result, e.call(helper{op: ir.GlobalPtr}, e.u64, []id{e.u64, e.boolean, e.u32, e.u64}, e.globalPointer, args[:4]...))
	})
	return e.load(e.u64, result)
}

func (e *emitter) bufferPointer(buffer int, args []id) id {
	offset, wanted, bytes, pc, base := args[0], args[1], args[2], args[3], args[4]
	word := bufferWord(buffer)
	size := e.param(word + 2)
	// The last dword may be only partly inside.
	slack := e.word(opBitwiseAnd, e.word(opISub, bytes, 1), ^uint32(3))
	limit := e.op(opISub, e.u32, size, e.ext(glslUMin, e.u32, size, slack))
	return e.checked(e.offset(e.paramAddress(word), offset), wanted, e.test(opULessThan, offset, limit), pc, e.offset(base, offset))
}

// cell is the unit of host memory that holds an access.
type cell struct {
	pointer, typ, valid id
	size                uint32
	shift               id // of the access within the cell, if that is larger
	scope               uint32
	zeroPastEnd         bool     // an invalid access has a pointer to zero
	operands            []uint32 // of a plain load or store
}

// locate finds the cell for an access with the arguments of transfer.
func (e *emitter) locate(op ir.Op, a ir.Access, args []id) cell {
	address, size := args[0], uint32(a.Size)
	var c cell
	if a.Space == ir.Device {
		c = cell{typ: e.u32, size: 4, scope: scopeDevice, zeroPastEnd: true, valid: e.test(opINotEqual, address, e.nowhere())}
		if size == 8 || size < 4 && op == ir.Store && e.Target.NarrowStores {
			c.typ, c.size = e.sizedType(size), size
		}
		if c.operands = []uint32{accessAligned, c.size}; a.Coherent {
			c.operands[0] |= accessVolatile
		}
		address = e.offset(address, args[1])
		c.pointer = e.device(c.typ, e.op(opBitwiseAnd, e.u64, address, e.long(^uint64(c.size-1))))
		address = e.op(opUConvert, e.u32, address)
	} else {
		s := &e.spaces[a.Space]
		s.readsSpares = s.readsSpares || op == ir.Load
		address = e.op(opIAdd, e.u32, address, args[1])
		c = cell{typ: s.typ, size: s.size, scope: scopeWorkgroup, valid: e.test(opULessThan, address, e.u(s.bytes))}
		index := e.ext(glslUMin, e.u32, e.word(opShiftRightLogical, address, uint32(bits.TrailingZeros32(s.size))), e.u(s.count-1))
		if c.zeroPastEnd = s.count > s.bytes/s.size; a.Space == ir.Private && e.lanes > 1 {
			index = e.op(opIAdd, e.u32, index, e.word(opIMul, args[2], s.count))
		}
		c.pointer = e.element(s.class, s.typ, s.variable, index)
	}
	if size < c.size {
		c.shift = e.word(opShiftLeftLogical, e.word(opBitwiseAnd, address, c.size-size), 3)
	}
	return c
}

func (e *emitter) sizedType(size uint32) id {
	switch size {
	case 1:
		if e.require(capStorageBuffer8BitAccess); e.version < abi.SPIRV15 {
			e.extension("SPV_KHR_8bit_storage")
		}
	case 2:
		e.require(capStorageBuffer16BitAccess)
	}
	return e.typeOf(opTypeInt, 8*size, 0)
}

// convert changes the width of an integer if it must.
func (e *emitter) convert(to, from, x id) id {
	if to == from {
		return x
	}
	return e.op(opUConvert, to, x)
}

// field returns the part of a cell's content that an access of size bytes covers.
func (e *emitter) field(c cell, size uint8, content id) id {
	if c.shift == 0 {
		return content
	}
	return e.word(opBitwiseAnd, e.convert(e.u32, c.typ, e.op(opShiftRightLogical, c.typ, content, c.shift)), uint32(uint64(1)<<(8*size)-1))
}

// placed returns the bits of a cell that an access leaves, and x moved to the others.
func (e *emitter) placed(c cell, size uint8, x id) (keep, moved id) {
	mask := e.op(opShiftLeftLogical, c.typ, e.constant(c.typ, 1<<(8*size)-1), c.shift)
	return e.op(opNot, c.typ, mask), e.op(opBitwiseAnd, c.typ, e.op(opShiftLeftLogical, c.typ, e.convert(c.typ, e.u32, x), c.shift), mask)
}

// transfer writes a load, store or atomic. Its arguments are the address, an
// offset, which of the invocation's lanes it is for, and the data.
func (e *emitter) transfer(op ir.Op, a ir.Access, args []id) id {
	c := e.locate(op, a, args)
	switch op {
	case ir.Load:
		x := e.field(c, a.Size, e.read(c, a))
		if c.zeroPastEnd {
			return x
		}
		return e.choose(e.u32, c.valid, x, e.u(0))
	case ir.Store:
		e.when(c.valid, func() { e.write(c, a, args[3]) })
		return 0
	}
	t := e.u32
	if a.Size == 8 {
		t = e.u64
	}
	return e.resultWhen(c.valid, t, func() id { return e.atomic(c, a, args[3], args[4]) })
}

// read, like write, makes a coherent access atomic: NVIDIA's driver caches one that is only volatile.
func (e *emitter) read(c cell, a ir.Access) id {
	if a.Coherent {
		return e.op(opAtomicLoad, c.typ, c.pointer, e.u(c.scope), e.u(0))
	}
	return e.op(opLoad, c.typ, append([]id{c.pointer}, c.operands...)...)
}

func (e *emitter) write(c cell, a ir.Access, x id) {
	switch {
	case a.Coherent && a.Size == 4:
		e.code.add(opAtomicStore, c.pointer, e.u(c.scope), e.u(0), x)
	case c.shift == 0:
		e.code.add(opStore, append([]id{c.pointer, e.convert(c.typ, e.u32, x)}, c.operands...)...)
	case a.Space == ir.Private:
		keep, moved := e.placed(c, a.Size, x)
		e.store(c.pointer, e.op(opBitwiseOr, c.typ, e.op(opBitwiseAnd, c.typ, e.load(c.typ, c.pointer), keep), moved))
	default: // other lanes may be writing the rest of the cell
		a.Atomic = ir.AtomicSwap
		e.atomic(c, a, x, x)
	}
}

var hostAtomics = [ir.NumAtomicOps]opcode{
	ir.AtomicSwap: opAtomicExchange, ir.AtomicAdd: opAtomicIAdd, ir.AtomicSub: opAtomicISub,
	ir.AtomicMinS: opAtomicSMin, ir.AtomicMinU: opAtomicUMin, ir.AtomicMaxS: opAtomicSMax, ir.AtomicMaxU: opAtomicUMax,
	ir.AtomicAnd: opAtomicAnd, ir.AtomicOr: opAtomicOr, ir.AtomicXor: opAtomicXor,
}

// atomic uses the host's instruction if it has one, and a compare-and-swap loop if not.
func (e *emitter) atomic(c cell, a ir.Access, x, y id) id {
	scope, relaxed, u := e.u(c.scope), e.u(0), updater{e, ir.B32}
	if c.size == 8 {
		e.require(capInt64Atomics)
	}
	if a.Size == 8 {
		u.t = ir.B64
	}
	swap := func(old, next id) id {
		return e.op(opAtomicCompareExchange, c.typ, c.pointer, scope, relaxed, relaxed, next, old)
	}
	if a.Space == ir.Private {
		old := e.load(c.typ, c.pointer)
		e.store(c.pointer, ir.Update(u, a.Atomic, old, x, y))
		return old
	}
	if op := hostAtomics[a.Atomic]; c.shift == 0 && op != 0 {
		return e.op(op, c.typ, c.pointer, scope, relaxed, x)
	} else if c.shift == 0 && a.Atomic == ir.AtomicCompareSwap {
		return swap(y, x)
	}
	guess := e.local(c.typ)
	e.store(guess, e.constant(c.typ, 0))
	l := e.beginLoop()
	old := e.load(c.typ, guess)
	result := e.field(c, a.Size, old)
	next := ir.Update(u, a.Atomic, result, x, y)
	if c.shift != 0 {
		keep, moved := e.placed(c, a.Size, next)
		next = e.op(opBitwiseOr, c.typ, e.op(opBitwiseAnd, c.typ, old, keep), moved)
	}
	found := swap(old, next)
	e.store(guess, found)
	e.endLoop(l, e.test(opINotEqual, found, old))
	return result
}
