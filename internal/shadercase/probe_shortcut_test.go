package shadercase_test

import (
	"fmt"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// shortcutProbes has the code that the compiler takes short cuts with, and code that is nearly the same.
// The probes' memory straddles a multiple of 4 GiB, and only its first rows are in a window.
func shortcutProbes() (probes []probe) {
	const memory = `
v_add_co_u32 v8, VCC, s28, v2; v_add_co_ci_u32 v9, VCC, s29, 0, VCC; global_load_dwordx4 v[4:7], v[8:9], off; v_add_nc_u32 v40, 20, v2; global_store_dword v40, v4, s[28:29]; v_xor_b32 v41, v5, v6; global_store_dwordx2 v[8:9], v[41:42], off offset:24
v_and_b32 v8, 12, v35; v_add_nc_u32 v8, v8, v2; s_mov_MASK SAVED, EXEC; v_cmpx_lt_i32 0, v37; global_load_dwordx2 v[4:5], v8, s[28:29]; global_load_ubyte v6, v8, s[28:29] offset:9; s_mov_MASK EXEC, SAVED
global_load_dword v4, v2, s[28:29]; v_and_b32 v4, 28, v4; v_add_nc_u32 v4, v4, v2; global_load_dword v5, v4, s[28:29]
v_add_co_u32 v8, VCC, s28, v2; v_add_co_ci_u32 v9, VCC, s29, 0, VCC; v_and_b32 v40, 3, v35; s_mov_MASK SAVED, EXEC; 1: global_store_dword v[8:9], v40, off; v_add_co_u32 v8, VCC, v8, 4; v_add_co_ci_u32 v9, VCC, 0, v9, VCC; v_subrev_nc_u32 v40, 1, v40; v_cmpx_le_i32 0, v40; s_cbranch_execnz 1b; s_mov_MASK EXEC, SAVED
s_mov_b32 s12, 3; 1: s_load_dwordx2 s[14:15], s[28:29], 0; s_add_u32 s28, s28, 0x3000; s_addc_u32 s29, s29, 0; s_waitcnt 0; v_xad_u32 v4, v4, s14, v5; v_xor_b32 v5, s15, v5; s_sub_u32 s12, s12, 1; s_cmp_lg_u32 s12, 0; s_cbranch_scc1 1b
v_and_b32 v8, 0x1800, v35; v_lshl_add_u32 v8, v8, 1, v3; s_mov_MASK SAVED, EXEC; ds_write_b128 v8, v[16:19]; v_cmpx_lt_i32 0, v37; ds_write_b96 v8, v[34:36] offset:4; s_mov_MASK EXEC, SAVED; ds_read_b128 v[4:7], v8
`
	const loop = "s_mov_MASK s[12:13], %s; s_mov_b32 s14, s65; 1: s_ff1_i32_MASK s15, s[12:13]; v_readlane_b32 s16, v36, s15; s_lshl_MASK s[18:19], 1, s15; " +
		"s_andn2_MASK s[12:13], s[12:13], s[18:19]; s_%s s14, s14, s16; s_cmp_lg_u64 s[12:13], 0; s_cbranch_scc1 1b; v_mov_b32 v4, s14; v_mov_b32 v5, s15; v_mov_b32 v6, s16; v_mov_b32 v7, s18"
	for _, wave := range []int{32, 64} {
		add := func(code string) {
			if wave == 32 {
				code = strings.NewReplacer("s[12:13]", "s12", "s[18:19]", "s18", "lg_u64", "lg_u32").Replace(code)
			}
			p := simple(isa.B128, "%s", code)
			p.wave, p.cell = wave, isa.U64
			probes = append(probes, p)
		}
		for i, code := range strings.Split(strings.TrimSpace(memory), "\n") {
			if *all || i%2 == wave/64 {
				add("v_mov_b32 v42, v10; " + code)
			}
		}
		for i, op := range []string{"add_u32", "and_b32", "or_b32", "xor_b32", "min_u32", "min_i32", "max_u32", "max_i32"} {
			if *all || i%2 == wave/64 {
				add("v_cmp_lt_u32 VCC, 0xf0000000, v37; " + fmt.Sprintf(loop, []string{"VCC", "VCC", "BITS", "EXEC"}[i%4], op))
			}
		}
	}
	return probes
}
