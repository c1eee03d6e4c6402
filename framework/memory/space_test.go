package memory

import (
	"errors"
	"math/rand/v2"
	"os"
	"testing"
)

func newSpace(t *testing.T) *Space {
	s, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mapped(t *testing.T, s *Space, r Region, how Placement) Addr {
	t.Helper()
	a, err := s.Map(r, how)
	must(t, err)
	return a
}

func window(t *testing.T, s *Space, physical, pages uint64) Addr {
	return mapped(t, s, Region{Kind: Direct, Physical: physical, Size: pages * PageSize, Prot: Write}, Placement{})
}

func TestAccessIsChecked(t *testing.T) {
	s := newSpace(t)
	a := mapped(t, s, Region{Kind: Flexible, Size: 2 * PageSize, Prot: Write}, Placement{})
	must(t, s.Protect(a+PageSize, PageSize, Read))
	for _, c := range []struct {
		at          Addr
		size        uint64
		read, write bool
	}{
		{a, PageSize, true, true},
		{a + PageSize - 1, 2, true, false},
		{a + 2*PageSize - 1, 2, false, false},
		{a - 1, 2, false, false},
		{a, ^uint64(0), false, false},
		{0, 1, false, false},
		{0, 0, true, true},
		{a + Limit, 1, false, false},
		{^Addr(0), 2, false, false},
	} {
		_, read := s.Readable(c.at, c.size)
		_, write := s.Writable(c.at, c.size)
		if read != c.read || write != c.write {
			t.Errorf("%v+%#x: readable %v, writable %v", c.at, c.size, read, write)
		}
	}
	if _, ok := ReadableSlice[uint64](&s.View, a, 1<<61); ok {
		t.Error("a count that overflows was accepted")
	}
}

func TestCStringStopsAtItsLimitOrAnUnmappedPage(t *testing.T) {
	s := newSpace(t)
	end := mapped(t, s, Region{Kind: Flexible, Size: 2 * PageSize, Prot: Write}, Placement{}) + 2*PageSize
	Store(&s.View, end-PageSize-2, [4]byte{'a', 'b', 'c', 'd'})
	Store(&s.View, end-2, [2]byte{'x', 'y'})
	if text, ok := s.CString(end-PageSize-2, 100); !ok || string(text) != "abcd" {
		t.Errorf("across pages: %q, %v", text, ok)
	}
	if text, ok := s.CString(end-2, 2); !ok || string(text) != "xy" {
		t.Errorf("at the limit: %q, %v", text, ok)
	}
	if text, ok := s.CString(end-2, 3); ok {
		t.Errorf("off the end: %q", text)
	}
}

func TestPhysicalMemoryAliasesAndIsZeroedOnRelease(t *testing.T) {
	s := newSpace(t)
	whole, part := window(t, s, 0, 3), window(t, s, PageSize, 1)
	Store(&s.View, whole+PageSize, uint32(7))
	if got, _ := Load[uint32](&s.View, part); got != 7 {
		t.Errorf("through the alias: %d", got)
	}
	_, first := s.Backing(whole+PageSize, 1)
	if _, second := s.Backing(part, 1); first != second {
		t.Errorf("aliases have the offsets %#x and %#x", first, second)
	}
	must(t, s.ReleasePhysical(PageSize, PageSize))
	if left := s.Regions(0, Limit); len(left) != 2 || left[1].Start != whole+2*PageSize || left[1].Physical != 2*PageSize {
		t.Errorf("regions left: %+v", left)
	}
	if got, ok := Load[uint32](&s.View, window(t, s, PageSize, 1)); !ok || got != 0 {
		t.Errorf("after reuse: %d", got)
	}
}

func TestFixedMappingsSpareOurOwnAndTheHost(t *testing.T) {
	s := newSpace(t)
	own, err := s.Alloc(1)
	must(t, err)
	theirs := window(t, s, 0, 1)
	for _, c := range []struct {
		at   Addr
		keep bool
		want error
	}{{own, false, ErrOccupied}, {theirs, true, ErrOccupied}, {theirs, false, nil}, {0x400000, false, ErrInvalid}, {Limit, false, ErrInvalid}, {theirs + 1, false, ErrInvalid}} {
		if _, err := s.Map(Region{Start: c.at, Size: PageSize, Kind: Flexible}, Placement{Fixed: true, Keep: c.keep}); !errors.Is(err, c.want) {
			t.Errorf("at %v: %v, want %v", c.at, err, c.want)
		}
	}
}

// The model is one byte a page: 0 if it is unmapped, else what was last written to it, plus one.
func TestRandomChangesMatchAModel(t *testing.T) {
	const base, pages = Addr(0x3_0000_0000), 64
	s, random := newSpace(t), rand.New(rand.NewPCG(1, 2))
	var model [pages]byte
	for step := range 2000 {
		first := random.IntN(pages)
		span := model[first : first+1+random.IntN(min(8, pages-first))]
		at, size := base+Addr(first)*PageSize, uint64(len(span))*PageSize
		switch random.IntN(3) {
		case 0:
			mapped(t, s, Region{Start: at, Size: size, Kind: Flexible, Prot: Write}, Placement{Fixed: true})
			for i := range span {
				span[i] = 1
			}
		case 1:
			must(t, s.Unmap(at, size))
			clear(span)
		case 2:
			if value := byte(step % 200); Store(&s.View, at, value) {
				span[0] = value + 1
			}
		}
		for page, want := range model {
			a := base + Addr(page)*PageSize
			got, ok := Load[byte](&s.View, a)
			if listed := len(s.Regions(a, a+1)) == 1; ok != (want != 0) || listed != ok || ok && got != want-1 {
				t.Fatalf("step %d, page %d: %d, %v, %v; the model has %d", step, page, got, ok, listed, want)
			}
		}
	}
}

func TestHeapBlocksAreZeroedAndDistinct(t *testing.T) {
	s := newSpace(t)
	for _, size := range []uint64{0, 24, PageSize, PageSize + 1} {
		a, _ := s.Alloc(size)
		b, _ := s.Alloc(size)
		if !Store(&s.View, a, uint64(1)) || max(a, b)-min(a, b) < Addr(max(size, 1)) {
			t.Errorf("size %d: blocks at %v and %v", size, a, b)
		}
		if !s.Free(a) || s.Free(a) || s.Free(b+1) {
			t.Errorf("size %d: Free accepts the wrong addresses", size)
		}
		again, _ := s.Alloc(size)
		if value, ok := Load[uint64](&s.View, again); !ok || value != 0 {
			t.Errorf("size %d: a reused block holds %d", size, value)
		}
	}
}

func TestWatchSeesWritesThroughAnyAlias(t *testing.T) {
	s := newSpace(t)
	a, alias := window(t, s, 0, 2), window(t, s, 0, 2)
	zeros, err := os.Open("/dev/zero")
	must(t, err)
	defer zeros.Close()
	for name, write := range map[string]func(){
		"store":     func() { Store(&s.View, alias, 1) },
		"new alias": func() { Store(&s.View, window(t, s, 0, 1), 1) },
		"backing":   func() { s.MarkChanged(alias, 1) },
		"file read": func() {
			into, _ := s.Writable(alias, 8)
			_, err := zeros.Read(into)
			must(t, err)
		},
	} {
		since := s.Watch(a, 2*PageSize)
		if Load[int](&s.View, alias); s.Changed(a, 2*PageSize, since) {
			t.Errorf("%s: changed before the write", name)
		}
		if write(); !s.Changed(a, 1, since) || s.Changed(a+PageSize, 1, since) {
			t.Errorf("%s: the wrong pages changed", name)
		}
	}
	since := s.Watch(a, 1)
	if must(t, s.Unmap(a, PageSize)); !s.Changed(a, 1, since) {
		t.Error("an unmapped page has not changed")
	}
}
