package spirv

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/passes"
)

// maxLanes is the most lanes that an invocation holds: wave64 on subgroups of 4.
const maxLanes = 16

// wave is how guest waves lie on the host.
//
// Unless the program is lane-local, a wave lives in one subgroup. If that is
// narrower, a compute invocation holds several lanes: copy k of a value is lane
// k*span + the invocation's place. If it is wider, it holds several waves. A
// pixel wave has only as many lanes as the subgroup, as a partial wave would.
type wave struct {
	writesFrom *int32 // what firstWrite has found
	size       uint32 // lanes in a guest wave
	subgroup   uint32
	span       uint32 // invocations in a wave
	lanes      int    // in an invocation
	threads    uint32 // guest lanes in a group
	waves      uint32 // in a group
	exchange   id     // shared memory for shuffles
}

func (e *emitter) shapeWaves() {
	e.wave = wave{size: uint32(e.State.WaveSize), subgroup: uint32(e.Target.SubgroupSize), lanes: 1, threads: e.State.GroupLanes()}
	e.span, e.waves = min(e.size, e.subgroup), (e.threads+e.size-1)/e.size
	e.Info.LaneLocal, e.Info.Subgroups = e.LaneLocal, !e.LaneLocal
	if e.threads != 0 && !e.LaneLocal {
		e.lanes = int(e.size / e.span)
	}
}

// invocations returns the size of the host's workgroup.
func (e *emitter) invocations() uint32 {
	if e.LaneLocal {
		return e.threads
	}
	return (e.waves*e.span + e.subgroup - 1) / e.subgroup * e.subgroup
}

// forExistingWave keeps the spare half of a last, wide subgroup from running.
func (e *emitter) forExistingWave(body func()) {
	if e.threads == 0 || e.LaneLocal || e.invocations() == e.waves*e.span {
		body()
		return
	}
	e.when(e.test(opULessThan, e.waveID(), e.u(e.waves)), body)
}

func (e *emitter) subgroupLane() id {
	e.require(capGroupNonUniform)
	return e.builtin(builtinSubgroupLocalInvocationID, e.u32, 1, 0)
}

// place returns the invocation's place in its wave.
func (e *emitter) place() id {
	switch {
	case e.Lanes == passes.Single:
		return e.u(0)
	case e.LaneLocal && e.threads != 0:
		return e.word(opBitwiseAnd, e.localIndex(0), e.size-1)
	case e.subgroup > e.size || e.LaneLocal:
		return e.word(opBitwiseAnd, e.subgroupLane(), e.size-1)
	}
	return e.subgroupLane()
}

func (e *emitter) laneID(k int) id {
	if k == 0 {
		return e.place()
	}
	return e.word(opIAdd, e.place(), uint32(k)*e.span)
}

// localIndex returns a lane's number in its group.
func (e *emitter) localIndex(k int) id {
	if e.LaneLocal {
		return e.builtin(builtinLocalInvocationIndex, e.u32, 1, 0)
	}
	first := e.word(opIMul, e.builtin(builtinSubgroupID, e.u32, 1, 0), max(e.size, e.subgroup))
	return e.op(opIAdd, e.u32, first, e.word(opIAdd, e.subgroupLane(), uint32(k)*e.span))
}

func (e *emitter) waveID() id { return e.word(opUDiv, e.localIndex(0), e.size) }

func (e *emitter) group(capability uint32, op opcode, t id, operands ...id) id {
	e.require(capGroupNonUniform, capability)
	return e.op(op, t, append([]id{e.u(scopeSubgroup)}, operands...)...)
}

func (e *emitter) barrier(scope uint32) {
	semantics := uint32(semanticsAcquireRelease | semanticsShared)
	if e.State.Stage != abi.Compute || e.step >= e.firstWrite() {
		semantics |= semanticsBuffer | semanticsImage
	}
	if scope == scopeSubgroup && e.Target.CPU {
		return // its lanes are always in step, and Debian 12's takes even a memory barrier for the group's
	}
	e.code.add(opControlBarrier, e.u(scope), e.u(scopeWorkgroup), e.u(semantics))
}

// firstWrite returns the first step that may come after a write to device memory. Barriers before it
// need order only shared memory, which is cheaper.
func (e *emitter) firstWrite() int32 {
	if e.writesFrom != nil {
		return *e.writesFrom
	}
	e.writesFrom = new(int32)
	depth := 0
	for i, s := range e.Layout.Steps {
		if depth == 0 {
			*e.writesFrom = int32(i)
		}
		switch s.Kind {
		case flow.Do:
			depth++
		case flow.While:
			depth--
		case flow.Block:
			for v := e.Blocks[s.Arg].First; v != 0; v = e.At(v).Next {
				if in := e.At(v); in.Op == ir.Image && e.HasEffect(in) || (in.Op == ir.Store || in.Op == ir.Atomic) && in.Access().Space == ir.Device {
					return *e.writesFrom
				}
			}
		}
	}
	return *e.writesFrom
}

