package vm

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// service implements framework.DirectMemory.
type service struct{ m *module }

func (s service) Allocate(searchStart, searchEnd int64, size, align uint64) (uint64, framework.Errno) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	return s.m.allocateDirect(searchStart, searchEnd, size, align, 0)
}

func (s service) Map(a framework.Addr, size, offset uint64, kind int32, prot memory.Prot) framework.Errno {
	return s.replace(a, directRequest(size, prot, mapFixed, offset, 0, memoryType(kind)))
}

func (s service) Unmap(a framework.Addr, size uint64) framework.Errno {
	return s.replace(a, request{Region: memory.Region{Kind: memory.Reserved, Size: size}, flags: mapFixed})
}

func (s service) replace(a framework.Addr, r request) framework.Errno {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	r.Start = a
	_, e := s.m.place(r)
	return e
}
