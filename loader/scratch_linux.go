package loader

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// scratch returns zeroed memory that costs nothing until it is touched.
func scratch(size uint64) (memory []byte, release func(), err error) {
	memory, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return memory, func() { _ = unix.Munmap(memory) }, err
}

// prefault maps the pages of memory that is about to be filled in one call, instead of a fault for each.
func prefault(memory []byte) {
	page := uintptr(os.Getpagesize())
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % page); skip < len(memory) {
		_ = unix.Madvise(memory[skip:], unix.MADV_POPULATE_WRITE) // before Linux 5.14, the faults happen after all
	}
}
