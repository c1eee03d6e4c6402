package loader

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// moduleFolders are searched in this order; of two files with one name, the first wins.
var moduleFolders = []string{"sce_module", "sce_modules", "prx"}

// Title is a title's folder: its executable, its parameters and the PRX files that it ships.
type Title struct {
	Dir     string // absolute; the guest sees it as /app0
	Eboot   *File
	Param   Param
	Modules []Module
}

// Module is a PRX file in a title's folder. One that cannot be loaded has Err in place of File, and
// stops the title only if it is needed.
type Module struct {
	Path string
	File *File
	Err  error
}

// OpenTitle opens a title, given its folder or its executable. Names match in any letter case. Any
// error is an [*Error].
func OpenTitle(path string) (*Title, error) {
	dir, executable, err := locate(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	t := &Title{}
	if t.Dir, err = filepath.Abs(dir); err != nil {
		return nil, fileError(path, err)
	}
	if t.Eboot, err = Open(executable); err != nil {
		return nil, err
	}
	if err := t.readFolder(dir); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func locate(path string) (dir, executable string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", "", err
	}
	if !info.IsDir() {
		return filepath.Dir(path), path, nil
	}
	executable, err = findPath(path, "eboot.bin")
	if err == nil && executable == "" {
		err = errors.New("the folder has no eboot.bin")
	}
	return path, executable, err
}

// findPath follows names down from dir in any letter case, preferring an exact match. It returns
// "" if there is no such file.
func findPath(dir string, names ...string) (string, error) {
	for _, name := range names {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return "", nil
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		found := ""
		for _, entry := range entries {
			if entry.Name() == name || found == "" && strings.EqualFold(entry.Name(), name) {
				found = entry.Name()
			}
		}
		if found == "" {
			return "", nil
		}
		dir = filepath.Join(dir, found)
	}
	return dir, nil
}

func (t *Title) readFolder(dir string) error {
	if t.Eboot.Shared {
		return fileError(t.Eboot.Path, errors.New("this is a PRX library, not a title's executable"))
	}
	param, err := findPath(dir, "sce_sys", "param.json")
	if err != nil {
		return fileError(filepath.Join(dir, "sce_sys"), err)
	}
	if param != "" {
		if t.Param, err = readParamFile(param); err != nil {
			return err
		}
	}
	for _, name := range moduleFolders {
		folder, err := findPath(dir, name)
		if err == nil && folder != "" {
			err = t.readModules(folder)
		}
		if err != nil {
			return fileError(filepath.Join(dir, name), err)
		}
	}
	return nil
}

func (t *Title) readModules(folder string) error {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// This leaves out libc.prx.bak, libc.prx.esbak and macOS's ._libc.prx.
		name := entry.Name()
		if ext := strings.ToLower(filepath.Ext(name)); ext != ".prx" && ext != ".sprx" || name[0] == '.' {
			continue
		}
		if entry.IsDir() || t.Module(name) != nil {
			continue
		}
		if len(t.Modules) == maxModules {
			return fmt.Errorf("more than %d PRX files, which is the limit", maxModules)
		}
		m := Module{Path: filepath.Join(folder, name)}
		m.File, m.Err = OpenPRX(m.Path)
		t.Modules = append(t.Modules, m)
	}
	return nil
}

// OpenPRX is [Open] for a file that must be a PRX.
func OpenPRX(path string) (*File, error) {
	f, err := Open(path)
	if err == nil && !f.Shared {
		f.Close()
		return nil, fileError(path, errors.New("this is an executable, not a PRX library"))
	}
	return f, err
}

// Close closes every file of the title.
func (t *Title) Close() error {
	err := t.Eboot.Close()
	for _, m := range t.Modules {
		if m.File != nil {
			err = errors.Join(err, m.File.Close())
		}
	}
	return err
}

// Base returns a file's name without its folder, made printable.
func Base(path string) string { return withoutControls(path[strings.LastIndexAny(path, `/\`)+1:]) }

// Stem is Base without the extension.
func Stem(path string) string {
	name := Base(path)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Module returns the PRX with a file name, whatever its letter case and extension, or nil.
func (t *Title) Module(name string) *Module {
	for i := range t.Modules {
		if m := &t.Modules[i]; strings.EqualFold(Stem(m.Path), Stem(name)) {
			return m
		}
	}
	return nil
}

// dependencies returns the title's modules that f names. A file's name counts before the name
// inside it, so that "libc - Copy.prx" never stands in for libc.prx.
func (t *Title) dependencies(f *File) []*Module {
	var found []*Module
	for _, name := range f.NeededFiles {
		found = append(found, t.Module(name))
	}
	for _, name := range f.NeededModules {
		m := t.Module(name + ".prx")
		for i := 0; m == nil && i < len(t.Modules); i++ {
			if other := t.Modules[i].File; other != nil && other.Name == name {
				m = &t.Modules[i]
			}
		}
		found = append(found, m)
	}
	return slices.DeleteFunc(found, func(m *Module) bool { return m == nil })
}

// StartOrder returns the title's PRX files that must be started before root, in order: libc first,
// and then each after those that it needs. For the executable, these are the modules that start at
// boot; the others wait for sceKernelLoadStartModule.
//
// If skip is not nil, it is asked about each module by its file's name without the extension. A
// skipped module is left out, with whatever only it needs. The error is that of the first needed
// module that cannot be loaded.
func (t *Title) StartOrder(root *File, skip func(name string) bool) ([]*File, error) {
	var order []*File
	seen := map[*Module]bool{}
	var visit func([]*Module) error
	visit = func(modules []*Module) error {
		for _, m := range modules {
			if seen[m] || m.File == root {
				continue
			}
			seen[m] = true
			if skip != nil && skip(Stem(m.Path)) {
				continue
			}
			if m.Err != nil {
				return m.Err
			}
			if err := visit(t.dependencies(m.File)); err != nil {
				return err
			}
			order = append(order, m.File)
		}
		return nil
	}
	if err := visit(t.dependencies(root)); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(order, func(f *File) bool { return strings.EqualFold(Stem(f.Path), "libc") }); i > 0 {
		libc := order[i]
		order = slices.Insert(slices.Delete(order, i, i+1), 0, libc)
	}
	return order, nil
}
