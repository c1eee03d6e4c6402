package link

import (
	"fmt"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader"
)

// A systemCall is the libkernel function that serves a raw call.
type systemCall struct {
	name string
	wide bool // its result has 64 bits
}

// systemCalls has FreeBSD 11's numbers, from sys/syscall.h, for the calls whose function takes the
// same arguments and reports failure as -1 and errno.
var systemCalls = map[uint64]systemCall{
	1: {name: "_exit"}, 3: {"read", true}, 4: {"write", true}, 5: {name: "open"}, 6: {name: "close"},
	10: {name: "unlink"}, 12: {name: "chdir"}, 15: {name: "chmod"}, 20: {name: "getpid"}, 24: {name: "getuid"},
	33: {name: "access"}, 65: {name: "msync"}, 73: {name: "munmap"}, 74: {name: "mprotect"}, 75: {name: "madvise"},
	92: {name: "fcntl"}, 95: {name: "fsync"}, 116: {name: "gettimeofday"}, 117: {name: "getrusage"},
	120: {"readv", true}, 121: {"writev", true}, 124: {name: "fchmod"}, 128: {name: "rename"}, 136: {name: "mkdir"},
	137: {name: "rmdir"}, 188: {name: "stat"}, 189: {name: "fstat"}, 190: {name: "lstat"}, 202: {name: "sysctl"},
	203: {name: "mlock"}, 204: {name: "munlock"}, 232: {name: "clock_gettime"}, 234: {name: "clock_getres"},
	240: {name: "nanosleep"}, 272: {name: "getdents"}, 289: {"preadv", true}, 290: {"pwritev", true},
	331: {name: "sched_yield"}, 332: {name: "sched_get_priority_max"}, 333: {name: "sched_get_priority_min"},
	340: {name: "sigprocmask"}, 475: {"pread", true}, 476: {"pwrite", true}, 477: {"mmap", true}, 478: {"lseek", true},
	479: {name: "truncate"}, 480: {name: "ftruncate"},
}

// syscall serves a raw system call as FreeBSD does: on failure the carry flag is set and rax holds
// the error. The registers' IP is already past the instruction.
func (l *Linker) syscall(t *framework.Thread, r *framework.Registers) {
	const carry = 1
	call, known := systemCalls[r.AX]
	var target Target
	if known {
		var err error
		target, err = l.config.Resolve(l.config.Title.Eboot, loader.Import{Symbol: loader.Symbol{NID: nid.Of(call.name), Library: "libkernel", Weak: true}})
		if err != nil {
			t.Stop(err)
		}
	}
	if target.Addr == 0 {
		what := fmt.Sprintf("the raw system call %d", r.AX)
		if known {
			what += " (" + call.name + ")"
		}
		l.stopAt(t, framework.Addr(r.IP)-framework.Addr(len(syscallCode)), what)
	}
	errno := t.Errno().Get(t)
	result := t.Call(target.Addr, r.DI, r.SI, r.DX, r.R10, r.R8, r.R9)
	if !call.wide {
		result = uint64(int32(result))
	}
	r.AX, r.Flags = result, r.Flags&^carry
	if int64(result) == -1 {
		r.AX, r.Flags = uint64(t.Errno().Get(t)), r.Flags|carry
	}
	t.SetErrno(errno)
}
