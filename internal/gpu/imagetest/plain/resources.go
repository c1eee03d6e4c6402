package plain

// #include "plain.h"
import "C"

import (
	"slices"
	"unsafe"
)

type descriptor = C.Binding

// staging is memory that the CPU can reach, for copies in both directions.
type staging struct {
	handle C.VkBuffer
	bytes  []byte
}

func newStaging(size int) staging {
	b := C.plain_buffer(C.VkDeviceSize(size), false)
	return staging{b.handle, unsafe.Slice((*byte)(b.bytes), size)}
}

type buffer struct {
	local   C.Buffer
	staging staging
}

func (d *Device) buffer(b *Buffer) buffer {
	return cached(&d.buffers, b, func() buffer {
		size := C.VkDeviceSize(len(b.Bytes))
		made := buffer{C.plain_buffer(size, true), newStaging(len(b.Bytes))}
		copy(made.staging.bytes, b.Bytes)
		C.plain_copy_buffer(made.local.handle, made.staging.handle, C.VkBufferCopy{size: size})
		return made
	})
}

// ReadBuffer finishes the work and returns a buffer's contents.
func (d *Device) ReadBuffer(b *Buffer) []byte {
	made := d.buffer(b)
	C.plain_copy_buffer(made.staging.handle, made.local.handle, C.VkBufferCopy{size: C.VkDeviceSize(len(b.Bytes))})
	d.Finish()
	return slices.Clone(made.staging.bytes)
}

func (b *Buffer) describe(d *Device) descriptor {
	return descriptor{_type: C.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffer: C.VkDescriptorBufferInfo{buffer: d.buffer(b).local.handle, _range: C.VK_WHOLE_SIZE}}
}

type image struct {
	handle  C.VkImage
	staging staging
}

func aspects(f Format) C.VkImageAspectFlags {
	switch {
	case f.Stencil:
		return C.VK_IMAGE_ASPECT_DEPTH_BIT | C.VK_IMAGE_ASPECT_STENCIL_BIT
	case f.Depth:
		return C.VK_IMAGE_ASPECT_DEPTH_BIT
	}
	return C.VK_IMAGE_ASPECT_COLOR_BIT
}

// usage returns all that the device can do with a format.
func usage(f Format) C.VkImageUsageFlags {
	features := C.plain_format_features(C.VkFormat(f.Vulkan))
	flags := C.VkImageUsageFlags(C.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | C.VK_IMAGE_USAGE_TRANSFER_DST_BIT)
	for feature, use := range map[C.VkFormatFeatureFlags]C.VkImageUsageFlags{
		C.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT:            C.VK_IMAGE_USAGE_SAMPLED_BIT,
		C.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT:            C.VK_IMAGE_USAGE_STORAGE_BIT,
		C.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT:         C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
		C.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT: C.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
	} {
		if features&feature != 0 {
			flags |= use
		}
	}
	return flags
}

// CanDrawTo reports whether the device has colour targets of a format.
func (d *Device) CanDrawTo(f Format) bool { return usage(f)&C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT != 0 }

// extent returns a level's size as Vulkan has it.
func (i *Image) extent(level uint32) (extent C.VkExtent3D, layers C.uint32_t) {
	width, height, slices := i.Extent(level)
	if i.Kind == Volume {
		return C.VkExtent3D{C.uint32_t(width), C.uint32_t(height), C.uint32_t(slices)}, 1
	}
	return C.VkExtent3D{C.uint32_t(width), C.uint32_t(height), 1}, C.uint32_t(slices)
}

func (d *Device) image(i *Image) image {
	return cached(&d.images, i, func() image {
		info := C.VkImageCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, imageType: C.VK_IMAGE_TYPE_2D, format: C.VkFormat(i.Format.Vulkan),
			mipLevels: C.uint32_t(i.Levels), samples: C.VkSampleCountFlagBits(i.Samples), usage: usage(i.Format),
		}
		switch info.extent, info.arrayLayers = i.extent(0); i.Kind {
		case Line:
			info.imageType = C.VK_IMAGE_TYPE_1D
		case Volume:
			info.imageType = C.VK_IMAGE_TYPE_3D
		case Cube:
			info.flags = C.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT
		}
		if i.Samples > 1 {
			info.usage &^= C.VK_IMAGE_USAGE_STORAGE_BIT
			return image{handle: C.plain_image(info, aspects(i.Format))}
		}
		made := image{C.plain_image(info, aspects(i.Format)), newStaging(int(i.Bytes()))}
		copy(made.staging.bytes, i.Texels)
		made.transfer(i, true)
		return made
	})
}

