// Package ajm is libSceAjm: batches of jobs that decode compressed audio.
package ajm

import (
	"errors"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host/avcodec"
	"github.com/caliban-hle/caliban/modules/internal/codec"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceAjm"

var profileOptions = fw.RegisterOptions(library, func() codec.Settings { return codec.Settings{} })

func init() {
	shares := fw.Partial("each frame of an ATRAC9 superframe is said to use an equal share of the input")
	resamples := fw.Partial("the interpolation is cubic, with no filter, and the flags are ignored")
	fw.Register(library, newAjm,
		fw.Func2("sceAjmInitialize", (*ajm).initialize, fw.Full),
		fw.Func1("sceAjmFinalize", (*ajm).finalize, fw.Full),
		fw.Func3("sceAjmModuleRegister", (*ajm).register, fw.Full),
		fw.Func2("sceAjmModuleUnregister", (*ajm).unregister, fw.Full),
		fw.Func1("sceAjmMemoryRegister", (*ajm).registerMemory, fw.Full),
		fw.Func1("sceAjmMemoryUnregister", (*ajm).registerMemory, fw.Full),
		fw.Func4("sceAjmInstanceCreate", (*ajm).createInstance, fw.Partial("only the MP3, ATRAC9, AAC and Opus decoders")),
		fw.Func2("sceAjmInstanceDestroy", (*ajm).destroyInstance, fw.Full),

		fw.Func3("sceAjmBatchInitialize", (*ajm).initializeBatch, fw.Full),
		fw.Func5("sceAjmBatchStart", (*ajm).start, fw.Partial("the batch runs on the caller's thread, so priorities make no odds")),
		fw.Func4("sceAjmBatchWait", (*ajm).wait, fw.Full),
		fw.Func2("sceAjmBatchCancel", (*ajm).cancel, fw.Full),
		fw.Func2("sceAjmBatchErrorDump", (*ajm).dumpError, fw.Full),

		fw.Func7("sceAjmBatchJobControl", (*ajm).jobControl, fw.Partial("a format in the input is ignored")),
		fw.Func5("sceAjmBatchJobInitialize", (*ajm).jobInitialize, fw.Partial("no ATRAC9 for haptics or of many separate channels; Opus only at 48 kHz, in families 0 and 1")),
		fw.Func3("sceAjmBatchJobClearContext", (*ajm).jobClear, fw.Full),
		fw.Func5("sceAjmBatchJobSetGaplessDecode", (*ajm).jobSetGapless, fw.Full),
		fw.Func5("sceAjmBatchJobSetResampleParameters", (*ajm).jobSetRatio, resamples),
		fw.Func6("sceAjmBatchJobSetResampleParametersEx", (*ajm).jobSetSweep, resamples),
		fw.Func9("sceAjmBatchJobRun", (*ajm).jobRun, shares),
		fw.Func9("sceAjmBatchJobRunSplit", (*ajm).jobRunSplit, shares),
		fw.Func7("sceAjmBatchJobDecode", (*ajm).jobDecode, shares),
		fw.Func7("sceAjmBatchJobDecodeSingle", (*ajm).jobDecodeSingle, shares),
		fw.Func7("sceAjmBatchJobDecodeSplit", (*ajm).jobDecodeSplit, shares),
		fw.Func3("sceAjmBatchJobGetInfo", query[formatSideband](withFormat), fw.Full),
		fw.Func3("sceAjmBatchJobGetGaplessDecode", query[gaplessSideband](withGapless), fw.Full),
		fw.Func3("sceAjmBatchJobGetResampleInfo", query[resampleSideband](withResampler), fw.Full),
		fw.Func4("sceAjmBatchJobGetCodecInfo", (*ajm).jobGetCodecInfo, fw.Full),
		fw.Func3("sceAjmBatchJobGetStatistics", (*ajm).jobGetStatistics, fw.Stubbed("every figure is 0")),
		fw.Unimplemented[*ajm]("sceAjmBatchJobEncode", "there are no encoders"),

		fw.Func2("sceAjmDecAt9ParseConfigData", (*ajm).parseATRAC9, fw.Partial("no streams for haptics or of many separate channels")),
		fw.Func4("sceAjmDecMp3ParseFrame", (*ajm).parseMP3, fw.Partial("of the tags that give a file's length, only LAME's")),
	)
}

type ajm struct {
	host       fw.Host
	libavcodec func() (*avcodec.Library, error)

	mu       sync.Mutex
	last     uint32 // numbers contexts, instances and batches alike
	contexts map[contextID]*context
}

type context struct {
	registered map[codecID]bool
	instances  map[instanceID]*instance
	finished   map[batchID]bool // and not yet waited for
}

func newAjm(h fw.Host) (*ajm, error) {
	o, err := profileOptions.Get(h)
	return &ajm{host: h, libavcodec: o.Loader(), contexts: map[contextID]*context{}}, err
}

func (a *ajm) next() uint32 {
	a.last = max(a.last+1, 1)
	return a.last
}

// with runs f on a context, under the lock.
func (a *ajm) with(id contextID, f func(*context) status) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.contexts[id]; c != nil {
		return f(c)
	}
	return errInvalidContext
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidParameter)
}

