// Package cp is the GPU's command processor. It runs beside the title, interprets the packets of
// its graphics and compute queues, and gives the draws, dispatches and transfers to a back end.
package cp

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/internal/gpu"
)

// QueueID is 0 for the graphics queue. Compute queues have the ids under which titles submit to them.
type QueueID uint32

// Graphics is the queue that can draw.
const Graphics QueueID = 0

func (id QueueID) String() string {
	if id == Graphics {
		return "the graphics queue"
	}
	return fmt.Sprintf("compute queue %#x", uint32(id))
}

// Config joins a processor to the rest of the driver.
type Config struct {
	Backend gpu.Backend
	Labels  Labels
	// Defaults is the state that a queue starts with, and that CLEAR_STATE returns to.
	Defaults *gpu.Registers
	// Interrupt is called when a release that asks for an interrupt is parsed. What it returns is called at the end of the pipe.
	Interrupt func(queue QueueID, context uint32) func()
	// Skip, if not nil, takes the error of a failing draw or dispatch, and the queue goes on.
	Skip func(*Error)
	// Fail is called with the error that stops the processor.
	Fail func(error)
	// Clock returns the GPU's counter, in ClockPeriods.
	Clock func() uint64
	// Recorder, if not nil, captures the packets.
	Recorder Recorder
}

// Submission is a command buffer to run.
type Submission struct {
	Address gpu.Address
	// Words is the processor's own copy of the buffer, as it was at the submit.
	Words []uint32
	// Done, if not nil, is called once the buffer's work has retired.
	Done func()
}

// ClockPeriod is one tick of the GPU's 100 MHz counter.
const ClockPeriod = 10 * time.Nanosecond

// pollInterval is how often a queue that waits looks again at a label that the CPU may write.
const pollInterval = 250 * time.Microsecond

// Processor runs the queues, one at a time, on a goroutine of its own.
type Processor struct {
	Config
	wake, quit, gone chan struct{}

	// These belong to the processor's goroutine.
	versions uint64
	// ahead is set while a queue has passed a wait or barrier whose work may not have retired.
	ahead bool
	// fenced is set if something has been left to retire since the last flush.
	fenced  bool
	scratch []uint32

	mu     sync.Mutex
	queues []*queue
	// promised is what the releases that have not retired will write.
	promised map[gpu.Address]promise
	releases uint64
	stopped  bool
}

func newProcessor(config Config) *Processor {
	return &Processor{Config: config, wake: make(chan struct{}, 1), quit: make(chan struct{}), gone: make(chan struct{}), promised: map[gpu.Address]promise{}}
}

// Start returns a running processor.
func Start(config Config) *Processor {
	p := newProcessor(config)
	go p.run()
	return p
}

// Submit adds buffers to a queue.
func (p *Processor) Submit(id QueueID, submissions ...Submission) {
	p.mu.Lock()
	q := p.queue(id)
	q.submitted = append(q.submitted, submissions...)
	p.mu.Unlock()
	p.Wake()
}

func (p *Processor) queue(id QueueID) *queue {
	for _, q := range p.queues {
		if q.id == id {
			return q
		}
	}
	q := &queue{Processor: p, id: id}
	p.queues = append(p.queues, q)
	return q
}

// Wake makes waiting queues look at their labels now.
func (p *Processor) Wake() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Close stops the processor between two packets. The back end is the caller's to close afterwards.
func (p *Processor) Close() {
	close(p.quit)
	<-p.gone
}

// Waiting describes each queue that is suspended, for reports on a title that hangs.
func (p *Processor) Waiting() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	for _, q := range p.queues {
		if len(q.waitingIn) > 0 {
			lines = append(lines, fmt.Sprintf("%v waits in %v", q.id, q.waitingIn))
		}
	}
	return lines
}

func (p *Processor) fail(err error) {
	p.mu.Lock()
	first := !p.stopped
	p.stopped = true
	p.mu.Unlock()
	if first {
		p.Fail(err)
	}
}

// errQuit ends the processor once it has closed or failed.
var errQuit = errors.New("the command processor has closed")

func (p *Processor) run() {
	defer close(p.gone)
	poll := time.NewTimer(pollInterval)
	for {
		progressed, waiting, err := p.round()
		// A queue that never runs dry must not keep a fence from firing.
		if err == nil && (!progressed || p.fenced && waiting) {
			err, p.fenced = p.Backend.Flush(), false
		}
		if err != nil {
			if !errors.Is(err, errQuit) {
				p.fail(err)
			}
			return
		}
		if progressed {
			continue
		}
		if poll.Stop(); waiting {
			poll.Reset(pollInterval)
		}
		select {
		case <-p.wake:
		case <-poll.C:
		case <-p.quit:
		}
	}
}

// round gives each queue a turn.
func (p *Processor) round() (progressed, waiting bool, err error) {
	select {
	case <-p.quit:
		return false, false, errQuit
	default:
	}
	p.mu.Lock()
	queues, stopped := p.queues, p.stopped
	p.mu.Unlock()
	if stopped {
		return false, false, errQuit
	}
	for _, q := range queues {
		packets, err := q.turn()
		if err != nil {
			return false, false, err
		}
		progressed, waiting = progressed || packets > 0, waiting || len(q.buffers) > 0
	}
	return progressed, waiting, nil
}

// retire runs done at the end of the pipe.
func (p *Processor) retire(done func()) {
	p.fenced = true
	p.Backend.Retire(func(err error) {
		if err != nil {
			p.fail(err)
		} else {
			done()
		}
		p.Wake()
	})
}

// catchUp waits for the work that queues have run ahead of. It comes before each write by the
// processor itself, since a title may take that write to mean that the work is done.
func (p *Processor) catchUp() error {
	if !p.ahead {
		return nil
	}
	p.ahead = false
	return Drain(p.Backend)
}
