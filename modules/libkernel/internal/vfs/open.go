package vfs

import (
	"os"

	"github.com/caliban-hle/caliban/framework"
)

// More of FreeBSD's open flags.
const (
	OpenNonBlocking framework.OpenFlags = 0x4
	OpenSync        framework.OpenFlags = 0x80
	OpenDirect      framework.OpenFlags = 0x10000
	OpenCloseOnExec framework.OpenFlags = 0x100000

	// changeable are those that F_SETFL sets.
	changeable = framework.OpenAppend | OpenNonBlocking | OpenSync | OpenDirect
)

// Open implements framework.Files.
func (v *FS) Open(guest string, flags framework.OpenFlags, mode framework.FileMode) (framework.FD, framework.Errno) {
	fd := framework.FD(-1)
	e := v.with(guest, func(n *node) framework.Errno {
		f, e := v.open(n, flags, mode)
		if e == 0 {
			// Still under the lock on names, so that Unmount cannot miss it.
			fd, e = v.table.add(f, 0)
		}
		return e
	})
	if e != 0 {
		v.log.Debug().Str("path", guest).Stringer("error", e).Msg("cannot open")
	} else if flags&OpenCloseOnExec != 0 {
		e = v.SetCloseOnExec(fd, true)
	}
	return fd, e
}

// OpenFile is Open without a descriptor. The caller must Release the file.
func (v *FS) OpenFile(guest string, flags framework.OpenFlags, mode framework.FileMode) (f *File, e framework.Errno) {
	e = v.with(guest, func(n *node) framework.Errno {
		f, e = v.open(n, flags, mode)
		return e
	})
	return f, e
}

func (v *FS) open(n *node, flags framework.OpenFlags, mode framework.FileMode) (*File, framework.Errno) {
	access, create := flags&framework.OpenAccess, flags&framework.OpenCreate != 0
	changes := access != framework.OpenRead || flags&framework.OpenTruncate != 0
	switch {
	case access == framework.OpenAccess:
		return nil, framework.EINVAL
	case !n.exists() && (!create || n.slash || flags&framework.OpenDirectory != 0):
		return nil, framework.ENOENT
	case n.exists() && create && flags&framework.OpenExclusive != 0:
		return nil, framework.EEXIST
	case n.isDir() && changes:
		return nil, framework.EISDIR
	case !n.isDir() && flags&framework.OpenDirectory != 0:
		return nil, framework.ENOTDIR
	}
	f := newFile(n.path, flags)
	f.fs, f.mount = v, n.mount
	var e framework.Errno
	switch {
	case n.device != nil:
		f.device = n.device
	case n.isDir():
		f.folder = &folder{}
	default:
		f.host, e = v.openRegular(n, flags, mode, changes || !n.exists())
	}
	return f, e
}

func (v *FS) openRegular(n *node, flags framework.OpenFlags, mode framework.FileMode, changes bool) (*os.File, framework.Errno) {
	at := n.visible()
	if at.info != nil && !at.info.Mode().IsRegular() {
		v.log.Warn().Str("path", n.path).Msg("refused a host device, pipe or socket")
		return nil, framework.EACCES
	}
	if !changes {
		file, err := at.openFile(os.O_RDONLY, 0)
		return file, v.errno(err)
	}
	ready, hostFlags := v.own, os.O_RDWR
	if !n.exists() {
		ready, hostFlags = v.prepare, hostFlags|os.O_CREATE
		if flags&framework.OpenExclusive != 0 {
			hostFlags |= os.O_EXCL
		}
	}
	if flags&framework.OpenTruncate != 0 {
		hostFlags |= os.O_TRUNC
	}
	root, e := ready(n)
	if e != 0 {
		return nil, e
	}
	file, err := root.OpenFile(n.top.path, hostFlags, hostMode(mode, ownerFile))
	return file, v.changed(n.mount, err)
}
