package libc

import (
	"fmt"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

var exitExports = []export{
	// The constructor has done all that the console's start-up does, and the environment starts empty.
	framework.Proc1("_init_env", func(*libc, *thread, addr) {}, full),
	// Start-up code calls exit next.
	framework.Proc1("catchReturnFromMain", func(*libc, *thread, int32) {}, full),
	variable("Need_sceLibc", one),
	variable("Need_sceLibcInternal", one),

	framework.Func1("atexit", (*libc).atExit, full),
	framework.Func1("at_quick_exit", (*libc).atQuickExit, full),
	framework.Func3("__cxa_atexit", (*libc).cxaAtExit, full),
	framework.Func2("__cxa_thread_atexit", (*libc).atThreadExit, full),
	// The name is KytyPS5's guess.
	framework.Func2("LibcInternalExtCxaThreadAtexit", (*libc).atThreadExit, full).WithNID("qBS714-Jr3g"),
	framework.Proc1("__cxa_finalize", (*libc).finalize, full),
	framework.Proc1("exit", (*libc).exit, full),
	framework.Proc1("quick_exit", (*libc).quickExit, full),
	framework.Proc1("_Exit", (*libc).exitNow, full),

	framework.Proc0("abort", func(_ *libc, t *thread) { t.Crash("the title aborted") }, framework.Partial("no SIGABRT handler runs")),
	framework.Proc0("__cxa_pure_virtual", func(_ *libc, t *thread) { t.Crash("a pure virtual function was called") }, full),
	framework.Proc4("__assert", (*libc).assertBSD, full),
	framework.Proc1("_Assert", (*libc).assert, full),
}

type exitFunction struct {
	code     addr
	argument uint64
	module   addr
}

type exitLists struct {
	mu            sync.Mutex
	normal, quick []exitFunction
}

func (e *exitLists) push(list *[]exitFunction, f exitFunction) int32 {
	e.mu.Lock()
	defer e.mu.Unlock()
	*list = append(*list, f)
	return 0
}

// pop removes the latest function of a module, or of any if that is 0.
func (e *exitLists) pop(list *[]exitFunction, module addr) (exitFunction, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, f := range slices.Backward(*list) {
		if module == 0 || f.module == module {
			*list = slices.Delete(*list, i, i+1)
			return f, true
		}
	}
	return exitFunction{}, false
}

// run takes the functions one at a time, since each may register more or call exit.
func (e *exitLists) run(t *thread, list *[]exitFunction, module addr) {
	for f, ok := e.pop(list, module); ok; f, ok = e.pop(list, module) {
		if f.code != 0 {
			t.Call(f.code, f.argument)
		}
	}
}

func (c *libc) atExit(t *thread, code addr) int32 { return c.cxaAtExit(t, code, 0, 0) }

func (c *libc) atQuickExit(_ *thread, code addr) int32 {
	return c.exits.push(&c.exits.quick, exitFunction{code: code})
}

func (c *libc) cxaAtExit(_ *thread, code addr, argument uint64, module addr) int32 {
	return c.exits.push(&c.exits.normal, exitFunction{code, argument, module})
}

func (c *libc) atThreadExit(t *thread, code addr, argument uint64) int32 {
	list := &c.local.Of(t).destructors
	if len(*list) == 0 {
		c.threads.OnExit(t, func() { c.exits.run(t, list, 0) })
	}
	return c.exits.push(list, exitFunction{code: code, argument: argument})
}

func (c *libc) finalize(t *thread, module addr) { c.exits.run(t, &c.exits.normal, module) }

func (c *libc) exit(t *thread, status int32) {
	c.exits.run(t, &c.local.Of(t).destructors, 0)
	c.finalize(t, 0)
	c.exitNow(t, status)
}

func (c *libc) quickExit(t *thread, status int32) {
	c.exits.run(t, &c.exits.quick, 0)
	c.exitNow(t, status)
}

// exitNow leaves the streams to Close.
func (*libc) exitNow(t *thread, status int32) { t.ExitProcess(int(uint8(status))) }

func (*libc) assertBSD(t *thread, function, source cString, line int32, expression cString) {
	where := fmt.Sprintf("%s:%d", source.Get(t), line)
	if function != 0 {
		where += " in " + function.Get(t)
	}
	t.Crash("the assertion %q failed at %q", expression.Get(t), where)
}

// assert is Dinkumware's, whose message holds the place and the expression.
func (*libc) assert(t *thread, message cString) { t.Crash("the assertion %q failed", message.Get(t)) }
