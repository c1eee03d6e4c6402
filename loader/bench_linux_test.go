package loader_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader"
)

// largeTitle makes a file with 10,000 relocations and 50 imports for each megabyte of code, and
// returns it with its number of FS accesses. Its functions have unwind data and random operands.
// One in a hundred uses FS.
func largeTitle(megabytes int) (file []byte, accesses int) {
	random := rand.New(rand.NewPCG(5, 6))
	var code, frames []byte
	frames = append(frames, "\x10\x00\x00\x00\x00\x00\x00\x00\x01zR\x00\x01\x78\x10\x01\x03\x00\x00\x00"...) // absolute addresses
	type row struct{ start, frame int }
	var index []row
	for len(code) < megabytes<<20 {
		start := len(code)
		code = append(code, "\x55\x48\x89\xe5"...) // push rbp; mov rbp, rsp
		for range 2 + random.IntN(30) {
			code = le.AppendUint32(append(code, "\x48\x8d\x35"...), random.Uint32N(1<<24)) // lea rsi, [rip+n]
			code = append(code, 0x48, 0x8b, 0x7b, byte(8*random.IntN(16)))                 // mov rdi, [rbx+n]
			code = append(code, "\x85\xc0\x0f\x84\x05\x00\x00\x00"...)                     // test eax, eax; jz over the call
			code = le.AppendUint32(append(code, 0xe8), 1<<20+random.Uint32N(1<<24))
			code = append(code, "\xc5\xfc\x11\x64\x24\x20\x49\x89\xc6"...) // vmovups [rsp+32], ymm4; mov r14, rax
		}
		if random.IntN(100) == 0 {
			code = append(code, "\x64\x48\x8b\x04\x25\x00\x00\x00\x00"...)
			accesses++
		}
		code = append(code, "\x5d\xc3"...)
		index = append(index, row{codeAt + start, len(frames)})
		frames = append(frames, encode([]uint32{16, uint32(len(frames) + 4), uint32(codeAt + start), uint32(len(code) - start), 0})...)
		code = append(code, bytes.Repeat([]byte{0xcc}, -len(code)&15)...)
	}
	relocations := 10000 * megabytes
	s := newSynthetic(code, nil)
	framesAt := int(s.dataAt()) + 8*relocations
	headerAt := framesAt + len(frames)
	header := encode([]byte{1, 0x03, 0x03, 0x3b}, uint32(framesAt), uint32(len(index)))
	for _, r := range index {
		header = le.AppendUint32(le.AppendUint32(header, uint32(r.start-headerAt)), uint32(framesAt+r.frame-headerAt))
	}
	s = newSynthetic(code, append(append(make([]byte, 8*relocations), frames...), header...))
	s.programs = append(s.programs, program(elf.PT_GNU_EH_FRAME, elf.PF_R, uint64(headerAt), len(header)))
	for i := range relocations {
		if at := s.dataAt() + 8*uint64(i); i%200 == 0 {
			s.relocate(at, elf.R_X86_64_GLOB_DAT, s.symbol(nid.Of(fmt.Sprint(i)).String()+"#A#B", elf.STT_FUNC, 0, 0), 0)
		} else {
			s.relocate(at, elf.R_X86_64_RELATIVE, 0, int64(i))
		}
	}
	return s.bytes(), accesses
}

// load takes a title from its folder to a finished image in fresh pages.
func load(t testing.TB, dir string) loader.Sites {
	title, err := loader.OpenTitle(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer title.Close()
	f := title.Eboot
	image, err := unix.Mmap(-1, 0, int(f.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(image) }()
	if err := f.Copy(image); err != nil {
		t.Fatal(err)
	}
	sites, err := f.Relink(image)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.Relocate(image, linkage(loader.Binding{})); err != nil {
		t.Fatal(err)
	}
	return sites
}

// Only a file of several megabytes is split among goroutines.
func TestLargeTitle(t *testing.T) {
	file, accesses := largeTitle(6)
	if sites := load(t, folder(t, map[string][]byte{"eboot.bin": file})); len(sites.Code) != accesses || len(sites.Doubtful) != 0 {
		t.Errorf("%d sites and %d doubts, want %d and none", len(sites.Code), len(sites.Doubtful), accesses)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			file, _ := largeTitle(megabytes)
			dir := folder(b, map[string][]byte{"eboot.bin": file})
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				load(b, dir)
			}
		})
	}
}
