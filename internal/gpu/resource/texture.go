package resource

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

type textureKey struct {
	descriptor [8]uint32
	use        imageUse
}

// recentTexture is an entry of a small table in front of the map, whose hashing would be most of a bind.
type recentTexture struct {
	textureKey
	binding *binding
}

const recentBits = 10

// imageUse is abi.Image without the binding's number.
type imageUse struct {
	dim             abi.Dim
	number          abi.NumberType
	storage, atomic bool
	compare         bool
}

// Image binds a T# as a sampled or storage image. A descriptor that is garbage gives a blank view
// of the type that use needs.
func (c *Cache) Image(descriptor *[8]uint32, use *abi.Image) (*vulkan.ImageView, error) {
	const golden = 0x9e3779b1
	how, recent := imageUse{use.Dim, use.Type, use.Storage, use.Atomic, use.Compare}, &c.recent[(descriptor[0]+descriptor[3])*golden>>(32-recentBits)]
	if d := &recent.descriptor; differ((*[4]uint32)(d[:]), (*[4]uint32)(descriptor[:])) || differ((*[4]uint32)(d[4:]), (*[4]uint32)(descriptor[4:])) || recent.use != how {
		recent.textureKey = textureKey{*descriptor, how}
		recent.binding = c.textures[recent.textureKey]
	}
	if c.reuse(recent.binding, use.Storage) {
		return recent.binding.view, nil
	}
	key := recent.textureKey
	// An image that is out of date may have a rival that is not, so the descriptor is looked at anew.
	return retry(c, func() (*vulkan.ImageView, error) {
		t := decodeTexture(&key.descriptor, key.use)
		b, err := c.newTexture(&t)
		if errors.Is(err, errGarbage) || err != nil && !outOfMemory(err) && !wellFormed(&key.descriptor) {
			b, err = c.constantTexture(constant{use: key.use, size: [3]uint32{1, 1, 1}})
		}
		if err != nil {
			return nil, err
		}
		remember(c.textures, key, b)
		*recent = recentTexture{key, b}
		return b.view, c.update(b, use.Storage)
	})
}

// Picture binds a display buffer as a sampled 2D image of floats, with its lowest channel in red.
// pitch counts the pixels in a row, if it is not tiled.
func (c *Cache) Picture(address gpu.Address, width, height, pitch uint32, tiled bool, f format.Format) (*vulkan.ImageView, error) {
	return retry(c, func() (*vulkan.ImageView, error) {
		t := texture{format: f, selects: inOrder, use: imageUse{dim: abi.Dim2D}, subresource: subresource{0, 1, 0, 1}}
		if t.spec = newSpec(address, tiling.Linear, f.Info(), width, height); tiled {
			t.spec.Mode = tiling.RenderTarget
		}
		t.spec.setPitch(pitch)
		b, err := c.newTexture(&t)
		if err != nil {
			return nil, fmt.Errorf("display buffer: %w", err)
		}
		return b.view, c.update(b, false)
	})
}

var errGarbage = errors.New("no such image")

// inOrder is the DST_SEL fields that select X, Y, Z and W.
const inOrder = 0xfac

// texture is a T#, as a shader uses it.
type texture struct {
	spec spec // zero if the type or format is none
	subresource
	use      imageUse
	format   format.Format
	selects  uint32
	minLOD   float32
	metadata gpu.Address
	// someSlices is set for a volume of which the descriptor does not give the whole depth.
	someSlices bool
}

// dims describes each abi.Dim. faces is 6 for cubes.
var dims = [...]struct {
	view               vulkan.ViewType
	dimensions, faces  uint32
	array, multisample bool
}{
	abi.Dim1D: {vulkan.View1D, 1, 1, false, false}, abi.Dim1DArray: {vulkan.View1DArray, 1, 1, true, false},
	abi.Dim2D: {vulkan.View2D, 2, 1, false, false}, abi.Dim2DArray: {vulkan.View2DArray, 2, 1, true, false},
	abi.Dim2DMS: {vulkan.View2D, 2, 1, false, true}, abi.Dim2DMSArray: {vulkan.View2DArray, 2, 1, true, true},
	abi.DimCube: {vulkan.ViewCube, 2, 6, false, false}, abi.DimCubeArray: {vulkan.ViewCubeArray, 2, 6, true, false},
	abi.Dim3D: {vulkan.View3D, 3, 1, false, false},
}

