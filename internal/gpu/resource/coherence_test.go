package resource

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// The model is one array of bytes, as on a console. The surfaces overlap, and have no padding.
func TestRandomWorkAgreesWithPlainMemory(t *testing.T) {
	inSetups(t, []setup{setups[0], setups[1], setups[2], setups[4]}, func(t *testing.T, r *rig) {
		const size = 256 << 10
		base, model, random := r.alloc(size), make([]byte, size), rand.New(r.random)
		pictures := []picture{
			flat(tiling.RenderTarget, 256, 128).at(base), flat(tiling.Depth, 128, 128).at(base + 64<<10),
			flat(tiling.Standard, 256, 128).as(r16Uint).at(base + 64<<10), flat(5, 64, 96).at(base + 124<<10),
			flat(tiling.Linear, 64, 150).at(base + 120<<10 + 256), flat(tiling.Linear, 64, 4).at(base + 200<<10),
			flat(tiling.RenderTarget, 128, 128).at(base + 192<<10),
		}
		for step := range 200 {
			if step == 100 {
				r.Budget = 400 << 10
			}
			p := pictures[random.IntN(len(pictures))]
			mine := model[p.address-base:]
			length := uint64(1 + random.IntN(1<<random.IntN(17)))
			to, from := random.Uint64N(size-length), random.Uint64N(size-length)
			what := fmt.Sprint("step ", step)
			switch random.IntN(14) {
			case 0, 1, 2:
				p.tile(0, mine, r.store(p, 0))
			case 3, 4, 5:
				r.same(what, r.sample(p, 0), p.detile(0, mine))
			case 6:
				r.fence()
				r.poke(base+gpu.Address(to), r.fillWithNoise(model[to:][:length]))
			case 7:
				r.fence()
				r.same(what, r.peek(base+gpu.Address(from), length), model[from:][:length])
			case 8:
				if step%2 == 0 {
					length = p.size()
					to, from = uint64(p.address-base), random.Uint64N(size-length)
				}
				if step%4 == 0 {
					to, from = from, to
				}
				copy(model[to:][:length], model[from:])
				r.must(r.Copy(base+gpu.Address(to), base+gpu.Address(from), uint32(length)))
			case 9:
				word := uint32(step) * 0x01010101
				if step%2 == 0 {
					to, length = uint64(p.address-base), p.size()
				}
				copy(model[to:][:length], repeated(word, length+3))
				r.must(r.Fill(base+gpu.Address(to), word, uint32(length)))
			case 10:
				r.must(r.Write(base+gpu.Address(to), r.fillWithNoise(model[to:][:length])))
			case 11:
				got := make([]byte, length)
				r.must(r.Read(base+gpu.Address(from), got))
				r.same(what, got, model[from:][:length])
			case 12, 13:
				r.shader(base+gpu.Address(to), length, r.fillWithNoise(model[to:][:length]))
			}
		}
		r.fence()
		r.same("in the end", r.peek(base, size), model)
		if r.Stats.Evictions == 0 {
			t.Error("the budget evicted nothing")
		}
	})
}

func (r *rig) fillWithNoise(data []byte) []byte {
	copy(data, r.noise(uint64(len(data))))
	return data
}

func TestUnchangedDataIsNotLoadedAgain(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		large, _ := r.place(flat(tiling.Standard, 200, 200))
		small := flat(tiling.Linear, 16, 16).at(r.alloc(memory.PageSize))
		neighbour := small.address + gpu.Address(small.size())
		r.sample(large, 0)
		r.sample(small, 0)
		before := r.Stats
		r.poke(neighbour, []byte{1})
		r.fence()
		r.sample(large, 0)
		if r.sample(small, 0); r.Stats != before {
			t.Errorf("%+v became %+v", before, r.Stats)
		}
		r.poke(small.address, []byte{9})
		if got := r.sample(small, 0)[0]; got != 9 {
			t.Errorf("the changed texel is %d", got)
		}
	})
}

func TestATargetStaysOnTheDeviceUntilTheCPUTouchesIt(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, memory := r.place(flat(tiling.RenderTarget, 200, 100))
		var rows []byte
		for range 3 {
			rows = r.draw(p)
			r.fence()
			r.same("as a texture", r.sample(p.as(130), 0), rows)
			check(r.Picture(p.address, p.width, p.height, 0, true, format.RGBA8))(t)
		}
		if s := r.Stats; s.Loads != 1 || s.Flushes != 0 {
			t.Errorf("%+v", s)
		}
		p.tile(0, memory, rows)
		if r.same("in memory", r.peek(p.address, p.size()), memory); r.Stats.Recalls != 1 {
			t.Errorf("%+v", r.Stats)
		}
	})
}