func (e *emitter) waveOp(in *ir.Inst, k int) id {
	x, y := in.Args[0], in.Args[1]
	switch in.Op {
	case ir.LaneBit:
		t := e.bitsType(in.From)
		bit := e.op(opBitwiseAnd, t, e.op(opShiftRightLogical, t, e.bits(x, k), e.laneID(k)), e.constant(t, 1))
		return e.test(opINotEqual, bit, e.constant(t, 0))
	case ir.WriteLane:
		return e.choose(e.u32, e.test(opIEqual, e.laneID(k), e.bits(in.Args[2], k)), e.bits(y, k), e.bits(x, k))
	case ir.Ballot:
		halves := e.ballot(x)
		if in.Type == ir.B32 {
			return halves[0]
		}
		return e.pack(halves[0], halves[1])
	case ir.Any:
		return e.anyLane(x)
	case ir.ReadFirst:
		halves := e.ballot(y)
		lane := e.ext(glslUMin, e.u32, e.ext(glslFindILsb, e.u32, halves[0]), e.word(opBitwiseOr, e.ext(glslFindILsb, e.u32, halves[1]), 32))
		return e.readLane(x, e.ext(glslSMax, e.u32, lane, e.u(0)))
	case ir.ReadLane:
		if lane, ok := e.Constant(y); ok {
			return e.fromPlace(e.bits(x, int(uint32(lane)/e.span)%e.lanes), e.u(uint32(lane)))
		}
		return e.readLane(x, e.bits(y, 0))
	case ir.Reduce:
		return e.reduce(ir.Op(in.Imm), x)
	case ir.AwaitTurn, ir.PassTurn:
		e.takeTurn(in)
	case ir.Barrier:
		e.groupBarrier()
	case ir.WaveSync:
		e.require(capGroupNonUniform)
		e.barrier(scopeSubgroup)
	case ir.Fence:
		e.fence()
	}
	return 0
}

func (e *emitter) fence() {
	e.code.add(opMemoryBarrier, e.u(scopeDevice), e.u(semanticsAcquireRelease|semanticsBuffer|semanticsImage))
}

// ballot returns the two halves of a wave's mask.
func (e *emitter) ballot(v ir.Value) [2]id {
	halves := [2]id{e.u(0), e.u(0)}
	if e.LaneLocal { // only a wave of one lane gets here
		halves[0] = e.choose(e.u32, e.bits(v, 0), e.u(1), e.u(0))
		return halves
	}
	if e.span < 32 && e.lanes > 1 { // one reduction is less code than a ballot for each copy
		for k := range e.lanes {
			lane := uint32(k) * e.span
			halves[lane/32] = e.op(opBitwiseOr, e.u32, halves[lane/32], e.choose(e.u32, e.bits(v, k), e.u(1<<(lane%32)), e.u(0)))
		}
		for i := range e.size / 32 {
			placed := e.op(opShiftLeftLogical, e.u32, halves[i], e.place())
			halves[i] = e.group(capGroupNonUniformArithmetic, opGroupNonUniformBitwiseOr, e.u32, groupReduce, placed)
		}
		return halves
	}
	for k := range e.lanes {
		mask := e.group(capGroupNonUniformBallot, opGroupNonUniformBallot, e.vector(e.u32, 4), e.bits(v, k))
		if e.subgroup > e.size {
			halves[0] = e.op(opVectorExtractDynamic, e.u32, mask, e.word(opShiftRightLogical, e.subgroupLane(), 5))
			break
		}
		if halves[k] = e.op(opCompositeExtract, e.u32, mask, 0); e.span == 64 {
			halves[1] = e.op(opCompositeExtract, e.u32, mask, 1)
		}
	}
	return halves
}

func (e *emitter) anyLane(v ir.Value) id {
	if e.subgroup > e.size {
		return e.test(opINotEqual, e.ballot(v)[0], e.u(0))
	}
	x := e.bits(v, 0)
	for k := 1; k < e.lanes; k++ {
		x = e.test(opLogicalOr, x, e.bits(v, k))
	}
	return e.group(capGroupNonUniformVote, opGroupNonUniformAny, e.boolean, x)
}

