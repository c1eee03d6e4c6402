package process_test

import (
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/probe"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/framework/process"
)

// spinning starts a thread that spins in guest code until the returned word changes.
func spinning(m *moduletest.Module) (th *moduletest.Thread, word *atomic.Uint64, pending *moduletest.Pending) {
	th, flag := m.NewThread("spinner"), moduletest.In(m, uint64(0))
	word = memory.At[atomic.Uint64](&m.Process.Space().View, flag.Addr())
	pending = th.StartAt(code(probe.Wait), flag, 5)
	for word.Load() != 1 {
		runtime.Gosched()
	}
	return th, word, pending
}

func TestCollectorStopsASpinningGuest(t *testing.T) {
	m := start(t)
	_, word, pending := spinning(m)
	runtime.GC()
	word.Store(2)
	equal(t, "r9", pending.Wait().Uint64(), 5)
}

func TestInterruptRunsGuestCodeOnASpinningThread(t *testing.T) {
	m := start(t)
	th, word, pending := spinning(m)
	m.Process.Threads().Interrupt(th.Guest, func(guest *framework.Thread, r *framework.Registers) {
		equal(t, "thread", guest, th.Guest)
		r.R9 += guest.Call(code(probe.Spin), 100)
		word.Store(2)
	})
	equal(t, "r9", pending.Wait().Uint64(), 605)
}

func TestInterruptedWaitGoesOn(t *testing.T) {
	m := start(t)
	var mu sync.Mutex
	var queue framework.WaitQueue
	wait := m.Callback(func(t *framework.Thread) {
		mu.Lock()
		defer mu.Unlock()
		queue.Wait(t, &mu, "the test", time.Time{})
		t.Return(t.Arg(0))
	})
	add, sum := m.Address("add"), make(chan uint64)
	pending := m.StartAt(wait, 9).Blocked()
	m.Process.Threads().Interrupt(m.Guest, func(t *framework.Thread, r *framework.Registers) { sum <- t.Call(add, r.DI, 1) })
	equal(t, "the interrupt's call", <-sum, 10)
	pending.Blocked()
	mu.Lock()
	equal(t, "woken", queue.WakeOne(), m.Guest)
	mu.Unlock()
	equal(t, "the wait's result", pending.Wait().Uint64(), 9)
}

func TestHandledTrapGoesOn(t *testing.T) {
	m := start(t)
	m.Process.OnTrap = func(_ *framework.Thread, s *process.Snapshot) bool {
		s.Registers.IP += 2
		return true
	}
	equal(t, "result", run(m.Thread, probe.Trap), 7)
}

func TestAPendingX87ExceptionWaitsForTheGuest(t *testing.T) {
	m := start(t)
	const (
		raise  = "\xd9\xee\xd9\xee\xde\xf9"         // fldz; fldz; fdivp: an invalid operation, masked
		unmask = "\x68\x7e\x03\x00\x00\xd9\x2c\x24" // push 0x37e; fldcw [rsp]
		call   = "\xff\xd7"                         // call rdi
		wait   = "\x9b\x58\xc3"                     // fwait; pop rax; ret
	)
	called := false
	callback := m.Callback(func(*framework.Thread) { called = true })
	outcome := m.StartAt(m.Map(memory.Execute, []byte(raise+unmask+call+wait)), callback).Ends()
	equal(t, "the handler ran, and the guest then trapped", called && strings.Contains(outcome.Cause.Error(), "arithmetic error"), true)
}

func TestAnOverrunOfTheStackSparesThreadRecords(t *testing.T) {
	m := start(t)
	const fillUpwards = "\x48\x89\xe7\x6a\xff\x59\xb0\xff\xf3\xaa" // mov rdi, rsp; push -1; pop rcx; mov al, 255; rep stosb
	next := m.NewThread("next")                                    // its record follows the main thread's stack
	outcome := m.StartAt(m.Map(memory.Execute, []byte(fillUpwards))).Ends()
	equal(t, "a crash report", strings.Contains(outcome.Cause.Error(), "cannot write"), true)
	equal(t, "the next thread's TCB", moduletest.Get(m, framework.Ptr[framework.Addr](next.Guest.TCB())), next.Guest.TCB())
}

