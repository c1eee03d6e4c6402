package spirv

import (
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A clause is WindowPtrs for the same lanes, all with loads or all with stores. One test decides
// whether they all go straight to their windows. A GPU then has them in flight together.
type clause struct {
	members []ir.Value
	lanes   int
	wanted  [maxLanes]id // 0 if it always is
	// operands has, for each member and lane, a pointer's offset, a store's data or a load's variable.
	operands []id
	windows  []id // for each pointer, its window's guest address
}

func (c *clause) operand(member, k int) *id { return &c.operands[member*c.lanes+k] }

const (
	maxClause = 32 // members, after which no pointer joins
	maxGap    = 32 // instructions between two members
)

// findClause lists the members of the clause that starts at v, and writes the arithmetic between them.
func (e *emitter) findClause(v ir.Value) (members []ir.Value) {
	wanted, kind := e.At(v).Args[1], e.At(e.At(v).Next).Op
	isMember := func(a ir.Value) bool { return slices.Contains(members, a) }
	for {
		pointer := v
		for ; v == pointer || e.At(v).Op == kind && e.At(v).Args[0] == pointer; v = e.At(v).Next {
			members = append(members, v)
		}
		next := v
		for n := 0; n < maxGap && e.At(next).Op.IsArithmetic() && !slices.ContainsFunc(e.Args(e.At(next)), isMember); n++ {
			next = e.At(next).Next
		}
		in := e.At(next)
		if len(members) >= maxClause || in.Op != ir.WindowPtr || in.Args[1] != wanted || e.At(in.Next).Op != kind || isMember(in.Args[0]) {
			return members
		}
		for ; v != next; v = e.At(v).Next {
			e.define(v)
		}
	}
}

// defineClause writes the clause that starts at v, and returns its last member.
func (e *emitter) defineClause(v ir.Value) ir.Value {
	e.Info.PageTable = true
	c := e.beginClause(v)
	missed, merge := e.fresh(), e.fresh()
	e.beginIf(e.hitsWindows(c), missed, merge)
	e.eachPointer(c, func(first, end, k int) {
		if c.wanted[k] == 0 {
			e.insideWindow(c, first, end, k)
		} else {
			e.when(c.wanted[k], func() { e.insideWindow(c, first, end, k) })
		}
	})
	e.code.add(opBranch, merge)
	e.code.add(opLabel, missed)
	e.eachPointer(c, func(first, end, k int) { e.anywhere(c, first, end, k) })
	e.jump(merge)
	for i, m := range c.members {
		if e.At(m).Op != ir.Load {
			continue
		}
		loaded := c.operands[i*c.lanes:][:e.width(m)]
		for k, variable := range loaded {
			loaded[k] = e.load(e.u32, variable)
		}
		e.values[m].typ = e.u32
		e.keep(m, loaded)
	}
	return c.members[len(c.members)-1]
}

// beginClause gets all the operands, so that they are in scope on both ways.
func (e *emitter) beginClause(v ir.Value) *clause {
	c := &clause{members: e.findClause(v)}
	for _, m := range c.members {
		c.lanes = max(c.lanes, e.width(m))
	}
	c.operands, c.windows = make([]id, len(c.members)*c.lanes), make([]id, len(c.members))
	for k := range c.lanes {
		if wanted := e.At(v).Args[1]; !e.IsConstant(wanted, 1) {
			c.wanted[k] = e.bits(wanted, k)
		}
		for i, m := range c.members {
			switch in, operand := e.At(m), c.operand(i, k); in.Op {
			case ir.WindowPtr:
				*operand, c.windows[i] = e.bits(in.Args[0], k), e.bits(in.Args[2], k)
			case ir.Store:
				*operand = e.bits(in.Args[1], k)
			default:
				if *operand = e.local(e.u32); c.wanted[k] != 0 {
					e.store(*operand, e.u(0))
				}
			}
		}
	}
	return c
}

// hitsWindows returns whether all that the invocation wants of a clause is within reach.
func (e *emitter) hitsWindows(c *clause) (all id) {
	both := func(x, y id) id {
		if x == 0 {
			return y
		}
		return e.test(opLogicalAnd, x, y)
	}
	for k, wanted := range c.wanted[:c.lanes] {
		var hits id
		var last *ir.Inst
		for i, m := range c.members {
			if in := e.At(m); in.Op == ir.WindowPtr && (last == nil || in.Args != last.Args) {
				reach := e.op(opUConvert, e.u64, e.param(bufferWord(in.Binding())+abi.BufferWordReach))
				hits, last = both(hits, e.test(opULessThan, *c.operand(i, k), reach)), in
			}
		}
		if wanted != 0 {
			hits = e.test(opLogicalOr, hits, e.op(opLogicalNot, e.boolean, wanted))
		}
		all = both(all, hits)
	}
	return all
}

// alone does one access of a clause in the usual way.
func (e *emitter) alone(in *ir.Inst, pointer, operand id) {
	if in.Op == ir.Store {
		e.callTransfer(in, e.u(0), []id{pointer, operand})
	} else {
		e.store(operand, e.callTransfer(in, e.u(0), []id{pointer}))
	}
}

// eachPointer visits the members that are a pointer and its accesses, for each lane. They keep their order.
func (e *emitter) eachPointer(c *clause, visit func(first, end, k int)) {
	for first, end := 0, 1; first < len(c.members); end++ {
		if end < len(c.members) && e.At(c.members[end]).Op != ir.WindowPtr {
			continue
		}
		for k := range c.lanes {
			visit(first, end, k)
		}
		first = end
	}
}

// anywhere does a pointer's accesses whatever its address.
func (e *emitter) anywhere(c *clause, first, end, k int) {
	in, wanted, window := e.At(c.members[first]), c.wanted[k], c.windows[first]
	if wanted == 0 {
		wanted = e.constant(e.boolean, 1)
	}
	pointer := e.callWindow(in, e.offset(e.op(opIAdd, e.u64, window, *c.operand(first, k)), e.u(in.Displacement())), wanted, window)
	for i := first + 1; i < end; i++ {
		e.alone(e.At(c.members[i]), pointer, *c.operand(i, k))
	}
}

// insideWindow does a pointer's accesses, as wide as its offset's alignment allows. A window's own is 16.
func (e *emitter) insideWindow(c *clause, first, end, k int) {
	pointer := e.At(c.members[first])
	start := e.offset(e.paramAddress(bufferWord(pointer.Binding())), e.op(opUConvert, e.u32, *c.operand(first, k)))
	unit, displacement := uint32(1)<<e.alignment(pointer.Args[0], 0), pointer.Displacement()
	for i := first + 1; i < end; i++ {
		in := e.At(c.members[i])
		var room [4]ir.Value
		at, n := displacement+in.Aux, max(1, len(e.deviceRun(c.members[i], &room)))
		aligned := (at | unit) & -(at | unit)
		if unit >= 8 { // otherwise the address may yet turn out to be aligned
			n = max(1, min(n, int(aligned/4)))
		}
		if in.Access().Size < 4 || n == 1 && aligned < 4 {
			e.alone(in, e.offset(start, e.u(displacement)), *c.operand(i, k))
			continue
		}
		var operands [4]id
		for j := range n {
			operands[j] = *c.operand(i+j, k)
		}
		e.moveDwords(in.Op, e.offset(start, e.u(at)), operands[:n], int(aligned) >= 4*n)
		i += n - 1
	}
}

// moveDwords stores values, or loads variables.
func (e *emitter) moveDwords(op ir.Op, address id, operands []id, aligned bool) {
	n := len(operands)
	t, x := e.vector(e.u32, n), operands[0]
	if op == ir.Store && n > 1 {
		x = e.op(opCompositeConstruct, t, operands...)
	}
	switch {
	case op == ir.Store && aligned:
		e.code.add(opStore, e.device(t, address), x, accessAligned, uint32(4*n))
	case op == ir.Store:
		e.transferWide([]id{address, e.u(0), x}, n)
	case aligned:
		x = e.op(opLoad, t, e.device(t, address), accessAligned, uint32(4*n))
	default:
		x = e.transferWide([]id{address, e.u(0)}, n)
	}
	for i := 0; op == ir.Load && i < n; i++ {
		if n == 1 {
			e.store(operands[i], x)
		} else {
			e.store(operands[i], e.op(opCompositeExtract, e.u32, x, uint32(i)))
		}
	}
}

// alignment returns how many of a value's low bits, from least up to 4, are sure to be zero.
func (e *emitter) alignment(v ir.Value, least uint32) uint32 {
	n := uint32(4)
	for n > least && !e.Aligned(v, int(n)) {
		n--
	}
	return n
}
