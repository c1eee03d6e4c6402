package libc

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
)

var randomExports = []export{
	framework.Func0("rand", (*libc).rand, full),
	framework.Proc1("srand", func(c *libc, _ *thread, seed uint32) { c.random.rand.Store(uint64(seed)) }, full),
	framework.Func1("rand_r", (*libc).randWith, full),
	framework.Func0("random", func(c *libc, _ *thread) int64 { return c.random.additive.next() }, full),
	framework.Proc1("srandom", func(c *libc, _ *thread, seed int32) { c.random.additive.seed(seed) }, full),
	framework.Func0("lrand48", func(c *libc, _ *thread) uint64 { return c.random.next48() >> 17 }, full),
	framework.Func0("drand48", func(c *libc, _ *thread) float64 { return float64(c.random.next48()) / (1 << 48) }, full),
	framework.Proc1("srand48", func(c *libc, _ *thread, seed uint32) { c.random.seed48(seed) }, full),
}

// generators has the states. The first two are unlocked, as on a console: threads that race may draw the same number.
type generators struct {
	rand, rand48 atomic.Uint64
	additive     additive
}

func (g *generators) init() {
	g.rand.Store(1)
	g.seed48(0x1234abcd)
	g.additive.seed(1)
}

// rand is the generator of the libc.prx that titles ship, as AnyPS5 describes it. RAND_MAX is 2^30 - 1.
func (c *libc) rand(*thread) int32 {
	state := c.random.rand.Load()*0x5851f42d4c957f2d + 1
	c.random.rand.Store(state)
	return int32(state>>32) & (1<<30 - 1)
}

// minimalStandard is Park and Miller's generator. FreeBSD steps from a stand-in for 0, which would stay 0.
func minimalStandard(state int32) int32 {
	if state == 0 {
		state = 123459876
	}
	return int32((int64(state)*16807%math.MaxInt32 + math.MaxInt32) % math.MaxInt32)
}

func (*libc) randWith(t *thread, state framework.Ptr[int32]) int32 {
	next := minimalStandard(state.Get(t))
	state.Set(t, next)
	return next
}

func (g *generators) seed48(seed uint32) { g.rand48.Store(uint64(seed)<<16 | 0x330e) }

// next48 steps the generator that POSIX lays down for drand48.
func (g *generators) next48() uint64 {
	state := (g.rand48.Load()*0x5deece66d + 0xb) & (1<<48 - 1)
	g.rand48.Store(state)
	return state
}

// additive is BSD's random: each word is the sum of those 3 and 31 before it.
type additive struct {
	mu    sync.Mutex
	words [31]int32
	rear  int
}

func (a *additive) seed(seed int32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.words {
		a.words[i], seed = seed, minimalStandard(seed)
	}
	a.rear = 0
	for range 10 * len(a.words) {
		a.step()
	}
}

func (a *additive) step() int64 {
	front := &a.words[(a.rear+3)%len(a.words)]
	*front += a.words[a.rear]
	a.rear = (a.rear + 1) % len(a.words)
	return int64(uint32(*front) >> 1)
}

func (a *additive) next() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.step()
}
