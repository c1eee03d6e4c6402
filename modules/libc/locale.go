package libc

import (
	"math"

	"github.com/caliban-hle/caliban/framework"
)

var localeExports = []export{
	framework.Func2("setlocale", (*libc).setlocale, full),
	framework.Func0("localeconv", func(c *libc, _ *thread) addr { return addressOf(&c.globals.locale.conventions) }, full),
	framework.Func0("_Getpctype", func(c *libc, _ *thread) addr { return addressOf(&c.globals.locale.classes[1]) }, full),
	framework.Func0("_Getptolower", func(c *libc, _ *thread) addr { return addressOf(&c.globals.locale.lower[1]) }, full),
	framework.Func0("_Getptoupper", func(c *libc, _ *thread) addr { return addressOf(&c.globals.locale.upper[1]) }, full),
	variable("_DefaultRuneLocale", func(g *globals) *runeLocale { return &g.locale.runes }),
	variable("_CurrentRuneLocale", func(g *globals) *addr { return &g.locale.currentRunes }),
	variable("__mb_sb_limit", func(g *globals) *int32 { return &g.locale.singleByteLimit }),
}

// localeData is the C locale, the only one that a console has.
type localeData struct {
	// Dinkumware's tables start at EOF.
	classes, lower, upper [1 + 256]int16

	runes           runeLocale
	currentRunes    addr
	singleByteLimit int32

	conventions lconv
	texts       [4][8]byte
}

// characterClasses has the bits of both ctype.h files that titles inline. Dinkumware's are as prosper
// found them in a title; FreeBSD's are from its _ctype.h. A character has the bits of every row that covers it.
var characterClasses = []struct {
	ranges     string // pairs of first and last
	dinkumware int16
	freeBSD    uint64
}{
	{"\x00\x1f\x7f\x7f", 0x080, 0x200}, // control
	{"\t\r", 0x040, 0x4000},            // white space
	{"\t\t", 0x400, 0x2_0000},          // blank
	{"  ", 0x004, 0x2_4000},
	{" ~", 0, 0x4_0000},         // printable
	{"!~", 0, 0x800},            // graphic
	{"!/:@[`{~", 0x008, 0x2000}, // punctuation
	{"09", 0x020, 0x40_0400},
	{"09AFaf", 0x001, 0x1_0000},
	{"AZ", 0x002, 0x8100},
	{"az", 0x010, 0x1100},
}

func (l *localeData) init() {
	for _, class := range characterClasses {
		for r := class.ranges; r != ""; r = r[2:] {
			for c := int(r[0]); c <= int(r[1]); c++ {
				l.classes[1+c] |= class.dinkumware
				l.runes.Types[c] |= class.freeBSD
			}
		}
	}
	for i := range l.lower {
		l.lower[i], l.upper[i] = int16(i-1), int16(i-1)
	}
	for c := int16('A'); c <= 'Z'; c++ {
		l.lower[1+c], l.upper[1+c+'a'-'A'] = c+'a'-'A', c
	}
	for c := range l.runes.Lower {
		l.runes.Lower[c], l.runes.Upper[c] = int32(l.lower[1+c]), int32(l.upper[1+c])
	}
	for value, digit := range "0123456789abcdef" { // digittoint reads the low byte
		l.runes.Types[digit] |= uint64(value)
		l.runes.Types[l.runes.Upper[digit]] |= uint64(value)
	}
	copy(l.runes.Magic[:], "RuneMagi")
	copy(l.runes.Encoding[:], "NONE")
	l.runes.Invalid, l.currentRunes, l.singleByteLimit = 0xfffd, addressOf(&l.runes), int32(len(l.runes.Types))
	l.initConventions()
}

func (l *localeData) initConventions() {
	text := func(slot int, s string) cString {
		copy(l.texts[slot][:], s)
		return cString(addressOf(&l.texts[slot]))
	}
	empty, point := text(0, ""), text(1, ".")
	l.conventions = lconv{
		// The first is the currency symbol on a console. Homebrew, built with FreeBSD's header, takes it for the decimal point.
		Monetary:     [...]cString{point, empty, empty, empty, empty, empty, empty},
		DecimalPoint: point,
		Grouping:     [...]cString{empty, empty, empty, empty},
		False:        text(2, "false"), True: text(3, "true"), No: empty, Yes: empty,
	}
	for i := range l.conventions.Formats {
		l.conventions.Formats[i] = math.MaxInt8
	}
}

func (c *libc) setlocale(t *thread, _ int32, name cString) cString {
	if name != 0 && name.Get(t) != "" && name.Get(t) != "C" {
		return 0
	}
	return c.constant(t, "C")
}
