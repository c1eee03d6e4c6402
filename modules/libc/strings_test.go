package libc

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

func TestStrings(t *testing.T) {
	g := newGuest(t)
	g.gives("abc", "strdup", "abc")
	g.gives("ab", "strndup", "abc", 2)
	g.gives("a", "strtok", ", a,,b", ", ")
	g.gives("b", "strtok", nil, ",")
	g.returns(0, "strtok", nil, ",")
	g.returns(0, "strtok", ",,", ",")

	g.gives("Result too large", "strerror", framework.ERANGE)
	g.gives("error_code=0xffffffff", "strerror", -1)
	buffer := g.Alloc(23)
	g.returns(int(framework.ERANGE), "strerror_r", 0, buffer, 22)
	g.returns(0, "strerror_r", framework.ENOENT, buffer, 23)
	g.holds(buffer, "No such file or direct")
}

func TestCheckedFunctions(t *testing.T) {
	g := newGuest(t)
	const invalid, tooSmall = int(framework.EINVAL), int(framework.ERANGE)
	for prefix, holds := range map[string]func(addr, string){"str": g.holds, "wcs": g.holdsWide} {
		buffer := g.Alloc(uint64(len(textFor(prefix, "12345"))))
		g.returns(0, prefix+"cpy_s", buffer, 6, textFor(prefix, "ab"))
		g.returns(0, prefix+"cat_s", buffer, 6, textFor(prefix, "c"))
		g.returns(0, prefix+"ncat_s", buffer, 6, textFor(prefix, "defg"), 2)
		holds(buffer, "abcde")
		g.returns(tooSmall, prefix+"cat_s", buffer, 6, textFor(prefix, "f"))
		holds(buffer, "")
		g.returns(0, prefix+"ncpy_s", buffer, 6, textFor(prefix, "1234567"), 5)
		holds(buffer, "12345")
		g.returns(invalid, prefix+"cpy_s", buffer, 6, nil)
		holds(buffer, "")
		g.returns(invalid, prefix+"cpy_s", buffer, -1, textFor(prefix, ""))
	}
	equal(t, strings.Count(g.Stderr(), "\n"), 6)

	var reported []uint64
	g.returns(0, "set_constraint_handler_s", g.Callback(func(t *thread) { reported = append(reported, t.Arg(2)) }))
	buffer := g.Alloc(4)
	g.returns(0, "memcpy_s", buffer, 4, "abc", 4)
	g.returns(0, "memmove_s", buffer+1, 3, buffer, 2)
	g.holds(buffer, "aab")
	g.returns(tooSmall, "memset_s", buffer, 2, 'x', 3)
	g.holds(buffer, "xxb")
	g.returns(tooSmall, "memcpy_s", buffer, 4, "abcde", 5)
	equal(t, get[uint32](g, buffer), 0)
	equal(t, [2]uint64(reported), [2]uint64{34, 34})
}

func TestMultibyte(t *testing.T) {
	g := newGuest(t)
	g.returns(3, "_Getmbcurmax")
	g.returns(3, "___mb_cur_max")
	g.returns('a', "btowc", 'a')
	g.returns(-1, "wctob", 'é')
	g.returns(2, "mblen", "é", 5)
	g.fails(-1, framework.EILSEQ, "mblen", "😀", 5)

	w, state := g.Alloc(2), g.Copy(make([]byte, 16))
	g.returns(2, "mbtowc", w, "é", 2)
	equal(t, get[uint16](g, w), 'é')
	g.returns(-2, "mbrlen", "\xe2", 1, state)
	g.returns(0, "mbsinit", state)
	g.returns(2, "mbrtowc", w, "\x82\xacx", 3, state)
	equal(t, get[uint16](g, w), '€')
	g.returns(1, "mbsinit", state)
	for _, name := range []string{"wctomb", "wcrtomb"} {
		out := g.Alloc(3)
		g.returns(3, name, out, '€', state)
		equal(t, string(g.Bytes(out, 3)), "€")
	}

	narrow, wide := g.Alloc(7), g.Alloc(8)
	g.returns(3, "mbstowcs", nil, "aé€", 0)
	g.returns(3, "mbstowcs", wide, "aé€", 4)
	g.holdsWide(wide, "aé€")
	g.returns(6, "wcstombs", nil, wide, 0)
	g.returns(6, "wcstombs", narrow, wide, 7)
	g.holds(narrow, "aé€")
	from := moduletest.In(g.Module, wide).Addr()
	g.returns(3, "wcsrtombs", g.Alloc(5), from, 5, state)
	equal(t, get[addr](g, from), wide+4)
	from = moduletest.In(g.Module, narrow).Addr()
	g.returns(2, "mbsrtowcs", g.Alloc(4), from, 2, state)
	g.returns(1, "mbsrtowcs", wide, from, 4, state)
	equal(t, get[addr](g, from), 0)
	g.holdsWide(wide, "€")
}

