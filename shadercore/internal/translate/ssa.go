package translate

import (
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// SSA form is built in one pass, in an order where only a loop's back edges lead
// to blocks that are already done. Each edge carries a copy of the registers. A
// loop's entries get a phi for each register that the loop writes.

// arrival is an edge whose target has not been translated yet.
type arrival struct {
	from int32
	slot int
	regs []value
}

// loopPhi is a phi that waits for its back edges.
type loopPhi struct {
	slot int
	phi  value
}

// blockState is what the pass knows of a node.
type blockState struct {
	arrivals []arrival
	edges    int
	// For the entry of a loop:
	block int32
	regs  []value
	phis  []loopPhi
}

// writeSet has a bit for each SGPR, for each VGPR, and for SCC.
type writeSet [7]uint64

const (
	firstVGPRBit = numSGPRs
	sccBit       = firstVGPRBit + numVGPRs
)

func (s *writeSet) has(bit int) bool { return s[bit/64]>>(bit%64)&1 != 0 }

func (s *writeSet) add(first, n int) {
	for bit := first; bit < min(first+n, sccBit+1); bit++ {
		s[bit/64] |= 1 << (bit % 64)
	}
}

func (s *writeSet) addOperand(o isa.Operand) {
	switch o.Kind {
	case isa.SGPR:
		s.add(int(o.Reg), int(o.N))
	case isa.VGPR:
		s.add(firstVGPRBit+int(o.Reg), int(o.N))
	}
}

func (s *writeSet) addInstruction(in *isa.Inst) {
	s.addOperand(in.Dst)
	s.addOperand(in.SDst)
	if in.Op.Has(isa.WritesSCC) {
		s.add(sccBit, 1)
	}
	if in.Op.Has(isa.WritesEXEC) {
		s.add(isa.ExecLo, 2)
	}
	switch in.Op {
	case isa.V_SWAP_B32:
		s.addOperand(in.Src[0])
	case isa.S_MOVRELD_B32, isa.S_MOVRELD_B64, isa.S_MOVRELSD_2_B32:
		s.add(0, isa.VCCLo)
	case isa.V_MOVRELD_B32, isa.V_MOVRELSD_B32, isa.V_MOVRELSD_2_B32:
		s.add(firstVGPRBit+int(in.Dst.Reg), numVGPRs-int(in.Dst.Reg))
	case isa.V_SWAPREL_B32:
		s.add(firstVGPRBit, numVGPRs)
	}
}

type ssaBuilder struct {
	*translator
	g            *graph
	nest         *flow.Nest
	blocks       []blockState
	writes       []writeSet // by loop
	spare        [][]value
	args, common []value
}

func (t *translator) translateGraph(g *graph) {
	s := ssaBuilder{translator: t, g: g, blocks: make([]blockState, len(g.nodes))}
	if s.nest, t.err = flow.FindLoops(g.succs); t.err != nil {
		return
	}
	s.survey()
	t.Blocks = slices.Grow(t.Blocks, len(g.nodes))
	t.scalarsStale, t.releasing, t.releases, t.searches = false, false, 0, t.searches[:0]
	t.layOutRegisters()
	t.enter()
	s.leave(ir.EntryBlock)
	for place, n := range s.nest.Order {
		if loop := s.nest.LoopOf[n]; loop != flow.None && int(s.nest.Loops[loop].Start) == place {
			s.enterLoop(loop)
		}
		b := &s.blocks[n]
		switch {
		case b.regs != nil:
			t.Block = b.block
			copy(t.regs, b.regs)
			s.spare = append(s.spare, b.regs)
		case len(b.arrivals) > 0:
			s.join(b.arrivals)
		default:
			continue
		}
		if g.succs[n][0] != n || g.nodes[n].kind != codeNode || !t.reduce(&g.nodes[n]) {
			t.node(&g.nodes[n])
		}
		if t.err != nil {
			return
		}
		s.leave(n)
	}
	for i := range s.blocks { // constant conditions may have removed edges
		for _, p := range s.blocks[i].phis {
			t.At(p.phi).Args[1] = value(len(t.Blocks[s.blocks[i].block].Preds))
		}
	}
}

// survey counts each node's edges and finds what each loop writes.
func (s *ssaBuilder) survey() {
	s.writes = make([]writeSet, len(s.nest.Loops))
	for _, n := range s.nest.Order {
		for _, to := range s.g.succs[n] {
			if to != flow.None {
				s.blocks[to].edges++
			}
		}
		if loop := s.nest.LoopOf[n]; loop != flow.None && s.g.nodes[n].kind == codeNode {
			s.instructions(&s.g.nodes[n], func() { s.writes[loop].addInstruction(&s.in) })
		}
	}
	for loop, l := range slices.Backward(s.nest.Loops) {
		for i := 0; l.Parent != flow.None && i < len(s.writes[loop]); i++ {
			s.writes[l.Parent][i] |= s.writes[loop][i]
		}
	}
}

// leave sends the registers along a node's edges.
func (s *ssaBuilder) leave(n int32) {
	succs := s.g.succs[n]
	if k, constant := s.Constant(s.cond); constant && succs[1] != flow.None {
		succs = [2]int32{succs[1-k], flow.None}
	} else if succs[1] != flow.None {
		s.Blocks[s.Block].Cond = s.cond
	}
	for slot, to := range succs {
		switch {
		case to == flow.None:
		case to == ir.ExitBlock:
			s.Link(s.Block, slot, ir.ExitBlock)
		case s.nest.IsBackEdge(n, to):
			s.feed(&s.blocks[to], arrival{s.Block, slot, s.regs})
		default:
			s.blocks[to].arrivals = append(s.blocks[to].arrivals, arrival{s.Block, slot, s.copyOf(s.regs)})
		}
	}
}

// copyOf copies a register file into one that is no longer needed, if there is one.
func (s *ssaBuilder) copyOf(regs []value) []value {
	var room []value
	if last := len(s.spare) - 1; last >= 0 {
		room, s.spare = s.spare[last], s.spare[:last]
	}
	return append(room[:0], regs...)
}

// carried returns a register's value on an edge, working out a view that is not there.
func (s *ssaBuilder) carried(a arrival, slot int) value {
	if v := a.regs[slot]; v != 0 {
		return v
	}
	block := s.Block
	s.Block = a.from
	v := s.derive(a.regs, slot)
	s.Block = block
	return v
}

func (s *ssaBuilder) phi(slot int, args []value) value {
	t := ir.B32
	if slot >= firstView && slot <= sccSlot {
		t = ir.Bool
	}
	v := s.Variadic(ir.Phi, t, uint32(s.Block), args)
	if slot < numSGPRs || slot >= sccSlot && slot < s.firstVGPR {
		s.At(v).Flags |= ir.Scalar
	}
	return v
}

// join starts a block where forward edges meet.
func (s *ssaBuilder) join(arrivals []arrival) {
	s.Block = s.NewBlock()
	copy(s.regs, arrivals[0].regs)
	for _, a := range arrivals[1:] {
		for slot, v := range a.regs[:len(s.regs)] {
			if v != s.regs[slot] {
				s.regs[slot] = differs
			}
		}
	}
	for slot := 0; len(arrivals) > 1 && slot < len(s.regs); slot++ {
		if s.regs[slot] != differs {
			continue
		}
		s.args = s.args[:0]
		for _, a := range arrivals {
			s.args = append(s.args, s.carried(a, slot))
		}
		s.regs[slot] = s.phi(slot, s.args)
	}
	for _, a := range arrivals {
		s.Link(a.from, a.slot, s.Block)
		s.spare = append(s.spare, a.regs)
	}
}

// differs stands for a register that needs a phi.
const differs value = -1

// enterLoop starts all the entries of a loop, whose edges from outside have all arrived.
func (s *ssaBuilder) enterLoop(loop int32) {
	var entries []*blockState
	var common []value
	l := s.nest.Loops[loop]
	for i := l.Start; len(entries) < l.Entries; i++ {
		if n := s.nest.Order[i]; s.nest.IsEntry[n] && s.nest.LoopOf[n] == loop {
			entries = append(entries, &s.blocks[n])
		}
	}
	for _, entry := range entries {
		for _, a := range entry.arrivals {
			if common == nil {
				common = append(s.common[:0], a.regs...)
			}
			for slot, v := range a.regs {
				if v != common[slot] {
					common[slot] = differs
				}
			}
		}
	}
	if common == nil {
		return
	}
	s.common = common
	s.markWritten(common, &s.writes[loop])
	for _, entry := range entries {
		s.Block = s.NewBlock()
		entry.block, entry.regs = s.Block, s.copyOf(common)
		s.args = append(s.args[:0], make([]value, entry.edges)...)
		for slot, v := range common {
			if v == differs {
				entry.regs[slot] = s.phi(slot, s.args)
				entry.phis = append(entry.phis, loopPhi{slot, entry.regs[slot]})
			}
		}
		for _, a := range entry.arrivals {
			s.feed(entry, a)
			s.spare = append(s.spare, a.regs)
		}
	}
}

func (s *ssaBuilder) markWritten(regs []value, writes *writeSet) {
	for r := range numSGPRs {
		if writes.has(r) {
			regs[r], regs[s.viewSlot(r)] = differs, differs
		}
	}
	if writes.has(sccBit) {
		regs[sccSlot] = differs
	}
	for r := range len(regs) - s.firstVGPR {
		if !writes.has(firstVGPRBit + r) {
			continue
		}
		regs[s.firstVGPR+r] = differs
		for _, slot := range s.spillsOf[uint8(r)] {
			if regs[slot] != 0 {
				regs[slot] = differs
			}
		}
	}
}

// feed adds an edge to a loop's entry.
func (s *ssaBuilder) feed(entry *blockState, a arrival) {
	i := s.Link(a.from, a.slot, entry.block)
	for _, p := range entry.phis {
		v := s.carried(a, p.slot)
		s.Args(s.At(p.phi))[i] = v
	}
}
