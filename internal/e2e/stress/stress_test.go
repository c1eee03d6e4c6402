// Package stress_test runs a title of 200 threads in the test's own process, where the collector and
// the profiler can be kept busy and the race detector can watch.
//
//	go test ./internal/e2e/stress -v -rounds 1000
package stress_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/link"
	_ "github.com/caliban-hle/caliban/modules/fiber"
	_ "github.com/caliban-hle/caliban/modules/libc"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
)

var rounds = flag.Int("rounds", 10, "fibers that each thread runs")

func builtIn(p *process.Process, imp loader.Import) (link.Target, error) {
	for _, library := range framework.Libraries() {
		if entry := library.Find(imp.NID); entry != nil {
			address, err := p.Bind(entry)
			return link.Target{Addr: address}, err
		}
	}
	return link.Target{}, fmt.Errorf("nobody provides %v", imp.NID)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestThreadsFibersAndInterruptsUnderCollection(t *testing.T) {
	title, err := loader.OpenTitle(guesttest.Build(t, "testdata/stress.c"))
	must(t, err)
	defer title.Close()
	p, err := process.New(process.Config{})
	must(t, err)
	var stdout bytes.Buffer
	process.Provide(p, framework.Title{Dir: title.Dir, DataDir: t.TempDir()})
	process.Provide(p, framework.Stdio{In: strings.NewReader(""), Out: &stdout, Err: io.Discard})
	linker, err := link.New(p, link.Config{
		Title: title, Args: []string{"stress", fmt.Sprint(*rounds)},
		Resolve: func(_ *loader.File, imp loader.Import) (link.Target, error) { return builtIn(p, imp) },
	})
	must(t, err)

	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	var collector sync.WaitGroup
	collections := 0
	collector.Go(func() {
		for limit := time.After(3*time.Minute + time.Duration(*rounds)*time.Second); ; collections++ {
			select {
			case <-p.Done():
				return
			case <-limit:
				p.End(process.Outcome{Cause: fmt.Errorf("it hangs: %v", p.LocateThreads())})
			default:
				runtime.GC()
			}
		}
	})
	outcome := linker.Run()
	collector.Wait()
	if stop, ok := errors.AsType[*process.Stop](outcome.Cause); ok {
		t.Fatal(stop.Report())
	}
	if t.Logf("%d collections, %s", collections, &stdout); outcome != (process.Outcome{}) || !strings.Contains(stdout.String(), " 0 failed") {
		t.Errorf("%+v", outcome)
	}
	must(t, p.Close())
}
