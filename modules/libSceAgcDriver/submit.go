package agcdriver

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
)

type words = framework.Ptr[uint32]

// submission is what the calls for one buffer take. Its flags change nothing here.
type submission struct {
	Words words
	Count uint32
}

// The ids of the compute queues: seven pipes of eight, and the system's own.
const firstCompute, lastCompute cp.QueueID = 0x20, 0x58

func (d *driver) submitDcb(t thread, s framework.Ptr[submission]) status {
	return d.submit(t, cp.Graphics, s.Get(t))
}

func (d *driver) submitAcb(t thread, queue cp.QueueID, s framework.Ptr[submission]) status {
	return d.submit(t, computeQueue(t, queue), s.Get(t))
}

func (d *driver) submitMultiDcbs(t thread, buffers framework.Ptr[words], sizes words, count uint32) status {
	return d.submit(t, cp.Graphics, gather(t, buffers, sizes, count)...)
}

func (d *driver) submitMultiAcbs(t thread, queue cp.QueueID, buffers framework.Ptr[words], sizes words, count uint32) status {
	return d.submit(t, computeQueue(t, queue), gather(t, buffers, sizes, count)...)
}

func computeQueue(t thread, id cp.QueueID) cp.QueueID {
	if id < firstCompute || id > lastCompute {
		t.Unsupported("compute queue %#x: the known ones are %#x to %#x", uint32(id), uint32(firstCompute), uint32(lastCompute))
	}
	return id
}

func gather(t thread, buffers framework.Ptr[words], sizes words, count uint32) []submission {
	var all []submission
	for i := range int(count) {
		all = append(all, submission{buffers.Index(i).Get(t), sizes.Index(i).Get(t)})
	}
	return all
}

func (d *driver) submit(t thread, queue cp.QueueID, buffers ...submission) status {
	d.ready(t)
	if queue == cp.Graphics {
		d.rings.send(d.processor)
	}
	for _, b := range buffers {
		packets, mapped := b.Words.Readable(t, uint64(b.Count))
		if !mapped {
			t.Crash("the command buffer of %d words at %v is not mapped", b.Count, b.Words.Addr())
		}
		packets = slices.Clone(packets)
		d.flips.reserveIn(t, packets)
		d.processor.Submit(queue, cp.Submission{Address: gpu.Address(b.Words), Words: packets})
	}
	return 0
}
