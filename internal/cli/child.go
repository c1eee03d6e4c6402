package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/caliban-hle/caliban/internal/runner"
)

const (
	// childTimeout is the default --timeout of the commands that run titles unattended.
	childTimeout = 30 * time.Second
	// childGrace is how long after its own timeout a child is killed.
	childGrace = 30 * time.Second
)

// childRun is what a headless run in a process of its own left behind.
type childRun struct {
	report     runner.Report
	screenshot []byte // a PNG, or nil if nothing was flipped
}

// runChild runs a title with an empty folder for saves, so that no run affects the next or the user's own.
func runChild(o runner.Options, stdout io.Writer) (run childRun, err error) {
	self, err := os.Executable()
	if err != nil {
		return run, err
	}
	dir, err := os.MkdirTemp("", "caliban-")
	if err != nil {
		return run, err
	}
	defer os.RemoveAll(dir)
	title, err := filepath.Abs(o.Title) // so that it cannot be taken for a flag
	if err != nil {
		return run, err
	}
	report, screenshot := filepath.Join(dir, "report.json"), filepath.Join(dir, "screenshot.png")
	args := []string{
		"run", title, "--headless", "--report", report, "--screenshot", screenshot,
		"--timeout", o.Timeout.String(), "--frames", fmt.Sprint(o.Frames), "--input", o.Input,
	}
	for _, file := range o.Layers.Files {
		args = append(args, "--profile", file)
	}
	for _, set := range o.Layers.Sets {
		args = append(args, "--set", set)
	}

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := interrupted, func() {}
	if o.Timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, o.Timeout+childGrace)
	}
	defer cancel()
	var stderr lastLine
	cmd := exec.CommandContext(ctx, self, append(append(args, "--"), o.Args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "XDG_DATA_HOME="+dir), stdout, &stderr, time.Second
	err = cmd.Run()
	switch {
	case interrupted.Err() != nil:
		return run, errors.New("interrupted")
	case cmd.ProcessState == nil:
		return run, err
	}
	if data, err := os.ReadFile(report); err != nil || json.Unmarshal(data, &run.report) != nil {
		reason := fmt.Sprintf("Caliban ended without a report (%v): %s", cmd.ProcessState, stderr)
		run.report.End = runner.End{Status: cmd.ProcessState.ExitCode(), Kind: runner.EndCrashed, Reason: strings.TrimSpace(reason)}
	}
	if run.screenshot, err = os.ReadFile(screenshot); errors.Is(err, fs.ErrNotExist) {
		return run, nil
	}
	return run, err
}

// lastLine is a writer that keeps only the last line of the latest write.
type lastLine string

func (l *lastLine) Write(p []byte) (int, error) {
	text := bytes.TrimSpace(p)
	*l = lastLine(text[bytes.LastIndexByte(text, '\n')+1:])
	return len(p), nil
}
