// Package vfs is the file system that a title sees: its mounts, its paths and its descriptors.
package vfs

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// FS implements framework.Files and framework.Mounts.
type FS struct {
	log    *zerolog.Logger
	memory *memory.View
	homes  string

	// names guards the mounts, their layers and the working directory.
	names  sync.Mutex
	mounts []*mount
	wd     string

	table   table
	changes changes
}

type mount struct {
	path     string
	writable bool
	// top takes every write. under, if there is one, shows through where top has nothing.
	top, under *layer
	// writeError is the first framework.Errno by which the host cut a change short.
	writeError atomic.Int32
}

func (m *mount) layers() []*layer {
	if m.under == nil {
		return []*layer{m.top}
	}
	return []*layer{m.top, m.under}
}

func (m *mount) close() error {
	var err error
	for _, l := range m.layers() {
		err = errors.Join(err, l.close())
	}
	return err
}

// New returns a file system with only /dev and the users' homes, which are kept in the host folder homes.
func New(h framework.Host, stdio framework.Stdio, homes string) *FS {
	v := &FS{log: h.Log(), memory: h.Memory(), homes: homes, wd: "/"}
	for _, f := range standardStreams(stdio, h.Done()) {
		v.table.add(f, 0)
	}
	return v
}

// Shutdown closes every descriptor and mount.
func (v *FS) Shutdown() error {
	v.table.closeAll()
	v.names.Lock()
	defer v.names.Unlock()
	var err error
	for _, m := range v.mounts {
		err = errors.Join(err, m.close())
	}
	return err
}

// Folder describes a mount.
type Folder struct {
	// Dir is the host folder. If it does not exist it looks empty, and the first write creates it.
	Dir      string
	Writable bool
	// MatchCase turns off the search for a name in another letter case.
	MatchCase bool
	// Overlay is a host folder that takes the title's changes, so that Dir is never written to.
	Overlay string
}

// Add mounts a folder at a guest path.
func (v *FS) Add(guest string, f Folder) framework.Errno {
	v.names.Lock()
	defer v.names.Unlock()
	return v.add(guest, f)
}

func (v *FS) add(guest string, f Folder) framework.Errno {
	if guest = path.Clean(guest); !path.IsAbs(guest) || guest == "/" || f.Dir == "" {
		return framework.EINVAL
	}
	if v.mountAt(guest) >= 0 {
		return framework.EBUSY
	}
	m := &mount{path: guest, writable: f.Writable, top: newLayer(f.Dir, !f.MatchCase)}
	if f.Overlay != "" {
		m.top, m.under, m.writable = newLayer(f.Overlay, !f.MatchCase), m.top, true
	}
	v.mounts = append(v.mounts, m)
	// Longest first, so that a mount inside another is found before it.
	slices.SortStableFunc(v.mounts, func(a, b *mount) int { return len(b.path) - len(a.path) })
	return 0
}

func (v *FS) mountAt(guest string) int {
	return slices.IndexFunc(v.mounts, func(m *mount) bool { return strings.EqualFold(m.path, guest) })
}

// Mount implements framework.Mounts.
func (v *FS) Mount(guest, hostDir string, writable bool) framework.Errno {
	return v.Add(guest, Folder{Dir: hostDir, Writable: writable})
}

// Unmount implements framework.Mounts.
func (v *FS) Unmount(guest string) framework.Errno {
	v.names.Lock()
	defer v.names.Unlock()
	i := v.mountAt(path.Clean(guest))
	if i < 0 {
		return framework.EINVAL
	}
	m := v.mounts[i]
	if v.table.uses(m) {
		return framework.EBUSY
	}
	v.mounts = slices.Delete(v.mounts, i, i+1)
	return v.errno(m.close())
}

// WriteError implements framework.Mounts.
func (v *FS) WriteError(guest string) framework.Errno {
	v.names.Lock()
	defer v.names.Unlock()
	i := v.mountAt(path.Clean(guest))
	if i < 0 {
		return framework.EINVAL
	}
	return framework.Errno(v.mounts[i].writeError.Load())
}

// HostPath implements framework.Mounts.
func (v *FS) HostPath(guest string) (host string, e framework.Errno) {
	e = v.withExisting(guest, func(n *node) framework.Errno {
		if n.mount == nil {
			return framework.ENOENT
		}
		host = n.visible().host()
		return 0
	})
	return host, e
}

const homesPath = "/user/home"

// homePath matches a path in a user's home, which homebrew names by the user's number.
var homePath = regexp.MustCompile(`^` + homesPath + `/([0-9a-fA-F]{1,10})(/|$)`)

// mountOf returns the mount that holds a clean path, if any, and the rest of the path.
func (v *FS) mountOf(guest string) (*mount, string) {
	for _, m := range v.mounts {
		if rest, ok := within(guest, m.path); ok {
			return m, rest
		}
	}
	if user := homePath.FindStringSubmatch(guest); user != nil {
		v.add(path.Join(homesPath, user[1]), Folder{Dir: path.Join(v.homes, user[1]), Writable: true, MatchCase: true})
		return v.mountOf(guest)
	}
	return nil, ""
}

// within returns the part of a clean guest path below a folder, in any letter case.
func within(guest, folder string) (rest string, ok bool) {
	folder = strings.TrimSuffix(folder, "/")
	if len(guest) < len(folder) || !strings.EqualFold(guest[:len(folder)], folder) {
		return "", false
	}
	rest, below := strings.CutPrefix(guest[len(folder):], "/")
	return rest, below || rest == ""
}

// Getwd implements framework.Files.
func (v *FS) Getwd() string {
	v.names.Lock()
	defer v.names.Unlock()
	return v.wd
}

// Chdir implements framework.Files.
func (v *FS) Chdir(guest string) framework.Errno {
	return v.withExisting(guest, func(n *node) framework.Errno {
		if !n.isDir() {
			return framework.ENOTDIR
		}
		v.wd = n.path
		return 0
	})
}
