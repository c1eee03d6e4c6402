package vulkan

// #include "loader.h"
import "C"

import (
	"cmp"
	"errors"
	"unsafe"
)

// ImageFeatures are the optional parts of images and samplers.
type ImageFeatures struct {
	Anisotropy, MirrorClamp, MinMax        bool
	CustomBorders, ViewMinLOD, SeamedCubes bool
	// Samplers and BorderSamplers bound how many samplers exist at once, and how many with a custom border.
	Samplers, BorderSamplers uint32
}

// chainImageFeatures adds the image extensions' features to a query. Its result reads the answer.
func (d *physicalDevice) chainImageFeatures(p *pins, all *C.VkPhysicalDeviceFeatures2, v12 *C.VkPhysicalDeviceVulkan12Features) func() ImageFeatures {
	border := &C.VkPhysicalDeviceCustomBorderColorFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT}
	borders := &C.VkPhysicalDeviceCustomBorderColorPropertiesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_PROPERTIES_EXT}
	if d.offers(C.VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME) {
		chain(p, &all.pNext, border)
		properties := C.VkPhysicalDeviceProperties2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2}
		chain(p, &properties.pNext, borders)
		C.vkGetPhysicalDeviceProperties2(d.handle, &properties)
	}
	minLOD := &C.VkPhysicalDeviceImageViewMinLodFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_VIEW_MIN_LOD_FEATURES_EXT}
	if d.offers(C.VK_EXT_IMAGE_VIEW_MIN_LOD_EXTENSION_NAME) {
		chain(p, &all.pNext, minLOD)
	}
	seams := &C.VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT}
	if d.offers(C.VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME) {
		chain(p, &all.pNext, seams)
	}
	return func() ImageFeatures {
		return ImageFeatures{
			Anisotropy:     all.features.samplerAnisotropy != 0,
			MirrorClamp:    v12.samplerMirrorClampToEdge != 0,
			MinMax:         v12.samplerFilterMinmax != 0,
			CustomBorders:  border.customBorderColorWithoutFormat != 0,
			ViewMinLOD:     minLOD.minLod != 0,
			SeamedCubes:    seams.nonSeamlessCubeMap != 0,
			Samplers:       uint32(d.limits.maxSamplerAllocationCount),
			BorderSamplers: uint32(borders.maxCustomBorderColorSamplers),
		}
	}
}

// Wrap is a VkSamplerAddressMode.
type Wrap uint8

// The ways to wrap.
const (
	Repeat Wrap = iota
	MirroredRepeat
	ClampToEdge
	ClampToBorder
	MirrorClampToEdge
)

// Reduction is a VkSamplerReductionMode.
type Reduction uint8

// The reductions.
const (
	Average Reduction = iota
	Minimum
	Maximum
)

// Border is a VkBorderColor.
type Border uint32

// The borders.
const (
	TransparentBlack Border = C.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK
	OpaqueBlack      Border = C.VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK
	OpaqueWhite      Border = C.VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE
	CustomBorder     Border = C.VK_BORDER_COLOR_FLOAT_CUSTOM_EXT
)

// SamplerInfo describes a sampler with normalised coordinates. It is comparable. Bias and Anisotropy
// are clamped to the device's limits, and SeamedCubes is ignored where the device has no choice.
type SamplerInfo struct {
	LinearMag, LinearMin, LinearMips bool
	Wrap                             [3]Wrap
	Reduction                        Reduction
	Compare, SeamedCubes             bool
	Comparison                       Comparison
	Bias, MinLOD, MaxLOD, Anisotropy float32
	Border                           Border
	// Color is a CustomBorder, as the bits of floats.
	Color [4]uint32
}

// Sampler is a sampler.
type Sampler struct {
	device *Device
	handle C.VkSampler
}

func (s *SamplerInfo) check(f *ImageFeatures) error {
	need := func(missing bool, feature string) error {
		if missing {
			return errors.New("a sampler needs " + feature + ", which the device lacks")
		}
		return nil
	}
	return cmp.Or(
		need(max(s.Wrap[0], s.Wrap[1], s.Wrap[2]) == MirrorClampToEdge && !f.MirrorClamp, "samplerMirrorClampToEdge"),
		need(s.Reduction != Average && !f.MinMax, "samplerFilterMinmax"),
		need(s.Border == CustomBorder && !f.CustomBorders, "customBorderColorWithoutFormat"))
}

// NewSampler creates a sampler.
func (d *Device) NewSampler(s SamplerInfo) (*Sampler, error) {
	features, limits := &d.Features.Images, &d.physical.limits
	if err := s.check(features); err != nil {
		return nil, err
	}
	info := C.VkSamplerCreateInfo{
		sType:            C.VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
		flags:            flag(s.SeamedCubes && features.SeamedCubes) * C.VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT,
		magFilter:        C.VkFilter(flag(s.LinearMag)),
		minFilter:        C.VkFilter(flag(s.LinearMin)),
		mipmapMode:       C.VkSamplerMipmapMode(flag(s.LinearMips)),
		addressModeU:     C.VkSamplerAddressMode(s.Wrap[0]),
		addressModeV:     C.VkSamplerAddressMode(s.Wrap[1]),
		addressModeW:     C.VkSamplerAddressMode(s.Wrap[2]),
		mipLodBias:       min(max(C.float(s.Bias), -limits.maxSamplerLodBias), limits.maxSamplerLodBias),
		anisotropyEnable: flag(s.Anisotropy > 1 && features.Anisotropy),
		maxAnisotropy:    min(max(C.float(s.Anisotropy), 1), limits.maxSamplerAnisotropy),
		compareEnable:    flag(s.Compare),
		compareOp:        C.VkCompareOp(s.Comparison),
		minLod:           C.float(min(s.MinLOD, s.MaxLOD)),
		maxLod:           C.float(s.MaxLOD),
		borderColor:      C.VkBorderColor(s.Border),
	}
	var p pins
	defer p.Unpin()
	if s.Reduction != Average {
		chain(&p, &info.pNext, &C.VkSamplerReductionModeCreateInfo{
			sType:         C.VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO,
			reductionMode: C.VkSamplerReductionMode(s.Reduction),
		})
	}
	if s.Border == CustomBorder {
		chain(&p, &info.pNext, &C.VkSamplerCustomBorderColorCreateInfoEXT{
			sType:             C.VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
			customBorderColor: *(*C.VkClearColorValue)(unsafe.Pointer(&s.Color)),
		})
	}
	var handle C.VkSampler
	if err := check("vkCreateSampler", C.vkCreateSampler(d.handle, &info, nil, &handle)); err != nil {
		return nil, err
	}
	return &Sampler{device: d, handle: handle}, nil
}

// Destroy frees the sampler.
func (s *Sampler) Destroy() { C.vkDestroySampler(s.device.handle, s.handle, nil) }
