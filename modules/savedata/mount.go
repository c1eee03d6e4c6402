package savedata

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

type mounted struct {
	*save
	slot int
	// files is the host folder that the title sees: a copy, unless the mount is read-only.
	files    string
	resource resource
}

func (s *mounted) point() string { return fmt.Sprintf("/savedata%d", s.slot) }

// mountRequest is what the versions of the mount call have in common.
type mountRequest struct {
	saveRef
	blocks   uint64
	mode     mountMode
	resource resource
}

func (m *module) mount1(t *framework.Thread, p framework.Ptr[mount1], out framework.Ptr[mountResult]) status {
	return withArgs(m, t, p, func(a mount1) status {
		return m.mount(t, mountRequest{saveRef: a.saveRef, blocks: a.Blocks, mode: a.Mode}, out)
	})
}

func (m *module) mount2(t *framework.Thread, p framework.Ptr[mount2], out framework.Ptr[mountResult]) status {
	return withArgs(m, t, p, func(a mount2) status {
		return m.mount(t, mountRequest{saveRef: saveRef{User: a.User, Name: a.Name}, blocks: a.Blocks, mode: a.Mode}, out)
	})
}

func (m *module) mount3(t *framework.Thread, p framework.Ptr[mount3], out framework.Ptr[mountResult]) status {
	return withArgs(m, t, p, func(a mount3) status {
		return m.mount(t, mountRequest{saveRef{User: a.User, Name: a.Name}, a.Blocks, a.Mode, a.Resource}, out)
	})
}

func (m *module) mountTransferring(t *framework.Thread, p framework.Ptr[saveRef], out framework.Ptr[mountResult]) status {
	return withArgs(m, t, p, func(ref saveRef) status { return m.mount(t, mountRequest{saveRef: ref, mode: modeReadOnly}, out) })
}

func (m *module) mountPS4(t *framework.Thread, p framework.Ptr[saveRef], out framework.Ptr[mountResult]) status {
	return withArgs(m, t, p, func(ref saveRef) status {
		_, st := m.keyOf(t, ref)
		return cmp.Or(checked(out.At(t) != nil), st, errNotFound)
	})
}

func (m *module) inUse(k key) bool {
	return m.memories[k] != nil || slices.ContainsFunc(m.mounted[:], func(s *mounted) bool { return s != nil && s.key == k })
}

func (m *module) mount(t *framework.Thread, r mountRequest, out framework.Ptr[mountResult]) status {
	const creating = modeCreate | modeOpenOrCreate
	k, st := m.keyOf(t, r.saveRef)
	slot := slices.Index(m.mounted[:], nil)
	switch {
	case out.At(t) == nil || r.mode&(modeReadOnly|modeReadWrite|creating) == 0 || r.mode&creating == creating:
		return errParameter
	case st != ok:
		return st
	case m.inUse(k):
		return errBusy
	case slot < 0:
		return errMountFull
	}
	if _, _, err := m.store.latest(k); errors.Is(err, errAbsent) && r.mode&creating == 0 {
		return errNotFound // before anything is made on the disk
	}
	v, err := m.store.open(k, r.mode&(modeReadWrite|creating) != 0)
	if err != nil {
		return m.statusOf(k, err)
	}
	s := &mounted{save: v, slot: slot, resource: r.resource}
	var result mountResult
	switch isNew := v.committed == ""; {
	case isNew && r.mode&creating == 0:
		st = errNotFound
	case !isNew && r.mode&modeCreate != 0:
		st = errExists
	case isNew:
		result.Created = 1
		m.begin(v, r)
	}
	if st == ok {
		st = m.statusOf(k, m.attach(s))
	}
	if st != ok {
		return cmp.Or(st, m.statusOf(k, v.close()))
	}
	m.mounted[slot] = s
	copy(result.Point[:], s.point())
	out.Set(t, result)
	return ok
}

// begin fills in a new save.
func (m *module) begin(v *save, r mountRequest) {
	v.record = record{Blocks: cmp.Or(r.blocks, defaultBlocks), Modified: time.Now()}
	if r.mode&modeCopyIcon != 0 {
		v.icon, _ = m.readIcon("/app0/sce_sys/save_data.png") // a title need not have one
	}
}

