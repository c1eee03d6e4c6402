package plan

import (
	"unsafe"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// hotBinds is about where interpreting a plan has cost as much as compiling it would.
const hotBinds = 64

// native is a plan in machine code. It does what interpret does, but returns for Go to run each step that is rare or needs Memory.Read.
type native struct {
	code  []byte
	start *byte
	// entries has the place in the code of each step, and then of what follows the last. It is 0 for a step that goes with the one before.
	entries []int32
	// strides has where each group of fetches last read. It is only a hint, so threads may race for it.
	strides []uintptr
}

// An outcome is what native code returns: the step that Go must run, or one of these.
type outcome int32

const refused, bound outcome = -2, -1

func (n *native) run(from *byte, userData []uint32, b *abi.Bindings) outcome {
	return call(from, unsafe.SliceData(userData), b, n)
}

// assist runs the steps that native code has left at, and the rest of the plan.
func (p *Plan) assist(n *native, next outcome, userData []uint32, memory abi.Memory, b *abi.Bindings) outcome {
	for next >= 0 {
		s := &p.steps[next]
		p.restore(b.Work, s.args[:]...)
		s.run(b.Work, userData, memory, b.Params)
		if next++; n.entries[next] != 0 {
			next = n.run(&n.code[n.entries[next]], userData, b)
		}
	}
	return next
}
