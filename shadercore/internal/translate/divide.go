package translate

import (
	"math"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// A division is v_div_scale on each operand, a reciprocal, some fmas, v_div_fmas and v_div_fixup.
// Nearly all that the three do is for operands near the ends of the range. So v_div_fixup has the
// steps done again without that, and leaves the full ones to a branch that is seldom taken.

// division is what a v_div_scale was given.
type division struct{ denominator, numerator value }

// divisionStep is a v_div_scale of x, or a v_div_fmas of x, y and z that used the mask of one.
type divisionStep struct {
	division
	x, y, z value
	active  value // at the v_div_scale
}

// maxDivisionValues bounds the arithmetic that is done again.
const maxDivisionValues = 24

func (t *translator) divideScale() {
	x, denominator, numerator := t.sources()
	step := divisionStep{division: division{denominator, numerator}, x: x, active: t.active}
	scaled, changed := t.scale(x, step.division)
	t.result(scaled)
	if t.writeBits(t.in.SDst, changed); x == denominator || x == numerator {
		t.noteStep(scaled, step)
		t.noteStep(t.view(t.in.SDst), step)
	}
}

func (t *translator) noteStep(v value, step divisionStep) {
	if t.divisionSteps == nil {
		t.divisionSteps = map[value]divisionStep{}
	}
	if v != 0 && !t.Is(v, ir.Floating) {
		t.divisionSteps[v] = step
	}
}

// scale scales a numerator or a denominator so that the steps of a division stay in range, and
// returns whether that changes the quotient.
func (t *translator) scale(x value, of division) (scaled, changed value) {
	l := t.layoutOf(x)
	d, n := t.exponent(of.denominator), t.exponent(of.numerator)
	huge, tiny := t.LtS(t.I(l.hugeQuotient-1), t.Sub(n, d)), t.LtS(t.Sub(n, d), t.I(2-l.bias))
	denormal, vast := t.IsZero(d), t.LtU(t.I(2*l.bias-2), d)
	up, down, none := t.I(l.scale), t.I(-l.scale), t.U(0)
	isDenominator, isNumerator := t.Eq(x, of.denominator), t.Eq(x, of.numerator)
	// The first case that holds decides, so they are applied last to first.
	power := t.Select(t.LtU(n, t.I(l.tinyNumerator+1)), up, none)
	power = t.Select(tiny, t.Select(isNumerator, up, none), power)
	power = t.Select(vast, t.Select(t.And(tiny, t.Not(isDenominator)), none, down), power)
	power = t.Select(denormal, up, power)
	power = t.Select(huge, t.Select(isDenominator, up, none), power)
	zero := t.Or(t.fzero(of.denominator), t.fzero(of.numerator))
	return t.Select(zero, t.FloatLike(x, math.NaN()), t.fmul(x, t.powerOfTwo(x, power))), t.And(t.Not(zero), t.Or(huge, tiny))
}

func (t *translator) divideFinish(x, y, z value) value {
	changed := t.bit(t.maskRegister(isa.VCCLo))
	quotient := t.unscale(x, y, z, changed)
	if step, ok := t.divisionSteps[changed]; ok {
		step.x, step.y, step.z = x, y, z
		t.noteStep(quotient, step)
	}
	return quotient
}

// unscale is a last fma that undoes scale. A scaled quotient is far from 1, which tells the direction.
func (t *translator) unscale(x, y, z, changed value) value {
	l := t.layoutOf(x)
	power := t.Select(t.LtU(t.I(l.bias), t.exponent(z)), t.I(l.scale), t.I(-l.scale))
	return t.fmul(t.fma(x, y, z), t.powerOfTwo(x, t.Select(changed, power, t.U(0))))
}

func (t *translator) divideFixup(quotient, denominator, numerator value) value {
	d := division{denominator, numerator}
	if step := t.divisionSteps[quotient]; step.division != d || step.y == 0 {
		return t.fixUp(quotient, d)
	}
	// Within these limits no case of scale holds. A zero numerator decides the result by itself.
	limit := math.Ldexp(1, t.layoutOf(quotient).hugeQuotient/2-1)
	moderate := func(x value) value {
		return t.And(t.less(t.FloatLike(x, 1/limit), t.fabs(x)), t.less(t.fabs(x), t.FloatLike(x, limit)))
	}
	zero := t.fzero(numerator)
	extreme := t.Not(t.And(moderate(denominator), t.Or(moderate(numerator), zero)))
	size := t.quotientSize((&replay{translator: t, division: d, moderate: true}).value(quotient))
	return t.seldom(extreme, t.signed(t.Select(zero, t.Like(size, 0), size), d), func() value {
		return t.fixUp((&replay{translator: t, division: d}).value(quotient), d)
	})
}

// seldom returns a Select whose first choice is computed only if some lane takes it.
func (t *translator) seldom(c, usual value, rare func() value) value {
	from, side, join := t.Block, t.NewBlock(), t.NewBlock()
	t.Blocks[from].Cond = t.Op(ir.Any, ir.Bool, c, c, 0)
	t.Link(from, 0, side)
	t.Link(from, 1, join)
	t.Block = side
	chosen := t.Select(c, rare(), usual)
	t.Link(side, 0, join)
	t.Block = join
	return t.Variadic(ir.Phi, t.At(usual).Type, uint32(join), []value{usual, chosen})
}

// replay computes the steps of a division again.
type replay struct {
	*translator
	division
	moderate bool
	from, to []value
}

func (r *replay) value(v value) value {
	for i, old := range r.from {
		if old == v {
			return r.to[i]
		}
	}
	if len(r.from) == maxDivisionValues {
		return v
	}
	i := len(r.from)
	r.from, r.to = append(r.from, v), append(r.to, v)
	again := r.compute(v)
	r.to[i] = again
	return again
}

func (r *replay) compute(v value) value {
	step, in := r.divisionSteps[v], *r.At(v)
	switch {
	case step.division == r.division && step.y == 0 && r.moderate:
		return step.x
	case step.division == r.division && step.y == 0:
		scaled, _ := r.scale(step.x, r.division)
		return scaled
	case step.division == r.division && r.moderate:
		return r.fma(r.value(step.x), r.value(step.y), r.value(step.z))
	case step.division == r.division:
		_, changed := r.scale(r.numerator, r.division)
		return r.unscale(r.value(step.x), r.value(step.y), r.value(step.z), r.And(step.active, changed))
	case in.Op != ir.Fma && in.Op != ir.FMul && in.Op != ir.FDiv && in.Op != ir.FNeg:
		return v
	}
	old := in.Args
	for i, a := range r.Args(&in) {
		in.Args[i] = r.value(a)
	}
	if in.Args == old {
		return v
	}
	return r.Op(in.Op, in.Type, in.Args[0], in.Args[1], in.Args[2])
}

func (t *translator) quotientSize(quotient value) value {
	return t.Select(t.isNaN(quotient), t.infinity(quotient), t.fabs(quotient))
}

// signed gives a size the sign of a quotient.
func (t *translator) signed(size value, d division) value {
	return t.withUpper(size, t.Or(t.upper(size), t.Keep(t.Xor(t.upper(d.denominator), t.upper(d.numerator)), 1<<31)))
}

func (t *translator) fixUp(quotient value, d division) value {
	l := t.layoutOf(quotient)
	toInfinity := t.Or(t.fzero(d.denominator), t.isInf(d.numerator))
	toZero := t.Or(t.isInf(d.denominator), t.fzero(d.numerator))
	underflow := t.LtS(t.Sub(t.exponent(d.numerator), t.exponent(d.denominator)), t.I(-l.bias-l.tinyNumerator))
	x := t.quotientSize(quotient)
	x = t.signed(t.Select(toInfinity, t.infinity(x), t.Select(t.Or(toZero, underflow), t.Like(x, 0), x)), d)
	quiet := func(v value) value { return t.withUpper(v, t.Or(t.upper(v), t.I(1<<(l.shift-1)))) }
	x = t.Select(t.And(toInfinity, toZero), quiet(t.fneg(t.infinity(x))), x)
	return t.Select(t.isNaN(d.numerator), quiet(d.numerator), t.Select(t.isNaN(d.denominator), quiet(d.denominator), x))
}
