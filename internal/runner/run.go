package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/frontend"
	"github.com/caliban-hle/caliban/loader/link"
)

// Options are the arguments of `caliban run`.
type Options struct {
	Title  string
	Args   []string
	Layers Layers

	Headless   bool
	Frames     uint64
	Screenshot string
	AudioOut   string
	Input      string

	Timeout time.Duration
	Trace   []string
	Report  string
}

// A run holds whatever has been set up so far, since a report is written however far that got.
type run struct {
	Options
	plan     *Plan
	process  *process.Process
	frontend *frontend.Frontend
	closed   atomic.Bool // the front end ended the run
}

// Run runs a title to its end and returns the exit status. If the title cannot start, it returns why; it prints any other ending.
func Run(o Options) (int, error) {
	// Find out now, not after an hour's play, that the report cannot be written.
	if o.Report != "" {
		if err := os.WriteFile(o.Report, nil, 0o666); err != nil {
			return process.StatusCannotStart, fmt.Errorf("--report: %w", err)
		}
	}
	r, began := &run{Options: o}, time.Now()
	defer r.close()
	end := r.describe(r.execute())

	var unwritten error
	if o.Report != "" {
		data, err := json.MarshalIndent(r.report(end, time.Since(began)), "", "  ")
		if err = cmp.Or(err, os.WriteFile(o.Report, append(data, '\n'), 0o666)); err != nil {
			unwritten = fmt.Errorf("--report: %w", err)
		}
	}
	if end.Kind == EndCannotStart {
		return end.Status, errors.Join(errors.New(end.Reason), unwritten)
	}
	if end.Reason != "" {
		r.plan.logs.explain(end.Reason, end.Details)
	}
	if unwritten != nil {
		r.plan.logs.explain(unwritten.Error(), nil)
		return process.StatusStopped, nil
	}
	return end.Status, nil
}

func (r *run) close() {
	if r.plan != nil {
		r.plan.Close()
	}
}

func (r *run) execute() process.Outcome {
	if err := r.prepare(); err != nil {
		return process.Outcome{Status: process.StatusCannotStart, Cause: err}
	}
	r.watch()
	outcome := r.start()
	if err := r.frontend.Close(); err != nil {
		if outcome.Cause == nil {
			outcome.Status = process.StatusStopped
		}
		outcome.Cause = errors.Join(outcome.Cause, err)
	}
	return outcome
}

// start links the title and runs it. The modules are closed by the time it returns, even if linking fails.
func (r *run) start() process.Outcome {
	b := &binder{plan: r.plan, process: r.process, standIns: map[framework.Symbol]framework.Addr{}}
	linker, err := link.New(r.process, link.Config{
		Title: r.plan.Title, Args: r.argv(), Log: r.plan.logs.own, Skip: r.plan.skips, Offer: r.plan.offer, Resolve: b.target,
		Patches: r.plan.patches(), LowerAMD: r.plan.Profile.CPU.LowerAMD, CacheDir: r.cacheDir(),
	})
	if err != nil {
		r.process.End(process.Outcome{Status: process.StatusCannotStart, Cause: err})
		return r.process.Wait()
	}
	defer linker.Close()
	return linker.Run()
}

func (r *run) cacheDir() string { return filepath.Join(cacheDir(), folderName(r.plan.Title)) }

func (r *run) argv() []string { return append([]string{"/app0/eboot.bin"}, r.Args...) }

func (r *run) prepare() (err error) {
	if r.plan, err = NewPlan(r.Title, r.Layers); err != nil {
		return err
	}
	plan, title := r.plan, r.plan.Title
	trace, err := plan.tracer(r.Trace)
	if err != nil {
		return err
	}
	r.process, err = process.New(process.Config{
		Log: plan.logs.of, Trace: trace, Count: r.Report != "",
		Options: func(library string, into any) error { return plan.Profile.Options(library).Decode(into) },
	})
	if err != nil {
		return err
	}
	r.frontend, err = frontend.New(frontend.Options{
		Title: cmp.Or(title.Param.Name, filepath.Base(title.Dir)), Headless: r.Headless, Frames: r.Frames,
		Screenshot: r.Screenshot, AudioOut: r.AudioOut, Script: r.Input, Log: plan.logs.own,
		Stop: func() {
			r.closed.Store(true)
			r.process.End(process.Outcome{})
		},
	})
	if err != nil {
		return err
	}
	process.Provide(r.process, framework.Title{
		ID: title.Param.TitleID, Name: title.Param.Name, Version: title.Param.ContentVersion,
		Args: r.argv(), Dir: title.Dir,
		DataDir: filepath.Join(dataDir(), folderName(title)), CacheDir: r.cacheDir(),
	})
	process.Provide(r.process, framework.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	process.Provide(r.process, vulkan.Options{Name: plan.Profile.GPU.Name})
	r.frontend.Serve(r.process)
	return nil
}
