package font

import (
	"cmp"
	"unicode"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

var plainText = fw.Partial("text runs left to right, one glyph to a character, with no kerning or shaping")

func textRows() []fw.Export[*module] {
	full := fw.Full
	return []fw.Export[*module]{
		fw.Func5("sceFontTextSourceInit", (*module).initSource, full),
		fw.Func1("sceFontTextSourceRewind", func(_ *module, t *fw.Thread, at fw.Ptr[source]) status {
			return changeSource(t, at, (*source).rewind)
		}, full),
		fw.Func2("sceFontTextSourceSetDefaultFont", func(_ *module, t *fw.Thread, at fw.Ptr[source], font handle) status {
			return changeSource(t, at, func(s *source) { s.Reading.Font, s.Initial.Font = font, font })
		}, full),
		fw.Func2("sceFontTextSourceSetWritingForm", func(_ *module, t *fw.Thread, at fw.Ptr[source], form uint32) status {
			return changeSource(t, at, func(s *source) { s.Form = form })
		}, plainText),

		fw.Func4("sceFontCreateString", (*module).createString, plainText),
		fw.Func1("sceFontDestroyString", destroyer[*text], full),
		fw.Func1("sceFontStringGetWritingForm", textGetter(func(s *text) uint32 { return s.form }), full),
		fw.Func1("sceFontStringGetTerminateCode", textGetter(func(s *text) uint32 { return s.endCode }), full),
		fw.Func1("sceFontStringGetTerminateOrder", textGetter(func(s *text) fw.Addr { return s.endOrder }), full),
		fw.Func2("sceFontStringRefersTextCharacters", func(m *module, t *fw.Thread, h handle, count fw.Ptr[uint32]) characterRef {
			return m.characters(t, h, 0, 0, count)
		}, full),
		fw.Func4("sceFontStringRefersRenderCharacters", (*module).characters, plainText),

		fw.Func1("sceFontCharacterRefersTextNext", characterGetter(func(c character) characterRef { return characterRef(c.Next) }), full),
		fw.Func1("sceFontCharacterRefersTextBack", characterGetter(func(c character) characterRef { return characterRef(c.Previous) }), full),
		fw.Func1("sceFontCharacterLooksWhiteSpace", characterGetter(character.whiteSpace), full),
		fw.Func2("sceFontCharacterGetBidiLevel", characterStorer(func(character) int32 { return 0 }), plainText),
		fw.Func2("sceFontCharacterGetTextOrder", characterStorer(func(c character) fw.Addr { return c.Order }), full),
		fw.Func3("sceFontCharacterGetTextFontCode", (*module).fontAndCode, full),
	}
}

// A source is how the title's parser finds its text. The parser moves Current along.
type source struct {
	Magic, Form uint32
	Reading     reading
	Initial     initialReading
}

type reading struct {
	Start, End, Current, Parser, Object fw.Addr
	Font                                handle
}

// initialReading is a reading without Current, which starts at Start.
type initialReading struct {
	Start, End, Parser, Object fw.Addr
	Font                       handle
}

func (s *source) rewind() {
	i := s.Initial
	s.Reading = reading{i.Start, i.End, i.Start, i.Parser, i.Object, i.Font}
}

const (
	sourceMagic    = 0x0f04
	formHorizontal = 0x10
	maxCharacters  = 1 << 20

	parsedEnd       = 0
	parsedCharacter = 1
)

// parsed is what the parser writes. Code is a character, a terminator or an error.
type parsed struct {
	Font  handle
	Code  uint32
	_     [20]byte
	Order fw.Addr // its other output: a mark of the title's own for the character
}

type character struct {
	Previous, Next, Order fw.Addr
	Font                  handle
	_                     fw.Addr
	Code                  rune
	_                     uint32
}

type characterRef = fw.Ptr[character]

const characterSize = uint64(unsafe.Sizeof(character{}))

// A text is the library's string: characters in guest memory, linked both ways.
type text struct {
	first    characterRef
	count    uint64
	form     uint32
	endCode  uint32
	endOrder fw.Addr
}

func (*text) invalid() status { return errString }
func (s *text) held() fw.Addr { return s.first.Addr() }

// index returns a character's place, and whether it is one of the text's.
func (s *text) index(c characterRef) (uint64, bool) {
	offset := uint64(c - s.first)
	return offset / characterSize, offset%characterSize == 0 && offset/characterSize < s.count
}

// initSource takes a size of 0 for text that only its parser can find the end of.
func (*module) initSource(t *fw.Thread, out fw.Ptr[source], start fw.Addr, size uint32, parser, object fw.Addr) status {
	s := source{Magic: sourceMagic, Form: formHorizontal, Initial: initialReading{Start: start, Parser: parser, Object: object}}
	if size != 0 {
		s.Initial.End = start + fw.Addr(size)
	}
	if s.rewind(); parser == 0 {
		out.Store(t, source{})
		return errParameter
	}
	return kit.Store(t, out, s, errParameter)
}

func changeSource(t *fw.Thread, at fw.Ptr[source], change func(*source)) status {
	s := at.At(t)
	if s == nil {
		return errParameter
	} else if s.Magic != sourceMagic {
		return errTextSource
	}
	change(s)
	return 0
}

type stringDetail struct {
	_    uint64
	Font handle
}

// parse calls the title's parser until the text ends.
func (m *module) parse(t *fw.Thread, at fw.Ptr[source], font handle) (characters []character, end parsed, s status) {
	scratch, err := m.host.Alloc(uint64(unsafe.Sizeof(parsed{})))
	if err != nil {
		return nil, end, errNoMemory
	}
	defer m.host.Free(scratch)
	for result := fw.Ptr[parsed](scratch); len(characters) < maxCharacters; {
		result.Set(t, parsed{})
		outcome := int32(t.Call(at.Get(t).Reading.Parser, uint64(at), uint64(scratch)+uint64(unsafe.Offsetof(end.Order)), uint64(scratch)))
		switch p := result.Get(t); outcome {
		case parsedCharacter:
			characters = append(characters, character{Order: p.Order, Font: cmp.Or(p.Font, font), Code: rune(p.Code)})
		case parsedEnd:
			return characters, p, 0
		default:
			return nil, p, cmp.Or(status(p.Code), errTextSource)
		}
	}
	return nil, end, errNoMemory
}

func (m *module) createString(t *fw.Thread, _ fw.Addr, at fw.Ptr[source], details fw.Ptr[stringDetail], out fw.Ptr[handle]) status {
	var from source
	if s := cmp.Or(kit.Store(t, out, 0, errParameter), changeSource(t, at, func(s *source) { from = *s })); s != 0 {
		return s
	}
	detail, _ := details.Load(t)
	characters, end, s := m.parse(t, at, cmp.Or(detail.Font, from.Reading.Font))
	if s != 0 {
		return s
	}
	memory, err := m.host.Alloc(uint64(len(characters)) * characterSize)
	if err != nil {
		return errNoMemory
	}
	first := characterRef(memory)
	for i := 1; i < len(characters); i++ {
		characters[i-1].Next, characters[i].Previous = first.Index(i).Addr(), first.Index(i-1).Addr()
	}
	return cmp.Or(kit.StoreAll(t, first, characters, errNoMemory), m.add(t, out, &text{first, uint64(len(characters)), from.Form, end.Code, end.Order}))
}

// textGetter makes a handler that gives 0 for a bad handle.
func textGetter[T fw.Arg](get func(*text) T) func(*module, *fw.Thread, handle) T {
	return func(m *module, _ *fw.Thread, h handle) (result T) {
		with(m, h, func(s *text) status { result = get(s); return 0 })
		return result
	}
}

// characters returns the first of a run and stores its length. A null end of the run is that of the text.
func (m *module) characters(t *fw.Thread, h handle, first, last characterRef, count fw.Ptr[uint32]) (run characterRef) {
	count.Store(t, 0)
	with(m, h, func(s *text) status {
		from, hasFirst := s.index(cmp.Or(first, s.first))
		to, hasLast := s.index(cmp.Or(last, s.first.Index(int(s.count)-1)))
		if hasFirst && hasLast && from <= to {
			run = s.first.Index(int(from))
			count.Store(t, uint32(to-from+1))
		}
		return 0
	})
	return run
}

// whiteSpace returns the code of a space, and 0 for anything else.
func (c character) whiteSpace() rune {
	if unicode.IsSpace(c.Code) {
		return c.Code
	}
	return 0
}

// characterGetter makes a handler that gives 0 for null.
func characterGetter[T fw.Arg](get func(character) T) func(*module, *fw.Thread, characterRef) T {
	return func(_ *module, t *fw.Thread, at characterRef) T {
		c, _ := at.Load(t)
		return get(c)
	}
}

func characterStorer[T any](get func(character) T) func(*module, *fw.Thread, characterRef, fw.Ptr[T]) status {
	return func(_ *module, t *fw.Thread, at characterRef, out fw.Ptr[T]) status {
		c, readable := at.Load(t)
		return cmp.Or(kit.Store(t, out, get(c), errParameter), kit.Unless(readable, errParameter))
	}
}

func (*module) fontAndCode(t *fw.Thread, at characterRef, font fw.Ptr[handle], code fw.Ptr[rune]) status {
	c, readable := at.Load(t)
	return cmp.Or(kit.StoreOptional(t, font, c.Font, errParameter), kit.StoreOptional(t, code, c.Code, errParameter), kit.Unless(readable, errParameter))
}
