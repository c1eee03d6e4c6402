package loader

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/caliban-hle/caliban/loader/internal/sceelf"
)

// A segment is a loadable program header. One with no permissions holds only link tables, and is
// never mapped.
type segment struct {
	Region
	contents *io.SectionReader
}

// stored returns the part of the segment that the file holds; the rest is zero.
func (s *segment) stored() Range { return Range{s.Addr, uint64(s.contents.Size())} }

func protOf(flags elf.ProgFlag) (prot Prot) {
	for flag, p := range map[elf.ProgFlag]Prot{elf.PF_R: ProtRead, elf.PF_W: ProtWrite, elf.PF_X: ProtExec} {
		if flags&flag != 0 {
			prot |= p
		}
	}
	return prot
}

func (f *File) readSegments(c *container) error {
	f.Format, f.Shared, f.Entry = "ELF", elf.Type(c.header.Type) == sceelf.TypePRX, c.header.Entry
	if c.wrapped {
		f.Format = "SELF"
	}
	if err := f.readLoads(c); err != nil {
		return err
	}
	for _, p := range c.programs {
		var err error
		switch stored := (Range{p.Vaddr, p.Filesz}); elf.ProgType(p.Type) {
		case elf.PT_GNU_RELRO, sceelf.ProgRelro:
			f.relro = append(f.relro, Range{p.Vaddr, p.Memsz})
		case elf.PT_GNU_EH_FRAME:
			f.EHFrameHdr, err = stored, f.checkMapped("the unwind table", stored)
		case sceelf.ProgProcessParam, sceelf.ProgModuleParam:
			err = f.readParam(stored)
		case elf.PT_TLS:
			err = f.readTLS(p)
		}
		if err != nil {
			return err
		}
	}
	if f.Shared && f.Entry == 0 {
		return nil
	}
	return f.checkCode("the entry point", f.Entry)
}

func (f *File) readLoads(c *container) error {
	for i, p := range c.programs {
		if kind := elf.ProgType(p.Type); kind != elf.PT_LOAD && kind != sceelf.ProgRelro {
			continue
		}
		prot := protOf(elf.ProgFlag(p.Flags))
		if prot == 0 {
			p.Memsz = max(p.Memsz, p.Filesz)
		}
		switch {
		case p.Filesz > p.Memsz:
			return fmt.Errorf("segment %d stores %d bytes but is only %d long", i, p.Filesz, p.Memsz)
		case p.Memsz == 0:
			continue
		case !Range{Size: maxImageSize}.holds(p.Vaddr, p.Memsz):
			return fmt.Errorf("segment %d takes %#x bytes at %#x; the limit on an image is %d GiB",
				i, p.Memsz, p.Vaddr, maxImageSize>>30)
		}
		contents, err := c.contents(i)
		if err != nil {
			return err
		}
		f.loads = append(f.loads, segment{Region{Range{p.Vaddr, p.Memsz}, prot}, contents})
	}
	slices.SortStableFunc(f.loads, func(a, b segment) int { return cmp.Compare(a.Addr, b.Addr) })
	for _, s := range f.loads {
		if s.Prot == 0 {
			continue
		}
		if s.Addr < f.Size {
			return fmt.Errorf("two segments overlap at %#x", s.Addr)
		}
		f.Segments, f.Size = append(f.Segments, s.Region), s.End()
	}
	if f.Size == 0 {
		return errors.New("no segment to load")
	}
	f.Size = alignUp(f.Size, PageSize)
	return nil
}

func (f *File) readParam(r Range) error {
	if err := f.checkMapped("the parameter block", r); err != nil {
		return err
	}
	f.Param = r
	// The PS4's SDK version is at 0x10, and the PS5's follows it.
	var head [0x18]byte
	if contents := f.storedAt(r.Addr, uint64(len(head))); contents != nil && r.Size >= uint64(len(head)) {
		if _, err := io.ReadFull(contents, head[:]); err != nil {
			return err
		}
		f.SDKVersion = cmp.Or(le.Uint32(head[0x14:]), le.Uint32(head[0x10:]))
	}
	return nil
}

func (f *File) readTLS(p elf.Prog64) error {
	switch {
	case p.Filesz > p.Memsz:
		return fmt.Errorf("the thread-local block stores %d bytes but is only %d long", p.Filesz, p.Memsz)
	case p.Memsz > maxTLSSize:
		return fmt.Errorf("a thread-local block of %d bytes; the limit is %d", p.Memsz, maxTLSSize)
	case p.Memsz == 0:
		return nil
	case p.Align&(p.Align-1) != 0 || p.Align > PageSize:
		return fmt.Errorf("the thread-local block's alignment, %d, is not a power of two up to %d", p.Align, PageSize)
	}
	f.TLS = TLS{Size: p.Memsz, Align: max(p.Align, 1)}
	if p.Filesz > 0 {
		f.TLS.Init = Range{p.Vaddr, p.Filesz}
	}
	return f.checkMapped("the thread-local template", f.TLS.Init)
}

// segmentAt returns the mapped segment that holds size bytes at addr.
func (f *File) segmentAt(addr, size uint64) (Region, bool) {
	for _, s := range f.Segments {
		if s.holds(addr, size) {
			return s, true
		}
	}
	return Region{}, false
}

// storedAt returns the file's bytes for a span of addresses, or nil if it does not hold them all.
func (f *File) storedAt(addr, size uint64) *io.SectionReader {
	for _, s := range f.loads {
		if s.stored().holds(addr, size) {
			return io.NewSectionReader(s.contents, int64(addr-s.Addr), int64(size))
		}
	}
	return nil
}

func (f *File) checkMapped(what string, r Range) error {
	if _, ok := f.segmentAt(r.Addr, r.Size); !ok && r.Size > 0 {
		return fmt.Errorf("%s (%#x bytes at %#x) lies outside the segments", what, r.Size, r.Addr)
	}
	return nil
}

func (f *File) checkCode(what string, addr uint64) error {
	if s, _ := f.segmentAt(addr, 1); s.Prot&ProtExec == 0 {
		return fmt.Errorf("%s, %#x, is not in executable code", what, addr)
	}
	return nil
}
