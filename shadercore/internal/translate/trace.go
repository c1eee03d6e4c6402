package translate

import (
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
)

// This file looks back from a jump's address or a descriptor for the values that
// it may have. The results are guesses: the program compares them with the real
// thing as it runs.

const (
	maxTraceDepth = 24
	maxTraceSteps = 1024
	// maxChoices is how many descriptors one operand may be.
	maxChoices = 64
)

// origin skips the instructions that only move a value between lanes or registers.
func (t *translator) origin(v value) value {
	for range maxTraceDepth {
		switch in := t.At(v); in.Op {
		case ir.Merge:
			v = in.Args[1]
		case ir.ReadFirst, ir.ReadLane:
			v = in.Args[0]
		default:
			return v
		}
	}
	return v
}

// alternatives calls visit with each set of words that control flow or selects can bring together.
func (t *translator) alternatives(start descriptor, visit func(descriptor)) {
	seen := map[descriptor]bool{}
	for work := []descriptor{start}; len(work) > 0 && len(seen) < maxTraceSteps; work = work[1:] {
		d, latest := work[0], value(0)
		for i := range d {
			d[i] = t.origin(d[i])
			if op := t.At(d[i]).Op; (op == ir.Phi || op == ir.Select) && !t.Is(d[i], ir.Static) {
				latest = max(latest, d[i])
			}
		}
		if seen[d] {
			continue
		}
		if seen[d] = true; latest == 0 {
			visit(d)
			continue
		}
		fork := t.At(latest)
		for arm := range t.Args(fork) {
			if fork.Op == ir.Select && arm == 0 {
				continue
			}
			next := d
			for i, v := range d {
				if in := t.At(v); in.Op == fork.Op && in.Imm == fork.Imm && (in.Op == ir.Phi || in.Args[0] == fork.Args[0]) {
					next[i] = t.Args(in)[arm]
				}
			}
			work = append(work, next)
		}
	}
}

// affine is a static value plus some multiple of a stride, and perhaps plus a loaded dword.
type affine struct {
	start  value
	stride uint32
	loaded value
}

func gcd(a, b uint32) uint32 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// affineOf describes an address or an offset. It leaves out carries, which matter only across 4 GiB.
func (t *translator) affineOf(v value, depth int) affine {
	v = t.origin(v)
	in, unknown := *t.At(v), affine{start: t.Like(v, 0), stride: 1}
	if in.Flags&ir.Static != 0 {
		return affine{start: v}
	}
	if t.traceBudget--; depth > maxTraceDepth || t.traceBudget < 0 {
		return unknown
	}
	arg := func(i int) affine { return t.affineOf(in.Args[i], depth+1) }
	k, constant := uint64(0), false
	if in.Op.IsArithmetic() {
		k, constant = t.Constant(in.Args[1])
	}
	switch {
	case in.Op == ir.Load:
		unknown.loaded = v
	case in.Op == ir.Phi:
		return t.affineOfPhi(&in, depth)
	case in.Op == ir.Add, in.Op == ir.Or:
		x, y := arg(0), arg(1)
		return affine{t.Add(x.start, y.start), gcd(x.stride, y.stride), max(x.loaded, y.loaded)}
	case in.Op == ir.Pack:
		lo := arg(0)
		return affine{t.Pack(lo.start, arg(1).start), lo.stride, lo.loaded}
	case in.Op == ir.Lo, in.Op == ir.Hi:
		x := arg(0)
		return affine{t.Op(in.Op, ir.B32, x.start, 0, 0), x.stride, x.loaded}
	case in.Op == ir.Shl && constant, in.Op == ir.Mul && constant:
		x := arg(0)
		return affine{start: t.Bin(in.Op, x.start, in.Args[1]), stride: uint32(ir.Eval(in.Op, ir.B64, ir.B64, uint64(x.stride), k, 0))}
	case in.Op == ir.And && constant:
		x, low := arg(0), uint32(1)<<bits.TrailingZeros32(uint32(k))
		if x.stride%max(low, 1) == 0 {
			return affine{start: t.And(x.start, in.Args[1]), stride: x.stride}
		}
		unknown.stride = low
	}
	return unknown
}

// affineOfPhi takes a phi for a loop's counter, which starts at its first value and moves by what is added to it.
func (t *translator) affineOfPhi(phi *ir.Inst, depth int) affine {
	args := t.Args(phi)
	first := t.affineOf(args[0], depth+1)
	for _, other := range args[1:] {
		if step := t.At(t.origin(other)); step.Op == ir.Add {
			if k, ok := t.Constant(step.Args[1]); ok {
				first.stride = gcd(first.stride, uint32(k))
			}
		}
	}
	return first
}

