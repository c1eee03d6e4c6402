package shadercore

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// These tests show where each optimisation applies. Package shadercase runs the results on Vulkan.

// finalIR returns a program's IR after the last pass.
func finalIR(t *testing.T, req *Request) string {
	t.Helper()
	text, err := Dump(req, abi.Target{WideAccesses: true})
	if err != nil {
		t.Fatal(err)
	}
	return text[strings.LastIndex(text, "== "):]
}

// shortcut is a program, whether the optimisation applies to it, and what it leaves in v1 of lane 2.
type shortcut struct {
	source  string
	applies bool
	lane2   uint32
}

// checkShortcuts gives each program a pointer in s[4:5] to dwords that count from 100.
func checkShortcuts(t *testing.T, applied func(ir string) bool, cases map[string]shortcut) {
	words := make([]uint32, 256)
	for i := range words {
		words[i] = uint32(100 + i)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			req := computeRequest(t, c.source+storeResult, toBytes(words...), 256, dataAddress>>32)
			if text := finalIR(t, req); applied(text) != c.applies {
				t.Errorf("it should apply: %v\n%s", c.applies, text)
			}
			if c.applies {
				valid(t, req)
			}
			if results, err := run(req); err != nil || results[2] != c.lane2 {
				t.Errorf("results %v, %v", results, err)
			}
		})
	}
}

