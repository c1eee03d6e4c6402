package servicetest

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/font"
)

// boxFont is a TrueType font of 1000 units, 800 above the baseline and 200 below, with a gap of 100. Its one
// character, A, advances 600 and is a box from (100, 0) to (500, 700).
func boxFont() []byte {
	words := func(values ...int) (data []byte) {
		for _, v := range values {
			data = binary.BigEndian.AppendUint16(data, uint16(v))
		}
		return data
	}
	tables := map[string][]byte{
		"cmap": words(0, 1, 3, 1, 0, 12, 6, 12, 0, 'A', 1, 1),
		"glyf": pack(words(1, 100, 0, 500, 700, 3, 0), "\x01\x01\x01\x01", words(100, 0, 400, 0, 0, 700, 0, -700)),
		"head": pack(18, words(1000), 34),
		"hhea": pack(4, words(800, -200, 100), 24, words(2)),
		"hmtx": words(300, 0, 600, 100),
		"loca": words(0, 0, 17),
		"maxp": pack(words(1, 0, 2), 26),
		"post": pack(words(3), 30),
	}
	directory, contents := words(1, 0, len(tables), 0, 0, 0), []byte{}
	for _, tag := range slices.Sorted(maps.Keys(tables)) {
		directory = pack(directory, tag, words(0, 0, 0, 12+16*len(tables)+len(contents), 0, len(tables[tag])))
		contents = pack(contents, tables[tag], -len(tables[tag])&3)
	}
	return pack(directory, contents)
}

type fonts struct {
	caller
	library, renderer, font uint64
}

// openFonts opens boxFont with an em of 10 pixels, and binds it.
func openFonts(t *testing.T) fonts {
	c := open(t, "libSceFont")
	opened["libSceFontFt"] = true
	memory := c.Alloc(64)
	c.ok("MemoryInit", memory, 1, 2, 3, 4, 5, 6)
	c.holds(memory, uint32(0xf00), uint32(2), []uint64{1, 4, 3, 5, 6, 0, 4})
	f := fonts{caller: c}
	f.library = get[uint64](c, "CreateLibraryWithEdition", memory, c.call("SelectLibraryFt", 0).Addr(), 0)
	f.renderer = get[uint64](c, "CreateRendererWithEdition", memory, c.call("SelectRendererFt", 0).Addr(), 0)
	f.font = get[uint64](c, "OpenFontMemory", f.library, boxFont(), len(boxFont()), nil)
	c.ok("SetScalePixel", f.font, float32(10), float32(10))
	c.ok("BindRenderer", f.font, f.renderer)
	return f
}

func TestFontMetricsAndLifetimes(t *testing.T) {
	f := openFonts(t)
	c := f.caller
	gives(c, [3]float32{8, 11, 11}, "GetHorizontalLayout", f.font)
	gives(c, [3]float32{5, 10, 10}, "GetVerticalLayout", f.font)
	plain, wide := [8]float32{4, 7, 1, 7, 6, -2, 1.5, 10}, [8]float32{15, 7, 2, 7, 12, -7.5, 1.5, 10}
	c.ok("SetupRenderScalePixel", f.font, float32(20), float32(10))
	c.ok("SetupRenderEffectSlant", f.font, float32(3))
	gives(c, plain, "GetCharGlyphMetrics", f.font, 'A')
	gives(c, wide, "GetRenderCharGlyphMetrics", f.font, 'A')
	c.ok("RebindRenderer", f.font)
	gives(c, plain, "GetRenderCharGlyphMetrics", f.font, 'A')
	c.is(0x80460042, "GetCharGlyphMetrics", f.font, 'B', c.Alloc(32))
	c.is(0x80460002, "SetScalePixel", f.font, float32(math.NaN()), float32(1))

	instance := get[uint64](c, "OpenFontInstance", f.font, nil)
	c.ok("SetScalePixel", instance, float32(20), float32(10))
	c.ok("SetEffectSlant", instance, float32(1))
	gives(c, wide, "GetCharGlyphMetrics", instance, 'A')
	gives(c, plain, "GetCharGlyphMetrics", f.font, 'A')
	c.is(0x80460060, "BindRenderer", f.font, f.renderer)
	c.is(0x80460007, "BindRenderer", instance, f.library)
	c.ok("UnbindRenderer", f.font)
	c.is(0x80460061, "GetRenderCharGlyphMetrics", f.font, 'A', c.Alloc(32))
	c.is(0x80460019, "OpenFontMemory", f.library, boxFont(), 40, nil, c.Alloc(8))

	system := get[uint64](c, "OpenFontSet", get[uint64](c, "CreateLibrary", nil, nil), 0x180700c4, 1, nil)
	if i, w := get[[8]float32](c, "GetCharGlyphMetrics", system, 'i'), get[[8]float32](c, "GetCharGlyphMetrics", system, 'W'); i[4] <= 0 || i[4] >= w[4] || w[4] > 20 {
		t.Errorf("in the system font, i is %v and W is %v", i, w)
	}
	c.ok("DeleteGlyph", nil, in(c, get[uint64](c, "GenerateCharGlyph", system, 'i', nil)))
	c.ok("CloseFont", f.font)
	c.is(0x80460005, "CloseFont", f.font)
	for export, handle := range map[string]uint64{"DestroyRenderer": f.renderer, "DestroyLibrary": f.library} {
		at := in(c, handle)
		c.ok(export, at)
		c.holds(at.Addr(), 8)
	}
	gives(c, [64]byte{}, "MemoryTerm")
}

