package spirv

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A driver for the CPU makes a loop of each memory access, and its time grows as the square of
// their number. So where an invocation holds many lanes, they take turns in one access. Lavapipe
// bounds a shader's iterations in all, which rules that out in loops and in compute programs.
func (e *emitter) rolls() bool {
	return e.Target.CPU && e.lanes > 2 && e.loops == 0 && e.State.Stage != abi.Compute
}

// eachLane writes body for each of the invocation's lanes, with the operands that it has there and
// then its number. The operands have these types. If results is not nil, body returns a t for it.
func (e *emitter) eachLane(types []id, operands func(k int) []id, body func(operands []id) id, t id, results []id) {
	if !e.rolls() {
		for k := range e.lanes {
			if x := body(append(operands(k), e.u(uint32(k)))); results != nil {
				results[k] = x
			}
		}
		return
	}
	copies := make([][]id, e.lanes)
	for k := range copies {
		copies[k] = operands(k)
	}
	var held id
	if results != nil {
		held = e.variables(t, e.lanes)
	}
	counter := e.local(e.u32)
	e.store(counter, e.u(0))
	l := e.beginLoop(loopDontUnroll)
	turn, picked := e.load(e.u32, counter), copies[0]
	for k := 1; k < e.lanes; k++ {
		now := e.test(opIEqual, turn, e.u(uint32(k)))
		for i, x := range copies[k] {
			if x != picked[i] {
				picked[i] = e.choose(types[i], now, x, picked[i])
			}
		}
	}
	x := body(append(picked, turn))
	for k := range results { // shifted along, so that each ends in its place
		next := x
		if k+1 < len(results) {
			next = e.load(t, held+id(k+1))
		}
		e.store(held+id(k), next)
	}
	next := e.word(opIAdd, turn, 1)
	e.store(counter, next)
	e.endLoop(l, e.test(opULessThan, next, e.u(uint32(e.lanes))))
	for k := range results {
		results[k] = e.load(t, held+id(k))
	}
}

// wordTypes returns the types of n operands that are dwords.
func (e *emitter) wordTypes(n int) []id {
	types := make([]id, n)
	for i := range types {
		types[i] = e.u32
	}
	return types
}

// rolledAccess writes a load, store or atomic for all the invocation's lanes.
func (e *emitter) rolledAccess(in *ir.Inst, results []id) {
	args := e.Args(in)
	types := make([]id, len(args))
	for i, a := range args {
		types[i] = e.bitsType(e.At(a).Type)
	}
	if in.Op == ir.Store {
		results = nil
	}
	e.eachLane(types, func(k int) (operands []id) {
		for _, a := range args {
			operands = append(operands, e.bits(a, k))
		}
		return operands
	}, func(operands []id) id {
		return e.callTransfer(in, operands[len(args)], operands[:len(args)])
	}, e.bitsType(in.Type), results)
}
