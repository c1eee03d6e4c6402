package resource

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// surfaces is the cache's third layer.
type surfaces struct {
	mover *texels.Mover
	all   []*surface
	index index
	// owned says which plane has the only copy of a range's newest data.
	owned ranges[*plane]
	// changes counts what may make a binding that has claimed its ranges claim them again.
	changes uint64
	// drawn and stored are what the draw that is being bound will write.
	drawn  []*binding
	stored []extent
	// stopHolding is set while the cache holds guest memory in place of flushing to it.
	stopHolding func()
	// followed is the generation that the planes know of.
	followed memory.Generation

	textures  map[textureKey]*binding
	recent    [1 << recentBits]recentTexture
	colors    map[regs.ColorTarget]*Target
	depths    map[regs.DepthTarget]*Target
	constants map[constant]*surface
	samplers
}

// surface is an image. Its planes are where its texels belong in guest memory; a constant has none.
type surface struct {
	image    *texels.Image
	planes   []*plane
	metadata map[metadataKey]*plane
	used     stream.Serial
	// retired is set once no new binding may use it, and gone once the image is.
	retired, gone bool
}

// spec identifies a plane.
type spec struct {
	address gpu.Address
	tiling.Shape
	dimensions uint32
	// compression and texels are the layout of a block-compressed format, and the size in texels.
	compression string
	texels      [2]uint32
}

// newSpec describes a flat surface with one of everything.
func newSpec(address gpu.Address, mode tiling.Mode, f *format.Info, width, height uint32) spec {
	s := spec{address: address, dimensions: 2, texels: [2]uint32{width, height}, Shape: tiling.Shape{
		Mode: mode, ElementBytes: f.Bytes, Width: (width-1)>>f.Shift + 1, Height: (height-1)>>f.Shift + 1, Slices: 1, Levels: 1, Samples: 1,
	}}
	if f.Shift != 0 {
		s.compression = f.Layout
	}
	return s
}

// setPitch gives a linear surface rows of so many elements.
func (s *spec) setPitch(pitch uint32) {
	const row = 256
	if s.Mode == tiling.Linear && uint64(pitch*s.ElementBytes) != memory.RoundUp(uint64(s.Width*s.ElementBytes), row) {
		s.Pitch = pitch
	}
}

// serves reports whether a plane with this spec will do for another, which may lack some of its layers.
func (s spec) serves(want spec) bool {
	if !s.Volume && s.Slices > want.Slices {
		s.Slices = want.Slices
	}
	return s == want
}

// maxSurface is the most guest memory that a plane may have. It keeps a garbage descriptor from taking more.
const maxSurface = 1 << 30

// newPlane returns a plane without an image, or says why there can be none.
func (c *Cache) newPlane(s spec, aspect vulkan.Aspect) (*plane, error) {
	layout, err := tiling.New(s.Shape)
	if err != nil {
		return nil, err
	}
	base, flip := s.Mode.Split(uint64(s.address))
	p := &plane{extent: extent{base, base + layout.Size()}, spec: s, Plane: texels.Plane{Aspect: aspect, Layout: layout, Flip: flip}}
	if s.compression != "" {
		p.Shift = 2
	}
	if p.size() > maxSurface {
		return nil, fmt.Errorf("the surface at %#x has %d bytes, and at most %d are supported", base, p.size(), maxSurface)
	}
	if !c.mapped(p.extent) && !c.partlyResident(p.extent) {
		return nil, unmapped(p.extent)
	}
	return p, nil
}

// partlyResident reports whether an extent starts in mapped memory, as the smallest levels of a
// streamed texture do, and whether the title has reserved all the rest.
func (c *Cache) partlyResident(e extent) bool {
	if !c.mapped(extent{e.lo, e.lo + 1}) {
		return false
	}
	var size uint64
	for _, r := range c.Memory.Regions(e.addr(), memory.Addr(e.hi)) {
		size += r.Size
	}
	return size == e.size()
}

// find returns a plane that accept agrees to, and by choice the one that has the newest data.
func (c *Cache) find(want *plane, accept func(*plane) bool) (found *plane) {
	c.index.each(extent{want.lo, want.lo + 1}, func(p *plane) {
		if p.Image != nil && !p.surface.retired && accept(p) && (found == nil || p.stale.size() < found.stale.size()) {
			found = p
		}
	})
	return found
}

// imageInfo describes the image of a plane, but for its format and usage.
func (s *spec) imageInfo() vulkan.ImageInfo {
	info := vulkan.ImageInfo{Dimensions: s.dimensions, Width: s.texels[0], Height: s.texels[1], Slices: s.Slices, Samples: s.Samples}
	longest := max(info.Width, info.Height)
	if s.Volume {
		longest = max(longest, s.Slices)
	}
	info.Levels = min(s.Levels, uint32(bits.Len32(longest)))
	return info
}

// colorPlane returns the colour plane that serves a new one, which is first used in a format.
func (c *Cache) colorPlane(want *plane, first vulkan.Format) (*plane, error) {
	if p := c.find(want, func(p *plane) bool { return p.Aspect == vulkan.ColorAspect && p.spec.serves(want.spec) }); p != nil {
		return p, nil
	}
	const every = vulkan.SampledUsage | vulkan.ColorUsage | vulkan.StorageUsage
	info := want.spec.imageInfo()
	info.Format, info.Aspects, info.Usage = first, vulkan.ColorAspect, vulkan.SampledUsage
	if want.Shift == 0 {
		if c.Device.Usages(first)&every != every {
			info.Format = format.Raw(want.Layout.ElementBytes)
		}
		for _, info.Usage = range []vulkan.Usage{every, every &^ vulkan.StorageUsage, every &^ vulkan.ColorUsage, vulkan.SampledUsage} {
			if c.Device.Supports(info) {
				break
			}
		}
	}
	_, err := c.newSurface(info, want)
	return want, err
}

