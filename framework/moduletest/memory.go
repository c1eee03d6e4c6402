package moduletest

import (
	"bytes"
	"sync"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// Poison fills new buffers, so that a byte that an export left unwritten stands out.
const Poison = 0xa5

// Unmapped is an address that nothing is ever mapped at.
const Unmapped framework.Addr = 0xdead0000

const guard = 64

type blocks struct {
	mu  sync.Mutex
	all []block
}

type block struct {
	start framework.Addr
	size  uint64
}

// Alloc returns a poisoned buffer, 64-byte aligned. The test fails at its end if anything wrote just outside it.
func (m *Module) Alloc(size uint64) framework.Addr {
	m.tb.Helper()
	start, err := m.Process.Space().Alloc(guard + size + guard)
	if err != nil {
		m.tb.Fatal(err)
	}
	copy(m.Bytes(start, guard+size+guard), bytes.Repeat([]byte{Poison}, int(guard+size+guard)))
	m.blocks.mu.Lock()
	defer m.blocks.mu.Unlock()
	m.blocks.all = append(m.blocks.all, block{start + guard, size})
	return start + guard
}

func (m *Module) checkGuards() {
	intact := bytes.Repeat([]byte{Poison}, guard)
	for _, b := range m.blocks.all {
		if !bytes.Equal(m.Bytes(b.start-guard, guard), intact) || !bytes.Equal(m.Bytes(b.start.Add(b.size), guard), intact) {
			m.tb.Errorf("something wrote outside the %d-byte buffer at %v", b.size, b.start)
		}
	}
}

// Copy returns a buffer that holds data.
func (m *Module) Copy(data []byte) framework.Addr {
	m.tb.Helper()
	a := m.Alloc(uint64(len(data)))
	copy(m.Bytes(a, uint64(len(data))), data)
	return a
}

// Map returns fresh zeroed pages that start with data: read-only ones to test bad pointers, or executable ones for machine code.
func (m *Module) Map(prot memory.Prot, data []byte) framework.Addr {
	m.tb.Helper()
	size := memory.RoundUp(uint64(len(data)+1), memory.PageSize)
	a, err := m.Process.Space().Map(memory.Region{Size: size, Kind: memory.System, Prot: prot, Name: "test"}, memory.Placement{})
	if err != nil {
		m.tb.Fatal(err)
	}
	pages, _ := m.Process.Space().Backing(a, size)
	copy(pages, data)
	return a
}

// Bytes returns guest memory in place.
func (m *Module) Bytes(a framework.Addr, size uint64) []byte {
	m.tb.Helper()
	data, ok := m.Process.Space().Readable(a, size)
	if !ok {
		m.tb.Fatalf("cannot read %d bytes at %v", size, a)
	}
	return data
}

// Text returns the C string at an address.
func (m *Module) Text(a framework.Addr) string {
	m.tb.Helper()
	text, ok := m.Process.Space().CString(a, uint64(memory.Limit))
	if !ok {
		m.tb.Fatalf("no string at %v", a)
	}
	return string(text)
}

// Out returns a poisoned T for an export to fill in.
func Out[T any](m *Module) framework.Ptr[T] {
	m.tb.Helper()
	return framework.Ptr[T](m.Alloc(uint64(unsafe.Sizeof(*new(T)))))
}

// In returns the address of a copy of one or more values.
func In[T any](m *Module, values ...T) framework.Ptr[T] {
	m.tb.Helper()
	return framework.Ptr[T](m.Copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))))
}

// Get reads a value from the guest.
func Get[T any](m *Module, p framework.Ptr[T]) T {
	m.tb.Helper()
	value, ok := memory.Load[T](&m.Process.Space().View, p.Addr())
	if !ok {
		m.tb.Fatalf("cannot read %v", p.Addr())
	}
	return value
}

// Set writes a value to the guest.
func Set[T any](m *Module, p framework.Ptr[T], value T) {
	m.tb.Helper()
	if !memory.Store(&m.Process.Space().View, p.Addr(), value) {
		m.tb.Fatalf("cannot write %v", p.Addr())
	}
}
