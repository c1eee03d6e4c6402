package shadercase_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/internal/shadercase/reference"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// accessOperands returns the code that puts a memory opcode's data in file[first:], the name of
// those registers, and the type that memory should start with.
func accessOperands(op isa.Op, file string, first int) (setup, data string, cell isa.Type) {
	info := op.Info()
	if cell = isa.U64; op.Has(isa.Atomic) {
		cell = info.Dst
	}
	n := info.Src[1].Dwords()
	for i := range n {
		// A compare-and-swap compares with the second operand, which often equals the first.
		reg := columnOf(cell).reg + i
		switch size := cell.Dwords(); {
		case op.Has(isa.Store):
			reg = randomReg + i%3
		case n > size && i < size:
			reg += 2 * size
		case n == size:
			reg += size
		}
		if file == "s" {
			reg += 30
		}
		setup += fmt.Sprintf("%s_mov_b32 %[1]s%[2]d, %[1]s%[3]d; ", file, first+i, reg)
	}
	return setup, registers(file, first, max(n, info.Dst.Dwords())), cell
}

// vectorAccess makes a probe of a flat, global, scratch or buffer opcode, given its address operands.
func vectorAccess(op isa.Op, prelude, address, tail string, returns bool) probe {
	info := op.Info()
	setup, data, cell := accessOperands(op, "v", 4)
	dst := registers("v", 4, info.Dst.Dwords())
	var operands []string
	switch {
	case info.Enc == isa.MUBUF || info.Enc == isa.MTBUF:
		operands = []string{data, address}
	case op.Has(isa.Load):
		operands = []string{dst, address}
	case returns:
		operands = []string{dst, address, data}
	default:
		operands = []string{address, data}
	}
	operands = slices.DeleteFunc(operands, func(o string) bool { return o == "" })
	name := op.String() + " " + strings.Join(operands, ", ") + tail
	p := probe{name: name, code: prelude + setup + name, cell: cell}
	if returns {
		p.code += " glc"
	}
	if returns || op.Has(isa.Load) {
		p.results = []result{{first: "v4", t: info.Dst}}
		if info.Dst.Bits() < 32 {
			p.results[0].t = isa.B32
		}
	}
	return p
}

const (
	cellAddress    = "v_add_co_u32 v8, VCC, s28, v2; v_add_co_ci_u32 v9, VCC, s29, 0, VCC; "
	sharedAddress  = "s_mov_b64 s[12:13], src_shared_base; v_mov_b32 v8, v3; v_mov_b32 v9, s13; "
	privateAddress = "s_mov_b64 s[12:13], src_private_base; v_and_b32 v8, 32, v35; v_mov_b32 v9, s13; "
)

// inLDS and inScratch give a probe a cell in that memory, and make what it leaves there a result.
func inLDS(p probe, t isa.Type, offset int) probe {
	fill := fmt.Sprintf("ds_write_b128 v3, v[34:37] offset:%d; ds_write_b%d v3, %s offset:%[1]d; ", offset, t.Bits(), vectorInput(t, 0))
	p.code = fill + p.code + fmt.Sprintf("; ds_read_b128 v[44:47], v3 offset:%d", offset)
	p.results, p.cell = append(p.results, result{first: "v44", t: isa.B128}), isa.NoType
	return p
}

func inScratch(p probe) probe {
	p.code = "v_and_b32 v40, 32, v35; scratch_store_dwordx4 v40, v[16:19], off; " + p.code + "; scratch_load_dwordx4 v[44:47], v40, off"
	p.results, p.cell = append(p.results, result{first: "v44", t: isa.B128}), isa.NoType
	return p
}

