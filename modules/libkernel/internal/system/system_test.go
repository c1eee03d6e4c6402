package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

func TestProcess(t *testing.T) {
	m := mt.New(t, "libkernel", mt.With(framework.Title{Args: []string{"/app0/eboot.bin", "two words"}}))
	argv := mt.Get(m, framework.Ptr[[3]framework.Addr](m.Call("getargv").Addr()))
	if m.Call("getargc").Int32() != 2 || m.Text(argv[1]) != "two words" || argv[2] != 0 {
		t.Errorf("argv is %v", argv)
	}
	if name := m.Text(mt.Get(m, framework.Ptr[framework.Addr](m.Address("__progname")))); name != "eboot.bin" {
		t.Errorf("__progname is %q", name)
	}
	if m.Call("getpid").Int32() <= 0 || mt.Get(m, framework.Ptr[uint64](m.Address("__stack_chk_guard"))) == 0 {
		t.Error("the process has no id or no stack guard")
	}
	if other := m.NewThread("other"); other.Call("__error").Addr() != other.Guest.Errno().Addr() {
		t.Error("__error is not the thread's own errno")
	}
	m.Returns(0x80020002, "sceKernelError", 2)
	m.Returns(0, "sceKernelSetGPO", 0xff)
	m.Returns(0, "sceKernelGetGPI")
	m.Returns(0, "sceKernelIsTrinityMode")

	first, second := mt.Out[[16]byte](m), mt.Out[[16]byte](m)
	m.Returns(0, "sceKernelUuidCreate", first)
	m.Returns(0, "sceKernelUuidCreate", second)
	if id := mt.Get(m, first); id == mt.Get(m, second) || id[7]>>4 != 4 || id[8]>>6 != 2 {
		t.Errorf("%x is not a fresh random UUID", id)
	}
}

func TestSystemNeverReachesTheHost(t *testing.T) {
	m, file := mt.New(t, "libkernel"), filepath.Join(t.TempDir(), "touched")
	if got := m.Call("system", "touch "+file).Int32(); got != -1 {
		t.Errorf("system gave %d", got)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the command ran")
	}
	m.Returns(0, "system", nil)
}

func TestNotificationIsLogged(t *testing.T) {
	m, request := mt.New(t, "libkernel"), make([]byte, 0xc30)
	copy(request[45:], "hello \x1b[2J")
	m.Returns(0, "sceKernelSendNotificationRequest", 0, request, len(request), 0)
	if !strings.Contains(m.Log(), `"hello \u001b[2J"`) {
		t.Errorf("the log has %s", m.Log())
	}
	m.Returns(0x8002000e, "sceKernelSendNotificationRequest", 0, mt.Unmapped, len(request), 0)
}

func TestEndings(t *testing.T) {
	for export, want := range map[string]int{"_exit": 3, "__stack_chk_fail": 126, "sceKernelDebugRaiseException": 126, "sceKernelDebugRaiseExceptionOnReleaseMode": 126} {
		t.Run(export, func(t *testing.T) {
			if got := mt.New(t, "libkernel").Ends(export, 0x103, 0).Status; got != want {
				t.Errorf("status %d, want %d", got, want)
			}
		})
	}
}

func TestConfiguration(t *testing.T) {
	m := mt.New(t, "libkernel")
	fails := func(want framework.Errno, export string, args ...any) {
		t.Helper()
		if got := m.Call(export, args...).Int32(); got != -1 || m.Errno() != want {
			t.Errorf("%s gave %d and %v, want %v", export, got, m.Errno(), want)
		}
	}
	m.Returns(16384, "sysconf", 47)
	m.Returns(16, "sysconf", 58)
	fails(framework.EINVAL, "sysconf", -1)

	size, count := mt.In(m, uint64(4)), mt.Out[int32](m)
	m.Returns(0, "sysctl", mt.In[int32](m, 6, 3), 2, count, size, nil, 0)
	if got := mt.Get(m, count); got != 16 {
		t.Errorf("hw.ncpu is %d", got)
	}
	text := m.Alloc(4)
	fails(framework.ENOMEM, "sysctlbyname", "kern.ostype", text, size, nil, 0)
	m.Returns(0, "sysctlbyname", "kern.ostype", nil, size, nil, 0)
	if got := string(m.Bytes(text, 4)); got != "Free" || mt.Get(m, size) != 8 {
		t.Errorf("kern.ostype starts %q and has %d bytes", got, mt.Get(m, size))
	}
	fails(framework.ENOENT, "sysctlbyname", "hw.physmem", nil, size, nil, 0)
	fails(framework.EPERM, "sysctlbyname", "kern.hostname", nil, nil, text, 4)
}
