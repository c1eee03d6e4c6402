package loader_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/loader"
)

// largeTitle makes a file with 10,000 relocations and 50 imports for each megabyte of code, and
// returns it with its number of FS accesses. Its functions have unwind data and random operands.
// One in a hundred uses FS.
func largeTitle(megabytes int) (file []byte, accesses int) {
	random := rand.New(rand.NewPCG(5, 6))
	code := append([]byte("\x6a\x07\x58\xc3"), bytes.Repeat([]byte{0xcc}, 12)...) // the entry point returns 7
	var frames []byte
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
func load(t testing.TB, dir, cache string) loader.Sites {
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
	sites, err := f.CopyAndRelink(image, cache)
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
	if sites := load(t, folder(t, map[string][]byte{"eboot.bin": file}), ""); len(sites.Code) != accesses || len(sites.Doubtful) != 0 {
		t.Errorf("%d sites and %d doubts, want %d and none", len(sites.Code), len(sites.Doubtful), accesses)
	}
}

func TestTheCacheNeverChangesTheResult(t *testing.T) {
	file, accesses := largeTitle(4)
	dir, cache := folder(t, map[string][]byte{"eboot.bin": file}), t.TempDir()
	want := load(t, dir, cache)
	entries, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	if len(entries) != 1 || len(want.Code) != accesses {
		t.Fatalf("the cache holds %q, and %d of %d sites were found", entries, len(want.Code), accesses)
	}
	entry, long := entries[0], time.Unix(1e9, 0)
	whole, _ := os.ReadFile(entry)
	flipped := slices.Clone(whole)
	flipped[3] ^= 1
	for name, content := range map[string][]byte{"whole": whole, "flipped": flipped, "cut short": whole[8:], "empty": nil} {
		if err := errors.Join(os.WriteFile(entry, content, 0o666), os.Chtimes(entry, long, long)); err != nil {
			t.Fatal(err)
		}
		got := load(t, dir, cache)
		if info, _ := os.Stat(entry); !reflect.DeepEqual(got, want) || info.ModTime().Equal(long) != (name == "whole") {
			t.Errorf("%s: %d sites, want %d; written at %v", name, len(got.Code), len(want.Code), info.ModTime())
		}
	}
	f, err := loader.Open(filepath.Join(dir, "eboot.bin"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	patched := make([]byte, f.Size)
	err = f.Copy(patched)
	const otherSegment = 0x3e
	patched[want.Code[0].Addr] = otherSegment
	if got, relinkErr := f.RelinkCached(patched, cache); errors.Join(err, relinkErr) != nil || !slices.Equal(got.Code, want.Code[1:]) {
		t.Errorf("patched: %d sites, want %d; %v, %v", len(got.Code), len(want.Code)-1, err, relinkErr)
	}
	load(t, dir, cache)
	file[want.Code[0].Addr] = otherSegment
	dir = folder(t, map[string][]byte{"eboot.bin": file})
	for name, cache := range map[string]string{"another version": cache, "no folder": entry} {
		if got := load(t, dir, cache); !slices.Equal(got.Code, want.Code[1:]) {
			t.Errorf("%s: %d sites, want %d", name, len(got.Code), len(want.Code)-1)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	eachSize(b, func(b *testing.B, dir string, cached bool) {
		cache := b.TempDir()
		if load(b, dir, cache); !cached {
			cache = ""
		}
		for b.Loop() {
			load(b, dir, cache)
		}
	})
}

// BenchmarkStart times the whole of caliban run, for a title whose entry point returns at once.
func BenchmarkStart(b *testing.B) {
	eachSize(b, func(b *testing.B, dir string, cached bool) {
		u := e2e.NewUser(b)
		u.Run("run", dir).WantStatus(7)
		var cpu time.Duration
		for b.Loop() {
			if !cached {
				os.RemoveAll(filepath.Join(u.Home, "cache"))
			}
			cmd := u.Command("run", dir)
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != 7 {
				b.Fatal(err)
			}
			cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
		b.ReportMetric(float64(cpu)/float64(b.N), "cpu-ns/op")
	})
}

var benchSizes = flag.String("megabytes", "10,100", "the sizes of code that the benchmarks load")

func eachSize(b *testing.B, bench func(b *testing.B, dir string, cached bool)) {
	for size := range strings.SplitSeq(*benchSizes, ",") {
		b.Run(size+"MB", func(b *testing.B) {
			megabytes, err := strconv.Atoi(size)
			if err != nil {
				b.Fatal(err)
			}
			file, _ := largeTitle(megabytes)
			dir := folder(b, map[string][]byte{"eboot.bin": file})
			b.Run("first", func(b *testing.B) { bench(b, dir, false) })
			b.Run("again", func(b *testing.B) { bench(b, dir, true) })
		})
	}
}
