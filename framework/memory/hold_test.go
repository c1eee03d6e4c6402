package memory

import (
	"sync/atomic"
	"testing"
)

// device holds two pages, whose first bytes it makes 7 when it is asked for them.
func device(t *testing.T, s *Space, a Addr) (recalls *atomic.Int32) {
	recalls = new(atomic.Int32)
	t.Cleanup(s.AddHolder(func(Addr) {
		recalls.Add(1)
		data, _ := s.Backing(a, 2*PageSize)
		data[0], data[PageSize] = 7, 7
		s.Release(a, 2*PageSize)
	}))
	if !s.Hold(a, 2*PageSize) || !s.Held(a, 2*PageSize) {
		t.Fatal("the pages are not held")
	}
	return recalls
}

func TestHeldPagesComeBackWhenTheyAreNeeded(t *testing.T) {
	for name, use := range map[string]func(*Space, Addr) Addr{
		"read":    func(_ *Space, a Addr) Addr { return a },
		"write":   func(s *Space, a Addr) Addr { Store(&s.View, a+1, byte(1)); return a },
		"protect": func(s *Space, a Addr) Addr { must(t, s.Protect(a, 2*PageSize, Read)); return a },
		"alias":   func(s *Space, _ Addr) Addr { return window(t, s, 0, 2) },
		"remap":   func(s *Space, a Addr) Addr { must(t, s.Unmap(a, 2*PageSize)); return window(t, s, 0, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			a := window(t, s, 0, 2)
			recalls := device(t, s, a)
			a = use(s, a)
			for _, at := range []Addr{a + PageSize, a} {
				if got, _ := Load[byte](&s.View, at); got != 7 {
					t.Errorf("%v holds %d", at, got)
				}
			}
			if recalls.Load() != 1 {
				t.Errorf("%d recalls", recalls.Load())
			}
		})
	}
}

func TestHoldingLeavesAWatchInPlace(t *testing.T) {
	s := newSpace(t)
	a := window(t, s, 0, 2)
	stamp := s.Watch(a, 2*PageSize)
	device(t, s, a)
	if Load[byte](&s.View, a); s.Changed(a, 2*PageSize, stamp) {
		t.Error("a read counts as a change")
	}
	if Store(&s.View, a, byte(1)); !s.Changed(a, PageSize, stamp) {
		t.Error("a write does not")
	}
}

func TestAPageThatNobodyClaimsIsReleased(t *testing.T) {
	s := newSpace(t)
	a := window(t, s, 0, 1)
	s.AddHolder(func(Addr) {})()
	if !s.Hold(a, PageSize) || !Store(&s.View, a, byte(1)) || s.Held(a, PageSize) {
		t.Error("the page is still held")
	}
}

func TestAliasesAndCodeCannotBeHeld(t *testing.T) {
	s := newSpace(t)
	window(t, s, 0, 1)
	for _, a := range []Addr{window(t, s, 0, 1), mapped(t, s, Region{Kind: Flexible, Size: PageSize, Prot: Execute}, Placement{})} {
		if s.Hold(a, PageSize) {
			t.Errorf("%v is held", a)
		}
	}
}
