package isa

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var variants = flag.Int("variants", 8, "random encodings of each opcode to compare with llvm-mc, for each target and wave size")

// mutate keeps a sample's opcode and redraws some of its other bits.
func mutate(rng *rand.Rand, d Decoder, s sample) []byte {
	var before, after Inst
	_ = d.Decode(s.code, &before)
	for {
		code := [MaxSize]uint32{1: rng.Uint32(), 2: rng.Uint32(), 3: rng.Uint32(), 4: rng.Uint32()}
		copy(code[:], s.code)
		for range 1 + rng.IntN(4) {
			code[rng.IntN(len(s.code))] ^= rng.Uint32() & (1<<(1+rng.IntN(9)) - 1) << rng.IntN(32)
		}
		if before.Enc >= VOP2 && before.Enc <= VOPC && rng.IntN(2) == 0 {
			code[0] = code[0]&^511 | []uint32{codeSDWA, codeSDWA, codeDPP, codeDPP8, codeDPP8FI, codeLiteral}[rng.IntN(6)]
			code[1] &= rng.Uint32()
		}
		_ = d.Decode(code[:], &after)
		// LLVM crashes on SDWA's reserved selections.
		reserved := after.Ext == SDWA && d.Decode(code[:], &after) != nil
		if after.Op == before.Op && after.Enc == before.Enc && !reserved {
			data, _ := binary.Append(nil, binary.LittleEndian, code[:max(after.Size, before.Size)])
			return data
		}
	}
}

// readOnlyDestination matches what LLVM takes for a destination and the decoder refuses.
var readOnlyDestination = regexp.MustCompile(`^v_(cmp|read)\w+ src_`)

type llvmLine struct {
	text string
	code []uint32
}

// llvm runs llvm-mc and returns each instruction that it prints, with LLVM's own encoding of it.
func llvm(t *testing.T, d Decoder, input string, args ...string) []llvmLine {
	t.Helper()
	wave := map[bool]string{false: "+wavefrontsize32", true: "+wavefrontsize64"}[d.Wave64]
	cmd := exec.Command("llvm-mc-19", append(args, "-triple=amdgcn", "-mcpu="+d.Target.String(), "-mattr="+wave, "-show-encoding")...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() < 0 { // it exits with 1 whenever it refuses some of its input
		t.Fatal(err)
	}
	var lines []llvmLine
	for line := range bytes.Lines(out) {
		text, encoding, found := strings.Cut(string(line), "; encoding: [")
		data, err := hex.DecodeString(strings.NewReplacer("0x", "", ",", "", "]\n", "").Replace(encoding))
		if found && err == nil {
			code := make([]uint32, len(data)/4)
			_, _ = binary.Decode(data, binary.LittleEndian, code)
			lines = append(lines, llvmLine{strings.TrimSpace(text), code})
		}
	}
	return lines
}

// TestRandomEncodingsMatchLLVM compares every random instruction that LLVM both disassembles
// and assembles back to the same bits.
func TestRandomEncodingsMatchLLVM(t *testing.T) {
	if _, err := exec.LookPath("llvm-mc-19"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for _, d := range []Decoder{{GFX1013, false}, {GFX1013, true}, {GFX1030, false}, {GFX1030, true}} {
		var input, source strings.Builder
		for _, s := range samples(t) {
			for i := 0; i < *variants && s.on[d.Target]; i++ {
				fmt.Fprintf(&input, "[% #x]\n", mutate(rng, d, s))
			}
		}
		disassembled := map[string]bool{}
		for _, line := range llvm(t, d, input.String(), "-disassemble") {
			disassembled[fmt.Sprint(line)] = true
			fmt.Fprintln(&source, line.text)
		}
		compared, failed := 0, map[Op]bool{}
		for _, line := range llvm(t, d, source.String()) {
			if !disassembled[fmt.Sprint(line)] || strings.Contains(line.text, "/*Invalid") {
				continue
			}
			compared++
			var in Inst
			err := d.Decode(line.code, &in)
			if err != nil && readOnlyDestination.MatchString(line.text) {
				continue
			}
			if (err != nil || in.String() != line.text || int(in.Size) != len(line.code)) && !failed[in.Op] {
				failed[in.Op] = true
				t.Errorf("%v %08x: %v\n got %s\nwant %s", d, line.code, err, &in, line.text)
			}
		}
		t.Logf("%v: compared %d instructions", d, compared)
		if compared < *variants*int(NumOps)/4 {
			t.Errorf("%v: only %d instructions were compared", d, compared)
		}
	}
}
