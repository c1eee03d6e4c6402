package cp

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

type words = []uint32

var join = slices.Concat[words]

func draw(count uint32) words { return packet(0x2d, count, 2) }
func write(to uint32, data ...uint32) words {
	return packet(0x37, append(words{5 << 8, to, 0}, data...)...)
}
func waitEqual(at, value uint32) words { return packet(0x3c, 0x13, at, 0, value, ^uint32(0), 4) }
func release(at, value uint32) words   { return packet(0x49, 0x514, 1<<29, at, 0, value, 0, 0) }

// data is where the tables' memory lies.
const data = 0x100

func TestWork(t *testing.T) {
	const predicated, computeType = 1, 2
	predicate := func(runIfSet uint32) words { return packet(0x20, 3<<16|runIfSet<<8, data, 0) }
	branch := func(mode, reference uint32) words { // if (value & 0xff) >= reference
		return packet(0x3f, mode|5<<8, data, 0, 0xff, 0, reference, 0, data+8, 0, 3, data+20, 0, 3)
	}
	branches := join(words{0x107, 0}, draw(1), draw(2))
	for name, c := range map[string]struct {
		memory, packets words
		want            string
	}{
		"fillers":        {nil, join(words{0xffff1000, 0x80000000}, packet(0x10, 1, 2), draw(3)), "draw 3x1"},
		"instances":      {nil, join(packet(0x2f, 4), draw(3), packet(0x2f, 0), draw(3)), "draw 3x4"},
		"nothing to do":  {nil, join(draw(0), packet(0x15, 1, 0, 1, 1)), ""},
		"16-bit indices": {nil, packet(0x27, 9, 0x400, 0, 6, 0), "draw 6x1 u16@400/9"},
		"index offset":   {nil, join(packet(0x2a, 1), packet(0x26, 0x400, 0), packet(0x35, 6, 4, 6, 0)), "draw 6x1 u32@410/6"},
		"8-bit indices":  {nil, join(packet(0x7a, 2<<28|0x243, 0x402), packet(0x27, 3, 0x401, 0, 3, 0)), "draw 3x1 u8@401/3"},
		"indirect dispatches": {words{1, 2, 3, 4},
			join(flagged(computeType, packet(0x11, 1, data, 0)), packet(0x16, 4, 1), packet(0x16, data, 0, 1)), "dispatch [2 3 4]; dispatch [1 2 3]"},
		"call":          {draw(1), join(packet(0x3f, data, 0, 3), draw(2)), "draw 1x1; draw 2x1"},
		"chain":         {draw(1), join(packet(0x3f, data, 0, 1<<20|3), draw(2)), "draw 1x1"},
		"then":          {branches, join(branch(2, 7), draw(3)), "draw 1x1; draw 3x1"},
		"else":          {branches, join(branch(2, 8), draw(3)), "draw 2x1; draw 3x1"},
		"no else":       {branches, join(branch(1, 8), draw(3)), "draw 3x1"},
		"cond exec":     {words{0, 1}, join(packet(0x22, data, 0, 0, 3), draw(1), packet(0x22, data+4, 0, 0, 3), draw(2)), "draw 2x1"},
		"predicate":     {words{0, 1}, join(predicate(0), flagged(predicated, draw(1)), draw(2), predicate(1), flagged(predicated, draw(3))), "draw 2x1; draw 3x1"},
		"predicate off": {nil, join(predicate(1), packet(0x20, 0, 0, 0), flagged(predicated, draw(1))), "draw 1x1"},
		"patched call":  {draw(1), join(write(data+4, 9), packet(0x3f, data, 0, 3)), "draw 9x1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put(data, c.memory...)
			r.run(c.packets)
			r.equal("work", r.work(), c.want)
		})
	}
}

