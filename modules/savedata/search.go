package savedata

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

type hit struct {
	name string
	record
	info blockInfo
}

var orders = map[sortKey]func(a, b hit) int{
	byName:       func(a, b hit) int { return cmp.Compare(a.name, b.name) },
	byUserParam:  func(a, b hit) int { return cmp.Compare(a.UserParam, b.UserParam) },
	byBlocks:     func(a, b hit) int { return cmp.Compare(a.Blocks, b.Blocks) },
	byModified:   func(a, b hit) int { return a.Modified.Compare(b.Modified) },
	byFreeBlocks: func(a, b hit) int { return cmp.Compare(a.info.FreeBlocks, b.info.FreeBlocks) },
}

// compilePattern reads % as any text and _ as any character, in any letter case.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile("(?i)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(cmp.Or(pattern, "%"))) + "$")
}

// find lists a user's saves, as they are now for those that are mounted. Save memory is left out.
func (m *module) find(user framework.UserID, pattern *regexp.Regexp) ([]hit, error) {
	names, err := m.store.names(user)
	hits := map[string]hit{}
	for _, name := range names {
		// One that cannot be read is still listed, so that the title does not take its name to be free.
		if dir, r, err := m.store.latest(key{user, name}); !errors.Is(err, errAbsent) {
			hits[name] = hit{name, r, usage(filepath.Join(dir, filesDir), r.Blocks)}
		}
	}
	for _, s := range m.mounted {
		if s != nil && s.user == user {
			hits[s.name] = hit{s.name, s.record, usage(s.files, s.record.Blocks)}
		}
	}
	maps.DeleteFunc(hits, func(name string, _ hit) bool {
		return strings.HasPrefix(name, memoryName) || !pattern.MatchString(name)
	})
	return slices.SortedFunc(maps.Values(hits), orders[byName]), err
}

func (m *module) search(t *framework.Thread, p framework.Ptr[searchCondition], out framework.Ptr[searchResult]) status {
	return withArgs(m, t, p, func(c searchCondition) status {
		text, valid := loadText(t, c.Name, 32)
		pattern, err := compilePattern(text)
		if c.Name != 0 && !valid || err != nil || orders[c.Key] == nil || c.Descending > 1 {
			return errParameter
		}
		if st := m.isOwn(t, c.saveRef); st == errNotFound {
			return storeHits(t, out, nil)
		} else if st != ok {
			return st
		}
		hits, err := m.find(c.User, pattern)
		if err != nil {
			return m.statusOf(key{c.User, text}, err)
		}
		slices.SortStableFunc(hits, orders[c.Key])
		if c.Descending != 0 {
			slices.Reverse(hits)
		}
		return storeHits(t, out, hits)
	})
}

func (m *module) searchPS4(t *framework.Thread, p framework.Ptr[searchCondition], out framework.Ptr[searchResult]) status {
	return withArgs(m, t, p, func(searchCondition) status { return storeHits(t, out, nil) })
}

func storeHits(t *framework.Thread, out framework.Ptr[searchResult], hits []hit) status {
	r := out.At(t)
	if r == nil {
		return errParameter
	}
	r.Hits, r.Kept = uint32(len(hits)), min(uint32(len(hits)), r.Capacity)
	for i, h := range hits[:r.Kept] {
		var name [32]byte
		copy(name[:], h.name)
		if !r.Names.Index(i).Store(t, name) ||
			r.Params != 0 && !r.Params.Index(i).Store(t, h.param()) ||
			r.Infos != 0 && !r.Infos.Index(i).Store(t, h.info) {
			return errParameter
		}
	}
	return ok
}

// withUnused runs a call on a save that is not mounted.
func (m *module) withUnused(t *framework.Thread, p framework.Ptr[saveRef], f func(key) error) status {
	return withArgs(m, t, p, func(ref saveRef) status {
		k, st := m.keyOf(t, ref)
		if st != ok {
			return st
		}
		if m.inUse(k) {
			return errBusy
		}
		return m.statusOf(k, f(k))
	})
}

// delete succeeds if there was no such save, as in KytyPS5 and shadPS4.
func (m *module) delete(t *framework.Thread, p framework.Ptr[saveRef]) status {
	return m.withUnused(t, p, func(k key) error {
		if err := m.store.delete(k); !errors.Is(err, errAbsent) {
			return err
		}
		return nil
	})
}

func (m *module) backup(t *framework.Thread, p framework.Ptr[saveRef]) status {
	return m.withUnused(t, p, func(k key) error {
		_, _, err := m.store.latest(k)
		if err == nil {
			m.announce(eventBackup, k)
		}
		return err
	})
}
