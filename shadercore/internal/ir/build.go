package ir

import "math"

// maxStaticDepth bounds the height of a floating expression, so that walking one may recurse.
const maxStaticDepth = 48

// Builder adds simplified instructions to a function.
type Builder struct {
	*Func
	// Block is where instructions are added.
	Block int32
	// FullBallot is the ballot of true, or 0 if only the host knows which lanes exist.
	FullBallot uint64

	floats     []Value // hash table of all floating values
	floatCount int
	recent     [512]struct { // finds most common subexpressions within a block
		v     Value
		block int32
	}
	small [65]Value
	bools [2]Value
}

// NewFunc returns a function with empty entry and exit blocks and room for size instructions.
func NewFunc(size int) *Func {
	f := &Func{Insts: make([]Inst, 1, size+1)}
	f.NewBlock()
	f.NewBlock()
	return f
}

// NewBuilder returns a builder that adds to the entry block of f.
func NewBuilder(f *Func) *Builder { return &Builder{Func: f, floats: make([]Value, 256)} }

// NewBlock adds an empty block.
func (f *Func) NewBlock() int32 {
	f.Blocks = append(f.Blocks, Block{Succs: [2]int32{NoBlock, NoBlock}})
	return int32(len(f.Blocks) - 1)
}

// Link makes to a successor of from, and returns the edge's place among phi arguments.
func (f *Func) Link(from int32, slot int, to int32) int {
	f.Blocks[from].Succs[slot] = to
	f.Blocks[to].Preds = append(f.Blocks[to].Preds, from)
	return len(f.Blocks[to].Preds) - 1
}

// Site returns the index under which a guest PC is reported.
func (f *Func) Site(pc uint64) uint32 {
	if n := len(f.Sites); n == 0 || f.Sites[n-1] != pc {
		f.Sites = append(f.Sites, pc)
	}
	return uint32(len(f.Sites) - 1)
}

func (in *Inst) hash() uint32 {
	h := uint64(in.Op) | uint64(in.Type)<<8 | uint64(in.Imm)<<16
	h = (h ^ uint64(in.Args[0])<<40) * 0x9e3779b97f4a7c15
	h = (h>>29 ^ h ^ uint64(in.Args[1]) ^ uint64(in.Args[2])<<20) * 0x9e3779b97f4a7c15
	if in.Op <= Input {
		h = (h ^ uint64(in.Aux)) * 0x9e3779b97f4a7c15
	}
	return uint32(h >> 36)
}

func (in *Inst) same(o *Inst) bool {
	return in.Op == o.Op && in.Args == o.Args && in.Imm == o.Imm && in.Aux == o.Aux && in.Type == o.Type
}

// intern returns the one floating value that is equal to in.
func (b *Builder) intern(in *Inst) Value {
	if 2*b.floatCount > len(b.floats) {
		old := b.floats
		b.floats = make([]Value, 4*len(old))
		for _, v := range old {
			if v != 0 {
				*b.slot(b.At(v)) = v
			}
		}
	}
	slot := b.slot(in)
	if *slot == 0 {
		*slot = Value(len(b.Insts))
		b.Insts = append(b.Insts, *in)
		b.floatCount++
	}
	return *slot
}

func (b *Builder) slot(in *Inst) *Value {
	for i := in.hash(); ; i++ {
		if slot := &b.floats[i&uint32(len(b.floats)-1)]; *slot == 0 || in.same(b.At(*slot)) {
			return slot
		}
	}
}

// Append adds an instruction to the current block as it is.
func (b *Builder) Append(in Inst) Value {
	v := Value(len(b.Insts))
	b.Insts = append(b.Insts, in)
	block := &b.Blocks[b.Block]
	if block.Last == 0 {
		block.First = v
	} else {
		b.Insts[block.Last].Next = v
	}
	block.Last = v
	return v
}

// InsertAfter adds an instruction to a block, after another or else at its start.
func (f *Func) InsertAfter(block int32, after Value, in Inst) Value {
	v, b := Value(len(f.Insts)), &f.Blocks[block]
	link := &b.First
	if after != 0 {
		link = &f.Insts[after].Next
	}
	if in.Next, *link = *link, v; in.Next == 0 {
		b.Last = v
	}
	f.Insts = append(f.Insts, in)
	return v
}

// InsertPhi adds a phi to a finished block. Its arguments are left to be set.
func (f *Func) InsertPhi(block int32, t Type, flags Flags) Value {
	start, n := len(f.pool), len(f.Blocks[block].Preds)
	f.pool = append(f.pool, make([]Value, n)...)
	return f.InsertAfter(block, 0, Inst{Op: Phi, Type: t, Flags: flags, Imm: uint32(block), Args: [3]Value{Value(start), Value(n)}})
}