func TestIndirectDrawsPassTheirBases(t *testing.T) {
	r := newRig(t)
	r.inspect = func(g *gpu.Registers) string { return fmt.Sprint(g.Shader[0x8c:0x90]) }
	r.put(data, 3, 2, 10, 20, 30, 6, 1, 11, 21, 31, 9, 9, 9, 9, 9)
	r.put(0x200, 2)
	r.run(join(packet(0x11, 1, data, 0), packet(0x26, 0x400, 0), packet(0x13, 100), packet(0x24, 0, 0x8c, 0x8d, 2),
		packet(0x38, 0, 0x8e<<16|0x8c, 0x8d, 3<<30|1<<28|0x8f, 3, 0x200, 0, 20, 0)))
	r.equal("work", r.work(), "draw 3x2 [10 20 0 0]; draw 3x2 u16@414/90 [20 30 10 0]; draw 6x1 u16@416/89 [21 31 11 1]")
}

func TestRegisters(t *testing.T) {
	r := newRig(t)
	var last gpu.Registers
	r.inspect = func(g *gpu.Registers) string {
		defer func() { last = *g }()
		return fmt.Sprint(g.Context[4:7], g.Shader[8], g.Shader[0xc], g.ContextVersion != last.ContextVersion, g.ShaderVersion != last.ShaderVersion)
	}
	r.put(data, 4, 40, 0xffffffff, 0, 6, 60)
	steps := []struct {
		packets words
		want    string
	}{
		{packet(0x69, 4, 1), "[1 55 0] 0 0 true true"},
		{join(packet(0x69, 4, 1, 55), packet(0x76, 0xc, 7)), "[1 55 0] 0 7 false false"},
		{packet(0x37, 0, 0x2c08, 0, 8), "[1 55 0] 8 7 false true"},
		{packet(0x9f, data, 0, 1<<31, 3), "[40 55 60] 8 7 true false"},
		{join(packet(0x12, 1), packet(0x9f, data, 0, 5, 2)), "[40 4 40] 8 7 true false"},
		{packet(0x12, 0), "[0 55 0] 8 7 true false"},
		{packet(0x12, 2), "[40 55 60] 8 7 true false"},
	}
	for i, step := range steps {
		r.run(join(step.packets, draw(1)))
		r.equal(fmt.Sprint("step ", i), r.log[i], "draw 1x1 "+step.want)
	}
}

func TestMemory(t *testing.T) {
	atomic := func(op, low, high, compare uint32) words { return packet(0x1e, op, data, 0, low, high, compare, 0, 0) }
	for name, c := range map[string]struct {
		packets words
		want    string
	}{
		"write":             {write(data+4, 7, 8), "ffffffff 7 8 4"},
		"write one address": {packet(0x37, 1<<16|2<<8, data, 0, 7, 8), "8 2 3 4"},
		"copy 64 bits":      {packet(0x40, 1<<16|2<<8|2, data+8, 0, data, 0), "3 4 3 4"},
		"copy the clock":    {packet(0x40, 1<<16|5<<8|9, 0, 0, data, 0), "7 1 3 4"},
		"copy a register":   {packet(0x40, 5<<8, 0xa005, 0, data, 0), "37 2 3 4"},
		"cond write":        {join(packet(0x45, 0x113, data+4, 0, 2, 3, data, 0, 9), packet(0x45, 0x114, data+4, 0, 2, 3, data+8, 0, 9)), "9 2 3 4"},
		"fill":              {packet(0x50, 2<<29|3<<20, 0xab, 0, data+4, 0, 8), "ffffffff ab ab 4"},
		"through the GDS":   {join(packet(0x50, 3<<29|1<<20, data+8, 0, 16, 0, 8|5<<27), packet(0x50, 1<<29|3<<20, 20, 0, data, 0, 4|5<<26)), "4 2 3 4"},
		"prefetch":          {packet(0x50, 3<<29|2<<20, data, 0, data+4, 0, 8), "ffffffff 2 3 4"},
		"add 32":            {atomic(0x0f, 2, 9, 0), "1 2 3 4"},
		"add 64":            {atomic(0x2f, 2, 9, 0), "1 c 3 4"},
		"signed min":        {atomic(0x11, 5, 0, 0), "ffffffff 2 3 4"},
		"unsigned min":      {atomic(0x52, 5, 0, 0), "5 2 3 4"},
		"swap if equal":     {join(atomic(0x08, 5, 0, 1), atomic(0x08, 6, 0, 0xffffffff), packet(0x40, 5<<8|6, 0, 0, data+12, 0)), "6 2 3 ffffffff"},
		"release 64 bits":   {packet(0x49, 0x514, 2<<29, data+8, 0, 5, 6, 0), "ffffffff 2 5 6"},
		"release the clock": {packet(0x49, 0x514, 3<<29, data, 0, 0, 0, 0), "7 1 3 4"},
		"semaphore":         {join(packet(0x39, data, 0, 6<<29), packet(0x39, data+8, 0, 7<<29)), "0 3 2 4"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put(data, 0xffffffff, 2, 3, 4)
			r.run(c.packets)
			r.equal("memory", r.words(data, 4), c.want)
		})
	}
}

