package videoout

import (
	"slices"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
)

type flip struct {
	index     int32
	mode      flipMode
	arg       int64
	picture   *picture // nil for a blank screen
	submitted framework.ProcessTime
	// A fence clears this without the lock, whose holder may be waiting for memory that is on the GPU.
	waitingForGPU atomic.Bool
}

func (v *video) enqueue(p *port, f *flip) status {
	switch {
	case f.mode < flipVsync || f.mode > lastFlipMode:
		return errInvalidFlipMode
	case f.index < blackBuffer || f.index >= maxBuffers || f.index > blankBuffer && p.buffers[f.index].set == nil:
		return errInvalidIndex
	case len(p.flips) == maxFlips:
		return errFlipQueueFull
	}
	if f.index > blankBuffer {
		b := p.buffers[f.index]
		f.picture = &picture{*b.set, b.address, v.pixels(b.address, b.set.bytes())}
	}
	f.submitted = v.clock.ProcessTime()
	p.flips = append(p.flips, f)
	v.wakeFor(f)
	return ok
}

func (v *video) immediate(f *flip) bool { return f.mode == flipAtOnce || !v.options.Vsync }

func (v *video) wakeFor(f *flip) {
	if v.immediate(f) {
		select {
		case v.wake <- struct{}{}:
		default:
		}
	}
}

func (v *video) submitFlip(_ *framework.Thread, h handle, index int32, mode flipMode, arg int64) status {
	return v.withPort(h, func(p *port) status { return v.enqueue(p, &flip{index: index, mode: mode, arg: arg}) })
}

// flipNext carries out a bus's oldest flip if it is ready and due, and reports whether it did.
// The caller holds screen, so the port stays open and the flip stays first.
func (v *video) flipNext(bus int, due func(*port, *flip) bool) bool {
	v.mu.Lock()
	p, scanout := v.ports[bus], v.scanout
	var f *flip
	if p != nil && len(p.flips) > 0 && !p.flips[0].waitingForGPU.Load() && due(p, p.flips[0]) {
		f = p.flips[0]
	}
	v.mu.Unlock()
	if f == nil {
		return false
	}
	// The display comes first, so that scripted input has moved on when the title learns of the flip.
	if bus == mainBus {
		v.display.Flip(scan(scanout, f.picture))
	}
	v.complete(p, f)
	if scanout != nil {
		scanout.Flipped()
	}
	return true
}

func scan(scanout framework.Scanout, p *picture) framework.Picture {
	switch {
	case p != nil && scanout != nil:
		return scanout.Scan(p.scanBuffer())
	case p != nil:
		return p
	case scanout != nil:
		scanout.Scan(nil)
	}
	return nil
}

func (v *video) complete(p *port, f *flip) {
	v.mu.Lock()
	defer v.mu.Unlock()
	p.flips = slices.Delete(p.flips, 0, 1)
	p.nextFlip = p.vblank.Count + 1 + p.flipRate
	v.setLabel(p, p.flipStatus.Buffer, 0)
	now := v.clock.ProcessTime()
	p.flipStatus = flipStatus{
		Count: p.flipStatus.Count + 1, Arg: f.arg, Buffer: f.index,
		ProcessTime: now.Microseconds, ProcessTimeCounter: now.Ticks, SubmitTimeCounter: f.submitted.Ticks,
	}
	v.trigger(p, flipEvent, f.arg)
}

func (v *video) setFlipRate(_ *framework.Thread, h handle, rate uint32) status {
	const slowest = 2 // 20 flips a second
	return v.withPort(h, func(p *port) status {
		if rate > slowest {
			return errInvalidValue
		}
		p.flipRate = uint64(rate)
		return ok
	})
}

func (v *video) isFlipPending(_ *framework.Thread, h handle) status {
	return v.withPort(h, func(p *port) status { return status(len(p.flips)) })
}

func (v *video) getFlipStatus(t *framework.Thread, h handle, out framework.Ptr[flipStatus]) status {
	return v.withPort(h, func(p *port) status {
		s := p.flipStatus
		s.Pending = int32(len(p.flips))
		for _, f := range p.flips {
			if f.waitingForGPU.Load() {
				s.WaitingForGPU++
			}
		}
		return store(t, out, s)
	})
}

// driverQueue implements framework.FlipQueue.
type driverQueue struct{ *video }

func (v driverQueue) Reserve(h, index, mode int32, arg int64) (ready func(), code uint32) {
	f := &flip{index: index, mode: flipMode(mode), arg: arg}
	f.waitingForGPU.Store(true)
	if s := v.withPort(handle(h), func(p *port) status { return v.enqueue(p, f) }); s != ok {
		return nil, uint32(s)
	}
	return func() {
		f.waitingForGPU.Store(false)
		v.wakeFor(f)
	}, 0
}

func (v driverQueue) Label(h, index int32) (label framework.Addr, found bool) {
	v.withPort(handle(h), func(p *port) status {
		if found = index >= 0 && index < maxBuffers; found {
			label = v.label(p, index)
		}
		return ok
	})
	return label, found
}

func (v driverQueue) SetScanout(scanout framework.Scanout) {
	v.screen.Lock() // so that a driver that passes nil is not called afterwards
	defer v.screen.Unlock()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.scanout = scanout
}
