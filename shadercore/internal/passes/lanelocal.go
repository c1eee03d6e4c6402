package passes

import (
	"fmt"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// separateLanes lets each lane take the branches on EXEC by its own bit.
//
// A lane then skips code that it would have sat through, turned off. That shows
// only if the program looks at other lanes, or if that code leaves a scalar
// result that is used afterwards.
func (p *Program) separateLanes() {
	if p.Lanes == Together {
		return
	}
	if p.Lanes == Apart {
		if p.Obstacle = p.crossLaneUse(); p.Obstacle == "" {
			d := newDivergence(p)
			if p.Obstacle = d.escapingScalar(); p.Obstacle == "" {
				p.Obstacle = d.widenSyncs()
			}
		}
		if p.Obstacle != "" {
			return
		}
	}
	p.LaneLocal = true
	p.simplify()
	p.removeDead()
}

// crossLaneUse names an instruction that needs other lanes, other than a branch on EXEC.
func (p *Program) crossLaneUse() string {
	vote := make([]bool, len(p.Insts))
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			in := p.At(v)
			if in.Op == ir.Any && p.followsExec(in.Args[0], in.Args[1]) || in.Op == ir.Not && vote[in.Args[0]] {
				vote[v] = true
				continue
			}
			if in.Op.IsCrossLane() || in.Op == ir.WaveSync && !p.WidenSyncs {
				return fmt.Sprintf("v%d is a %v", v, in.Op)
			}
			for _, a := range p.Args(in) {
				if vote[a] {
					return fmt.Sprintf("v%d uses a test of EXEC as data", v)
				}
			}
		}
	}
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; p.At(v).Op == ir.Phi; v = p.At(v).Next {
			for _, a := range p.Args(p.At(v)) {
				if vote[a] {
					return fmt.Sprintf("v%d carries a test of EXEC round a loop", v)
				}
			}
		}
	}
	return ""
}

// followsExec reports whether the active lanes all have the same bit in mask, and the others 0.
func (p *Program) followsExec(mask, exec ir.Value) bool {
	in := p.At(mask)
	return mask == exec || in.Op == ir.And &&
		(in.Args[0] == exec && !p.Is(in.Args[1], ir.Varying) || in.Args[1] == exec && !p.Is(in.Args[0], ir.Varying))
}

// span is a range of steps.
type span struct{ start, end int32 }

func (s span) holds(step int32) bool { return step >= s.start && step <= s.end }

// divergence finds the ifs and loops that some lanes of a wave would leave to others.
type divergence struct {
	*Program
	ends   []int32 // for each step that opens a scope, the one that closes it
	tested []int32 // for each flag, the step that opens its if or loop
	splits []bool  // for each flag, whether lanes can disagree on it
	stepOf []int32 // for each block
	within []span  // for each block, the innermost divergent scope

	carried []int32 // what findCarried gives, once it is needed
}

func newDivergence(p *Program) *divergence {
	l := p.Layout
	d := &divergence{
		Program: p, ends: l.Ends(), tested: make([]int32, l.Flags), splits: make([]bool, l.Flags),
		stepOf: make([]int32, len(p.Blocks)), within: make([]span, len(p.Blocks)),
	}
	for i, s := range l.Steps {
		switch s.Kind {
		case flow.Block:
			d.stepOf[s.Arg] = int32(i)
		case flow.IfFlag:
			d.tested[s.Arg] = int32(i)
		case flow.Do:
			d.tested[l.Steps[d.ends[i]].Arg] = int32(i)
		}
	}
	return d
}

// branchSplits reports whether a block ends in a test of EXEC.
func (d *divergence) branchSplits(b int32) bool {
	in := d.At(d.Blocks[b].Cond)
	return in.Op == ir.Any || in.Op == ir.Not && d.At(in.Args[0]).Op == ir.Any
}

// sweep updates within, and reports whether it found another flag that splits the wave.
func (d *divergence) sweep() (changed bool) {
	steps := d.Layout.Steps
	scopes := []span{{0, int32(len(steps))}}
	for i, s := range steps {
		at, inner := int32(i), scopes[len(scopes)-1]
		if s.Kind == flow.Block {
			d.within[s.Arg] = inner
			changed = d.markFlags(s.Arg) || changed
		}
		if inner.end == at {
			scopes = scopes[:len(scopes)-1]
		}
		if d.scopeSplits(at) {
			scopes = append(scopes, span{at, d.ends[i]})
		}
	}
	return changed
}

func (d *divergence) markFlags(b int32) (changed bool) {
	for _, to := range d.Blocks[b].Succs {
		if to == ir.NoBlock {
			continue
		}
		for _, flag := range d.Layout.EdgeFlags(b, to) {
			if flag != flow.None && !d.splits[flag] && (d.branchSplits(b) || !d.within[b].holds(d.tested[flag])) {
				d.splits[flag], changed = true, true
			}
		}
	}
	return changed
}

