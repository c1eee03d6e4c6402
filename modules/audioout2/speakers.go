package audioout2

import (
	"math"

	fw "github.com/caliban-hle/caliban/framework"
)

// getSpeakerInfo describes a stereo pair.
func (*audio) getSpeakerInfo(t *fw.Thread, out fw.Ptr[speakerInfo], _ uint32) status {
	info := speakerInfo{Available: 0b11}
	info.Angles[0].Azimuth, info.Angles[1].Azimuth = -30, 30
	return store(t, out, info)
}

// A speakerArray has the direction of each speaker of a title's own mixer.
type speakerArray []vector

// arrayMemorySize asks for a token amount, since arrays are kept outside the title's memory.
func (*audio) arrayMemorySize(_ *fw.Thread, _ uint32, _, _ uint8) uint64 { return 1 << 10 }

func (a *audio) createArray(t *fw.Thread, out fw.Ptr[handle], in fw.Ptr[arrayParam]) status {
	param, _ := in.Load(t)
	positions, readable := param.Positions.Readable(t, uint64(param.Count))
	if !readable || param.Count == 0 || param.Count > maxSpeakers {
		return errInvalidParam
	}
	array := make(speakerArray, len(positions))
	for i, position := range positions {
		array[i] = position.direction()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return add(a, t, a.arrays, out, array)
}

func (a *audio) destroyArray(_ *fw.Thread, h handle) status { return remove(a, a.arrays, h) }

// withGains has f fill in a gain for each of the array's speakers.
func (a *audio) withGains(t *fw.Thread, h handle, out fw.Ptr[float32], count uint32, f func(speakerArray, []float32)) status {
	return with(a, a.arrays, h, func(array speakerArray) status {
		gains, writable := out.Writable(t, uint64(count))
		if !writable || len(gains) < len(array) {
			return errInvalidParam
		}
		clear(gains)
		f(array, gains[:len(array)])
		return ok
	})
}

// coefficients is raw because the position comes by value, in two vector registers.
func (a *audio) coefficients(t *fw.Thread) {
	xy, z := t.VectorArg(0)[0], t.VectorArg(1)[0]
	source := vector{math.Float32frombits(uint32(xy)), math.Float32frombits(uint32(xy >> 32)), math.Float32frombits(uint32(z))}
	t.Return(uint64(a.withGains(t, handle(t.Arg(0)), fw.Ptr[float32](t.Arg(1)), uint32(t.Arg(2)), func(array speakerArray, gains []float32) {
		array.pan(source.direction(), gains)
	})))
}

func (a *audio) ambisonicCoefficients(t *fw.Thread, h handle, channel uint32, out fw.Ptr[float32], count uint32) status {
	const ordering = 0x40 // chooses between two numberings, which both start with the channel that has no direction
	return a.withGains(t, h, out, count, func(_ speakerArray, gains []float32) {
		if channel&^ordering == 0 {
			fill(gains, 1/float32(len(gains)))
		}
	})
}

func fill(gains []float32, gain float32) {
	for i := range gains {
		gains[i] = gain
	}
}

func (v vector) dot(w vector) float32 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// direction scales a vector to a length of 1, or else returns zero.
func (v vector) direction() vector {
	length := sqrt(v.dot(v))
	if !(length > 0 && length <= math.MaxFloat32) {
		return vector{}
	}
	return vector{v[0] / length, v[1] / length, v[2] / length}
}

// pan is Pulkki's vector-base amplitude panning, at constant power. It takes the pair of speakers
// whose arc passes closest to the source, and of equals the narrowest, so no axis is special.
func (array speakerArray) pan(source vector, gains []float32) {
	if source == (vector{}) {
		fill(gains, 1/sqrt(float32(len(gains))))
		return
	}
	const narrowness = 1e-3 // breaks ties
	best := float32(math.Inf(-1))
	for i, a := range array {
		for j, b := range array[:i+1] {
			toA, toB, between := source.dot(a), source.dot(b), a.dot(b)
			gainA, gainB, closeness := float32(1), float32(0), toA
			if i != j {
				// These are the source's projection on the pair's plane, in terms of a and b.
				area := 1 - between*between
				gainA, gainB = (toA-between*toB)/area, (toB-between*toA)/area
				if area < 1e-6 || min(gainA, gainB) < -1e-6 || max(gainA, gainB) <= 0 {
					continue
				}
				gainA, gainB = max(gainA, 0), max(gainB, 0)
				closeness = sqrt(gainA*toA + gainB*toB)
			} else {
				between = -1 // a lone speaker loses a tie to any pair
			}
			if score := closeness + narrowness*between; score > best {
				power := sqrt(gainA*gainA + gainB*gainB)
				clear(gains)
				best, gains[j], gains[i] = score, gainB/power, gainA/power
			}
		}
	}
}
