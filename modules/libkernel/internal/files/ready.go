package files

import (
	"math/bits"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/sys"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

// A file is always ready to read and write and never exceptional, so a call waits only if it asks about nothing else.

// idle waits out a timeout. A negative one never ends.
func idle(t *framework.Thread, timeout time.Duration) {
	for timeout < 0 {
		t.Park("a descriptor to become ready", time.Time{})
	}
	t.Sleep(time.Now().Add(timeout))
}

func (m *module) isOpen(fd framework.FD) bool {
	_, e := m.fs.CloseOnExec(fd)
	return e == 0
}

func (m *module) selectReady(t *framework.Thread, limit int32, read, write, except framework.Ptr[uint64], timeout framework.Ptr[timeval]) sys.Result {
	const longest = 1 << 32 // seconds; more would overflow
	wait := time.Duration(-1)
	if timeout != 0 {
		v, ok := timeout.Load(t)
		if !ok {
			return sys.Status(framework.EFAULT)
		}
		if !v.valid() || v.Seconds < 0 {
			return sys.Status(framework.EINVAL)
		}
		wait = time.Duration(min(v.Seconds, longest))*time.Second + time.Duration(v.Microseconds)*time.Microsecond
	}
	if limit < 0 {
		return sys.Status(framework.EINVAL)
	}
	var sets [3][]uint64
	for i, p := range [...]framework.Ptr[uint64]{read, write, except} {
		var e framework.Errno
		if sets[i], e = m.loadSet(t, p, min(framework.FD(limit), vfs.MaxDescriptors)); e != 0 {
			return sys.Status(e)
		}
	}
	clear(sets[2])
	ready := 0
	for _, set := range sets[:2] {
		if len(set) > 0 && limit%64 != 0 {
			set[len(set)-1] &= 1<<(limit%64) - 1
		}
		for _, word := range set {
			ready += bits.OnesCount64(word)
		}
	}
	if ready == 0 {
		idle(t, wait)
	}
	return sys.Result(ready)
}

// loadSet returns an fd_set in place, if every descriptor in it below limit is open.
func (m *module) loadSet(t *framework.Thread, p framework.Ptr[uint64], limit framework.FD) ([]uint64, framework.Errno) {
	if p == 0 {
		return nil, 0
	}
	set, ok := p.Writable(t, uint64(limit+63)/64)
	if !ok {
		return nil, framework.EFAULT
	}
	for fd := range limit {
		if set[fd/64]>>(fd%64)&1 != 0 && !m.isOpen(fd) {
			return nil, framework.EBADF
		}
	}
	return set, 0
}

type pollFD struct {
	FD              framework.FD
	Events, Results uint16
}

// From FreeBSD's sys/poll.h.
const (
	pollIn, pollOut, pollReadNormal = 0x1, 0x4, 0x40
	pollInvalid                     = 0x20
)

func (m *module) poll(t *framework.Thread, list framework.Ptr[pollFD], count uint32, milliseconds int32) sys.Result {
	if count > vfs.MaxDescriptors || milliseconds < -1 {
		return sys.Status(framework.EINVAL)
	}
	entries, ok := list.Writable(t, uint64(count))
	if !ok {
		return sys.Status(framework.EFAULT)
	}
	var ready sys.Result
	for i := range entries {
		switch p := &entries[i]; {
		case p.FD < 0:
			p.Results = 0
		case m.isOpen(p.FD):
			p.Results = p.Events & (pollIn | pollOut | pollReadNormal)
		default:
			p.Results = pollInvalid
		}
		if entries[i].Results != 0 {
			ready++
		}
	}
	if ready == 0 {
		idle(t, time.Duration(milliseconds)*time.Millisecond)
	}
	return ready
}