func (made image) transfer(i *Image, upload C.bool) {
	var region C.VkBufferImageCopy
	plane := func(aspect C.VkImageAspectFlags, bytes uint32) {
		for level := range i.Levels {
			region.imageSubresource = C.VkImageSubresourceLayers{aspectMask: aspect, mipLevel: C.uint32_t(level)}
			region.imageExtent, region.imageSubresource.layerCount = i.extent(level)
			C.plain_copy_image(made.handle, made.staging.handle, region, upload)
			width, height, slices := i.Blocks(level)
			region.bufferOffset += C.VkDeviceSize(width * height * slices * bytes)
		}
	}
	if plane(aspects(i.Format)&^C.VK_IMAGE_ASPECT_STENCIL_BIT, i.Format.Bytes); i.Format.Stencil {
		plane(C.VK_IMAGE_ASPECT_STENCIL_BIT, 1)
	}
}

// Read finishes the work and returns an image's contents, laid out as its Texels.
func (d *Device) Read(i *Image) []byte {
	made := d.image(i)
	made.transfer(i, false)
	d.Finish()
	return slices.Clone(made.staging.bytes)
}

// Write replaces an image's contents, after the work so far.
func (d *Device) Write(i *Image, texels []byte) {
	made := d.image(i)
	d.Finish()
	copy(made.staging.bytes, texels)
	made.transfer(i, true)
}

// Resolve records the averaging of an image's samples.
func (d *Device) Resolve(to, from *Image) {
	extent, _ := from.extent(0)
	C.plain_resolve(d.image(to).handle, d.image(from).handle, extent)
}

func (d *Device) view(v View, aspect C.VkImageAspectFlags) C.VkImageView {
	return cached(&d.views, viewKey{v, aspect}, func() C.VkImageView {
		info := C.VkImageViewCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, image: d.image(v.Image).handle,
			viewType: C.VkImageViewType(v.Image.Kind), format: C.VkFormat(v.Image.Format.Vulkan),
			components:       *(*C.VkComponentMapping)(unsafe.Pointer(&v.Swizzle)),
			subresourceRange: C.VkImageSubresourceRange{aspect, C.uint32_t(v.Level), C.uint32_t(v.Levels), C.uint32_t(v.Slice), C.uint32_t(v.Slices)},
		}
		if v.Image.Kind == Volume {
			info.subresourceRange.layerCount = 1
		} else if v.Image.Kind == Cube && v.Slices == 1 {
			info.viewType = C.VK_IMAGE_VIEW_TYPE_2D
		}
		return C.plain_view(info)
	})
}

type viewKey struct {
	View
	aspect C.VkImageAspectFlags
}

func (v View) describe(d *Device) descriptor {
	aspect := aspects(v.Image.Format) &^ C.VK_IMAGE_ASPECT_STENCIL_BIT
	if v.Stencil {
		aspect = C.VK_IMAGE_ASPECT_STENCIL_BIT
	}
	return descriptor{_type: C.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, image: C.VkDescriptorImageInfo{imageView: d.view(v, aspect), imageLayout: C.VK_IMAGE_LAYOUT_GENERAL}}
}

func (s StorageImage) describe(d *Device) descriptor {
	binding := View(s).describe(d)
	binding._type = C.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
	return binding
}

func (t Texture) describe(d *Device) descriptor {
	binding := t.View.describe(d)
	binding._type, binding.image.sampler = C.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, t.Sampler.describe(d).image.sampler
	return binding
}

func flag[T ~uint32](set bool) T {
	if set {
		return 1
	}
	return 0
}

func (s Sampler) describe(d *Device) descriptor {
	sampler := cached(&d.samplers, s, func() C.VkSampler {
		return C.plain_sampler(C.VkSamplerCreateInfo{
			sType:     C.VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
			magFilter: flag[C.VkFilter](s.LinearMag), minFilter: flag[C.VkFilter](s.LinearMin), mipmapMode: flag[C.VkSamplerMipmapMode](s.LinearMip),
			addressModeU: C.VkSamplerAddressMode(s.Wrap[0]), addressModeV: C.VkSamplerAddressMode(s.Wrap[1]), addressModeW: C.VkSamplerAddressMode(s.Wrap[2]),
			mipLodBias: C.float(s.Bias), minLod: C.float(s.MinLOD), maxLod: C.float(s.MaxLOD), borderColor: C.VkBorderColor(s.Border),
			anisotropyEnable: flag[C.VkBool32](s.Anisotropy > 1), maxAnisotropy: C.float(s.Anisotropy),
			compareEnable: flag[C.VkBool32](s.Compare != Never), compareOp: C.VkCompareOp(s.Compare),
		})
	})
	return descriptor{_type: C.VK_DESCRIPTOR_TYPE_SAMPLER, image: C.VkDescriptorImageInfo{sampler: sampler}}
}
