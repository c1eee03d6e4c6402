package vm

import (
	"cmp"
	"errors"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type mapFlags uint32

// From FreeBSD's sys/mman.h, apart from the console's own three, which come last.
const (
	mapShared      mapFlags = 0x1
	mapFixed       mapFlags = 0x10
	mapStack       mapFlags = 0x400
	mapAnonymous   mapFlags = 0x1000
	alignmentShift          = 24 // MAP_ALIGNED's logarithm is in the top byte

	mapNoOverwrite mapFlags = 0x80
	mapVoid        mapFlags = 0x100
	mapNoCoalesce  mapFlags = 0x400000
)

// request is a mapping that a title asks for. The region's Start is a hint, unless the flags fix it.
type request struct {
	memory.Region
	flags mapFlags
	align uint64
}

func (m *module) errno(err error) framework.Errno {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, memory.ErrInvalid):
		return framework.EINVAL
	case !errors.Is(err, memory.ErrNoRoom) && !errors.Is(err, memory.ErrOccupied) && !errors.Is(err, memory.ErrNotMapped):
		m.log.Warn().Err(err).Msg("the host refused a change to guest memory")
	}
	return framework.ENOMEM
}

// mapAt is place for the calls that pass the address in and out through a pointer.
func (m *module) mapAt(t *framework.Thread, at framework.Ptr[framework.Addr], r request) framework.Errno {
	m.mu.Lock()
	defer m.mu.Unlock()
	address := at.At(t)
	if address == nil {
		return framework.EFAULT
	}
	r.Start = *address
	start, e := m.place(r)
	if e != 0 {
		return e
	}
	return faultUnless(start == r.Start || at.Store(t, start))
}

// maxName counts the NUL.
const maxName = 32

func loadName(t *framework.Thread, name framework.CString) (string, framework.Errno) {
	text, ok := t.Memory().CString(framework.Addr(name), maxName)
	if len(text) == maxName {
		return "", framework.ENAMETOOLONG
	}
	return string(text), faultUnless(ok)
}

func (m *module) mapNamed(t *framework.Thread, at framework.Ptr[framework.Addr], r request, name framework.CString) (e framework.Errno) {
	if r.Name, e = loadName(t, name); e != 0 {
		return e
	}
	return m.mapAt(t, at, r)
}

// place makes a mapping and charges it to its budget.
func (m *module) place(r request) (framework.Addr, framework.Errno) {
	return m.placeCharged(r, m.budgetOf(r.Kind))
}

func (m *module) budgetOf(kind memory.Kind) *budget {
	switch kind {
	case memory.Flexible:
		return &m.flexible
	case memory.Pooled:
		return &m.pool
	}
	return nil
}

func (m *module) placeCharged(r request, b *budget) (framework.Addr, framework.Errno) {
	how := memory.Placement{Fixed: r.flags&mapFixed != 0, Keep: r.flags&mapNoOverwrite != 0, Align: r.align}
	if shift := r.flags >> alignmentShift; shift > 0 && shift < 64 {
		how.Align = max(how.Align, 1<<shift)
	}
	if r.Size == 0 || r.Size%page != 0 || !isAlignment(r.align) || how.Fixed && (r.Start == 0 || r.Start%page != 0) {
		return 0, framework.EINVAL
	}
	retype := r.Kind == memory.Direct && memoryType(r.Type) != keepType
	if r.Kind == memory.Direct {
		kind, e := m.backing(r.Region)
		if e != 0 {
			return 0, e
		}
		if !retype {
			r.Type = int32(kind)
		}
	}
	var replaced span
	if how.Fixed {
		var ok bool
		if replaced, ok = pagesOf(r.Start, r.Size); !ok {
			return 0, framework.EINVAL
		}
	}
	old := m.regions(replaced)
	if b != nil && r.Size > b.left()+m.charged(old, r.Kind) {
		m.log.Debug().Uint64("size", r.Size).Uint64("left", b.left()).Msg("out of flexible or pooled memory")
		return 0, framework.ENOMEM
	}
	m.writeBack(replaced)
	start, err := m.space.Map(r.Region, how)
	if err != nil {
		return 0, m.errno(err)
	}
	m.forget(old, replaced)
	if b != nil {
		b.used += r.Size
	}
	if retype {
		m.physical.put(extent{span: physicalOf(r.Region), kind: memoryType(r.Type)})
	}
	delete(m.seams, start)
	if r.flags&mapNoCoalesce != 0 {
		m.seams[start], m.seams[start.Add(r.Size)] = true, true
	}
	return start, 0
}

// charged returns how much of some regions counts against the budget of one kind. Mapped files do not.
func (m *module) charged(regions []memory.Region, kind memory.Kind) (total uint64) {
	for _, r := range regions {
		if r.Kind == kind {
			total += r.Size
			for _, view := range m.files {
				total -= view.within(spanOf(r)).size()
			}
		}
	}
	return total
}

