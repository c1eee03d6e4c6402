package libc

import (
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

var onceExports = []export{
	framework.Func1("__cxa_guard_acquire", (*libc).acquireGuard, full),
	framework.Proc1("__cxa_guard_release", (*libc).releaseGuard, full),
	framework.Proc1("__cxa_guard_abort", (*libc).abortGuard, full),
	framework.Func3("_ZSt13_Execute_onceRSt9once_flagPFiPvS1_PS1_ES1_", (*libc).executeOnce, full),
}

// A guard's first byte says that its initialiser has run (Itanium C++ ABI, 3.3.3). So does a once_flag's.
type guard = framework.Ptr[uint8]

// onceTable has the initialisers that are running.
type onceTable struct {
	mu      sync.Mutex
	running map[guard]framework.ThreadID
	waiters framework.WaitQueue
}

// acquireGuard reports whether the caller must run the initialiser.
func (c *libc) acquireGuard(t *thread, g guard) bool {
	o := &c.once
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.running[g] != 0 {
		if o.running[g] == t.ID() {
			t.Crash("the initialiser guarded by %v needs its own result", g.Addr())
		}
		o.waiters.Wait(t, &o.mu, "another thread's initialiser", time.Time{})
	}
	if g.Get(t) != 0 {
		return false
	}
	if o.running == nil {
		o.running = map[guard]framework.ThreadID{}
	}
	o.running[g] = t.ID()
	return true
}

func (c *libc) releaseGuard(t *thread, g guard) {
	g.Set(t, 1)
	c.abortGuard(t, g)
}

func (c *libc) abortGuard(_ *thread, g guard) {
	o := &c.once
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.running, g)
	o.waiters.WakeAll()
}

// executeOnce is behind std::call_once. The callback and the call return nonzero for success.
func (c *libc) executeOnce(t *thread, flag guard, callback addr, argument uint64) bool {
	if flag.Get(t) != 0 || !c.acquireGuard(t, flag) {
		return true
	}
	defer c.abortGuard(t, flag)
	if int32(t.Call(callback, uint64(flag), argument, uint64(addressOf(&c.globals.onceContext)))) == 0 {
		return false
	}
	flag.Set(t, 1)
	return true
}
