package link

import (
	"fmt"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/internal/lower"
	"github.com/caliban-hle/caliban/loader/internal/unwind"
)

// An image is a mapped file, or a handle on one of Caliban's libraries if file is nil.
type image struct {
	framework.Image
	file    *loader.File
	library string // if file is nil
	// backing is the image whatever its protection.
	backing   []byte
	functions func() *unwind.Table
	exports   func() map[nid.NID]loader.Export
	// syscalls gives the end of each raw system call by its start.
	syscalls map[framework.Addr]framework.Addr

	// The loading lock guards these.
	deferred []loader.Deferred
	uses     map[*image]bool
	loads    int  // by the title, less its unloads
	pinned   bool // it stays for the whole run
}

// at turns an offset into an address, keeping zero for "none".
func (im *image) at(offset uint64) framework.Addr {
	if offset == 0 {
		return 0
	}
	return im.Start.Add(offset)
}

func (im *image) span(r loader.Range) framework.Span {
	if r.Size == 0 {
		return framework.Span{}
	}
	return framework.Span{Start: im.Start.Add(r.Addr), Size: r.Size}
}

func (im *image) tlsPlace() loader.TLSPlace {
	return loader.TLSPlace{Module: im.TLS.Module, Offset: im.TLS.Offset}
}

// A batch is the images of one load. Until it is published, nothing else can see them.
type batch struct {
	*Linker
	mapped []*image
}

// load maps and links a file and whatever it needs that is not loaded. It returns the new images in
// start order, which ends with the file's own.
func (l *Linker) load(root *loader.File) ([]*image, error) {
	b := &batch{Linker: l}
	if err := b.link(root); err != nil {
		for _, im := range b.mapped {
			l.unmap(im)
		}
		return nil, err
	}
	for _, im := range b.mapped {
		l.tls.publish(im)
		l.config.Log.Debug().Str("file", im.file.Path).Stringer("at", im.Start).Msg("loaded")
	}
	all := slices.Concat(*l.images.Load(), b.mapped)
	l.images.Store(&all)
	return slices.Concat(b.mapped[1:], b.mapped[:1]), nil
}

