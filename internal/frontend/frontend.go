// Package frontend gives modules their display, input and sound, over the host's devices or
// headless, and records them: screenshots, a WAV file, and scripted input.
package frontend

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/host"
)

// Options are the parts of the command line that concern the frontend.
type Options struct {
	Title      string // for the window
	Headless   bool   // use no window, controller or sound device
	Frames     uint64 // stop after this many flips; 0 for no limit
	Screenshot string // PNG file for the last flipped frame
	AudioOut   string // WAV file for the mix
	Script     string // input script
	Log        zerolog.Logger
	// Stop ends the run with status 0. It is called at most once and must not block.
	Stop func()
}

// Frontend is the outside world of one run.
type Frontend struct {
	options Options
	stop    func()
	paused  atomic.Bool

	display  display
	input    input
	mouse    mouse
	mixer    *mixer
	prompter prompter
	pacer    pacer

	mu       sync.Mutex
	system   *host.System // started on first use
	headless bool
}

// New checks the options and reads the script. It opens no device.
func New(options Options) (*Frontend, error) {
	f := &Frontend{options: options, stop: sync.OnceFunc(options.Stop), headless: options.Headless}
	f.display.frontend, f.input.frontend, f.prompter.display = f, f, &f.display

	var script []change
	if options.Script != "" {
		var err error
		if script, err = loadScript(options.Script); err != nil {
			return nil, err
		}
	}
	f.input.start(script)

	if options.Screenshot != "" {
		if err := checkWritable(options.Screenshot); err != nil {
			return nil, fmt.Errorf("screenshot: %w", err)
		}
	}
	var recording *wavFile
	if options.AudioOut != "" {
		var err error
		if recording, err = createWAV(options.AudioOut); err != nil {
			return nil, fmt.Errorf("audio recording: %w", err)
		}
	}
	f.mixer = newMixer(recording, f.openSpeaker, &f.paused)
	f.mixer.ranDry = f.pacer.audioGap
	return f, nil
}

// checkWritable finds out before the run, rather than after it, that a file cannot be written.
// It leaves the path as it was.
func checkWritable(path string) error {
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || missing == nil {
		return err
	}
	return os.Remove(path)
}

// Serve offers all the services to a process's modules.
func (f *Frontend) Serve(p *process.Process) {
	process.Provide(p, f.Input())
	process.Provide(p, f.Mouse())
	process.Provide(p, f.Display())
	process.Provide(p, f.Sound())
	process.Provide(p, f.Prompter())
}

// Input returns the service for controllers and the keyboard.
func (f *Frontend) Input() framework.Input { return &f.input }

// Display returns the service for flipped frames.
func (f *Frontend) Display() framework.Display { return &f.display }

// Sound returns the mixing service.
func (f *Frontend) Sound() framework.Sound { return f.mixer }

// Prompter returns the service for text entry.
func (f *Frontend) Prompter() framework.Prompter { return &f.prompter }

// Flips returns how many flips there have been.
func (f *Frontend) Flips() uint64 { return f.display.flips.Load() }

// Close writes the screenshot, finishes the recording and closes the devices. Call it once,
// however the run ends.
func (f *Frontend) Close() error {
	system := f.goHeadless()
	err := errors.Join(f.mixer.close(), f.display.close())
	if system != nil {
		system.Close()
	}
	f.display.saving.Wait()
	return err
}

// devices returns the host's devices, or nil in a headless run.
func (f *Frontend) devices() *host.System {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.headless {
		return nil
	}
	if f.system == nil {
		f.system = host.Start()
	}
	return f.system
}

// goHeadless stops further devices from being opened, and returns those in use, if any.
func (f *Frontend) goHeadless() *host.System {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.headless = true
	return f.system
}

func (f *Frontend) openSpeaker(lost sink) sink {
	if lost != nil {
		f.options.Log.Warn().Msg("the sound device has gone; going on without sound")
	} else if system := f.devices(); system != nil {
		speaker, err := system.OpenSpeaker(framework.SampleRate)
		if err == nil {
			return &deviceSink{speaker: speaker}
		}
		f.options.Log.Warn().Err(err).Msg("going on without sound")
	}
	return new(clockSink)
}
