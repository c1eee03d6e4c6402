package audio

import (
	"math"
	"slices"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// recorder is a Sound whose streams take their frames only when they are waited for.
type recorder struct{ streams []*stream }

type stream struct {
	frames     [][2]float32
	queued     int
	mostQueued int
	closed     bool
}

func (r *recorder) OpenStream() fw.SoundStream {
	r.streams = append(r.streams, new(stream))
	return r.streams[len(r.streams)-1]
}

func (s *stream) Write(frames [][2]float32) {
	s.frames, s.queued = append(s.frames, frames...), s.queued+len(frames)
	s.mostQueued = max(s.mostQueued, s.queued)
}
func (s *stream) Queued() int                  { return s.queued }
func (s *stream) Wait(_ *fw.Thread, limit int) { s.queued = min(s.queued, limit) }
func (s *stream) Close()                       { s.closed = true }

func start(t *testing.T) (*mt.Module, *recorder) {
	r := new(recorder)
	m := mt.New(t, library, mt.With[fw.Sound](r))
	m.Returns(0x8026000f, "sceAudioOutOpen", 0xff, 0, 0, 256, 48000, 1)
	m.Returns(0, "sceAudioOutInit")
	m.Returns(0x8026000e, "sceAudioOutInit")
	return m, r
}

func open(m *mt.Module, portType, grain, format int) uint32 {
	return m.Call("sceAudioOutOpen", 0xff, portType, 0, grain, 48000, format).Uint32()
}

func block[S any](m *mt.Module, frame ...S) fw.Addr {
	return mt.In(m, slices.Repeat(frame, 256)...).Addr()
}

func TestFormatsAndVolumes(t *testing.T) {
	m, r := start(t)
	eight, eightFloats := block[int16](m, 8192, 0, 8192, 32767, 0, 4096, 0, 4096), block[float32](m, 0.25, 0, 0.25, 1, 0, 0.125, 0, 0.125)
	surround := [2]float32{0.25 + 0.25*0.7071, 0.5 * 0.7071}
	for i, c := range []struct {
		portType, format int
		samples          fw.Addr
		channels         int
		want             [2]float32
	}{
		{0, 0, block[int16](m, -16384), 0, [2]float32{-0.5, -0.5}},
		{1, 0x10001, block[int16](m, 8192, -32768), 0, [2]float32{0.25, -1}},
		{0, 2, eight, 0, surround},
		{4, 3, block[float32](m, 0.5), 1, [2]float32{0.125, 0.125}},
		{0, 4, block[float32](m, 0.5, -0.5), 2, [2]float32{0.5, -0.25}},
		{0, 5, eightFloats, 0, surround},
		{0, 6, eight, 0, surround},
		{0, 7, eightFloats, 0, surround},
		{10, 1, block[int16](m, 8192, 8192), 0, [2]float32{}},
	} {
		h := open(m, c.portType, 256, c.format)
		m.Returns(0, "sceAudioOutSetVolume", h, c.channels, mt.In[int32](m, 0x2000, 0x4000))
		m.Returns(256, "sceAudioOutOutput", h, c.samples)
		if got := r.streams[i].frames[255]; math.Abs(float64(got[0]-c.want[0]))+math.Abs(float64(got[1]-c.want[1])) > 1e-4 {
			t.Errorf("format %d on port type %d: got %v, want %v", c.format, c.portType, got, c.want)
		}
	}
}

func TestOutputWaitsForThePreviousBlock(t *testing.T) {
	m, r := start(t)
	a, b, samples := open(m, 0, 256, 0), open(m, 1, 256, 0), block[int16](m, 1)
	m.Writes(8, "", "sceAudioOutGetLastOutputTime", a)
	both := mt.In(m, uint64(a), uint64(samples), uint64(b), uint64(samples))
	m.Returns(256, "sceAudioOutOutputs", both, 2)
	m.Returns(256, "sceAudioOutOutputs", both, 2)
	m.Returns(0, "sceAudioOutOutput", a, nil)
	m.Returns(0, "sceAudioOutClose", b)
	for i, s := range r.streams {
		if len(s.frames) != 512 || s.mostQueued != 256 || s.queued != 256*i || s.closed != (i == 1) {
			t.Errorf("port %d: %d frames, %d at once, %d left, closed %v", i, len(s.frames), s.mostQueued, s.queued, s.closed)
		}
	}
	when := mt.In[uint64](m, 0)
	if m.Returns(0, "sceAudioOutGetLastOutputTime", a, when); mt.Get(m, when) == 0 {
		t.Error("no time of the last output")
	}
	m.Writes(32, "\x01\x00\x02\x00\x7f", "sceAudioOutGetPortState", a)
	m.Returns(0x80260001, "sceAudioOutOutputs", both, 2)
}

func TestRefusals(t *testing.T) {
	m, _ := start(t)
	m.Returns(0x80260006, "sceAudioOutOpen", 0xff, 0, 0, 300, 48000, 1)
	m.Returns(0x80260007, "sceAudioOutOpen", 0xff, 0, 0, 256, 48000, 8)
	m.Returns(0x80260008, "sceAudioOutOpen", 0xff, 0, 0, 256, 44100, 1)
	m.Returns(0x8026000a, "sceAudioOutOpen", 0xff, 9, 0, 256, 48000, 1)
	h, longer := open(m, 0, 256, 1), open(m, 0, 512, 1)
	m.Returns(0x80260003, "sceAudioOutOutput", -1, nil)
	m.Returns(0x80260004, "sceAudioOutOutput", h, mt.Unmapped)
	m.Returns(0x80260003, "sceAudioOutOutputs", mt.In(m, uint64(h), 0, uint64(h), 0), 2)
	m.Returns(0x80260006, "sceAudioOutOutputs", mt.In(m, uint64(h), 0, uint64(longer), 0), 2)
	m.Returns(0x80260009, "sceAudioOutSetVolume", h, 1, mt.In[int32](m, 0x8001))
	for range maxPorts - 2 {
		open(m, 0, 256, 1)
	}
	m.Returns(0x80260005, "sceAudioOutOpen", 0xff, 0, 0, 256, 48000, 1)
}
