package loader

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caliban-hle/caliban/loader/internal/sceelf"
)

const (
	dynSize  = 16
	relaSize = 24

	tagRelrSize elf.DynTag = 35
	tagRelr     elf.DynTag = 36
)

// fromPS4 maps the PS4 dialect's tags onto the PS5's.
var fromPS4 = func() map[elf.DynTag]elf.DynTag {
	tags := map[elf.DynTag]elf.DynTag{}
	for ps5, ps4 := range sceelf.PS4Tags {
		tags[ps4] = ps5
	}
	return tags
}()

// dynamic is the dynamic table, in the PS5's dialect whichever the file uses.
type dynamic struct {
	file       *File
	values     map[elf.DynTag][]uint64
	byOffset   map[elf.DynTag]bool // the value is an offset in linkTables, not an address
	linkTables *io.SectionReader
	strings    string

	modules, importLibs, exportLibs map[uint16]string
}

func (f *File) readDynamic(c *container) (*dynamic, error) {
	d := &dynamic{file: f, values: map[elf.DynTag][]uint64{}, byOffset: map[elf.DynTag]bool{}}
	table, err := d.find(c)
	if err != nil {
		return nil, err
	}
	for ; len(table) >= dynSize && le.Uint64(table) != uint64(elf.DT_NULL); table = table[dynSize:] {
		tag := elf.DynTag(le.Uint64(table))
		if ps5, ok := fromPS4[tag]; ok {
			tag = ps5
			d.byOffset[tag] = d.linkTables != nil
		}
		d.values[tag] = append(d.values[tag], le.Uint64(table[8:]))
	}
	for _, tag := range []elf.DynTag{elf.DT_SYMENT, elf.DT_RELAENT} {
		if size := d.value(tag); size != 0 && size != relaSize {
			return nil, fmt.Errorf("%v is %d, not %d", tag, size, relaSize)
		}
	}
	text, err := d.table("the string table", elf.DT_STRTAB, d.value(elf.DT_STRSZ))
	if err != nil {
		return nil, err
	}
	d.strings = string(text)
	if err := d.readNames(); err != nil {
		return nil, err
	}
	return d, d.readInitializers()
}

// find returns the dynamic table's bytes, or none if the file is linked statically.
func (d *dynamic) find(c *container) ([]byte, error) {
	indexOf := func(kind elf.ProgType) int {
		return slices.IndexFunc(c.programs, func(p elf.Prog64) bool { return elf.ProgType(p.Type) == kind })
	}
	index := indexOf(elf.PT_DYNAMIC)
	if index < 0 {
		return nil, nil
	}
	p := c.programs[index]
	if p.Filesz > maxDynamicTags*dynSize {
		return nil, fmt.Errorf("%d dynamic tags; the limit is %d", p.Filesz/dynSize, maxDynamicTags)
	}
	// The address comes first: real files have a file offset that points at something else.
	contents := d.file.storedAt(p.Vaddr, p.Filesz)
	if i := indexOf(sceelf.ProgLinkTables); i >= 0 {
		var err error
		if d.linkTables, err = c.contents(i); err != nil {
			return nil, err
		}
		if tables := c.programs[i]; (Range{tables.Off, tables.Filesz}).holds(p.Off, p.Filesz) {
			contents = io.NewSectionReader(d.linkTables, int64(p.Off-tables.Off), int64(p.Filesz))
		}
	}
	if contents == nil {
		return nil, fmt.Errorf("the dynamic table (%#x bytes at %#x) lies outside the segments", p.Filesz, p.Vaddr)
	}
	return readAll(contents)
}

func readAll(r *io.SectionReader) ([]byte, error) {
	data := make([]byte, r.Size())
	_, err := io.ReadFull(r, data)
	return data, err
}

// value returns a tag's value, or zero if it is absent.
func (d *dynamic) value(tag elf.DynTag) uint64 {
	if values := d.values[tag]; len(values) > 0 {
		return values[0]
	}
	return 0
}

// table reads the size bytes that a tag points at.
func (d *dynamic) table(what string, tag elf.DynTag, size uint64) ([]byte, error) {
	contents, err := d.locate(what, tag, size)
	if err != nil {
		return nil, err
	}
	return readAll(contents)
}

