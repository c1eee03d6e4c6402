package ajm

import (
	"math"
	"slices"

	"github.com/caliban-hle/caliban/modules/internal/codec"
)

// output holds decoded samples until a job has room for them, and resamples them on the way out.
type output struct {
	held     []float32
	channels int

	resampling    bool
	ratio, change float64 // input frames for each output frame, and what is added to that with each
	position      float64 // of the next output frame, in held
}

const minRatio, maxRatio = 1.0 / 1024, 1024

func newOutput() output { return output{channels: 1, ratio: 1} }

func (o *output) setRatio(ratio, change float64) bool {
	if !(ratio >= minRatio && ratio <= maxRatio && math.Abs(change) <= maxRatio) {
		return false
	}
	o.ratio, o.change, o.resampling = ratio, change, o.resampling || ratio != 1 || change != 0
	return true
}

func (o *output) drop() {
	o.held, o.position, o.resampling = o.held[:0], 0, o.ratio != 1 || o.change != 0
}

func (o *output) frames() int  { return len(o.held) / o.channels }
func (o *output) waiting() int { return max(0, o.frames()-int(o.position)) }

func (o *output) add(samples []float32, channels int) {
	if channels != o.channels {
		o.drop()
		o.channels = channels
	}
	o.held = append(o.held, samples...)
}

// accepts reports whether a frame with this many samples should be decoded for w, which has been drained into.
func (o *output) accepts(samples int, w *writer) bool {
	if o.resampling {
		return w.room() >= o.channels
	}
	return len(o.held) == 0 && w.room() >= samples
}

func (o *output) drain(w *writer) {
	used := min(o.frames(), w.room()/o.channels)
	if o.resampling {
		used = o.resample(w)
	} else {
		w.write(o.held[:used*o.channels])
	}
	o.held = slices.Delete(o.held, 0, used*o.channels)
}

// resample interpolates with a Catmull-Rom spline, and returns how many frames it no longer needs.
func (o *output) resample(w *writer) int {
	frame := make([]float32, o.channels)
	for int(o.position)+2 < o.frames() && w.room() >= o.channels {
		i := int(o.position)
		t := float32(o.position - float64(i))
		for c := range frame {
			at := func(i int) float32 { return o.held[max(i, 0)*o.channels+c] }
			p0, p1, p2, p3 := at(i-1), at(i), at(i+1), at(i+2)
			frame[c] = p1 + t/2*(p2-p0+t*(2*p0-5*p1+4*p2-p3+t*(3*(p1-p2)+p3-p0)))
		}
		w.write(frame)
		o.position += o.ratio
		o.ratio = min(max(o.ratio+o.change, minRatio), maxRatio)
	}
	used := max(0, min(int(o.position)-1, o.frames()))
	o.position -= float64(used)
	return used
}

// A writer fills a job's output buffers in turn.
type writer struct {
	buffers       [][]byte
	encoding      codec.Encoding
	size, written int // in bytes
}

func newWriter(buffers [][]byte, e codec.Encoding) writer {
	w := writer{buffers: buffers, encoding: e}
	for _, b := range buffers {
		w.size += len(b)
	}
	return w
}

// room returns how many more samples fit.
func (w *writer) room() int { return (w.size - w.written) / w.encoding.Size() }

func (w *writer) write(samples []float32) {
	var scratch [1024]byte
	for chunk := range slices.Chunk(samples, len(scratch)/4) {
		data := w.encoding.Append(scratch[:0], chunk)
		for w.written += len(data); len(data) > 0; {
			n := copy(w.buffers[0], data)
			if data, w.buffers[0] = data[n:], w.buffers[0][n:]; len(w.buffers[0]) == 0 {
				w.buffers = w.buffers[1:]
			}
		}
	}
}
