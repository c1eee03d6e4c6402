package libc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/stream"
)

var ownBuffer = framework.Partial("the caller's buffer and size are not used")

var fileExports = slices.Concat(
	[]export{
		variable("__isthreaded", one),
		variable("__stdinp", func(g *globals) *filePointer { return &g.streamPointers[stdin] }),
		variable("__stdoutp", func(g *globals) *filePointer { return &g.streamPointers[stdout] }),
		variable("__stderrp", func(g *globals) *filePointer { return &g.streamPointers[stderr] }),
		variable("_Stdin", func(g *globals) *fileRecord { return &g.streams[stdin] }),
		variable("_Stdout", func(g *globals) *fileRecord { return &g.streams[stdout] }),
		variable("_Stderr", func(g *globals) *fileRecord { return &g.streams[stderr] }),

		framework.Func2("fopen", (*libc).fopen, full),
		framework.Func2("fdopen", (*libc).fdopen, full),
		framework.Func3("freopen", (*libc).freopen, framework.Partial("a null path, which only changes the mode, fails")),
		framework.Func1("fclose", (*libc).fclose, full),
		framework.Func1("fflush", (*libc).fflush, full),
		framework.Func4("setvbuf", (*libc).setvbuf, ownBuffer),
		framework.Proc2("setbuf", (*libc).setbuf, ownBuffer),
		framework.Func1("fileno", (*libc).fileno, full),
		framework.Func1("feof", func(c *libc, t *thread, p filePointer) bool { return c.hasFlag(t, p, stream.AtEnd) }, full),
		framework.Func1("ferror", func(c *libc, t *thread, p filePointer) bool { return c.hasFlag(t, p, stream.Failed) }, full),
		framework.Proc1("clearerr", (*libc).clearerr, full),
		framework.Proc1("rewind", (*libc).rewind, full),
		framework.Func2("fgetpos", (*libc).fgetpos, full),
		framework.Func2("fsetpos", (*libc).fsetpos, full),
		framework.Proc1("flockfile", (*libc).flockfile, full),
		framework.Func1("ftrylockfile", (*libc).ftrylockfile, full),
		framework.Proc1("funlockfile", (*libc).funlockfile, full),
	},
	named(framework.Func3("fseek", (*libc).fseek, full), "fseeko"),
	named(framework.Func1("ftell", (*libc).ftell, full), "ftello"),
)

// filePointer is a FILE *.
type filePointer addr

// The standard streams' descriptors.
const (
	stdin framework.FD = iota
	stdout
	stderr
)

// A file is an open stream.
type file struct {
	mu sync.Mutex // held for one call
	stream.Stream
	record  *fileRecord // nil once the stream is closed
	fd      framework.FD
	isInput bool // standard input, where a call may block for ever

	// flockfile's lock lasts across calls.
	owner   framework.ThreadID
	depth   int
	waiters framework.WaitQueue
}

// fileError carries an error number through package stream.
type fileError framework.Errno

func (e fileError) Error() string { return framework.Errno(e).String() }

func asError(errno framework.Errno) error {
	if errno == 0 {
		return nil
	}
	return fileError(errno)
}

func errnoOf(err error) framework.Errno {
	switch errno, ok := errors.AsType[fileError](err); {
	case ok || err == nil:
		return framework.Errno(errno)
	case errors.Is(err, stream.ErrDirection):
		return framework.EBADF
	}
	return framework.EIO
}

// descriptor is the stream.File under a FILE.
type descriptor struct {
	files framework.Files
	fd    framework.FD
	// prompt is flushed before each read, so that a question shows before its answer is awaited.
	prompt *file
}

func (d descriptor) Read(into []byte) (int, error) {
	if d.prompt != nil {
		_ = d.prompt.flush() // that stream's error flag records a failure
	}
	n, errno := d.files.Read(d.fd, into)
	return max(n, 0), asError(errno)
}

func (d descriptor) Write(data []byte) (int, error) {
	n, errno := d.files.Write(d.fd, data)
	return max(n, 0), asError(errno)
}

func (d descriptor) Seek(offset int64, whence int) (int64, error) {
	position, errno := d.files.Lseek(d.fd, offset, whence)
	return position, asError(errno)
}

func (f *file) attach(d descriptor, flags stream.Flags) {
	*f.record = fileRecord{Flags: flags, Descriptor: int16(d.fd)}
	f.Stream, f.fd = stream.New(d, &f.record.Flags), d.fd
}

func (c *libc) addStream(record *fileRecord, d descriptor, flags stream.Flags) *file {
	f := &file{record: record}
	f.attach(d, flags)
	c.streams.add(addressOf(record), f)
	return f
}