// tableOf finds the table in guest memory that a load reads an entry of.
func (t *translator) tableOf(v value) (table plan.Table, ok bool) {
	load := *t.At(v)
	if load.Op != ir.Load {
		return table, false
	}
	pointer := *t.At(load.Args[0])
	if pointer.Op != ir.BufferPtr && pointer.Op != ir.GlobalPtr {
		return table, false
	}
	t.traceBudget = maxTraceSteps
	a := t.affineOf(pointer.Args[0], 0)
	table = plan.Table{First: t.Add(a.start, t.Like(a.start, int64(load.Aux))), Stride: a.stride}
	if pointer.Op == ir.BufferPtr {
		buffer := t.buffers[pointer.Imm>>8]
		if stride := t.bufferStride(buffer.d); buffer.shift != 0 && a.stride < 8 {
			table.Stride = t.specialise(stride, 0)
		}
		column := t.Sub(table.First, t.Mul(t.Bin(ir.DivU, table.First, t.U(max(table.Stride, 1))), t.U(table.Stride)))
		size := t.boundBytes(buffer)
		table.First, table.Size = t.Add(pointer.Args[2], t.Widen(column)), t.Sub(size, t.Bin(ir.MinU, size, column))
	} else if a.loaded != 0 && a.stride == 1 && t.Plan.Peek(t.Hi(a.start)) == 0 { // the entry is behind a pointer in another table
		offset := table.First
		if t.traceNesting++; t.traceNesting == 1 {
			table, ok = t.tableOf(a.loaded)
		}
		t.traceNesting--
		table.Hop = offset
		return table, ok
	}
	if table.Stride == 0 {
		table.Stride, table.Size = 4, t.U(32)
	}
	return table, table.Stride%4 == 0 && t.Is(table.First, ir.Static) && (table.Size == 0 || t.Is(table.Size, ir.Static))
}

// targetsOf returns where a jump to the address in two words may lead.
func (t *translator) targetsOf(lo, hi value) (targets []uint64, ok bool) {
	if address := t.Pack(lo, hi); t.Is(address, ir.Static) {
		if _, constant := t.Constant(address); !constant && !t.Plan.Known() {
			return nil, false
		}
		return []uint64{t.Plan.Assume(address, 0)}, true
	}
	t.traceBudget = maxTraceSteps
	low := t.affineOf(lo, 0)
	if low.loaded == 0 {
		return nil, false
	}
	table, ok := t.tableOf(low.loaded)
	if !ok || table.Hop != 0 {
		return nil, false
	}
	if low.loaded != lo {
		table.Origin = t.Pack(low.start, t.affineOf(hi, 0).start)
	}
	return t.Plan.Targets(table), true
}

// findTargets looks for new targets of every jump, and reports whether the graph has changed.
func (t *translator) findTargets(g *graph) (changed bool) {
	for _, j := range g.jumps {
		if j.address == 0 || t.err != nil {
			continue
		}
		zero, traced := t.U(0), false
		t.Block = ir.ExitBlock // what the search adds is dead, and must only be somewhere
		t.alternatives(descriptor{t.Lo(j.address), t.Hi(j.address), zero, zero, zero, zero, zero, zero}, func(d descriptor) {
			targets, ok := t.targetsOf(d[0], d[1])
			traced = traced || ok
			for _, target := range targets {
				changed = t.addTarget(j, target) || changed
			}
		})
		if !traced && (j.call || j.frame == nil) && len(j.targets) == 0 {
			t.failAt(j.site, "the target does not come from the code, user data or a table")
		}
		changed, j.examined = changed || j.call && !j.examined, true
	}
	return changed
}

// addTarget leaves out an address that holds no valid code, so that going there is a fault.
func (t *translator) addTarget(j *jump, target uint64) bool {
	returns := !j.call && j.frame != nil && target == j.frame.returnTo
	if returns || target%4 != 0 || slices.Contains(j.targets, target) || t.code.decode(target, &t.in) != nil {
		return false
	}
	if len(j.targets) == plan.MaxTargets {
		t.failAt(j.site, "it has too many targets")
	}
	if t.err == nil {
		j.targets, t.err = append(j.targets, target), t.code.explore(target)
	}
	return true
}

// findDescriptors looks for new values of every descriptor that is not static, and reports whether it found any.
func (t *translator) findDescriptors() (changed bool) {
	t.Block = ir.ExitBlock
	for _, s := range t.searches {
		traced := false
		t.alternatives(s.d, func(d descriptor) {
			if arrays := t.arraysOf(s, d); arrays != nil {
				if traced = true; !slices.Contains(t.arrays[s.choiceKey], arrays[0]) {
					t.arrays[s.choiceKey], changed = append(t.arrays[s.choiceKey], arrays...), true
				}
				return
			}
			candidates, ok := t.descriptorsOf(d, s.sampler)
			traced = traced || ok
			for _, c := range candidates {
				if !slices.Contains(t.choices[s.choiceKey], c) {
					t.choices[s.choiceKey], changed = append(t.choices[s.choiceKey], c), true
				}
			}
		})
		switch {
		case !traced:
			t.failAt(s.site, "the descriptor does not come from user data or a table")
		case len(t.choices[s.choiceKey]) > maxChoices && !s.sampler && !s.writes && !t.target.ImageArrays:
			t.failAt(s.site, "it may use so many images that it needs shaderSampledImageArrayNonUniformIndexing, which the device lacks")
		case len(t.choices[s.choiceKey]) > maxChoices:
			t.failAt(s.site, "it may use too many descriptors")
		}
	}
	return changed
}

func (t *translator) descriptorsOf(d descriptor, sampler bool) (found []descriptor, ok bool) {
	if t.allStatic(d[:]) {
		return []descriptor{d}, true
	}
	table, ok := t.tableOf(d[0])
	if !ok {
		return nil, false
	}
	words := t.descriptorWords(d)
	for _, entry := range t.Plan.Descriptors(table, words, !sampler, maxChoices) {
		for i := range words {
			d[i] = t.Planned(int32(entry) + int32(i))
		}
		found = append(found, d)
	}
	return found, true
}

func (t *translator) descriptorWords(d descriptor) int {
	if d[7] == t.U(0) {
		return 4
	}
	return 8
}
