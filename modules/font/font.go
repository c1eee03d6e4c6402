// Package font is libSceFont and libSceFontFt: TrueType and OpenType glyphs, and simple lines of them. The console's
// own fonts are not Caliban's to ship, so another stands in for all of them.
package font

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceFont"

// Options are the keys that a profile may set.
type Options struct {
	SystemFont fw.Path `toml:"system_font" doc:"A TrueType or OpenType file that stands in for the console's fonts. The built-in one has only Latin, Greek and Cyrillic."`
}

var profileOptions = fw.RegisterOptions(library, func() Options { return Options{} })

func init() {
	full := fw.Full
	ownMemory := fw.Partial("fonts live in Caliban's own memory, so the title's is not used")
	unhinted := fw.Partial("outlines are not hinted; vertical figures are those of the em square")
	const alwaysSupported, noWeight = "every kind of font is supported without it", "strokes keep their weight"
	fw.Register(library, construct, slices.Concat(textRows(), lineRows(), []fw.Export[*module]{
		fw.Func7("sceFontMemoryInit", (*module).initMemory, ownMemory),
		fw.Func1("sceFontMemoryTerm", (*module).endMemory, fw.Partial("the title's callback for its end is not called")),
		fw.Func3("sceFontCreateLibrary", func(m *module, t *fw.Thread, _, _ fw.Addr, out fw.Ptr[handle]) status {
			return m.add(t, out, new(fontLibrary))
		}, ownMemory),
		fw.Func4("sceFontCreateLibraryWithEdition", creator[fontLibrary], ownMemory),
		fw.Func1("sceFontDestroyLibrary", destroyer[*fontLibrary], full),
		fw.Func4("sceFontCreateRendererWithEdition", creator[renderer], ownMemory),
		fw.Func1("sceFontDestroyRenderer", destroyer[*renderer], full),
		fw.Stub[*module]("sceFontSupportSystemFonts", 0, alwaysSupported),
		fw.Stub[*module]("sceFontSupportExternalFonts", 0, alwaysSupported),
		fw.Stub[*module]("sceFontAttachDeviceCacheBuffer", 0, "there is no cache"),

		fw.Func5("sceFontOpenFontSet", (*module).openSet, fw.Partial("one font stands in for every set")),
		fw.Func5("sceFontOpenFontMemory", (*module).openMemory, full),
		fw.Func3("sceFontOpenFontInstance", (*module).openInstance, fw.Partial("it cannot build the font in the title's own memory")),
		fw.Func1("sceFontCloseFont", remover[*face], full),
		fw.Func2("sceFontBindRenderer", (*module).bind, full),
		fw.Func1("sceFontRebindRenderer", (*module).rebind, full),
		fw.Func1("sceFontUnbindRenderer", (*module).unbind, full),

		fw.Func3("sceFontSetScalePixel", scaler(design), full),
		fw.Func3("sceFontSetupRenderScalePixel", scaler(rendering), full),
		fw.Func2("sceFontSetEffectSlant", slanter(design), full),
		fw.Func2("sceFontSetupRenderEffectSlant", slanter(rendering), full),
		fw.Stub[*module]("sceFontSetEffectWeight", 0, noWeight),
		fw.Stub[*module]("sceFontSetupRenderEffectWeight", 0, noWeight),

		fw.Func2("sceFontGetHorizontalLayout", (*module).horizontalLayout, full),
		fw.Func2("sceFontGetVerticalLayout", (*module).verticalLayout, fw.Partial("it is that of the em square")),
		fw.Func3("sceFontGetCharGlyphMetrics", measurer(design), unhinted),
		fw.Func3("sceFontGetRenderCharGlyphMetrics", measurer(rendering), unhinted),
		fw.Proc6("sceFontRenderSurfaceInit", (*module).initSurface, full),
		fw.Proc5("sceFontRenderSurfaceSetScissor", (*module).setScissor, full),
		fw.Func7("sceFontRenderCharGlyphImageHorizontal", drawer(false), unhinted),
		fw.Func7("sceFontRenderCharGlyphImage", drawer(true), unhinted),

		fw.Func4("sceFontGenerateCharGlyph", creator[glyph], fw.Stubbed("nothing can be done with the glyph")),
		fw.Stub[*module]("sceFontGlyphDefineAttribute", 0, "nothing can be done with the glyph"),
		fw.Func2("sceFontDeleteGlyph", func(m *module, t *fw.Thread, _ fw.Addr, h fw.Ptr[handle]) status { return destroyer[*glyph](m, t, h) }, full),
	})...)

	token := fw.Partial("it is only a token, since there is one way to draw")
	fw.Register("libSceFontFt", func(h fw.Host) (fw.Addr, error) { return h.Alloc(64) },
		fw.Func0("sceFontSelectLibraryFt", func(a fw.Addr, _ *fw.Thread) fw.Addr { return a }, token),
		fw.Func0("sceFontSelectRendererFt", func(a fw.Addr, _ *fw.Thread) fw.Addr { return a }, token),
	)
}