func memoryProbes() (probes []probe) {
	for op := range isa.Ops() {
		info := op.Info()
		if !op.Has(isa.Load|isa.Store|isa.Atomic) || op.Has(isa.Formatted) {
			continue
		}
		// Narrow accesses are tried at the end of a dword.
		offset := fmt.Sprint(" offset:", max(4-max(info.Dst.Bits(), info.Src[1].Bits())/8, 0))
		returns := op.Has(isa.Atomic)
		switch enc := info.Enc; {
		case enc == isa.SMEM:
			probes = append(probes, scalarAccess(op))
		case enc == isa.DS && !named(op, "addtid", "append", "consume"):
			probes = append(probes, shareAccess(op))
		case enc == isa.GLOBAL && named(op, "addtid"):
			probes = append(probes, vectorAccess(op, "v_readfirstlane_b32 s12, v2; s_add_u32 s12, s28, s12; s_addc_u32 s13, s29, 0; ", "", ", s[12:13] offset:8", false))
		case enc == isa.GLOBAL:
			probes = append(probes, vectorAccess(op, "", "v2", ", s[28:29]"+offset, returns))
		case enc == isa.MUBUF:
			probes = append(probes, vectorAccess(op, "", "v2", ", s[28:31], 0 offen"+offset, returns))
		case enc == isa.SCRATCH:
			probes = append(probes, inScratch(vectorAccess(op, "", "v40", ", off"+offset, false)))
		case enc == isa.FLAT:
			p := vectorAccess(op, cellAddress, "v[8:9]", offset, returns)
			probes = append(probes, p)
			if named(op, "dwordx2", "sbyte_d16_hi", "store_short", "atomic_smin", "atomic_cmpswap") {
				probes = append(probes, inLDS(vectorAccess(op, sharedAddress, "v[8:9]", offset+" slc", returns), p.cell, 0))
			}
			if named(op, "dwordx3", "load_ushort", "store_byte") {
				probes = append(probes, inScratch(vectorAccess(op, privateAddress, "v[8:9]", offset+" dlc", false)))
			}
		}
	}
	for _, code := range strings.Split(strings.TrimSpace(memoryExtras), "\n") {
		p := simple(isa.B128, "%s", code)
		p.cell = isa.U64
		probes = append(probes, p)
	}
	return append(probes, formatProbes()...)
}

func scalarAccess(op isa.Op) probe {
	info := op.Info()
	setup, data, cell := accessOperands(op, "s", 12)
	prelude, base := fmt.Sprintf("s_mul_i32 s10, s8, 37; s_and_b32 s10, s10, %d; ", rows-1), registers("s", 28, info.Src[2].Dwords())
	switch {
	case named(op, "scratch"): // its scalar offset counts 64 bytes
		prelude += fmt.Sprintf("s_mul_i32 s10, s10, %d; s_add_u32 s28, s28, s10; s_addc_u32 s29, s29, 0; s_mov_b32 s10, 0; ", cellBytes)
	case info.Dst.Dwords() > 4:
		prelude += "s_lshl_b32 s10, s10, 2; "
	default:
		prelude += fmt.Sprintf("s_mul_i32 s10, s10, %d; ", cellBytes)
	}
	p := probe{name: op.String(), scalar: true, cell: cell, code: fmt.Sprintf("%s%s%v %s, %s, s10 glc", prelude, setup, op, data, base)}
	for i := 0; i < info.Dst.Dwords(); i += 4 {
		p.results = append(p.results, result{first: fmt.Sprint("s", 12+i), t: min(info.Dst, isa.B128)})
	}
	return p
}

