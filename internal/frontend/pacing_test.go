package frontend

import (
	"slices"
	"testing"
	"time"
)

func TestPacingCountsHitchesButNotASteadyLowRate(t *testing.T) {
	var p pacer
	now := time.Now()
	settling := append(slices.Repeat([]time.Duration{17}, 118), 500, 17)
	for i, ms := range append(settling, 16, 20, 13, 33, 33, 33, 17, 50, 17) {
		now = now.Add(ms * time.Millisecond)
		if p.flip(now); i == 5 || i == 125 {
			p.audioGap()
		}
	}
	if want := (Pacing{LateFlips: 2, LongestFrameMS: 50, AudioGaps: 1}); p.pacing != want {
		t.Errorf("got %+v, want %+v", p.pacing, want)
	}
}
