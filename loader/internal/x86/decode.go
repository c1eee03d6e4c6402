// Package x86 finds the length and outline of 64-bit x86 instructions: legacy, 3DNow, SSE4a, VEX,
// XOP and EVEX. The tables follow the opcode maps in volume 3 of AMD's programmer's manual.
package x86

import "encoding/binary"

// MaxLen is the length of the longest instruction.
const MaxLen = 15

// Prefix is a set of legacy prefixes.
type Prefix uint8

// Legacy prefixes. Of Rep and RepNE only the later one counts.
const (
	OperandSize Prefix = 1 << iota // 66
	AddressSize                    // 67
	Lock                           // F0
	RepNE                          // F2
	Rep                            // F3
	FS                             // 64
	GS                             // 65
	NullSegment                    // 26, 2E, 36, 3E
)

// Map is an opcode map.
type Map uint8

// Opcode maps.
const (
	OneByte Map = iota
	Map0F
	Map0F38
	Map0F3A
	Vector // any VEX, XOP or EVEX map
)

// Inst is the outline of an instruction.
type Inst struct {
	Len      uint8
	OpcodeAt uint8 // how many prefix bytes it has, REX included
	ModRMAt  uint8 // zero if it has no ModRM byte
	ImmLen   uint8 // the immediate or branch offset, which comes last
	Prefixes Prefix
	REX      byte
	Map      Map
	Opcode   byte
	ModRM    byte
}

var prefixes = [256]Prefix{
	0x66: OperandSize, 0x67: AddressSize, 0xf0: Lock, 0xf2: RepNE, 0xf3: Rep, 0x64: FS, 0x65: GS,
	0x26: NullSegment, 0x2e: NullSegment, 0x36: NullSegment, 0x3e: NullSegment,
}

// In the opcode maps, a character gives what follows each opcode:
//
//	.  nothing           m  ModRM                  x  invalid
//	b  8-bit immediate   B  ModRM and 8 bits       p  prefix
//	z  16 or 32 bits     Z  ModRM, 16 or 32 bits   e  escape to another map
//	w  16 bits           D  ModRM and 32 bits      r  ModRM that always names registers
//	d  32 bits           t  B for TEST, else m     q  EXTRQ and INSERTQ: ModRM and 16 bits
//	v  16, 32 or 64      T  Z for TEST, else m
//	a  an address        3  24 bits
const (
	oneByteMap = "" +
		"mmmmbzxxmmmmbzxe" + // 00
		"mmmmbzxxmmmmbzxx" + // 10
		"mmmmbzpxmmmmbzpx" + // 20
		"mmmmbzpxmmmmbzpx" + // 30
		"pppppppppppppppp" + // 40
		"................" + // 50
		"xxemppppzZbB...." + // 60
		"bbbbbbbbbbbbbbbb" + // 70
		"BZxBmmmmmmmmmmme" + // 80
		"..........x....." + // 90
		"aaaa....bz......" + // A0
		"bbbbbbbbvvvvvvvv" + // B0
		"BBw.eeBZ3.w..bx." + // C0
		"mmmmxxx.mmmmmmmm" + // D0
		"bbbbbbbbddxb...." + // E0
		"p.pp..tT......mm" //   F0
	twoByteMap = "" +
		"mmmmx.....x.xm.B" + // 00
		"mmmmmmmmmmmmmmmm" + // 10
		"rrrrxxxxmmmmmmmm" + // 20
		"......x.exexxxxx" + // 30
		"mmmmmmmmmmmmmmmm" + // 40
		"mmmmmmmmmmmmmmmm" + // 50
		"mmmmmmmmmmmmmmmm" + // 60
		"BBBBmmm.qmxxmmmm" + // 70
		"dddddddddddddddd" + // 80
		"mmmmmmmmmmmmmmmm" + // 90
		"...mBmmm...mBmmm" + // A0
		"mmmmmmmmmmBmmmmm" + // B0
		"mmBmBBBm........" + // C0
		"mmmmmmmmmmmmmmmm" + // D0
		"mmmmmmmmmmmmmmmm" + // E0
		"mmmmmmmmmmmmmmmm" //   F0
)

// Decode decodes the instruction at the start of code into in. It reports false if the bytes are
// no instruction, or are cut short. Within the larger maps, an unassigned opcode passes as valid.
func (in *Inst) Decode(code []byte) bool {
	// Padding spares a length check at each step.
	const window = 2 * MaxLen
	limit := min(len(code), MaxLen)
	if len(code) < window {
		var padded [window]byte
		copy(padded[:], code)
		code = padded[:]
	}
	b := (*[window]byte)(code)
	*in = Inst{}
	n := 0
	for ; oneByteMap[b[n]] == 'p'; n++ {
		if n == MaxLen {
			return false
		}
		if p := prefixes[b[n]]; p == 0 {
			in.REX = b[n]
		} else {
			if p&(Rep|RepNE) != 0 {
				in.Prefixes &^= Rep | RepNE
			}
			in.Prefixes |= p
			in.REX = 0 // it counts only straight before the opcode
		}
	}
	in.OpcodeAt, in.Opcode = uint8(n), b[n]
	form := oneByteMap[in.Opcode]
	n++
	if form == 'e' {
		var size int
		form, size = in.escape(b[n:])
		n += size
	}
	switch form {
	case 'x':
		return false
	case 'r':
		in.ModRMAt, in.ModRM = uint8(n), b[n]|0xc0
		n++
	case 'm', 'B', 'Z', 'D', 't', 'T', 'q':
		in.ModRMAt, in.ModRM = uint8(n), b[n]
		n += operandLen(b[n], b[n+1])
	}
	if form != 'm' && form != '.' {
		in.ImmLen = in.immediateLen(form)
	}
	n += int(in.ImmLen)
	in.Len = uint8(n)
	return n <= limit
}