func shareAccess(op isa.Op) probe {
	info := op.Info()
	t, tail, base := info.Src[1], "", 1024
	if t.Bits() < 32 || t.Bits() > 64 {
		t = isa.U64
	}
	operands := []string{"v3"}
	for i, src := range info.Src[1:info.NumSrc] {
		if operands = append(operands, vectorInput(t, 1+i)); src != t {
			operands[1+i] = registers("v", randomReg-src.Dwords()/4, src.Dwords())
		}
	}
	switch size := max(info.Src[1].Bits(), info.Dst.Bits()/2) / 8; {
	case op.Has(isa.Stride64): // the other access goes to a cell that the probe reads itself
		base, tail = 0, fmt.Sprint(" offset1:", 4096/64/size)
	case op.Has(isa.Pair):
		base, tail = 16, fmt.Sprintf(" offset0:%d offset1:%d", 24/size, 16/size)
	case named(op, "src2"):
		base, tail, t = 0, " offset:2", map[string]isa.Type{"f32": isa.F32, "f64": isa.F64}[op.String()[len(op.String())-3:]]
		if t == isa.NoType {
			t = map[bool]isa.Type{false: isa.U32, true: isa.U64}[named(op, "64")]
		}
	default:
		tail = fmt.Sprint(" offset:", base+max(4-max(info.Dst.Bits(), info.Src[1].Bits())/8, 0))
	}
	p := probe{}
	if info.Dst != isa.NoType {
		operands = slices.Insert(operands, 0, registers("v", 4, info.Dst.Dwords()))
		p.results = []result{{first: "v4", t: max(info.Dst, isa.B32)}}
	}
	p.name = op.String() + " " + strings.Join(operands, ", ") + tail
	p.code = p.name
	switch {
	case op.Has(isa.Stride64):
		p.code = "ds_write_b64 v3, v[36:37] offset:4096; " + p.code + "; ds_read_b64 v[40:41], v3 offset:4096"
		p.results = append(p.results, result{first: "v40", t: isa.B64})
	case named(op, "src2"):
		p.code = fmt.Sprintf("ds_write_b%d v3, %s offset:8; %s", t.Bits(), vectorInput(t, 1), p.code)
	}
	return inLDS(p, t, base)
}

