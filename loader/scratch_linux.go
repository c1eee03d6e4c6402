package loader

import "golang.org/x/sys/unix"

// scratch returns zeroed memory that costs nothing until it is touched.
func scratch(size uint64) (memory []byte, release func(), err error) {
	memory, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return memory, func() { _ = unix.Munmap(memory) }, err
}
