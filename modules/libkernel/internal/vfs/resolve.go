package vfs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// Limits from FreeBSD's sys/syslimits.h and sys/param.h.
const (
	// maxPath counts the NUL.
	maxPath  = 1024
	maxName  = 255
	maxLinks = 32
)

// LoadPath copies a path out of guest memory.
func LoadPath(t *framework.Thread, path framework.CString) (string, framework.Errno) {
	text, ok := t.Memory().CString(framework.Addr(path), maxPath)
	switch {
	case !ok:
		return "", framework.EFAULT
	case len(text) == maxPath:
		return "", framework.ENAMETOOLONG
	}
	return string(text), 0
}

// node is what a path leads to, or would if it were created.
type node struct {
	path string
	// mount is nil for a device and for the folders that lead to the mounts.
	mount      *mount
	top, under place
	device     *device
	// synthetic marks a folder that exists whether or not the host has one.
	synthetic bool
	// slash records that the path ended in one, and so must name a folder.
	slash bool
}

func (n *node) visible() place {
	if n.top.info == nil && n.under.info != nil {
		return n.under
	}
	return n.top
}

func (n *node) exists() bool   { return n.synthetic || n.device != nil || n.visible().info != nil }
func (n *node) isDir() bool    { return n.synthetic || n.visible().isDir() }
func (n *node) writable() bool { return n.mount != nil && n.mount.writable }

// with runs f on a path's node, which need not exist, while no other name changes.
func (v *FS) with(guest string, f func(*node) framework.Errno) framework.Errno {
	v.names.Lock()
	defer v.names.Unlock()
	n, e := v.resolve(guest)
	if e != 0 {
		return e
	}
	return f(n)
}

func (v *FS) withExisting(guest string, f func(*node) framework.Errno) framework.Errno {
	return v.with(guest, func(n *node) framework.Errno {
		if !n.exists() {
			return framework.ENOENT
		}
		return f(n)
	})
}

// resolve follows a path. Only its last name may be missing. ".." is taken off as text, so it cannot climb past "/".
func (v *FS) resolve(guest string) (*node, framework.Errno) {
	switch {
	case guest == "" || strings.ContainsRune(guest, 0):
		return nil, framework.ENOENT
	case len(guest) >= maxPath:
		return nil, framework.ENAMETOOLONG
	case !path.IsAbs(guest):
		guest = v.wd + "/" + guest
	}
	n, e := v.walk(path.Clean(guest), maxLinks)
	if e != 0 {
		return nil, e
	}
	if n.slash = strings.HasSuffix(guest, "/"); n.slash && n.exists() && !n.isDir() {
		return nil, framework.ENOTDIR
	}
	return n, 0
}

func (v *FS) walk(guest string, links int) (*node, framework.Errno) {
	m, rest := v.mountOf(guest)
	if m == nil {
		return v.unmounted(guest)
	}
	n := &node{path: m.path, mount: m, top: m.top.start(), under: m.under.start(), synthetic: true}
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if e := n.descend(name); e != 0 {
			return nil, e
		}
		if at := n.visible(); at.info != nil && at.info.Mode()&fs.ModeSymlink != 0 {
			target, e := v.linkTarget(n.path, at.host())
			if e != 0 {
				return nil, e
			}
			if links == 0 {
				return nil, framework.ELOOP
			}
			return v.walk(path.Join(target, rest), links-1)
		}
		n.synthetic = n.visible().info == nil && len(v.mountedIn(n.path)) > 0
	}
	return n, 0
}

func (n *node) descend(name string) framework.Errno {
	switch {
	case !n.exists():
		return framework.ENOENT
	case !n.isDir():
		return framework.ENOTDIR
	case len(name) > maxName:
		return framework.ENAMETOOLONG
	}
	n.path = path.Join(n.path, name)
	if n.mount.under == nil {
		n.top = n.top.child(name)
		return 0
	}
	return n.descendOverlay(name)
}

// linkTarget returns the guest path at which a mount shows a host link's target.
func (v *FS) linkTarget(guest, host string) (string, framework.Errno) {
	target, err := filepath.EvalSymlinks(host)
	if err != nil {
		v.log.Warn().Str("link", guest).Err(err).Msg("refused a link that leads nowhere")
		return "", framework.ENOENT
	}
	best, longest := "", 0
	for _, m := range v.mounts {
		for _, l := range m.layers() {
			dir, err := filepath.EvalSymlinks(l.dir)
			if err != nil {
				continue
			}
			if rest, err := filepath.Rel(dir, target); err == nil && filepath.IsLocal(rest) && len(dir) > longest {
				best, longest = path.Join(m.path, rest), len(dir)
			}
		}
	}
	if best == "" {
		v.log.Warn().Str("link", guest).Str("target", target).Msg("refused a link that leads outside the mounts; a profile can mount its target")
		return "", framework.EACCES
	}
	return best, 0
}

func (v *FS) unmounted(guest string) (*node, framework.Errno) {
	n := &node{path: guest, device: devices[guest], synthetic: len(v.mountedIn(guest)) > 0 || guest == homesPath}
	if !n.exists() && len(v.mountedIn(path.Dir(guest))) == 0 {
		return nil, framework.ENOENT
	}
	return n, 0
}

// mountedIn returns the names in a folder that are mounts or devices, or lead to them. A name may repeat.
func (v *FS) mountedIn(folder string) []string {
	var names []string
	add := func(guest string) {
		if rest, ok := within(guest, folder); ok && rest != "" {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	add(homesPath)
	for guest := range devices {
		add(guest)
	}
	for _, m := range v.mounts {
		add(m.path)
	}
	return names
}

// prepare returns the root in which a node can be created, after making the folders that only seem to be there.
func (v *FS) prepare(n *node) (*os.Root, framework.Errno) {
	if !n.writable() {
		return nil, framework.EROFS
	}
	root, err := n.top.layer.open(true)
	if err == nil && n.mount.under != nil {
		err = root.MkdirAll(path.Dir(n.top.path), 0o777)
	}
	n.top.layer.created(n.top.path)
	return root, v.errno(err)
}
