package codec

import (
	"encoding/binary"
	"math/bits"

	"github.com/caliban-hle/caliban/host/avcodec"
)

// MP3Header is the first word of a frame of MPEG audio layer III.
type MP3Header uint32

var (
	mp3Rates    = [4]int{44100, 48000, 32000}
	mp3Kilobits = map[bool][16]int{
		true:  {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
		false: {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
	}
	// mp3RateDivisors is indexed by version: MPEG 2.5, none, 2 and 1.
	mp3RateDivisors = [4]int{4, 0, 2, 1}
)

func (h MP3Header) field(shift, width int) int { return int(h>>shift) & (1<<width - 1) }
func (h MP3Header) mpeg1() bool                { return h.field(19, 2) == 3 }

// ParseMP3 reads the header that in starts with.
func ParseMP3(in []byte) (MP3Header, error) {
	const sync, layer3 = 0x7ff, 1
	if len(in) < 4 {
		return 0, ErrPartial
	}
	h := MP3Header(binary.BigEndian.Uint32(in))
	if h>>21 != sync || h.field(17, 2) != layer3 || mp3RateDivisors[h.field(19, 2)] == 0 || h.Format().Rate == 0 || h.Format().Bitrate == 0 {
		return 0, ErrData
	}
	return h, nil
}

// Format returns the frame's format.
func (h MP3Header) Format() Format {
	const mono = 3
	f := Format{2, mp3Rates[h.field(10, 2)] / mp3RateDivisors[h.field(19, 2)], 1000 * mp3Kilobits[h.mpeg1()][h.field(12, 4)]}
	if h.field(6, 2) == mono {
		f.Channels = 1
	}
	return f
}

// Frame returns the frame's size.
func (h MP3Header) Frame() Frame {
	f, samples := h.Format(), 576
	if h.mpeg1() {
		samples *= 2
	}
	return Frame{samples/8*f.Bitrate/f.Rate + h.field(9, 1), samples, f.Channels}
}

// LAMETag is what an encoder says about a file in its first frame.
type LAMETag struct {
	Delay           uint32 // the decoded samples before the sound, this frame's included
	Frames, Samples uint32
}

// LAME reads the tag of the frame that in starts with, if it has one.
func (h MP3Header) LAME(in []byte) (LAMETag, bool) {
	const decoderDelay, hasFrames, hasIndex, indexSize, delaysAt = 529, 1, 4, 100, 21
	f, be := h.Frame(), binary.BigEndian
	sideInfo := map[bool][2]int{true: {17, 32}, false: {9, 17}}[h.mpeg1()][f.Channels-1]
	xing := in[min(len(in), 4+sideInfo):]
	if len(xing) < 12 || string(xing[:4]) != "Xing" && string(xing[:4]) != "Info" || xing[7]&hasFrames == 0 {
		return LAMETag{}, false
	}
	at := 8 + 4*bits.OnesCount8(xing[7]&15&^hasIndex) + delaysAt
	if xing[7]&hasIndex != 0 {
		at += indexSize
	}
	if len(xing) < at+4 || xing[at-delaysAt] != 'L' { // "LAME", or FFmpeg's "Lavc" or "Lavf"
		return LAMETag{}, false
	}
	frames, word := be.Uint32(xing[8:]), be.Uint32(xing[at:])
	delay, padding, all := word>>20, word>>8&0xfff, frames*uint32(f.Samples)
	return LAMETag{uint32(f.Samples) + delay + decoderDelay, frames, all - min(all, delay+padding)}, true
}

type mp3 struct {
	base
	last MP3Header
}

// NewMP3 returns a decoder that needs no parameters.
func NewMP3(o Options) (Decoder, error) {
	return &mp3{base: base{Options: o, stream: avcodec.Stream{Decoder: "mp3float"}}}, nil
}

func (m *mp3) Initialize([16]byte) error {
	m.Reset()
	return nil
}

func (m *mp3) Peek(in []byte) (Frame, error) {
	h, err := ParseMP3(in)
	if err == nil {
		return whole(in, h.Frame())
	}
	if m.last == 0 {
		return Frame{}, err
	}
	return m.last.Frame(), err
}

func (m *mp3) Decode(in []byte, f Frame) ([]float32, error) {
	h, err := ParseMP3(in)
	if err != nil {
		return nil, err
	}
	m.last, m.format = h, h.Format()
	return m.decode(in[:f.Size])
}

// Info is the header, then a byte each for a checksum, the mode, its extension, copyright, original and emphasis.
func (m *mp3) Info() []uint32 {
	h := m.last
	return []uint32{
		uint32(h), uint32(1 - h.field(16, 1) | h.field(6, 2)<<8 | h.field(4, 2)<<16 | h.field(3, 1)<<24),
		uint32(h.field(2, 1) | h.field(0, 2)<<8), 0,
	}
}