// escape reads the bytes after an escape, up to and with the opcode. It returns the form and how
// many it read.
func (in *Inst) escape(b []byte) (form byte, size int) {
	var vectorMap byte
	switch in.Opcode {
	case 0x0f:
		switch b[0] {
		case 0x38:
			in.Map, in.Opcode = Map0F38, b[1]
			return 'm', 2
		case 0x3a:
			in.Map, in.Opcode = Map0F3A, b[1]
			return 'B', 2
		}
		in.Map, in.Opcode = Map0F, b[0]
		return twoByteMap[b[0]], 1
	case 0xc5:
		vectorMap, size = 1, 2
	case 0xc4:
		vectorMap, size = b[0]&0x1f, 3
		if vectorMap > 3 {
			return 'x', 0
		}
	case 0x62:
		vectorMap, size = b[0]&0x0f, 4
		if vectorMap > 6 || b[1]&4 == 0 {
			return 'x', 0
		}
	case 0x8f:
		if b[0]&0x38 == 0 {
			return 'm', 0 // POP
		}
		if vectorMap, size = b[0]&0x1f, 3; vectorMap < 8 {
			return 'x', 0
		}
	}
	if in.REX != 0 || in.Prefixes&(OperandSize|Lock|Rep|RepNE) != 0 {
		return 'x', 0
	}
	in.Map, in.Opcode = Vector, b[size-1]
	switch vectorMap {
	case 1:
		if form = twoByteMap[in.Opcode]; form != 'B' && in.Opcode != 0x77 { // 77 is VZEROUPPER
			form = 'm'
		}
		return form, size
	case 2, 5, 6, 9:
		return 'm', size
	case 3, 8:
		return 'B', size
	case 10:
		return 'D', size
	}
	return 'x', 0
}

// operandLen returns the length of a ModRM byte with its SIB byte and displacement.
func operandLen(modRM, sib byte) int {
	mod, base, n := modRM>>6, modRM&7, 1
	if mod == 3 {
		return n
	}
	if base == 4 {
		base, n = sib&7, 2
	}
	switch {
	case mod == 1:
		return n + 1
	case mod == 2 || base == 5:
		return n + 4
	}
	return n
}

func (in *Inst) immediateLen(form byte) uint8 {
	wide, full := in.REX&8 != 0, uint8(4)
	if in.Prefixes&OperandSize != 0 && !wide {
		full = 2
	}
	switch form {
	case 'b', 'B':
		return 1
	case 'w':
		return 2
	case '3':
		return 3
	case 'd', 'D':
		return 4
	case 'z', 'Z':
		return full
	case 'v':
		if wide {
			return 8
		}
		return full
	case 'a':
		if in.Prefixes&AddressSize != 0 {
			return 4
		}
		return 8
	case 't':
		if in.Reg() < 2 {
			return 1
		}
	case 'T':
		if in.Reg() < 2 {
			return full
		}
	case 'q':
		if in.Prefixes&(OperandSize|RepNE) != 0 {
			return 2
		}
	}
	return 0
}

// Reg returns the middle field of the ModRM byte, which extends some opcodes.
func (in *Inst) Reg() byte { return in.ModRM >> 3 & 7 }

// HasMemoryOperand reports whether the ModRM byte names an address.
func (in *Inst) HasMemoryOperand() bool { return in.ModRMAt != 0 && in.ModRM < 0xc0 }

// RIPOffset returns the distance from the instruction's end to its operand, if that is RIP-relative.
func (in *Inst) RIPOffset(code []byte) (int, bool) {
	if in.ModRM&0xc7 != 5 {
		return 0, false
	}
	return int(int32(binary.LittleEndian.Uint32(code[in.ModRMAt+1:]))), true
}

// AbsoluteOffset returns the operand's address, if it is a bare 32-bit number.
func (in *Inst) AbsoluteOffset(code []byte) (int, bool) {
	if in.ModRM&0xc7 != 4 || code[in.ModRMAt+1] != 0x25 {
		return 0, false
	}
	return int(int32(binary.LittleEndian.Uint32(code[in.ModRMAt+2:]))), true
}

// BranchOffset returns the distance from the end of a direct jump, branch or call to its target.
func (in *Inst) BranchOffset(code []byte) int {
	if in.ImmLen == 1 {
		return int(int8(code[in.Len-1]))
	}
	return int(int32(binary.LittleEndian.Uint32(code[in.Len-4:])))
}
