// Package plan evaluates at bind time the scalar code that leads from user data to descriptors and constants.
package plan

import (
	"math"
	"math/bits"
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
	offset uint32
	sized  bool
	// reads is the slots whose change makes the step run again. A scan has none: it always runs, in fresh working memory.
	reads slotSet
}

// slotSet has a bit for each slot, modulo 64. That of slot 0 stands for the world outside, which may always have changed.
type slotSet uint64

const outside, allSlots = slotSet(1), ^slotSet(0)

func (s Slot) set() slotSet { return 1 << (uint32(s) % 64) }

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
	// id marks working memory that the plan has run in, where only what has changed is computed again.
	id atomic.Uint64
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
	args := in.Args
	if in.Op == ir.Fetch {
		b.fuse(&s, &args)
	}
	for i, a := range args[:len(b.f.Args(in))] {
		s.args[i] = b.slot(a)
		s.reads |= s.args[i].set()
	}
	if in.Op == ir.Fetch || in.Op == ir.UserData || s.reads == 0 {
		s.reads = outside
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
	run([]step{s}, allSlots, b.work, b.userData, b.memory, b.scratch[:])
	return s.out
}

// fuse moves into a Fetch the arithmetic of a load at a constant offset, which is most of a plan's.
func (b *Builder) fuse(s *step, args *[3]ir.Value) {
	operandOf := func(v ir.Value, op ir.Op) (ir.Value, uint64, bool) {
		if in := b.f.At(v); in.Op == op {
			k, ok := b.f.Constant(in.Args[1])
			return in.Args[0], k, ok
		}
		return 0, 0, false
	}
	if base, k, ok := operandOf(args[0], ir.Add); ok && k <= math.MaxUint32 {
		args[0], s.offset = base, uint32(k)
	}
	// The dwords in range are (size - min(size, offset)) >> 2.
	if left, shift, ok := operandOf(args[1], ir.Shr); ok && shift == 2 && b.f.At(left).Op == ir.Sub {
		difference := b.f.At(left).Args
		if size, k, ok := operandOf(difference[1], ir.MinU); ok && size == difference[0] && k == uint64(s.offset) {
			args[1], s.sized = size, true
		}
	}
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
func run(steps []step, changed slotSet, work []uint64, userData []uint32, memory abi.Memory, scratch []uint32) {
	for i := range steps {
		s := &steps[i]
		if s.reads&changed == 0 && s.reads != 0 {
			continue
		}
		x, y := work[s.args[0]], work[s.args[1]]
		switch s.op {
		case ir.And:
			x &= y
		case ir.Or:
			x |= y
		case ir.Pack:
			x |= y << 32
		case ir.Add:
			x = (x + y) & s.typ.Mask()
		case ir.Mul:
			x = x * y & s.typ.Mask()
		case ir.MulHiU:
			x = x * y >> 32
		case ir.Shr:
			x >>= y & uint64(s.typ.Bits()-1)
		case ir.MinU:
			x = min(x, y)
		case ir.MaxU:
			x = max(x, y)
		case ir.Select:
			if x == 0 {
				y = work[s.args[2]]
			}
			x = y
		case ir.UserData:
			if x = 0; int(s.count) < len(userData) {
				x = uint64(userData[s.count])
			}
		case ir.Fetch:
			if s.sized {
				y = (y - min(y, uint64(s.offset))) / 4
			}
			changed |= slotSet(bits.RotateLeft64(fetch(work[s.out:][:s.count+1], x+uint64(s.offset), scratch[:min(y, uint64(s.count))], memory), int(s.out)))
			continue
		case ir.Planned:
			s.scan.run(work, s.out, memory, scratch)
			continue
		case ir.Lookup:
			s.arrays.run(work, s.out, memory, scratch)
			continue
		default:
			x = ir.Eval(s.op, s.typ, s.from, x, y, work[s.args[2]])
		}
		if work[s.out] != x {
			work[s.out], changed = x, changed|s.out.set()
		}
	}
}

// fetch fills out with the words, then zeros, and last whether they are unmapped. It returns a bit for each place that has changed.
func fetch(out []uint64, address uint64, words []uint32, memory abi.Memory) (changed uint64) {
	var unmapped uint64
	if len(words) > 0 && !memory.Read(address&^3, words) {
		words, unmapped = nil, 1
	}
	for i, word := range words {
		if out[i] != uint64(word) {
			out[i], changed = uint64(word), changed|1<<(uint(i)%64)
		}
	}
	if rest := out[len(words):]; len(rest) > 1 || rest[0] != unmapped {
		clear(rest)
		rest[len(rest)-1], changed = unmapped, 1<<len(out)-1
	}
	return changed
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

var lastID atomic.Uint64

// mark returns the plan's id, or 0 if it has a scan.
func (p *Plan) mark() uint64 {
	if p.id.Load() == 0 && !slices.ContainsFunc(p.steps, func(s step) bool { return s.reads == 0 }) {
		p.id.Store(lastID.Add(1))
	}
	return p.id.Load()
}

// Bind runs the plan, and reports whether what it assumes still holds.
func (p *Plan) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	changed, slots := outside, len(p.initial)
	if len(b.Work) != slots+1 || b.Work[slots] == 0 || b.Work[slots] != p.id.Load() {
		changed, b.Work = allSlots, append(append(b.Work[:0], p.initial...), p.mark())
	}
	b.Params = resize(b.Params, max(p.words, MaxFetch))
	work := b.Work
	run(p.steps, changed, work, userData, memory, b.Params) // Params is free until the end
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
