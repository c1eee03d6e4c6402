// Package isa decodes and disassembles RDNA machine code for gfx1013 and gfx1030.
//
// One table, opcodes.txt, gives each opcode's encoding, operand types and implicit registers.
// The decoder and the disassembler are driven by it.
package isa

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

//go:generate go run gen.go

//go:embed opcodes.txt
var tableText string

// Target is a GPU model. The zero value is gfx1013, the nearest to the PS5.
type Target uint8

// The targets.
const (
	GFX1013 Target = iota
	GFX1030
	numTargets
)

var targetNames = [numTargets]string{"gfx1013", "gfx1030"}

func (t Target) String() string { return targetNames[t] }

// ParseTarget returns the target with the given LLVM name.
func ParseTarget(name string) (Target, error) {
	if i := slices.Index(targetNames[:], strings.ToLower(name)); i >= 0 {
		return Target(i), nil
	}
	return 0, fmt.Errorf("unknown target %q: use %s", name, strings.Join(targetNames[:], " or "))
}

// Encoding is an instruction format.
type Encoding uint8

// The encodings. The scalar ones come first, then the vector ALU, then vector memory.
const (
	SOP2 Encoding = iota
	SOPK
	SOP1
	SOPC
	SOPP
	SMEM
	VOP2
	VOP1
	VOPC
	VOP3
	VOP3P
	VINTRP
	DS
	FLAT
	SCRATCH
	GLOBAL
	MUBUF
	MTBUF
	MIMG
	EXP
	numEncodings
)

var encodingNames = [numEncodings]string{
	"SOP2", "SOPK", "SOP1", "SOPC", "SOPP", "SMEM", "VOP2", "VOP1", "VOPC", "VOP3", "VOP3P", "VINTRP",
	"DS", "FLAT", "SCRATCH", "GLOBAL", "MUBUF", "MTBUF", "MIMG", "EXP",
}

func (e Encoding) String() string { return encodingNames[e] }

// IsScalar reports whether the encoding's instructions run once for the wave, whatever EXEC is.
func (e Encoding) IsScalar() bool { return e <= SMEM }

// IsVectorALU reports whether the encoding belongs to the vector ALU.
func (e Encoding) IsVectorALU() bool { return e >= VOP2 && e <= VINTRP }

// promotedBase is where each short encoding's opcodes start among VOP3's.
var promotedBase = map[Encoding]uint16{VOPC: 0, VOP2: 256, VOP1: 384, VINTRP: 512}

// Type says how an opcode reads or writes an operand.
type Type uint8

// The operand types.
const (
	NoType Type = iota
	U8
	I8
	B16
	U16
	I16
	F16
	B32
	U32
	I32
	F32
	PkU16 // two halves in a dword
	PkI16
	PkF16
	B48
	B64
	U64
	I64
	F64
	B96
	B128
	B256
	B512
	Mask // a bit for each lane: one SGPR in wave32, two in wave64
	Mix  // only in the table: decoded as F16 or F32, by op_sel_hi

	// The rest are held in the instruction itself, and decode to constants.
	K16     // a literal half
	K32     // a literal dword
	SImm16  // sign-extended
	UImm16  // zero-extended
	Count   // a small number
	EndCode // s_endpgm's unused field
	Label   // dwords from the next instruction, sign-extended
	HWReg   // id | offset<<6 | (size-1)<<11
	WaitCnt
	DepCtr
	Message
	Version
	Param // v_interp_mov_f32's source: 0 is P10, 1 is P20, 2 is P0
	Attr  // attribute<<2 | channel
	numTypes
)

var types = [numTypes]struct {
	name  string
	bits  uint16
	float bool
}{
	NoType: {name: "-"}, U8: {"u8", 8, false}, I8: {"i8", 8, false},
	B16: {"b16", 16, false}, U16: {"u16", 16, false}, I16: {"i16", 16, false}, F16: {"f16", 16, true},
	B32: {"b32", 32, false}, U32: {"u32", 32, false}, I32: {"i32", 32, false}, F32: {"f32", 32, true},
	PkU16: {"pku16", 32, false}, PkI16: {"pki16", 32, false}, PkF16: {"pkf16", 32, true}, B48: {"b48", 48, false},
	B64: {"b64", 64, false}, U64: {"u64", 64, false}, I64: {"i64", 64, false}, F64: {"f64", 64, true},
	B96: {"b96", 96, false}, B128: {"b128", 128, false}, B256: {"b256", 256, false}, B512: {"b512", 512, false},
	Mask: {"mask", 64, false}, Mix: {"mix", 32, true}, K16: {"k16", 16, true}, K32: {"k32", 32, false},
	SImm16: {"simm16", 32, false}, UImm16: {"uimm16", 32, false}, Count: {"count", 32, false},
	EndCode: {"endcode", 32, false}, Label: {"label", 32, false}, HWReg: {"hwreg", 32, false},
	WaitCnt: {"waitcnt", 32, false}, DepCtr: {"depctr", 32, false}, Message: {"message", 32, false},
	Version: {"version", 32, false}, Param: {"param", 32, false}, Attr: {"attr", 32, false},
}

func (t Type) String() string { return types[t].name }

// Bits is the width of a value of the type. For Mask it is that of wave64.
func (t Type) Bits() int { return int(types[t].bits) }

// Dwords is the number of registers that a value of the type takes.
func (t Type) Dwords() int { return (t.Bits() + 31) / 32 }

// IsFloat reports whether the type holds floating-point numbers.
func (t Type) IsFloat() bool { return types[t].float }

func (t Type) immediate() bool { return t >= K16 }

// Flags are an opcode's implicit registers and other properties. That every vector
// instruction obeys EXEC, and that GDS accesses read M0, goes without a flag.
type Flags uint64

