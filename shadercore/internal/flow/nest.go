// Package flow finds the loops of any control-flow graph, and lays the graph
// out as nested ifs and loops. Nothing in it recurses.
package flow

import "errors"

// None is the absence of a block or a loop.
const None = -1

// MaxLoopDepth is how deep loops may nest. Each level costs a pass over its blocks.
const MaxLoopDepth = 200

// ErrTooDeep is returned for loops nested deeper than MaxLoopDepth.
var ErrTooDeep = errors.New("loops are nested too deeply")

// Graph holds the successors of each block, or None. Block 0 is the entry, and nothing leads to it.
type Graph [][2]int32

// Loop is a strongly connected set of blocks.
type Loop struct {
	Start, End int32 // in Nest.Order
	Parent     int32
	// Entries counts the blocks that are reached from outside. More than one makes the loop irreducible.
	Entries int
	depth   int
}

// Nest is a graph's forest of loops. Parents come before their children.
type Nest struct {
	// Order lists the reachable blocks. Loops are contiguous in it, and an edge
	// goes forward unless it leads from inside a loop to one of its entries.
	Order []int32
	Loops []Loop
	// For each block: its place in Order, its innermost loop, and whether it is an entry of that.
	Place, LoopOf []int32
	IsEntry       []bool
}

// Contains reports whether a block is in a loop, at any depth. Every block is in None.
func (n *Nest) Contains(loop, block int32) bool {
	return loop == None || n.Place[block] >= n.Loops[loop].Start && n.Place[block] < n.Loops[loop].End
}

// IsBackEdge reports whether an edge starts another iteration of a loop.
func (n *Nest) IsBackEdge(from, to int32) bool {
	return n.IsEntry[to] && n.Contains(n.LoopOf[to], from)
}

func filled(n int, x int32) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = x
	}
	return s
}

// FindLoops splits the graph into strongly connected components, cuts the edges
// to each one's entries, and repeats within it.
func FindLoops(g Graph) (*Nest, error) {
	n := len(g)
	s := splitter{g: g, low: make([]int32, n), Nest: &Nest{
		Order: make([]int32, n), Place: filled(n, None), LoopOf: filled(n, None), IsEntry: make([]bool, n),
	}}
	s.split(None, []int32{0}, int32(n))
	skipped := s.free // blocks that are unreachable
	s.Order = s.Order[skipped:]
	for _, b := range s.Order {
		s.Place[b] -= skipped
	}
	for i := range s.Loops {
		s.Loops[i].Start -= skipped
		s.Loops[i].End -= skipped
	}
	s.markEntries(None, s.Order)
	var roots []int32
	for l := int32(0); int(l) < len(s.Loops); l++ {
		loop := s.Loops[l]
		if loop.depth > MaxLoopDepth {
			return nil, ErrTooDeep
		}
		blocks := s.Order[loop.Start:loop.End]
		roots = roots[:0]
		for _, b := range blocks {
			s.low[b] = 0
			if s.IsEntry[b] {
				roots = append(roots, b)
			}
		}
		s.Loops[l].Entries = len(roots)
		s.split(l, roots, loop.End)
		s.markEntries(l, blocks)
	}
	return s.Nest, nil
}

type splitter struct {
	*Nest
	g     Graph
	low   []int32 // 0 before a block is visited
	free  int32   // Order is filled downward from here
	open  []int32
	calls []visit
}

type visit struct {
	block, number int32
	next          int
}

const finished = 1<<31 - 1

// split is Tarjan's algorithm over the blocks of one loop.
func (s *splitter) split(loop int32, roots []int32, end int32) {
	s.free = end
	count := int32(0)
	enter := func(b int32) {
		count++
		s.low[b] = count
		s.open = append(s.open, b)
		s.calls = append(s.calls, visit{block: b, number: count})
	}
	for _, root := range roots {
		for enter(root); len(s.calls) > 0; {
			top := &s.calls[len(s.calls)-1]
			if top.next == 2 {
				s.leave(loop, *top)
				s.calls = s.calls[:len(s.calls)-1]
				continue
			}
			switch to := s.g[top.block][top.next]; {
			case to == None || s.LoopOf[to] != loop || s.IsEntry[to]:
				top.next++
			case s.low[to] == 0:
				enter(to)
			default:
				s.low[top.block] = min(s.low[top.block], s.low[to])
				top.next++
			}
		}
	}
}

// leave places the component that v is the root of, if any.
func (s *splitter) leave(parent int32, v visit) {
	if s.low[v.block] != v.number {
		return
	}
	end := s.free
	for b := int32(None); b != v.block; {
		b, s.open = s.open[len(s.open)-1], s.open[:len(s.open)-1]
		s.free--
		s.Order[s.free], s.Place[b], s.low[b] = b, s.free, finished
	}
	succs := s.g[v.block]
	if end-s.free == 1 && (s.IsEntry[v.block] || succs[0] != v.block && succs[1] != v.block) {
		return
	}
	loop := Loop{Start: s.free, End: end, Parent: parent, depth: 1}
	if parent != None {
		loop.depth += s.Loops[parent].depth
	}
	for _, b := range s.Order[s.free:end] {
		s.LoopOf[b] = int32(len(s.Loops))
	}
	s.Loops = append(s.Loops, loop)
}

// markEntries finds the entries of the loops that were just found among the blocks of parent.
func (s *splitter) markEntries(parent int32, blocks []int32) {
	for _, from := range blocks {
		for _, to := range s.g[from] {
			if to == None {
				continue
			}
			if l := s.LoopOf[to]; l != None && l != s.LoopOf[from] && s.Loops[l].Parent == parent {
				s.IsEntry[to] = true
			}
		}
	}
}
