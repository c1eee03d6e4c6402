package spirv

import (
	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A wave that has ended counts as having reached every later barrier, on the guest and on host
// GPUs. A driver for the CPU instead drops the rest of the group, so there such a wave goes on
// taking barriers until the last one has ended.
type ended struct {
	// barriers counts the invocation's. The others are shared: how many invocations have ended,
	// and the most barriers that one had taken by then.
	barriers, count, most id
}

// mayEndEarly reports whether some wave could miss a barrier.
func (e *emitter) mayEndEarly() (may bool) {
	ends := e.Layout.Ends()
	e.walk(ends, func(s flow.Step) {
		if s.Kind != flow.Block || int(e.until) == len(ends) {
			return
		}
		for v := e.Blocks[s.Arg].First; v != 0; v = e.At(v).Next {
			may = may || e.At(v).Op == ir.Barrier
		}
	})
	return may
}

func (e *emitter) declareEnded() {
	const bytes = 8
	if !e.Target.CPU || e.waves < 2 || e.SharedBytes+bytes > e.Target.SharedBytes || !e.mayEndEarly() {
		return
	}
	e.Target.SharedBytes -= bytes
	count, most := e.global(classWorkgroup, e.u32), e.global(classWorkgroup, e.u32)
	e.store(count, e.u(0))
	e.store(most, e.u(0))
	e.barrier(scopeWorkgroup)
	e.ended = ended{e.local(e.u32, e.u(0)), count, most}
}

func (e *emitter) groupBarrier() {
	e.barrier(scopeWorkgroup)
	if taken := e.ended.barriers; taken != 0 {
		e.store(taken, e.word(opIAdd, e.load(e.u32, taken), 1))
	}
}

// awaitLastWave has all invocations leave at the same barrier.
func (e *emitter) awaitLastWave() {
	state := e.ended
	if state.barriers == 0 {
		return
	}
	scope, relaxed := e.u(scopeWorkgroup), e.u(0)
	e.op(opAtomicUMax, e.u32, state.most, scope, relaxed, e.load(e.u32, state.barriers))
	e.op(opAtomicIAdd, e.u32, state.count, scope, relaxed, e.u(1))
	l := e.beginLoop()
	e.groupBarrier()
	running := e.test(opULessThan, e.load(e.u32, state.count), e.u(e.invocations()))
	passed := e.test(opULessThan, e.load(e.u32, state.most), e.load(e.u32, state.barriers))
	e.endLoop(l, e.test(opLogicalOr, running, e.op(opLogicalNot, e.boolean, passed)))
}
