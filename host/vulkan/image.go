package vulkan

// #include "loader.h"
import "C"

// Format is a VkFormat.
type Format uint32

// ImageView is a view of an image. Every image is in the general layout whenever it is used.
type ImageView struct {
	device *Device
	handle C.VkImageView
}

// Destroy frees the view.
func (v *ImageView) Destroy() { C.vkDestroyImageView(v.device.handle, v.handle, nil) }

// Sampler is a sampler.
type Sampler struct {
	device *Device
	handle C.VkSampler
}

// Destroy frees the sampler.
func (s *Sampler) Destroy() { C.vkDestroySampler(s.device.handle, s.handle, nil) }
