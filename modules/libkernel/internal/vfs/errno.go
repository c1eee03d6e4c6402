package vfs

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/caliban-hle/caliban/framework"
)

var hostErrors = map[syscall.Errno]framework.Errno{
	syscall.EPERM: framework.EPERM, syscall.ENOENT: framework.ENOENT, syscall.EBADF: framework.EBADF,
	syscall.ENOMEM: framework.ENOMEM, syscall.EACCES: framework.EACCES, syscall.EFAULT: framework.EFAULT,
	syscall.EBUSY: framework.EBUSY, syscall.EEXIST: framework.EEXIST, syscall.EXDEV: framework.EXDEV,
	syscall.ENOTDIR: framework.ENOTDIR, syscall.EISDIR: framework.EISDIR, syscall.EINVAL: framework.EINVAL,
	syscall.ENFILE: framework.ENFILE, syscall.EMFILE: framework.EMFILE, syscall.EFBIG: framework.EFBIG,
	syscall.ENOSPC: framework.ENOSPC, syscall.EROFS: framework.EROFS, syscall.EPIPE: framework.EPIPE,
	syscall.ELOOP: framework.ELOOP, syscall.ENAMETOOLONG: framework.ENAMETOOLONG,
	syscall.ENOTEMPTY: framework.ENOTEMPTY, syscall.EDQUOT: framework.EDQUOT,
}

// errno gives a host error its FreeBSD number. One that has none is logged, and becomes EIO.
func (v *FS) errno(err error) framework.Errno {
	if err == nil {
		return 0
	}
	if host, ok := errors.AsType[syscall.Errno](err); ok && hostErrors[host] != 0 {
		return hostErrors[host]
	}
	if errors.Is(err, fs.ErrClosed) {
		return framework.EBADF
	}
	v.log.Warn().Err(err).Msg("a file operation failed")
	return framework.EIO
}

// changed is errno for the result of a change to a mount, which remembers a failure that is the host's fault.
func (v *FS) changed(m *mount, err error) framework.Errno {
	e := v.errno(err)
	switch e {
	case framework.ENOSPC, framework.EDQUOT, framework.EFBIG, framework.EIO:
		if m.writeError.CompareAndSwap(0, int32(e)) {
			v.log.Warn().Str("mount", m.path).Err(err).Msg("the host cannot store what the title writes")
		}
	}
	return e
}
