package loader_test

import (
	"debug/elf"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader"
)

const base = 0x8_0000_0000

func linkage(imports loader.Binding) loader.Linkage {
	return loader.Linkage{Base: base, TLS: loader.TLSPlace{Module: 1, Offset: 0x40}, Resolve: bindAll(imports)}
}

// The expected values are worked from the formulas in the System V x86-64 ABI.
func TestRelocationTypes(t *testing.T) {
	const (
		at        = 0x8010
		untouched = 0xaaaaaaaa_aaaaaaaa
		upper     = 0xaaaaaaaa_00000000
	)
	const none, imported, own, ownTLS = 0, 1, 2, 3
	far := loader.Binding{Addr: 0x9_0000_1000, Size: 24}
	low := loader.Binding{Addr: 0x18, TLS: loader.TLSPlace{Module: 7, Offset: 0x100}}
	for _, c := range []struct {
		kind    elf.R_X86_64
		symbol  uint32
		binding loader.Binding
		want    uint64
		refusal string
	}{
		{kind: elf.R_X86_64_NONE, want: untouched},
		{kind: elf.R_X86_64_RELATIVE, want: 0x8_0000_0004},
		{kind: elf.R_X86_64_RELATIVE64, want: 0x8_0000_0004},
		{kind: elf.R_X86_64_64, symbol: none, want: 4},
		{kind: elf.R_X86_64_64, symbol: imported, binding: far, want: 0x9_0000_1004},
		{kind: elf.R_X86_64_64, symbol: own, want: 0x8_0000_8104},
		{kind: elf.R_X86_64_GLOB_DAT, symbol: imported, binding: far, want: 0x9_0000_1000},
		{kind: elf.R_X86_64_GLOB_DAT, symbol: imported, want: 0},
		{kind: elf.R_X86_64_JMP_SLOT, symbol: own, want: 0x8_0000_8100},
		{kind: elf.R_X86_64_PC32, symbol: own, want: upper | 0xf4},
		{kind: elf.R_X86_64_PC32, symbol: imported, binding: far, refusal: "32 bits"},
		{kind: elf.R_X86_64_PC64, symbol: imported, binding: far, want: 0xffff_8ff4},
		{kind: elf.R_X86_64_32, symbol: imported, binding: loader.Binding{Addr: 0x8000_0000}, want: upper | 0x8000_0004},
		{kind: elf.R_X86_64_32, symbol: own, refusal: "32 bits"},
		{kind: elf.R_X86_64_32S, symbol: imported, binding: low, want: upper | 0x1c},
		{kind: elf.R_X86_64_32S, symbol: imported, binding: loader.Binding{Addr: 0x8000_0000}, refusal: "32 bits"},
		{kind: elf.R_X86_64_SIZE32, symbol: own, want: upper | 20},
		{kind: elf.R_X86_64_SIZE64, symbol: imported, binding: far, want: 28},
		{kind: elf.R_X86_64_DTPMOD64, symbol: none, want: 1},
		{kind: elf.R_X86_64_DTPMOD64, symbol: imported, binding: low, want: 7},
		{kind: elf.R_X86_64_DTPOFF64, symbol: ownTLS, want: 12},
		{kind: elf.R_X86_64_DTPOFF32, symbol: imported, binding: low, want: upper | 0x1c},
		{kind: elf.R_X86_64_TPOFF64, symbol: none, want: 1<<64 - 0x3c},
		{kind: elf.R_X86_64_TPOFF64, symbol: imported, binding: low, want: 1<<64 - 0xe4},
		{kind: elf.R_X86_64_TPOFF64, symbol: imported, binding: far, refusal: "fixed place"},
		{kind: elf.R_X86_64_TPOFF32, symbol: ownTLS, want: upper | (1<<32 - 0x34)},
	} {
		s := small()
		le.PutUint64(s.data[0x10:], untouched)
		s.programs = append(s.programs, program(elf.PT_TLS, elf.PF_R, 0x8200, 0x40))
		s.symbol("bzQExy189ZI#A#B", elf.STT_FUNC, 0, 0)
		s.symbol("own", elf.STT_OBJECT, 0x8100, 16)
		s.symbol("ownTLS", elf.STT_TLS, 8, 4)
		s.relocate(at, c.kind, c.symbol, 4)
		f := s.open(t)
		image := imageOf(t, f)
		_, err := f.Relocate(image, linkage(c.binding))
		if c.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%v of symbol %d: got %v, want a refusal about %q", c.kind, c.symbol, err, c.refusal)
			}
		} else if got := le.Uint64(image[at:]); err != nil || got != c.want {
			t.Errorf("%v of symbol %d: got %#x, %v; want %#x", c.kind, c.symbol, got, err, c.want)
		}
	}
}

func TestDeferredRelocations(t *testing.T) {
	s := small()
	s.relocate(0x8100, elf.R_X86_64_COPY, s.symbol("environ", elf.STT_OBJECT, 0x8100, 8), 0)
	s.relocate(0x8008, elf.R_X86_64_IRELATIVE, 0, codeAt)
	f := s.open(t)
	if len(f.Imports) != 1 || f.Imports[0].NID != nid.Of("environ") {
		t.Errorf("imports: %v", f.Imports)
	}
	got, err := f.Relocate(imageOf(t, f), linkage(loader.Binding{Addr: 0x1234}))
	want := []loader.Deferred{{To: base + 0x8100, From: 0x1234, Size: 8}, {To: base + 0x8008, From: base + codeAt, Call: true}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestPackedRelocations(t *testing.T) {
	s := small()
	copy(s.data[0x300:], encode([]uint64{0x8000, 0b1011, 0b11}))
	s.tag(36, 0x8300)
	s.tag(35, 24)
	f := s.open(t)
	image := imageOf(t, f)
	if _, err := f.Relocate(image, linkage(loader.Binding{})); err != nil {
		t.Fatal(err)
	}
	var got []int
	for word := range 0x300 / 8 {
		if le.Uint64(image[0x8000+8*word:]) == base {
			got = append(got, word)
		}
	}
	if want := []int{0, 1, 3, 64}; !slices.Equal(got, want) {
		t.Errorf("relocated words %v, want %v", got, want)
	}
}

func TestResolverErrorNamesTheFile(t *testing.T) {
	s := small()
	s.symbol("bzQExy189ZI#A#B", elf.STT_FUNC, 0, 0)
	f, refused := s.open(t), errors.New("refused")
	_, err := f.Relocate(imageOf(t, f), loader.Linkage{Resolve: func(i loader.Import) (loader.Binding, error) {
		want := loader.Symbol{NID: nid.Of("_init_env"), Library: "libSceThing", Module: "libSceThingModule", Kind: loader.Function}
		if i.Symbol != want {
			t.Errorf("got %+v, want %+v", i.Symbol, want)
		}
		return loader.Binding{}, refused
	}})
	if !errors.Is(err, refused) || !strings.Contains(err.Error(), "eboot.bin") {
		t.Errorf("got %v", err)
	}
}
