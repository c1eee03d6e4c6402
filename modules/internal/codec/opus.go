package codec

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/host/avcodec"
)

const opusRate = 48000

// opusSurround has, for one to eight channels, the streams, how many of them are stereo, and each
// channel's place in them (RFC 7845, family 1, as libopus encodes it).
var opusSurround = [8][]byte{
	{1, 0, 0}, {1, 1, 0, 1}, {2, 1, 0, 2, 1}, {2, 2, 0, 1, 2, 3}, {3, 2, 0, 4, 1, 2, 3},
	{4, 2, 0, 4, 1, 2, 3, 5}, {4, 3, 0, 4, 1, 2, 3, 5, 6}, {5, 3, 0, 6, 1, 2, 3, 4, 5, 7},
}

// opus decodes packets that each follow a 16-bit length.
type opus struct {
	base
	frames uint32 // in the last packet
}

// NewOpus returns a decoder that needs to be told the channels.
func NewOpus(o Options) (Decoder, error) { return &opus{base: base{Options: o}}, nil }

// Initialize takes the channels, the rate and the mapping family.
func (o *opus) Initialize(parameters [16]byte) error {
	le := binary.LittleEndian
	channels, rate, family := le.Uint32(parameters[:]), le.Uint32(parameters[4:]), le.Uint32(parameters[8:])
	switch {
	case channels == 0, channels > 8, rate == 0, family == 0 && channels > 2:
		return ErrParameters
	case rate != opusRate, family > 1 && channels > 1:
		return unsupported("Opus at %d Hz in mapping family %d", rate, family)
	}
	head := le.AppendUint32(append([]byte("OpusHead"), 1, byte(channels), 0, 0), rate)
	if head = append(head, 0, 0, 0); channels > 2 {
		head[len(head)-1] = 1
		head = append(head, opusSurround[channels-1]...)
	}
	o.Reset()
	o.stream, o.format = avcodec.Stream{Decoder: "opus", Extradata: head}, Format{Channels: int(channels), Rate: opusRate}
	return nil
}

// Peek asks for room for one sample only, since titles take a packet in several pieces.
func (o *opus) Peek(in []byte) (Frame, error) {
	f := Frame{2, 1, o.format.Channels}
	if f.Channels == 0 {
		return f, ErrNotInitialized
	}
	if len(in) >= 2 {
		f.Size += int(binary.LittleEndian.Uint16(in))
	}
	return whole(in, f)
}

func (o *opus) Decode(in []byte, f Frame) ([]float32, error) {
	packet := in[2:f.Size]
	if len(packet) >= 2 {
		o.frames = [4]uint32{1, 2, 2, uint32(packet[1] & 0x3f)}[packet[0]&3]
	}
	return o.decode(packet)
}

func (o *opus) Info() []uint32 { return []uint32{o.frames} }
