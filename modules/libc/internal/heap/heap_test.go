package heap

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// system hands out an anonymous mapping from the bottom up.
type system struct {
	t                    *testing.T
	next, end, discarded uint64
}

func (s *system) Map(size, align uint64) uint64 {
	addr := roundUp(s.next, align)
	if addr+size > s.end {
		return 0
	}
	s.next = addr + size
	return addr
}

func (s *system) Discard(addr, size uint64) {
	s.discarded += size
	if err := unix.Madvise(memory(addr, size), unix.MADV_DONTNEED); err != nil {
		s.t.Error(err)
	}
}

func newHeap(t *testing.T, size uint64) (*Heap, *system) {
	const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE | unix.MAP_FIXED_NOREPLACE
	var base uint64
	var mapping unsafe.Pointer
	var err error = unix.EEXIST
	for errors.Is(err, unix.EEXIST) { // Go's own heap may be in the way
		base += 1 << 32
		mapping, err = unix.MmapPtr(-1, 0, unsafe.Pointer(uintptr(base)), uintptr(size), unix.PROT_READ|unix.PROT_WRITE, flags)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.MunmapPtr(mapping, uintptr(size)) })
	s := &system{t: t, next: base, end: base + size}
	return New(s), s
}

type block struct {
	addr, size uint64
	fill       byte
}

func (b block) intact() bool {
	return bytes.Count(memory(b.addr, b.size), []byte{b.fill}) == int(b.size)
}

// Threads pass filled blocks to each other, so that an overlap or a lost byte shows.
func TestBlocksKeepTheirContents(t *testing.T) {
	h, _ := newHeap(t, 1<<30)
	live := make(chan block, 1024)
	var threads sync.WaitGroup
	for seed := range uint64(4) {
		threads.Go(func() {
			r, c := rand.New(rand.NewPCG(seed, 6)), h.Acquire()
			for i := range 6000 {
				var b block
				var err error
				size, align := r.Uint64N(1<<r.IntN(19)), uint64(MinAlign)<<r.IntN(1+r.IntN(14))
				if i >= 200 {
					b = <-live
				}
				switch {
				case i >= 200 && i%2 == 0:
					b.addr, err = c.Reallocate(b.addr, size, align)
					b.size = min(b.size, size)
				case i >= 200 && b.intact():
					err = c.Free(b.addr)
					b, align = block{addr: c.AllocateZeroed(size), size: size}, MinAlign
				case i < 200:
					b.addr = c.Allocate(size, align)
				}
				if usable, _ := c.Size(b.addr); err != nil || !b.intact() || b.addr%align != 0 || usable < size {
					t.Errorf("step %d: %+v for size %d, alignment %d: %v", i, b, size, align, err)
					return
				}
				b.size, b.fill = size, byte(1+i%255)
				copy(memory(b.addr, size), bytes.Repeat([]byte{b.fill}, int(size)))
				live <- b
			}
			if err := c.Release(); err != nil {
				t.Error(err)
			}
		})
	}
	threads.Wait()
}

func TestBadFrees(t *testing.T) {
	h, _ := newHeap(t, 64<<20)
	c := h.Acquire()
	small, large := c.Allocate(96, MinAlign), c.Allocate(1<<20, MinAlign)
	for _, step := range []struct {
		addr uint64
		want error
	}{
		{8, ErrNotABlock}, {small + 32, ErrNotABlock}, {small + spanSize/96*96, ErrNotABlock}, {large + pageSize, ErrNotABlock},
		{small, nil}, {small, ErrDoubleFree}, {large, nil}, {large, ErrNotABlock},
	} {
		if err := c.Free(step.addr); !errors.Is(err, step.want) {
			t.Errorf("Free(%#x) = %v, want %v", step.addr, err, step.want)
		}
	}
	*mark(small) = 0 // a write after free hides the first free for a while
	if err := errors.Join(c.Free(small), c.Release()); !errors.Is(err, ErrDoubleFree) {
		t.Errorf("a hidden double free gave %v", err)
	}
}

func TestMemoryGoesBack(t *testing.T) {
	const size = 128 << 20
	h, system := newHeap(t, size)
	c := h.Acquire()
	for _, each := range []uint64{60000, 3 << 20} {
		var blocks []uint64
		for addr := c.Allocate(each, MinAlign); addr != 0; addr = c.Allocate(each, MinAlign) {
			blocks = append(blocks, addr)
		}
		if got := uint64(len(blocks)) * each; got < size*8/10 {
			t.Errorf("blocks of %d filled only %d bytes", each, got)
		}
		system.discarded = 0
		for _, addr := range blocks {
			if err := c.Free(addr); err != nil {
				t.Fatal(err)
			}
		}
		if system.discarded < size*8/10-dirtyLimit {
			t.Errorf("blocks of %d: only %d bytes went back", each, system.discarded)
		}
	}
}

func TestExtentsJoinAndResizeInPlace(t *testing.T) {
	x := NewExtents(0x1008, 0x1000, 32)
	a, b, c := x.Allocate(1000, 1), x.Allocate(1000, 1), x.Allocate(1000, 1)
	if a != 0x1020 || x.Allocate(1000, 1) != 0 || x.Resize(a, 2000) {
		t.Fatalf("blocks at %#x, %#x, %#x; a fourth or a larger first must not fit", a, b, c)
	}
	if !x.Free(b) || !x.Resize(a, 2000) || x.Size(a) != 2016 || !x.Resize(a, 1) || !x.Free(c) || !x.Free(a) {
		t.Fatal("resizing into a freed neighbour failed")
	}
	if now, peak := x.Usage(); now != 0 || peak != 3072 || x.Allocate(0xfe0, 1) != a {
		t.Errorf("%d in use, %d at the peak; the whole range must be free again", now, peak)
	}
}
