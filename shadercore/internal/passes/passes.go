// Package passes simplifies a translated program and decides how its waves are run.
package passes

import (
	"fmt"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// Lanes says how a guest wave relates to host invocations.
type Lanes uint8

// The choices.
const (
	// Together keeps the lanes of a wave in step.
	Together Lanes = iota
	// Apart runs each lane on its own if analysis shows that to be the same.
	Apart
	// Single makes each invocation a wave of one lane.
	Single
)

// Program is a function and what the passes know about it.
type Program struct {
	*ir.Builder
	Lanes  Lanes
	Pixels bool // it is a pixel program
	// WidenSyncs prefers a barrier for the whole group to keeping waves together.
	WidenSyncs bool
	// Windows asks for WindowPtrs.
	Windows bool
	Layout  *flow.Layout
	// LaneLocal is set once branches follow a lane and not the wave.
	LaneLocal bool
	// Obstacle says why Apart did not lead to LaneLocal.
	Obstacle string

	replacement []ir.Value
}

var passes = []struct {
	name string
	run  func(*Program)
}{
	{"unreachable code", (*Program).removeUnreachable},
	{"uniformity", (*Program).findUniform},
	{"simplify", (*Program).simplify},
	{"dead code", (*Program).removeDead},
	{"shared memory order", (*Program).orderShared},
	{"lane-local", (*Program).separateLanes},
	{"idle lanes", (*Program).ignoreIdleLanes},
	{"offsets", (*Program).findOffsets},
	{"no discard", (*Program).removeSurvival},
}

// Run applies the passes in order. It calls after, if that is not nil, with the name of each.
func (p *Program) Run(after func(pass string) error) error {
	var err error
	if p.Layout, err = flow.Structure(p.Successors()); err != nil {
		return err
	}
	p.replacement = make([]ir.Value, len(p.Insts))
	for _, pass := range passes {
		pass.run(p)
		if after == nil {
			continue
		}
		if err := after(pass.name); err != nil {
			return fmt.Errorf("after the %s pass: %w", pass.name, err)
		}
	}
	return nil
}

// filter unlinks the instructions of a block that keep rejects.
func (p *Program) filter(b int32, keep func(ir.Value) bool) {
	block := &p.Blocks[b]
	v := block.First
	block.First, block.Last = 0, 0
	for ; v != 0; v = p.At(v).Next {
		if !keep(v) {
			continue
		}
		if block.Last == 0 {
			block.First = v
		} else {
			p.At(block.Last).Next = v
		}
		block.Last = v
	}
	p.At(block.Last).Next = 0
}

// removeDead keeps only what a side effect or a branch depends on.
func (p *Program) removeDead() {
	var work []ir.Value
	mark := func(v ir.Value) {
		if in := p.At(v); v != 0 && in.Flags&(ir.Live|ir.Floating) == 0 {
			in.Flags |= ir.Live
			work = append(work, v)
		}
	}
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			if p.HasEffect(p.At(v)) {
				mark(v)
			}
		}
		for mark(p.Blocks[b].Cond); len(work) > 0; {
			in := p.At(work[len(work)-1])
			work = work[:len(work)-1]
			for _, a := range p.Args(in) {
				mark(a)
			}
		}
	}
	for _, b := range p.Layout.Order {
		p.filter(b, func(v ir.Value) bool {
			in := p.At(v)
			in.Flags ^= ir.Live
			return in.Flags&ir.Live == 0
		})
	}
}

// removeUnreachable drops the parts of a loop with several entries that constant conditions cut off.
func (p *Program) removeUnreachable() {
	unreachable := func(b int32) bool { return p.Layout.Place[b] == flow.None }
	for b := range int32(len(p.Blocks)) {
		block := &p.Blocks[b]
		if unreachable(b) {
			*block = ir.Block{Succs: [2]int32{ir.NoBlock, ir.NoBlock}}
		}
		if !slices.ContainsFunc(block.Preds, unreachable) {
			continue
		}
		for v := block.First; p.At(v).Op == ir.Phi; v = p.At(v).Next {
			args, kept := p.Args(p.At(v)), ir.Value(0)
			for i, from := range block.Preds {
				if !unreachable(from) {
					args[kept] = args[i]
					kept++
				}
			}
			p.At(v).Args[1] = kept
		}
		block.Preds = slices.DeleteFunc(block.Preds, unreachable)
	}
}

// removeSurvival drops the exports that say a pixel is alive if none can say otherwise.
func (p *Program) removeSurvival() {
	isAlive := func(in *ir.Inst) bool { return in.Op == ir.Export && ir.OutputKind(in.Imm) == ir.Alive }
	if !p.Pixels {
		return
	}
	covered := p.Input(ir.Covered, 0)
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			if in := *p.At(v); isAlive(&in) && in.Args[0] != p.U(1) && (p.At(in.Args[0]).Op != ir.Select || p.At(in.Args[0]).Args[0] != covered) {
				return
			}
		}
	}
	for _, b := range p.Layout.Order {
		p.filter(b, func(v ir.Value) bool { return !isAlive(p.At(v)) })
	}
}
