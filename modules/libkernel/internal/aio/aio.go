// Package aio is the part of libkernel that reads and writes files in the background.
//
// Its layouts, states and codes are those that shadPS4 and KytyPS5 agree on.
package aio

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func init() {
	full, inOrder := framework.Full, framework.Partial("priorities are ignored: requests run in the order of submission")
	framework.Register("libkernel", construct,
		framework.Stub[*module]("sceKernelAioInitializeParam", 0, "the parameters' layout is unknown, so none is written"),
		framework.Stub[*module]("sceKernelAioSetParam", 0, "the parameters' layout is unknown, so none is written"),
		framework.Stub[*module]("sceKernelAioInitializeImpl", 0, "the scheduling parameters are ignored; requests work without it"),
		framework.Func4("sceKernelAioSubmitReadCommands", submitter((*vfs.File).ReadAt, (*memory.View).Writable, false), inOrder),
		framework.Func4("sceKernelAioSubmitReadCommandsMultiple", submitter((*vfs.File).ReadAt, (*memory.View).Writable, true), inOrder),
		framework.Func4("sceKernelAioSubmitWriteCommands", submitter((*vfs.File).WriteAt, (*memory.View).Readable, false), inOrder),
		framework.Func4("sceKernelAioSubmitWriteCommandsMultiple", submitter((*vfs.File).WriteAt, (*memory.View).Readable, true), inOrder),
		framework.Func2("sceKernelAioPollRequest", one((*module).poll), full),
		framework.Func3("sceKernelAioPollRequests", many((*module).poll), full),
		framework.Func2("sceKernelAioCancelRequest", one((*module).cancel), full),
		framework.Func3("sceKernelAioCancelRequests", many((*module).cancel), full),
		framework.Func2("sceKernelAioDeleteRequest", one((*module).delete), full),
		framework.Func3("sceKernelAioDeleteRequests", many((*module).delete), full),
		framework.Func3("sceKernelAioWaitRequest", (*module).waitOne, full),
		framework.Func5("sceKernelAioWaitRequests", (*module).waitMany, full),
	)
}

type (
	submitID int32
	state    int32
)

const (
	submitted state = iota + 1
	processing
	completed
	aborted
)

const maxCommands = 128

type command struct {
	Offset int64
	Size   uint64
	Buffer framework.Addr
	Result framework.Ptr[result]
	FD     framework.FD
	_      uint32
}

type result struct {
	Value int64
	State state
}

type (
	transfer func(*vfs.File, []byte, int64) (int, framework.Errno)
	access   func(*memory.View, framework.Addr, uint64) ([]byte, bool)
)

type request struct {
	id       submitID
	state    state
	commands []command
	// files were taken at submission, so closing a descriptor does not redirect a command. A bad one is nil.
	files    []*vfs.File
	transfer transfer
	access   access
}

type module struct {
	fs     *vfs.FS
	memory *memory.View
	worker sync.WaitGroup

	mu       sync.Mutex
	last     submitID
	requests map[submitID]*request
	queue    []*request
	working  bool
	changed  framework.WaitQueue
}

func construct(h framework.Host) (*module, error) {
	fs, err := framework.Need[*vfs.FS](h)
	return &module{fs: fs, memory: h.Memory(), requests: map[submitID]*request{}}, err
}

// Close lets what was submitted finish, so that no write is lost.
func (m *module) Close() error {
	m.worker.Wait()
	return nil
}

// submitter makes a submit call. separately gives each command an id of its own.
func submitter(how transfer, buffer access, separately bool) func(*module, *framework.Thread, framework.Ptr[command], int32, int32, framework.Ptr[submitID]) framework.KernelError {
	return func(m *module, t *framework.Thread, list framework.Ptr[command], count, _ int32, out framework.Ptr[submitID]) framework.KernelError {
		if count <= 0 || count > maxCommands {
			return framework.EINVAL.Kernel()
		}
		each := int(count)
		if separately {
			each = 1
		}
		commands, readable := list.Readable(t, uint64(count))
		ids, writable := out.Writable(t, uint64(int(count)/each))
		if !readable || !writable || slices.ContainsFunc(commands, func(c command) bool { return c.Result.At(t) == nil }) {
			return framework.EFAULT.Kernel()
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		for i := range ids {
			ids[i] = m.enqueue(&request{commands: slices.Clone(commands[i*each:][:each]), transfer: how, access: buffer})
		}
		return 0
	}
}

func (m *module) enqueue(r *request) submitID {
	for r.id == 0 || m.requests[r.id] != nil {
		m.last = max(m.last+1, 1)
		r.id = m.last
	}
	for _, c := range r.commands {
		f, _ := m.fs.Get(c.FD)
		r.files = append(r.files, f)
		m.report(c, 0, submitted)
	}
	r.state, m.requests[r.id], m.queue = submitted, r, append(m.queue, r)
	if !m.working {
		m.working = true
		m.worker.Go(m.work)
	}
	return r.id
}

// report writes the state last, since a title may poll it.
func (m *module) report(c command, value int64, s state) {
	if out := memory.At[result](m.memory, c.Result.Addr()); out != nil {
		out.Value = value
		atomic.StoreInt32((*int32)(&out.State), int32(s))
	}
}

func (m *module) work() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.queue) > 0 {
		r := m.queue[0]
		m.queue, r.state = m.queue[1:], processing
		m.mu.Unlock()
		for i, c := range r.commands {
			if n, e := m.run(r, c, r.files[i]); e == 0 {
				m.report(c, int64(n), completed)
			} else {
				m.report(c, int64(int32(e.Kernel())), aborted)
			}
		}
		m.mu.Lock()
		m.finish(r, completed)
	}
	m.working = false
}

