package cp

import (
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// promise is a label's value once a release has retired.
type promise struct {
	value   uint64
	size    int // 0 if the value is not known yet
	release uint64
}

func (p *Processor) promise(at gpu.Address) (promise, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	promised, ok := p.promised[at]
	return promised, ok
}

func (q *queue) barrier(pm4.Body) error {
	q.Backend.Barrier()
	q.ahead = true
	return nil
}

// eventWrite without an address flushes or waits for a part of the pipeline. With one, it writes a query's counters.
func (q *queue) eventWrite(b pm4.Body) error {
	const pixelPipeStatControl = 0x38 // has data, not an address
	if event := b.Bits(0, 0, 6); len(b) > 1 && event != pixelPipeStatControl {
		return unimplemented("the query of event", event)
	}
	return q.barrier(b)
}

// RELEASE_MEM's choices of data and of interrupt.
const (
	releaseNothing = iota
	release32
	release64
	releaseClock
	releaseSystemClock
	releaseGDS

	noInterrupt, dataAfterConfirm = 0, 3
)

func (q *queue) releaseMem(b pm4.Body) error {
	at, kind := address(b, 2), b.Bits(1, 29, 3)
	label, size := promise{value: b.Wide(4)}, 0
	switch kind {
	case releaseNothing:
	case release32:
		size, label.size = 4, 4
	case release64:
		size, label.size = 8, 8
	case releaseClock, releaseSystemClock:
		size = 8
	case releaseGDS:
		if err := q.Backend.Copy(at, gpu.GDS+gpu.Address(4*b.Bits(4, 0, 16)), 4*b.Bits(4, 16, 16)); err != nil {
			return err
		}
	default:
		return unimplemented("data selector", kind)
	}
	if size != 0 {
		if at%gpu.Address(size) != 0 {
			return fmt.Errorf("the label at %#x is not aligned to %d bytes", uint64(at), size)
		}
		if err := q.Backend.Label(at); err != nil {
			return err
		}
		q.mu.Lock()
		q.releases++
		label.release = q.releases
		q.promised[at] = label
		q.mu.Unlock()
	}
	var interrupt func()
	if selector := b.Bits(1, 24, 3); selector != noInterrupt && selector != dataAfterConfirm && q.Interrupt != nil {
		interrupt = q.Interrupt(q.id, b[6])
	}
	q.Backend.Barrier()
	if size != 0 || interrupt != nil {
		q.retire(func() { q.fulfil(at, label, size, interrupt) })
	}
	return nil
}

// fulfil runs at the end of the pipe, on the back end's goroutine.
func (p *Processor) fulfil(at gpu.Address, label promise, size int, interrupt func()) {
	if size != 0 {
		if label.size == 0 {
			label.value = p.Clock()
		}
		// Under the lock, so that no wait sees the promise after the CPU could have reset the label.
		p.mu.Lock()
		if p.promised[at].release == label.release {
			delete(p.promised, at)
		}
		stored := p.Labels.Store(at, label.value, size)
		p.mu.Unlock()
		if !stored {
			p.fail(fmt.Errorf("a release writes its label to %#x, which is not mapped", uint64(at)))
			return
		}
	}
	if interrupt != nil {
		interrupt()
	}
}

// wait suspends the queue until a label or register passes a test. If a release that is already
// recorded will make it pass, the GPU's own order is enough, and the queue runs ahead.
func (q *queue) wait(b pm4.Body, reference, mask uint64, size int) error {
	test, space := comparison(b[0]), b.Bits(0, 4, 2)
	promised, ok := q.promise(address(b, 1))
	if space == atMemorySynced && ok {
		if promised.size >= size && test.holds(promised.value&mask, reference) {
			return q.barrier(b)
		}
		return errWait // the label's present value is stale
	}
	value, err := q.get(min(space, atMemorySynced), b[1:], size)
	if err == nil && !test.holds(value&mask, reference) {
		return errWait
	}
	return err
}

func (q *queue) memSemaphore(b pm4.Body) error {
	const signal, wait = 6, 7
	at := address(b, 0) &^ 7
	count, err := q.loadSettled(at, 8)
	switch selector := b.Bits(2, 29, 3); {
	case err != nil:
		return err
	case selector == signal && b.Bits(2, 20, 1) != 0:
		return q.store(at, 1, 8)
	case selector == signal:
		return q.store(at, count+1, 8)
	case selector != wait:
		return unimplemented("semaphore operation", selector)
	case count == 0:
		return errWait
	}
	return q.store(at, count-1, 8)
}