func TestALateFlushSparesWhatTheCPUWrote(t *testing.T) {
	inSetups(t, setups[2:], func(t *testing.T, r *rig) {
		p, memory := r.place(flat(tiling.RenderTarget, 128, 256))
		p.tile(0, memory, r.draw(p))
		r.fence()
		r.poke(p.address+100, r.fillWithNoise(memory[100:20000]))
		r.must(r.reclaim())
		r.same("in memory", r.peek(p.address, p.size()), memory)
	})
}

func TestAShadersBufferSparesWhatTheCPUWroteMeanwhile(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		address := r.alloc(memory.PageSize)
		span := check(r.Buffer(address, 16, true))(t)
		r.outside().FillBuffer(span.Buffer, span.Offset, 4, 0x01010101)
		r.Done()
		r.poke(address+4, []byte{2, 2})
		r.fence()
		r.same("in memory", r.peek(address, 8), []byte{1, 1, 1, 1, 2, 2, 0, 0})
	})
}

func TestOneDrawMayBindItsTargetAsABufferToo(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, memory := r.place(flat(tiling.RenderTarget, 128, 128))
		r.draw(p)
		rows, target := r.noise(p.rowBytes(0)), check(r.Color(p.color()))(t)
		check(r.Buffer(p.address, uint32(p.size()), false))(t)
		r.paint(p, target.binding.planes[0], 0, rows)
		r.Done()
		r.fence()
		p.tile(0, memory, rows)
		r.same("in memory", r.peek(p.address, p.size()), memory)
	})
}

func TestATargetIsABufferWithoutLeavingTheDevice(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		from, _ := r.place(flat(tiling.RenderTarget, 256, 128))
		to, memory := r.place(from)
		for range 2 {
			r.draw(to)
			rows := r.draw(from)
			r.must(r.Copy(to.address, from.address, uint32(to.size())))
			if r.fence(); r.Stats.Flushes != 0 {
				t.Errorf("%+v", r.Stats)
			}
			r.same("as a texture", r.sample(to, 0), rows)
			to.tile(0, memory, rows)
		}
		r.must(r.reclaim())
		if r.same("in memory", r.peek(to.address, to.size()), memory); r.Stats.Held != 0 {
			t.Errorf("%+v", r.Stats)
		}
	})
}

func TestSettledBuffersAreReadFromAReplica(t *testing.T) {
	inSetups(t, setups[:1], func(t *testing.T, r *rig) {
		const size = 3 * memory.PageSize
		mesh, out, want := r.alloc(size), r.alloc(size), r.noise(size)
		frames := func(n int, replicated bool) {
			t.Helper()
			for range n {
				r.must(r.Copy(out, mesh, size))
				r.fence()
				r.same("the copy", r.peek(out, size), want)
			}
			if span := check(r.Buffer(mesh, size, false))(t); (span.Buffer.Bytes == nil) != replicated {
				t.Fatalf("replicated is not %v", replicated)
			}
		}
		r.poke(mesh, want)
		frames(1, false)
		frames(5, true)
		r.poke(mesh+memory.PageSize, r.fillWithNoise(want[memory.PageSize:][:8]))
		frames(5, false)
		frames(15, true)
		r.must(r.Fill(mesh, 0, 8))
		clear(want[:8])
		frames(1, false)
		if frames(20, true); r.Stats.Uploaded != size+2*memory.PageSize {
			t.Errorf("%+v", r.Stats)
		}
	})
}

func TestAFillReachesASurfacesPadding(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, _ := r.place(flat(tiling.RenderTarget, 100, 50))
		r.draw(p)
		r.must(r.Fill(p.address, 0x04030201, uint32(p.size())))
		if r.same("as a texture", r.sample(p, 0), repeated(0x04030201, p.rowBytes(0))); r.Stats.Loads != 1 || r.Stats.Flushes != 0 {
			t.Errorf("the fill went through memory: %+v", r.Stats)
		}
		r.fence()
		r.same("in memory", r.peek(p.address, p.size()), repeated(0x04030201, p.size()))
	})
}

