package link

import (
	"fmt"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/loader/internal/unwind"
)

func (l *Linker) holding(a framework.Addr) *image {
	return l.find(func(im *image) bool { return im.Holds(a) })
}

// Describe implements process.Symbolizer.
func (l *Linker) Describe(a framework.Addr) (string, bool) {
	im := l.holding(a)
	if im == nil {
		return "", false
	}
	return fmt.Sprintf("%s+%#x", im.File, uint64(a-im.Start)), true
}

// Unwind implements process.Symbolizer.
func (l *Linker) Unwind(r *framework.Registers, innermost bool) bool {
	ip := framework.Addr(r.IP)
	if !innermost {
		ip-- // a call that never returns may end its function
	}
	im := l.holding(ip)
	if im == nil {
		return false
	}
	frame, ok := im.functions().Frame(int(ip - im.Start))
	if !ok {
		return false
	}
	byNumber := [unwind.Registers]*uint64{
		&r.AX, &r.DX, &r.CX, &r.BX, &r.SI, &r.DI, &r.BP, &r.SP,
		&r.R8, &r.R9, &r.R10, &r.R11, &r.R12, &r.R13, &r.R14, &r.R15, &r.IP,
	}
	callerSP := *byNumber[frame.Base] + uint64(frame.Offset)
	for number, offset := range frame.Saved {
		if offset == 0 {
			continue
		}
		if *byNumber[number], ok = memory.Load[uint64](&l.space.View, framework.Addr(callerSP+uint64(offset))); !ok {
			return false
		}
	}
	r.SP = callerSP
	return true
}
