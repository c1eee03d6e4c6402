package framework

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework/memory"
)

// Addr is a guest address with no type.
type Addr = memory.Addr

// Ptr is the guest address of a T, which must hold no Go pointers.
//
// Load, Store and At report a null, unmapped or protected address, for exports that have an error
// code for it. Get and Set crash the guest instead, as the console's library would.
type Ptr[T any] uint64

// Addr drops the type.
func (p Ptr[T]) Addr() Addr { return Addr(p) }

// Index returns the address of the ith T from p.
func (p Ptr[T]) Index(i int) Ptr[T] { return p + Ptr[T](i)*Ptr[T](unsafe.Sizeof(*new(T))) }

// Load copies the value out.
func (p Ptr[T]) Load(t *Thread) (T, bool) { return memory.Load[T](t.memory, Addr(p)) }

// Store copies a value in.
func (p Ptr[T]) Store(t *Thread, value T) bool { return memory.Store(t.memory, Addr(p), value) }

// At returns the value in place, for update or atomic access, or nil unless it is writable.
func (p Ptr[T]) At(t *Thread) *T { return memory.At[T](t.memory, Addr(p)) }

// Readable returns count values in place.
func (p Ptr[T]) Readable(t *Thread, count uint64) ([]T, bool) {
	return memory.ReadableSlice[T](t.memory, Addr(p), count)
}

// Writable returns count values in place.
func (p Ptr[T]) Writable(t *Thread, count uint64) ([]T, bool) {
	return memory.WritableSlice[T](t.memory, Addr(p), count)
}

// Get is Load that crashes the guest on a bad address.
func (p Ptr[T]) Get(t *Thread) T {
	value, ok := p.Load(t)
	if !ok {
		t.BadAccess("read", Addr(p))
	}
	return value
}

// Set is Store that crashes the guest on a bad address.
func (p Ptr[T]) Set(t *Thread, value T) {
	if !p.Store(t, value) {
		t.BadAccess("write", Addr(p))
	}
}

// CString is the guest address of text that ends in a NUL. Traces show the text.
type CString uint64

// Load copies the text out.
func (s CString) Load(t *Thread) (string, bool) {
	text, ok := t.memory.CString(Addr(s), uint64(memory.Limit))
	return string(text), ok
}

// Bytes returns the text in place, without its NUL, or crashes the guest on a bad address.
func (s CString) Bytes(t *Thread) []byte {
	text, ok := t.memory.CString(Addr(s), uint64(memory.Limit))
	if !ok {
		t.BadAccess("read", Addr(s))
	}
	return text
}

// Get is Load that crashes the guest on a bad address.
func (s CString) Get(t *Thread) string { return string(s.Bytes(t)) }

// Readable returns guest bytes in place, or crashes the guest on a bad range.
func (t *Thread) Readable(a Addr, size uint64) []byte {
	bytes, ok := t.memory.Readable(a, size)
	if !ok {
		t.BadAccess("read", a)
	}
	return bytes
}

// Writable returns guest bytes in place, or crashes the guest on a bad range.
func (t *Thread) Writable(a Addr, size uint64) []byte {
	bytes, ok := t.memory.Writable(a, size)
	if !ok {
		t.BadAccess("write", a)
	}
	return bytes
}
