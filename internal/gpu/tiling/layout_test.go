package tiling

import (
	"fmt"
	"math/bits"
	"os"
	"strings"
	"testing"
)

func TestLayoutsAgreeWithAddrlib(t *testing.T) {
	table, err := os.ReadFile("testdata/addrlib.txt")
	if err != nil {
		t.Fatal(err)
	}
	accepted := map[Shape]bool{}
	for row := range strings.Lines(string(table)) {
		if row[0] == '#' {
			continue
		}
		var s Shape
		var size, sum uint64
		var metadata [3]uint64
		if _, err := fmt.Sscan(row, &s.Mode, &s.Volume, &s.ElementBytes, &s.Samples, &s.Width, &s.Height, &s.Slices, &s.Levels,
			&size, &sum, &metadata[DCC], &metadata[CMask], &metadata[HTile]); err != nil {
			t.Fatal(row, err)
		}
		accepted[smallest(s)] = true
		l, err := New(s)
		if err != nil {
			t.Error(err)
			continue
		}
		if l.Size() != size || weightedSum(l) != sum {
			t.Errorf("%+v: size %d and sum %d, want %d and %d", s, l.Size(), weightedSum(l), size, sum)
		}
		for i, level := range l.Level[:s.Levels] {
			for axis, size := range [2]uint32{s.Width, s.Height} {
				// The detiling shader relies on this.
				if last := shiftUp(size, uint32(i)) - 1; level.Tail[axis]&(1<<bits.Len32(last)-1) != 0 {
					t.Errorf("%+v: level %d is not aligned in the tail", s, i)
				}
			}
		}
		for kind, want := range metadata {
			offsets, got := l.Metadata(Metadata(kind))
			for _, offset := range offsets {
				got += offset
			}
			if want != 0 && got != want {
				t.Errorf("%+v: metadata %d sums to %d, want %d", s, kind, got, want)
			}
		}
	}

	for n := range uint32(32 * 2 * 5 * 4) {
		s := smallest(Shape{Mode: Mode(n % 32), Volume: n/32%2 == 1, ElementBytes: 1 << (n / 64 % 5), Samples: 1 << (n / 320)})
		if _, err := New(s); err == nil && !accepted[s] {
			t.Errorf("addrlib refuses %+v", s)
		}
	}
}

func smallest(s Shape) Shape {
	s.Width, s.Height, s.Slices, s.Levels = 1, 1, 1, 1
	return s
}

func weightedSum(l *Layout) (sum uint64) {
	for level := range l.Levels {
		width, height, slices := max(l.Width>>level, 1), max(l.Height>>level, 1), l.Slices
		if l.Volume {
			slices = max(slices>>level, 1)
		}
		for i := uint32(1); i <= 100; i++ {
			sum += uint64(i) * l.Offset(level, 7919*i%width, 104729*i%height, 131*i%slices, i%l.Samples)
		}
	}
	return sum
}

func TestImpossibleShapesAreRefused(t *testing.T) {
	good := Shape{Mode: RenderTarget, ElementBytes: 4, Width: 64, Height: 64, Slices: 1, Levels: 1, Samples: 1}
	for name, spoil := range map[string]func(*Shape){
		"no width":          func(s *Shape) { s.Width = 0 },
		"too high":          func(s *Shape) { s.Height = 1 << 15 },
		"twelve bytes":      func(s *Shape) { s.ElementBytes = 12 },
		"no bytes":          func(s *Shape) { s.ElementBytes = 0 },
		"sixteen samples":   func(s *Shape) { s.Samples = 16 },
		"samples with mips": func(s *Shape) { s.Samples, s.Levels = 4, 2 },
		"too many levels":   func(s *Shape) { s.Levels = 17 },
		"short rows":        func(s *Shape) { s.Mode, s.Pitch = Linear, 63 },
	} {
		s := good
		spoil(&s)
		if _, err := New(s); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
