package spirv

import (
	"errors"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/passes"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
)

// maxBound is the largest id that every consumer of SPIR-V must accept.
const maxBound = 1<<22 - 1

// Config is what a module depends on besides the program.
type Config struct {
	State  *abi.State
	Target abi.Target
	Plan   *plan.Builder
	// Info has the bindings. Emit fills in the rest.
	Info        *abi.Info
	SharedBytes uint32
	Denormals   ir.Denormals
}

// value is how the module holds an IR value.
type value struct {
	first id    // its id; if there is one for each of an invocation's lanes, their place in copies
	vars  id    // the first of the consecutive variables that feed a phi
	saved id    // likewise, for variables that take it out of its scope
	until int32 // the step at which its id goes out of scope
	typ   id
	leaks bool
}

type emitter struct {
	module
	Config
	*passes.Program
	wave
	memory
	stage
	primitives

	ended  ended
	values []value
	copies []id
	step   int32
	until  int32      // the end of the innermost scope: an if, or a loop that latches
	edges  [][2]int32 // each edge's place among phi arguments
	flags  []id
	loops  int // that are open
	err    error
}

// Emit returns the module for a program, and the vertex module that goes with it, if one does.
func Emit(p *passes.Program, c Config) (words, feed []uint32, err error) {
	e := &emitter{module: newModule(c.Target.Version), Config: c, Program: p, values: make([]value, len(p.Insts))}
	e.shapeWaves()
	if e.lanes*len(p.Insts) > 4*maxBound {
		return nil, nil, errTooLarge
	}
	if c.State.Stage == abi.Primitive {
		e.planOutputs()
	}
	buffer := codeBuffers.Get().(*section)
	defer func() {
		*buffer = e.code[:0]
		codeBuffers.Put(buffer)
	}()
	e.code = slices.Grow(*buffer, 5*e.lanes*len(p.Insts))
	e.declareMemory()
	e.function(e.main, e.void, nil, func([]id) id {
		e.beginStage()
		e.declareEnded()
		e.declareCells()
		e.forExistingWave(e.body)
		e.awaitLastWave()
		e.reportFault()
		e.endStage()
		e.finishCells()
		return 0
	})
	e.finishMemory()
	e.floatControls()
	if e.bound > maxBound {
		return nil, nil, errTooLarge
	}
	if e.Info.OutputBytes != 0 {
		feed = e.feed()
	}
	return e.words(e.executionModel()), feed, e.err
}

// codeBuffers holds the largest of the emitter's temporary arrays.
var codeBuffers = sync.Pool{New: func() any { return new(section) }}

var errTooLarge = errors.New("the program is too large for a SPIR-V module")

func (e *emitter) floatControls() {
	set := func(capability, mode, width uint32) {
		if e.version < abi.SPIRV14 {
			e.extension("SPV_KHR_float_controls")
		}
		e.require(capability)
		e.mode(mode, width)
	}
	if e.Target.PreserveSpecials {
		set(capSignedZeroInfNanPreserve, modeSignedZeroInfNanPreserve, 32)
		if e.f64 != 0 {
			set(capSignedZeroInfNanPreserve, modeSignedZeroInfNanPreserve, 64)
		}
	}
	switch {
	case e.Denormals == ir.FlushDenormals && e.Target.FlushDenormals32:
		set(capDenormFlushToZero, modeDenormFlushToZero, 32)
	case e.Denormals == ir.KeepDenormals && e.Target.KeepDenormals32:
		set(capDenormPreserve, modeDenormPreserve, 32)
	}
}

// walk calls visit for each step of the layout, with step and until set.
func (e *emitter) walk(ends []int32, visit func(flow.Step)) {
	var outer []int32
	e.until = int32(len(ends))
	for i, s := range e.Layout.Steps {
		e.step = int32(i)
		visit(s) // a condition belongs to the scope around its if
		if (s.Kind == flow.Do || s.Kind == flow.While) && !e.latchesLoops() {
			continue
		}
		switch s.Kind {
		case flow.If, flow.IfNot, flow.IfFlag, flow.Do:
			outer, e.until = append(outer, e.until), ends[i]
		case flow.Else:
			e.until = ends[i]
		case flow.EndIf, flow.While:
			outer, e.until = outer[:len(outer)-1], outer[len(outer)-1]
		}
	}
}

// latchesLoops reports whether a loop's results have to leave it through phis. Lavapipe 22 goes on computing
// other values for the lanes that have left, from registers that it has already set for their next trip.
func (e *emitter) latchesLoops() bool { return e.Target.CPU && e.LaneLocal }

// feignExit gives a loop a second way out, which is never taken but keeps the driver from removing those phis.
func (e *emitter) feignExit(l loop) {
	// The address is even. An inner loop needs a test of its own, since the outer one's is known to be false there.
	never, body := e.test(opIEqual, e.param(abi.ParamSystem), e.u(uint32(2*e.loops+1))), e.fresh()
	e.code.add(opBranchConditional, never, l.merge, body)
	e.code.add(opLabel, body)
}

