package appcontent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// Options are the keys that a profile may set.
type Options struct {
	Addons map[string]Addon `toml:"addons" doc:"Installed add-ons, by entitlement label."`
}

// An Addon is content that the user has installed beside the title.
type Addon struct {
	Dir fw.Path `toml:"dir" doc:"The folder with the add-on's files."`
}

var profileOptions = fw.RegisterOptions(library, func() Options { return Options{} })

var validLabel = regexp.MustCompile(`^[0-9A-Za-z]{1,16}$`)

func (o Options) check() error {
	for name, a := range o.Addons {
		if !validLabel.MatchString(name) {
			return fmt.Errorf("addons: the label %q is not 1 to 16 letters and digits", name)
		}
		if info, err := os.Stat(string(a.Dir)); err != nil || !info.IsDir() {
			return fmt.Errorf("addons.%s.dir: %q is not a folder", name, a.Dir)
		}
	}
	return nil
}

type label [20]byte

func labelOf(name string) (l label) {
	kit.SetText(l[:], name)
	return l
}

const (
	installed   = 4
	packageData = 2
)

type addonInfo struct {
	Label  label
	Status uint32
}

// inventory is how libSceNpEntitlementAccess learns of the add-ons.
type inventory interface{ labels() []string }

func (m *module) labels() []string { return slices.Sorted(maps.Keys(m.addons)) }

// list describes as many add-ons as there is room for, and counts them all.
func list[T any](t *fw.Thread, from inventory, out fw.Ptr[T], room uint32, count fw.Ptr[uint32], bad status, describe func(label) T) status {
	labels := from.labels()
	if out == 0 || room == 0 {
		return kit.Store(t, count, uint32(len(labels)), bad)
	}
	var infos []T
	for _, name := range labels[:min(len(labels), int(room))] {
		infos = append(infos, describe(labelOf(name)))
	}
	return cmp.Or(kit.StoreAll(t, out, infos, bad), kit.StoreOptional(t, count, uint32(len(labels)), bad))
}

// find describes the add-on that has a label.
func find[T any](t *fw.Thread, from inventory, in fw.Ptr[label], out fw.Ptr[T], bad, missing status, describe func(label) T) status {
	l, readable := in.Load(t)
	name := kit.Text(l[:])
	if s := cmp.Or(kit.Unless(readable, bad), kit.Unless(slices.Contains(from.labels(), name), missing)); s != 0 {
		return s
	}
	return kit.Store(t, out, describe(labelOf(name)), bad)
}

func infoOn(l label) addonInfo { return addonInfo{l, installed} }

func (m *module) addonInfo(t *fw.Thread, _ uint32, in fw.Ptr[label], out fw.Ptr[addonInfo]) status {
	return find(t, m, in, out, errParameter, errNoEntitlement, infoOn)
}

func (m *module) listAddons(t *fw.Thread, _ uint32, out fw.Ptr[addonInfo], room uint32, count fw.Ptr[uint32]) status {
	return list(t, m, out, room, count, errParameter, infoOn)
}

func (m *module) mountAddon(t *fw.Thread, _ uint32, in fw.Ptr[label], out fw.Ptr[mountPoint]) status {
	l, readable := in.Load(t)
	if !readable || out.At(t) == nil {
		return errParameter
	}
	name := kit.Text(l[:])
	number := slices.Index(m.labels(), name)
	if number < 0 {
		return errNoEntitlement // KytyPS5's answer; prosper's is "not found"
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	path := fmt.Sprint("/addcont", number)
	if m.mounts.Mount(path, string(m.addons[name].Dir), false) != 0 {
		return errBusy
	}
	m.mounted[pointAt(path)] = true
	return kit.Store(t, out, pointAt(path), errParameter)
}

func (m *module) unmountAddon(t *fw.Thread, in fw.Ptr[mountPoint]) status {
	point, readable := in.Load(t)
	path := kit.Text(point[:])
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !readable:
		return errParameter
	case !m.mounted[pointAt(path)]:
		return errNotMounted
	case m.mounts.Unmount(path) != 0:
		return errBusy
	}
	delete(m.mounted, pointAt(path))
	return 0
}