// escapingScalar names a value that is the same for a whole wave but would not be for separate lanes.
func (d *divergence) escapingScalar() string {
	const maxSweeps = 8
	for n := 0; d.sweep(); n++ {
		if n == maxSweeps {
			return "the control flow is too tangled"
		}
	}
	home := make([]int32, len(d.Insts))
	escapes := func(v ir.Value, b int32) bool {
		return v != 0 && !d.Is(v, ir.Varying|ir.Floating) && !d.within[home[v]].holds(d.stepOf[b])
	}
	for _, b := range d.Layout.Order {
		for v := d.Blocks[b].First; v != 0; v = d.At(v).Next {
			home[v] = b
			in := d.At(v)
			if in.Op == ir.Barrier && d.within[b].start != 0 {
				return "a barrier depends on EXEC"
			}
			if in.Op == ir.Export && ir.OutputKind(in.Imm) == ir.Allocation && d.within[b].start != 0 {
				return "GS_ALLOC_REQ depends on EXEC"
			}
			if in.Op == ir.WriteLane && d.within[b].start != 0 {
				return fmt.Sprintf("v%d writes a lane that may be off", v)
			}
			joins := false
			for i, a := range d.Args(in) {
				if in.Op != ir.Phi && escapes(a, b) {
					return fmt.Sprintf("v%d is used after a divergent loop", a)
				}
				joins = joins || isScalarPhi(in) && d.joins(d.Blocks[b].Preds[i], b, a)
			}
			if joins && !d.hasOneSource(v, b) {
				return fmt.Sprintf("v%d joins scalars after a divergent branch", v)
			}
		}
		if escapes(d.Blocks[b].Cond, b) {
			return fmt.Sprintf("b%d branches on the result of a divergent loop", b)
		}
	}
	return ""
}

// isScalarPhi also holds for a mask that is only ever all ones or all zeros.
func isScalarPhi(in *ir.Inst) bool {
	return in.Op == ir.Phi && (in.Flags&ir.Scalar != 0 || in.Type == ir.Bool && in.Flags&ir.Varying == 0)
}

// joins reports whether lanes could bring v along an edge while others take another way to its end.
func (d *divergence) joins(from, to int32, v ir.Value) bool {
	return d.At(v).Op != ir.Undef && !d.within[from].holds(d.stepOf[to])
}

// widenSyncs turns each WaveSync into a barrier for the whole group. Every lane
// has to get there, so lanes no longer skip the ifs around it, but sit through them.
func (d *divergence) widenSyncs() (obstacle string) {
	var syncs []ir.Value
	var opened []int32
	steps, holdsSync, lastLoop := d.Layout.Steps, make([]bool, len(d.Layout.Steps)), int32(-1)
	var forced []flow.Step
	for i, s := range steps {
		if last := len(opened) - 1; last >= 0 && d.ends[opened[last]] == int32(i) {
			start := opened[last]
			if opened = opened[:last]; holdsSync[start] && d.scopeSplits(start) {
				if !d.skipsWhenOff(steps[start]) || s.Kind != flow.EndIf || lastLoop > start {
					return "the lanes of a wave share memory in divergent code"
				}
				forced = append(forced, steps[start])
			}
			if last > 0 && holdsSync[start] {
				holdsSync[opened[last-1]] = true
			}
		}
		if s.Kind == flow.Do {
			lastLoop = int32(i)
		}
		if d.ends[i] != 0 {
			opened = append(opened, int32(i))
		}
		for v := d.firstIn(s); v != 0; v = d.At(v).Next {
			if d.At(v).Op != ir.WaveSync {
				continue
			}
			if syncs = append(syncs, v); len(opened) > 0 {
				holdsSync[opened[len(opened)-1]] = true
			}
		}
	}
	if len(syncs) > 0 && slices.ContainsFunc(d.Insts, func(in ir.Inst) bool { return in.Op == ir.Input && ir.InputKind(in.Imm) == ir.WaveID }) {
		return "the waves of a group may take different branches"
	}
	for _, v := range syncs {
		d.At(v).Op = ir.Barrier
	}
	for _, s := range forced {
		d.Blocks[s.Arg].Cond = d.Truth(s.Kind == flow.If)
	}
	return ""
}

func (d *divergence) firstIn(s flow.Step) ir.Value {
	if s.Kind != flow.Block {
		return 0
	}
	return d.Blocks[s.Arg].First
}

// skipsWhenOff reports whether a step is an if that runs when any lane is on.
func (d *divergence) skipsWhenOff(s flow.Step) bool {
	if s.Kind != flow.If && s.Kind != flow.IfNot {
		return false
	}
	cond := d.At(d.Blocks[s.Arg].Cond)
	if s.Kind == flow.IfNot && cond.Op == ir.Not {
		cond = d.At(cond.Args[0])
	} else if s.Kind == flow.IfNot {
		return false
	}
	return cond.Op == ir.Any && cond.Args[0] == cond.Args[1]
}

// scopeSplits reports whether lanes can disagree on entering the scope that a step opens, or on repeating it.
func (d *divergence) scopeSplits(at int32) bool {
	switch s := d.Layout.Steps[at]; s.Kind {
	case flow.If, flow.IfNot, flow.Else:
		return d.branchSplits(s.Arg)
	case flow.IfFlag:
		return d.splits[s.Arg]
	case flow.Do:
		return d.splits[d.Layout.Steps[d.ends[at]].Arg]
	}
	return false
}
