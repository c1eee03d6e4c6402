package passes

import "github.com/caliban-hle/caliban/shadercore/internal/ir"

// optimisticRounds bounds the search for the best flags, to keep the time linear.
const optimisticRounds = 4

// findUniform sets Varying and FromBallot. The whole wave takes every branch,
// so both follow from data flow alone.
func (p *Program) findUniform() {
	for round := 1; ; round++ {
		for _, b := range p.Layout.Order {
			for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
				in := p.At(v)
				in.Flags |= p.inherited(in)
			}
		}
		if !p.raiseLoopPhis(round >= optimisticRounds) {
			return
		}
	}
}

// raiseLoopPhis brings flags round the back edges, and reports whether any were new.
func (p *Program) raiseLoopPhis(giveUp bool) (changed bool) {
	for _, b := range p.Layout.Order {
		for v := p.Blocks[b].First; p.Layout.IsEntry[b] && p.At(v).Op == ir.Phi; v = p.At(v).Next {
			in := p.At(v)
			flags := in.Flags
			if !giveUp {
				flags |= p.inherited(in)
			} else if flags&ir.Scalar == 0 {
				flags |= ir.Varying
			}
			changed = changed || flags != in.Flags
			in.Flags = flags
		}
	}
	return changed
}

func (p *Program) inherited(in *ir.Inst) ir.Flags {
	var flags ir.Flags
	for _, a := range p.Args(in) {
		flags |= p.At(a).Flags
	}
	switch in.Op {
	case ir.Ballot:
		return ir.FromBallot
	case ir.Phi, ir.And, ir.Or, ir.Xor, ir.Not, ir.Select, ir.Pack, ir.Lo, ir.Hi, ir.Eq:
		return flags & (ir.Varying | ir.FromBallot)
	}
	switch {
	case in.Op.IsUniform():
		return 0
	case in.Varies():
		return ir.Varying
	}
	return flags & ir.Varying
}

// The ways that shared memory may have been used since the lanes were last in step.
const (
	wasRead = 1 << iota
	wasWritten
	wasUpdated
)

// sharedUse returns how an instruction uses shared memory.
func sharedUse(in *ir.Inst) uint8 {
	if in.Op < ir.Load || in.Op > ir.Atomic || in.Access().Space != ir.Shared {
		return 0
	}
	return wasRead << (in.Op - ir.Load)
}

// orderShared adds a WaveSync wherever the lanes of a wave could talk through
// shared memory with no barrier between. They need none on the hardware, and
// compilers drop the barriers of a group that is a single wave.
func (p *Program) orderShared() {
	type summary struct{ before, after, passed uint8 }
	blocks, used := make([]summary, len(p.Blocks)), uint8(0)
	for _, b := range p.Layout.Order {
		s := summary{passed: 0xff}
		for v := p.Blocks[b].First; v != 0; v = p.At(v).Next {
			in := p.At(v)
			if in.Op == ir.Barrier || in.Op == ir.WaveSync {
				s = summary{}
			}
			s.after |= sharedUse(in)
			used |= s.after
		}
		blocks[b] = s
	}
	if used == 0 {
		return
	}
	for changed := true; changed; {
		changed = false
		for _, b := range p.Layout.Order {
			after := blocks[b].after | blocks[b].before&blocks[b].passed
			for _, to := range p.Blocks[b].Succs {
				if to != ir.NoBlock && after&^blocks[to].before != 0 {
					blocks[to].before |= after
					changed = changed || p.Layout.IsEntry[to]
				}
			}
		}
	}
	for _, b := range p.Layout.Order {
		p.syncBlock(b, blocks[b].before)
	}
}

func (p *Program) syncBlock(b int32, outstanding uint8) {
	for previous, v := ir.Value(0), p.Blocks[b].First; v != 0; previous, v = v, p.At(v).Next {
		if op := p.At(v).Op; op == ir.Barrier || op == ir.WaveSync {
			outstanding = 0
		}
		use := sharedUse(p.At(v))
		if use != 0 && outstanding&^use != 0 {
			outstanding = 0
			p.InsertAfter(b, previous, ir.Inst{Op: ir.WaveSync})
		}
		outstanding |= use
	}
}