func TestLocale(t *testing.T) {
	g := newGuest(t)
	g.gives("C", "setlocale", 0, "")
	g.returns(0, "setlocale", 0, "de_DE")
	conventions := g.Call("localeconv").Addr()
	g.holds(get[addr](g, conventions), ".")
	g.holds(get[addr](g, conventions+72), ".")

	// The masks are those that each ctype.h's macros test.
	table, runes := g.Call("_Getpctype").Addr(), get[addr](g, g.Address("_CurrentRuneLocale"))
	equal(t, runes, g.Address("_DefaultRuneLocale"))
	equal(t, get[int32](g, g.Address("__mb_sb_limit")), 256)
	for class, masks := range map[string][2]uint32{
		"space": {0x144, 0x4000}, "alpha": {0x212, 0x100}, "digit": {0x20, 0x400}, "xdigit": {0x1, 0x10000}, "upper": {0x2, 0x8000},
		"lower": {0x10, 0x1000}, "punct": {0x8, 0x2000}, "cntrl": {0xc0, 0x200}, "print": {0x23e, 0x40000}, "blank": {0x404, 0x20000},
	} {
		members := regexp.MustCompile("[[:" + class + ":]]")
		for c := range addr(256) {
			want := members.MatchString(string(rune(c)))
			if uint32(get[uint16](g, table+2*c))&masks[0] != 0 != want || get[uint32](g, runes+64+8*c)&masks[1] != 0 != want {
				t.Errorf("a table has %q in class %s wrongly", rune(c), class)
			}
		}
	}
	lower, upper := g.Call("_Getptolower").Addr(), g.Call("_Getptoupper").Addr()
	equal(t, get[[3]int16](g, lower+2*'@'), [3]int16{'@', 'a', 'b'})
	equal(t, get[[3]int16](g, upper+2*'y'), [3]int16{'Y', 'Z', '{'})
	equal(t, get[int16](g, lower-2), -1)
}

func TestNumbers(t *testing.T) {
	g := newGuest(t)
	end := g.Alloc(8)
	rest := func(name string) {
		t.Helper()
		equal(t, string(g.Bytes(get[addr](g, end), 2)), string(textFor(name, "z")[:2]))
	}
	for name := range strings.FieldsSeq("strtoimax strtoumax _Stoll _Stoul _Stoull wcstol wcstoll wcstoimax wcstoul wcstoull wcstoumax") {
		equal(t, g.Call(name, textFor(name, " -0x100000000z"), end, 0).Int64(), -1<<32)
		rest(name)
	}
	g.fails(-1, framework.ERANGE, "strtoul", "18446744073709551616", nil, 10)
	equal(t, g.Call("atol", "5000000000").Int64(), 5e9)
	equal(t, g.Call("atoll", "-010").Int64(), -10)
	equal(t, g.Call("atof", "1e-3").Float64(), 0.001)
	equal(t, g.Call("strtod", "-1e999", nil).Float64(), math.Inf(-1))
	equal(t, g.Errno(), framework.ERANGE)

	// This calls rcx, and stores the long double that it returns at rdx.
	storeResult := g.Map(memory.Execute, []byte{0x52, 0xff, 0xd1, 0x5a, 0xdb, 0x3a, 0xc3})
	for _, prefix := range []string{"str", "wcs"} {
		text, out, strtold := g.Copy(textFor(prefix, "\t0.1z")), g.Alloc(10), g.Address(prefix+"told")
		equal(t, g.Call(prefix+"tod", text, end).Float64(), 0.1)
		rest(prefix)
		equal(t, g.Call(prefix+"tof", text, nil).Float32(), 0.1)
		g.Do(func(t *thread) { t.Call(storeResult, uint64(text), 0, uint64(out), uint64(strtold)) })
		equal(t, string(g.Bytes(out, 10)), "\xcd\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xfb\x3f")
	}
}

// musl's rand has the same state, of which it returns bits 33 to 63 where the console's returns 32 to 61.
// The other values are glibc's, and Park and Miller's.
func TestRandomNumbers(t *testing.T) {
	g := newGuest(t)
	for range 2 {
		equal(t, g.Call("rand").Int32()>>1, 740882966&(1<<29-1))
		equal(t, g.Call("rand").Int32()>>1, 1616430695&(1<<29-1))
		g.returns(1804289383, "random")
		g.returns(846930886, "random")
		g.Call("srand", 1)
		g.Call("srandom", 1)
	}
	state := moduletest.In[int32](g.Module, 1)
	g.returns(16807, "rand_r", state)
	g.returns(282475249, "rand_r", state)
	g.Call("srand48", 1)
	g.returns(89400484, "lrand48")
	equal(t, g.Call("drand48").Float64(), 0.45449244472862915)
}