func (a *ajm) initialize(t *fw.Thread, _ uint64, out fw.Ptr[contextID]) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := contextID(a.next())
	s := store(t, out, id)
	if s == ok {
		a.contexts[id] = &context{map[codecID]bool{}, map[instanceID]*instance{}, map[batchID]bool{}}
	}
	return s
}

func (a *ajm) finalize(_ *fw.Thread, id contextID) status {
	return a.with(id, func(c *context) status {
		for _, in := range c.instances {
			in.close()
		}
		delete(a.contexts, id)
		return ok
	})
}

// register takes any codec, since titles register those that they may never use.
func (a *ajm) register(_ *fw.Thread, id contextID, kind codecID, reserved uint64) status {
	return a.with(id, func(c *context) status {
		switch {
		case reserved != 0:
			return errInvalidParameter
		case c.registered[kind]:
			return errAlreadyRegistered
		}
		c.registered[kind] = true
		return ok
	})
}

func (a *ajm) unregister(_ *fw.Thread, id contextID, kind codecID) status {
	return a.with(id, func(c *context) status {
		if !c.registered[kind] {
			return errNotRegistered
		}
		delete(c.registered, kind)
		return ok
	})
}

// registerMemory only checks the context, since the decoders reach all memory.
func (a *ajm) registerMemory(_ *fw.Thread, id contextID) status {
	return a.with(id, func(*context) status { return ok })
}

func (a *ajm) createInstance(t *fw.Thread, id contextID, kind codecID, flags instanceFlags, out fw.Ptr[instanceID]) status {
	return a.with(id, func(c *context) status {
		switch {
		case !c.registered[kind]:
			return errNotRegistered
		case flags.encoding() > codec.Float, out.At(t) == nil:
			return errInvalidParameter
		case codecs[kind].create == nil:
			t.Unsupported("codec %d", kind)
		}
		lib, err := a.libavcodec()
		if err != nil {
			t.Stop(err)
		}
		decoder, err := codecs[kind].create(codec.Options{Library: lib, Channels: flags.channels(), Flags: flags.ofCodec()})
		if err != nil {
			t.Stop(err)
		}
		for range 1 << instanceBits {
			if name := instanceID(kind)<<instanceBits | instanceID(a.next())%(1<<instanceBits); name != 0 && c.instances[name] == nil {
				c.instances[name] = &instance{kind: kind, flags: flags, decoder: decoder, output: newOutput()}
				return store(t, out, name)
			}
		}
		return errOutOfResources
	})
}

func (a *ajm) destroyInstance(_ *fw.Thread, id contextID, name instanceID) status {
	return a.with(id, func(c *context) status {
		if c.instances[name] == nil {
			return errInvalidInstance
		}
		c.instances[name].close()
		delete(c.instances, name)
		return ok
	})
}

func (*ajm) parseATRAC9(t *fw.Thread, in fw.Ptr[[4]byte], out fw.Ptr[codec.ATRAC9Config]) status {
	data, _ := in.Load(t)
	config, err := codec.ParseATRAC9(data)
	if resultOf(t, err) != 0 {
		return errInvalidParameter
	}
	return store(t, out, config)
}

func (*ajm) parseMP3(t *fw.Thread, in fw.Addr, size uint32, withTag int32, out fw.Ptr[mp3Frame]) status {
	data, _ := t.Memory().Readable(in, uint64(size))
	header, err := codec.ParseMP3(data)
	if err != nil {
		return errInvalidParameter
	}
	f, format := header.Frame(), header.Format()
	frame := mp3Frame{Size: uint64(f.Size), Channels: uint32(f.Channels), Samples: uint32(f.Samples), Bitrate: uint32(format.Bitrate), Rate: uint32(format.Rate)}
	if tag, found := header.LAME(data); found && withTag != 0 {
		frame.Tag, frame.TagKind = tag, 1
	}
	return store(t, out, frame)
}

// resultOf turns a decoder's error into the title's, or stops the run if it is not the stream's fault.
func resultOf(t *fw.Thread, err error) result {
	if err == nil {
		return 0
	}
	for known, r := range results {
		if errors.Is(err, known) {
			return r
		}
	}
	t.Stop(err)
	return 0
}
