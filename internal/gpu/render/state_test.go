package render

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/geometry"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

func compares(how, reference, stored uint8) bool {
	return how&1 != 0 && reference < stored || how&2 != 0 && reference == stored || how&4 != 0 && reference > stored
}

// TestStencilStateActsAsTheHardwaresOrIsRefused runs both rules on every stored value.
func TestStencilStateActsAsTheHardwaresOrIsRefused(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(3, 4)), 0
	value := func() uint8 { return [...]uint8{0, 1, 1, 0x0f, 0xf0, 0xff, uint8(random.Uint32())}[random.IntN(7)] }
	op := func() uint8 { return uint8(random.IntN(16)) }
	for range 3000 {
		f := regs.StencilFace{Compare: op() % 8, Fail: op(), Pass: op(), DepthFail: op(), Test: value(), Operand: value(), CompareMask: value(), WriteMask: value()}
		face, err := stencilFace(&f)
		if err != nil {
			continue
		}
		accepted++
		for i := range 512 {
			s, o, depthPasses := uint8(i), f.Operand, i>>8
			hardware := [16]uint8{s, 0, 0xff, f.Test, o, s + min(o, 0xff-s), s - min(o, s), ^s, s + o, s - o, s & o, s | o, s ^ o, ^(s & o), ^(s | o), ^(s ^ o)}
			host := [8]uint8{s, 0, face.Reference, s + min(1, 0xff-s), s - min(1, s), ^s, s + 1, s - 1}
			want, got := hardware[f.Fail], host[face.Fail]
			passes := compares(f.Compare, f.Test&f.CompareMask, s&f.CompareMask)
			if passes {
				want, got = hardware[[2]uint8{f.DepthFail, f.Pass}[depthPasses]], host[[2]vulkan.StencilOp{face.DepthFail, face.Pass}[depthPasses]]
			}
			if passes != compares(uint8(face.Compare), face.Reference&face.CompareMask, s&face.CompareMask) || want&f.WriteMask != got&face.WriteMask {
				t.Fatalf("%+v became %+v, which differs for %#x", f, face, s)
			}
		}
	}
	if accepted < 1500 {
		t.Errorf("only %d of 3000 were accepted", accepted)
	}
}

// TestAViewportIsLegalAndKeepsPositions includes mirrored, huge and unclipped ones.
func TestAViewportIsLegalAndKeepsPositions(t *testing.T) {
	limits := vulkan.GraphicsLimits{FramebufferSize: 16384, ViewportSize: 16384}
	for _, v := range []struct {
		scale, offset [2]float32
		noClip        bool
	}{
		{[2]float32{960, -540}, [2]float32{960, 540}, false},
		{[2]float32{-960, 540}, [2]float32{960, 540}, false},
		{[2]float32{30000, 20000}, [2]float32{5, 5}, false},
		{[2]float32{1, 1}, [2]float32{0, 0}, true},
		{[2]float32{100, -100}, [2]float32{100, 100}, true},
	} {
		c, s := regs.Context(defaults.State().Context), drawState{raster: regs.Raster{NoClip: v.noClip}}
		c[regs.VTEControl], c[regs.ScreenScissor+1] = 0x43f, 2160<<16|3840
		for axis := range 2 {
			c[regs.ViewportXScale0+2*axis], c[regs.ViewportXScale0+2*axis+1] = math.Float32bits(v.scale[axis]), math.Float32bits(v.offset[axis])
		}
		must(t, s.deriveViewports(&c, &limits, &vulkan.GraphicsFeatures{}))
		got := s.dynamic.Viewports[0]
		if got.Width <= 0 || max(got.Width, abs(got.Height)) > 16384 || s.dynamic.Scissors[0] != (vulkan.Rect{Width: 3840, Height: 2160}) {
			t.Errorf("%v became %+v in %+v", v, got, s.dynamic.Scissors[0])
		}
		if v.noClip && (got.X > 0 || got.X+got.Width < 3840) {
			t.Errorf("%v became %+v, which clips", v, got)
		}
		for axis, span := range [2][2]float32{{got.X, got.Width}, {got.Y, got.Height}} {
			position := float32(0.25)
			if scale := s.positionScale[axis]; scale != 0 {
				position *= scale
			}
			if at, want := span[0]+span[1]*(position+1)/2, 0.25*v.scale[axis]+v.offset[axis]; at != want {
				t.Errorf("%v: axis %d lands at %v, want %v", v, axis, at, want)
			}
		}
	}
}

// TestRewrittenPrimitivesKeepTheirProvokingVertex takes its vertices from OpenGL's table of them.
func TestRewrittenPrimitivesKeepTheirProvokingVertex(t *testing.T) {
	for primitive, want := range map[regs.Primitive][2][]uint32{
		regs.LineLoop:  {{0, 1, 2, 3, 4, 5}, {1, 2, 3, 4, 5, 0}},
		regs.QuadList:  {{0, 0}, {3, 3}},
		regs.QuadStrip: {{0, 0, 2, 2}, {3, 3, 5, 5}},
		regs.Polygon:   {{0, 0, 0, 0}, {0, 0, 0, 0}},
	} {
		a := assemblies[primitive]
		for last := range 2 {
			var got []uint32
			assembler := geometry.Assembler{Assembly: regs.Assembly{Type: primitive, ProvokingLast: last == 1}}
			for _, corners := range assembler.All([]uint32{0, 1, 2, 3, 4, 5}) {
				got = append(got, corners[last*(a.corners-1)])
			}
			if !slices.Equal(got, want[last]) {
				t.Errorf("type %d, last %d: provoked by %v, want %v", primitive, last, got, want[last])
			}
		}
	}
}