// findLeaks marks the values that are used outside the scope that computes them.
func (e *emitter) findLeaks(ends []int32) {
	use := func(v ir.Value) {
		if held := &e.values[v]; held.until != 0 && held.until <= e.step {
			held.leaks = true
		}
	}
	e.walk(ends, func(s flow.Step) {
		if s.Kind == flow.If || s.Kind == flow.IfNot {
			use(e.Blocks[s.Arg].Cond)
		}
		if s.Kind != flow.Block {
			return
		}
		for v := e.Blocks[s.Arg].First; v != 0; v = e.At(v).Next {
			e.values[v].until = e.until
			if in := e.At(v); in.Op != ir.Phi {
				for _, a := range e.Args(in) {
					use(a)
				}
			}
		}
		use(e.Blocks[s.Arg].Cond)
		e.eachPhi(s.Arg, func(_, arg ir.Value) { use(arg) })
	})
}

// eachPhi visits the phis of a block's successors, with what the block gives them.
func (e *emitter) eachPhi(b int32, visit func(phi, arg ir.Value)) {
	for slot, to := range e.Blocks[b].Succs {
		if to == ir.NoBlock {
			return
		}
		for v := e.Blocks[to].First; e.At(v).Op == ir.Phi; v = e.At(v).Next {
			visit(v, e.Args(e.At(v))[e.edges[b][slot]])
		}
	}
}

func (e *emitter) body() {
	e.edges = make([][2]int32, len(e.Blocks))
	for b := range e.Blocks {
		for i, from := range e.Blocks[b].Preds {
			if e.Blocks[from].Succs[0] == int32(b) {
				e.edges[from][0] = int32(i)
			} else {
				e.edges[from][1] = int32(i)
			}
		}
	}
	no := e.constant(e.boolean, 0)
	for range e.Layout.Flags {
		e.flags = append(e.flags, e.local(e.boolean, no))
	}
	ends := e.Layout.Ends()
	e.findLeaks(ends)
	var open []loop // for an if, again is its else
	e.walk(ends, func(s flow.Step) {
		switch s.Kind {
		case flow.Block:
			e.block(s.Arg)
		case flow.Clear:
			e.store(e.flags[s.Arg], no)
		case flow.Do:
			open = append(open, e.beginLoop())
			if e.latchesLoops() {
				e.feignExit(open[len(open)-1])
			}
			e.loops++
		case flow.While:
			e.loops--
			e.endLoop(open[len(open)-1], e.load(e.boolean, e.flags[s.Arg]))
			open = open[:len(open)-1]
		case flow.Else:
			e.code.add(opBranch, open[len(open)-1].merge)
			e.code.add(opLabel, open[len(open)-1].again)
		case flow.EndIf:
			e.jump(open[len(open)-1].merge)
			open = open[:len(open)-1]
		default:
			l := loop{merge: e.fresh()}
			if l.again = l.merge; e.Layout.Steps[ends[e.step]].Kind == flow.Else {
				l.again = e.fresh()
			}
			open = append(open, l)
			if s.Kind == flow.IfFlag {
				e.beginIf(e.load(e.boolean, e.flags[s.Arg]), l.again, l.merge)
			} else {
				e.beginIf(e.taken(s.Arg, int(s.Kind-flow.If)), l.again, l.merge)
			}
		}
	})
}

// taken returns whether a block took one of its edges.
func (e *emitter) taken(b int32, slot int) id {
	cond := e.Blocks[b].Cond
	switch {
	case cond == 0:
		return e.constant(e.boolean, 1)
	case slot == 0:
		return e.bits(cond, 0)
	}
	return e.op(opLogicalNot, e.boolean, e.bits(cond, 0))
}

func (e *emitter) block(b int32) {
	for v := e.Blocks[b].First; v != 0; v = e.At(v).Next {
		var room [4]ir.Value
		if in := e.At(v); in.Op == ir.WindowPtr {
			v = e.defineClause(v)
		} else if in.Op == ir.Store && e.isSharedDword(in) && !e.rolls() {
			v = e.storeShared(v)
		} else if run := e.deviceRun(v, &room); len(run) > 0 {
			e.defineRun(run)
			v = run[len(run)-1]
		} else {
			e.define(v)
		}
	}
	e.eachPhi(b, func(phi, arg ir.Value) {
		if e.At(arg).Op == ir.Undef {
			return
		}
		for k := range e.width(phi) {
			e.store(e.phiVariable(phi, k), e.bits(arg, k))
		}
	})
	var raised [2][2]int32
	for slot, to := range e.Blocks[b].Succs {
		if raised[slot] = [2]int32{flow.None, flow.None}; to != ir.NoBlock {
			raised[slot] = e.Layout.EdgeFlags(b, to)
		}
		for i, flag := range raised[slot] {
			switch {
			case flag == flow.None:
			case slot == 1 && flag == raised[0][i]: // both edges lead into or round one loop
				e.store(e.flags[flag], e.constant(e.boolean, 1))
			default:
				e.store(e.flags[flag], e.taken(b, slot))
			}
		}
	}
}

