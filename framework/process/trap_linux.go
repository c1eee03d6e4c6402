package process

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/memory"
)

// Bits of a page fault's error code, and the signal code of a general protection fault.
const (
	faultWrite = 2
	faultFetch = 16
	sentByCPU  = 0x80
)

func isFetchFault(s *Snapshot) bool {
	return unix.Signal(s.Trap.Signal) == unix.SIGSEGV && s.Trap.Code != sentByCPU &&
		(s.Trap.Error&faultFetch != 0 || s.Trap.Address == s.Registers.IP)
}

// isHostCode reports whether the trap happened in real code that is not the guest's.
func isHostCode(s *Snapshot) bool {
	const lowestGuest = 1 << 32
	return !isFetchFault(s) && (s.Registers.IP < lowestGuest || s.Registers.IP >= uint64(memory.Limit))
}

// explain puts a trap into words.
func (t *thread) explain(s *Snapshot) error {
	address := memory.Addr(s.Trap.Address)
	code, _ := t.process.space.Backing(memory.Addr(s.Registers.IP), 8)
	switch signal := unix.Signal(s.Trap.Signal); {
	case signal == unix.SIGILL:
		return fmt.Errorf("trap: illegal instruction (% x)", code)
	case signal == unix.SIGTRAP:
		return errors.New("trap: breakpoint")
	case signal == unix.SIGFPE:
		return errors.New("trap: division by zero or another arithmetic error")
	case s.Trap.Code == sentByCPU:
		return fmt.Errorf("bad access: a non-canonical or misaligned address, or a privileged instruction (% x)", code)
	case isFetchFault(s) && address == 0:
		return errors.New("jump to null")
	case isFetchFault(s):
		return fmt.Errorf("bad access: cannot execute %v", address)
	case t.StackBottom-uint64(address) <= guardSize && s.Registers.SP < t.StackBottom+memory.PageSize:
		return fmt.Errorf("stack overflow: the stack has %d KiB", (t.StackTop-t.StackBottom-t.slack)>>10)
	case signal == unix.SIGBUS:
		return fmt.Errorf("the host has no memory left for %v", address)
	case s.Trap.Error&faultWrite != 0:
		return fmt.Errorf("bad access: cannot write %v", address)
	}
	return fmt.Errorf("bad access: cannot read %v", address)
}
