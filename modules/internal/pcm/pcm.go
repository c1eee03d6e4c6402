// Package pcm folds a title's blocks of samples down to stereo.
package pcm

import (
	"math"
	"unsafe"
)

// MaxChannels is the most channels that a block can have.
const MaxChannels = 12

const minus3dB = math.Sqrt2 / 2

// surround is front left and right, centre, bass and two pairs of surrounds, mixed as in
// ITU-R BS.775; then the front and back pairs of height speakers.
var surround = [MaxChannels][2]float32{
	{1, 0}, {0, 1}, {minus3dB, minus3dB}, {0, 0}, {minus3dB, 0}, {0, minus3dB}, {minus3dB, 0}, {0, minus3dB},
	{minus3dB, 0}, {0, minus3dB}, {0.5, 0}, {0, 0.5},
}

// shares gives each channel's share of left and right, by the number of channels.
var shares = map[int][][2]float32{1: {{1, 1}}, 2: surround[:2], 6: surround[:6], 8: surround[:8], 12: surround[:]}

// Format describes interleaved samples, which are floats or else 16-bit integers.
type Format struct {
	Channels int
	Float    bool
}

// Known reports whether the format's channels have a place in stereo.
func (f Format) Known() bool { return shares[f.Channels] != nil }

// Size returns the bytes in a number of frames.
func (f Format) Size(frames int) uint64 {
	if f.Float {
		return uint64(4 * frames * f.Channels)
	}
	return uint64(2 * frames * f.Channels)
}

// Gains holds a factor for each channel.
type Gains [MaxChannels]float32

// Unity leaves every channel as it is.
var Unity = Gains{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}

// Add mixes data, which holds as many frames as mix does, into mix.
func (f Format) Add(mix [][2]float32, data []byte, gains *Gains) {
	if f.Float {
		add[float32](mix, data, f.Channels, gains, 1)
	} else {
		add[int16](mix, data, f.Channels, gains, 1.0/32768)
	}
}

func add[S int16 | float32](mix [][2]float32, data []byte, channels int, gains *Gains, scale float32) {
	samples := unsafe.Slice((*S)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(S(0))))
	for channel, share := range shares[channels] {
		gain := scale * gains[channel]
		for i := range mix {
			sample := gain * float32(samples[i*channels+channel])
			mix[i][0] += share[0] * sample
			mix[i][1] += share[1] * sample
		}
	}
}
