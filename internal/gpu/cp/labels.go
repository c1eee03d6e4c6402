package cp

import (
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// Labels is guest memory as the processor uses it for what the CPU waits on. Any goroutine may use it.
type Labels interface {
	// Store writes 4 or 8 aligned bytes at once, and reports whether they are mapped.
	Store(to gpu.Address, value uint64, size int) bool
}

// SpaceLabels is the Labels of an address space. The GPU needs no CPU permission to write a page.
type SpaceLabels struct{ Space *memory.Space }

// Store is Labels'.
func (l SpaceLabels) Store(to gpu.Address, value uint64, size int) bool {
	at := memory.Addr(to)
	bytes, _ := l.Space.Backing(at, uint64(size))
	switch len(bytes) {
	case 4:
		atomic.StoreUint32((*uint32)(unsafe.Pointer(&bytes[0])), uint32(value))
	case 8:
		atomic.StoreUint64((*uint64)(unsafe.Pointer(&bytes[0])), value)
	default:
		return false
	}
	l.Space.MarkChanged(at, uint64(size))
	return true
}
