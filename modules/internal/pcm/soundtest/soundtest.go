// Package soundtest stands in for the mixer in tests.
package soundtest

import (
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// Recorder is a Sound whose streams take their frames only when they are waited for.
type Recorder struct{ Streams []*Stream }

// Stream keeps all that is written to it.
type Stream struct {
	Frames      [][2]float32
	Waiting     int
	MostWaiting int
	Closed      bool
}

// OpenStream adds to Streams.
func (r *Recorder) OpenStream() fw.SoundStream {
	r.Streams = append(r.Streams, new(Stream))
	return r.Streams[len(r.Streams)-1]
}

func (s *Stream) Write(frames [][2]float32) {
	s.Frames, s.Waiting = append(s.Frames, frames...), s.Waiting+len(frames)
	s.MostWaiting = max(s.MostWaiting, s.Waiting)
}
func (s *Stream) Queued() int                  { return s.Waiting }
func (s *Stream) Wait(_ *fw.Thread, limit int) { s.Waiting = min(s.Waiting, limit) }
func (s *Stream) Close()                       { s.Closed = true }

// Block returns 256 copies of a frame.
func Block[S any](m *mt.Module, frame ...S) fw.Addr {
	return mt.In(m, slices.Repeat(frame, 256)...).Addr()
}

// Near reports whether two frames differ by no more than rounding does.
func Near(a, b [2]float32) bool {
	return max(a[0]-b[0], b[0]-a[0], a[1]-b[1], b[1]-a[1]) < 1e-4
}
