package audio

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/internal/pcm/soundtest"
)

func start(t *testing.T) (*mt.Module, *soundtest.Recorder) {
	r := new(soundtest.Recorder)
	m := mt.New(t, library, mt.With[fw.Sound](r))
	m.Returns(0x8026000f, "sceAudioOutOpen", 0xff, 0, 0, 256, 48000, 1)
	m.Returns(0, "sceAudioOutInit")
	m.Returns(0x8026000e, "sceAudioOutInit")
	return m, r
}

func open(m *mt.Module, portType, grain, format int) uint32 {
	return m.Call("sceAudioOutOpen", 0xff, portType, 0, grain, 48000, format).Uint32()
}

func TestFormatsAndVolumes(t *testing.T) {
	m, r := start(t)
	eight, eightFloats := soundtest.Block[int16](m, 8192, 0, 8192, 32767, 0, 4096, 0, 4096), soundtest.Block[float32](m, 0.25, 0, 0.25, 1, 0, 0.125, 0, 0.125)
	surround := [2]float32{0.25 + 0.25*0.7071, 0.5 * 0.7071}
	for i, c := range []struct {
		portType, format int
		samples          fw.Addr
		channels         int
		want             [2]float32
	}{
		{0, 0, soundtest.Block[int16](m, -16384), 0, [2]float32{-0.5, -0.5}},
		{1, 0x10001, soundtest.Block[int16](m, 8192, -32768), 0, [2]float32{0.25, -1}},
		{0, 2, eight, 0, surround},
		{4, 3, soundtest.Block[float32](m, 0.5), 1, [2]float32{0.125, 0.125}},
		{0, 4, soundtest.Block[float32](m, 0.5, -0.5), 2, [2]float32{0.5, -0.25}},
		{0, 5, eightFloats, 0, surround},
		{0, 6, eight, 0, surround},
		{0, 7, eightFloats, 0, surround},
		{10, 1, soundtest.Block[int16](m, 8192, 8192), 0, [2]float32{}},
	} {
		h := open(m, c.portType, 256, c.format)
		m.Returns(0, "sceAudioOutSetVolume", h, c.channels, mt.In[int32](m, 0x2000, 0x4000))
		m.Returns(256, "sceAudioOutOutput", h, c.samples)
		if got := r.Streams[i].Frames[255]; !soundtest.Near(got, c.want) {
			t.Errorf("format %d on port type %d: got %v, want %v", c.format, c.portType, got, c.want)
		}
	}
}

func TestOutputWaitsForThePreviousBlock(t *testing.T) {
	m, r := start(t)
	a, b, samples := open(m, 0, 256, 0), open(m, 1, 256, 0), soundtest.Block[int16](m, 1)
	m.Writes(8, "", "sceAudioOutGetLastOutputTime", a)
	both := mt.In(m, uint64(a), uint64(samples), uint64(b), uint64(samples))
	m.Returns(256, "sceAudioOutOutputs", both, 2)
	m.Returns(256, "sceAudioOutOutputs", both, 2)
	m.Returns(0, "sceAudioOutOutput", a, nil)
	m.Returns(0, "sceAudioOutClose", b)
	for i, s := range r.Streams {
		if len(s.Frames) != 512 || s.MostWaiting != 256 || s.Waiting != 256*i || s.Closed != (i == 1) {
			t.Errorf("port %d: %d frames, %d at once, %d left, closed %v", i, len(s.Frames), s.MostWaiting, s.Waiting, s.Closed)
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
