// Package sceelf defines what the PS5's executable format adds to ELF. The values are those that
// the open-source linkers write and that the other emulators read.
package sceelf

import "debug/elf"

// A SELF starts with either magic, whichever console it is for.
const (
	MagicPS5 = "\x54\x14\xf5\xee"
	MagicPS4 = "\x4f\x15\x3d\x1d"
)

// SelfHeader starts a SELF. Its entries follow, and then the ELF's headers.
type SelfHeader struct {
	Magic        [4]byte
	Ident        [4]byte
	KeyType      uint32
	HeaderSize   uint16
	MetadataSize uint16
	FileSize     uint64
	Entries      uint16
	Flags        uint16
	_            uint32
}

// SelfEntry locates a segment's bytes, or their digests.
type SelfEntry struct{ Flags, Offset, StoredSize, PlainSize uint64 }

// Bits of SelfEntry.Flags.
const (
	EntryEncrypted  = 0x2
	EntryDeflated   = 0x8
	EntryData       = 0x800
	EntryIndexShift = 20
)

// Index returns the program header that a data entry belongs to.
func (e SelfEntry) Index() int { return int(uint16(e.Flags >> EntryIndexShift)) }

// File types.
const (
	TypeExecutable elf.Type = 0xfe10
	TypePRX        elf.Type = 0xfe18
)

// Program header types. Only the PS4 dialect has LinkTables and Relro.
const (
	ProgLinkTables   elf.ProgType = 0x61000000
	ProgProcessParam elf.ProgType = 0x61000001
	ProgModuleParam  elf.ProgType = 0x61000002
	ProgRelro        elf.ProgType = 0x61000010
)

// Dynamic tags of the PS5 dialect. A module or library record holds a name's offset in bits 0-31,
// a version in bits 32-47 and an id in bits 48-63.
const (
	TagModuleAttr   elf.DynTag = 0x61000011
	TagExportAttr   elf.DynTag = 0x61000017
	TagImportAttr   elf.DynTag = 0x61000019
	TagHashSize     elf.DynTag = 0x6100003d
	TagSymtabSize   elf.DynTag = 0x6100003f
	TagFileName     elf.DynTag = 0x61000041
	TagModule       elf.DynTag = 0x61000043
	TagNeededModule elf.DynTag = 0x61000045
	TagExportLib    elf.DynTag = 0x61000047
	TagImportLib    elf.DynTag = 0x61000049
)

// PS4Tags gives the PS4 dialect's tag for each one that it spells differently. Its tables are
// found by offset in the ProgLinkTables segment, not by address.
var PS4Tags = map[elf.DynTag]elf.DynTag{
	TagFileName:     0x61000009,
	TagModule:       0x6100000d,
	TagNeededModule: 0x6100000f,
	TagExportLib:    0x61000013,
	TagImportLib:    0x61000015,
	elf.DT_HASH:     0x61000025,
	elf.DT_PLTGOT:   0x61000027,
	elf.DT_JMPREL:   0x61000029,
	elf.DT_PLTREL:   0x6100002b,
	elf.DT_PLTRELSZ: 0x6100002d,
	elf.DT_RELA:     0x6100002f,
	elf.DT_RELASZ:   0x61000031,
	elf.DT_RELAENT:  0x61000033,
	elf.DT_STRTAB:   0x61000035,
	elf.DT_STRSZ:    0x61000037,
	elf.DT_SYMTAB:   0x61000039,
	elf.DT_SYMENT:   0x6100003b,
}
