package shadercase_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

func named(op isa.Op, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(op.String(), part) })
}

// simple is a probe whose result is in v4, and which is named by its code.
func simple(t isa.Type, format string, args ...any) probe {
	code := fmt.Sprintf(format, args...)
	return probe{name: code, code: code, results: []result{{first: "v4", t: t}}}
}

// The results of a scalar probe are s[12:13], which start arbitrary, and SCC, which does too.
func scalarProbe(format string, args ...any) probe {
	name := fmt.Sprintf(format, args...)
	return probe{
		name: name, scalar: true, results: []result{{first: "s12", t: isa.B96}},
		code: "s_mov_b64 s[12:13], s[66:67]; s_bitcmp1_b32 s65, 0; " + name + "; s_cselect_b32 s14, 1, 0",
	}
}

func scalarProbes() (probes []probe) {
	for op := range isa.Ops() {
		info := op.Info()
		if info.Enc > isa.SOPC || op.Has(isa.Jump|isa.Branch|isa.ReadsM0) || named(op, "reg", "wait", "version", "getpc") {
			continue
		}
		var operands []string
		if info.Dst != isa.NoType {
			operands = append(operands, registers("s", 12, info.Dst.Dwords()))
		}
		for i, t := range info.Src[:info.NumSrc] {
			operands = append(operands, scalarInput(t, i))
		}
		instruction := func() string { return op.String() + " " + strings.Join(operands, ", ") }
		switch {
		case info.Enc == isa.SOPK:
			for _, constant := range []string{"0x10", "0x8000", "0xffff"} {
				operands[1] = constant
				probes = append(probes, scalarProbe("s_mov_b32 s12, s41; %s", instruction()))
			}
		case op.Has(isa.WritesEXEC):
			p := scalarProbe("s_mov_MASK EXEC, %s; %s; v_mov_b32 v4, 0; s_mov_MASK VCC, EXEC; s_mov_MASK EXEC, -1; s_mov_b32 s15, vcc_lo", scalarInput(info.Dst, 1), instruction())
			p.scalar, p.wave, p.results = false, info.Dst.Bits(), []result{{first: "s12", t: isa.B128}, {first: "v4", t: isa.B32}}
			probes = append(probes, p)
		default:
			probes = append(probes, scalarProbe("%s", instruction()))
		}
	}
	for _, code := range strings.Split(strings.TrimSpace(scalarExtras), "\n") {
		probes = append(probes, scalarProbe("%s", code))
	}
	for _, condition := range []string{"scc0", "scc1", "vccz", "vccnz", "cdbgsys", "cdbguser", "cdbgsys_or_user", "cdbgsys_and_user"} {
		probes = append(probes, scalarProbe("s_mov_b64 s[16:17], s[46:47]; s_mov_MASK VCC, BITS; s_cbranch_%s 1; s_mov_b32 s12, 7", condition))
	}
	return probes
}

