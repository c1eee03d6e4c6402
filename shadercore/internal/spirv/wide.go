package spirv

import (
	"cmp"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// The IR moves a dword at a time. A GPU is several times faster if it can move two or four together,
// which it does only where it knows that they are aligned and in range.

// spareCells is how many zeros follow shared memory: enough for the widest load that is out of range.
const spareCells = 4

// madeHere returns a value's instruction if it is of that kind and its operands are still in scope.
func (e *emitter) madeHere(v ir.Value, op ir.Op) *ir.Inst {
	if in := e.At(v); in.Op == op && !e.Is(v, ir.Floating) && e.values[v].until > e.step {
		return in
	}
	return nil
}

// sharedDword returns the pointer for a dword of shared memory, whether the lane wants it, and whether
// it is in range. Either is 0 if it always holds. Neighbouring accesses differ by a constant index,
// and so a driver can merge them.
func (e *emitter) sharedDword(in *ir.Inst, k int) (pointer, valid, inRange id) {
	s, base, offset := &e.spaces[ir.Shared], in.Args[0], in.Aux
	var wanted ir.Value
	if choice := e.madeHere(base, ir.Select); choice != nil {
		if other, _ := e.Constant(choice.Args[2]); e.At(choice.Args[2]).Op == ir.Const && other == ir.Nowhere {
			wanted, base = choice.Args[0], choice.Args[1]
		}
	}
	if sum := e.madeHere(base, ir.Add); sum != nil {
		if n, ok := e.Constant(sum.Args[1]); ok && e.Aligned(sum.Args[0], 2) {
			base, offset = sum.Args[0], offset+uint32(n)
		}
	}
	if wanted != 0 {
		valid = e.bits(wanted, k)
	}
	at := func(index id) id { return e.element(s.class, s.typ, s.variable, index) }
	lanes := (e.State.GroupLanes() + 63) &^ 63
	if !e.LaneLocal { // a narrow wave may have a wider subgroup to itself
		lanes *= max(1, e.subgroup/e.size)
	}
	if e.UpperBound(base, lanes)+uint64(offset) < uint64(s.bytes) && (offset%4 == 0 || e.Aligned(base, 2)) {
		return at(e.word(opIAdd, e.word(opShiftRightLogical, e.bits(base, k), 2), offset/4)), valid, 0
	}
	unit := uint32(4)
	for unit > 2 && !e.Aligned(base, int(unit)) {
		unit--
	}
	within := offset & (1<<unit - 1) &^ 3
	address := e.word(opIAdd, e.bits(base, k), offset-within)
	row := e.ext(glslUMin, e.u32, e.word(opShiftRightLogical, address, unit), e.u(s.bytes>>unit))
	return at(e.word(opIAdd, e.word(opShiftLeftLogical, row, unit-2), within/4)), valid, e.test(opULessThan, address, e.u(s.bytes))
}

// isSharedDword reports whether sharedAccess can do an instruction.
func (e *emitter) isSharedDword(in *ir.Inst) bool {
	a, s := in.Access(), &e.spaces[ir.Shared]
	return a.Space == ir.Shared && a.Size == 4 && s.size == 4 && s.bytes%16 == 0 && s.count == s.bytes/4+spareCells
}

func (e *emitter) sharedAccess(in *ir.Inst, k int) id {
	pointer, valid, inRange := e.sharedDword(in, k)
	switch {
	case in.Op == ir.Load && valid == 0:
		return e.load(e.u32, pointer)
	case in.Op == ir.Load:
		return e.choose(e.u32, valid, e.load(e.u32, pointer), e.u(0))
	case valid != 0 && inRange != 0:
		valid = e.test(opLogicalAnd, valid, inRange)
	}
	if data, allowed := e.bits(in.Args[1], k), cmp.Or(valid, inRange); allowed == 0 {
		e.store(pointer, data)
	} else {
		e.when(allowed, func() { e.store(pointer, data) })
	}
	return 0
}

// deviceRun returns the two or four instructions from v on that load or store neighbouring dwords
// through one device pointer, or none.
func (e *emitter) deviceRun(v ir.Value, room *[4]ir.Value) []ir.Value {
	first, run := e.At(v), room[:0]
	if first.Op != ir.Load && first.Op != ir.Store || !e.Target.WideAccesses || first.Access() != (ir.Access{Size: 4}) || first.Aux%4 != 0 {
		return nil
	}
	for next := v; next != 0 && len(run) < 4; next = e.At(next).Next {
		in := e.At(next)
		if in.Op != first.Op || in.Imm != first.Imm || in.Args[0] != first.Args[0] || in.Aux != first.Aux+4*uint32(len(run)) || e.width(next) != e.width(v) {
			break
		}
		run = append(run, next)
	}
	return run[:len(run)&^1]
}

// defineRun is define for a result of deviceRun.
func (e *emitter) defineRun(run []ir.Value) {
	first, n := e.At(run[0]), len(run)
	vector, h := e.vector(e.u32, n), helper{first.Op, ir.Access{Size: uint8(4 * n)}.Imm()}
	var loaded [4][maxLanes]id
	for k := range e.width(run[0]) {
		pointer := e.bits(first.Args[0], k)
		if first.Op == ir.Load {
			x := e.call(h, vector, []id{e.u64, e.u32}, func(args []id) id { return e.transferWide(args, n) }, pointer, e.u(first.Aux))
			for i := range run {
				loaded[i][k] = e.op(opCompositeExtract, e.u32, x, uint32(i))
			}
			continue
		}
		var data [4]id
		for i, v := range run {
			data[i] = e.bits(e.At(v).Args[1], k)
		}
		e.call(h, e.void, []id{e.u64, e.u32, vector}, func(args []id) id {
			e.when(e.test(opINotEqual, args[0], e.nowhere()), func() { e.transferWide(args, n) })
			return 0
		}, pointer, e.u(first.Aux), e.op(opCompositeConstruct, vector, data[:n]...))
	}
	for i, v := range run {
		e.values[v].typ = e.u32
		e.keep(v, loaded[i][:e.width(v)])
	}
}

// transferWide moves n dwords: at once if they turn out to be aligned. Its arguments are the
// pointer, an offset, and for a store the data.
func (e *emitter) transferWide(args []id, n int) id {
	vector, bytes := e.vector(e.u32, n), uint32(4*n)
	address, result := e.offset(e.op(opBitwiseAnd, e.u64, args[0], e.long(^uint64(3))), args[1]), e.local(vector)
	aligned := e.test(opIEqual, e.word(opBitwiseAnd, e.op(opUConvert, e.u32, address), bytes-1), e.u(0))
	apart, merge := e.fresh(), e.fresh()
	e.beginIf(aligned, apart, merge)
	if len(args) > 2 {
		e.code.add(opStore, e.device(vector, address), args[2], accessAligned, bytes)
	} else {
		e.store(result, e.op(opLoad, vector, e.device(vector, address), accessAligned, bytes))
	}
	e.code.add(opBranch, merge)
	e.code.add(opLabel, apart)
	for i := range uint32(n) {
		if dword := e.device(e.u32, e.offset(address, e.u(4*i))); len(args) > 2 {
			e.code.add(opStore, dword, e.op(opCompositeExtract, e.u32, args[2], i), accessAligned, 4)
		} else {
			e.store(e.element(classFunction, e.u32, result, e.u(i)), e.op(opLoad, e.u32, dword, accessAligned, 4))
		}
	}
	e.jump(merge)
	return e.load(vector, result)
}
