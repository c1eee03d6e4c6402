package ajm

import (
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// A job is a record whose memory has been checked.
type job struct {
	flags    jobFlags
	instance *instance // nil if there is no such instance
	input    []byte
	outputs  [][]byte
	sideband []byte
}

// maxInput bounds the copy that joins a job's input buffers.
const maxInput = 1 << 30

func (c *context) readJob(t *fw.Thread, at fw.Addr, room uint64) (j job, size uint64, s status) {
	r, readable := fw.Ptr[record](at).Load(t)
	buffers, _ := fw.Ptr[buffer](at.Add(recordSize)).Readable(t, uint64(r.Inputs)+uint64(r.Outputs))
	if !readable || r.size() > room || len(buffers) != int(r.Inputs)+int(r.Outputs) {
		return j, 0, errMalformedBatch
	}
	reach := func(access func(fw.Addr, uint64) ([]byte, bool), b buffer) []byte {
		data, reached := access(b.Address, b.Size)
		if !reached && b.Size > 0 {
			s = errInvalidAddress
		}
		return data
	}
	j = job{flags: r.Flags, instance: c.instances[r.Instance]}
	if r.Sideband.Address != 0 {
		j.sideband = reach(t.Memory().Writable, r.Sideband)
	}
	for i := range buffers {
		switch b := &buffers[i]; {
		case r.Flags&isInline != 0:
			j.input = kit.Bytes(b)
		case i >= int(r.Inputs):
			j.outputs = append(j.outputs, reach(t.Memory().Writable, *b))
		case i == 0:
			j.input = slices.Clip(reach(t.Memory().Readable, *b))
		case b.Size > maxInput || len(j.input) > maxInput:
			s = errMalformedBatch
		default:
			j.input = append(j.input, reach(t.Memory().Readable, *b)...)
		}
	}
	return j, r.size(), s
}

// start runs the batch, or none of it if it has a bad job.
func (a *ajm) start(t *fw.Thread, id contextID, b batch, _ int32, failure fw.Ptr[batchError], out fw.Ptr[batchID]) status {
	var jobs []job
	s := a.with(id, func(c *context) status {
		info, readable := b.Load(t)
		if !readable || info.Used > info.Size || out.At(t) == nil {
			return errInvalidParameter
		}
		for done := uint64(0); done < info.Used; {
			j, size, s := c.readJob(t, info.Buffer.Add(done), info.Used-done)
			if s != ok {
				failure.Store(t, batchError{Code: s, Job: info.Buffer.Add(done)})
				return errMalformedBatch
			}
			jobs, done = append(jobs, j), done+size
		}
		return ok
	})
	if s != ok {
		return s
	}
	for i := range jobs {
		jobs[i].run(t)
	}
	failure.Store(t, batchError{})
	return a.with(id, func(c *context) status {
		name := batchID(a.next())
		c.finished[name] = true
		return store(t, out, name)
	})
}

func (j *job) run(t *fw.Thread) {
	switch {
	case j.flags&isStatistics != 0:
		clear(j.sideband)
	case j.instance == nil:
		clear(j.sideband)
		copy(j.sideband, kit.Bytes(&resultSideband{Result: resultInvalidParameter}))
	default:
		j.instance.run(t, j)
	}
}

func (a *ajm) withBatch(id contextID, name batchID, f func(*context)) status {
	return a.with(id, func(c *context) status {
		if !c.finished[name] {
			return errInvalidBatch
		}
		f(c)
		return ok
	})
}

func (a *ajm) wait(t *fw.Thread, id contextID, name batchID, _ uint32, failure fw.Ptr[batchError]) status {
	return a.withBatch(id, name, func(c *context) {
		delete(c.finished, name)
		failure.Store(t, batchError{})
	})
}

// cancel always comes too late, and leaves the batch to be waited for.
func (a *ajm) cancel(_ *fw.Thread, id contextID, name batchID) status {
	return a.withBatch(id, name, func(*context) {})
}

func (a *ajm) dumpError(t *fw.Thread, _ batch, in fw.Ptr[batchError]) status {
	failure, readable := in.Load(t)
	if !readable {
		return errInvalidParameter
	}
	a.host.Log().Warn().Msgf("a batch failed with %#x at the job at %v", uint32(failure.Code), failure.Job)
	return ok
}
