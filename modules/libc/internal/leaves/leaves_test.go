package leaves_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/modules/libc/internal/caller"
	"github.com/caliban-hle/caliban/modules/libc/internal/leaves"
)

var all, untested = maps.Collect(leaves.All()), maps.Collect(leaves.All())

func TestMain(m *testing.M) {
	status := m.Run()
	if status == 0 && flag.Lookup("test.run").Value.String() == "" && len(untested) > 0 {
		fmt.Println("FAIL: no test calls", slices.Sorted(maps.Keys(untested)))
		status = 1
	}
	os.Exit(status)
}

func leaf(name string) unsafe.Pointer {
	if all[name] == nil {
		panic("no leaf " + name)
	}
	if err := moduletest.Record(nid.Of(name)); err != nil {
		panic(err)
	}
	delete(untested, name)
	return all[name]
}

func call(name string, args ...uint64) uint64 {
	result, _ := caller.Words(leaf(name), args...)
	return result
}

// encode terminates s and spells it in characters of unit bytes. A ~ stands for a terminator.
func encode(s string, unit int) (data []byte) {
	for _, c := range strings.ReplaceAll(s, "~", "\x00") + "\x00" {
		data = append(data, binary.LittleEndian.AppendUint16(nil, uint16(c))[:unit]...)
	}
	return data
}

// offset is a result that points that many characters into the first argument.
type offset int

const null offset = -1

func TestStrings(t *testing.T) {
	for _, c := range []struct {
		names string
		args  []any
		want  any    // int or offset
		after string // the first argument afterwards, if it changes
	}{
		{"memcpy memmove wmemcpy wmemmove", []any{"....", "a~c", 3}, offset(0), "a~c."},
		{"bcopy", []any{"abc", "....", 3}, nil, ""},
		{"memset wmemset", []any{"....", 'x', 3}, offset(0), "xxx."},
		{"bzero", []any{"....", 2}, nil, "~~.."},
		{"memchr wmemchr", []any{"a~cc", 'c', 4}, offset(2), ""},
		{"memchr wmemchr memrchr", []any{"abc", 'c', 2}, null, ""},
		{"memrchr", []any{"a~cc", 'c', 4}, offset(3), ""},
		{"memcmp bcmp wmemcmp", []any{"a~b", "a~c", 3}, -1, ""},
		{"strlen wcslen", []any{"abc~d"}, 3, ""},
		{"strnlen strnlen_s wcsnlen_s", []any{"abc", 2}, 2, ""},
		{"strnlen_s wcsnlen_s", []any{0, 2}, 0, ""},
		{"strcpy wcscpy", []any{"....", "ab"}, offset(0), "ab~."},
		{"stpcpy", []any{"....", "ab"}, offset(2), "ab~."},
		{"strncpy wcsncpy", []any{".....", "ab", 4}, offset(0), "ab~~."},
		{"strncpy wcsncpy", []any{"...", "abc", 2}, offset(0), "ab."},
		{"strlcpy", []any{"....", "abcde", 3}, 5, "ab~."},
		{"strxfrm wcsxfrm", []any{"....", "ab", 3}, 2, "ab~."},
		{"strcat wcscat", []any{"a~...", "bc"}, offset(0), "abc~."},
		{"strncat wcsncat", []any{"a~...", "bcd", 2}, offset(0), "abc~."},
		{"strlcat", []any{"a~...", "bcd", 3}, 4, "ab~.."},
		{"strlcat", []any{"abc", "de", 2}, 4, ""},
		{"strcmp strcoll wcscmp wcscoll", []any{"abd", "abc"}, 1, ""},
		{"strcmp wcscmp strcasecmp", []any{"ab~c", "ab~d"}, 0, ""},
		{"strncmp wcsncmp strncasecmp", []any{"abd", "abc", 2}, 0, ""},
		{"strncmp wcsncmp strncasecmp", []any{"abd", "abc", 3}, 1, ""},
		{"strcasecmp", []any{"aB_", "AbA"}, '_' - int('a'), ""},
		{"strchr index wcschr", []any{"abb", 'b'}, offset(1), ""},
		{"strrchr rindex wcsrchr", []any{"abb", 'b'}, offset(2), ""},
		{"strchr strrchr wcschr wcsrchr", []any{"ab", 0}, offset(2), ""},
		{"strchr strrchr wcschr wcsrchr", []any{"ab~c", 'c'}, null, ""},
		{"strstr wcsstr strnstr", []any{"aabab", "ab", 3}, offset(1), ""},
		{"strstr wcsstr strnstr", []any{"aba", "", 3}, offset(0), ""},
		{"strstr wcsstr strnstr strpbrk wcspbrk", []any{"ab~cd", "cd", 5}, null, ""},
		{"strspn wcsspn", []any{"abac", "ba"}, 3, ""},
		{"strcspn wcscspn", []any{"abc", "dc"}, 2, ""},
		{"strpbrk wcspbrk", []any{"abc", "dc"}, offset(2), ""},
		{"strtok_r wcstok", []any{",,a,b", ",", "........"}, offset(2), ",,a~b"},
		{"strtok_r wcstok", []any{",,", ",", "........"}, null, ""},
	} {
		for name := range strings.FieldsSeq(c.names) {
			unit := 1
			if name[0] == 'w' {
				unit = 2
			}
			var args []uint64
			var buffers [][]byte
			for _, arg := range c.args {
				switch arg := arg.(type) {
				case string:
					data, addr := caller.Copy(encode(arg, unit))
					args, buffers = append(args, addr), append(buffers, data)
				case int:
					args = append(args, uint64(arg))
				case rune:
					args = append(args, uint64(arg))
				}
			}
			result := call(name, args...)
			var got any
			switch c.want.(type) {
			case int:
				got = int(int32(result))
			case offset:
				got = max(offset(int(result-args[0])/unit), null)
			}
			if got != c.want || c.after != "" && !bytes.Equal(buffers[0], encode(c.after, unit)) {
				t.Errorf("%s%q = %v, leaving %q; want %v, %q", name, c.args, got, buffers, c.want, c.after)
			}
			if name == "bcopy" && string(buffers[1]) != "abc.\x00" {
				t.Errorf("bcopy left %q", buffers[1])
			}
		}
	}

	text, addr := caller.Copy(encode("a,b", 1))
	cursor, at := caller.Copy(binary.LittleEndian.AppendUint64(nil, addr))
	if token := call("strsep", at, addr+1); token != addr || text[1] != 0 || binary.LittleEndian.Uint64(cursor) != addr+2 {
		t.Errorf("strsep left %q", text)
	}
}

