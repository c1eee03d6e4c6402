package plan

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// The second page's neighbour is unmapped, and the last shares its entry of the table with the first.
var mappedPages = []uint64{0x3_0000_0000, 0x3_0000_4000, 0x3_0040_0000}

type pagedMemory struct {
	content map[uint64]*[abi.GuestPageSize]byte
	pages   abi.Pages
	reads   int
}

func (m *pagedMemory) Read(address uint64, words []uint32) bool {
	m.reads++
	for i := range words {
		at := address + 4*uint64(i)
		page := m.content[at&^(abi.GuestPageSize-1)]
		if page == nil {
			return false
		}
		m.pages.Add(at, page)
		words[i] = binary.LittleEndian.Uint32(page[at%abi.GuestPageSize:])
	}
	return true
}

// remap gives every page other content at another place, which only the era tells of.
func (m *pagedMemory) remap(random *rand.ChaCha8) {
	m.pages.Era++
	for _, at := range mappedPages {
		m.content[at] = new([abi.GuestPageSize]byte)
		_, _ = random.Read(m.content[at][:])
	}
}

// randomPlan has every operation that native code does, and some that it leaves to Go.
func randomPlan(random *rand.Rand) *Plan {
	p := &Plan{initial: []uint64{0}, constant: []bool{true}, userWords: 4}
	values := map[ir.Type][]Slot{}
	allocate := func(t ir.Type, k uint64) Slot {
		p.initial, p.constant = append(p.initial, k&t.Mask()), append(p.constant, k != 0)
		values[t] = append(values[t], Slot(len(p.initial)-1))
		return Slot(len(p.initial) - 1)
	}
	pick := func(t ir.Type) Slot { return values[t][random.IntN(len(values[t]))] }
	add := func(op ir.Op, t, from ir.Type, args ...Slot) Slot {
		s := step{op: op, typ: t, from: from, out: allocate(t, 0)}
		copy(s.args[:], args)
		p.steps = append(p.steps, s)
		return s.out
	}
	for _, t := range []ir.Type{ir.Bool, ir.B32, ir.B64} {
		allocate(t, random.Uint64())
		allocate(t, 1<<63|1<<31|1)
	}
	for word := range uint8(p.userWords) {
		p.steps = append(p.steps, step{op: ir.UserData, count: word, out: allocate(ir.B32, 0)})
	}
	pointer := add(ir.Pack, ir.B64, ir.B32, p.steps[0].out, allocate(ir.B32, 3))
	size := add(ir.And, ir.B32, ir.B32, p.steps[3].out, allocate(ir.B32, 511))
	ops := append(slices.Sorted(maps.Keys(arithmetic)), ir.Sar, ir.BitCount, ir.Fetch, ir.Fetch, ir.Fetch)
	for range 60 {
		t := []ir.Type{ir.B32, ir.B64}[random.IntN(2)]
		op := ops[random.IntN(len(ops))]
		if p.steps[len(p.steps)-1].op == ir.Fetch && random.IntN(2) == 0 {
			op = ir.Fetch
		}
		switch op {
		case ir.Fetch:
			s := step{op: op, count: uint8(1 + random.IntN(MaxFetch)), offset: 4*random.Uint32N(8) + random.Uint32N(20)/19, sized: random.IntN(2) == 0}
			s.args[0], s.args[1] = pointer, []Slot{size, allocate(ir.B32, 1+random.Uint64N(256)), p.steps[3].out, pick(ir.B32)}[random.IntN(4)]
			s.out = Slot(len(p.initial))
			for range s.count + 1 {
				allocate(ir.B32, 0)
			}
			p.steps = append(p.steps, s)
		case ir.Eq, ir.LtU:
			add(op, ir.Bool, t, pick(t), pick(t))
		case ir.Select:
			add(op, t, ir.Bool, pick(ir.Bool), pick(t), pick(t))
		case ir.Pack:
			add(op, ir.B64, ir.B32, pick(ir.B32), pick(ir.B32))
		case ir.Lo, ir.Hi:
			add(op, ir.B32, ir.B64, pick(ir.B64))
		case ir.MulHiU:
			add(op, ir.B32, ir.B32, pick(ir.B32), pick(ir.B32))
		default:
			add(op, t, t, pick(t), pick(t))
		}
	}
	classes := new(Classes)
	for i := range classes {
		classes[i] = uint8(min(random.IntN(8), 1))
	}
	p.guards = []guard{{slot: p.steps[1].out, want: 1, classes: classes}, {slot: add(ir.LtU, ir.Bool, ir.B32, p.steps[2].out, allocate(ir.B32, 1<<29))}}
	for _, slot := range values[ir.B64] {
		p.buffers = append(p.buffers, buffer{slot, pick(ir.B32)})
	}
	for range random.IntN(3) {
		p.images, p.samplers = append(p.images, [8]Slot(values[ir.B32][random.IntN(4):])), append(p.samplers, [4]Slot(values[ir.B32][random.IntN(4):]))
	}
	b := Builder{plan: p}
	for _, slot := range slices.Concat(values[ir.B32], values[ir.Bool]) {
		p.params = append(p.params, param{slot, int32(b.firstParam() + len(p.params))})
	}
	return b.Finish()
}

func TestNativeCodeBindsAsTheInterpreterDoes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random, memory := rand.New(source), &pagedMemory{content: map[uint64]*[abi.GuestPageSize]byte{}}
	got, want := abi.Bindings{Pages: &memory.pages}, abi.Bindings{}
	var held, refusals, nativeReads, interpretedReads int
	for seed := range 60 {
		p := randomPlan(random)
		p.binds.Store(hotBinds - 1)
		for round := range 40 {
			if round%10 == 0 {
				memory.remap(source)
			}
			offset := []uint32{random.Uint32N(abi.GuestPageSize), abi.GuestPageSize - random.Uint32N(100)}[random.IntN(2)]
			userData := []uint32{uint32(mappedPages[random.IntN(len(mappedPages))]) + offset, random.Uint32(), random.Uint32(), random.Uint32()}
			got.Threads = [3]uint32(userData[1:])
			want.Threads, memory.reads = got.Threads, 0
			for i := range got.Work {
				got.Work[i] = random.Uint64() // as another plan may leave it
			}
			ok := p.Bind(userData, memory, &got)
			nativeReads, memory.reads = nativeReads+memory.reads, 0
			wantOK := p.Bind(userData, memory, &want)
			interpretedReads += memory.reads
			same := slices.Equal(got.Params, want.Params) && slices.Equal(got.Buffers, want.Buffers) &&
				slices.Equal(got.Images, want.Images) && slices.Equal(got.Samplers, want.Samplers)
			if ok != wantOK || ok && !same {
				t.Fatalf("plan %d, round %d: %v %+v\nwant %v %+v", seed, round, ok, got, wantOK, want)
			}
			if ok {
				held++
			} else {
				refusals++
			}
		}
	}
	if held < 1000 || refusals < 200 || 3*nativeReads > 2*interpretedReads {
		t.Errorf("%d binds held and %d did not; native code left %d of %d reads to Go", held, refusals, nativeReads, interpretedReads)
	}
}
