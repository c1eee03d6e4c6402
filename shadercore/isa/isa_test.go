package isa

import (
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
)

// sample is a row of opcodes.tsv, which opcodes.py took from LLVM 19.
type sample struct {
	encoding, mnemonic, text string
	on                       [numTargets]bool
	code                     []uint32
}

func samples(t testing.TB) []sample {
	t.Helper()
	data, err := os.ReadFile("testdata/opcodes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var all []sample
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		f := strings.Split(line, "\t")
		s := sample{encoding: f[0], mnemonic: f[2], on: [numTargets]bool{f[3] == "1", f[4] == "1"}, text: f[6]}
		for _, hex := range strings.Fields(f[5]) {
			word, err := strconv.ParseUint(hex, 16, 32)
			if err != nil {
				t.Fatal(err)
			}
			s.code = append(s.code, uint32(word))
		}
		all = append(all, s)
	}
	return all
}

func TestSamples(t *testing.T) {
	seen := map[Op]bool{}
	for _, s := range samples(t) {
		op := Lookup(s.mnemonic)
		seen[op] = true
		for target, has := range s.on {
			if op.On(Target(target)) != has {
				t.Errorf("%s: On(%v) should be %v", s.mnemonic, Target(target), has)
			}
			if !has {
				continue
			}
			var in Inst
			d := Decoder{Target: Target(target), Wave64: true}
			if err := d.Decode(s.code, &in); err != nil {
				t.Errorf("%s: %v", s.text, err)
				continue
			}
			if in.Op != op || in.Enc.String() != s.encoding || int(in.Size) != len(s.code) {
				t.Errorf("%s: decoded as %v in %v, %d dwords", s.text, in.Op, in.Enc, in.Size)
			}
			if got := in.String(); got != s.text && (op != S_WAITCNT_DEPCTR || d.Target == GFX1013) { // gfx1030 has one more counter
				t.Errorf("got  %s\nwant %s", got, s.text)
			}
			if err := d.Decode(s.code[:len(s.code)-1], &in); !errors.Is(err, ErrTruncated) {
				t.Errorf("%s without its last dword: %v", s.text, err)
			}
		}
	}
	for op := range Ops() {
		if !seen[op] {
			t.Errorf("LLVM does not know %v", op)
		}
	}
}

func TestGeneratedConstantsAreCurrent(t *testing.T) {
	source, err := os.ReadFile("op_gen.go")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(source), "= iota")
	names := strings.Fields(list)
	for op := range Ops() {
		if name := names[op-1]; name != strings.ToUpper(op.String()) && op != EXPORT {
			t.Fatalf("%s stands for %v: run go generate", name, op)
		}
	}
}

func TestRandomBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var in Inst
	var buffer [MaxSize]uint32
	for range 300_000 {
		code := buffer[:1+rng.IntN(MaxSize)]
		for i := range code {
			code[i] = rng.Uint32()
		}
		d := Decoder{Target: Target(rng.IntN(2)), Wave64: rng.IntN(2) == 0}
		if d.Decode(code, &in) == nil && (in.Size == 0 || int(in.Size) > len(code) || in.String() == "") {
			t.Fatalf("%08x: size %d, text %q", code, in.Size, in.String())
		}
	}
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	all := samples(t)
	if n := testing.AllocsPerRun(1, func() {
		for _, s := range all {
			var in Inst
			_ = Decoder{}.Decode(s.code, &in)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDecode(b *testing.B) {
	all := samples(b)
	var in Inst
	for i := 0; b.Loop(); i++ {
		_ = Decoder{}.Decode(all[i%len(all)].code, &in)
	}
}
