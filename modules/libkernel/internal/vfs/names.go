package vfs

import (
	"cmp"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// The host's copies always stay usable by their owner, whatever mode a title asks for.
const (
	ownerFile   fs.FileMode = 0o600
	ownerFolder fs.FileMode = 0o700
)

func hostMode(mode framework.FileMode, owner fs.FileMode) fs.FileMode {
	return fs.FileMode(mode)&fs.ModePerm | owner
}

// inode numbers a file by its path, since the host's numbers do not fit. 0 would mark a deleted entry.
func inode(guest string) uint32 { return max(1, crc32.ChecksumIEEE([]byte(strings.ToLower(guest)))) }

func describe(guest string, host fs.FileInfo, writable bool) framework.FileInfo {
	info := framework.FileInfo{Name: path.Base(guest), Inode: inode(guest), Mode: framework.ModeDirectory | 0o777, Modified: time.Unix(0, 0)}
	if host != nil {
		info.Modified = host.ModTime()
		info.Mode = framework.ModeDirectory | framework.FileMode(host.Mode().Perm())
		if !host.IsDir() {
			info.Mode, info.Size = info.Mode&^framework.ModeType|framework.ModeRegular, host.Size()
		}
	}
	if !writable {
		info.Mode = info.Mode&framework.ModeType | 0o555
	}
	return info
}

func (n *node) describe() framework.FileInfo {
	if n.device != nil {
		return deviceInfo(n.path)
	}
	info := describe(n.path, n.visible().info, n.writable())
	if n.isDir() {
		info.Size = nominalFolderSize
	}
	return info
}

// Stat implements framework.Files.
func (v *FS) Stat(guest string) (info framework.FileInfo, e framework.Errno) {
	e = v.withExisting(guest, func(n *node) framework.Errno {
		info = n.describe()
		return 0
	})
	return info, e
}

// CheckWritable reports why an existing path could not be written to, if it could not.
func (v *FS) CheckWritable(guest string) framework.Errno {
	return v.withExisting(guest, func(n *node) framework.Errno {
		if !n.writable() && n.device == nil {
			return framework.EROFS
		}
		return 0
	})
}

var dots = []string{".", ".."}

// list returns a folder's entries in order of name, after "." and "..". It leaves out refused links.
func (v *FS) list(n *node) []framework.FileInfo {
	names := v.mountedIn(n.path)
	seen := map[string]bool{}
	for _, entry := range n.top.entries() {
		seen[strings.ToLower(entry.Name())] = true
		names = append(names, entry.Name())
	}
	for _, entry := range n.under.entries() {
		if !seen[strings.ToLower(entry.Name())] {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	names = slices.Concat(dots, slices.Compact(names))
	var infos []framework.FileInfo
	for _, name := range names {
		if child, e := v.walk(path.Join(n.path, name), maxLinks); e == 0 && child.exists() {
			info := child.describe()
			info.Name = name
			infos = append(infos, info)
		}
	}
	return infos
}

func (v *FS) isEmpty(n *node) bool { return len(v.list(n)) <= len(dots) }

// Mkdir implements framework.Files.
func (v *FS) Mkdir(guest string, mode framework.FileMode) framework.Errno {
	return v.with(guest, func(n *node) framework.Errno {
		if n.exists() {
			return framework.EEXIST
		}
		root, e := v.prepare(n)
		if e != 0 {
			return e
		}
		return v.changed(n.mount, root.Mkdir(n.top.path, hostMode(mode, ownerFolder)))
	})
}

// Rmdir implements framework.Files.
func (v *FS) Rmdir(guest string) framework.Errno {
	return v.withExisting(guest, func(n *node) framework.Errno {
		if !n.isDir() {
			return framework.ENOTDIR
		}
		return v.remove(n)
	})
}

// Unlink implements framework.Files.
func (v *FS) Unlink(guest string) framework.Errno {
	return v.withExisting(guest, func(n *node) framework.Errno {
		if n.isDir() {
			return framework.EPERM // where Linux says EISDIR
		}
		return v.remove(n)
	})
}

func (v *FS) remove(n *node) framework.Errno {
	switch {
	case !n.writable():
		return framework.EROFS
	case n.synthetic:
		return framework.EBUSY
	case n.isDir() && !v.isEmpty(n):
		return framework.ENOTEMPTY
	}
	root, e := v.prepare(n)
	if e != 0 {
		return e
	}
	if err := n.hide(root); err != nil {
		return v.errno(err)
	}
	if n.mount.under != nil {
		return v.errno(root.RemoveAll(n.top.path)) // with a folder's whiteouts
	}
	return v.errno(root.Remove(n.top.path))
}

// Rename implements framework.Files.
func (v *FS) Rename(from, to string) framework.Errno {
	return v.withExisting(from, func(source *node) framework.Errno {
		target, e := v.resolve(to)
		if e != 0 {
			return e
		}
		if e := checkRename(source, target); e != 0 {
			return e
		}
		return v.rename(source, target)
	})
}

func checkRename(source, target *node) framework.Errno {
	switch {
	case !source.writable() || !target.writable():
		return framework.EROFS
	case source.synthetic || target.synthetic:
		return framework.EBUSY
	case source.mount != target.mount || source.under.isDir():
		return framework.EXDEV
	case strings.HasPrefix(target.top.path, source.top.path+"/"):
		return framework.EINVAL
	case target.isDir() && !source.isDir():
		return framework.EISDIR
	case target.exists() && !target.isDir() && source.isDir(), target.slash && !source.isDir():
		return framework.ENOTDIR
	}
	return 0
}

func (v *FS) rename(source, target *node) framework.Errno {
	if source.top.path == target.top.path {
		return 0
	}
	if target.isDir() {
		if e := v.remove(target); e != 0 {
			return e
		}
	}
	root, e := v.own(source)
	if e != 0 {
		return e
	}
	if _, e := v.prepare(target); e != 0 {
		return e
	}
	if source.isDir() {
		clear(source.top.layer.spellings)
	}
	if err := root.Rename(source.top.path, target.top.path); err != nil {
		return v.changed(source.mount, err)
	}
	return v.errno(source.hide(root))
}

func (v *FS) change(guest string, f func(root *os.Root, n *node) error) framework.Errno {
	return v.withExisting(guest, func(n *node) framework.Errno {
		root, e := v.own(n)
		if e != 0 {
			return e
		}
		return v.errno(f(root, n))
	})
}

// Chmod sets the permission bits, apart from the owner's right to read and write.
func (v *FS) Chmod(guest string, mode framework.FileMode) framework.Errno {
	return v.change(guest, func(root *os.Root, n *node) error {
		if n.isDir() {
			return root.Chmod(n.top.path, hostMode(mode, ownerFolder))
		}
		return root.Chmod(n.top.path, hostMode(mode, ownerFile))
	})
}

// SetTimes sets the times of last access and change.
func (v *FS) SetTimes(guest string, accessed, modified time.Time) framework.Errno {
	return v.change(guest, func(root *os.Root, n *node) error { return root.Chtimes(n.top.path, accessed, modified) })
}

// TruncatePath sets the size of a file that need not be open.
func (v *FS) TruncatePath(guest string, size int64) framework.Errno {
	f, e := v.OpenFile(guest, framework.OpenWrite, 0)
	if e != 0 {
		return e
	}
	return cmp.Or(f.Truncate(size), f.Release())
}