// locate is table without the reading.
func (d *dynamic) locate(what string, tag elf.DynTag, size uint64) (*io.SectionReader, error) {
	at := d.value(tag)
	switch {
	case size == 0:
		return io.NewSectionReader(nil, 0, 0), nil
	case size > maxTableSize:
		return nil, fmt.Errorf("%s has %d bytes; the limit is %d", what, size, maxTableSize)
	case d.values[tag] == nil:
		return nil, fmt.Errorf("%s has a size but no address", what)
	case !d.byOffset[tag]:
		if contents := d.file.storedAt(at, size); contents != nil {
			return contents, nil
		}
	case Range{Size: uint64(d.linkTables.Size())}.holds(at, size):
		return io.NewSectionReader(d.linkTables, int64(at), int64(size)), nil
	}
	return nil, fmt.Errorf("%s (%#x bytes at %#x) lies outside the segments", what, size, at)
}

func (d *dynamic) stringAt(offset uint32) (string, error) {
	if int(offset) < len(d.strings) {
		if text, _, ok := strings.Cut(d.strings[offset:], "\x00"); ok {
			return text, nil
		}
	}
	return "", fmt.Errorf("the name at offset %d lies outside the string table", offset)
}

// names returns the names in a tag's records, and notes each under its id. They reach logs and
// reports, so they must be printable.
func (d *dynamic) names(tag elf.DynTag, byID map[uint16]string) ([]string, error) {
	var names []string
	for _, record := range d.values[tag] {
		name, err := d.stringAt(uint32(record))
		switch {
		case err != nil:
			return nil, err
		case len(name) > maxNameLength:
			return nil, fmt.Errorf("a module or library name of %d bytes; the limit is %d", len(name), maxNameLength)
		case !printable(name):
			return nil, fmt.Errorf("the module or library name %q is not printable", name)
		}
		name = strings.Clone(name) // let the string table go
		names = append(names, name)
		if byID != nil {
			byID[uint16(record>>48)] = name
		}
	}
	return names, nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func (d *dynamic) readNames() error {
	f := d.file
	d.modules, d.importLibs, d.exportLibs = map[uint16]string{}, map[uint16]string{}, map[uint16]string{}
	var own, imported []string
	for _, list := range []struct {
		tag  elf.DynTag
		into *[]string
		byID map[uint16]string
	}{
		{elf.DT_NEEDED, &f.NeededFiles, nil},
		{sceelf.TagModule, &own, d.modules},
		{sceelf.TagNeededModule, &f.NeededModules, d.modules},
		{sceelf.TagExportLib, &f.Libraries, d.exportLibs},
		{sceelf.TagImportLib, &imported, d.importLibs},
	} {
		var err error
		if *list.into, err = d.names(list.tag, list.byID); err != nil {
			return err
		}
	}
	if len(own) > 0 && own[0] != "" {
		f.Name = own[0]
	}
	return nil
}

func (d *dynamic) readInitializers() error {
	f := d.file
	f.Init, f.Fini = d.value(elf.DT_INIT), d.value(elf.DT_FINI)
	for _, tag := range []elf.DynTag{elf.DT_INIT, elf.DT_FINI} {
		if d.value(tag) == 0 {
			continue
		}
		if err := f.checkCode(tag.String(), d.value(tag)); err != nil {
			return err
		}
	}
	for _, array := range []struct {
		into     *Range
		at, size elf.DynTag
	}{
		{&f.PreinitArray, elf.DT_PREINIT_ARRAY, elf.DT_PREINIT_ARRAYSZ},
		{&f.InitArray, elf.DT_INIT_ARRAY, elf.DT_INIT_ARRAYSZ},
		{&f.FiniArray, elf.DT_FINI_ARRAY, elf.DT_FINI_ARRAYSZ},
	} {
		r := Range{d.value(array.at), d.value(array.size)}
		if r.Size%8 != 0 {
			return errors.New(array.size.String() + " is not a whole number of pointers")
		}
		if err := f.checkMapped(array.at.String(), r); err != nil {
			return err
		}
		if r.Size > 0 {
			*array.into = r
		}
	}
	return nil
}