func (m *module) run(r *request, c command, f *vfs.File) (int, framework.Errno) {
	if f == nil {
		return 0, framework.EBADF
	}
	buffer, ok := r.access(m.memory, c.Buffer, c.Size)
	if !ok {
		return 0, framework.EFAULT
	}
	return r.transfer(f, buffer, c.Offset)
}

func (m *module) finish(r *request, s state) {
	for _, f := range r.files {
		if f != nil {
			f.Release()
		}
	}
	r.state, r.files = s, nil
	m.changed.WakeAll()
}

func (r *request) ended() bool { return r.state >= completed }

// operation acts on a request with the lock held, and returns what the title is told of it.
type operation func(*module, *framework.Thread, *request) state

func (m *module) poll(_ *framework.Thread, r *request) state { return r.state }

// cancel aborts a request that has not begun.
func (m *module) cancel(_ *framework.Thread, r *request) state {
	if r.state == submitted {
		m.queue = slices.DeleteFunc(m.queue, func(other *request) bool { return other == r })
		for _, c := range r.commands {
			m.report(c, int64(int32(framework.ECANCELED.Kernel())), aborted)
		}
		m.finish(r, aborted)
	}
	return r.state
}

// delete waits for the request first, because the title is then free to reuse its buffers.
func (m *module) delete(t *framework.Thread, r *request) state {
	for !r.ended() {
		m.changed.Wait(t, &m.mu, "asynchronous I/O", time.Time{})
	}
	delete(m.requests, r.id)
	return 0
}

// with runs f on the requests that ids name, with the lock held, and then tells the title what op says of each.
func (m *module) with(t *framework.Thread, ids []submitID, out framework.Ptr[state], op operation, f func([]*request) framework.Errno) framework.KernelError {
	if _, ok := out.Writable(t, uint64(len(ids))); !ok {
		return framework.EFAULT.Kernel()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := make([]*request, len(ids))
	for i, id := range ids {
		if requests[i] = m.requests[id]; requests[i] == nil {
			return framework.EINVAL.Kernel()
		}
	}
	e := f(requests)
	for i, r := range requests {
		out.Index(i).Store(t, op(m, t, r))
	}
	return e.Kernel()
}

func loadIDs(t *framework.Thread, list framework.Ptr[submitID], count int32) ([]submitID, framework.KernelError) {
	if count <= 0 || count > maxCommands {
		return nil, framework.EINVAL.Kernel()
	}
	ids, ok := list.Readable(t, uint64(count))
	if !ok {
		return nil, framework.EFAULT.Kernel()
	}
	return ids, 0
}

func atOnce([]*request) framework.Errno { return 0 }

func one(op operation) func(*module, *framework.Thread, submitID, framework.Ptr[state]) framework.KernelError {
	return func(m *module, t *framework.Thread, id submitID, out framework.Ptr[state]) framework.KernelError {
		return m.with(t, []submitID{id}, out, op, atOnce)
	}
}

func many(op operation) func(*module, *framework.Thread, framework.Ptr[submitID], int32, framework.Ptr[state]) framework.KernelError {
	return func(m *module, t *framework.Thread, list framework.Ptr[submitID], count int32, out framework.Ptr[state]) framework.KernelError {
		ids, err := loadIDs(t, list, count)
		if err != 0 {
			return err
		}
		return m.with(t, ids, out, op, atOnce)
	}
}

// waitForAny is the mode in which one request is enough.
const waitForAny = 2

func (m *module) waitOne(t *framework.Thread, id submitID, out framework.Ptr[state], microseconds framework.Ptr[uint32]) framework.KernelError {
	return m.wait(t, []submitID{id}, out, waitForAny, microseconds)
}

func (m *module) waitMany(t *framework.Thread, list framework.Ptr[submitID], count int32, out framework.Ptr[state], mode uint32, microseconds framework.Ptr[uint32]) framework.KernelError {
	ids, err := loadIDs(t, list, count)
	if err != 0 {
		return err
	}
	return m.wait(t, ids, out, mode, microseconds)
}

// wait has no limit if the timeout is absent or 0.
func (m *module) wait(t *framework.Thread, ids []submitID, out framework.Ptr[state], mode uint32, microseconds framework.Ptr[uint32]) framework.KernelError {
	var deadline time.Time
	if limit, ok := microseconds.Load(t); limit != 0 {
		deadline = time.Now().Add(time.Duration(limit) * time.Microsecond)
	} else if !ok && microseconds != 0 {
		return framework.EFAULT.Kernel()
	}
	return m.with(t, ids, out, (*module).poll, func(requests []*request) framework.Errno {
		for inTime := true; !satisfied(requests, mode); inTime = m.changed.Wait(t, &m.mu, "asynchronous I/O", deadline) {
			if !inTime {
				return framework.ETIMEDOUT
			}
		}
		return 0
	})
}

func satisfied(requests []*request, mode uint32) bool {
	if mode == waitForAny {
		return slices.ContainsFunc(requests, (*request).ended)
	}
	return !slices.ContainsFunc(requests, func(r *request) bool { return !r.ended() })
}
