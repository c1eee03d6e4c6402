package font

import (
	"cmp"
	"image"
	"math"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/vector"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type surface struct {
	Pixels        fw.Ptr[byte]
	Pitch         int32
	PixelSize     uint8
	_             [3]byte
	Width, Height int32
	Scissor       [4]int32 // left, top, right, bottom
	_             [88]byte
}

func (s surface) bounds() image.Rectangle {
	return image.Rectangle{Max: image.Pt(int(s.Width), int(s.Height))}
}

func (s surface) clip() image.Rectangle {
	corner := func(i int) image.Point { return image.Pt(int(s.Scissor[i]), int(s.Scissor[i+1])) }
	return s.bounds().Intersect(image.Rectangle{corner(0), corner(2)})
}

type drawResult struct {
	_         fw.Addr // an intermediate image, of which there is none
	Pixels    fw.Ptr[byte]
	Pitch     int32
	PixelSize uint8
	_         [3]byte
	Changed   [4]int32 // x, y, width, height

	Placement     bearings
	Stride        float32
	Width, Height int32
}

func (*module) initSurface(t *fw.Thread, out fw.Ptr[surface], pixels fw.Ptr[byte], pitch int32, pixelSize uint8, width, height int32) {
	width, height = max(width, 0), max(height, 0)
	out.Store(t, surface{Pixels: pixels, Pitch: pitch, PixelSize: pixelSize, Width: width, Height: height, Scissor: [4]int32{2: width, 3: height}})
}

func (*module) setScissor(t *fw.Thread, at fw.Ptr[surface], x, y int32, width, height uint32) {
	if s := at.At(t); s != nil {
		r := image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y))).Intersect(s.bounds())
		s.Scissor = [4]int32{int32(r.Min.X), int32(r.Min.Y), int32(r.Max.X), int32(r.Max.Y)}
	}
}

// box returns the pixels that an outline touches when its origin is at a point.
func (o outline) box(origin point) image.Rectangle {
	if len(o.segments) == 0 {
		return image.Rectangle{}
	}
	left, top := float64(origin.x+o.metrics.Horizontal.X), float64(origin.y-o.metrics.Horizontal.Y)
	return image.Rect(int(math.Floor(left)), int(math.Floor(top)),
		int(math.Ceil(left+float64(o.metrics.Width))), int(math.Ceil(top+float64(o.metrics.Height))))
}

// coverage returns how much of each pixel of its box an outline covers.
func (o outline) coverage(origin point, box image.Rectangle) *image.Alpha {
	r := vector.NewRasterizer(box.Dx(), box.Dy())
	dx, dy := origin.x-float32(box.Min.X), origin.y-float32(box.Min.Y)
	for _, s := range o.segments {
		switch p := s.points; s.op {
		case sfnt.SegmentOpMoveTo:
			r.MoveTo(p[0].x+dx, p[0].y+dy)
		case sfnt.SegmentOpLineTo:
			r.LineTo(p[0].x+dx, p[0].y+dy)
		case sfnt.SegmentOpQuadTo:
			r.QuadTo(p[0].x+dx, p[0].y+dy, p[1].x+dx, p[1].y+dy)
		case sfnt.SegmentOpCubeTo:
			r.CubeTo(p[0].x+dx, p[0].y+dy, p[1].x+dx, p[1].y+dy, p[2].x+dx, p[2].y+dy)
		}
	}
	mask := image.NewAlpha(box)
	r.Draw(mask, box, image.Opaque, image.Point{})
	return mask
}

// paint puts a part of a mask into every channel of a surface.
func (s surface) paint(t *fw.Thread, mask *image.Alpha, part image.Rectangle) status {
	size := int(s.PixelSize)
	for y := part.Min.Y; y < part.Max.Y; y++ {
		row, writable := s.Pixels.Index(y*int(s.Pitch)+part.Min.X*size).Writable(t, uint64(part.Dx()*size))
		if !writable {
			return errParameter
		}
		for i := range row {
			row[i] = mask.AlphaAt(part.Min.X+i/size, y).A
		}
	}
	return 0
}

func (s surface) draw(t *fw.Thread, o outline, origin point) (drawResult, status) {
	const far = 1 << 20
	box := o.box(origin)
	switch {
	case s.PixelSize != 1 && s.PixelSize != 4:
		return drawResult{}, errSurface
	case !(min(origin.x, origin.y) > -far && max(origin.x, origin.y) < far) || max(box.Dx(), box.Dy()) > maxPixels: // a NaN fails both
		return drawResult{}, errCannotRender
	}
	changed, advance := box.Intersect(s.clip()), o.metrics.Horizontal.Advance
	r := drawResult{
		Pixels: s.Pixels, Pitch: s.Pitch, PixelSize: s.PixelSize,
		Changed:   [4]int32{int32(changed.Min.X), int32(changed.Min.Y), int32(changed.Dx()), int32(changed.Dy())},
		Placement: bearings{Advance: advance}, Stride: advance, Width: int32(box.Dx()), Height: int32(box.Dy()),
	}
	if !box.Empty() {
		r.Placement.X, r.Placement.Y = float32(box.Min.X)-origin.x, origin.y-float32(box.Min.Y)
	}
	if changed.Empty() {
		return r, 0
	}
	return r, s.paint(t, o.coverage(origin, box), changed)
}

// drawer makes a handler that draws a glyph. Its y is that of the baseline, or of the top of the line.
func drawer(fromTop bool) func(*module, *fw.Thread, handle, rune, fw.Ptr[surface], float32, float32, fw.Ptr[glyphMetrics], fw.Ptr[drawResult]) status {
	return func(m *module, t *fw.Thread, h handle, code rune, onto fw.Ptr[surface], x, y float32, metrics fw.Ptr[glyphMetrics], out fw.Ptr[drawResult]) status {
		metrics.Store(t, glyphMetrics{})
		out.Store(t, drawResult{})
		return m.withFace(h, rendering, func(f *face) status {
			target, readable := onto.Load(t)
			o, s := m.outlineOf(f, rendering, code)
			if s = cmp.Or(kit.Unless(readable, errParameter), s); s != 0 {
				return s
			}
			if fromTop {
				y += m.lineOf(f, rendering).ascent
			}
			result, s := target.draw(t, o, point{x, y})
			return cmp.Or(s, kit.StoreOptional(t, metrics, o.metrics, errParameter), kit.StoreOptional(t, out, result, errParameter))
		})
	}
}
