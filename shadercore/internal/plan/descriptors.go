package plan

import (
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// maxOpenDescriptors is how far a table of descriptors with no size is followed.
const maxOpenDescriptors = 256

type scanKey struct {
	Table
	words int
}

// descriptorScan collects the distinct descriptors of a table. After them comes a slot that is 1 if they did not fit.
type descriptorScan struct {
	first, size, hop Slot
	stride           uint64
	words, room      int
	images           bool
}

// Descriptors returns the first slot of each of a few descriptors, which at bind
// time are the distinct ones of a table. It returns more than most if they are too many.
func (b *Builder) Descriptors(t Table, words int, images bool, most int) []Slot {
	key := scanKey{t, words}
	if entries, ok := b.scans[key]; ok {
		return entries
	}
	scan := &descriptorScan{b.slot(t.First), b.slot(t.Size), b.slot(t.Hop), uint64(t.Stride), words, most + 1, images}
	scratch := b.scratch[:]
	trial := append(slices.Clone(b.work), make([]uint64, scan.room*words+1)...)
	count := scan.run(trial, Slot(len(b.work)), b.memory, scratch)
	scan.room = 1 << bits.Len(uint(max(count, 1)-1)) // so that the table may change a little
	out := b.allocate(scan.room*words + 1)
	scan.run(b.work, out, b.memory, scratch)
	b.plan.steps = append(b.plan.steps, step{op: ir.Planned, out: out, scan: scan})
	b.plan.guards = append(b.plan.guards, guard{slot: out + Slot(scan.room*words)})
	for i := range scan.room {
		b.scans[key] = append(b.scans[key], out+Slot(i*words))
	}
	return b.scans[key]
}

// run fills the slots from out on, and returns how many descriptors it found. Spare ones repeat the first.
func (s *descriptorScan) run(work []uint64, out Slot, memory abi.Memory, scratch []uint32) (count int) {
	size, found := work[s.size], work[out:][:s.room*s.words+1]
	if s.size == 0 {
		size = maxOpenDescriptors * s.stride
	}
	var entry [8]uint64
	for at := uint64(0); at < size; at += s.stride {
		mapped, valid := s.read(work[s.first]+at, work[s.hop], memory, scratch[:s.words])
		if !mapped || !valid && s.size == 0 && count > 0 {
			break
		}
		for i := range s.words {
			entry[i] = uint64(scratch[i])
		}
		known := !valid
		for i := 0; i < count && !known; i++ {
			known = slices.Equal(found[i*s.words:][:s.words], entry[:s.words])
		}
		if known {
			continue
		}
		if count == s.room {
			found[len(found)-1] = 1
			break
		}
		copy(found[count*s.words:], entry[:s.words])
		count++
	}
	for i := count; i < s.room; i++ {
		copy(found[i*s.words:], found[:s.words])
	}
	return count
}

// read reports whether a row is mapped, and whether it gave what may be a descriptor.
func (s *descriptorScan) read(row, hop uint64, memory abi.Memory, words []uint32) (mapped, valid bool) {
	if s.hop == 0 {
		if !memory.Read(row&^3, words) {
			return false, false
		}
	} else if !memory.Read(row&^3, words[:2]) {
		return false, false
	} else if !memory.Read((uint64(words[0])+uint64(words[1])<<32+hop)&^3, words) {
		return true, false
	}
	return true, !s.images || words[3]>>31 != 0
}
