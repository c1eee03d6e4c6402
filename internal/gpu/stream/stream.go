// Package stream records the device's work in numbered batches, submits them, and says when they finish.
package stream

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/host/vulkan"
)

// Serial numbers a batch. The first is 1, so work "in batch 0" has always finished.
type Serial uint64

// inFlight is how many batches may be unfinished before recording waits.
const inFlight = 8

// batch is the work of one submission.
type batch struct {
	serial         Serial
	prologue, main *vulkan.Commands
	hasPrologue    bool
	hasWork        bool
	staging        staging
	after, fences  []func(error)
	garbage        []Destroyer
	err            error
}

// Destroyer is a Vulkan object.
type Destroyer interface{ Destroy() }

// Stream is one queue's work. One goroutine at a time may use it, except for Finished.
//
// Every batch ends with a barrier, so it sees all that earlier ones wrote, as does the host once
// it has finished. The first failure, such as a lost device, stays: Submit and Wait return it.
type Stream struct {
	// BeforeFence, if set, may add to a batch with a fence that is about to be submitted. It must not submit.
	BeforeFence func() error
	// BeforeSubmit is the same for every batch, and comes after that.
	BeforeSubmit func() error

	device    *vulkan.Device
	current   *batch
	serial    Serial // current's, which draws ask for often
	all       []*batch
	gathered  gathered
	rendering bool
	barrier   bool // one is owed before the next command
	epoch     uint64

	running, idle chan *batch
	finished      atomic.Uint64
	err           atomic.Pointer[error]

	mu       sync.Mutex
	progress sync.Cond
}

// New returns a stream that is recording batch 1.
func New(device *vulkan.Device) (*Stream, error) {
	s := &Stream{device: device, running: make(chan *batch, inFlight), idle: make(chan *batch, inFlight)}
	s.progress.L = &s.mu
	if err := s.begin(1); err != nil {
		s.destroy()
		return nil, err
	}
	go s.retire()
	return s, nil
}

// Serial returns the batch that is being recorded.
func (s *Stream) Serial() Serial { return s.serial }

// Finished returns the last batch that has finished and whose After functions have returned.
func (s *Stream) Finished() Serial { return Serial(s.finished.Load()) }

// Outside ends any render pass and returns the commands to record into. The caller may bind
// anything, and puts its own barriers around what it records.
func (s *Stream) Outside() *vulkan.Commands {
	b := s.current
	if s.rendering {
		b.main.EndRendering()
	}
	if s.barrier {
		b.main.Barrier()
	}
	s.rendering, s.barrier, b.hasWork = false, false, true
	s.epoch++
	return b.main
}

// Prologue returns commands that run before the whole of the current batch, with a barrier after
// them. Uploading there to what the batch has not used yet leaves the render pass open.
func (s *Stream) Prologue() (*vulkan.Commands, error) {
	b := s.current
	if !b.hasPrologue {
		if err := b.prologue.Begin(); err != nil {
			return nil, err
		}
		b.hasPrologue, b.hasWork = true, true
	}
	return b.prologue, nil
}

// Barrier makes later commands see what earlier ones wrote. Several in a row cost one.
func (s *Stream) Barrier() {
	if s.current.hasWork {
		s.barrier = true
		s.epoch++
	}
}

// EnterPass notes that a render pass has begun on the commands that Outside returned.
func (s *Stream) EnterPass() { s.rendering = true }

// Epoch changes whenever the render pass ends, or has to.
func (s *Stream) Epoch() uint64 { return s.epoch }

// After calls f once the current batch has finished, with the batch's error. Such functions run in
// order on the stream's own goroutine, and must not wait for the goroutine that records.
func (s *Stream) After(f func(error)) { s.current.after = append(s.current.after, f) }

// Fence is After for a function that runs behind all the batch's After functions.
func (s *Stream) Fence(f func(error)) { s.current.fences = append(s.current.fences, f) }

// Discard destroys an object once the work so far has finished.
func (s *Stream) Discard(object Destroyer) { s.current.garbage = append(s.current.garbage, object) }

