package process_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/probe"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/process"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestStops(t *testing.T) {
	for name, c := range map[string]struct {
		export   string
		function framework.Addr
		arg      framework.Addr
		want     string
	}{
		"write":          {function: code(probe.Store), arg: 0x10, want: "bad access: cannot write 0x10"},
		"non-canonical":  {function: code(probe.Store), arg: 1 << 60, want: "non-canonical"},
		"null":           {want: "jump to null"},
		"overflow":       {function: code(probe.Recurse), want: "stack overflow: the stack has 1024 KiB"},
		"trap":           {function: code(probe.Trap), want: "illegal instruction"},
		"wild":           {function: code(probe.Wild), want: "cannot execute 0x41414141"},
		"pointer for Go": {export: "load", arg: moduletest.Unmapped, want: "crashed in libTest.load"},
		"unimplemented":  {export: "later", want: "not implemented: the whole of it"},
		"panic":          {export: "bug", want: "a bug in Caliban: runtime error: index out of range"},
	} {
		t.Run(name, func(t *testing.T) {
			m := start(t)
			m.Call("add", 0x20, 0x22, 0)
			if c.export != "" {
				c.function = m.Address(c.export)
			}
			outcome := m.StartAt(c.function, c.arg).Ends()
			stop, ok := errors.AsType[*process.Stop](outcome.Cause)
			if !ok || outcome.Status != 126 {
				t.Fatalf("outcome %+v", outcome)
			}
			contains(t, stop.Report(), `thread 100001 "main"`, c.want, "libTest.add(0x20, 0x22, 0x0)", "= 0x42")
		})
	}
}

func TestStubIsLoggedOnceAndCounted(t *testing.T) {
	m := start(t)
	m.Call("add", 1, 2)
	for range 3 {
		equal(t, "result", m.Call("stub").Int32(), -1)
	}
	equal(t, "log lines", strings.Count(m.Log(), "it does nothing"), 1)
	calls := m.Process.Calls()
	if len(calls) != 1 || calls[0].Symbol.Name != "stub" || calls[0].Calls != 3 {
		t.Errorf("calls = %+v", calls)
	}
}

func TestTraceAndCount(t *testing.T) {
	var log bytes.Buffer
	p, err := process.New(process.Config{
		Log:   func(string) zerolog.Logger { return zerolog.New(&log) },
		Trace: func(s framework.Symbol) bool { return s.Name != "add" },
		Count: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	bind := func(name string) framework.Addr {
		address, err := p.Bind(framework.FindLibrary("LIBTEST").Find(nid.Of(name)))
		if err != nil {
			t.Error(err)
		}
		return address
	}
	p.Run(framework.ThreadSpec{Name: "main", StackSize: 1 << 16}, func(th *framework.Thread) {
		text, _ := p.Space().Alloc(8)
		copy(th.Writable(text, 8), "a\x1b\n")
		th.Invoke(bind("open"), []uint64{uint64(text), 0xffffffff}, [][2]uint64{{0x3ff8 << 48}})
		for _, name := range []string{"add", "nativeAdd", "assemblyAdd"} {
			equal(t, name, th.Call(bind(name), 2, 3), 5)
		}
		th.Call(bind("exit"), 0)
	})
	contains(t, log.String(), `libTest.open(\"a\\x1b\\n\", -1, 1.5)`, `"result":"0x80020002"`, `libTest.nativeAdd(2, 3)`, `"result":"5"`,
		"libTest.assemblyAdd(2, 3,", "libTest.exit(0)", "did not return")
	equal(t, "traced calls", strings.Count(log.String(), "\n"), 4)
	equal(t, "counted exports", len(p.Calls()), 5)
}