func TestSurfacesFollowTheMappings(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, _ := r.place(flat(tiling.RenderTarget, 128, 256))
		rows := r.draw(p)
		r.fence()
		remap := func(kind memory.Kind, offset, size uint64) {
			region := memory.Region{Kind: kind, Start: memory.Addr(p.address).Add(offset), Size: size, Prot: memory.Write}
			r.title(func() { check(r.Memory.Map(region, memory.Placement{Fixed: true}))(t) })
		}
		remap(memory.Reserved, 0, p.size())
		if b := r.bind(p, p.descriptor(), false); len(b.planes) != 0 {
			t.Error("a texture without memory is not blank")
		}
		remap(memory.Direct, 0, p.size()/2)
		r.same("half resident", r.sample(p, 0), append(slices.Clone(rows[:len(rows)/2]), make([]byte, len(rows)/2)...))
		remap(memory.Direct, 0, p.size())
		r.same("the same physical memory", r.sample(p, 0), rows)
		r.draw(p)
		remap(memory.Flexible, 0, p.size())
		r.fence()
		r.same("new memory", r.sample(p, 0), make([]byte, len(rows)))
	})
}

func TestRunningOutOfDeviceMemoryEvicts(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		r.capacity = 600 << 10
		drawn := map[picture][]byte{}
		for range 12 {
			p, _ := r.place(flat(tiling.RenderTarget, 128, 128))
			drawn[p] = r.draw(p)
		}
		r.fence()
		for p, rows := range drawn {
			r.same("in memory", p.detile(0, r.peek(p.address, p.size())), rows)
		}
		if r.Stats.Evictions == 0 || r.Stats.Held > r.capacity {
			t.Errorf("%+v", r.Stats)
		}
	})
}

func TestPointersSeeLinearSurfaces(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, _ := r.place(flat(tiling.Linear, 64, 128))
		rows := r.draw(p)
		check(r.PageTable(true))(t)
		span := r.blocks[r.blockAfter(uint64(p.address))].span(extentOf(p.address, 8))
		r.outside().CopyBuffer(span.Buffer, span.Offset, span.Buffer, span.Offset+4, 4)
		r.Done()
		r.same("as a texture", r.sample(p, 0), append(bytes.Clone(rows[4:8]), rows[4:]...))
	})
}

func TestBadTransfersAreErrors(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		end := r.alloc(memory.PageSize) + memory.PageSize
		for i, err := range []error{
			r.Fill(end-4, 0, 8), r.Copy(end-8, end-4, 8), r.Read(end-4, make([]byte, 8)), r.Write(end-4, make([]byte, 8)), r.Fill(gpu.GDS, 0, 4),
		} {
			if err == nil {
				t.Errorf("transfer %d succeeded", i)
			}
		}
		if span := check(r.Buffer(end-4, 64, false))(t); span.Size != 4 {
			t.Errorf("a buffer that runs off its mapping has %d bytes", span.Size)
		}
	})
}

// binds returns the calls that a draw makes, after a first one.
func (r *rig) binds() map[string]func() {
	texture, _ := r.place(flat(tiling.Standard, 64, 64))
	target, _ := r.place(flat(tiling.RenderTarget, 64, 64))
	descriptor, use, color, sampler, buffer := texture.descriptor(), &abi.Image{Dim: abi.Dim2D}, target.color(), &[4]uint32{}, r.alloc(256)
	bound := check(r.Color(color))(r.t)
	calls := map[string]func(){
		"Image":   func() { _, _ = r.Image(descriptor, use) },
		"Sampler": func() { _, _ = r.Sampler(sampler, false, 0) },
		"Color":   func() { _, _ = r.Color(color); r.Done() },
		"Reuse":   func() { r.Reuse(bound, true); r.Done() },
		"Buffer":  func() { _, _ = r.Buffer(buffer, 256, false) },
		"Written": func() { _, _ = r.Buffer(buffer, 256, true); r.Done() },
	}
	for _, call := range calls {
		call()
	}
	return calls
}

func TestBindingAgainAllocatesNothing(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		for name, call := range r.binds() {
			if n := testing.AllocsPerRun(10, call); n != 0 {
				t.Errorf("%s allocates %v times", name, n)
			}
		}
	})
}

func BenchmarkBind(b *testing.B) {
	for name, call := range newRig(b, vulkantest.Open(b), setups[0]).binds() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call()
			}
		})
	}
}
