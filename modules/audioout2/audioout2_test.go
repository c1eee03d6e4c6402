package audioout2

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/internal/pcm/soundtest"
)

type rig struct {
	*mt.Module
	context uint64
	stream  *soundtest.Stream
}

func start(t *testing.T, depth, grain uint32) rig {
	sound := new(soundtest.Recorder)
	m := mt.New(t, library, mt.With[fw.Sound](sound))
	m.Returns(0, "sceAudioOut2Initialize")
	param, size, context := fw.Ptr[uint32](m.Alloc(64)), mt.Out[uint64](m), mt.Out[uint64](m)
	m.Returns(0, "sceAudioOut2ContextResetParam", param)
	for i, word := range []uint32{2, 1, 0, depth, grain} {
		mt.Set(m, param.Index(i), word)
	}
	m.Returns(0, "sceAudioOut2ContextQueryMemory", param, size)
	m.Returns(0, "sceAudioOut2ContextCreate", param, m.Alloc(mt.Get(m, size)), mt.Get(m, size), context)
	return rig{m, mt.Get(m, context), sound.Streams[0]}
}

func (r rig) tryPort(want, kind, format, rate uint32) uint64 {
	out := mt.Out[uint64](r.Module)
	r.Returns(want, "sceAudioOut2PortCreate", r.context, mt.In(r.Module, [16]uint32{kind, format, rate}), out)
	return mt.Get(r.Module, out)
}

func (r rig) port(kind, format uint32) uint64 { return r.tryPort(0, kind, format, 48000) }

// give leaves rubbish in the attribute's padding, as titles do.
func (r rig) give(port uint64, samples fw.Addr) {
	r.Returns(0, "sceAudioOut2PortSetAttributes", port, mt.In(r.Module, 0x7fff<<32, uint64(mt.In(r.Module, samples)), 8), 1)
}

func (r rig) plays(t *testing.T, want [2]float32) {
	t.Helper()
	r.Returns(0, "sceAudioOut2ContextAdvance", r.context)
	r.Returns(0, "sceAudioOut2ContextPush", r.context, 1)
	if got := r.stream.Frames[len(r.stream.Frames)-1]; !soundtest.Near(got, want) {
		t.Errorf("played %v, want %v", got, want)
	}
}

func TestFormatsAndDestinations(t *testing.T) {
	r := start(t, 2, 256)
	m := r.Module
	for _, c := range []struct {
		kind, format uint32
		samples      fw.Addr
		want         [2]float32
	}{
		{0, 0x200, soundtest.Block[float32](m, 0.5, -0.25), [2]float32{0.5, -0.25}},
		{1, 0x201, soundtest.Block[int16](m, 8192, -32768), [2]float32{0.25, -1}},
		{0, 0x880, soundtest.Block[float32](m, 0.25, 0, 0, 1, 0, 0.5, 0, 0), [2]float32{0.25, 0.5 * 0.7071}},
		{0, 0xc00, soundtest.Block[float32](m, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1), [2]float32{0.7071, 0.5}},
		{0x100, 0x100, soundtest.Block[float32](m, 0.5), [2]float32{0.5, 0.5}},
		{6, 0x200, soundtest.Block[float32](m, 1, 1), [2]float32{}},
	} {
		port := r.port(c.kind, c.format)
		r.give(port, c.samples)
		r.plays(t, c.want)
		r.Writes(64, string([]byte{1, 0, byte(c.format >> 8), 0, 127}), "sceAudioOut2PortGetState", port)
		r.Returns(0, "sceAudioOut2PortDestroy", port)
		r.Returns(0x80268001, "sceAudioOut2PortDestroy", port)
	}
}

func TestPortsAreSummedWithTheirGains(t *testing.T) {
	r := start(t, 2, 256)
	a, b := r.port(0, 0x200), r.port(0, 0x200)
	buffer := soundtest.Block[float32](r.Module, 0, 0)
	write := func(left, right float32) {
		copy(r.Bytes(buffer, 2048), r.Bytes(soundtest.Block(r.Module, left, right), 2048))
	}
	r.Returns(0, "sceAudioOut2PortSetAttributes", a, mt.In(r.Module, 1, uint64(mt.In[float32](r.Module, 0.5, 2)), 8), 1)
	r.give(a, buffer)
	write(0.5, 0.125) // filled after it is named
	r.plays(t, [2]float32{0.25, 0.25})

	r.give(a, buffer)
	write(0.125, 0) // and then used again for the next port
	r.give(b, buffer)
	r.plays(t, [2]float32{0.375, 0.25})

	r.give(a, 0)
	r.plays(t, [2]float32{0.125, 0})
}

func TestQueue(t *testing.T) {
	r := start(t, 2, 256)
	port := r.port(0, 0x100)
	level := func(want uint32) {
		t.Helper()
		used, free := mt.Out[uint32](r.Module), mt.Out[uint32](r.Module)
		r.Returns(0, "sceAudioOut2ContextGetQueueLevel", r.context, used, free)
		if mt.Get(r.Module, used) != want || mt.Get(r.Module, free) != 2-want {
			t.Errorf("level %d with %d free, want %d", mt.Get(r.Module, used), mt.Get(r.Module, free), want)
		}
	}
	for _, sample := range []float32{0.25, 0.5} {
		r.give(port, soundtest.Block(r.Module, sample))
		r.Returns(0, "sceAudioOut2ContextAdvance", r.context)
	}
	r.Returns(0x80268008, "sceAudioOut2ContextAdvance", r.context)
	r.give(port, soundtest.Block[float32](r.Module, 0.75))
	for i := range uint32(2) {
		level(i)
		r.Returns(0, "sceAudioOut2ContextPush", r.context, 0)
	}
	level(2)
	r.Returns(0x80268008, "sceAudioOut2ContextPush", r.context, 0)
	r.Returns(0, "sceAudioOut2ContextPush", r.context, 1)
	if s := r.stream; len(s.Frames) != 768 || s.MostWaiting != 512 || s.Frames[0][0] != 0.25 || s.Frames[256][0] != 0.5 || s.Frames[512][0] != 0.75 {
		t.Errorf("%d frames, %d at once, or out of order", len(s.Frames), s.MostWaiting)
	}
	r.Returns(0, "sceAudioOut2ContextDestroy", r.context)
	r.Returns(0x80268001, "sceAudioOut2ContextPush", r.context, 1)
	r.Returns(0x80268001, "sceAudioOut2PortGetState", port, r.Alloc(64))
	if !r.stream.Closed {
		t.Error("the stream is still open")
	}
}

