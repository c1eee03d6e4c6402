package vfs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// layer is one host folder of a mount. Whatever opens or changes a file goes through root, so
// even a link that appears after a path was resolved cannot lead outside.
type layer struct {
	dir  string
	fold bool
	root *os.Root
	// spellings holds, for each folder in which a name was missed, its names by their lower case.
	spellings map[string]map[string]string
}

func newLayer(dir string, fold bool) *layer {
	return &layer{dir: dir, fold: fold, spellings: map[string]map[string]string{}}
}

// open returns the layer's root. create makes the folder if need be.
func (l *layer) open(create bool) (*os.Root, error) {
	var err error
	if l.root == nil && create {
		err = os.MkdirAll(l.dir, 0o777)
	}
	if l.root == nil && err == nil {
		l.root, err = os.OpenRoot(l.dir)
	}
	return l.root, err
}

func (l *layer) close() error {
	if l.root == nil {
		return nil
	}
	return l.root.Close()
}

// place is a path in a layer, spelt as on the host. info is nil if nothing is there.
type place struct {
	layer *layer
	path  string
	info  fs.FileInfo
}

func (p place) host() string { return filepath.Join(p.layer.dir, p.path) }
func (p place) isDir() bool  { return p.info != nil && p.info.IsDir() }

func (l *layer) start() place {
	if l == nil {
		return place{}
	}
	info, _ := os.Stat(l.dir)
	return place{l, ".", info}
}

// child looks a name up in a folder. The exact spelling wins over any other.
func (p place) child(name string) place {
	c := place{layer: p.layer, path: path.Join(p.path, name)}
	if !p.isDir() {
		return c
	}
	if c.info, _ = os.Lstat(c.host()); c.info != nil || !p.layer.fold {
		return c
	}
	if spelling, ok := p.spellings()[strings.ToLower(name)]; ok {
		other := place{layer: p.layer, path: path.Join(p.path, spelling)}
		if other.info, _ = os.Lstat(other.host()); other.info != nil {
			return other
		}
	}
	return c
}

func (p place) spellings() map[string]string {
	names, ok := p.layer.spellings[p.path]
	if !ok {
		names = map[string]string{}
		for _, entry := range p.entries() {
			names[strings.ToLower(entry.Name())] = entry.Name()
		}
		p.layer.spellings[p.path] = names
	}
	return names
}

func (p place) entries() []fs.DirEntry {
	if !p.isDir() {
		return nil
	}
	entries, _ := os.ReadDir(p.host()) // a folder that the host will not list looks empty
	return entries
}

// created records a new name, and those of its folders, which may be new too.
func (l *layer) created(name string) {
	for ; name != "."; name = path.Dir(name) {
		if names := l.spellings[path.Dir(name)]; names != nil {
			names[strings.ToLower(path.Base(name))] = path.Base(name)
		}
	}
}
