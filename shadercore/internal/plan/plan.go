// Package plan evaluates at bind time the scalar code that leads from user data to descriptors and constants.
package plan

import (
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
	words    int
}

// Builder makes a plan from the static values of a function, and runs it as it
// grows, on the inputs that the program is being compiled for.
type Builder struct {
	f        *ir.Func
	plan     *Plan
	slots    map[ir.Value]Slot
	paramOf  map[ir.Value]int
	assumed  map[guard]bool
	scratch  [MaxFetch]uint32
	scans    map[scanKey][]Slot
	arrays   map[scanKey][]ImageArray
	runs     map[Slot]int
	targets  map[Table][]uint64
	work     []uint64
	memory   abi.Memory
	userData []uint32
}

// NewBuilder returns a builder. Without userData, only constants are known to it.
func NewBuilder(f *ir.Func, memory abi.Memory, userData []uint32) *Builder {
	return &Builder{
		f: f, plan: &Plan{initial: []uint64{0}}, work: []uint64{0}, memory: memory, userData: userData,
		slots: map[ir.Value]Slot{}, paramOf: map[ir.Value]int{}, assumed: map[guard]bool{}, scans: map[scanKey][]Slot{}, targets: map[Table][]uint64{},
		arrays: map[scanKey][]ImageArray{}, runs: map[Slot]int{},
	}
}

// Known reports whether Peek can give the real values of descriptors.
func (b *Builder) Known() bool { return b.userData != nil }

func (b *Builder) allocate(n int) Slot {
	b.work = append(b.work, make([]uint64, n)...)
	b.plan.initial = append(b.plan.initial, make([]uint64, n)...)
	return Slot(len(b.work) - n)
}

// slot adds the steps for a static value. The IR bounds the depth of those.
func (b *Builder) slot(v ir.Value) Slot {
	in := b.f.At(v)
	if v == 0 || in.Op == ir.Undef {
		return 0
	}
	if in.Op == ir.Planned {
		return Slot(in.Imm)
	}
	if in.Op == ir.Extract {
		return b.slot(in.Args[0]) + Slot(in.Imm)
	}
	if slot, ok := b.slots[v]; ok {
		return slot
	}
	s := step{op: in.Op, typ: in.Type, from: in.From, count: uint8(in.Imm)}
	for i, a := range b.f.Args(in) {
		s.args[i] = b.slot(a)
	}
	if in.Op == ir.Fetch {
		s.out = b.allocate(int(in.Imm) + 1)
	} else {
		s.out = b.allocate(1)
	}
	b.slots[v] = s.out
	if k, ok := b.f.Constant(v); ok {
		b.work[s.out], b.plan.initial[s.out] = k, k
		return s.out
	}
	b.plan.steps = append(b.plan.steps, s)
	run([]step{s}, b.work, b.userData, b.memory, b.scratch[:])
	return s.out
}

// Peek returns what a static value is now.
func (b *Builder) Peek(v ir.Value) uint64 { return b.work[b.slot(v)] }

// Assume returns what a static value is now, or fallback if that is not known,
// and makes the plan refuse any other value.
func (b *Builder) Assume(v ir.Value, fallback uint64) uint64 {
	if k, ok := b.f.Constant(v); ok {
		return k
	}
	return b.AssumeClass(v, nil, fallback)
}

// AssumeClass is Assume for the class that a value is in.
func (b *Builder) AssumeClass(v ir.Value, classes *Classes, fallback uint64) uint64 {
	g := guard{b.slot(v), fallback, classes}
	if _, constant := b.f.Constant(v); constant || b.Known() {
		g.want = g.find(b.work)
	}
	if !b.assumed[g] {
		b.assumed[g], b.plan.guards = true, append(b.plan.guards, g)
	}
	return g.want
}

// AddBuffer adds a buffer binding.
func (b *Builder) AddBuffer(address, size ir.Value) {
	b.plan.buffers = append(b.plan.buffers, buffer{b.slot(address), b.slot(size)})
}

