package relink

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/caliban-hle/caliban/loader/internal/x86"
)

// A mark is what is known about one byte of a unit.
type mark uint8

const (
	head      mark = 1 << iota // starts an instruction that execution reaches
	body                       // belongs to such an instruction
	swept                      // belongs to an instruction that only the sweep found
	table                      // belongs to a jump table
	loaded                     // an instruction reads or writes here
	addressed                  // a LEA points here
	afterCall                  // reached by assuming that a call returns
)

// Analyzer decodes units. It keeps its buffers between them, so each goroutine needs its own.
type Analyzer struct {
	code         *Code
	unit         Unit
	marks        []mark
	work         []int
	pointers     []int // the targets of LEAs: some are jump tables
	jumpsThrough bool  // the unit has an indirect jump
	ranIntoData  bool
	open         []int // the candidates from the first that tracing has not come to
	sites        []Site
}

// Analyze appends a unit's sites to sites, in address order.
func (a *Analyzer) Analyze(code *Code, unit Unit, sites []Site) []Site {
	a.code, a.unit = code, unit
	size := unit.End - unit.Start
	a.marks = slices.Grow(a.marks[:0], size)[:size]
	clear(a.marks)
	a.trace()
	if a.ranIntoData {
		// A call that never returns was followed by data. Start again, knowing where that is.
		for i := range a.marks {
			a.marks[i] &= loaded | addressed
		}
		a.trace()
	}
	for _, at := range unit.candidates {
		if a.at(at)&(body|table|swept) == 0 {
			a.sweepUnreached()
			break
		}
	}
	for _, at := range unit.candidates {
		if a.at(at)&(body|table|swept) == 0 {
			site, _ := code.match(at)
			site.Verdict = Unlikely
			a.sites = append(a.sites, site)
		}
	}
	slices.SortStableFunc(a.sites, func(x, y Site) int { return cmp.Compare(x.Addr, y.Addr) })
	return append(sites, a.sites...)
}

func (a *Analyzer) inside(addr int) bool { return addr >= a.unit.Start && addr < a.unit.End }

func (a *Analyzer) at(addr int) mark { return a.marks[addr-a.unit.Start] }

func (a *Analyzer) set(addr, size int, m mark) {
	span := a.marks[addr-a.unit.Start:][:size]
	for i := range span {
		span[i] |= m
	}
}

// trace marks every instruction that execution can reach from the unit's known entries.
func (a *Analyzer) trace() {
	a.sites, a.pointers, a.jumpsThrough, a.ranIntoData = a.sites[:0], a.pointers[:0], false, false
	a.open = a.unit.candidates
	if a.unit.described {
		a.follow(a.unit.Start)
	}
	first, _ := slices.BinarySearch(a.code.Roots, a.unit.Start)
	for _, root := range a.code.Roots[first:] {
		if !a.inside(root) {
			break
		}
		a.follow(root)
	}
	for i := 0; a.jumpsThrough && i < len(a.pointers) && !a.dismissed(); i++ {
		a.followTable(a.pointers[i])
	}
}

// dismissed reports whether every candidate has turned out to be part of some other instruction,
// which is how most units end.
func (a *Analyzer) dismissed() bool {
	for len(a.open) > 0 && a.at(a.open[0])&body != 0 {
		a.open = a.open[1:]
	}
	return len(a.open) == 0 && len(a.sites) == 0
}

func (a *Analyzer) follow(addr int) {
	for a.work = append(a.work[:0], addr); len(a.work) > 0 && !a.dismissed(); {
		last := len(a.work) - 1
		addr, a.work = a.work[last], a.work[:last]
		a.followRun(addr)
	}
}

// followRun decodes straight on from addr, and queues the targets of branches.
func (a *Analyzer) followRun(addr int) {
	var in x86.Inst
	for a.inside(addr) && a.at(addr)&(head|table) == 0 {
		code := a.code.Image[addr:a.code.End]
		next := addr
		if in.Decode(code) {
			next += int(in.Len)
		}
		if next == addr || next > a.unit.End {
			return
		}
		a.set(addr, int(in.Len), body)
		a.set(addr, 1, head)
		a.sites = appendSites(a.sites, &in, addr, Certain)
		a.noteOperand(&in, code, next)
		switch flow := in.Flow(); flow {
		case x86.Branch:
			a.work = append(a.work, next+in.BranchOffset(code))
		case x86.Jump:
			next += in.BranchOffset(code)
		case x86.Call, x86.IndirectCall, x86.Breakpoint:
			if flow == x86.Call {
				a.work = append(a.work, next+in.BranchOffset(code))
			}
			if !a.resumes(next, flow) {
				return
			}
		case x86.IndirectJump:
			_, throughSlot := in.RIPOffset(code) // a tail call to an import
			a.jumpsThrough = a.jumpsThrough || !throughSlot
			return
		case x86.Stop:
			return
		}
		addr = next
	}
}