// memoryExtras has addressing modes, range checks and the effects of lanes on one another.
const memoryExtras = `
v_add_co_u32 v8, VCC, s28, v2; v_add_co_ci_u32 v9, VCC, s29, 0, VCC; v_add_co_u32 v8, VCC, 64, v8; v_add_co_ci_u32 v9, VCC, 0, v9, VCC; global_load_dwordx4 v[4:7], v[8:9], off offset:-60
global_load_dwordx2 v[4:5], v2, s[28:29] offset:1; global_load_ushort v6, v2, s[28:29] offset:3; global_store_dword v2, v10, s[28:29] offset:18
global_atomic_add v2, v10, s[28:29]; buffer_atomic_umax v11, v2, s[28:31], 0 offen offset:4; global_atomic_xor_x2 v2, v[18:19], s[28:29] offset:8
v_and_b32 v8, 0x60, v35; global_atomic_add v8, v10, s[28:29]; v_mov_b32 v9, 99; global_atomic_dec v8, v9, s[28:29] offset:4
s_mov_b32 s30, 20008; buffer_load_dwordx4 v[4:7], v2, s[28:31], 0 offen; buffer_store_dwordx3 v[10:12], v2, s[28:31], 0 offen
s_mov_b32 s30, 9000; buffer_atomic_add v4, v2, s[28:31], 0 offen glc; buffer_load_sbyte v5, v2, s[28:31], 0 offen offset:9; buffer_store_short v10, v2, s[28:31], 0 offen offset:6
s_bitset1_b32 s29, 21; s_mov_b32 s30, 700; s_mov_b32 s31, 0x11016fac; v_lshrrev_b32 v8, 5, v2; v_and_b32 v9, 12, v35; buffer_load_dwordx2 v[4:5], v[8:9], s[28:31], 4 idxen offen offset:4; buffer_store_dword v10, v8, s[28:31], 0 idxen
s_bitset1_b32 s29, 20; s_mov_b32 s30, 900; s_mov_b32 s31, 0x01016fac; v_lshrrev_b32 v8, 5, v2; v_and_b32 v9, 28, v35; buffer_load_dword v4, v[8:9], s[28:31], 0 idxen offen
s_mov_b32 s30, 1; s_mov_b32 s31, 0x21016fac; buffer_load_dword v4, v2, s[28:31], 0 offen; s_mov_b32 s30, 0; buffer_load_dword v5, v2, s[28:31], 0 offen
s_or_b32 s29, s29, 0x80200000; s_mov_b32 s31, 0x11216fac; v_lshrrev_b32 v8, 5, v2; buffer_load_dwordx2 v[4:5], v8, s[28:31], 0 idxen offset:8; buffer_store_dword v10, v8, s[28:31], 0 idxen offset:20
s_bitset1_b32 s29, 19; s_mov_b32 s31, 0x11816fac; buffer_load_dword v4, off, s[28:31], 0 offset:4; s_mov_b32 s31, 0x31016fac; buffer_load_dword v5, off, s[28:31], 8 offset:100
s_mov_b32 s30, 72; s_and_b32 s10, s65, 0x7c; s_buffer_load_dwordx4 s[12:15], s[28:31], s10; s_waitcnt 0; v_mov_b32 v4, s12; v_mov_b32 v5, s15
s_add_u32 s28, s28, 64; s_addc_u32 s29, s29, 0; s_load_dword s12, s[28:29], -8; s_waitcnt 0; v_mov_b32 v4, s12
s_mov_b32 s12, 8; scratch_store_dwordx2 off, v[16:17], s12 offset:8; v_mov_b32 v8, 24; scratch_load_dwordx2 v[4:5], v8, off offset:-8
ds_write_b32 v3, v36; v_xor_b32 v8, 0x3e0, v3; s_waitcnt 0; ds_read_b32 v4, v8; s_waitcnt 0; ds_write_b32 v8, v37; ds_read_b32 v5, v3
v_mov_b32 v8, 0; ds_write_b32 v8, v8; ds_add_u32 v8, v36; ds_read_b32 v4, v8
ds_write_b64 v3, v[16:17] offset:8192; ds_read_b64 v[4:5], v3 offset:8192
s_mov_b32 m0, 64; ds_write_addtid_b32 v36 offset:8; s_mov_b32 m0, 32; ds_read_addtid_b32 v4 offset:40; v_lshlrev_b32 v8, 2, v0; ds_read_b32 v5, v8 offset:72
s_mov_b32 m0, 0; v_mov_b32 v8, 0; ds_write_b32 v8, v8 offset:4; s_mov_MASK SAVED, EXEC; v_cmpx_lt_i32 0, v37; ds_append v4 offset:4; ds_append v5 offset:4; s_mov_MASK EXEC, SAVED; ds_consume v6 offset:4; ds_read_b32 v7, v8 offset:4
s_mov_b32 m0, 0x0100f000; ds_write_b64 v2, v[16:17] gds; ds_add_rtn_u32 v4, v2, v11 gds; s_mov_b32 m0, 0xf000; ds_read_b64 v[6:7], v2 offset:256 gds
s_cmp_lg_u32 s8, 0; s_cbranch_scc1 4; ds_ordered_count v4, v36 offset:8 gds; ds_ordered_count v5, v37 offset:0x308 gds
v_and_b32 v8, 7, v35; v_add_nc_u32 v8, v8, v2; global_load_dwordx3 v[4:6], v8, s[28:29]; global_load_sshort v7, v8, s[28:29]; global_store_dwordx3 v8, v[10:12], s[28:29] offset:2; global_store_short_d16_hi v8, v36, s[28:29] offset:20
ds_write_b128 v3, v[16:19]; v_and_b32 v8, 3, v35; v_add_nc_u32 v8, v8, v3; ds_write_b64 v8, v[36:37] offset:2; ds_read_b96 v[4:6], v8
s_mov_b32 s12, 0; scratch_store_dwordx4 off, v[16:19], s12; v_and_b32 v8, 3, v35; scratch_store_dword v8, v36, off offset:3; scratch_load_dwordx2 v[4:5], v8, off
s_lshl_b32 s12, s8, 18; s_add_u32 m0, s12, 0xe0000004; ds_append v4 gds; ds_append v5 gds; ds_consume v6 gds
`

