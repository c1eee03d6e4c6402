package libc

import (
	"unicode"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

var multibyteExports = []export{
	framework.Func0("_Getmbcurmax", maxCharacterLength, full),
	framework.Func0("___mb_cur_max", maxCharacterLength, full),
	variable("__mb_cur_max", one), // the console's variable disagrees with its function too
	framework.Func1("btowc", singleByte, full),
	framework.Func1("wctob", singleByte, full),
	framework.Func1("mbsinit", func(_ *libc, t *thread, p framework.Ptr[mbState]) bool { return p == 0 || p.Get(t).Count == 0 }, full),
	framework.Func2("mblen", func(c *libc, t *thread, s addr, n uint64) int32 { return c.mbtowc(t, 0, s, n) }, full),
	framework.Func3("mbrlen", (*libc).mbrlen, full),
	framework.Func3("mbtowc", (*libc).mbtowc, full),
	framework.Func4("mbrtowc", (*libc).mbrtowc, full),
	framework.Func2("wctomb", (*libc).wctomb, full),
	framework.Func2("wcrtomb", func(c *libc, t *thread, to addr, w uint16) int64 { return max(c.wctomb(t, to, w), 1) }, full),
	framework.Func3("mbstowcs", (*libc).mbstowcs, full),
	framework.Func3("wcstombs", (*libc).wcstombs, full),
	framework.Func4("mbsrtowcs", (*libc).mbsrtowcs, full),
	framework.Func3("wcsrtombs", (*libc).wcsrtombs, full),
}

// mbState is the part of an mbstate_t that is used: the bytes of an unfinished character.
type mbState struct {
	Count uint8
	Bytes [wide.MaxLen]byte
}

func maxCharacterLength(*libc, *thread) int32 { return wide.MaxLen }

func singleByte(_ *libc, _ *thread, c int32) int32 {
	if uint32(c) > unicode.MaxASCII {
		return eof
	}
	return c
}

// decode reads at most n bytes and returns what mbrtowc does.
func (s *mbState) decode(t *thread, out framework.Ptr[uint16], from addr, n uint64) int64 {
	for i := uint64(0); i < n; i++ {
		s.Count %= wide.MaxLen // the title may not have zeroed it
		s.Bytes[s.Count] = framework.Ptr[byte](from.Add(i)).Get(t)
		s.Count++
		w, length := wide.Decode(s.Bytes[:s.Count])
		if length == wide.Incomplete {
			continue
		}
		if *s = (mbState{}); length == wide.Invalid {
			return fail(t, framework.EILSEQ, int64(wide.Invalid))
		}
		if out != 0 {
			out.Set(t, w)
		}
		if w == 0 {
			return 0
		}
		return int64(i + 1)
	}
	return wide.Incomplete
}

func (c *libc) state(t *thread, p framework.Ptr[mbState]) *mbState {
	if p == 0 {
		return &c.local.Of(t).multibyte
	}
	return &writable[mbState](t, p.Addr(), 1)[0]
}

func (c *libc) mbrtowc(t *thread, out framework.Ptr[uint16], from addr, n uint64, state framework.Ptr[mbState]) int64 {
	if from == 0 {
		*c.state(t, state) = mbState{}
		return 0
	}
	return c.state(t, state).decode(t, out, from, n)
}

func (c *libc) mbrlen(t *thread, from addr, n uint64, state framework.Ptr[mbState]) int64 {
	return c.mbrtowc(t, 0, from, n, state)
}

func (*libc) mbtowc(t *thread, out framework.Ptr[uint16], from addr, n uint64) int32 {
	if from == 0 {
		return 0 // the encoding has no shift states
	}
	return int32(max(new(mbState).decode(t, out, from, n), wide.Invalid))
}

func (*libc) wctomb(t *thread, to addr, w uint16) int64 {
	if to == 0 {
		return 0
	}
	text := wide.Append(nil, w)
	return int64(copy(t.Writable(to, uint64(len(text))), text))
}

// toWide converts at most size characters, or only counts if to is null. It also returns where it stopped, or 0 at the end.
func (s *mbState) toWide(t *thread, to framework.Ptr[uint16], from addr, size uint64) (count int64, rest addr) {
	for ; to == 0 || uint64(count) < size; count++ {
		out := to
		if to != 0 {
			out = to.Index(int(count))
		}
		switch n := s.decode(t, out, from, wide.MaxLen); {
		case n < 0:
			return n, from
		case n == 0:
			return count, 0
		default:
			from = from.Add(uint64(n))
		}
	}
	return count, from
}

// toMultibyte is the reverse of toWide. It stores only whole characters.
func toMultibyte(t *thread, to, from addr, size uint64) (count uint64, rest addr) {
	var buffer [wide.MaxLen]byte
	for ; to == 0 || count < size; from = from.Add(sizeOf[uint16]()) {
		w := framework.Ptr[uint16](from).Get(t)
		text := wide.Append(buffer[:0], w)
		if to != 0 {
			if uint64(len(text)) > size-count {
				break
			}
			copy(t.Writable(to.Add(count), uint64(len(text))), text)
		}
		if w == 0 {
			return count, 0
		}
		count += uint64(len(text))
	}
	return count, from
}

func (*libc) mbstowcs(t *thread, to framework.Ptr[uint16], from cString, size uint64) int64 {
	count, _ := new(mbState).toWide(t, to, addr(from), size)
	return count
}

func (*libc) wcstombs(t *thread, to, from addr, size uint64) uint64 {
	count, _ := toMultibyte(t, to, from, size)
	return count
}

func (c *libc) mbsrtowcs(t *thread, to framework.Ptr[uint16], from framework.Ptr[addr], size uint64, p framework.Ptr[mbState]) int64 {
	state := *c.state(t, p)
	count, rest := state.toWide(t, to, from.Get(t), size)
	if to != 0 {
		*c.state(t, p) = state
		from.Set(t, rest)
	}
	return count
}

func (*libc) wcsrtombs(t *thread, to addr, from framework.Ptr[addr], size uint64) uint64 {
	count, rest := toMultibyte(t, to, from.Get(t), size)
	if to != 0 {
		from.Set(t, rest)
	}
	return count
}