func TestShortGrainsFillTheMixersBlock(t *testing.T) {
	r := start(t, 1, 64)
	for r.Call("sceAudioOut2ContextPush", r.context, 0).Uint32() == 0 && r.stream.Waiting < 1024 {
	}
	if r.stream.Waiting != 256+64 {
		t.Errorf("%d frames are waiting", r.stream.Waiting)
	}
}

func TestRefusals(t *testing.T) {
	r := start(t, 2, 256)
	r.tryPort(0x8026800a, 0, 0x200, 44100)
	r.tryPort(0x8026800e, 0, 0x300, 48000)
	r.tryPort(0x8026800e, 0, 0x202, 48000)
	r.tryPort(0x80268001, 0, 0x280, 48000)
	port := r.port(0, 0x200)
	r.port(0, 0x200)
	r.port(0x100, 0x100)
	r.tryPort(0x80268012, 0, 0x200, 48000)
	r.Returns(0x80268001, "sceAudioOut2PortSetAttributes", port, mt.Unmapped, 1)
	r.Returns(0x80268001, "sceAudioOut2PortSetAttributes", port, mt.In(r.Module, 0, uint64(mt.In(r.Module, mt.Unmapped)), 8), 1)
	r.Returns(0x80268001, "sceAudioOut2ContextCreate", mt.In(r.Module, [16]uint32{4: 1 << 30}), nil, 0, r.Alloc(8))

	user := mt.Out[uint64](r.Module)
	r.Returns(0, "sceAudioOut2UserCreate", 0xff, user)
	r.Returns(0, "sceAudioOut2UserDestroy", mt.Get(r.Module, user))
	r.Returns(0x80268001, "sceAudioOut2UserDestroy", mt.Get(r.Module, user))
}

func TestStates(t *testing.T) {
	r := start(t, 2, 256)
	info := r.Alloc(80)
	r.Returns(0, "sceAudioOut2GetSpeakerInfo", info, 0)
	if got := mt.Get(r.Module, fw.Ptr[[40]int16](info)); got != [40]int16{2: 3, 8: -30, 10: 30} {
		t.Errorf("speakers: %v", got)
	}
	r.Writes(64, "", "sceAudioOut2GetSystemState")
	states := r.Alloc(400)
	r.Returns(0x80268204, "sceAudioOut2MasteringGetState", states, 0, 0)
	binary.LittleEndian.PutUint32(r.Bytes(states, 4), 2)
	r.Returns(0, "sceAudioOut2MasteringGetState", states, 0, 0)
	if got := mt.Get(r.Module, fw.Ptr[[100]uint32](states)); got != [100]uint32{2, 4: 0x01020001, 272, 72: 0x01010003, 112} {
		t.Errorf("meters: %x", got)
	}
}

func TestPanning(t *testing.T) {
	r := start(t, 2, 256)
	at := func(degrees float64) vector {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		return vector{float32(3 * sin), 0, float32(3 * cos)}
	}
	out, gains := mt.Out[uint64](r.Module), mt.Out[[5]float32](r.Module)
	memory := r.Alloc(r.Call("sceAudioOut2GetSpeakerArrayMemorySize", 5, 0, 0).Uint64())
	r.Returns(0, "sceAudioOut2SpeakerArrayCreate", out, mt.In(r.Module, uint64(mt.In(r.Module, at(-30), at(30), at(0), at(-110), at(110))), 5, uint64(memory)), nil)
	array := mt.Get(r.Module, out)
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }
	for source, want := range map[vector][5]float32{
		at(0):   {2: 1},
		at(15):  {1: 0.7071, 2: 0.7071},
		at(10):  {1: 0.4527, 2: 0.8917}, // in the ratio of sin 10° to sin 20°
		at(180): {3: 0.7071, 4: 0.7071},
		{}:      {0.4472, 0.4472, 0.4472, 0.4472, 0.4472},
	} {
		xy := math.Float64frombits(uint64(math.Float32bits(source[0])))
		r.Returns(0, "sceAudioOut2GetSpeakerArrayCoefficients", array, xy, source[2], float32(0), gains, 5, 0, float32(0))
		if got := mt.Get(r.Module, gains); !slices.EqualFunc(got[:], want[:], near) {
			t.Errorf("source %v: %v, want %v", source, got, want)
		}
	}
	r.Returns(0, "sceAudioOut2GetSpeakerArrayAmbisonicsCoefficients", array, 0x40, gains, 5)
	if got := mt.Get(r.Module, gains); got != [5]float32{0.2, 0.2, 0.2, 0.2, 0.2} {
		t.Errorf("ambisonics: %v", got)
	}
	r.Returns(0, "sceAudioOut2SpeakerArrayDestroy", array)
	r.Returns(0x80268001, "sceAudioOut2GetSpeakerArrayAmbisonicsCoefficients", array, 0x40, gains, 5)
}
