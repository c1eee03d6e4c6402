package rtld

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
)

// load finds a PRX by its guest path. Failing that, a bare name or a path outside /app0, such as one
// in the console's own folders, is taken as the name of a library.
func (r *rtld) load(t *framework.Thread, name string, argSize uint64, args framework.Addr) (framework.ImageHandle, int32, error) {
	mounts, err := r.mounts()
	if err != nil {
		t.Stop(err)
	}
	if hostPath, errno := mounts.HostPath(name); errno == 0 {
		if handle, result, err := r.linker.Load(t, hostPath, argSize, args); !errors.Is(err, fs.ErrNotExist) {
			return handle, result, err
		}
	}
	if strings.Contains(name, "/") && (!path.IsAbs(name) || strings.HasPrefix(strings.ToLower(name), "/app0/")) {
		return 0, 0, fs.ErrNotExist
	}
	return r.linker.LoadNamed(t, path.Base(name), argSize, args)
}

// loadStart returns a handle or an error code. A console gave ENOENT for a missing file.
func (r *rtld) loadStart(t *framework.Thread, file framework.CString, argSize uint64, args framework.Addr,
	_ uint32, _ framework.Addr, result framework.Ptr[int32],
) int32 {
	name, ok := file.Load(t)
	if !ok || result != 0 && result.At(t) == nil {
		return int32(framework.EFAULT.Kernel())
	}
	handle, status, err := r.load(t, name, argSize, args)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.host.Log().Info().Str("path", name).Msg("the title asked for a PRX that does not exist")
		return int32(framework.ENOENT.Kernel())
	case err != nil:
		r.host.Log().Error().Msgf("cannot load a PRX: %v", err)
		return int32(framework.ENOEXEC.Kernel())
	}
	result.Store(t, status)
	return int32(handle)
}

func (r *rtld) stopUnload(t *framework.Thread, h framework.ImageHandle, argSize uint64, args framework.Addr,
	_ uint32, _ framework.Addr, result framework.Ptr[int32],
) framework.KernelError {
	if result != 0 && result.At(t) == nil {
		return framework.EFAULT.Kernel()
	}
	if r.byHandle(h) != nil && r.hasPendingDestructors(t, h) {
		return framework.EBUSY.Kernel()
	}
	status, ok := r.linker.Unload(t, h, argSize, args)
	if !ok {
		return framework.ESRCH.Kernel()
	}
	result.Store(t, status)
	return 0
}

func (r *rtld) setAtexitCount(_ *framework.Thread, f framework.Addr) { r.atexitCount.Store(uint64(f)) }
func (r *rtld) setAtexitReport(_ *framework.Thread, f framework.Addr) {
	r.atexitReport.Store(uint64(f))
}

// hasPendingDestructors asks the title's libc, as KytyPS5 does.
func (r *rtld) hasPendingDestructors(t *framework.Thread, h framework.ImageHandle) bool {
	count, report := framework.Addr(r.atexitCount.Load()), framework.Addr(r.atexitReport.Load())
	pending := count != 0 && int32(t.Call(count, uint64(h))) > 0
	if pending && report != 0 {
		t.Call(report, uint64(h))
	}
	return pending
}

// kernelDlsym gives ESRCH for an unknown handle and for an unknown name, as a console did.
func (r *rtld) kernelDlsym(t *framework.Thread, h framework.ImageHandle, symbol framework.CString, out framework.Ptr[framework.Addr]) framework.KernelError {
	name, ok := symbol.Load(t)
	if !ok {
		return framework.EFAULT.Kernel()
	}
	address, ok := r.linker.Symbol(t, h, nid.Of(name))
	if !ok {
		return framework.ESRCH.Kernel()
	}
	if !out.Store(t, address) {
		return framework.EFAULT.Kernel()
	}
	return 0
}

// dlError is a thread's last failure, and the guest memory in which dlerror returns it.
type dlError struct {
	pending string
	buffer  framework.Addr
}

const dlErrorSize = 512

// A dl handle is the image's plus one, since the executable's is 0.
func dlHandle(h framework.ImageHandle) uint64 { return uint64(h) + 1 }

func (r *rtld) dlopen(t *framework.Thread, file framework.CString, _ int32) uint64 {
	if file == 0 {
		return dlHandle(0)
	}
	name := file.Get(t)
	handle, _, err := r.load(t, name, 0, 0)
	if err == nil {
		return dlHandle(handle)
	}
	// Any other cause names a host path, which is for the log and not for the title.
	if !errors.Is(err, fs.ErrNotExist) {
		r.host.Log().Error().Msgf("cannot load a PRX: %v", err)
	}
	r.dlErrors.Of(t).pending = fmt.Sprintf(`Cannot open "%s"`, name)
	return 0
}

func (r *rtld) dlsym(t *framework.Thread, handle uint64, symbol framework.CString) framework.Addr {
	name, images := symbol.Get(t), r.linker.Images()
	caller := slices.IndexFunc(images, func(im *framework.Image) bool { return im.Holds(t.Caller()) })
	switch handle {
	case 0, rtldDefault, dlHandle(0):
	case rtldSelf:
		images = images[max(caller, 0):]
	case rtldNext:
		images = images[caller+1:]
	default:
		images = slices.DeleteFunc(images, func(im *framework.Image) bool { return dlHandle(im.Handle) != handle })
	}
	for _, im := range images {
		if address, ok := r.linker.Symbol(t, im.Handle, nid.Of(name)); ok {
			return address
		}
	}
	r.dlErrors.Of(t).pending = fmt.Sprintf(`Undefined symbol "%s"`, name)
	return 0
}

func (r *rtld) dlclose(t *framework.Thread, handle uint64) int32 {
	if h := framework.ImageHandle(handle - 1); dlHandle(h) == handle {
		if _, ok := r.linker.Unload(t, h, 0, 0); ok {
			return 0
		}
	}
	r.dlErrors.Of(t).pending = fmt.Sprintf("Invalid shared object handle %#x", handle)
	return -1
}

func (r *rtld) dlerror(t *framework.Thread) framework.Addr {
	e := r.dlErrors.Of(t)
	if e.pending == "" {
		return 0
	}
	if e.buffer == 0 {
		var err error
		if e.buffer, err = r.host.Alloc(dlErrorSize); err != nil {
			t.Stop(err)
		}
		r.threads.OnExit(t, func() { r.host.Free(e.buffer) })
	}
	text := t.Writable(e.buffer, dlErrorSize)
	text[copy(text[:dlErrorSize-1], e.pending)] = 0
	e.pending = ""
	return e.buffer
}
