// Package plan evaluates at bind time the scalar code that leads from user data to descriptors and constants.
package plan

import (
	"slices"
	"sync/atomic"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// MaxFetch is the most dwords that one Fetch reads.
const MaxFetch = 16

// Slot is a place in a plan's working memory. Slot 0 is always zero.
type Slot int32

type step struct {
	op        ir.Op
	typ, from ir.Type
	count     uint8 // of a Fetch; the word of UserData
	out       Slot
	args      [3]Slot
	scan      *descriptorScan // of Planned
	arrays    *arrayScan      // of Lookup
	// A Fetch adds offset to its address. If sized, it has the size of a buffer in place of the dwords in range.
	// After the slots of its dwords comes one that is 1 if they are unmapped.
	offset uint32
	sized  bool
}

type guard struct {
	slot    Slot
	want    uint64
	classes *Classes // if the slot's class is what matters
}

// Classes sorts the values of 13 bits into those that compile alike.
type Classes [1 << 13]uint8

func (g *guard) find(work []uint64) uint64 {
	if g.classes != nil {
		return uint64(g.classes[work[g.slot]%uint64(len(g.classes))])
	}
	return work[g.slot]
}

type param struct {
	slot Slot
	word int32
}

type buffer struct{ address, size Slot }

// Plan is straight-line code over 64-bit slots, and where its results go.
type Plan struct {
	initial  []uint64 // the constants, and zeros
	constant []bool
	steps    []step
	guards   []guard
	params   []param
	buffers  []buffer
	images   [][8]Slot
	samplers [][4]Slot
	tables   []*table
	// words is the size of the uniform buffer, and userWords how much user data the steps read.
	words, userWords int

	// binds counts until the plan is worth compiling to native code.
	binds  atomic.Uint32
	native atomic.Pointer[native]
}

func (s *step) run(work []uint64, userData []uint32, memory abi.Memory, scratch []uint32) {
	x, y := work[s.args[0]], work[s.args[1]]
	switch s.op {
	case ir.UserData:
		if work[s.out] = 0; int(s.count) < len(userData) {
			work[s.out] = uint64(userData[s.count])
		}
	case ir.Fetch:
		out, words := work[s.out:][:s.count+1], scratch[:s.inRange(y)]
		if clear(out); len(words) > 0 && !memory.Read((x+uint64(s.offset))&^3, words) {
			out[s.count], words = 1, nil
		}
		for i, word := range words {
			out[i] = uint64(word)
		}
	case ir.Planned:
		s.scan.run(work, s.out, memory, scratch)
	case ir.Lookup:
		s.arrays.run(work, s.out, memory, scratch)
	default:
		work[s.out] = ir.Eval(s.op, s.typ, s.from, x, y, work[s.args[2]])
	}
}

// inRange returns how many dwords a Fetch reads, given its second argument.
func (s *step) inRange(limit uint64) uint64 {
	if s.sized {
		limit = (limit - min(limit, uint64(s.offset))) / 4
	}
	return min(limit, uint64(s.count))
}

// shape gives the slices of b their lengths.
func (p *Plan) shape(b *abi.Bindings) {
	// Params is the steps' scratch until it is filled, and has at least its header.
	const _ = uint(abi.ParamBuffers - MaxFetch)
	if cap(b.Work) < len(p.initial) || cap(b.Params) < p.words || cap(b.Buffers) < len(p.buffers) || cap(b.Images) < len(p.images) || cap(b.Samplers) < len(p.samplers) {
		p.grow(b)
	}
	b.Work, b.Params = b.Work[:len(p.initial)], b.Params[:p.words]
	b.Buffers, b.Images, b.Samplers = b.Buffers[:len(p.buffers)], b.Images[:len(p.images)], b.Samplers[:len(p.samplers)]
}

func (p *Plan) grow(b *abi.Bindings) {
	b.Work, b.Params = slices.Grow(b.Work[:0], len(p.initial)), slices.Grow(b.Params[:0], p.words)
	b.Buffers, b.Images, b.Samplers = slices.Grow(b.Buffers[:0], len(p.buffers)), slices.Grow(b.Images[:0], len(p.images)), slices.Grow(b.Samplers[:0], len(p.samplers))
}

// Bind runs the plan, and reports whether what it assumes still holds.
func (p *Plan) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	p.shape(b)
	n := p.native.Load()
	if n == nil || b.Pages == nil || len(userData) < p.userWords {
		return p.interpret(userData, memory, b) && p.tablesHold(b.Work, memory)
	}
	result := n.run(n.start, userData, b)
	if result >= 0 {
		result = p.assist(n, result, userData, memory, b)
	}
	return result == bound && (len(p.tables) == 0 || p.tablesHold(b.Work, memory))
}

func (p *Plan) tablesHold(work []uint64, memory abi.Memory) bool {
	for _, t := range p.tables {
		if p.restore(work, t.first, t.size, t.origin); !t.holds(work, memory) {
			return false
		}
	}
	return true
}

// restore puts constants in working memory, where native code does not keep them.
func (p *Plan) restore(work []uint64, slots ...Slot) {
	for _, s := range slots {
		if p.constant[s] {
			work[s] = p.initial[s]
		}
	}
}

func (p *Plan) interpret(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	// A scan would dwarf what native code saves.
	if b.Pages != nil && p.binds.Add(1) == hotBinds && !slices.ContainsFunc(p.steps, func(s step) bool { return s.scan != nil || s.arrays != nil }) {
		p.native.Store(load(assemble(p))) // nil where the system refuses to run it
	}
	work := b.Work
	copy(work, p.initial)
	for i := range p.steps {
		p.steps[i].run(work, userData, memory, b.Params)
	}
	for _, g := range p.guards {
		if g.find(work) != g.want {
			return false
		}
	}
	clear(b.Params)
	copy(b.Params[abi.ParamThreads:], b.Threads[:])
	for _, param := range p.params {
		b.Params[param.word] = uint32(work[param.slot])
	}
	for i, buffer := range p.buffers {
		b.Buffers[i] = abi.Range{Address: work[buffer.address], Size: uint32(work[buffer.size])}
	}
	for i := range p.images {
		gather(b.Images[i][:], p.images[i][:], work)
	}
	for i := range p.samplers {
		gather(b.Samplers[i][:], p.samplers[i][:], work)
	}
	return true
}

func gather(words []uint32, slots []Slot, work []uint64) {
	for i, slot := range slots {
		words[i] = uint32(work[slot])
	}
}
