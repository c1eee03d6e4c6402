package plan

import (
	"unsafe"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// hotBinds is about where interpreting a plan has cost as much as compiling it would.
const hotBinds = 64

// native is a plan in machine code. It does what interpret does, but returns for Go to run each step that is rare or needs Memory.Read.
type native struct {
	code []byte
	// entries has the place in the code of each step, and then of what follows the last.
	entries []int32
}

// An outcome is what native code returns: the step that Go must run, or one of these.
type outcome int32

const refused, bound outcome = -2, -1

// hot reports whether the plan has native code. Where the system refuses to run that, it never does.
func (p *Plan) hot() bool {
	if p.native.Load() != nil {
		return true
	}
	if p.binds.Add(1) == hotBinds {
		p.native.Store(load(assemble(p)))
	}
	return p.native.Load() != nil
}

func (p *Plan) runNative(userData []uint32, pages *abi.Pages, memory abi.Memory, b *abi.Bindings) bool {
	n := p.native.Load()
	for next := outcome(0); ; next++ {
		if next = call(&n.code[n.entries[next]], &b.Work[0], pages, unsafe.SliceData(userData), b, n); next < 0 {
			return next == bound
		}
		p.steps[next].run(b.Work, userData, memory, b.Params)
	}
}
