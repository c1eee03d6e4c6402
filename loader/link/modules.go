package link

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader"
)

// Images implements framework.Linker.
func (l *Linker) Images() []*framework.Image {
	images := *l.images.Load()
	public := make([]*framework.Image, len(images))
	for i, im := range images {
		public[i] = &im.Image
	}
	return public
}

// Load implements framework.Linker.
func (l *Linker) Load(t *framework.Thread, hostPath string, argSize uint64, args framework.Addr) (framework.ImageHandle, int32, error) {
	defer l.loading.lock(t)()
	info, err := os.Stat(hostPath)
	if err != nil {
		return 0, 0, err
	}
	if l.config.Skip(loader.Stem(hostPath)) {
		return l.loadLibrary(loader.Base(hostPath), loader.Stem(hostPath)), 0, nil
	}
	f, err := l.open(hostPath, info)
	if err != nil {
		return 0, 0, err
	}
	if im := l.find(func(im *image) bool { return im.file == f }); im != nil {
		im.loads++
		return im.Handle, 0, nil
	}
	earlier := *l.images.Load()
	added, err := l.load(f)
	if err != nil {
		return 0, 0, err
	}
	for _, im := range earlier {
		if err := l.rebind(im, added); err != nil {
			t.Stop(err)
		}
	}
	root := added[len(added)-1]
	root.loads++
	return root.Handle, l.start(t, added, argSize, args), nil
}

// open returns the same File for every path that leads to one file.
func (l *Linker) open(path string, info fs.FileInfo) (*loader.File, error) {
	known := slices.Clone(l.files)
	for _, m := range l.config.Title.Modules {
		if m.File != nil {
			known = append(known, m.File)
		}
	}
	for _, f := range known {
		if other, err := os.Stat(f.Path); err == nil && os.SameFile(info, other) {
			return f, nil
		}
	}
	f, err := loader.OpenPRX(path)
	if err == nil {
		l.files = append(l.files, f)
	}
	return f, err
}

// LoadNamed implements framework.Linker.
func (l *Linker) LoadNamed(t *framework.Thread, file string, argSize uint64, args framework.Addr) (framework.ImageHandle, int32, error) {
	if m := l.config.Title.Module(file); m != nil {
		return l.Load(t, m.Path, argSize, args)
	}
	if framework.FindLibrary(loader.Stem(file)) == nil {
		return 0, 0, fs.ErrNotExist
	}
	defer l.loading.lock(t)()
	return l.loadLibrary(loader.Base(file), loader.Stem(file)), 0, nil
}

// loadLibrary returns a handle whose symbols are whatever an import from the library would get.
func (l *Linker) loadLibrary(file, library string) framework.ImageHandle {
	im := l.find(func(im *image) bool { return im.library == library })
	if im == nil {
		im = &image{Image: framework.Image{Handle: l.newHandle(), File: file}, library: library}
		all := append(slices.Clone(*l.images.Load()), im)
		l.images.Store(&all)
	}
	im.loads++
	return im.Handle
}

