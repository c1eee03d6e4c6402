package ir

// Op is an operation.
type Op uint8

// The operations.
const (
	Invalid Op = iota

	Const    // Imm | Aux<<32
	Undef    // any value
	UserData // word Imm
	Planned  // the plan's slot Imm
	Input    // Imm is an InputKind
	// Fetch reads Imm dwords at bind time. Its operands are the address and how
	// many dwords are in range. An extra last element is 1 if they are not mapped.
	Fetch
	Extract // element Imm
	Phi     // Imm is its block

	Add
	Sub
	Mul
	MulHiU
	MulHiS
	DivU // by what is never 0
	And
	Or
	Xor
	Not
	Shl // shifts take their B32 count modulo the width
	Shr
	Sar
	MinU
	MinS
	MaxU
	MaxS
	BitCount
	BitReverse
	FindLSB // -1 for 0
	FindMSB // likewise
	Eq
	LtU
	LtS
	Select
	Pack // low and high dwords
	Lo
	Hi

	// Merge is the Select by EXEC of a register's new and old value.
	Merge

	FAdd
	FSub
	FMul
	FDiv
	Fma
	FMin // gives the other operand for a NaN
	FMax
	FNeg
	FAbs
	Floor
	Ceil
	Trunc
	RoundEven
	Sqrt
	Rsq
	Exp2
	Log2
	Sin
	Cos
	FEq
	FLt
	FLe
	IsNaN
	FToS // the operand must be in range
	FToU
	SToF
	UToF
	FConvert
	HalfToF // from the low 16 bits
	FToHalf // the operand must be exact as a half

	LaneBit   // this lane's bit of a mask
	WriteLane // old, value, lane
	Ballot
	Any       // Args[1] is EXEC, as a hint
	AnyOr     // a lane's bit, EXEC, and the same test done on the mask's number
	ReadFirst // value, EXEC
	ReadLane  // value, lane
	Reduce    // combines all lanes with the Op in Imm
	Shuffle   // value, a lane for each lane

	// The pointer operations take an address, and a predicate without which they
	// give a pointer that reads as zero and drops writes. Aux indexes Func.Sites.
	GlobalPtr // to Imm&255 bytes; Args[2], unless it is a constant, is the address of the window Imm>>8
	WindowPtr // a GlobalPtr to Args[2] + Args[0] + Imm>>24; all its uses follow it, and are alike
	BufferPtr // an offset in buffer Imm>>8 to Imm&255 bytes; Args[2] is the buffer's guest address
	GDSPtr    // to Imm bytes

	Load   // Imm is an Access, and Aux is added to the address
	Store  // address, data
	Atomic // address, data, second data
	Image  // Imm indexes Func.ImageOps
	Lookup // an element of the Aux slots of the plan from Imm on
	Interp // Imm is location<<2 | component, and Aux a Sampling
	Export // value, predicate; Imm is an OutputKind
	Fault  // address, predicate; Imm is an abi.FaultKind, and Aux a site

	// AwaitTurn waits until queue Imm has got to the wave whose order is its operand, and PassTurn moves it on.
	AwaitTurn
	PassTurn

	Barrier  // among the group's waves
	WaveSync // makes each lane's writes visible to the others of the wave
	Fence    // orders this lane's device memory accesses

	numOps
)

type opFlags uint8

const (
	pure        opFlags = 1 << iota // the result depends on the operands alone
	exact                           // and Eval gives the same bits as any host
	commutative                     // in the first two operands
	float                           // the operands are floats
	effect                          // must be kept even if the result is unused
	uniform                         // the same in all lanes, whatever the operands

	integer  = pure | exact
	floating = pure | float
	variadic = -1
)

