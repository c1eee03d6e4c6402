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

func (n *native) run(from outcome, userData []uint32, b *abi.Bindings) outcome {
	return call(&n.code[n.entries[from]], unsafe.SliceData(b.Work), b.Pages, unsafe.SliceData(userData), b, n)
}