// Submit starts the current batch, unless it is empty, and begins the next.
func (s *Stream) Submit() error {
	if b := s.current; !b.hasWork && len(b.after)+len(b.fences)+len(b.garbage) == 0 {
		return s.Err()
	}
	return s.SubmitWith(s.device.Submit)
}

// SubmitWith is Submit for a batch that the caller queues itself, with semaphores of its own.
func (s *Stream) SubmitWith(submit func(*vulkan.Commands) error) error {
	b := s.current
	b.err = s.Err()
	if b.err == nil && len(b.fences) > 0 && s.BeforeFence != nil {
		b.err = s.BeforeFence()
	}
	if b.err == nil && s.BeforeSubmit != nil {
		b.err = s.BeforeSubmit()
	}
	s.gathered.flush()
	b.after = append(b.after, b.fences...)
	clear(b.fences)
	b.fences = b.fences[:0]
	if b.err == nil && b.hasPrologue {
		b.prologue.Barrier()
		b.err = s.device.Submit(b.prologue)
	}
	if b.err == nil {
		s.Barrier()
		b.err = submit(s.Outside())
	}
	if b.err != nil {
		// The batch stays current, so that stray recording has somewhere to go.
		s.fail(b.err)
		s.running <- &batch{serial: b.serial, after: b.after, err: b.err}
		b.after = nil
		return s.Err()
	}
	s.running <- b
	s.fail(s.begin(b.serial + 1))
	return s.Err()
}

// Wait returns once a batch has finished. It submits the batch if that is the current one.
func (s *Stream) Wait(serial Serial) error {
	if serial >= s.current.serial {
		if err := s.Submit(); err != nil {
			return err
		}
		serial = s.current.serial - 1
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.Finished() < serial {
		s.progress.Wait()
	}
	return s.Err()
}

func (s *Stream) begin(serial Serial) error {
	var b *batch
	if len(s.idle) > 0 || len(s.all) == inFlight {
		b = <-s.idle
	} else {
		b = new(batch)
		s.all = append(s.all, b)
		var errs [2]error
		b.prologue, errs[0] = s.device.NewCommands()
		b.main, errs[1] = s.device.NewCommands()
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
	}
	b.serial, b.hasPrologue, b.hasWork = serial, false, false
	b.staging.reset()
	s.current, s.serial = b, serial
	return b.main.Begin()
}

func (s *Stream) retire() {
	defer close(s.idle)
	for b := range s.running {
		if b.err == nil {
			s.fail(b.main.Wait(vulkan.Forever))
		}
		if b.err == nil && b.hasPrologue { // it has finished, and this counts its time
			s.fail(b.prologue.Wait(vulkan.Forever))
		}
		for _, f := range b.after {
			f(s.Err())
		}
		b.collect()
		s.mu.Lock()
		s.finished.Store(uint64(b.serial))
		s.progress.Broadcast()
		s.mu.Unlock()
		if b.main != nil {
			s.idle <- b
		}
	}
}

func (b *batch) collect() {
	for _, object := range b.garbage {
		object.Destroy()
	}
	clear(b.after)
	clear(b.garbage)
	b.after, b.garbage = b.after[:0], b.garbage[:0]
}

func (s *Stream) fail(err error) {
	if errors.Is(err, vulkan.ErrDeviceLost) {
		err = fmt.Errorf("the GPU %q stopped responding, or its driver reset it: %w", s.device.Name, err)
	}
	if err != nil {
		s.err.CompareAndSwap(nil, new(err))
	}
}

// Err returns the stream's failure, after which nothing should be recorded.
func (s *Stream) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Close finishes the work so far and frees the stream.
func (s *Stream) Close() error {
	err := s.Submit()
	close(s.running)
	for open := true; open; {
		_, open = <-s.idle
	}
	if err == nil {
		err = s.Err()
	}
	s.destroy()
	return err
}

func (s *Stream) destroy() {
	_ = s.device.WaitIdle() // a lost device has been reported, and is idle
	for _, b := range s.all {
		b.collect()
		b.staging.destroy()
		for _, c := range []*vulkan.Commands{b.prologue, b.main} {
			if c != nil {
				c.Destroy()
			}
		}
	}
}
