package process

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/internal/park"
	"github.com/caliban-hle/caliban/framework/memory"
)

const (
	// firstThreadID follows FreeBSD, whose thread ids start above its process ids.
	firstThreadID = 100001
	// recordSize is the room from a thread's TCB up, for its context and for modules' reservations.
	recordSize = 4 * memory.PageSize
	// guardSize is below every stack that we map. It is large so that a big frame cannot step over it.
	guardSize = 64 * memory.PageSize
	// leafRoom is added to every stack that we map: the host's libc may need more than the console's.
	leafRoom = 2 * memory.PageSize
	// initialMXCSR flushes denormals. obSCEne recorded it at a title's entry on a console.
	initialMXCSR = 0x9fc0
	// haltLimit bounds the wait for threads at the end of a run. One may be blocked reading standard input.
	haltLimit = time.Second
)

// TLS describes the static thread-locals that lie below each thread's TCB.
type TLS struct {
	Size uint64
	// Init fills them in for a new thread. The TCB is page-aligned.
	Init func(*framework.Thread) error
	// Release runs when a thread ends.
	Release func(*framework.Thread)
}

// threads is the framework.Threads service.
type threads struct {
	process *Process

	mu       sync.Mutex
	live     map[*framework.Thread]*thread
	created  int32
	reserved uint64
	spare    []threadMemory // of threads that have ended, oldest first
}

func (ts *threads) New(spec framework.ThreadSpec) (*framework.Thread, error) {
	p := ts.process
	t := &thread{process: p, spot: park.NewSpot(), gone: make(chan struct{})}
	tcb, err := t.mapMemory(spec)
	if err != nil {
		return nil, fmt.Errorf("create thread %q: %w", spec.Name, err)
	}
	ts.mu.Lock()
	id := firstThreadID + ts.created
	ts.created++
	ts.mu.Unlock()

	// An interrupt before the first call reads a return address, so there must be stack above the pointer.
	t.Context = gate.NewContext(uint64(tcb), id, t.StackTop-16, initialMXCSR)
	t.public = framework.NewThread(t.Context, &p.space.View, t)
	t.Targets, t.Public, t.Fault, t.Attend = &p.slots.targets, unsafe.Pointer(t.public), t.trapped, t.attend
	t.public.SetName(spec.Name)
	if p.TLS.Init != nil {
		if err := p.TLS.Init(t.public); err != nil {
			ts.release(t.memory)
			return nil, err
		}
	}

	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.live[t.public] = t
	// A thread in guest code keeps its P, so there must be one for each and some to spare for Go's own work.
	if need := len(ts.live) + spareProcs; runtime.GOMAXPROCS(0) < need {
		runtime.GOMAXPROCS(need + need/2)
	}
	return t.public, nil
}

const spareProcs = 4

func (ts *threads) of(t *framework.Thread) *thread {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.live[t]
}

func (ts *threads) snapshot() []*thread {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.SortedFunc(maps.Values(ts.live), func(a, b *thread) int { return cmp.Compare(a.public.ID(), b.public.ID()) })
}

func (ts *threads) Start(t *framework.Thread, body func(*framework.Thread)) { go ts.of(t).main(body) }

// remove forgets a thread that has ended. The run ends with its last thread.
func (ts *threads) remove(t *thread) {
	ts.mu.Lock()
	delete(ts.live, t.public)
	last := len(ts.live) == 0
	ts.mu.Unlock()
	if last {
		ts.process.End(Outcome{})
	}
}

func (ts *threads) Stack(public *framework.Thread) (memory.Addr, uint64) {
	t := ts.of(public)
	if t == nil {
		return 0, 0
	}
	bottom := t.StackBottom + t.slack
	return memory.Addr(bottom), t.StackTop - bottom
}

func (ts *threads) OnExit(public *framework.Thread, f func()) {
	t := ts.of(public)
	t.onExit = append(t.onExit, f)
}

func (ts *threads) Interrupt(public *framework.Thread, f func(*framework.Thread, *framework.Registers)) bool {
	t := ts.of(public)
	return t != nil && t.interrupt(f)
}

func (ts *threads) Reserve(size uint64) (uint64, error) {
	const cacheLine = 64
	ts.mu.Lock()
	defer ts.mu.Unlock()
	offset := memory.RoundUp(ts.reserved, cacheLine)
	if size > recordSize-offset {
		return 0, errors.New("no room is left in the thread record")
	}
	ts.reserved = offset + size
	return offset, nil
}

// halt makes every thread leave guest code for good, once the run has ended.
func (ts *threads) halt() {
	limit := time.After(haltLimit)
	for live := ts.snapshot(); len(live) > 0; live = ts.snapshot() {
		for _, t := range live {
			t.nudge()
		}
		select {
		case <-live[0].gone:
		case <-time.After(nudgeInterval):
		case <-limit:
			return
		}
	}
}
