package flow

import "slices"

// maxIfDepth is the nesting past which ifs follow each other instead.
const maxIfDepth = 100

// Kind is a kind of Step.
type Kind uint8

// The kinds of step. Flags are Boolean variables that start false.
const (
	Block  Kind = iota // run block Arg, and raise the flags of the edge that it takes
	If                 // if block Arg took its first edge
	IfNot              // if it took its second
	IfFlag             // if flag Arg is raised
	Else               // of the If or IfNot on block Arg
	EndIf
	Do
	While // repeat from the matching Do if flag Arg is raised
	Clear // lower flag Arg
)

// Step is an element of a structured program.
type Step struct {
	Kind Kind
	Arg  int32
}

// Layout is a graph as ifs and do-while loops, without breaks or copied blocks.
// Each block sits in the scope of its dominator, behind a test only where it may
// not run. A join that no branch condition decides tests a flag that its edges raise.
type Layout struct {
	*Nest
	Steps []Step
	// Flags is the number of flags.
	Flags int
	// Reach is, for each block with one way in besides back edges, the index of
	// a step before which all blocks from there on are dominated by that edge; or 0.
	Reach []int32

	flagOf []int32 // by node, or None
}

// A node is a block, a loop as its parent sees it, or the top of a loop's body.
func (l *Layout) loopNode(loop int32) int32 { return int32(len(l.Place)) + 2*loop }
func (l *Layout) topNode(loop int32) int32  { return l.loopNode(loop) + 1 }

// EdgeFlags returns the flags that an edge raises, or None.
func (l *Layout) EdgeFlags(from, to int32) [2]int32 {
	switch {
	case l.IsBackEdge(from, to):
		return [2]int32{l.flagOf[to], l.flagOf[l.topNode(l.LoopOf[to])]}
	case l.IsEntry[to]:
		return [2]int32{l.flagOf[to], l.flagOf[l.loopNode(l.LoopOf[to])]}
	}
	return [2]int32{l.flagOf[to], None}
}

type node struct {
	parent, depth  int32 // in the dominator tree of its loop's body
	child, sibling int32
	edges          int32 // that come in; for a top, the back edges
	from           int32 // a block that one of them leaves
	preds          int32 // a list in builder.links
}

type link struct{ node, next int32 }

// task is work on the layout's stack: a step to add, or a node to lay out.
type task struct {
	do      func(*builder, task)
	node    int32
	pending int32 // edges that were outstanding when the parent began
	depth   int32
	step    Step
}

type builder struct {
	*Layout
	g       Graph
	nodes   []node
	links   []link
	tasks   []task
	pending int32 // edges that have been laid out and whose targets have not
}

// Structure lays out the reachable blocks of g.
func Structure(g Graph) (*Layout, error) {
	nest, err := FindLoops(g)
	if err != nil {
		return nil, err
	}
	count := len(g) + 2*len(nest.Loops)
	b := builder{g: g, nodes: make([]node, count), links: make([]link, 0, 2*len(g)), Layout: &Layout{
		Nest: nest, Reach: make([]int32, len(g)), flagOf: filled(count, None), Steps: make([]Step, 0, 4*len(g)),
	}}
	for i := range b.nodes {
		b.nodes[i] = node{parent: None, child: None, sibling: None, preds: None}
	}
	b.dominators()
	for b.push(task{do: (*builder).open}); len(b.tasks) > 0; {
		t := b.tasks[len(b.tasks)-1]
		b.tasks = b.tasks[:len(b.tasks)-1]
		t.do(&b, t)
	}
	b.numberFlags()
	return b.Layout, nil
}

// dominators builds a tree for each loop's body, in which an inner loop is one node.
func (b *builder) dominators() {
	order := make([]int32, 0, len(b.nodes))
	for place, block := range b.Order {
		if loop := b.LoopOf[block]; b.IsEntry[block] {
			if b.Loops[loop].Start == int32(place) {
				b.attach(b.loopNode(loop))
				order = append(order, b.loopNode(loop))
			}
			b.nodes[block].parent, b.nodes[block].depth = b.topNode(loop), 1
		} else {
			b.attach(block)
		}
		order = append(order, block)
		for _, to := range b.g[block] {
			if to != None {
				b.edge(block, to)
			}
		}
	}
	for _, n := range slices.Backward(order[1:]) {
		parent := &b.nodes[b.nodes[n].parent]
		b.nodes[n].sibling, parent.child = parent.child, n
	}
}

func (b *builder) edge(from, to int32) {
	level := b.LoopOf[to]
	if b.IsBackEdge(from, to) {
		b.nodes[b.topNode(level)].edges++
		return
	}
	if b.IsEntry[to] {
		to, level = b.loopNode(level), b.Loops[level].Parent
	}
	source := from
	for l := b.LoopOf[from]; l != level; l = b.Loops[l].Parent {
		source = b.loopNode(l)
	}
	n := &b.nodes[to]
	b.links = append(b.links, link{source, n.preds})
	n.edges, n.from, n.preds = n.edges+1, from, int32(len(b.links)-1)
}

// attach finds a node's dominator. Taking the latest predecessors first keeps the climbs short.
func (b *builder) attach(n int32) {
	parent := int32(None)
	for l := b.nodes[n].preds; l != None; l = b.links[l].next {
		for other := b.links[l].node; other != parent; {
			switch {
			case parent == None:
				parent = other
			case b.nodes[other].depth > b.nodes[parent].depth:
				other = b.nodes[other].parent
			default:
				parent = b.nodes[parent].parent
			}
		}
	}
	if b.nodes[n].parent = parent; parent != None {
		b.nodes[n].depth = b.nodes[parent].depth + 1
	}
}

