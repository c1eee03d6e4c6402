package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// The conversions here take the format as a value. With a static descriptor it
// is a constant, and they fold to the code for that one format.

// The kinds of number, in the order that each group of formats lists them.
const (
	kindUnorm = iota
	kindSnorm
	kindUscaled
	kindSscaled
	kindUint
	kindSint
	kindFloat
)

// formatGroups lists GFX10's buffer formats: the first of each group, its kind, and the widths from x on.
var formatGroups = []struct {
	first, kind uint32
	widths      [4]uint32
}{
	{1, kindUnorm, [4]uint32{8}}, {7, kindUnorm, [4]uint32{16}}, {14, kindUnorm, [4]uint32{8, 8}}, {20, kindUint, [4]uint32{32}},
	{23, kindUnorm, [4]uint32{16, 16}}, {30, kindUnorm, [4]uint32{11, 11, 10}}, {37, kindUnorm, [4]uint32{10, 11, 11}},
	{44, kindUnorm, [4]uint32{2, 10, 10, 10}}, {50, kindUnorm, [4]uint32{10, 10, 10, 2}}, {56, kindUnorm, [4]uint32{8, 8, 8, 8}},
	{62, kindUint, [4]uint32{32, 32}}, {65, kindUnorm, [4]uint32{16, 16, 16, 16}}, {72, kindUint, [4]uint32{32, 32, 32}},
	{75, kindUint, [4]uint32{32, 32, 32, 32}}, {78, kindUnorm, [4]uint32{}},
}

const (
	identitySelects = 0xfac // x, y, z, w
	format32x4Float = 77
	selectOne       = 1
	selectX         = 4
)

// element is the layout of a format.
type element struct {
	widths, starts [4]value // in bits
	bits, kind     value
}

func (t *translator) element(format value) (e element) {
	widths, first := t.U(0), t.U(0)
	for _, g := range formatGroups {
		from := t.Not(t.LtU(format, t.U(g.first)))
		widths = t.Select(from, t.U(g.widths[0]|g.widths[1]<<8|g.widths[2]<<16|g.widths[3]<<24), widths)
		first = t.Select(from, t.U(g.first-g.kind), first)
	}
	e.bits, e.kind = t.U(0), t.Sub(format, first)
	for i := range e.widths {
		e.widths[i], e.starts[i] = t.Field(widths, 8*i, 8), e.bits
		e.bits = t.Add(e.bits, e.widths[i])
	}
	return e
}

func (t *translator) isKind(e element, kinds uint32) value { return t.hasBit(t.U(kinds), e.kind) }

const (
	signedKinds  = 1<<kindSnorm | 1<<kindSscaled | 1<<kindSint
	integerKinds = 1<<kindUint | 1<<kindSint
	normKinds    = 1<<kindUnorm | 1<<kindSnorm
)

// fromNorm divides an integer by 2^bits - 1. Splitting the reciprocal makes that exact without a division.
func (t *translator) fromNorm(x, bits, signed value) value {
	f, high := t.Un(ir.SToF, x), t.powerOfTwo(x, t.Sub(t.U(0), bits))
	low := t.Bin(ir.FDiv, high, t.Un(ir.UToF, t.lowBits(x, bits)))
	f = t.fadd(t.fmul(f, high), t.fmul(f, low))
	return t.either(signed, func() value { return t.Bin(ir.FMax, f, t.F(-1)) }, func() value { return f })
}

// halfShift returns how far a 10- or 11-bit float is from being a half.
func (t *translator) halfShift(width value) value {
	return t.Sub(t.U(15), t.Bin(ir.MinU, width, t.U(15)))
}

// decode converts a component from the dword that holds it.
func (t *translator) decode(e element, i int, word value) value {
	width, signed := e.widths[i], t.isKind(e, signedKinds)
	return t.either(t.Eq(width, t.U(32)), func() value { return word }, func() value {
		x := t.either(signed, func() value { return t.bitField(word, e.starts[i], width, true) },
			func() value { return t.bitField(word, e.starts[i], width, false) })
		number := t.either(t.isKind(e, normKinds), func() value { return t.fromNorm(x, t.Sub(width, t.Number(signed)), signed) },
			func() value { return t.Un(ir.SToF, x) })
		number = t.either(t.isKind(e, 1<<kindFloat), func() value { return t.fromHalf(t.Bin(ir.Shl, x, t.halfShift(width))) },
			func() value { return number })
		return t.Select(t.isKind(e, integerKinds), x, number)
	})
}

// encode converts a component to its bits, in their place in a dword.
func (t *translator) encode(e element, i int, x value) value {
	width, signed := e.widths[i], t.isKind(e, signedKinds)
	return t.either(t.Eq(width, t.U(32)), func() value { return x }, func() value {
		high := t.lowBits(x, t.Sub(width, t.Number(signed)))
		low := t.Select(signed, t.Not(high), t.U(0))
		clamp := func(v value) value { return t.Bin(ir.MinS, t.Bin(ir.MaxS, v, low), high) }
		bits := t.either(t.isKind(e, normKinds), func() value { return clamp(t.normalize(x, t.Un(ir.UToF, high), true)) }, func() value {
			return t.Select(t.isKind(e, integerKinds), t.Select(signed, clamp(x), t.Bin(ir.MinU, x, high)), clamp(t.toInteger(x, 24, true)))
		})
		bits = t.either(t.isKind(e, 1<<kindFloat), func() value {
			return t.either(t.Eq(width, t.U(16)), func() value { return t.toHalf(x) }, func() value {
				return t.Bin(ir.Shr, t.truncateToHalf(t.Select(t.less(x, t.F(0)), t.F(0), t.fabs(x))), t.halfShift(width))
			})
		}, func() value { return bits })
		return t.Bin(ir.Shl, t.And(bits, t.lowBits(x, width)), e.starts[i])
	})
}

