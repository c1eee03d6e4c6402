package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// saturating returns an operation that, with the clamp bit, is done in 64 bits and limited to the destination's range.
func saturating(f operation) operation {
	return func(t *translator, x, y, z value) value {
		if !t.in.Has(isa.Clamp) {
			return f(t, x, y, z)
		}
		wide := [3]value{x, y, z}
		for i, v := range wide {
			if v != 0 {
				wide[i] = t.widenInteger(v, isSigned(t.in.Dst.Type))
			}
		}
		return t.saturate(f(t, wide[0], wide[1], wide[2]))
	}
}

func (t *translator) widenInteger(x value, signed bool) value {
	if signed {
		return t.WidenSigned(x)
	}
	return t.Widen(x)
}

// saturate limits a signed B64 to the destination's range.
func (t *translator) saturate(x value) value {
	typ := t.in.Dst.Type
	bits := typ.Bits()
	if isPacked(typ) {
		bits = 16
	}
	if isSigned(typ) {
		return t.Lo(t.clampSigned(x, -1<<(bits-1), 1<<(bits-1)-1))
	}
	return t.Lo(t.clampSigned(x, 0, 1<<bits-1))
}

// narrowed returns f on the low 24 bits of its first two operands.
func narrowed(f operation) operation {
	return func(t *translator, x, y, z value) value {
		signed := isSigned(t.in.Dst.Type)
		return f(t, t.extend(x, 0, 24, signed), t.extend(y, 0, 24, signed), z)
	}
}

func median(low, high ir.Op) operation {
	return func(t *translator, x, y, z value) value {
		return t.Bin(high, t.Bin(low, x, y), t.Bin(low, t.Bin(high, x, y), z))
	}
}

// carrying defines opcodes that add or subtract, and write a mask of carries.
func carrying(names string, f func(t *translator, x, y, carry value) (result, out value), limit int, reverse bool) {
	define(names, func(t *translator) {
		x, y, carry := t.sources()
		if reverse {
			x, y = y, x
		}
		result, out := f(t, x, y, carry)
		if t.in.Has(isa.Clamp) {
			result = t.Select(out, t.I(limit), result)
		}
		t.result(result)
		t.writeBits(t.in.SDst, out)
	})
}

func defineInteger() {
	vector("v_mov_b32", move)
	vector("v_cndmask_b32", func(t *translator, x, y, mask value) value { return t.Select(mask, y, x) })
	vector("v_add_nc_{u32,i32,u16,i16} v_pk_add_{u,i}16", saturating(binary(ir.Add)))
	vector("v_sub_nc_{u32,i32,u16,i16} v_pk_sub_{u,i}16", saturating(binary(ir.Sub)))
	vector("v_subrev_nc_u32", saturating(reversed(binary(ir.Sub))))
	carrying("v_add_co{,_ci}_u32", (*translator).addCarry, -1, false)
	carrying("v_sub_co{,_ci}_u32", (*translator).subtractBorrow, 0, false)
	carrying("v_subrev_co{,_ci}_u32", (*translator).subtractBorrow, 0, true)
	vector("v_mul_lo_{u32,i32,u16} v_pk_mul_lo_u16", binary(ir.Mul))
	vector("v_mul_hi_u32", binary(ir.MulHiU))
	vector("v_mul_hi_i32", binary(ir.MulHiS))
	vector("v_mul_{i32_i24,u32_u24}", narrowed(saturating(binary(ir.Mul))))
	vector("v_mul_hi_u32_u24", narrowed(binary(ir.MulHiU)))
	vector("v_mul_hi_i32_i24", narrowed(binary(ir.MulHiS)))
	vector("v_mad_{i32_i24,u32_u24}", narrowed(saturating(chained(ir.Mul, ir.Add))))
	vector("v_mad_{u16,i16,u32_u16,i32_i16} v_pk_mad_{u,i}16", saturating(chained(ir.Mul, ir.Add)))
	define("v_mad_{u64_u32,i64_i32}", (*translator).wideMultiplyAdd)
	for kind, ops := range map[string][2]ir.Op{"u": {ir.MinU, ir.MaxU}, "i": {ir.MinS, ir.MaxS}} {
		for i, name := range []string{"min", "max"} {
			vector("v_"+name+"_"+kind+"{32,16} v_pk_"+name+"_"+kind+"16", binary(ops[i]))
			vector("v_"+name+"3_"+kind+"{32,16}", chained(ops[i], ops[i]))
		}
		vector("v_med3_"+kind+"{32,16}", median(ops[0], ops[1]))
	}
	defineVectorBits()
	defineBytes()
}