// openStandardStreams buffers standard output by the line, which keeps it in step with standard error and the log.
func (c *libc) openStandardStreams() {
	open := func(fd framework.FD, flags stream.Flags, prompt *file) *file {
		c.globals.streamPointers[fd] = filePointer(addressOf(&c.globals.streams[fd]))
		return c.addStream(&c.globals.streams[fd], descriptor{c.files, fd, prompt}, flags)
	}
	out := open(stdout, stream.Writable|stream.LineBuffered, nil)
	open(stderr, stream.Writable|stream.Unbuffered, nil)
	open(stdin, stream.Readable, out).isInput = true
}

func (c *libc) standard(fd framework.FD) filePointer { return c.globals.streamPointers[fd] }

// Close writes what every stream still holds, however the run ended.
func (c *libc) Close() error {
	var all error
	for _, f := range c.streams.values() {
		if err := f.flush(); err != nil {
			all = errors.Join(all, fmt.Errorf("write the last output to descriptor %d: %w", f.fd, err))
		}
	}
	return all
}

// flush passes over flockfile's lock, whose owner may be gone, and over standard input while it is in use.
func (f *file) flush() error {
	if !f.mu.TryLock() {
		if f.isInput {
			return nil
		}
		f.mu.Lock()
	}
	defer f.mu.Unlock()
	return f.Flush()
}

// lock returns a stream for the length of one call, which must defer unlock.
func (c *libc) lock(t *thread, p filePointer) *file {
	f := c.streams.get(t, addr(p), "an open stream")
	f.mu.Lock()
	if f.isAnothers(t) || f.record == nil {
		f.await(t)
	}
	f.Err = nil
	return f
}

func (f *file) isAnothers(t *thread) bool { return f.owner != 0 && f.owner != t.ID() }

// await waits for flockfile's lock. If the thread ends instead, it leaves mu unlocked.
func (f *file) await(t *thread) {
	acquired := false
	defer func() {
		if !acquired {
			f.mu.Unlock()
		}
	}()
	for f.isAnothers(t) {
		f.waiters.Wait(t, &f.mu, "a locked stream", time.Time{})
	}
	if f.record == nil {
		t.Crash("another thread closed the stream")
	}
	acquired = true
}

// unlock also turns a failure during the call into errno.
func (f *file) unlock(t *thread) {
	if f.Err != nil {
		t.SetErrno(errnoOf(f.Err))
	}
	f.mu.Unlock()
}

func (c *libc) flockfile(t *thread, p filePointer) {
	f := c.lock(t, p)
	defer f.unlock(t)
	f.owner, f.depth = t.ID(), f.depth+1
}

func (c *libc) ftrylockfile(t *thread, p filePointer) int32 {
	f := c.streams.get(t, addr(p), "an open stream")
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isAnothers(t) {
		return -1
	}
	f.owner, f.depth = t.ID(), f.depth+1
	return 0
}

func (c *libc) funlockfile(t *thread, p filePointer) {
	f := c.lock(t, p)
	defer f.unlock(t)
	if f.depth = max(f.depth-1, 0); f.depth == 0 {
		f.owner = 0
		f.waiters.WakeAll()
	}
}

// parseMode gives flags of 0 for a mode that is not one.
func parseMode(mode string) (open framework.OpenFlags, flags stream.Flags) {
	switch mode[:min(len(mode), 1)] {
	case "r":
		open, flags = framework.OpenRead, stream.Readable
	case "w":
		open, flags = framework.OpenWrite|framework.OpenCreate|framework.OpenTruncate, stream.Writable
	case "a":
		open, flags = framework.OpenWrite|framework.OpenCreate|framework.OpenAppend, stream.Writable|stream.Appending
	default:
		return 0, 0
	}
	if strings.Contains(mode, "+") {
		open, flags = open&^framework.OpenAccess|framework.OpenReadWrite, flags&stream.Appending|stream.ReadWrite
	}
	if strings.Contains(mode, "x") {
		open |= framework.OpenExclusive
	}
	return open, flags
}

func (c *libc) open(t *thread, path, mode cString) (descriptor, stream.Flags, framework.Errno) {
	open, flags := parseMode(mode.Get(t))
	name, readable := path.Load(t)
	switch {
	case flags == 0:
		return descriptor{}, 0, framework.EINVAL
	case !readable:
		return descriptor{}, 0, framework.EFAULT
	}
	fd, errno := c.files.Open(name, open, 0o666)
	if errno == 0 && flags&stream.Appending != 0 {
		c.files.Lseek(fd, 0, io.SeekEnd) // only ftell needs it, and a device may refuse
	}
	return descriptor{files: c.files, fd: fd}, flags, errno
}

func (c *libc) newStream(t *thread, d descriptor, flags stream.Flags) filePointer {
	record, err := allocate[fileRecord](c.host)
	if err != nil {
		t.Stop(err)
	}
	c.addStream(record, d, flags)
	return filePointer(addressOf(record))
}

