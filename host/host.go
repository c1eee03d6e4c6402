// Package host gives the rest of Caliban a window, controllers and a speaker, through SDL.
//
// Each SDL subsystem starts on first use, so a title that shows nothing never touches the display.
package host

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/veandco/go-sdl2/sdl"
)

// pollInterval matches the 250 Hz at which a wired controller reports.
const pollInterval = 4 * time.Millisecond

// ErrClosed is returned by calls that are made after System.Close.
var ErrClosed = errors.New("the host's devices are closed")

// System owns SDL and the one OS thread that calls it. A process has one at a time.
type System struct {
	calls  chan func()
	redraw chan struct{}
	done   chan struct{}

	// Used only on SDL's thread.
	window      *Window
	controllers *Controllers
	closing     bool
}

// This keeps the main goroutine on the process's first thread, for OnMainThread.
func init() { runtime.LockOSThread() }

// mainThread takes systems to run while OnMainThread waits.
var mainThread atomic.Pointer[chan *System]

// OnMainThread runs a program beside the main goroutine, which must be the caller. That leaves the
// process's first thread to SDL, which promises windows and rendering on no other.
func OnMainThread(program func()) {
	systems, finished := make(chan *System), make(chan struct{})
	mainThread.Store(&systems)
	defer mainThread.Store(nil)
	go func() {
		program()
		close(finished)
	}()
	for {
		select {
		case s := <-systems:
			s.run(finished)
		case <-finished:
			return
		}
	}
}

// Start starts SDL's thread, which is the main one within OnMainThread. It opens no device.
func Start() *System {
	s := &System{calls: make(chan func()), redraw: make(chan struct{}, 1), done: make(chan struct{})}
	if systems := mainThread.Load(); systems != nil {
		*systems <- s
	} else {
		go s.run(nil)
	}
	return s
}

// Close closes every device. Stop using the Speaker first.
func (s *System) Close() {
	_ = s.do(func() error { s.closing = true; return nil }) // closing twice is harmless
	<-s.done
}

func (s *System) run(quit <-chan struct{}) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(s.done)

	// Signals belong to the gate and to the Go runtime.
	sdl.SetHintWithPriority(sdl.HINT_NO_SIGNAL_HANDLERS, "1", sdl.HINT_OVERRIDE)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for !s.closing {
		var tick <-chan time.Time
		if s.window != nil || s.controllers != nil {
			tick = poll.C
		}
		select {
		case call := <-s.calls:
			call()
		case <-s.redraw:
			s.window.draw()
		case <-quit:
			s.closing = true
		case <-tick:
			s.poll()
		}
	}
	if s.controllers != nil {
		s.controllers.freeTriggers()
	}
	if s.window != nil {
		s.window.destroy()
	}
	sdl.Quit()
}

// do runs f on SDL's thread and waits for it.
func (s *System) do(f func() error) error {
	result := make(chan error, 1)
	select {
	case s.calls <- func() { result <- f() }:
		return <-result
	case <-s.done:
		return ErrClosed
	}
}

func (s *System) poll() {
	for event := sdl.PollEvent(); event != nil; event = sdl.PollEvent() {
		if _, plugged := event.(*sdl.ControllerDeviceEvent); plugged && s.controllers != nil {
			s.controllers.rescan()
		} else if s.window != nil {
			s.window.handle(event)
		}
	}
	if s.controllers != nil {
		s.controllers.update()
	}
}