// scalarExtras has constants and special sources, and the opcodes that need a setting.
const scalarExtras = `
s_mov_b64 s[12:13], 0x80000001
s_mov_b64 s[12:13], -16; s_xor_b64 s[12:13], s[12:13], 0.5
s_ashr_i64 s[12:13], -2, s40
s_add_u32 s12, src_scc, 0.15915494; s_add_u32 null, s40, s41
s_mov_MASK VCC, BITS; s_add_u32 s12, src_vccz, 8; s_add_u32 s13, src_execz, 8
s_mov_b32 vcc_lo, s40; s_mov_b32 vcc_hi, s41; s_mov_b32 m0, s42; s_xor_b32 s12, vcc_lo, m0; s_mov_b32 s13, vcc_hi
s_mov_b64 s[12:13], src_shared_base; s_mov_b64 s[16:17], src_private_limit; s_xor_b64 s[12:13], s[12:13], s[16:17]
s_and_b32 m0, s65, 15; s_movrels_b32 s12, s40
s_and_b32 m0, s65, 14; s_movrels_b64 s[12:13], s[40:41]
s_and_b32 m0, s65, 1; s_movreld_b32 s12, s40
s_and_b32 m0, s65, 2; s_movreld_b64 s[10:11], s[46:47]
s_and_b32 m0, s65, 0x10007; s_movrelsd_2_b32 s12, s40
s_branch 1; s_mov_b32 s12, 7; s_mov_b32 s13, 8
s_getpc_b64 s[12:13]
s_getpc_b64 s[16:17]; s_add_u32 s16, s16, 16; s_addc_u32 s17, s17, 0; s_setpc_b64 s[16:17]; s_mov_b32 s12, 7
s_call_b64 s[16:17], 1; s_branch 2; s_mov_b32 s12, s40; s_setpc_b64 s[16:17]; s_mov_b32 s13, s16
s_getpc_b64 s[18:19]; s_add_u32 s18, s18, 16; s_addc_u32 s19, s19, 0; s_swappc_b64 s[16:17], s[18:19]; s_branch 2; s_mov_b32 s12, s16; s_setpc_b64 s[16:17]
s_getreg_b32 s12, hwreg(HW_REG_MODE, 0, 10); s_getreg_b32 s13, hwreg(HW_REG_MODE, 5, 3)
s_denorm_mode 15; s_round_mode 0; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; s_getreg_b32 s13, hwreg(HW_REG_MODE, 0, 8)
s_mov_b32 s16, 0; s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s16; s_getreg_b32 s12, hwreg(HW_REG_MODE, 0, 8)
s_nop 3; s_sleep 1; s_wakeup; s_clause 1; s_inst_prefetch 1; s_version 4; s_icache_inv; s_barrier; s_wait_idle; s_waitcnt_depctr 0xffe3
s_waitcnt_vscnt null, 0; s_waitcnt_vmcnt null, 0; s_waitcnt_expcnt null, 0; s_waitcnt_lgkmcnt null, 0; v_nop; v_pipeflush; v_clrexcp; ds_nop
s_gl1_inv; s_dcache_inv; buffer_gl0_inv; buffer_gl1_inv; s_atc_probe 7, s[4:5], 0; s_atc_probe_buffer 7, s[0:3], 0
s_dcache_wb; s_dcache_discard s[4:5], 0; s_dcache_discard_x2 s[4:5], 0
s_incperflevel 1; s_decperflevel 1
s_ttracedata; s_ttracedata_imm 1
s_sethalt 0
s_get_waveid_in_workgroup s12
s_sendmsg sendmsg(MSG_INTERRUPT)
`

// tolerance gives what Vulkan allows the approximate opcodes.
func tolerance(op isa.Op) (rel, abs float64) {
	switch t := op.Info().Dst; {
	case !named(op, "_rcp_", "_rsq_", "_sqrt_", "_exp_f", "_log_", "_sin_", "_cos_") || !t.IsFloat():
		return 0, 0
	case named(op, "_sin_", "_cos_"):
		return 0, 1e-3
	case t == isa.F16:
		return 0x1p-9, 0x1p-24
	case named(op, "_exp_"):
		return 0x1p-16, 0
	case named(op, "_log_"):
		return 0x1p-21, 0x1p-21
	}
	return 0x1p-21, 0
}

