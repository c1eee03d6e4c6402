package resource

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

var seeds = flag.Uint64("seeds", 1, "how many random runs of buffer work to make in each setup")

// busy is bytes that the GPU may use until a batch with a fence has finished, or 0 before there is one.
type busy struct {
	extent
	fence stream.Serial
}

// A race has the CPU and the GPU work on the same pages at once, and one array of bytes as its model.
// Like a title, it waits for a fence only before the CPU uses the very bytes that the GPU has been given.
type race struct {
	*rig
	*rand.Rand
	base  gpu.Address
	model []byte
	busy  []busy
	step  int
}

func (r *race) pick() (gpu.Address, []byte) {
	size := 1 + r.IntN(1<<r.IntN(19))
	at := r.IntN(len(r.model) - size)
	if r.IntN(2) == 0 { // so that work meets, in two blocks
		at = (1<<20)*r.IntN(2) + r.IntN(128<<10)
	}
	if len(r.busy) > 0 && r.IntN(3) == 0 { // or lies right behind what the GPU has
		at, size = min(int(r.busy[len(r.busy)-1].hi-uint64(r.base)), len(r.model)-64), 1+r.IntN(63)
	}
	return r.base + gpu.Address(at), r.model[at:][:size]
}

// change often leaves bytes as they are, or as they were before.
func (r *race) change(data []byte) []byte {
	keep := []byte{0, 0xfe, 0xff}[r.IntN(3)]
	for i, x := range r.noise(uint64(len(data))) {
		if keep != 0xff || x == 0 {
			data[i] ^= x &^ keep
		}
	}
	data[r.IntN(len(data))] ^= 1
	return data
}

func (r *race) lend(at gpu.Address, data []byte) {
	r.busy = append(r.busy, busy{extent: extentOf(at, uint64(len(data)))})
}

func (r *race) signal(done func()) {
	for i := range r.busy {
		if r.busy[i].fence == 0 {
			r.busy[i].fence = r.Stream.Serial()
		}
	}
	r.Stream.Fence(func(error) { done() })
	r.must(r.Stream.Submit())
}

func (r *race) await(at gpu.Address, data []byte) {
	for i := range r.busy {
		if b := &r.busy[i]; b.overlaps(extentOf(at, uint64(len(data)))) {
			if b.fence == 0 {
				r.signal(func() {})
			}
			r.must(r.Stream.Wait(b.fence))
		}
	}
	r.busy = slices.DeleteFunc(r.busy, func(b busy) bool { return b.fence != 0 && b.fence <= r.Stream.Finished() })
}

func (r *race) load(span stream.Span, want []byte) {
	want, step := bytes.Clone(want[:min(span.Size, uint64(len(want)))]), r.step
	got := check(r.Device.NewBuffer(uint64(len(want)), vulkan.HostMemory))(r.t)
	r.outside().CopyBuffer(got, 0, span.Buffer, span.Offset, got.Size)
	r.Done()
	r.Stream.Discard(got)
	r.Stream.After(func(error) {
		if !bytes.Equal(got.Bytes, want) {
			r.t.Errorf("step %d: a shader has read other bytes than the model's", step)
		}
	})
}

func (r *race) read(at gpu.Address, want []byte) {
	got := make([]byte, len(want))
	r.must(r.Read(at, got))
	r.same(fmt.Sprint("step ", r.step), got, want)
}

func (r *race) move() {
	at, data := r.pick()
	size, what := uint64(len(data)), fmt.Sprint("step ", r.step)
	switch r.IntN(24) {
	case 0, 1, 2, 3:
		r.lend(at, data)
		size += r.Uint64N(uint64(cap(data)) - size)
		for range 1 + r.IntN(3) {
			if r.shader(at, size, r.change(data)); r.IntN(3) == 0 {
				r.read(at, data)
			}
		}
	case 4, 5:
		span := r.pointer(at, true)
		data = data[:min(size, span.Size)]
		r.lend(at, data)
		r.storeTo(span, r.change(data))
	case 6:
		r.lend(at, data)
		r.load(r.pointer(at, false), data)
	case 7, 8:
		r.lend(at, data)
		r.load(r.bound(func() stream.Span { return check(r.Buffer(at, uint32(size), false))(r.t) }), data)
	case 9, 10, 21:
		r.await(at, data)
		r.poke(at, r.change(data))
	case 11, 12:
		r.await(at, data)
		r.same(what, r.peek(at, size), data)
	case 13:
		from, source := r.pick()
		size = uint64(copy(data, source))
		r.lend(at, data)
		r.lend(from, source)
		r.must(r.Copy(at, from, uint32(size)))
	case 14:
		r.must(r.Write(at, r.change(data)))
	case 15:
		r.read(at, data)
	case 16:
		r.label(at, data[:1])
	case 17:
		r.must(r.Flush())
	case 18, 19, 20:
		r.must(r.Stream.Submit())
	default:
		r.signal(func() {})
	}
}

// label stores as the command processor does at the end of the pipe.
func (r *race) label(at gpu.Address, data []byte) {
	value := r.change(data)[0]
	r.must(r.Label(at))
	r.lend(at, data)
	r.signal(func() {
		guest, _ := r.Memory.Backing(memory.Addr(at), 1)
		guest[0] = value
		r.Memory.MarkChanged(memory.Addr(at), 1)
	})
	r.await(at, data)
}

func TestRandomBufferWorkAgreesWithPlainMemory(t *testing.T) {
	const size, steps = 2 << 20, 200
	device := vulkantest.Open(t)
	for _, s := range withCopies {
		for seed := range *seeds {
			t.Run(fmt.Sprint(s.name, "/", seed), func(t *testing.T) {
				r := &race{rig: newRig(t, device, s), Rand: rand.New(rand.NewPCG(seed, 0)), model: make([]byte, size)}
				r.base = r.alloc(size)
				owed := false
				for r.step = range steps {
					switch r.move(); r.IntN(steps) {
					case 0:
						r.must(r.reclaim())
						r.Budget = 64 << 20
					case 1: // which drops the block, and keeps what is in it
						at := r.base + gpu.Address(r.Uint64N(size)&^(memory.PageSize-1))
						r.await(r.base, r.model)
						region := r.Memory.Regions(memory.Addr(at), memory.Addr(at)+memory.PageSize)[0]
						r.title(func() { check(r.Memory.Map(region, memory.Placement{Fixed: true}))(t) })
					}
					owed = owed || len(r.owed) > 0
				}
				r.fence()
				r.same("in the end", r.peek(r.base, size), r.model)
				if seed == 0 && (!owed || r.Stats.Recalls == 0 || !s.copied && r.Stats.Mirrors == 0) {
					t.Errorf("the run has missed a path: %+v", r.Stats)
				}
			})
		}
	}
}
