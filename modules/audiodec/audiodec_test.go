package audiodec

import (
	"math"
	"os"
	"slices"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/host/avcodec"
)

type rig struct {
	*mt.Module
	handle        int32
	control       fw.Ptr[uint64]
	info          fw.Ptr[uint32]
	input, output fw.Ptr[[3]uint64]
}

func start(t *testing.T, kind int, infoSize uint32, param ...uint32) rig {
	if _, err := avcodec.Load(""); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	m := mt.New(t, library)
	r := rig{Module: m, info: fw.Ptr[uint32](m.Alloc(uint64(infoSize))), input: mt.In(m, [3]uint64{24}), output: mt.In(m, [3]uint64{24})}
	mt.Set(m, r.info, infoSize)
	r.control = mt.In(m, uint64(mt.In(m, param...)), uint64(r.info), uint64(r.input), uint64(r.output))
	m.Returns(0x807f0002, "sceAudiodecCreateDecoder", r.control, kind)
	m.Returns(0, "sceAudiodecInitLibrary", kind)
	if r.handle = m.Call("sceAudiodecCreateDecoder", r.control, kind).Int32(); r.handle <= 0 {
		t.Fatalf("no decoder: %#x", uint32(r.handle))
	}
	return r
}

// decode returns the left channel, and how much of the input was used.
func (r rig) decode(want uint32, in []byte, room uint64) (left []int16, used uint64) {
	out := r.Alloc(room)
	mt.Set(r.Module, r.input, [3]uint64{24, uint64(r.Copy(in)), uint64(len(in))})
	mt.Set(r.Module, r.output, [3]uint64{24, uint64(out), room})
	r.Returns(want, "sceAudiodecDecode", r.handle, r.control)
	for i := range int(mt.Get(r.Module, r.output)[2] / 4) {
		left = append(left, mt.Get(r.Module, fw.Ptr[int16](out).Index(2*i)))
	}
	return left, mt.Get(r.Module, r.input)[2]
}

// stream returns one of Ajm's, whose left channel is a fifth of a second of 300 Hz.
func stream(t *testing.T, name string) []byte {
	data, err := os.ReadFile("../ajm/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func isTheTone(t *testing.T, samples []int16) {
	t.Helper()
	var noise float64
	for i, sample := range samples[:9600] {
		noise += math.Pow(float64(sample)/16384-math.Sin(2*math.Pi*300*float64(i)/48000), 2)
	}
	if decibels := 10 * math.Log10(noise/4800); decibels > -22 {
		t.Errorf("differs from the tone by %.1f dB", decibels)
	}
}

func TestRawAAC(t *testing.T) {
	r := start(t, 3, 20, 32, 1, 2, 3, 2, 0, 1, 0) // as Unreal Engine asks for 48 kHz stereo
	var all []int16
	for rest := stream(t, "stereo.aac"); len(rest) > 0; {
		size := int(rest[4])<<3 | int(rest[5])>>5
		r.decode(0x807f0012, rest[7:size], 4092)
		left, used := r.decode(0, rest[7:size], 0x4000)
		all, rest = append(all, left...), rest[7+used:]
	}
	isTheTone(t, all[1024:])
	if got := mt.Get(r.Module, fw.Ptr[[5]uint32](r.info)); got != [5]uint32{20, 48000, 2} {
		t.Errorf("information: %v", got)
	}
}

func TestMP3(t *testing.T) {
	r, data := start(t, 2, 20, 8, 1), stream(t, "stereo.mp3")
	whole := func() (all []int16) {
		for rest := data; len(rest) > 0; {
			left, used := r.decode(0, rest, 4608)
			all, rest = append(all, left...), rest[used:]
		}
		return all
	}
	first := whole()
	isTheTone(t, first[1152+576+529:])
	r.decode(0, data[768:], 4608)
	if r.Returns(0, "sceAudiodecClearContext", r.handle); !slices.Equal(whole(), first) {
		t.Error("a cleared decoder remembers its last frame")
	}
	r.decode(0x807f0011, data[:100], 4608)
	r.decode(0x807f0002, data[1:], 4608)
	r.Returns(0x807f0008, "sceAudiodecDecode", r.handle, nil)
	r.Returns(0, "sceAudiodecDeleteDecoder", r.handle)
	r.Returns(0x807f000f, "sceAudiodecDecode", r.handle, r.control)
	r.Returns(0, "sceAudiodecTermLibrary", 2)
	r.Returns(0x807f0002, "sceAudiodecCreateDecoder", r.control, 2)
	r.Returns(0x807f0001, "sceAudiodecInitLibrary", 4)
}

func TestATRAC9Information(t *testing.T) {
	r := start(t, 1, 36, 12, 2, 0xf00f74fe) // 48 kHz stereo, with four frames of 128 bytes
	if got := mt.Get(r.Module, fw.Ptr[[9]uint32](r.info)); got != [9]uint32{36, 2, 192000, 48000, 512, 4, 512, 256} {
		t.Errorf("information: %v", got)
	}
}
