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

// sharedRow is aligned dwords of shared memory that are all in range, or all out of it. They differ
// by a constant index, and so a driver can merge their accesses.
type sharedRow struct {
	index          id
	first, left    uint32 // what the access adds to index, and the row's dwords from there on
	valid, inRange id     // whether the lane wants it, and whether it is in range; 0 if that always holds
}

// findRow returns the row of an access.
func (e *emitter) findRow(in *ir.Inst, k int) (row sharedRow) {
	s, base, offset := &e.spaces[ir.Shared], in.Args[0], in.Aux
	if choice := e.madeHere(base, ir.Select); choice != nil && e.IsGuarded(choice) {
		row.valid, base = e.bits(choice.Args[0], k), choice.Args[1]
	}
	if sum := e.madeHere(base, ir.Add); sum != nil {
		if n, ok := e.Constant(sum.Args[1]); ok && e.Aligned(sum.Args[0], 2) {
			base, offset = sum.Args[0], offset+uint32(n)
		}
	}
	lanes := (e.State.GroupLanes() + 63) &^ 63
	if !e.LaneLocal { // a narrow wave may have a wider subgroup to itself
		lanes *= max(1, e.subgroup/e.size)
	}
	safe := e.UpperBound(base, lanes)+uint64(offset) < uint64(s.bytes) && (offset%4 == 0 || e.Aligned(base, 2))
	unit := uint32(2)
	if !safe || in.Op == ir.Store {
		unit = e.alignment(base, unit)
	}
	within := offset & (1<<unit - 1) &^ 3
	if row.left = (1<<unit - within) / 4; safe {
		row.index, row.first = e.word(opShiftRightLogical, e.bits(base, k), 2), offset/4
		return row
	}
	address := e.word(opIAdd, e.bits(base, k), offset-within)
	number := e.word(opShiftRightLogical, e.ext(glslUMin, e.u32, address, e.u(s.bytes)), unit)
	s.readsSpares = s.readsSpares || in.Op == ir.Load
	row.index, row.first = e.word(opShiftLeftLogical, number, unit-2), within/4
	row.inRange = e.test(opULessThan, address, e.u(s.bytes))
	return row
}

func (e *emitter) sharedDword(row sharedRow, i int) id {
	s := &e.spaces[ir.Shared]
	return e.element(s.class, s.typ, s.variable, e.word(opIAdd, row.index, row.first+uint32(i)))
}

// isSharedDword reports whether loadShared or storeShared can do an instruction.
func (e *emitter) isSharedDword(in *ir.Inst) bool {
	a, s := in.Access(), &e.spaces[ir.Shared]
	return a.Space == ir.Shared && a.Size == 4 && s.size == 4 && s.bytes%16 == 0 && s.count == s.bytes/4+spareCells
}

func (e *emitter) loadShared(in *ir.Inst, k int) id {
	row := e.findRow(in, k)
	x := e.load(e.u32, e.sharedDword(row, 0))
	if row.valid == 0 {
		return x
	}
	return e.choose(e.u32, row.valid, x, e.u(0))
}

// storeShared writes the stores from v on that go to neighbouring dwords of a row, and returns the last.
func (e *emitter) storeShared(v ir.Value) ir.Value {
	var room [4]ir.Value
	run := e.neighbours(v, &room)
	for k := range e.width(v) {
		row := e.findRow(e.At(v), k)
		run = run[:min(len(run), int(row.left))]
		var data [4]id
		for i, store := range run {
			data[i] = e.bits(e.At(store).Args[1], k)
		}
		write := func() {
			for i := range run {
				e.store(e.sharedDword(row, i), data[i])
			}
		}
		switch allowed := cmp.Or(row.valid, row.inRange); {
		case row.valid != 0 && row.inRange != 0:
			e.when(e.test(opLogicalAnd, row.valid, row.inRange), write)
		case allowed != 0:
			e.when(allowed, write)
		default:
			write()
		}
	}
	return run[len(run)-1]
}

// neighbours returns up to four accesses from v on that differ only in going a dword further each.
func (e *emitter) neighbours(v ir.Value, room *[4]ir.Value) []ir.Value {
	first, run := e.At(v), room[:0]
	for next := v; next != 0 && len(run) < 4; next = e.At(next).Next {
		in := e.At(next)
		if in.Op != first.Op || in.Imm != first.Imm || in.Args[0] != first.Args[0] || in.Aux != first.Aux+4*uint32(len(run)) || e.width(next) != e.width(v) {
			break
		}
		run = append(run, next)
	}
	return run
}

// deviceRun returns the two or four instructions from v on that load or store neighbouring dwords
// through one device pointer, or none.
func (e *emitter) deviceRun(v ir.Value, room *[4]ir.Value) []ir.Value {
	first := e.At(v)
	if first.Op != ir.Load && first.Op != ir.Store || !e.Target.WideAccesses || first.Access() != (ir.Access{Size: 4}) || first.Aux%4 != 0 {
		return nil
	}
	run := e.neighbours(v, room)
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
