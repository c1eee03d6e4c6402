package resource

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

const r16Uint, rg32Uint, rgba32Uint, bc1, bc7 format.Format = 11, 62, 75, 169, 181

// The expected offsets are package tiling's, which its own test compares with addrlib.
func TestEveryLevelIsDetiledAndRetiled(t *testing.T) {
	inSetups(t, []setup{setups[0], setups[2]}, func(t *testing.T, r *rig) {
		for _, p := range []picture{
			{0, format.R8Uint, tiling.Linear, abi.Dim2DArray, 301, 9, 2, 4, 1},
			{0, r16Uint, 1, abi.Dim2D, 37, 21, 1, 3, 1},
			{0, rg32Uint, 5, abi.DimCube, 40, 40, 6, 6, 1},
			{0, format.RGBA8, tiling.Standard, abi.Dim2D, 200, 131, 1, 8, 1},
			{0, rgba32Uint, 17, abi.Dim2D, 70, 65, 1, 7, 1},
			{0, format.R8Uint, tiling.Depth, abi.Dim2DArray, 260, 40, 3, 2, 1},
			{0x500, format.RGBA8, tiling.RenderTarget, abi.Dim2DArray, 130, 30, 3, 3, 1},
			{0, format.RGBA8, tiling.RenderTarget, abi.Dim3D, 20, 20, 5, 3, 1},
			{0, r16Uint, tiling.Standard, abi.Dim3D, 33, 20, 37, 6, 1},
			{0, format.RGBA8, 5, abi.Dim3D, 9, 18, 10, 5, 1},
			{0, format.RGBA8, tiling.Linear, abi.Dim1D, 100, 1, 1, 3, 1},
			{0, bc1, tiling.Standard, abi.Dim2D, 530, 70, 1, 10, 1},
			{0, bc7, 5, abi.Dim2DArray, 66, 66, 2, 7, 1},
		} {
			flip := p.address
			p, memory := r.place(p)
			base := p.address
			p.address += flip
			for level := range p.levels {
				r.same(fmt.Sprintf("%+v, level %d", p, level), r.sample(p, level), p.detile(level, memory))
			}
			for level := uint32(0); level < p.levels && p.format < bc1; level += 2 {
				p.tile(level, memory, r.store(p, level))
			}
			r.fence()
			r.same(fmt.Sprintf("%+v in memory", p), r.peek(base, p.size()), memory)
		}
	})
}

// depths returns memory with a float from 0 to 1 in each word.
func (r *rig) depths(size uint64) []byte {
	data := r.noise(size)
	for i := 0; i < len(data); i += 4 {
		binary.LittleEndian.PutUint32(data[i:], math.Float32bits(float32(binary.LittleEndian.Uint16(data[i:]))/65536))
	}
	return data
}

func TestTargetsSurviveARoundTrip(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		for _, samples := range []uint32{1, 4} {
			for _, f := range []format.Format{format.RGBA8, format.R32Float, format.R16} {
				p := flat(tiling.Depth, 70, 40).as(f)
				p.samples, p.slices = samples, 2
				p, memory := r.place(p)
				stencil, stencilMemory := r.place(p.as(format.R8Uint))
				pictures := map[picture][]byte{p: memory}
				if f == format.R32Float {
					copy(memory, r.depths(p.size()))
					r.poke(p.address, memory)
				}
				if f == format.RGBA8 {
					check(r.Color(p.color()))(t)
				} else {
					pictures[stencil] = stencilMemory
					check(r.Depth(p.depth(stencil.address), true))(t)
				}
				r.Done()
				r.fence()
				for p, memory := range pictures {
					// Only the image has the texels now.
					r.pieces(extentOf(p.address, p.size()), func(_ uint64, data []byte) { clear(data) })
					r.same(fmt.Sprintf("%+v", p), p.detile(0, r.peek(p.address, p.size())), p.detile(0, memory))
				}
			}
		}
	})
}

