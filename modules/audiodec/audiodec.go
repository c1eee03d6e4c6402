// Package audiodec is libSceAudiodec, which decodes a frame at a call. Unreal Engine plays its films' sound with it.
package audiodec

import (
	"encoding/binary"
	"errors"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host/avcodec"
	"github.com/caliban-hle/caliban/modules/internal/codec"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceAudiodec"

var profileOptions = fw.RegisterOptions(library, func() codec.Settings { return codec.Settings{} })

func init() {
	fw.Register(library, newDecoders,
		fw.Func1("sceAudiodecInitLibrary", (*decoders).initialize, fw.Full),
		fw.Func1("sceAudiodecTermLibrary", (*decoders).terminate, fw.Full),
		fw.Func2("sceAudiodecCreateDecoder", (*decoders).create, fw.Partial("no 24-bit output")),
		fw.Func1("sceAudiodecDeleteDecoder", (*decoders).delete, fw.Full),
		fw.Func1("sceAudiodecClearContext", (*decoders).clear, fw.Full),
		fw.Func2("sceAudiodecDecode", (*decoders).decode, fw.Partial("bad data gives the code for a bad argument, as the console's is not known")),
	)
}

type decoders struct {
	libavcodec func() (*avcodec.Library, error)

	mu          sync.Mutex
	initialized map[codecID]int
	all         kit.Table[handle, decoder]
}

type decoder struct {
	codec.Decoder
	kind     *kind
	encoding codec.Encoding
	ahead    []float32 // a frame that found no room, and is offered again
}

func newDecoders(h fw.Host) (*decoders, error) {
	o, err := profileOptions.Get(h)
	return &decoders{libavcodec: o.Loader(), initialized: map[codecID]int{}}, err
}

func (l *decoders) initialize(_ *fw.Thread, id codecID) status { return l.count(id, 1) }
func (l *decoders) terminate(_ *fw.Thread, id codecID) status  { return l.count(id, -1) }

func (l *decoders) count(id codecID, change int) status {
	if kinds[id] == nil {
		return errInvalidType
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.initialized[id] = max(0, l.initialized[id]+change)
	return ok
}

// statusOf stops the run at an error that is not the stream's fault.
func statusOf(t *fw.Thread, err error) status {
	switch {
	case err == nil:
		return ok
	case errors.Is(err, codec.ErrPartial):
		return errInputSize
	case !errors.Is(err, codec.ErrData) && !errors.Is(err, codec.ErrParameters):
		t.Stop(err)
	}
	return errArgument
}

func (l *decoders) create(t *fw.Thread, in fw.Ptr[control], id codecID) status {
	k := kinds[id]
	if k == nil {
		return errInvalidType
	}
	c, s := k.open(t, in)
	if s != ok {
		return s
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	encoding, known := encodings[c.param[1]]
	switch {
	case c.param[1] == word24:
		t.Unsupported("24-bit output")
	case !known:
		return errWordLength
	case l.initialized[id] == 0:
		return errArgument
	}
	options, own := codec.Options{}, c.param[2:]
	if id == aac {
		options = codec.Options{Channels: int(own[2]), Flags: codec.AACNoDelay}
	}
	var parameters [16]byte
	_, _ = binary.Encode(parameters[:], binary.LittleEndian, own) // no codec has more words than fit
	var err error
	if options.Library, err = l.libavcodec(); err != nil {
		t.Stop(err)
	}
	d, err := k.create(options)
	if err == nil {
		err = d.Initialize(parameters)
	}
	if s := statusOf(t, err); s != ok {
		return s
	}
	k.report(d, c.info)
	return status(l.all.Add(decoder{Decoder: d, kind: k, encoding: encoding}))
}

// with runs f on a decoder, under the lock.
func (l *decoders) with(h handle, f func(*decoder) status) status {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d := l.all.Get(h); d != nil {
		return f(d)
	}
	return errInvalidHandle
}

func (l *decoders) clear(_ *fw.Thread, h handle) status {
	return l.with(h, func(d *decoder) status {
		d.Reset()
		d.ahead = nil
		return ok
	})
}

func (l *decoders) delete(_ *fw.Thread, h handle) status {
	return l.with(h, func(d *decoder) status {
		d.Reset()
		l.all.Remove(h)
		return ok
	})
}

// decode replaces the sizes of the two buffers with how much of each it used.
func (l *decoders) decode(t *fw.Thread, h handle, in fw.Ptr[control]) status {
	return l.with(h, func(d *decoder) status {
		c, s := d.kind.open(t, in)
		if s != ok {
			return s
		}
		input, readable := t.Memory().Readable(c.input.Address, uint64(c.input.Length))
		output, writable := t.Memory().Writable(c.output.Address, uint64(c.output.Length))
		switch {
		case !readable:
			return errInputPointer
		case !writable:
			return errOutputPointer
		}
		frame, err := d.Peek(input)
		if err == nil && d.ahead == nil {
			d.ahead, err = d.Decode(input, frame)
		}
		if err != nil {
			d.ahead = nil
			return statusOf(t, err)
		}
		if len(d.ahead)*d.encoding.Size() > len(output) {
			return errOutputSize
		}
		c.input.Length, c.output.Length = uint32(frame.Size), uint32(len(d.encoding.Append(output[:0], d.ahead)))
		d.ahead = nil
		d.kind.report(d, c.info)
		return ok
	})
}
