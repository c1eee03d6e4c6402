package plugin

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/probe"
)

// The test binary is also the plugin, so every test can try one module source both ways.
func TestMain(m *testing.M) {
	if os.Getenv(handshake.MagicCookieKey) != "" {
		Serve()
		return
	}
	os.Exit(m.Run())
}

type sampleOptions struct {
	Offset int32 `toml:"offset" doc:"Added to every sum."`
}

var options = framework.RegisterOptions("libSample", func() sampleOptions { return sampleOptions{} })

type sample struct {
	host     framework.Host
	options  sampleOptions
	files    framework.Files
	input    framework.Input
	variable framework.Addr

	mu      sync.Mutex
	waiters framework.WaitQueue
	left    int32
}

func init() {
	full := framework.Full
	framework.Register("libSample", newSample,
		framework.Func2("add", func(s *sample, _ *framework.Thread, a, b int64) int64 { return a + b + int64(s.options.Offset) }, full),
		framework.Func9("last", func(_ *sample, _ *framework.Thread, _, _, _, _, _, _, _ int32, scale float64, p framework.Ptr[int32]) float64 {
			return scale * float64(p)
		}, full),
		framework.Func2("store", func(_ *sample, t *framework.Thread, p framework.Ptr[int32], v int32) bool { return p.Store(t, v) }, full),
		framework.Func1("load", func(_ *sample, t *framework.Thread, p framework.Ptr[int32]) int32 { return p.Get(t) }, full),
		framework.Func1("apply", (*sample).apply, full),
		framework.Func0("left", func(s *sample, _ *framework.Thread) int32 { return s.left }, full),
		framework.Func1("wait", (*sample).wait, full),
		framework.Proc0("wake", (*sample).wake, full),
		framework.Func2("copy", (*sample).copy, full),
		framework.Func0("buttons", func(s *sample, _ *framework.Thread) framework.Buttons { return s.input.Pad(1).Buttons }, full),
		framework.Proc0("rename", func(s *sample, t *framework.Thread) {
			t.SetName(t.Name() + "2")
			t.SetErrno(framework.EBUSY)
			s.host.Log().Info().Uint64("big", 1<<63+1).Msg("renamed")
		}, full),
		framework.Proc1("exit", func(_ *sample, t *framework.Thread, status int32) { t.ExitProcess(int(status)) }, full),
		framework.Proc0("die", func(*sample, *framework.Thread) { os.Exit(3) }, full),
		framework.Proc0("panic", func(*sample, *framework.Thread) { panic("oh no") }, full),
		framework.Data("variable", func(s *sample) framework.Addr { return s.variable }, full),
	)
	framework.Register("libThreaded", func(h framework.Host) (*sample, error) {
		_, _ = framework.Need[framework.Threads](h)
		return nil, nil
	}, framework.Stub[*sample]("threaded", 0, "only a test"))
	framework.Register("libNative", newSample, framework.Assembly[*sample]("native", probe.Add, full))
}

func newSample(h framework.Host) (s *sample, err error) {
	s = &sample{host: h}
	if s.options, err = options.Get(h); err != nil {
		return nil, err
	}
	if s.files, err = framework.Need[framework.Files](h); err != nil {
		return nil, err
	}
	if s.input, err = framework.Need[framework.Input](h); err != nil {
		return nil, err
	}
	s.variable, err = h.Alloc(4)
	return s, err
}

func (s *sample) Close() error {
	_, _ = s.files.Write(1, []byte("closed"))
	return nil
}

func (s *sample) apply(t *framework.Thread, function framework.Addr) uint64 {
	defer func() { s.left++ }()
	return t.Call(function, 1, 2, 3, 4, 5, 6, 7) + 100
}

func (s *sample) wait(t *framework.Thread, limit time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiters.Wait(t, &s.mu, "a sample", time.Now().Add(limit))
}

func (s *sample) wake(*framework.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters.WakeAll()
}

// copy reads from descriptor 0 into guest memory, and writes how that went to descriptor 1.
func (s *sample) copy(t *framework.Thread, to framework.Addr, size uint64) framework.Errno {
	n, errno := s.files.Read(0, t.Writable(to, size))
	_, _ = s.files.Write(1, fmt.Append(nil, n, " "))
	return errno
}
