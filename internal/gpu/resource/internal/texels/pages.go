package texels

import (
	"encoding/binary"
	"math/bits"

	"github.com/caliban-hle/caliban/host/vulkan"
)

// Way is what MovePages does. A byte has changed if the device's copy differs from its shadow, and every way leaves the two alike.
type Way uint32

// The ways to move pages. In all but Post, the other side is guest memory.
const (
	Load   Way = iota // reads the other side
	Reload            // is Exact and then Load
	Exact             // stores the changed bytes, and no others
	Wide              // also stores their neighbours as they are, which is much faster over a bus, and needs the CPU to keep off
	Post              // leaves the changed bytes for Deliver
)

const (
	pageBytes = 16 << 10
	// MaxPages is the most that MovePages takes.
	MaxPages = 1 << 14
	// FlagBytes and MaskBytes are a page's share of Bulk and Flags, and of Masks.
	FlagBytes, MaskBytes = 4, pageBytes / 8
)

// Pages has the device addresses for a run of guest pages.
type Pages struct {
	Device, Shadow, Other uint64
	// Bulk gets the low half of Mark for a page that seems to have changes all over.
	Bulk, Mark uint64
	// Flags and Masks start as zeros. Post sets them for the pages and the bytes that it leaves.
	Flags, Masks uint64
}

// MovePages records no barriers.
func (m *Mover) MovePages(commands *vulkan.Commands, way Way, pages Pages, count uint32) error {
	pipeline, err := m.pipeline(program{compute: "pages.comp", constants: [4]uint32{uint32(way)}})
	if err != nil {
		return err
	}
	commands.BindPipeline(pipeline)
	push(commands, pipeline, &pages)
	commands.Dispatch([3]uint32{count, 1, 1})
	return nil
}

// Deliver stores what Post has left of a page, in the way Exact or Wide.
func Deliver(way Way, guest, posted, masks []byte) {
	const quarter = pageBytes / 4
	for at := 0; at < pageBytes; at += 16 {
		mask := binary.LittleEndian.Uint16(masks[at%quarter/2+at/quarter*2:])
		to, from := (*[16]byte)(guest[at:]), (*[16]byte)(posted[at:])
		switch {
		case mask == 0:
		case mask == 0xffff:
			*to = *from
		case way == Wide:
			blend(to[:8], from[:8], uint8(mask))
			blend(to[8:], from[8:], uint8(mask>>8))
		default:
			for ; mask != 0; mask &= mask - 1 {
				i := bits.TrailingZeros16(mask)
				to[i] = from[i]
			}
		}
	}
}

// blend takes those of 8 bytes that have a bit in a mask.
func blend(to, from []byte, mask uint8) {
	const ones = 0x0101010101010101
	taken := ((uint64(mask)*ones&0x8040201008040201 + 0x7f*ones) >> 7 & ones) * 0xff
	binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)&^taken|binary.LittleEndian.Uint64(from)&taken)
}
