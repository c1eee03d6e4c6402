package guest

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
)

const (
	pageSize = 0x4000

	typeExecutable = 0xfe10
	typePRX        = 0xfe18

	progLinkTables   elf.ProgType = 0x61000000
	progProcessParam elf.ProgType = 0x61000001
	progModuleParam  elf.ProgType = 0x61000002
	progRelro        elf.ProgType = 0x61000010
)

func alignUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

func pad(data []byte, to uint64) []byte {
	size := uint64(len(data))
	return append(data, make([]byte, alignUp(size, to)-size)...)
}

// A segment is a program header, with its bytes unless it only points into another's.
type segment struct {
	elf.Prog64
	data []byte
}

// header describes a span that lies in the plain ELF one page after its address.
func header(kind elf.ProgType, flags elf.ProgFlag, addr, stored, size, align uint64) segment {
	return segment{Prog64: elf.Prog64{
		Type: uint32(kind), Flags: uint32(flags), Off: pageSize + addr,
		Vaddr: addr, Paddr: addr, Filesz: stored, Memsz: size, Align: align,
	}}
}

// segments returns the program headers in the order that the community's linkers write them.
func (o *object) segments(providers map[string]string) ([]segment, error) {
	var loads, views []segment
	for _, p := range o.elf.Progs {
		switch p.Type {
		case elf.PT_LOAD:
			s := header(p.Type, p.Flags, p.Vaddr, p.Filesz, p.Memsz, pageSize)
			s.data = o.raw[p.Off:][:p.Filesz]
			loads = append(loads, s)
		case elf.PT_TLS, elf.PT_GNU_EH_FRAME:
			views = append(views, header(p.Type, elf.PF_R, p.Vaddr, p.Filesz, p.Memsz, max(p.Align, 1)))
		}
	}
	if len(loads) != 5 {
		return nil, errors.New("lld did not follow the kit's linker script")
	}
	code, constants, relro, data := loads[0], loads[1], loads[2], loads[3]
	segments := []segment{code, constants, relro}

	// The tables start inside the data's last page, or in the PS4's dialect have no address at all.
	end := alignUp(data.Vaddr+data.Memsz, 16)
	base, kind := end, elf.PT_LOAD
	if o.PS4Dialect {
		base, kind = 0, progLinkTables
		segments[2].Type, segments[2].Flags = uint32(progRelro), uint32(elf.PF_R)
	} else {
		segments = append(segments, header(elf.PT_GNU_RELRO, elf.PF_R, relro.Vaddr, relro.Filesz, alignUp(relro.Memsz, pageSize), 1))
	}
	segments = append(segments, data)
	if at, param := o.section(".sce_param"); len(param) > 0 {
		kind := progProcessParam
		if o.prx {
			kind = progModuleParam
		}
		segments = append(segments, header(kind, elf.PF_R, at, uint64(len(param)), uint64(len(param)), 8))
	}
	block, start, err := o.linkTables(base, providers)
	size := uint64(len(block))
	dynamic := header(elf.PT_DYNAMIC, elf.PF_R|elf.PF_W, end+start, size-start, size-start, 8)
	tables := header(kind, 0, end, size, size, pageSize)
	tables.data = block
	if o.PS4Dialect {
		dynamic.Vaddr, dynamic.Paddr = 0, 0
		tables.Vaddr, tables.Paddr, tables.Memsz = 0, 0, 0
	}
	return slices.Concat(segments, []segment{dynamic}, views, []segment{tables}), err
}

func (o *object) pack(providers map[string]string) ([]byte, error) {
	segments, err := o.segments(providers)
	if err != nil {
		return nil, err
	}
	size := binary.Size(elf.Header64{})
	h := elf.Header64{
		Type: typeExecutable, Machine: uint16(elf.EM_X86_64), Version: 1, Entry: o.elf.Entry, Phoff: uint64(size),
		Ehsize: uint16(size), Phentsize: uint16(binary.Size(elf.Prog64{})), Phnum: uint16(len(segments)),
	}
	copy(h.Ident[:], elf.ELFMAG+"\x02\x01\x01\x09\x02") // 64-bit, little-endian, FreeBSD, ABI version 2
	if o.prx {
		h.Type = typePRX
	}
	file := encode(nil, h)
	for _, s := range segments {
		file = encode(file, s.Prog64)
	}
	if !o.PlainELF {
		return o.wrap(file, segments)
	}
	for _, s := range segments {
		if s.data != nil {
			file = append(pad(file, s.Off), s.data...)
		}
	}
	return file, nil
}

// wrap makes a plaintext SELF. Each stored segment has two entries: its digests, then its bytes.
func (o *object) wrap(elfHeaders []byte, segments []segment) ([]byte, error) {
	const (
		digestFlags, dataFlags, deflatedFlag = 0x10004, 0x2804, 0x8
		fixedSize, entrySize                 = 0x20, 0x20
		authoritySize, metadataSize          = 0x70, 0x610
	)
	var entries [][4]uint64
	body := make([]byte, metadataSize)
	store := func(flags uint64, index int, data []byte, plainSize int) {
		entries = append(entries, [4]uint64{uint64(index)<<20 | flags, uint64(len(body)), uint64(len(data)), uint64(plainSize)})
		body = pad(append(body, data...), 16)
	}
	for i, s := range segments {
		if s.data == nil {
			continue
		}
		var digests []byte
		for page := range slices.Chunk(s.data, pageSize) {
			digest := sha256.Sum256(page)
			digests = append(digests, digest[:]...)
		}
		store(digestFlags, len(entries)+1, digests, len(digests))
		if !o.Deflate {
			store(dataFlags, i, s.data, len(s.data))
			continue
		}
		var deflated bytes.Buffer
		w := zlib.NewWriter(&deflated)
		_, err := w.Write(s.data)
		if err := errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		store(dataFlags|deflatedFlag, i, deflated.Bytes(), len(s.data))
	}
	headerSize := alignUp(uint64(fixedSize+entrySize*len(entries)+len(elfHeaders)), 16) + authoritySize
	for i := range entries {
		entries[i][1] += headerSize
	}
	magic := "\x54\x14\xf5\xee"
	if o.PS4Magic {
		magic = "\x4f\x15\x3d\x1d"
	}
	file := encode([]byte(magic+"\x00\x01\x01\x12"), []uint16{0x101, 0, uint16(headerSize), metadataSize})
	file = encode(file, headerSize+uint64(len(body)))
	file = encode(file, []uint16{uint16(len(entries)), 0x22, 0, 0})
	file = pad(append(encode(file, entries), elfHeaders...), 16)
	file = encode(file, []uint64{0x3100000000000002, 1}) // the authority id and type of homebrew
	return append(pad(file, headerSize), body...), nil
}
