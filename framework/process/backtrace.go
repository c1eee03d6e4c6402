package process

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Symbolizer knows the loaded images.
type Symbolizer interface {
	// Describe returns "module+0x123" for an address within an image.
	Describe(memory.Addr) (string, bool)
	// Unwind turns a frame's registers into its caller's, if the image has unwind data for it.
	// innermost is set when IP is an instruction that was running, rather than a return address.
	Unwind(r *framework.Registers, innermost bool) bool
}

const (
	maxFrames = 32
	// searchWords is how far up the stack to look for the caller of a function with no unwind data.
	searchWords = 4096
)

// Describe names a code address for a report.
func (p *Process) Describe(a memory.Addr) string {
	if p.Symbolizer != nil {
		if text, ok := p.Symbolizer.Describe(a); ok {
			return text
		}
	}
	if offset := uint64(a - p.slots.stubs); offset < stubsSize {
		if symbol, ok := p.slots.symbol(uint32(offset / gate.StubSize)); ok {
			return symbol.String()
		}
	}
	return a.String()
}

func (p *Process) backtrace(r framework.Registers) []memory.Addr {
	frames := []memory.Addr{memory.Addr(r.IP)}
	for len(frames) < maxFrames {
		caller := r
		if p.Symbolizer != nil && p.Symbolizer.Unwind(&caller, len(frames) == 1) && caller.SP > r.SP {
			r = caller
		} else if !p.searchStack(&r) {
			break
		}
		// Frames of the gate and of native leaves mean nothing to the title's author.
		if p.space.Executable(memory.Addr(r.IP)) {
			frames = append(frames, memory.Addr(r.IP))
		}
	}
	return frames
}

// searchStack takes the nearest word that points just after a call instruction to be the return address.
func (p *Process) searchStack(r *framework.Registers) bool {
	onStack := false // after an overflow, SP starts in the guard
	for range searchWords {
		word, ok := memory.Load[memory.Addr](&p.space.View, memory.Addr(r.SP))
		if onStack && !ok {
			break
		}
		onStack, r.SP = ok, r.SP+8
		if ok && p.followsCall(word) {
			r.IP = uint64(word)
			return true
		}
	}
	return false
}

func (p *Process) followsCall(a memory.Addr) bool {
	const longest, direct, indirect, callField = 7, 0xe8, 0xff, 2
	before, ok := p.space.Readable(a-longest, longest)
	if !ok || !p.space.Executable(a) {
		return false
	}
	for _, length := range [...]int{2, 3, 4, 6, 7} {
		if op := before[longest-length:]; op[0] == indirect && op[1]>>3&7 == callField {
			return true
		}
	}
	return before[longest-5] == direct
}