var groupForms = [...]opcode{
	ir.Add: opGroupNonUniformIAdd, ir.And: opGroupNonUniformBitwiseAnd, ir.Or: opGroupNonUniformBitwiseOr, ir.Xor: opGroupNonUniformBitwiseXor,
	ir.MinU: opGroupNonUniformUMin, ir.MinS: opGroupNonUniformSMin, ir.MaxU: opGroupNonUniformUMax, ir.MaxS: opGroupNonUniformSMax,
}

// reduce combines the values of all the wave's lanes.
func (e *emitter) reduce(op ir.Op, v ir.Value) id {
	x := e.bits(v, 0)
	for k := 1; k < e.lanes; k++ {
		x = e.apply(op, e.u32, false, x, e.bits(v, k))
	}
	if e.subgroup <= e.size {
		return e.group(capGroupNonUniformArithmetic, groupForms[op], e.u32, groupReduce, x)
	}
	for distance := uint32(1); distance < e.size; distance *= 2 {
		x = e.apply(op, e.u32, false, x, e.fromPlace(x, e.word(opBitwiseXor, e.place(), distance)))
	}
	return x
}

// fromPlace returns x from the invocation of this wave that holds a lane.
func (e *emitter) fromPlace(x, lane id) id {
	source := e.word(opBitwiseAnd, lane, e.span-1)
	if e.subgroup > e.size {
		source = e.op(opBitwiseOr, e.u32, source, e.word(opBitwiseAnd, e.subgroupLane(), e.size))
	}
	return e.group(capGroupNonUniformShuffle, opGroupNonUniformShuffle, e.u32, x, source)
}

// pick returns the copy that a lane is in.
func (e *emitter) pick(lane id, copyOf func(k int) id) id {
	x := copyOf(0)
	for k := 1; k < e.lanes; k++ {
		x = e.choose(e.u32, e.test(opULessThan, lane, e.u(uint32(k)*e.span)), x, copyOf(k))
	}
	return x
}

func (e *emitter) readLane(v ir.Value, lane id) id {
	return e.fromPlace(e.pick(lane, func(k int) id { return e.bits(v, k) }), lane)
}

// shuffle fills results with each lane's choice among the wave's values.
func (e *emitter) shuffle(in *ir.Inst, results []id) {
	v, bytes := in.Args[0], 4*e.waves*e.size
	if e.lanes <= 2 || e.spaces[ir.Shared].count*e.spaces[ir.Shared].size+bytes > e.Target.SharedBytes {
		for k := range results {
			lane := e.bits(in.Args[1], k)
			results[k] = e.pick(lane, func(from int) id { return e.fromPlace(e.bits(v, from), lane) })
		}
		return
	}
	// Shuffles between every two copies would grow as the square.
	if e.exchange == 0 {
		e.exchange = e.global(classWorkgroup, e.array(e.u32, bytes/4))
	}
	first := e.word(opIMul, e.waveID(), e.size)
	cell := func(lane id) id {
		return e.element(classWorkgroup, e.u32, e.exchange, e.op(opIAdd, e.u32, first, lane))
	}
	e.eachLane(e.wordTypes(2), func(k int) []id { return []id{e.laneID(k), e.bits(v, k)} }, func(operands []id) id {
		e.store(cell(operands[0]), operands[1])
		return 0
	}, 0, nil)
	e.barrier(scopeSubgroup)
	e.eachLane(e.wordTypes(1), func(k int) []id { return []id{e.bits(in.Args[1], k)} }, func(lane []id) id { return e.load(e.u32, cell(lane[0])) }, e.u32, results)
	e.barrier(scopeSubgroup)
}

// maxSpins ends a wait for a wave that never takes its turn, before the device is lost.
const maxSpins = 1 << 22

func (e *emitter) takeTurn(in *ir.Inst) {
	queue := e.device(e.u32, e.offset(e.nowhere(), e.u(abi.SystemOrder+4*in.Imm)))
	order, scope := e.bits(in.Args[0], 0), e.u(scopeDevice)
	if in.Op == ir.PassTurn {
		e.op(opAtomicUMax, e.u32, queue, scope, e.u(semanticsAcquireRelease|semanticsBuffer), e.word(opIAdd, order, 1))
		return
	}
	spins := e.local(e.u32)
	e.store(spins, e.u(0))
	l := e.beginLoop()
	count := e.word(opIAdd, e.load(e.u32, spins), 1)
	e.store(spins, count)
	early := e.test(opULessThan, e.op(opAtomicLoad, e.u32, queue, scope, e.u(0)), order)
	e.endLoop(l, e.test(opLogicalAnd, early, e.test(opULessThan, count, e.u(maxSpins))))
	e.code.add(opMemoryBarrier, scope, e.u(semanticsAcquireRelease|semanticsBuffer))
}
