package relink

import "github.com/caliban-hle/caliban/loader/internal/x86"

// convincing is how many plausible instructions in a row are taken for code wherever they start.
// About one random instruction in four is implausible.
const convincing = 48

// sweepUnreached reads linearly what tracing did not reach: exception handlers, the cases of a
// switch that was not understood, functions with no unwind data, and data.
func (a *Analyzer) sweepUnreached() {
	for start := a.unit.Start; start < a.unit.End; start++ {
		end := start
		for end < a.unit.End && a.at(end)&(body|table) == 0 {
			end++
		}
		if end > start {
			a.sweep(start, end)
		}
		start = end
	}
}

// A run is a row of plausible instructions that has not yet come to a jump or return.
type run struct {
	start     int
	firstSite int  // in Analyzer.sites
	pointedAt bool // a LEA points into it, so it may be a constant
	compiled  bool // it has an FS access of the form that compilers write
	calls     bool // its last instruction, padding aside, is a call
}

// sweep accepts each run that ends as code does, if it starts where code could: at the start of the
// stretch, after other code, or after padding.
func (a *Analyzer) sweep(start, end int) {
	var in x86.Inst
	inStep, streak := true, 0
	r := run{start: start, firstSite: len(a.sites)}
	finish := func(next int, accept bool) {
		if accept {
			a.set(r.start, next-r.start, swept)
		} else {
			a.sites = a.sites[:r.firstSite]
		}
		r = run{start: next, firstSite: len(a.sites)}
	}
	for addr := start; addr < end; {
		if a.at(addr)&loaded != 0 || !a.plausible(&in, addr, end) {
			if streak >= convincing || inStep && r.calls {
				finish(addr, true)
			}
			addr++
			finish(addr, false)
			inStep, streak = false, 0
			continue
		}
		code, next, flow := a.code.Image[addr:a.code.End], addr+int(in.Len), in.Flow()
		r.pointedAt = r.pointedAt || a.at(addr)&addressed != 0
		if offset, ok := in.AbsoluteOffset(code); ok && accessesFS(&in) && offset > -1<<20 && offset < 1<<12 {
			r.compiled = true
		}
		a.sites = appendSites(a.sites, &in, addr, Likely)
		a.noteOperand(&in, code, next)
		switch {
		case flow == x86.Breakpoint:
			if next%16 == 0 && addr > start && a.code.Image[addr-1] == code[0] {
				finish(next, streak >= convincing || inStep && r.calls)
				inStep, streak = true, 0
			}
		case in.IsNop():
		case ends(flow):
			streak++
			inStep = inStep || streak >= convincing
			// With no indirect jump, a function can only be reading what it points at.
			constant := r.pointedAt && a.unit.described && !a.jumpsThrough
			finish(next, (inStep || r.compiled) && !constant)
		default:
			streak++
			r.calls = flow == x86.Call || flow == x86.IndirectCall
		}
		addr = next
	}
	// Handlers and cases can run on into code that tracing found.
	runsOn := end < a.unit.End && !r.pointedAt && (a.jumpsThrough || a.unit.LandingPads)
	finish(end, streak >= convincing || inStep && (r.calls || runsOn))
}
