// Package relink finds the instructions that cannot run on the host as they are.
//
// Their bytes also occur in immediates, displacements and data, so a match is only a candidate.
// The function around each candidate is then decoded, to learn where its instructions really start.
package relink

import (
	"bytes"
	"slices"

	"github.com/caliban-hle/caliban/loader/internal/unwind"
	"github.com/caliban-hle/caliban/loader/internal/x86"
)

// Kind is why an instruction matters.
type Kind uint8

// Kinds of instruction.
const (
	None Kind = iota
	FSAccess
	FSBase
	Syscall
	SSE4a
	SHA
	MonitorX
	MWaitX
	CLZero
	RDPRU
)

// Verdict is how sure the analysis is that some bytes are an instruction.
type Verdict uint8

// Verdicts.
const (
	Certain  Verdict = iota // execution provably leads there
	Likely                  // nothing is known to lead there, but it reads as code
	Unlikely                // nothing is known to lead there, and it reads as data
)

// Site is one instruction, or something that resembles one.
type Site struct {
	Addr    int
	Len     uint8
	Kind    Kind
	Verdict Verdict
}

// Code is an executable segment.
type Code struct {
	Image      []byte
	Start, End int
	Functions  *unwind.Table
	Roots      []int // sorted addresses that are known to start functions
}

// kindOf classifies an instruction, apart from any FS prefix that it has.
func kindOf(in *x86.Inst) Kind {
	switch {
	case in.Map == x86.OneByte || in.Map == x86.Vector:
		return None
	case in.IsSyscall():
		return Syscall
	case in.IsFSBase():
		return FSBase
	case in.IsSSE4a():
		return SSE4a
	case in.IsSHA():
		return SHA
	case in.IsGroup7(x86.MonitorX):
		return MonitorX
	case in.IsGroup7(x86.MWaitX):
		return MWaitX
	case in.IsGroup7(x86.CLZero):
		return CLZero
	case in.IsGroup7(x86.RDPRU):
		return RDPRU
	}
	return None
}

func accessesFS(in *x86.Inst) bool { return in.Prefixes&x86.FS != 0 && in.AccessesMemory() }

// afterEscape marks the bytes that follow 0F in the instructions that kindOf knows.
var afterEscape = [256]bool{0x01: true, 0x05: true, 0x2b: true, 0x38: true, 0x3a: true, 0x78: true, 0x79: true, 0xae: true}

// match reports what the byte at an address would be part of, if it were an FS prefix or the escape
// of an opcode. The site starts at the first prefix that it needs.
func (c *Code) match(at int) (Site, bool) {
	var in x86.Inst
	if c.Image[at] == fsPrefix {
		ok := in.Decode(c.Image[at:c.End]) && accessesFS(&in)
		return Site{Addr: at, Len: in.Len, Kind: FSAccess}, ok
	}
	for start := at; start >= c.Start && at-start < x86.MaxLen; start-- {
		if !in.Decode(c.Image[start:c.End]) || start+int(in.OpcodeAt) != at {
			break
		}
		if kind := kindOf(&in); kind != None {
			return Site{Addr: start, Len: in.Len, Kind: kind}, true
		}
	}
	return Site{}, false
}

const (
	fsPrefix = 0x64
	gsPrefix = 0x65
	escape   = 0x0f
)

// Candidates returns the addresses from start to end whose bytes might belong to a site, in order.
func (c *Code) Candidates(start, end int) []int {
	var found []int
	for _, key := range []byte{fsPrefix, escape} {
		for at := start; ; at++ {
			skip := bytes.IndexByte(c.Image[at:end], key)
			if at += skip; skip < 0 || at+1 == c.End {
				break
			}
			if key == escape && !afterEscape[c.Image[at+1]] {
				continue
			}
			if _, ok := c.match(at); ok {
				found = append(found, at)
			}
		}
	}
	slices.Sort(found)
	return found
}

// A Unit is a function, or a stretch with no unwind data, that holds candidates.
type Unit struct {
	unwind.Function
	described  bool // by unwind data
	candidates []int
}

// Units groups sorted candidates by the code that has to be decoded to judge them.
func (c *Code) Units(candidates []int) []Unit {
	var units []Unit
	for low := c.Start; len(candidates) > 0; {
		f, described := c.Functions.Find(candidates[0], low, c.End)
		if !described {
			f.Start, f.End = c.narrow(candidates[0], f.Start, f.End)
		}
		n, _ := slices.BinarySearch(candidates, f.End)
		units = append(units, Unit{f, described, candidates[:n]})
		candidates, low = candidates[n:], f.End
	}
	return units
}

// padding is longer than any immediate, so it can only lie between functions.
var padding = bytes.Repeat([]byte{0xcc}, 10)

// narrow cuts a long stretch with no unwind data down to the functions around an address.
func (c *Code) narrow(at, start, end int) (int, int) {
	const margin = 4096 // keeps nearby callers and tables in view
	if from := at - margin; from > start {
		if i := bytes.LastIndex(c.Image[start:from], padding); i >= 0 {
			start += i + len(padding)
		}
	}
	if from := at + margin; from < end {
		if i := bytes.Index(c.Image[from:end], padding); i >= 0 {
			end = from + i + len(padding)
		}
	}
	return start, end
}

// Rewrite turns a site's use of FS into the same use of GS. It leaves other kinds alone.
func Rewrite(image []byte, s Site) {
	var in x86.Inst
	code := image[s.Addr:][:s.Len]
	if !in.Decode(code) {
		return
	}
	switch s.Kind {
	case FSAccess:
		for i, b := range code[:in.OpcodeAt] {
			if b == fsPrefix {
				code[i] = gsPrefix
			}
		}
	case FSBase:
		code[in.ModRMAt] |= 8 // /0 and /2 become /1 and /3
	}
}
