package font

import (
	"unicode"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func lineRows() []fw.Export[*module] {
	abutting := fw.Partial("runs are laid end to end, left to right, as in KytyPS5, the only source")
	return []fw.Export[*module]{
		fw.Func3("sceFontWritingInit", (*module).initWriting, plainText),
		fw.Func1("sceFontWritingRefersRenderStep", (*module).nextStep, plainText),
		fw.Func2("sceFontWritingRefersRenderStepCharacter", (*module).stepCharacter, plainText),
		fw.Func2("sceFontWritingGetRenderMetrics", (*module).writingMetrics, plainText),

		fw.Func4("sceFontCreateWritingLine", creator[line], abutting),
		fw.Func1("sceFontDestroyWritingLine", destroyer[*line], fw.Full),
		fw.Func1("sceFontWritingLineClear", (*module).clearLine, fw.Full),
		fw.Func4("sceFontWritingLineWritesOrder", (*module).addRun, abutting),
		fw.Func1("sceFontWritingLineRefersRenderStep", (*module).nextRun, abutting),
		fw.Func2("sceFontWritingLineGetRenderMetrics", (*module).lineMetrics, abutting),
		fw.Func5("sceFontWritingLineGetOrderingSpace", (*module).orderingSpace, fw.Stubbed("every space is 0; no source says what they mean")),
	}
}

// runMetrics say how far the pen moves, and what is covered around where it started.
type runMetrics struct{ AdvanceX, AdvanceY, Top, Bottom, Left, Right float32 }

// then returns the metrics of one run followed by another.
func (a runMetrics) then(b runMetrics) runMetrics {
	if a == (runMetrics{}) {
		return b
	}
	return runMetrics{
		a.AdvanceX + b.AdvanceX, a.AdvanceY + b.AdvanceY,
		min(a.Top, b.Top), max(a.Bottom, b.Bottom), min(a.Left, a.AdvanceX+b.Left), max(a.Right, a.AdvanceX+b.Right),
	}
}

type pen struct{ X, Y, AdvanceX, AdvanceY float32 }

type step struct {
	pen
	Font       handle
	Characters uint8
	Invisible  bool
	_          [2]byte
	Code       rune
	_          [2]float32 // an offset from the pen
	Metrics    glyphMetrics
}

type letterStep struct {
	pen
	Texts, TextIndex, Glyphs, GlyphIndex uint32
	_                                    [5]byte
	CharacterTexts                       uint8
	_                                    [26]byte
}

// A writing walks along a text. It lies in the title's own 256 bytes, with the step that it hands out first.
type writing struct {
	Step          step
	Magic         uint64
	Text          handle
	Current, Next uint64 // Current is 1 more than a place, or 0 before the first step
	Metrics       runMetrics
	_             [128]byte
}

const writingMagic = 0x0f06

func (m *module) initWriting(t *fw.Thread, out fw.Ptr[writing], h handle, first characterRef) status {
	return with(m, h, func(s *text) status {
		place, inText := s.index(first)
		if !inText {
			return errParameter
		}
		return kit.Store(t, out, writing{Magic: writingMagic, Text: h, Next: place}, errParameter)
	})
}

func writingAt(t *fw.Thread, at fw.Ptr[writing]) (*writing, status) {
	if w := at.At(t); w != nil && w.Magic == writingMagic {
		return w, 0
	}
	return new(writing), errWriting
}

// nextStep returns null at the end of the text.
func (m *module) nextStep(t *fw.Thread, at fw.Ptr[writing]) (next fw.Ptr[step]) {
	w, _ := writingAt(t, at)
	with(m, w.Text, func(s *text) status {
		if w.Next >= s.count {
			return 0
		}
		c := s.first.Index(int(w.Next)).Get(t)
		w.Step = step{pen: pen{X: w.Metrics.AdvanceX}, Font: c.Font, Characters: 1, Code: c.Code, Invisible: !unicode.IsPrint(c.Code) || c.Code == ' '}
		if f, missing := find[*face](m, c.Font); missing == 0 && !unicode.IsControl(c.Code) {
			o, _ := m.outlineOf(f, rendering, c.Code)
			line, glyph := m.lineOf(f, rendering), o.metrics.Horizontal
			w.Step.Metrics, w.Step.AdvanceX = o.metrics, glyph.Advance
			w.Metrics = w.Metrics.then(runMetrics{glyph.Advance, 0, -line.ascent, line.descent, min(0, glyph.X), max(glyph.Advance, glyph.X+o.metrics.Width)})
		}
		w.Next++
		w.Current, next = w.Next, fw.Ptr[step](at)
		return 0
	})
	return next
}

func (m *module) stepCharacter(t *fw.Thread, at fw.Ptr[writing], out fw.Ptr[letterStep]) (current characterRef) {
	out.Store(t, letterStep{})
	w, _ := writingAt(t, at)
	with(m, w.Text, func(s *text) status {
		if place := w.Current - 1; place < s.count {
			current = s.first.Index(int(place))
			out.Store(t, letterStep{pen: w.Step.pen, Texts: 1, TextIndex: uint32(place), Glyphs: 1, GlyphIndex: uint32(place), CharacterTexts: 1})
		}
		return 0
	})
	return current
}

// writingMetrics covers the steps so far.
func (*module) writingMetrics(t *fw.Thread, at fw.Ptr[writing], out fw.Ptr[runMetrics]) status {
	w, s := writingAt(t, at)
	if s != 0 {
		return s
	}
	return kit.Store(t, out, w.Metrics, errParameter)
}

type run struct {
	pen
	_       [2]float32 // justification
	Owner   fw.Addr
	_       [2]float32
	Metrics runMetrics
}

// A line places runs that the title has measured, and hands them back one by one.
type line struct {
	runs    []run
	next    int
	metrics runMetrics
	shown   fw.Addr // where the title reads a run
}

func (*line) invalid() status { return errParameter }
func (l *line) held() fw.Addr { return l.shown }

func (m *module) clearLine(_ *fw.Thread, h handle) status {
	return with(m, h, func(l *line) status { *l = line{shown: l.shown}; return 0 })
}

func (m *module) addRun(t *fw.Thread, h handle, _ uint64, in fw.Ptr[runMetrics], owner fw.Addr) status {
	return with(m, h, func(l *line) status {
		metrics, readable := in.Load(t)
		if !readable {
			return errParameter
		}
		l.runs = append(l.runs, run{pen: pen{l.metrics.AdvanceX, 0, metrics.AdvanceX, metrics.AdvanceY}, Owner: owner, Metrics: metrics})
		l.metrics, l.next = l.metrics.then(metrics), 0
		return 0
	})
}

// nextRun returns null at the end of the line.
func (m *module) nextRun(t *fw.Thread, h handle) (next fw.Ptr[run]) {
	with(m, h, func(l *line) status {
		if l.shown == 0 {
			l.shown, _ = m.host.Alloc(uint64(unsafe.Sizeof(run{})))
		}
		if at := fw.Ptr[run](l.shown); l.next < len(l.runs) && at.Store(t, l.runs[l.next]) {
			l.next, next = l.next+1, at
		}
		return 0
	})
	return next
}

func (m *module) lineMetrics(t *fw.Thread, h handle, out fw.Ptr[runMetrics]) status {
	return with(m, h, func(l *line) status { return kit.Store(t, out, l.metrics, errParameter) })
}

func (m *module) orderingSpace(t *fw.Thread, h handle, head, inside, tail, advance fw.Ptr[float32]) status {
	return with(m, h, func(*line) status {
		for _, out := range [...]fw.Ptr[float32]{head, inside, tail, advance} {
			out.Store(t, 0)
		}
		return 0
	})
}