func (c *libc) fopen(t *thread, path, mode cString) filePointer {
	d, flags, errno := c.open(t, path, mode)
	if errno != 0 {
		return fail(t, errno, filePointer(0))
	}
	return c.newStream(t, d, flags)
}

func (c *libc) fdopen(t *thread, fd framework.FD, mode cString) filePointer {
	_, flags := parseMode(mode.Get(t))
	if flags == 0 {
		return fail(t, framework.EINVAL, filePointer(0))
	}
	if _, errno := c.files.Fstat(fd); errno != 0 {
		return fail(t, errno, filePointer(0))
	}
	return c.newStream(t, descriptor{files: c.files, fd: fd}, flags)
}

// detach closes a stream's descriptor. Reads and writes then fail with EBADF.
func (c *libc) detach(f *file) framework.Errno {
	flushed, closed := errnoOf(f.Flush()), c.files.Close(f.fd)
	f.attach(descriptor{files: c.files, fd: -1}, 0)
	return cmp.Or(flushed, closed)
}

func (c *libc) freopen(t *thread, path, mode cString, p filePointer) filePointer {
	f := c.lock(t, p)
	defer f.unlock(t)
	if path == 0 {
		return fail(t, framework.EOPNOTSUPP, filePointer(0))
	}
	c.detach(f) // C says to ignore a failure
	d, flags, errno := c.open(t, path, mode)
	if errno != 0 {
		return fail(t, errno, filePointer(0))
	}
	f.attach(d, flags)
	return p
}

func (c *libc) fclose(t *thread, p filePointer) int32 {
	f := c.lock(t, p)
	defer f.unlock(t)
	errno := c.detach(f)
	f.owner, f.depth = 0, 0
	f.waiters.WakeAll()
	// The standard streams stay, for freopen.
	if offset := uint64(addr(p) - addressOf(&c.globals.streams)); offset >= sizeOf[[3]fileRecord]() {
		f.record, f.Flags = nil, new(stream.Flags)
		c.streams.remove(addr(p))
		c.host.Free(addr(p))
	}
	return status(t, errno)
}

func (c *libc) fflush(t *thread, p filePointer) int32 {
	if p == 0 {
		return status(t, errnoOf(c.Close()))
	}
	f := c.lock(t, p)
	defer f.unlock(t)
	return status(t, errnoOf(f.Flush()))
}

// The modes of setvbuf.
const (
	fullyBuffered int32 = iota
	lineBuffered
	unbuffered
)

func (c *libc) setvbuf(t *thread, p filePointer, _ addr, mode int32, _ uint64) int32 {
	if mode < fullyBuffered || mode > unbuffered {
		return status(t, framework.EINVAL)
	}
	f := c.lock(t, p)
	defer f.unlock(t)
	*f.Flags &^= stream.LineBuffered | stream.Unbuffered
	*f.Flags |= [...]stream.Flags{lineBuffered: stream.LineBuffered, unbuffered: stream.Unbuffered}[mode]
	return status(t, errnoOf(f.Flush()))
}

func (c *libc) setbuf(t *thread, p filePointer, buffer addr) {
	mode := fullyBuffered
	if buffer == 0 {
		mode = unbuffered
	}
	c.setvbuf(t, p, buffer, mode, 0)
}

func (c *libc) fileno(t *thread, p filePointer) framework.FD {
	f := c.lock(t, p)
	defer f.unlock(t)
	return f.fd
}

func (c *libc) hasFlag(t *thread, p filePointer, flag stream.Flags) bool {
	f := c.lock(t, p)
	defer f.unlock(t)
	return f.Has(flag)
}

func (c *libc) clearerr(t *thread, p filePointer) {
	f := c.lock(t, p)
	defer f.unlock(t)
	*f.Flags &^= stream.AtEnd | stream.Failed
}

func (c *libc) fseek(t *thread, p filePointer, offset int64, whence int32) int32 {
	if whence < io.SeekStart || whence > io.SeekEnd {
		return status(t, framework.EINVAL)
	}
	f := c.lock(t, p)
	defer f.unlock(t)
	_, err := f.Seek(offset, int(whence))
	return status(t, errnoOf(err))
}

func (c *libc) rewind(t *thread, p filePointer) {
	c.fseek(t, p, 0, io.SeekStart)
	c.clearerr(t, p)
}

func (c *libc) ftell(t *thread, p filePointer) int64 {
	f := c.lock(t, p)
	defer f.unlock(t)
	position, err := f.Position()
	if err != nil {
		return fail(t, errnoOf(err), int64(-1))
	}
	return position
}

func (c *libc) fgetpos(t *thread, p filePointer, out framework.Ptr[int64]) int32 {
	position := c.ftell(t, p)
	if position < 0 {
		return -1
	}
	out.Set(t, position)
	return 0
}

func (c *libc) fsetpos(t *thread, p filePointer, position framework.Ptr[int64]) int32 {
	return c.fseek(t, p, position.Get(t), io.SeekStart)
}