func TestFontDraws(t *testing.T) {
	f := openFonts(t)
	c, surface, metrics, result := f.caller, f.Alloc(128), f.Alloc(32), f.Alloc(64)
	pixels := c.Alloc(8 * 10)
	c.call("RenderSurfaceInit", surface, pixels, 8, 1, 8, 10)
	c.holds(surface, pixels, []int32{8, 1, 8, 10, 0, 0, 8, 10}, 88)
	c.ok("RenderCharGlyphImageHorizontal", f.font, 'A', surface, float32(0.5), float32(8), metrics, result)
	c.holds(pixels, poison(8), bytes.Repeat([]byte("\xa5\x80\xff\xff\xff\x80\xa5\xa5"), 7), poison(16))
	c.holds(metrics, []float32{4, 7, 1, 7, 6})
	c.holds(result, 8, pixels, []int32{8, 1, 1, 1, 5, 7}, []float32{0.5, 7, 6, 6}, []int32{5, 7})

	// From the top of the line, in four channels, off the left edge and through a scissor.
	pixels = c.Alloc(16 * 3)
	c.call("RenderSurfaceInit", surface, pixels, 16, 4, 4, 3)
	c.call("RenderSurfaceSetScissor", surface, -1, 0, 3, 2)
	c.ok("RenderCharGlyphImage", f.font, 'A', surface, float32(-2), float32(0), metrics, result)
	c.holds(pixels, poison(16), int64(-1), poison(24))
	c.is(0x80460065, "RenderCharGlyphImage", f.font, 'A', surface, float32(math.NaN()), float32(0), metrics, result)
	c.call("RenderSurfaceInit", surface, mt.Unmapped, 16, 4, 4, 3)
	c.is(0x80460002, "RenderCharGlyphImage", f.font, 'A', surface, float32(0), float32(0), metrics, result)
}

func TestDamagedFonts(t *testing.T) {
	f := openFonts(t)
	surface, handle := f.Alloc(128), mt.Out[uint64](f.Module)
	f.call("RenderSurfaceInit", surface, f.Alloc(64), 8, 1, 8, 8)
	f.is(0x80460019, "OpenFontMemory", f.library, nil, 0, nil, handle)
	drawn := 0
	for i := range 2 * len(boxFont()) {
		data := boxFont()
		data[i/2] = []byte{0, 0x7f}[i%2]
		if f.call("OpenFontMemory", f.library, data, len(data), nil, handle).Int32() != 0 {
			continue
		}
		font := mt.Get(f.Module, handle)
		f.ok("BindRenderer", font, f.renderer)
		if f.call("RenderCharGlyphImage", font, 'A', surface, float32(0), float32(0), nil, nil).Int32() == 0 {
			drawn++
		}
	}
	if drawn == 0 || drawn == 2*len(boxFont()) {
		t.Errorf("%d of the damaged fonts drew", drawn)
	}
}

