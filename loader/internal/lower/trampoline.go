package lower

// #include "emulate.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/caliban-hle/caliban/loader/internal/x86"
)

var le = binary.LittleEndian

// Features is a set of the extensions that this package can stand in for.
type Features uint

// All of them.
const All Features = C.LOWER_HAS_SSE4A | C.LOWER_HAS_SHA | C.LOWER_HAS_MONITORX | C.LOWER_HAS_CLZERO | C.LOWER_HAS_RDPRU

// Missing returns the extensions that the host lacks.
func Missing() Features { return All &^ Features(C.lower_host_features()) }

// An instruction is one to replace, at its address.
type instruction struct {
	x86.Inst
	addr uint64
	code []byte
}

func (in *instruction) end() uint64 { return in.addr + uint64(in.Len) }

// feature returns the extension that the instruction belongs to, or none.
func (in *instruction) feature() Features {
	switch {
	case in.Prefixes&x86.Lock != 0:
		return 0
	case in.IsSSE4a():
		return C.LOWER_HAS_SSE4A
	case in.IsSHA():
		return C.LOWER_HAS_SHA
	case in.IsGroup7(x86.MonitorX), in.IsGroup7(x86.MWaitX):
		return C.LOWER_HAS_MONITORX
	case in.IsGroup7(x86.CLZero) && in.Prefixes&(x86.AddressSize|x86.GS) == 0:
		return C.LOWER_HAS_CLZERO
	case in.IsGroup7(x86.RDPRU):
		return C.LOWER_HAS_RDPRU
	}
	return 0
}

// inPlace returns code of the same length that does the same, if there is any.
func (in *instruction) inPlace() []byte {
	const nop = 0x90
	switch {
	case in.Map == x86.Map0F && in.Opcode == 0x2b: // MOVNTSS and MOVNTSD become MOVSS and MOVSD
		code := slices.Clone(in.code)
		code[in.ModRMAt-1] = 0x11
		return code
	case in.IsGroup7(x86.MonitorX), in.IsGroup7(x86.MWaitX): // a wait may end for no reason, so PAUSE will do
		return append([]byte{0xf3}, bytes.Repeat([]byte{nop}, len(in.code)-1)...)
	}
	return nil
}

// request returns the second argument of the C function.
func (in *instruction) request() uint32 {
	var op uint32
	switch insert := in.Prefixes&x86.RepNE != 0; {
	case in.Map == x86.Map0F38:
		op = C.LOWER_SHA1NEXTE + uint32(in.Opcode-0xc8)
	case in.Map == x86.Map0F3A:
		op = C.LOWER_SHA1RNDS4
	case in.IsGroup7(x86.CLZero):
		op = C.LOWER_CLZERO
	case in.IsGroup7(x86.RDPRU):
		op = C.LOWER_RDPRU
	case insert && in.ImmLen > 0:
		op = C.LOWER_INSERTQ_IMMEDIATE
	case insert:
		op = C.LOWER_INSERTQ
	case in.ImmLen > 0:
		op = C.LOWER_EXTRQ_IMMEDIATE
	default:
		op = C.LOWER_EXTRQ
	}
	for i, b := range in.code[in.Len-in.ImmLen:] {
		op |= uint32(b) << (8 + 8*i)
	}
	return op
}

// The frame lies below the red zone, with the flags pushed last of all.
const (
	redZone   = 128
	frameSize = unsafe.Sizeof(C.struct_lower_frame{})
	targetAt  = byte(unsafe.Offsetof(C.struct_lower_frame{}.target))
	sourceAt  = byte(unsafe.Offsetof(C.struct_lower_frame{}.source))
	xmm0At    = byte(unsafe.Offsetof(C.struct_lower_frame{}.xmm0))
	vectors   = byte(unsafe.Offsetof(C.struct_lower_frame{}.rax))

	load, store = 0x6f, 0x7f // MOVDQU's opcodes

	// trampolineSize is more than the longest needs.
	trampolineSize = 160
)

// An assembly is position-independent code being written.
type assembly []byte

func (a *assembly) emit(code string) { *a = append(*a, code...) }

// move copies between a vector register and the frame.
func (a *assembly) move(opcode, register, offset byte) {
	*a = append(*a, 0xf3, 0x40|register>>3<<2, 0x0f, opcode, 0x44|register&7<<3, 0x24, offset)
}

// trampoline returns code that has the instruction's effect and goes on after it.
func (in *instruction) trampoline() []byte {
	const rexR, rexB = 4, 1
	target, source := in.Reg()|in.REX&rexR<<1, in.ModRM&7|in.REX&rexB<<3
	if in.request()&0xff == C.LOWER_EXTRQ_IMMEDIATE {
		target = source
	}
	var a assembly
	a.emit("\x48\x8d\x64\x24\x80")           // lea rsp, [rsp-128]
	a.emit("\x9c\x57\x56\x52\x51\x50")       // push the flags, rdi, rsi, rdx, rcx and rax
	a = append(a, 0x48, 0x83, 0xec, vectors) // sub rsp
	a.move(store, target, targetAt)
	a.move(store, 0, xmm0At)
	if in.HasMemoryOperand() {
		a.loadOperand(in, target)
		source = target
	}
	a.move(store, source, sourceAt)
	a.emit("\xfc\x48\x89\xe7")                                          // cld; mov rdi, rsp
	a = le.AppendUint32(append(a, 0xbe), in.request())                  // mov esi
	a = le.AppendUint64(append(a, 0x48, 0xb8), uint64(C.lower_entry())) // mov rax
	a.emit("\xff\xd0")                                                  // call rax
	a.move(load, target, targetAt)
	a = append(a, 0x48, 0x83, 0xc4, vectors)   // add rsp
	a.emit("\x58\x59\x5a\x5e\x5f\x9d")         // pop them
	a.emit("\x48\x8d\xa4\x24\x80\x00\x00\x00") // lea rsp, [rsp+128]
	a.emit("\xff\x25\x00\x00\x00\x00")         // jmp to the address that follows
	return le.AppendUint64(a, in.end())
}

// loadOperand reads the instruction's memory operand into a vector register, by way of rax.
func (a *assembly) loadOperand(in *instruction, register byte) {
	const rexXB, rexB, sibFollows, stackPointer = 3, 1, 4, 4
	if offset, ok := in.RIPOffset(in.code); ok {
		*a = le.AppendUint64(append(*a, 0x48, 0xb8), in.end()+uint64(offset)) // mov rax
	} else {
		*a = append(*a, 0x48|in.REX&rexXB, 0x8d, in.ModRM&0xc7) // lea rax
		*a = append(*a, in.code[in.ModRMAt+1:in.Len-in.ImmLen]...)
		if in.ModRM&7 == sibFollows && in.code[in.ModRMAt+1]&7 == stackPointer && in.REX&rexB == 0 {
			*a = le.AppendUint32(append(*a, 0x48, 0x05), uint32(redZone+frameSize)) // add rax
		}
	}
	if in.Prefixes&x86.AddressSize != 0 {
		a.emit("\x89\xc0") // mov eax, eax
	}
	if in.Prefixes&x86.GS != 0 {
		a.emit("\x65")
	}
	*a = append(*a, 0xf3, 0x40|register>>3<<2, 0x0f, load, register&7<<3)
}