// depthSurface returns a surface with planes that serve new ones, of depth or stencil or both.
func (c *Cache) depthSurface(want ...*plane) (*surface, error) {
	if p := c.find(want[0], func(p *plane) bool { return p.surface.serves(want) }); p != nil {
		return p.surface, nil
	}
	info := want[0].spec.imageInfo()
	info.Format, info.Aspects, info.Usage = format.Depth32, vulkan.DepthAspect, vulkan.SampledUsage|vulkan.DepthUsage
	switch last := want[len(want)-1]; {
	case last.Aspect == vulkan.StencilAspect:
		info.Format, info.Aspects = format.Depth32Stencil, vulkan.DepthAspect|vulkan.StencilAspect
	case last.Layout.ElementBytes == 2:
		info.Format = format.Depth16
	}
	return c.newSurface(info, want...)
}

// plane returns the plane of an aspect, or nil.
func (s *surface) plane(aspect vulkan.Aspect) *plane {
	for _, p := range s.planes {
		if p.Aspect == aspect {
			return p
		}
	}
	return nil
}

func (s *surface) serves(planes []*plane) bool {
	return !slices.ContainsFunc(planes, func(want *plane) bool {
		p := s.plane(want.Aspect)
		return p == nil || !p.spec.serves(want.spec)
	})
}

// newSurface retires the surfaces that the new one makes needless: those with fewer layers or planes.
func (c *Cache) newSurface(info vulkan.ImageInfo, planes ...*plane) (*surface, error) {
	c.sweep()
	image, err := c.mover.NewImage(info)
	if err != nil {
		return nil, err
	}
	if err := c.checkRoom(image.Bytes); err != nil {
		c.Stream.Discard(image)
		return nil, err
	}
	s := &surface{image: image, planes: planes, used: c.Stream.Serial()}
	for _, p := range planes {
		c.index.each(p.extent, func(old *plane) {
			if old.surface != s && s.serves(old.surface.planes) {
				old.surface.retired = true
			}
		})
		p.Image = image
		c.track(s, p)
	}
	c.all = append(c.all, s)
	c.Stats.Held += image.Bytes
	return s, nil
}

// dirty reports whether a surface has data that nothing else has.
func (c *Cache) dirty(s *surface) bool {
	return slices.ContainsFunc(s.planes, func(p *plane) bool {
		return slices.ContainsFunc(c.owned.in(p.extent), p.owns)
	})
}

// sweep frees the surfaces that are of no more use, and those whose memory has long had other content.
func (c *Cache) sweep() {
	serial := c.Stream.Serial()
	for i := len(c.all) - 1; i >= 0; i-- {
		s := c.all[i]
		forgotten := s.used+patience < serial && len(s.planes) > 0 && s.planes[0].stale.size() > 0
		if (s.retired && s.used < serial || forgotten) && !c.dirty(s) {
			c.dropSurface(s)
		}
	}
}

func (c *Cache) dropSurface(s *surface) {
	s.retired, s.gone = true, true
	c.all = slices.DeleteFunc(c.all, func(other *surface) bool { return other == s })
	c.index.drop(s)
	c.Stream.Discard(s)
	c.Stats.Held -= s.image.Bytes
	for _, p := range s.planes {
		if p.twin != nil {
			c.Stats.Held -= p.size()
		}
	}
}

// Destroy frees the image and the twins.
func (s *surface) Destroy() {
	s.image.Destroy()
	for _, p := range s.planes {
		if p.twin != nil {
			p.twin.buffer.Destroy()
		}
	}
}

func (c *Cache) surfaceVictims(list []victim) []victim {
	for _, s := range c.all {
		list = append(list, victim{used: s.used, dirty: c.dirty(s), evict: func() error {
			for _, p := range s.planes {
				if err := c.flushIf(p.extent, func(owner *plane) bool { return owner.surface == s }); err != nil {
					return err
				}
			}
			c.dropSurface(s)
			c.Stats.Evictions++
			return nil
		}})
	}
	return list
}

func (c *Cache) openSurfaces() (err error) {
	c.surfaces = surfaces{
		changes: 1, followed: c.generation, textures: map[textureKey]*binding{}, constants: map[constant]*surface{},
		colors: map[regs.ColorTarget]*Target{}, depths: map[regs.DepthTarget]*Target{},
	}
	if c.Lock != nil {
		c.Lock.Lock()
		c.stopHolding = c.Memory.AddHolder(c.recall)
		c.Lock.Unlock()
	}
	c.mover, err = texels.New(c.Device, c.Stream)
	return err
}

func (c *Cache) closeSurfaces() {
	if c.Lock != nil {
		c.Lock.Lock()
		defer c.Lock.Unlock()
	}
	c.Detach()
	for _, s := range c.all {
		s.Destroy()
	}
	for _, s := range c.byInfo {
		s.Destroy()
	}
	if c.mover != nil {
		c.mover.Destroy()
	}
	c.surfaces = surfaces{}
}

// remember adds to a map whose keys come from a title, and so keeps it bounded.
func remember[K comparable, V any](m map[K]V, key K, value V) {
	if len(m) >= maxKeys {
		clear(m)
	}
	m[key] = value
}
