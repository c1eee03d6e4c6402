package ir

// Simplify returns a value equal to a pure instruction, or 0 if it finds none.
// It may rewrite the instruction, but adds only floating values.
func (b *Builder) Simplify(in *Inst) Value {
	flags := opTable[in.Op].flags
	if flags&pure == 0 {
		return 0
	}
	if flags&commutative != 0 && b.Insts[in.Args[0]].Op == Const {
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	if v := b.fold(in); v != 0 {
		return v
	}
	if v := b.identity(in); v != 0 {
		return v
	}
	if flags&exact != 0 {
		return b.static(in)
	}
	return 0
}

// fold computes an instruction whose operands are all constant.
func (b *Builder) fold(in *Inst) Value {
	if b.Insts[in.Args[0]].Op != Const || !in.Op.IsArithmetic() {
		return 0
	}
	switch in.Op {
	case FNeg, FAbs, HalfToF, SToF, UToF, IsNaN, FDiv:
	default:
		if opTable[in.Op].flags&exact == 0 {
			return 0
		}
	}
	var x [3]uint64
	for i, a := range b.Args(in) {
		var ok bool
		if x[i], ok = b.Constant(a); !ok {
			return 0
		}
	}
	return b.Const(in.Type, Eval(in.Op, in.Type, in.From, x[0], x[1], x[2]))
}

func (b *Builder) identity(in *Inst) Value {
	x, y := in.Args[0], in.Args[1]
	first := b.At(x)
	k, constant := b.Constant(y)
	zero, ones := constant && k == 0, constant && k == in.From.Mask()
	switch in.Op {
	case Add, Sub, Shl, Shr, Sar:
		if zero {
			return x
		}
	case Mul, DivU:
		if constant && k == 1 {
			return x
		}
		if zero {
			return y
		}
	case And:
		if ones || x == y || constant && b.PossibleBits(x)&^k == 0 {
			return x
		}
		if zero {
			return y
		}
		return b.logic(in)
	case Or:
		if zero || x == y {
			return x
		}
		if ones {
			return y
		}
		if second := b.At(y); second.Op == Not && second.Args[0] == x { // EXEC, after an if and its else
			return b.Like(x, -1)
		}
		return b.logic(in)
	case Xor:
		if zero {
			return x
		}
		if ones {
			in.Op, in.Args[1] = Not, 0
			return b.identity(in)
		}
		return b.logic(in)
	case Not:
		if first.Op == Not {
			return first.Args[0]
		}
	case Eq:
		if x == y {
			return b.Truth(true)
		}
		if zero && in.From == Bool {
			in.Op, in.Args[1] = Not, 0
			return b.identity(in)
		}
		return b.testOfSelect(in, first, k, constant)
	case LtU:
		if zero || x == y {
			return b.Truth(false)
		}
	case Select, Merge:
		return b.choice(in)
	case Pack:
		if second := b.At(y); first.Op == Lo && second.Op == Hi && first.Args[0] == second.Args[0] {
			return first.Args[0]
		}
	case Lo, Hi:
		if first.Op == Pack {
			return first.Args[in.Op-Lo]
		}
	case HalfToF:
		if first.Op == FToHalf {
			return first.Args[0]
		}
	default:
		return b.waveIdentity(in)
	}
	return 0
}

// PossibleBits returns the bits that v may have set, going by its own instruction.
func (f *Func) PossibleBits(v Value) uint64 {
	in := f.At(v)
	all := in.Type.Mask()
	if in.Op == FToHalf {
		return 0xffff
	}
	if in.Op != And && in.Op != Shl && in.Op != Shr {
		return all
	}
	if k, ok := f.Constant(in.Args[1]); ok {
		return Eval(in.Op, in.Type, in.Type, all, k, 0)
	}
	return all
}

// testOfSelect simplifies (c ? m : n) == k for constants m, n and k.
func (b *Builder) testOfSelect(in, sel *Inst, k uint64, constant bool) Value {
	if !constant || sel.Op != Select {
		return 0
	}
	m, okM := b.Constant(sel.Args[1])
	n, okN := b.Constant(sel.Args[2])
	switch {
	case !okM || !okN:
		return 0
	case (m == k) == (n == k):
		return b.Truth(m == k)
	case m == k:
		return sel.Args[0]
	}
	in.Op, in.From, in.Args = Not, Bool, [3]Value{sel.Args[0]}
	return b.identity(in)
}

func (b *Builder) choice(in *Inst) Value {
	c, x, y := in.Args[0], in.Args[1], in.Args[2]
	if k, ok := b.Constant(c); ok {
		return in.Args[2-k]
	}
	other := b.At(y)
	switch {
	case x == y, other.Op == Undef:
		return x
	case other.Op == in.Op && other.Args[0] == c:
		in.Args[2] = other.Args[2]
	case in.Type == Bool && x == b.Truth(true) && y == b.Truth(false):
		return c
	}
	return 0
}

func (b *Builder) waveIdentity(in *Inst) Value {
	x := in.Args[0]
	first := b.At(x)
	switch in.Op {
	case LaneBit:
		if k, ok := b.Constant(x); ok && (k == 0 || k == in.From.Mask()) {
			return b.Truth(k != 0)
		} else if ok && b.FullBallot == 1 {
			return b.Truth(k&1 != 0)
		}
		if first.Op == Ballot {
			return first.Args[0]
		}
	case Ballot:
		if k, ok := b.Constant(x); ok && (k == 0 || b.FullBallot != 0) {
			return b.Const(in.Type, k*b.FullBallot)
		}
	case AnyOr:
		if b.Is(in.Args[2], Static) {
			return in.Args[2]
		}
	case Any, ReadFirst, ReadLane, Shuffle:
		if first.Flags&Static != 0 {
			return x
		}
	}
	return 0
}
