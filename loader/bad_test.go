package loader_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/guest"
	"github.com/caliban-hle/caliban/loader"
)

// refusal checks the form that every error must have, and that it gives the cause.
func refusal(t *testing.T, err error, file, cause string) {
	t.Helper()
	if _, ok := errors.AsType[*loader.Error](err); !ok {
		t.Fatalf("got %v, want a *loader.Error about %q", err, cause)
	}
	text := err.Error()
	if strings.Count(text, file) != 1 || !strings.Contains(text, cause) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		t.Errorf("got %q, want one line with %q once and %q", text, file, cause)
	}
}

func allocatedBy(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestBadFiles(t *testing.T) {
	hello := sample(t, "hello/eboot.bin")
	const codeEntry = 0x40 // the second SELF entry
	patched := func(offset int, values ...any) []byte {
		file := slices.Clone(hello)
		copy(file[offset:], encode(values...))
		return file
	}
	changed := func(change func(*synthetic)) []byte {
		s := small()
		change(s)
		return s.bytes()
	}
	with := func(p elf.Prog64) []byte { return changed(func(s *synthetic) { s.programs = append(s.programs, p) }) }
	tagged := func(tag elf.DynTag, value uint64) []byte { return changed(func(s *synthetic) { s.tag(tag, value) }) }
	relocated := func(at uint64, kind elf.R_X86_64, symbol uint32) []byte {
		return changed(func(s *synthetic) { s.relocate(at, kind, symbol, 0) })
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	linux, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		cause string
		file  []byte
	}{
		{"empty", nil},
		{"not an ELF or SELF file: it starts with 1b 5b", []byte("\x1b[")},
		{"Windows program", []byte("MZ\x90\x00")},
		{"does not decrypt", []byte("\x7fCNT....")},
		{"Linux program", linux},
		{"Caliban does not decrypt", patched(codeEntry, uint16(0x2806))},
		{"truncated: the SELF header", hello[:20]},
		{"truncated: SELF entry", hello[:len(hello)-100]},
		{"truncated: SELF entry 1", patched(codeEntry+8, uint64(1<<64-8))},
		{"truncated: segment 2", small().bytes()[:0x8410]},
		{"65535 SELF entries", patched(0x18, uint16(0xffff))},
		{"no ELF header follows", patched(0x18, uint16(3))},
		{"segment 0 has no SELF entry", patched(codeEntry, uint64(0))},
		{"two SELF entries hold segment 1", patched(codeEntry, uint64(1<<20|0x2804))},
		{"entry holds only 1", patched(codeEntry+16, uint64(1))},
		{"does not inflate", patched(codeEntry, uint64(0x280c), uint64(0), uint64(100), uint64(1<<60))},
		{"EM_AARCH64", changed(func(s *synthetic) { s.header.Machine = 183 })},
		{"not 64-bit", changed(func(s *synthetic) { s.header.Ident[4] = 1 })},
		{"program headers; the limit", changed(func(s *synthetic) { s.header.Phnum = 60000 })},
		{"truncated: the program header table", changed(func(s *synthetic) { s.header.Phoff = 1<<64 - 1 })},
		{"entry point, 0x8000, is not in executable code", changed(func(s *synthetic) { s.header.Entry = 0x8000 })},
		{"limit on an image", changed(func(s *synthetic) { s.programs[1].Memsz = 1 << 40 })},
		{"limit on an image", changed(func(s *synthetic) { s.programs[1].Vaddr = 1<<64 - 8 })},
		{"but is only 1 long", changed(func(s *synthetic) { s.programs[1].Memsz = 1 })},
		{"no segment to load", changed(func(s *synthetic) { s.programs = nil })},
		{"overlap", with(program(elf.PT_LOAD, elf.PF_R, 0x8100, 8))},
		{"thread-local template", with(program(elf.PT_TLS, elf.PF_R, 0x83f8, 16))},
		{"thread-local block of", with(elf.Prog64{Type: uint32(elf.PT_TLS), Memsz: 1 << 32})},
		{"power of two", with(elf.Prog64{Type: uint32(elf.PT_TLS), Memsz: 8, Align: 24})},
		{"unwind table", with(program(elf.PT_GNU_EH_FRAME, elf.PF_R, 0x10000, 16))},
		{"parameter block", with(program(0x61000001, elf.PF_R, 0, 16))},
		{"dynamic tags; the limit", with(program(elf.PT_DYNAMIC, elf.PF_R, 0x8000, 1<<30))},
		{"the string table has", tagged(elf.DT_STRSZ, 1<<40)},
		{"a relocation table (0x18000000 bytes", tagged(elf.DT_RELASZ, 24<<24)},
		{"whole number of relocations", tagged(elf.DT_RELASZ, 25)},
		{"symbols; the limit", tagged(0x6100003f, 1<<50)},
		{"outside the string table", tagged(elf.DT_NEEDED, 1<<20)},
		{"DT_INIT, 0x8000", tagged(elf.DT_INIT, 0x8000)},
		{"DT_INIT_ARRAY", tagged(elf.DT_INIT_ARRAYSZ, 8)},
		{"DT_REL", tagged(elf.DT_RELSZ, 16)},
		{"not printable", changed(func(s *synthetic) { s.tag(elf.DT_NEEDED, s.intern("\x1b[2J\n")) })},
		{"NID#library#module", changed(func(s *synthetic) { s.symbol("short\n#A#B", elf.STT_FUNC, 0, 0) })},
		{"outside the image", changed(func(s *synthetic) { s.symbol("far", elf.STT_FUNC, 1<<30, 0) })},
		{"far longer", changed(func(s *synthetic) {
			s.symbol(strings.Repeat("x", 1<<16), elf.STT_FUNC, 0, 0)
			s.symbols = append(s.symbols, slices.Repeat(s.symbols[1:], 1000)...)
		})},
		{"lies outside the segments", relocated(0x83fc, elf.R_X86_64_RELATIVE, 0)},
		{"names symbol 9", relocated(0x8000, elf.R_X86_64_64, 9)},
		{"R_X86_64_GOTPCREL", relocated(0x8000, elf.R_X86_64_GOTPCREL, 0)},
		{"has no name", relocated(0x8000, elf.R_X86_64_COPY, 0)},
	} {
		t.Run(c.cause, func(t *testing.T) {
			var err error
			if size := allocatedBy(func() { _, err = parse(c.file) }); size > 4<<20 {
				t.Errorf("allocated %d bytes", size)
			}
			refusal(t, err, "eboot.bin", c.cause)
		})
	}
	if _, err := parse(patched(codeEntry, uint16(0x2806))); !errors.Is(err, loader.ErrEncrypted) {
		t.Errorf("got %v, want ErrEncrypted", err)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	file := sample(t, "modules/sce_module/libgreeter.prx")
	const padding = 15 // the most that follows the last segment
	for size := 4; size < len(file)-padding; size++ {
		_, err := parse(file[:size])
		refusal(t, err, "eboot.bin", "truncated")
	}
}

func TestTruncatedAfterOpening(t *testing.T) {
	path := filepath.Join(folder(t, map[string][]byte{"eboot.bin": sample(t, "hello/eboot.bin")}), "eboot.bin")
	f := openTitle(t, path).Eboot
	if err := os.Truncate(path, 100); err != nil {
		t.Fatal(err)
	}
	refusal(t, f.Copy(make([]byte, f.Size)), "eboot.bin", "truncated")
}

// exercise takes a file through every step. It may be refused, but only in the proper form.
func exercise(t *testing.T, file []byte) (accepted bool) {
	f, err := parse(file)
	if err != nil {
		refusal(t, err, `"eboot.bin":`, "")
		return false
	}
	var end uint64
	for _, region := range f.Protections() {
		if region.Addr != end || region.Size%loader.PageSize != 0 {
			t.Fatalf("protections %v", f.Protections())
		}
		end = region.End()
	}
	if end != f.Size {
		t.Fatalf("protections end at %#x, the image at %#x", end, f.Size)
	}
	if f.Size > 1<<20 {
		return true
	}
	image := imageOf(t, f)
	f.EHFrame(image)
	if _, err := f.Relink(image); err != nil {
		t.Fatal(err)
	}
	for _, export := range f.Exports {
		f.ReturnsConstant(export)
	}
	if _, err := f.Relocate(image, linkage(loader.Binding{})); err != nil {
		refusal(t, err, `"eboot.bin":`, "relocation")
	}
	return true
}

func TestMutatedFiles(t *testing.T) {
	seeds := [][]byte{sample(t, "modules/eboot.bin"), sample(t, "modules/sce_module/libgreeter.prx")}
	for _, format := range []guest.Format{{PS4Dialect: true}, {Deflate: true}} {
		file, err := os.ReadFile(filepath.Join(buildKitSample(t, format), "eboot.bin"))
		if err != nil {
			t.Fatal(err)
		}
		seeds = append(seeds, file)
	}
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []uint64{0, 1, 0x4000, 1<<31 - 1, 1<<32 - 1, 1 << 33, 1<<63 - 1, 1 << 63, 1<<64 - 8, 1<<64 - 1}
	const rounds = 8000
	accepted := 0
	for i := range rounds {
		file := slices.Clone(seeds[i%len(seeds)])
		for range 1 + random.IntN(4) {
			switch at := random.IntN(len(file) - 8); random.IntN(3) {
			case 0:
				file[at] ^= 1 << random.IntN(8)
			case 1:
				le.PutUint32(file[at&^3:], uint32(extremes[random.IntN(len(extremes))]))
			default:
				le.PutUint64(file[at&^7:], extremes[random.IntN(len(extremes))])
			}
		}
		if exercise(t, file) {
			accepted++
		}
	}
	if accepted < rounds/10 || accepted > rounds*9/10 {
		t.Errorf("%d of %d mutants were accepted, so the test reaches too little", accepted, rounds)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample(f, "modules/eboot.bin"))
	f.Add(sample(f, "modules/sce_module/libgreeter.prx"))
	f.Fuzz(func(t *testing.T, file []byte) { exercise(t, file) })
}

// FuzzRelink checks that whatever the code is, only bytes within a listed site change.
func FuzzRelink(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\x64", "\x48\x8b\x00", "\xc3", "\xeb\x02", "\x74\xfa", "\xff\xe0", "\x48\x8d\x05\x02\x00\x00\x00",
		"\xe8\x00\x00\x00\x00", "\x08\x00\x00\x00", "\xcc", "\x90", "\x0f\x05", "\xf3\x0f\xae\xc0", "\x66", "\x0f"}
	for range 200 {
		var code []byte
		for range random.IntN(60) {
			code = append(code, pieces[random.IntN(len(pieces))]...)
		}
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		file := newSynthetic(append([]byte{0x90}, code...), nil).open(t)
		before, image := imageOf(t, file), imageOf(t, file)
		sites, err := file.Relink(image)
		if err != nil {
			t.Fatal(err)
		}
		for _, site := range sites.Code {
			copy(before[site.Addr:site.End()], image[site.Addr:])
		}
		if !bytes.Equal(before, image) {
			t.Errorf("a byte outside %v changed", sites.Code)
		}
	})
}
