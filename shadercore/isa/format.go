package isa

import (
	"fmt"
	"iter"
	"math"
	"strings"
)

// Disassemble yields each instruction's byte offset and text. A dword that starts no instruction gives a .long line.
func (d Decoder) Disassemble(code []uint32) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var in Inst
		for at := 0; at < len(code); {
			var text string
			size := 1
			if d.Decode(code[at:], &in) == nil {
				text, size = in.String(), int(in.Size)
			} else {
				text = fmt.Sprintf(".long 0x%08x", code[at])
			}
			if !yield(4*at, text) {
				return
			}
			at += size
		}
	}
}

// String returns the instruction in LLVM's syntax.
func (in *Inst) String() string {
	p := printer{in: *in, info: in.Op.Info()}
	p.WriteString(p.info.Name)
	switch enc := in.Enc; {
	case enc == SMEM:
		p.scalarMemory()
	case enc.IsScalar():
		p.scalarALU()
	case enc.IsVectorALU():
		p.vectorALU()
	case enc == DS:
		p.dataShare()
	case enc == MUBUF || enc == MTBUF:
		p.buffer()
	case enc == MIMG:
		p.image()
	case enc == EXP:
		p.export()
	default:
		p.flat()
	}
	return p.String()
}

type printer struct {
	strings.Builder
	in      Inst
	info    *Info
	started bool
}

// item adds to the comma-separated list of operands.
func (p *printer) item(text string) {
	if text == "" {
		return
	}
	if p.started {
		p.WriteByte(',')
	}
	p.started = true
	p.WriteByte(' ')
	p.WriteString(text)
}

func (p *printer) operands(list ...Operand) {
	for _, o := range list {
		p.item(o.String())
	}
}

func (p *printer) operandOrOff(o Operand) {
	if o.Kind == None {
		p.item("off")
	}
	p.operands(o)
}

// word adds a modifier if it applies.
func (p *printer) word(applies bool, format string, args ...any) {
	if applies {
		fmt.Fprintf(p, " "+format, args...)
	}
}

var modNames = map[Mods]string{
	Clamp: "clamp", BoundCtrl: "bound_ctrl:1", FetchInactive: "fi:1", AttrHigh: "high", GLC: "glc", SLC: "slc", DLC: "dlc",
	GDS: "gds", LDS: "lds", OffEn: "offen", IdxEn: "idxen", TFE: "tfe", LWE: "lwe", Unorm: "unorm", R128: "r128",
	A16: "a16", Data16: "d16", Compr: "compr", Done: "done", ValidMask: "vm",
}

func (p *printer) mods(list ...Mods) {
	for _, m := range list {
		p.word(p.in.Has(m), "%s", modNames[m])
	}
}

// String returns the operand, with its modifiers, in LLVM's syntax.
func (o Operand) String() string {
	text := o.bare()
	if o.Abs {
		text = "|" + text + "|"
	}
	switch {
	case o.Neg && o.Kind == Const && !o.Abs:
		text = "neg(" + text + ")"
	case o.Neg:
		text = "-" + text
	}
	if o.Sext {
		text = "sext(" + text + ")"
	}
	return text
}

var registerNames = map[uint8]string{
	VCCLo: "vcc_lo", VCCHi: "vcc_hi", M0: "m0", codeNull: "null", ExecLo: "exec_lo", ExecHi: "exec_hi",
	SharedBase: "src_shared_base", SharedLimit: "src_shared_limit", PrivateBase: "src_private_base",
	PrivateLimit: "src_private_limit", POPSExitingWaveID: "src_pops_exiting_wave_id",
	VCCZ: "src_vccz", EXECZ: "src_execz", SCC: "src_scc", LDSDirect: "src_lds_direct",
}

func (o Operand) bare() string {
	switch {
	case o.Kind == None:
		return ""
	case o.Kind == Const:
		return o.constant()
	case o.Kind == VGPR:
		return registerRange("v", o.Reg, o.N)
	case o.Reg < VCCLo:
		return registerRange("s", o.Reg, o.N)
	case o.Reg >= TTMP0 && o.Reg < M0:
		return registerRange("ttmp", o.Reg-TTMP0, o.N)
	case o.N > 1:
		return strings.TrimSuffix(registerNames[o.Reg], "_lo")
	}
	return registerNames[o.Reg]
}

func registerRange(prefix string, first, n uint8) string {
	if n == 1 {
		return fmt.Sprintf("%s%d", prefix, first)
	}
	return fmt.Sprintf("%s[%d:%d]", prefix, first, first+n-1)
}

// constant prints by value, as LLVM does: a literal that has an inline form looks like it.
func (o Operand) constant() string {
	if o.Type.immediate() && (o.Type != K32 || o.Reg == 0) {
		return immediateText(o.Type, uint32(o.Value))
	}
	value, integer := o.Value, int64(int32(o.Value))
	switch {
	case o.IsLiteral() && o.Type == F64:
		value >>= 32
		integer = int64(value)
	case o.IsLiteral() && o.N == 2:
		value &= math.MaxUint32
		integer = int64(value)
	case o.N == 2:
		integer = int64(value)
	case o.Type == F16:
		value &= math.MaxUint16
		integer = int64(int16(value))
	}
	if integer >= codeMaxInt-codeMinInt && integer <= codeMaxInt-codeZero {
		return fmt.Sprint(integer)
	}
	for i, f := range inlineFloats {
		if o.Value != inlineFloat(codeFirstFloat+uint32(i), o.Type, o.N) {
			continue
		}
		if o.N == 2 && codeFirstFloat+i == codeLastFloat {
			return fmt.Sprint(f.double)
		}
		return f.text
	}
	if o.Type.Bits() == 16 {
		value &= math.MaxUint16
	}
	return fmt.Sprintf("%#x", value)
}