// width returns how many copies of a value an invocation holds.
func (e *emitter) width(v ir.Value) int {
	if e.lanes > 1 && e.Is(v, ir.Varying) {
		return e.lanes
	}
	return 1
}

// variables declares n variables with consecutive ids.
func (e *emitter) variables(t id, n int, initial ...id) id {
	e.pointer(classFunction, t)
	first := e.bound
	for range n {
		e.local(t, initial...)
	}
	return first
}

func (e *emitter) phiVariable(phi ir.Value, k int) id {
	held := &e.values[phi]
	if held.vars == 0 {
		held.vars = e.variables(e.bitsType(e.At(phi).Type), e.width(phi))
	}
	return held.vars + id(k)
}

// define writes the code for a value.
func (e *emitter) define(v ir.Value) {
	in, held, n := e.At(v), &e.values[v], e.width(v)
	var buffer [maxLanes]id
	ids := buffer[:n]
	switch {
	case in.Op == ir.Shuffle:
		held.typ = e.u32
		e.shuffle(in, ids)
	case in.Op >= ir.Load && in.Op <= ir.Atomic && n > 1 && e.rolls():
		held.typ = e.bitsType(in.Type)
		e.rolledAccess(in, ids)
	default:
		for k := range ids {
			ids[k], held.typ = e.instruction(v, in, k)
		}
	}
	e.keep(v, ids)
}

// keep records a value's ids, one for each copy. Its type has been set.
func (e *emitter) keep(v ir.Value, ids []id) {
	held, n := &e.values[v], len(ids)
	held.first, held.until = ids[0], e.until
	if n > 1 {
		held.first = id(len(e.copies))
		e.copies = append(e.copies, ids...)
	}
	if held.leaks {
		held.saved = e.variables(held.typ, n)
		for k, x := range ids {
			e.store(held.saved+id(k), x)
		}
	}
}

// get returns v for one of the invocation's lanes, and the type that it has.
func (e *emitter) get(v ir.Value, k int) (x, t id) {
	held := &e.values[v]
	if held.until <= e.step && e.Is(v, ir.Floating) {
		e.define(v) // the IR bounds the depth of these
	}
	wide := e.width(v) > 1
	if !wide {
		k = 0
	}
	switch {
	case held.until <= e.step:
		return e.load(held.typ, held.saved+id(k)), held.typ
	case wide:
		return e.copies[held.first+id(k)], held.typ
	}
	return held.first, held.typ
}

// as returns v with the type t, which has its width.
func (e *emitter) as(t id, v ir.Value, k int) id {
	if bits, ok := e.Constant(v); ok {
		return e.constant(t, bits)
	}
	x, has := e.get(v, k)
	if has != t {
		return e.op(opBitcast, t, x)
	}
	return x
}

func (e *emitter) bits(v ir.Value, k int) id  { return e.as(e.bitsType(e.At(v).Type), v, k) }
func (e *emitter) float(v ir.Value, k int) id { return e.as(e.floatType(e.At(v).Type), v, k) }

func (e *emitter) bitsType(t ir.Type) id {
	switch t {
	case ir.Bool:
		return e.boolean
	case ir.B64:
		return e.u64
	}
	return e.u32
}

func (e *emitter) floatType(t ir.Type) id {
	if t == ir.B64 {
		return e.double()
	}
	return e.f32
}

// instruction writes an instruction for one lane, and returns its result and type.
func (e *emitter) instruction(v ir.Value, in *ir.Inst, k int) (x, t id) {
	if in.Op.IsArithmetic() {
		return e.arithmetic(in, k)
	}
	t = e.bitsType(in.Type)
	switch in.Op {
	case ir.Undef:
		return e.constant(t, 0), t
	case ir.UserData, ir.Planned:
		return e.param(e.Plan.Param(v)), t
	case ir.Extract:
		if e.Is(v, ir.Static) {
			return e.param(e.Plan.Param(v)), t
		}
		tuple, _ := e.get(in.Args[0], k)
		return e.op(opCompositeExtract, t, tuple, in.Imm), t
	case ir.Lookup:
		return e.paramAt(e.word(opIAdd, e.bits(in.Args[0], k), uint32(e.Plan.ParamRun(plan.Slot(in.Imm), int(in.Aux))))), t
	case ir.Phi:
		return e.load(t, e.phiVariable(v, k)), t
	case ir.Input:
		return e.input(ir.InputKind(in.Imm), in.Aux, k), t
	case ir.Interp:
		return e.interpolate(in), e.f32
	case ir.Export:
		if e.State.Stage != abi.Primitive {
			e.export(in)
		} else if k == 0 {
			e.hold(in)
		}
		return 0, t
	case ir.Image:
		return e.image(in, k), e.vector(e.u32, 4)
	case ir.GlobalPtr, ir.BufferPtr, ir.GDSPtr, ir.Load, ir.Store, ir.Atomic, ir.Fault:
		return e.access(in, k), t
	}
	return e.waveOp(in, k), t
}
