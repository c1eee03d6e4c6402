package link

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/loader"
)

const (
	syscallCode = "\x0f\x05"
	// trapCode, UD2, replaces each system call that the relinker found.
	trapCode = "\x0f\x0b"
	// debugBreak is INT 0x41, which a console with no debugger passes over.
	debugBreak = "\xcd\x41"
)

// rewriteSites deals with the instructions that the relinker found and left alone.
func (l *Linker) rewriteSites(im *image, sites []loader.Site) {
	trapping := 0
	for _, site := range slices.Backward(sites) {
		if site.Kind == loader.SiteSyscall {
			at := site.End() - uint64(len(trapCode))
			copy(im.backing[at:], trapCode)
			im.syscalls[im.Start.Add(site.Addr)] = im.Start.Add(site.End())
		} else if site.Kind >= loader.SiteSSE4a && l.lowerer.Rewrite(im.Start.Add(site.Addr)) {
			trapping++
		}
	}
	if trapping > 0 {
		l.config.Log.Info().Str("file", im.File).Int("count", trapping).Msg("AMD-only instructions have no room for a jump, and will be slow")
	}
}

func (l *Linker) codeIs(at framework.Addr, code string) bool {
	found, _ := l.space.Readable(at, uint64(len(code)))
	return bytes.Equal(found, []byte(code))
}

// onTrap lets a thread go on after the traps that are not the title's fault.
func (l *Linker) onTrap(t *framework.Thread, s *process.Snapshot) bool {
	const sentByCPU = 0x80 // the signal code of a general protection fault
	r := &s.Registers
	switch ip := framework.Addr(r.IP); unix.Signal(s.Trap.Signal) {
	case unix.SIGSYS:
		if !l.codeIs(ip-framework.Addr(len(syscallCode)), syscallCode) {
			l.stopAt(t, ip, "a system call by INT 0x80 or SYSENTER")
		}
		l.syscall(t, r)
		return true
	case unix.SIGILL:
		if im := l.holding(ip); im != nil && im.syscalls[ip] != 0 {
			r.IP = uint64(im.syscalls[ip])
			l.syscall(t, r)
			return true
		}
		next, ok := l.lowerer.Trap(ip)
		if ok {
			r.IP = uint64(next)
		}
		return ok
	case unix.SIGSEGV:
		if s.Trap.Code == sentByCPU && l.codeIs(ip, debugBreak) {
			r.IP += uint64(len(debugBreak))
			return true
		}
	}
	return false
}

// stopAt ends the run because of an instruction that Caliban does not serve.
func (l *Linker) stopAt(t *framework.Thread, ip framework.Addr, what string) {
	l.process.End(process.Outcome{
		Status: process.StatusStopped,
		Cause:  fmt.Errorf("thread %d %q stopped at %s: not implemented: %s", t.ID(), t.Name(), l.process.Describe(ip), what),
	})
	t.Exit()
}

// trapGuestSyscalls makes Linux turn any system call from a guest address into SIGSYS. That catches
// those in generated code, which the relinker never sees. It lasts as long as the OS process.
var trapGuestSyscalls = sync.OnceValue(func() error {
	const ipHigh = 12 // the upper half of seccomp_data.instruction_pointer
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: ipHigh},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: 0, Jt: 2},
		{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: uint32(memory.Limit >> 32), Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRAP},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Without SPEC_ALLOW, older kernels slow every store of a filtered process.
	const flags = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
})
