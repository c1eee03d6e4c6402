package isa

// Kind says where an operand lives.
type Kind uint8

// The kinds of operand.
const (
	None    Kind = iota // absent, or "off"
	SGPR                // Reg is 0 to 127, which includes VCC, the trap registers, M0 and EXEC
	VGPR                // Reg is 0 to 255
	Const               // Value is the constant
	Null                // reads as zero and drops writes
	Special             // a read-only value: Reg is SharedBase and so on
)

// The numbers of scalar registers and special sources.
const (
	VCCLo             = 106
	VCCHi             = 107
	TTMP0             = 108
	M0                = 124
	ExecLo            = 126
	ExecHi            = 127
	SharedBase        = 235
	SharedLimit       = 236
	PrivateBase       = 237
	PrivateLimit      = 238
	POPSExitingWaveID = 239
	VCCZ              = 251
	EXECZ             = 252
	SCC               = 253
	LDSDirect         = 254
)

// Source codes that are not registers.
const (
	codeNull       = 125
	codeZero       = 128
	codeMaxInt     = 192
	codeMinInt     = 208
	codeDPP8       = 233
	codeDPP8FI     = 234
	codeFirstFloat = 240
	codeLastFloat  = 248
	codeSDWA       = 249
	codeDPP        = 250
	codeLiteral    = 255
	codeVGPR       = 256
)

// Sel is the part of a register that an SDWA operand uses.
type Sel uint8

// The selections. Dword, the zero value, is what every other instruction has.
const (
	Dword Sel = iota
	Byte0
	Byte1
	Byte2
	Byte3
	Word0
	Word1
)

// Unused says what SDWA does with the destination's bits outside its selection.
type Unused uint8

// The choices for those bits.
const (
	UnusedPad Unused = iota
	UnusedSext
	UnusedPreserve
)

// Operand is a decoded source or destination.
type Operand struct {
	// Value is a constant's bits as the opcode sees them: an inline float in the operand's
	// format, an integer extended to its width, a double's literal in the upper half.
	Value uint64
	Kind  Kind
	Type  Type
	Reg   uint8 // the first register; for a constant, its source code
	N     uint8 // how many dwords
	Sel   Sel
	Neg   bool // neg_lo in VOP3P
	Abs   bool // applied before Neg
	Sext  bool // SDWA: sign-extend the selection
}

// IsLiteral reports whether the operand is a constant that follows the instruction.
func (o Operand) IsLiteral() bool { return o.Kind == Const && o.Reg == codeLiteral }

// Ext is the extension dword of a VOP1, VOP2 or VOPC instruction.
type Ext uint8

// The extensions.
const (
	NoExt Ext = iota
	SDWA
	DPP
	DPP8
)

// Dim is an image's dimensionality.
type Dim uint8

// The dimensionalities.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMSAA
	Dim2DMSAAArray
)

var dims = [...]struct {
	name              string
	coords, gradients int
}{
	{"1D", 1, 2}, {"2D", 2, 4}, {"3D", 3, 6}, {"CUBE", 3, 4},
	{"1D_ARRAY", 2, 2}, {"2D_ARRAY", 3, 4}, {"2D_MSAA", 3, 4}, {"2D_MSAA_ARRAY", 4, 4},
}

func (d Dim) String() string { return dims[d].name }

// Coords is the number of coordinates, with the slice, face and sample.
func (d Dim) Coords() int { return dims[d].coords }

// Gradients is the number of derivatives, for both screen axes together.
func (d Dim) Gradients() int { return dims[d].gradients }

// Mods are an instruction's one-bit fields.
type Mods uint32

// The one-bit fields, named as in AMD's manuals.
const (
	Clamp Mods = 1 << iota
	BoundCtrl
	FetchInactive
	AttrHigh // 16-bit interpolation reads the attribute's upper half
	GLC
	SLC
	DLC
	GDS
	LDS
	OffEn
	IdxEn
	TFE
	LWE
	Unorm
	R128
	A16
	Data16 // MIMG's d16
	NSA
	Compr
	Done
	ValidMask
)

// MaxSize is the length of the longest instruction, in dwords.
const MaxSize = 5

// Inst is a decoded instruction.
type Inst struct {
	// Dst is the result. SDst is the lane mask of a comparison or carry, even where the
	// encoding implies it: VCC in the short forms, EXEC for v_cmpx.
	Dst, SDst Operand
	// Src has the sources in assembly order, implied VCC included. A two-source vector ALU
	// opcode that reads its destination (v_mac_f32) has it again as Src[2].
	// Memory instructions use the slots through Addr, Data and so on.
	Src [4]Operand

	Op   Op
	Enc  Encoding // as encoded: VOP3 for a promoted form
	Ext  Ext
	Size uint8 // in dwords
	Mods Mods

	// Offset is a memory instruction's immediate byte offset, and the 16-bit field of DS.
	Offset int32

	OMod      uint8 // 1 doubles the result, 2 quadruples it and 3 halves it
	OpSel     uint8 // a bit for each source; in VOP3, bit 3 is for the destination
	OpSelHi   uint8
	NegHi     uint8
	DstUnused Unused

	RowMask, BankMask uint8
	// DPPCtrl is dpp_ctrl, or DPP8's eight selectors of three bits.
	DPPCtrl uint32

	Format    uint8 // MTBUF
	DMask     uint8 // MIMG's dmask and EXP's enable bits
	Dim       Dim
	ExpTarget uint8
	// AddrRegs has the VGPR of each of an image address's Addr().N dwords, with or without NSA.
	AddrRegs [13]uint8

	target Target
}

// Has reports whether any of the one-bit fields is set.
func (in *Inst) Has(m Mods) bool { return in.Mods&m != 0 }

// Addr is a memory instruction's vector address. With both IdxEn and OffEn, the index comes first.
func (in *Inst) Addr() Operand { return in.Src[0] }

// Data is what a store or an atomic sends to memory.
func (in *Inst) Data() Operand { return in.Src[1] }

// Data1 is a DS instruction's second data operand.
func (in *Inst) Data1() Operand { return in.Src[2] }

// Base is a memory instruction's scalar base address, buffer descriptor or image descriptor.
func (in *Inst) Base() Operand { return in.Src[2] }

// SOffset is the scalar offset of an SMEM or buffer instruction.
func (in *Inst) SOffset() Operand { return in.Src[3] }

// Sampler is an image instruction's sampler descriptor.
func (in *Inst) Sampler() Operand { return in.Src[3] }

// Offset0 is the first element offset of a paired DS instruction.
func (in *Inst) Offset0() uint32 { return uint32(in.Offset) & 0xff }

// Offset1 is the second element offset of a paired DS instruction.
func (in *Inst) Offset1() uint32 { return uint32(in.Offset) >> 8 }

// BranchOffset returns the distance in dwords from the start of the instruction to its label, if it has one.
func (in *Inst) BranchOffset() (int, bool) {
	return int(int16(in.Src[0].Value)) + int(in.Size), in.Src[0].Type == Label
}
