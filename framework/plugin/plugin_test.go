package plugin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/rs/zerolog"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/internal/probe"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/framework/profile"
)

type fakeFiles struct {
	framework.Files
	written bytes.Buffer
}

func (*fakeFiles) Read(_ framework.FD, into []byte) (int, framework.Errno) {
	for i := range into {
		into[i] = byte(i % 251)
	}
	return len(into), framework.EINTR
}

func (f *fakeFiles) Write(_ framework.FD, data []byte) (int, framework.Errno) {
	f.written.Write(data)
	return len(data), 0
}

type fakeInput struct{ framework.Input }

func (fakeInput) Pad(p framework.Player) framework.PadState {
	return framework.PadState{Buttons: framework.ButtonCross << p}
}

// rig calls libSample, built in or through a plugin.
type rig struct {
	*moduletest.Module
	tb     testing.TB
	client *Client
	files  *fakeFiles
}

func open(tb testing.TB, libraries ...Library) (*Client, error) {
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	client, err := Open(Spec{Path: self, Libraries: libraries, Log: zerolog.Nop()})
	if err == nil {
		tb.Cleanup(client.Close)
	}
	return client, err
}

func newRig(tb testing.TB, asPlugin bool, options ...profile.Option) *rig {
	r := &rig{tb: tb, files: &fakeFiles{}}
	if asPlugin {
		var err error
		if r.client, err = open(tb, Library{"LIBSAMPLE", options}); err != nil {
			tb.Fatal(err)
		}
	}
	r.Module = moduletest.New(tb, "libSample", moduletest.With[framework.Files](r.files), moduletest.With[framework.Input](fakeInput{}))
	return r
}

func (r *rig) at(name string) framework.Addr {
	if r.client == nil {
		return r.Address(name)
	}
	address, err := r.client.Bind(r.Process, slices.IndexFunc(r.client.Exports, func(e Export) bool { return e.Name == name }))
	if err != nil {
		r.tb.Fatal(err)
	}
	return address
}

func (r *rig) call(name string, args ...any) moduletest.Result {
	r.tb.Helper()
	return r.StartAt(r.at(name), args...).Wait()
}

func bothWays(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("built in", func(t *testing.T) { test(t, newRig(t, false)) })
	t.Run("plugin", func(t *testing.T) { test(t, newRig(t, true)) })
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("no %q in: %v", part, err)
		}
	}
}

func TestCallsAndServices(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		equal(t, "add", r.call("add", 40, 2).Int64(), 42)
		equal(t, "a stack argument and a float", r.call("last", 1, 2, 3, 4, 5, 6, 7, 0.5, 9).Float64(), 4.5)
		equal(t, "input", framework.Buttons(r.call("buttons").Uint32()), framework.ButtonSquare)
		moduletest.Set(r.Module, framework.Ptr[int32](r.at("variable")), 8)
		equal(t, "variable", r.call("load", r.at("variable")).Int32(), 8)

		r.call("rename")
		equal(t, "name", r.Guest.Name(), "main2")
		equal(t, "errno", r.Errno(), framework.EBUSY)
		equal(t, "log", r.Log(), `{"level":"info","big":9223372036854775809,"message":"renamed"}`+"\n")

		const size = 200_000 // several mailboxes full
		buffer := r.Alloc(size)
		equal(t, "read", framework.Errno(r.call("copy", buffer, size).Int32()), framework.EINTR)
		equal(t, "last byte", r.Bytes(buffer, size)[size-1], (size-1)%251)

		equal(t, "status", r.StartAt(r.at("exit"), 9).Ends().Status, 9)
		equal(t, "output", r.files.written.String(), "200000 closed")
	})
}

