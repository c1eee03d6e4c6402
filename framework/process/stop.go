package process

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// ErrBug is the reason for a stop at a handler that panicked.
var ErrBug = errors.New("a bug in Caliban")

// Stop is why a guest thread ended the run.
type Stop struct {
	Reason error
	// Crash is set if the title went wrong, and not if it only reached something that Caliban lacks.
	Crash  bool
	Thread string
	// Export is the import that the thread was in, if any.
	Export framework.Symbol
	// At is the faulting instruction, or the caller of Export, as module+offset.
	At        string
	Registers framework.Registers
	Backtrace []string
	// Calls are the thread's last calls that reached Go, oldest first.
	Calls []string
}

func (s *Stop) Unwrap() error { return s.Reason }

// Error returns the first line of the report.
func (s *Stop) Error() string {
	verb := "stopped"
	if s.Crash {
		verb = "crashed"
	}
	if s.Export.Library == "" {
		return fmt.Sprintf("thread %s %s at %s: %v", s.Thread, verb, s.At, s.Reason)
	}
	return fmt.Sprintf("thread %s %s in %v, called from %s: %v", s.Thread, verb, s.Export, s.At, s.Reason)
}

// Report returns Error, then a crash's registers, the backtrace and the last calls.
func (s *Stop) Report() string {
	var out strings.Builder
	out.WriteString(s.Error() + "\n")
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	if r := s.Registers; s.Crash {
		section("registers", []string{
			fmt.Sprintf("rax %016x  rbx %016x  rcx %016x  rdx %016x", r.AX, r.BX, r.CX, r.DX),
			fmt.Sprintf("rsi %016x  rdi %016x  rbp %016x  rsp %016x", r.SI, r.DI, r.BP, r.SP),
			fmt.Sprintf("r8  %016x  r9  %016x  r10 %016x  r11 %016x", r.R8, r.R9, r.R10, r.R11),
			fmt.Sprintf("r12 %016x  r13 %016x  r14 %016x  r15 %016x", r.R12, r.R13, r.R14, r.R15),
			fmt.Sprintf("rip %016x  flags %08x", r.IP, r.Flags),
		})
	}
	section("backtrace", s.Backtrace)
	section("last library calls", s.Calls)
	return out.String()
}

func (t *thread) stop(reason error, crash bool, r framework.Registers) *Stop {
	p := t.process
	s := &Stop{Reason: reason, Crash: crash, Thread: threadLabel(t.public), At: p.Describe(memory.Addr(r.IP)), Registers: r}
	for _, a := range p.backtrace(r) {
		s.Backtrace = append(s.Backtrace, p.Describe(a))
	}
	for _, past := range t.History() {
		symbol, _ := p.slots.symbol(past.Slot)
		line := fmt.Sprintf("%v(%#x, %#x, %#x) from %s", symbol, past.Args[0], past.Args[1], past.Args[2], p.Describe(memory.Addr(past.Caller)))
		if past.Returned {
			line += fmt.Sprintf(" = %#x", past.Result)
		}
		s.Calls = append(s.Calls, line)
	}
	return s
}

// stopInCall reports on a thread that is in a handler.
func (t *thread) stopInCall(reason error, crash bool) *Stop {
	var r framework.Registers
	if _, ok := t.process.space.Readable(memory.Addr(t.SP), 8); ok {
		r = t.Frame.Registers()
	}
	s := t.stop(reason, crash, r)
	s.Export, _ = t.process.slots.symbol(t.Slot)
	return s
}

func (t *thread) stopAtTrap(snapshot *Snapshot) *Stop {
	s := t.stop(t.explain(snapshot), true, snapshot.Registers)
	if isHostCode(snapshot) && len(s.Backtrace) > 1 {
		// The trap is in a native leaf, whose stub left its slot behind.
		s.Export, _ = t.process.slots.symbol(t.Slot)
		s.At, s.Backtrace[0] = s.Backtrace[1], s.Export.String()
	}
	return s
}
