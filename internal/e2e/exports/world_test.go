package exports_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/frontend"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/link"
)

const (
	// A call may take this much of the host's memory, in Go's heap and in the guest's together.
	memoryLimit = 256 << 20
	// No call takes that much as quickly as this.
	quick      = 200 * time.Microsecond
	hangLimit  = time.Minute
	callerName = "caller"
	bufferSize = 2048
	arenaSize  = 8 * memory.PageSize
)

// A world is one process with every service that a run has. Most bad calls end it, and the next gets a new one.
type world struct {
	*process.Process
	home     string
	frontend *frontend.Frontend
	thread   *framework.Thread
	jobs     chan func(*framework.Thread)
	gone     chan struct{}

	// arena is writable, with nothing mapped on either side. returnZero is a function, in a read-only page.
	arena, returnZero framework.Addr
	buffers           int
	taken             int64
	made              map[*recipe]*outcome
}

// lazyGPU keeps calls that only build packets from opening the device, which would take most of the test's time.
type lazyGPU struct{ gpu.Driver }

func (lazyGPU) Start()             {}
func (lazyGPU) Prepare(gpu.Shader) {}

func newWorld(home string, title *loader.Title, library string) (_ *world, err error) {
	w := &world{home: home, made: map[*recipe]*outcome{}}
	if w.Process, err = process.New(process.Config{}); err != nil {
		return nil, err
	}
	if w.frontend, err = frontend.New(frontend.Options{Headless: true, Stop: func() {}}); err != nil {
		return nil, err
	}
	process.Provide(w.Process, framework.Title{
		ID: "TEST00000", Version: "01.000.000", Args: []string{"/app0/eboot.bin"},
		Dir: filepath.Join(home, "title"), DataDir: filepath.Join(home, "data"), CacheDir: filepath.Join(home, "cache"),
	})
	process.Provide(w.Process, framework.Stdio{In: strings.NewReader(""), Out: io.Discard, Err: io.Discard})
	process.Provide(w.Process, vulkan.Options{})
	w.frontend.Serve(w.Process)
	unbound := func(*loader.File, loader.Import) (link.Target, error) { return link.Target{}, nil }
	if _, err := link.New(w.Process, link.Config{Title: title, Resolve: unbound}); err != nil {
		return nil, err
	}
	if library == "libSceAgc" {
		driver, err := framework.Need[gpu.Driver](w.Host(library))
		if err != nil {
			return nil, err
		}
		process.Provide[gpu.Driver](w.Process, lazyGPU{driver})
	}
	w.taken = w.footprint()
	return w, errors.Join(w.mapMemory(), w.newThread())
}

func (w *world) mapMemory() error {
	w.arena, w.returnZero = 0x30_0000_0000, 0x38_0000_0000
	_, arenaErr := w.Space().Map(memory.Region{Start: w.arena, Size: arenaSize, Kind: memory.Flexible, Prot: memory.Read | memory.Write}, memory.Placement{Fixed: true})
	_, codeErr := w.Space().Map(memory.Region{Start: w.returnZero, Size: memory.PageSize, Kind: memory.Image, Prot: memory.Read | memory.Execute}, memory.Placement{Fixed: true})
	w.write(w.returnZero, []byte("\x31\xc0\xc3")) // xor eax, eax; ret
	return errors.Join(arenaErr, codeErr)
}

// write does nothing if a call has unmapped the memory.
func (w *world) write(at framework.Addr, data []byte) {
	pages, _ := w.Space().Backing(at, uint64(len(data)))
	copy(pages, data)
}

// buffer returns writable memory that starts with data. In time it is handed out again, as a careless title's would be.
func (w *world) buffer(data []byte) uint64 {
	at := w.arena.Add(uint64(arenaSize - bufferSize - w.buffers*bufferSize%arenaSize))
	w.buffers++
	w.write(at, append(data, make([]byte, bufferSize-len(data))...))
	return uint64(at)
}

// newThread leaves the last one, if any, waiting or gone.
func (w *world) newThread() (err error) {
	if w.thread, err = w.Threads().New(framework.ThreadSpec{Name: callerName, StackSize: 256 << 10}); err != nil {
		return err
	}
	jobs, gone := make(chan func(*framework.Thread)), make(chan struct{})
	w.jobs, w.gone = jobs, gone
	w.Threads().Start(w.thread, func(t *framework.Thread) {
		defer close(gone)
		for {
			select {
			case job := <-jobs:
				job(t)
			case <-w.Done():
				return
			}
		}
	})
	return nil
}

func (w *world) ended() bool {
	select {
	case <-w.Done():
		return true
	default:
		return false
	}
}

// footprint is how much Go has ever allocated, plus what the guest holds now.
func (w *world) footprint() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	var stat unix.Stat_t
	_ = unix.Fstat(int(w.Space().File().Fd()), &stat) // the file is open
	return int64(sample[0].Value.Uint64()) + 512*stat.Blocks
}

// checkFootprint compares the footprint with that after the last slow call.
func (w *world) checkFootprint(callEnded bool) error {
	taken := w.footprint() - w.taken
	if callEnded {
		w.taken += taken
	}
	if taken > memoryLimit {
		return fmt.Errorf("it takes %d MiB", taken>>20)
	}
	return nil
}

// errRunaway is a call that is still running. Nothing can stop it, so the test cannot go on.
var errRunaway = errors.New("it does not return")

// invoke reports whether the function returned, and not crashed, ended its thread, or parked it.
func (w *world) invoke(function framework.Addr, words []uint64, vectors [][2]uint64) (result uint64, returned bool, err error) {
	began, results := time.Now(), make(chan uint64, 1)
	select {
	case w.jobs <- func(t *framework.Thread) { results <- t.Invoke(function, words, vectors).AX }:
	case <-w.Done():
		return 0, false, nil
	}
	for pause, running := time.Millisecond, true; running; pause += pause / 8 {
		select {
		case result = <-results:
			returned, running = true, false
		case <-w.gone:
			running = false
		case <-time.After(pause):
			what, _ := w.thread.Waiting()
			running = what == ""
		}
		if time.Since(began) > quick {
			err = w.checkFootprint(!running)
		}
		if running && (err != nil || time.Since(began) > hangLimit) {
			return 0, false, errors.Join(errRunaway, err)
		}
	}
	// If the call has started a thread that crashes, that counts against the call.
	for slices.ContainsFunc(w.ThreadStates(), isBusy) && !w.ended() && time.Since(began) < time.Second {
		time.Sleep(100 * time.Microsecond)
	}
	if returned = returned && !w.ended(); !returned && !w.ended() {
		if w.newThread() != nil { // the call has used up the addresses
			w.End(process.Outcome{})
		}
	}
	return result, returned, err
}

func isBusy(t process.ThreadState) bool { return t.Name != callerName && t.Waiting == "" }

// close returns whatever went wrong that is Caliban's fault.
func (w *world) close() error {
	w.End(process.Outcome{})
	cause := w.Wait().Cause
	if err := errors.Join(w.frontend.Close(), w.Close()); err != nil {
		return errors.Join(errRunaway, err)
	}
	if errors.Is(cause, process.ErrBug) || errors.Is(cause, process.ErrCloseHangs) {
		return cause
	}
	return nil
}
