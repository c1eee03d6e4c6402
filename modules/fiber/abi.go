package fiber

import "github.com/caliban-hle/caliban/framework"

// The codes, layouts and order of checks are those on which KytyPS5 and shadPS4 agree. No console recording has them.

type status uint32

const (
	errNull status = 0x80590001 + iota
	errAlignment
	errRange
	errInvalid
	errPermission
	errState
)

const (
	magicStart   = 0xdef1649c
	magicEnd     = 0xb37592a0
	magicOptions = 0xbb40e64d
	// stackCanary is the lowest word of a context, and stackFill the rest of one whose use is measured.
	stackCanary = 0x7149f2ca7149f2ca
	stackFill   = 0xdeadbeefdeadbeef

	minContext     = 512
	stackAlignment = 16
)

const (
	stateRunning uint32 = 1 + iota
	stateIdle
	stateFinalized
)

const (
	flagMeasureStack = 0x10
	// flagResetFloat starts the fiber with the control words below. Titles built with SDK 3.50 or later get it.
	flagResetFloat  = 0x100
	resetFloatSince = 0x03500000
	initialMXCSR    = 0x9fc0
	initialFPCW     = 0x037f
)

// description is the part that a fiber and its info have in common.
type description struct {
	Entry   framework.Addr
	Arg     uint64
	Context framework.Addr // the bottom of the stack, or 0 for a fiber that borrows its thread's
	Size    uint64
	Name    [32]byte
}

// fiber is the start of the title's SceFiber.
type fiber struct {
	Magic, State uint32
	description
	Saved    framework.Ptr[suspended] // 0 until it first switches away
	Flags    uint32
	_        [20]byte
	MagicEnd uint32
}

// info is the start of SceFiberInfo.
type info struct {
	Size uint64
	description
	Margin int64
}

const infoSize = 128

// suspended is a call that has switched away. A fiber's lies on its own stack, so any thread can resume it.
type suspended struct {
	framework.Continuation
	Out framework.Ptr[uint64] // for the argument of whoever resumes it
}
