package files

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func (m *module) close(_ *framework.Thread, fd framework.FD) abi.Result {
	return abi.Status(m.fs.Close(fd))
}

func (m *module) lseek(_ *framework.Thread, fd framework.FD, offset int64, whence int32) abi.Result {
	return abi.Value(m.fs.Lseek(fd, offset, int(whence)))
}

func (m *module) ftruncate(_ *framework.Thread, fd framework.FD, size int64) abi.Result {
	return abi.Status(m.fs.Truncate(fd, size))
}

func (m *module) fsync(_ *framework.Thread, fd framework.FD) abi.Result {
	return abi.Status(m.fs.Sync(fd))
}

func (m *module) sync(*framework.Thread) { m.fs.SyncAll() }

func (m *module) fstat(t *framework.Thread, fd framework.FD, out framework.Ptr[framework.Stat]) abi.Result {
	info, e := m.fs.Fstat(fd)
	return abi.Status(storeStat(t, out, info, e))
}

func (m *module) fchmod(_ *framework.Thread, fd framework.FD, mode framework.FileMode) abi.Result {
	return abi.Status(m.fs.Do(fd, func(f *vfs.File) framework.Errno { return f.Chmod(mode) }))
}

func (m *module) getdents(t *framework.Thread, fd framework.FD, buffer framework.Addr, size int32) abi.Result {
	return m.getdirentries(t, fd, buffer, size, 0)
}

func (m *module) getdirentries(t *framework.Thread, fd framework.FD, buffer framework.Addr, size int32, base framework.Ptr[int64]) abi.Result {
	return abi.Value(vfs.Use(m.fs, fd, func(f *vfs.File) (int, framework.Errno) {
		into, ok := t.Memory().Writable(buffer, uint64(max(size, 0)))
		if !ok || base != 0 && base.At(t) == nil {
			return 0, framework.EFAULT
		}
		n, offset, e := f.ReadRecords(into)
		if e == 0 && base != 0 {
			base.Store(t, offset)
		}
		return n, e
	}))
}

func (m *module) dup(_ *framework.Thread, fd framework.FD) abi.Result {
	return abi.Value(m.fs.Dup(fd, 0))
}

func (m *module) dup2(_ *framework.Thread, fd, to framework.FD) abi.Result {
	return abi.Value(to, m.fs.Dup2(fd, to))
}

type command int32

// From FreeBSD's sys/fcntl.h.
const (
	duplicate             command = 0
	getDescriptorFlags    command = 1
	setDescriptorFlags    command = 2
	getFileFlags          command = 3
	setFileFlags          command = 4
	duplicateTo           command = 10
	readAhead             command = 15
	readAheadSwitch       command = 16
	duplicateCloseExec    command = 17
	duplicateToCloseExec  command = 18
	descriptorCloseOnExec         = 1
)

func (m *module) fcntl(t *framework.Thread, fd framework.FD, cmd command, arg int32) abi.Result {
	f, e := m.fs.Get(fd)
	if e != 0 {
		return abi.Status(e)
	}
	defer f.Release()
	switch other := framework.FD(arg); cmd {
	case duplicate, duplicateCloseExec, duplicateTo, duplicateToCloseExec:
		if cmd == duplicate || cmd == duplicateCloseExec {
			other, e = m.fs.Dup(fd, other)
		} else {
			e = m.fs.Dup2(fd, other)
		}
		if e == 0 && cmd >= duplicateCloseExec {
			e = m.fs.SetCloseOnExec(other, true)
		}
		return abi.Value(other, e)
	case getDescriptorFlags:
		set, e := m.fs.CloseOnExec(fd)
		if set {
			return descriptorCloseOnExec
		}
		return abi.Status(e)
	case setDescriptorFlags:
		return abi.Status(m.fs.SetCloseOnExec(fd, arg&descriptorCloseOnExec != 0))
	case getFileFlags:
		return abi.Result(f.Flags())
	case setFileFlags:
		f.SetFlags(framework.OpenFlags(arg))
		return 0
	case readAhead, readAheadSwitch: // hints, which the host does without
		return 0
	}
	if cmd > 0 && cmd < readAhead {
		t.Unsupported("fcntl command %d", cmd)
	}
	return abi.Status(framework.EINVAL)
}
