package loader

import (
	"debug/elf"
	"fmt"
	"math/bits"
)

// TLSPlace says where a file's thread-local block is.
type TLSPlace struct {
	// Module is the number that the file's code passes to __tls_get_addr.
	Module uint64
	// Offset is how far below the thread pointer the block starts. It is zero for a block that has
	// no fixed place, which only __tls_get_addr can reach.
	Offset uint64
}

// Binding is what an import resolves to. The zero Binding suits a weak import that nobody provides.
type Binding struct {
	Addr uint64 // absolute; for a thread-local, the offset in its block
	Size uint64
	TLS  TLSPlace // of the file that defines a thread-local
}

// Linkage is what [File.Relocate] needs to know.
type Linkage struct {
	Base uint64   // the image's address in the guest
	TLS  TLSPlace // of this file
	// Resolve is called once for each of File.Imports, in order.
	Resolve func(Import) (Binding, error)
}

// Deferred is a relocation that needs other images or a guest thread. Its addresses are absolute.
type Deferred struct {
	To, From uint64
	// Size is how many bytes to copy from From, once every image is relocated. If Call is set
	// instead, From is a function whose result is to be stored at To.
	Size uint64
	Call bool
}

// A formula is how a relocation's value is made from its symbol S, addend A and place P.
type formula uint8

const (
	unsupported formula = iota
	nothing
	baseRelative   // base + A
	copied         // the bytes at S
	indirect       // what the function at base + A returns
	symbolOnly     // S; this and those below are the ones that apply knows
	symbolPlus     // S + A
	pcRelative     // S + A - P
	symbolSize     // size of S + A
	tlsModule      // number of S's module
	tlsOffset      // S + A, in its block
	threadRelative // S + A, from the thread pointer
)

// relocationTypes follows the System V x86-64 ABI.
var relocationTypes = [...]struct {
	formula  formula
	size     uint8
	unsigned bool
}{
	elf.R_X86_64_NONE:       {formula: nothing},
	elf.R_X86_64_64:         {formula: symbolPlus, size: 8},
	elf.R_X86_64_PC32:       {formula: pcRelative, size: 4},
	elf.R_X86_64_COPY:       {formula: copied},
	elf.R_X86_64_GLOB_DAT:   {formula: symbolOnly, size: 8},
	elf.R_X86_64_JMP_SLOT:   {formula: symbolOnly, size: 8},
	elf.R_X86_64_RELATIVE:   {formula: baseRelative, size: 8},
	elf.R_X86_64_32:         {formula: symbolPlus, size: 4, unsigned: true},
	elf.R_X86_64_32S:        {formula: symbolPlus, size: 4},
	elf.R_X86_64_DTPMOD64:   {formula: tlsModule, size: 8},
	elf.R_X86_64_DTPOFF64:   {formula: tlsOffset, size: 8},
	elf.R_X86_64_TPOFF64:    {formula: threadRelative, size: 8},
	elf.R_X86_64_DTPOFF32:   {formula: tlsOffset, size: 4},
	elf.R_X86_64_TPOFF32:    {formula: threadRelative, size: 4},
	elf.R_X86_64_PC64:       {formula: pcRelative, size: 8},
	elf.R_X86_64_SIZE32:     {formula: symbolSize, size: 4, unsigned: true},
	elf.R_X86_64_SIZE64:     {formula: symbolSize, size: 8},
	elf.R_X86_64_IRELATIVE:  {formula: indirect, size: 8},
	elf.R_X86_64_RELATIVE64: {formula: baseRelative, size: 8},
}

type relocation struct {
	at, addend   uint64
	kind, symbol uint32
}

func decodeRelocation(row []byte) relocation {
	_ = row[relaSize-1]
	return relocation{at: le.Uint64(row), kind: le.Uint32(row[8:]), symbol: le.Uint32(row[12:]), addend: le.Uint64(row[16:])}
}

func (r relocation) String() string {
	return fmt.Sprintf("the relocation at %#x (%v)", r.at, elf.R_X86_64(r.kind))
}

func (f *File) readRelocations(d *dynamic) error {
	if d.value(elf.DT_RELSZ) != 0 || d.value(elf.DT_PLTREL) == uint64(elf.DT_REL) {
		return fmt.Errorf("its relocations are %v, which x86-64 does not use", elf.DT_REL)
	}
	for _, tags := range [][2]elf.DynTag{{elf.DT_RELA, elf.DT_RELASZ}, {elf.DT_JMPREL, elf.DT_PLTRELSZ}} {
		contents, err := d.locate("a relocation table", tags[0], d.value(tags[1]))
		if err != nil {
			return err
		}
		if contents.Size()%relaSize != 0 {
			return fmt.Errorf("%v is not a whole number of relocations", tags[1])
		}
		table, err := f.readPointers(contents)
		if err != nil {
			return err
		}
		if err := f.checkRelocations(table); err != nil {
			return err
		}
		f.relas = append(f.relas, table)
	}
	var err error
	if f.packed, err = d.table("the packed relocation table", tagRelr, d.value(tagRelrSize)); err != nil {
		return err
	}
	for at := range f.packedRelocations {
		if err := f.checkMapped("a packed relocation", Range{at, 8}); err != nil {
			return err
		}
	}
	return nil
}