func (b *batch) link(root *loader.File) error {
	needed, err := b.config.Title.StartOrder(root, b.config.Skip)
	if err != nil {
		return err
	}
	// The root is mapped first: an executable's code expects its thread-locals next to the TCB.
	for _, f := range append([]*loader.File{root}, needed...) {
		im, err := b.imageOf(f)
		if err != nil {
			return err
		}
		b.mapped[0].uses[im] = true
	}
	// Resolving can map more.
	for i := 0; i < len(b.mapped); i++ {
		if err := b.relocate(b.mapped[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *Linker) find(match func(*image) bool) *image {
	images := *l.images.Load()
	if i := slices.IndexFunc(images, match); i >= 0 {
		return images[i]
	}
	return nil
}

// imageOf returns a file's image, which it maps if there is none.
func (b *batch) imageOf(f *loader.File) (*image, error) {
	isOfFile := func(im *image) bool { return im.file == f }
	if im := b.find(isOfFile); im != nil {
		return im, nil
	}
	if i := slices.IndexFunc(b.mapped, isOfFile); i >= 0 {
		return b.mapped[i], nil
	}
	region := memory.Region{Start: lower.ImageBase, Size: f.Size, Kind: memory.Image, Prot: memory.Read | memory.Write, Name: loader.Base(f.Path)}
	base, err := b.space.Map(region, memory.Placement{})
	if err != nil {
		return nil, &loader.Error{Path: f.Path, Err: fmt.Errorf("cannot map its %d bytes: %w", f.Size, err)}
	}
	im := newImage(f, base)
	im.Handle = b.newHandle()
	im.backing, _ = b.space.Backing(base, f.Size)
	b.mapped = append(b.mapped, im)
	b.config.Offer(f)
	if err := b.tls.place(im); err != nil {
		return nil, &loader.Error{Path: f.Path, Err: err}
	}
	return im, nil
}

func (l *Linker) newHandle() framework.ImageHandle {
	l.nextHandle++
	return l.nextHandle - 1
}

func newImage(f *loader.File, base framework.Addr) *image {
	im := &image{file: f, uses: map[*image]bool{}, syscalls: map[framework.Addr]framework.Addr{}}
	im.Span, im.File = framework.Span{Start: base, Size: f.Size}, loader.Base(f.Path)
	im.Init, im.Fini, im.Param, im.SDKVersion = im.at(f.Init), im.at(f.Fini), im.span(f.Param).Start, f.SDKVersion
	im.EHFrameHdr = im.span(f.EHFrameHdr)
	im.TLS = framework.ImageTLS{Init: im.span(f.TLS.Init), Size: f.TLS.Size, Align: f.TLS.Align}
	for _, s := range f.Segments {
		im.Segments = append(im.Segments, framework.Segment{Span: im.span(s.Range), Prot: uint32(s.Prot)})
	}
	im.functions = sync.OnceValue(func() *unwind.Table {
		return unwind.New(im.backing, int(f.EHFrameHdr.Addr), int(f.EHFrameHdr.Size))
	})
	im.exports = sync.OnceValue(func() map[nid.NID]loader.Export {
		exports := map[nid.NID]loader.Export{}
		for _, e := range slices.Backward(f.Exports) {
			exports[e.NID] = e
		}
		return exports
	})
	return im
}

// fill copies, patches and relinks an image.
func (b *batch) fill(im *image, bytes []byte) (loader.Sites, error) {
	f := im.file
	if !slices.ContainsFunc(b.config.Patches, im.isPatchedBy) {
		return f.CopyAndRelink(bytes, b.config.CacheDir)
	}
	if err := f.Copy(bytes); err != nil {
		return loader.Sites{}, err
	}
	if err := b.patch(im, bytes); err != nil {
		return loader.Sites{}, &loader.Error{Path: f.Path, Err: err}
	}
	return f.RelinkCached(bytes, b.config.CacheDir)
}

// relocate takes a mapped image from zeros to its final contents and protections.
func (b *batch) relocate(im *image) error {
	f := im.file
	bytes, _ := b.space.Writable(im.Start, im.Size)
	sites, err := b.fill(im, bytes)
	if err != nil {
		return err
	}
	b.config.Log.Debug().Str("file", f.Path).Int("sites", len(sites.Code)).Int("doubtful", len(sites.Doubtful)).Msg("relinked")
	im.EHFrame = im.span(f.EHFrame(bytes))
	im.deferred, err = f.Relocate(bytes, loader.Linkage{
		Base: uint64(im.Start), TLS: im.tlsPlace(),
		Resolve: func(imp loader.Import) (loader.Binding, error) { return b.bind(im, imp) },
	})
	if err != nil {
		return err
	}
	b.rewriteSites(im, sites.Code)
	for _, r := range f.Protections() {
		if err := b.space.Protect(im.Start.Add(r.Addr), r.Size, memory.Prot(r.Prot)); err != nil {
			return &loader.Error{Path: f.Path, Err: err}
		}
	}
	return nil
}

func (b *batch) bind(im *image, imp loader.Import) (loader.Binding, error) {
	target, err := b.config.Resolve(im.file, imp)
	if err != nil || target.File == nil {
		return loader.Binding{Addr: uint64(target.Addr)}, err
	}
	provider, err := b.imageOf(target.File)
	if err != nil {
		return loader.Binding{}, err
	}
	im.uses[provider] = true
	return provider.binding(target.Export), nil
}

func (im *image) binding(e loader.Export) loader.Binding {
	binding := loader.Binding{Addr: e.Addr, Size: e.Size, TLS: im.tlsPlace()}
	if e.Kind != loader.ThreadLocal {
		binding.Addr += uint64(im.Start)
	}
	return binding
}

func (l *Linker) unmap(im *image) {
	l.tls.withdraw(im)
	if im.file != nil {
		_ = l.space.Unmap(im.Start, im.Size) // it fails only for ranges that Map would not have returned
	}
}
