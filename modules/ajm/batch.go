package ajm

import (
	"math"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// A record is how a job starts in a batch's buffer. Titles only reserve room for it, so the layout
// is ours, and no job is longer than a console's. The input buffers follow, then the output buffers.
type record struct {
	Flags           jobFlags
	Sideband        buffer
	Instance        instanceID
	Inputs, Outputs uint16
}

// These flags are ours too.
const (
	isControl      jobFlags = 1 << (56 + iota) // the input holds parameters, not audio
	isInline                                   // the parameters stand in place of the input buffer
	isStatistics                               // of no instance
	restartGapless                             // the counts start again
	withSweep                                  // the ratio comes with its change, not with flags
	withResampler                              // the sideband describes the resampler
)

const (
	recordSize = uint64(unsafe.Sizeof(record{}))
	bufferSize = uint64(unsafe.Sizeof(buffer{}))
)

func (r record) size() uint64 { return recordSize + bufferSize*(uint64(r.Inputs)+uint64(r.Outputs)) }

type batch = fw.Ptr[batchInfo]

func (*ajm) initializeBatch(t *fw.Thread, at fw.Addr, size uint64, b batch) status {
	if at == 0 {
		return errInvalidParameter
	}
	return store(t, b, batchInfo{Buffer: at, Size: size})
}

func add(t *fw.Thread, b batch, r record, inputs, outputs []buffer) status {
	info := b.At(t)
	if info == nil || max(len(inputs), len(outputs)) > math.MaxUint16 {
		return errInvalidParameter
	}
	r.Inputs, r.Outputs = uint16(len(inputs)), uint16(len(outputs))
	at := info.Buffer.Add(info.Used)
	if _, writable := t.Memory().Writable(at, r.size()); !writable || info.Used > info.Size || r.size() > info.Size-info.Used {
		return errJobCreation
	}
	fw.Ptr[record](at).Set(t, r)
	buffers, _ := fw.Ptr[buffer](at.Add(recordSize)).Writable(t, uint64(len(inputs)+len(outputs)))
	copy(buffers[copy(buffers, inputs):], outputs)
	info.Used, info.LastJob, info.LastJobCaller = info.Used+r.size(), at, t.Caller()
	return ok
}

// sidebandOf returns room for a result and a T.
func sidebandOf[T any](at fw.Addr) buffer {
	return buffer{at, uint64(unsafe.Sizeof(resultSideband{}) + unsafe.Sizeof(*new(T)))}
}

// addControl copies the parameters into the batch, since titles pass them from the stack.
func addControl(t *fw.Thread, b batch, id instanceID, flags jobFlags, parameters []byte, result fw.Addr) status {
	var inline buffer
	copy(kit.Bytes(&inline), parameters)
	return add(t, b, record{Flags: flags | isControl | isInline, Sideband: sidebandOf[struct{}](result), Instance: id}, []buffer{inline}, nil)
}

func (*ajm) jobInitialize(t *fw.Thread, b batch, id instanceID, at fw.Addr, size uint64, result fw.Addr) status {
	parameters, readable := t.Memory().Readable(at, size)
	if !readable && size > 0 {
		return errInvalidParameter
	}
	return addControl(t, b, id, doReset|doInitialize, parameters, result)
}

func (*ajm) jobClear(t *fw.Thread, b batch, id instanceID, result fw.Addr) status {
	return addControl(t, b, id, doReset, nil, result)
}

func (*ajm) jobSetGapless(t *fw.Thread, b batch, id instanceID, in fw.Ptr[gaplessSideband], restart int32, result fw.Addr) status {
	counts, readable := in.Load(t)
	if !readable {
		return errInvalidParameter
	}
	flags := withGapless
	if restart != 0 {
		flags |= restartGapless
	}
	return addControl(t, b, id, flags, kit.Bytes(&counts), result)
}

func (a *ajm) jobSetRatio(t *fw.Thread, b batch, id instanceID, ratio float32, flags uint32, result fw.Addr) status {
	return a.jobSetSweep(t, b, id, ratio, 0, flags, result)
}

func (*ajm) jobSetSweep(t *fw.Thread, b batch, id instanceID, ratio, change float32, _ uint32, result fw.Addr) status {
	return addControl(t, b, id, doResample|withSweep, kit.Bytes(&[2]float32{ratio, change}), result)
}

func (*ajm) jobControl(t *fw.Thread, b batch, id instanceID, flags jobFlags, in fw.Addr, inSize uint64, sideband fw.Addr, sidebandSize uint64) status {
	return add(t, b, record{Flags: flags&titleFlags | isControl, Sideband: buffer{sideband, sidebandSize}, Instance: id}, []buffer{{in, inSize}}, nil)
}

func (*ajm) jobRun(t *fw.Thread, b batch, id instanceID, flags jobFlags, in fw.Addr, inSize uint64, out fw.Addr, outSize uint64, sideband fw.Addr, sidebandSize uint64) status {
	return add(t, b, record{Flags: flags & titleFlags, Sideband: buffer{sideband, sidebandSize}, Instance: id}, []buffer{{in, inSize}}, []buffer{{out, outSize}})
}

func (*ajm) jobRunSplit(t *fw.Thread, b batch, id instanceID, flags jobFlags, in fw.Ptr[buffer], inCount uint64, out fw.Ptr[buffer], outCount uint64, sideband fw.Addr, sidebandSize uint64) status {
	inputs, _ := in.Readable(t, inCount)
	outputs, _ := out.Readable(t, outCount)
	if uint64(len(inputs)) != inCount || uint64(len(outputs)) != outCount {
		return errInvalidParameter
	}
	return add(t, b, record{Flags: flags & titleFlags, Sideband: buffer{sideband, sidebandSize}, Instance: id}, inputs, outputs)
}

var (
	singleResultSize = sidebandOf[streamSideband](0).Size
	decodeResultSize = singleResultSize + uint64(unsafe.Sizeof(framesSideband{}))
)

func (a *ajm) jobDecode(t *fw.Thread, b batch, id instanceID, in fw.Addr, inSize uint64, out fw.Addr, outSize uint64, result fw.Addr) status {
	return a.jobRun(t, b, id, withStream|multipleFrames, in, inSize, out, outSize, result, decodeResultSize)
}

func (a *ajm) jobDecodeSingle(t *fw.Thread, b batch, id instanceID, in fw.Addr, inSize uint64, out fw.Addr, outSize uint64, result fw.Addr) status {
	return a.jobRun(t, b, id, withStream, in, inSize, out, outSize, result, singleResultSize)
}

func (a *ajm) jobDecodeSplit(t *fw.Thread, b batch, id instanceID, in fw.Ptr[buffer], inCount uint64, out fw.Ptr[buffer], outCount uint64, result fw.Addr) status {
	return a.jobRunSplit(t, b, id, withStream|multipleFrames, in, inCount, out, outCount, result, decodeResultSize)
}

// query makes the handler of a job that only fetches a T.
func query[T any](flag jobFlags) func(*ajm, *fw.Thread, batch, instanceID, fw.Addr) status {
	return func(_ *ajm, t *fw.Thread, b batch, id instanceID, result fw.Addr) status {
		return add(t, b, record{Flags: flag, Sideband: sidebandOf[T](result), Instance: id}, nil, nil)
	}
}

func (*ajm) jobGetCodecInfo(t *fw.Thread, b batch, id instanceID, result fw.Addr, size uint64) status {
	return add(t, b, record{Flags: withCodecInfo, Sideband: buffer{result, size}, Instance: id}, nil, nil)
}

func (*ajm) jobGetStatistics(t *fw.Thread, b batch, _ float32, result fw.Addr) status {
	return add(t, b, record{Flags: isStatistics, Sideband: sidebandOf[[10]uint32](result)}, nil, nil)
}
