package loader

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader/internal/sceelf"
)

// A symbol is what relocations need from a row of the symbol table.
type symbol struct {
	Range
	imported int32 // index in Imports, or local or absolute
	exported int32 // index in Exports, or local
	original int32 // for the target of a copy relocation, the index in Imports of what it copies
	tls      bool
}

const (
	local    = -1
	absolute = -2
)

var kinds = map[elf.SymType]Kind{elf.STT_FUNC: Function, elf.STT_OBJECT: Object, elf.STT_TLS: ThreadLocal}

func (f *File) readSymbols(d *dynamic) error {
	size, err := d.symbolTableSize()
	if err != nil {
		return err
	}
	if size/elf.Sym64Size > maxSymbols {
		return fmt.Errorf("%d symbols; the limit is %d", size/elf.Sym64Size, maxSymbols)
	}
	table, err := d.table("the symbol table", elf.DT_SYMTAB, size)
	if err != nil {
		return err
	}
	f.symbols = make([]symbol, max(1, len(table)/elf.Sym64Size))
	f.symbols[0] = symbol{imported: absolute, exported: local, original: local}
	// Names may share their tails, but a table of one huge name must not take quadratic time.
	budget := 16*len(d.strings) + 256*len(f.symbols)
	for i := 1; i < len(f.symbols); i++ {
		row := table[i*elf.Sym64Size:]
		name, err := d.stringAt(le.Uint32(row))
		if budget -= len(name); budget < 0 {
			return errors.New("the symbols' names are far longer than the string table")
		}
		if err == nil {
			err = f.readSymbol(d, &f.symbols[i], name, row)
		}
		if err != nil {
			return fmt.Errorf("symbol %d: %w", i, err)
		}
	}
	return nil
}

// symbolTableSize falls back on the hash table's chain count, as ordinary ELF files need.
func (d *dynamic) symbolTableSize() (uint64, error) {
	if d.values[sceelf.TagSymtabSize] != nil || d.values[elf.DT_HASH] == nil {
		return d.value(sceelf.TagSymtabSize), nil
	}
	head, err := d.table("the hash table", elf.DT_HASH, 8)
	if err != nil {
		return 0, err
	}
	return uint64(le.Uint32(head[4:])) * elf.Sym64Size, nil
}

func (f *File) readSymbol(d *dynamic, s *symbol, name string, row []byte) error {
	bind, kind, section := elf.ST_BIND(row[4]), kinds[elf.ST_TYPE(row[4])], elf.SectionIndex(le.Uint16(row[6:]))
	*s = symbol{Range{le.Uint64(row[8:]), le.Uint64(row[16:])}, local, local, local, kind == ThreadLocal}
	// Some linkers leave a definition's section at zero, so its value counts as well.
	defined := section != elf.SHN_UNDEF || s.Addr != 0
	if section == elf.SHN_ABS && !s.tls && s.Addr == 0 {
		s.imported = absolute
	}
	if name == "" || bind == elf.STB_LOCAL && defined || s.imported == absolute {
		return nil
	}
	named, err := d.parseName(name, defined)
	if err != nil {
		return err
	}
	named.Kind, named.Weak = kind, bind == elf.STB_WEAK
	switch {
	case !defined:
		s.imported = int32(len(f.Imports))
		f.Imports = append(f.Imports, Import{named})
	case s.tls && s.Addr > f.TLS.Size, !s.tls && s.Addr > f.Size:
		return fmt.Errorf("the export %v, at %#x, lies outside the image", named.NID, s.Addr)
	default:
		s.exported = int32(len(f.Exports))
		f.Exports = append(f.Exports, Export{named, s.Range})
	}
	return nil
}

// importOriginal makes sure that there is an import for what a copy relocation copies.
func (f *File) importOriginal(s *symbol) error {
	switch {
	case s.original >= 0:
	case s.imported >= 0:
		s.original = s.imported
	case s.exported >= 0:
		s.original = int32(len(f.Imports))
		f.Imports = append(f.Imports, Import{f.Exports[s.exported].Symbol})
	default:
		return errors.New("copies a symbol that has no name")
	}
	return nil
}

// parseName reads "NID#library#module". Any other name is plain text, to be hashed.
func (d *dynamic) parseName(name string, defined bool) (Symbol, error) {
	text, ids, encoded := strings.Cut(name, "#")
	if !encoded {
		return Symbol{NID: nid.Of(name)}, nil
	}
	libraryText, moduleText, _ := strings.Cut(ids, "#")
	id, err := nid.Parse(text)
	library, libraryOK := parseID(libraryText)
	module, moduleOK := parseID(moduleText)
	if err != nil || !libraryOK || !moduleOK {
		return Symbol{}, fmt.Errorf("the name %.40q is not of the form NID#library#module", name)
	}
	first, second := d.importLibs, d.exportLibs
	if defined {
		first, second = second, first
	}
	s := Symbol{NID: id, Library: first[library], Module: d.modules[module]}
	if s.Library == "" {
		s.Library = second[library]
	}
	return s, nil
}

func parseID(text string) (uint16, bool) {
	id := 0
	for _, c := range []byte(text) {
		digit := strings.IndexByte(nid.Digits, c)
		if id = id<<6 | digit; digit < 0 || id > 0xffff {
			return 0, false
		}
	}
	return uint16(id), text != ""
}

// constantSteps are the instructions that compilers use in a function that only returns a constant,
// with the size of each one's immediate.
var constantSteps = []struct {
	start     string
	immediate int
}{
	{"\xf3\x0f\x1e\xfa", 0},          // endbr64
	{"\x55", 0},                      // push rbp
	{"\x48\x89\xe5", 0},              // mov rbp, rsp
	{"\x5d", 0},                      // pop rbp
	{"\x90", 0},                      // nop
	{"\x31\xc0", 0}, {"\x33\xc0", 0}, // xor eax, eax
	{"\x48\x31\xc0", 0}, {"\x48\x33\xc0", 0}, // xor rax, rax
	{"\x31\xd2", 0},                              // xor edx, edx
	{"\x0f\x57\xc0", 0}, {"\xc5\xf8\x57\xc0", 0}, // xorps xmm0, xmm0
	{"\xb0", 1}, {"\xb8", 4}, {"\x48\xc7\xc0", 4}, {"\x48\xb8", 8}, // mov al, eax or rax
	{"\x83\xc8\xff", 0}, {"\x48\x83\xc8\xff", 0}, // or eax or rax, -1
}

// ReturnsConstant reports whether an export is a function that does nothing but return, with or
// without a constant. Homebrew ships whole libraries of these.
func (f *File) ReturnsConstant(e Export) bool {
	if e.Kind == Object || e.Kind == ThreadLocal {
		return false
	}
	var buffer [32]byte
	var code []byte
	for _, s := range f.loads {
		if s.Prot&ProtExec != 0 && s.stored().holds(e.Addr, 1) {
			n, err := s.contents.ReadAt(buffer[:], int64(e.Addr-s.Addr))
			if err == nil || errors.Is(err, io.EOF) {
				code = buffer[:n]
			}
		}
	}
next:
	for len(code) > 0 && code[0] != 0xc3 {
		for _, step := range constantSteps {
			if size := len(step.start) + step.immediate; size <= len(code) && bytes.HasPrefix(code, []byte(step.start)) {
				code = code[size:]
				continue next
			}
		}
		return false
	}
	return len(code) > 0
}
