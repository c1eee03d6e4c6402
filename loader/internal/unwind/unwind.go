// Package unwind finds the extent and the frames of functions from an image's .eh_frame_hdr and .eh_frame, as the
// Linux Standard Base describes them. Damaged tables give fewer functions, never an error.
package unwind

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// Function is the code that one frame description covers.
type Function struct {
	Start, End  int
	LandingPads bool // it has exception handlers, which no jump leads to

	common, program, programEnd int // where its CIE and its own frame program are
}

// Table is an image's functions in address order.
type Table struct {
	image  []byte
	header int
	frames int        // where .eh_frame starts
	index  []byte     // the header's search table, if it has the usual one
	walked []Function // otherwise, everything in .eh_frame
}

// Pointer encodings.
const (
	formatMask   = 0x0f
	relativeMask = 0x70
	pcRelative   = 0x10
	dataRelative = 0x30
	usualIndex   = 0x3b // signed 32-bit offsets from the header
	omitted      = 0xff
)

// New reads the .eh_frame_hdr of size bytes at header. A size of zero gives an empty table.
func New(image []byte, header, size int) *Table {
	t := &Table{image: image, header: header}
	r := reader{table: t, at: header, end: header + size}
	version, framesEncoding, countEncoding, indexEncoding := r.byte(), r.byte(), r.byte(), r.byte()
	frames := r.pointer(framesEncoding)
	if r.bad || version != 1 {
		return t
	}
	t.frames = frames
	if countEncoding != omitted && indexEncoding == usualIndex {
		if count := r.pointer(countEncoding); !r.bad && count > 0 && count <= (r.end-r.at)/8 {
			t.index = image[r.at:][:8*count]
			return t
		}
	}
	for at := frames; ; {
		record := t.record(at)
		if record.bad {
			break
		}
		if f, ok := t.describe(at); ok {
			t.walked = append(t.walked, f)
		}
		at = record.end
	}
	slices.SortFunc(t.walked, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	return t
}

// Frames returns the extent of .eh_frame, without its terminator.
func (t *Table) Frames() (start, end int) {
	if t.Len() == 0 {
		return t.frames, t.frames
	}
	if t.index == nil {
		for end = t.frames; !t.record(end).bad; {
			end = t.record(end).end
		}
		return t.frames, end
	}
	last := t.frames
	for i := range t.Len() {
		last = max(last, t.indexed(i, 4))
	}
	if record := t.record(last); !record.bad {
		return t.frames, record.end
	}
	return t.frames, t.frames
}

// Len returns the number of functions.
func (t *Table) Len() int { return len(t.index)/8 + len(t.walked) }

func (t *Table) indexed(i, field int) int {
	return t.header + int(int32(binary.LittleEndian.Uint32(t.index[8*i+field:])))
}

func (t *Table) start(i int) int {
	if t.index == nil {
		return t.walked[i].Start
	}
	return t.indexed(i, 0)
}

func (t *Table) function(i int) Function {
	if t.index == nil {
		return t.walked[i]
	}
	if f, ok := t.describe(t.indexed(i, 4)); ok && f.Start == t.start(i) {
		return f
	}
	return Function{Start: t.start(i), End: t.start(i)}
}

// Find returns the function that holds addr. If there is none, it returns the gap between
// functions instead, and false. Either is cut to lie within low and high, which must hold addr.
func (t *Table) Find(addr, low, high int) (Function, bool) {
	next := sort.Search(t.Len(), func(i int) bool { return t.start(i) > addr })
	if next < t.Len() && t.start(next) > addr {
		high = min(high, t.start(next))
	}
	if next > 0 {
		f := t.function(next - 1)
		if f.Start <= addr && addr < f.End {
			f.Start, f.End = max(f.Start, low), min(f.End, high)
			return f, true
		}
		if f.End <= addr {
			low = max(low, f.End)
		}
	}
	return Function{Start: low, End: high}, false
}

// record returns a reader over the body of the CIE or FDE at an address.
func (t *Table) record(at int) reader {
	r := reader{table: t, at: at, end: len(t.image)}
	length := r.fixed(4)
	if length == 0xffffffff {
		length = r.fixed(8)
	}
	if r.bad || length == 0 || length > uint64(r.end-r.at) {
		return reader{table: t, bad: true}
	}
	r.end = r.at + int(length)
	return r
}

// describe reads the FDE at an address.
func (t *Table) describe(at int) (Function, bool) {
	r := t.record(at)
	base := r.at
	back := int(r.fixed(4))
	if r.bad || back == 0 {
		return Function{}, false
	}
	c := t.common(base - back)
	start := r.pointer(c.codeEncoding)
	size := r.pointer(c.codeEncoding & formatMask)
	f := Function{Start: start, End: start + size, common: base - back}
	if c.augmented {
		data := r.block()
		f.LandingPads = c.lsdaEncoding != omitted && data.pointer(c.lsdaEncoding&formatMask) != 0
	}
	f.program, f.programEnd = r.at, r.end
	return f, !c.program.bad && !r.bad && start >= 0 && start <= len(t.image) && size > 0 && size <= len(t.image)
}

// A cie is what several FDEs have in common. Its program is bad if it cannot be read.
type cie struct {
	codeFactor, dataFactor     int
	codeEncoding, lsdaEncoding byte
	augmented                  bool
	program                    reader
}

func (t *Table) common(at int) cie {
	const longestAugmentation = 8
	r := t.record(at)
	id, version := r.fixed(4), r.byte()
	first, length := r.at, 0
	for length < longestAugmentation && r.byte() != 0 {
		length++
	}
	if r.bad || id != 0 || length == longestAugmentation {
		return cie{program: reader{bad: true}}
	}
	c := cie{codeFactor: r.unsigned(), dataFactor: r.signed(), lsdaEncoding: omitted}
	if version == 1 {
		r.byte() // the return address's column, which x86-64 fixes
	} else {
		r.leb()
	}
	data := reader{bad: true}
	for _, letter := range t.image[first:][:length] {
		switch letter {
		case 'z':
			c.augmented, data = true, r.block()
		case 'R':
			c.codeEncoding = data.byte()
		case 'L':
			c.lsdaEncoding = data.byte()
		case 'P':
			data.pointer(data.byte() & formatMask)
		}
	}
	c.program = r
	return c
}

// A reader gives zeros once it has gone bad.
type reader struct {
	table   *Table
	at, end int
	bad     bool
}

func (r *reader) fixed(size int) uint64 {
	if r.bad = r.bad || r.at < 0 || size > r.end-r.at; r.bad {
		return 0
	}
	var word [8]byte
	r.at += copy(word[:size], r.table.image[r.at:])
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) byte() byte { return byte(r.fixed(1)) }

// leb reads a variable-length number, and returns it with its width in bits.
func (r *reader) leb() (value uint64, width int) {
	for width < 70 {
		b := r.byte()
		value |= uint64(b&0x7f) << width
		if width += 7; b < 0x80 {
			return value, min(width, 64)
		}
	}
	r.bad = true
	return 0, 64
}

func (r *reader) unsigned() int { return r.pointer(0x01) }
func (r *reader) signed() int   { return r.pointer(0x09) }

// block steps over data that starts with its length, and returns a reader of it.
func (r *reader) block() reader {
	size := r.unsigned()
	if r.bad = r.bad || size < 0 || size > r.end-r.at; r.bad {
		return *r
	}
	r.at += size
	return reader{table: r.table, at: r.at - size, end: r.at}
}

func (r *reader) pointer(encoding byte) int {
	const signed = 8
	at := r.at
	var value uint64
	width := 64
	switch format := encoding & formatMask &^ signed; format {
	case 0:
		value = r.fixed(8)
	case 1:
		value, width = r.leb()
	case 2, 3, 4:
		width = 4 << format
		value = r.fixed(width / 8)
	default:
		r.bad = true
	}
	n := int(value)
	if encoding&signed != 0 {
		n = n << (64 - width) >> (64 - width)
	}
	switch encoding & relativeMask {
	case pcRelative:
		n += at
	case dataRelative:
		n += r.table.header
	}
	return n
}