// vectorProbe runs an opcode on its types' columns. Each decoration is a format for one source.
func vectorProbe(op isa.Op, suffix, modifiers string, decorations ...string) probe {
	info := op.Info()
	operands := []string{registers("v", 4, info.Dst.Dwords())}
	if info.SDst != isa.NoType {
		operands = append(operands, "VCC")
	}
	for i, t := range info.Src[:info.NumSrc] {
		operand := vectorInput(t, i)
		switch {
		case t == isa.Mask:
			operand = "VCC"
		case t == isa.K16 || t == isa.K32:
			operand = map[isa.Type]string{isa.K16: "0xc248", isa.K32: "0xc0490fdb"}[t]
		case t == isa.B128:
			operand = vectorInput(t, 1)
		case i == 1 && named(op, "ldexp"):
			operand = fmt.Sprint("v", smallReg)
		case i == 0 && named(op, "div_scale"): // it must be one of the others
			operand = vectorInput(t, 1+len(modifiers)%2)
		}
		if i < len(decorations) {
			operand = fmt.Sprintf(decorations[i], operand)
		}
		operands = append(operands, operand)
	}
	p := simple(info.Dst, "%v%s %s %s", op, suffix, strings.Join(operands, ", "), strings.TrimSpace(modifiers))
	p.results[0].rel, p.results[0].abs = tolerance(op)
	if op.Has(isa.ReadsDst) {
		p.code = fmt.Sprintf("v_mov_b32 v4, %s; %s", vectorInput(info.Dst, 2), p.code)
	}
	if op.Has(isa.ReadsVCC) || info.Src[2] == isa.Mask {
		p.code = "v_cmp_gt_i32 VCC, 0, v36; " + p.code
	}
	if info.SDst != isa.NoType {
		p.code += "; v_cndmask_b32 v8, 0, 1, VCC"
		p.results = append(p.results, result{first: "v8", t: isa.B32})
	}
	return p
}

func vectorProbes() (probes []probe) {
	for op := range isa.Ops() {
		info := op.Info()
		if !info.Enc.IsVectorALU() || info.Dst == isa.NoType || op.Has(isa.ReadsM0) || named(op, "lane", "swap") {
			continue
		}
		probes = append(probes, vectorProbe(op, "", ""))
		float := info.Dst.IsFloat() && info.Src[0].IsFloat()
		halves := []string{"0,1,1,0", "1,0,0,1"}[op%2]
		switch {
		case named(op, "div_scale"):
			probes = append(probes, vectorProbe(op, "", " "))
		case named(op, "fma_mix"):
			probes = append(probes, mixProbe(op, "-|v25|, v23, v27 op_sel:[1,0,0] op_sel_hi:[1,0,1]"), mixProbe(op, "v22, -v26, |v24| op_sel_hi:[0,1,0] clamp"))
		case info.Enc == isa.VOP3P && named(op, "v_pk"):
			list := func(bits string) string { return "[" + bits[:2*info.NumSrc-1] + "]" }
			modifiers := "op_sel:" + list(halves) + " op_sel_hi:" + list("0,0,1")
			if float {
				modifiers += " neg_lo:" + list("1,0,1") + " neg_hi:" + list("0,1,1")
			}
			probes = append(probes, vectorProbe(op, "", modifiers))
		case info.Enc == isa.VOP3 && info.Src[0].Bits() == 16 && named(op, "mad_", "fma_", "3_", "add_", "sub_", "pack", "pknorm", "fixup"):
			if info.Dst.Bits() != 16 {
				halves = halves[:2*info.NumSrc] + "0"
			}
			probes = append(probes, vectorProbe(op, "", "op_sel:["+halves[:2*info.NumSrc+1]+"]"))
		}
		saturates := named(op, "add_nc", "sub_nc", "rev_nc", "_co_", "pk_add", "pk_sub", "mad_u16", "mad_i16", "mad_u32", "mad_i32", "v_sad_", "v_msad", "v_mul_i32", "v_mul_u32", "dot")
		switch {
		case op.Has(isa.NoVOP3) || op == isa.V_DOT2_F32_F16:
		case saturates || float && named(op, "v_pk"):
			probes = append(probes, vectorProbe(op, "", "clamp"))
		case float && named(op, "v_add_", "v_fma_f", "v_max_", "v_mac_f", "v_floor_", "v_cvt_f"):
			probes = append(probes, vectorProbe(op, "", "clamp", "-%s", "|%s|", "-|%s|"))
		}
	}
	return slices.Concat(probes, compareProbes(), modifierProbes())
}