func TestAWaitSuspendsOnlyItsQueue(t *testing.T) {
	r := newRig(t)
	graphics := r.start(Graphics, join(waitEqual(data, 1), draw(1), waitEqual(data+4, 2), draw(2)))
	r.untilWaiting()
	r.equal("report", r.Waiting()[0], "the graphics queue waits in WAIT_REG_MEM control=0x13 address=0x100 reference=0x1 mask=0xffffffff interval=0x4")
	if err := r.await(r.start(0x20, join(packet(0x15, 1, 1, 1, 1), release(data, 1)))); err != nil {
		t.Fatal(err)
	}
	r.until("the second wait", func() bool { return strings.Contains(fmt.Sprint(r.Waiting()), "0x104") })
	r.equal("work", r.work(), "dispatch [1 1 1]; draw 1x1")
	r.put(data+4, 2) // as the CPU would, with no wake-up
	if err := r.await(graphics); err != nil {
		t.Fatal(err)
	}
	r.equal("work", r.work(), "dispatch [1 1 1]; draw 1x1; draw 2x1")
}

func TestNothingShowsBeforeTheWorkRetires(t *testing.T) {
	fired := make(chan string, 1)
	var r *rig
	r = newRig(t, func(c *Config) {
		c.Interrupt = func(_ QueueID, context uint32) func() {
			return func() { fired <- fmt.Sprint(context, " ", r.words(data, 1)) }
		}
	})
	r.hold(true)
	done := r.start(Graphics, join(draw(1), packet(0x49, 0x514, 1<<29|2<<24, data, 0, 1, 0, 77), waitEqual(data, 1), draw(2), write(data+4, 1)))
	r.until("the draw behind the wait", func() bool { return r.work() == "draw 1x1; draw 2x1" })
	r.equal("labels while the GPU works", fmt.Sprint(r.words(data, 2), " ", len(fired)), "0 0 0")
	r.hold(false)
	if err := r.await(done); err != nil {
		t.Fatal(err)
	}
	r.equal("labels", r.words(data, 2), "1 1")
	r.equal("interrupt", <-fired, "77 1")
}

func TestRewindSeesWhatIsPatchedMeanwhile(t *testing.T) {
	r := newRig(t)
	done := r.start(Graphics, join(packet(0x59, 0), draw(1)))
	r.untilWaiting()
	r.put(0x8000, join(packet(0x59, 1<<31), draw(5))...)
	if err := r.await(done); err != nil {
		t.Fatal(err)
	}
	r.equal("work", r.work(), "draw 5x1")
}

func TestAnEndlessQueueHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	loop := packet(0x3f, data, 0, 1<<20|4)
	r.put(data, loop...)
	r.start(Graphics, loop)
	if err := r.await(r.start(0x21, release(0x200, 1))); err != nil {
		t.Fatal(err)
	}
}

