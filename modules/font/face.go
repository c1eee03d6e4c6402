package font

import (
	"cmp"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// A face has two styles: its own, and the one that it draws with, which starts as a copy when a renderer is bound.
type use int

const (
	design use = iota
	rendering
)

// A style has the pixels of an em, and how far a point moves right for each pixel above the baseline.
type style struct{ width, height, slant float32 }

const maxPixels = 4096

type face struct {
	font *sfnt.Font
	// standIn marks the system font, which shows a box for what the console's would have had.
	standIn bool
	bound   bool
	styles  [2]style
}

func newFace(f *sfnt.Font, standIn bool) *face {
	initial := style{width: 16, height: 16}
	return &face{font: f, standIn: standIn, styles: [2]style{initial, initial}}
}

func (m *module) withFace(h handle, u use, do func(*face) status) status {
	return with(m, h, func(f *face) status {
		if u == rendering && !f.bound {
			return errNotBound
		}
		return do(f)
	})
}

func scaler(u use) func(*module, *fw.Thread, handle, float32, float32) status {
	return func(m *module, _ *fw.Thread, h handle, width, height float32) status {
		return m.withFace(h, u, func(f *face) status {
			if !(min(width, height) >= 0 && max(width, height) <= maxPixels) { // a NaN fails both
				return errParameter
			}
			f.styles[u].width, f.styles[u].height = width, height
			return 0
		})
	}
}

func slanter(u use) func(*module, *fw.Thread, handle, float32) status {
	return func(m *module, _ *fw.Thread, h handle, slant float32) status {
		return m.withFace(h, u, func(f *face) status {
			if math.IsNaN(float64(slant)) {
				return errParameter
			}
			f.styles[u].slant = max(-1, min(slant, 1))
			return 0
		})
	}
}

// unscaled is the size at which sfnt's results are the font's own units.
func (f *face) unscaled() fixed.Int26_6 { return fixed.Int26_6(f.font.UnitsPerEm()) }

func (f *face) pixels(units fixed.Int26_6, em float32) float32 {
	return float32(units) * em / float32(f.unscaled())
}

type lineMetrics struct{ ascent, descent, height float32 }

func (m *module) lineOf(f *face, u use) lineMetrics {
	line, _ := f.font.Metrics(&m.scratch, f.unscaled(), font.HintingNone)
	em := f.styles[u].height
	return lineMetrics{f.pixels(line.Ascent, em), f.pixels(line.Descent, em), f.pixels(line.Height, em)}
}

// A layout is where the baseline lies in a line, the step from line to line, and what a line covers.
type layout struct{ Baseline, Step, Extent float32 }

func (m *module) horizontalLayout(t *fw.Thread, h handle, out fw.Ptr[layout]) status {
	return with(m, h, func(f *face) status {
		line := m.lineOf(f, design)
		return kit.Store(t, out, layout{line.ascent, line.height, line.height}, errParameter)
	})
}

func (m *module) verticalLayout(t *fw.Thread, h handle, out fw.Ptr[layout]) status {
	return with(m, h, func(f *face) status {
		em := f.styles[design].width
		return kit.Store(t, out, layout{em / 2, em, em}, errParameter)
	})
}

type bearings struct{ X, Y, Advance float32 }

type glyphMetrics struct {
	Width, Height        float32
	Horizontal, Vertical bearings
}

// A point is in pixels from a glyph's origin, with y downwards.
type point struct{ x, y float32 }

type segment struct {
	op     sfnt.SegmentOp
	points []point
}

type outline struct {
	segments []segment
	metrics  glyphMetrics
}

var pointCounts = [...]int{sfnt.SegmentOpMoveTo: 1, sfnt.SegmentOpLineTo: 1, sfnt.SegmentOpQuadTo: 2, sfnt.SegmentOpCubeTo: 3}

// outlineOf returns the font's box for a missing glyph, along with any error. The caller holds the lock.
func (m *module) outlineOf(f *face, u use, code rune) (o outline, s status) {
	style := f.styles[u]
	index, _ := f.font.GlyphIndex(&m.scratch, code)
	advance, _ := f.font.GlyphAdvance(&m.scratch, index, f.unscaled(), font.HintingNone)
	segments, err := f.font.LoadGlyph(&m.scratch, index, f.unscaled(), nil)
	var low, high point
	for i, from := range segments {
		to := segment{op: from.Op}
		for _, at := range from.Args[:pointCounts[from.Op]] {
			y := f.pixels(at.Y, style.height)
			p := point{f.pixels(at.X, style.width) - style.slant*y, y}
			if i == 0 {
				low, high = p, p
			}
			low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
			to.points = append(to.points, p)
		}
		o.segments = append(o.segments, to)
	}
	width, height := high.x-low.x, high.y-low.y
	o.metrics = glyphMetrics{
		Width: width, Height: height,
		Horizontal: bearings{low.x, -low.y, f.pixels(advance, style.width)},
		Vertical:   bearings{-width / 2, (style.height - height) / 2, style.height},
	}
	return o, cmp.Or(kit.Unless(index != 0 || f.standIn, errNoSuchGlyph), kit.Unless(err == nil, errCannotRender))
}

func measurer(u use) func(*module, *fw.Thread, handle, rune, fw.Ptr[glyphMetrics]) status {
	return func(m *module, t *fw.Thread, h handle, code rune, out fw.Ptr[glyphMetrics]) status {
		out.Store(t, glyphMetrics{})
		return m.withFace(h, u, func(f *face) status {
			o, s := m.outlineOf(f, u, code)
			if s != 0 {
				return s
			}
			return kit.Store(t, out, o.metrics, errParameter)
		})
	}
}
