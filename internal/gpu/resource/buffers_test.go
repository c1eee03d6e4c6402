package resource

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

var seeds = flag.Uint64("seeds", 1, "how many random runs of buffer work to make in each setup")

// withCopies are the setups in which shaders write to the device's memory.
var withCopies = setups[:2]

// shader binds a buffer for writing, and stores data at its start.
func (r *rig) shader(at gpu.Address, size uint64, data []byte) {
	r.storeTo(r.bound(func() stream.Span { return check(r.Buffer(at, uint32(size), true))(r.t) }), data)
}

// pointer binds a raw pointer as a large dispatch does.
func (r *rig) pointer(at gpu.Address, written bool) stream.Span {
	return r.bound(func() stream.Span {
		if check(r.PageTable(written))(r.t); written {
			r.must(r.Favor(at, 16<<20))
		}
		return r.Window(at)
	})
}

func (r *rig) bound(bind func() stream.Span) stream.Span {
	for {
		serial := r.Stream.Serial()
		if span := bind(); serial == r.Stream.Serial() {
			return span
		}
	}
}

func (r *rig) storeTo(span stream.Span, data []byte) {
	staged := check(r.Stream.Stage(uint64(len(data)), 16))(r.t)
	copy(staged.Bytes(), data)
	r.outside().CopyBuffer(span.Buffer, span.Offset, staged.Buffer, staged.Offset, staged.Size)
	r.Done()
}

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

func (r *race) move() {
	at, data := r.pick()
	size, what := uint64(len(data)), fmt.Sprint("step ", r.step)
	switch r.IntN(24) {
	case 0, 1, 2, 3:
		r.lend(at, data)
		r.shader(at, size+r.Uint64N(uint64(cap(data))-size), r.change(data))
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
		got := make([]byte, size)
		r.must(r.Read(at, got))
		r.same(what, got, data)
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

func (r *rig) alias(of gpu.Address, size uint64) (at gpu.Address) {
	region := r.Memory.Regions(memory.Addr(of), memory.Addr(of).Add(size))[0]
	region.Start = 0
	r.title(func() { at = gpu.Address(check(r.Memory.Map(region, memory.Placement{}))(r.t)) })
	return at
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

// frames has a shader fill a buffer with noise before each of some fences, and returns the last.
func (r *rig) frames(n int, at gpu.Address, size uint64) (data []byte) {
	for range n {
		data = r.noise(size)
		r.shader(at, size, data)
		r.fence()
	}
	return data
}

const bulky = 8 * memory.PageSize

func TestBulkStaysOnTheDeviceUntilTheCPUTouchesIt(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		at := r.alloc(bulky)
		want := r.frames(5, at, bulky)
		if span := check(r.Buffer(at, bulky, false))(t); span.Buffer.Bytes != nil || r.Stats.Compared != bulky || r.Stats.Uploaded != bulky {
			t.Errorf("%+v", r.Stats)
		}
		r.same("in memory", r.peek(at, bulky), want)

		// From now on the fence brings it back.
		want = r.frames(1, at, bulky)
		serial := r.Stream.Serial()
		if r.same("in memory", r.peek(at, bulky), want); r.Stream.Serial() != serial {
			t.Error("the CPU has waited again")
		}

		// A CPU that looks too early waits once.
		for range 3 {
			r.shader(at, bulky, want)
			r.Stream.Fence(func(error) {})
			r.must(r.Stream.Submit())
			r.shader(at, bulky, want)
			serial = r.Stream.Serial()
			r.peek(at, 1)
		}
		if r.Stream.Serial() != serial {
			t.Error("the CPU still waits")
		}
		if r.fence(); len(r.mirrors) != 0 {
			t.Error("shared bulk has kept its mirror")
		}
	})
}

func TestSmallNeighboursAreBulkTogether(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		const stride, size = 2048, 2000
		at, want := r.alloc(bulky), make([]byte, bulky)
		for range 3 {
			for i := 0; i < bulky; i += stride {
				r.shader(at+gpu.Address(i), size, r.fillWithNoise(want[i:i+size]))
			}
			r.fence()
		}
		if r.Stats.Compared != bulky {
			t.Errorf("%+v", r.Stats)
		}
		r.same("in memory", r.peek(at, bulky), want)
	})
}

func TestAPolledBufferNeedsNoFenceAndNoRecall(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		at := r.alloc(bulky)
		for i := range byte(10) {
			r.poke(at, []byte{0, i})
			r.shader(at, bulky, []byte{1})
			r.must(r.Flush())
			r.must(r.Stream.Wait(r.Stream.Serial() - 1))
			r.same("in memory", r.peek(at, 2), []byte{1, i})
		}
		if r.Stats.Recalls != 0 {
			t.Errorf("%+v", r.Stats)
		}
	})
}

// increment fails if the page is protected just before the access, where the signal shim would have a title try again.
func (r *rig) increment(at gpu.Address) (done bool) {
	debug.SetPanicOnFault(true)
	defer func() { done = recover() == nil }()
	*memory.At[byte](&r.Memory.View, memory.Addr(at))++
	return true
}

func TestAThreadKeepsEveryWriteBesideAShaders(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		const stride = 4096
		at, data := r.alloc(bulky), make([]byte, bulky)
		var stop atomic.Bool
		counted := make(chan byte)
		go func() {
			var count byte
			for ; !stop.Load(); count++ {
				for i := 1; i < bulky; i += stride {
					for !r.increment(at + gpu.Address(i)) {
					}
				}
				time.Sleep(time.Microsecond)
			}
			counted <- count
		}()
		for range 15 {
			span := r.bound(func() stream.Span { return check(r.Buffer(at, bulky, true))(t) })
			for i := 0; i < bulky; i += stride {
				r.storeTo(stream.Span{Buffer: span.Buffer, Offset: span.Offset + uint64(i) + 2}, r.fillWithNoise(data[i+2:i+stride]))
			}
			r.fence()
			r.title(func() { time.Sleep(50 * time.Microsecond) })
		}
		stop.Store(true)
		r.title(func() {
			count := <-counted
			for i := 1; i < bulky; i += stride {
				data[i] = count
			}
		})
		r.same("in memory", r.peek(at, bulky), data)
	})
}

