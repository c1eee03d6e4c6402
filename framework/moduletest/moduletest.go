// Package moduletest calls a module's exports as a title would, without a title: by NID, through
// the real gate, on guest memory that shows short and long writes.
//
//	m := moduletest.New(t, "libSceFoo")
//	sum := moduletest.Out[int32](m)
//	if got := m.Call("sceFooAdd", 40, 2, sum).Int32(); got != 0 || moduletest.Get(m, sum) != 42 {
//		t.Errorf(...)
//	}
//
// An OS process holds one guest at a time, so these tests cannot be parallel or nested.
package moduletest

import (
	"bytes"
	"errors"
	"reflect"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/process"
)

// Module is a running process in which a test calls one library. Its own methods call on the main thread.
type Module struct {
	*Thread
	// Process is for what the harness does not cover.
	Process *process.Process

	tb             testing.TB
	library        *framework.Library
	options        []func(into any)
	stdout, stderr buffer
	log            buffer
	blocks         blocks
	stopExpected   bool
	wait           func() process.Outcome
}

// Option changes how New sets the process up.
type Option func(*Module)

// With offers a service, such as a fake, ahead of the usual one.
func With[S any](service S) Option { return func(m *Module) { process.Provide(m.Process, service) } }

// Options changes a library's options, as a profile would.
func Options[T any](change func(*T)) Option {
	return func(m *Module) {
		m.options = append(m.options, func(into any) {
			if options, ok := into.(*T); ok {
				change(options)
			}
		})
	}
}

// New starts a process that ends with the test. The library, and any whose services it needs, must be imported.
// The Title service describes an empty title in temporary folders.
func New(tb testing.TB, library string, options ...Option) *Module {
	tb.Helper()
	m := &Module{tb: tb, library: framework.FindLibrary(library)}
	if m.library == nil {
		tb.Fatalf("no module is registered as %s", library)
	}
	title := framework.Title{
		ID: "TEST00000", Name: tb.Name(), Version: "01.000.000", Args: []string{"/app0/eboot.bin"},
		Dir: tb.TempDir(), DataDir: tb.TempDir(), CacheDir: tb.TempDir(),
	}
	p, err := process.New(process.Config{
		Log: func(string) zerolog.Logger { return zerolog.New(&m.log) },
		Options: func(_ string, into any) error {
			for _, change := range m.options {
				change(into)
			}
			return nil
		},
	})
	if err != nil {
		tb.Fatal(err)
	}
	m.Process, m.wait = p, sync.OnceValue(p.Wait)
	tb.Cleanup(m.cleanUp)
	process.Provide(p, title)
	process.Provide(p, framework.Stdio{In: &bytes.Buffer{}, Out: &m.stdout, Err: &m.stderr})
	for _, option := range options {
		option(m)
	}
	m.Thread = m.NewThread("main")
	return m
}

func (m *Module) cleanUp() {
	if outcome := m.End(); outcome.Cause != nil && !m.stopExpected {
		m.tb.Errorf("the run ended with: %v", outcome.Cause)
	}
	m.checkGuards()
	if err := m.Process.Close(); err != nil {
		m.tb.Error(err)
	}
}

// End ends the run, if it is still going, and closes the modules.
func (m *Module) End() process.Outcome {
	m.Process.End(process.Outcome{})
	return m.wait()
}

// Stdout returns what the guest has written to standard output.
func (m *Module) Stdout() string { return m.stdout.String() }

// Stderr returns what the guest has written to standard error.
func (m *Module) Stderr() string { return m.stderr.String() }

// Log returns what modules have logged, as lines of JSON.
func (m *Module) Log() string { return m.log.String() }

// Need returns a service of the process.
func Need[S any](m *Module) S {
	m.tb.Helper()
	service, err := framework.Need[S](m.Process.Host(m.library.Name))
	if err != nil {
		m.tb.Fatalf("%v: %v", reflect.TypeFor[S](), err)
	}
	return service
}

// Address returns the guest address of a function or variable, given by name or NID. It looks in
// the library under test, then in the other imported ones.
func (m *Module) Address(export string) framework.Addr {
	m.tb.Helper()
	literal, _ := nid.Parse(export)
	for _, lib := range append([]*framework.Library{m.library}, framework.Libraries()...) {
		for _, id := range [...]nid.NID{nid.Of(export), literal} {
			if entry := lib.Find(id); entry != nil {
				address, err := m.Process.Bind(entry)
				if err = errors.Join(err, Record(id)); err != nil {
					m.tb.Fatal(err)
				}
				return address
			}
		}
	}
	m.tb.Fatalf("%s does not export %s", m.library.Name, export)
	return 0
}

// Callback returns a guest function that runs a Go handler, to pass where a title would pass its own.
func (m *Module) Callback(handler framework.Handler) framework.Addr {
	m.tb.Helper()
	address, err := m.Process.BindHandler(process.Binding{Symbol: framework.Symbol{Library: "test", Name: "callback"}, Handler: handler})
	if err != nil {
		m.tb.Fatal(err)
	}
	return address
}

// buffer is a bytes.Buffer for many goroutines.
type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