func TestMemoryIsFollowed(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		const at, alias = 0x3_0000_0000, 0x4_0000_0000
		space := r.Process.Space()
		window := func(start framework.Addr, physical uint64) {
			region := memory.Region{Start: start, Size: memory.PageSize, Kind: memory.Direct, Prot: memory.Write, Physical: physical}
			if _, err := space.Map(region, memory.Placement{Fixed: true}); err != nil {
				t.Fatal(err)
			}
		}
		equal(t, "store before the map", r.call("store", at, 1).Int32(), 0)
		window(at, 0)
		window(alias, 0)
		since := space.Watch(alias, 4)
		equal(t, "store", r.call("store", at, 5).Int32(), 1)
		equal(t, "through the alias", moduletest.Get(r.Module, framework.Ptr[int32](alias)), 5)
		equal(t, "watched", space.Changed(alias, 4, since), true)

		window(at, memory.PageSize)
		equal(t, "after a remap", r.call("load", at).Int32(), 0)
		equal(t, "protect", space.Protect(at, memory.PageSize, memory.Read), nil)
		equal(t, "store when read-only", r.call("store", at, 1).Int32(), 0)
		equal(t, "unmap", space.Unmap(at, memory.PageSize), nil)
		wantError(t, r.StartAt(r.at("load"), at).Ends().Cause, "crashed in libSample.load", "cannot read 0x300000000")
	})
}

func TestCallbacksNestAndUnwind(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		add := r.at("add")
		callback := r.Callback(func(t *framework.Thread) { t.Return(t.Call(add, t.Arg(0), t.Arg(6))) })
		equal(t, "result", r.call("apply", callback).Int64(), 108)
		equal(t, "jumps", r.StartAt(framework.Addr(uintptr(probe.Longjmp)), r.at("apply"), 10).Wait().Int64(), 10)
		equal(t, "handlers left", r.call("left").Int32(), 11)

		gone, worker := make(chan struct{}), r.NewThread("worker")
		worker.Do(func(t *framework.Thread) { r.Process.Threads().OnExit(t, func() { close(gone) }) })
		worker.StartAt(r.at("apply"), r.Callback((*framework.Thread).Exit))
		<-gone
		equal(t, "handlers left after an exit", r.call("left").Int32(), 12)
	})
}

func TestOneThreadBlocksWhileOthersCall(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		equal(t, "a wait that times out", r.call("wait", time.Millisecond).Int32(), 0)
		other, add := r.NewThread("other"), r.at("add")
		waiting := other.StartAt(r.at("wait"), time.Hour).Blocked()
		equal(t, "add", r.call("add", 1, 2).Int64(), 3)
		equal(t, "state", r.Process.ThreadStates()[1].Waiting, "a sample")

		sum := make(chan uint64)
		r.Process.Threads().Interrupt(other.Guest, func(t *framework.Thread, _ *framework.Registers) { sum <- t.Call(add, 2, 3) })
		equal(t, "an interrupt's call", <-sum, 5)
		r.call("wake")
		equal(t, "woken", waiting.Wait().Int32(), 1)
		other.StartAt(r.at("wait"), time.Hour).Blocked() // the end of the run must not wait for it
	})
}

func option(name, value string) profile.Option {
	return profile.Option{Key: profile.Key{"modules", "libSample", "options", name}, Value: value, Origin: profile.Origin{Name: "my.toml"}}
}

func TestOptions(t *testing.T) {
	equal(t, "add", newRig(t, true, option("offset", "100")).call("add", 1, 2).Int64(), 103)
	_, err := open(t, Library{"libSample", profile.Options{option("ofset", "1")}})
	wantError(t, err, "my.toml", "ofset", `"offset"`)
}

func TestFailureInACallNamesThePlugin(t *testing.T) {
	for export, want := range map[string]string{"die": "exit status 3", "panic": "panic: oh no"} {
		t.Run(export, func(t *testing.T) {
			r := newRig(t, true)
			r.NewThread("waiter").StartAt(r.at("wait"), time.Hour).Blocked()
			outcome := r.StartAt(r.at(export)).Ends()
			equal(t, "status", outcome.Status, 126)
			wantError(t, outcome.Cause, "plugin "+r.client.path, want)
		})
	}
}

