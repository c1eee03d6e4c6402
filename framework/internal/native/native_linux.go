// Package native holds what must run before the Go runtime or inside a signal handler:
// the reservation of the guest's addresses, changes to its mappings, and the signal shim.
package native

// Binding at start keeps the dynamic linker, which takes locks, off guest stacks.

// #cgo LDFLAGS: -Wl,-z,now
// #include "native.h"
import "C"

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// A page table entry holds these flags, and above them the number of the backing page.
const (
	PageShift = C.PAGE_SHIFT_BITS
	Read      = C.PAGE_READ
	Write     = C.PAGE_WRITE
	Execute   = C.PAGE_EXECUTE
	Watched   = C.PAGE_WATCHED
	Held      = C.PAGE_HELD
	FlagBits  = C.PAGE_FLAG_BITS
)

// Reserved returns the range of addresses kept for the guest.
func Reserved() (bottom, top uint64, err error) {
	if err := check(C.reserve_errno); err != nil {
		return 0, 0, fmt.Errorf("cannot reserve the guest's addresses below 2^40 (is `ulimit -v` set?): %w", err)
	}
	return uint64(C.guest_bottom), uint64(C.guest_top), nil
}

func check(errno C.int) error {
	if errno != 0 {
		return syscall.Errno(errno)
	}
	return nil
}

// Attach empties the guest's range and names the file and tables behind it. The tables lie outside Go's heap.
func Attach(file int, entries, stamps, clock unsafe.Pointer, mailbox *Mailbox) error {
	return check(C.pages_attach(C.int(file), (*C.uint32_t)(entries), (*C.uint32_t)(stamps), (*C.uint32_t)(clock), mailbox.c()))
}

// Map shows the file from offset backing at an address.
func Map(address, size, backing uint64, flags uint32) error {
	return check(C.pages_map(C.uint64_t(address), C.uint64_t(size), C.uint64_t(backing), C.uint32_t(flags)))
}

// Unmap returns a range to the reservation.
func Unmap(address, size uint64) error {
	return check(C.pages_unmap(C.uint64_t(address), C.uint64_t(size)))
}

// Protect sets the flags of a mapped range.
func Protect(address, size uint64, flags uint32) error {
	return check(C.pages_protect(C.uint64_t(address), C.uint64_t(size), C.uint32_t(flags)))
}

// Watch makes the next write to each page of a range stamp it. Pages that cannot be watched are stamped at once.
func Watch(address, size uint64) { C.pages_watch(C.uint64_t(address), C.uint64_t(size)) }

// Touch stamps the watched pages of a range and lets writes through.
func Touch(address, size uint64) error {
	return check(C.pages_touch(C.uint64_t(address), C.uint64_t(size)))
}

// Hold takes all access to whole pages away. Whoever faults on one asks for it in the mailbox.
func Hold(address, size uint64) error {
	return check(C.pages_hold(C.uint64_t(address), C.uint64_t(size)))
}

// Release undoes Hold.
func Release(address, size uint64) { C.pages_release(C.uint64_t(address), C.uint64_t(size)) }

// Mailbox carries requests for held pages. It lies outside Go's heap.
type Mailbox struct{ _, releases atomic.Uint32 }

func (m *Mailbox) c() *C.struct_mailbox { return (*C.struct_mailbox)(unsafe.Pointer(m)) }

// Post asks for the page of an address, in place of any request that has not been taken.
func (m *Mailbox) Post(address uint64) { C.mailbox_post(m.c(), C.uint64_t(address)) }

// Ask posts, and waits a moment for a release.
func (m *Mailbox) Ask(address uint64) { C.mailbox_ask(m.c(), C.uint64_t(address)) }

// Take waits for a request, and returns the address of its page.
func (m *Mailbox) Take() uint64 { return uint64(C.mailbox_take(m.c())) }

// Releases counts the calls of Release.
func (m *Mailbox) Releases() uint32 { return m.releases.Load() }

// Layout tells the shim where a thread's context keeps things, and where to send a stopped thread.
type Layout struct {
	HostSP, HostBP, OSThread, Trap, Registers, XSave, XSaveSize, Stopped uintptr
}

// InstallShim puts the shim in front of every signal handler that the Go runtime has installed.
func InstallShim(l Layout) { C.shim_install(*(*C.struct_layout)(unsafe.Pointer(&l))) }

// Kick signals an OS thread, so that the guest code on it returns from the gate.
func Kick(osThread uint64) { C.shim_kick(C.uint64_t(osThread)) }

// ThreadWord returns the offset from FS of a word that each OS thread has to itself. It starts as 0.
func ThreadWord() uint64 { return uint64(C.thread_word()) }
