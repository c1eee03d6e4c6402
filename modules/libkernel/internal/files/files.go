// Package files is the part of libkernel that deals with files. It provides framework.Files and framework.Mounts.
package files

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

// Options are libkernel's profile keys for files.
type Options struct {
	App0Overlay bool             `toml:"app0_overlay" doc:"Let the title write to /app0. Its changes are kept in its data folder, and its own folder is never touched."`
	WorkingDir  string           `toml:"working_dir" doc:"The guest folder in which the title starts."`
	Mounts      map[string]Mount `toml:"mounts" doc:"More host folders for the title to see, each under a label of your choice."`
}

// Mount is a host folder that a profile shows to the title.
type Mount struct {
	At       string         `toml:"at" doc:"The guest path, such as /usb0. It may lie inside another mount, or replace a writable one."`
	Dir      framework.Path `toml:"dir" doc:"The host folder."`
	Writable bool           `toml:"writable" doc:"Let the title change it."`
}

const app0 = "/app0"

var options = framework.RegisterOptions("libkernel", func() Options { return Options{WorkingDir: app0} })

// scratch are the writable folders that every title has.
var scratch = []string{"/temp0", "/download0", "/data", "/tmp"}

type module struct{ fs *vfs.FS }

func construct(h framework.Host) (*module, error) {
	title, err := framework.Need[framework.Title](h)
	if err != nil {
		return nil, err
	}
	stdio, err := framework.Need[framework.Stdio](h)
	if err != nil {
		return nil, err
	}
	o, err := options.Get(h)
	if err != nil {
		return nil, err
	}
	kept := func(guest string) string { return filepath.Join(title.DataDir, "files", guest) }
	fs := vfs.New(h, stdio, kept("/user/home"))
	own := vfs.Folder{Dir: absolute(title.Dir)}
	if o.App0Overlay {
		own.Overlay = kept(app0)
	}
	fs.Add(app0, own)
	for _, label := range slices.Sorted(maps.Keys(o.Mounts)) {
		if err := o.Mounts[label].addTo(fs); err != nil {
			return nil, fmt.Errorf("mount %q: %w", label, err)
		}
	}
	for _, guest := range scratch {
		fs.Add(guest, vfs.Folder{Dir: kept(guest), Writable: true, MatchCase: true}) // busy if the profile has replaced it
	}
	if e := fs.Chdir(o.WorkingDir); e != 0 {
		return nil, fmt.Errorf("working_dir %q is not a folder in the title's mounts (%v)", o.WorkingDir, e)
	}
	return &module{fs}, nil
}

// absolute lets a link's target be compared with the folder.
func absolute(dir string) string {
	if full, err := filepath.Abs(dir); err == nil && dir != "" {
		return full
	}
	return dir
}

func (m Mount) addTo(fs *vfs.FS) error {
	if !path.IsAbs(m.At) || path.Clean(m.At) == "/" {
		return fmt.Errorf("at = %q must be a guest path below /, such as /usb0", m.At)
	}
	switch info, err := os.Stat(string(m.Dir)); {
	case m.Dir == "":
		return fmt.Errorf("dir must name the host folder to show at %q", m.At)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%q is not a folder", m.Dir)
	case err != nil && !m.Writable:
		return err
	}
	if fs.Mount(m.At, absolute(string(m.Dir)), m.Writable) != 0 {
		return fmt.Errorf("something is already mounted at %q", m.At)
	}
	return nil
}

func (m *module) Close() error { return m.fs.Shutdown() }
