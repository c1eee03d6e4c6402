package ajm

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/internal/codec"
)

func TestMP3(t *testing.T) {
	r, stream := start(t, mp3Codec, 0), file(t, "stereo.mp3")
	out := mt.Out[[10]uint32](r.Module)
	r.Returns(0, "sceAjmDecMp3ParseFrame", stream, len(stream), 1, out)
	frame := mt.Get(r.Module, out)
	if want := [10]uint32{384, 0, 2, 1152, 128000, 48000, 1152 + 576 + 529, 10, toneSamples, 1}; frame != want {
		t.Errorf("first frame %v, want %v", frame, want)
	}
	r.trim(frame[6], frame[8])
	matches[int16](t, r.stream(stream, 1000, 2*4608), 1<<15, 2, toneSamples, -22, tone)
	last := stream[len(stream)-384:]
	if got := r.job("GetCodecInfo", 64, 6, nil, 24); got[2] != binary.BigEndian.Uint32(last) || got[3]&0xffff != uint32(last[3]>>6)<<8 {
		t.Errorf("codec info %x", got)
	}
}

func TestMP3AtHalfRate(t *testing.T) {
	r, stream := start(t, mp3Codec, asFloat), file(t, "mono24k.mp3")
	out := mt.Out[[10]uint32](r.Module)
	r.Returns(0, "sceAjmDecMp3ParseFrame", stream, len(stream), 1, out)
	r.trim(mt.Get(r.Module, out)[6], mt.Get(r.Module, out)[8])
	matches[float32](t, r.stream(stream, 500, 4*576), 1, 1, toneSamples/2, -22, func(channel int, at float64) float64 { return tone(channel, 2*at) })
}

func TestAAC(t *testing.T) {
	const adts, raw, rate48k, noDelay, stereo = 1, 2, 3, 1 << 33, 2 << 3
	stream := file(t, "stereo.aac")
	t.Run("ADTS, which drops two frames", func(t *testing.T) {
		r := start(t, aacCodec, asFloat)
		r.initialize(adts, 0)
		r.trim(0, toneSamples-1024)
		matches[float32](t, r.stream(stream, 1500, 8192), 1, 2, toneSamples-1024, -25, func(channel int, at float64) float64 { return tone(channel, at+1024) })
	})
	t.Run("raw, through control and run jobs", func(t *testing.T) {
		const reset, initialize, gapless, format, progress = 1 << 13, 1 << 14, 1 << 45, 1 << 46, 1 << 47
		r := start(t, aacCodec, asFloat|noDelay|stereo)
		if got := r.job("Control", 48, 2, reset|initialize|gapless, mt.In[uint32](r.Module, toneSamples, 1024, raw, rate48k), 16, nil, 8); got[0] != 0 {
			t.Fatalf("result %#x", got[0])
		}
		var all []byte
		for rest, out := stream, r.Alloc(8192); len(rest) > 0; {
			size := int(rest[4])<<3 | int(rest[5])>>5
			s := r.job("Run", 64, 12, progress|format, rest[7:size], size-7, out, 8192, nil, 48)
			if s[0] != 0 || s[2] != uint32(size-7) || !slices.Equal(s[6:10], []uint32{2, 3, 48000, 2}) {
				t.Fatalf("sideband %v", s)
			}
			all, rest = append(all, r.Bytes(out, uint64(s[3]))...), rest[size:]
		}
		matches[float32](t, all, 1, 2, toneSamples, -25, tone)
		if got := r.job("RunSplit", 32, 4, format, 0, 0, 0, 0, nil, 16); got[0] != 0x100 {
			t.Errorf("a short sideband gave %#x", got[0])
		}
	})
}

// fromOgg returns an Ogg Opus file's packets, each after its length, and the samples to skip.
func fromOgg(ogg []byte) (stream []byte, skip uint32) {
	var packets [][]byte
	var packet []byte
	for len(ogg) > 0 {
		sizes := ogg[27:][:ogg[26]]
		ogg = ogg[27+len(sizes):]
		for _, size := range sizes {
			if packet, ogg = append(packet, ogg[:size]...), ogg[size:]; size < 255 {
				packets, packet = append(packets, packet), nil
			}
		}
	}
	for _, p := range packets[2:] {
		stream = append(binary.LittleEndian.AppendUint16(stream, uint16(len(p))), p...)
	}
	return stream, uint32(binary.LittleEndian.Uint16(packets[0][10:]))
}

func TestOpus(t *testing.T) {
	for name, channels := range map[string]int{"stereo.opus": 2, "surround.opus": 6} {
		t.Run(name, func(t *testing.T) {
			r := start(t, opusCodec, asFloat)
			stream, skip := fromOgg(file(t, name))
			r.initialize(uint32(channels), 48000, uint32(channels/6))
			r.trim(skip, toneSamples)
			out := r.stream(stream, 2000, 256*4*channels) // less than a packet
			if channels == 6 {                            // the bass channel is too narrow for its tone
				for at := 3 * 4; at < len(out); at += 6 * 4 {
					clear(out[at : at+4])
				}
			}
			matches[float32](t, out, 1, channels, toneSamples, -15, func(channel int, at float64) float64 {
				if channel == 3 {
					return 0
				}
				return tone(channel, at)
			})
		})
	}
}