// wellFormed reports whether a T# has nothing in its reserved bits. It tells an image that Caliban or
// the device lacks, which stops the title, from garbage that happens to point to memory.
func wellFormed(d *[8]uint32) bool {
	for i, reserved := range [...]uint32{1: 1 << 29, 2: 3<<12 | 7<<28, 4: 3<<14 | 7<<29, 5: 7 << 1} {
		if d[i]&reserved != 0 {
			return false
		}
	}
	return true
}

func decodeTexture(d *[8]uint32, use imageUse) texture {
	const typeCube, compressed = 11, 21
	t := texture{use: use, format: format.Format(regs.Field(d[1], 20, 9)), selects: regs.Field(d[3], 0, 12), minLOD: float32(regs.Field(d[1], 8, 12)) / 256}
	info, dim := t.format.Info(), dims[use.dim]
	if t.format.IsFMask() {
		info = format.R32Uint.Info()
	}
	if info == nil || d[3]>>31 == 0 {
		return t
	}
	width, height := (d[1]>>30|regs.Field(d[2], 0, 12)<<2)+1, regs.Field(d[2], 14, 14)+1
	if dim.dimensions == 1 {
		height = 1
	}
	s := newSpec(gpu.Address(d[0])<<8|gpu.Address(d[1]&0xff)<<40, tiling.Mode(regs.Field(d[3], 20, 5)), info, width, height)
	s.dimensions = dim.dimensions

	first, last := regs.Field(d[3], 12, 4), regs.Field(d[3], 16, 4)
	if t.levels = 1; dim.multisample {
		s.Samples = 1 << last
	} else {
		s.Levels, t.firstLevel = max(regs.Field(d[5], 4, 4), last)+1, first
		if !use.storage {
			t.levels = max(first, last) - first + 1
		}
	}
	first, last = regs.Field(d[4], 16, 13), regs.Field(d[4], 0, 13)
	switch t.firstSlice, t.slices = first, dim.faces; {
	case dim.dimensions == 3:
		s.Volume, t.firstSlice, t.slices = true, 0, last+1
		if t.someSlices = d[5]&1 != 0; t.someSlices {
			t.slices <<= t.firstLevel
		}
	case dim.array:
		if t.slices = max((max(first, last)-first+1)/dim.faces, 1) * dim.faces; d[3]>>28 == typeCube {
			t.slices = max(t.slices, 6)
		}
	case first == 0 && s.Levels == 1 && dim.faces == 1 && regs.Field(d[4], 0, 14) >= s.Width:
		s.setPitch(regs.Field(d[4], 0, 14) + 1)
	}
	s.Slices = t.firstSlice + t.slices
	t.spec = s
	if regs.Field(d[6], compressed, 1) != 0 {
		t.metadata = gpu.Address(d[6]>>24)<<8 | gpu.Address(d[7])<<16
	}
	return t
}

// aspect returns the aspect of a depth target that the texture could be, or else ColorAspect.
func (t *texture) aspect() vulkan.Aspect {
	switch info := t.format.Info(); {
	case t.use.storage || t.spec.Volume:
	case info.Layout == "32" && info.Number == format.Float, t.format == format.R16:
		return vulkan.DepthAspect
	case t.format == format.R8Uint:
		return vulkan.StencilAspect
	}
	return vulkan.ColorAspect
}

// check returns errGarbage unless the view is one that Vulkan allows.
func (t *texture) check() error {
	s, info, dim := &t.spec, t.format.Info(), dims[t.use.dim]
	switch {
	case info == nil || s.dimensions == 0, t.firstLevel >= s.Levels,
		dim.faces > 1 && s.texels[0] != s.texels[1], dim.multisample && (s.Samples == 1 || info.Shift != 0),
		t.use.storage && info.Shift != 0, t.use.atomic && info.Bytes != 4, !t.use.atomic && t.use.number != info.ShaderType():
		return errGarbage
	}
	return nil
}

