package x86

// Flow is where execution goes after an instruction.
type Flow uint8

// Kinds of flow.
const (
	Next         Flow = iota
	Branch            // to its target, or to the next instruction
	Jump              // to its target
	Call              // to its target, and usually back
	IndirectCall      // anywhere, and usually back
	IndirectJump      // anywhere
	Stop              // a return, or an undefined instruction put there to trap
	Breakpoint        // int3, which is also the padding between functions
)

var oneByteFlow = func() (flow [256]Flow) {
	for op := 0x70; op <= 0x7f; op++ {
		flow[op] = Branch
	}
	flow[0xe0], flow[0xe1], flow[0xe2], flow[0xe3] = Branch, Branch, Branch, Branch
	flow[0xe8], flow[0xe9], flow[0xeb] = Call, Jump, Jump
	flow[0xc2], flow[0xc3], flow[0xcc] = Stop, Stop, Breakpoint
	return flow
}()

// Flow classifies the instruction's effect on execution.
func (in *Inst) Flow() Flow {
	switch op := in.Opcode; {
	case in.Map == OneByte && op != 0xff:
		return oneByteFlow[op]
	case in.Map == OneByte && in.Reg() == 2:
		return IndirectCall
	case in.Map == OneByte && in.Reg() == 4:
		return IndirectJump
	case in.Map == Map0F && op&0xf0 == 0x80:
		return Branch
	case in.Map == Map0F && (op == 0x0b || op == 0xb9):
		return Stop
	}
	return Next
}

// IsLEA reports whether the instruction only computes its operand's address.
func (in *Inst) IsLEA() bool { return in.Map == OneByte && in.Opcode == 0x8d }

// IsNop reports whether the instruction is one of the no-operations that align code.
func (in *Inst) IsNop() bool {
	return in.Map == OneByte && in.Opcode == 0x90 && in.REX&1 == 0 || in.Map == Map0F && in.Opcode == 0x1f
}

// AccessesMemory reports whether a segment prefix would change what the instruction does.
func (in *Inst) AccessesMemory() bool {
	op := in.Opcode
	if in.HasMemoryOperand() {
		return !in.IsLEA() && !in.IsNop()
	}
	switch in.Map {
	case OneByte: // MOV with an address, MOVS, CMPS, LODS, OUTS, XLAT
		return op >= 0xa0 && op <= 0xa7 || op == 0xac || op == 0xad || op == 0x6e || op == 0x6f || op == 0xd7
	case Map0F: // MASKMOVQ, MASKMOVDQU; MONITOR, MONITORX, CLZERO
		return op == 0xf7 || op == 0x01 && (in.ModRM == 0xc8 || in.ModRM == 0xfa || in.ModRM == 0xfc)
	case Vector: // VMASKMOVDQU; BEXTR and the BMI shifts share its number, and ignore the prefix
		return op == 0xf7
	}
	return false
}

// IsFSBase reports whether the instruction is RDFSBASE or WRFSBASE.
func (in *Inst) IsFSBase() bool {
	return in.Map == Map0F && in.Opcode == 0xae && in.Prefixes&Rep != 0 && in.ModRM&0xe8 == 0xc0
}

// IsSyscall reports whether the instruction is SYSCALL.
func (in *Inst) IsSyscall() bool { return in.Map == Map0F && in.Opcode == 0x05 }

// IsSSE4a reports whether the instruction is EXTRQ, INSERTQ, MOVNTSS or MOVNTSD.
func (in *Inst) IsSSE4a() bool {
	if in.Map != Map0F {
		return false
	}
	if in.Opcode == 0x2b {
		return in.Prefixes&(Rep|RepNE) != 0 && in.HasMemoryOperand()
	}
	return in.Opcode&^1 == 0x78 && in.Prefixes&(OperandSize|RepNE) != 0 && !in.HasMemoryOperand()
}

// IsSHA reports whether the instruction belongs to the SHA extensions.
func (in *Inst) IsSHA() bool {
	return in.Prefixes&(OperandSize|Rep|RepNE) == 0 &&
		(in.Map == Map0F38 && in.Opcode >= 0xc8 && in.Opcode <= 0xcd || in.Map == Map0F3A && in.Opcode == 0xcc)
}

// ModRM bytes that make 0F 01 one of AMD's own instructions.
const (
	MonitorX = 0xfa
	MWaitX   = 0xfb
	CLZero   = 0xfc
	RDPRU    = 0xfd
)

// IsGroup7 reports whether the instruction is 0F 01 with the given ModRM byte.
func (in *Inst) IsGroup7(modRM byte) bool {
	return in.Map == Map0F && in.Opcode == 0x01 && in.ModRM == modRM && in.Prefixes&(Rep|RepNE) == 0
}

// unusual marks opcodes that are privileged, or that no compiler emits for a 64-bit program.
var unusual = func() (set [Map0F + 1][256]bool) {
	for _, op := range []byte("\x6c\x6d\x6e\x6f\x8c\x8e\xc2\xc8\xca\xcb\xcf\xd7\xe0\xe1\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb") {
		set[OneByte][op] = true
	}
	for _, op := range []byte("\x00\x02\x03\x06\x07\x08\x09\x20\x21\x22\x23\x30\x32\x34\x35\x37\xa0\xa1\xa8\xa9\xaa\xb2\xb4\xb5\xff") {
		set[Map0F][op] = true
	}
	return set
}()

// Plausible reports whether a program might really hold the instruction. Data that is read as code
// soon yields one that is not.
func (in *Inst) Plausible() bool {
	if in.Map <= Map0F && unusual[in.Map][in.Opcode] || in.Prefixes&GS != 0 {
		return false
	}
	if in.Prefixes&Lock != 0 && !in.HasMemoryOperand() || in.Prefixes&FS != 0 && !in.AccessesMemory() {
		return false
	}
	if in.Map != OneByte {
		return true
	}
	switch in.Opcode {
	case 0x00: // a run of zeros
		return in.ModRM != 0 || in.OpcodeAt != 0
	case 0x8d:
		return in.HasMemoryOperand()
	case 0xc6, 0xc7:
		return in.Reg() == 0 || in.ModRM == 0xf8
	case 0xfe:
		return in.Reg() < 2
	case 0xff:
		return in.Reg() != 3 && in.Reg() != 5 && in.Reg() != 7
	}
	return true
}
