package translate

import (
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// operation is the arithmetic of an ALU opcode. Operands that it does not have are 0.
type operation func(t *translator, x, y, z value) value

func unary(op ir.Op) operation {
	return func(t *translator, x, _, _ value) value { return t.Un(op, x) }
}

func binary(op ir.Op) operation {
	return func(t *translator, x, y, _ value) value { return t.Bin(op, x, y) }
}

func reversed(f operation) operation {
	return func(t *translator, x, y, z value) value { return f(t, y, x, z) }
}

// chained applies first to the first two operands, and second to that and the third.
func chained(first, second ir.Op) operation {
	return func(t *translator, x, y, z value) value { return t.Bin(second, t.Bin(first, x, y), z) }
}

func move(_ *translator, x, _, _ value) value { return x }

// logic holds the bitwise operations, which work on numbers and on a lane's bit alike.
var logic = map[string]operation{
	"and": binary(ir.And), "or": binary(ir.Or), "xor": binary(ir.Xor),
	"andn2": func(t *translator, x, y, _ value) value { return t.And(x, t.Not(y)) },
	"orn2":  func(t *translator, x, y, _ value) value { return t.Or(x, t.Not(y)) },
	"andn1": func(t *translator, x, y, _ value) value { return t.And(y, t.Not(x)) },
	"orn1":  func(t *translator, x, y, _ value) value { return t.Or(y, t.Not(x)) },
	"nand":  func(t *translator, x, y, _ value) value { return t.Not(t.And(x, y)) },
	"nor":   func(t *translator, x, y, _ value) value { return t.Not(t.Or(x, y)) },
	"xnor":  func(t *translator, x, y, _ value) value { return t.Not(t.Xor(x, y)) },
}

// scalar defines opcodes whose SCC, unless f sets it, says that the result is not zero.
// An opcode that reads its destination gets it as the second operand.
func scalar(names string, f operation) {
	define(names, func(t *translator) {
		in, scc := &t.in, t.scc()
		y := in.Src[1]
		if in.Op.Has(isa.ReadsDst) {
			y = in.Dst
		}
		a, b := t.read(in.Src[0]), t.read(y) // either may be SCC
		t.setSCC(0)
		result := f(t, a, b, scc)
		switch {
		case !in.Op.Has(isa.WritesSCC):
			t.setSCC(scc)
		case t.scc() == 0:
			t.setSCC(t.NonZero(result))
		}
		t.write(in.Dst, result)
	})
}

// maskOperation applies a bitwise operation to two operands, and to their views if they may be masks.
func (t *translator) maskOperation(f operation, x, y isa.Operand) (number, view value) {
	number = f(t, t.read(x), t.read(y), 0)
	if t.view(x) != 0 && t.isMask(y) || t.view(y) != 0 && t.isMask(x) {
		view = f(t, t.bit(x), t.bit(y), 0)
	}
	return number, view
}

func (t *translator) finishMask(dst isa.Operand, number, view value) {
	if t.writeMask(dst, number, view); t.in.Op.Has(isa.WritesSCC) {
		t.setSCC(t.anyBit(number, view))
	}
}

func bitwise(names string, f operation) {
	define(names, func(t *translator) {
		x, y := t.in.Src[0], t.in.Src[1]
		switch {
		case t.in.Op.Has(isa.ReadsDst):
			y = t.in.Dst
		case y.Kind == isa.None:
			y = x
		}
		number, view := t.maskOperation(f, x, y)
		t.finishMask(t.in.Dst, number, view)
	})
}

// changeExec defines opcodes that combine their source with EXEC, and keep its old or its new value.
func changeExec(names string, f operation, keepOld bool) {
	define(names, func(t *translator) {
		exec := t.in.Dst
		exec.Kind, exec.Reg = isa.SGPR, isa.ExecLo
		number, view := t.maskOperation(f, t.in.Src[0], exec)
		if keepOld {
			t.writeMask(t.in.Dst, t.read(exec), t.view(exec))
		} else {
			t.writeMask(t.in.Dst, number, view)
		}
		t.finishMask(exec, number, view)
	})
}

func defineScalar() {
	for name, f := range logic {
		if name != "andn1" && name != "orn1" {
			bitwise("s_"+name+"_b{32,64}", f)
		}
		changeExec("s_"+name+"_saveexec_b{32,64}", f, true)
	}
	changeExec("s_andn1_wrexec_b{32,64}", logic["andn1"], false)
	changeExec("s_andn2_wrexec_b{32,64}", logic["andn2"], false)
	bitwise("s_mov_b{32,64} s_movk_i32", move)
	bitwise("s_not_b{32,64}", unary(ir.Not))
	bitwise("s_cselect_b{32,64} s_cmov_b{32,64} s_cmovk_i32", func(t *translator, x, y, _ value) value { return t.Select(t.scc(), x, y) })
	define("s_wqm_b{32,64}", (*translator).wholeQuads)
	defineScalarArithmetic()
	defineScalarBits()
	defineScalarComparisons()
	define("s_movrels_b{32,64}", func(t *translator) { t.moveRelative(t.m0(), t.U(0)) })
	define("s_movreld_b{32,64}", func(t *translator) { t.moveRelative(t.U(0), t.m0()) })
}

// addCarry returns x + y + carry and the carry out. The carry in may be 0.
func (t *translator) addCarry(x, y, carry value) (sum, out value) {
	// Mesa 26 miscounts the trips of a loop that ends when a sum wraps to below a constant.
	if _, constant := t.Constant(x); constant {
		x, y = y, x
	}
	sum = t.Add(x, y)
	if out = t.LtU(sum, x); carry != 0 {
		partial := sum
		sum = t.Add(partial, t.Number(carry))
		out = t.Or(out, t.LtU(sum, partial))
	}
	return sum, out
}

// subtractBorrow is addCarry for x - y - borrow.
func (t *translator) subtractBorrow(x, y, borrow value) (difference, out value) {
	difference, out = t.Sub(x, y), t.LtU(x, y)
	if borrow != 0 {
		return t.Sub(difference, t.Number(borrow)), t.Or(out, t.And(borrow, t.Eq(x, y)))
	}
	return difference, out
}

func (t *translator) withSCC(result, scc value) value {
	t.setSCC(scc)
	return result
}

func (t *translator) negative(x value) value { return t.LtS(x, t.Like(x, 0)) }
func (t *translator) absolute(x value) value { return t.Bin(ir.MaxS, x, t.Sub(t.U(0), x)) }

func defineScalarArithmetic() {
	scalar("s_add_u32", func(t *translator, x, y, _ value) value { return t.withSCC(t.addCarry(x, y, 0)) })
	scalar("s_addc_u32", func(t *translator, x, y, scc value) value { return t.withSCC(t.addCarry(x, y, scc)) })
	scalar("s_sub_u32", func(t *translator, x, y, _ value) value { return t.withSCC(t.subtractBorrow(x, y, 0)) })
	scalar("s_subb_u32", func(t *translator, x, y, scc value) value { return t.withSCC(t.subtractBorrow(x, y, scc)) })
	scalar("s_add_i32 s_addk_i32", func(t *translator, x, y, _ value) value {
		sum := t.Add(x, y)
		return t.withSCC(sum, t.Xor(t.LtS(sum, x), t.negative(y)))
	})
	scalar("s_sub_i32", func(t *translator, x, y, _ value) value {
		difference := t.Sub(x, y)
		return t.withSCC(difference, t.Xor(t.LtS(x, difference), t.negative(y)))
	})
	scalar("s_min_i32", func(t *translator, x, y, _ value) value { return t.withSCC(t.Bin(ir.MinS, x, y), t.LtS(x, y)) })
	scalar("s_min_u32", func(t *translator, x, y, _ value) value { return t.withSCC(t.Bin(ir.MinU, x, y), t.LtU(x, y)) })
	scalar("s_max_i32", func(t *translator, x, y, _ value) value { return t.withSCC(t.Bin(ir.MaxS, x, y), t.LtS(y, x)) })
	scalar("s_max_u32", func(t *translator, x, y, _ value) value { return t.withSCC(t.Bin(ir.MaxU, x, y), t.LtU(y, x)) })
	scalar("s_mul_i32 s_mulk_i32", binary(ir.Mul))
	scalar("s_mul_hi_u32", binary(ir.MulHiU))
	scalar("s_mul_hi_i32", binary(ir.MulHiS))
	scalar("s_abs_i32", func(t *translator, x, _, _ value) value { return t.absolute(x) })
	scalar("s_absdiff_i32", func(t *translator, x, y, _ value) value { return t.absolute(t.Sub(x, y)) })
	for i, name := range []string{"s_lshl1_add_u32", "s_lshl2_add_u32", "s_lshl3_add_u32", "s_lshl4_add_u32"} {
		scalar(name, func(t *translator, x, y, _ value) value {
			sum, carry := t.addCarry(t.Shl(x, i+1), y, 0)
			return t.withSCC(sum, t.Or(carry, t.NonZero(t.Shr(x, 31-i))))
		})
	}
}

func (t *translator) isWide(x value) bool { return t.At(x).Type == ir.B64 }

// lowBits returns a value like x with its n lowest bits set, n being taken modulo the width.
func (t *translator) lowBits(x, n value) value {
	return t.Sub(t.Bin(ir.Shl, t.Like(x, 1), n), t.Like(x, 1))
}

// bitField extracts width bits, where width may be 0 but is less than the width of x.
func (t *translator) bitField(x, start, width value, signed bool) value {
	if !signed {
		return t.And(t.Bin(ir.Shr, x, start), t.lowBits(x, width))
	}
	unused := t.Sub(t.U(0), width)
	return t.Select(t.IsZero(width), t.Like(x, 0), t.Bin(ir.Sar, t.Bin(ir.Shl, t.Bin(ir.Sar, x, start), unused), unused))
}

func (t *translator) bitCount(x value) value {
	if t.isWide(x) {
		return t.Add(t.Un(ir.BitCount, t.Lo(x)), t.Un(ir.BitCount, t.Hi(x)))
	}
	return t.Un(ir.BitCount, x)
}

// firstOne returns the place of the lowest set bit, or -1.
func firstOne(t *translator, x, _, _ value) value {
	if t.isWide(x) {
		return t.Bin(ir.MinU, t.Un(ir.FindLSB, t.Lo(x)), t.Or(t.Un(ir.FindLSB, t.Hi(x)), t.U(32)))
	}
	return t.Un(ir.FindLSB, x)
}

// lastOne returns the place of the highest set bit, or -1.
func (t *translator) lastOne(x value) value {
	if t.isWide(x) {
		return t.Bin(ir.MaxS, t.Un(ir.FindMSB, t.Lo(x)), t.Or(t.Un(ir.FindMSB, t.Hi(x)), t.U(32)))
	}
	return t.Un(ir.FindMSB, x)
}

// leadingZeros returns -1 for 0.
func leadingZeros(t *translator, x, _, _ value) value {
	return t.Select(t.IsZero(x), t.I(-1), t.Sub(t.I(int(t.At(x).Type.Bits())-1), t.lastOne(x)))
}

func leadingSigns(t *translator, x, _, _ value) value {
	return leadingZeros(t, t.Xor(x, t.Sar(x, 63)), 0, 0)
}

func (t *translator) halves(lo, hi value) value { return t.Or(t.Keep(lo, 0xffff), t.Shl(hi, 16)) }

// quadBits returns a mask with the first bit of each quad set if any of its bits is.
func (t *translator) quadBits(x value) value {
	x = t.Or(x, t.Shr(x, 2))
	return t.Keep(t.Or(x, t.Shr(x, 1)), 0x1111111111111111)
}

func (t *translator) wholeQuads() {
	in := &t.in
	if view := t.view(in.Src[0]); view == t.Truth(true) || view != 0 && view == t.Input(ir.Covered, 0) {
		t.finishMask(in.Dst, t.ballot(t.Truth(true)), t.Truth(true))
		return
	}
	x := t.read(in.Src[0])
	t.finishMask(in.Dst, t.Mul(t.quadBits(x), t.Like(x, 15)), 0)
}

func defineScalarBits() {
	scalar("s_lshl_b{32,64}", binary(ir.Shl))
	scalar("s_lshr_b{32,64}", binary(ir.Shr))
	scalar("s_ashr_i{32,64}", binary(ir.Sar))
	scalar("s_bfm_b32", bitMask)
	scalar("s_bfm_b64", func(t *translator, x, y, _ value) value { return t.Bin(ir.Shl, t.lowBits(t.Const(ir.B64, 0), x), y) })
	for names, signed := range map[string]bool{"s_bfe_u{32,64}": false, "s_bfe_i{32,64}": true} {
		scalar(names, func(t *translator, x, y, _ value) value {
			width, shift := t.Field(y, 16, 7), ir.Shr
			if signed {
				shift = ir.Sar
			}
			return t.either(t.LtU(width, t.U(uint32(t.At(x).Type.Bits()))),
				func() value { return t.bitField(x, y, width, signed) }, func() value { return t.Bin(shift, x, y) })
		})
	}
	scalar("s_pack_ll_b32_b16", func(t *translator, x, y, _ value) value { return t.halves(x, y) })
	scalar("s_pack_lh_b32_b16", func(t *translator, x, y, _ value) value { return t.halves(x, t.Shr(y, 16)) })
	scalar("s_pack_hh_b32_b16", func(t *translator, x, y, _ value) value { return t.halves(t.Shr(x, 16), t.Shr(y, 16)) })
	scalar("s_brev_b32", unary(ir.BitReverse))
	scalar("s_brev_b64", func(t *translator, x, _, _ value) value {
		return t.Pack(t.Un(ir.BitReverse, t.Hi(x)), t.Un(ir.BitReverse, t.Lo(x)))
	})
	scalar("s_bcnt0_i32_b{32,64}", func(t *translator, x, _, _ value) value { return t.bitCount(t.Not(x)) })
	scalar("s_bcnt1_i32_b{32,64}", func(t *translator, x, _, _ value) value { return t.bitCount(x) })
	scalar("s_ff0_i32_b{32,64}", func(t *translator, x, _, _ value) value { return firstOne(t, t.Not(x), 0, 0) })
	scalar("s_ff1_i32_b{32,64}", firstOne)
	scalar("s_flbit_i32_b{32,64}", leadingZeros)
	scalar("s_flbit_i32{,_i64}", leadingSigns)
	scalar("s_sext_i32_i8", func(t *translator, x, _, _ value) value { return t.SignedField(x, 0, 8) })
	scalar("s_sext_i32_i16", func(t *translator, x, _, _ value) value { return t.SignedField(x, 0, 16) })
	scalar("s_bitset0_b{32,64}", func(t *translator, x, y, _ value) value { return t.And(y, t.Not(t.Bin(ir.Shl, t.Like(y, 1), x))) })
	scalar("s_bitset1_b{32,64}", func(t *translator, x, y, _ value) value { return t.Or(y, t.Bin(ir.Shl, t.Like(y, 1), x)) })
	scalar("s_quadmask_b{32,64}", func(t *translator, x, _, _ value) value {
		x = t.quadBits(x)
		masks := []int64{0x0303030303030303, 0x000f000f000f000f, 0x000000ff000000ff, 0xffff}
		for i := 0; 4<<i < t.At(x).Type.Bits(); i++ {
			x = t.Keep(t.Or(x, t.Shr(x, 3<<i)), masks[i])
		}
		return x
	})
	scalar("s_bitreplicate_b64_b32", func(t *translator, x, _, _ value) value {
		x = t.Widen(x)
		for i, mask := range []int64{0x0000ffff0000ffff, 0x00ff00ff00ff00ff, 0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555} {
			x = t.Keep(t.Or(x, t.Shl(x, 16>>i)), mask)
		}
		return t.Or(x, t.Shl(x, 1))
	})
}

func bitMask(t *translator, x, y, _ value) value { return t.Bin(ir.Shl, t.lowBits(x, x), y) }

func defineScalarComparisons() {
	for _, name := range []string{"eq", "lg", "gt", "ge", "lt", "le"} {
		for _, kind := range []string{"i32", "u32", "u64"} {
			names, f := "s_cmp{,k}_"+name+"_"+kind, integerTest(name, kind[0] == 'i')
			equality := name == "eq" || name == "lg"
			if kind == "u64" {
				if names = "s_cmp_" + name + "_u64"; !equality {
					continue
				}
			}
			define(names, func(t *translator) {
				x, y := t.read(t.in.Src[0]), t.read(t.in.Src[1])
				if view := t.view(t.in.Src[0]); equality && view != 0 && y == t.Like(y, 0) { // it may test a mask
					x, y = t.anyBit(x, view), t.Truth(false)
				}
				t.setSCC(f(t, x, y, 0))
			})
		}
	}
	for names, want := range map[string]int64{"s_bitcmp0_b{32,64}": 0, "s_bitcmp1_b{32,64}": 1} {
		define(names, func(t *translator) {
			x := t.read(t.in.Src[0])
			t.setSCC(t.Eq(t.Keep(t.Bin(ir.Shr, x, t.read(t.in.Src[1])), 1), t.Like(x, want)))
		})
	}
}