type status uint32

// The codes and layouts are shadPS4's, and KytyPS5 and prosper agree on the layouts that they have.
const (
	errParameter    status = 0x80460002
	errLibrary      status = 0x80460004
	errFont         status = 0x80460005
	errGlyph        status = 0x80460006
	errRenderer     status = 0x80460007
	errTextSource   status = 0x80460008
	errString       status = 0x80460009
	errWriting      status = 0x8046000a
	errNoMemory     status = 0x80460010
	errFormat       status = 0x80460019
	errNoSuchGlyph  status = 0x80460042
	errSurface      status = 0x80460050
	errAlreadyBound status = 0x80460060
	errNotBound     status = 0x80460061
	errCannotRender status = 0x80460065
)

// To a title, a handle is a pointer that it never follows.
type handle uint64

// An object is what a handle names. invalid is the code for a handle that names none of its type.
type object interface{ invalid() status }

type (
	fontLibrary struct{}
	renderer    struct{}
	glyph       struct{}
)

func (*fontLibrary) invalid() status { return errLibrary }
func (*renderer) invalid() status    { return errRenderer }
func (*glyph) invalid() status       { return errGlyph }
func (*face) invalid() status        { return errFont }

type module struct {
	host   fw.Host
	system *sfnt.Font

	mu      sync.Mutex
	objects kit.Table[handle, object]
	scratch sfnt.Buffer
}

func parseFont(data []byte, index int) (*sfnt.Font, error) {
	if len(data) == 0 {
		return nil, errors.New("the font is empty") // sfnt would panic
	}
	fonts, err := sfnt.ParseCollection(data)
	if err != nil {
		return nil, err
	}
	return fonts.Font(index)
}

func construct(h fw.Host) (*module, error) {
	options, err := profileOptions.Get(h)
	data := goregular.TTF
	if err == nil && options.SystemFont != "" {
		data, err = os.ReadFile(string(options.SystemFont))
	}
	system, parseErr := parseFont(data, 0)
	if err = cmp.Or(err, parseErr); err != nil {
		return nil, fmt.Errorf("system_font %q: %w", options.SystemFont, err)
	}
	return &module{host: h, system: system}, nil
}

// find returns an object of one type. The caller holds the lock.
func find[T object](m *module, h handle) (found T, s status) {
	if o := m.objects.Get(h); o != nil {
		if found, isOne := (*o).(T); isOne {
			return found, 0
		}
	}
	return found, found.invalid()
}

// with runs f on an object under the lock.
func with[T object](m *module, h handle, f func(T) status) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, s := find[T](m, h)
	if s != 0 {
		return s
	}
	return f(o)
}

// give stores a handle to a new object. The caller holds the lock.
func (m *module) give(t *fw.Thread, out fw.Ptr[handle], o object) status {
	if out.At(t) == nil {
		return errParameter
	}
	return kit.Store(t, out, m.objects.Add(o), errParameter)
}

