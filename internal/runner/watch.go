package runner

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/caliban-hle/caliban/framework/process"
)

const (
	// signalStatus plus a signal's number is the status that a shell reports for it.
	signalStatus = 128
	// stuckLooks is how many looks, a second apart, must find the same endless waits before the log says so.
	stuckLooks = 5
)

// cutShort is the cause of a run that was ended from outside.
type cutShort struct {
	kind   Ending
	reason string
	waits  []string
}

func (c *cutShort) Error() string {
	return strings.Join(append([]string{c.reason}, c.waits...), "\n  ")
}

// waits says what each thread is doing, and what the modules' own work waits for.
func (r *run) waits(threads []process.ThreadState) []string {
	var lines []string
	for _, thread := range threads {
		lines = append(lines, thread.String())
	}
	return append(lines, r.process.ModuleWaits()...)
}

// watch ends the run at the timeout or on a signal, and says when the title looks stuck.
func (r *run) watch() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var timeout <-chan time.Time
	if r.Timeout > 0 {
		timeout = time.After(r.Timeout)
	}
	go func() {
		defer signal.Stop(signals) // so that a second Ctrl-C ends even a shutdown that hangs
		var stuck stuckWatch
		for looks := time.Tick(time.Second); ; {
			select {
			case <-looks:
				r.look(&stuck)
			case <-timeout:
				cause := &cutShort{EndTimeout, fmt.Sprintf("timed out after %v", r.Timeout), r.waits(r.process.LocateThreads())}
				r.process.End(process.Outcome{Status: process.StatusTimeout, Cause: cause})
			case s := <-signals:
				cause := &cutShort{kind: EndInterrupted, reason: fmt.Sprintf("ended by a signal (%v)", s)}
				r.process.End(process.Outcome{Status: signalStatus + int(s.(syscall.Signal)), Cause: cause})
			case <-r.process.Done():
				return
			}
		}
	}()
}

type stuckWatch struct {
	threads []process.ThreadState
	flips   uint64
	looks   int
}

// look only warns: a wait without a deadline may still end, by input or by the GPU.
func (r *run) look(w *stuckWatch) {
	threads, flips := r.process.ThreadStates(), r.frontend.Flips()
	live := slices.ContainsFunc(threads, func(t process.ThreadState) bool { return !t.Forever })
	if live || r.frontend.Display().Paused() || flips != w.flips || !slices.Equal(threads, w.threads) {
		*w = stuckWatch{threads: threads, flips: flips}
		return
	}
	if w.looks++; w.looks == stuckLooks {
		for _, line := range r.waits(threads) {
			r.plan.logs.own.Warn().Msgf("every thread has been blocked for %d s: %s", stuckLooks, line)
		}
	}
}
