package cp

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// maxMultiDraws is far above what a title asks for, and stops a garbage count at once.
const maxMultiDraws = 1 << 22

func (q *queue) setBase(b pm4.Body) error {
	const indirectArguments = 1
	switch index := b.Bits(0, 0, 4); {
	case index != indirectArguments:
		return unimplemented("base index", index)
	case q.header&pm4.ComputeType != 0:
		q.dispatchBase = address(b, 1)
	default:
		q.drawBase = address(b, 1)
	}
	return nil
}

func (q *queue) drawAuto(count, initiator uint32) error {
	q.draw = gpu.Draw{Count: count, Initiator: initiator}
	return q.issue()
}

var indexSizes = [4]uint32{2, 4, 1}

func (q *queue) drawIndexed(base gpu.Address, available, first, count, initiator uint32) error {
	size := indexSizes[q.registers.UserConfig[gpu.IndexType]&3]
	if size == 0 {
		return errors.New("index type 3 is reserved")
	}
	d := &q.draw // a literal would be built on the stack and copied, which stalls
	d.Count, d.Initiator, d.IndexBytes = count, initiator, size
	d.Indices, d.MaxIndices = base+gpu.Address(first)*gpu.Address(size), available-min(first, available)
	return q.issue()
}

// drawIndexOffset's limit counts from its first index: the console's builder sets it to the draw's own count.
func (q *queue) drawIndexOffset(b pm4.Body) error {
	return q.drawIndexed(q.indexBase, b[1]+b[0], b[1], b[2], b[3])
}

func (q *queue) issue() error {
	if q.id != Graphics {
		return errors.New("a compute queue cannot draw")
	}
	if q.draw.Instances = q.registers.UserConfig[gpu.NumInstances]; q.draw.Count == 0 || q.draw.Instances == 0 {
		return nil
	}
	return work(q.Backend.Draw(q.registers, &q.draw))
}

func work(err error) error {
	if err != nil {
		return workError{err}
	}
	return nil
}

// drawFrom runs a draw whose arguments are in memory. The packet's second and third words name the user data that receive its bases.
func (q *queue) drawFrom(at gpu.Address, indexed bool, b pm4.Body, passFirstIndex bool, initiator uint32) error {
	bases := 2 // after the counts of vertices and instances, and an indexed draw's first index
	if indexed {
		bases++
	}
	args, err := q.read(at, bases+2)
	if err != nil {
		return err
	}
	err = errors.Join(q.set(shaderFile, b.Bits(1, 0, 16), args[bases]), q.set(shaderFile, b.Bits(2, 0, 16), args[bases+1]))
	if err == nil && indexed && passFirstIndex {
		err = q.set(shaderFile, b.Bits(1, 16, 16), args[2])
	}
	if q.registers.UserConfig[gpu.NumInstances] = args[1]; err != nil {
		return err
	}
	if indexed {
		return q.drawIndexed(q.indexBase, q.indexCount, args[2], args[0], initiator)
	}
	return q.drawAuto(args[0], initiator)
}

func drawIndirect(indexed bool) handler {
	return func(q *queue, b pm4.Body) error {
		return q.drawFrom(q.drawBase+gpu.Address(b[0]), indexed, b, b.Bits(2, 28, 1) != 0, b[3])
	}
}

func drawIndirectMulti(indexed bool) handler {
	return func(q *queue, b pm4.Body) error {
		count := b[4]
		if countInMemory := b.Bits(3, 30, 1) != 0; countInMemory {
			stored, err := q.load(address(b, 5), 4)
			if err != nil {
				return err
			}
			count = min(count, uint32(stored))
		}
		if count > maxMultiDraws {
			return fmt.Errorf("%d draws in one packet are more than the limit of %d", count, maxMultiDraws)
		}
		for i := range count {
			if passDrawIndex := b.Bits(3, 31, 1) != 0; passDrawIndex {
				if err := q.set(shaderFile, b.Bits(3, 0, 16), i); err != nil {
					return err
				}
			}
			at := q.drawBase + gpu.Address(b[0]) + gpu.Address(i)*gpu.Address(b[7])
			if err := q.drawFrom(at, indexed, b, b.Bits(3, 28, 1) != 0, b[8]); err != nil {
				return err
			}
		}
		return nil
	}
}

func (q *queue) launch(size [3]uint32, initiator uint32) error {
	if min(size[0], size[1], size[2]) == 0 {
		return nil
	}
	q.dispatch = gpu.Dispatch{Size: size, Initiator: initiator}
	return work(q.Backend.Dispatch(q.registers, &q.dispatch))
}

// dispatchIndirect has an offset from the base in its graphics form, and an address in its compute form.
func (q *queue) dispatchIndirect(b pm4.Body) error {
	at := q.dispatchBase + gpu.Address(b[0])
	if len(b) > 2 {
		at = address(b, 0)
	}
	size, err := q.read(at, 3)
	if err != nil {
		return err
	}
	return q.launch([3]uint32(size), b[len(b)-1])
}
