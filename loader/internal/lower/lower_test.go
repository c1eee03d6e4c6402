package lower

import (
	"bytes"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/memory"
)

// The routines themselves run in package link's tests. Only a host without the instructions traps on
// them, so these tests play that part.

// generate maps code where a title's own first mapping goes.
func generate(t *testing.T, code string) (*Lowerer, memory.Addr) {
	t.Helper()
	space, err := memory.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { space.Close() })
	at, err := space.Map(memory.Region{Size: memory.PageSize, Kind: memory.Flexible, Prot: memory.Execute}, memory.Placement{})
	if err != nil {
		t.Fatal(err)
	}
	l := New(space, All)
	l.write(at, []byte(code))
	return l, at
}

// returnsTo returns where the trampoline at an address ends up.
func returnsTo(t *testing.T, l *Lowerer, trampoline memory.Addr) memory.Addr {
	t.Helper()
	code, _ := l.space.Readable(trampoline, trampolineSize)
	_, target, ok := bytes.Cut(code, []byte("\xff\x25\x00\x00\x00\x00"))
	if !ok || len(target) < 8 || !l.space.Executable(trampoline) {
		t.Fatalf("no trampoline at %v", trampoline)
	}
	return memory.Addr(le.Uint64(target))
}

func TestHotSitesBecomeJumps(t *testing.T) {
	for name, instructions := range map[string][]string{
		"long":        {"\x66\x0f\x78\xc0\x01\x01"},
		"indexed":     {"\x65\x67\x47\x0f\x3a\xcc\x8c\x04\x00\x01\x00\x00\x03"},
		"from stack":  {"\x65\x67\x0f\x3a\xcc\x84\x24\x00\x01\x00\x00\x03"},
		"short twice": {"\x66\x0f\x79\xc1", "\x66\x0f\x79\xc1"},
		"shortest":    {"\x0f\x01\xfc"},
	} {
		t.Run(name, func(t *testing.T) {
			l, at := generate(t, strings.Join(instructions, "")+"\xc3\xcc")
			for range hot - 1 {
				if next, ok := l.Trap(at); !ok || returnsTo(t, l, next) != at.Add(uint64(len(instructions[0]))) || l.code(at)[0] == jump {
					t.Fatalf("a cold trap gave %v, %v", next, ok)
				}
			}
			for range 2 { // the second stands for a thread that trapped at the same time
				if next, ok := l.Trap(at); !ok || next != at {
					t.Fatalf("a hot trap gave %v, %v", next, ok)
				}
			}
			for _, instruction := range instructions {
				code := l.code(at)
				target := at + jumpSize + memory.Addr(int32(le.Uint32(code[1:])))
				if at = at.Add(uint64(len(instruction))); code[0] != jump || returnsTo(t, l, target) != at {
					t.Errorf("% x does not lead to %v", code, at)
				}
			}
			if l.code(at)[0] != 0xc3 {
				t.Error("the next instruction changed")
			}
		})
	}
}

func TestOtherTrapsAreDeclined(t *testing.T) {
	l, at := generate(t, "\xf2\x0f\x2b\x00")
	if next, ok := l.Trap(at); !ok || next != at || !bytes.HasPrefix(l.code(at), []byte("\xf2\x0f\x11\x00")) {
		t.Errorf("MOVNTSD became % x", l.code(at))
	}
	l.write(at, []byte("\x0f\x0b"))
	for _, addr := range []memory.Addr{at, at + memory.PageSize - 1, 0} {
		if _, ok := l.Trap(addr); ok {
			t.Errorf("took the trap at %v", addr)
		}
	}
}