func (t *translator) wideMultiplyAdd() {
	x, y, z := t.sources()
	signed := isSigned(t.in.Dst.Type)
	product := t.Mul(t.widenInteger(x, signed), t.widenInteger(y, signed))
	sum := t.Add(product, z)
	clamp := t.in.Has(isa.Clamp)
	if t.in.SDst.Kind == isa.SGPR || clamp {
		carry, limit := t.LtU(sum, z), t.Like(sum, -1)
		overflow := carry
		if signed { // the mask gets bit 64 of the true sum
			carry = t.Xor(carry, t.negative(t.Xor(product, z)))
			overflow, limit = t.Xor(carry, t.negative(sum)), t.Select(carry, t.Like(sum, -1<<63), t.Like(sum, 1<<63-1))
		}
		if clamp {
			sum = t.Select(overflow, limit, sum)
		}
		defer t.writeBits(t.in.SDst, carry)
	}
	t.result(sum)
}

func defineVectorBits() {
	for _, name := range []string{"and", "or", "xor", "xnor"} {
		vector("v_"+name+"_b32", logic[name])
	}
	vector("v_not_b32", unary(ir.Not))
	for names, op := range map[[2]string]ir.Op{{"lshlrev", "b"}: ir.Shl, {"lshrrev", "b"}: ir.Shr, {"ashrrev", "i"}: ir.Sar} {
		name := names[0] + "_" + names[1]
		vector("v_"+name+"{32,64}", reversed(binary(op)))
		vector("v_{,pk_}"+name+"16", func(t *translator, count, x, _ value) value { return t.Bin(op, x, t.Keep(count, 15)) })
	}
	vector("v_add3_u32", chained(ir.Add, ir.Add))
	vector("v_or3_b32", chained(ir.Or, ir.Or))
	vector("v_xor3_b32", chained(ir.Xor, ir.Xor))
	vector("v_xad_u32", chained(ir.Xor, ir.Add))
	vector("v_and_or_b32", chained(ir.And, ir.Or))
	vector("v_lshl_or_b32", chained(ir.Shl, ir.Or))
	vector("v_lshl_add_u32", chained(ir.Shl, ir.Add))
	vector("v_add_lshl_u32", chained(ir.Add, ir.Shl))
	vector("v_bfe_{u,i}32", func(t *translator, x, start, width value) value {
		return t.bitField(x, start, t.Keep(width, 31), isSigned(t.in.Dst.Type))
	})
	vector("v_bfi_b32", func(t *translator, mask, x, y value) value { return t.Or(t.And(mask, x), t.And(t.Not(mask), y)) })
	vector("v_bfm_b32", bitMask)
	vector("v_bfrev_b32", unary(ir.BitReverse))
	vector("v_ffbl_b32", firstOne)
	vector("v_ffbh_u32", leadingZeros)
	vector("v_ffbh_i32", leadingSigns)
	vector("v_bcnt_u32_b32", func(t *translator, x, y, _ value) value { return t.Add(t.bitCount(x), y) })
	vector("v_alignbit_b32", (*translator).align)
	vector("v_alignbyte_b32", func(t *translator, hi, lo, bytes value) value { return t.align(hi, lo, t.Shl(bytes, 3)) })
}

// align shifts a pair of dwords right by up to 31 bits.
func (t *translator) align(hi, lo, count value) value {
	if k, ok := t.Constant(count); ok && k%32 != 0 {
		return t.Or(t.Shr(lo, int(k%32)), t.Shl(hi, int(32-k%32)))
	}
	return t.Or(t.Bin(ir.Shr, lo, count), t.Bin(ir.Shl, t.Shl(hi, 1), t.Not(count)))
}

// differences returns the sum of the absolute differences between the fields of x and y.
// With masked, a field that is zero in y is left out.
func (t *translator) differences(x, y value, width int, masked bool) value {
	sum := t.U(0)
	for start := 0; start < 32; start += width {
		a, b := t.Field(x, start, width), t.Field(y, start, width)
		d := t.Sub(t.Bin(ir.MaxU, a, b), t.Bin(ir.MinU, a, b))
		if masked {
			d = t.Select(t.IsZero(b), t.U(0), d)
		}
		sum = t.Add(sum, d)
	}
	return sum
}

