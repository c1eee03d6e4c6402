package runner

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/internal/frontend"
)

// Report is what --report writes: everything that a bug report needs.
type Report struct {
	Version   string          `json:"version"`
	Go        string          `json:"go"`
	Host      Host            `json:"host"`
	Title     TitleInfo       `json:"title"`
	Profile   []Setting       `json:"profile"`
	End       End             `json:"end"`
	Seconds   float64         `json:"seconds"`
	Flips     uint64          `json:"flips"`
	Pacing    frontend.Pacing `json:"pacing"`
	Collector Collector       `json:"collector"`
	Calls     []Call          `json:"calls"`
	Stubs     []Call          `json:"stubs"`
	Missing   []ImportInfo    `json:"missing"`
}

// Collector says how much Go's garbage collector has stopped the title.
type Collector struct {
	Collections    int64   `json:"collections"`
	LongestPauseMS float64 `json:"longest_pause_ms"`
}

func collector() Collector {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	return Collector{stats.NumGC, slices.Max(append(stats.Pause, 0)).Seconds() * 1e3}
}

// Host describes the machine.
type Host struct {
	OS     string `json:"os"`
	Kernel string `json:"kernel"`
	CPU    string `json:"cpu"`
	Cores  int    `json:"cores"`
}

// Setting is one value of the merged profile.
type Setting struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Origin string `json:"origin"`
}

// Ending is a way in which a run ends.
type Ending string

// The endings.
const (
	EndExit        Ending = "exit"        // the title ended by itself
	EndClosed      Ending = "closed"      // --frames was reached, or the window was closed
	EndInterrupted Ending = "interrupted" // by Ctrl-C or SIGTERM
	EndTimeout     Ending = "timeout"
	EndCannotStart Ending = "cannot start"
	EndStopped     Ending = "stopped" // at something that Caliban lacks
	EndCrashed     Ending = "crashed"
)

// End is how a run ended.
type End struct {
	Status int    `json:"status"`
	Kind   Ending `json:"kind"`
	Reason string `json:"reason,omitempty"`
	// Details are the lines that follow the reason on standard error: registers, backtrace, waiting threads and advice.
	Details []string `json:"details,omitempty"`
	// Remedy is the argument for --set that gets past a stop.
	Remedy string `json:"remedy,omitempty"`
}

// Call says how often an export was called.
type Call struct {
	Library string          `json:"library"`
	Name    string          `json:"name"`
	NID     nid.NID         `json:"nid"`
	Support framework.Level `json:"support,omitempty"`
	Note    string          `json:"note,omitempty"`
	Count   uint64          `json:"count"`
}

// Version returns the module version that the go command stamped into the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Settings returns a profile's values in the form that JSON output has.
func Settings(p *profile.Profile) []Setting {
	var settings []Setting
	for _, s := range p.Settings() {
		settings = append(settings, Setting{s.Key.String(), s.Value, s.Origin.Name})
	}
	return settings
}

func (r *run) report(end End, elapsed time.Duration) Report {
	report := Report{
		Version: Version(), Go: runtime.Version(), Host: ThisHost(), End: end, Seconds: elapsed.Seconds(),
		Calls: []Call{}, Stubs: []Call{}, Missing: []ImportInfo{},
	}
	if r.plan != nil {
		report.Title, report.Profile = titleInfo(r.plan.Title), Settings(r.plan.Profile)
		report.Missing = append(report.Missing, r.plan.Missing()...)
	}
	if r.frontend != nil {
		report.Flips, report.Pacing, report.Collector = r.frontend.Flips(), r.frontend.Pacing(), collector()
	}
	if r.process == nil {
		return report
	}
	calls := r.process.Calls()
	slices.SortStableFunc(calls, func(a, b process.CallCount) int { return cmp.Compare(b.Calls, a.Calls) })
	for _, c := range calls {
		call := Call{c.Symbol.Library, c.Symbol.Name, c.Symbol.NID, c.Support.Level, c.Support.Note, c.Calls}
		report.Calls = append(report.Calls, call)
		if call.Support == framework.LevelStub {
			report.Stubs = append(report.Stubs, call)
		}
	}
	return report
}

// describe turns a process's outcome into the text and the kind of its ending.
func (r *run) describe(outcome process.Outcome) End {
	end := End{Status: outcome.Status, Kind: EndStopped}
	if outcome.Cause == nil {
		end.Kind = EndExit
		if r.closed.Load() {
			end.Kind = EndClosed
		}
		return end
	}
	text := outcome.Cause.Error()
	stop, inThread := errors.AsType[*process.Stop](outcome.Cause)
	if inThread {
		// Errors from closing modules may be joined to the stop.
		if text = strings.Replace(text, stop.Error(), strings.TrimSpace(stop.Report()), 1); stop.Crash {
			end.Kind = EndCrashed
		}
	}
	if cut, ok := errors.AsType[*cutShort](outcome.Cause); ok {
		end.Kind = cut.kind
	}
	if outcome.Status == process.StatusCannotStart {
		end.Kind, text = EndCannotStart, Printable(text)
	}
	lines := strings.Split(text, "\n")
	end.Reason, end.Details = lines[0], lines[1:]
	if outcome.Status != process.StatusStopped {
		return end
	}
	if setting := r.plan.remedy(outcome.Cause); setting != nil {
		end.Remedy = setting.String()
	}
	if inThread || end.Remedy != "" {
		end.Details = append(end.Details, r.plan.advice(outcome.Cause, r.process.Calls())...)
	}
	return end
}

// ThisHost describes the machine. What cannot be found out stays empty.
func ThisHost() Host {
	return Host{OS: runtime.GOOS + "/" + runtime.GOARCH, Kernel: kernelRelease(), CPU: cpuModel(), Cores: runtime.NumCPU()}
}