// Variadic adds a Phi or an Image.
func (b *Builder) Variadic(op Op, t Type, imm uint32, args []Value) Value {
	start := len(b.pool)
	b.pool = append(b.pool, args...)
	return b.Append(Inst{Op: op, Type: t, Imm: imm, Args: [3]Value{Value(start), Value(len(args))}})
}

// Emit adds an instruction, or returns a value that is known to be equal to it.
func (b *Builder) Emit(in Inst) Value {
	in.From = b.Insts[in.Args[0]].Type
	if opTable[in.Op].flags&pure == 0 {
		return b.Append(in)
	}
	if v := b.Simplify(&in); v != 0 {
		return v
	}
	recent := &b.recent[in.hash()%uint32(len(b.recent))]
	if recent.block != b.Block || !in.same(b.At(recent.v)) {
		recent.v, recent.block = b.Append(in), b.Block
	}
	return recent.v
}

// static returns the floating form of in if it can be computed at bind time.
// Its height is kept in Aux.
func (b *Builder) static(in *Inst) Value {
	depth := uint32(0)
	for _, a := range b.Args(in) {
		arg := b.At(a)
		if arg.Flags&Static == 0 {
			return 0
		}
		if arg.Op > Input {
			depth = max(depth, arg.Aux)
		}
	}
	if depth >= maxStaticDepth && in.Op != Extract {
		return 0
	}
	return b.intern(&Inst{Op: in.Op, Type: in.Type, From: in.From, Flags: Floating | Static, Args: in.Args, Imm: in.Imm, Aux: depth + 1})
}

// Fetch returns a bind-time read of n dwords, or 0 if the operands are not known by then.
func (b *Builder) Fetch(address, inRange Value, n int) Value {
	return b.static(&Inst{Op: Fetch, Type: Tuple, From: B64, Args: [3]Value{address, inRange}, Imm: uint32(n)})
}

// Const returns a constant.
func (b *Builder) Const(t Type, x uint64) Value {
	x &= t.Mask()
	return b.intern(&Inst{Op: Const, Type: t, Flags: Floating | Static, Imm: uint32(x), Aux: uint32(x >> 32)})
}

// U returns a B32 constant.
func (b *Builder) U(x uint32) Value {
	if x >= uint32(len(b.small)) {
		return b.Const(B32, uint64(x))
	}
	if b.small[x] == 0 {
		b.small[x] = b.Const(B32, uint64(x))
	}
	return b.small[x]
}

// I returns a signed B32 constant.
func (b *Builder) I(x int) Value { return b.U(uint32(x)) }

// F returns a 32-bit float constant.
func (b *Builder) F(x float32) Value { return b.U(math.Float32bits(x)) }

// Truth returns a Bool constant.
func (b *Builder) Truth(x bool) Value {
	i := bit(x)
	if b.bools[i] == 0 {
		b.bools[i] = b.Const(Bool, i)
	}
	return b.bools[i]
}

// Like returns the integer x at the width of v.
func (b *Builder) Like(v Value, x int64) Value { return b.Const(b.Insts[v].Type, uint64(x)) }

// FloatLike returns the float x at the width of v.
func (b *Builder) FloatLike(v Value, x float64) Value {
	if b.Insts[v].Type == B64 {
		return b.Const(B64, math.Float64bits(x))
	}
	return b.F(float32(x))
}

// Undef returns a value that nothing may depend on.
func (b *Builder) Undef(t Type) Value {
	return b.intern(&Inst{Op: Undef, Type: t, Flags: Floating | Static})
}

// UserData returns a word of user data.
func (b *Builder) UserData(i int) Value {
	return b.intern(&Inst{Op: UserData, Type: B32, Flags: Floating | Static, Imm: uint32(i)})
}

// Planned returns a dword that the plan finds by itself.
func (b *Builder) Planned(slot int32) Value {
	return b.intern(&Inst{Op: Planned, Type: B32, Flags: Floating | Static, Imm: uint32(slot)})
}

// Input returns a component of an input.
func (b *Builder) Input(kind InputKind, component int) Value {
	in := Inst{Op: Input, Type: B32, Flags: Floating, Imm: uint32(kind), Aux: uint32(component)}
	if kind == LaneExists || kind == FrontFacing || kind == Covered {
		in.Type = Bool
	}
	if in.Varies() {
		in.Flags |= Varying
	}
	return b.intern(&in)
}

// Op adds an operation with a result of type t.
func (b *Builder) Op(op Op, t Type, x, y, z Value) Value {
	return b.Emit(Inst{Op: op, Type: t, Args: [3]Value{x, y, z}})
}

// Un adds an operation whose result has the type of its one operand.
func (b *Builder) Un(op Op, x Value) Value { return b.Op(op, b.Insts[x].Type, x, 0, 0) }

