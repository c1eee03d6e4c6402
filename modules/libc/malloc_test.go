package libc

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

func (g guest) aligned(align addr, name string, args ...any) addr {
	g.t.Helper()
	block := g.Call(name, args...).Addr()
	if block == 0 || block%align != 0 {
		g.t.Fatalf("%s%v = %v, want a multiple of %v", name, args, block, align)
	}
	return block
}

// The native paths and the Go ones work on the same blocks here, so they must agree on every size class.
func TestBlocksKeepTheirContents(t *testing.T) {
	g := newGuest(t)
	malloc, calloc, realloc, free := g.Address("malloc"), g.Address("calloc"), g.Address("realloc"), g.Address("free")
	usable := g.Address("malloc_usable_size")
	g.Do(func(th *thread) {
		r := rand.New(rand.NewPCG(8, 8))
		var blocks [200]struct{ at, size uint64 }
		for step := range 20000 {
			i, size := r.IntN(len(blocks)), r.Uint64N(1<<r.IntN(18)+2)
			b, fill := &blocks[i], []byte{byte(i + 1)}
			kept, want := min(b.size, size), fill
			if step%3 == 0 {
				b.at = th.Call(realloc, b.at, size)
			} else if th.Call(free, b.at); step%3 == 1 {
				b.at, kept = th.Call(malloc, size), 0
			} else {
				b.at, kept, want = th.Call(calloc, size, 1), size, []byte{0}
			}
			data := th.Writable(addr(b.at), size)
			if got := th.Call(usable, b.at); b.at%32 != 0 || got < size || got > 2*size+32 || bytes.Count(data[:kept], want) != int(kept) {
				t.Errorf("step %d: %d bytes at %#x, %d usable, have the wrong size or contents", step, size, b.at, got)
				return
			}
			b.size = uint64(copy(data, bytes.Repeat(fill, len(data))))
		}
	})
}

func TestAllocatorEdges(t *testing.T) {
	g := newGuest(t)
	block := g.aligned(32, "malloc", 0)
	equal(t, g.Call("realloc", block, 0).Addr(), block)
	g.fails(0, framework.ENOMEM, "malloc", -1)
	g.fails(0, framework.ENOMEM, "calloc", 1<<32, 1<<32)
	g.fails(0, framework.ENOMEM, "realloc", block, 1<<40)
	g.fails(0, framework.ENOMEM, "memalign", -1, 8)
	g.returns(0, "malloc_usable_size", nil)
	g.aligned(128, "memalign", 100, 1)
	g.aligned(1<<21, "aligned_alloc", 1<<21, 1)

	copy(g.Bytes(block, 3), "hi\x00")
	block = g.aligned(4096, "reallocalign", block, 100, 4096)
	g.holds(block, "hi")
	g.returns(0, "reallocf", block, 1<<40)
	equal(t, g.Call("memalign", 4096, 100).Addr(), block)

	out := g.Alloc(8)
	g.returns(int(framework.EINVAL), "posix_memalign", out, 24, 8)
	g.returns(int(framework.ENOMEM), "posix_memalign", out, 64, 1<<40)
	g.returns(0, "posix_memalign", out, 1<<16, 8)
	equal(t, get[addr](g, out)%(1<<16), 0)

	stats := moduletest.In(g.Module, managedSize{Size: 0x28, Version: 1})
	g.Call("free", g.aligned(32, "malloc", 1<<30))
	g.returns(0, "malloc_stats_fast", stats)
	if s := moduletest.Get(g.Module, stats); s.PeakInUse-s.NowInUse != 1<<30 || s.NowSystem < s.PeakInUse {
		t.Errorf("statistics after a gigabyte came and went: %+v", s)
	}
}

func TestOperators(t *testing.T) {
	g := newGuest(t)
	for _, kind := range [][2]string{{"_Znw", "_Zdl"}, {"_Zna", "_Zda"}} {
		for _, form := range [][2]string{
			{"m", "Pv"}, {"m", "Pvm"}, {"mRKSt9nothrow_t", "PvRKSt9nothrow_t"},
			{"mSt11align_val_t", "PvSt11align_val_t"}, {"mSt11align_val_tRKSt9nothrow_t", "PvmSt11align_val_t"},
		} {
			create, align := kind[0]+form[0], addr(32)
			if strings.Contains(create, "align") {
				align = 1024
			}
			block := g.aligned(align, create, 40, align)
			g.Call(kind[1]+form[1], block)
			equal(t, g.Call(create, 40, align).Addr(), block)
			if strings.Contains(create, "nothrow") {
				g.returns(0, create, 1<<50, align)
			}
		}
	}
}

