package reference

import (
	"math/bits"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

var logic = map[string]func(a, b uint64) uint64{
	"and":   func(a, b uint64) uint64 { return a & b },
	"or":    func(a, b uint64) uint64 { return a | b },
	"xor":   func(a, b uint64) uint64 { return a ^ b },
	"andn1": func(a, b uint64) uint64 { return ^a & b },
	"andn2": func(a, b uint64) uint64 { return a &^ b },
	"orn1":  func(a, b uint64) uint64 { return ^a | b },
	"orn2":  func(a, b uint64) uint64 { return a | ^b },
	"nand":  func(a, b uint64) uint64 { return ^(a & b) },
	"nor":   func(a, b uint64) uint64 { return ^(a | b) },
	"xnor":  func(a, b uint64) uint64 { return ^(a ^ b) },
	"not":   func(a, _ uint64) uint64 { return ^a },
}

// noEffect lists the stems of the scalar opcodes that only wait, hint or touch caches.
var noEffect = " nop waitcnt waitcnt_vscnt waitcnt_vmcnt waitcnt_expcnt waitcnt_lgkmcnt waitcnt_depctr wait_idle version clause " +
	"inst_prefetch sleep wakeup icache_inv incperflevel decperflevel ttracedata ttracedata_imm sendmsg sethalt " +
	"cbranch_cdbgsys cbranch_cdbguser cbranch_cdbgsys_or_user cbranch_cdbgsys_and_user "

func (w *wave) scalar() {
	in, stem := &w.in, stems[w.in.Op]
	var src [2]uint64
	for i := range src {
		if o := in.Src[i]; o.Kind != isa.None {
			src[i] = choose(o.Type == isa.SImm16, uint64(int32(o.Value)), extend(w.read(o, 0), o.Type, o.Type.Bits()))
		}
	}
	a, b := src[0], src[1]
	operation, suffix, _ := strings.Cut(stem, "_")
	switch {
	case strings.Contains(noEffect, " "+stem+" "):
	case operation == "cmp" || operation == "cmpk":
		w.scc = relations[suffix]&integerOutcome(a, b, in.Src[0].Type) != 0
	case suffix == "saveexec" || suffix == "wrexec":
		exec := isa.Operand{Kind: isa.SGPR, Reg: isa.ExecLo, N: in.Dst.N}
		old := w.read(exec, 0)
		w.write(exec, 0, logic[operation](a, old))
		w.scc = w.read(exec, 0) != 0
		w.write(in.Dst, 0, choose(suffix == "saveexec", old, w.read(exec, 0)))
	case w.control(stem, a, b), w.scalarMove(stem, a), w.scalarArithmetic(stem, a, b):
	default:
		result := scalarBits(in.Op, a, b) & ones(in.Dst.Type.Bits())
		w.write(in.Dst, 0, result)
		if !strings.Contains(" brev ff0 ff1 flbit sext bitreplicate pack ", " "+operation+" ") {
			w.scc = result != 0
		}
	}
}

func (w *wave) jumpIf(condition bool) {
	if condition {
		w.pc += 4 * uint64(int16(w.in.Src[0].Value))
	}
}

func (w *wave) control(stem string, a, b uint64) bool {
	dst := w.in.Dst
	switch stem {
	case "endpgm", "endpgm_saved", "endpgm_ordered_ps_done", "code_end", "setkill":
		w.ended = true
	case "setprio":
		clear(w.doubt[:])
	case "branch":
		w.jumpIf(true)
	case "cbranch_scc0", "cbranch_scc1":
		w.jumpIf(w.scc == (stem == "cbranch_scc1"))
	case "cbranch_vccz", "cbranch_vccnz":
		w.jumpIf((w.mask(isa.VCCLo) == 0) == (stem == "cbranch_vccz"))
	case "cbranch_execz", "cbranch_execnz":
		w.jumpIf((w.exec() == 0) == (stem == "cbranch_execz"))
	case "call":
		w.write(dst, 0, w.pc)
		w.jumpIf(true)
	case "getpc":
		w.write(dst, 0, w.pc)
	case "setpc", "swappc":
		w.write(dst, 0, w.pc)
		w.pc = a
	case "subvector_loop_begin", "subvector_loop_end":
		w.subvectorLoop(&w.s[dst.Reg], &w.s[isa.ExecLo], &w.s[isa.ExecHi])
	case "round_mode":
		w.mode = w.mode&^0xf | uint32(a&15)
	case "denorm_mode":
		w.mode = w.mode&^0xf0 | uint32(a&15)<<4
	case "getreg", "setreg", "setreg_imm32":
		const modeRegister = 1
		offset := a >> 6 & 31
		field := uint32(ones(int(a>>11+1)) << offset)
		switch {
		case a&63 != modeRegister:
			w.doubtIf(stem == "getreg", Unspecified)
		case stem == "getreg":
			w.write(dst, 0, uint64(w.mode&field>>offset))
		default:
			w.mode = w.mode&^field | uint32(b<<offset)&field
		}
	default:
		return false
	}
	return true
}

func (w *wave) subvectorLoop(saved, low, high *uint32) {
	switch begins := w.in.Op == isa.S_SUBVECTOR_LOOP_BEGIN; {
	case begins && *low|*high == 0:
		w.jumpIf(true)
	case begins && *low == 0:
		*saved = 0
	case begins:
		*saved, *high = *high, 0
	case *high != 0:
		*low = *saved
	case *saved != 0:
		*high, *saved, *low = *saved, *low, 0
		w.jumpIf(true)
	}
}

// scalarMove runs the moves and the like, none of which write SCC.
func (w *wave) scalarMove(stem string, a uint64) bool {
	dst, src := w.in.Dst, w.in.Src[0]
	m0, n, old := int(w.s[isa.M0]), int(dst.N), w.read(dst, 0)
	switch stem {
	case "mov", "movk":
	case "cmov", "cmovk":
		a = choose(w.scc, a, old)
	case "cselect":
		a = choose(w.scc, a, w.read(w.in.Src[1], 0))
	case "bitset0":
		a = old &^ (1 << (a % uint64(32*n)))
	case "bitset1":
		a = old | 1<<(a%uint64(32*n))
	case "bfm":
		a = ones(int(a%uint64(32*n))) << (w.read(w.in.Src[1], 0) % uint64(32*n))
	case "movrels":
		a = w.read(part(src, m0, n), 0)
	case "movreld":
		dst = part(dst, m0, n)
	case "movrelsd_2":
		a, dst = w.read(part(src, m0&1023, n), 0), part(dst, m0>>16&1023, n)
	default:
		return false
	}
	w.write(dst, 0, a)
	return true
}

// scalarArithmetic runs the opcodes that have their own rule for SCC.
func (w *wave) scalarArithmetic(stem string, a, b uint64) bool {
	dst := w.in.Dst
	if stem == "addk" || stem == "mulk" {
		stem, b = stem[:3], uint64(int32(w.read(dst, 0)))
	}
	sum := func(exact uint64) uint64 {
		w.scc = exact != extend(exact, dst.Type, 32)
		return exact
	}
	switch stem {
	case "add":
		a = sum(a + b)
	case "addc":
		a = sum(a + b + bit(w.scc))
	case "sub":
		a = sum(a - b)
	case "subb":
		a = sum(a - b - bit(w.scc))
	case "lshl1_add", "lshl2_add", "lshl3_add", "lshl4_add":
		a = sum(a<<(stem[4]-'0') + b)
	case "mul":
		a *= b
	case "mul_hi":
		a = a * b >> 32
	case "min", "max":
		w.doubtIf(stem == "max" && a == b, Unspecified) // the manuals differ on SCC
		w.scc = choose(stem == "min", int64(a) < int64(b), int64(a) > int64(b))
		a = choose(w.scc, a, b)
	case "bitcmp0", "bitcmp1":
		w.scc = a>>(b%uint64(w.in.Src[0].Type.Bits()))&1 == bit(stem == "bitcmp1")
	default:
		return false
	}
	w.write(dst, 0, a)
	return true
}

// scalarBits runs the opcodes for which SCC, if it is written, says whether the result is not zero.
func scalarBits(op isa.Op, a, b uint64) uint64 {
	stem, t := stems[op], op.Info().Src[0]
	width := t.Bits()
	if f, ok := logic[stem]; ok {
		return f(a, b)
	}
	shift := b % uint64(width)
	gather := func(n int, f func(i int) bool) (result uint64) {
		for i := range n {
			result |= bit(f(i)) << i
		}
		return result
	}
	switch stem {
	case "lshl":
		return a << shift
	case "lshr":
		return a >> shift
	case "ashr":
		return uint64(int64(a) >> shift)
	case "bfe":
		return bitField(a, t, shift, int(b>>16&127))
	case "flbit":
		return leadingBits(a, t)
	case "sext":
		return uint64(signExtend(a, choose(op == isa.S_SEXT_I32_I8, 8, 16)))
	case "abs", "absdiff":
		return uint64(max(int32(a-b), -int32(a-b)))
	case "pack_ll":
		return a&0xffff | b<<16
	case "pack_lh":
		return a&0xffff | b&0xffff0000
	case "pack_hh":
		return a>>16 | b&0xffff0000
	case "brev":
		return bits.Reverse64(a) >> (64 - width)
	case "bcnt0":
		return uint64(width - bits.OnesCount64(a))
	case "bcnt1":
		return uint64(bits.OnesCount64(a))
	case "ff0":
		return lowestBit(^a & ones(width))
	case "ff1":
		return lowestBit(a)
	case "wqm":
		return gather(width, func(i int) bool { return a>>(i&^3)&15 != 0 })
	case "quadmask":
		return gather(width/4, func(i int) bool { return a>>(4*i)&15 != 0 })
	case "bitreplicate":
		return gather(64, func(i int) bool { return a>>(i/2)&1 != 0 })
	}
	unknown()
	return 0
}

func lowestBit(x uint64) uint64 { return choose(x == 0, ones(32), uint64(bits.TrailingZeros64(x))) }

// leadingBits counts the leading zeros of a value, or the copies of its sign if the type has one.
func leadingBits(x uint64, t isa.Type) uint64 {
	if isSigned(t) && int64(x) < 0 {
		x = ^x
	}
	return choose(x == 0, ones(32), uint64(t.Bits()-bits.Len64(x)))
}

// bitField extracts bits from a value that has been extended by its type.
func bitField(x uint64, t isa.Type, offset uint64, width int) uint64 {
	if width == 0 {
		return 0
	}
	return extend(choose(isSigned(t), uint64(int64(x)>>offset), x>>offset), t, min(width, 64))
}
