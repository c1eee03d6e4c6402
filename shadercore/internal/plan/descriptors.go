package plan

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A table with no size is followed for so many rows, or until so many in a row hold no image. One of samplers has no gaps.
const maxOpenImages, maxOpenSamplers, maxGap = 1 << 16, 256, 64

type scanKey struct {
	Table
	words int
}

// rows is a table of descriptors.
type rows struct {
	first, size, hop Slot
	stride           uint64
	words            int
	images           bool
}

func (b *Builder) rows(t Table, words int, images bool) rows {
	return rows{b.slot(t.First), b.slot(t.Size), b.slot(t.Hop), uint64(t.Stride), words, images}
}

// all yields what may be descriptors, padded to eight words, in scratch.
func (r *rows) all(work []uint64, memory abi.Memory, scratch []uint32) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		size, open, gap, longestGap := work[r.size], r.size == 0, 0, 0
		if open && (r.images || r.hop != 0) {
			size, longestGap = maxOpenImages*r.stride, maxGap
		} else if open {
			size = maxOpenSamplers * r.stride
		}
		clear(scratch[:imageWords])
		for at := uint64(0); at < size; at += r.stride {
			mapped, valid := r.read(work[r.first]+at, work[r.hop], memory, scratch[:r.words])
			if gap++; valid {
				gap = 0
			}
			if !mapped || open && gap > longestGap || valid && !yield(scratch[:imageWords]) {
				return
			}
		}
	}
}

// read reports whether a row is mapped, and whether it gave what may be a descriptor.
func (r *rows) read(row, hop uint64, memory abi.Memory, words []uint32) (mapped, valid bool) {
	if r.hop == 0 {
		if !memory.Read(row&^3, words) {
			return false, false
		}
	} else if !memory.Read(row&^3, words[:2]) {
		return false, false
	} else if !memory.Read((uint64(words[0])+uint64(words[1])<<32+hop)&^3, words) {
		return true, false
	}
	if r.images {
		return true, words[3]&ImageTypeBit != 0 && words[1]&ImageHighAddress == 0
	}
	const reservedInSampler = 0x1ffff000
	return true, r.size != 0 || words[3]&reservedInSampler == 0
}

// An image's descriptor has ImageTypeBit in word 3, and none of ImageHighAddress in word 1: it would be out of any title's memory.
const ImageTypeBit, ImageHighAddress = 1 << 31, 0xff

// descriptorScan collects the distinct descriptors of a table. After them comes a slot that is 1 if they did not fit.
type descriptorScan struct {
	rows
	room int
}

// Descriptors returns the first slot of each of a few descriptors, which at bind
// time are the distinct ones of a table. It returns more than most if they are too many.
func (b *Builder) Descriptors(t Table, words int, images bool, most int) []Slot {
	key := scanKey{t, words}
	if entries, ok := b.scans[key]; ok {
		return entries
	}
	scan := &descriptorScan{b.rows(t, words, images), most + 1}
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
	found := work[out:][:s.room*s.words+1]
	var entry [imageWords]uint64
	for d := range s.all(work, memory, scratch) {
		for i, word := range d {
			entry[i] = uint64(word)
		}
		known := false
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
