package process_test

import (
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

func TestThreadMemoryIsUsedAgain(t *testing.T) {
	p := start(t).Process
	threads, space := p.Threads(), p.Space()
	offset, _ := threads.Reserve(8)
	// live runs a thread to its end, and returns where its stack was.
	live := func(name string, body func(stack memory.Addr)) memory.Addr {
		before := len(p.ThreadStates())
		guest, err := threads.New(framework.ThreadSpec{Name: name, StackSize: 64 << 10})
		if err != nil {
			t.Fatal(err)
		}
		stack, _ := threads.Stack(guest)
		word := memory.At[uint64](&space.View, guest.TCB().Add(offset))
		if r, _ := space.Next(stack); *word != 0 || r.Name != name || r.Prot != memory.Read|memory.Write {
			t.Errorf("%s starts with %#x in its record, on %+v", name, *word, r)
		}
		*word = 1
		threads.Start(guest, func(*framework.Thread) { body(stack) })
		for len(p.ThreadStates()) > before {
			time.Sleep(time.Millisecond)
		}
		return stack
	}
	var left byte
	first := live("first", func(stack memory.Addr) { memory.Store(&space.View, stack, byte(7)) })
	second := live("second", func(stack memory.Addr) {
		left, _ = memory.Load[byte](&space.View, stack)
		_ = space.Protect(stack, memory.PageSize, memory.Read)
	})
	if first != second || left != 7 {
		t.Errorf("the stack at %v was not used again: the next was at %v, and held %d", first, second, left)
	}
	live("third", func(memory.Addr) {})
}
