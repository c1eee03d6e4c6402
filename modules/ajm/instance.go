package ajm

import (
	"encoding/binary"
	"math"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/codec"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// An instance decodes one stream.
type instance struct {
	kind  codecID
	flags instanceFlags

	mu      sync.Mutex
	decoder codec.Decoder
	gapless gapless
	output  output
	total   uint64 // samples decoded and kept
}

// gapless trims what an encoder adds before and after a sound.
type gapless struct {
	set           gaplessSideband
	skipped, kept int
}

func (g *gapless) limited() bool { return g.set.Total != 0 && g.set.Total != math.MaxUint32 }
func (g *gapless) ended() bool   { return g.limited() && g.kept >= int(g.set.Total) }
func (g *gapless) restart()      { g.skipped, g.kept = 0, 0 }

// split returns how many of the next samples are to be skipped, and how many after those kept.
func (g *gapless) split(samples int) (skip, keep int) {
	skip = min(samples, max(0, int(g.set.Skip)-g.skipped))
	if keep = samples - skip; g.limited() {
		keep = min(keep, max(0, int(g.set.Total)-g.kept))
	}
	return skip, keep
}

// left returns the counts that are still to go.
func (g *gapless) left() gaplessSideband {
	skip, keep := g.split(math.MaxInt)
	if !g.limited() {
		keep = int(g.set.Total)
	}
	return gaplessSideband{uint32(keep), uint16(skip), uint16(g.skipped)}
}

func (in *instance) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.decoder.Reset()
}

// progress is what one job has done.
type progress struct {
	result                    result
	consumed, written, frames int
}

func (in *instance) run(t *fw.Thread, j *job) {
	in.mu.Lock()
	defer in.mu.Unlock()
	var p progress
	if j.flags&isControl != 0 {
		p.result = in.control(t, j)
		j.flags &^= withFormat | withGapless // here they describe the input
	} else {
		p = in.decode(t, j)
	}
	in.report(j, p)
}

func (in *instance) control(t *fw.Thread, j *job) (r result) {
	parameters := j.input
	take := func(flag jobFlags, into []byte) bool {
		if j.flags&flag == 0 {
			return false
		}
		if len(parameters) < len(into) {
			r |= resultInvalidParameter
			return false
		}
		parameters = parameters[copy(into, parameters):]
		return true
	}
	if j.flags&doReset != 0 {
		in.decoder.Reset()
		in.output.drop()
	}
	if j.flags&(doReset|restartGapless) != 0 {
		in.gapless.restart()
		in.total = 0
	}
	if j.flags&doInitialize != 0 {
		in.gapless = gapless{}
	}
	take(withFormat, kit.Bytes(new(formatSideband)))
	take(withGapless, kit.Bytes(&in.gapless.set))
	if sweep := new([2]float32); take(doResample, kit.Bytes(sweep)) {
		if j.flags&withSweep == 0 {
			sweep[1] = 0
		}
		if !in.output.setRatio(float64(sweep[0]), float64(sweep[1])) {
			r |= resultInvalidParameter
		}
	}
	if own := new([16]byte); take(doInitialize, own[:codecs[in.kind].parameterSize]) {
		r |= resultOf(t, in.decoder.Initialize(*own))
	}
	return r
}

// decode takes frames until the input, the room or the sound ends, or after one unless the job asks for more.
func (in *instance) decode(t *fw.Thread, j *job) (p progress) {
	out := newWriter(j.outputs, in.flags.encoding())
	in.output.drain(&out)
	for input := j.input; len(j.input) > 0; p.consumed = len(j.input) - len(input) {
		if in.gapless.ended() && in.flags&loopGapless != 0 {
			in.gapless.restart()
			in.total = 0
		}
		if p.frames > 0 && (j.flags&multipleFrames == 0 || in.gapless.ended()) {
			break
		}
		header, err := in.readHeader(input)
		if header > 0 && err == nil {
			input = input[header:]
			continue
		}
		var f codec.Frame
		if err == nil {
			f, err = in.decoder.Peek(input)
		}
		p.result = resultOf(t, err)
		if _, keep := in.gapless.split(f.Samples); !in.output.accepts(keep*f.Channels, &out) {
			p.result |= resultNotEnoughRoom
		}
		if p.result != 0 {
			break
		}
		samples, err := in.decoder.Decode(input, f)
		if p.result = resultOf(t, err); p.result != 0 {
			break
		}
		in.keep(samples)
		in.output.drain(&out)
		if input, p.frames = input[f.Size:], p.frames+1; in.gapless.ended() {
			input = input[in.decoder.Finish():]
		}
	}
	p.written = out.written
	return p
}

// readHeader returns the size of the header of an .at9 file, if the input starts with one.
func (in *instance) readHeader(input []byte) (int, error) {
	if in.kind != atrac9 {
		return 0, nil
	}
	header, err := codec.ParseRIFF(input)
	if header.Size > 0 && in.flags&atrac9RIFF != 0 {
		in.gapless, in.total = gapless{set: gaplessSideband{Total: header.Samples, Skip: uint16(header.Delay)}}, 0
		err = in.decoder.Initialize(header.Parameters)
	}
	return header.Size, err
}

// keep passes a frame on to the output, less what is trimmed.
func (in *instance) keep(samples []float32) {
	if len(samples) == 0 {
		return
	}
	channels := in.decoder.Format().Channels
	skip, keep := in.gapless.split(len(samples) / channels)
	in.gapless.skipped += skip
	in.gapless.kept += keep
	in.total += uint64(keep)
	in.output.add(samples[skip*channels:][:keep*channels], channels)
}

func (in *instance) report(j *job, p progress) {
	const resultSize = 8
	rest := j.sideband[min(len(j.sideband), resultSize):]
	put := func(flag jobFlags, part []byte) {
		switch {
		case j.flags&flag == 0:
		case len(rest) < len(part):
			p.result, rest = p.result|resultSidebandTruncated, nil
		default:
			rest = rest[copy(rest, part):]
		}
	}
	f, left := in.decoder.Format(), in.gapless.left()
	put(withStream, kit.Bytes(&streamSideband{uint32(p.consumed), uint32(p.written), in.total}))
	put(withFormat, kit.Bytes(&formatSideband{
		Channels: uint32(f.Channels), Speakers: speakers[f.Channels], Rate: uint32(f.Rate), Encoding: in.flags.encoding(), Bitrate: uint32(f.Bitrate),
	}))
	put(withGapless, kit.Bytes(&left))
	if len(rest) > 0 { // the flag is mainly an order, so a sideband that ends here is whole
		put(multipleFrames, kit.Bytes(&framesSideband{Frames: uint32(p.frames)}))
	}
	put(withResampler, kit.Bytes(&resampleSideband{Ratio: float32(in.output.ratio), Held: uint32(in.output.waiting())}))
	if j.flags&withCodecInfo != 0 {
		info, _ := binary.Append(nil, binary.LittleEndian, in.decoder.Info())
		put(withCodecInfo, info)
	}
	copy(j.sideband, kit.Bytes(&resultSideband{Result: p.result}))
}
