package plan

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// The hash of a descriptor starts as a seed. For each word in turn, it is xored with the word,
// multiplied by HashFactor, and xored with itself shifted right by HashShift.
const HashFactor, HashShift = 0x9e3779b1, 15

const (
	imageWords = 8
	maxSeeds   = 16
)

// ImageArray is the distinct images of a table that are of one class, in the order of their hashes.
// Spare elements repeat the last.
type ImageArray struct {
	Class uint8
	// Size is a power of two.
	Size int
	// Seed is one slot, Hashes has one for each element, and Images eight.
	Seed, Hashes, Images Slot
	// found has the images in the order of the table, and count their number.
	found, count Slot
}

// arrayScan sorts a table's images into arrays.
type arrayScan struct {
	rows
	classes *Classes
	arrays  []ImageArray
}

func (c *Classes) ofImage(words []uint32) uint8 { return c[words[3]>>28<<9|words[1]>>20&511] }

// ImageArrays returns arrays that hold a table's images at bind time, one for each class of type and
// format. It returns none if there are fewer than least or more than most.
func (b *Builder) ImageArrays(t Table, words int, classes *Classes, least, most int) []ImageArray {
	key := scanKey{t, words}
	if arrays, ok := b.arrays[key]; ok {
		return arrays
	}
	scan := &arrayScan{rows: b.rows(t, words, true), classes: classes}
	distinct, counts := map[[imageWords]uint32]bool{}, map[uint8]int{}
	for d := range scan.all(b.work, b.memory, b.scratch[:]) {
		if class := classes.ofImage(d); class != 0 && !distinct[[imageWords]uint32(d)] && len(distinct) <= most {
			distinct[[imageWords]uint32(d)] = true
			counts[class]++
		}
	}
	if b.arrays[key] = nil; len(distinct) < least || len(distinct) > most {
		return nil
	}
	seed := b.allocate(2) // and after it, 1 if the images do not fit
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		size := 1 << bits.Len(uint(counts[class]-1))
		scan.arrays = append(scan.arrays, ImageArray{
			Class: class, Size: size, Seed: seed, Hashes: b.allocate(size), Images: b.allocate(size * imageWords),
			found: b.allocate(size * imageWords), count: b.allocate(1),
		})
	}
	scan.run(b.work, seed, b.memory, b.scratch[:])
	b.plan.steps = append(b.plan.steps, step{op: ir.Lookup, out: seed, arrays: scan})
	b.plan.guards = append(b.plan.guards, guard{slot: seed + 1})
	b.arrays[key] = scan.arrays
	return scan.arrays
}

// run looks for a seed with which no two images have the same hash.
func (s *arrayScan) run(work []uint64, seed Slot, memory abi.Memory, scratch []uint32) {
	for work[seed] = 0; work[seed] < maxSeeds; work[seed]++ {
		fits, collided := s.collect(work, uint32(work[seed]), memory, scratch)
		if !fits {
			break
		}
		if !collided {
			for i := range s.arrays {
				s.arrays[i].finish(work)
			}
			return
		}
	}
	work[seed+1] = 1
}

// collect leaves each array's Hashes sorted, with the hash in the high half and the place in found in the low.
func (s *arrayScan) collect(work []uint64, seed uint32, memory abi.Memory, scratch []uint32) (fits, collided bool) {
	for _, a := range s.arrays {
		work[a.count] = 0
	}
	for d := range s.all(work, memory, scratch) {
		class := s.classes.ofImage(d)
		if class == 0 {
			continue
		}
		i := slices.IndexFunc(s.arrays, func(a ImageArray) bool { return a.Class == class })
		if i < 0 {
			return false, false
		}
		a, hash := &s.arrays[i], seed
		var image [imageWords]uint64
		for i, word := range d {
			image[i], hash = uint64(word), (hash^word)*HashFactor
			hash ^= hash >> HashShift
		}
		count := work[a.count]
		keys := work[a.Hashes:][:count]
		at, _ := slices.BinarySearch(keys, uint64(hash)<<32)
		switch {
		case at < len(keys) && uint32(keys[at]>>32) == hash:
			if *a.image(work, keys[at]) != image {
				return true, true
			}
		case len(keys) == a.Size:
			return false, false
		default:
			keys = keys[:count+1]
			copy(keys[at+1:], keys[at:])
			keys[at], *a.image(work, count), work[a.count] = uint64(hash)<<32|count, image, count+1
		}
	}
	return true, false
}

func (a *ImageArray) image(work []uint64, key uint64) *[imageWords]uint64 {
	return (*[imageWords]uint64)(work[int(a.found)+imageWords*int(uint32(key)):])
}

func (a *ImageArray) finish(work []uint64) {
	keys := work[a.Hashes:][:a.Size]
	for i := a.Size - 1; i >= 0; i-- {
		key := keys[min(i, max(int(work[a.count])-1, 0))]
		copy(work[int(a.Images)+imageWords*i:], a.image(work, key)[:])
		keys[i] = key >> 32
	}
}

// ParamRun returns the first word of the uniform buffer's copy of n slots. All buffers must have been added.
func (b *Builder) ParamRun(first Slot, n int) int {
	word, ok := b.runs[first]
	if !ok {
		word = b.firstParam() + len(b.plan.params)
		b.runs[first] = word
		for i := range n {
			b.plan.params = append(b.plan.params, param{first + Slot(i), int32(word + i)})
		}
	}
	return word
}
