package pthread

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// machineContext is FreeBSD's mcontext_t, with the larger floating-point area that shadPS4 and KytyPS5 give it.
type machineContext struct {
	OnStack                       uint64
	DI, SI, DX, CX, R8, R9        uint64
	AX, BX, BP                    uint64
	R10, R11, R12, R13, R14, R15  uint64
	_                             [4]uint64 // trap number, segments, address and error code
	IP, CS, Flags, SP, SS         uint64
	Size, FloatFormat, FloatOwner uint64
	_                             [4 + 104]uint64
	FSBase, GSBase                uint64
	_                             [6]uint64
}

// userContext is ucontext_t. The console's has the machine context at 0x40, which puts rsp at 0xf8, where Unity reads it.
type userContext struct {
	Mask    signalSet
	_       [48]byte
	Machine machineContext
	_       [64]byte // link, stack and flags
}

// signalInfo is siginfo_t.
type signalInfo struct {
	Signal           signal
	_, Code, Process int32
	_                [64]byte
}

type signalFrame struct {
	Context userContext
	Info    signalInfo
}

// From FreeBSD's sys/signal.h and x86/ucontext.h.
const (
	sentToThread  = 0x10007 // SI_LWP
	noFloatFormat = 0x10000
	noFloatOwner  = 0x20000
	redZone       = 128
)

// pairs lists each register beside its place in the context.
func (c *machineContext) pairs(r *framework.Registers) [18][2]*uint64 {
	return [...][2]*uint64{
		{&c.DI, &r.DI}, {&c.SI, &r.SI}, {&c.DX, &r.DX}, {&c.CX, &r.CX}, {&c.R8, &r.R8}, {&c.R9, &r.R9},
		{&c.AX, &r.AX}, {&c.BX, &r.BX}, {&c.BP, &r.BP}, {&c.R10, &r.R10}, {&c.R11, &r.R11}, {&c.R12, &r.R12},
		{&c.R13, &r.R13}, {&c.R14, &r.R14}, {&c.R15, &r.R15}, {&c.IP, &r.IP}, {&c.Flags, &r.Flags}, {&c.SP, &r.SP},
	}
}

// runHandler puts the frame on the thread's own stack, where a collector that scans from the handler up finds the registers.
func (th *thread) runHandler(sig signal, d disposition, r *framework.Registers) {
	t := th.guest
	resume, errno := *t.Continuation(), t.Errno().Get(t)
	at := framework.Ptr[signalFrame]((resume.SP - redZone - uint64(unsafe.Sizeof(signalFrame{}))) &^ 63)
	at.Set(t, signalFrame{
		Context: userContext{Mask: th.signals.blocked, Machine: machineContext{
			Size: uint64(unsafe.Sizeof(machineContext{})), FloatFormat: noFloatFormat, FloatOwner: noFloatOwner, FSBase: uint64(t.TCB()),
		}},
		Info: signalInfo{Signal: sig, Code: sentToThread, Process: abi.ProcessID},
	})
	frame := at.At(t)
	registers := frame.Context.Machine.pairs(r)
	for _, pair := range registers {
		*pair[0] = *pair[1]
	}

	th.signals.blocked = th.signals.blocked.union(d.Mask)
	if d.Flags&actionNoDefer == 0 {
		th.signals.blocked = th.signals.blocked.union(setOf(sig))
	}
	context, second := uint64(addressOf(&frame.Context)), uint64(sentToThread)
	if d.exception {
		second = context
	} else if d.Flags&actionInfo != 0 {
		second = uint64(addressOf(&frame.Info))
	}
	t.Continuation().SP = uint64(at)
	t.Call(d.Handler, uint64(sig), second, context)
	*t.Continuation() = resume

	for _, pair := range registers {
		*pair[1] = *pair[0]
	}
	th.signals.blocked = frame.Context.Mask.without(uncatchable)
	t.SetErrno(errno)
}