var opTable = [numOps]struct {
	name  string
	args  int
	flags opFlags
}{
	Invalid: {"invalid", 0, 0}, Const: {"const", 0, 0}, Undef: {"undef", 0, 0}, UserData: {"userdata", 0, 0}, Planned: {"planned", 0, 0},
	Input: {"input", 0, 0}, Fetch: {"fetch", 2, integer}, Extract: {"extract", 1, integer}, Phi: {"phi", variadic, 0},

	Add: {"add", 2, integer | commutative}, Sub: {"sub", 2, integer}, Mul: {"mul", 2, integer | commutative},
	MulHiU: {"mulhiu", 2, integer | commutative}, MulHiS: {"mulhis", 2, integer | commutative}, DivU: {"divu", 2, integer},
	And: {"and", 2, integer | commutative}, Or: {"or", 2, integer | commutative}, Xor: {"xor", 2, integer | commutative},
	Not: {"not", 1, integer}, Shl: {"shl", 2, integer}, Shr: {"shr", 2, integer}, Sar: {"sar", 2, integer},
	MinU: {"minu", 2, integer | commutative}, MinS: {"mins", 2, integer | commutative},
	MaxU: {"maxu", 2, integer | commutative}, MaxS: {"maxs", 2, integer | commutative},
	BitCount: {"bitcount", 1, integer}, BitReverse: {"bitreverse", 1, integer},
	FindLSB: {"findlsb", 1, integer}, FindMSB: {"findmsb", 1, integer},
	Eq: {"eq", 2, integer | commutative}, LtU: {"ltu", 2, integer}, LtS: {"lts", 2, integer},
	Select: {"select", 3, integer}, Pack: {"pack", 2, integer}, Lo: {"lo", 1, integer}, Hi: {"hi", 1, integer},
	Merge: {"merge", 3, pure},

	FAdd: {"fadd", 2, floating}, FSub: {"fsub", 2, floating}, FMul: {"fmul", 2, floating}, FDiv: {"fdiv", 2, floating},
	Fma: {"fma", 3, floating}, FMin: {"fmin", 2, floating}, FMax: {"fmax", 2, floating},
	FNeg: {"fneg", 1, floating}, FAbs: {"fabs", 1, floating}, Floor: {"floor", 1, floating}, Ceil: {"ceil", 1, floating},
	Trunc: {"trunc", 1, floating}, RoundEven: {"roundeven", 1, floating}, Sqrt: {"sqrt", 1, floating},
	Rsq: {"rsq", 1, floating}, Exp2: {"exp2", 1, floating}, Log2: {"log2", 1, floating},
	Sin: {"sin", 1, floating}, Cos: {"cos", 1, floating},
	FEq: {"feq", 2, floating}, FLt: {"flt", 2, floating}, FLe: {"fle", 2, floating}, IsNaN: {"isnan", 1, floating},
	FToS: {"ftos", 1, floating}, FToU: {"ftou", 1, floating}, SToF: {"stof", 1, pure}, UToF: {"utof", 1, pure},
	FConvert: {"fconvert", 1, floating}, HalfToF: {"halftof", 1, pure}, FToHalf: {"ftohalf", 1, floating},

	LaneBit: {"lanebit", 1, pure}, WriteLane: {"writelane", 3, pure}, Ballot: {"ballot", 1, pure | uniform},
	Any: {"any", 2, pure | uniform}, AnyOr: {"anyor", 3, pure | uniform}, ReadFirst: {"readfirst", 2, pure | uniform},
	ReadLane: {"readlane", 2, pure | uniform}, Reduce: {"reduce", 1, pure | uniform}, Shuffle: {"shuffle", 2, pure},

	GlobalPtr: {"globalptr", 3, 0}, WindowPtr: {"windowptr", 3, 0}, BufferPtr: {"bufferptr", 3, 0}, GDSPtr: {"gdsptr", 2, 0},
	Load: {"load", 1, 0}, Store: {"store", 2, effect}, Atomic: {"atomic", 3, effect}, Image: {"image", variadic, 0},
	Lookup: {"lookup", 1, 0}, Interp: {"interp", 0, 0}, Export: {"export", 2, effect}, Fault: {"fault", 2, effect},
	AwaitTurn: {"awaitturn", 1, effect}, PassTurn: {"passturn", 1, effect},
	Barrier: {"barrier", 0, effect}, WaveSync: {"wavesync", 0, effect}, Fence: {"fence", 0, effect},
}

func (op Op) String() string { return opTable[op].name }

// IsFloat reports whether the operands are floats.
func (op Op) IsFloat() bool { return opTable[op].flags&float != 0 }

// IsUniform reports whether all lanes get the same result, whatever the operands.
func (op Op) IsUniform() bool { return opTable[op].flags&uniform != 0 }

// IsArithmetic reports whether Eval computes the operation.
func (op Op) IsArithmetic() bool { return op >= Add && op <= FToHalf }

// IsCrossLane reports whether the result depends on other lanes.
func (op Op) IsCrossLane() bool { return op >= Ballot && op <= Shuffle }

// IsPointer reports whether the result is a device address.
func (op Op) IsPointer() bool { return op >= GlobalPtr && op <= GDSPtr }

// Neutral returns the B32 that an operation of a Reduce ignores.
func (op Op) Neutral() uint32 {
	switch op {
	case And, MinU:
		return 1<<32 - 1
	case MinS:
		return 1<<31 - 1
	case MaxS:
		return 1 << 31
	}
	return 0
}

// Binding returns a pointer's buffer or window.
func (in *Inst) Binding() int { return int(in.Imm >> 8 & 0xffff) }

// Displacement returns the constant part of a WindowPtr's offset.
func (in *Inst) Displacement() uint32 { return in.Imm >> 24 }

// HasEffect reports whether the instruction matters even if its result is unused.
func (f *Func) HasEffect(in *Inst) bool {
	if in.Op == Image {
		kind := f.ImageOps[in.Imm].Kind
		return kind == ImageStore || kind == ImageAtomic
	}
	return opTable[in.Op].flags&effect != 0
}

// Varies reports whether the instruction's result can differ between lanes even if its operands do not.
func (in *Inst) Varies() bool {
	switch in.Op {
	case Input:
		return InputKind(in.Imm) >= LaneID
	case Load, Store:
		return in.Access().Space == Private
	case LaneBit, WriteLane, Atomic, Image, Interp:
		return true
	}
	return false
}

// GivesFloat reports whether the result is a float.
func (op Op) GivesFloat() bool { return op >= FAdd && op <= Cos || op >= SToF && op <= HalfToF }
