package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// In an overlay's top layer, an empty file named whiteout+NAME hides NAME in the layer under it.
// A copy is made under the name copying, so that a kill leaves no half of one in place.
const (
	whiteout = ".wh."
	copying  = whiteout + whiteout + "copy"
)

func (n *node) descendOverlay(name string) framework.Errno {
	if strings.HasPrefix(strings.ToLower(name), whiteout) {
		return framework.EINVAL
	}
	n.under = n.under.child(name)
	if n.under.info != nil {
		name = path.Base(n.under.path) // a copy keeps the original's spelling
		if n.top.child(whiteout+name).info != nil {
			n.under.info = nil
		}
	}
	n.top = n.top.child(name)
	return 0
}

// own returns the root in which an existing node can be changed, copying it to the top layer if it is not there.
func (v *FS) own(n *node) (*os.Root, framework.Errno) {
	root, e := v.prepare(n)
	switch {
	case e != 0 || n.top.info != nil:
		return root, e
	case n.isDir():
		return root, v.errno(root.MkdirAll(n.top.path, 0o777))
	}
	return root, v.errno(copyUp(n.under, root, n.top.path))
}

func copyUp(from place, root *os.Root, name string) error {
	source, err := from.openFile(os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := root.Create(copying)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Close()); err != nil {
		return errors.Join(err, root.Remove(copying))
	}
	return root.Rename(copying, name)
}

func (p place) openFile(flags int, mode fs.FileMode) (*os.File, error) {
	root, err := p.layer.open(false)
	if err != nil {
		return nil, err
	}
	return root.OpenFile(p.path, flags, mode)
}

// hide makes sure that the lower layer's version of a node no longer shows.
func (n *node) hide(root *os.Root) error {
	if n.under.info == nil {
		return nil
	}
	marker := path.Join(path.Dir(n.top.path), whiteout+path.Base(n.under.path))
	n.top.layer.created(marker)
	return root.WriteFile(marker, nil, 0o666)
}
