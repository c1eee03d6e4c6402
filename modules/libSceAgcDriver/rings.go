package agcdriver

import (
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// Where a console has the ring of tessellation factors until a title gives its own.
const factorRingStart, factorRingSize = 0xf_f000_0000, 0x2_0000

// rings is what a title has said of the tessellation rings. The driver owns their registers.
type rings struct {
	mu                     sync.Mutex
	factors                framework.Addr
	factorBytes            uint32
	granularity, buffering uint16
	// sent is set once the graphics queue has these values.
	sent bool
}

func (d *driver) setFactorRing(t thread, start framework.Addr, size uint32) status {
	const alignment, mostBytes = 256, 4 * 0xffff
	if start == 0 || start%alignment != 0 || size == 0 {
		t.Unsupported("a ring of %#x bytes at %v: what a console does with one that is empty or unaligned is not known", size, start)
	}
	r := &d.rings
	r.mu.Lock()
	defer r.mu.Unlock()
	r.factors, r.factorBytes, r.sent = start, min(size, mostBytes), false
	return 0
}

func (d *driver) factorRing(t thread, start framework.Ptr[framework.Addr], size framework.Ptr[uint32]) status {
	r := &d.rings
	r.mu.Lock()
	address, bytes := r.factors, r.factorBytes
	r.mu.Unlock()
	start.Set(t, address)
	size.Set(t, bytes)
	return 0
}

func (d *driver) setOffchip(_ thread, granularity, buffering uint32) status {
	r := &d.rings
	r.mu.Lock()
	defer r.mu.Unlock()
	r.granularity, r.buffering, r.sent = uint16(granularity&3), uint16(buffering&0x1ff), false
	return 0
}

func (d *driver) offchip(t thread, granularity, buffering framework.Ptr[uint16]) status {
	r := &d.rings
	r.mu.Lock()
	values := [...]uint16{r.granularity, r.buffering}
	r.mu.Unlock()
	granularity.Set(t, values[0])
	buffering.Set(t, values[1])
	return 0
}

// send sets the rings' registers ahead of the next submit, if they have changed.
func (r *rings) send(p *cp.Processor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent {
		return
	}
	offchip := uint32(r.buffering) | uint32(r.granularity)<<9
	words := pm4.Append(nil, pm4.SetUconfigReg, 0, regs.TFRingSize, r.factorBytes/4, offchip, uint32(r.factors>>8))
	words = pm4.Append(words, pm4.SetUconfigReg, 0, regs.TFMemoryBaseHi, uint32(r.factors>>40))
	p.Submit(cp.Graphics, cp.Submission{Words: words})
	r.sent = true
}
