package ajm

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// FFmpeg cannot encode ATRAC9, so this is an encoder of the simplest valid streams: the lowest 24
// lines of the spectrum as plain 16-bit numbers. It follows the format as LibAtrac9 decodes it.

const (
	frameSamples, superframeSamples = 256, 1024
	frameSize, superframeSize       = 128, 512
	// stereoConfig is 48 kHz, a stereo block, and four frames of 128 bytes.
	stereoConfig = 0xfe<<24 | 7<<20 | 2<<17 | (frameSize-1)<<5 | 2<<3
)

var configBytes = binary.BigEndian.AppendUint32(nil, stereoConfig)

type bitWriter struct {
	data []byte
	bits int
}

func (w *bitWriter) put(width, value int) {
	for i := width - 1; i >= 0; i-- {
		if w.bits%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.bits/8] |= byte(value >> i & 1 << (7 - w.bits%8))
		w.bits++
	}
}

// spectrum is a line of the MDCT of the two frames that end with this one, in 16-bit units.
func spectrum(channel, frame, line int) (sum float64) {
	const n = frameSamples
	for i := range 2 * n {
		if at := (frame-1)*n + i; at >= 0 && at < toneSamples {
			window := (1 - math.Cos(math.Pi*(float64(i)+0.5)/n)) / 2
			sum += window * tone(channel, float64(at)) * math.Cos(math.Pi/n*(float64(i)+0.5+n/2)*(float64(line)+0.5))
		}
	}
	return sum * 2 / n * 32768
}

func encodeATRAC9(superframes int) (stream []byte) {
	const units, lines, scaleFactor = 10, 24, 30 // a scale of 2^15
	for s := range superframes {
		var w bitWriter
		for f := range 4 {
			w.put(1, min(f, 1)) // not the first of its superframe
			w.put(1, 0)         // new band parameters:
			w.put(4, 0)         // three bands,
			w.put(4, 0)         // all in both channels,
			w.put(1, 0)         // with no extension
			w.put(2, 0)         // a flat gradient, at the end of the spectrum, that leaves a precision of 15:
			w.put(6, 30)
			w.put(6, 30)
			w.put(5, scaleFactor-15)
			w.put(5, scaleFactor-15)
			w.put(4, 0)
			w.put(3, 0) // no intensity stereo, no extension data
			for channel := range 2 {
				if channel == 0 {
					w.put(4, 1<<2|3) // scale factors of five bits each
					for range units {
						w.put(5, scaleFactor)
					}
				} else {
					w.put(4, 1<<2) // or their distances from the first channel's
					for range units {
						w.put(1, 0)
					}
				}
				for line := range lines {
					w.put(16, int(math.Round(spectrum(channel, 4*s+f, line))))
				}
			}
			w.put(-w.bits&7, 0)
		}
		stream = append(append(stream, w.data...), slices.Repeat([]byte{1}, superframeSize-len(w.data))...)
	}
	return stream
}

func startATRAC9(t *testing.T, flags uint64) *rig {
	r := start(t, atrac9Codec, flags)
	r.initialize(binary.LittleEndian.Uint32(configBytes), 0)
	return r
}

func TestATRAC9(t *testing.T) {
	r := startATRAC9(t, asFloat)
	r.Writes(20, "\x02\x00\x00\x00\x80\xbb\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x02", "sceAjmDecAt9ParseConfigData", configBytes)
	r.Returns(0x80930005, "sceAjmDecAt9ParseConfigData", []byte{1, 2, 3, 4}, r.Alloc(20))
	if got, want := r.job("GetInfo", 64, 8, nil), []uint32{0, 0, 2, 3, 48000, 2, 192000, 0}; !slices.Equal(got, want) {
		t.Errorf("format %v, want %v", got, want)
	}
	stream := encodeATRAC9(10)
	for _, room := range []int{1 << 17, 3 * 2048} {
		r.control("ClearContext")
		r.trim(frameSamples, toneSamples)
		matches[float32](t, r.stream(stream, 700, room), 1, 2, toneSamples, -50, tone)
	}
}

