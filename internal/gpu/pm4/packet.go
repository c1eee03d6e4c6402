// Package pm4 is the format of the GPU's command packets.
package pm4

import (
	"fmt"
	"math"
	"strings"
	"unsafe"
)

// Header is a packet's first word.
type Header uint32

// The flags in a header's low bits.
const (
	Predicated     Header = 1 // skip the packet while the predicate is false
	ComputeType    Header = 2
	ResetFilterCAM Header = 4
)

// ShortNop is the one-word NOP. Its count is all ones.
const ShortNop Header = 0xffff1000

// NewHeader returns the header of a packet with this many words after it.
func NewHeader(op Opcode, bodyWords int) Header {
	return 3<<30 | Header(bodyWords-1)&0x3fff<<16 | Header(op)<<8
}

// Opcode returns the packet's operation. A type 2 filler is a Nop.
func (h Header) Opcode() Opcode {
	if h>>30 == 2 {
		return Nop
	}
	return Opcode(h >> 8)
}

// Words returns the packet's length, header included.
func (h Header) Words() int {
	if h>>30 != 3 || h&^0xff == ShortNop {
		return 1
	}
	return int(h>>16&0x3fff) + 2
}

// Plain is a quick Check and Words. It returns 0 for what fails, and for rare headers: those not of type 3, or with a count of all ones.
func (h Header) Plain() int {
	body := int(h>>16+1) & 0x3fff
	if h < 3<<30 || body < int(plainFrom[uint8(h>>8)]) {
		return 0
	}
	return body + 1
}

var plainFrom = func() (words [len(layouts)]uint16) {
	for op := range words {
		if words[op] = math.MaxUint16; Opcode(op).Known() {
			words[op] = uint16(max(shortest[op], 1))
		}
	}
	return words
}()

// Check says what is wrong with a header, if anything.
func (h Header) Check() error {
	switch op := h.Opcode(); {
	case h>>30 < 2:
		return fmt.Errorf("packet type %d is not used on this GPU", h>>30)
	case !op.Known():
		return fmt.Errorf("unknown %v", op)
	case h.Words()-1 < shortest[op]:
		return fmt.Errorf("%v has %d words after its header, but needs %d", op, h.Words()-1, shortest[op])
	}
	return nil
}

func (op Opcode) layout() []string { return strings.Fields(layouts[op]) }

var shortest = func() (words [len(layouts)]int) {
	for op, layout := range layouts {
		words[op] = strings.Count(layout, " ") + strings.Count(layout, "@")
	}
	return words
}()

// Packet is a header and its body.
type Packet []uint32

// Header returns the first word.
func (p Packet) Header() Header { return Header(p[0]) }

// Body returns the other words.
func (p Packet) Body() Body { return Body(p[1:]) }

// Bytes returns the memory of some words.
func Bytes(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// Body is the words after a header.
type Body []uint32

// Wide returns the 64-bit field whose low half is word i.
func (b Body) Wide(i int) uint64 { return uint64(b[i]) | uint64(b[i+1])<<32 }

// Bits returns width bits of word i, from bit low up.
func (b Body) Bits(i, low, width int) uint32 { return b[i] >> low & (1<<width - 1) }

// shownWords is how many words beyond its named fields a packet shows.
const shownWords = 12

// String decodes the packet, which may be cut short.
func (p Packet) String() string {
	header, body := p.Header(), p.Body()
	if header>>30 < 2 {
		return fmt.Sprintf("word %#08x", p[0])
	}
	op := header.Opcode()
	var out strings.Builder
	out.WriteString(op.String())
	if header&Predicated != 0 {
		out.WriteString(" (predicated)")
	}
	for i, field := range op.layout() {
		switch name, wide := strings.CutPrefix(field, "@"); {
		case i == 0:
		case wide && len(body) >= 2:
			fmt.Fprintf(&out, " %s=%#x", name, body.Wide(0))
			body = body[2:]
		case !wide && len(body) >= 1:
			fmt.Fprintf(&out, " %s=%#x", name, body[0])
			body = body[1:]
		}
	}
	for _, word := range body[:min(len(body), shownWords)] {
		fmt.Fprintf(&out, " %#x", word)
	}
	if len(body) > shownWords {
		out.WriteString(" ...")
	}
	return out.String()
}

// MarkerRegister takes the tags that the console's libraries write around some packets, for its profiler.
const MarkerRegister = 0x342

// Low returns the first word of a 64-bit field.
func Low[T ~uint64 | ~int64](v T) uint32 { return uint32(v) }

// High returns the second word of a 64-bit field.
func High[T ~uint64 | ~int64](v T) uint32 { return uint32(v >> 32) }

// Append adds a packet to words. flags are the header's low bits.
func Append(words []uint32, op Opcode, flags Header, body ...uint32) []uint32 {
	return append(append(words, uint32(NewHeader(op, len(body))|flags)), body...)
}
