// Package replay puts a capture, the renderer and the frontend together.
package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/frontend"
	"github.com/caliban-hle/caliban/internal/gpu/capture"
	"github.com/caliban-hle/caliban/internal/gpu/render"
	"github.com/caliban-hle/caliban/modules/videoout"
)

// Options are the command's.
type Options struct {
	File, Screenshot, GPU        string
	OnlyList, Headless, Validate bool
	Frames                       uint64
	List, Log                    io.Writer
}

// errEnough ends a replay early, as the user asked.
var errEnough = errors.New("enough frames")

// Run plays a capture.
func Run(o Options) error {
	if o.OnlyList && o.Screenshot != "" {
		return errors.New("--list renders nothing, so it cannot go with --screenshot")
	}
	file, err := os.Open(o.File)
	if err != nil {
		return err
	}
	defer file.Close()
	log := zerolog.New(zerolog.ConsoleWriter{Out: o.Log, NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}).Level(zerolog.WarnLevel)
	list := bufio.NewWriter(o.List)
	play := func(r capture.Replay) error {
		r.List = list
		switch err := r.Play(file); {
		case errors.Is(err, capture.ErrCutShort):
			log.Warn().Msg("the capture is cut short, so its last frame is missing")
		case err != nil && !errors.Is(err, errEnough):
			return fmt.Errorf("%s: %w", o.File, err)
		}
		return nil
	}
	if o.OnlyList {
		err = play(capture.Replay{Flip: func(*framework.ScanBuffer) error {
			if o.Frames--; o.Frames == 0 {
				return errEnough
			}
			return nil
		}})
	} else {
		err = show(o, log, play)
	}
	return errors.Join(err, list.Flush())
}

// show plays on Vulkan, and in a window at the console's rate.
func show(o Options, log zerolog.Logger, play func(capture.Replay) error) (err error) {
	const refresh = time.Second / 60
	var end atomic.Pointer[error]
	stop := func(reason error) { end.CompareAndSwap(nil, &reason) }
	space, err := memory.New()
	if err != nil {
		return err
	}
	defer space.Close()
	outside, err := frontend.New(frontend.Options{
		Title: "Replay", Headless: o.Headless, Frames: o.Frames, Screenshot: o.Screenshot, Log: log, Stop: func() { stop(errEnough) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, outside.Close()) }()
	display := outside.Display()
	window, err := display.ClaimWindow()
	if err != nil {
		return err
	}
	renderer, err := render.New(render.Config{
		Memory: space, Vulkan: vulkan.Options{Name: o.GPU, Validate: o.Validate}, ValidateShaders: o.Validate, Window: window, Fail: stop, Log: log,
	})
	if err != nil {
		return err
	}
	defer func() {
		display.Release()
		err = errors.Join(err, renderer.Close())
	}()
	clock := time.NewTicker(refresh)
	defer clock.Stop()
	return play(capture.Replay{Backend: renderer, Memory: space, Flip: func(buffer *framework.ScanBuffer) error {
		if buffer != nil {
			if err := videoout.Describe(space, buffer); err != nil {
				return err
			}
		}
		display.Flip(renderer.Scan(buffer))
		for waiting := window != nil; waiting && end.Load() == nil; waiting = display.Paused() {
			<-clock.C
		}
		if reason := end.Load(); reason != nil {
			return *reason
		}
		return nil
	}})
}
