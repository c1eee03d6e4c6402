package loader_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/loader"
)

var le = binary.LittleEndian

func encode(values ...any) []byte {
	var data []byte
	for _, value := range values {
		var err error
		if data, err = binary.Append(data, le, value); err != nil {
			panic(err)
		}
	}
	return data
}

// A synthetic file is a plain ELF whose file offsets are its addresses, for what no linker writes.
type synthetic struct {
	header   elf.Header64
	programs []elf.Prog64 // code and data; those of the link tables are added last
	tags     []elf.Dyn64  // these override those of the tables

	code, data  []byte
	strings     []byte
	symbols     []elf.Sym64
	relocations []elf.Rela64
}

const codeAt = 0x4000

func newSynthetic(code, data []byte) *synthetic {
	s := &synthetic{code: code, data: data, strings: []byte{0}, symbols: make([]elf.Sym64, 1)}
	s.header = elf.Header64{Type: 0xfe10, Machine: 62, Entry: codeAt, Phoff: 64, Phentsize: 56}
	copy(s.header.Ident[:], "\x7fELF\x02\x01\x01\x09\x02")
	s.programs = []elf.Prog64{
		program(elf.PT_LOAD, elf.PF_X, codeAt, len(code)),
		program(elf.PT_LOAD, elf.PF_R|elf.PF_W, s.dataAt(), len(data)),
	}
	s.tag(0x61000049, 1<<32|s.intern("libSceThing"))
	s.tag(0x61000045, 1<<48|s.intern("libSceThingModule"))
	return s
}

func small() *synthetic { return newSynthetic([]byte{0xc3}, make([]byte, 0x400)) }

func program(kind elf.ProgType, flags elf.ProgFlag, at uint64, size int) elf.Prog64 {
	return elf.Prog64{Type: uint32(kind), Flags: uint32(flags), Off: at, Vaddr: at, Filesz: uint64(size), Memsz: uint64(size)}
}

func (s *synthetic) dataAt() uint64 { return codeAt + uint64(len(s.code)+0x3fff)&^0x3fff }

func (s *synthetic) tag(tag elf.DynTag, value uint64) {
	s.tags = append(s.tags, elf.Dyn64{Tag: int64(tag), Val: value})
}

func (s *synthetic) intern(text string) uint64 {
	s.strings = append(append(s.strings, text...), 0)
	return uint64(len(s.strings) - len(text) - 1)
}

// symbol adds a symbol, which is an import if its value is zero.
func (s *synthetic) symbol(name string, kind elf.SymType, value, size uint64) uint32 {
	s.symbols = append(s.symbols, elf.Sym64{
		Name: uint32(s.intern(name)), Info: elf.ST_INFO(elf.STB_GLOBAL, kind), Shndx: uint16(min(value, 1)), Value: value, Size: size,
	})
	return uint32(len(s.symbols) - 1)
}

func (s *synthetic) relocate(at uint64, kind elf.R_X86_64, symbol uint32, addend int64) {
	s.relocations = append(s.relocations, elf.Rela64{Off: at, Info: elf.R_INFO(symbol, uint32(kind)), Addend: addend})
}

func (s *synthetic) bytes() []byte {
	file := make([]byte, s.dataAt())
	copy(file[codeAt:], s.code)
	file = append(file, s.data...)
	tablesAt, tags := len(file), slices.Clone(s.tags)
	for _, table := range []struct {
		at, size elf.DynTag
		data     []byte
	}{{elf.DT_STRTAB, elf.DT_STRSZ, s.strings}, {elf.DT_SYMTAB, 0x6100003f, encode(s.symbols)}, {elf.DT_RELA, elf.DT_RELASZ, encode(s.relocations)}} {
		tags = append(tags, elf.Dyn64{Tag: int64(table.at), Val: uint64(len(file))}, elf.Dyn64{Tag: int64(table.size), Val: uint64(len(table.data))})
		file = append(file, table.data...)
	}
	dynamicAt := len(file)
	file = append(file, encode(tags, elf.Dyn64{})...)
	programs := append(slices.Clone(s.programs),
		program(elf.PT_LOAD, 0, uint64(tablesAt), len(file)-tablesAt),
		program(elf.PT_DYNAMIC, elf.PF_R, uint64(dynamicAt), len(file)-dynamicAt))
	header := s.header
	header.Phnum += uint16(len(programs))
	copy(file, encode(header, programs))
	return file
}

func parse(file []byte) (*loader.File, error) {
	return loader.NewFile("eboot.bin", bytes.NewReader(file), int64(len(file)))
}

func (s *synthetic) open(t testing.TB) *loader.File {
	t.Helper()
	f, err := parse(s.bytes())
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func openTitle(t testing.TB, path string) *loader.Title {
	t.Helper()
	title, err := loader.OpenTitle(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { title.Close() })
	return title
}

func imageOf(t testing.TB, f *loader.File) []byte {
	t.Helper()
	image := make([]byte, f.Size)
	if err := f.Copy(image); err != nil {
		t.Fatal(err)
	}
	return image
}

// bindAll resolves every import to the same thing.
func bindAll(to loader.Binding) func(loader.Import) (loader.Binding, error) {
	return func(loader.Import) (loader.Binding, error) { return to, nil }
}
