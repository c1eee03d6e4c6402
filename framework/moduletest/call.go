package moduletest

import (
	"errors"
	"math"
	"reflect"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
)

const (
	stackSize = 1 << 20
	// hangLimit turns a call that never returns into a failure that names it.
	hangLimit = time.Minute
	idle      = "the test's next call"
)

// Thread is a guest thread that makes the test's calls, one at a time.
type Thread struct {
	// Guest is the thread as handlers see it.
	Guest *framework.Thread

	m    *Module
	jobs chan func(*framework.Thread)
}

// NewThread starts another thread, for tests of waits and locks.
func (m *Module) NewThread(name string) *Thread {
	m.tb.Helper()
	guest, err := m.Process.Threads().New(framework.ThreadSpec{Name: name, StackSize: stackSize})
	if err != nil {
		m.tb.Fatal(err)
	}
	th := &Thread{Guest: guest, m: m, jobs: make(chan func(*framework.Thread), 64)}
	m.Process.Threads().Start(guest, func(t *framework.Thread) {
		for {
			select {
			case job := <-th.jobs:
				job(t)
			default:
				t.Park(idle, time.Time{})
			}
		}
	})
	return th
}

// Result is what an export returned.
type Result struct{ framework.CallResult }

// Int32 returns an int result.
func (r Result) Int32() int32 { return int32(r.AX) }

// Uint32 returns an int result as error codes are spelt.
func (r Result) Uint32() uint32 { return uint32(r.AX) }

// Int64 returns a long result.
func (r Result) Int64() int64 { return int64(r.AX) }

// Uint64 returns a size or handle.
func (r Result) Uint64() uint64 { return r.AX }

// Addr returns a pointer result.
func (r Result) Addr() framework.Addr { return framework.Addr(r.AX) }

// Float32 returns a float result.
func (r Result) Float32() float32 { return math.Float32frombits(uint32(r.XMM0)) }

// Float64 returns a double result.
func (r Result) Float64() float64 { return math.Float64frombits(r.XMM0) }

// Pending is a call that may not have returned yet.
type Pending struct {
	thread *Thread
	name   string
	result Result
	done   chan struct{}
}

// Call calls an export by name or NID. Arguments are integers, floats and bools of any named type,
// nil for a null pointer, or strings and byte slices, which are copied to the guest.
// The test fails if the run ends instead.
func (th *Thread) Call(export string, args ...any) Result {
	th.m.tb.Helper()
	return th.Start(export, args...).Wait()
}

// Start begins a call without waiting for it.
func (th *Thread) Start(export string, args ...any) *Pending {
	th.m.tb.Helper()
	p := th.StartAt(th.m.Address(export), args...)
	p.name = export
	return p
}

// StartAt is Start for a function's address.
func (th *Thread) StartAt(function framework.Addr, args ...any) *Pending {
	th.m.tb.Helper()
	words, vectors := th.m.encode(args)
	return th.start(function.String(), func(t *framework.Thread) Result { return Result{t.Invoke(function, words, vectors)} })
}

// Do runs f on the thread and waits for it. Benchmarks use it with Address, to loop without the harness.
func (th *Thread) Do(f func(*framework.Thread)) {
	th.m.tb.Helper()
	th.start("the function", func(t *framework.Thread) Result { f(t); return Result{} }).Wait()
}

func (th *Thread) start(name string, job func(*framework.Thread) Result) *Pending {
	p := &Pending{thread: th, name: name, done: make(chan struct{})}
	th.jobs <- func(t *framework.Thread) {
		p.result = job(t)
		close(p.done)
	}
	th.Guest.Unpark()
	return p
}

// Ends makes a call that must end the run, by exit, stop or crash, and returns the outcome.
func (th *Thread) Ends(export string, args ...any) process.Outcome {
	th.m.tb.Helper()
	return th.Start(export, args...).Ends()
}

// Ends is Wait for a call that must end the run.
func (p *Pending) Ends() process.Outcome {
	m := p.thread.m
	m.tb.Helper()
	m.stopExpected = true
	if p.returned() {
		m.tb.Fatalf("%s returned %#x instead of ending the run", p.name, p.result.AX)
	}
	return m.wait()
}

// Errno returns the thread's errno.
func (th *Thread) Errno() framework.Errno { return Get(th.m, th.Guest.Errno()) }

func (p *Pending) returned() bool {
	m := p.thread.m
	m.tb.Helper()
	select {
	case <-p.done:
	case <-m.Process.Done():
	case <-time.After(hangLimit):
		m.tb.Fatalf("%s has not returned: %v", p.name, m.Process.ThreadStates())
	}
	return p.Returned()
}

// Returned reports whether the call has returned.
func (p *Pending) Returned() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the call's result.
func (p *Pending) Wait() Result {
	m := p.thread.m
	m.tb.Helper()
	if !p.returned() {
		m.stopExpected = true
		outcome := m.wait()
		if stop, ok := errors.AsType[*process.Stop](outcome.Cause); ok {
			m.tb.Fatal(stop.Report())
		}
		m.tb.Fatalf("%s ended the run with status %d: %v", p.name, outcome.Status, outcome.Cause)
	}
	return p.result
}

// Blocked waits until the call has parked its thread. The test fails if it returns instead.
func (p *Pending) Blocked() *Pending {
	tb := p.thread.m.tb
	tb.Helper()
	for start := time.Now(); !p.Returned() && time.Since(start) < hangLimit; time.Sleep(100 * time.Microsecond) {
		if what, _ := p.thread.Guest.Waiting(); what != "" && what != idle {
			return p
		}
	}
	tb.Fatalf("%s did not block", p.name)
	return nil
}

func (m *Module) encode(args []any) (words []uint64, vectors [][2]uint64) {
	m.tb.Helper()
	const intRegisters, vectorRegisters = 6, 8
	var stacked []uint64
	for _, arg := range args {
		switch word, float := m.word(arg); {
		case float && len(vectors) < vectorRegisters:
			vectors = append(vectors, [2]uint64{word})
		case !float && len(words) < intRegisters:
			words = append(words, word)
		default:
			stacked = append(stacked, word)
		}
	}
	return append(append(words, make([]uint64, intRegisters-len(words))...), stacked...), vectors
}

func (m *Module) word(arg any) (word uint64, float bool) {
	m.tb.Helper()
	if data, ok := arg.([]byte); ok {
		return uint64(m.Copy(data)), false
	}
	switch v := reflect.ValueOf(arg); {
	case arg == nil:
	case v.Kind() == reflect.String:
		word = uint64(m.Copy(append([]byte(v.String()), 0)))
	case v.Kind() == reflect.Bool:
		if v.Bool() {
			word = 1
		}
	case v.CanInt():
		word = uint64(v.Int())
	case v.CanUint():
		word = v.Uint()
	case v.Kind() == reflect.Float32:
		return uint64(math.Float32bits(float32(v.Float()))), true
	case v.Kind() == reflect.Float64:
		return math.Float64bits(v.Float()), true
	default:
		m.tb.Fatalf("cannot pass a %T: use In for its address", arg)
	}
	return word, false
}
