package passes

import (
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// fact says that a Bool has a value until some step of the layout.
type fact struct {
	until int32
	truth bool
}

type simplifier struct {
	*Program
	facts []fact // only for a lane-local program
	step  int32
}

// simplify removes trivial phis and folds again what they were hiding. In a
// lane-local program it also uses each branch's condition in the code that it
// guards, which is what removes EXEC.
func (p *Program) simplify() {
	s := simplifier{Program: p}
	if p.LaneLocal {
		s.facts = make([]fact, len(p.Insts))
	}
	for i, step := range p.Layout.Steps {
		if step.Kind == flow.Block {
			s.step = int32(i)
			s.block(step.Arg)
		}
	}
	for _, b := range p.Layout.Order { // back edges carry values that were replaced later
		for v := p.Blocks[b].First; p.Layout.IsEntry[b] && p.At(v).Op == ir.Phi; v = p.At(v).Next {
			args := p.Args(p.At(v))
			for i := range args {
				args[i] = p.resolve(args[i])
			}
		}
	}
}

func (p *Program) resolve(v ir.Value) ir.Value {
	for int(v) < len(p.replacement) && p.replacement[v] != 0 {
		v = p.replacement[v]
	}
	return v
}

// current returns the best name for v at this step.
func (s *simplifier) current(v ir.Value) ir.Value {
	v = s.resolve(v)
	if int(v) >= len(s.facts) {
		return v
	}
	if f := s.facts[v]; f.until > s.step {
		return s.Truth(f.truth)
	}
	if in := s.At(v); in.Op == ir.Not && int(in.Args[0]) < len(s.facts) && s.facts[in.Args[0]].until > s.step {
		return s.Truth(!s.facts[in.Args[0]].truth)
	}
	return v
}

func (s *simplifier) block(b int32) {
	if until := s.Layout.Reach[b]; until != 0 && s.LaneLocal {
		from := s.Blocks[b].Preds[0] // back edges come later
		s.learn(s.Blocks[from].Cond, s.Blocks[from].Succs[0] == b, until, 0)
	}
	s.filter(b, func(v ir.Value) bool {
		better := s.value(b, v)
		if better != 0 {
			s.replacement[v] = better
		}
		return better == 0
	})
	s.Blocks[b].Cond = s.current(s.Blocks[b].Cond)
}

func (s *simplifier) learn(v ir.Value, truth bool, until int32, depth int) {
	if v == 0 || int(v) >= len(s.facts) || depth > 4 || s.facts[v].until >= until {
		return
	}
	s.facts[v] = fact{until, truth}
	switch in := s.At(v); {
	case in.Op == ir.Not:
		s.learn(in.Args[0], !truth, until, depth+1)
	case in.Op == ir.And && truth, in.Op == ir.Or && !truth:
		s.learn(in.Args[0], truth, until, depth+1)
		s.learn(in.Args[1], truth, until, depth+1)
	}
}

// value rewrites an instruction, and returns what replaces it, if anything does.
func (s *simplifier) value(b int32, v ir.Value) ir.Value {
	in := s.At(v)
	if in.Op == ir.Phi {
		return s.phi(b, v)
	}
	changed := false
	args := s.Args(in)
	for i, a := range args {
		args[i] = s.current(a)
		changed = changed || args[i] != a
	}
	if in.Op == ir.AnyOr {
		if !s.Is(args[2], ir.FromBallot) {
			return args[2]
		}
		in.Op, in.Args[2] = ir.Any, 0
	}
	if in.Op == ir.Any && s.alwaysHasLanes(args[1]) {
		if mask := s.At(args[0]); args[0] == args[1] {
			return s.Truth(true)
		} else if mask.Op == ir.And && s.followsExec(args[0], args[1]) {
			return mask.Args[1-slices.Index(mask.Args[:2], args[1])]
		}
	}
	if in.Op == ir.ReadFirst { // the active lanes may agree where the others do not
		if merge := s.At(args[0]); merge.Op == ir.Merge && s.Implies(args[1], merge.Args[0]) && !s.Is(merge.Args[1], ir.Varying) {
			return merge.Args[1]
		}
	}
	if in.Op.IsCrossLane() && in.Op != ir.Ballot && in.Op != ir.Reduce && (s.LaneLocal || !s.Is(args[0], ir.Varying)) {
		return args[0]
	}
	if !changed {
		return 0
	}
	rewritten := *in // Simplify may add values, which moves the instruction
	better := s.Simplify(&rewritten)
	*s.At(v) = rewritten
	return better
}

// alwaysHasLanes reports whether EXEC is still that of a new wave.
func (s *simplifier) alwaysHasLanes(exec ir.Value) bool {
	in := s.At(exec)
	return in.Op == ir.Input && ir.InputKind(in.Imm) == ir.LaneExists
}

func (s *simplifier) phi(b int32, v ir.Value) ir.Value {
	only, trivial := ir.Value(0), true
	args := s.Args(s.At(v))
	for i := range args {
		a := s.resolve(args[i])
		args[i] = a
		if a != v {
			trivial = trivial && (only == 0 || a == only)
			only = a
		}
	}
	if trivial {
		return only
	}
	if !s.LaneLocal || s.At(v).Type != ir.Bool {
		return 0
	}
	for _, truth := range [...]bool{true, false} {
		always := true
		for i := 0; always && i < len(args); i++ {
			a := args[i]
			always = a == v || s.current(a) == s.Truth(truth) || s.edgeNeeds(s.Blocks[b].Preds[i], b, a, truth)
		}
		if always {
			return s.Truth(truth)
		}
	}
	return 0
}

// edgeNeeds reports whether an edge is taken only if v has a value. It works for a
// back edge too, whose condition has not been rewritten yet.
func (s *simplifier) edgeNeeds(from, to int32, v ir.Value, want bool) bool {
	for range 4 {
		block := &s.Blocks[from]
		if block.Cond == 0 && len(block.Preds) == 1 {
			from, to = block.Preds[0], from
			continue
		}
		cond, truth := s.resolve(block.Cond), block.Succs[0] == to
		for n := 0; cond != v && n < 8; n++ {
			switch in := s.At(cond); {
			case in.Op == ir.Not, in.Op == ir.Any:
				cond, truth = s.resolve(in.Args[0]), truth != (in.Op == ir.Not)
			case in.Op == ir.And && truth: // EXEC, less the lanes that have left
				cond = s.resolve(in.Args[1])
			default:
				return false
			}
		}
		return cond == v && truth == want
	}
	return false
}
