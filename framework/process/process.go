// Package process runs a guest: it constructs modules as they are needed, gives their exports
// addresses that guest code can call, runs guest threads, and says how the run ended.
package process

import (
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Exit statuses other than the title's own.
const (
	StatusTimeout     = 124
	StatusCannotStart = 125
	StatusStopped     = 126
)

// Config is what a process needs from its runner. Every field may be left out.
type Config struct {
	// Log returns a library's logger.
	Log func(library string) zerolog.Logger
	// Options sets the fields of the struct at into that the profile gives for a library.
	Options func(library string, into any) error
	// Trace selects the imports whose calls are logged. The others pay nothing for it.
	Trace func(framework.Symbol) bool
	// Count makes Calls cover every export, at the cost of taking native ones through Go.
	Count bool
}

// Outcome is how a run ended.
type Outcome struct {
	Status int
	// Cause is nil if the title ended by itself. It is a *Stop if a guest thread ended the run.
	Cause error
}

// Process is one run of a guest. An OS process holds one at a time.
type Process struct {
	// Set these, if at all, before the first thread is created.
	TLS        TLS
	Symbolizer Symbolizer
	// OnTrap may deal with a processor trap and report true, to let the thread go on from the snapshot.
	OnTrap func(*framework.Thread, *Snapshot) bool

	config  Config
	space   *memory.Space
	slots   slots
	modules modules
	threads threads

	endOnce sync.Once
	ending  atomic.Bool
	outcome Outcome
	done    chan struct{}
}

// Snapshot is the whole state of a thread that has trapped.
type Snapshot = gate.Snapshot

// CheckHost says what, if anything, keeps this machine from running guest code.
func CheckHost() error { return gate.CheckHost() }

// New returns a process with an empty address space. It offers the services Clock, Threads and *memory.Space.
func New(config Config) (*Process, error) {
	if err := gate.Install(); err != nil {
		return nil, err
	}
	space, err := memory.New()
	if err != nil {
		return nil, err
	}
	if config.Log == nil {
		config.Log = func(string) zerolog.Logger { return zerolog.Nop() }
	}
	p := &Process{config: config, space: space, done: make(chan struct{})}
	p.modules.instances, p.modules.services = map[*framework.Part]*instance{}, map[reflect.Type]any{}
	p.threads = threads{process: p, live: map[*framework.Thread]*thread{}, reserved: uint64(gate.ContextSize)}
	if err := p.slots.init(space); err != nil {
		return nil, errors.Join(err, space.Close())
	}
	Provide(p, space)
	Provide[framework.Threads](p, &p.threads)
	Provide[framework.Clock](p, clock{time.Now()})
	return p, nil
}

// Space returns the guest's address space.
func (p *Process) Space() *memory.Space { return p.space }

// Threads returns the service that creates threads.
func (p *Process) Threads() framework.Threads { return &p.threads }

// Run starts the main thread and waits, as Wait does, for the end of the run.
func (p *Process) Run(spec framework.ThreadSpec, main func(*framework.Thread)) Outcome {
	if t, err := p.threads.New(spec); err != nil {
		p.End(Outcome{StatusCannotStart, err})
	} else {
		p.threads.Start(t, main)
	}
	return p.Wait()
}

// End ends the run from any goroutine. The first outcome stands.
func (p *Process) End(outcome Outcome) {
	p.endOnce.Do(func() {
		p.outcome = outcome
		// The threads are told first: a handler that gives up at Done must not return to the title, which might save.
		p.ending.Store(true)
		for _, t := range p.threads.snapshot() {
			t.nudge()
		}
		close(p.done)
	})
}

// Done is closed when the run ends.
func (p *Process) Done() <-chan struct{} { return p.done }

func (p *Process) ended() bool { return p.ending.Load() }

// Wait waits for the end of the run, halts the guest's threads and closes the modules. A module
// that fails to close, and so may have lost output, turns a normal exit into a stop.
func (p *Process) Wait() Outcome {
	<-p.done
	p.threads.halt()
	if err := p.closeModules(); err != nil {
		if p.outcome.Cause == nil {
			p.outcome.Status = StatusStopped
		}
		p.outcome.Cause = errors.Join(p.outcome.Cause, err)
	}
	return p.outcome
}

// Close frees the address space for another process, after Wait. A program that is about to exit need not call it.
func (p *Process) Close() error {
	if len(p.threads.snapshot()) > 0 {
		return errors.New("a guest thread is blocked outside Park, so guest memory stays mapped")
	}
	return p.space.Close()
}

type clock struct{ start time.Time }

func (clock) Now() time.Time          { return time.Now() }
func (c clock) Uptime() time.Duration { return time.Since(c.start) }
