package gate

import (
	"errors"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/internal/native"
)

// gsCopy is the offset from FS of the word in which each OS thread keeps its GS base.
var gsCopy = native.ThreadWord() //nolint:unused // Assembly reads it.

// Install checks that this host can run guest code, and puts the shim in front of Go's signal handlers.
func Install() error {
	if err := CheckHost(); err != nil {
		return err
	}
	var c Context
	_, stopped := addresses()
	snapshot := unsafe.Offsetof(c.Snapshot)
	native.InstallShim(native.Layout{
		HostSP: unsafe.Offsetof(c.hostSP), HostBP: unsafe.Offsetof(c.hostBP), OSThread: unsafe.Offsetof(c.osThread),
		Trap:      snapshot + unsafe.Offsetof(c.Snapshot.Trap), //nolint:staticcheck // Without Snapshot, the offset would be from c.
		Registers: snapshot + unsafe.Offsetof(c.Snapshot.Registers),
		XSave:     snapshot + unsafe.Offsetof(c.Snapshot.XSave), XSaveSize: unsafe.Sizeof(c.XSave), //nolint:staticcheck // Without Snapshot, the offset would be from c.
		Stopped: uintptr(stopped),
	})
	return nil
}

// CheckHost says what, if anything, keeps this host from running guest code.
func CheckHost() error {
	switch {
	case !cpu.X86.HasAVX2:
		return errors.New("this processor lacks AVX2, which PS5 titles use")
	case !hasFSGSBASE():
		return errors.New("FSGSBASE is not enabled: it needs Linux 5.9 or later, booted without nofsgsbase")
	case slices.Contains(strings.Split(os.Getenv("GODEBUG"), ","), "asyncpreemptoff=1"):
		return errors.New("GODEBUG has asyncpreemptoff=1, but only asynchronous preemption can stop guest code for the collector")
	}
	return nil
}

func hasFSGSBASE() bool {
	const hwcap2, fsgsbase = 26, 2
	auxv, _ := unix.Auxv()
	return slices.ContainsFunc(auxv, func(entry [2]uintptr) bool { return entry[0] == hwcap2 && entry[1]&fsgsbase != 0 })
}

// isFault tells a trap by the processor from a signal that was sent.
func (t Trap) isFault() bool {
	switch unix.Signal(t.Signal) {
	case unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP, unix.SIGSYS:
		return t.Code > 0
	}
	return false
}
