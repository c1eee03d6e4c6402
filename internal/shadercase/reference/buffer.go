package reference

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// descriptor is a V#.
type descriptor struct {
	base                         uint64
	stride, records, indexStride uint32
	selects, format, rangeCheck  uint32
	swizzled, addsLane           bool
}

func (w *wave) descriptor() descriptor {
	words := w.s[w.in.Base().Reg:]
	return descriptor{
		base: w.read(w.in.Base(), 0) & ones(48), stride: words[1] >> 16 & 0x3fff, swizzled: words[1]>>31 != 0, records: words[2],
		selects: words[3] & 0xfff, format: words[3] >> 12 & 127, indexStride: 8 << (words[3] >> 21 & 3),
		addsLane: words[3]>>23&1 != 0, rangeCheck: words[3] >> 28 & 3,
	}
}

func (d descriptor) outOfRange(index, offset uint32, size int) bool {
	switch d.rangeCheck {
	case 0:
		return index >= d.records || offset >= d.stride
	case 1:
		return index >= d.records
	case 2:
		return d.records == 0
	}
	return uint64(offset)+uint64(size) > uint64(d.records)
}

func (d descriptor) address(index, offset uint32) uint64 {
	if !d.swizzled {
		return d.base + uint64(index*d.stride+offset)
	}
	const element = 4
	return d.base + uint64((index/d.indexStride*d.stride+offset/element*element)*d.indexStride+index%d.indexStride*element+offset%element)
}

func (w *wave) buffer() {
	in := &w.in
	if in.Base().Kind == isa.None {
		return // it only touches caches
	}
	d := w.descriptor()
	for lane := range w.active() {
		index, start := choose(d.addsLane, uint32(lane), 0), uint32(in.Offset)
		if in.Has(isa.IdxEn) {
			index += w.dword(in.Addr(), 0, lane)
		}
		if in.Has(isa.OffEn) {
			start += w.dword(in.Addr(), int(in.Addr().N)-1, lane)
		}
		at := func(offset, size int) []byte {
			if d.outOfRange(index, start+uint32(offset), size) {
				return nil
			}
			return w.global(d.address(index, start+uint32(offset))+w.read(in.SOffset(), 0), size)
		}
		switch {
		case in.Enc == isa.MTBUF:
			w.formatted(at, Formats[in.Format], identitySelects)
		case in.Op.Has(isa.Formatted):
			w.formatted(at, Formats[d.format], d.selects)
		default:
			w.access(at, in.Dst, in.Data())
		}
	}
}

const identitySelects = 0o7654

// Number is how a buffer format's channels are read.
type Number uint8

// The kinds of number.
const (
	UNorm Number = iota
	SNorm
	UScaled
	SScaled
	UInt
	SInt
	Floating
)

func (n Number) signed() bool { return n == SNorm || n == SScaled || n == SInt }

// Format is a buffer format.
type Format struct {
	// Widths has each channel's bits, from the lowest.
	Widths []int
	Number Number
}

// Formats lists the buffer formats by their gfx10 numbers.
var Formats = func() []Format {
	all := []Format{{}}
	add := func(first, last Number, widths ...int) {
		for n := first; n <= last; n++ {
			all = append(all, Format{widths, n})
		}
	}
	add(UNorm, SInt, 8)
	add(UNorm, Floating, 16)
	add(UNorm, SInt, 8, 8)
	add(UInt, Floating, 32)
	add(UNorm, Floating, 16, 16)
	add(UNorm, Floating, 11, 11, 10)
	add(UNorm, Floating, 10, 11, 11)
	add(UNorm, SInt, 2, 10, 10, 10)
	add(UNorm, SInt, 10, 10, 10, 2)
	add(UNorm, SInt, 8, 8, 8, 8)
	add(UInt, Floating, 32, 32)
	add(UNorm, Floating, 16, 16, 16, 16)
	add(UInt, Floating, 32, 32, 32)
	add(UInt, Floating, 32, 32, 32, 32)
	return all
}()