// forget drops the records of a span's regions, which have gone.
func (m *module) forget(regions []memory.Region, s span) {
	for _, kind := range [...]memory.Kind{memory.Flexible, memory.Pooled} {
		b := m.budgetOf(kind)
		b.used -= min(b.used, m.charged(regions, kind)) // another module may have mapped it
	}
	for _, r := range regions {
		if uint64(r.Start) != s.start {
			delete(m.seams, r.Start)
		}
	}
	m.forgetFiles(s)
}

// isCalibans reports whether a region is one that Caliban's own code relies on being there.
func isCalibans(r memory.Region) bool {
	return r.Kind == memory.System || r.Kind == memory.Stack || r.Kind == memory.Image
}

// unmap succeeds where nothing is mapped, but not at address 0, as recorded on a console.
func (m *module) unmap(a framework.Addr, size uint64) framework.Errno {
	s, ok := pagesOf(a, size)
	if !ok || a == 0 || size == 0 {
		return framework.EINVAL
	}
	regions := m.regions(s)
	for _, r := range regions {
		if isCalibans(r) {
			m.log.Warn().Stringer("address", r.Start).Str("region", r.Name).Msg("refused to unmap memory that the title did not map")
			return framework.EINVAL
		}
	}
	e := m.writeBack(s)
	for _, r := range regions {
		e = cmp.Or(e, m.errno(m.space.Unmap(r.Start, r.Size)))
	}
	m.forget(regions, s)
	return e
}

func (m *module) munmap(_ *framework.Thread, a framework.Addr, size uint64) abi.Result {
	return m.locked(func() framework.Errno { return m.unmap(a, size) })
}

// protect changes what is mapped in a range and, as FreeBSD does, passes over its gaps.
func (m *module) protect(a framework.Addr, size uint64, prot memory.Prot, kind memoryType) framework.Errno {
	s, ok := pagesOf(a, size)
	if !ok {
		return framework.EINVAL
	}
	if size == 0 {
		return 0
	}
	regions := m.regions(s)
	for _, r := range regions {
		if r.Kind == memory.System && access(r.Prot)&^access(prot) != 0 {
			m.log.Warn().Stringer("address", r.Start).Str("region", r.Name).Msg("refused to take access to Caliban's own memory away")
			return framework.EACCES
		}
	}
	if m.writesReadOnlyFile(s, prot) {
		return framework.EACCES
	}
	for _, r := range regions {
		err := m.space.Protect(r.Start, r.Size, prot)
		if kind != keepType && (r.Kind == memory.Direct || r.Kind == memory.Pooled) {
			err = errors.Join(err, m.space.SetType(r.Start, r.Size, int32(kind)))
		}
		if kind != keepType && r.Kind == memory.Direct {
			m.physical.put(extent{span: physicalOf(r), kind: kind})
		}
		if err != nil {
			return m.errno(err)
		}
	}
	return 0
}

// access returns what a protection lets the processor do.
func access(prot memory.Prot) memory.Prot {
	if prot &= memory.Read | memory.Write | memory.Execute; prot != 0 {
		prot |= memory.Read
	}
	return prot
}

func (m *module) mprotect(t *framework.Thread, a framework.Addr, size uint64, prot memory.Prot) abi.Result {
	return m.mtypeprotect(t, a, size, keepType, prot)
}

func (m *module) mtypeprotect(_ *framework.Thread, a framework.Addr, size uint64, kind memoryType, prot memory.Prot) abi.Result {
	return m.locked(func() framework.Errno { return m.protect(a, size, prot, kind) })
}

func flexibleRequest(size uint64, prot memory.Prot, flags mapFlags) request {
	return request{Region: memory.Region{Kind: memory.Flexible, Size: size, Prot: prot}, flags: flags}
}

func (m *module) mapFlexible(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, prot memory.Prot, flags mapFlags) abi.Result {
	return abi.Status(m.mapAt(t, at, flexibleRequest(size, prot, flags)))
}

func (m *module) mapNamedFlexible(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, prot memory.Prot, flags mapFlags, name framework.CString) abi.Result {
	return abi.Status(m.mapNamed(t, at, flexibleRequest(size, prot, flags), name))
}

func (m *module) reserve(t *framework.Thread, at framework.Ptr[framework.Addr], size uint64, flags mapFlags, align uint64) abi.Result {
	return abi.Status(m.mapAt(t, at, request{memory.Region{Kind: memory.Reserved, Size: size}, flags, align}))
}

func storeSize(t *framework.Thread, out framework.Ptr[uint64], size uint64) framework.Errno {
	e := checkOutput(t, out)
	if e == 0 {
		out.Store(t, size)
	}
	return e
}

func (m *module) availableFlexible(t *framework.Thread, out framework.Ptr[uint64]) abi.Result {
	return m.locked(func() framework.Errno { return storeSize(t, out, m.flexible.left()) })
}

func (m *module) configuredFlexible(t *framework.Thread, out framework.Ptr[uint64]) abi.Result {
	return abi.Status(storeSize(t, out, m.flexible.total))
}