func TestFontWritesText(t *testing.T) {
	f := openFonts(t)
	c, source, text := f.caller, f.Alloc(0x60), f.text("A A\n")
	parser := c.Callback(func(t *fw.Thread) {
		current := fw.Ptr[fw.Ptr[byte]](t.Arg(0) + 0x18).At(t)
		code := current.Get(t)
		fw.Ptr[fw.Ptr[byte]](t.Arg(1)).Set(t, *current)
		fw.Ptr[uint32](t.Arg(2)+8).Set(t, uint32(code))
		*current++
		t.Return(map[bool]uint64{true: 1}[code != '\n'])
	})
	c.ok("TextSourceInit", source, text, 4, parser, 9)
	c.ok("TextSourceSetDefaultFont", source, f.font)
	c.ok("TextSourceSetWritingForm", source, 0x12)
	s := get[uint64](c, "CreateString", nil, source, nil)
	c.ok("TextSourceRewind", source)
	c.holds(source+8, text, text+4, text, parser, uint64(9), f.font)
	c.is(0x12, "StringGetWritingForm", s)
	c.is('\n', "StringGetTerminateCode", s)
	equal(t, "where it ended", c.call("StringGetTerminateOrder", s).Addr(), text+3)

	count := c.Alloc(4)
	first := c.call("StringRefersTextCharacters", s, count).Addr()
	c.holds(count, int32(3))
	space := c.call("CharacterRefersTextNext", first).Addr()
	equal(t, "back", c.call("CharacterRefersTextBack", space).Addr(), first)
	c.is(0, "CharacterLooksWhiteSpace", first)
	c.is(' ', "CharacterLooksWhiteSpace", space)
	gives(c, text+1, "CharacterGetTextOrder", space)
	gives[int32](c, 0, "CharacterGetBidiLevel", space)
	gives(c, f.font, "CharacterGetTextFontCode", first, out, count)
	c.holds(count, 'A')
	equal(t, "a run", c.call("StringRefersRenderCharacters", s, space, nil, count).Addr(), space)
	c.holds(count, int32(2))

	writing, letter := c.Alloc(256), c.Alloc(64)
	c.ok("WritingInit", writing, s, first)
	c.holds(c.call("WritingRefersRenderStep", writing).Addr(), []float32{0, 0, 6, 0}, f.font, int32(1), 'A', 8, []float32{4, 7, 1, 7, 6})
	c.holds(c.call("WritingRefersRenderStep", writing).Addr(), []float32{6, 0, 3, 0}, f.font, int32(0x101), ' ')
	equal(t, "the step's character", c.call("WritingRefersRenderStepCharacter", writing, letter).Addr(), space)
	c.holds(letter, []float32{6, 0, 3, 0}, []int32{1, 1, 1, 1}, 5, true, 26)
	c.holds(c.call("WritingRefersRenderStep", writing).Addr(), float32(9))
	c.is(0, "WritingRefersRenderStep", writing)
	run := [6]float32{15, 0, -8, 2, 0, 15}
	gives(c, run, "WritingGetRenderMetrics", writing)
	c.ok("DestroyString", in(c, s))
	c.is(0x80460009, "WritingInit", writing, s, first)

	line := get[uint64](c, "CreateWritingLine", nil, 0x10, nil)
	c.ok("WritingLineWritesOrder", line, 0, in(c, run), 1)
	c.ok("WritingLineWritesOrder", line, 0, in(c, run), 2)
	gives(c, [6]float32{30, 0, -8, 2, 0, 30}, "WritingLineGetRenderMetrics", line)
	c.call("WritingLineRefersRenderStep", line)
	c.holds(c.call("WritingLineRefersRenderStep", line).Addr(), []float32{15, 0, 15, 0}, 8, uint64(2), 8, run)
	c.is(0, "WritingLineRefersRenderStep", line)
	c.ok("WritingLineClear", line)
	gives(c, [6]float32{}, "WritingLineGetRenderMetrics", line)
	c.ok("DestroyWritingLine", in(c, line))
}
