package shadercase_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

var programs = flag.Int("programs", 12, "how many random assembly programs to run")

// Random programs do with EXEC and masks what a compiler other than LLVM, or a person, might.
// In the templates, %v is a VGPR, %s an SGPR, %m a mask, %d and %e are masks of this nesting depth,
// %c and %k its counters, %o is an outermost mask, %L and %M are new labels, and %B is a nested block.
//
// The compiler takes it that skipping code when EXEC is zero is only a short cut. So only a wild
// program, which reads another lane and thereby keeps its wave together, lets a block change the
// masks or registers of lanes that are off.
var (
	// usualStatements keep a lane's results independent of the other lanes.
	usualStatements = []string{
		"v_add_nc_u32 %v, %v, %v", "v_xad_u32 %v, %v, %s, %v", "v_alignbit_b32 %v, %v, %v, 7", "v_mad_u32_u24 %v, %v, 77, %v",
		"v_cmp_lt_u32 %m, %v, %v", "v_cmp_gt_i32 %m, %s, %v", "v_cndmask_b32 %v, %v, %v, %m", "v_add_co_ci_u32 %v, %m, %v, %v, %m",
		"s_and_MASK %m, %m, %m", "s_xor_MASK %m, %m, %m", "s_orn2_MASK %m, %m, EXEC", "s_mov_MASK %m, -1",
		"s_and_MASK %e, %m, EXEC; s_andn2_MASK %o, %o, EXEC; s_or_MASK %o, %o, %e", "v_cndmask_b32 %v, %v, %v, %o",
		"v_cmp_lt_u32 VCC, %v, %v; s_and_saveexec_MASK %d, VCC; %B; s_or_MASK EXEC, EXEC, %d",
		"s_and_saveexec_MASK %d, %m; s_cbranch_execz %L; %B; %L:; s_mov_MASK EXEC, %d",
		"s_and_saveexec_MASK %d, %m; s_xor_MASK %d, EXEC, %d; s_cbranch_execz %L; %B; %L:; s_andn2_saveexec_MASK %d, %d; s_cbranch_execz %M; %B; %M:; s_or_MASK EXEC, EXEC, %d",
		"s_mov_MASK %d, EXEC; v_cmpx_gt_i32 %v, %v; %B; s_andn2_MASK EXEC, %d, EXEC; %B; s_mov_MASK EXEC, %d",
		"s_mov_MASK %d, EXEC; v_and_b32 %c, 3, %v; %L:; %B; v_subrev_nc_u32 %c, 1, %c; v_cmpx_le_i32 0, %c; s_cbranch_execnz %L; s_mov_MASK EXEC, %d",
		"s_mov_MASK %d, 0; v_and_b32 %c, 3, %v; %L:; %B; v_sub_co_u32 %c, %e, %c, 1; s_or_MASK %d, %d, %e; s_andn2_MASK EXEC, EXEC, %d; s_cbranch_execnz %L; s_mov_MASK EXEC, %d",
		"s_and_b32 %k, %s, 3; %L:; %B; s_sub_u32 %k, %k, 1; s_cbranch_scc0 %L",
		"s_bitcmp1_b32 %s, 3; s_cbranch_scc1 %L; %B; s_branch %M; %L:; %B; %M:",
		"s_and_b32 %k, %s, 3; s_bitcmp1_b32 %s, 9; s_cbranch_scc1 %M; %L:; %B; %M:; %B; s_sub_u32 %k, %k, 1; s_cbranch_scc0 %L",
	}
	// Each program also gets one or two of these, or none.
	unusualStatements = []string{
		"s_lshl3_add_u32 %s, %s, %s", "s_add_u32 %s, %s, 0x1234567; v_xor_b32 %v, %s, %v", "s_mul_i32 %s, %s, 77",
		"s_bcnt1_i32_MASK %s, %m", "s_ff1_i32_MASK %s, EXEC", "s_lshl_MASK %m, %m, 1", "s_wqm_MASK %m, %m", "s_mov_MASK %m, BITS",
		"s_and_MASK %m, %m, EXEC; s_cselect_b32 %s, %s, 5", "s_cmp_lt_u32 %s, %s; s_cselect_MASK %m, EXEC, %m", "v_add_nc_u32 %v, vcc_lo, %v",
		"v_readfirstlane_b32 %s, %v", "v_readlane_b32 %s, %v, 21", "v_writelane_b32 %v, %s, 3", "v_add_nc_u32_dpp %v, %v, %v row_ror:5",
		"v_mov_b32_dpp %v, %v quad_perm:[1,0,3,2] fi:1", "v_mbcnt_lo_u32_b32 %v, exec_lo, %v", "ds_bpermute_b32 %v, %v, %v",
		"v_cmp_eq_u32 VCC, 2, v10; s_cbranch_vccz %L; %B; %L:", "s_and_MASK VCC, EXEC, %m; s_cbranch_vccnz %L; %B; %L:",
		"s_and_MASK %d, EXEC, %m; s_cbranch_scc0 %L; %B; %L:", "s_cbranch_execnz %L; s_add_u32 %s, %s, 1; %L:",
		"s_mov_MASK %d, EXEC; s_cbranch_execz %M; v_and_b32 %c, 3, %v; %L:; v_readfirstlane_b32 %k, %c; v_cmp_eq_u32 VCC, %k, %c; s_and_saveexec_MASK %e, VCC; " +
			"v_add_nc_u32 %v, %k, %v; %B; s_xor_MASK EXEC, EXEC, %e; s_cbranch_execnz %L; %M:; s_mov_MASK EXEC, %d",
	}
	wildStatements = []string{
		"s_or_saveexec_MASK %d, -1; %B; s_mov_MASK EXEC, %d", "s_mov_MASK %d, EXEC; s_mov_MASK EXEC, %m; %B; s_mov_MASK EXEC, %d",
		"s_mov_MASK %d, EXEC; s_not_MASK EXEC, EXEC; %B; s_mov_MASK EXEC, %d", "s_mov_MASK %d, EXEC; s_mov_b32 exec_lo, 0xffff; %B; s_mov_MASK EXEC, %d",
	}
	hole = regexp.MustCompile(`%\w`)
)