func TestBadPacketsAreReported(t *testing.T) {
	recursion := join(packet(0x3f, data, 0, 7), draw(0))
	for want, packets := range map[string]words{
		"unknown opcode 0xee\npacket: opcode 0xee 0x1":      packet(0xee, 1),
		"packet type 0 is not used on this GPU":             {0},
		"has 1 words after its header, but needs 2":         packet(0x2d, 3),
		"the packet has 3 words, but the buffer ends after": draw(3)[:2],
		"not implemented\npacket: GET_LOD_STATS":            packet(0x8e, 0, 0, 0, 0),
		"there is no register 0x400":                        packet(0x69, 0x3ff, 1, 1),
		"0x900000000 is not mapped":                         packet(0x37, 5<<8, 0, 9, 1),
		"no context has been pushed":                        packet(0x12, 2),
		"not aligned":                                       packet(0x49, 0x514, 2<<29, 4, 0, 0, 0, 0),
	} {
		r := newRig(t)
		got := fmt.Sprint(r.await(r.start(Graphics, join(packet(0x2f, 7), packets))))
		if !strings.HasPrefix(got, "the graphics queue, word 2 of the buffer at 0x8000: ") || !strings.Contains(got, want) ||
			!strings.HasSuffix(got, "packets before it:\n  NUM_INSTANCES count=0x7") {
			t.Errorf("want %q in: %s", want, got)
		}
	}
	for want, packets := range map[string]words{"nest more than": recursion, "a compute queue cannot draw": draw(1), "label to 0xf0000": release(0xf0000, 1)} {
		r := newRig(t)
		r.put(data, recursion...)
		r.start(0x20, packets)
		if got := fmt.Sprint(r.await(nil)); !strings.Contains(got, want) {
			t.Errorf("want %q in: %s", want, got)
		}
	}
}

func TestOnlyFailingWorkIsSkipped(t *testing.T) {
	var skipped []string
	r := newRig(t, func(c *Config) { c.Skip = func(e *Error) { skipped = append(skipped, e.Packet) } })
	r.workErr = errors.New("no shader")
	r.run(join(draw(1), write(data, 1)))
	r.equal("skipped", fmt.Sprint(skipped, r.words(data, 1)), "[DRAW_INDEX_AUTO count=0x1 initiator=0x2]1")
	if r.await(r.start(Graphics, packet(0xee, 0))) == nil {
		t.Error("an unknown packet was skipped")
	}
}

// tape records from its second Sync on.
type tape struct {
	syncs   int
	packets []pm4.Packet
}

func (t *tape) Sync() (bool, error)            { t.syncs++; return t.syncs > 1, nil }
func (t *tape) Packet(_ QueueID, p pm4.Packet) { t.packets = append(t.packets, slices.Clone(p)) }

func TestAPlayerRepeatsARecordingFromItsMiddle(t *testing.T) {
	inspect := func(g *gpu.Registers) string { return fmt.Sprint(g.Context[4:6], g.Shader[0x8c]) }
	recorded := new(tape)
	first, second := newRig(t, func(c *Config) { c.Recorder = recorded }), newRig(t)
	first.inspect, second.inspect = inspect, inspect
	first.put(data, draw(7)...)
	first.run(join(packet(0x69, 4, 1, 0), packet(0x12, 1), packet(0x69, 4, 2, 55), packet(0x76, 0x8c, 3), packet(0x26, 0x400, 0), packet(0x2f, 2)))
	first.run(join(packet(0x35, 3, 1, 3, 0), packet(0x12, 2), packet(0x3f, data, 0, 3), packet(0x22, 0x200, 0, 0, 3), draw(8)))

	player := NewPlayer(second.Config)
	for _, p := range recorded.packets {
		if err := player.Run(Graphics, p); err != nil {
			t.Fatal(err)
		}
	}
	const want = "draw 3x2 u16@402/3 [2 55] 3; draw 7x2 [1 0] 3"
	first.equal("recorded", first.work(), want)
	first.equal("played", second.work(), want)
}

// FuzzPackets runs one turn of a queue, on this goroutine. Any error will do, but no panic.
func FuzzPackets(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 8))
	for op := range uint32(256) {
		for i := 0; pm4.Opcode(op).Known() && i < 8; i++ {
			body := make(words, 1+random.IntN(14))
			for i := range body {
				body[i] = [...]uint32{0, 0, 1 << random.IntN(32), random.Uint32N(64), random.Uint32()}[random.IntN(5)]
			}
			f.Add(pm4.Bytes(packet(op, body...)))
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		r := &rig{t: t}
		copy(r.memory[:], raw)
		packets := make(words, len(raw)/4)
		copy(pm4.Bytes(packets), raw)
		p := newProcessor(Config{Backend: r, Labels: r, Fail: func(error) {}, Clock: func() uint64 { return 0 }})
		p.Submit(Graphics, Submission{Words: packets})
		if _, _, err := p.round(); err != nil && !strings.Contains(err.Error(), "packet: ") {
			t.Errorf("the error does not show its packet: %v", err)
		}
	})
}