// TestDamagedStreams relies on the guards around the buffers, and on the counts staying within them.
func TestDamagedStreams(t *testing.T) {
	opus, _ := fromOgg(file(t, "stereo.opus"))
	for codec, c := range map[int]struct {
		stream     []byte
		parameters []uint32
	}{
		mp3Codec:    {file(t, "stereo.mp3"), []uint32{0}},
		atrac9Codec: {encodeATRAC9(4), values[uint32](configBytes)},
		aacCodec:    {file(t, "stereo.aac"), []uint32{1}},
		opusCodec:   {opus, []uint32{2, 48000}},
	} {
		t.Run("", func(t *testing.T) {
			r, random := start(t, codec, 0), rand.New(rand.NewPCG(7, uint64(codec)))
			if _, o := r.decode(c.stream, 8192); (o.result == 1) == (codec == mp3Codec) {
				t.Errorf("codec %d without parameters: result %#x", codec, o.result)
			}
			refused := 0
			for range 40 {
				r.initialize(c.parameters...)
				damaged := slices.Clone(c.stream)
				for range 60 {
					damaged[random.IntN(len(damaged))] = byte(random.Uint32())
				}
				_, o := r.decode(damaged, 40000)
				if refused += int(o.result >> 1 & 1); int(o.consumed) > len(damaged) || o.written > 40000 {
					t.Fatalf("codec %d: %+v", codec, o)
				}
			}
			if refused == 0 && codec != opusCodec { // nearly any bytes are an Opus packet
				t.Errorf("codec %d found no invalid data", codec)
			}
		})
	}
}

func TestBatchesAndHandles(t *testing.T) {
	r := start(t, mp3Codec, 0)
	id, failure, sideband, buffer := mt.Out[uint32](r.Module), mt.Out[[4]uint64](r.Module), mt.Out[uint32](r.Module), r.Alloc(120)
	r.Returns(0x80930009, "sceAjmModuleRegister", r.context, mp3Codec, 0)
	r.Returns(0x8093000a, "sceAjmInstanceCreate", r.context, aacCodec, 1, id)
	r.Returns(0, "sceAjmMemoryRegister", r.context, buffer, 1)

	untouched := r.Alloc(8)
	r.Returns(0, "sceAjmBatchInitialize", buffer, 120, r.batch)
	r.Returns(0, "sceAjmBatchJobClearContext", r.batch, r.instance, untouched)
	r.Returns(0, "sceAjmBatchJobDecode", r.batch, r.instance, mt.Unmapped, 1, nil, 0, nil)
	r.Returns(0x80930012, "sceAjmBatchJobClearContext", r.batch, r.instance, nil)
	r.Returns(0x80930011, "sceAjmBatchStart", r.context, r.batch, 40, failure, id)
	if got := mt.Get(r.Module, failure); got != [4]uint64{0x80930016, uint64(buffer + 48)} || r.Bytes(untouched, 1)[0] != mt.Poison {
		t.Errorf("error %x, or the first job ran", got)
	}
	if r.Returns(0, "sceAjmBatchErrorDump", r.batch, failure); !strings.Contains(r.Log(), "0x80930016") {
		t.Errorf("log: %s", r.Log())
	}

	r.Returns(0, "sceAjmInstanceDestroy", r.context, r.instance)
	r.Returns(0x80930003, "sceAjmInstanceDestroy", r.context, r.instance)
	r.Returns(0, "sceAjmBatchInitialize", buffer, 120, r.batch)
	r.Returns(0, "sceAjmBatchJobRun", r.batch, r.instance, 0, nil, 0, nil, 0, sideband, 4)
	r.Returns(0, "sceAjmBatchStart", r.context, r.batch, 40, nil, id)
	r.Returns(0, "sceAjmBatchCancel", r.context, mt.Get(r.Module, id))
	r.Returns(0, "sceAjmBatchWait", r.context, mt.Get(r.Module, id), 0, nil)
	r.Returns(0x80930004, "sceAjmBatchWait", r.context, mt.Get(r.Module, id), 0, nil)
	if got := mt.Get(r.Module, sideband); got != 4 {
		t.Errorf("a job for no instance gave %#x", got)
	}

	r.Returns(0, "sceAjmMemoryUnregister", r.context, buffer)
	r.Returns(0, "sceAjmModuleUnregister", r.context, mp3Codec)
	r.Returns(0x8093000a, "sceAjmModuleUnregister", r.context, mp3Codec)
	r.Returns(0, "sceAjmFinalize", r.context)
	r.Returns(0x80930002, "sceAjmBatchStart", r.context, r.batch, 40, nil, id)
}

func TestWithoutLibavcodec(t *testing.T) {
	r := newContext(t, mt.Options(func(o *codec.Settings) { o.Libavcodec = fw.Path(t.TempDir() + "/libavcodec.so") }))
	r.Returns(0, "sceAjmModuleRegister", r.context, mp3Codec, 0)
	if cause := r.Ends("sceAjmInstanceCreate", r.context, mp3Codec, 1, r.Alloc(4)).Cause; !strings.Contains(cause.Error(), "apt install ffmpeg") {
		t.Errorf("stopped with: %v", cause)
	}
}
