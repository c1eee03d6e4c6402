package libc

import (
	"fmt"
	"os"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

// recorder returns a maker of callbacks that add their name and first argument to order.
func (g guest) recorder(order *string) func(name string) addr {
	return func(name string) addr {
		return g.Callback(func(t *thread) { *order += fmt.Sprint(name, t.Arg(0), " ") })
	}
}

func TestExitRunsFunctionsInReverse(t *testing.T) {
	g := newGuest(t)
	var order string
	note := g.recorder(&order)
	atexit, late := g.Address("atexit"), note("late")
	g.Call("_init_env", nil)
	g.returns(0, "atexit", note("first"))
	g.returns(0, "atexit", g.Callback(func(t *thread) { t.Call(atexit, uint64(late)) }))
	g.returns(0, "__cxa_atexit", note("module"), 1, 0x1000)
	g.returns(0, "__cxa_atexit", note("other"), 2, 0x2000)
	g.returns(0, "__cxa_thread_atexit", note("thread"), 3)
	g.returns(0, "at_quick_exit", note("quick"))
	g.Call("__cxa_finalize", 0x1000)
	g.Call("catchReturnFromMain", -1)
	equal(t, g.Ends("exit", -1).Status, 255)
	equal(t, order, "module1 thread3 other2 late0 first0 ")
}

func TestOtherExits(t *testing.T) {
	for name, want := range map[string]string{"quick_exit": "quick0 ", "_Exit": ""} {
		t.Run(name, func(t *testing.T) {
			g := newGuest(t)
			var order string
			g.Call("atexit", g.recorder(&order)("normal"))
			g.Call("at_quick_exit", g.recorder(&order)("quick"))
			equal(t, g.Ends(name, 3).Status, 3)
			equal(t, order, want)
		})
	}
}

func TestThreadDestructorsMayUseTheHeap(t *testing.T) {
	g := newGuest(t)
	malloc, free, register, blocks := g.Address("malloc"), g.Address("free"), g.Address("qBS714-Jr3g"), make(chan uint64)
	destructor := g.Callback(func(t *thread) { blocks <- t.Call(malloc, t.Arg(0)) })
	worker, err := g.Process.Threads().New(framework.ThreadSpec{StackSize: 1 << 16})
	if err != nil {
		t.Fatal(err)
	}
	g.Process.Threads().Start(worker, func(t *thread) {
		t.Call(register, uint64(destructor), 100)
		t.Call(free, t.Call(malloc, 100))
	})
	g.returns(128, "malloc_usable_size", <-blocks)
}

func TestCrashesAreReportedAndOutputIsKept(t *testing.T) {
	for _, c := range []struct {
		reason, name string
		args         []any
	}{
		{"aborted", "abort", nil},
		{"pure virtual", "__cxa_pure_virtual", nil},
		{`"x > 0" failed at "a.c:7 in f"`, "__assert", []any{"f", "a.c", 7, "x > 0"}},
		{`"a.c:7 \x1b[2J" failed`, "_Assert", []any{"a.c:7 \x1b[2J"}},
		{"cannot read 0xdead0000", "printf", []any{"%s", moduletest.Unmapped}},
		{"cannot write 0xdead0000", "sscanf", []any{"1", "%d", moduletest.Unmapped}},
		{"cannot write 0xdead000", "memcpy", []any{moduletest.Unmapped, "abc", 3}},
		{"not an open stream", "fclose", []any{nil}},
		{"not an open directory", "readdir", []any{8}},
		{"not an mspace", "sceLibcMspaceMalloc", []any{8, 8}},
		{"bad_alloc", "_Znwm", []any{1 << 50}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGuest(t)
			g.Call("printf", "no newline")
			g.crashes(c.reason, c.name, c.args...)
			equal(t, g.Stdout(), "no newline")
		})
	}
}

func TestGuards(t *testing.T) {
	g := newGuest(t)
	guard := moduletest.In[uint64](g.Module, 0)
	g.returns(1, "__cxa_guard_acquire", guard)
	second := g.NewThread("second")
	waiting := second.Start("__cxa_guard_acquire", guard).Blocked()
	g.Call("__cxa_guard_abort", guard)
	equal(t, waiting.Wait().Int32(), 1)
	waiting = g.Start("__cxa_guard_acquire", guard).Blocked()
	exercised["__cxa_guard_release"] = true
	second.Call("__cxa_guard_release", guard)
	equal(t, waiting.Wait().Int32(), 0)
	equal(t, moduletest.Get(g.Module, guard), 1)

	const once = "_ZSt13_Execute_onceRSt9once_flagPFiPvS1_PS1_ES1_"
	calls, flag := 0, moduletest.In[uint32](g.Module, 0)
	callback := g.Callback(func(t *thread) { calls++; t.Return(t.Arg(1)) })
	g.returns(0, once, flag, callback, 0)
	g.returns(1, once, flag, callback, 1)
	g.returns(1, once, flag, callback, 0)
	equal(t, calls, 2)

	recursive := moduletest.In[uint64](g.Module, 0)
	g.Call("__cxa_guard_acquire", recursive)
	g.crashes("needs its own result", "__cxa_guard_acquire", recursive)
}

func TestEnvironmentIsTheTitlesOwn(t *testing.T) {
	t.Setenv("HOME", "/the/hosts")
	g := newGuest(t)
	g.returns(0, "getenv", "HOME")
	g.returns(0, "setenv", "HOME", "/a", 0)
	old := g.Call("getenv", "HOME").Addr()
	g.returns(0, "setenv", "HOME", "/b", 0)
	g.gives("/a", "getenv", "HOME")
	g.returns(0, "setenv", "HOME", "/c=d", 1)
	g.gives("/c=d", "getenv", "HOME")
	g.holds(old, "/a")
	g.returns(0, "getenv", "HOM")
	equal(t, os.Getenv("HOME"), "/the/hosts")

	entry := g.Copy([]byte("HOME=1\x00"))
	g.returns(0, "putenv", entry)
	g.Bytes(entry, 6)[5] = '2'
	g.gives("2", "getenv", "HOME")
	g.returns(0, "unsetenv", "HOME")
	g.returns(0, "getenv", "HOME")
	g.fails(-1, framework.EINVAL, "setenv", "A=B", "c", 1)
	g.fails(-1, framework.EINVAL, "putenv", "A")
	g.fails(-1, framework.EINVAL, "unsetenv", "")
}
