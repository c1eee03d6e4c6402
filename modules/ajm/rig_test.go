package ajm

import (
	"encoding/binary"
	"math"
	"os"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/host/avcodec"
)

const (
	mp3Codec, atrac9Codec, aacCodec, opusCodec = 0, 1, 2, 24

	asInt32, asFloat = 1 << 7, 2 << 7
	toneSamples      = 9600
)

// tone is the signal that testdata/make.sh encodes.
func tone(channel int, at float64) float64 {
	return 0.5 * math.Sin(2*math.Pi*300*float64(channel+1)*at/48000)
}

type rig struct {
	*mt.Module
	t                 *testing.T
	context, instance uint32
	batch             fw.Addr
}

func newContext(t *testing.T, options ...mt.Option) *rig {
	r := &rig{Module: mt.New(t, library, options...), t: t}
	out := mt.Out[uint32](r.Module)
	r.Returns(0, "sceAjmInitialize", 0, out)
	r.context, r.batch = mt.Get(r.Module, out), r.Alloc(40)
	return r
}

func start(t *testing.T, codec int, flags uint64) *rig {
	if _, err := avcodec.Load(""); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	r := newContext(t)
	out := mt.Out[uint32](r.Module)
	r.Returns(0, "sceAjmModuleRegister", r.context, codec, 0)
	r.Returns(0, "sceAjmInstanceCreate", r.context, codec, flags|1, out)
	r.instance = mt.Get(r.Module, out)
	return r
}

// job runs a batch of one job, with as little room as a console needs for it, and returns its sideband.
// A nil argument stands for the sideband.
func (r *rig) job(name string, room, words int, args ...any) []uint32 {
	r.t.Helper()
	sideband, id := r.Alloc(uint64(4*words)), mt.Out[uint32](r.Module)
	args = append([]any{r.batch, r.instance}, args...)
	for i := range args {
		if args[i] == nil {
			args[i] = sideband
		}
	}
	r.Returns(0, "sceAjmBatchInitialize", r.Alloc(uint64(room)), room, r.batch)
	r.Returns(0, "sceAjmBatchJob"+name, args...)
	r.Returns(0, "sceAjmBatchStart", r.context, r.batch, 40, r.Alloc(32), id)
	r.Returns(0, "sceAjmBatchWait", r.context, mt.Get(r.Module, id), -1, r.Alloc(32))
	return values[uint32](r.Bytes(sideband, uint64(4*words)))
}

func (r *rig) control(name string, args ...any) {
	r.t.Helper()
	if got := r.job(name, 48, 2, append(args, nil)...); got[0] != 0 {
		r.t.Fatalf("%s: result %#x", name, got[0])
	}
}

func (r *rig) initialize(words ...uint32) {
	r.t.Helper()
	r.control("Initialize", mt.In(r.Module, words...), 4*len(words))
}

func (r *rig) trim(skip, total uint32) {
	r.control("SetGaplessDecode", mt.In(r.Module, total, skip), 1)
}

type outcome struct{ result, consumed, written, total, frames uint32 }

func (r *rig) decode(in []byte, room int) ([]byte, outcome) {
	r.t.Helper()
	out := r.Alloc(uint64(room))
	s := r.job("Decode", 64, 8, in, len(in), out, room, nil)
	return r.Bytes(out, uint64(s[3])), outcome{s[0], s[2], s[3], s[4], s[6]}
}

// stream decodes as a title does, with a window on the input and a small buffer for the output.
func (r *rig) stream(in []byte, window, room int) (all []byte) {
	r.t.Helper()
	for {
		out, o := r.decode(in[:min(window, len(in))], room)
		if o.result&^0x18 != 0 {
			r.t.Fatalf("result %#x with %d bytes left", o.result, len(in))
		}
		if o.consumed+o.written == 0 {
			return all
		}
		all, in = append(all, out...), in[o.consumed:]
	}
}

func values[T uint32 | int16 | int32 | float32](data []byte) []T {
	all := make([]T, len(data)/binary.Size(T(0)))
	_, _ = binary.Decode(data, binary.LittleEndian, all) // all fits by construction
	return all
}

// matches fails unless each channel is as long as the signal, and differs from it by no more than so many decibels.
func matches[T int16 | int32 | float32](t *testing.T, data []byte, full float64, channels, length int, decibels float64, signal func(channel int, at float64) float64) {
	t.Helper()
	samples := values[T](data)
	if len(samples) != channels*length {
		t.Fatalf("%d samples for each channel, want %d", len(samples)/channels, length)
	}
	for channel := range channels {
		var power, noise float64
		for i := range length {
			want := signal(channel, float64(i))
			off := float64(samples[i*channels+channel])/full - want
			power, noise = power+want*want, noise+off*off
		}
		if got := 10 * math.Log10(noise/power); noise > 0 && !(got <= decibels) {
			t.Errorf("channel %d differs from the signal by %.1f dB", channel, got)
		}
	}
}

func file(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
