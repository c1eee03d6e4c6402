package videoout

import (
	"errors"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type video struct {
	host    framework.Host
	options options
	display framework.Display
	clock   framework.ProcessClock
	queues  framework.EventQueues
	space   *memory.Space

	startClock sync.Once
	running    sync.WaitGroup
	wake       chan struct{} // a flip may be due before the next blank
	quit       chan struct{}

	// screen is held while a flip is carried out, and by whatever takes its buffer away. It is
	// taken before mu, which is never held while the display or a driver is called.
	screen sync.Mutex

	mu      sync.Mutex
	ports   [busCount]*port
	labels  framework.Addr // of every bus, since the GPU may look after a port has closed
	scanout framework.Scanout
}

// A port is an open bus.
type port struct {
	bus     int
	sets    [maxSets]*bufferSet
	buffers [maxBuffers]buffer

	flips      []*flip
	flipRate   uint64 // blanks to skip between flips
	nextFlip   uint64 // the first blank at which a flip may happen
	flipStatus flipStatus

	vblank        vblankStatus
	vblankWaiters framework.WaitQueue
	subscriptions []subscription
}

func newVideo(h framework.Host) (*video, error) {
	v := &video{host: h, wake: make(chan struct{}, 1), quit: make(chan struct{})}
	var errs [6]error
	v.options, errs[0] = profileOptions.Get(h)
	v.display, errs[1] = framework.Need[framework.Display](h)
	v.clock, errs[2] = framework.Need[framework.ProcessClock](h)
	v.queues, errs[3] = framework.Need[framework.EventQueues](h)
	v.space, errs[4] = framework.Need[*memory.Space](h)
	v.labels, errs[5] = h.Alloc(busCount * maxBuffers * labelBytes)
	return v, errors.Join(errs[:]...)
}

// Close stops the clock. A title that ends straight after a flip still gets it shown.
func (v *video) Close() error {
	close(v.quit)
	v.running.Wait()
	v.screen.Lock()
	defer v.screen.Unlock()
	v.flush(mainBus)
	return nil
}

// flush carries out a bus's ready flips at once, before its buffers go away. The caller holds screen.
func (v *video) flush(bus int) {
	for v.flipNext(bus, func(*port, *flip) bool { return true }) {
	}
	if bus == mainBus {
		v.display.Release()
	}
}

// withPort runs f on an open port, under the lock.
func (v *video) withPort(h handle, f func(*port) status) status {
	v.mu.Lock()
	defer v.mu.Unlock()
	if h < 1 || h > busCount || v.ports[h-1] == nil {
		return errInvalidHandle
	}
	return f(v.ports[h-1])
}

// store writes a result, with the code that the library gives for a bad pointer.
func store[T any](t *framework.Thread, out framework.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidAddress)
}

func (v *video) checkHandle(_ *framework.Thread, h handle) status {
	return v.withPort(h, func(*port) status { return ok })
}

func (v *video) open(_ *framework.Thread, _ framework.UserID, bus, index int32, _ framework.Addr) status {
	if bus < 0 || bus >= busCount || index != 0 {
		return errInvalidValue
	}
	v.display.Open()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ports[bus] != nil {
		return errResourceBusy
	}
	v.ports[bus] = &port{bus: int(bus), flipStatus: flipStatus{Arg: -1, Buffer: -1}}
	v.startClock.Do(func() { v.running.Go(v.runClock) })
	return status(bus + 1)
}

func (v *video) close(t *framework.Thread, h handle) status {
	v.screen.Lock()
	defer v.screen.Unlock()
	if s := v.checkHandle(t, h); s != ok {
		return s
	}
	v.flush(int(h - 1))
	return v.withPort(h, func(p *port) status {
		for _, s := range p.subscriptions {
			v.queues.Delete(s.queue, s.id.key())
		}
		p.vblankWaiters.WakeAll()
		v.ports[p.bus] = nil
		return ok
	})
}
