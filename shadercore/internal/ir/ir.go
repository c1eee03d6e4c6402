// Package ir is the shader compiler's SSA form.
//
// A function describes one lane of a wave. As on the hardware, the whole wave
// takes each branch together, and EXEC is only data: a Bool that selects and
// memory operations take as an operand. Values are untyped bits; the operation
// says whether they are floats.
package ir

// Value names an instruction and its result. The zero Value is "none".
type Value int32

// Type is the width of a value.
type Type uint8

// The types. A Tuple's dwords are read with Extract.
const (
	Void Type = iota
	Bool
	B32
	B64
	Tuple
)

// Bits returns the width of a Bool, B32 or B64.
func (t Type) Bits() uint { return widths[t] }

var widths = [...]uint{Bool: 1, B32: 32, B64: 64, Tuple: 0}

// Mask returns the value of the type that has every bit set.
func (t Type) Mask() uint64 { return 1<<t.Bits() - 1 }

// Flags are facts about a value.
type Flags uint8

// The flags.
const (
	// Floating values are in no block: they are computed wherever they are used.
	Floating Flags = 1 << iota
	// Static values are floating, and can be computed at bind time.
	Static
	// Varying values may differ between the lanes of a wave.
	Varying
	// FromBallot marks a lane mask that is held as a number.
	FromBallot
	// Scalar marks the phi of a scalar register's number.
	Scalar
	// Live values contribute to a side effect or a branch.
	Live
)

// Inst is an instruction.
type Inst struct {
	Op    Op
	Type  Type
	From  Type // of the first argument
	Flags Flags
	// Args holds the operands; for a variadic Op, their start and count in the pool.
	Args     [3]Value
	Imm, Aux uint32 // see each Op
	Next     Value  // in the block
}

// Block is a basic block. With a Cond it goes to Succs[0] if that is true and
// to Succs[1] if not; without, to Succs[0].
type Block struct {
	First, Last Value
	Cond        Value
	Succs       [2]int32
	Preds       []int32 // in the order of phi arguments
}

// The blocks that every function has, and the absence of one.
const (
	NoBlock    = -1
	EntryBlock = 0
	ExitBlock  = 1
)

// Func is a whole program, with its calls inlined.
type Func struct {
	Insts  []Inst
	Blocks []Block
	// Sites holds the guest PC of each instruction that can fault.
	Sites []uint64
	// ImageOps describes each Image instruction.
	ImageOps []ImageOp
	pool     []Value
}

// At returns the instruction of v. The pointer is good until a value is added.
func (f *Func) At(v Value) *Inst { return &f.Insts[v] }

// Args returns an instruction's operands, some of which may be zero.
func (f *Func) Args(in *Inst) []Value {
	if n := opTable[in.Op].args; n != variadic {
		return in.Args[:n]
	}
	return f.pool[in.Args[0]:][:in.Args[1]]
}

// Is reports whether v has any of the flags.
func (f *Func) Is(v Value, flags Flags) bool { return f.Insts[v].Flags&flags != 0 }

// Constant returns the value of v if it is a constant.
func (f *Func) Constant(v Value) (uint64, bool) {
	in := &f.Insts[v]
	return uint64(in.Imm) | uint64(in.Aux)<<32, in.Op == Const
}

// IsConstant reports whether v is the constant k.
func (f *Func) IsConstant(v Value, k uint64) bool {
	x, constant := f.Constant(v)
	return constant && x == k
}

// Successors returns the control-flow graph.
func (f *Func) Successors() [][2]int32 {
	succs := make([][2]int32, len(f.Blocks))
	for i := range f.Blocks {
		succs[i] = f.Blocks[i].Succs
	}
	return succs
}

// Space is an address space.
type Space uint8

// The spaces. Device addresses come from the pointer operations. In
// the others an address is a byte offset, and one out of range does nothing.
const (
	Device Space = iota
	Shared
	Private
)

// Nowhere is a Shared or Private address that is always out of range.
const Nowhere = 0xffff0000

// IsGuarded reports whether an address is a Select that leads Nowhere unless its condition holds.
func (f *Func) IsGuarded(address *Inst) bool {
	return address.Op == Select && f.IsConstant(address.Args[2], Nowhere)
}

// Access describes a Load, Store or Atomic. The address is rounded down to a multiple of Size.
type Access struct {
	Space    Space
	Size     uint8 // 1, 2 or 4; 4 or 8 for an Atomic
	Atomic   AtomicOp
	Coherent bool // other workgroups take part
}

// Imm packs the access for Inst.Imm.
func (a Access) Imm() uint32 {
	imm := uint32(a.Space) | uint32(a.Size)<<8 | uint32(a.Atomic)<<16
	if a.Coherent {
		imm |= 1 << 24
	}
	return imm
}

// Access unpacks Imm.
func (in *Inst) Access() Access {
	return Access{Space(in.Imm), uint8(in.Imm >> 8), AtomicOp(in.Imm >> 16), in.Imm>>24 != 0}
}

// InputKind is what an Input reads. Aux is the component.
type InputKind uint32

// The inputs. Those from LaneID on are varying.
const (
	GroupID InputKind = iota
	WaveID
	ThreadLimit
	Launch // Aux is a word of abi.ParamLaunch
	LaneID
	LaneExists
	LocalIndex
	VertexID
	InstanceID
	FragCoord
	PointCoord
	FrontFacing
	Covered // not a helper pixel
	SampleID
	SampleMask
	Layer
	Barycentric // Aux is Sampling<<2 | component
)

// Sampling is how an attribute is interpolated.
type Sampling uint32

// The samplings. Linear is added to one of the first three, and a vertex number to PerVertex.
const (
	AtSample Sampling = iota
	AtCenter
	AtCentroid
	Flat
	Linear
	PerVertex Sampling = 8
)

// OutputKind is what an Export writes. Aux is index<<2 | component.
type OutputKind uint32

// The outputs.
const (
	Position OutputKind = iota
	PointSize
	OutLayer
	Viewport
	ClipDistance // Aux is the element
	CullDistance // likewise
	Param
	Color
	Depth
	Stencil
	OutSampleMask
	Alive // 0 discards the pixel
	Connectivity
	Allocation // Aux is 0 for the group's count of vertices, and 1 for that of primitives
)

// A Connectivity has a field for each corner: the lane with its vertex, and then an edge flag.
const (
	CornerBits    = 10
	NullPrimitive = 1 << 31
)

// ImageKind is what an Image instruction does.
type ImageKind uint8

// The kinds of image instruction.
const (
	ImageSample ImageKind = iota
	ImageGather
	ImageFetch
	ImageStore
	ImageAtomic
	ImageLOD
)

// ImageOp describes an Image instruction.
type ImageOp struct {
	Kind           ImageKind
	Image, Sampler int // indices of bindings
	Atomic         AtomicOp
	Component      uint8 // to gather
	Offset         [3]int8
}

// The places of an Image instruction's operands.
const (
	ImagePredicate = iota
	ImageLevel     // or sample number
	ImageBias
	ImageCompare
	ImageElement // of an array of images
	ImageCoord
	ImageDX   = ImageCoord + 4
	ImageDY   = ImageDX + 3
	ImageData = ImageDY + 3
	ImageArgs = ImageData + 4
)

// Denormals is what a program wants done with 32-bit denormal floats.
type Denormals uint8

// The choices. A program that changes the mode as it runs keeps them.
const (
	FlushDenormals Denormals = iota
	KeepDenormals
)
