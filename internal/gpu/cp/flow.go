package cp

import (
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// comparison is the function field of the packets that test memory.
type comparison uint32

func (c comparison) holds(value, reference uint64) bool {
	// The bits select less, equal and greater.
	outcomes := [8]uint8{0b111, 0b001, 0b011, 0b010, 0b101, 0b110, 0b100}[c&7]
	switch {
	case value < reference:
		return outcomes&0b001 != 0
	case value == reference:
		return outcomes&0b010 != 0
	}
	return outcomes&0b100 != 0
}

// branchWords is the length of INDIRECT_BUFFER's conditional form.
const branchWords = 13

func (q *queue) indirectBuffer(b pm4.Body) error {
	if len(b) >= branchWords {
		return q.branch(b)
	}
	return q.jump(b, b.Bits(2, 20, 1) != 0)
}

// jump enters the buffer that three words describe. A chain does not come back.
func (q *queue) jump(target pm4.Body, chain bool) error {
	if top := q.top(); chain || top.at == top.end {
		q.buffers = q.buffers[:len(q.buffers)-1]
	}
	return q.enter(address(target, 0)&^3, int(target.Bits(2, 0, 20)))
}

func (q *queue) branch(b pm4.Body) error {
	const ifThenElse = 2
	value, err := q.loadSettled(address(b, 1)&^7, 8)
	switch {
	case err != nil:
		return err
	case comparison(b.Bits(0, 8, 3)).holds(value&b.Wide(3), b.Wide(5)):
		return q.jump(b[7:], false)
	case b.Bits(0, 0, 2) == ifThenElse:
		return q.jump(b[10:], false)
	}
	return nil
}

func (q *queue) condExec(b pm4.Body) error {
	value, err := q.loadSettled(address(b, 0)&^3, 4)
	if err == nil && value == 0 {
		q.top().skip(int(b.Bits(3, 0, 14)))
	}
	return err
}

func (q *queue) setPredication(b pm4.Body) error {
	const off, bool64, bool32 = 0, 3, 4
	size := 8
	switch op := b.Bits(0, 16, 3); op {
	case off:
		q.skipPredicated = false
		return nil
	case bool32:
		size = 4
	case bool64:
	default:
		return unimplemented("predication by a query, operation", op)
	}
	value, err := q.loadSettled(address(b, 1), size)
	runIfSet := b.Bits(0, 8, 1) != 0
	q.skipPredicated = (value != 0) != runIfSet
	return err
}

// rewind holds the queue until the packet's own valid bit is set, and then reads what follows afresh.
func (q *queue) rewind(b pm4.Body) error {
	if b.Bits(0, 31, 1) == 0 {
		return errWait
	}
	q.top().fetched = nil
	return nil
}
