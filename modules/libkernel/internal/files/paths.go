package files

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func withPath(t *framework.Thread, path framework.CString, f func(string) framework.Errno) abi.Result {
	text, e := vfs.LoadPath(t, path)
	if e == 0 {
		e = f(text)
	}
	return abi.Status(e)
}

func (m *module) open(t *framework.Thread, path framework.CString, flags framework.OpenFlags, mode framework.FileMode) abi.Result {
	text, e := vfs.LoadPath(t, path)
	if e != 0 {
		return abi.Status(e)
	}
	return abi.Value(m.fs.Open(text, flags, mode))
}

func storeStat(t *framework.Thread, out framework.Ptr[framework.Stat], info framework.FileInfo, e framework.Errno) framework.Errno {
	if e == 0 && !out.Store(t, info.Stat()) {
		return framework.EFAULT
	}
	return e
}

func (m *module) stat(t *framework.Thread, path framework.CString, out framework.Ptr[framework.Stat]) abi.Result {
	return withPath(t, path, func(path string) framework.Errno {
		info, e := m.fs.Stat(path)
		return storeStat(t, out, info, e)
	})
}

func (m *module) exists(path string) framework.Errno {
	_, e := m.fs.Stat(path)
	return e
}

func (m *module) checkReachability(t *framework.Thread, path framework.CString) abi.Result {
	return withPath(t, path, m.exists)
}

func (m *module) access(t *framework.Thread, path framework.CString, mode int32) abi.Result {
	const write, all = 2, 7 // W_OK, and with R_OK and X_OK
	switch {
	case mode&^all != 0:
		return abi.Status(framework.EINVAL)
	case mode&write != 0:
		return withPath(t, path, m.fs.CheckWritable)
	}
	return withPath(t, path, m.exists)
}

func (m *module) mkdir(t *framework.Thread, path framework.CString, mode framework.FileMode) abi.Result {
	return withPath(t, path, func(path string) framework.Errno { return m.fs.Mkdir(path, mode) })
}

func (m *module) rmdir(t *framework.Thread, path framework.CString) abi.Result {
	return withPath(t, path, m.fs.Rmdir)
}

func (m *module) unlink(t *framework.Thread, path framework.CString) abi.Result {
	return withPath(t, path, m.fs.Unlink)
}

func (m *module) chdir(t *framework.Thread, path framework.CString) abi.Result {
	return withPath(t, path, m.fs.Chdir)
}

func (m *module) rename(t *framework.Thread, from, to framework.CString) abi.Result {
	source, e := vfs.LoadPath(t, from)
	if e != 0 {
		return abi.Status(e)
	}
	return withPath(t, to, func(target string) framework.Errno { return m.fs.Rename(source, target) })
}

func (m *module) chmod(t *framework.Thread, path framework.CString, mode framework.FileMode) abi.Result {
	return withPath(t, path, func(path string) framework.Errno { return m.fs.Chmod(path, mode) })
}

func (m *module) truncate(t *framework.Thread, path framework.CString, size int64) abi.Result {
	return withPath(t, path, func(path string) framework.Errno { return m.fs.TruncatePath(path, size) })
}

type timeval struct{ Seconds, Microseconds int64 }

func (v timeval) valid() bool     { return v.Microseconds >= 0 && v.Microseconds < 1e6 }
func (v timeval) time() time.Time { return time.Unix(v.Seconds, v.Microseconds*1e3) }

func (m *module) utimes(t *framework.Thread, path framework.CString, times framework.Ptr[[2]timeval]) abi.Result {
	accessed, modified := time.Now(), time.Now()
	if times != 0 {
		pair, ok := times.Load(t)
		if !ok {
			return abi.Status(framework.EFAULT)
		}
		if !pair[0].valid() || !pair[1].valid() {
			return abi.Status(framework.EINVAL)
		}
		accessed, modified = pair[0].time(), pair[1].time()
	}
	return withPath(t, path, func(path string) framework.Errno { return m.fs.SetTimes(path, accessed, modified) })
}
