// Package translate turns RDNA machine code into the IR.
//
// It works in rounds. A round translates the program with the jump targets and
// descriptors that are known so far, and then looks in the result for more.
// Most programs take one round, and each level of calls adds another.
package translate

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

const (
	maxRounds = 2 * maxCallDepth
	maxValues = 1 << 22
)

var errTooLarge = errors.New("the program is too large")

// Error says why an instruction cannot be translated.
type Error struct {
	PC          uint64
	Instruction string
	Reason      string
}

func (e *Error) Error() string { return fmt.Sprintf("pc %#x: %s: %s", e.PC, e.Instruction, e.Reason) }

// Result is a translated program.
type Result struct {
	*ir.Builder
	Plan        *plan.Builder
	Info        abi.Info
	SharedBytes uint32
	Denormals   ir.Denormals
	Code        []abi.Range
	UsesPC      bool
}

type value = ir.Value

type translator struct {
	Result
	state  *abi.State
	target abi.Target
	code   code
	jumps  map[site]*jump
	frames map[site]*frame
	registers
	resources

	// The instruction being translated.
	in     isa.Inst
	at     site
	active value // the lanes that it writes
	cond   value // its branch condition
	err    error

	traceBudget, traceNesting int
	divisionSteps             map[value]divisionStep // by result, and by mask

	releases     uint32 // by ds_ordered_count so far; the waves queue anew after each
	scalarsStale bool   // scalar loads may now see the program's own writes
	releasing    bool   // the program has waited for its stores
}

// Program translates the program that state describes. Without userData, descriptors are guessed.
func Program(state *abi.State, target abi.Target, memory abi.Memory, userData []uint32) (*Result, error) {
	t := &translator{state: state, target: target, jumps: map[site]*jump{}, frames: map[site]*frame{}, resources: newResources()}
	t.code = code{memory: memory, pages: map[uint64]*page{}, spills: map[spill]int{}, decoder: isa.Decoder{Target: isa.GFX1013, Wave64: t.wave64()}}
	if state.GFX1030 {
		t.code.decoder.Target = isa.GFX1030
	}
	if err := t.code.explore(state.Address); err != nil {
		return nil, err
	}
	t.Builder = ir.NewBuilder(ir.NewFunc(5*t.code.count + 64))
	t.Plan = plan.NewBuilder(t.Func, memory, userData)
	t.configure()
	for round := 1; ; round++ {
		g, err := t.buildGraph()
		if err != nil {
			return nil, err
		}
		if state.Stage == abi.Vertex && t.barrierOrdersMemory(g) {
			return nil, abi.ErrNeedsGroup
		}
		if t.translateGraph(g); t.err != nil {
			return nil, t.err
		}
		if round == maxRounds {
			break
		}
		// Descriptors wait for the calls, which may load them.
		if more := t.findTargets(g) || t.findDescriptors(); t.err != nil {
			return nil, t.err
		} else if !more {
			break
		}
		t.Restart()
	}
	t.finishBuffers()
	t.Code, t.UsesPC = t.code.footprint(), t.code.usesPC
	t.Blocks[ir.ExitBlock].First, t.Blocks[ir.ExitBlock].Last = 0, 0 // left by the searches
	const denormalMode = 16                                          // in RSRC1
	if t.code.changesMode || state.Rsrc1>>denormalMode&3 != 0 {
		t.Denormals = ir.KeepDenormals
	}
	return &t.Result, nil
}

func (t *translator) wave64() bool { return t.state.WaveSize == 64 }

// fail stops the translation at the current instruction.
func (t *translator) fail(format string, args ...any) {
	if t.err == nil {
		t.err = &Error{PC: t.at.pc, Instruction: t.in.String(), Reason: fmt.Sprintf(format, args...)}
	}
}

// failAt is fail for an instruction that was translated earlier.
func (t *translator) failAt(at site, reason string) {
	if t.at = at; t.err == nil {
		t.err = t.code.decode(at.pc, &t.in)
		t.fail("%s", reason)
	}
}

// instructions calls visit with t.in set to each instruction of a block.
func (t *translator) instructions(n *node, visit func()) {
	for t.at = n.site; t.at.pc != n.end && t.err == nil; t.at.pc += 4 * uint64(t.in.Size) {
		if t.err = t.code.decode(t.at.pc, &t.in); t.err == nil {
			visit()
		}
	}
}

func (t *translator) instruction() {
	t.active = t.exec()
	if m := &meanings[t.in.Op]; m.translate != nil {
		m.translate(t)
	} else {
		t.fail("%s", m.missing)
	}
	if len(t.Insts) > maxValues {
		t.err = errTooLarge
	}
}

// node translates a node of the graph, and leaves its branch condition in t.cond.
func (t *translator) node(n *node) {
	t.cond = 0
	switch n.kind {
	case codeNode:
		t.instructions(n, t.instruction)
	case testNode:
		t.cond = t.Eq(n.jump.address, t.Const(ir.B64, n.target))
	case missNode:
		t.at = n.site
		t.fault(abi.FaultJump, n.jump.address, t.Truth(true))
	}
}

func (t *translator) fault(kind abi.FaultKind, address, predicate value) {
	t.Emit(ir.Inst{Op: ir.Fault, Args: [3]value{address, predicate}, Imm: uint32(kind), Aux: t.Site(t.at.pc)})
}

// either is a Select that builds only the side it needs when c is constant.
func (t *translator) either(c value, yes, no func() value) value {
	switch c {
	case t.Truth(true):
		return yes()
	case t.Truth(false):
		return no()
	}
	return t.Select(c, yes(), no())
}