func TestEndHaltsEveryThread(t *testing.T) {
	m := start(t)
	spinning(m)
	m.NewThread("sleeper").Start("sleep").Blocked()
	states := m.Process.ThreadStates()
	equal(t, "spinner", states[1].String(), `thread 100002 "spinner" is running`)
	equal(t, "sleeper", states[2].Call.String()+": "+states[2].Waiting, "libTest.sleep: the end of a sleep")
	equal(t, "outcome", m.Ends("exit", 7), process.Outcome{Status: 7})
	equal(t, "threads left", len(m.Process.ThreadStates()), 0)
}

var sink atomic.Pointer[[]byte]

//go:noinline
func growStack(depth int) byte {
	var frame [256]byte
	if frame[depth%256] = 1; depth == 0 {
		return 0
	}
	return growStack(depth-1) & frame[3]
}

// TestStress runs 200 threads under continuous collection, the profiler, interrupts and callbacks.
func TestStress(t *testing.T) {
	const threads, spins, calls = 200, 1_000_000, 10_000
	m := start(t)
	if err := pprof.StartCPUProfile(io.Discard); err == nil {
		defer pprof.StopCPUProfile()
	}
	add := m.Address("add")
	busy := m.Callback(func(t *framework.Thread) {
		if t.Arg(0)%1000 == 0 {
			garbage := make([]byte, 16<<10)
			sink.Store(&garbage)
			growStack(100)
			runtime.Gosched()
		}
		t.Return(t.Call(add, t.Arg(0), t.Arg(1)))
	})
	var all []*moduletest.Thread
	for range threads {
		all = append(all, m.NewThread("stress"))
	}
	var stop atomic.Bool
	var interrupts atomic.Int64
	var background sync.WaitGroup
	defer background.Wait()
	defer stop.Store(true)
	background.Go(func() {
		for !stop.Load() {
			runtime.GC()
		}
	})
	interrupt := func(th *framework.Thread, _ *framework.Registers) {
		if interrupts.Add(1); th.Call(code(probe.Spin), 1000) != 6000 || th.Call(add, 1, 2) != 3 {
			t.Error("wrong result in an interrupt")
		}
	}
	background.Go(func() {
		for i := 0; !stop.Load(); i++ {
			m.Process.Threads().Interrupt(all[i%threads].Guest, interrupt)
			runtime.Gosched()
		}
	})
	want := map[*moduletest.Pending]uint64{}
	for _, th := range all {
		want[th.StartAt(code(probe.Spin), spins)] = 6 * spins
		want[th.StartAt(code(probe.Loop), busy, calls, 0)] = calls
		if cpu.X86.HasAVX512F {
			want[th.StartAt(code(probe.SpinAVX512), spins)] = spins
		}
	}
	for pending, result := range want {
		equal(t, "result", pending.Wait().Uint64(), result)
	}
	t.Log(interrupts.Load(), "interrupts")
}

// The holder collects garbage, which needs the thread that is waiting for the page to stop.
func TestHeldPagesWaitForTheirHolder(t *testing.T) {
	m := start(t)
	space := m.Process.Space()
	page, _ := space.Map(memory.Region{Kind: memory.Flexible, Size: memory.PageSize, Prot: memory.Write}, memory.Placement{})
	backing, _ := space.Backing(page, 16)
	defer space.AddHolder(func(memory.Addr) {
		runtime.GC()
		backing[0], backing[15] = 7, 7
	})()
	equal(t, "held", space.Hold(page, memory.PageSize), true)
	m.Call("nativeStore", page, 1)
	equal(t, "the title's byte", backing[0], 1)
	equal(t, "the holder's byte", backing[15], 7)
}

func TestWatchedPagesTakeWritesFromGuestAndGo(t *testing.T) {
	m := start(t)
	space, page := m.Process.Space(), m.Map(memory.Write, nil)
	held := m.Bytes(page, 1)
	for name, write := range map[string]func(){
		"native code":          func() { m.Call("nativeStore", page, 1) },
		"a slice from earlier": func() { held[0] = 2 },
	} {
		since, before := space.Watch(page, 1), held[0]
		write()
		equal(t, name+" changed it", space.Changed(page, 1, since) && held[0] != before, true)
	}
}
