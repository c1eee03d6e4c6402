package abi

import (
	"errors"
	"fmt"
)

// The system buffer is SystemBytes of device memory, zeroed once and shared by
// all modules. These are byte offsets in it.
const (
	SystemZeros = 0   // stays zero: loads that are out of range read it
	SystemFault = 256 // the fault record; see ReadFault
	SystemOrder = 512 // OrderWords dwords: whose turn it is at ds_ordered_count
	OrderWords  = 4
	SystemGDS   = 4096 // the global data share
	GDSBytes    = 64 << 10
	SystemBytes = SystemGDS + GDSBytes
)

// FaultKind says what went wrong in a shader.
type FaultKind uint32

// The kinds of fault. A faulting load gives 0, a store is dropped, and a wave
// with a bad jump ends.
const (
	FaultNone     FaultKind = iota
	FaultUnmapped           // Address is not mapped
	FaultJump               // Address is not among the targets known at compile time
	FaultTrap               // s_trap; Address is its id
	FaultImage              // the image at Address is not among those that were found at bind time
)

// The words of the fault record. The first fault stays until the driver zeroes FaultWordKind.
const (
	FaultWordKind    = 0
	FaultWordShader  = 1
	FaultWordPC      = 2 // two words
	FaultWordAddress = 4 // two words
	FaultWords       = 6
)

// Fault is something that a shader did wrong while it ran.
type Fault struct {
	Kind FaultKind
	// Shader is the id given to Bindings.SetSystem.
	Shader      uint32
	PC, Address uint64
}

// ReadFault decodes the FaultWords words at SystemFault. It returns nil if there was no fault.
func ReadFault(record []uint32) *Fault {
	if FaultKind(record[FaultWordKind]) == FaultNone {
		return nil
	}
	pair := func(at int) uint64 { return uint64(record[at]) | uint64(record[at+1])<<32 }
	return &Fault{FaultKind(record[FaultWordKind]), record[FaultWordShader], pair(FaultWordPC), pair(FaultWordAddress)}
}

func (f *Fault) Error() string {
	what := "access to unmapped address"
	switch f.Kind {
	case FaultJump:
		what = "jump to unknown target"
	case FaultImage:
		what = "use of an image that is in no known table, at"
	case FaultTrap:
		what = "trap"
	}
	return fmt.Sprintf("shader %#x at pc %#x: %s %#x", f.Shader, f.PC, what, f.Address)
}

// The page table's shape. It is one array of 64-bit words. The first
// RootEntries give the index of a leaf for each 64 MiB of guest memory, or 0;
// a leaf gives the device address of each page, or 0.
const (
	AddressBits = 40
	PageBits    = 12
	PageSize    = 1 << PageBits
	LeafBits    = 14
	LeafEntries = 1 << LeafBits
	RootEntries = 1 << (AddressBits - LeafBits - PageBits)
	// PageContinues is set in a leaf entry if the next page follows in device
	// memory. An access across the end of any other page is a fault.
	PageContinues = 1
)

// PageTable maintains a page table in memory that the device can read.
type PageTable struct {
	words []uint64
	used  int
}

// PageTableWords returns the size of a table with room for this many leaves.
func PageTableWords(leaves int) int { return RootEntries + leaves*LeafEntries }

// NewPageTable returns an empty table kept in words, which must be zero.
func NewPageTable(words []uint64) *PageTable {
	return &PageTable{words: words, used: RootEntries}
}

// ErrPageTableFull means that a mapping needs more leaves than the table has room for.
var ErrPageTableFull = errors.New("the GPU page table is full")

// Map maps every page that overlaps size bytes at address, which is page
// aligned, to device memory from device on, which is 8-byte aligned. The whole
// of the last page must be accessible.
func (t *PageTable) Map(address, size, device uint64) error {
	if address%PageSize != 0 || device%8 != 0 || size > 1<<AddressBits || address > 1<<AddressBits-size {
		return fmt.Errorf("cannot map %#x bytes at %#x to %#x: unaligned or out of range", size, address, device)
	}
	for offset := uint64(0); offset < size; offset += PageSize {
		root := &t.words[(address+offset)>>(LeafBits+PageBits)]
		if *root == 0 {
			if t.used+LeafEntries > len(t.words) {
				return ErrPageTableFull
			}
			*root = uint64(t.used)
			t.used += LeafEntries
		}
		*t.entry(address + offset) = device + offset
		t.link(address + offset - PageSize)
	}
	t.link((address + size - 1) &^ (PageSize - 1))
	return nil
}

// Unmap removes every page that overlaps size bytes at address, which is page aligned.
func (t *PageTable) Unmap(address, size uint64) {
	for offset := uint64(0); offset < size; offset += PageSize {
		if e := t.entry(address + offset); e != nil {
			*e = 0
		}
	}
	t.link(address - PageSize)
}

// link brings a page's PageContinues up to date.
func (t *PageTable) link(address uint64) {
	e, next := t.entry(address), t.entry(address+PageSize)
	if e == nil || *e == 0 {
		return
	}
	*e &^= PageContinues
	if next != nil && *next&^PageContinues == *e+PageSize {
		*e |= PageContinues
	}
}

func (t *PageTable) entry(address uint64) *uint64 {
	if address>>AddressBits != 0 {
		return nil
	}
	leaf := t.words[address>>(LeafBits+PageBits)]
	if leaf == 0 {
		return nil
	}
	return &t.words[leaf+address>>PageBits%LeafEntries]
}