func defineBytes() {
	accumulate := saturating(binary(ir.Add))
	for name, width := range map[string]int{"v_sad_u8 v_msad_u8": 8, "v_sad_u16": 16, "v_sad_u32": 32} {
		define(name, func(t *translator) {
			x, y := t.sourceBits(0), t.sourceBits(1)
			t.deposit(accumulate(t, t.differences(x, y, width, t.in.Op == isa.V_MSAD_U8), t.sourceBits(2), 0))
		})
	}
	vector("v_sad_hi_u8", func(t *translator, x, y, z value) value {
		return accumulate(t, t.Shl(t.differences(x, y, 8, false), 16), z, 0)
	})
	define("v_qsad_pk_u16_u8 v_mqsad_pk_u16_u8 v_mqsad_u32_u8", (*translator).quadDifferences)
	vector("v_lerp_u8", func(t *translator, x, y, z value) value {
		odd := t.Xor(x, y)
		return t.Add(t.Add(t.And(x, y), t.Keep(t.Shr(odd, 1), 0x7f7f7f7f)), t.Keep(t.And(odd, z), 0x01010101))
	})
	vector("v_perm_b32", (*translator).permuteBytes)
	vector("v_sat_pk_u8_i16", func(t *translator, x, _, _ value) value {
		return t.Or(t.clampSigned(t.SignedField(x, 0, 16), 0, 255), t.Shl(t.clampSigned(t.Sar(x, 16), 0, 255), 8))
	})
	for names, width := range map[string]int{"v_dot2_{i32_i16,u32_u16}": 16, "v_dot4_{i32_i8,u32_u8} v_dot4c_i32_i8": 8, "v_dot8_{i32_i4,u32_u4}": 4} {
		define(names, func(t *translator) { t.dotProduct(width) })
	}
}

func (t *translator) quadDifferences() {
	in := &t.in
	x, y := t.read(in.Src[0]), t.read(in.Src[1])
	var sums [4]value
	for i := range sums {
		d := t.differences(t.Lo(t.Shr(x, 8*i)), y, 8, in.Op != isa.V_QSAD_PK_U16_U8)
		sum, limit := t.Add(d, t.Field(t.dword(in.Src[2], i/2), i%2*16, 16)), t.U(0xffff)
		over := t.LtU(limit, sum)
		if in.Dst.N == 4 {
			sum, over = t.addCarry(d, t.dword(in.Src[2], i), 0)
			limit = t.I(-1)
		}
		if sums[i] = sum; in.Has(isa.Clamp) {
			sums[i] = t.Select(over, limit, sum)
		}
	}
	if in.Dst.N == 2 {
		sums = [4]value{t.halves(sums[0], sums[1]), t.halves(sums[2], sums[3])}
	}
	for i, sum := range sums[:in.Dst.N] {
		t.setDword(in.Dst, i, sum)
	}
}

func (t *translator) permuteBytes(hi, lo, selectors value) value {
	byteAt := func(n value) value {
		return t.Keep(t.Bin(ir.Shr, t.Select(t.LtU(n, t.U(4)), lo, hi), t.Shl(n, 3)), 0xff)
	}
	result := t.U(0)
	for start := 0; start < 32; start += 8 {
		n := t.Field(selectors, start, 8)
		b := t.either(t.LtU(n, t.U(8)), func() value { return byteAt(n) }, func() value {
			sign := t.Bit(byteAt(t.Sub(t.Shl(n, 1), t.U(15))), 7) // 8 to 11 name bytes 1, 3, 5 and 7
			return t.Select(t.Select(t.LtU(n, t.U(12)), sign, t.LtU(t.U(12), n)), t.U(0xff), t.U(0))
		})
		result = t.Or(result, t.Shl(b, start))
	}
	return result
}

func (t *translator) dotProduct(width int) {
	signed, clamp := isSigned(t.in.Dst.Type), t.in.Has(isa.Clamp)
	wide := func(x value) value {
		if clamp {
			return t.widenInteger(x, signed)
		}
		return x
	}
	x, y, sum := t.sourceBits(0), t.sourceBits(1), wide(t.sourceBits(2))
	for start := 0; start < 32; start += width {
		a, b := t.extend(x, start, width, signed), t.extend(y, start, width, signed)
		if width == 16 {
			a, b = t.halfSource(x, 0, start/16), t.halfSource(y, 1, start/16)
		}
		sum = t.Add(sum, t.Mul(wide(a), wide(b)))
	}
	if clamp {
		sum = t.saturate(sum)
	}
	t.deposit(sum)
}
