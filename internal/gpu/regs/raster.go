package regs

import (
	"errors"
	"fmt"
	"image"
)

// Primitive is VGT_PRIMITIVE_TYPE.
type Primitive uint8

// The primitive types. Both 7 and 17 are lists of rectangles, each given by three corners.
const (
	NoPrimitive            Primitive = 0
	PointList              Primitive = 1
	LineList               Primitive = 2
	LineStrip              Primitive = 3
	TriangleList           Primitive = 4
	TriangleFan            Primitive = 5
	TriangleStrip          Primitive = 6
	RectList               Primitive = 7
	Patch                  Primitive = 9
	LineListAdjacency      Primitive = 10
	LineStripAdjacency     Primitive = 11
	TriangleListAdjacency  Primitive = 12
	TriangleStripAdjacency Primitive = 13
	LegacyRectList         Primitive = 17
	LineLoop               Primitive = 18
	QuadList               Primitive = 19
	QuadStrip              Primitive = 20
	Polygon                Primitive = 21
)

// Fill is how a polygon is drawn.
type Fill uint8

// The kinds of fill.
const (
	FillPoints Fill = iota
	FillLines
	FillSolid
)

// Face is what may differ between front and back faces.
type Face struct {
	Fill                    Fill
	Offset                  bool
	OffsetSlope, OffsetUnit float32
}

// Raster is the state of the clipper and the setup unit.
type Raster struct {
	CullFront, CullBack, Clockwise bool
	// Face is that of the faces that are not culled.
	Face
	OffsetClamp float32
	// NoClip turns all clipping off, and NoDepthClip that at the near or far plane.
	NoClip, NoDepthClip  bool
	ZeroToOne, Discard   bool
	ProvokingLast        bool
	Overestimate         bool
	PointSize, LineWidth float32
}

// Raster decodes the clipper and the setup unit.
func (c *Context) Raster(r *Raster) error {
	const overestimate, underestimate, lineStipple = 0, 5, 2
	mode, clip := c[SetupMode], c[ClipControl]
	*r = Raster{
		CullFront: bit(mode, 0), CullBack: bit(mode, 1), Clockwise: bit(mode, 2), ProvokingLast: bit(mode, 19),
		NoClip: bit(clip, 16), NoDepthClip: bit(clip, 16) || Field(clip, 26, 2) != 0,
		ZeroToOne: bit(clip, 19), Discard: bit(clip, 22),
		Overestimate: bit(c[ConservativeControl], overestimate),
		// Both are half sizes, in sixteenths of a pixel.
		PointSize: float32(Field(c[PointSize], 0, 16)) / 8, LineWidth: float32(Field(c[LineControl], 0, 16)) / 8,
	}
	front, back := c.face(0), c.face(1)
	if r.Face = front; r.CullFront {
		r.Face = back
	}
	if r.Offset {
		r.OffsetClamp = c.float(PolyOffsetClamp)
	}
	switch {
	case front != back && !r.CullFront && !r.CullBack:
		return errors.New("PA_SU_SC_MODE_CNTL: a polygon mode or offset that differs between two visible faces is not implemented")
	case r.Fill > FillSolid:
		return fmt.Errorf("PA_SU_SC_MODE_CNTL: polygon mode %d is reserved", r.Fill)
	case Field(clip, 0, 6) != 0 && !r.NoClip && Field(c[VSOutControl], 0, 16) == 0:
		return errors.New("PA_CL_CLIP_CNTL: user clip planes are not implemented")
	case bit(c[ConservativeControl], underestimate):
		return errors.New("PA_SC_CONSERVATIVE_RASTERIZATION_CNTL: underestimation is not implemented")
	case bit(c[ScanMode0], lineStipple):
		return errors.New("PA_SC_MODE_CNTL_0: line stipple is not implemented")
	case Field(c[StreamOutConfig], 0, 4) != 0:
		return errors.New("VGT_STRMOUT_CONFIG: stream output is not implemented")
	}
	return nil
}

func (c *Context) face(back int) Face {
	mode, f := c[SetupMode], Face{Fill: FillSolid}
	if Field(mode, 3, 2) != 0 {
		f.Fill = Fill(Field(mode, 5+3*back, 3))
	}
	const depthEnable = 1
	if f.Offset = bit(mode, 11+back) && bit(c[DBDepthControl], depthEnable); f.Offset { // the slope is for a sixteenth of a pixel
		f.OffsetSlope, f.OffsetUnit = c.float(PolyOffsetFrontScale+2*back)/16, c.float(PolyOffsetFrontScale+2*back+1)
	}
	return f
}

