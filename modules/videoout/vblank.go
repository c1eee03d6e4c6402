package videoout

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// blankPeriod is that of 59.94 Hz. The clock is our own, since the host's screen may run at
// another rate, or hardly at all while the window is hidden.
const blankPeriod = 1001 * time.Second / 60000

func (v *video) runClock() {
	next := time.Now().Add(blankPeriod)
	timer := time.NewTimer(blankPeriod)
	defer timer.Stop()
	for {
		var blanks uint64
		select {
		case <-v.quit:
			return
		case <-v.wake:
		case <-timer.C:
			// Blanks that a busy host slept through still count.
			passed := 1 + time.Since(next)/blankPeriod
			blanks, next = uint64(passed), next.Add(passed*blankPeriod)
			timer.Reset(time.Until(next))
		}
		if !v.display.Paused() {
			v.advance(blanks)
		}
	}
}

// advance carries out the flips that are due after some blanks, which may be none.
func (v *video) advance(blanks uint64) {
	v.screen.Lock()
	defer v.screen.Unlock()
	for bus := range busCount {
		if blanks > 0 {
			v.withPort(handle(bus+1), func(p *port) status { return v.startBlank(p, blanks) })
		}
		var last flipMode
		for v.flipNext(bus, func(p *port, f *flip) bool {
			shares := f.mode == flipVsyncMulti && last == flipVsyncMulti
			last = f.mode
			return v.immediate(f) || shares || blanks > 0 && p.vblank.Count >= p.nextFlip
		}) {
		}
		if blanks > 0 {
			v.withPort(handle(bus+1), v.endBlank)
		}
	}
}

func (v *video) startBlank(p *port, blanks uint64) status {
	now := v.clock.ProcessTime()
	p.vblank = vblankStatus{Count: p.vblank.Count + blanks, ProcessTime: now.Microseconds, ProcessTimeCounter: now.Ticks}
	v.trigger(p, preVblankEvent, int64(p.vblank.Count))
	return ok
}

// endBlank comes after the blank's flips, so that whoever waited finds them done.
func (v *video) endBlank(p *port) status {
	v.trigger(p, vblankEvent, int64(p.vblank.Count))
	p.vblankWaiters.WakeAll()
	return ok
}

func (v *video) waitVblank(t *framework.Thread, h handle) status {
	return v.withPort(h, func(p *port) status {
		// The deadline tells reports on hung threads that this wait ends by itself.
		for v.ports[p.bus] == p && !p.vblankWaiters.Wait(t, &v.mu, "the vertical blank", time.Now().Add(time.Second)) {
		}
		return ok
	})
}

func (v *video) getVblankStatus(t *framework.Thread, h handle, out framework.Ptr[vblankStatus]) status {
	return v.withPort(h, func(p *port) status { return store(t, out, p.vblank) })
}
