package passes

import "github.com/caliban-hle/caliban/shadercore/internal/ir"

const (
	// maxNesting bounds the walk from a mask out through the masks that hold it.
	maxNesting = 6
	// maxWidenings is how often a value's lanes may grow before they become all, which keeps the time linear.
	maxWidenings = 3
)

// demand finds, for each value, a Bool outside whose lanes nothing looks at it.
type demand struct {
	*Program
	all    ir.Value
	values []demanded
	work   []ir.Value
}

type demanded struct {
	lanes     ir.Value // 0 for none
	place     int32    // of its block in the layout's order
	widenings int32
}

// ignoreIdleLanes reads through the selects that only keep the old content of lanes that nothing
// looks at. Where waves stay together, most of what EXEC costs is of that kind.
func (p *Program) ignoreIdleLanes() {
	if p.LaneLocal {
		return
	}
	d := demand{Program: p, all: p.Truth(true)}
	d.values = make([]demanded, len(p.Insts))
	for place, b := range p.Layout.Order {
		d.raise(p.Blocks[b].Cond, d.all)
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			if d.values[v].place = int32(place); p.HasEffect(p.At(v)) {
				d.raise(v, d.all)
			}
		}
	}
	for len(d.work) > 0 {
		v := d.work[len(d.work)-1]
		d.work = d.work[:len(d.work)-1]
		d.eachOperand(v, func(operand *ir.Value, lanes ir.Value) { d.raise(d.within(*operand, lanes), lanes) })
	}
	// The masks have to stay as they were until every choice is made.
	type edit struct {
		operand *ir.Value
		better  ir.Value
	}
	var edits []edit
	for v := range d.values {
		if d.values[v].lanes == 0 {
			continue
		}
		d.eachOperand(ir.Value(v), func(operand *ir.Value, lanes ir.Value) {
			if better := d.within(*operand, lanes); better != *operand {
				edits = append(edits, edit{operand, better})
			}
		})
	}
	for _, e := range edits {
		*e.operand = e.better
	}
	if len(edits) > 0 {
		p.removeDead()
	}
}

// raise adds lanes to those in which v is needed.
func (d *demand) raise(v, lanes ir.Value) {
	held := &d.values[v]
	if v == 0 || d.Is(v, ir.Floating) || held.lanes != 0 && d.implies(lanes, held.lanes) {
		return
	}
	if held.lanes != 0 {
		held.widenings++
		for n := 0; !d.implies(held.lanes, lanes); n++ {
			if lanes = d.outer(lanes); n == maxNesting || held.widenings > maxWidenings {
				lanes = d.all
			}
		}
	}
	if held.widenings > maxWidenings {
		lanes = d.all
	}
	held.lanes, d.work = lanes, append(d.work, v)
}

// outer returns a mask that has all the lanes of another.
func (d *demand) outer(mask ir.Value) ir.Value {
	in := d.At(mask)
	narrows := func(x, y ir.Value) bool { return d.At(x).Op == ir.And && d.Implies(x, y) }
	switch {
	case in.Op == ir.And:
		return in.Args[0]
	case in.Op == ir.Xor && narrows(in.Args[0], in.Args[1]): // an else
		return in.Args[1]
	case in.Op == ir.Xor && narrows(in.Args[1], in.Args[0]):
		return in.Args[0]
	case in.Op == ir.Phi: // lanes may only leave a loop
		if args := d.Args(in); len(args) == 2 && narrows(args[1], mask) {
			return args[0]
		}
	}
	return d.all
}

func (d *demand) implies(x, y ir.Value) bool {
	for n := 0; x != y && x != d.all && n < maxNesting; n++ {
		x = d.outer(x)
	}
	return x == y || y == d.all
}

// within returns a value that is equal to v in some lanes.
func (d *demand) within(v, lanes ir.Value) ir.Value {
	for n := 0; lanes != d.all && n < maxNesting; n++ {
		in := d.At(v)
		if in.Op != ir.Select && in.Op != ir.Merge && (in.Op != ir.And || in.Type != ir.Bool) || !d.implies(lanes, in.Args[0]) {
			break
		}
		v = in.Args[1]
	}
	return v
}

// eachOperand visits the operands of a value that is needed, with the lanes in which each is.
func (d *demand) eachOperand(v ir.Value, visit func(operand *ir.Value, lanes ir.Value)) {
	in, lanes := d.At(v), d.values[v].lanes
	args := d.Args(in)
	first, second, rest := d.all, d.all, d.all
	switch {
	case in.Op == ir.Phi:
		d.eachEdge(v, visit)
		return
	case in.Op == ir.Merge, in.Op == ir.And && in.Type == ir.Bool, in.Op == ir.Select && d.implies(args[0], lanes):
		if first, second, rest = lanes, lanes, lanes; !d.implies(lanes, args[0]) {
			second = args[0]
		}
	case in.Op.IsArithmetic():
		first, second, rest = lanes, lanes, lanes
	case in.Op == ir.Load && in.Access().Space != ir.Device: // any address is harmless there
		first = lanes
	case in.Op == ir.Store, in.Op == ir.Atomic:
		second = d.wanted(args[0])
		rest = second
	case in.Op.IsPointer():
		first = args[1]
	}
	for i := range args {
		visit(&args[i], [...]ir.Value{first, second, rest}[min(i, 2)])
	}
}

// wanted returns the lanes in which an address may lead somewhere.
func (d *demand) wanted(address ir.Value) ir.Value {
	if in := d.At(address); in.Op.IsPointer() {
		return in.Args[1]
	} else if d.IsGuarded(in) {
		return in.Args[0]
	}
	return d.all
}

// eachEdge is eachOperand for a phi. Its lanes are first put in terms of what is known on the way in.
func (d *demand) eachEdge(phi ir.Value, visit func(operand *ir.Value, lanes ir.Value)) {
	lanes, place, args := d.values[phi].lanes, d.values[phi].place, d.Args(d.At(phi))
	isSibling := func(v ir.Value) bool { return d.At(v).Op == ir.Phi && d.values[v].place == place }
	for n := 0; !d.Is(lanes, ir.Floating) && d.values[lanes].place >= place && !isSibling(lanes); n++ {
		if lanes = d.outer(lanes); n == maxNesting {
			lanes = d.all
		}
	}
	for i := range args {
		if isSibling(lanes) {
			visit(&args[i], d.Args(d.At(lanes))[i])
		} else {
			visit(&args[i], lanes)
		}
	}
}
