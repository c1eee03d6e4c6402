// Package cpu interprets a compute program's IR, a whole wave at a time.
package cpu

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// timeSlice is how many blocks a wave runs before the others of its group get a turn.
const timeSlice = 1024

// Machine is a program and the dispatch that runs it.
type Machine struct {
	*ir.Func
	State *abi.State
	// Static gives the value of a static one.
	Static          func(ir.Value) uint64
	SharedBytes     uint32
	Denormals       ir.Denormals
	Groups, Threads [3]uint32
	Memory          abi.Regions
	GDS             []byte
	MaxSteps        int64

	place     []int32 // of each value in a wave's cells
	floating  []ir.Value
	cellCount int
	group     [3]uint32
	shared    []byte
	steps     int64
	fault     *abi.Fault
	incoming  []uint64
	turns     [abi.OrderWords]uint64
}

type wave struct {
	*Machine
	id          uint32
	cells       []uint64
	private     []byte
	block       int32
	next        ir.Value
	waits, done bool
}

// Run runs the groups one after another.
func (m *Machine) Run() error {
	if err := m.allocate(); err != nil {
		return err
	}
	size := m.State.Compute.GroupSize
	waves := make([]wave, (int(size[0]*size[1]*size[2])+m.State.WaveSize-1)/m.State.WaveSize)
	for i := range waves {
		waves[i] = wave{Machine: m, id: uint32(i), cells: make([]uint64, m.cellCount), private: make([]byte, m.scratchBytes()*m.State.WaveSize)}
	}
	m.shared = make([]byte, m.SharedBytes)
	for m.group[2] = range m.Groups[2] {
		for m.group[1] = range m.Groups[1] {
			for m.group[0] = range m.Groups[0] {
				if err := m.runGroup(waves); err != nil {
					return err
				}
			}
		}
	}
	if m.fault != nil {
		return m.fault
	}
	return nil
}

func (m *Machine) scratchBytes() int { return int(m.State.ScratchBytes+3) &^ 3 }

func (m *Machine) width(v ir.Value) int {
	if m.Is(v, ir.Varying) {
		return m.State.WaveSize
	}
	return 1
}

// allocate gives each value in use a cell, or one for each lane.
func (m *Machine) allocate() error {
	m.place, m.cellCount = make([]int32, len(m.Insts)), 1
	add := func(v ir.Value) {
		if v == 0 || m.place[v] != 0 {
			return
		}
		m.place[v] = int32(m.cellCount)
		if m.cellCount += m.width(v); m.Is(v, ir.Floating) {
			m.floating = append(m.floating, v)
		}
	}
	for _, block := range m.Blocks {
		add(block.Cond)
		for v := block.First; v != 0; v = m.At(v).Next {
			if m.At(v).Op == ir.Image {
				return errors.New("the CPU back end cannot access images")
			}
			add(v)
			for _, a := range m.Args(m.At(v)) {
				add(a)
			}
		}
	}
	return nil
}

func (m *Machine) runGroup(waves []wave) error {
	for i := range waves {
		waves[i].start()
	}
	for {
		running, waiting := false, false
		for i := range waves {
			w := &waves[i]
			w.run()
			running, waiting = running || !w.waits && !w.done, waiting || w.waits
		}
		if m.MaxSteps != 0 && m.steps > m.MaxSteps {
			return errors.New("the dispatch did not end in time")
		}
		if !running && !waiting {
			return nil
		}
		for i := 0; !running && i < len(waves); i++ {
			waves[i].waits = false
		}
	}
}

func (w *wave) lanes(v ir.Value) []uint64 { return w.cells[w.place[v]:][:w.width(v)] }

func (w *wave) get(v ir.Value, lane int) uint64 {
	if !w.Is(v, ir.Varying) {
		lane = 0
	}
	return w.cells[int(w.place[v])+lane]
}

func (w *wave) start() {
	w.block, w.next, w.done = ir.EntryBlock, w.Blocks[ir.EntryBlock].First, false
	for _, v := range w.floating {
		for lane := range w.lanes(v) {
			if in := w.At(v); in.Op == ir.Input {
				w.lanes(v)[lane] = uint64(w.input(ir.InputKind(in.Imm), in.Aux, uint32(lane)))
			} else {
				w.lanes(v)[lane] = w.Static(v)
			}
		}
	}
}