// formatProbes loads from every format, stores that back, and stores edge values to the normalised ones.
func formatProbes() (probes []probe) {
	const xyzw = "xyzw"
	add := func(t isa.Type, format string, args ...any) {
		p := simple(t, format, args...)
		p.cell = isa.U64
		probes = append(probes, p)
	}
	for number, f := range reference.Formats[1:] {
		number++
		if f.Widths[0]+f.Widths[len(f.Widths)-1] == 21 && f.Number != reference.Floating {
			continue // the hardware has these layouts only as floats
		}
		n := len(f.Widths)
		data, suffix := registers("v", 4, n), xyzw[:n]
		useFormat := fmt.Sprintf("s_mov_b32 s31, %#x", rawBuffer&^(127<<12)|number<<12)
		load := probe{name: fmt.Sprint("load format ", number), cell: isa.U64, code: useFormat + "; buffer_load_format_" + suffix + " " + data + ", v2, s[28:31], 0 offen"}
		if number%2 == 0 {
			load.code = fmt.Sprintf("tbuffer_load_format_%s %s, v2, s[28:31], 0 format:%d offen", suffix, data, number)
		}
		for i := range n {
			load.results = append(load.results, result{first: fmt.Sprint("v", 4+i), t: isa.B32})
			if !f.IsInteger() {
				load.results[i].t, load.results[i].rel = isa.F32, 0x1p-22
			}
		}
		load.code += "; s_waitcnt 0; " + useFormat + "; buffer_store_format_" + suffix + " " + data + ", v2, s[28:31], 0 offen offset:16"
		probes = append(probes, load)
		if f.Number <= reference.SNorm && n < 4 {
			add(isa.B32, "tbuffer_store_format_%s %s, v2, s[28:31], 0 format:%d offen", suffix, registers("v", 22, n), number)
		}
	}
	for i, number := range []int{11, 27, 72, 69} { // unsigned, with one to four channels
		suffix, halves := xyzw[:i+1], registers("v", 4, i/2+1)
		add(isa.B128, "tbuffer_load_format_%s %s, v2, s[28:31], 0 format:%d offen; s_waitcnt 0; tbuffer_store_format_%[1]s %[2]s, v2, s[28:31], 0 format:%[3]d offen offset:16",
			suffix, registers("v", 4, i+1), number)
		number = []int{13, 18, 72, 71}[i]
		useFormat := fmt.Sprintf("s_mov_b32 s31, %#x", rawBuffer&^(127<<12)|number<<12)
		zero := map[bool]string{true: "v_and_b32 v4, 0x00ff00ff, v4; "}[i == 1]
		add(isa.B32, "%s%s; buffer_store_format_d16_%s %s, v2, s[28:31], 0 offen offset:16; buffer_load_format_d16_%[3]s %[5]s, v2, s[28:31], 0 offen offset:16",
			zero, useFormat, suffix, halves, registers("v", 6, i/2+1))
		add(isa.B32, "%stbuffer_store_format_d16_%s %s, v2, s[28:31], 0 format:%d offen offset:16", zero, suffix, halves, number)
		add(isa.PkF16, "tbuffer_load_format_d16_%s %s, v2, s[28:31], 0 format:71 offen", suffix, halves)
		add(isa.B64, "s_mov_b32 s31, 0x3103cfac; buffer_load_format_d16_%s %s, v2, s[28:31], 0 offen", suffix, halves)
	}
	add(isa.B32, "s_mov_b32 s31, 0x3100bfac; buffer_load_format_d16_hi_x v4, v2, s[28:31], 0 offen; buffer_store_format_d16_hi_x v10, v2, s[28:31], 0 offen offset:6")
	add(isa.B128, "s_mov_b32 s31, %#x; buffer_load_format_xyzw v[4:7], v2, s[28:31], 0 offen", rawBuffer&^0x7ffff|60<<12|0o1047)
	add(isa.B128, "tbuffer_load_format_xyzw v[4:7], v2, s[28:31], 0 format:62 offen")
	return probes
}
