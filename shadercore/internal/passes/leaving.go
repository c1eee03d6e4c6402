package passes

import (
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// Compilers turn a break into a flag, and send the lanes that raise it past the rest of the loop's
// body to a block that turns them off. That block joins the loop's scalars, such as its counter,
// with values that no lane will use.

// manyPlaces stands for a value that is not only carried along one edge.
const manyPlaces = -1

// findCarried returns, for each phi that is only handed on along one edge out of its block, the edge's target.
func (d *divergence) findCarried() []int32 {
	targets := make([]int32, len(d.Insts))
	for _, b := range d.Layout.Order {
		targets[d.Blocks[b].Cond] = manyPlaces
		for v := d.Blocks[b].First; v != 0; v = d.At(v).Next {
			in := d.At(v)
			for i, a := range d.Args(in) {
				if in.Op == ir.Phi && int32(d.At(a).Imm) == d.Blocks[b].Preds[i] && (targets[a] == 0 || targets[a] == b) {
					targets[a] = b
				} else {
					targets[a] = manyPlaces
				}
			}
		}
	}
	return targets
}

// hasOneSource reports whether whoever uses a phi, a lane or a wave, must have come by the same edge.
func (d *divergence) hasOneSource(phi ir.Value, b int32) bool {
	if d.carried == nil {
		d.carried = d.findCarried()
	}
	block, sources := &d.Blocks[b], 0
	if d.carried[phi] == manyPlaces || block.Cond == 0 || block.Succs[0] == block.Succs[1] {
		return false
	}
	away := uint64(0) // the condition that leads elsewhere
	if block.Succs[1] == d.carried[phi] {
		away = ^away
	}
	for edge := 0; edge < len(block.Preds) && sources < 2; edge++ {
		if e := (edgeLogic{Func: d.Func, block: b, edge: edge}); e.table(block.Cond) != away || e.failed {
			sources++
		}
	}
	return sources == 1
}

// edgeLogic works out truth tables of a block's Bools, given the edge that led to it.
type edgeLogic struct {
	*ir.Func
	block  int32
	edge   int
	leaves []ir.Value
	steps  int
	failed bool
}

func (e *edgeLogic) table(v ir.Value) uint64 {
	const maxSteps = 32
	in := e.At(v)
	if e.steps++; e.steps > maxSteps {
		e.failed = true
		return 0
	}
	switch in.Op {
	case ir.Const:
		return -uint64(in.Imm)
	case ir.Phi:
		if int32(in.Imm) != e.block {
			break
		}
		if k, constant := e.Constant(e.Args(in)[e.edge]); constant {
			return -k
		}
	case ir.Not:
		return ^e.table(in.Args[0])
	case ir.And, ir.Or, ir.Xor:
		return ir.Eval(in.Op, ir.B64, ir.B64, e.table(in.Args[0]), e.table(in.Args[1]), 0)
	case ir.Any:
		if all := e.table(in.Args[0]); all == 0 || ^all == 0 {
			return all
		}
	}
	if !slices.Contains(e.leaves, v) {
		e.leaves = append(e.leaves, v)
	}
	i := slices.Index(e.leaves, v)
	if i >= len(ir.LeafTables) {
		e.failed = true
		return 0
	}
	return ir.LeafTables[i]
}
