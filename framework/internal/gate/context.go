// Package gate runs native guest code on a goroutine. It switches to the guest's stack, and back
// again for each call to an import and each signal.
package gate

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"
)

// Floating-point control words. Go code runs under the host's.
const (
	hostMXCSR = 0x1f80
	hostFPCW  = 0x037f
)

// Continuation is what a function must preserve for its caller. The return address is at SP.
type Continuation struct {
	BX, BP, R12, R13, R14, R15, SP uint64
	MXCSR                          uint32
	FPCW                           uint16
	_                              uint16
}

// Frame is a call from the guest in progress.
type Frame struct {
	Slot   uint32 // which import; its stub writes this
	_      uint32
	Args   [6]uint64
	Vector [8][2]uint64
	// Result goes to rax and xmm0, then rdx and xmm1: the caller reads the pair that it expects.
	Result [2]uint64
	Continuation
}

// Registers is the general state of a stopped thread, in the order of Linux's signal frame.
type Registers struct {
	R8, R9, R10, R11, R12, R13, R14, R15 uint64
	DI, SI, BP, BX, DX, AX, CX, SP       uint64
	IP, Flags                            uint64
}

// Trap is the signal that stopped guest code.
type Trap struct {
	Signal, Code int32
	Address      uint64
	Error        uint64 // the processor's error code
}

// Snapshot is the whole state of a thread that a signal stopped.
type Snapshot struct {
	// XSave is in the processor's standard XSAVE format, with room for AVX-512. It needs 64-byte alignment.
	XSave     [3072]byte
	Registers Registers
	Trap      Trap
}

// Context is one guest thread's record in guest memory. GS points at it while guest code runs.
type Context struct {
	// TCB is the guest's thread control block. Its static thread-locals lie just below.
	TCB [32]uint64

	// leaf.h reads these four by offset.
	Self  uint64
	Entry uint64 // where a native fast path goes for the Go handler
	Errno int32
	ID    int32

	Frame

	// The gate returns to Go after a handler when either of these two is set.
	leave     leave
	attention atomic.Uint32

	hostSP, hostBP uint64
	osThread       uint64 // the pthread that is running this thread's guest code, or 0
	target         uint64
	ceiling        uint64 // the stack pointer at which the innermost Call began
	calls          uint64
	scratch        uint32
	_              [0x24]byte
	history        [historyLength]PastCall
	Snapshot
}

// historyLength is a power of two.
const historyLength = 16

// PastCall is a call kept for crash reports.
type PastCall struct {
	Slot           uint32
	Returned       bool
	Args           [3]uint64
	Caller, Result uint64
}

// History returns the last calls that reached Go, oldest first.
func (c *Context) History() []PastCall {
	var past []PastCall
	for i := c.calls - min(c.calls, historyLength); i < c.calls; i++ {
		past = append(past, c.history[i%historyLength])
	}
	return past
}

// ContextSize is the room that a Context needs.
const ContextSize = unsafe.Sizeof(Context{})

// NewContext sets up a context in zeroed, 64-byte aligned guest memory.
func NewContext(address uint64, id int32, sp uint64, mxcsr uint32) *Context {
	c := (*Context)(unsafe.Pointer(uintptr(address)))
	c.TCB[0], c.Self, c.Entry, c.ID = address, address, Entry(), id
	c.SP, c.MXCSR, c.FPCW = sp, mxcsr, hostFPCW
	return c
}

// StubSize is the room that Stub needs.
const StubSize = 32

// Stub returns the code that an import points at: it records the slot and goes on to Entry or a native leaf.
func Stub(slot uint32, target uint64) []byte {
	le := binary.LittleEndian
	code := le.AppendUint32([]byte{0x65, 0xc7, 0x04, 0x25}, uint32(unsafe.Offsetof(Context{}.Frame))) // mov dword gs:[Slot],
	code = le.AppendUint32(code, slot)
	code = le.AppendUint64(append(code, 0x49, 0xbb), target) // mov r11, target
	return append(code, 0x41, 0xff, 0xe3)                    // jmp r11
}

// Registers returns the state that the guest has when the call returns.
func (f *Frame) Registers() Registers {
	return Registers{
		AX: f.Result[0], DI: f.Args[0], SI: f.Args[1], DX: f.Args[2], CX: f.Args[3], R8: f.Args[4], R9: f.Args[5],
		BX: f.BX, BP: f.BP, R12: f.R12, R13: f.R13, R14: f.R14, R15: f.R15, SP: f.SP + 8, IP: f.Caller(),
	}
}

// Caller returns the call's return address.
func (f *Frame) Caller() uint64 { return *(*uint64)(unsafe.Pointer(uintptr(f.SP))) }

// This does not compile unless the snapshot has the alignment that XRSTOR needs.
var _ [0]byte = [unsafe.Offsetof(Context{}.Snapshot) % 64]byte{}
