// Package rtld is the part of libkernel that speaks for the run-time linker: thread-locals, loading
// PRX files, and information about those that are loaded.
package rtld

// #cgo CFLAGS: -I${SRCDIR}/../../../../framework
// #include "tls.h"
import "C"

import (
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// These fail to compile if the leaf and the framework disagree.
var (
	_ [framework.TLSVectorOffset]byte = [C.RTLD_VECTOR_OFFSET]byte{}
	_ [framework.TLSModules]byte      = [C.RTLD_MODULES]byte{}
)

func init() {
	const noThreadAtexit = "only the callback from _sceKernelSetThreadAtexitCount keeps a PRX loaded"
	unwind := framework.Func3("sceKernelGetModuleInfoForUnwind", (*rtld).moduleInfoForUnwind, framework.Full)
	info := framework.Func2("sceKernelGetModuleInfo", (*rtld).moduleInfo, framework.Partial("the fingerprint is zero"))
	list := framework.Func3("sceKernelGetModuleList", (*rtld).moduleList, framework.Partial("system libraries are listed only once the title loads them by name"))
	framework.Register("libkernel", newRTLD,
		framework.Func1("__tls_get_addr", (*rtld).tlsGetAddr, framework.Full).FastPath(C.rtld_tls_get_addr),
		framework.Func0("sceKernelGetProcParam", (*rtld).procParam, framework.Full),
		framework.Func1("sceKernelGetCompiledSdkVersion", (*rtld).sdkVersion, framework.Full),

		framework.Func6("sceKernelLoadStartModule", (*rtld).loadStart, framework.Partial("flags and options are ignored")),
		framework.Func6("sceKernelStopUnloadModule", (*rtld).stopUnload, framework.Partial("flags and options are ignored")),
		framework.Func3("sceKernelDlsym", (*rtld).kernelDlsym, framework.Full),
		framework.Func2("dlopen", (*rtld).dlopen, framework.Partial("the mode is ignored: every PRX is bound at once, and global")),
		framework.Func2("dlsym", (*rtld).dlsym, framework.Full),
		framework.Func1("dlclose", (*rtld).dlclose, framework.Full),
		framework.Func0("dlerror", (*rtld).dlerror, framework.Full),

		info, info.As("sceKernelGetModuleInfo2"),
		list, list.As("sceKernelGetModuleList2"),
		framework.Func2("sceKernelGetModuleInfoInternal", (*rtld).moduleInfoInternal, framework.Full),
		framework.Func3("sceKernelGetModuleInfoFromAddr", (*rtld).moduleInfoFromAddr, framework.Full),
		unwind,
		framework.Func2("__elf_phdr_match_addr", (*rtld).matchAddr, framework.Full),

		framework.Func0("sceKernelIsAddressSanitizerEnabled", (*rtld).sanitizerEnabled, framework.Full),
		framework.Func0("sceKernelGetSanitizerMallocReplaceExternal", (*rtld).mallocTable, framework.Full),
		framework.Func0("sceKernelGetSanitizerNewReplaceExternal", (*rtld).newTable, framework.Full),
		framework.Proc1("_sceKernelSetThreadAtexitCount", (*rtld).setAtexitCount, framework.Full),
		framework.Proc1("_sceKernelSetThreadAtexitReport", (*rtld).setAtexitReport, framework.Full),
		framework.Stub[*rtld]("_sceKernelRtldSetApplicationHeapAPI", 0, "thread-locals come from Caliban's heap, not the title's"),
		framework.Stub[*rtld]("_sceKernelRtldThreadAtexitIncrement", 0, noThreadAtexit),
		framework.Stub[*rtld]("_sceKernelRtldThreadAtexitDecrement", 0, noThreadAtexit),
	)
	framework.Register("libSceSysmodule", newRTLD, unwind.As("sceSysmoduleGetModuleInfoForUnwind"))
}

type rtld struct {
	host   framework.Host
	linker framework.Linker
	// mounts is asked for late, so that a title that only has thread-locals needs no file system.
	mounts func() (framework.Mounts, error)
	// tables holds the two replacement tables, which are empty as there is no sanitizer.
	tables   framework.Addr
	dlErrors framework.Local[dlError]
	threads  framework.Threads
	// A title's libc gives these two functions of a handle. They count and report the thread-local
	// destructors that a PRX still has pending.
	atexitCount, atexitReport atomic.Uint64
}

func newRTLD(h framework.Host) (r *rtld, err error) {
	r = &rtld{host: h, mounts: sync.OnceValues(func() (framework.Mounts, error) { return framework.Need[framework.Mounts](h) })}
	if r.linker, err = framework.Need[framework.Linker](h); err != nil {
		return nil, err
	}
	if r.threads, err = framework.Need[framework.Threads](h); err != nil {
		return nil, err
	}
	if r.tables, err = h.Alloc(mallocTableSize + newTableSize); err != nil {
		return nil, err
	}
	memory.Store[uint64](h.Memory(), r.tables, mallocTableSize)
	memory.Store[uint64](h.Memory(), r.tables+mallocTableSize, newTableSize)
	return r, nil
}

func (r *rtld) tlsGetAddr(t *framework.Thread, p framework.Ptr[tlsIndex]) framework.Addr {
	index := p.Get(t)
	block, err := r.linker.ThreadLocals(t, index.Module)
	if err != nil {
		t.Crash("%w", err)
	}
	return block.Add(index.Offset)
}

func (r *rtld) procParam(*framework.Thread) framework.Addr { return r.linker.Images()[0].Param }

// sdkVersion gives the PS4's field of the process parameters, as it does in shadPS4.
func (r *rtld) sdkVersion(t *framework.Thread, out framework.Ptr[uint32]) framework.KernelError {
	const field = 0x10
	version, _ := framework.Ptr[uint32](r.procParam(t) + field).Load(t)
	if !out.Store(t, version) {
		return framework.EINVAL.Kernel()
	}
	return 0
}

func (r *rtld) sanitizerEnabled(*framework.Thread) bool      { return false }
func (r *rtld) mallocTable(*framework.Thread) framework.Addr { return r.tables }
func (r *rtld) newTable(*framework.Thread) framework.Addr    { return r.tables + mallocTableSize }
