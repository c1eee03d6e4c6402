package audio

import (
	"math"

	fw "github.com/caliban-hle/caliban/framework"
)

const minus3dB = math.Sqrt2 / 2

// downmixes gives each channel's share of left and right, by the number of channels. Eight are
// front left and right, centre, bass, and two pairs of surrounds, mixed as in ITU-R BS.775.
var downmixes = map[int][][2]float32{
	1: {{1, 1}},
	2: {{1, 0}, {0, 1}},
	8: {{1, 0}, {0, 1}, {minus3dB, minus3dB}, {0, 0}, {minus3dB, 0}, {0, minus3dB}, {minus3dB, 0}, {0, minus3dB}},
}

// mixDown fills the port's block from the guest's samples, and reports whether they could be read.
func (p *port) mixDown(t *fw.Thread, samples fw.Addr) bool {
	if p.format.float {
		return mixSamples(t, p, fw.Ptr[float32](samples), 1)
	}
	return mixSamples(t, p, fw.Ptr[int16](samples), 1.0/32768)
}

func mixSamples[S int16 | float32](t *fw.Thread, p *port, at fw.Ptr[S], scale float32) bool {
	channels := p.format.channels
	samples, readable := at.Readable(t, uint64(len(p.block)*channels))
	clear(p.block)
	if !readable || !p.audible {
		return readable
	}
	for channel, share := range downmixes[channels] {
		gain := scale * p.volumes[channel]
		for i := range p.block {
			sample := gain * float32(samples[i*channels+channel])
			p.block[i][0] += share[0] * sample
			p.block[i][1] += share[1] * sample
		}
	}
	return true
}
