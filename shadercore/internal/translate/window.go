package translate

import "github.com/caliban-hle/caliban/shadercore/internal/ir"

// maxWindows leaves most bindings to buffers.
const maxWindows = maxBuffers / 4

// window returns the binding of a pointer that an address seems to be an offset from, and that
// pointer, or -1. A wrong guess costs only speed: what misses the window walks the page table.
func (t *translator) window(at value) (binding int, base value) {
	budget := 32
	lo, hi := t.staticPointer(at, &budget)
	if lo == 0 || hi == 0 || hi == t.U(0) {
		return -1, 0
	}
	// A pointer of more than 48 bits must not get the window of its low ones.
	key := bufferKey{d: bufferDescriptor{lo, t.Bin(ir.MinU, hi, t.U(0xffff)), t.U(0), t.U(0)}}
	if _, known := t.bufferIndex[key]; !known && len(t.buffers) >= maxWindows {
		return -1, 0
	}
	if binding = t.bind(key, 0); binding >= 0 {
		t.Info.Buffers[binding].Window = true
	}
	return binding, t.Pack(lo, hi)
}

// staticPointer returns the halves of a term of a B64 sum that is known at bind time, or zeros.
func (t *translator) staticPointer(v value, budget *int) (lo, hi value) {
	in := *t.At(v)
	switch *budget--; {
	case *budget < 0 || in.Op == ir.Const:
	case in.Op == ir.Pack:
		if lo = t.staticTerm(in.Args[0], budget); t.At(in.Args[1]).Op == ir.Const {
			return lo, in.Args[1]
		}
		return lo, t.staticTerm(in.Args[1], budget)
	case in.Op == ir.Add:
		if lo, hi = t.staticPointer(in.Args[0], budget); lo != 0 && hi != 0 && hi != t.U(0) {
			return lo, hi
		}
		return t.staticPointer(in.Args[1], budget)
	}
	return 0, 0
}

// staticTerm is staticPointer for one half, which may come from a sum with carry.
func (t *translator) staticTerm(v value, budget *int) value {
	in := *t.At(v)
	switch *budget--; {
	case *budget < 0 || in.Op == ir.Const || in.Op == ir.Undef:
	case in.Op == ir.Lo || in.Op == ir.Hi:
		lo, hi := t.staticPointer(in.Args[0], budget)
		return [...]value{lo, hi}[in.Op-ir.Lo]
	case t.Is(v, ir.Static):
		return v
	case in.Op == ir.Phi && len(t.Args(&in)) > 0 && t.Args(&in)[0] != 0: // a pointer that a loop moves on
		return t.staticTerm(t.Args(&in)[0], budget)
	case in.Op == ir.Merge:
		return t.staticTerm(in.Args[1], budget)
	case in.Op == ir.Add:
		if term := t.staticTerm(in.Args[0], budget); term != 0 {
			return term
		}
		return t.staticTerm(in.Args[1], budget)
	}
	return 0
}