func TestWhichSideRanOut(t *testing.T) {
	const frameBytes = 2 * 2 * frameSamples
	r, stream := startATRAC9(t, 0), encodeATRAC9(2)
	for _, c := range []struct {
		input, room int
		want        outcome
	}{
		{0, frameBytes, outcome{}},
		{superframeSize - 1, frameBytes, outcome{result: 8}},
		{superframeSize, frameBytes - 1, outcome{result: 0x10}},
		{superframeSize + 9, 9 * frameBytes, outcome{8, superframeSize, 4 * frameBytes, superframeSamples, 4}},
		{superframeSize, 4 * frameBytes, outcome{0x18, superframeSize, 4 * frameBytes, superframeSamples, 4}},
		{2 * superframeSize, frameBytes, outcome{0x10, frameSize, frameBytes, frameSamples, 1}},
	} {
		r.control("ClearContext")
		if _, got := r.decode(stream[:c.input], c.room); got != c.want {
			t.Errorf("%d bytes into %d: %+v, want %+v", c.input, c.room, got, c.want)
		}
	}
	if got, want := r.job("GetCodecInfo", 64, 6, nil, 24), []uint32{0, 0, superframeSize, 4, 3 * frameSize, frameSamples}; !slices.Equal(got, want) {
		t.Errorf("codec info %v, want %v", got, want)
	}
	got := r.job("DecodeSingle", 64, 6, stream[frameSize:], 900, r.Alloc(9*frameBytes), 9*frameBytes, nil)
	if want := []uint32{0, 0, frameSize, frameBytes, 2 * frameSamples, 0}; !slices.Equal(got, want) {
		t.Errorf("one frame: %v, want %v", got, want)
	}
}

func TestGaplessLoop(t *testing.T) {
	const length, loop = 1100, 1 << 10 // the sound ends in the middle of its second superframe
	r, stream := startATRAC9(t, asFloat|loop), encodeATRAC9(2)
	r.trim(frameSamples, length)
	r.decode(stream, 2*frameSamples*8)
	if got, want := r.job("GetGaplessDecode", 64, 4, nil), []uint32{0, 0, length - 2*frameSamples, frameSamples << 16}; !slices.Equal(got, want) {
		t.Errorf("counts %v, want %v", got, want)
	}
	r.control("ClearContext")
	matches[float32](t, r.stream(slices.Repeat(stream, 3), 1<<20, 1<<16), 1, 2, 3*length, -40, func(channel int, at float64) float64 {
		return tone(channel, math.Mod(at, length))
	})
}

func TestFileHeaderAndSplitBuffers(t *testing.T) {
	const parseHeader, length = 1 << 32, 1500
	r := start(t, atrac9Codec, asInt32|parseHeader)
	stream := slices.Concat([]byte("RIFF\x00\x00\x00\x00WAVEfmt \x34\x00\x00\x00"), make([]byte, 44), configBytes,
		[]byte("\x00\x00\x00\x00fact\x0c\x00\x00\x00\xdc\x05\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00data\x00\x04\x00\x00"), encodeATRAC9(2))
	first, second := r.Alloc(1001), r.Alloc(8*length-1001)
	inputs := mt.In(r.Module, uint64(r.Copy(stream[:300])), 300, 0, 0, uint64(r.Copy(stream[300:])), uint64(len(stream)-300))
	outputs := mt.In(r.Module, uint64(first), 1001, uint64(second), 8*length-1001)
	got := r.job("DecodeSplit", 32+5*16, 8, inputs, 3, outputs, 2, nil)
	if want := []uint32{0, 0, uint32(len(stream)), 8 * length, length, 0, 7, 0}; !slices.Equal(got, want) {
		t.Errorf("sideband %v, want %v", got, want)
	}
	matches[int32](t, slices.Concat(r.Bytes(first, 1001), r.Bytes(second, 8*length-1001)), 1<<31, 2, length, -40, tone)
}

func TestResampling(t *testing.T) {
	r := startATRAC9(t, asFloat)
	r.trim(frameSamples, toneSamples)
	r.control("SetResampleParameters", float32(1.5), 0)
	stream := encodeATRAC9(10)
	// The interpolation needs two samples beyond its last.
	matches[float32](t, r.stream(stream, 1024, 800), 1, 2, toneSamples/1.5-1, -50, func(channel int, at float64) float64 { return tone(channel, 1.5*at) })

	const change = 1.0 / 1024
	r.control("ClearContext")
	r.control("SetResampleParametersEx", float32(0.5), float32(change), 0)
	out, _ := r.decode(stream, 8*1024)
	matches[float32](t, out, 1, 2, 1024, -40, func(channel int, at float64) float64 { return tone(channel, at/2+change*at*(at-1)/2) })
	if got := r.job("GetResampleInfo", 64, 12, nil); got[2] != math.Float32bits(1.5) || got[3] != 5*frameSamples-1023 {
		t.Errorf("resampler: %x", got)
	}
}
