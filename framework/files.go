package framework

import "time"

// FD is a guest file descriptor. 0, 1 and 2 start as the standard streams.
type FD int32

// OpenFlags are FreeBSD's flags for open.
type OpenFlags int32

// From FreeBSD's sys/fcntl.h.
const (
	OpenRead      OpenFlags = 0
	OpenWrite     OpenFlags = 1
	OpenReadWrite OpenFlags = 2
	OpenAccess    OpenFlags = 3 // the mask of the three above
	OpenAppend    OpenFlags = 0x8
	OpenCreate    OpenFlags = 0x200
	OpenTruncate  OpenFlags = 0x400
	OpenExclusive OpenFlags = 0x800
	OpenDirectory OpenFlags = 0x20000
)

// FileMode is FreeBSD's mode_t: a file type and permission bits.
type FileMode uint16

// The file types.
const (
	ModeType      FileMode = 0o170000
	ModeDevice    FileMode = 0o020000
	ModeDirectory FileMode = 0o040000
	ModeRegular   FileMode = 0o100000
)

// FileInfo describes a file.
type FileInfo struct {
	Name     string
	Mode     FileMode
	Inode    uint32
	Size     int64
	Modified time.Time
}

// Stat is FreeBSD 11's struct stat.
type Stat struct {
	Device, Inode               uint32
	Mode                        FileMode
	Links                       uint16
	User, Group, SpecialDevice  uint32
	Accessed, Modified, Changed StatTime
	Size, Blocks                int64
	BlockSize, Flags, Version   uint32
	_                           uint32
	Born                        StatTime
}

// StatTime is a struct timespec in a Stat.
type StatTime struct{ Seconds, Nanoseconds int64 }

// Stat lays the description out for the title. All four times are that of the last change.
func (info FileInfo) Stat() Stat {
	const sector, blockSize = 512, 0x10000
	at := StatTime{info.Modified.Unix(), int64(info.Modified.Nanosecond())}
	return Stat{
		Inode: info.Inode, Mode: info.Mode, Links: 1, Accessed: at, Modified: at, Changed: at, Born: at,
		Size: info.Size, Blocks: (info.Size + sector - 1) / sector, BlockSize: blockSize,
	}
}

// Files is the title's view of the file system, and its table of descriptors. Paths are the
// guest's, such as /app0/data.bin; none leads outside the mounts.
type Files interface {
	Open(path string, flags OpenFlags, mode FileMode) (FD, Errno)
	Close(FD) Errno
	// Read and ReadAt return 0 at the end of the file.
	Read(fd FD, into []byte) (int, Errno)
	ReadAt(fd FD, into []byte, offset int64) (int, Errno)
	Write(fd FD, data []byte) (int, Errno)
	WriteAt(fd FD, data []byte, offset int64) (int, Errno)
	// Lseek takes io.SeekStart, io.SeekCurrent or io.SeekEnd.
	Lseek(fd FD, offset int64, whence int) (int64, Errno)
	Truncate(fd FD, size int64) Errno
	Sync(FD) Errno
	Fstat(FD) (FileInfo, Errno)
	Stat(path string) (FileInfo, Errno)
	// ReadDir lists an open directory, "." and ".." first.
	ReadDir(FD) ([]FileInfo, Errno)
	Mkdir(path string, mode FileMode) Errno
	Rmdir(path string) Errno
	Unlink(path string) Errno
	Rename(from, to string) Errno
	Getwd() string
	Chdir(path string) Errno
}

// Mounts is the service that joins the guest's paths to the host's. Plugins are not offered it.
type Mounts interface {
	// Mount shows a host folder at a guest path.
	Mount(path, hostDir string, writable bool) Errno
	// Unmount fails with EBUSY while a file under the path is open.
	Unmount(path string) Errno
	// WriteError returns the first error by which the host cut a change to a mount short, such as ENOSPC.
	// What the title wrote there is then not what it meant to.
	WriteError(path string) Errno
	// HostPath returns the host file behind a guest path.
	HostPath(path string) (string, Errno)
}