// checkRelocations leaves Relocate nothing to doubt but the values.
func (f *File) checkRelocations(table []byte) error {
	var current Region
	for ; len(table) > 0; table = table[relaSize:] {
		r := decodeRelocation(table)
		if int(r.kind) >= len(relocationTypes) || relocationTypes[r.kind].formula == unsupported {
			return fmt.Errorf("%v is of a type that a title cannot have", r)
		}
		if int(r.symbol) >= len(f.symbols) {
			return fmt.Errorf("%v names symbol %d, but there are only %d", r, r.symbol, len(f.symbols))
		}
		size := uint64(relocationTypes[r.kind].size)
		switch s := &f.symbols[r.symbol]; relocationTypes[r.kind].formula {
		case nothing:
			continue
		case threadRelative:
			f.staticTLS = f.staticTLS || s.imported < 0
		case copied:
			size = s.Size
			if err := f.importOriginal(s); err != nil {
				return fmt.Errorf("%v %w", r, err)
			}
		}
		if !current.holds(r.at, size) {
			var ok bool
			if current, ok = f.segmentAt(r.at, size); !ok {
				return fmt.Errorf("%v lies outside the segments", r)
			}
		}
	}
	return nil
}

// packedRelocations yields the addresses that DT_RELR lists: an even word is an address, and an odd
// one a bitmap of the 63 words that come next.
func (f *File) packedRelocations(yield func(uint64) bool) {
	var next uint64
	for table := f.packed; len(table) >= 8; table = table[8:] {
		word := le.Uint64(table)
		first, bitmap := word, uint64(1)
		if word&1 != 0 {
			first, bitmap = next, word>>1
			next += 63 * 8
		} else {
			next = word + 8
		}
		for ; bitmap != 0; bitmap &= bitmap - 1 {
			if !yield(first + 8*uint64(bits.TrailingZeros64(bitmap))) {
				return
			}
		}
	}
}

// NeedsStaticTLS reports whether the file's code reaches its thread-locals at a fixed distance from
// the thread pointer, so that its [TLSPlace] must have an Offset.
func (f *File) NeedsStaticTLS() bool { return f.TLS.Size > 0 && (!f.Shared || f.staticTLS) }

// Relocate binds the imports and applies the relocations to an image that [File.Copy] filled. A
// file's references to its own exports stay within it. What it returns is empty for all but
// hand-made files.
func (f *File) Relocate(image []byte, link Linkage) ([]Deferred, error) {
	if err := f.checkImage(image); err != nil {
		return nil, err
	}
	imports := make([]Binding, len(f.Imports))
	for i, imported := range f.Imports {
		var err error
		if imports[i], err = link.Resolve(imported); err != nil {
			return nil, fileError(f.Path, err)
		}
	}
	for at := range f.packedRelocations {
		le.PutUint64(image[at:], le.Uint64(image[at:])+link.Base)
	}
	for _, pointers := range f.pointers {
		for _, p := range pointers {
			le.PutUint64(image[p.at:], link.Base+uint64(p.to))
		}
	}
	var deferred []Deferred
	for _, table := range f.relas {
		for ; len(table) > 0; table = table[relaSize:] {
			r := decodeRelocation(table)
			switch s := &f.symbols[r.symbol]; relocationTypes[r.kind].formula {
			case nothing:
			case baseRelative:
				le.PutUint64(image[r.at:], link.Base+r.addend)
			case copied:
				deferred = append(deferred, Deferred{To: link.Base + r.at, From: imports[s.original].Addr, Size: s.Size})
			case indirect:
				deferred = append(deferred, Deferred{To: link.Base + r.at, From: link.Base + r.addend, Call: true})
			default:
				if err := r.apply(image, link.Base, s.binding(link, imports)); err != nil {
					return nil, fileError(f.Path, err)
				}
			}
		}
	}
	return deferred, nil
}

// Rebind points the imports in changed, by their index in f.Imports, somewhere else in an image that
// is already relocated to base. Running code sees either the old address or the new.
func (f *File) Rebind(image []byte, base uint64, changed map[int]Binding) error {
	if err := f.checkImage(image); err != nil {
		return err
	}
	for _, table := range f.relas {
		for ; len(table) > 0; table = table[relaSize:] {
			r := decodeRelocation(table)
			imported := f.symbols[r.symbol].imported
			if imported < 0 || relocationTypes[r.kind].formula < symbolOnly {
				continue
			}
			if to, ok := changed[int(imported)]; ok {
				if err := r.apply(image, base, to); err != nil {
					return fileError(f.Path, err)
				}
			}
		}
	}
	return nil
}

func (s *symbol) binding(link Linkage, imports []Binding) Binding {
	if s.imported >= 0 {
		return imports[s.imported]
	}
	b := Binding{Addr: s.Addr, Size: s.Size, TLS: link.TLS}
	if s.imported == local && !s.tls {
		b.Addr += link.Base
	}
	return b
}

func (r relocation) apply(image []byte, base uint64, to Binding) error {
	kind, value := relocationTypes[r.kind], to.Addr+r.addend
	switch kind.formula {
	case symbolOnly:
		value = to.Addr
	case pcRelative:
		value -= base + r.at
	case symbolSize:
		value = to.Size + r.addend
	case tlsModule:
		value = to.TLS.Module
	case threadRelative:
		if to.TLS.Offset == 0 {
			return fmt.Errorf("%v needs a thread-local block at a fixed place, and its symbol has none", r)
		}
		value -= to.TLS.Offset
	}
	switch {
	case kind.size == 8:
		le.PutUint64(image[r.at:], value)
	case kind.unsigned && value>>32 == 0, !kind.unsigned && int64(value) == int64(int32(value)):
		le.PutUint32(image[r.at:], uint32(value))
	default:
		return fmt.Errorf("%v cannot hold %#x in 32 bits", r, value)
	}
	return nil
}
