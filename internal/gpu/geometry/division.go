package geometry

import (
	"math"
	"math/bits"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// fixed is a number with 16 bits of fraction. The tessellator works in these, so that two patches
// agree exactly on the edge that they share.
type fixed uint32

const (
	one   fixed = 1 << 16
	third fixed = one / 3
)

func (x fixed) bits() uint32 { return math.Float32bits(float32(x) / float32(one)) }

const maxFactor = 64

// round clamps a tessellation factor to what a partitioning allows. A NaN gives the least.
func round(factor float32, p regs.Partitioning) fixed {
	least, most := 1.0, float64(maxFactor)
	switch p {
	case regs.FractionalOdd:
		most--
	case regs.FractionalEven:
		least++
	}
	x := least
	if float64(factor) > least {
		x = min(float64(factor), most)
	}
	switch p {
	case regs.Integer:
		x = math.Ceil(x)
	case regs.PowerOfTwo:
		x = float64(int(1) << bits.Len(uint(math.Ceil(x))-1))
	}
	return fixed(math.RoundToEven(x * float64(one)))
}

// division cuts the range from 0 to 1 into segments, symmetrically. For a fractional factor it is a
// blend of the next coarser and finer ones, in which one point on each side grows out of its neighbour.
type division struct {
	segments     int
	coarse, fine fixed // the lengths of their segments
	blend        fixed
	split        int // the last point that has the same number in both
}

func divide(factor fixed, p regs.Partitioning) division {
	odd := 0
	if p == regs.FractionalOdd || p != regs.FractionalEven && factor/one%2 == 1 {
		odd = 1
	}
	half := (factor+1)/2 + fixed(odd)*one/2
	floor, ceiling := int(half/one), int((half+one-1)/one)
	length := func(segments int) fixed { return (one + fixed(segments/2)) / fixed(segments) }
	d := division{segments: 2*ceiling - odd, coarse: length(2*floor - odd), fine: length(2*ceiling - odd), blend: half % one}
	if n := uint(floor - odd); d.blend == 0 {
		d.split = ceiling
	} else if n != 0 { // segments split in the order of the marks on a ruler
		d.split = 2*int(n&^(1<<(bits.Len(n)-1))) + 1
	}
	return d
}

// at returns where point i is.
func (d *division) at(i int) fixed {
	switch {
	case 2*i == d.segments:
		return one / 2
	case 2*i > d.segments:
		return one - d.at(d.segments-i)
	}
	before := i
	if i > d.split {
		before--
	}
	return (fixed(before)*d.coarse*(one-d.blend) + fixed(i)*d.fine*d.blend + one/2) / one
}
