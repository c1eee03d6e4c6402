package vfs

import (
	"cmp"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

// MaxDescriptors is above every descriptor.
const MaxDescriptors = 16384

type table struct {
	mu    sync.RWMutex
	slots []slot
}

type slot struct {
	file        *File
	closeOnExec bool
}

func (t *table) at(fd framework.FD) *slot {
	if fd < 0 || int(fd) >= len(t.slots) || t.slots[fd].file == nil {
		return nil
	}
	return &t.slots[fd]
}

// put stores a file under a descriptor, and returns the one that was there.
func (t *table) put(fd framework.FD, f *File) *File {
	t.slots = append(t.slots, make([]slot, max(0, int(fd)+1-len(t.slots)))...)
	old := t.slots[fd].file
	t.slots[fd] = slot{file: f}
	return old
}

// add takes over a reference to a file, and gives it the first free descriptor from lowest up.
func (t *table) add(f *File, lowest framework.FD) (framework.FD, framework.Errno) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for fd := lowest; fd < MaxDescriptors; fd++ {
		if t.at(fd) == nil {
			t.put(fd, f)
			return fd, 0
		}
	}
	f.Release()
	return -1, framework.EMFILE
}

func (t *table) uses(m *mount) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.ContainsFunc(t.slots, func(s slot) bool { return s.file != nil && s.file.mount == m })
}

func (t *table) closeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.file != nil {
			s.file.Release()
		}
	}
	t.slots = nil
}

// Get returns a descriptor's file, which the caller must Release.
func (v *FS) Get(fd framework.FD) (*File, framework.Errno) {
	v.table.mu.RLock()
	defer v.table.mu.RUnlock()
	s := v.table.at(fd)
	if s == nil {
		return nil, framework.EBADF
	}
	return s.file.Retain(), 0
}

// Use runs f on a descriptor's file, which stays open until f returns.
func Use[T any](v *FS, fd framework.FD, f func(*File) (T, framework.Errno)) (result T, e framework.Errno) {
	file, e := v.Get(fd)
	if e != 0 {
		return result, e
	}
	defer file.Release()
	return f(file)
}

// Do is Use for a function with no value.
func (v *FS) Do(fd framework.FD, f func(*File) framework.Errno) framework.Errno {
	_, e := Use(v, fd, func(file *File) (struct{}, framework.Errno) { return struct{}{}, f(file) })
	return e
}

func (v *FS) withSlot(fd framework.FD, f func(*slot) framework.Errno) framework.Errno {
	v.table.mu.Lock()
	defer v.table.mu.Unlock()
	s := v.table.at(fd)
	if s == nil {
		return framework.EBADF
	}
	return f(s)
}

// Close implements framework.Files.
func (v *FS) Close(fd framework.FD) framework.Errno {
	return v.withSlot(fd, func(*slot) framework.Errno { return v.table.put(fd, nil).Release() })
}

// Dup gives a file another descriptor, the first that is free from lowest up.
func (v *FS) Dup(fd, lowest framework.FD) (framework.FD, framework.Errno) {
	return Use(v, fd, func(f *File) (framework.FD, framework.Errno) {
		if lowest < 0 || lowest >= MaxDescriptors {
			return -1, framework.EINVAL
		}
		return v.table.add(f.Retain(), lowest)
	})
}

// Dup2 gives a file the descriptor to, closing whatever had it.
func (v *FS) Dup2(fd, to framework.FD) framework.Errno {
	return v.withSlot(fd, func(s *slot) framework.Errno {
		if to < 0 || to >= MaxDescriptors {
			return framework.EBADF
		}
		if to != fd {
			if old := v.table.put(to, s.file.Retain()); old != nil {
				old.Release()
			}
		}
		return 0
	})
}

// CloseOnExec returns a descriptor's one flag, which is only remembered: a title cannot exec.
func (v *FS) CloseOnExec(fd framework.FD) (set bool, e framework.Errno) {
	e = v.withSlot(fd, func(s *slot) framework.Errno {
		set = s.closeOnExec
		return 0
	})
	return set, e
}

// SetCloseOnExec sets that flag.
func (v *FS) SetCloseOnExec(fd framework.FD, set bool) framework.Errno {
	return v.withSlot(fd, func(s *slot) framework.Errno {
		s.closeOnExec = set
		return 0
	})
}

// SyncAll writes every open file to the host's disk.
func (v *FS) SyncAll() (first framework.Errno) {
	v.table.mu.RLock()
	defer v.table.mu.RUnlock()
	for _, s := range v.table.slots {
		if s.file != nil {
			first = cmp.Or(first, s.file.Sync())
		}
	}
	return first
}

// Read implements framework.Files.
func (v *FS) Read(fd framework.FD, into []byte) (int, framework.Errno) {
	return Use(v, fd, func(f *File) (int, framework.Errno) { return f.Read(into) })
}

// ReadAt implements framework.Files.
func (v *FS) ReadAt(fd framework.FD, into []byte, offset int64) (int, framework.Errno) {
	return Use(v, fd, func(f *File) (int, framework.Errno) { return f.ReadAt(into, offset) })
}

// Write implements framework.Files.
func (v *FS) Write(fd framework.FD, data []byte) (int, framework.Errno) {
	return Use(v, fd, func(f *File) (int, framework.Errno) { return f.Write(data) })
}

// WriteAt implements framework.Files.
func (v *FS) WriteAt(fd framework.FD, data []byte, offset int64) (int, framework.Errno) {
	return Use(v, fd, func(f *File) (int, framework.Errno) { return f.WriteAt(data, offset) })
}

// Lseek implements framework.Files.
func (v *FS) Lseek(fd framework.FD, offset int64, whence int) (int64, framework.Errno) {
	return Use(v, fd, func(f *File) (int64, framework.Errno) { return f.Lseek(offset, whence) })
}

// Truncate implements framework.Files.
func (v *FS) Truncate(fd framework.FD, size int64) framework.Errno {
	return v.Do(fd, func(f *File) framework.Errno { return f.Truncate(size) })
}

// Sync implements framework.Files.
func (v *FS) Sync(fd framework.FD) framework.Errno { return v.Do(fd, (*File).Sync) }

// Fstat implements framework.Files.
func (v *FS) Fstat(fd framework.FD) (framework.FileInfo, framework.Errno) {
	return Use(v, fd, (*File).Stat)
}

// ReadDir implements framework.Files.
func (v *FS) ReadDir(fd framework.FD) ([]framework.FileInfo, framework.Errno) {
	return Use(v, fd, (*File).ReadDir)
}
