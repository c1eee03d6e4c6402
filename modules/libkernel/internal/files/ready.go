package files

import (
	"slices"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

// A file is always ready to read and write, a socket is not, and nothing is ever exceptional.

// await waits until count finds something ready, and returns its last answer. A negative timeout never ends.
func (m *module) await(t *framework.Thread, timeout time.Duration, count func() abi.Result) (ready abi.Result) {
	var deadline time.Time
	if timeout >= 0 {
		deadline = time.Now().Add(timeout)
	}
	m.fs.Await(t, "a descriptor to become ready", deadline, func() bool {
		ready = count()
		return ready != 0
	})
	return ready
}

func (m *module) isOpen(fd framework.FD) bool {
	_, e := m.fs.CloseOnExec(fd)
	return e == 0
}

func (m *module) selectReady(t *framework.Thread, limit int32, read, write, except framework.Ptr[uint64], timeout framework.Ptr[timeval]) abi.Result {
	const longest = 1 << 32 // seconds; more would overflow
	wait := time.Duration(-1)
	if timeout != 0 {
		v, ok := timeout.Load(t)
		if !ok {
			return abi.Status(framework.EFAULT)
		}
		if !v.valid() || v.Seconds < 0 {
			return abi.Status(framework.EINVAL)
		}
		wait = time.Duration(min(v.Seconds, longest))*time.Second + time.Duration(v.Microseconds)*time.Microsecond
	}
	if limit < 0 {
		return abi.Status(framework.EINVAL)
	}
	var sets [3][]uint64
	for i, p := range [...]framework.Ptr[uint64]{read, write, except} {
		var e framework.Errno
		if sets[i], e = m.loadSet(t, p, min(framework.FD(limit), vfs.MaxDescriptors)); e != 0 {
			return abi.Status(e)
		}
	}
	asked := [2][]uint64{slices.Clone(sets[0]), slices.Clone(sets[1])}
	return m.await(t, wait, func() (ready abi.Result) {
		for _, set := range sets {
			clear(set)
		}
		for i, set := range asked {
			for fd := range min(framework.FD(limit), framework.FD(64*len(set))) {
				if set[fd/64]>>(fd%64)&1 == 0 {
					continue
				}
				read, write, e := m.fs.Ready(fd)
				if e != 0 {
					return abi.Status(e)
				}
				if [2]bool{read, write}[i] {
					sets[i][fd/64] |= 1 << (fd % 64)
					ready++
				}
			}
		}
		return ready
	})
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

func (m *module) poll(t *framework.Thread, list framework.Ptr[pollFD], count uint32, milliseconds int32) abi.Result {
	if count > vfs.MaxDescriptors || milliseconds < -1 {
		return abi.Status(framework.EINVAL)
	}
	entries, ok := list.Writable(t, uint64(count))
	if !ok {
		return abi.Status(framework.EFAULT)
	}
	return m.await(t, time.Duration(milliseconds)*time.Millisecond, func() (ready abi.Result) {
		for i := range entries {
			if entries[i].Results = m.pollOne(entries[i]); entries[i].Results != 0 {
				ready++
			}
		}
		return ready
	})
}

func (m *module) pollOne(p pollFD) (results uint16) {
	read, write, e := m.fs.Ready(p.FD)
	if e != 0 && p.FD >= 0 {
		return pollInvalid
	}
	if read {
		results |= pollIn | pollReadNormal
	}
	if write {
		results |= pollOut
	}
	return results & p.Events
}