// Bin adds an operation whose result has the type of its first operand.
func (b *Builder) Bin(op Op, x, y Value) Value { return b.Op(op, b.Insts[x].Type, x, y, 0) }

// Test adds a comparison.
func (b *Builder) Test(op Op, x, y Value) Value { return b.Op(op, Bool, x, y, 0) }

// Extract returns an element of a tuple.
func (b *Builder) Extract(tuple Value, i int) Value {
	return b.Emit(Inst{Op: Extract, Type: B32, Args: [3]Value{tuple}, Imm: uint32(i)})
}

// Add returns x + y.
func (b *Builder) Add(x, y Value) Value { return b.Bin(Add, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y Value) Value { return b.Bin(Sub, x, y) }

// Mul returns x * y.
func (b *Builder) Mul(x, y Value) Value { return b.Bin(Mul, x, y) }

// And returns x & y.
func (b *Builder) And(x, y Value) Value { return b.Bin(And, x, y) }

// Or returns x | y.
func (b *Builder) Or(x, y Value) Value { return b.Bin(Or, x, y) }

// Xor returns x ^ y.
func (b *Builder) Xor(x, y Value) Value { return b.Bin(Xor, x, y) }

// Not returns ^x.
func (b *Builder) Not(x Value) Value { return b.Un(Not, x) }

// Eq returns x == y.
func (b *Builder) Eq(x, y Value) Value { return b.Test(Eq, x, y) }

// LtU returns x < y, unsigned.
func (b *Builder) LtU(x, y Value) Value { return b.Test(LtU, x, y) }

// LtS returns x < y, signed.
func (b *Builder) LtS(x, y Value) Value { return b.Test(LtS, x, y) }

// IsZero returns x == 0.
func (b *Builder) IsZero(x Value) Value { return b.Eq(x, b.Like(x, 0)) }

// NonZero returns x != 0.
func (b *Builder) NonZero(x Value) Value { return b.Not(b.IsZero(x)) }

// Select returns x if c is true and y if not.
func (b *Builder) Select(c, x, y Value) Value { return b.Op(Select, b.Insts[x].Type, c, x, y) }

// Number returns a Bool as 1 or 0.
func (b *Builder) Number(c Value) Value { return b.Select(c, b.U(1), b.U(0)) }

// Pack returns a B64 from its halves.
func (b *Builder) Pack(lo, hi Value) Value { return b.Op(Pack, B64, lo, hi, 0) }

// Lo returns the low half of a B64.
func (b *Builder) Lo(x Value) Value { return b.Op(Lo, B32, x, 0, 0) }

// Hi returns the high half of a B64.
func (b *Builder) Hi(x Value) Value { return b.Op(Hi, B32, x, 0, 0) }

// Widen returns a B32 as an unsigned B64.
func (b *Builder) Widen(x Value) Value { return b.Pack(x, b.U(0)) }

// WidenSigned returns a B32 as a signed B64.
func (b *Builder) WidenSigned(x Value) Value { return b.Pack(x, b.Sar(x, 31)) }

// Shl shifts left by a constant.
func (b *Builder) Shl(x Value, n int) Value { return b.Bin(Shl, x, b.I(n)) }

// Shr shifts right by a constant.
func (b *Builder) Shr(x Value, n int) Value { return b.Bin(Shr, x, b.I(n)) }

// Sar shifts right by a constant, keeping the sign.
func (b *Builder) Sar(x Value, n int) Value { return b.Bin(Sar, x, b.I(n)) }

// Keep returns the bits of x that are set in mask.
func (b *Builder) Keep(x Value, mask int64) Value { return b.And(x, b.Like(x, mask)) }

// Field returns width bits of a B32 from bit start on.
func (b *Builder) Field(x Value, start, width int) Value {
	if start+width >= 32 {
		return b.Shr(x, start)
	}
	return b.Keep(b.Shr(x, start), 1<<width-1)
}

// SignedField is Field with sign extension.
func (b *Builder) SignedField(x Value, start, width int) Value {
	return b.Sar(b.Shl(x, 32-start-width), 32-width)
}

// Bit returns whether a bit of a B32 is set.
func (b *Builder) Bit(x Value, n int) Value { return b.NonZero(b.Keep(x, 1<<n)) }

// Insert returns a B32 with width bits from bit start on replaced by the low bits of x.
func (b *Builder) Insert(into, x Value, start, width int) Value {
	mask := int64(1<<width-1) << start
	return b.Or(b.Keep(into, ^mask), b.Keep(b.Shl(x, start), mask))
}

// Restart drops every block's instructions. Floating values stay valid.
func (b *Builder) Restart() {
	b.Blocks, b.Block = nil, EntryBlock
	b.NewBlock()
	b.NewBlock()
	clear(b.recent[:])
}
