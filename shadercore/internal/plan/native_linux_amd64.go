package plan

import (
	"runtime"
	"syscall"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// load moves code to memory that can run it, for as long as n lives, or returns nil.
func load(n *native) *native {
	pages, err := syscall.Mmap(-1, 0, len(n.code), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil
	}
	runtime.AddCleanup(n, func(pages []byte) { _ = syscall.Munmap(pages) }, pages)
	copy(pages, n.code)
	if n.code, n.start = pages, &pages[n.entries[0]]; syscall.Mprotect(pages, syscall.PROT_READ|syscall.PROT_EXEC) != nil {
		return nil
	}
	return n
}

// call runs code with the registers that x86.go lists. Passing its owner keeps it mapped.
//
//go:noescape
func call(code *byte, userData *uint32, b *abi.Bindings, owner *native) outcome