func TestComparisonsGiveTheDifferenceAtEveryLength(t *testing.T) {
	a, first := caller.Copy(bytes.Repeat([]byte{1}, 101))
	b, second := caller.Copy(a)
	a[100], b[100] = 0, 0
	for at := range 100 {
		a[at] = 0x80
		for n := range 101 {
			want := int32(0x7f * min(max(n-at, 0), 1))
			for _, name := range []string{"memcmp", "strncmp"} {
				if got := int32(call(name, first, second, uint64(n))); got != want {
					t.Fatalf("%s of %d bytes that differ at %d = %d, want %d", name, n, at, got, want)
				}
			}
		}
		a[at] = 1
	}
}

func TestCharacterClasses(t *testing.T) {
	for class := range strings.FieldsSeq("upper lower digit print graph cntrl blank space alpha alnum punct xdigit") {
		members := regexp.MustCompile("[[:" + class + ":]]")
		for c := rune(-1); c < 0x180; c++ {
			for _, name := range []string{"is" + class, "isw" + class} {
				if got := int32(call(name, uint64(c))) != 0; got != members.MatchString(string(c)) {
					t.Errorf("%s(%d) = %t", name, c, got)
				}
			}
		}
	}
	for name, want := range map[string]string{"tolower": "@az[az\xc0", "towlower": "@az[az\xc0", "toupper": "@AZ[AZ\xc0", "towupper": "@AZ[AZ\xc0"} {
		for i, c := range []byte("@AZ[az\xc0") {
			if got := int32(call(name, uint64(c))); got != int32(want[i]) {
				t.Errorf("%s(%q) = %q", name, c, got)
			}
		}
	}
}

func TestSortAndSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	_, seed := caller.Copy(make([]byte, 4))
	for range 300 {
		n, size, keys := r.IntN(1<<r.IntN(12)), 1+r.IntN(13), 1+r.IntN(255)
		want := make([][]byte, n)
		for i := range want {
			want[i] = append([]byte{byte(r.IntN(keys))}, bytes.Repeat([]byte{byte(i)}, size-1)...)
		}
		guard := bytes.Repeat([]byte{0xff}, 16)
		data, addr := caller.Copy(slices.Concat(guard, slices.Concat(want...), guard))
		addr += 16
		got := slices.Collect(slices.Chunk(data[16:len(data)-16], size))
		byKey := func(a, b []byte) int { return int(a[0]) - int(b[0]) }
		slices.SortStableFunc(want, byKey)

		call("qsort", addr, uint64(n), uint64(size), caller.CompareFirstByte)
		if !slices.IsSortedFunc(got, byKey) || n <= 32 && !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("%d elements of %d bytes are out of order", n, size)
		}
		if n > 0 {
			found := call("bsearch", addr+uint64(n/3*size), addr, uint64(n), uint64(size), caller.CompareFirstByte)
			if found == 0 || data[16+found-addr] != got[n/3][0] || call("bsearch", addr-1, addr, uint64(n), uint64(size), caller.CompareFirstByte) != 0 {
				t.Fatalf("bsearch among %d elements failed", n)
			}
		}

		call("qsort_s", addr, uint64(n), uint64(size), caller.CompareWildly, seed)
		slices.SortFunc(got, bytes.Compare)
		slices.SortFunc(want, bytes.Compare)
		if !slices.EqualFunc(got, want, bytes.Equal) || !bytes.HasPrefix(data, guard) || !bytes.HasSuffix(data, guard) {
			t.Fatalf("a wild comparator lost some of %d elements of %d bytes", n, size)
		}
	}
}

func TestJumps(t *testing.T) {
	for _, prefix := range []string{"", "_", "sig"} {
		for value, want := range map[int]int{0: 1, 1: 1, -7: -7} {
			if got := caller.Jump(leaf(prefix+"setjmp"), leaf(prefix+"longjmp"), value); got != want {
				t.Errorf("%ssetjmp returned %d after a jump with %d", prefix, got, value)
			}
		}
	}
}