func TestADepthTargetIsSampledWithoutACopy(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		p := flat(tiling.Depth, 130, 70).as(format.R32Float)
		p.address = r.alloc(p.size())
		stencil := p.as(format.R8Uint).at(r.alloc(p.size()))
		r.sample(p, 0) // as a colour image, before anyone knows better
		depths, stencils := r.depths(p.rowBytes(0)), r.noise(stencil.rowBytes(0))
		planes := check(r.Depth(p.depth(stencil.address), true))(t).binding.planes
		r.paint(p, planes[0], 0, depths)
		r.paint(stencil, planes[1], 0, stencils)
		r.Done()
		before := r.Stats
		r.same("depth", r.sample(p, 0), depths)
		r.same("stencil", r.sample(stencil, 0), stencils)
		if r.Stats != before {
			t.Errorf("%+v became %+v", before, r.Stats)
		}
		r.same("depth as integers", r.sample(p.as(format.R32Uint), 0), depths)
	})
}

func TestLayersDrawnOneByOneEndInOneImage(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		p := flat(tiling.Depth, 64, 64).as(format.R32Float)
		p.dim, p.slices = abi.Dim2DArray, 3
		p.address = r.alloc(p.size())
		var loads uint64
		for frame := range 3 {
			loads = r.Stats.Loads
			depths := r.depths(p.rowBytes(0))
			for slice := range p.slices {
				target := p.depth(0)
				target.FirstSlice, target.LastSlice = slice, slice
				image := check(r.Depth(target, true))(t).binding.surface.image
				staged := check(r.Stream.Stage(64*64*4, 16))(t)
				copy(staged.Bytes(), depths[slice*64*64*4:])
				r.outside().CopyToImage(image.Image, vulkan.Region{Aspect: vulkan.DepthAspect, FirstSlice: slice, Slices: 1}, staged.Buffer, staged.Offset)
				r.Done()
			}
			r.same(fmt.Sprint("frame ", frame), r.sample(p, 0), depths)
		}
		if r.Stats.Loads != loads {
			t.Error("the last frame still copied between images")
		}
	})
}

// BenchmarkTiling reports the time that a pixel of a 1080p frame takes to load, and to come back.
func BenchmarkTiling(b *testing.B) {
	r := newRig(b, vulkantest.Open(b), setups[0])
	r.kind = r.Device.Type
	for _, mode := range []tiling.Mode{tiling.RenderTarget, tiling.Depth} {
		p, _ := r.place(flat(mode, 1920, 1080))
		plane := check(r.Color(p.color()))(b).binding.planes[0]
		for name, move := range map[string]func() error{
			"load":  func() error { return r.loadImage(plane, plane.extent) },
			"flush": func() error { return r.flush(plane, plane.extent) },
		} {
			b.Run(fmt.Sprint(mode, "/", name), func(b *testing.B) {
				once := func() { r.must(move()); r.fence() }
				for once(); b.Loop(); {
					once()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*1920*1080), "ns/pixel")
			})
		}
	}
}

func repeated(word uint32, size uint64) []byte {
	return bytes.Repeat(binary.LittleEndian.AppendUint32(nil, word), int(size/4))
}