// hostFormat returns the format of the texture's view as a colour image.
func (c *Cache) hostFormat(t *texture) (format.Host, vulkan.Usage, error) {
	info, usage, verb := t.format.Info(), vulkan.SampledUsage, "sample"
	if t.use.storage {
		usage, verb = vulkan.StorageUsage, "store to"
	}
	switch {
	case t.use.atomic:
		info = format.R32Uint.Info()
	case t.use.storage && info.Number == format.SRGB:
		info = info.With(format.Unorm)
	}
	for _, h := range info.Hosts {
		if c.Device.Usages(h.Format)&usage != 0 && (!t.use.storage || h.InOrder()) {
			return h, usage, nil
		}
	}
	return format.Host{}, 0, fmt.Errorf("the device cannot %s images of the format %v", verb, info)
}

func (c *Cache) newTexture(t *texture) (*binding, error) {
	if t.format.IsFMask() {
		return c.fmask(t)
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	info := t.format.Info()
	if info.Hosts == nil && c.mapped(extentOf(t.spec.address, 1)) {
		return nil, fmt.Errorf("the image format %v is not implemented", info)
	}
	p, err := c.newPlane(t.spec, t.aspect())
	if err != nil || info.Hosts == nil {
		return nil, errors.Join(errGarbage, err)
	}
	host, usage, err := c.hostFormat(t)
	if err != nil {
		return nil, err
	}
	if p, err = c.texturePlane(t, p, host.Format); err != nil {
		return nil, fmt.Errorf("image in %v: %w", info, err)
	}
	if p.Image.Usage&usage == 0 {
		return nil, fmt.Errorf("the device cannot store to a %dD image with %d samples", p.Image.Dimensions, p.Image.Samples)
	}
	r, clear := t.subresource, texels.Clear{Kind: tiling.HTile, TileStencil: p.Aspect == vulkan.StencilAspect}
	r.firstLevel = min(r.firstLevel, p.Image.Levels-1)
	if r.levels = min(r.levels, p.Image.Levels-r.firstLevel); t.spec.Volume {
		r.slices = p.Image.Slices
	}
	if p.Aspect != vulkan.ColorAspect {
		host.Format = p.Image.Format
	} else {
		clear.Kind = tiling.DCC
	}
	view := r.viewInfo(dims[t.use.dim].view, host.Format, usage, p.Aspect)
	if !t.use.storage {
		view.Swizzle, view.MinLOD = host.Swizzle(t.selects), t.minLOD
	}
	b, err := newBinding(r, view, p)
	if err != nil {
		return nil, err
	}
	if t.use.storage {
		b.listWrites()
	}
	// A colour image of a depth buffer's memory has HTILE, which is not DCC.
	if isDepth := t.spec.Mode == tiling.Depth; t.metadata != 0 && info.Shift == 0 && isDepth == (p.Aspect != vulkan.ColorAspect) {
		clear.ColorOnes, clear.AlphaOne = info.Ones(false)
		c.watchMetadata(b, t.metadata, clear)
	}
	return b, nil
}

// texturePlane returns the plane that serves a new one. A depth target's own serves where Vulkan can sample it.
func (c *Cache) texturePlane(t *texture, want *plane, first vulkan.Format) (*plane, error) {
	needsDepth := want.Aspect == vulkan.DepthAspect && (t.use.compare || t.metadata != 0 && t.spec.Mode == tiling.Depth)
	found := c.find(want, func(p *plane) bool {
		s := want.spec
		if t.someSlices {
			s.Slices = max(s.Slices, p.spec.Slices)
		}
		return p.spec.serves(s) && (p.Aspect == want.Aspect || p.Aspect == vulkan.ColorAspect && !needsDepth)
	})
	switch {
	case found != nil:
		return found, nil
	case needsDepth:
		_, err := c.depthSurface(want)
		return want, err
	}
	want.Aspect = vulkan.ColorAspect
	return c.colorPlane(want, first)
}