type programWriter struct {
	*rand.Rand
	wave, labels int
	unusual      []string
	wild         bool
}

func (w *programWriter) block(depth, length int) string {
	var statements []string
	if !w.wild || depth == 0 {
		statements = []string{"v_cmp_lt_u32 " + w.mask(16+4*depth) + ", v4, v5; v_cmp_lt_u32 " + w.mask(18+4*depth) + ", v5, v6"}
	}
	for length += len(statements); len(statements) < length; {
		template := usualStatements[w.IntN(len(usualStatements))]
		if len(w.unusual) > 0 && w.IntN(5) == 0 {
			template = w.unusual[w.IntN(len(w.unusual))]
		}
		if depth < 3 || !strings.Contains(template, "%B") {
			statements = append(statements, w.fill(template, depth))
		}
	}
	return strings.Join(statements, "; ")
}

func (w *programWriter) mask(first int) string { return registers("s", first, w.wave/32) }

func (w *programWriter) fill(template string, depth int) string {
	w.labels++
	label, masks := w.labels, []string{w.mask(16 + 4*depth), w.mask(18 + 4*depth)}
	if w.wild {
		masks = []string{w.mask(16), w.mask(18), "VCC"}
	}
	return hole.ReplaceAllStringFunc(template, func(name string) string {
		if name == "%B" {
			return w.block(depth+1, 1+w.IntN(3))
		}
		return map[string]string{
			"%v": fmt.Sprint("v", 4+w.IntN(4)), "%s": fmt.Sprint("s", 12+w.IntN(3)), "%m": masks[w.IntN(len(masks))], "%o": w.mask(16),
			"%d": w.mask(70 + 4*depth), "%e": w.mask(72 + 4*depth), "%c": fmt.Sprint("v", 50+depth), "%k": fmt.Sprint("s", 90+depth),
			"%L": fmt.Sprint("first", label), "%M": fmt.Sprint("second", label),
		}[name]
	})
}

func randomProbes() (probes []probe) {
	for n := *seed; n < *seed+*programs; n++ {
		w := &programWriter{Rand: rand.New(rand.NewPCG(uint64(n), 7)), wave: 32 << (n % 2), wild: n%3 == 0}
		for range w.IntN(3) {
			w.unusual = append(w.unusual, unusualStatements[w.IntN(len(unusualStatements))])
		}
		last := "; v_cndmask_b32 v7, v7, v4, %m; v_add_nc_u32 v6, %s, v6"
		if w.wild {
			w.unusual = append(w.unusual, wildStatements[w.IntN(len(wildStatements))])
			last += "; v_readlane_b32 s12, v4, 5; v_add_nc_u32 v5, s12, v5"
		}
		code := "s_mov_b32 s12, s65; s_mov_b32 s13, s66; s_mov_b32 s14, s67; v_cmp_lt_u32 VCC, v6, v4; " + w.block(0, 6) + w.fill(last, 0)
		probes = append(probes, probe{name: fmt.Sprint("program ", n), code: code, wave: w.wave, results: []result{{first: "v4", t: isa.B128}}})
	}
	return probes
}