func TestALabelOutlastsTheBulkBeneathIt(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, rig *rig) {
		r := &race{rig: rig, Rand: rand.New(rig.random), base: rig.alloc(bulky)}
		r.model = r.frames(3, r.base, bulky)
		r.label(r.base+100, r.model[100:101])
		r.shader(r.base+bulky/2, bulky/2, r.fillWithNoise(r.model[bulky/2:]))
		r.label(r.base+bulky/2, r.model[bulky/2:][:1])
		r.same("in memory", r.peek(r.base, bulky), r.model)
	})
}

func TestBulkFollowsTheMappings(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		at := r.alloc(bulky)
		fresh := memory.Region{Kind: memory.Flexible, Start: memory.Addr(at), Size: bulky, Prot: memory.Write}
		r.title(func() { check(r.Memory.Map(fresh, memory.Placement{Fixed: true}))(t) })
		want := r.frames(3, at, bulky)
		fresh.Size = memory.PageSize
		r.title(func() { check(r.Memory.Map(fresh, memory.Placement{Fixed: true}))(t) })
		clear(want[:memory.PageSize])
		r.fence()
		r.same("with a new first page", r.peek(at, bulky), want)

		at = r.alloc(bulky)
		want = r.frames(3, at, bulky)
		other := r.alias(at, bulky)
		r.same("through a new alias", r.peek(other, bulky), want)
		want = r.frames(3, at, bulky)
		r.same("through the alias", r.peek(other, bulky), want)
	})
}

func TestAMirrorEndsWhenItsMemoryGetsAnAlias(t *testing.T) {
	inSetups(t, setups[:1], func(t *testing.T, r *rig) {
		at := r.alloc(memory.PageSize)
		r.frames(1, at, 4)
		other := r.alias(at, memory.PageSize)
		r.frames(1, at, 4)
		want := r.frames(1, other, 4)
		r.must(r.Copy(at+4, at, 4))
		r.fence()
		r.same("the copy", r.peek(at+4, 4), want)
	})
}

func TestLoadingAPageAgainSparesWhatNoFenceHasPublished(t *testing.T) {
	inSetups(t, withCopies, func(t *testing.T, r *rig) {
		at := r.alloc(memory.PageSize)
		r.shader(at, 1, []byte{1})
		r.must(r.Stream.Submit())
		r.poke(at+1, []byte{2})
		r.must(r.Copy(at+2, at, 2))
		r.fence()
		r.same("in memory", r.peek(at, 4), []byte{1, 2, 1, 2})
	})
}

func TestMirrorsKeepToTheBudget(t *testing.T) {
	inSetups(t, setups[:1], func(t *testing.T, r *rig) {
		r.Budget = 16 * bulky
		written := map[gpu.Address][]byte{}
		for range 24 {
			at := r.alloc(bulky)
			if written[at] = r.frames(3, at, bulky); len(r.mirrors) > 2 || r.Stats.Held > r.Budget+3*bulky {
				t.Fatalf("%d mirrors, and %+v", len(r.mirrors), r.Stats)
			}
		}
		for at, want := range written {
			r.same("in memory", r.peek(at, bulky), want)
		}
		if r.Stats.Evictions == 0 || r.Stats.Mirrors <= 2 {
			t.Errorf("%+v", r.Stats)
		}
	})
}

func TestAMirrorEndsWhenShadersStopWriting(t *testing.T) {
	inSetups(t, setups[:1], func(t *testing.T, r *rig) {
		at := r.alloc(bulky)
		want := r.frames(3, at, bulky)
		for range patience + 1 {
			r.fence()
		}
		if r.same("in memory", r.peek(at, bulky), want); r.Stats.Held != bulky || r.Stats.Mirrors != 1 {
			t.Errorf("%+v", r.Stats)
		}
	})
}

// BenchmarkFence times a frame in which a raw pointer changes some of 256 MiB, up to its fence. The CPU leaves the result
// alone, or reads a byte of each page. The first frame that changes those pages is reported apart.
func BenchmarkFence(b *testing.B) {
	device, arena := vulkantest.Open(b), uint64(256<<20)
	if device.Type == vulkan.CPU {
		arena = 8 << 20
	}
	for _, s := range withCopies {
		for _, size := range []uint64{4, 1 << 20, arena / 4} {
			for _, use := range []string{"unread", "read"} {
				b.Run(fmt.Sprint(s.name, "/", size, "/", use), func(b *testing.B) {
					r, word := newRig(b, device, s), uint32(0)
					at := r.alloc(arena)
					frame := func(size uint64) {
						span := r.pointer(at, true)
						word += 0x010101 // the top bytes stay, as those of floats often do
						r.outside().FillBuffer(span.Buffer, span.Offset, size, word)
						r.Done()
						r.fence()
						for i := uint64(0); i < size && use == "read"; i += memory.PageSize {
							r.same("in memory", r.peek(at+gpu.Address(i), 1), []byte{byte(word)})
						}
					}
					frame(4)
					start := time.Now()
					frame(size)
					first := time.Since(start)
					frame(size)
					frame(size)
					for b.Loop() {
						frame(size)
					}
					b.ReportMetric(float64(first.Microseconds()), "µs-first")
				})
			}
		}
	}
}
