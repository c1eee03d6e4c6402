package flow

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const traceLength = 300

// walk follows the graph itself, with branches decided by a seed.
func walk(g Graph, seed uint64) (trace []int32) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for b := int32(0); b != None && len(trace) < traceLength; b = g[b][choose(g, b, rng)] {
		trace = append(trace, b)
	}
	return trace
}

func choose(g Graph, b int32, rng *rand.Rand) int {
	if g[b][1] == None {
		return 0
	}
	return min(rng.IntN(8), 1)
}

// execute runs the structured program with the same decisions.
func execute(g Graph, l *Layout, seed uint64) (trace []int32) {
	rng := rand.New(rand.NewPCG(seed, 0))
	match, open := make([]int, len(l.Steps)), []int{}
	for i, s := range l.Steps {
		if s.Kind == Else || s.Kind == EndIf || s.Kind == While {
			last := open[len(open)-1]
			match[last], match[i], open = i, last, open[:len(open)-1]
		}
		if s.Kind == If || s.Kind == IfNot || s.Kind == IfFlag || s.Kind == Else || s.Kind == Do {
			open = append(open, i)
		}
	}
	flags, took := make([]bool, l.Flags), make([]int, len(g))
	for i := 0; i < len(l.Steps) && len(trace) < traceLength; i++ {
		jump := false
		switch s := l.Steps[i]; s.Kind {
		case Block:
			trace = append(trace, s.Arg)
			took[s.Arg] = choose(g, s.Arg, rng)
			if to := g[s.Arg][took[s.Arg]]; to != None {
				for _, f := range l.EdgeFlags(s.Arg, to) {
					if f != None {
						flags[f] = true
					}
				}
			}
		case If, IfNot:
			jump = took[s.Arg] != int(s.Kind-If)
		case IfFlag:
			jump = !flags[s.Arg]
		case Else:
			jump = true
		case While:
			jump = flags[s.Arg]
		case Clear:
			flags[s.Arg] = false
		}
		if jump {
			i = match[i]
		}
	}
	return trace
}

func checkGraph(t *testing.T, g Graph) *Layout {
	t.Helper()
	l, err := Structure(g)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(8) {
		if got, want := execute(g, l, seed), walk(g, seed); !slices.Equal(got, want) {
			t.Fatalf("graph %v\nsteps %v\nran %v\nwant %v", g, l.Steps, got, want)
		}
	}
	return l
}

func TestRandomGraphsRunTheSameBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		n := 2 + rng.Int32N(24)
		g := make(Graph, n)
		for b := range n - 1 {
			g[b] = [2]int32{b + 1 + rng.Int32N(min(n-b-1, 3)), None}
			if other := 1 + rng.Int32N(n-1); other != g[b][0] && rng.IntN(3) > 0 {
				g[b][1] = other
				if rng.IntN(2) == 0 {
					g[b][0], g[b][1] = g[b][1], g[b][0]
				}
			}
		}
		g[n-1] = [2]int32{None, None}
		checkGraph(t, g)
	}
}

func TestEarlyExitsDoNotNestWithoutBound(t *testing.T) {
	const n = 5000
	g := make(Graph, n)
	for b := range int32(n - 2) {
		g[b] = [2]int32{b + 1, n - 1}
		if b < 200 { // let the trace get past the deepest nesting
			g[b] = [2]int32{n - 1, b + 1}
		}
	}
	g[n-2], g[n-1] = [2]int32{n - 1, None}, [2]int32{None, None}
	depth := 0
	for _, s := range checkGraph(t, g).Steps {
		switch s.Kind {
		case If, IfNot, IfFlag:
			if depth++; depth > maxIfDepth+1 {
				t.Fatalf("ifs nest %d deep", depth)
			}
		case EndIf:
			depth--
		}
	}
}

func TestDiamondNeedsNoFlag(t *testing.T) {
	l := checkGraph(t, Graph{{1, 2}, {3, None}, {3, None}, {None, None}})
	if l.Flags != 0 || !slices.ContainsFunc(l.Steps, func(s Step) bool { return s.Kind == Else }) {
		t.Errorf("steps %v with %d flags", l.Steps, l.Flags)
	}
}
