package plan

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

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
		f: f, plan: &Plan{initial: []uint64{0}, constant: []bool{true}}, work: []uint64{0}, memory: memory, userData: userData,
		slots: map[ir.Value]Slot{}, paramOf: map[ir.Value]int{}, assumed: map[guard]bool{}, scans: map[scanKey][]Slot{}, targets: map[Table][]uint64{},
		arrays: map[scanKey][]ImageArray{}, runs: map[Slot]int{},
	}
}

// Known reports whether Peek can give the real values of descriptors.
func (b *Builder) Known() bool { return b.userData != nil }

func (b *Builder) allocate(n int) Slot {
	b.work = append(b.work, make([]uint64, n)...)
	b.plan.initial = append(b.plan.initial, make([]uint64, n)...)
	b.plan.constant = append(b.plan.constant, make([]bool, n)...)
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
	}
	if in.Op == ir.UserData {
		b.plan.userWords = max(b.plan.userWords, int(s.count)+1)
	}
	if in.Op == ir.Fetch {
		s.out = b.allocate(int(in.Imm) + 1)
	} else {
		s.out = b.allocate(1)
	}
	b.slots[v] = s.out
	if k, ok := b.f.Constant(v); ok {
		b.work[s.out], b.plan.initial[s.out], b.plan.constant[s.out] = k, k, true
		return s.out
	}
	b.plan.steps = append(b.plan.steps, s)
	s.run(b.work, b.userData, b.memory, b.scratch[:])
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
