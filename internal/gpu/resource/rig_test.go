package resource

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// rig plays the title and the renderer. It has the lock, except while the title runs. Its draws are
// copies to an image, and it samples by copies from one.
type rig struct {
	*Cache
	t        testing.TB
	lock     sync.Mutex
	random   *rand.ChaCha8
	physical uint64
}

type setup struct {
	name         string
	kind         vulkan.DeviceType
	copied, lazy bool
}

var setups = []setup{
	{"imported", vulkan.DiscreteGPU, false, true},
	{"copied", vulkan.CPU, true, true},
	{"tiled by Go", vulkan.CPU, false, true},
	{"imported and eager", vulkan.CPU, false, false},
	{"copied and eager", vulkan.CPU, true, false},
}

// usual spares the tests that are not about tiling most of the compiling of its shaders.
var usual = []setup{setups[2], setups[1]}

// inSetups runs a test on one device with memory imported and copied, and with surfaces held and flushed eagerly.
func inSetups(t *testing.T, list []setup, test func(*testing.T, *rig)) {
	device := vulkantest.Open(t)
	for _, s := range list {
		t.Run(s.name, func(t *testing.T) { test(t, newRig(t, device, s)) })
	}
}

func newRig(t testing.TB, device *vulkan.Device, s setup) *rig {
	r := &rig{t: t, random: rand.NewChaCha8([32]byte{})}
	config := Config{Device: device, Memory: check(memory.New())(t), Stream: check(stream.New(device))(t), CopyMemory: s.copied}
	if s.lazy {
		config.Lock = &r.lock
	}
	r.Cache = check(New(config))(t)
	r.Stream.BeforeFence, r.kind = r.Publish, s.kind
	r.lock.Lock()
	t.Cleanup(func() {
		r.Detach()
		r.must(r.Stream.Close())
		r.lock.Unlock()
		r.Close()
		r.must(config.Memory.Close())
	})
	return r
}

func check[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	check(0, err)(r.t)
}

func (r *rig) noise(size uint64) []byte {
	data := make([]byte, size)
	_, _ = r.random.Read(data)
	return data
}

// title runs f without the lock.
func (r *rig) title(f func()) {
	r.lock.Unlock()
	defer r.lock.Lock()
	f()
}

func (r *rig) alloc(size uint64) gpu.Address {
	region := memory.Region{Kind: memory.Direct, Physical: r.physical, Size: memory.RoundUp(size, memory.PageSize), Prot: memory.Write}
	r.physical += region.Size
	return gpu.Address(check(r.Memory.Map(region, memory.Placement{Align: 64 << 10}))(r.t))
}

func (r *rig) poke(at gpu.Address, data []byte) {
	r.title(func() {
		guest, _ := r.Memory.Writable(memory.Addr(at), uint64(len(data)))
		copy(guest, data)
	})
}

func (r *rig) peek(at gpu.Address, size uint64) (data []byte) {
	r.title(func() {
		guest, _ := r.Memory.Readable(memory.Addr(at), size)
		data = bytes.Clone(guest)
	})
	return data
}

func (r *rig) fence() {
	r.t.Helper()
	r.Stream.Fence(func(error) {})
	r.must(r.Stream.Wait(r.Stream.Serial()))
}

// picture is a surface as a title describes it.
type picture struct {
	address                 gpu.Address
	format                  format.Format
	mode                    tiling.Mode
	dim                     abi.Dim
	width, height           uint32
	slices, levels, samples uint32
}

// flat returns a plain 2D picture of RGBA8 that has no memory yet.
func flat(mode tiling.Mode, width, height uint32) picture {
	return picture{format: format.RGBA8, mode: mode, dim: abi.Dim2D, width: width, height: height, slices: 1, levels: 1, samples: 1}
}

func (p picture) at(address gpu.Address) picture { p.address = address; return p }
func (p picture) as(f format.Format) picture     { p.format = f; return p }

func (p picture) layout() *tiling.Layout {
	info := p.format.Info()
	l, err := tiling.New(tiling.Shape{
		Mode: p.mode, Volume: p.dim == abi.Dim3D, ElementBytes: info.Bytes, Width: (p.width-1)>>info.Shift + 1, Height: (p.height-1)>>info.Shift + 1,
		Slices: p.slices, Levels: p.levels, Samples: p.samples,
	})
	if err != nil {
		panic(err)
	}
	return l
}

func (p picture) size() uint64 { return p.layout().Size() }

// place gives a picture memory with noise in it, and returns that too.
func (r *rig) place(p picture) (picture, []byte) {
	p.address = r.alloc(p.size())
	data := r.noise(p.size())
	r.poke(p.address, data)
	return p, data
}

func (p picture) descriptor() *[8]uint32 {
	types := map[abi.Dim]uint32{abi.Dim1D: 8, abi.Dim2D: 9, abi.Dim3D: 10, abi.DimCube: 11, abi.Dim2DArray: 13, abi.Dim2DMS: 14, abi.Dim2DMSArray: 15}
	last := p.levels - 1 + map[uint32]uint32{2: 1, 4: 2, 8: 3}[p.samples]
	return &[8]uint32{
		uint32(p.address >> 8), uint32(p.format)<<20 | (p.width-1)<<30, (p.width-1)>>2 | (p.height-1)<<14,
		inOrder | last<<16 | uint32(p.mode)<<20 | types[p.dim]<<28, p.slices - 1, last << 4,
	}
}