func mixProbe(op isa.Op, operands string) probe {
	return simple(op.Info().Dst, "%v v4, %s", op, operands)
}

// compareProbes gathers each type's comparisons into the bits of one result, the last in bit 0.
func compareProbes() (probes []probe) {
	index := map[string]int{}
	for op := range isa.Ops() {
		info := op.Info()
		if info.Enc != isa.VOPC {
			continue
		}
		name := strings.Split(op.String(), "_")[1] + " " + info.Src[0].String()
		if _, seen := index[name]; !seen {
			index[name] = len(probes)
			probes = append(probes, simple(isa.B32, "v_mov_b32 v4, 0"))
		}
		p := &probes[index[name]]
		p.name = name
		operands := vectorInput(info.Src[0], 0) + ", " + vectorInput(info.Src[0], 1)
		if named(op, "class") {
			operands = vectorInput(info.Src[0], 0) + fmt.Sprint(", v", randomReg)
		}
		if op.Has(isa.WritesEXEC) {
			p.code += fmt.Sprintf("; v_lshlrev_b32 v4, 1, v4; s_mov_MASK SAVED, EXEC; %v %s; v_or_b32 v4, 1, v4; s_mov_MASK EXEC, SAVED", op, operands)
		} else {
			p.code += fmt.Sprintf("; %v VCC, %s; v_add_co_ci_u32 v4, VCC, v4, v4, VCC", op, operands)
		}
	}
	return probes
}