func (m *module) attach(s *mounted) error {
	s.files = filepath.Join(s.committed, filesDir)
	if s.writable {
		s.files = s.work("mounted")
		if err := s.copyFiles(s.files); err != nil {
			return err
		}
	}
	if e := m.mounts.Mount(s.point(), s.files, s.writable); e != 0 {
		return fmt.Errorf("cannot mount %s: %v", s.point(), e)
	}
	return nil
}

// withMount runs a call on a mounted save.
func (m *module) withMount(t *framework.Thread, point mountPoint, f func(*mounted) status) status {
	return m.ready(func() status {
		path, valid := loadText(t, point, 16)
		if !valid {
			return errParameter
		}
		for _, s := range m.mounted {
			if s != nil && s.point() == path {
				return f(s)
			}
		}
		return errNotMounted
	})
}

func (m *module) withWritableMount(t *framework.Thread, point mountPoint, f func(*mounted) status) status {
	return m.withMount(t, point, func(s *mounted) status {
		if !s.writable {
			return errBadMounted
		}
		return f(s)
	})
}

// intact fails if a write was cut short. A title usually unmounts all the same, and half a save must not replace a whole one.
func (m *module) intact(s *mounted) error {
	if e := m.mounts.WriteError(s.point()); e != 0 {
		return fmt.Errorf("%w (%v)", errCutShort, e)
	}
	return nil
}

func (m *module) umount(t *framework.Thread, point mountPoint) status { return m.umount2(t, 0, point) }

func (m *module) umount2(t *framework.Thread, mode uint32, point mountPoint) status {
	st := m.withMount(t, point, func(s *mounted) status {
		err := m.intact(s)
		if m.mounts.Unmount(s.point()) == framework.EBUSY {
			m.log.Warn().Str("save", s.name).Msg("the title cannot unmount a save while it has a file in it open")
			return errBusy
		}
		m.mounted[s.slot] = nil
		if err == nil && s.writable {
			err = s.commit(func(files string) error { return os.Rename(s.files, files) })
		}
		if err = errors.Join(err, s.close()); err == nil && mode&umountWithBackup != 0 {
			m.announce(eventUmountBackup, s.key)
		}
		return m.statusOf(s.key, err)
	})
	if st == errNotMounted {
		return errNotFound // as both KytyPS5 and shadPS4 have it
	}
	return st
}

func (m *module) mountInfo(t *framework.Thread, point mountPoint, out framework.Ptr[blockInfo]) status {
	return m.withMount(t, point, func(s *mounted) status { return checked(out.Store(t, usage(s.files, s.record.Blocks))) })
}

// createResource returns an id. The working space that the title asks for is not needed.
func (m *module) createResource(*framework.Thread) status {
	return m.ready(func() status {
		m.lastResource++
		m.resources[m.lastResource] = true
		return status(m.lastResource)
	})
}

func (m *module) deleteResource(_ *framework.Thread, id resource) status {
	return m.ready(func() status {
		defer delete(m.resources, id)
		return checked(m.resources[id])
	})
}

func (m *module) prepare(t *framework.Thread, point mountPoint, p framework.Ptr[transaction]) status {
	return m.withMount(t, point, func(s *mounted) status {
		args, valid := p.Load(t)
		if valid {
			s.resource = args.Resource
		}
		return checked(valid)
	})
}

// commit stores the saves that were mounted or prepared with a resource or, if there are none, every writable one.
func (m *module) commit(t *framework.Thread, p framework.Ptr[transaction]) status {
	return withArgs(m, t, p, func(args transaction) (st status) {
		named := func(s *mounted) bool { return s != nil && s.resource == args.Resource }
		all := !slices.ContainsFunc(m.mounted[:], named)
		for _, s := range m.mounted {
			if s == nil || !s.writable || !all && !named(s) {
				continue
			}
			err := m.intact(s)
			if err == nil {
				err = s.commit(func(files string) error { return copyTree(s.files, files) })
			}
			if err == nil && args.Mode&commitWithBackup != 0 {
				m.announce(eventCommitBackup, s.key)
			}
			st = cmp.Or(st, m.statusOf(s.key, err))
		}
		return st
	})
}
