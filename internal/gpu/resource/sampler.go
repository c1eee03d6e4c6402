package resource

import (
	"encoding/binary"
	"errors"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

type samplers struct {
	lastKey      samplerKey
	lastSampler  *vulkan.Sampler
	byDescriptor map[samplerKey]*vulkan.Sampler
	byInfo       map[vulkan.SamplerInfo]*vulkan.Sampler
	// bordered counts those with a custom border.
	bordered uint32
}

type samplerKey struct {
	descriptor, border [4]uint32
	compare            bool
}

// borderInTable is the BORDER_COLOR_TYPE that takes the colour from memory.
const borderInTable = 3

// Sampler binds an S#. borderColors is the table of TA_BC_BASE_ADDR.
func (c *Cache) Sampler(descriptor *[4]uint32, compare bool, borderColors gpu.Address) (*vulkan.Sampler, error) {
	inTable := descriptor[3]>>30 == borderInTable
	if c.lastSampler != nil && !inTable && !differ(descriptor, &c.lastKey.descriptor) && compare == c.lastKey.compare {
		return c.lastSampler, nil
	}
	key := samplerKey{descriptor: *descriptor, compare: compare}
	if inTable {
		var color [16]byte
		// The descriptor may be garbage, so a table that is not there is no error.
		if err := c.Read(borderColors+gpu.Address(16*regs.Field(descriptor[3], 0, 12)), color[:]); err != nil && !errors.As(err, new(unmapped)) {
			return nil, err
		}
		for i := range key.border {
			key.border[i] = binary.LittleEndian.Uint32(color[4*i:])
		}
	}
	if s := c.byDescriptor[key]; s != nil {
		c.lastKey, c.lastSampler = key, s
		return s, nil
	}
	return retry(c, func() (*vulkan.Sampler, error) { return c.newSampler(key) })
}

func (c *Cache) newSampler(key samplerKey) (s *vulkan.Sampler, err error) {
	// Half of what the device allows leaves room for those that unfinished batches use.
	limits, info := &c.Device.Features.Images, key.decode()
	if c.byInfo == nil || len(c.byInfo) >= int(min(limits.Samplers/2, maxKeys)) || c.bordered > limits.BorderSamplers/2 {
		if err := c.dropSamplers(); err != nil {
			return nil, err
		}
	}
	if s = c.byInfo[info]; s == nil {
		if s, err = c.Device.NewSampler(info); err != nil {
			return nil, err
		}
		if c.byInfo[info] = s; info.Border == vulkan.CustomBorder {
			c.bordered++
		}
	}
	remember(c.byDescriptor, key, s)
	return s, nil
}

// dropSamplers starts again with none, and in a new batch, so that the draw in hand binds its own again.
func (c *Cache) dropSamplers() error {
	old := c.byInfo
	c.samplers = samplers{byDescriptor: map[samplerKey]*vulkan.Sampler{}, byInfo: map[vulkan.SamplerInfo]*vulkan.Sampler{}}
	if old == nil {
		return nil
	}
	for _, s := range old {
		c.Stream.Discard(s)
	}
	return c.Stream.Wait(c.Stream.Serial())
}

// wraps is by SQ_TEX_CLAMP. Vulkan has no half borders, and mirrors once only to the edge.
var wraps = [8]vulkan.Wrap{
	vulkan.Repeat, vulkan.MirroredRepeat, vulkan.ClampToEdge, vulkan.MirrorClampToEdge,
	vulkan.ClampToEdge, vulkan.MirrorClampToEdge, vulkan.ClampToBorder, vulkan.MirrorClampToEdge,
}

// borders is by BORDER_COLOR_TYPE.
var borders = [...]struct {
	vulkan.Border
	color [4]uint32
}{
	{vulkan.TransparentBlack, [4]uint32{}},
	{vulkan.OpaqueBlack, [4]uint32{3: floatOne}},
	{vulkan.OpaqueWhite, [4]uint32{floatOne, floatOne, floatOne, floatOne}},
}

const floatOne = 0x3f800000

func (k *samplerKey) decode() vulkan.SamplerInfo {
	const linear, anisotropic = 1, 2 // in the XY filters
	const noMips, linearMips = 0, 2
	d := &k.descriptor
	magnify, minify, mips := regs.Field(d[2], 20, 2), regs.Field(d[2], 22, 2), regs.Field(d[2], 26, 2)
	info := vulkan.SamplerInfo{
		LinearMag: magnify&linear != 0, LinearMin: minify&linear != 0, LinearMips: mips >= linearMips,
		MinLOD: float32(regs.Field(d[1], 0, 12)) / 256, MaxLOD: float32(regs.Field(d[1], 12, 12)) / 256,
		Bias: float32(int32(d[2]<<18)>>18) / 256, SeamedCubes: regs.Field(d[0], 28, 1) != 0,
	}
	if mips == noMips {
		// A quarter of a level still chooses between the two filters, but rounds to the first level.
		info.MinLOD, info.MaxLOD = min(info.MinLOD, 0.25), min(info.MaxLOD, 0.25)
	}
	if (magnify|minify)&anisotropic != 0 {
		info.Anisotropy = float32(int(1) << min(regs.Field(d[0], 9, 3), 4))
	}
	if info.Compare = k.compare; k.compare {
		info.Comparison = vulkan.Comparison(regs.Field(d[0], 12, 3))
	} else if mode := vulkan.Reduction(regs.Field(d[0], 29, 2)); mode <= vulkan.Maximum {
		info.Reduction = mode
	}
	for axis := range info.Wrap {
		if info.Wrap[axis] = wraps[regs.Field(d[0], 3*axis, 3)]; info.Wrap[axis] == vulkan.ClampToBorder {
			info.Border, info.Color = k.borderColor()
		}
	}
	return info
}

func (k *samplerKey) borderColor() (vulkan.Border, [4]uint32) {
	kind := k.descriptor[3] >> 30
	for i, b := range borders {
		if kind == uint32(i) || kind == borderInTable && k.border == b.color {
			return b.Border, [4]uint32{}
		}
	}
	return vulkan.CustomBorder, k.border
}
