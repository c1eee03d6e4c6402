package process_test

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/probe"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

func TestArgumentsInRegistersAndOnTheStack(t *testing.T) {
	m := start(t)
	// The upper bits of narrow arguments are the caller's garbage.
	got := m.Call("mixed", 0x7700ff, float32(1.5), 0x990003, 0x100, -5, 6.25, 7, 8, -9, 10.5, 0x50b, 12, 13, 14)
	equal(t, "arguments", current.said, "-1 1.5 3 false -5 6.25 7 8 -9 10.5 11 12 13 14")
	equal(t, "result", got.Int32(), math.MinInt32)
	equal(t, "floats", m.Call("floats", 1., 2., 3., 4., 5., 6., 7., 8., 9., float32(10)).Float32(), 385)
	equal(t, "pairs", run(m.Thread, probe.Pairs, uint64(m.Address("pair"))), 12034)
}

func TestArgumentsInRegistersAlone(t *testing.T) {
	m := start(t)
	got := m.Call("registers", 0x7700ff, float32(1.5), 0x990003, 0x100, 5.25, 0x8_ffff_fffa, 7, -8, 9.5)
	equal(t, "arguments", current.said, "-1 1.5 3 false 5.25 -6 7 -8 9.5 255")
	equal(t, "the result, zero-extended", got.Uint64(), 0xfffe)
}

func TestVariadicArguments(t *testing.T) {
	m := start(t)
	m.Call("variadic", "ifififififffiffi", 1, .1, 2, .2, 3, .3, 4, .4, 5, .5, .6, .7, 6, .8, .9, 7)
	equal(t, "arguments", current.said, "1 0.1 2 0.2 3 0.3 4 0.4 5 0.5 0.6 0.7 6 0.8 0.9 7 ")
}

func TestDataExportHasOneAddress(t *testing.T) {
	m := start(t)
	moduletest.Set(m, framework.Ptr[uint64](m.Address("counter")), 5)
	equal(t, "counter", m.Call("load", m.Address("counter")).Uint64(), 5)
}

func TestFastPathSeesItsThreadAndHandsOver(t *testing.T) {
	m := start(t)
	equal(t, "native", m.Call("halve", 10).Int64(), 5)
	equal(t, "errno", framework.ThreadID(m.Errno()), m.Guest.ID())
	equal(t, "Go", m.Call("halve", 11).Int64(), -11)
	equal(t, "TCB", framework.Addr(run(m.Thread, probe.TCB)), m.Guest.TCB())
}

var smallest = math.SmallestNonzeroFloat64

func TestFloatingPointControlStaysOnItsSide(t *testing.T) {
	const flushAndTruncate, singlePrecision = 0xffc0, 0x007f
	m := start(t)
	var doubled, third float64
	handler := m.Callback(func(*framework.Thread) {
		runtime.Gosched()
		doubled, third = smallest*2, (smallest+1)/10
	})
	equal(t, "the guest's words", run(m.Thread, probe.ControlWords, uint64(handler), flushAndTruncate, singlePrecision), singlePrecision<<32|flushAndTruncate)
	equal(t, "a denormal in Go", math.Float64bits(doubled), 2)
	equal(t, "rounding in Go", third, 0.1)
}

func TestCallsNest(t *testing.T) {
	m := start(t)
	var factorial framework.Addr
	factorial = m.Callback(func(t *framework.Thread) {
		if t.Arg(0) == 0 {
			runtime.GC()
			t.Return(0)
			return
		}
		below := t.Call(factorial, t.Arg(0)-1)
		t.Return(below + t.Arg(0)) // read after the call, which must have kept it
	})
	m.Do(func(th *framework.Thread) { equal(t, "sum", th.Call(factorial, 1000), 500500) })
}

func TestLongjmpLeavesHandlers(t *testing.T) {
	m := start(t)
	var entered, left, returned, deepest int
	inner := m.Callback(func(t *framework.Thread) { t.Call(framework.Addr(t.Arg(0))); returned++ })
	outer := m.Callback(func(t *framework.Thread) {
		entered++
		deepest = max(deepest, entered-left)
		defer func() { left++ }()
		t.Call(inner, t.Arg(0))
		returned++
	})
	equal(t, "jumps", run(m.Thread, probe.Longjmp, uint64(outer), 1000), 1000)
	equal(t, "handlers left", left, 1000)
	equal(t, "handlers alive at once", deepest, 1)
	equal(t, "handlers that went on", returned, 0)
}

func TestThreadExitsThroughNestedCalls(t *testing.T) {
	m := start(t)
	threads, order := m.Process.Threads(), make(chan string, 3)
	exit := m.Callback(func(t *framework.Thread) { t.Exit() })
	worker, err := threads.New(framework.ThreadSpec{StackSize: 1 << 16})
	if err != nil {
		t.Fatal(err)
	}
	threads.Start(worker, func(t *framework.Thread) {
		threads.OnExit(t, func() { order <- "hook"; close(order) })
		defer func() { order <- "deferred" }()
		t.Call(code(probe.Loop), uint64(exit), 1, 0)
		order <- "returned"
	})
	var got []string
	for step := range order {
		got = append(got, step)
	}
	equal(t, "steps", strings.Join(got, " "), "deferred hook")
}

func TestJumpIsATailCall(t *testing.T) {
	m := start(t)
	add := m.Address("add")
	plusTen := m.Callback(func(t *framework.Thread) { t.Jump(add, t.Arg(0), 10) })
	equal(t, "sum", run(m.Thread, probe.Loop, uint64(plusTen), 5, 0), 50)
}

func TestCallAllocatesNothing(t *testing.T) {
	m := start(t)
	add := uint64(m.Address("add"))
	m.Do(func(th *framework.Thread) {
		args := []uint64{add, 1000, 0}
		equal(t, "allocations", testing.AllocsPerRun(10, func() { th.Call(code(probe.Loop), args...) }), 0)
	})
}

// BenchmarkCall times one call from native code by each route, against a cgo callback and a plain call.
func BenchmarkCall(b *testing.B) {
	baselines := map[string]float64{}
	report := func(b *testing.B, name string, sum uint64) {
		if sum != uint64(b.N) {
			b.Fatal("wrong sum")
		}
		each := float64(b.Elapsed()) / float64(b.N)
		if name == "cgo" || name == "plain" {
			baselines[name] = each
			return
		}
		for name, baseline := range baselines {
			b.ReportMetric(each/baseline, "x-"+name)
		}
	}
	b.Run("cgo", func(b *testing.B) { report(b, "cgo", probe.CgoLoop(uint64(b.N))) })
	for _, route := range []struct {
		name, export string
		mxcsr        uint64
	}{{"plain", "", 0}, {"leaf", "nativeAdd", 0}, {"go", "add", 0}, {"go-ieee", "add", 0x1f80}} {
		b.Run(route.name, func(b *testing.B) {
			m, function := start(b), code(probe.Add)
			if route.export != "" {
				function = m.Address(route.export)
			}
			b.ReportAllocs()
			b.ResetTimer()
			report(b, route.name, run(m.Thread, probe.Loop, uint64(function), uint64(b.N), route.mxcsr))
		})
	}
}
