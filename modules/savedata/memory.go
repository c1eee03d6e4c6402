package savedata

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// Save memory is a buffer that the system stores for the title. Each slot is a save of one file.
const (
	memoryName = "sce_sdmemory"
	memoryFile = "memory.dat"
	// maxMemory only guards the host; a console's own limit is lower.
	maxMemory = 256 << 20
	// settle is how long after its last change the memory is stored, if the title does not ask sooner.
	settle = 2 * time.Second
)

type saveMemory struct {
	*save
	// data may be longer than size, if an earlier run asked for more. The rest is kept.
	data  []byte
	size  uint64
	dirty bool
	timer *time.Timer
}

func memoryKey(user framework.UserID, slot uint32) key {
	if slot == 0 {
		return key{user, memoryName}
	}
	return key{user, memoryName + strconv.Itoa(int(slot))}
}

func (s *saveMemory) flush() error {
	if !s.dirty {
		return nil
	}
	err := s.commit(func(files string) error {
		if err := os.Mkdir(files, 0o777); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(files, memoryFile), s.data, 0o666)
	})
	s.dirty = err != nil
	return err
}

// touch marks the memory to be stored once the title has stopped changing it.
func (m *module) touch(s *saveMemory) {
	if s.dirty = true; s.timer != nil {
		s.timer.Reset(settle)
		return
	}
	s.timer = time.AfterFunc(settle, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.memories[s.key] == s {
			m.statusOf(s.key, s.flush())
		}
	})
}

func (m *module) closeMemories() (err error) {
	for _, s := range m.memories {
		err = errors.Join(err, s.flush(), s.close())
	}
	clear(m.memories)
	return err
}

func (m *module) openMemory(k key) (*saveMemory, error) {
	if s := m.memories[k]; s != nil {
		return s, nil
	}
	v, err := m.store.open(k, true)
	if err != nil {
		return nil, err
	}
	s := &saveMemory{save: v}
	if v.committed != "" {
		if s.data, err = os.ReadFile(filepath.Join(v.committed, filesDir, memoryFile)); err != nil {
			return nil, errors.Join(err, v.close())
		}
	}
	m.memories[k] = s
	return s, nil
}

func (m *module) setupMemory1(t *framework.Thread, user framework.UserID, size uint64, p framework.Ptr[param]) status {
	return m.ready(func() status { return m.setupMemory(t, memorySetup{User: user, Size: size, Param: p}, 0) })
}

func (m *module) setupMemory2(t *framework.Thread, p framework.Ptr[memorySetup], out framework.Ptr[memorySetupResult]) status {
	return withArgs(m, t, p, func(args memorySetup) status { return m.setupMemory(t, args, out) })
}

func (m *module) setupMemory(t *framework.Thread, args memorySetup, out framework.Ptr[memorySetupResult]) status {
	describe, valid := loadDescription(t, args.Param, args.Icon)
	switch {
	case !valid || args.Size == 0 || out != 0 && out.At(t) == nil:
		return errParameter
	case args.User < 0:
		return errInvalidLoginUser
	case args.Size > maxMemory:
		return errOutOfMemory
	}
	k := memoryKey(args.User, args.Slot)
	s, err := m.openMemory(k)
	if err != nil {
		return m.statusOf(k, err)
	}
	existed := uint64(len(s.data))
	if existed == 0 {
		describe(s.save)
	}
	if s.size = args.Size; s.size > existed {
		s.data = append(s.data, make([]byte, s.size-existed)...)
		s.record.Blocks = (s.size + blockSize - 1) / blockSize
		m.touch(s)
	}
	return checked(out == 0 || out.Store(t, memorySetupResult{ExistedSize: existed}))
}

// loadDescription reads optional parameters and an optional icon, and returns a function that gives them to a save.
func loadDescription(t *framework.Thread, pp framework.Ptr[param], pi framework.Ptr[icon]) (func(*save), bool) {
	p, hasParam := pp.Load(t)
	picture, hasIcon := takeIcon(t, pi)
	return func(v *save) {
		if hasParam {
			v.record.set(p)
		}
		if hasIcon {
			v.icon = picture
		}
	}, (hasParam || pp == 0) && (hasIcon || pi == 0)
}

func (m *module) withMemory(user framework.UserID, slot uint32, f func(*saveMemory) status) status {
	s := m.memories[memoryKey(user, slot)]
	if s == nil {
		return errMemoryNotReady
	}
	return f(s)
}

func (s *saveMemory) holds(r memoryRange) bool {
	return r.Buffer != 0 && r.Offset <= s.size && r.Size <= s.size-r.Offset
}

func (s *saveMemory) get(t *framework.Thread, r memoryRange) bool {
	out, valid := t.Memory().Writable(r.Buffer, r.Size)
	if valid = valid && s.holds(r); valid {
		copy(out, s.data[r.Offset:])
	}
	return valid
}

// set writes all of the ranges or none.
func (m *module) set(t *framework.Thread, s *saveMemory, ranges ...memoryRange) bool {
	sources := make([][]byte, len(ranges))
	for i, r := range ranges {
		var valid bool
		if sources[i], valid = t.Memory().Readable(r.Buffer, r.Size); !valid || !s.holds(r) {
			return false
		}
	}
	for i, r := range ranges {
		copy(s.data[r.Offset:], sources[i])
	}
	m.touch(s)
	return true
}

func (m *module) getMemory1(t *framework.Thread, user framework.UserID, buffer framework.Addr, size, offset uint64) status {
	return m.ready(func() status {
		return m.withMemory(user, 0, func(s *saveMemory) status {
			return checked(s.get(t, memoryRange{Buffer: buffer, Size: size, Offset: offset}))
		})
	})
}

func (m *module) setMemory1(t *framework.Thread, user framework.UserID, buffer framework.Addr, size, offset uint64) status {
	return m.ready(func() status {
		return m.withMemory(user, 0, func(s *saveMemory) status {
			return checked(m.set(t, s, memoryRange{Buffer: buffer, Size: size, Offset: offset}))
		})
	})
}

func (m *module) getMemory2(t *framework.Thread, p framework.Ptr[memoryGet]) status {
	return withArgs(m, t, p, func(args memoryGet) status {
		return m.withMemory(args.User, args.Slot, func(s *saveMemory) status {
			r, _ := args.Ranges.Load(t)
			return checked((args.Ranges == 0 || s.get(t, r)) &&
				(args.Param == 0 || args.Param.Store(t, s.record.param())) &&
				(args.Icon == 0 || giveIcon(t, args.Icon, s.icon)))
		})
	})
}

func (m *module) setMemory2(t *framework.Thread, p framework.Ptr[memorySet]) status {
	return withArgs(m, t, p, func(args memorySet) status {
		return m.withMemory(args.User, args.Slot, func(s *saveMemory) status {
			ranges, readable := args.Ranges.Readable(t, uint64(max(args.Count, 1))) // older titles leave the count 0
			describe, valid := loadDescription(t, args.Param, args.Icon)
			if !valid || !readable && args.Ranges != 0 || !m.set(t, s, slices.Clone(ranges)...) {
				return errParameter
			}
			describe(s.save)
			return ok
		})
	})
}

func (m *module) syncMemory(t *framework.Thread, p framework.Ptr[memorySync]) status {
	return withArgs(m, t, p, func(args memorySync) status {
		return m.withMemory(args.User, args.Slot, func(s *saveMemory) status {
			err := s.flush()
			if err == nil {
				m.announce(eventMemorySync, s.key)
			}
			return m.statusOf(s.key, err)
		})
	})
}