// AddImage adds an image binding.
func (b *Builder) AddImage(words [8]ir.Value) {
	var slots [8]Slot
	for i, v := range words {
		slots[i] = b.slot(v)
	}
	b.plan.images = append(b.plan.images, slots)
}

// AddSampler adds a sampler binding.
func (b *Builder) AddSampler(words [4]ir.Value) {
	b.plan.samplers = append(b.plan.samplers, [4]Slot{b.slot(words[0]), b.slot(words[1]), b.slot(words[2]), b.slot(words[3])})
}

// Param returns the word of the uniform buffer that holds a static B32. All buffers must have been added.
func (b *Builder) Param(v ir.Value) int {
	word, ok := b.paramOf[v]
	if !ok {
		word = b.firstParam() + len(b.plan.params)
		b.paramOf[v] = word
		b.plan.params = append(b.plan.params, param{b.slot(v), int32(word)})
	}
	return word
}

func (b *Builder) firstParam() int {
	return abi.ParamBuffers + abi.ParamBufferWords*len(b.plan.buffers)
}

// ParamWords returns the size of the uniform buffer so far.
func (b *Builder) ParamWords() int { return (b.firstParam() + len(b.plan.params) + 3) &^ 3 }

// Finish returns the plan.
func (b *Builder) Finish() *Plan {
	b.plan.words = b.ParamWords()
	return b.plan
}

// run computes the commonest operations in place, since it runs for every draw.
func run(steps []step, work []uint64, userData []uint32, memory abi.Memory, scratch []uint32) {
	for i := range steps {
		s := &steps[i]
		x, y := work[s.args[0]], work[s.args[1]]
		switch {
		case s.op == ir.And:
			work[s.out] = x & y
		case s.op == ir.Pack:
			work[s.out] = x | y<<32
		case s.op == ir.Add && s.typ == ir.B64:
			work[s.out] = x + y
		case s.op == ir.Shr && s.typ == ir.B32:
			work[s.out] = x >> (y % 32)
		case s.op == ir.UserData:
			if int(s.count) < len(userData) {
				work[s.out] = uint64(userData[s.count])
			}
		case s.op == ir.Fetch:
			fetch(work[s.out:][:s.count+1], x, scratch[:min(y, uint64(s.count))], memory)
		case s.op == ir.Planned:
			s.scan.run(work, s.out, memory, scratch)
		case s.op == ir.Lookup:
			s.arrays.run(work, s.out, memory, scratch)
		default:
			work[s.out] = ir.Eval(s.op, s.typ, s.from, x, y, work[s.args[2]])
		}
	}
}

func fetch(out []uint64, address uint64, words []uint32, memory abi.Memory) {
	if len(words) > 0 && !memory.Read(address&^3, words) {
		out[len(out)-1] = 1
		return
	}
	for i, word := range words {
		out[i] = uint64(word)
	}
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// Bind runs the plan, and reports whether what it assumes still holds.
func (p *Plan) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	b.Work = append(b.Work[:0], p.initial...)
	b.Params = resize(b.Params, max(p.words, MaxFetch))
	work := b.Work
	run(p.steps, work, userData, memory, b.Params) // Params is free until the end
	for _, g := range p.guards {
		if g.find(work) != g.want {
			return false
		}
	}
	for _, t := range p.tables {
		if !t.holds(work, memory) {
			return false
		}
	}
	b.Params = b.Params[:p.words]
	clear(b.Params)
	copy(b.Params[abi.ParamThreads:], b.Threads[:])
	for _, param := range p.params {
		b.Params[param.word] = uint32(work[param.slot])
	}
	b.Buffers, b.Images, b.Samplers = resize(b.Buffers, len(p.buffers)), resize(b.Images, len(p.images)), resize(b.Samplers, len(p.samplers))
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
