package vm

import (
	"bytes"
	"cmp"
	"hash/maphash"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

// fileView is a mapped file. Guest memory is one host file, so the title gets a copy.
type fileView struct {
	span
	file   *vfs.File
	offset int64
	shared bool
	// sums holds a hash of each page as the file last had it, if changes go back to the file.
	// Only pages that differ are written, so that a plain write to another page survives.
	sums []uint64
}

var pageSeed = maphash.MakeSeed()

func (v fileView) part(s span) fileView {
	skipped := s.start - v.start
	if v.sums != nil {
		v.sums = v.sums[skipped/page:][:s.size()/page]
	}
	v.span, v.offset = s, v.offset+int64(skipped)
	return v
}

func (m *module) mmap(_ *framework.Thread, a framework.Addr, size uint64, prot memory.Prot, flags mapFlags, fd framework.FD, offset int64) abi.Result {
	return abi.Value(m.mapAny(a, size, prot, flags, fd, offset))
}

func (m *module) kernelMmap(t *framework.Thread, a framework.Addr, size uint64, prot memory.Prot, flags mapFlags, fd framework.FD, offset int64, out framework.Ptr[framework.Addr]) framework.KernelError {
	if out.At(t) == nil {
		return framework.EFAULT.Kernel()
	}
	start, e := m.mapAny(a, size, prot, flags, fd, offset)
	if e == 0 {
		out.Store(t, start)
	}
	return e.Kernel()
}

func (m *module) mapAny(a framework.Addr, size uint64, prot memory.Prot, flags mapFlags, fd framework.FD, offset int64) (framework.Addr, framework.Errno) {
	if size > uint64(memory.Limit) {
		return 0, framework.ENOMEM
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r := flexibleRequest(memory.RoundUp(size, page), prot, flags)
	r.Start = a
	switch {
	case flags&mapVoid != 0:
		r.Kind, r.Prot = memory.Reserved, 0
	case flags&(mapAnonymous|mapStack) == 0:
		return vfs.Use(m.fs, fd, func(f *vfs.File) (framework.Addr, framework.Errno) { return m.mapFile(r, f, size, offset) })
	}
	return m.place(r)
}

// mapFile takes an offset within a page, as FreeBSD does: the result is then as far into the first page.
func (m *module) mapFile(r request, f *vfs.File, size uint64, offset int64) (framework.Addr, framework.Errno) {
	info, e := f.Stat()
	shared, skew := r.flags&mapShared != 0, uint64(offset%page)
	switch {
	case e != 0:
		return 0, e
	case info.Mode&framework.ModeType != framework.ModeRegular || offset < 0 || size == 0:
		return 0, framework.EINVAL
	case !f.Readable() || shared && r.Prot&memory.Write != 0 && !f.Writable():
		return 0, framework.EACCES
	}
	r.Size = memory.RoundUp(skew+size, page)
	if r.flags&mapFixed != 0 {
		r.Start -= framework.Addr(skew)
	}
	start, e := m.placeCharged(r, nil)
	if e != 0 {
		return 0, e
	}
	view := fileView{span: span{uint64(start), uint64(start) + r.Size}, file: f.Retain(), offset: offset - int64(skew), shared: shared}
	contents, _ := m.space.Backing(start, r.Size)
	if _, e = f.ReadAt(contents, view.offset); e == 0 && shared && f.Writable() {
		for at := 0; at < len(contents); at += page {
			view.sums = append(view.sums, maphash.Bytes(pageSeed, contents[at:at+page]))
		}
	}
	m.files = append(m.files, view)
	if e != 0 {
		return 0, cmp.Or(e, m.unmap(start, r.Size))
	}
	return start.Add(skew), 0
}

// writeBack copies the changed pages of shared mappings to their files, which never grow by it.
func (m *module) writeBack(s span) (first framework.Errno) {
	for _, view := range m.files {
		if part := view.within(s); view.sums != nil && part.size() > 0 {
			if e := m.writeView(view.part(part)); e != 0 {
				m.log.Warn().Str("path", view.file.Path()).Stringer("error", e).Msg("cannot write a mapped file")
				first = cmp.Or(first, e)
			}
		}
	}
	return first
}

func (m *module) writeView(view fileView) framework.Errno {
	info, e := view.file.Stat()
	m.space.Recall(view.addr(), view.size())
	contents, _ := m.space.Backing(view.addr(), view.size())
	for i := 0; e == 0 && i < len(contents)/page; i++ {
		data, offset := contents[i*page:][:page], view.offset+int64(i)*page
		if offset >= info.Size || maphash.Bytes(pageSeed, data) == view.sums[i] {
			continue
		}
		data = bytes.Clone(data) // another thread may be writing to it
		if _, e = view.file.WriteAt(data[:min(page, info.Size-offset)], offset); e == 0 {
			view.sums[i] = maphash.Bytes(pageSeed, data)
		}
	}
	return e
}

func (m *module) forgetFiles(s span) {
	if s.size() == 0 {
		return
	}
	var kept []fileView
	for _, view := range m.files {
		for _, side := range [...]span{{0, s.start}, {s.end, uint64(memory.Limit)}} {
			if rest := view.within(side); rest.size() > 0 {
				view.file.Retain()
				kept = append(kept, view.part(rest))
			}
		}
		view.file.Release()
	}
	m.files = kept
}

func (m *module) dropFiles(s span) framework.Errno {
	defer m.forgetFiles(s)
	return m.writeBack(s)
}

func (m *module) writesReadOnlyFile(s span, prot memory.Prot) bool {
	for _, view := range m.files {
		if view.shared && !view.file.Writable() && prot&memory.Write != 0 && view.within(s).size() > 0 {
			return true
		}
	}
	return false
}

func (m *module) msync(_ *framework.Thread, a framework.Addr, size uint64, flags int32) abi.Result {
	const asynchronous, invalidate = 1, 2
	return m.locked(func() framework.Errno {
		s, e := m.mapped(a, size)
		if flags == asynchronous|invalidate {
			return framework.EINVAL
		}
		return cmp.Or(e, m.writeBack(s))
	})
}

// mapped returns the pages of a range, which must have no gaps.
func (m *module) mapped(a framework.Addr, size uint64) (span, framework.Errno) {
	s, ok := pagesOf(a, size)
	switch {
	case !ok:
		return span{}, framework.EINVAL
	case !covered(m.regions(s), s):
		return span{}, framework.ENOMEM
	}
	return s, 0
}

func (m *module) mlock(_ *framework.Thread, a framework.Addr, size uint64) abi.Result {
	_, e := m.mapped(a, size)
	return abi.Status(e)
}

// madvise only checks its arguments: on FreeBSD no advice has to change what memory holds.
func (m *module) madvise(_ *framework.Thread, a framework.Addr, size uint64, advice uint32) abi.Result {
	const lastAdvice = 9 // MADV_CORE
	if _, ok := pagesOf(a, size); !ok || advice > lastAdvice {
		return abi.Status(framework.EINVAL)
	}
	return 0
}
