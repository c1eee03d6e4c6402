package libc

import (
	"io"
	"path"
	"sync"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

var directoryExports = []export{
	framework.Func1("opendir", (*libc).opendir, full),
	framework.Func1("closedir", (*libc).closedir, full),
	framework.Func1("readdir", (*libc).readdir, full),
	framework.Func3("readdir_r", (*libc).readdirInto, full),
	framework.Proc1("rewinddir", (*libc).rewinddir, full),
	framework.Func1("telldir", (*libc).telldir, full),
	framework.Proc2("seekdir", (*libc).seekdir, full),
	framework.Func2("getcwd", (*libc).getcwd, full),
	framework.Func2("realpath", (*libc).realpath, framework.Partial("links are not expanded, and letter case stays as given")),
	framework.Func1("remove", (*libc).remove, full),
}

// directoryPointer is a DIR *.
type directoryPointer addr

// A directory is a listing, made when it was opened or rewound.
type directory struct {
	mu      sync.Mutex
	fd      framework.FD
	entries []framework.FileInfo
	next    uint64
}

// lockDirectory returns a directory whose mu the caller must unlock.
func (c *libc) lockDirectory(t *thread, p directoryPointer) *directory {
	d := c.directories.get(t, addr(p), "an open directory")
	d.mu.Lock()
	return d
}

func (c *libc) opendir(t *thread, name cString) directoryPointer {
	fd, errno := c.files.Open(name.Get(t), framework.OpenRead|framework.OpenDirectory, 0)
	if errno != 0 {
		return fail(t, errno, directoryPointer(0))
	}
	entries, errno := c.files.ReadDir(fd)
	if errno != 0 {
		c.files.Close(fd)
		return fail(t, errno, directoryPointer(0))
	}
	record, err := allocate[directoryRecord](c.host)
	if err != nil {
		t.Stop(err)
	}
	record.Descriptor = fd
	c.directories.add(addressOf(record), &directory{fd: fd, entries: entries})
	return directoryPointer(addressOf(record))
}

func (c *libc) closedir(t *thread, p directoryPointer) int32 {
	d := c.lockDirectory(t, p)
	defer d.mu.Unlock()
	c.directories.remove(addr(p))
	c.host.Free(addr(p))
	return status(t, c.files.Close(d.fd))
}

// nextEntry fills in an entry and returns it, or returns null at the end.
func (c *libc) nextEntry(t *thread, p directoryPointer, out framework.Ptr[dirent]) framework.Ptr[dirent] {
	d := c.lockDirectory(t, p)
	defer d.mu.Unlock()
	if d.next >= uint64(len(d.entries)) {
		return 0
	}
	info := d.entries[d.next]
	d.next++
	entry := dirent{Inode: info.Inode, Type: uint8(info.Mode >> 12)} // FreeBSD's IFTODT
	length := copy(entry.Name[:len(entry.Name)-1], info.Name)
	entry.NameLength, entry.RecordLength = uint8(length), uint16(unsafe.Offsetof(entry.Name))+uint16(length+4)&^3
	out.Set(t, entry)
	return out
}

func (c *libc) readdir(t *thread, p directoryPointer) framework.Ptr[dirent] {
	return c.nextEntry(t, p, framework.Ptr[dirent](uintptr(p)+unsafe.Offsetof(directoryRecord{}.Entry)))
}

func (c *libc) readdirInto(t *thread, p directoryPointer, entry framework.Ptr[dirent], result framework.Ptr[addr]) int32 {
	result.Set(t, c.nextEntry(t, p, entry).Addr())
	return 0
}

func (c *libc) rewinddir(t *thread, p directoryPointer) {
	d := c.lockDirectory(t, p)
	defer d.mu.Unlock()
	c.files.Lseek(d.fd, 0, io.SeekStart)
	d.entries, _ = c.files.ReadDir(d.fd) // it cannot report a failure, so the listing is then empty
	d.next = 0
}

func (c *libc) telldir(t *thread, p directoryPointer) uint64 {
	d := c.lockDirectory(t, p)
	defer d.mu.Unlock()
	return d.next
}

func (c *libc) seekdir(t *thread, p directoryPointer, position uint64) {
	d := c.lockDirectory(t, p)
	defer d.mu.Unlock()
	d.next = position
}

// storePath puts a path in the caller's buffer, or in a new one if that is null.
func (c *libc) storePath(t *thread, name string, to addr, size uint64) cString {
	switch {
	case to == 0:
		return c.duplicate(t, []byte(name))
	case size == 0:
		return fail(t, framework.EINVAL, cString(0))
	case size <= uint64(len(name)):
		return fail(t, framework.ERANGE, cString(0))
	}
	storeString(t, to, []byte(name))
	return cString(to)
}

func (c *libc) getcwd(t *thread, to addr, size uint64) cString {
	return c.storePath(t, c.files.Getwd(), to, size)
}

func (c *libc) realpath(t *thread, name cString, to addr) cString {
	const pathMax = 1024
	given := name.Get(t)
	if _, errno := c.files.Stat(given); errno != 0 {
		return fail(t, errno, cString(0))
	}
	if !path.IsAbs(given) {
		given = path.Join(c.files.Getwd(), given)
	}
	return c.storePath(t, path.Clean(given), to, pathMax)
}

func (c *libc) remove(t *thread, name cString) int32 {
	given := name.Get(t)
	if info, errno := c.files.Stat(given); errno == 0 && info.Mode&framework.ModeType == framework.ModeDirectory {
		return status(t, c.files.Rmdir(given))
	}
	return status(t, c.files.Unlink(given))
}