func (m *module) add(t *fw.Thread, out fw.Ptr[handle], o object) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.give(t, out, o)
}

// creator makes an object that needs none of the three arguments before its output.
func creator[T any, P interface {
	*T
	object
}](m *module, t *fw.Thread, _, _, _ uint64, out fw.Ptr[handle]) status {
	return m.add(t, out, P(new(T)))
}

// A holder is an object that has guest memory to give back.
type holder interface{ held() fw.Addr }

func remover[T object](m *module, _ *fw.Thread, h handle) status {
	return with(m, h, func(o T) status {
		if holder, holds := object(o).(holder); holds {
			m.host.Free(holder.held())
		}
		m.objects.Remove(h)
		return 0
	})
}

// destroyer is remover that also clears the title's handle.
func destroyer[T object](m *module, t *fw.Thread, at fw.Ptr[handle]) status {
	h := at.At(t)
	if h == nil {
		return errParameter
	}
	s := remover[T](m, t, *h)
	if s == 0 {
		*h = 0
	}
	return s
}

type memory struct {
	Magic, Size                                    uint32
	Start, Space, Interface, Destroy, DestroyParam fw.Addr
	_                                              fw.Addr
	Parent                                         fw.Addr
}

const memoryMagic = 0x0f00

func (*module) initMemory(t *fw.Thread, out fw.Ptr[memory], start fw.Addr, size uint32, allocator, space, destroy, destroyParam fw.Addr) status {
	return kit.Store(t, out, memory{
		Magic: memoryMagic, Size: size, Start: start, Space: space, Interface: allocator, Destroy: destroy, DestroyParam: destroyParam, Parent: space,
	}, errParameter)
}

func (*module) endMemory(t *fw.Thread, out fw.Ptr[memory]) status {
	return kit.Store(t, out, memory{}, errParameter)
}

func (m *module) openSet(t *fw.Thread, from handle, _, _ uint32, _ fw.Addr, out fw.Ptr[handle]) status {
	return with(m, from, func(*fontLibrary) status { return m.give(t, out, newFace(m.system, true)) })
}

type openDetail struct {
	_     [8]byte
	Index uint32 // in a collection
}

func (m *module) openMemory(t *fw.Thread, from handle, in fw.Ptr[byte], size uint32, details fw.Ptr[openDetail], out fw.Ptr[handle]) status {
	return with(m, from, func(*fontLibrary) status {
		data, readable := in.Readable(t, uint64(size))
		detail, _ := details.Load(t)
		if !readable {
			return errParameter
		}
		font, err := parseFont(slices.Clone(data), int(detail.Index))
		if err != nil {
			m.host.Log().Warn().Err(err).Msg("cannot read one of the title's fonts")
			return errFormat
		}
		return m.give(t, out, newFace(font, false))
	})
}

func (m *module) openInstance(t *fw.Thread, h handle, storage fw.Addr, out fw.Ptr[handle]) status {
	if out == 0 && storage != 0 {
		t.Unsupported("a font whose handle is the title's own memory")
	}
	return with(m, h, func(f *face) status {
		instance := *f
		instance.bound = false
		return m.give(t, out, &instance)
	})
}

func (m *module) bind(_ *fw.Thread, h, to handle) status {
	return with(m, h, func(f *face) status {
		_, s := find[*renderer](m, to)
		if s = cmp.Or(kit.Unless(!f.bound, errAlreadyBound), s); s == 0 {
			f.bound, f.styles[rendering] = true, f.styles[design]
		}
		return s
	})
}

func (m *module) rebind(_ *fw.Thread, h handle) status {
	return m.withFace(h, rendering, func(f *face) status { f.styles[rendering] = f.styles[design]; return 0 })
}

func (m *module) unbind(_ *fw.Thread, h handle) status {
	return m.withFace(h, rendering, func(f *face) status { f.bound = false; return 0 })
}
