package rtld

import (
	"slices"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

// The error codes in this file are shadPS4's.

// highestFlags is the most that the look-ups by address accept.
const highestFlags = 2

func (r *rtld) find(match func(*framework.Image) bool) *framework.Image {
	images := r.linker.Images()
	if i := slices.IndexFunc(images, match); i >= 0 {
		return images[i]
	}
	return nil
}

func (r *rtld) byHandle(h framework.ImageHandle) *framework.Image {
	return r.find(func(im *framework.Image) bool { return im.Handle == h })
}

func (r *rtld) byAddress(a framework.Addr) *framework.Image {
	return r.find(func(im *framework.Image) bool { return im.Holds(a) })
}

func nameOf(im *framework.Image) (name moduleName) {
	copy(name[:len(name)-1], im.File)
	return name
}

func segmentsOf(im *framework.Image) (list [4]segmentInfo, count uint32) {
	for i, s := range im.Segments[:min(len(im.Segments), len(list))] {
		list[i] = segmentInfo{s.Start, uint32(s.Size), s.Prot}
		count++
	}
	return list, count
}

func basicInfo(im *framework.Image) moduleInfo {
	info := moduleInfo{Size: uint64(unsafe.Sizeof(moduleInfo{})), Name: nameOf(im)}
	info.Segments, info.Count = segmentsOf(im)
	return info
}

func fullInfo(im *framework.Image) moduleInfoEx {
	info := moduleInfoEx{
		Size: uint64(unsafe.Sizeof(moduleInfoEx{})), Name: nameOf(im), Handle: im.Handle, Init: im.Init, Fini: im.Fini,
		TLSModule: uint32(im.TLS.Module), TLSInit: im.TLS.Init.Start, TLSInitSize: uint32(im.TLS.Init.Size),
		TLSSize: uint32(im.TLS.Size), TLSOffset: uint32(im.TLS.Offset), TLSAlign: uint32(im.TLS.Align),
		EHFrameHdr: im.EHFrameHdr.Start, EHFrameHdrSize: uint32(im.EHFrameHdr.Size),
		EHFrame: im.EHFrame.Start, EHFrameSize: uint32(im.EHFrame.Size),
	}
	info.Segments, info.Count = segmentsOf(im)
	return info
}

func unwindInfoOf(im *framework.Image) unwindInfo {
	return unwindInfo{
		Size: uint64(unsafe.Sizeof(unwindInfo{})), Name: nameOf(im),
		EHFrameHdr: im.EHFrameHdr.Start, EHFrame: im.EHFrame, Code: im.Segments[0].Span,
	}
}

// describe fills a struct with what is known of an image, which may be nil.
func describe[T any](t *framework.Thread, im *framework.Image, out framework.Ptr[T], info func(*framework.Image) T) framework.KernelError {
	at := out.At(t)
	switch {
	case at == nil:
		return framework.EFAULT.Kernel()
	case im == nil:
		return framework.ESRCH.Kernel()
	}
	*at = info(im)
	return 0
}

// describeSized is describe for a struct whose caller must set its first word to its size.
func describeSized[T any](t *framework.Thread, im *framework.Image, out framework.Ptr[T], info func(*framework.Image) T) framework.KernelError {
	if size, ok := framework.Ptr[uint64](out).Load(t); ok && size < uint64(unsafe.Sizeof(*new(T))) {
		return framework.EINVAL.Kernel()
	}
	return describe(t, im, out, info)
}

func (r *rtld) moduleInfo(t *framework.Thread, h framework.ImageHandle, out framework.Ptr[moduleInfo]) framework.KernelError {
	return describeSized(t, r.byHandle(h), out, basicInfo)
}

func (r *rtld) moduleInfoInternal(t *framework.Thread, h framework.ImageHandle, out framework.Ptr[moduleInfoEx]) framework.KernelError {
	return describeSized(t, r.byHandle(h), out, fullInfo)
}

func (r *rtld) moduleInfoFromAddr(t *framework.Thread, a framework.Addr, flags int32, out framework.Ptr[moduleInfoEx]) framework.KernelError {
	if flags > highestFlags {
		return framework.EINVAL.Kernel()
	}
	return describe(t, r.byAddress(a), out, fullInfo)
}

func (r *rtld) moduleInfoForUnwind(t *framework.Thread, a framework.Addr, flags int32, out framework.Ptr[unwindInfo]) framework.KernelError {
	if flags > highestFlags {
		return framework.EINVAL.Kernel()
	}
	return describeSized(t, r.byAddress(a), out, unwindInfoOf)
}

func (r *rtld) moduleList(t *framework.Thread, out framework.Ptr[framework.ImageHandle], room uint64, count framework.Ptr[uint64]) framework.KernelError {
	images := r.linker.Images()
	handles, ok := out.Writable(t, min(room, uint64(len(images))))
	if !ok || count.At(t) == nil {
		return framework.EFAULT.Kernel()
	}
	for i := range handles {
		handles[i] = images[i].Handle
	}
	if len(handles) < len(images) {
		return framework.ENOMEM.Kernel()
	}
	count.Store(t, uint64(len(images)))
	return 0
}

// matchAddr is how libc picks the exit handlers that belong to a PRX that is being unloaded.
func (r *rtld) matchAddr(t *framework.Thread, info framework.Ptr[moduleInfoEx], a framework.Addr) bool {
	im := r.byAddress(a)
	return im != nil && im.Handle == info.Get(t).Handle
}
