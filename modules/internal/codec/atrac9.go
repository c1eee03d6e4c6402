package codec

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/host/avcodec"
)

// ATRAC9Config is what a stream's four bytes of configuration say. Its layout is a title's too.
type ATRAC9Config struct {
	Channels, Rate, FrameSamples, SuperframeSamples, SuperframeSize uint32
}

var (
	atrac9Rates        = [16]uint32{11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 44100, 48000, 64000, 88200, 96000, 128000, 176400, 192000}
	atrac9FrameSamples = [8]uint32{64, 64, 128, 128, 128, 256, 256, 256}
	atrac9Channels     = [...]uint32{1, 2, 2, 6, 8, 4}
)

// ParseATRAC9 reads the configuration. From the top, its bits are 0xfe, 4 for the rate, 3 for the
// channels, a zero, 11 for the mean size of a frame, and 2 for the frames in a superframe.
func ParseATRAC9(config [4]byte) (ATRAC9Config, error) {
	const magic, manyChannelsMagic = 0xfe, 0x30
	bits := binary.BigEndian.Uint32(config[:])
	rate, layout, size, frames := bits>>20&15, int(bits>>17&7), bits>>5&0x7ff+1, uint32(1)<<(bits>>3&3)
	switch {
	case config[0] == manyChannelsMagic:
		return ATRAC9Config{}, unsupported("ATRAC9 streams of many separate channels")
	case config[0] != magic, bits>>16&1 != 0:
		return ATRAC9Config{}, ErrParameters
	case layout >= len(atrac9Channels):
		return ATRAC9Config{}, unsupported("ATRAC9 streams for haptics")
	}
	samples := atrac9FrameSamples[rate%8]
	return ATRAC9Config{atrac9Channels[layout], atrac9Rates[rate], samples, samples * frames, size * frames}, nil
}

// atrac9 hands out a superframe a frame at a time. libavcodec takes it whole and does not tell
// where its frames begin, so each is said to use an equal share of the input.
type atrac9 struct {
	base
	config ATRAC9Config
	ahead  []float32 // the rest of the superframe
}

// NewATRAC9 returns a decoder that needs a configuration.
func NewATRAC9(o Options) (Decoder, error) {
	const planarOutput = 1 << 8
	if o.Flags&planarOutput != 0 {
		return nil, unsupported("ATRAC9 output that is not interleaved")
	}
	return &atrac9{base: base{Options: o}}, nil
}

func (a *atrac9) Initialize(parameters [16]byte) (err error) {
	a.Reset()
	if a.config, err = ParseATRAC9([4]byte(parameters[:])); err != nil {
		return err
	}
	c, extradata := a.config, [12]byte{0: 2}
	copy(extradata[4:8], parameters[:])
	a.stream = avcodec.Stream{Decoder: "atrac9", Extradata: extradata[:], BlockAlign: int(c.SuperframeSize)}
	a.format = Format{int(c.Channels), int(c.Rate), int(c.SuperframeSize) * 8 * int(c.Rate) / int(c.SuperframeSamples)}
	return nil
}

func (a *atrac9) frame() Frame {
	c := a.config
	return Frame{int(c.SuperframeSize * c.FrameSamples / c.SuperframeSamples), int(c.FrameSamples), int(c.Channels)}
}

// bytesAhead returns the share of the input of the frames that are decoded but not handed out.
func (a *atrac9) bytesAhead() int {
	if len(a.ahead) == 0 {
		return 0
	}
	f := a.frame()
	return len(a.ahead) / (f.Samples * f.Channels) * f.Size
}

func (a *atrac9) bytesNeeded() int {
	if n := a.bytesAhead(); n > 0 {
		return n
	}
	return int(a.config.SuperframeSize)
}

func (a *atrac9) Peek(in []byte) (Frame, error) {
	switch {
	case a.config.Channels == 0:
		return Frame{}, ErrNotInitialized
	case len(in) < a.bytesNeeded():
		return a.frame(), ErrPartial
	}
	return a.frame(), nil
}

func (a *atrac9) Decode(in []byte, f Frame) ([]float32, error) {
	if len(a.ahead) == 0 {
		all, err := a.decode(in[:a.config.SuperframeSize])
		if err != nil {
			return nil, err
		}
		if len(all) != int(a.config.SuperframeSamples)*f.Channels {
			return nil, ErrData
		}
		for i := range all {
			all[i] = -all[i] // libavcodec's polarity is the opposite of LibAtrac9's
		}
		a.ahead = all
	}
	samples := a.ahead[:f.Samples*f.Channels]
	a.ahead = a.ahead[len(samples):]
	return samples, nil
}

func (a *atrac9) Finish() int {
	n := a.bytesAhead()
	a.ahead = nil
	return n
}

func (a *atrac9) Reset() {
	a.base.Reset()
	a.ahead = nil
}

func (a *atrac9) Info() []uint32 {
	c := a.config
	return []uint32{c.SuperframeSize, c.SuperframeSamples / max(c.FrameSamples, 1), uint32(a.bytesNeeded()), c.FrameSamples}
}

// RIFF is what precedes the superframes in an .at9 file.
type RIFF struct {
	Size           int
	Parameters     [16]byte
	Samples, Delay uint32
}

// ParseRIFF reads the header that in starts with. Its size is 0 if there is none.
func ParseRIFF(in []byte) (RIFF, error) {
	const configAt = 44 // in the format chunk
	le := binary.LittleEndian
	var r RIFF
	if len(in) < 12 || string(in[:4]) != "RIFF" || string(in[8:12]) != "WAVE" {
		return r, nil
	}
	for at := 12; at+8 <= len(in); {
		name, size, body := string(in[at:at+4]), int(le.Uint32(in[at+4:])), in[at+8:]
		switch body = body[:min(size, len(body))]; {
		case name == "data":
			r.Size = at + 8
			return r, nil
		case name == "fmt " && len(body) >= configAt:
			copy(r.Parameters[:4], body[configAt:])
		case name == "fact" && len(body) >= 8:
			r.Samples, r.Delay = le.Uint32(body), le.Uint32(body[4:])
		}
		at += 8 + size + size%2
	}
	return RIFF{}, ErrPartial
}