// IsInteger reports whether registers hold the format's channels as integers.
func (f Format) IsInteger() bool { return f.Number == UInt || f.Number == SInt }

func (w *wave) formatted(at locator, f Format, selects uint32) {
	in := &w.in
	size, offsets := 0, make([]int, len(f.Widths))
	for i, width := range f.Widths {
		offsets[i] = size
		size += width
	}
	t := choose(in.Op.Has(isa.D16), isa.F16, isa.F32)
	count, first := max(in.Dst.Type.Bits(), in.Data().Type.Bits())/t.Bits(), int(bit(in.Op.Has(isa.High)))
	if in.Op.Has(isa.Store) {
		var words [4]uint64
		for i, width := range f.Widths {
			from := (first + i) * t.Bits()
			x := uint64(w.dword(in.Data(), from/32, w.lane)>>(from%32)) & ones(t.Bits())
			w.doubtIf(i >= count, Unspecified)
			words[offsets[i]/32] |= w.encodeChannel(x, t, f.Number, width) & ones(width) << (offsets[i] % 32)
		}
		for i := range (size + 31) / 32 {
			store(at(4*i, min(size/8, 4)), words[i])
		}
		return
	}
	for i := range count {
		var x uint64
		switch selected := int(selects >> (3 * i) & 7); {
		case selected >= 4 && selected-4 < len(f.Widths):
			offset, width := offsets[selected-4], f.Widths[selected-4]
			x = w.decodeChannel(load(at(offset/32*4, min(size/8, 4)))>>(offset%32)&ones(width), t, f.Number, width)
		case selected == 1 || selected == 7:
			x = choose(f.IsInteger(), 1, Bits(1, t))
		}
		if t == isa.F16 {
			w.setHalf(in.Dst, first+i, uint32(x))
		} else {
			w.setDword(in.Dst, i, w.lane, uint32(x))
		}
	}
}

// smallFloat is the format of a float channel of 16 bits or fewer. Only that of 16 has a sign.
func smallFloat(width int) format { return format{5, min(width-5, 10)} }

func (w *wave) decodeChannel(raw uint64, t isa.Type, n Number, width int) uint64 {
	integer := choose(n.signed(), signExtend(raw, width), int64(raw))
	x := float64(integer)
	switch n {
	case UInt, SInt:
		w.doubtIf(width > t.Bits() && raw>>(16-bit(n == SInt)) != 0, Unspecified)
		return uint64(integer)
	case UNorm, SNorm:
		x = max(x/float64(ones(width-int(bit(n == SNorm)))), -1)
	case Floating:
		if width == t.Bits() {
			return raw
		}
		x = choose(width == 32, formatOf(isa.F32), smallFloat(width)).decode(raw)
		w.doubtIf(width == 32, Unspecified)
	}
	return Bits(x, t)
}

func (w *wave) encodeChannel(bits uint64, t isa.Type, n Number, width int) uint64 {
	x := Float(bits, t)
	switch n {
	case UNorm, SNorm:
		return w.normalize(x, n == SNorm, width)
	case Floating:
		if width == t.Bits() {
			w.doubtIf(width == 16 && math.IsNaN(x), Unspecified) // its payload may change
			return bits
		}
		f := choose(width == 32, formatOf(isa.F32), smallFloat(width))
		raw := f.encode(x, math.RoundToEven) & ones(width)
		w.doubtIf(f.decode(raw) != x, Unspecified) // the rounding is not given
		return raw
	case UInt, SInt:
		x = choose(n == SInt, float64(signExtend(bits, t.Bits())), float64(bits))
	}
	raw := uint64(int64(x)) & ones(width)
	w.doubtIf(choose(n.signed(), float64(signExtend(raw, width)), float64(raw)) != x, Unspecified)
	return raw
}