// rebind links an image's imports to PRX files that the title has only now loaded. Unity's
// executables import from files that they load themselves, by a path outside the module folders.
func (l *Linker) rebind(im *image, added []*image) error {
	if im.file == nil {
		return nil
	}
	changed := map[int]loader.Binding{}
	for _, provider := range added {
		for i, imp := range im.file.Imports {
			if !slices.Contains(provider.file.Libraries, imp.Library) {
				continue
			}
			target, err := l.config.Resolve(im.file, imp)
			if err != nil {
				return err
			}
			if target.File == provider.file {
				changed[i], im.uses[provider] = provider.binding(target.Export), true
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return im.file.Rebind(im.backing, uint64(im.Start), changed)
}

// start finishes new images and runs their start routines. The last one gets the arguments, and
// its result is returned.
func (l *Linker) start(t *framework.Thread, images []*image, argSize uint64, args framework.Addr) (result int32) {
	for _, im := range images {
		im.finishRelocating(t)
	}
	for i, im := range images {
		if !im.file.Shared {
			continue
		}
		l.started = append(l.started, im)
		if i == len(images)-1 {
			return im.initialize(t, argSize, args)
		}
		if status := im.initialize(t, 0, 0); status != 0 {
			l.config.Log.Warn().Str("file", im.File).Str("status", fmt.Sprintf("%#x", uint32(status))).Msg("a PRX's start routine did not return 0")
		}
	}
	return 0
}

func (im *image) finishRelocating(t *framework.Thread) {
	for _, d := range im.deferred {
		to := im.backing[d.To-uint64(im.Start):]
		if d.Call {
			binary.LittleEndian.PutUint64(to, t.Call(framework.Addr(d.From)))
		} else if d.From != 0 {
			copy(to, t.Readable(framework.Addr(d.From), d.Size))
		}
	}
	im.deferred = nil
}

// initialize calls a PRX's start routine, which runs its constructors. Without one, it runs them itself.
func (im *image) initialize(t *framework.Thread, argSize uint64, args framework.Addr) int32 {
	if routine := im.at(cmp.Or(im.file.Init, im.file.Entry)); routine != 0 {
		return int32(t.Call(routine, argSize, uint64(args), 0))
	}
	for _, routine := range im.routines(im.file.InitArray) {
		t.Call(routine)
	}
	return 0
}

// routines returns an array of constructors or destructors, without the markers that end such lists.
func (im *image) routines(array loader.Range) (routines []framework.Addr) {
	for at := array.Addr; at < array.End(); at += 8 {
		if routine := framework.Addr(binary.LittleEndian.Uint64(im.backing[at:])); routine != 0 && routine < memory.Limit {
			routines = append(routines, routine)
		}
	}
	return routines
}

// stop calls a PRX's stop routine, if it is running.
func (l *Linker) stop(t *framework.Thread, im *image, argSize uint64, args framework.Addr) int32 {
	i := slices.Index(l.started, im)
	if i < 0 {
		return 0
	}
	l.started = slices.Delete(l.started, i, i+1)
	if im.Fini != 0 {
		return int32(t.Call(im.Fini, argSize, uint64(args), 0))
	}
	for _, routine := range slices.Backward(im.routines(im.file.FiniArray)) {
		t.Call(routine)
	}
	return 0
}

func (l *Linker) byHandle(h framework.ImageHandle) *image {
	return l.find(func(im *image) bool { return im.Handle == h })
}

// Unload implements framework.Linker.
func (l *Linker) Unload(t *framework.Thread, h framework.ImageHandle, argSize uint64, args framework.Addr) (result int32, ok bool) {
	defer l.loading.lock(t)()
	root := l.byHandle(h)
	if root == nil {
		return 0, false
	}
	root.loads = max(root.loads-1, 0)
	unused := l.unused()
	if slices.Contains(unused, root) {
		result = l.stop(t, root, argSize, args)
	}
	for _, im := range slices.Backward(slices.Clone(l.started)) {
		if slices.Contains(unused, im) {
			l.stop(t, im, 0, 0)
		}
	}
	// A stop routine may have loaded or unloaded something in turn.
	unused = slices.DeleteFunc(l.unused(), func(im *image) bool { return slices.Contains(l.started, im) })
	rest := slices.DeleteFunc(slices.Clone(*l.images.Load()), func(im *image) bool { return slices.Contains(unused, im) })
	l.images.Store(&rest)
	for _, im := range unused {
		l.unmap(im)
	}
	return result, true
}

// unused returns the images that neither the title nor any image that it holds is linked to.
func (l *Linker) unused() []*image {
	held := map[*image]bool{}
	var hold func(*image)
	hold = func(im *image) {
		if !held[im] {
			held[im] = true
			for used := range im.uses {
				hold(used)
			}
		}
	}
	images := slices.Clone(*l.images.Load())
	for _, im := range images {
		if im.pinned || im.loads > 0 {
			hold(im)
		}
	}
	return slices.DeleteFunc(images, func(im *image) bool { return held[im] })
}

// Symbol implements framework.Linker. The profile can replace an export here as it can an import.
func (l *Linker) Symbol(t *framework.Thread, h framework.ImageHandle, id nid.NID) (framework.Addr, bool) {
	im := l.byHandle(h)
	if im == nil {
		return 0, false
	}
	export := loader.Export{Symbol: loader.Symbol{NID: id, Library: im.library}}
	if im.file != nil {
		var ok bool
		if export, ok = im.exports()[id]; !ok {
			return 0, false
		}
	}
	wanted := loader.Import{Symbol: export.Symbol}
	wanted.Weak = true
	target, err := l.config.Resolve(l.config.Title.Eboot, wanted)
	if err != nil {
		t.Stop(err)
	}
	switch {
	case target.Addr != 0:
		return target.Addr, true
	case im.file == nil:
		im, export = l.find(func(im *image) bool { return im.file != nil && im.file == target.File }), target.Export
		if im == nil {
			return 0, false
		}
	}
	if export.Kind != loader.ThreadLocal {
		return im.Start.Add(export.Addr), true
	}
	block, err := l.ThreadLocals(t, im.TLS.Module)
	return block.Add(export.Addr), err == nil
}
