package spirv

import "github.com/caliban-hle/caliban/shadercore/internal/ir"

// forms says how to write the operations that are one instruction: a core
// opcode, its counterpart for Bools, or a GLSL.std.450 function.
var forms = [ir.FToHalf + 1]struct {
	op, logical opcode
	function    uint32
}{
	ir.Add: {op: opIAdd}, ir.Sub: {op: opISub}, ir.Mul: {op: opIMul}, ir.DivU: {op: opUDiv},
	ir.And: {op: opBitwiseAnd, logical: opLogicalAnd}, ir.Or: {op: opBitwiseOr, logical: opLogicalOr},
	ir.Xor: {op: opBitwiseXor, logical: opLogicalNotEqual}, ir.Not: {op: opNot, logical: opLogicalNot},
	ir.Shl: {op: opShiftLeftLogical}, ir.Shr: {op: opShiftRightLogical}, ir.Sar: {op: opShiftRightArithmetic},
	ir.MinU: {function: glslUMin}, ir.MinS: {function: glslSMin}, ir.MaxU: {function: glslUMax}, ir.MaxS: {function: glslSMax},
	ir.BitCount: {op: opBitCount}, ir.BitReverse: {op: opBitReverse},
	ir.FindLSB: {function: glslFindILsb}, ir.FindMSB: {function: glslFindUMsb},
	ir.Eq: {op: opIEqual, logical: opLogicalEqual}, ir.LtU: {op: opULessThan}, ir.LtS: {op: opSLessThan},
	ir.Lo: {op: opUConvert},

	ir.FAdd: {op: opFAdd}, ir.FSub: {op: opFSub}, ir.FMul: {op: opFMul}, ir.FDiv: {op: opFDiv}, ir.Fma: {function: glslFma},
	ir.FMin: {function: glslNMin}, ir.FMax: {function: glslNMax}, ir.FNeg: {op: opFNegate}, ir.FAbs: {function: glslFAbs},
	ir.Floor: {function: glslFloor}, ir.Ceil: {function: glslCeil}, ir.Trunc: {function: glslTrunc},
	ir.RoundEven: {function: glslRoundEven}, ir.Sqrt: {function: glslSqrt}, ir.Rsq: {function: glslInverseSqrt},
	ir.Exp2: {function: glslExp2}, ir.Log2: {function: glslLog2}, ir.Sin: {function: glslSin}, ir.Cos: {function: glslCos},
	ir.FEq: {op: opFOrdEqual}, ir.FLt: {op: opFOrdLessThan}, ir.FLe: {op: opFOrdLessThanEqual}, ir.IsNaN: {op: opIsNan},
	ir.FToS: {op: opConvertFToS}, ir.FToU: {op: opConvertFToU}, ir.SToF: {op: opConvertSToF}, ir.UToF: {op: opConvertUToF},
	ir.FConvert: {op: opFConvert},
}

func (e *emitter) arithmetic(in *ir.Inst, k int) (x, t id) {
	if t = e.bitsType(in.Type); in.Op.GivesFloat() {
		t = e.floatType(in.Type)
	}
	if in.Op == ir.Select || in.Op == ir.Merge {
		if has := e.values[in.Args[1]].typ; has != 0 {
			t = has
		}
		return e.choose(t, e.bits(in.Args[0], k), e.as(t, in.Args[1], k), e.as(t, in.Args[2], k)), t
	}
	var buffer [3]id
	args := buffer[:len(e.Args(in))]
	for i := range args {
		if in.Op.IsFloat() {
			args[i] = e.float(in.Args[i], k)
		} else {
			args[i] = e.bits(in.Args[i], k)
		}
	}
	switch in.Op {
	case ir.Shl, ir.Shr, ir.Sar:
		if n, ok := e.Constant(in.Args[1]); !ok || n >= uint64(in.Type.Bits()) {
			args[1] = e.op(opBitwiseAnd, e.u32, args[1], e.u(uint32(in.Type.Bits()-1)))
		}
	case ir.MulHiU:
		return e.op(opCompositeExtract, t, e.op(opUMulExtended, e.typeOf(opTypeStruct, t, t), args...), 1), t
	case ir.MulHiS:
		return e.op(opCompositeExtract, t, e.op(opSMulExtended, e.typeOf(opTypeStruct, t, t), args...), 1), t
	case ir.Pack:
		return e.pack(args[0], args[1]), t
	case ir.Hi:
		return e.high(args[0]), t
	case ir.HalfToF:
		return e.op(opCompositeExtract, t, e.ext(glslUnpackHalf2x16, e.vector(t, 2), args[0]), 0), t
	case ir.FToHalf:
		return e.ext(glslPackHalf2x16, t, e.op(opCompositeConstruct, e.vector(e.f32, 2), args[0], e.constant(e.f32, 0))), t
	}
	return e.apply(in.Op, t, in.From == ir.Bool, args...), t
}

// apply writes an operation that has a form.
func (e *emitter) apply(op ir.Op, t id, logical bool, args ...id) (x id) {
	switch form := &forms[op]; {
	case logical:
		x = e.op(form.logical, t, args...)
	case form.op != 0:
		x = e.op(form.op, t, args...)
	default:
		x = e.ext(form.function, t, args...)
	}
	// The guest's compiler has already chosen what to fuse. Mesa would also drop a conversion to float and back.
	if op >= ir.FAdd && op <= ir.Fma || op == ir.FConvert {
		e.decorations.add(opDecorate, x, decorationNoContraction)
	}
	return x
}

func (e *emitter) pack(lo, hi id) id {
	return e.op(opBitcast, e.u64, e.op(opCompositeConstruct, e.vector(e.u32, 2), lo, hi))
}

func (e *emitter) high(x id) id {
	return e.op(opCompositeExtract, e.u32, e.op(opBitcast, e.vector(e.u32, 2), x), 1)
}

// word applies an operation to a u32 and a constant.
func (e *emitter) word(op opcode, x id, k uint32) id { return e.op(op, e.u32, x, e.u(k)) }

// updater writes an atomic operation's arithmetic on values of one type.
type updater struct {
	e *emitter
	t ir.Type
}

func (u updater) Integer(x uint64) id { return u.e.constant(u.e.bitsType(u.t), x) }

func (u updater) Apply(op ir.Op, x, y, z id) id {
	e, t := u.e, u.e.bitsType(u.t)
	if op.IsFloat() {
		f := e.floatType(u.t)
		x, y = e.op(opBitcast, f, x), e.op(opBitcast, f, y)
		if op.GivesFloat() {
			return e.op(opBitcast, t, e.apply(op, f, false, x, y))
		}
	}
	switch op {
	case ir.Select:
		return e.choose(t, x, y, z)
	case ir.Not:
		return e.apply(op, t, false, x)
	case ir.Eq, ir.LtU, ir.FEq:
		t = e.boolean
	}
	return e.apply(op, t, false, x, y)
}
