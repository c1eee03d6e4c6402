// Package codec finds the frames of each kind of stream that Ajm and Audiodec take, and has libavcodec decode them.
package codec

import (
	"errors"
	"fmt"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host/avcodec"
)

// These errors are the stream's fault, and go to the title. Any other means that Caliban cannot go on.
var (
	ErrNotInitialized = errors.New("the decoder has no parameters")
	ErrParameters     = errors.New("invalid parameters")
	ErrPartial        = errors.New("the input ends within a frame")
	ErrData           = avcodec.ErrData
)

func unsupported(format string, args ...any) error {
	return fmt.Errorf("not implemented: "+format, args...)
}

// Format describes decoded samples. It is zero while it is unknown.
type Format struct{ Channels, Rate, Bitrate int }

// Frame is the unit of decoding.
type Frame struct {
	Size     int // in bytes
	Samples  int // for each channel
	Channels int
}

// Decoder decodes one stream.
type Decoder interface {
	// Initialize takes the codec's parameters, as a title lays them out, padded with zeros.
	Initialize(parameters [16]byte) error
	// Peek describes the frame that in starts with. With ErrPartial it says what it knows.
	Peek(in []byte) (Frame, error)
	// Decode returns the interleaved samples of that frame, which last until the next call.
	Decode(in []byte, f Frame) ([]float32, error)
	// Finish drops the rest of the current group of frames, and returns how many bytes of input that is.
	Finish() int
	// Reset forgets the stream so far, and keeps the parameters. It also frees the decoder's memory.
	Reset()
	Format() Format
	// Info returns the codec's own sideband.
	Info() []uint32
}

// Settings are the profile's options for a library that decodes.
type Settings struct {
	Libavcodec framework.Path `toml:"libavcodec" doc:"FFmpeg's libavcodec, if it is not to be the newest that the system has."`
}

// Loader returns a function that loads libavcodec at its first call.
func (s Settings) Loader() func() (*avcodec.Library, error) {
	return sync.OnceValues(func() (*avcodec.Library, error) { return avcodec.Load(string(s.Libavcodec)) })
}

// Options are what a title chooses when it creates a decoder.
type Options struct {
	Library  *avcodec.Library
	Channels int
	Flags    uint32 // each codec has its own
}

// base opens libavcodec's decoder when the first packet comes.
type base struct {
	Options
	stream  avcodec.Stream
	decoder *avcodec.Decoder
	format  Format
	samples []float32
}

func (b *base) Format() Format { return b.format }
func (b *base) Finish() int    { return 0 }

func (b *base) Reset() {
	if b.decoder != nil {
		b.decoder.Close()
		b.decoder = nil
	}
}

func (b *base) decode(packet []byte) (samples []float32, err error) {
	if b.decoder == nil {
		if b.decoder, err = b.Library.Open(b.stream); err != nil {
			return nil, err
		}
	}
	if b.samples, err = b.decoder.Decode(b.samples[:0], packet); err == nil && len(b.samples) > 0 {
		b.format.Channels, b.format.Rate = b.decoder.Channels(), b.decoder.Rate()
	}
	return b.samples, err
}

// whole returns f, with ErrPartial unless in holds all of it.
func whole(in []byte, f Frame) (Frame, error) {
	if len(in) < f.Size {
		return f, ErrPartial
	}
	return f, nil
}
