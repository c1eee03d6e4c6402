package shadercore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

type sample struct {
	isa.Inst
	words   []uint32
	gfx1030 bool
}

// samples returns an instruction for each form of each opcode.
func samples(t testing.TB) (all []sample) {
	t.Helper()
	for _, row := range strings.Split(strings.TrimSpace(string(testdata(t, "isa/testdata/opcodes.tsv"))), "\n")[1:] {
		fields := strings.Split(row, "\t")
		s, decoder := sample{gfx1030: fields[3] == "0"}, isa.Decoder{Target: isa.GFX1013, Wave64: true}
		for word := range strings.FieldsSeq(fields[5]) {
			x, _ := strconv.ParseUint(word, 16, 32)
			s.words = append(s.words, uint32(x))
		}
		if s.gfx1030 {
			decoder.Target = isa.GFX1030
		}
		if err := decoder.Decode(s.words, &s.Inst); err != nil {
			t.Fatal(row, err)
		}
		all = append(all, s)
	}
	return all
}

// observed returns an instruction with fresh operands before it and its results stored after it.
func (s sample) observed() []uint32 {
	store := func(vgpr uint8) []uint32 { return []uint32{0xdc708000, 0x007d00fa | uint32(vgpr)<<8} }
	code := []uint32{0xf4100032, 0xfa000000, 0xf4100432, 0xfa000000} // s_load_dwordx16 s[0:15] and s[16:31] from s[100:101]
	for _, o := range s.Src {
		if o.Kind == isa.VGPR {
			code = append(code, 0xdc348000, 0x007d00fa|uint32(o.Reg)<<24) // global_load_dwordx2
		}
	}
	code = append(code, s.words...)
	for _, o := range []isa.Operand{s.Dst, s.SDst, {Kind: isa.Special, Reg: isa.SCC, N: 1}} {
		for i := range o.N {
			if o.Kind == isa.VGPR {
				code = append(code, store(o.Reg+i)...)
			} else {
				code = append(append(code, 0x7ffe0200|uint32(o.Reg+i)), store(255)...) // v_mov_b32 v255
			}
		}
	}
	return code
}

func sampleRequest(stage abi.Stage, batch []sample) *Request {
	code := []uint32{0xbee40400} // s_mov_b64 s[100:101], s[0:1]
	if batch[0].Op == isa.S_SETPC_B64 || batch[0].Op == isa.S_SWAPPC_B64 {
		code = append(code, 0xbe801f00|uint32(batch[0].Src[0].Reg)<<16) // s_getpc_b64
		code = append(code, batch[0].words...)
		batch = nil
	}
	for _, s := range batch {
		if _, branches := s.BranchOffset(); branches {
			s.words = []uint32{s.words[0] &^ 0xffff}
		}
		code = append(code, s.observed()...)
	}
	req := request(stage, toBytes(append(code, endProgram)...), nil)
	req.WaveSize, req.GFX1030, req.ScratchBytes = 64, len(batch) > 0 && batch[0].gfx1030, 64
	req.Rsrc2 |= 4 << 15 // LDS
	return req
}

func TestEveryOpcodeTranslatesToValidSPIRV(t *testing.T) {
	batches := map[string][]sample{}
	for _, s := range samples(t) {
		switch key := fmt.Sprint(s.Enc, "-", s.gfx1030); {
		case Untranslated(s.Op) != "":
			var refusal *Error
			if _, err := Compile(sampleRequest(abi.Compute, []sample{s}), abi.Target{}); !errors.As(err, &refusal) || refusal.Reason != Untranslated(s.Op) {
				t.Errorf("%v: %v", &s.Inst, err)
			}
		case s.Op == isa.S_SETREG_B32 || s.Op == isa.S_SETREG_IMM32_B32 || s.Op == isa.S_ROUND_MODE:
			s.words[0] &^= 0xffff // the samples set modes that are refused
			if s.Op != isa.S_ROUND_MODE {
				s.words[0] |= 20 // FLAT_SCR_LO
			}
			batches[key] = append(batches[key], s)
		case s.Op.Has(isa.End | isa.Jump):
			batches[s.Op.Info().Name] = []sample{s}
		case s.Op.Info().Enc == isa.VINTRP || s.Enc == isa.EXP || strings.Contains(s.Op.Info().Name, "interp"):
			batches["pixel"] = append(batches["pixel"], s)
		default:
			batches[key] = append(batches[key], s)
		}
	}
	for name, all := range batches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for batch := range slices.Chunk(all, 40) {
				if name != "pixel" {
					valid(t, sampleRequest(abi.Compute, batch))
				}
				if name == "pixel" || batch[0].Enc == isa.MIMG {
					valid(t, sampleRequest(abi.Pixel, batch))
				}
			}
		})
	}
}

func TestFewOpcodesAreRefusedAndTheManualListsThem(t *testing.T) {
	manual := string(testdata(t, "../docs/shader-core.md"))
	total, refused := 0, 0
	for op := range isa.Ops() {
		if !op.On(isa.GFX1013) {
			continue
		}
		if total++; Untranslated(op) != "" {
			if refused++; !strings.Contains(manual, "`"+op.Info().Name+"`") {
				t.Errorf("the manual does not list %s", op.Info().Name)
			}
		}
	}
	if t.Logf("%d of %d are refused", refused, total); refused*20 > total {
		t.Error("that is more than 5%")
	}
}

// TestRandomPrograms compiles noise, and real instructions with random operands and branches.
func TestRandomPrograms(t *testing.T) {
	all, rng, compiled := samples(t), rand.New(rand.NewPCG(4, 4)), 0
	for i := range 4000 {
		var code []uint32
		for range 1 + rng.IntN(12) {
			words := slices.Clone(all[rng.IntN(len(all))].words)
			switch rng.IntN(5) {
			case 0:
				words = []uint32{0xbf840000 + rng.Uint32N(6)<<16 | uint32(uint16(rng.IntN(len(code)+8)-len(code)-1))}
			case 1:
				words[rng.IntN(len(words))] ^= rng.Uint32() & rng.Uint32() & rng.Uint32()
			}
			if i%8 == 0 {
				words[0] = rng.Uint32()
			}
			code = append(code, words...)
		}
		code = append(code, sample{Inst: isa.Inst{Dst: isa.Operand{Kind: isa.VGPR, Reg: 4, N: 2}}}.observed()...)
		req := request(abi.Stage(i%3), toBytes(append(code, endProgram)...), toBytes(code...))
		if req.WaveSize, req.Rsrc2, req.ScratchBytes = 32<<rng.IntN(2), req.Rsrc2|1<<15, 16; i%2 == 0 {
			req.UserData = append([]uint32{0, dataAddress >> 32}, code...)
		}
		_, err := checked(req, targets["vulkan1.3"])
		if err != nil && strings.Contains(err.Error(), " pass: ") {
			t.Fatalf("%x: %v", code, err)
		}
		if err == nil {
			if compiled++; compiled%10 == 0 {
				t.Run(fmt.Sprint(i), func(t *testing.T) { valid(t, req) })
			}
		}
	}
	if compiled < 500 {
		t.Errorf("only %d programs compiled", compiled)
	}
}