func TestRefusals(t *testing.T) {
	_, err := open(t, Library{Name: "libOther"})
	wantError(t, err, "does not provide libOther", "libSample")
	_, err = open(t, Library{Name: "libNative"})
	wantError(t, err, "libNative cannot be a plugin", "libNative.native is native code")

	client, err := open(t, Library{Name: "libThreaded"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Bind(moduletest.New(t, "libSample").Process, 0)
	wantError(t, err, "libThreaded cannot be a plugin", "framework.Threads")
}

func TestBadExecutables(t *testing.T) {
	script := func(body string) string {
		path := filepath.Join(t.TempDir(), "my plugin")
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	digest := sha256.Sum256([]byte("#!/bin/sh\n"))
	for want, spec := range map[string]Spec{
		"no such file":                    {Path: filepath.Join(t.TempDir(), "absent")},
		"Plugin version: 99":              {Path: script("echo '1|99|unix|none|grpc'")},
		"no handshake":                    {Path: script("echo hello")},
		"protocol version 1":              {Path: script("exit 1")},
		fmt.Sprintf("pins %x", digest[:]): {Path: script("exit 2"), SHA256: digest[:]},
	} {
		_, err := Open(spec)
		wantError(t, err, "plugin "+spec.Path, want)
		equal(t, "lines", strings.Count(fmt.Sprint(err), "\n"), 0)
	}
}

func TestCloseEndsAPluginThatDoesNotAnswer(t *testing.T) {
	t.Parallel() // it only waits
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	client, err := Open(Spec{Path: self})
	if err != nil {
		t.Fatal(err)
	}
	sockets, _ := os.ReadDir(client.socketDir)
	equal(t, "sockets in its private folder", len(sockets), 1)
	equal(t, "stopping it", client.command.Process.Signal(syscall.SIGSTOP), nil)
	client.Close()
	_, err = os.Stat(client.socketDir)
	equal(t, "it and its folder have gone", client.plugin.Exited() && os.IsNotExist(err), true)
}

// Plugins that are already built read a thread's record at these offsets.
func TestFrameLayoutIsPinned(t *testing.T) {
	var c gate.Context
	equal(t, "offsets", fmt.Sprintf("%x", []uintptr{
		unsafe.Offsetof(c.Self), unsafe.Offsetof(c.Errno), unsafe.Offsetof(c.ID), unsafe.Offsetof(c.Frame),
		unsafe.Offsetof(c.Frame.Args), unsafe.Offsetof(c.Frame.Vector), unsafe.Offsetof(c.Frame.Result), unsafe.Offsetof(c.Frame.Continuation), unsafe.Sizeof(c.Frame), //nolint:staticcheck // Without Frame, the offsets would be from c.
	}), "[100 110 114 118 8 38 b8 c8 108]")
}

// BenchmarkCall compares a guest's call of a plugin with an empty gRPC call through go-plugin.
func BenchmarkCall(b *testing.B) {
	var grpc float64
	b.Run("grpc", func(b *testing.B) {
		health := grpc_health_v1.NewHealthClient(newRig(b, true).client.conn)
		for b.Loop() {
			if _, err := health.Check(context.Background(), &grpc_health_v1.HealthCheckRequest{Service: "plugin"}); err != nil {
				b.Fatal(err)
			}
		}
		grpc = float64(b.Elapsed()) / float64(b.N)
	})
	b.Run("shared-memory", func(b *testing.B) {
		r := newRig(b, true)
		r.call("add", 0, 0)
		b.ReportAllocs()
		b.ResetTimer()
		if r.StartAt(framework.Addr(uintptr(probe.Loop)), r.at("add"), b.N, 0).Wait().Int64() != int64(b.N) {
			b.Fatal("wrong sum")
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/grpc, "x-grpc")
	})
}

// BenchmarkIdle reports the processor time of a plugin that has been called, and has a thread waiting in it.
func BenchmarkIdle(b *testing.B) {
	r := newRig(b, true)
	r.NewThread("waiter").StartAt(r.at("wait"), time.Hour).Blocked()
	r.call("buttons")
	used := func() (total time.Duration) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", r.client.command.Process.Pid))
		for _, path := range threads {
			var own time.Duration
			text, _ := os.ReadFile(path)
			if _, err := fmt.Sscan(string(text), &own); err != nil {
				b.Fatal(err)
			}
			total += own
		}
		return total
	}
	time.Sleep(100 * time.Millisecond)
	before := used()
	for b.Loop() {
		time.Sleep(100 * time.Millisecond)
	}
	b.ReportMetric(100*float64(used()-before)/float64(b.Elapsed()), "%cpu")
}