// The codes are those of AMD's PAL and Mesa.
func TestMetadataClearsOnce(t *testing.T) {
	inSetups(t, usual, func(t *testing.T, r *rig) {
		p, _ := r.place(flat(tiling.RenderTarget, 100, 50))
		const metadataBytes = 4 << 10
		dcc, cmask := p.color(), p.color()
		dcc.DCC, cmask.CMask = r.alloc(metadataBytes), r.alloc(metadataBytes)
		dcc.Clear[0], cmask.Clear[0] = 0x11223344, 0x55667788
		for i, c := range []struct {
			target     *regs.ColorTarget
			code, want uint32
		}{
			{dcc, 0x40404040, 0xff000000}, {dcc, 0x80808080, 0x00ffffff}, {dcc, 0xc0c0c0c0, 0xffffffff}, {dcc, 0, 0},
			{dcc, 0x20202020, 0x11223344}, {dcc, 0xffffffff, 0x11223344}, {cmask, 0, 0x55667788}, {cmask, 0xcccccccc, 0x55667788},
		} {
			metadata := c.target.DCC + c.target.CMask
			if i%2 == 0 {
				r.must(r.Fill(metadata, c.code, metadataBytes))
			} else {
				r.fence()
				r.poke(metadata, repeated(c.code, metadataBytes))
			}
			r.same(fmt.Sprintf("code %#x", c.code), r.rows(p, check(r.Color(c.target))(t).binding.planes[0], 0), repeated(c.want, p.rowBytes(0)))
		}

		r.must(r.Fill(cmask.CMask, 0, metadataBytes))
		check(r.Color(cmask))(t)
		drawn := r.draw(p)
		check(r.Buffer(cmask.CMask, metadataBytes, true))(t) // a shader that might have cleared again
		r.Done()
		r.same("after drawing", r.rows(p, check(r.Color(cmask))(t).binding.planes[0], 0), drawn)
	})
}

func TestHTileClearsEachSliceAndAspect(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		const sliceBytes = 32 << 10
		p := flat(tiling.Depth, 64, 64).as(format.R32Float)
		p.slices = 2
		p.address = r.alloc(p.size())
		target := p.depth(r.alloc(p.size()))
		target.HTile, target.TileStencil, target.DepthClear, target.StencilClear = r.alloc(2*sliceBytes), true, math.Float32bits(0.75), 0x5a
		r.must(r.Fill(target.HTile, 0xfffc03f0, sliceBytes))            // depth alone
		r.must(r.Fill(target.HTile+sliceBytes, 0xfffc00ff, sliceBytes)) // stencil alone
		planes := check(r.Depth(target, false))(t).binding.planes
		r.same("depth", r.rows(p, planes[0], 0), append(repeated(target.DepthClear, 4*64*64), repeated(0, 4*64*64)...))
		r.same("stencil", r.rows(p.as(format.R8Uint), planes[1], 0), append(repeated(0, 64*64), repeated(0x5a5a5a5a, 64*64)...))
	})
}

func TestGarbageDescriptorsAreBlank(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		address := r.alloc(1 << 20)
		for i := range 3000 {
			var d [8]uint32
			var s [4]uint32
			_, _ = binary.Decode(r.noise(32), binary.LittleEndian, &d)
			_, _ = binary.Decode(r.noise(16), binary.LittleEndian, &s)
			if i%2 == 0 {
				d[0], d[1] = uint32(address>>8), d[1]&^0xff
			}
			use := abi.Image{Dim: abi.Dim(i % 9), Type: abi.NumberType(i / 9 % 3)}
			use.Storage = i%5 == 0 && use.Dim != abi.DimCube && use.Dim != abi.DimCubeArray
			use.Compare = i%5 == 1 && use.Type == abi.Float && (use.Dim == abi.Dim2D || use.Dim == abi.DimCube)
			if view, err := r.Image(&d, &use); view == nil || err != nil {
				t.Fatalf("%#x as %+v: %v", d, use, err)
			}
			if i%10 == 0 {
				check(r.Sampler(&s, i%20 == 0, gpu.Address(d[0])))(t)
			}
			r.Done()
		}
		if r.fence(); r.Stats.Held > 16<<20 {
			t.Errorf("garbage took %d bytes", r.Stats.Held)
		}
	})
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	inSetups(t, usual[:1], func(t *testing.T, r *rig) {
		p, _ := r.place(flat(tiling.Linear, 8, 8))
		_, err := r.Image(p.as(43).descriptor(), &abi.Image{Dim: abi.Dim2D})
		swapped, nowhere := p.color(), p.at(0x5000_0000_00).color()
		swapped.Swap = 3
		_, swapErr := r.Color(swapped)
		_, mapErr := r.Color(nowhere)
		for want, err := range map[string]error{"11_11_10_FLOAT": err, "8_8_8_8_UNORM with COMP_SWAP 3": swapErr, "not all mapped": mapErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	})
}