func TestBadFreesCrashTheGuest(t *testing.T) {
	for name, c := range map[string]struct {
		size, offset addr
		twice        bool
		call, reason string
	}{
		"twice":         {48, 0, true, "free", "already free"},
		"resized after": {48, 0, true, "realloc", "already free"},
		"large twice":   {1 << 20, 0, true, "free", "not the start"},
		"inside":        {96, 32, false, "free", "not the start"},
		"outside":       {48, 1 << 36, false, "free", "not the start"},
		"wild":          {48, 1 << 60, false, "free", "not the start"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGuest(t)
			block := g.Call("malloc", c.size).Addr()
			if c.twice {
				g.Call("free", block)
			}
			g.crashes(c.reason, c.call, block+c.offset, 40)
		})
	}
}

func TestMspace(t *testing.T) {
	g := newGuest(t)
	const capacity = 1 << 16
	base := g.Alloc(capacity)
	g.returns(0, "sceLibcMspaceCreate", "bad", moduletest.Unmapped, capacity, 0)
	m := g.Call("sceLibcMspaceCreate", "test", base, capacity, 0).Addr()
	g.returns(1, "sceLibcMspaceIsHeapEmpty", m)
	g.fails(0, framework.ENOMEM, "sceLibcMspaceMalloc", m, capacity)

	zeroed := g.aligned(32, "sceLibcMspaceCalloc", m, 10, 10)
	equal(t, get[[100]byte](g, zeroed), [100]byte{})
	g.returns(128, "sceLibcMspaceMallocUsableSize", zeroed)
	copy(g.Bytes(zeroed, 2), "hi")
	out := g.Alloc(8)
	g.returns(0, "sceLibcMspacePosixMemalign", m, out, 32, 1)
	moved := g.aligned(4096, "sceLibcMspaceReallocalign", m, g.aligned(32, "sceLibcMspaceRealloc", m, zeroed, 1000), 4096, 64)
	g.holds(moved, "hi")
	blocks := []addr{moved, get[addr](g, out), g.aligned(256, "sceLibcMspaceMemalign", m, 256, 1), g.aligned(512, "sceLibcMspaceAlignedAlloc", m, 512, 1)}
	g.returns(0, "sceLibcMspaceIsHeapEmpty", m)

	for _, name := range []string{"sceLibcMspaceMallocStats", "sceLibcMspaceMallocStatsFast"} {
		stats := moduletest.In(g.Module, managedSize{Size: 0x28})
		g.returns(0, name, m, stats)
		if s := moduletest.Get(g.Module, stats); s.NowSystem != capacity || s.NowInUse != 64+3*32 {
			t.Errorf("%s gave %+v", name, s)
		}
		g.returns(int(framework.EINVAL), name, m, moduletest.In(g.Module, managedSize{Size: 8}))
	}
	for _, block := range blocks {
		equal(t, block-base < capacity, true)
		g.returns(0, "sceLibcMspaceFree", m, block)
	}
	g.returns(1, "sceLibcMspaceIsHeapEmpty", m)
	g.returns(0, "sceLibcMspaceDestroy", m)
	g.crashes("not an mspace", "sceLibcMspaceMalloc", m, 1)
}

func TestWhatATitlesOwnLibcAsksFor(t *testing.T) {
	g := newGuest(t)
	info := moduletest.In[uint64](g.Module, 32, 7, 0, 0).Addr()
	g.Call("sceLibcHeapGetTraceInfo", info)
	words := get[[4]addr](g, info)
	equal(t, [2]addr(words[:2]), [2]addr{32, 7})
	equal(t, get[uint64](g, words[2]), 0)
	equal(t, get[[64]uint64](g, words[3]), [64]uint64{})
	g.Call("sceLibcInternalHeapErrorReportForGame", 1, 2, 3)
	equal(t, g.Stdout(), "[SceLibc] A heap error is detected.\n")
	for _, name := range []string{"Need_sceLibc", "Need_sceLibcInternal", "__isthreaded", "__mb_cur_max"} {
		equal(t, get[int32](g, g.Address(name)), 1)
	}
}