func (b *builder) push(t task)              { b.tasks = append(b.tasks, t) }
func (b *builder) add(k Kind, arg int32)    { b.Steps = append(b.Steps, Step{k, arg}) }
func (b *builder) addLater(k Kind)          { b.push(task{do: (*builder).addStep, step: Step{Kind: k}}) }
func (b *builder) addStep(t task)           { b.Steps = append(b.Steps, t.step) }
func (b *builder) isBlock(n int32) bool     { return int(n) < len(b.g) }
func (b *builder) loopOfNode(n int32) int32 { return (n - int32(len(b.g))) / 2 }

// clearChildren lowers flags before they can be raised. That changes nothing,
// but shows the driver's compiler that they do not outlive an iteration.
func (b *builder) clearChildren(n int32) {
	for c := b.nodes[n].child; c != None; c = b.nodes[c].sibling {
		if !b.isBlock(c) || !b.IsEntry[c] {
			b.add(Clear, c)
		}
	}
}

// open lays out a node that is known to run, and then its children.
func (b *builder) open(t task) {
	n := &b.nodes[t.node]
	b.pending -= n.edges
	if n.edges == 1 {
		b.push(task{do: (*builder).close, node: t.node})
	}
	b.push(task{do: (*builder).guard, node: n.child, pending: b.pending, depth: t.depth})
	if t.depth > maxIfDepth {
		b.addLater(EndIf)
	}
	b.clearChildren(t.node)
	if b.isBlock(t.node) {
		b.add(Block, t.node)
		for _, to := range b.g[t.node] {
			if to != None {
				b.pending++
			}
		}
		return
	}
	top := t.node + 1
	b.flagOf[top] = 0
	b.add(Do, 0)
	b.add(Clear, top)
	b.clearChildren(top)
	b.push(task{do: (*builder).endLoop, node: top})
	b.push(task{do: (*builder).guard, node: b.nodes[top].child, pending: b.pending, depth: t.depth})
}

func (b *builder) endLoop(t task) {
	b.pending -= b.nodes[t.node].edges
	b.add(While, t.node)
}

func (b *builder) close(t task) {
	block := t.node
	if !b.isBlock(block) {
		block = b.Order[b.Loops[b.loopOfNode(block)].Start]
	}
	b.Reach[block] = int32(len(b.Steps))
}

// side returns which edge of its parent block is the only way into a node, or None.
func (b *builder) side(n int32) int32 {
	node := &b.nodes[n]
	if node.edges != 1 || node.from != node.parent {
		return None
	}
	first := b.g[node.from][0]
	if first == n || b.IsEntry[first] && b.loopNode(b.LoopOf[first]) == n {
		return 0
	}
	return 1
}

// guard lays out a node behind the test that it needs, and then its siblings.
func (b *builder) guard(t task) {
	if t.node == None {
		return
	}
	n := &b.nodes[t.node]
	rest, body := t, task{do: (*builder).open, node: t.node, depth: t.depth + 1}
	rest.node = n.sibling
	inTop := !b.isBlock(n.parent) && n.parent == b.topNode(b.loopOfNode(n.parent))
	flat := t.depth >= maxIfDepth
	certain := b.pending-t.pending == n.edges
	if inTop {
		certain = b.Loops[b.loopOfNode(n.parent)].Entries == 1
	}
	side := b.side(t.node)
	switch {
	case certain && !flat:
		body.depth--
		b.push(rest)
	case side != None && !flat:
		b.add(If+Kind(side), n.from)
		other := b.takeOtherSide(t.node)
		rest.node = n.sibling
		b.push(rest)
		b.addLater(EndIf)
		if other != None {
			b.push(task{do: (*builder).open, node: other, depth: body.depth})
			b.push(task{do: (*builder).addStep, step: Step{Else, n.from}})
		}
	default:
		b.flagOf[t.node] = 0
		b.add(IfFlag, t.node)
		b.add(Clear, t.node)
		b.push(rest)
		if !flat { // otherwise open ends the if before the children
			b.addLater(EndIf)
		}
	}
	b.push(body)
}

// takeOtherSide removes and returns the later sibling of n that its parent's other edge alone leads to.
func (b *builder) takeOtherSide(n int32) int32 {
	for at := &b.nodes[n].sibling; *at != None; at = &b.nodes[*at].sibling {
		if other := *at; b.side(other) != None {
			*at = b.nodes[other].sibling
			return other
		}
	}
	return None
}

// numberFlags gives a number to each flag that is tested, and drops the others.
func (b *builder) numberFlags() {
	for n, flag := range b.flagOf {
		if flag != None {
			b.flagOf[n] = int32(b.Flags)
			b.Flags++
		}
	}
	moved := make([]int32, len(b.Steps)+1)
	kept := b.Steps[:0]
	for i, s := range b.Steps {
		if s.Kind == IfFlag || s.Kind == While || s.Kind == Clear {
			s.Arg = b.flagOf[s.Arg]
		}
		if s.Arg != None {
			kept = append(kept, s)
		}
		moved[i+1] = int32(len(kept))
	}
	b.Steps = kept
	for i, end := range b.Reach {
		b.Reach[i] = moved[end]
	}
}

// Ends returns, for each If, IfNot, IfFlag, Else and Do, the index of the step that ends its scope.
func (l *Layout) Ends() []int32 {
	ends, open := make([]int32, len(l.Steps)), []int32{}
	for i, s := range l.Steps {
		if s.Kind == Else || s.Kind == EndIf || s.Kind == While {
			ends[open[len(open)-1]], open = int32(i), open[:len(open)-1]
		}
		if s.Kind >= If && s.Kind <= Else || s.Kind == Do {
			open = append(open, int32(i))
		}
	}
	return ends
}
