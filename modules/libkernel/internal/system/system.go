// Package system tells a title about its process and the machine, and ends it.
package system

// #cgo CFLAGS: -O2 -I${SRCDIR}/../../../../framework
// void *system_leaf_errno(void);
import "C"

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"path"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

func init() {
	abi.Register(newModule,
		abi.Plain(framework.Native[*module, func() framework.Addr]("__error", C.system_leaf_errno, framework.Full)),
		abi.Func1("sceKernelError", func(_ *module, _ *framework.Thread, e framework.Errno) framework.Errno { return e }, framework.Full),

		constant("getpid", abi.ProcessID),
		abi.Plain(framework.Func0("getargc", func(m *module, _ *framework.Thread) int32 { return m.argc }, framework.Full)),
		abi.Plain(framework.Func0("getargv", func(m *module, _ *framework.Thread) framework.Addr { return m.argv }, framework.Full)),
		abi.Plain(framework.Data("__progname", func(m *module) framework.Addr { return m.programName }, framework.Full)),
		abi.Func2("getrusage", (*module).usage, framework.Partial("only the CPU times and peak memory, and always of the whole process")),
		abi.Plain(framework.Func1("system", (*module).system, framework.Full)),

		abi.Plain(framework.Proc1("_exit", (*module).exit, framework.Full)),
		abi.Plain(framework.Data("__stack_chk_guard", func(m *module) framework.Addr { return m.stackGuard }, framework.Full)),
		abi.Plain(framework.Proc0("__stack_chk_fail", (*module).stackSmashed, framework.Full)),
		abi.Plain(framework.Proc2("sceKernelDebugRaiseException", (*module).abort, framework.Full), "sceKernelDebugRaiseExceptionOnReleaseMode"),

		abi.Plain(framework.Func1("sysconf", (*module).sysconf, framework.Partial("only the common names"))),
		abi.Func6("sysctl", (*module).sysctl, fewNodes),
		abi.Func5("sysctlbyname", (*module).sysctlByName, fewNodes),
		abi.Func1("sceKernelGetSystemSwVersion", (*module).softwareVersion, framework.Full),
		constant("sceKernelIsNeoMode", 1),     // as obSCEne recorded
		constant("sceKernelIsTrinityMode", 0), // not a PS5 Pro
		// A retail console has neither the switches nor the lights of a development kit.
		constant("sceKernelGetGPI", 0),
		constant("sceKernelSetGPO", 0),

		abi.Func1("sceKernelUuidCreate", (*module).createUUID, framework.Full),
		abi.Func4("sceKernelSendNotificationRequest", (*module).notify, framework.Partial("the text goes to the log, not the screen")),
	)
}

var fewNodes = framework.Partial("only the common nodes of kern and hw")

type module struct {
	host                          framework.Host
	argc                          int32
	argv, programName, stackGuard framework.Addr
}

func constant(name string, value int32) abi.Rows[*module] {
	return abi.Plain(framework.Func0(name, func(*module, *framework.Thread) int32 { return value }, framework.Full))
}

func newModule(h framework.Host) (*module, error) {
	title, err := framework.Need[framework.Title](h)
	if err != nil {
		return nil, err
	}
	place := func(data []byte) (a framework.Addr) {
		if err == nil {
			a, err = h.Alloc(uint64(len(data)) + 8) // the zeros after it end a string or an array
		}
		room, _ := h.Memory().Writable(a, uint64(len(data)))
		copy(room, data)
		return a
	}
	appendString := func(pointers []byte, text string) []byte {
		return binary.LittleEndian.AppendUint64(pointers, uint64(place([]byte(text))))
	}
	var argv []byte
	for _, arg := range title.Args {
		argv = appendString(argv, arg)
	}
	name := "eboot.bin"
	if len(title.Args) > 0 {
		name = path.Base(title.Args[0])
	}
	m := &module{host: h, argc: int32(len(title.Args)), argv: place(argv), programName: place(appendString(nil, name)), stackGuard: place(random(8))}
	return m, err
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

// system has no shell to offer, and says so when asked with a null command.
func (m *module) system(t *framework.Thread, command framework.CString) int32 {
	if command == 0 {
		return 0
	}
	m.host.Log().Warn().Str("command", command.Get(t)).Msg("refused to run a shell command")
	t.SetErrno(framework.ENOSYS)
	return -1
}

func (*module) exit(t *framework.Thread, status int32) { t.ExitProcess(int(uint8(status))) }

func (*module) stackSmashed(t *framework.Thread) { t.Crash("a buffer on the stack overflowed") }

// abort is how a title's own libc ends after abort, a failed assertion or heap corruption.
func (*module) abort(t *framework.Thread, code uint32, _ uint64) {
	t.Crash("the title raised the fatal error %#x", code)
}

// softwareVersion is SceKernelSwVersion after its size field, which a console neither reads nor writes.
type softwareVersion struct {
	Text   [28]byte
	Number uint32
}

// softwareVersion reports what obSCEne recorded.
func (*module) softwareVersion(t *framework.Thread, out framework.Addr) framework.Errno {
	if out == 0 {
		return 0
	}
	version := softwareVersion{Number: 0x13090001}
	copy(version.Text[:], "13.090.001")
	return abi.Store(t, framework.Ptr[softwareVersion](out.Add(8)), version)
}

// createUUID makes a random one. The first three fields of FreeBSD's struct uuid are little-endian.
func (*module) createUUID(t *framework.Thread, out framework.Ptr[[16]byte]) framework.Errno {
	if out == 0 {
		return framework.EINVAL
	}
	id := [16]byte(random(16))
	id[7], id[8] = id[7]&0x0f|0x40, id[8]&0x3f|0x80
	return abi.Store(t, out, id)
}

// notificationText is where the text starts in a request, in every homebrew program that sends one.
const notificationText = 45

func (m *module) notify(t *framework.Thread, _ int32, request framework.Addr, size uint64, _ int32) framework.Errno {
	if size <= notificationText || size > memory.PageSize {
		return framework.EINVAL
	}
	data, ok := t.Memory().Readable(request, size)
	if !ok {
		return framework.EFAULT
	}
	text, _, _ := bytes.Cut(data[notificationText:], []byte{0})
	m.host.Log().Info().Bytes("text", text).Msg("notification")
	return 0
}