// resumes reports whether execution goes on at addr after a call or a breakpoint. After a call that
// never returns there may be padding, and then data.
func (a *Analyzer) resumes(addr int, after x86.Flow) bool {
	if after == x86.Breakpoint && !a.unit.described {
		return false
	}
	for a.inside(addr) {
		if a.at(addr)&(loaded|addressed) != 0 {
			return false
		}
		a.set(addr, 1, afterCall)
		var in x86.Inst
		if b := a.code.Image[addr]; b != 0x90 && b != 0x66 && b != escape || !in.Decode(a.code.Image[addr:a.unit.End]) || !in.IsNop() {
			return true
		}
		addr += int(in.Len)
	}
	return false
}

func (a *Analyzer) noteOperand(in *x86.Inst, code []byte, next int) {
	offset, ok := in.RIPOffset(code)
	if !ok || in.IsNop() {
		return
	}
	target, m := next+offset, loaded
	if in.IsLEA() {
		a.pointers, m = append(a.pointers, target), addressed
	}
	if a.inside(target) {
		a.ranIntoData = a.ranIntoData || a.at(target)&afterCall != 0
		a.set(target, 1, m)
	}
}

// followTable follows a jump table of 32-bit offsets from its own start, which is how position-
// independent code has them. It ends at the first entry that cannot be one.
func (a *Analyzer) followTable(start int) {
	image := a.code.Image
	for at := start; at >= 0 && at+4 <= len(image); at += 4 {
		target := start + int(int32(binary.LittleEndian.Uint32(image[at:])))
		if !a.inside(target) || a.at(target)&(head|body) == body || target >= start && target < at+4 {
			return
		}
		if at != start && a.startsTable(at) {
			return
		}
		if a.inside(at) {
			if !a.inside(at+3) || a.at(at)&(body|table) != 0 {
				return
			}
			a.set(at, 4, table)
		}
		if a.at(target)&head == 0 && !a.readsAsCode(target) {
			return
		}
		a.follow(target)
	}
}

// startsTable reports whether another table starts at addr. Past a bound it does not look, so that
// a function with very many LEAs takes linear time.
func (a *Analyzer) startsTable(addr int) bool {
	return slices.Contains(a.pointers[:min(len(a.pointers), 256)], addr)
}

// readsAsCode reports whether the first few instructions at addr are plausible.
func (a *Analyzer) readsAsCode(addr int) bool {
	var in x86.Inst
	for range 8 {
		if !a.inside(addr) || a.at(addr)&head != 0 {
			break
		}
		if a.at(addr)&(body|table) != 0 || !a.plausible(&in, addr, a.unit.End) {
			return false
		}
		if ends(in.Flow()) {
			break
		}
		addr += int(in.Len)
	}
	return true
}

func ends(flow x86.Flow) bool {
	return flow == x86.Jump || flow == x86.IndirectJump || flow == x86.Stop
}

// plausible decodes the instruction at addr, and reports whether it ends by limit and makes sense.
func (a *Analyzer) plausible(in *x86.Inst, addr, limit int) bool {
	code := a.code.Image[addr:a.code.End]
	if !in.Decode(code) || addr+int(in.Len) > limit || !in.Plausible() {
		return false
	}
	if flow := in.Flow(); flow == x86.Branch || flow == x86.Jump || flow == x86.Call {
		target := addr + int(in.Len) + in.BranchOffset(code)
		return target >= 0 && target < len(a.code.Image)
	}
	return true
}

func appendSites(sites []Site, in *x86.Inst, addr int, verdict Verdict) []Site {
	if accessesFS(in) {
		sites = append(sites, Site{addr, in.Len, FSAccess, verdict})
	}
	if kind := kindOf(in); kind != None {
		sites = append(sites, Site{addr, in.Len, kind, verdict})
	}
	return sites
}
