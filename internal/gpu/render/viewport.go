package render

import (
	"errors"
	"image"
	"math"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

func abs(x float32) float32 { return max(x, -x) }

func rectOf(r image.Rectangle) vulkan.Rect {
	if r.Empty() {
		return vulkan.Rect{}
	}
	return vulkan.Rect{X: int32(r.Min.X), Y: int32(r.Min.Y), Width: uint32(r.Dx()), Height: uint32(r.Dy())}
}

// extent returns the area that all of the draw's targets have.
func (s *drawState) extent(limit int) image.Rectangle {
	area := image.Rect(0, 0, limit, limit)
	fit := func(t *regs.Surface) {
		area = area.Intersect(image.Rect(0, 0, int(max(t.Width>>t.Level, 1)), int(max(t.Height>>t.Level, 1))))
	}
	for i := range s.outputs.Count {
		if out := &s.outputs.List[i]; out.Mask != 0 {
			fit(&out.Target.Surface)
		}
	}
	if s.depth.Used() {
		fit(&s.depth.Target.Surface)
	}
	return area
}

func (s *drawState) deriveViewports(c *regs.Context, limits *vulkan.GraphicsLimits, features *vulkan.GraphicsFeatures) error {
	d, area := &s.dynamic, s.extent(int(limits.FramebufferSize))
	d.ViewportCount = uint32(c.Viewports())
	var stretch [2]float32
	reach := float32(limits.ViewportSize / 2)
	for i := range int(d.ViewportCount) {
		v := c.Viewport(i)
		scissor, err := c.Scissor(i)
		if err != nil {
			return err
		}
		if scissor = scissor.Intersect(area); i == 0 {
			stretch[0] = s.stretch(v.Scale[0], v.Offset[0], scissor.Min.X, scissor.Max.X, reach)
			stretch[1] = s.stretch(v.Scale[1], v.Offset[1], scissor.Min.Y, scissor.Max.Y, reach)
			if v.Scale[0] < 0 { // Vulkan can turn only y over
				stretch[0] = -stretch[0]
			}
			// OpenGL's clip space is of use only if its near half is in the range of a depth.
			s.fixed.NegativeOneToOne = !s.raster.ZeroToOne && !s.depth.ClearDepth && v.Offset[2] != 0
		}
		x, y := v.Scale[0]*stretch[0], v.Scale[1]*stretch[1]
		viewport := vulkan.Viewport{X: v.Offset[0] - x, Y: v.Offset[1] - y, Width: 2 * x, Height: 2 * y}
		if x < 0 && !scissor.Empty() {
			return errors.New("PA_CL_VPORT_XSCALE: viewports that are mirrored differently are not implemented")
		}
		if visible := x > 0 && y != 0 && max(x, abs(y)) <= reach && max(abs(v.Offset[0]), abs(v.Offset[1])) < 3*reach; !visible {
			viewport, scissor = vulkan.Viewport{Width: 1, Height: 1}, image.Rectangle{}
		}
		viewport.MinDepth, viewport.MaxDepth = s.depthRange(v.Scale[2], v.Offset[2], features.UnrestrictedDepth)
		d.Viewports[i], d.Scissors[i] = viewport, rectOf(scissor)
	}
	if s.positionScale = [2]float32{}; stretch != [2]float32{1, 1} {
		s.positionScale = [2]float32{1 / stretch[0], 1 / stretch[1]}
	}
	return nil
}

// stretch returns the power of two by which one axis of a viewport grows, while positions shrink
// by the same. Vulkan always clips to the viewport and bounds its size, and the hardware need not.
func (s *drawState) stretch(scale, offset float32, from, to int, reach float32) float32 {
	half := abs(scale)
	covers := offset-half <= float32(from) && offset+half >= float32(to)
	if half == 0 || half <= reach && (covers || !s.raster.NoClip) {
		return 1
	}
	_, exponent := math.Frexp(float64(reach / half))
	return float32(math.Ldexp(1, exponent-1))
}

func (s *drawState) depthRange(scale, offset float32, unrestricted bool) (near, far float32) {
	if near, far = offset, offset+scale; s.fixed.NegativeOneToOne {
		near -= scale
	}
	if s.depth.ClearDepth {
		near = math.Float32frombits(s.depth.Target.DepthClear)
		far = near
	}
	if unrestricted && abs(near)+abs(far) <= math.MaxFloat32 {
		return near, far
	}
	return saturate(near), saturate(far)
}
