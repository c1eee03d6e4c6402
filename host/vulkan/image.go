package vulkan

/*
#cgo noescape vkCmdCopyBufferToImage
#cgo noescape vkCmdCopyImageToBuffer
#include "loader.h"
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// Format is a VkFormat.
type Format uint32

// Usage is a set of ways to use an image, besides copying.
type Usage uint32

// The usages.
const (
	SampledUsage Usage = C.VK_IMAGE_USAGE_SAMPLED_BIT
	StorageUsage Usage = C.VK_IMAGE_USAGE_STORAGE_BIT
	ColorUsage   Usage = C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
	DepthUsage   Usage = C.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
)

// Usages returns what the device can do with images of a format.
func (d *Device) Usages(f Format) (usages Usage) {
	var properties C.VkFormatProperties
	C.vkGetPhysicalDeviceFormatProperties(d.physical.handle, C.VkFormat(f), &properties)
	for usage, feature := range map[Usage]C.VkFormatFeatureFlags{
		SampledUsage: C.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT,
		StorageUsage: C.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
		ColorUsage:   C.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT,
		DepthUsage:   C.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
	} {
		if properties.optimalTilingFeatures&feature != 0 {
			usages |= usage
		}
	}
	return usages
}

// Aspect is a set of the parts of a texel.
type Aspect uint32

// The aspects.
const (
	ColorAspect   Aspect = C.VK_IMAGE_ASPECT_COLOR_BIT
	DepthAspect   Aspect = C.VK_IMAGE_ASPECT_DEPTH_BIT
	StencilAspect Aspect = C.VK_IMAGE_ASPECT_STENCIL_BIT
)

// ImageInfo describes an image. It is comparable.
type ImageInfo struct {
	Format Format
	// Aspects are those that Format has.
	Aspects Aspect
	// Dimensions is 1, 2 or 3. Slices is the depth for 3, and otherwise the number of layers.
	Dimensions            uint32
	Width, Height, Slices uint32
	Levels, Samples       uint32
	Usage                 Usage
}

// Image is an image with memory of its own. A colour image can be viewed in any compatible format,
// a square one with enough layers as a cube, and a 3D attachment as layers.
type Image struct {
	ImageInfo
	// Bytes is the size of its memory.
	Bytes uint64

	device *Device
	handle C.VkImage
	memory C.VkDeviceMemory
}

func (i *ImageInfo) createInfo() C.VkImageCreateInfo {
	info := C.VkImageCreateInfo{
		sType:       C.VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
		imageType:   C.VkImageType(i.Dimensions - 1),
		format:      C.VkFormat(i.Format),
		extent:      C.VkExtent3D{C.uint32_t(i.Width), C.uint32_t(i.Height), 1},
		mipLevels:   C.uint32_t(i.Levels),
		arrayLayers: C.uint32_t(i.Slices),
		samples:     C.VkSampleCountFlagBits(i.Samples),
		usage:       C.VkImageUsageFlags(i.Usage) | C.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | C.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
	}
	if i.Aspects == ColorAspect {
		info.flags = C.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT
	}
	switch {
	case i.Dimensions == 3:
		info.extent.depth, info.arrayLayers = info.arrayLayers, 1
		info.flags |= flag(i.Usage&ColorUsage != 0) * C.VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT
	case i.Dimensions == 2 && i.Width == i.Height && i.Slices >= 6 && i.Samples == 1:
		info.flags |= C.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT
	}
	return info
}

// Supports reports whether the device can have such an image.
func (d *Device) Supports(i ImageInfo) bool {
	info := i.createInfo()
	var most C.VkImageFormatProperties
	r := C.vkGetPhysicalDeviceImageFormatProperties(d.physical.handle, info.format, info.imageType, info.tiling, info.usage, info.flags, &most)
	return r == C.VK_SUCCESS && info.extent.width <= most.maxExtent.width && info.extent.height <= most.maxExtent.height &&
		info.extent.depth <= most.maxExtent.depth && info.mipLevels <= most.maxMipLevels && info.arrayLayers <= most.maxArrayLayers &&
		most.sampleCounts&C.VkSampleCountFlags(i.Samples) != 0
}

// NewImage creates an image, which [Commands.Prepare] then makes usable.
func (d *Device) NewImage(i ImageInfo) (*Image, error) {
	if !d.Supports(i) {
		return nil, fmt.Errorf("the device has no %dD image of %dx%dx%d with %d levels and %d samples in VkFormat %d: %w",
			i.Dimensions, i.Width, i.Height, i.Slices, i.Levels, i.Samples, i.Format, Result(C.VK_ERROR_FORMAT_NOT_SUPPORTED))
	}
	info := i.createInfo()
	var handle C.VkImage
	if err := check("vkCreateImage", C.vkCreateImage(d.handle, &info, nil, &handle)); err != nil {
		return nil, err
	}
	var need C.VkMemoryRequirements
	C.vkGetImageMemoryRequirements(d.handle, handle, &need)
	var p pins
	defer p.Unpin()
	var next unsafe.Pointer
	if i.Usage&(ColorUsage|DepthUsage) != 0 { // some drivers compress only such attachments
		chain(&p, &next, &C.VkMemoryDedicatedAllocateInfo{sType: C.VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, image: handle})
	}
	memory, err := d.allocate(need, DeviceMemory, next)
	image := &Image{ImageInfo: i, Bytes: uint64(need.size), device: d, handle: handle, memory: memory}
	if err == nil {
		err = check("vkBindImageMemory", C.vkBindImageMemory(d.handle, handle, memory, 0))
	}
	if err != nil {
		image.Destroy()
		return nil, err
	}
	return image, nil
}

// Destroy frees the image and its memory, but not its views.
func (i *Image) Destroy() {
	C.vkDestroyImage(i.device.handle, i.handle, nil)
	C.vkFreeMemory(i.device.handle, i.memory, nil)
}

func (i *Image) whole() C.VkImageSubresourceRange {
	return C.VkImageSubresourceRange{
		aspectMask: C.VkImageAspectFlags(i.Aspects), levelCount: C.VK_REMAINING_MIP_LEVELS, layerCount: C.VK_REMAINING_ARRAY_LAYERS,
	}
}

// Prepare puts a new image in the general layout, where it stays. Its content is undefined.
func (c *Commands) Prepare(i *Image) {
	const all = C.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
	barrier := C.VkImageMemoryBarrier{
		sType:               C.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		dstAccessMask:       C.VK_ACCESS_MEMORY_READ_BIT | C.VK_ACCESS_MEMORY_WRITE_BIT,
		newLayout:           C.VK_IMAGE_LAYOUT_GENERAL,
		srcQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		dstQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		image:               i.handle,
		subresourceRange:    i.whole(),
	}
	C.vkCmdPipelineBarrier(c.ready(), all, all, 0, 0, nil, 0, nil, 1, &barrier)
}

// ClearImage sets every texel of an image. The words are floats or integers, as its format has them,
// or a float of depth and then the stencil.
func (c *Commands) ClearImage(i *Image, value [4]uint32) {
	whole := i.whole()
	if i.Aspects == ColorAspect {
		C.vkCmdClearColorImage(c.ready(), i.handle, C.VK_IMAGE_LAYOUT_GENERAL, (*C.VkClearColorValue)(unsafe.Pointer(&value)), 1, &whole)
	} else {
		C.vkCmdClearDepthStencilImage(c.ready(), i.handle, C.VK_IMAGE_LAYOUT_GENERAL, (*C.VkClearDepthStencilValue)(unsafe.Pointer(&value)), 1, &whole)
	}
}

// Region is whole slices of one aspect of one level.
type Region struct {
	Aspect                    Aspect
	Level, FirstSlice, Slices uint32
	// Pitch is the texels in a row of the buffer, or 0 for the level's width.
	Pitch uint32
}

// Size returns the width, height and slices of a level, in texels.
func (i *ImageInfo) Size(level uint32) (width, height, slices uint32) {
	if slices = i.Slices; i.Dimensions == 3 {
		slices = max(slices>>level, 1)
	}
	return max(i.Width>>level, 1), max(i.Height>>level, 1), slices
}

func (i *Image) copyOf(r Region, offset uint64) C.VkBufferImageCopy {
	width, height, _ := i.Size(r.Level)
	out := C.VkBufferImageCopy{
		bufferOffset:     C.VkDeviceSize(offset),
		bufferRowLength:  C.uint32_t(r.Pitch),
		imageSubresource: C.VkImageSubresourceLayers{C.VkImageAspectFlags(r.Aspect), C.uint32_t(r.Level), 0, 1},
		imageExtent:      C.VkExtent3D{C.uint32_t(width), C.uint32_t(height), 1},
	}
	if i.Dimensions == 3 {
		out.imageOffset.z, out.imageExtent.depth = C.int32_t(r.FirstSlice), C.uint32_t(r.Slices)
	} else {
		out.imageSubresource.baseArrayLayer, out.imageSubresource.layerCount = C.uint32_t(r.FirstSlice), C.uint32_t(r.Slices)
	}
	return out
}

// CopyToImage fills a region of an image with one sample from rows of texels, at a multiple of 16.
func (c *Commands) CopyToImage(dst *Image, r Region, src *Buffer, offset uint64) {
	region := dst.copyOf(r, offset)
	C.vkCmdCopyBufferToImage(c.ready(), src.handle, dst.handle, C.VK_IMAGE_LAYOUT_GENERAL, 1, &region)
}

// CopyFromImage is the reverse of CopyToImage.
func (c *Commands) CopyFromImage(dst *Buffer, offset uint64, src *Image, r Region) {
	region := src.copyOf(r, offset)
	C.vkCmdCopyImageToBuffer(c.ready(), src.handle, C.VK_IMAGE_LAYOUT_GENERAL, dst.handle, 1, &region)
}

// ViewType is a VkImageViewType.
type ViewType uint8

// The view types.
const (
	View1D ViewType = iota
	View2D
	View3D
	ViewCube
	View1DArray
	View2DArray
	ViewCubeArray
)

// Swizzle is a VkComponentSwizzle. Its zero leaves a channel as it is.
type Swizzle uint8

// The swizzles. Green, blue and alpha follow SwizzleR.
const (
	SwizzleZero Swizzle = C.VK_COMPONENT_SWIZZLE_ZERO
	SwizzleOne  Swizzle = C.VK_COMPONENT_SWIZZLE_ONE
	SwizzleR    Swizzle = C.VK_COMPONENT_SWIZZLE_R
)

// ViewInfo describes a view. It is comparable.
type ViewInfo struct {
	Type               ViewType
	Swizzle            [4]Swizzle
	Format             Format
	Usage              Usage
	Aspects            Aspect
	FirstLevel, Levels uint32
	FirstLayer, Layers uint32
	// MinLOD counts from the image's first level. It is ignored without ImageFeatures.ViewMinLOD.
	MinLOD float32
}

// ImageView is a view of an image. Every image is in the general layout whenever it is used.
type ImageView struct {
	device *Device
	handle C.VkImageView
}

// NewView creates a view.
func (i *Image) NewView(v ViewInfo) (*ImageView, error) {
	var p pins
	defer p.Unpin()
	swizzle := func(i int) C.VkComponentSwizzle { return C.VkComponentSwizzle(v.Swizzle[i]) }
	info := C.VkImageViewCreateInfo{
		sType:      C.VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
		image:      i.handle,
		viewType:   C.VkImageViewType(v.Type),
		format:     C.VkFormat(v.Format),
		components: C.VkComponentMapping{swizzle(0), swizzle(1), swizzle(2), swizzle(3)},
		subresourceRange: C.VkImageSubresourceRange{
			C.VkImageAspectFlags(v.Aspects), C.uint32_t(v.FirstLevel), C.uint32_t(v.Levels), C.uint32_t(v.FirstLayer), C.uint32_t(v.Layers),
		},
	}
	chain(&p, &info.pNext, &C.VkImageViewUsageCreateInfo{sType: C.VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, usage: C.VkImageUsageFlags(v.Usage)})
	if v.MinLOD > 0 && i.device.Features.Images.ViewMinLOD {
		chain(&p, &info.pNext, &C.VkImageViewMinLodCreateInfoEXT{
			sType:  C.VK_STRUCTURE_TYPE_IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT,
			minLod: C.float(min(v.MinLOD, float32(v.FirstLevel+v.Levels-1))),
		})
	}
	var handle C.VkImageView
	if err := check("vkCreateImageView", C.vkCreateImageView(i.device.handle, &info, nil, &handle)); err != nil {
		return nil, err
	}
	return &ImageView{device: i.device, handle: handle}, nil
}

// Destroy frees the view.
func (v *ImageView) Destroy() { C.vkDestroyImageView(v.device.handle, v.handle, nil) }
