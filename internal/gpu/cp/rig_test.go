package cp

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// The rig's memory is small, so that any packet can name it. The global data share follows it.
const memoryBytes, shareBytes = 1 << 16, 1 << 10

// rig is a processor with a back end that logs its work, and retires it at a flush unless it is held.
type rig struct {
	*Processor
	t      testing.TB
	failed chan error

	mu       sync.Mutex
	memory   [memoryBytes + shareBytes]byte
	log      []string
	inspect  func(*gpu.Registers) string
	workErr  error
	held     bool
	retiring []func(error)
	order    sync.Mutex
}

func newRig(t testing.TB, change ...func(*Config)) *rig {
	r := &rig{t: t, failed: make(chan error, 1)}
	defaults := new(gpu.Registers)
	defaults.Context[5] = 55
	config := Config{Backend: r, Labels: r, Defaults: defaults, Fail: func(err error) { r.failed <- err }, Clock: func() uint64 { return 0x1_0000_0007 }}
	for _, change := range change {
		change(&config)
	}
	r.Processor = Start(config)
	t.Cleanup(func() { r.hold(false); r.Close() })
	return r
}

// packet spells a type 3 packet from AMD's numbers, and not with package pm4.
func packet(opcode uint32, body ...uint32) []uint32 {
	return append([]uint32{3<<30 | uint32(len(body)-1)<<16 | opcode<<8}, body...)
}

func flagged(flags uint32, p []uint32) []uint32 {
	p[0] |= flags
	return p
}

// start submits packets, and returns a channel that closes when they have retired.
func (r *rig) start(id QueueID, words []uint32) <-chan struct{} {
	done := make(chan struct{})
	at := 0x8000 + gpu.Address(id)<<8
	r.put(at, words...)
	r.Submit(id, Submission{Address: at, Words: words, Done: func() { close(done) }})
	return done
}

func (r *rig) await(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case err := <-r.failed:
		return err
	case <-time.After(time.Minute):
		return errors.New("the queue hangs")
	}
}

func (r *rig) run(words []uint32) {
	r.t.Helper()
	if err := r.await(r.start(Graphics, words)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.t.Fatal("never saw", what)
		}
	}
}

func (r *rig) untilWaiting() { r.until("a wait", func() bool { return len(r.Waiting()) > 0 }) }

func (r *rig) hold(held bool) {
	r.mu.Lock()
	r.held = held
	r.mu.Unlock()
	_ = r.Flush()
}

func (r *rig) put(at gpu.Address, words ...uint32) { _ = r.Write(at, pm4.Bytes(words)) }

func (r *rig) words(at gpu.Address, count int) string {
	words := make([]uint32, count)
	_ = r.Read(at, pm4.Bytes(words))
	return strings.Trim(fmt.Sprintf("%x", words), "[]")
}

func (r *rig) work() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.log, "; ")
}

func (r *rig) equal(what, got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

// with gives use a range of memory.
func (r *rig) with(at gpu.Address, size int, use func([]byte)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	area := r.memory[:memoryBytes]
	if at >= gpu.GDS {
		area, at = r.memory[memoryBytes:], at-gpu.GDS
	}
	if uint64(at)+uint64(size) > uint64(len(area)) {
		return fmt.Errorf("%#x is not mapped", uint64(at))
	}
	use(area[at:][:size])
	return nil
}

func (r *rig) Read(from gpu.Address, into []byte) error {
	return r.with(from, len(into), func(b []byte) { copy(into, b) })
}

func (r *rig) Write(to gpu.Address, data []byte) error {
	return r.with(to, len(data), func(b []byte) { copy(b, data) })
}

func (r *rig) Store(to gpu.Address, value uint64, size int) bool {
	return r.Write(to, pm4.Bytes([]uint32{pm4.Low(value), pm4.High(value)})[:size]) == nil
}

func (r *rig) Copy(to, from gpu.Address, size uint32) error {
	var data []byte
	if err := r.with(from, int(size), func(b []byte) { data = append(data, b...) }); err != nil {
		return err
	}
	return r.Write(to, data)
}

func (r *rig) Fill(to gpu.Address, value, size uint32) error {
	return r.with(to, int(size), func(b []byte) {
		for i := range b {
			b[i] = byte(value >> (i % 4 * 8))
		}
	})
}

func (r *rig) note(registers *gpu.Registers, entry string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inspect != nil {
		entry += " " + r.inspect(registers)
	}
	r.log = append(r.log, entry)
	return r.workErr
}

func (r *rig) Draw(registers *gpu.Registers, d *gpu.Draw) error {
	entry := fmt.Sprintf("draw %dx%d", d.Count, d.Instances)
	if d.IndexBytes != 0 {
		entry += fmt.Sprintf(" u%d@%x/%d", 8*d.IndexBytes, uint64(d.Indices), d.MaxIndices)
	}
	return r.note(registers, entry)
}

func (r *rig) Dispatch(registers *gpu.Registers, d *gpu.Dispatch) error {
	return r.note(registers, fmt.Sprint("dispatch ", d.Size))
}

func (*rig) Barrier() {}

func (r *rig) Label(gpu.Address) error { return nil }

func (r *rig) Retire(done func(error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retiring = append(r.retiring, done)
}

func (r *rig) Flush() error {
	r.order.Lock()
	defer r.order.Unlock()
	var finished []func(error)
	r.mu.Lock()
	if !r.held {
		finished, r.retiring = r.retiring, nil
	}
	r.mu.Unlock()
	for _, done := range finished {
		done(nil)
	}
	return nil
}
