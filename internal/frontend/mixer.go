package frontend

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

const (
	blockFrames = 256
	pausePoll   = 20 * time.Millisecond
)

// mixer implements framework.Sound. It starts with the first frames that anyone writes.
type mixer struct {
	recording *wavFile // may be nil
	openSink  func(lost sink) sink
	paused    *atomic.Bool
	ranDry    func() // may be nil
	written   chan struct{}
	quit      chan struct{}
	running   sync.WaitGroup
	block     [][2]int16 // an allocation of its own, as cgo requires

	mu      sync.Mutex
	streams []*stream
	started bool
	closed  bool
}

// stream implements framework.SoundStream. The mixer's lock guards it.
type stream struct {
	mixer   *mixer
	queue   [][2]float32
	waiters framework.WaitQueue
	playing bool // has kept up so far, so the mixer waits for it
	closed  bool
}

func newMixer(recording *wavFile, openSink func(lost sink) sink, paused *atomic.Bool) *mixer {
	return &mixer{
		recording: recording, openSink: openSink, paused: paused,
		written: make(chan struct{}, 1), quit: make(chan struct{}), block: make([][2]int16, blockFrames),
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (m *mixer) OpenStream() framework.SoundStream {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &stream{mixer: m}
	m.streams = append(m.streams, s)
	return s
}

func (s *stream) Write(frames [][2]float32) {
	m := s.mixer
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || s.closed {
		return
	}
	s.queue, s.playing = append(s.queue, frames...), true
	if !m.started {
		m.started = true
		m.running.Go(m.run)
	}
	signal(m.written)
}

func (s *stream) Queued() int {
	s.mixer.mu.Lock()
	defer s.mixer.mu.Unlock()
	return len(s.queue)
}

func (s *stream) Wait(t *framework.Thread, limit int) {
	s.mixer.mu.Lock()
	defer s.mixer.mu.Unlock()
	for len(s.queue) > limit {
		// The deadline tells reports on hung threads that this wait ends by itself.
		s.waiters.Wait(t, &s.mixer.mu, "its sound to play", time.Now().Add(time.Second))
	}
}

func (s *stream) Close() {
	s.mixer.mu.Lock()
	defer s.mixer.mu.Unlock()
	s.closed, s.playing = true, false
	signal(s.mixer.written)
}

func (m *mixer) run() {
	out := m.openSink(nil)
	out.resume()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var written <-chan struct{}
		switch wanted, overdue := out.schedule(); {
		case out.lost():
			out = m.openSink(out)
			out.resume()
			continue
		case m.paused.Load():
			out.resume()
			timer.Reset(pausePoll)
		case wanted > 0:
			timer.Reset(wanted)
		case overdue > 0 && m.streamIsLate():
			written = m.written
			timer.Reset(overdue)
		default:
			out.play(m.mixBlock())
			continue
		}
		select {
		case <-timer.C:
		case <-written:
		case <-m.quit:
			return
		}
	}
}

func (m *mixer) streamIsLate() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.streams, func(s *stream) bool { return s.playing && len(s.queue) < blockFrames })
}

// mixBlock takes a block from every stream, records their sum and returns it.
func (m *mixer) mixBlock() [][2]int16 {
	var sum [blockFrames][2]float32
	m.mu.Lock()
	for _, s := range m.streams {
		n := min(len(s.queue), blockFrames)
		for i, frame := range s.queue[:n] {
			sum[i][0] += frame[0]
			sum[i][1] += frame[1]
		}
		s.queue = slices.Delete(s.queue, 0, n)
		if s.playing && n < blockFrames && !m.closed && m.ranDry != nil {
			m.ranDry()
		}
		s.playing = s.playing && n == blockFrames
		s.waiters.WakeAll()
	}
	m.streams = slices.DeleteFunc(m.streams, func(s *stream) bool { return s.closed && len(s.queue) == 0 })
	m.mu.Unlock()

	for i, frame := range sum {
		m.block[i] = [2]int16{toPCM(frame[0]), toPCM(frame[1])}
	}
	if m.recording != nil {
		m.recording.write(m.block)
	}
	return m.block
}

func toPCM(sample float32) int16 {
	if math.IsNaN(float64(sample)) {
		return 0
	}
	return int16(max(math.MinInt16, min(math.MaxInt16, math.RoundToEven(float64(sample)*32768))))
}

// close stops mixing, and records what is still queued.
func (m *mixer) close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	close(m.quit)
	m.running.Wait()
	if m.recording == nil {
		return nil
	}
	for m.anyQueued() {
		m.mixBlock()
	}
	if err := m.recording.close(); err != nil {
		return fmt.Errorf("audio recording: %w", err)
	}
	return nil
}

func (m *mixer) anyQueued() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.streams, func(s *stream) bool { return len(s.queue) > 0 })
}
