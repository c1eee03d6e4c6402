package loader_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/loader"
)

const samples = "../guest/titles"

func sample(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(samples, path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The expected values come from the sample's source, guest/titles/src/greeter.c and modules.c.
func TestSampleFromAnotherPacker(t *testing.T) {
	title := openTitle(t, filepath.Join(samples, "modules"))
	eboot, prx := title.Eboot, title.Modules[0].File
	if eboot.Shared || !prx.Shared || prx.Name != "libgreeter" || !slices.Equal(prx.Libraries, []string{"libgreeter"}) {
		t.Errorf("eboot %+v\nprx %+v", eboot, prx)
	}
	count := loader.Symbol{NID: nid.Of("greeter_count"), Library: "libgreeter", Module: "libgreeter", Kind: loader.Function}
	if !slices.Contains(eboot.Imports, loader.Import{Symbol: count}) || exported(t, prx, "greeter_count").Symbol != count {
		t.Errorf("imports %v\nexports %v", eboot.Imports, prx.Exports)
	}
	if e := exported(t, prx, "greeter_started"); e.Kind != loader.Object || e.Size != 4 {
		t.Errorf("greeter_started: %+v", e)
	}
	if tls := eboot.TLS; tls.Size != 16 || tls.Align != 8 || !bytes.Equal(imageOf(t, eboot)[tls.Init.Addr:tls.Init.End()], encode(uint64(5))) {
		t.Errorf("TLS: %+v", tls)
	}
	if !eboot.NeedsStaticTLS() || prx.NeedsStaticTLS() {
		t.Error("only the executable needs static TLS")
	}
	image := imageOf(t, eboot)
	if _, err := eboot.Relocate(image, linkage(loader.Binding{})); err != nil {
		t.Fatal(err)
	}
	param := image[eboot.Param.Addr:eboot.Param.End()]
	if len(param) != 0x60 || string(param[8:12]) != "ORBI" || eboot.SDKVersion != 0x02000009 || prx.Param.Size != 0x20 {
		t.Errorf("parameters % x, version %#x", param, eboot.SDKVersion)
	}
	if size := le.Uint64(image[le.Uint64(param[0x38:])-base:]); size != 0xa8 {
		t.Errorf("the libc parameters give their size as %#x", size)
	}
	// The linker script puts the frames, a terminator and their header side by side.
	if frames := eboot.EHFrame(image); frames.Size == 0 || frames.End()+4 != eboot.EHFrameHdr.Addr {
		t.Errorf("frames %+v, header %+v", frames, eboot.EHFrameHdr)
	}
}

var formats = []guest.Format{
	{}, {PlainELF: true}, {PS4Magic: true, PS4Dialect: true}, {PlainELF: true, PS4Dialect: true}, {Deflate: true},
}

func buildKitSample(t testing.TB, format guest.Format) string {
	return guesttest.Build(t, "../guest/testdata/kit.c",
		guesttest.PRX("libgreeter", "../guest/testdata/greeter.cpp"), guesttest.Format(format))
}

func TestEveryFormatGivesTheSameImage(t *testing.T) {
	var first string
	for _, format := range formats {
		title := openTitle(t, buildKitSample(t, format))
		if (title.Eboot.Format == "ELF") != format.PlainELF {
			t.Errorf("%+v reads as %s", format, title.Eboot.Format)
		}
		var all string
		for _, f := range []*loader.File{title.Eboot, title.Modules[0].File} {
			image := imageOf(t, f)
			if _, err := f.Relocate(image, linkage(loader.Binding{Addr: 8, TLS: loader.TLSPlace{Module: 2, Offset: 0x80}})); err != nil {
				t.Fatal(err)
			}
			if len(f.Imports) == 0 || f.InitArray.Size != 8 {
				t.Errorf("%+v: %s has imports %v and constructors %v", format, f.Name, f.Imports, f.InitArray)
			}
			all += fmt.Sprintln(f.Name, f.Entry, f.Init, f.TLS, f.Param, f.NeededFiles, f.NeededModules,
				f.Imports, f.Exports, f.Protections(), string(image))
		}
		if first == "" {
			first = all
		} else if all != first {
			t.Errorf("%+v loads differently from the usual format", format)
		}
	}
}

func TestProtections(t *testing.T) {
	s := small()
	bss := func(flags elf.ProgFlag, at, size uint64) {
		s.programs = append(s.programs, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(flags), Vaddr: at, Memsz: size})
	}
	bss(elf.PF_R, 0x9000, 0x4000) // shares its first page with the data
	bss(elf.PF_R|elf.PF_W, 0x18000, 0x9000)
	s.programs = append(s.programs, program(elf.PT_GNU_RELRO, elf.PF_R, 0x18000, 0x4100))
	want := "[{{0 16384} ---} {{16384 16384} r-x} {{32768 16384} rw-} {{49152 16384} r--} {{65536 32768} ---} " +
		"{{98304 16384} r--} {{114688 32768} rw-}]"
	if got := fmt.Sprint(s.open(t).Protections()); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestReturnsConstant(t *testing.T) {
	source := guesttest.Source(t, "stubs.c", `
		#include "check.h"
		EXPORT int variable = 0xc3;
		EXPORT void empty(void) {}
		EXPORT int zero(void) { return 0; }
		EXPORT long minus(void) { return -1; }
		EXPORT u64 wide(void) { return 0x1122334455667788; }
		EXPORT double real(void) { return 0; }
		EXPORT int echo(int n) { return n; }
		EXPORT int stores(int *p) { return *p = 0; }
		EXPORT int *address(void) { return &variable; }
		int main(void) { return 0; }`)
	for _, flag := range []string{"-O2", "-fomit-frame-pointer", "-fcf-protection"} {
		f := openTitle(t, guesttest.Build(t, source, guesttest.Flags(flag))).Eboot
		for name, want := range map[string]bool{
			"empty": true, "zero": true, "minus": true, "wide": true, "real": true,
			"variable": false, "echo": false, "stores": false, "address": false,
		} {
			if got := f.ReturnsConstant(exported(t, f, name)); got != want {
				t.Errorf("%s with %s: got %v", name, flag, got)
			}
		}
	}
}
