// Package memory is the guest's address space. Guest addresses are host addresses, so a checked
// range is an ordinary slice. One sparse file backs it all, so mappings can alias and other
// processes can share them.
package memory

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// Addr is a guest address.
type Addr uint64

func (a Addr) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// Add returns the address n bytes further on.
func (a Addr) Add(n uint64) Addr { return a + Addr(n) }

const (
	// PageSize is the guest's page size.
	PageSize = 1 << native.PageShift
	// Limit is above every guest address.
	Limit Addr = 1 << 40
)

// RoundUp returns the first multiple of to, a power of two, that is at least n.
func RoundUp[N ~uint64](n N, to uint64) N { return (n + N(to) - 1) &^ (N(to) - 1) }

// View gives checked access to guest memory.
type View struct {
	tables *tables
	// follower is set in a plugin, whose mappings trail the emulator's.
	follower *follower
}

// Readable returns a range of guest memory itself, if the guest may read all of it.
func (v *View) Readable(a Addr, size uint64) ([]byte, bool) { return v.access(a, size, native.Read) }

// Writable returns a range of guest memory itself, if the guest may write all of it.
// A system call that fills the slice fails with EFAULT if a page has been watched since: ask again and retry.
func (v *View) Writable(a Addr, size uint64) ([]byte, bool) { return v.access(a, size, native.Write) }

// Executable reports whether the guest may run code at an address.
func (v *View) Executable(a Addr) bool {
	_, ok := v.access(a, 1, native.Execute)
	return ok
}

func (v *View) access(a Addr, size uint64, need uint32) ([]byte, bool) {
	if !v.onePage(a, size, need) && !v.check(a, size, need) {
		return nil, false
	}
	if size == 0 {
		return nil, true
	}
	return unsafe.Slice((*byte)(a.pointer()), size), true
}

// onePage is the usual case of check, small enough to inline.
func (v *View) onePage(a Addr, size uint64, need uint32) bool {
	return a < Limit && size <= uint64(PageSize-a%PageSize) && v.follower == nil &&
		v.tables.entries[a/PageSize]&(need|native.Held|need&native.Write*(native.Watched/native.Write)) == need
}

func (v *View) check(a Addr, size uint64, need uint32) bool {
	if size == 0 {
		return true
	}
	if !inRange(a, size) {
		return false
	}
	var seen uint32
	for _, entry := range v.tables.of(a, size) {
		if entry&need == 0 {
			return false
		}
		seen |= entry
	}
	if seen&native.Held != 0 {
		v.Recall(a, size)
		seen |= native.Watched // it may be by now
	}
	if v.follower != nil {
		return v.follower.follow(a, size, need == native.Write)
	}
	return need != native.Write || seen&native.Watched == 0 || native.Touch(uint64(a), size) == nil
}

func inRange(a Addr, size uint64) bool { return a < Limit && size <= uint64(Limit-a) }

func (a Addr) pointer() unsafe.Pointer { return unsafe.Pointer(uintptr(a)) }

// CString returns the bytes at a up to a NUL, or limit of them, without copying.
func (v *View) CString(a Addr, limit uint64) ([]byte, bool) {
	var length uint64
	for length < limit {
		at := a.Add(length)
		page, ok := v.Readable(at, min(limit-length, uint64(PageSize-at%PageSize)))
		if !ok {
			return nil, false
		}
		if end := bytes.IndexByte(page, 0); end >= 0 {
			length += uint64(end)
			break
		}
		length += uint64(len(page))
	}
	return v.Readable(a, length)
}

// Load copies a pointer-free value out of guest memory.
func Load[T any](v *View, a Addr) (value T, ok bool) {
	if size := uint64(unsafe.Sizeof(value)); !v.onePage(a, size, native.Read) && !v.check(a, size, native.Read) {
		return value, false
	}
	return *(*T)(a.pointer()), true
}

// At returns a pointer to a pointer-free value in writable guest memory, or nil.
func At[T any](v *View, a Addr) *T {
	if size := uint64(unsafe.Sizeof(*new(T))); !v.onePage(a, size, native.Write) && !v.check(a, size, native.Write) {
		return nil
	}
	return (*T)(a.pointer())
}

// Store copies a pointer-free value into guest memory.
func Store[T any](v *View, a Addr, value T) bool {
	p := At[T](v, a)
	if p != nil {
		*p = value
	}
	return p != nil
}

// ReadableSlice is Readable for count pointer-free elements.
func ReadableSlice[T any](v *View, a Addr, count uint64) ([]T, bool) {
	return elements[T](v, a, count, native.Read)
}

// WritableSlice is Writable for count pointer-free elements.
func WritableSlice[T any](v *View, a Addr, count uint64) ([]T, bool) {
	return elements[T](v, a, count, native.Write)
}

func elements[T any](v *View, a Addr, count uint64, need uint32) ([]T, bool) {
	size := uint64(unsafe.Sizeof(*new(T)))
	if count > uint64(Limit)/size {
		return nil, false
	}
	raw, ok := v.access(a, count*size, need)
	if !ok {
		return nil, false
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), count), true
}