// The flags.
const (
	ReadsSCC Flags = 1 << iota
	WritesSCC
	ReadsVCC
	ReadsEXEC
	WritesEXEC
	ReadsM0
	ReadsDst  // the destination's old value matters
	ScalarDst // a vector instruction that writes an SGPR through Dst
	NoVOP3    // has no promoted form

	Jump   // never falls through, unless it is also a Call
	Branch // may fall through
	Call
	End

	Load
	Store
	Atomic    // outside DS, it has a destination only with GLC
	Formatted // converts through a buffer format
	D16       // the register holds 16-bit values
	High      // in its upper half
	Pair      // DS: two accesses, at Offset0 and Offset1 elements
	Stride64  // DS: those offsets count 64 elements
	GDSOnly

	Sampler
	Gather
	Packed // moves texels without format conversion
	BVH

	// An image opcode's address holds these, in this order.
	HasOffset
	HasBias
	HasCompare
	HasGradients
	G16      // the gradients are halves
	NoCoords // otherwise the coordinates come here
	HasLOD   // or mip level
	HasMinLOD
	LODZero
)

var flagNames = map[string]Flags{
	"rscc": ReadsSCC, "wscc": WritesSCC, "rvcc": ReadsVCC, "rexec": ReadsEXEC, "wexec": WritesEXEC, "rm0": ReadsM0,
	"rdst": ReadsDst, "sdst": ScalarDst, "no3": NoVOP3, "jump": Jump, "branch": Branch, "call": Call, "end": End,
	"load": Load, "store": Store, "atomic": Atomic, "format": Formatted, "d16": D16, "hi": High, "pair": Pair,
	"st64": Stride64, "gds": GDSOnly, "sampler": Sampler, "gather": Gather, "packed": Packed, "bvh": BVH,
	"offset": HasOffset, "bias": HasBias, "compare": HasCompare, "grad": HasGradients, "g16": G16,
	"nocoords": NoCoords, "lod": HasLOD, "minlod": HasMinLOD, "lodzero": LODZero,
}

// Op is an opcode, whichever of its forms an instruction takes.
type Op uint16

// Info is a row of the opcode table.
type Info struct {
	Name      string
	Enc       Encoding // the shortest that the opcode has
	Number    uint16   // within Enc
	Dst, SDst Type
	Src       [4]Type
	NumSrc    int
	Flags     Flags
	targets   [numTargets]bool
}

// Info returns the opcode's row, which the caller must not change.
func (op Op) Info() *Info { return &infos[op] }

func (op Op) String() string { return infos[op].Name }

// Has reports whether the opcode has any of the flags.
func (op Op) Has(f Flags) bool { return infos[op].Flags&f != 0 }

// On reports whether the target has the opcode.
func (op Op) On(t Target) bool { return infos[op].targets[t] }

// Promoted returns the VOP3 opcode number of a short vector opcode, if it has one.
func (op Op) Promoted() (uint16, bool) {
	base, short := promotedBase[infos[op].Enc]
	return base + infos[op].Number, short && !op.Has(NoVOP3)
}

// Ops yields every opcode, in the table's order.
func Ops() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for op := Invalid + 1; op < NumOps && yield(op); op++ {
		}
	}
}

// Lookup returns the opcode with the given mnemonic (without _e32 and the like), or Invalid.
func Lookup(mnemonic string) Op { return byName[mnemonic] }

var (
	infos    [NumOps]Info
	byName   = make(map[string]Op, NumOps)
	byNumber [numTargets][numEncodings][]Op
)

func init() {
	for t := range byNumber {
		for enc := range byNumber[t] {
			byNumber[t][enc] = make([]Op, formats[enc].opcodes)
		}
	}
	infos[Invalid].Name = "invalid"
	op := Invalid
	for line := range strings.Lines(tableText) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		if op++; op == NumOps {
			panic("isa: opcodes.txt has new rows; run go generate")
		}
		infos[op] = parseRow(fields)
		index(op)
	}
}

func index(op Op) {
	info := op.Info()
	byName[info.Name] = op
	for t := range numTargets {
		// An opcode that only one target has also decodes on the other, unless its number is taken there.
		claim := func(slot *Op) {
			if *slot == Invalid || op.On(t) {
				*slot = op
			}
		}
		claim(&byNumber[t][info.Enc][info.Number])
		if number, ok := op.Promoted(); ok {
			claim(&byNumber[t][VOP3][number])
		}
	}
}

func parseRow(fields []string) Info {
	check := func(ok bool, word string) {
		if !ok {
			panic(fmt.Sprintf("isa: opcodes.txt: %s: unknown word %q", fields[2], word))
		}
	}
	parseTypes := func(list string, into ...*Type) (n int) {
		for name := range strings.SplitSeq(list, ",") {
			t := NoType
			for t < numTypes && types[t].name != name {
				t++
			}
			check(t < numTypes, name)
			*into[n] = t
			n++
		}
		return n
	}

	enc := slices.Index(encodingNames[:], fields[0])
	check(enc >= 0, fields[0])
	number, err := strconv.ParseUint(fields[1], 10, 16)
	check(err == nil, fields[1])
	info := Info{Name: fields[2], Enc: Encoding(enc), Number: uint16(number)}
	for t, name := range targetNames {
		info.targets[t] = fields[3] == "all" || fields[3] == name
	}
	parseTypes(fields[4], &info.Dst, &info.SDst)
	if fields[5] != "-" {
		info.NumSrc = parseTypes(fields[5], &info.Src[0], &info.Src[1], &info.Src[2], &info.Src[3])
	}
	if len(fields) > 6 {
		for name := range strings.SplitSeq(fields[6], ",") {
			check(flagNames[name] != 0, name)
			info.Flags |= flagNames[name]
		}
	}
	return info
}
