package translate

import (
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// Flat, global, scratch and LDS accesses may start at any byte, and LLVM merges neighbouring
// bytes into such accesses. Hosts need alignment, so an access is split when the way that its
// address was computed allows it to be unaligned.

// finder returns the place of so many bytes at an address.
type finder func(at value, bytes uint32) place

// transferAt is transfer for an address that need not be aligned.
func (t *translator) transferAt(results []value, find finder, at value, op ir.AtomicOp) []value {
	bytes, budget := t.accessBytes(), 48
	if t.in.Op.Has(isa.Atomic) || !t.lowBitsVary(at, bits.Len32(min(bytes, 4)-1), false, &budget) {
		return t.transfer(results, find(at, bytes), op, t.in.Data())
	}
	byteAt := func(i uint32) place { return find(t.Add(at, t.Like(at, int64(i))), 1) }
	switch {
	case t.in.Op.Has(isa.Store):
		t.storeUnaligned(find, at, byteAt)
	case bytes == 2:
		results = append(results, t.Or(t.load(byteAt(0), 0, 1), t.Shl(t.load(byteAt(1), 0, 1), 8)))
	default:
		whole, shift := find(t.Keep(at, ^3), bytes), t.Shl(t.lowDword(at), 3)
		low := t.load(whole, 0, 4)
		for next := uint32(4); next <= bytes; next += 4 {
			p, offset := whole, next
			if next == bytes { // the dword that holds the last byte
				p, offset = find(t.Keep(t.Add(at, t.Like(at, int64(bytes-1))), ^3), 4), 0
			}
			high := t.load(p, offset, 4)
			results, low = append(results, t.align(high, low, shift)), high
		}
	}
	return results
}

// storeUnaligned writes the dwords that lie wholly inside the range at any alignment, and the
// bytes at both ends, some of which are thereby written twice.
func (t *translator) storeUnaligned(find finder, at value, byteAt func(uint32) place) {
	bytes, data := t.accessBytes(), t.in.Data()
	first := 0
	if t.in.Op.Has(isa.High) {
		first = 16
	}
	for i := range bytes {
		if i < 3 || i+4 >= bytes {
			t.store(byteAt(i), 0, 1, t.Shr(t.dword(data, int(i/4)), first+int(i%4*8)))
		}
	}
	if bytes <= 4 {
		return
	}
	inner, shift := find(t.Keep(t.Add(at, t.Like(at, 3)), ^3), bytes-4), t.Shl(t.Sub(t.U(0), t.lowDword(at)), 3)
	for i := range int(bytes/4 - 1) {
		t.store(inner, uint32(4*i), 4, t.align(t.dword(data, i+1), t.dword(data, i), shift))
	}
}

func (t *translator) lowDword(x value) value {
	if t.isWide(x) {
		return t.Lo(x)
	}
	return x
}

// lowBitsVary reports whether any of the n lowest bits of an address may be set. A dword that
// was loaded, or that comes round a loop, counts as an aligned pointer, unless it is then
// scaled or masked like an index.
func (t *translator) lowBitsVary(v value, n int, index bool, budget *int) bool {
	mask := int64(1)<<max(n, 0) - 1
	if *budget--; *budget < 0 || t.PossibleBits(v)&uint64(mask) == 0 {
		return false
	}
	if t.Is(v, ir.Static) {
		return t.Plan.Assume(t.Keep(t.lowDword(v), mask), 0) != 0
	}
	in := *t.At(v)
	arg := func(i, n int, index bool) bool { return t.lowBitsVary(in.Args[i], n, index, budget) }
	switch in.Op {
	case ir.Undef:
		return false
	case ir.Phi:
		return index
	case ir.Load:
		return index || in.Access().Size < 4
	case ir.Pack, ir.Lo, ir.ReadFirst, ir.ReadLane, ir.Shuffle:
		return arg(0, n, index)
	case ir.Merge:
		return arg(1, n, index)
	case ir.Select:
		return arg(1, n, index) || arg(2, n, index)
	case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.MinU, ir.MinS, ir.MaxU, ir.MaxS:
		return arg(0, n, index) || arg(1, n, index)
	case ir.And, ir.Mul:
		return arg(0, n, true) && arg(1, n, true)
	case ir.Shl:
		count, _ := t.Constant(in.Args[1])
		return arg(0, n-int(count%32), true)
	}
	return true
}
