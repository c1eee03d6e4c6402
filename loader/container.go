package loader

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/caliban-hle/caliban/loader/internal/sceelf"
)

var le = binary.LittleEndian

// foreign names the files that people mistake for an executable, by their first bytes.
var foreign = map[string]string{
	"\x7fCNT":     "a package, which is encrypted, and Caliban does not decrypt or unpack",
	"\x7fFIH":     "a package, which is encrypted, and Caliban does not decrypt or unpack",
	"SCE\x00":     "a PS3 or PS Vita executable, not a PS5 one",
	"MZ":          "a Windows program, not a PS5 executable",
	"PK\x03\x04":  "a zip archive, not a PS5 executable: unpack it first",
	"Rar!":        "a RAR archive, not a PS5 executable: unpack it first",
	"7z\xbc\xaf":  "a 7z archive, not a PS5 executable: unpack it first",
	"version htt": "a Git LFS pointer, not a PS5 executable",
}

// A container is the outer layer of a file: the ELF's headers, and where each segment's bytes are.
type container struct {
	source   *io.SectionReader
	wrapped  bool // in a SELF
	header   elf.Header64
	programs []elf.Prog64
	entries  map[int]sceelf.SelfEntry // by program header
	inflated uint64
}

func openContainer(source *io.SectionReader) (*container, error) {
	c := &container{source: source}
	var start [16]byte
	n, err := source.ReadAt(start[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch magic := string(start[:4]); {
	case n == 0:
		return nil, errors.New("the file is empty")
	case magic == elf.ELFMAG:
		return c, c.readELF(0)
	case magic == sceelf.MagicPS5 || magic == sceelf.MagicPS4:
		return c, c.readSELF()
	}
	for magic, what := range foreign {
		if strings.HasPrefix(string(start[:n]), magic) {
			return nil, fmt.Errorf("this is %s", what)
		}
	}
	return nil, fmt.Errorf("not an ELF or SELF file: it starts with % x", start[:min(n, 4)])
}

// section returns a part of the file, which must be all there.
func (c *container) section(what string, offset, size uint64) (*io.SectionReader, error) {
	if !(Range{Size: uint64(c.source.Size())}).holds(offset, size) {
		return nil, fmt.Errorf("truncated: %s needs %d bytes at offset %d, but the file has only %d",
			what, size, offset, c.source.Size())
	}
	return io.NewSectionReader(c.source, int64(offset), int64(size)), nil
}

func (c *container) decode(what string, offset uint64, into any) error {
	part, err := c.section(what, offset, uint64(binary.Size(into)))
	if err != nil {
		return err
	}
	return binary.Read(part, le, into)
}

func (c *container) readSELF() error {
	var header sceelf.SelfHeader
	if err := c.decode("the SELF header", 0, &header); err != nil {
		return err
	}
	if header.Entries > 2*maxHeaders {
		return fmt.Errorf("%d SELF entries; the limit is %d", header.Entries, 2*maxHeaders)
	}
	entries := make([]sceelf.SelfEntry, header.Entries)
	tableAt := uint64(binary.Size(header))
	if err := c.decode("the SELF entry table", tableAt, entries); err != nil {
		return err
	}
	c.wrapped, c.entries = true, map[int]sceelf.SelfEntry{}
	for i, entry := range entries {
		if entry.Flags&sceelf.EntryEncrypted != 0 {
			return ErrEncrypted
		}
		if _, err := c.section(fmt.Sprintf("SELF entry %d", i), entry.Offset, entry.StoredSize); err != nil {
			return err
		}
		if entry.Flags&sceelf.EntryData == 0 {
			continue
		}
		if _, twice := c.entries[entry.Index()]; twice {
			return fmt.Errorf("two SELF entries hold segment %d", entry.Index())
		}
		c.entries[entry.Index()] = entry
	}
	return c.readELF(tableAt + uint64(binary.Size(entries)))
}

func (c *container) readELF(offset uint64) error {
	h := &c.header
	if err := c.decode("the ELF header", offset, h); err != nil {
		return err
	}
	switch kind := elf.Type(h.Type); {
	case string(h.Ident[:4]) != elf.ELFMAG:
		return errors.New("no ELF header follows the SELF entry table")
	case elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return errors.New("not a PS5 executable: the ELF is not 64-bit little-endian")
	case elf.Machine(h.Machine) != elf.EM_X86_64:
		return fmt.Errorf("not a PS5 executable: it is for %v, not x86-64", elf.Machine(h.Machine))
	case kind != sceelf.TypeExecutable && kind != sceelf.TypePRX:
		return fmt.Errorf("not a PS5 title's executable or PRX: its ELF type is %#x, not %#x or %#x "+
			"(is it a Linux program or a payload?)", h.Type, uint16(sceelf.TypeExecutable), uint16(sceelf.TypePRX))
	case int(h.Phentsize) != binary.Size(elf.Prog64{}):
		return fmt.Errorf("program headers of %d bytes, not %d", h.Phentsize, binary.Size(elf.Prog64{}))
	case h.Phnum > maxHeaders:
		return fmt.Errorf("%d program headers; the limit is %d", h.Phnum, maxHeaders)
	}
	c.programs = make([]elf.Prog64, h.Phnum)
	return c.decode("the program header table", offset+min(h.Phoff, 1<<62), c.programs)
}

// contents returns the bytes that the file holds for a program header.
func (c *container) contents(index int) (*io.SectionReader, error) {
	p, what := c.programs[index], fmt.Sprintf("segment %d", index)
	if p.Filesz == 0 {
		return io.NewSectionReader(c.source, 0, 0), nil
	}
	if !c.wrapped {
		return c.section(what, p.Off, p.Filesz)
	}
	entry, ok := c.entries[index]
	if !ok {
		return nil, fmt.Errorf("%s has no SELF entry", what)
	}
	deflated, size := entry.Flags&sceelf.EntryDeflated != 0, entry.StoredSize
	if deflated {
		size = entry.PlainSize
	}
	if size < p.Filesz {
		return nil, fmt.Errorf("%s has %d bytes, but its SELF entry holds only %d", what, p.Filesz, size)
	}
	if !deflated {
		return c.section(what, entry.Offset, p.Filesz)
	}
	if p.Filesz > maxInflatedSize-c.inflated {
		return nil, fmt.Errorf("%s inflates to %d bytes; the limit is %d in all", what, p.Filesz, maxInflatedSize)
	}
	c.inflated += p.Filesz
	plain, err := inflate(io.NewSectionReader(c.source, int64(entry.Offset), int64(entry.StoredSize)), int64(size))
	if err != nil {
		return nil, fmt.Errorf("%s does not inflate: %w", what, err)
	}
	return io.NewSectionReader(bytes.NewReader(plain), 0, int64(p.Filesz)), nil
}

// inflate reads a zlib stream, or a bare deflate one. Its buffer grows with the output, so a false
// size costs nothing.
func inflate(stored io.Reader, size int64) ([]byte, error) {
	in := bufio.NewReader(stored)
	var stream io.Reader = flate.NewReader(in)
	if head, _ := in.Peek(2); len(head) == 2 && head[0]&0xf == 8 && binary.BigEndian.Uint16(head)%31 == 0 {
		var err error
		if stream, err = zlib.NewReader(in); err != nil {
			return nil, err
		}
	}
	plain, err := io.ReadAll(io.LimitReader(stream, min(size, maxInflatedSize)+1))
	if err == nil && int64(len(plain)) != size {
		err = fmt.Errorf("it does not give the %d bytes that its entry promises", size)
	}
	return plain, err
}