// eachPiece visits the loads or stores that an element may need, with the dword that each is part of.
func (t *translator) eachPiece(a bufferAccess, e element, visit func(p place, word int, size uint8)) {
	if bits, ok := t.Constant(e.bits); ok {
		p := t.bufferPlace(a, t.active, uint32(bits/8))
		for word := 0; 32*word < int(bits); word++ {
			visit(p, word, uint8(min(bits/8, 4)))
		}
		return
	}
	for size := uint8(1); size <= 2; size++ {
		visit(t.bufferPlace(a, t.And(t.active, t.Eq(e.bits, t.U(8*uint32(size)))), uint32(size)), 0, size)
	}
	for word := range 4 {
		visit(t.bufferPlace(a, t.And(t.active, t.LtU(t.I(32*word+16), e.bits)), uint32(4*word+4)), word, 4)
	}
}

func (t *translator) formatted(a bufferAccess) {
	in := &t.in
	format, selects := t.U(uint32(in.Format)), t.U(identitySelects)
	if in.Enc == isa.MUBUF {
		fields := t.assume(t.Field(a.d[3], 0, bufferFormat+7), format32x4Float<<bufferFormat|identitySelects)
		format, selects = t.Shr(fields, bufferFormat), fields
	}
	e, count := t.element(format), t.moved().Bits()/32
	if in.Op.Has(isa.D16) {
		count = t.moved().Bits() / 16
	}
	if in.Op.Has(isa.Store) {
		t.storeElement(a, e, count)
		return
	}
	zero := t.U(0)
	words := [4]value{zero, zero, zero, zero}
	t.eachPiece(a, e, func(p place, word int, size uint8) { words[word] = t.Or(words[word], t.load(p, uint32(4*word), size)) })
	integer := t.isKind(e, integerKinds)
	one := t.Select(integer, t.U(1), t.F(1))
	var components [4]value
	for i, absent := range [4]value{zero, zero, zero, t.Select(t.IsZero(e.bits), zero, one)} {
		word := words[0]
		for w := 1; w <= i; w++ {
			word = t.Select(t.Eq(t.Shr(e.starts[i], 5), t.I(w)), words[w], word)
		}
		components[i] = t.either(t.IsZero(e.widths[i]), func() value { return absent }, func() value { return t.decode(e, i, word) })
	}
	results := make([]value, count)
	for i := range results {
		choice := t.Field(selects, 3*i, 3)
		results[i] = t.Select(t.Eq(choice, t.U(selectOne)), one, zero)
		for c, x := range components {
			results[i] = t.Select(t.Eq(choice, t.I(selectX+c)), x, results[i])
		}
	}
	if in.Op.Has(isa.D16) {
		results = t.packHalves(results, integer, count > 1)
	}
	t.deliver(results)
}

// packHalves converts components to 16 bits and pairs them. With keep, a last one alone leaves the register's other half.
func (t *translator) packHalves(components []value, integer value, keep bool) (packed []value) {
	for i, x := range components {
		half := t.either(integer, func() value { return t.Keep(x, 0xffff) }, func() value { return t.toHalf(x) })
		switch {
		case i%2 == 1:
			packed[i/2] = t.halves(packed[i/2], half)
		case keep && i == len(components)-1:
			packed = append(packed, t.Insert(t.dword(t.in.Dst, i/2), half, 0, 16))
		default:
			packed = append(packed, half)
		}
	}
	return packed
}

// storedHalf returns a component of 16-bit data as 32 bits.
func (t *translator) storedHalf(i int, integer, signed value) value {
	x := t.Shr(t.dword(t.in.Data(), i/2), i%2*16)
	return t.Select(integer, t.Select(signed, t.SignedField(x, 0, 16), t.Keep(x, 0xffff)), t.fromHalf(x))
}

// storeElement writes a whole element, with zero for the components that the instruction lacks.
func (t *translator) storeElement(a bufferAccess, e element, count int) {
	zero := t.U(0)
	words := [4]value{zero, zero, zero, zero}
	for i := range count {
		x := t.dword(t.in.Data(), i)
		if t.in.Op.Has(isa.High) {
			x = t.storedHalf(1, t.isKind(e, integerKinds), t.isKind(e, signedKinds))
		} else if t.in.Op.Has(isa.D16) {
			x = t.storedHalf(i, t.isKind(e, integerKinds), t.isKind(e, signedKinds))
		}
		bits := t.either(t.IsZero(e.widths[i]), func() value { return zero }, func() value { return t.encode(e, i, x) })
		for w := range i + 1 {
			words[w] = t.Or(words[w], t.Select(t.Eq(t.Shr(e.starts[i], 5), t.I(w)), bits, zero))
		}
	}
	t.eachPiece(a, e, func(p place, word int, size uint8) { t.store(p, uint32(4*word), size, words[word]) })
}
