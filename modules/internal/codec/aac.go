package codec

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/host/avcodec"
)

const (
	aacFrameSamples = 1024 // twice that with spectral band replication
	aacRates        = 12
	// aacDelay is how many frames a console's decoder takes before it gives samples, unless AACNoDelay is set.
	aacDelay = 2

	aacADTS, aacRaw = 1, 2
)

// AACNoDelay is the flag that has the first frames give their samples.
const AACNoDelay = 1 << 1

type aac struct {
	base
	framing uint32
	decoded int
	samples int // in the last frame
}

// NewAAC returns a decoder that needs to be told the framing.
func NewAAC(o Options) (Decoder, error) { return &aac{base: base{Options: o}}, nil }

// Initialize takes the framing and, for raw frames, the index of the sample rate.
func (a *aac) Initialize(parameters [16]byte) error {
	const lowComplexity, sevenPointOne = 2, 7
	framing, rate := binary.LittleEndian.Uint32(parameters[:]), binary.LittleEndian.Uint32(parameters[4:])
	if framing != aacADTS && (framing != aacRaw || rate >= aacRates) {
		return ErrParameters
	}
	a.Reset()
	a.framing, a.samples, a.format, a.stream = framing, 0, Format{}, avcodec.Stream{Decoder: "aac"}
	if framing == aacRaw {
		layout := min(a.Channels, sevenPointOne)
		if layout == 0 {
			layout = 2
		}
		a.stream.Extradata = binary.BigEndian.AppendUint16(nil, uint16(lowComplexity<<11|int(rate)<<7|layout<<3))
	}
	return nil
}

func (a *aac) delayed() bool { return a.decoded < aacDelay && a.Flags&AACNoDelay == 0 }

// Peek takes a raw frame, which has no length of its own, to be all of the input.
func (a *aac) Peek(in []byte) (Frame, error) {
	const headerSize = 7
	f := Frame{max(len(in), 1), a.samples, a.format.Channels}
	if a.delayed() {
		f.Samples = 0
	}
	switch {
	case a.framing == 0:
		return f, ErrNotInitialized
	case a.framing == aacRaw:
		return whole(in, f)
	case len(in) < headerSize:
		return f, ErrPartial
	}
	f.Size = int(binary.BigEndian.Uint32(in[3:]) >> 13 & 0x1fff)
	if binary.BigEndian.Uint16(in)&0xfff6 != 0xfff0 || f.Size < headerSize {
		return f, ErrData
	}
	return whole(in, f)
}

func (a *aac) Decode(in []byte, f Frame) ([]float32, error) {
	samples, err := a.decode(in[:f.Size])
	if err != nil || len(samples) == 0 {
		return nil, err
	}
	a.samples = len(samples) / a.format.Channels
	a.format.Bitrate = f.Size * 8 * a.format.Rate / a.samples
	if a.delayed() {
		samples = nil
	}
	a.decoded++
	return samples, nil
}

func (a *aac) Reset() {
	a.base.Reset()
	a.decoded = 0
}

// Info says whether the stream is HE-AAC.
func (a *aac) Info() []uint32 {
	if a.samples > aacFrameSamples {
		return []uint32{1, 0}
	}
	return []uint32{0, 0}
}