func modifierProbes() (probes []probe) {
	selections := []string{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"}
	for i := range 3 * len(selections) {
		op := []isa.Op{isa.V_ADD_NC_U32, isa.V_MAX_I32, isa.V_XOR_B32, isa.V_MUL_I32_I24}[i%4]
		modifiers := fmt.Sprintf("dst_sel:%s dst_unused:UNUSED_%s src0_sel:%s src1_sel:%s",
			selections[i%7], []string{"PAD", "SEXT", "PRESERVE"}[i%3], selections[(i+2)%7], selections[i*3%7])
		probes = append(probes, vectorProbe(op, "_sdwa", modifiers, []string{"%s", "sext(%s)"}[i%2], []string{"%s", "sext(%s)"}[i/2%2]))
	}
	for t, lines := range map[isa.Type]string{isa.B32: integerExtras, isa.F32: singleExtras, isa.F16: halfExtras, isa.F64: doubleExtras} {
		for _, code := range strings.Split(strings.TrimSpace(lines), "\n") {
			probes = append(probes, simple(t, "%s", code))
		}
	}
	slices.SortStableFunc(probes, func(a, b probe) int { return int(a.results[0].t) - int(b.results[0].t) })
	return probes
}

const integerExtras = `
v_cndmask_b32 v4, -v10, |v11|, BITS
v_add_co_ci_u32 v4, SAVED, v10, -1, BITS; v_cndmask_b32 v4, v4, 5, SAVED
v_add3_u32 v4, s40, 0x12345678, -16
v_add_nc_u16 v4, v13, -3
v_pk_add_u16 v4, v13, 5
v_pk_add_u16 v4, v13, 0x12345678
v_pk_sub_i16 v4, v13, -2 op_sel_hi:[1,0]
v_lshlrev_b64 v[8:9], v10, -1; v_xor_b32 v4, v8, v9
v_cvt_i32_f32 v4, -|v22|
v_cvt_u32_f64 v4, -v[28:29]
v_add_nc_u32_sdwa v4, s40, 7 src0_sel:WORD_1
v_cmp_lt_i32_sdwa SAVED, sext(v10), v11 src0_sel:BYTE_3 src1_sel:WORD_0; v_cndmask_b32 v4, 0, 1, SAVED
v_cmp_gt_f16_sdwa VCC, -v25, |v26| src0_sel:WORD_1 src1_sel:WORD_0; v_cndmask_b32_sdwa v4, v10, v11, VCC src0_sel:BYTE_1 src1_sel:WORD_1
v_cmp_class_f32 SAVED, -|v22|, 0x1c; v_cndmask_b32 v4, 0, 1, SAVED
v_cmp_lt_f64 VCC, 0x40040000, v[28:29]; v_cndmask_b32 v4, 0, 1, VCC
v_mov_b32 v8, v11; v_swap_b32 v4, v8; v_sub_nc_u32 v4, v4, v8
s_and_b32 m0, s65, 15; v_movrels_b32 v4, v10
s_and_b32 m0, s65, 1; v_movreld_b32 v4, v10; v_sub_nc_u32 v4, v4, v5
s_and_b32 m0, s65, 1; v_movrelsd_b32 v4, v10; v_sub_nc_u32 v4, v4, v5
s_and_b32 m0, s65, 0x10007; v_movrelsd_2_b32 v4, v10; v_sub_nc_u32 v4, v4, v5
s_and_b32 m0, s65, 0x10001; v_swaprel_b32 v4, v6; v_sub_nc_u32 v4, v4, v6
s_mov_MASK SAVED, EXEC; v_cmpx_eq_u32 2, v10; s_cbranch_execz 1; v_mov_b32 v4, 7; s_cbranch_execnz 1; v_mov_b32 v4, 9; s_mov_MASK EXEC, SAVED
`

const singleExtras = `
v_mul_f32 v4, v22, v23 mul:2
v_add_f32 v4, v22, -4.0 mul:4
v_fma_f32 v4, v22, 0.15915494, s52 div:2
v_mul_f32 v4, v22, v23 clamp div:2
v_cvt_f32_i32 v4, v10 mul:2
v_cvt_f32_u32_sdwa v4, v10 src0_sel:WORD_1
v_cvt_f32_f16_sdwa v4, -v25 src0_sel:WORD_1
v_mul_f32_sdwa v4, -v22, |v23| clamp
v_fma_mix_f32 v4, v25, 2.0, 0.5 op_sel_hi:[1,1,0]
`

const halfExtras = `
v_mul_f16 v4, 0.15915494, v25
v_add_f16 v4, 0x3555, v25
v_mul_f16 v4, v25, v26 mul:2
v_add_f16_sdwa v4, v25, -v26 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1 src1_sel:WORD_0
v_mul_f16_sdwa v4, |v25|, v26 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:WORD_1
v_cvt_f16_f32_sdwa v4, v22 dst_sel:WORD_1 dst_unused:UNUSED_PAD
v_pk_mul_f16 v4, v25, 2.0 op_sel_hi:[1,0]
v_pk_add_f16 v4, v25, 2.0
v_pk_add_f16 v4, v25, 0x3c004200
`

const doubleExtras = `
v_mul_f64 v[4:5], v[28:29], 0.15915494309189532
v_add_f64 v[4:5], v[28:29], 0x40090000
v_fma_f64 v[4:5], v[28:29], -4.0, s[58:59]
`

// crossLaneProbes run in both wave sizes, with all lanes and with about three in four.
func crossLaneProbes() (probes []probe) {
	lines := strings.Split(strings.TrimSpace(crossLaneCode), "\n")
	for i, control := range []string{"quad_perm:[3,0,0,2]", "row_shl:3", "row_shr:1", "row_shr:15", "row_ror:7", "row_mirror", "row_half_mirror", "row_share:9", "row_xmask:6"} {
		lines = append(lines, "v_mov_b32_dpp v4, v36 "+control+[]string{"", " bound_ctrl:1", " fi:1"}[i%3],
			fmt.Sprintf("v_sub_nc_u32_dpp v4, v4, v37 %s row_mask:%d bank_mask:%d%s", control, 15-i, 7+i, []string{" fi:1", "", " bound_ctrl:1"}[i%3]))
	}
	for _, pattern := range []int{0x801b, 0x401f, 0x7c1f, 0x0078, 0x2cb5, 0xc060, 0xc4a8, 0xe000, 0xe010} {
		lines = append(lines, fmt.Sprint("ds_swizzle_b32 v4, v36 offset:", pattern))
	}
	for i, code := range lines {
		for _, wave := range []int{32, 64} {
			p := simple(isa.B32, "%s", code)
			if p.wave = wave; i%2 == wave/64 || *all {
				probes = append(probes, p)
			}
			p.name += " (some lanes)"
			p.code = "s_mov_MASK SAVED, EXEC; v_cmpx_lt_u32 0x40000000, v37; " + code + "; s_waitcnt 0; s_mov_MASK EXEC, SAVED"
			if i%2 != wave/64 || *all {
				probes = append(probes, p)
			}
		}
	}
	loop := simple(isa.B32, "s_mov_b64 exec, s[46:47]; s_subvector_loop_begin s12, 3; s_bcnt1_i32_b64 s13, exec; v_add_nc_u32 v4, s13, v4; s_subvector_loop_end s12, -3; "+
		"v_not_b32 v4, v4; s_mov_b64 exec, -1")
	loop.wave = 64
	return append(probes, loop)
}

const crossLaneCode = `
v_readfirstlane_b32 s12, v36; v_mov_b32 v4, s12
s_mov_MASK VCC, EXEC; s_mov_MASK EXEC, 0; v_readfirstlane_b32 s12, v36; s_mov_MASK EXEC, VCC; v_mov_b32 v4, s12
v_readlane_b32 s12, v36, s65; v_readlane_b32 s13, v36, 31; v_add3_u32 v4, s12, s13, 0
v_writelane_b32 v4, s40, s65; v_writelane_b32 v4, -3, 17
v_cmp_lt_i32 VCC, v35, v36; s_bcnt1_i32_MASK s12, VCC; v_add3_u32 v4, vcc_lo, s12, 0
v_add_co_u32 v8, VCC, v35, v36; s_ff1_i32_MASK s12, VCC; s_brev_MASK VCC, VCC; v_cndmask_b32 v4, s12, v8, VCC
v_mbcnt_lo_u32_b32 v4, exec_lo, 0; s_wqm_MASK VCC, EXEC; v_mbcnt_lo_u32_b32 v4, vcc_lo, v4
s_mov_b32 s12, 1; v_cmp_eq_u32 VCC, 2, v10; s_cbranch_vccz 1; s_mov_b32 s12, 2; v_mov_b32 v4, s12
s_mov_b32 s12, 1; s_mov_MASK VCC, EXEC; v_cmpx_eq_u32 2, v11; s_cbranch_execz 1; s_mov_b32 s12, 2; s_mov_MASK EXEC, VCC; v_mov_b32 v4, s12
v_permlane16_b32 v4, v36, s65, s66
v_permlanex16_b32 v4, v36, s65, s66
v_permlane16_b32 v4, v4, s65, s66 op_sel:[1,0]
v_permlanex16_b32 v4, v36, s65, s66 op_sel:[0,1]
v_mov_b32_dpp v4, v36 dpp8:[7,1,1,0,4,2,6,3]
v_xor_b32_dpp v4, v4, v37 dpp8:[1,2,3,4,5,6,7,0] fi:1
v_cvt_f32_ubyte0 v8, v36; v_cvt_f32_ubyte1 v4, v36; v_fmac_f32_dpp v4, -v8, |v8| row_shr:2 row_mask:7 bank_mask:15
v_cmp_lt_i32 VCC, v35, v36; v_add_co_ci_u32_dpp v4, VCC, v35, v36, VCC row_mirror fi:1; v_cndmask_b32_dpp v4, v37, v4, VCC row_ror:1
ds_bpermute_b32 v4, v35, v36 offset:8
v_mul_u32_u24 v8, 20, v0; ds_permute_b32 v4, v8, v36 offset:12
v_and_b32 v8, 0x7c, v35; ds_permute_b32 v4, v8, v36
`
