package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// maxCallDepth is how deep calls are inlined. A deeper one faults when it is made.
const maxCallDepth = 8

// frame is one inlined call. The program itself is the nil frame.
type frame struct {
	caller   *frame
	returnTo uint64
	depth    int
}

// site is an instruction as one chain of calls reaches it.
type site struct {
	frame *frame
	pc    uint64
}

// jump is an s_setpc_b64 or s_swappc_b64. Its targets are guesses that the program checks as it runs.
type jump struct {
	site
	call     bool
	targets  []uint64
	examined bool
	address  ir.Value // in the current round
}

type nodeKind uint8

const (
	emptyNode nodeKind = iota // the entry and the exit
	codeNode
	testNode // is the jump's address this target?
	missNode // it was none of them
)

// node is a block of the guest's control-flow graph, with calls inlined.
type node struct {
	kind nodeKind
	site
	end    uint64
	jump   *jump
	target uint64
}

// graph numbers its entry and exit as the IR does.
type graph struct {
	nodes []node
	succs flow.Graph
	index map[site]int32
	jumps []*jump
}

func (g *graph) add(n node, succs ...int32) int32 {
	edges := [2]int32{flow.None, flow.None}
	copy(edges[:], succs)
	g.nodes, g.succs = append(g.nodes, n), append(g.succs, edges)
	return int32(len(g.nodes) - 1)
}

func (g *graph) block(f *frame, pc uint64) int32 {
	at := site{f, pc}
	n, ok := g.index[at]
	if !ok {
		n = g.add(node{kind: codeNode, site: at})
		g.index[at] = n
	}
	return n
}

// buildGraph follows the program from its entry, with the jump targets that are known so far.
func (t *translator) buildGraph() (*graph, error) {
	blocks := t.code.count / 8
	g := &graph{index: make(map[site]int32, blocks), nodes: make([]node, 0, blocks), succs: make(flow.Graph, 0, blocks)}
	g.add(node{})
	g.add(node{})
	first := g.block(nil, t.state.Address)
	g.succs[ir.EntryBlock][0] = first
	total := 0
	for i := 0; i < len(g.nodes); i++ {
		n := g.nodes[i]
		if n.kind != codeNode {
			continue
		}
		end, last, count := t.code.extent(n.pc)
		if total += count; total+len(g.nodes) > maxInstructions {
			return nil, errTooLarge
		}
		if err := t.code.decode(last, &t.in); err != nil {
			return nil, err
		}
		succs, j := t.successors(g, site{n.frame, last}, end)
		g.nodes[i].end, g.nodes[i].jump, g.succs[i] = end, j, succs
	}
	return g, nil
}

// successors links the block whose last instruction is t.in. A branch's own target comes first.
func (t *translator) successors(g *graph, at site, next uint64) ([2]int32, *jump) {
	in, only := &t.in, func(n int32) [2]int32 { return [2]int32{n, flow.None} }
	target, direct := branchTarget(at.pc, in)
	switch {
	case in.Op.Has(isa.End):
		return only(ir.ExitBlock), nil
	case in.Op.Has(isa.Branch) && target != next:
		return [2]int32{g.block(at.frame, target), g.block(at.frame, next)}, nil
	case !in.Op.Has(isa.Jump):
		return only(g.block(at.frame, next)), nil
	case direct && !in.Op.Has(isa.Call):
		return only(g.block(at.frame, target)), nil
	}
	j := t.jumps[at]
	if j == nil {
		j = &jump{site: at, call: in.Op.Has(isa.Call)}
		t.jumps[at] = j
	}
	if direct {
		j.targets, j.examined = []uint64{target}, true
	}
	j.address, g.jumps = 0, append(g.jumps, j)
	return only(t.dispatch(g, j, next)), j
}

// dispatch adds the chain of tests that finds a jump's target.
func (t *translator) dispatch(g *graph, j *jump, next uint64) int32 {
	var rest int32
	switch {
	case j.call && !j.examined: // step over it, to find the jumps that follow in the same round
		rest = g.block(j.frame, next)
	case !j.call && j.frame != nil:
		rest = g.block(j.frame.caller, j.frame.returnTo)
	default:
		rest = g.add(node{kind: missNode, site: j.site, jump: j}, ir.ExitBlock)
	}
	callee := j.frame
	if j.call {
		if callee = t.frames[j.site]; callee == nil {
			callee = &frame{caller: j.frame, returnTo: next}
			if j.frame != nil {
				callee.depth = j.frame.depth + 1
			}
			t.frames[j.site] = callee
		}
		if callee.depth >= maxCallDepth {
			return rest
		}
	}
	for _, target := range j.targets {
		if to := g.block(callee, target); to != rest {
			rest = g.add(node{kind: testNode, site: j.site, jump: j, target: target}, to, rest)
		}
	}
	return rest
}