func (w *wave) input(kind ir.InputKind, axis, lane uint32) uint32 {
	index, size := w.id*uint32(w.State.WaveSize)+lane, w.State.Compute.GroupSize
	switch kind {
	case ir.GroupID:
		return w.group[axis]
	case ir.ThreadLimit:
		return w.Threads[axis]
	case ir.WaveID:
		return w.id
	case ir.LaneID:
		return lane
	case ir.LocalIndex:
		return index
	case ir.LaneExists:
		if index < size[0]*size[1]*size[2] {
			return 1
		}
	}
	return 0
}

// run goes on until a barrier, a wait for its turn, the end of the program or the end of a time slice.
func (w *wave) run() {
	for blocks := 0; blocks < timeSlice && !w.waits && !w.done; {
		w.steps++
		if in := w.At(w.next); in.Op == ir.AwaitTurn && w.turns[in.Imm] < w.get(in.Args[0], 0) {
			return
		}
		if v := w.next; v != 0 {
			w.next = w.At(v).Next
			w.execute(v)
			continue
		}
		block := &w.Blocks[w.block]
		to := block.Succs[0]
		if block.Cond != 0 && w.get(block.Cond, 0) == 0 {
			to = block.Succs[1]
		}
		if w.done = to == ir.ExitBlock; !w.done {
			w.enter(to)
		}
		blocks++
	}
}

// enter moves to a block. Its phis all read before any writes.
func (w *wave) enter(to int32) {
	block := &w.Blocks[to]
	edge := slices.Index(block.Preds, w.block)
	w.incoming = w.incoming[:0]
	for v := block.First; w.At(v).Op == ir.Phi; v = w.At(v).Next {
		for lane := range w.width(v) {
			w.incoming = append(w.incoming, w.get(w.Args(w.At(v))[edge], lane))
		}
	}
	rest := w.incoming
	for w.block, w.next = to, block.First; w.At(w.next).Op == ir.Phi; w.next = w.At(w.next).Next {
		rest = rest[copy(w.lanes(w.next), rest):]
	}
}

func (w *wave) ballot(v ir.Value) (mask uint64) {
	for lane := range w.State.WaveSize {
		mask |= w.get(v, lane) << lane
	}
	return mask
}

func (w *wave) execute(v ir.Value) {
	in, out := w.At(v), w.lanes(v)
	switch in.Op {
	case ir.Ballot:
		out[0] = w.ballot(in.Args[0])
	case ir.Any:
		out[0] = min(w.ballot(in.Args[0]), 1)
	case ir.ReadFirst:
		out[0] = w.get(in.Args[0], bits.TrailingZeros64(w.ballot(in.Args[1]))%64)
	case ir.Reduce:
		out[0] = w.get(in.Args[0], 0)
		for lane := 1; lane < w.State.WaveSize; lane++ {
			out[0] = ir.Eval(ir.Op(in.Imm), ir.B32, ir.B32, out[0], w.get(in.Args[0], lane), 0)
		}
	case ir.PassTurn:
		w.turns[in.Imm] = w.get(in.Args[0], 0) + 1
	case ir.Barrier:
		w.waits = true
	default:
		for lane := range out {
			out[lane] = w.compute(in, lane)
		}
	}
}

func (w *wave) flush(t ir.Type, x uint64) uint64 {
	if w.Denormals == ir.FlushDenormals && t == ir.B32 && x&0x7f800000 == 0 {
		return x & 0x80000000
	}
	return x
}

func (w *wave) compute(in *ir.Inst, lane int) uint64 {
	x, y, z := w.get(in.Args[0], lane), w.get(in.Args[1], lane), w.get(in.Args[2], lane)
	switch {
	case in.Op.IsFloat() && in.Op != ir.FNeg && in.Op != ir.FAbs:
		result := ir.Eval(in.Op, in.Type, in.From, w.flush(in.From, x), w.flush(in.From, y), w.flush(in.From, z))
		if in.Op.GivesFloat() {
			return w.flush(in.Type, result)
		}
		return result
	case in.Op.IsArithmetic():
		return ir.Eval(in.Op, in.Type, in.From, x, y, z)
	}
	switch in.Op {
	case ir.LaneBit:
		return x >> lane & 1
	case ir.WriteLane:
		if z == uint64(lane) {
			return y
		}
		return x
	case ir.ReadLane, ir.Shuffle:
		return w.get(in.Args[0], int(y)%w.State.WaveSize)
	}
	return w.access(in, lane, x, y, z)
}
