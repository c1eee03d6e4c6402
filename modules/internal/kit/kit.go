// Package kit holds what the system's service libraries have in common: numbered objects, fixed text fields and outputs.
package kit

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
)

// Store writes an output. It returns 0, or the library's code for a bad pointer.
func Store[S ~uint32, T any](t *fw.Thread, out fw.Ptr[T], value T, badPointer S) S {
	if !out.Store(t, value) {
		return badPointer
	}
	return 0
}

// StoreOptional is Store for an output that may be null.
func StoreOptional[S ~uint32, T any](t *fw.Thread, out fw.Ptr[T], value T, badPointer S) S {
	if out == 0 {
		return 0
	}
	return Store(t, out, value, badPointer)
}

// StoreAll is Store for an array.
func StoreAll[S ~uint32, T any](t *fw.Thread, out fw.Ptr[T], values []T, badPointer S) S {
	if len(values) == 0 {
		return 0
	}
	into, writable := out.Writable(t, uint64(len(values)))
	if !writable {
		return badPointer
	}
	copy(into, values)
	return 0
}

// Unless returns 0 if a condition holds, and otherwise a code. With cmp.Or it makes a list of checks.
func Unless[S ~uint32](holds bool, code S) S {
	if holds {
		return 0
	}
	return code
}

// Bytes returns a value's own memory.
func Bytes[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// Text returns a fixed field up to its first NUL.
func Text(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// SetText fills a fixed field with as many whole characters as leave room for a NUL.
func SetText(field []byte, text string) {
	clear(field)
	copy(field, strings.ToValidUTF8(text[:min(len(text), len(field)-1)], ""))
}

// UnixEpochTick is when 1970 began, in the microseconds since the year 1 by which the libraries tell the time.
const UnixEpochTick = 62135596800e6

// Tick returns a time in those microseconds.
func Tick(at time.Time) int64 { return UnixEpochTick + at.UnixMicro() }

// File is a guest file that is open for reading.
type File struct {
	files fw.Files
	fd    fw.FD
	size  int64
}

// Open opens a guest path. The error is fs.ErrNotExist if there is no such file.
func Open(files fw.Files, path string) (*File, error) {
	fd, e := files.Open(path, fw.OpenRead, 0)
	if e == fw.ENOENT {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if e != 0 {
		return nil, fmt.Errorf("%s: %v", path, e)
	}
	info, _ := files.Fstat(fd)
	return &File{files, fd, info.Size}, nil
}

// Close releases the file's descriptor.
func (f *File) Close() { f.files.Close(f.fd) }

// Range returns bytes that must lie within the file, and number 16 Mi at most.
func (f *File) Range(offset, size uint64) ([]byte, error) {
	if size > 16<<20 || offset > uint64(f.size) || size > uint64(f.size)-offset {
		return nil, fmt.Errorf("%d bytes at offset %d are too many, or lie outside the file", size, offset)
	}
	data := make([]byte, size)
	if n, e := f.files.ReadAt(f.fd, data, int64(offset)); e != 0 || n != len(data) {
		return nil, fmt.Errorf("read %d of %d bytes: %v", n, size, e)
	}
	return data, nil
}

// ReadFile returns the whole of a small guest file.
func ReadFile(files fw.Files, path string) ([]byte, error) {
	f, err := Open(files, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Range(0, uint64(f.size))
}
