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
	// After the slots of its dwords come one that is 1 if they are unmapped, and one that is native code's.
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
	initial  []uint64 // the constants
	steps    []step
	guards   []guard
	params   []param
	buffers  []buffer
	images   [][8]Slot
	samplers [][4]Slot
	tables   []*table
	// words is the size of the uniform buffer, and userWords how much user data the steps read.
	words, userWords int

	// id marks working memory that the plan has run in, which has its constants.
	id atomic.Uint64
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

func resize[T any](s *[]T, n int) {
	if cap(*s) < n {
		*s = make([]T, n)
	}
	*s = (*s)[:n]
}

var lastID atomic.Uint64

// mark returns the plan's id, or 0 if it has a scan, which needs fresh working memory.
func (p *Plan) mark() uint64 {
	if p.id.Load() == 0 && !slices.ContainsFunc(p.steps, func(s step) bool { return s.scan != nil || s.arrays != nil }) {
		p.id.Store(lastID.Add(1))
	}
	return p.id.Load()
}

// Bind runs the plan, and reports whether what it assumes still holds.
func (p *Plan) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) (holds bool) {
	if slots := len(p.initial); len(b.Work) != slots+1 || b.Work[slots] == 0 || b.Work[slots] != p.id.Load() {
		b.Work = append(append(b.Work[:0], p.initial...), p.mark())
	}
	resize(&b.Params, max(p.words, MaxFetch)) // the steps' scratch, until it is filled
	resize(&b.Buffers, len(p.buffers))
	resize(&b.Images, len(p.images))
	resize(&b.Samplers, len(p.samplers))
	if n := p.native.Load(); n != nil && b.Pages != nil && len(userData) >= p.userWords {
		next := n.run(0, userData, b)
		for next >= 0 {
			p.steps[next].run(b.Work, userData, memory, b.Params)
			next = n.run(next+1, userData, b)
		}
		holds = next == bound
	} else {
		if b.Pages != nil && p.binds.Add(1) == hotBinds {
			p.native.Store(load(assemble(p))) // nil where the system refuses to run it
		}
		holds = p.interpret(userData, memory, b)
	}
	b.Params = b.Params[:p.words]
	for _, t := range p.tables {
		holds = holds && t.holds(b.Work, memory)
	}
	return holds
}

func (p *Plan) interpret(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	work := b.Work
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
