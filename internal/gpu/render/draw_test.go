package render

import (
	"math"
	"runtime"
	"syscall"
	"testing"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// The images that package imagetest compares cover the features. These tests cover the renderer's own economy.

const side = 64

// prepareToDraw sets up a rectangle over the left half of a linear RGBA8 target.
func (r *rig) prepareToDraw() {
	half, one := math.Float32bits(side/2), math.Float32bits(1)
	for offset, value := range map[int]uint32{
		regs.CBColor0Base: surface >> 8, regs.CBColor0Info: 10 << 2, regs.CBColor0Attrib2: (side-1)<<14 | (side - 1), regs.CBColor0Attrib3: 1 << 24,
		regs.CBTargetMask: 0xf, regs.CBShaderMask: 0xf, regs.ShaderColorFormat: 9, regs.CBColorControl: 0xcc0010,
		regs.ViewportXScale0: half, regs.ViewportXScale0 + 1: half, regs.ViewportXScale0 + 2: half, regs.ViewportXScale0 + 3: half, regs.ViewportXScale0 + 4: one,
		regs.ClipControl: 1 << 19, regs.ShaderStagesEnable: regs.NGGPassthrough | regs.NGGWave32,
		regs.PSInputEna: 2, regs.PSInputAddr: 2, regs.PSInControl: 1<<15 | 1, regs.PSInputControl0: 0,
	} {
		r.queue.Context[offset] = value
	}
	r.load([]Register{
		{Offset: regs.ESProgram, Value: threeCorners >> 8}, {Offset: regs.GSRsrc1 + 1, Value: 1 << 1},
		{Offset: regs.PSProgram, Value: redAndGreen >> 8}, {Offset: regs.PSRsrc1 + 1, Value: 16 << 1},
	}, r.queue.Shader[:])
	r.queue.UserConfig[regs.PrimitiveType] = uint32(regs.RectList)
}

var threeVertices = gpu.Draw{Count: 3, Instances: 1}

func TestARectangleMayStartAtAnyCorner(t *testing.T) {
	r := newRig(t, Config{})
	r.prepareToDraw()
	for corner := range uint32(3) {
		red := 50 + 50*corner
		r.queue.Shader[regs.GSUserData], r.queue.Shader[regs.PSUserData] = corner, math.Float32bits(float32(red)/255)
		must(t, r.Draw(r.queue, &threeVertices))
		must(t, r.finish())
		for i := range uint64(side * side) {
			got := r.word(surface + 4*i)
			var want uint32
			if x, y := i%side, i/side; x < side/2 {
				want = red | uint32(math.Round(255*max(0, (float64(y)+0.5)/(side/2)-1)))<<8
			}
			if got&0xff != want&0xff || math.Abs(float64(got>>8&0xff)-float64(want>>8)) > 1 {
				t.Fatalf("corner %d: pixel %d is %#x, want %#x", corner, i, got, want)
			}
		}
	}
}

func TestASpriteHasThePositionWithinItsPoint(t *testing.T) {
	const enable, yIsS, yIsT, topIsOne, sprite, sixteenPixels = 2, 2 << 5, 3 << 5, 1 << 14, 1 << 17, 16 * 8
	r := newRig(t, Config{})
	r.prepareToDraw()
	r.queue.UserConfig[regs.PrimitiveType] = uint32(regs.PointList)
	// The pixel is 9.5 from the point's left, and 13.5 from its top.
	for control, want := range map[uint32]uint32{yIsS: 151, yIsT: 215, yIsT | topIsOne: 40} {
		r.load([]Register{
			{Offset: regs.InterpControl, Value: enable | control}, {Offset: regs.PSInputControl0, Value: sprite}, {Offset: regs.PointSize, Value: sixteenPixels * 0x10001},
			{Offset: regs.ViewportXScale0, Value: math.Float32bits(16)}, {Offset: regs.ViewportXScale0 + 2, Value: math.Float32bits(16)},
		}, r.queue.Context[:])
		must(t, r.Draw(r.queue, &gpu.Draw{Count: 1, Instances: 1}))
		must(t, r.finish())
		if green := r.word(surface+4*(21*side+17)) >> 8 & 0xff; green != want {
			t.Errorf("control %#x gives %d, want %d", control, green, want)
		}
	}
}

func TestADecompressingDrawWritesOutAFastDepthClear(t *testing.T) {
	const depth, htile, z32, zTiled, withHTile = surface + 1<<20, surface + 2<<20, 3, 24 << 4, 1 << 29
	r := newRig(t, Config{})
	r.prepareToDraw()
	quarter := math.Float32bits(0.25)
	r.load([]Register{
		{Offset: regs.CBTargetMask}, {Offset: regs.DBRenderControl, Value: 3 << 5}, {Offset: regs.DBDepthClear, Value: quarter},
		{Offset: regs.DBZInfo, Value: z32 | zTiled | withHTile}, {Offset: regs.DBStencilInfo, Value: 1 << 29}, {Offset: regs.DBDepthSize, Value: 127<<16 | 127},
		{Offset: regs.DBZReadBase, Value: depth >> 8}, {Offset: regs.DBZWriteBase, Value: depth >> 8}, {Offset: regs.DBHTileBase, Value: htile >> 8},
	}, r.queue.Context[:])
	const clearedToAQuarter = 0x1000<<18 | 0x1000<<4 // the tile's range of depths, and a ZMask of 0
	must(t, r.Fill(htile, clearedToAQuarter, 64<<10))
	must(t, r.Draw(r.queue, &threeVertices))
	must(t, r.finish())
	if first, last := r.word(depth), r.word(depth+64<<10-4); first != quarter || last != quarter {
		t.Errorf("the depths are %#x and %#x", first, last)
	}
}

func TestDrawsDoNotAllocate(t *testing.T) {
	r := newRig(t, Config{})
	r.prepareToDraw()
	r.queue.Context[regs.ScreenScissor+1] = 1<<16 | 1
	draw := func() {
		r.queue.Shader[regs.PSUserData]++
		r.queue.Context[regs.CBBlend0Control] ^= 1<<30 | 1
		r.queue.ContextVersion++
		must(t, r.Draw(r.queue, &threeVertices))
	}
	draw()
	if allocations := testing.AllocsPerRun(200, draw); allocations != 0 {
		t.Errorf("%v allocations for each", allocations)
	}
	if s := r.Stats().Shaders; s.Compiled != 2 || s.Pipelines != 2 {
		t.Errorf("%+v, want two modules and two pipelines", s)
	}
}

// BenchmarkStateChanges is the recording thread's time for a draw after each kind of change.
func BenchmarkStateChanges(b *testing.B) {
	r := newRig(b, Config{})
	r.prepareToDraw()
	r.queue.Context[regs.ScreenScissor+1] = 1<<16 | 1
	const copied = base + 1<<20
	copy(r.bytes(copied, 256), r.bytes(redAndGreen, 256))
	for _, c := range []struct {
		name   string
		change func(*gpu.Registers)
	}{
		{"none", func(*gpu.Registers) {}},
		{"constants", func(g *gpu.Registers) { g.Shader[regs.PSUserData]++ }},
		{"program", func(g *gpu.Registers) { g.Shader[regs.PSProgram] ^= (copied ^ redAndGreen) >> 8; g.ShaderVersion++ }},
		{"scissor", func(g *gpu.Registers) { g.Context[regs.ScreenScissor+1] ^= 3; g.ContextVersion++ }},
		{"blend", func(g *gpu.Registers) { g.Context[regs.CBBlend0Control] ^= 1<<30 | 1; g.ContextVersion++ }},
	} {
		b.Run(c.name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			start := cpuTime(b, syscall.RUSAGE_THREAD)
			for b.Loop() {
				c.change(r.queue)
				if err := r.Draw(r.queue, &threeVertices); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpuTime(b, syscall.RUSAGE_THREAD)-start)/float64(b.N), "ns/op")
			must(b, r.finish())
		})
	}
}
