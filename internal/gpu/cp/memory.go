package cp

import (
	"errors"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// read returns words that stay valid until the next read or store.
func (p *Processor) read(from gpu.Address, words int) ([]uint32, error) {
	p.scratch = slices.Grow(p.scratch[:0], words)[:words]
	if words == 0 {
		return nil, nil
	}
	return p.scratch, p.Backend.Read(from, pm4.Bytes(p.scratch))
}

// load reads 4 or 8 bytes.
func (p *Processor) load(from gpu.Address, size int) (uint64, error) {
	words, err := p.read(from, size/4)
	return pm4.Body(append(words, 0)).Wide(0), err
}

// loadSettled is load for a value that a release may be about to write: the processor runs further ahead of the GPU than a real one.
func (p *Processor) loadSettled(from gpu.Address, size int) (uint64, error) {
	if _, promised := p.promise(from); promised {
		p.ahead = true
		if err := p.catchUp(); err != nil {
			return 0, err
		}
	}
	return p.load(from, size)
}

func (p *Processor) write(to gpu.Address, words []uint32) error {
	if err := p.catchUp(); err != nil || len(words) == 0 {
		return err
	}
	return p.Backend.Write(to, pm4.Bytes(words))
}

func (p *Processor) store(to gpu.Address, value uint64, size int) error {
	p.scratch = append(p.scratch[:0], uint32(value), uint32(value>>32))
	return p.write(to, p.scratch[:size/4])
}

// The places that WRITE_DATA and COPY_DATA select.
const (
	atRegister     = 0
	atMemorySynced = 1
	atL2           = 2
	atGDS          = 3
	atMemory       = 5 // as a destination
	atImmediate    = 5 // as a source
	atAtomicReturn = 6
	atClock        = 9
)

// put writes to the place that a selector and the address in two words name.
func (q *queue) put(selector uint32, where pm4.Body, words []uint32) error {
	switch selector {
	case atRegister:
		f, offset, err := q.locate(where[0])
		if err != nil {
			return err
		}
		return q.setRange(f, offset, words)
	case atGDS:
		return q.write(gpu.GDS+gpu.Address(where[0]), words)
	case atMemorySynced, atL2, atMemory:
		return q.write(address(where, 0), words)
	}
	return unimplemented("destination", selector)
}

func (q *queue) get(selector uint32, where pm4.Body, size int) (uint64, error) {
	switch selector {
	case atRegister:
		f, offset, err := q.locate(where[0])
		if err != nil {
			return 0, err
		}
		var pair [2]uint32
		copy(pair[:size/4], q.values(f)[offset:])
		return pm4.Body(pair[:]).Wide(0), nil
	case atMemorySynced, atL2:
		return q.loadSettled(address(where, 0), size)
	case atGDS:
		return q.load(gpu.GDS+gpu.Address(where[0]), size)
	case atImmediate:
		return where.Wide(0), nil
	case atAtomicReturn:
		return q.atomicReturn, nil
	case atClock:
		return q.Clock(), nil
	}
	return 0, unimplemented("source", selector)
}

func (q *queue) writeData(b pm4.Body) error {
	words := b[3:]
	if oneAddress := b.Bits(0, 16, 1) != 0; oneAddress {
		words = words[max(len(words)-1, 0):]
	}
	return q.put(b.Bits(0, 8, 4), b[1:], words)
}

func (q *queue) copyData(b pm4.Body) error {
	words := 1 + int(b.Bits(0, 16, 1))
	value, err := q.get(b.Bits(0, 0, 4), b[1:], 4*words)
	if err != nil {
		return err
	}
	q.scratch = append(q.scratch[:0], uint32(value), uint32(value>>32))
	return q.put(b.Bits(0, 8, 4), b[3:], q.scratch[:words])
}

func (q *queue) condWrite(b pm4.Body) error {
	value, err := q.get(b.Bits(0, 4, 1), b[1:], 4)
	if err != nil || !comparison(b[0]).holds(value&uint64(b[4]), uint64(b[3])) {
		return err
	}
	// Its destinations are a register, memory, and the scratch memory that only the firmware uses.
	selector := b.Bits(0, 8, 2)
	if selector > atMemorySynced {
		return unimplemented("destination", selector)
	}
	return q.put(selector, b[5:], b[7:8])
}

func (q *queue) dmaData(b pm4.Body) error {
	const gds, nowhereOrData, registersOrFixed = 1, 2, 0xf << 26
	source, destination, size := b.Bits(0, 29, 2), b.Bits(0, 20, 2), b.Bits(5, 0, 26)
	from, to := address(b, 1), address(b, 3)
	// The bits that stop an address from advancing are set for the GDS, which advances by itself.
	modes := b[5] & registersOrFixed
	if source == gds {
		from, modes = gpu.GDS+gpu.Address(b[1]), modes&^(5<<26)
	}
	if destination == gds {
		to, modes = gpu.GDS+gpu.Address(b[3]), modes&^(5<<27)
	}
	switch {
	case destination == nowhereOrData || size == 0: // a prefetch, or only a wait
		return nil
	case modes != 0:
		return errors.New("DMA to or from registers or a fixed address is not implemented")
	case source == nowhereOrData && size == 4: // often a label, so it is written as one
		return q.store(to, uint64(b[1]), 4)
	}
	q.ahead = true
	if source == nowhereOrData {
		return q.Backend.Fill(to, b[1], size)
	}
	return q.Backend.Copy(to, from, size)
}

// atomicOps are the texture cache's operations. Adding 0x20 makes one 64-bit, and 0x40 drops its result.
// Operands arrive shifted to the top of the word, so that one comparison serves both widths.
var atomicOps = map[uint32]func(old, source, compare, one uint64) uint64{
	0x07: func(_, s, _, _ uint64) uint64 { return s },
	0x08: func(o, s, c, _ uint64) uint64 { return choose(o == c, s, o) },
	0x0f: func(o, s, _, _ uint64) uint64 { return o + s },
	0x10: func(o, s, _, _ uint64) uint64 { return o - s },
	0x11: func(o, s, _, _ uint64) uint64 { return uint64(min(int64(o), int64(s))) },
	0x12: func(o, s, _, _ uint64) uint64 { return min(o, s) },
	0x13: func(o, s, _, _ uint64) uint64 { return uint64(max(int64(o), int64(s))) },
	0x14: func(o, s, _, _ uint64) uint64 { return max(o, s) },
	0x15: func(o, s, _, _ uint64) uint64 { return o & s },
	0x16: func(o, s, _, _ uint64) uint64 { return o | s },
	0x17: func(o, s, _, _ uint64) uint64 { return o ^ s },
	0x18: func(o, s, _, one uint64) uint64 { return choose(o >= s, 0, o+one) },
	0x19: func(o, s, _, one uint64) uint64 { return choose(o == 0 || o > s, s, o-one) },
}

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

func (q *queue) atomicMem(b pm4.Body) error {
	const loopUntilCompare = 1
	op, size := atomicOps[b.Bits(0, 0, 5)], 4<<b.Bits(0, 5, 1)
	if op == nil {
		return unimplemented("atomic operation", b.Bits(0, 0, 7))
	}
	at, shift := address(b, 1), 64-8*size
	if err := q.catchUp(); err != nil {
		return err
	}
	old, err := q.load(at, size)
	if err != nil {
		return err
	}
	if b.Bits(0, 8, 4) == loopUntilCompare && old<<shift != b.Wide(5)<<shift {
		return errWait
	}
	q.atomicReturn = old
	return q.store(at, op(old<<shift, b.Wide(3)<<shift, b.Wide(5)<<shift, 1<<shift)>>shift, size)
}
