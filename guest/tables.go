package guest

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/caliban-hle/caliban/framework/nid"
)

// A tag is a dynamic tag as the PS5 and the PS4 spell it. The packer shares no constant with the
// loader, so that the two check each other.
type tag struct{ ps5, ps4 elf.DynTag }

func same(t elf.DynTag) tag { return tag{t, t} }

var (
	tagFileName     = tag{0x61000041, 0x61000009}
	tagModule       = tag{0x61000043, 0x6100000d}
	tagNeededModule = tag{0x61000045, 0x6100000f}
	tagExportLib    = tag{0x61000047, 0x61000013}
	tagImportLib    = tag{0x61000049, 0x61000015}
	tagModuleAttr   = same(0x61000011)
	tagExportAttr   = same(0x61000017)
	tagImportAttr   = same(0x61000019)
)

// linkTables builds the strings, symbols, relocations, hash and dynamic table.
type linkTables struct {
	ps4              bool
	strings, dynamic []byte
	libraries        []string // by id; the imported ones, then the exported
	imported         int
}

func (t *linkTables) add(which tag, value uint64) {
	number := which.ps5
	if t.ps4 {
		number = which.ps4
	}
	t.dynamic = encode(t.dynamic, elf.Dyn64{Tag: int64(number), Val: value})
}

func (t *linkTables) intern(text string) uint64 {
	offset := len(t.strings)
	t.strings = append(append(t.strings, text...), 0)
	return uint64(offset)
}

func (t *linkTables) record(which tag, id int, version uint64, name string) {
	t.add(which, uint64(id)<<48|version<<32|t.intern(name))
}

// encode appends a value of fixed size, which cannot fail.
func encode(to []byte, value any) []byte {
	to, err := binary.Append(to, binary.LittleEndian, value)
	if err != nil {
		panic(err)
	}
	return to
}

func spellID(id int) string {
	if id < len(nid.Digits) {
		return nid.Digits[id : id+1]
	}
	return spellID(id/len(nid.Digits)) + spellID(id%len(nid.Digits))
}

// symbolTable renames the symbols to NID#library#module, keeping their order for the relocations.
// Each imported library gets a module of the same name.
func (t *linkTables) symbolTable(o *object, providers map[string]string) ([]byte, error) {
	rows := make([]elf.Sym64, 1+len(o.symbols))
	for _, exports := range []bool{false, true} {
		first := len(t.libraries)
		t.imported = first
		for i, s := range o.symbols {
			if defined(s) != exports {
				continue
			}
			id, name, err := o.identify(s, providers)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(t.libraries[first:], name) {
				t.libraries = append(t.libraries, name)
			}
			library, module := first+slices.Index(t.libraries[first:], name), 0
			if !exports {
				module = library + 1
			}
			if !exports && elf.ST_TYPE(s.Info) == elf.STT_NOTYPE { // as the community's linkers do
				s.Info = elf.ST_INFO(elf.ST_BIND(s.Info), elf.STT_FUNC)
			}
			text := id.String() + "#" + spellID(library) + "#" + spellID(module)
			rows[i+1] = elf.Sym64{Name: uint32(t.intern(text)), Info: s.Info, Shndx: uint16(s.Section), Value: s.Value, Size: s.Size}
		}
	}
	return encode(nil, rows), nil
}

func (t *linkTables) addRecords(name string) {
	for id, library := range t.libraries {
		if id >= t.imported {
			t.record(tagExportLib, id, 1, library)
			t.add(tagExportAttr, uint64(id)<<48|1)
			continue
		}
		t.add(same(elf.DT_NEEDED), t.intern(library+".prx"))
		t.record(tagNeededModule, id+1, 0x101, library)
		t.record(tagImportLib, id, 1, library)
		t.add(tagImportAttr, uint64(id)<<48|9)
	}
	t.record(tagModule, 0, 0x101, name)
	t.add(tagModuleAttr, 0)
	t.add(tagFileName, t.intern(name))
}

// hashTable returns a valid table of one bucket.
func hashTable(symbols int) []byte {
	words := []uint32{1, uint32(symbols), uint32(symbols - 1), 0}
	for i := range symbols - 1 {
		words = append(words, uint32(i))
	}
	return encode(nil, words)
}

// linkTables returns the tables as one block for the address base, and where in it the dynamic
// table starts.
func (o *object) linkTables(base uint64, providers map[string]string) (block []byte, dynamic uint64, err error) {
	t := &linkTables{ps4: o.PS4Dialect, strings: []byte{0}}
	symbols, err := t.symbolTable(o, providers)
	if err != nil {
		return nil, 0, err
	}
	t.addRecords(o.Name)
	_, slots := o.section(".rela.plt")
	_, relocations := o.section(".rela.dyn")
	for _, table := range []struct {
		at, size tag
		data     []byte
	}{
		{tag{elf.DT_STRTAB, 0x61000035}, tag{elf.DT_STRSZ, 0x61000037}, t.strings},
		{tag{elf.DT_SYMTAB, 0x61000039}, same(0x6100003f), symbols},
		{tag{elf.DT_JMPREL, 0x61000029}, tag{elf.DT_PLTRELSZ, 0x6100002d}, slots},
		{tag{elf.DT_RELA, 0x6100002f}, tag{elf.DT_RELASZ, 0x61000031}, relocations},
		{tag{elf.DT_HASH, 0x61000025}, same(0x6100003d), hashTable(1 + len(o.symbols))},
	} {
		t.add(table.at, base+uint64(len(block)))
		t.add(table.size, uint64(len(table.data)))
		block = pad(append(block, table.data...), 8)
	}
	got, _ := o.section(".got")
	t.add(tag{elf.DT_PLTGOT, 0x61000027}, got)
	t.add(tag{elf.DT_PLTREL, 0x6100002b}, uint64(elf.DT_RELA))
	t.add(tag{elf.DT_RELAENT, 0x61000033}, uint64(binary.Size(elf.Rela64{})))
	t.add(tag{elf.DT_SYMENT, 0x6100003b}, elf.Sym64Size)
	t.add(same(elf.DT_INIT), o.private["_init"])
	t.add(same(elf.DT_FINI), o.private["_fini"])
	at, array := o.section(".init_array")
	t.add(same(elf.DT_INIT_ARRAY), at)
	t.add(same(elf.DT_INIT_ARRAYSZ), uint64(len(array)))
	at, array = o.section(".fini_array")
	t.add(same(elf.DT_FINI_ARRAY), at)
	t.add(same(elf.DT_FINI_ARRAYSZ), uint64(len(array)))
	t.add(same(elf.DT_NULL), 0)
	return append(block, t.dynamic...), uint64(len(block)), nil
}