// Multisample is the state of anti-aliasing.
type Multisample struct {
	// Samples is the rasterizer's count, and ShadedSamples how often the pixel program runs.
	Samples, ShadedSamples uint8
	Mask                   uint16
	AlphaToCoverage        bool
}

// Multisample decodes the state of anti-aliasing.
func (c *Context) Multisample() Multisample {
	const alphaToMaskDisable = 11
	return Multisample{
		Samples: 1 << Field(c[AAConfig], 0, 3), ShadedSamples: 1 << Field(c[DBEQAA], 4, 3), Mask: uint16(c[AAMask]),
		AlphaToCoverage: bit(c[DBAlphaToMask], 0) && !bit(c[DBShaderControl], alphaToMaskDisable),
	}
}

// Viewports returns how many viewports a draw can choose from.
func (c *Context) Viewports() int {
	const useViewportIndex = 19
	if bit(c[VSOutControl], useViewportIndex) {
		return 16
	}
	return 1
}

// Viewport takes x, y and z to the target, where pixel centres are at halves.
type Viewport struct{ Scale, Offset [3]float32 }

// Viewport decodes a viewport.
func (c *Context) Viewport(index int) Viewport {
	const windowOffsetEnable, centerAtHalf = 16, 0
	v := Viewport{Scale: [3]float32{1, 1, 1}}
	for axis := range 3 {
		if at := ViewportXScale0 + 6*index + 2*axis; bit(c[VTEControl], 2*axis) {
			v.Scale[axis] = c.float(at)
		}
		if at := ViewportXScale0 + 6*index + 2*axis; bit(c[VTEControl], 2*axis+1) {
			v.Offset[axis] = c.float(at + 1)
		}
	}
	if bit(c[SetupMode], windowOffsetEnable) {
		offset := signedPoint(c[WindowOffset])
		v.Offset[0], v.Offset[1] = v.Offset[0]+float32(offset.X), v.Offset[1]+float32(offset.Y)
	}
	if !bit(c[VertexControl], centerAtHalf) {
		v.Offset[0], v.Offset[1] = v.Offset[0]+0.5, v.Offset[1]+0.5
	}
	return v
}

func signedPoint(value uint32) image.Point { return image.Pt(int(int16(value)), int(int16(value>>16))) }

func (c *Context) rectangle(at int) image.Rectangle {
	const coordinates = 0x7fff7fff
	return image.Rectangle{signedPoint(c[at] & coordinates), signedPoint(c[at+1] & coordinates)}
}

func (c *Context) windowRectangle(at int) image.Rectangle {
	const windowOffsetDisable = 31
	if bit(c[at], windowOffsetDisable) {
		return c.rectangle(at)
	}
	return c.rectangle(at).Add(signedPoint(c[WindowOffset]))
}

// insideClipRect has, for each clip rectangle, the bits of PA_SC_CLIPRECT_RULE for pixels inside it.
var insideClipRect = [4]uint32{0xaaaa, 0xcccc, 0xf0f0, 0xff00}

// Scissor returns what all the scissors and clip rectangles leave of a viewport.
func (c *Context) Scissor(index int) (image.Rectangle, error) {
	const viewportScissorEnable = 1
	r := image.Rectangle{signedPoint(c[ScreenScissor]), signedPoint(c[ScreenScissor+1])}
	r = r.Intersect(c.windowRectangle(WindowScissor)).Intersect(c.windowRectangle(GenericScissor))
	if bit(c[ScanMode0], viewportScissorEnable) {
		r = r.Intersect(c.windowRectangle(ViewportScissor0 + 2*index))
	}
	rule, followed := Field(c[ClipRectRule], 0, 16), uint32(0xffff)
	if rule == 0 {
		return image.Rectangle{}, nil
	}
	for i, inside := range insideClipRect {
		if rule&^inside == 0 {
			r, followed = r.Intersect(c.rectangle(ClipRect0+2*i)), followed&inside
		}
	}
	if rule != followed {
		return r, fmt.Errorf("PA_SC_CLIPRECT_RULE: %#x is not an intersection, and is not implemented", rule)
	}
	return r, nil
}