func (p picture) surface(level uint32) regs.Surface {
	return regs.Surface{
		Width: p.width, Height: p.height, Levels: p.levels, Level: level, LastSlice: p.slices - 1, Samples: p.samples, SwizzleMode: uint32(p.mode),
	}
}

// color is for RGBA8.
func (p picture) color() *regs.ColorTarget {
	return &regs.ColorTarget{Surface: p.surface(0), Address: p.address, Slices: p.slices, ResourceType: 1, Format: 10}
}

func (p picture) depth(stencil gpu.Address) *regs.DepthTarget {
	t := &regs.DepthTarget{Surface: p.surface(0), Depth: p.address, Format: regs.Depth32Float, Stencil: stencil, StencilSwizzleMode: uint32(p.mode)}
	if p.format == format.R16 {
		t.Format = regs.Depth16
	}
	return t
}

// elements calls do with the offsets of a level's elements in memory, in the order of an image's copy.
func (p picture) elements(level uint32, do func(offset, size uint64)) {
	l, shift := p.layout(), p.format.Info().Shift
	_, flip := p.mode.Split(uint64(p.address))
	slices := p.slices
	if l.Volume {
		slices = max(slices>>level, 1)
	}
	for z := range slices {
		for y := range (max(p.height>>level, 1)-1)>>shift + 1 {
			for x := range (max(p.width>>level, 1)-1)>>shift + 1 {
				for sample := range p.samples {
					do(l.Offset(level, x, y, z, sample)^uint64(flip), uint64(l.ElementBytes))
				}
			}
		}
	}
}

// detile returns a level's rows, and tile puts them into memory.
func (p picture) detile(level uint32, memory []byte) (rows []byte) {
	p.elements(level, func(offset, size uint64) { rows = append(rows, memory[offset:offset+size]...) })
	return rows
}

func (p picture) tile(level uint32, memory, rows []byte) {
	p.elements(level, func(offset, size uint64) { rows = rows[copy(memory[offset:offset+size], rows):] })
}

func (p picture) rowBytes(level uint32) (size uint64) {
	p.elements(level, func(_, bytes uint64) { size += bytes })
	return size
}

// bind binds a descriptor as a shader would.
func (r *rig) bind(p picture, d *[8]uint32, storage bool) *binding {
	r.t.Helper()
	use := abi.Image{Dim: p.dim, Type: p.format.Info().ShaderType(), Storage: storage}
	view := check(r.Image(d, &use))(r.t)
	for _, b := range r.textures {
		if b.view == view {
			return b
		}
	}
	panic("no binding")
}

func (p picture) region(of *plane, level uint32) vulkan.Region {
	_, _, slices := of.Image.Size(level)
	return vulkan.Region{Aspect: of.Aspect, Level: level, Slices: min(slices, p.slices)}
}

// sample returns the rows of a level as a shader would see them.
func (r *rig) sample(p picture, level uint32) []byte {
	r.t.Helper()
	return r.rows(p, r.bind(p, p.descriptor(), false).planes[0], level)
}

func (r *rig) rows(p picture, of *plane, level uint32) []byte {
	r.t.Helper()
	buffer := check(r.Device.NewBuffer(p.rowBytes(level), vulkan.HostMemory))(r.t)
	defer buffer.Destroy()
	r.outside().CopyFromImage(buffer, 0, of.Image.Image, p.region(of, level))
	r.Done()
	r.must(r.Stream.Wait(r.Stream.Serial()))
	return bytes.Clone(buffer.Bytes)
}

// paint writes a level of a plane that has been bound for writing.
func (r *rig) paint(p picture, to *plane, level uint32, rows []byte) {
	staged := check(r.Stream.Stage(uint64(len(rows)), 16))(r.t)
	copy(staged.Bytes(), rows)
	r.outside().CopyToImage(to.Image.Image, p.region(to, level), staged.Buffer, staged.Offset)
}

// draw fills a colour target with noise, and returns its rows.
func (r *rig) draw(p picture) []byte {
	r.t.Helper()
	rows := r.noise(p.rowBytes(0))
	r.paint(p, check(r.Color(p.color()))(r.t).binding.planes[0], 0, rows)
	r.Done()
	return rows
}

// store is draw for a level of a storage image.
func (r *rig) store(p picture, level uint32) []byte {
	r.t.Helper()
	rows, d := r.noise(p.rowBytes(level)), p.descriptor()
	d[3] |= level << 12
	r.paint(p, r.bind(p, d, true).planes[0], level, rows)
	r.Done()
	return rows
}

func (r *rig) same(what string, got, want []byte) {
	r.t.Helper()
	if len(got) != len(want) {
		r.t.Fatalf("%s: %d bytes, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			r.t.Fatalf("%s: byte %#x of %#x is %#x, want %#x", what, i, len(got), got[i], want[i])
		}
	}
}