func (p *printer) scalarALU() {
	p.operands(p.in.Dst)
	for _, src := range p.in.Src[:p.info.NumSrc] {
		switch src.Type {
		case HWReg:
			p.item(hardwareRegister(uint32(src.Value), p.in.target))
		case DepCtr:
			p.item(dependencyCounters(uint32(src.Value), p.in.target))
		default:
			p.operands(src)
		}
	}
}

func (p *printer) vectorALU() {
	in := &p.in
	_, promotes := in.Op.Promoted()
	switch {
	case p.info.NumSrc == 0:
	case in.Ext == SDWA:
		p.WriteString("_sdwa")
	case in.Ext != NoExt:
		p.WriteString("_dpp")
	case !promotes:
	case in.Enc == VOP3:
		p.WriteString("_e64")
	default:
		p.WriteString("_e32")
	}
	p.operands(in.Dst)
	if !in.Op.Has(WritesEXEC) {
		p.operands(in.SDst)
	}
	packed := in.Enc == VOP3P && p.info.Src[0] != Mix
	var negLo uint8
	for i, src := range in.Src[:p.info.NumSrc] {
		if packed && src.Neg {
			negLo, src.Neg = negLo|1<<i, false
		}
		if src.Neg && (in.Enc == VOP3 || in.Ext == DPP) && !src.Type.IsFloat() && p.info.Src[0].IsFloat() {
			src.Neg, src.Sext = false, true // LLVM's name for the bit on an integer source
		}
		if p.info.Src[i] == K32 {
			p.item(fmt.Sprintf("%#x", src.Value))
			continue
		}
		if p.info.Src[i] == Mix && src.Kind == Const {
			src = src.asHalf()
		}
		p.operands(src)
	}
	p.mods(AttrHigh)
	p.selectors(negLo)
	p.mods(Clamp)
	p.WriteString([...]string{"", " mul:2", " mul:4", " div:2"}[in.OMod])
	p.extension()
}

// asHalf retypes a constant of v_fma_mix, all of which LLVM prints as halves.
func (o Operand) asHalf() Operand {
	o.Type = F16
	if o.Reg >= codeFirstFloat && o.Reg <= codeLastFloat {
		o.Value = inlineFloat(uint32(o.Reg), F16, 1)
	}
	return o
}

// selectors prints the modifiers that have a bit for each source, unless they are at their defaults.
func (p *printer) selectors(negLo uint8) {
	in, n := &p.in, p.info.NumSrc
	all := uint8(1)<<n - 1
	list := func(name string, bits, usual uint8, count int) {
		digits := make([]string, count)
		for i := range digits {
			digits[i] = fmt.Sprint(bits >> i & 1)
		}
		p.word(bits&(1<<count-1) != usual, "%s:[%s]", name, strings.Join(digits, ","))
	}
	switch {
	case in.Op == V_PERMLANE16_B32 || in.Op == V_PERMLANEX16_B32:
		list("op_sel", in.OpSel, 0, 2)
	case in.Enc == VOP3:
		list("op_sel", in.OpSel&all|in.OpSel>>3<<n, 0, n+1)
	case in.Enc == VOP3P:
		list("op_sel", in.OpSel, 0, n)
		if p.info.Src[0] == Mix {
			all = 0
		}
		list("op_sel_hi", in.OpSelHi, all, n)
		list("neg_lo", negLo, 0, n)
		list("neg_hi", in.NegHi, 0, n)
	}
}

func (s Sel) String() string {
	return [...]string{"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"}[s]
}

func (u Unused) String() string {
	return [...]string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"}[u]
}

func (p *printer) extension() {
	in := &p.in
	switch in.Ext {
	case SDWA:
		p.word(in.Dst.Kind != None, "dst_sel:%v dst_unused:%v", in.Dst.Sel, in.DstUnused)
		for i := range min(p.info.NumSrc, 2) {
			p.word(true, "src%d_sel:%v", i, in.Src[i].Sel)
		}
	case DPP:
		p.word(true, "%s row_mask:%#x bank_mask:%#x", dppControl(in.DPPCtrl), in.RowMask, in.BankMask)
	case DPP8:
		p.word(true, "dpp8:[%s]", laneList(in.DPPCtrl, 8, 3))
	}
	p.mods(BoundCtrl, FetchInactive)
}

func laneList(packed uint32, lanes, width int) string {
	list := make([]string, lanes)
	for i := range list {
		list[i] = fmt.Sprint(packed >> (i * width) & (1<<width - 1))
	}
	return strings.Join(list, ",")
}

func dppControl(ctrl uint32) string {
	shifts := map[uint32]string{0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror", 0x15: "row_share", 0x16: "row_xmask"}
	switch name := shifts[ctrl>>4]; {
	case ctrl < 0x100:
		return "quad_perm:[" + laneList(ctrl, 4, 2) + "]"
	case ctrl == 0x140:
		return "row_mirror"
	case ctrl == 0x141:
		return "row_half_mirror"
	case name != "":
		return fmt.Sprintf("%s:%d", name, ctrl&15)
	}
	return fmt.Sprintf("dpp_ctrl:%#x", ctrl)
}