func has(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func lacks(pattern string) func(string) bool {
	return func(text string) bool { return !has(pattern)(text) }
}

func TestLoopsOverLanesBecomeReductions(t *testing.T) {
	loop := func(mask int, body ...string) string {
		return fmt.Sprintf("s_mov_b32 s8, %d\n s_mov_b32 s9, 100\n top: s_ff1_i32_b32 s10, s8\n v_readlane_b32 s11, v0, s10\n", mask) +
			strings.Join(body, "\n") + "\n s_cbranch_scc1 top\n v_mov_b32 v1, s9\n"
	}
	const add, clear, test = "s_add_i32 s9, s9, s11", "s_bitset0_b32 s8, s10", "s_cmp_lg_u32 s8, 0"
	checkShortcuts(t, has("reduce"), map[string]shortcut{
		"a sum":                 {loop(0b101100, add, clear, test), true, 110},
		"SCC from the mask":     {loop(0b101100, add, "s_lshl_b32 s10, 1, s10", "s_andn2_b32 s8, s8, s10"), true, 110},
		"no lanes":              {loop(0, add, clear, test), true, 131},
		"the last item is used": {loop(0b101100, add, clear, test) + "v_add_nc_u32 v1, s11, v1", true, 115},
		"a difference":          {loop(0b101100, "s_sub_i32 s9, s9, s11", clear, test), false, 90},
		"two sums":              {loop(0b101100, add, add, clear, test), false, 120},
		"no running total":      {loop(0b101100, "s_add_i32 s9, s2, s11", clear, test), false, 261},
		"an early end":          {loop(0b101100, add, clear, "s_cmp_lg_u32 s8, 32"), false, 105},
		"SCC from the sum":      {loop(0b101100, clear, test, add), false, 102},
		"a scan":                {loop(0b101100, "v_writelane_b32 v3, s9, s10", add, clear, test), false, 110},
	})
}

func TestAddressesBecomeOffsets(t *testing.T) {
	const (
		start = "v_lshlrev_b32 v2, 2, v0\n v_add_co_u32 v4, vcc_lo, s4, v2\n"
		carry = "v_add_co_ci_u32 v5, vcc_lo, s5, 0, vcc_lo\n"
		load  = "global_load_dword v1, v[4:5], off"
	)
	straight := func(text string) bool { return has("windowptr")(text) && lacks(`globalptr|= sub |= select `)(text) }
	checkShortcuts(t, straight, map[string]shortcut{
		"a scalar base":     {"v_lshlrev_b32 v2, 2, v0\n global_load_dword v1, v2, s[4:5] offset:8", true, 104},
		"a sum with carry":  {start + carry + load, true, 102},
		"a far offset":      {start + carry + load + " offset:400", true, 202},
		"a negative offset": {start + carry + "v_add_co_u32 v4, vcc_lo, v4, 16\n v_add_co_ci_u32 v5, vcc_lo, 0, v5, vcc_lo\n" + load + " offset:-12", true, 103},
		"a moving pointer": {"s_mov_b32 s8, 3\n top: s_load_dword s9, s[4:5], 0\n s_add_u32 s4, s4, 8\n s_addc_u32 s5, s5, 0\n" +
			"s_add_i32 s8, s8, -1\n s_cmp_lg_u32 s8, 0\n s_cbranch_scc1 top\n v_mov_b32 v1, s9", true, 104},
		"no carry":           {start + "v_mov_b32 v5, s5\n" + load, false, 102},
		"another sum's":      {start + "v_add_co_u32 v6, vcc_lo, v2, v0\n" + carry + load, false, 102},
		"a coherent load":    {start + carry + load + " glc", false, 102},
		"an atomic":          {start + carry + "global_atomic_or v1, v[4:5], v0, off glc", false, 102},
		"a pointer per lane": {start + "v_lshrrev_b32 v5, 8, v0\n v_or_b32 v5, 3, v5\n" + load, false, 102},
	})
}

func TestWindowIsNotThatOfAPointersLowBits(t *testing.T) {
	const wild = 1<<48 | dataAddress
	req := computeRequest(t, "v_mov_b32 v2, 0\n v_lshl_or_b32 v2, v0, 2, v2\n global_load_dword v1, v2, s[4:5]"+storeResult, nil, 0, wild>>32)
	if window := bind(t, valid(t, req), req).Buffers[0]; window.Address>>abi.AddressBits == 0 {
		t.Errorf("the window is at %#x", window.Address)
	}
	var fault *abi.Fault
	if _, err := run(req); !errors.As(err, &fault) || fault.Address != wild {
		t.Errorf("the load gave %v", err)
	}
}

func TestIdleLanesKeepOnlyWhatIsRead(t *testing.T) {
	// Reading a lane keeps the wave together. Lane n, if it is below 5, goes round n+1 times.
	const loop = `v_readlane_b32 s8, v0, 1
		v_mov_b32 v3, 7
		v_mov_b32 v2, v0
		v_lshlrev_b32 v9, 2, v0
		v_cmp_gt_u32 vcc_lo, 5, v0
		s_and_saveexec_b32 s6, vcc_lo
	top:
		v_add_nc_u32 v3, s8, v3
		buffer_store_dword v3, v9, s[0:3], 0 offen
		v_subrev_nc_u32 v2, 1, v2
		v_cmpx_le_i32 0, v2
		s_cbranch_execnz top
		%s
		s_mov_b32 exec_lo, s6
		%s`
	checkShortcuts(t, lacks("merge"), map[string]shortcut{
		"nothing":                  {fmt.Sprintf(loop, "", "buffer_load_dword v1, v9, s[0:3], 0 offen"), true, 10},
		"a result after the loop":  {fmt.Sprintf(loop, "", "v_mov_b32 v1, v3"), false, 10},
		"another lane's, when off": {fmt.Sprintf(loop, "v_readlane_b32 s8, v3, 3", "v_mov_b32 v1, s8"), false, 11},
	})
}

// division divides the second dword of each lane's pair by the first. It leaves room for an instruction before each of the last two steps.
const division = `
	v_lshl_or_b32 v0, s16, 6, v0
	v_lshlrev_b32 v0, 3, v0
	global_load_dwordx2 v[2:3], v0, s[4:5]
	v_div_scale_f32 v4, s8, v2, v2, v3
	v_div_scale_f32 v5, vcc_lo, v3, v2, v3
	v_rcp_f32 v6, v4
	v_fma_f32 v7, -v4, v6, 1.0
	v_fmac_f32 v6, v7, v6
	v_mul_f32 v7, v5, v6
	v_fma_f32 v8, -v4, v7, v5
	v_fmac_f32 v7, v8, v6
	v_fma_f32 v4, -v4, v7, v5
	%s
	v_div_fmas_f32 v4, v4, v6, v7
	%s
	v_div_fixup_f32 v4, v4, v2, v3
	global_store_dword v0, v4, s[4:5]
	s_endpgm`

func TestDivisionShortcutChangesNoBit(t *testing.T) {
	const keepDenormals = 3 << 16
	random, pairs := rand.New(rand.NewPCG(3, 4)), []uint32{}
	for d := range uint32(256) {
		for n := d % 2; n < 256; n += 2 {
			for _, exponent := range []uint32{d, n} {
				pairs = append(pairs, exponent<<23|random.Uint32()&[]uint32{0x807fffff, 0x807fffff, 0x80000000}[random.IntN(3)])
			}
		}
	}
	divide := func(beforeFinish, beforeFixup string, applies bool) []uint32 {
		req := request(abi.Compute, assemble(t, fmt.Sprintf(division, beforeFinish, beforeFixup)), toBytes(pairs...), 0, 0, 0, 0, 0, dataAddress>>32)
		req.Rsrc1, req.Rsrc2 = keepDenormals, req.Rsrc2|1<<7
		if text := finalIR(t, req); has(`\n  if `)(text) != applies {
			t.Errorf("with %q and %q it should apply: %v\n%s", beforeFinish, beforeFixup, applies, text)
		}
		if err := Run(req, &Dispatch{Groups: [3]uint32{uint32(len(pairs) / 128), 1, 1}, Memory: req.Memory.(abi.Regions)}); err != nil {
			t.Fatal(err)
		}
		results := make([]uint32, len(pairs))
		req.Memory.Read(dataAddress, results)
		return results
	}
	short, long := divide("", "", true), divide("", "v_not_b32 v4, v4\n v_xor_b32 v4, s9, v4\n v_xnor_b32 v4, s9, v4", false)
	divide("s_mov_b32 vcc_lo, s9", "", false)
	divide("", "v_mov_b32 v3, v2", false)
	for i := 0; i < len(pairs); i += 2 {
		want := math.Float32frombits(pairs[i+1]) / math.Float32frombits(pairs[i])
		if normal := math.Abs(float64(want)) >= 0x1p-126; short[i] != long[i] || normal && short[i] != math.Float32bits(want) {
			t.Fatalf("%#x / %#x is %#x the short way and %#x the long way; Go has %#x", pairs[i+1], pairs[i], short[i], long[i], math.Float32bits(want))
		}
	}
}
