package memory

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// The backing file holds private memory at the offset of its address, then physical memory, then the tables.
const (
	// MaxPhysical is the most direct memory that a Space can back.
	MaxPhysical = 1 << 36

	physicalOffset = uint64(Limit)
	tablesOffset   = physicalOffset + MaxPhysical
	fileSize       = tablesOffset + uint64(unsafe.Sizeof(tables{}))
)

// tables are shared with the signal shim and with plugins.
type tables struct {
	entries [Limit / PageSize]uint32        // by guest page: flags and backing page, or 0
	stamps  [tablesOffset / PageSize]uint32 // by backing page: the clock at its last recorded write
	clock   atomic.Uint32

	remaps     [Limit / PageSize]uint32 // by guest page: the generation in which it was last mapped, unmapped or discarded
	generation atomic.Uint32

	mailbox native.Mailbox
}

// of returns the entries of the pages that a range touches.
func (t *tables) of(a Addr, size uint64) []uint32 {
	return t.entries[a/PageSize : RoundUp(a.Add(size), PageSize)/PageSize]
}

func backingOffset(entry uint32) uint64 { return uint64(entry>>native.FlagBits) * PageSize }

// backing is the file, and a view of all of it that no protection applies to.
type backing struct {
	file *os.File
	all  []byte
}

func newBacking() (*backing, error) {
	fd, err := unix.MemfdCreate("caliban-guest", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create guest memory: %w", err)
	}
	file := os.NewFile(uintptr(fd), "guest memory")
	if err := file.Truncate(int64(fileSize)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return openBacking(file)
}

func openBacking(file *os.File) (*backing, error) {
	all, err := unix.Mmap(int(file.Fd()), 0, int(fileSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("map guest memory: %w", err), file.Close())
	}
	_ = unix.Madvise(all, unix.MADV_DONTDUMP) // a core dump would fill in the whole sparse file
	return &backing{file, all}, nil
}

func (b *backing) tables() *tables { return (*tables)(unsafe.Pointer(&b.all[tablesOffset])) }

// discard zeroes a range and gives its memory back to the host.
func (b *backing) discard(offset, size uint64) error {
	return unix.Fallocate(int(b.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(offset), int64(size))
}

// show maps part of the file at a guest address, writable, without touching the tables.
func (b *backing) show(a Addr, size, offset uint64) error {
	_, err := unix.MmapPtr(int(b.file.Fd()), int64(offset), a.pointer(), uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	return err
}

func (b *backing) close() error { return errors.Join(unix.Munmap(b.all), b.file.Close()) }

// sparseEntries returns a private page table that takes memory only where it is written.
func sparseEntries() ([]uint32, error) {
	const count = int(Limit / PageSize)
	raw, err := unix.Mmap(-1, 0, 4*count, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*uint32)(unsafe.Pointer(&raw[0])), count), nil
}
