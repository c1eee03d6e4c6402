package vfs

import (
	"github.com/caliban-hle/caliban/framework"
)

// Stat is FreeBSD 11's struct stat.
type Stat struct {
	Device, Inode               uint32
	Mode                        framework.FileMode
	Links                       uint16
	User, Group, SpecialDevice  uint32
	Accessed, Modified, Changed Timespec
	Size, Blocks                int64
	BlockSize, Flags, Version   uint32
	_                           uint32
	Born                        Timespec
}

// Timespec is struct timespec.
type Timespec struct{ Seconds, Nanoseconds int64 }

// StatOf lays a description out for the title. All four times are that of the last change.
func StatOf(info framework.FileInfo) Stat {
	const sector, blockSize = 512, 0x10000
	at := Timespec{info.Modified.Unix(), int64(info.Modified.Nanosecond())}
	return Stat{
		Inode: info.Inode, Mode: info.Mode, Links: 1, Accessed: at, Modified: at, Changed: at, Born: at,
		Size: info.Size, Blocks: (info.Size + sector - 1) / sector, BlockSize: blockSize,
	}
}

// LoadPath copies a path out of guest memory.
func LoadPath(t *framework.Thread, path framework.CString) (string, framework.Errno) {
	text, ok := t.Memory().CString(framework.Addr(path), MaxPath)
	switch {
	case !ok:
		return "", framework.EFAULT
	case len(text) == MaxPath:
		return "", framework.ENAMETOOLONG
	}
	return string(text), 0
}
