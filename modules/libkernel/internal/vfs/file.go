package vfs

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// File is an open file, which duplicated descriptors share. One of host, folder and device is set.
type File struct {
	fs     *FS
	mount  *mount
	path   string
	host   *os.File
	folder *folder
	device *device
	// endpoint is set, beside device, for a socket.
	endpoint Endpoint

	references atomic.Int32
	flags      atomic.Int32

	// mu guards the offset and a folder's listing.
	mu     sync.Mutex
	offset int64
}

func newFile(guest string, flags framework.OpenFlags) *File {
	f := &File{path: guest}
	f.references.Store(1)
	f.flags.Store(int32(flags & (framework.OpenAccess | changeable)))
	return f
}

// Retain adds a reference, which keeps the file open until its own Release.
func (f *File) Retain() *File {
	f.references.Add(1)
	return f
}

// Release drops a reference. The last one closes the file.
func (f *File) Release() framework.Errno {
	switch {
	case f.references.Add(-1) != 0:
	case f.host != nil:
		return f.fs.changed(f.mount, f.host.Close())
	case f.endpoint != nil:
		f.endpoint.Close()
	}
	return 0
}

// Path returns the guest path by which the file was opened.
func (f *File) Path() string { return f.path }

// Flags returns the access mode and the flags that still apply.
func (f *File) Flags() framework.OpenFlags { return framework.OpenFlags(f.flags.Load()) }

// SetFlags changes those flags that can be changed.
func (f *File) SetFlags(flags framework.OpenFlags) {
	f.flags.Store(int32(f.Flags()&^changeable | flags&changeable))
}

// Readable reports whether the file was opened for reading.
func (f *File) Readable() bool { return f.Flags()&framework.OpenAccess != framework.OpenWrite }

// Writable reports whether the file was opened for writing.
func (f *File) Writable() bool { return f.Flags()&framework.OpenAccess != framework.OpenRead }

// Read reads at the file's offset, and moves it on.
func (f *File) Read(into []byte) (int, framework.Errno) {
	if f.device != nil && f.Readable() {
		return f.device.read(into)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.folder != nil {
		return f.readFolder(into), 0
	}
	n, e := f.ReadAt(into, f.offset)
	f.offset += int64(n)
	return n, e
}

// ReadAt fills into, unless the file ends first.
func (f *File) ReadAt(into []byte, offset int64) (int, framework.Errno) {
	if e := f.checkPositioned(f.Readable(), offset); e != 0 {
		return 0, e
	}
	if f.device != nil {
		return f.device.read(into)
	}
	for done := 0; ; {
		n, err := f.host.ReadAt(into[done:], offset+int64(done))
		done += n
		switch {
		case errors.Is(err, syscall.EFAULT) && f.fs.stillWritable(into[done:]):
		case done > 0 || errors.Is(err, io.EOF):
			return done, 0
		default:
			return 0, f.fs.errno(err)
		}
	}
}

// stillWritable lifts the write protection that a watch may have put on guest memory since it was checked.
func (v *FS) stillWritable(buffer []byte) bool {
	_, ok := v.memory.Writable(memory.Addr(uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))), uint64(len(buffer)))
	return ok
}

func (f *File) checkPositioned(allowed bool, offset int64) framework.Errno {
	switch {
	case !allowed:
		return framework.EBADF
	case f.folder != nil:
		return framework.EISDIR
	case f.device != nil && f.device.stream:
		return framework.ESPIPE
	case offset < 0:
		return framework.EINVAL
	}
	return 0
}

// Write writes at the file's offset, or at its end if it appends, and moves the offset on.
func (f *File) Write(data []byte) (int, framework.Errno) {
	if !f.Writable() {
		return 0, framework.EBADF
	}
	if f.device != nil {
		return f.device.write(data)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Flags()&framework.OpenAppend != 0 {
		if _, e := f.seek(0, io.SeekEnd); e != 0 {
			return 0, e
		}
	}
	n, e := f.WriteAt(data, f.offset)
	f.offset += int64(n)
	return n, e
}

// WriteAt writes all of data at an offset, or fails.
func (f *File) WriteAt(data []byte, offset int64) (int, framework.Errno) {
	if e := f.checkPositioned(f.Writable(), offset); e != 0 {
		return 0, e
	}
	if f.device != nil {
		return f.device.write(data)
	}
	n, err := f.host.WriteAt(data, offset)
	if e := f.fs.changed(f.mount, err); e != 0 {
		return 0, e
	}
	if f.Flags()&OpenSync != 0 {
		return n, f.Sync()
	}
	return n, 0
}

// Lseek moves the offset.
func (f *File) Lseek(offset int64, whence int) (int64, framework.Errno) {
	if f.device != nil && f.device.stream {
		return 0, framework.ESPIPE
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seek(offset, whence)
}

func (f *File) seek(offset int64, whence int) (int64, framework.Errno) {
	var base int64
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		base = f.offset
	case io.SeekEnd:
		info, e := f.stat()
		if e != 0 {
			return 0, e
		}
		base = info.Size
	default:
		return 0, framework.EINVAL
	}
	switch target := base + offset; {
	case target < 0 && offset > 0:
		return 0, framework.EOVERFLOW
	case target < 0:
		return 0, framework.EINVAL
	default:
		f.offset = target
		return target, 0
	}
}

// Stat describes the file as it is now.
func (f *File) Stat() (framework.FileInfo, framework.Errno) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stat()
}

func (f *File) stat() (framework.FileInfo, framework.Errno) {
	switch {
	case f.device != nil:
		return deviceInfo(f.path), 0
	case f.folder != nil:
		info, e := f.fs.Stat(f.path)
		info.Size = int64(len(f.records()))
		return info, e
	}
	host, err := f.host.Stat()
	return describe(f.path, host, f.mount.writable), f.fs.errno(err)
}

// Truncate sets the file's size.
func (f *File) Truncate(size int64) framework.Errno {
	if f.host == nil || !f.Writable() || size < 0 {
		return framework.EINVAL
	}
	return f.fs.changed(f.mount, f.host.Truncate(size))
}

// Sync writes the file to the host's disk.
func (f *File) Sync() framework.Errno {
	if f.host == nil || !f.mount.writable {
		return 0
	}
	return f.fs.changed(f.mount, f.host.Sync())
}

// Chmod is FS.Chmod for an open file.
func (f *File) Chmod(mode framework.FileMode) framework.Errno {
	if f.fs == nil { // a standard stream
		return framework.EINVAL
	}
	if f.host != nil && f.Writable() {
		return f.fs.errno(f.host.Chmod(hostMode(mode, ownerFile)))
	}
	return f.fs.Chmod(f.path, mode) // the host file may be an overlay's original
}
