package resource

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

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

func (r *rig) alias(of gpu.Address, size uint64) (at gpu.Address) {
	region := r.Memory.Regions(memory.Addr(of), memory.Addr(of).Add(size))[0]
	region.Start = 0
	r.title(func() { at = gpu.Address(check(r.Memory.Map(region, memory.Placement{}))(r.t)) })
	return at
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
