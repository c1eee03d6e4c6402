package vulkan

/*
#include "loader.h"

typedef struct { VkDescriptorSet set; VkResult result; } filled_set;

static filled_set fill_set(VkDevice device, VkDescriptorPool pool, VkDescriptorSetLayout layout,
                           VkDescriptorUpdateTemplate how, const uint64_t *descriptors) {
	VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, 0, pool, 1, &layout};
	filled_set out;
	out.result = vkAllocateDescriptorSets(device, &info, &out.set);
	if (out.result == VK_SUCCESS)
		vkUpdateDescriptorSetWithTemplate(device, out.set, how, descriptors);
	return out;
}
*/
import "C"

import "unsafe"

// Descriptor is the content of one binding: a VkDescriptorBufferInfo or VkDescriptorImageInfo.
type Descriptor [3]uint64

func handleBits(handle unsafe.Pointer) uint64 { return uint64(uintptr(handle)) }

// Descriptor describes size bytes from the start of the buffer, or from a dynamic offset.
func (b *Buffer) Descriptor(size uint64) Descriptor {
	return Descriptor{handleBits(unsafe.Pointer(b.handle)), 0, size}
}

// Descriptor describes the view as a sampled or storage image.
func (v *ImageView) Descriptor() Descriptor {
	return Descriptor{0, handleBits(unsafe.Pointer(v.handle)), C.VK_IMAGE_LAYOUT_GENERAL}
}

// Descriptor describes the sampler.
func (s *Sampler) Descriptor() Descriptor { return Descriptor{handleBits(unsafe.Pointer(s.handle))} }

func (l *SetLayout) createTemplate(bindings []C.VkDescriptorSetLayoutBinding) error {
	if len(bindings) == 0 {
		return nil
	}
	const stride = C.size_t(unsafe.Sizeof(Descriptor{}))
	entries := make([]C.VkDescriptorUpdateTemplateEntry, len(bindings))
	offset := C.size_t(0)
	for i, b := range bindings {
		entries[i] = C.VkDescriptorUpdateTemplateEntry{
			dstBinding:      b.binding,
			descriptorCount: b.descriptorCount,
			descriptorType:  b.descriptorType,
			offset:          offset,
			stride:          stride,
		}
		offset += C.size_t(b.descriptorCount) * stride
	}
	var p pins
	defer p.Unpin()
	info := C.VkDescriptorUpdateTemplateCreateInfo{
		sType:                      C.VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
		descriptorUpdateEntryCount: C.uint32_t(len(entries)),
		pDescriptorUpdateEntries:   pinSlice(&p, entries),
		descriptorSetLayout:        l.handle,
	}
	return check("vkCreateDescriptorUpdateTemplate", C.vkCreateDescriptorUpdateTemplate(l.device.handle, &info, nil, &l.template))
}

// Fill returns a new set with a descriptor for each of the layout's bindings, in their order.
func (pool *DescriptorPool) Fill(layout *SetLayout, descriptors []Descriptor) (DescriptorSet, error) {
	out := C.fill_set(pool.device.handle, pool.handle, layout.handle, layout.template, (*C.uint64_t)(&descriptors[0][0]))
	return DescriptorSet{pool.device, out.set}, check("vkAllocateDescriptorSets", out.result)
}
