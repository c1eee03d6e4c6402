package libc

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/modules/libc/internal/leaves"
	_ "github.com/caliban-hle/caliban/modules/libkernel" // for framework.Files
)

var exercised = map[string]bool{}

// TestMain fails if no test used some export. Package leaves has the same check for its own.
func TestMain(m *testing.M) {
	status := m.Run()
	for name := range leaves.All() {
		exercised[name] = true
	}
	for _, entry := range framework.FindLibrary("libc").Entries() {
		if status == 0 && flag.Lookup("test.run").Value.String() == "" && !exercised[entry.Name] && !exercised[entry.NID.String()] {
			fmt.Println("FAIL: no test uses", entry.Name)
			defer os.Exit(1)
		}
	}
}

// guest is the harness, with a record of what is called.
type guest struct {
	*moduletest.Module
	t testing.TB
}

func newGuest(t testing.TB, options ...moduletest.Option) guest {
	return guest{moduletest.New(t, "libSceLibcInternal", options...), t}
}

func (g guest) Address(name string) addr {
	g.t.Helper()
	exercised[name] = true
	return g.Module.Address(name)
}

func (g guest) Call(name string, args ...any) moduletest.Result {
	g.t.Helper()
	exercised[name] = true
	return g.Module.Call(name, args...)
}

func (g guest) Ends(name string, args ...any) process.Outcome {
	g.t.Helper()
	exercised[name] = true
	return g.Module.Ends(name, args...)
}

// returns checks the low 32 bits of a result.
func (g guest) returns(want int, name string, args ...any) {
	g.t.Helper()
	if got := g.Call(name, args...).Int32(); got != int32(want) {
		g.t.Errorf("%s%v = %d, want %d", name, args, got, int32(want))
	}
}

func (g guest) fails(want int, errno framework.Errno, name string, args ...any) {
	g.t.Helper()
	moduletest.Set(g.Module, g.Guest.Errno(), 0)
	if g.returns(want, name, args...); g.Errno() != errno {
		g.t.Errorf("%s%v set errno to %v, want %v", name, args, g.Errno(), errno)
	}
}

// gives checks a result that is a string.
func (g guest) gives(want, name string, args ...any) {
	g.t.Helper()
	g.holds(g.Call(name, args...).Addr(), want)
}

func (g guest) holds(a addr, want string) {
	g.t.Helper()
	equal(g.t, g.Text(a), want)
}

func (g guest) holdsWide(a addr, want string) {
	g.t.Helper()
	expected := wideBytes(want)
	equal(g.t, string(g.Bytes(a, uint64(len(expected)))), string(expected))
}

func (g guest) crashes(reason, name string, args ...any) {
	g.t.Helper()
	outcome := g.Ends(name, args...)
	if message := fmt.Sprint(outcome.Cause); outcome.Status != process.StatusStopped || !strings.Contains(message, reason) || strings.Contains(message, "a bug") {
		g.t.Errorf("%s%v ended with status %d and %q; want %q", name, args, outcome.Status, message, reason)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func get[T any](g guest, a addr) T { return moduletest.Get(g.Module, framework.Ptr[T](a)) }

func wideBytes(s string) []byte {
	units := append(utf16.Encode([]rune(s)), 0)
	return unsafe.Slice((*byte)(unsafe.Pointer(&units[0])), 2*len(units))
}

// vaList returns a va_list whose registers are used up, so that all of the words are on the stack.
func (g guest) vaList(words ...uint64) framework.Ptr[framework.VaList] {
	return moduletest.In(g.Module, framework.VaList{IntOffset: 48, VectorOffset: 176, Stack: moduletest.In(g.Module, words...)})
}

// The sizes and offsets are clang's for x86_64-sie-ps5 with the headers of ps5-payload-dev/sdk, and AnyPS5's for the rest.
func TestLayouts(t *testing.T) {
	equal(t, sizeOf[fileRecord](), 312)
	equal(t, unsafe.Offsetof(fileRecord{}.Flags), 16)
	equal(t, sizeOf[dirent](), 264)
	equal(t, sizeOf[longTm](), 56)
	equal(t, unsafe.Offsetof(runeLocale{}.Types), 64)
	equal(t, sizeOf[runeLocale](), 4224)
	equal(t, unsafe.Sizeof(longTm{}.Tm), 36)
	equal(t, sizeOf[lconv](), 0x90)
	equal(t, sizeOf[managedSize](), 0x28)
}
