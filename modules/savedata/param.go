package savedata

import (
	"bytes"
	"cmp"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func (r record) param() param {
	p := param{UserParam: r.UserParam, Modified: r.Modified.Unix()}
	copy(p.Title[:len(p.Title)-1], r.Title)
	copy(p.Subtitle[:len(p.Subtitle)-1], r.Subtitle)
	copy(p.Detail[:len(p.Detail)-1], r.Detail)
	return p
}

// set leaves the time alone: a commit sets that.
func (r *record) set(p param) {
	r.Title, r.Subtitle, r.Detail, r.UserParam = textOf(p.Title[:]), textOf(p.Subtitle[:]), textOf(p.Detail[:]), p.UserParam
}

func textOf(field []byte) string { return kit.Text(field[:len(field)-1]) }

// field returns the part of the parameters that a type names, or nil.
func (p *param) field(kind paramType) (field []byte, isText bool) {
	return map[paramType][]byte{
		paramAll: kit.Bytes(p), paramTitle: p.Title[:], paramSubtitle: p.Subtitle[:], paramDetail: p.Detail[:],
		paramUser: kit.Bytes(&p.UserParam), paramModified: kit.Bytes(&p.Modified),
	}[kind], kind >= paramTitle && kind <= paramDetail
}

func (m *module) setParam(t *framework.Thread, point mountPoint, kind paramType, buffer framework.Addr, size uint64) status {
	return m.withWritableMount(t, point, func(s *mounted) status {
		p := s.record.param()
		field, isText := p.field(kind)
		value, valid := t.Memory().Readable(buffer, uint64(len(field)))
		if isText {
			value, valid = t.Memory().CString(buffer, min(size, uint64(len(field))))
		}
		if !valid || buffer == 0 || field == nil || kind == paramModified || size < uint64(len(value)) {
			return errParameter
		}
		clear(field[copy(field, value):])
		s.record.set(p)
		return ok
	})
}

func (m *module) getParam(t *framework.Thread, point mountPoint, kind paramType, buffer framework.Addr, size uint64, got framework.Ptr[uint64]) status {
	return m.withMount(t, point, func(s *mounted) status {
		p := s.record.param()
		field, isText := p.field(kind)
		if isText && size > 0 {
			text := textOf(field)
			field = append([]byte(text[:min(uint64(len(text)), size-1)]), 0)
		}
		out, valid := t.Memory().Writable(buffer, uint64(len(field)))
		if !valid || field == nil || size < uint64(len(field)) {
			return errParameter
		}
		copy(out, field)
		return checked(got == 0 || got.Store(t, uint64(len(field))))
	})
}

// takeIcon copies an icon out of guest memory. Some titles give only the buffer's size.
func takeIcon(t *framework.Thread, p framework.Ptr[icon]) ([]byte, bool) {
	i, valid := p.Load(t)
	size := cmp.Or(i.Size, i.Capacity)
	if !valid || size == 0 || size > maxIcon {
		return nil, false
	}
	data, valid := t.Memory().Readable(i.Buffer, size)
	return bytes.Clone(data), valid
}

// giveIcon copies as much as fits, and reports the whole size.
func giveIcon(t *framework.Thread, p framework.Ptr[icon], data []byte) bool {
	i := p.At(t)
	if i == nil {
		return false
	}
	out, valid := t.Memory().Writable(i.Buffer, min(i.Capacity, uint64(len(data))))
	if valid {
		copy(out, data)
		i.Size = uint64(len(data))
	}
	return valid
}

func (m *module) readIcon(path string) ([]byte, status) {
	fd, e := m.files.Open(path, framework.OpenRead, 0)
	if e != 0 {
		return nil, errFileNotFound
	}
	defer m.files.Close(fd)
	data := make([]byte, maxIcon+1)
	n, e := m.files.ReadAt(fd, data, 0)
	if e != 0 || n == 0 || n > maxIcon {
		return nil, errParameter
	}
	return bytes.Clone(data[:n]), ok
}

func (m *module) saveIcon(t *framework.Thread, point mountPoint, p framework.Ptr[icon]) status {
	return m.withWritableMount(t, point, func(s *mounted) status {
		data, valid := takeIcon(t, p)
		if valid {
			s.icon = data
		}
		return checked(valid)
	})
}

func (m *module) saveIconByPath(t *framework.Thread, point mountPoint, p framework.CString) status {
	return m.withWritableMount(t, point, func(s *mounted) status {
		path, valid := p.Load(t)
		if !valid {
			return errParameter
		}
		data, st := m.readIcon(path)
		if st == ok {
			s.icon = data
		}
		return st
	})
}

func (m *module) loadIcon(t *framework.Thread, point mountPoint, p framework.Ptr[icon]) status {
	return m.withMount(t, point, func(s *mounted) status {
		if s.icon == nil && p != 0 {
			return errNotFound
		}
		return checked(giveIcon(t, p, s.icon))
	})
}
