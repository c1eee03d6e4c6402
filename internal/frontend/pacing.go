package frontend

import (
	"sync"
	"time"
)

// Pacing says how evenly a title's picture and sound came, once it had shown settleFlips frames.
type Pacing struct {
	// LateFlips counts the frames that took over half a refresh longer than the one before.
	LateFlips      uint64  `json:"late_flips"`
	LongestFrameMS float64 `json:"longest_frame_ms"`
	// AudioGaps counts how often a stream that was playing ran dry.
	AudioGaps uint64 `json:"audio_gaps"`
}

// settleFlips leaves the first shaders' compilation out.
const settleFlips = 120

type pacer struct {
	mu       sync.Mutex
	pacing   Pacing
	flips    uint64
	last     time.Time
	interval time.Duration
}

func (p *pacer) flip(now time.Time) {
	const halfRefresh = time.Second / 120
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := now.Sub(p.last)
	if p.flips++; p.flips > settleFlips {
		p.pacing.LongestFrameMS = max(p.pacing.LongestFrameMS, interval.Seconds()*1e3)
		if interval > max(p.interval, 2*halfRefresh)+halfRefresh {
			p.pacing.LateFlips++
		}
	}
	p.last, p.interval = now, interval
}

func (p *pacer) audioGap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flips > settleFlips {
		p.pacing.AudioGaps++
	}
}

// Pacing returns the counts so far.
func (f *Frontend) Pacing() Pacing {
	f.pacer.mu.Lock()
	defer f.pacer.mu.Unlock()
	return f.pacer.pacing
}
