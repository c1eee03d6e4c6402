package vulkan

// #include "loader.h"
import "C"

import (
	"errors"
	"image"
	"math"
	"slices"
	"time"
	"unsafe"
)

// SwapchainExtension is the device extension that presenting needs.
const SwapchainExtension = C.VK_KHR_SWAPCHAIN_EXTENSION_NAME

// ErrOutOfDate means that the window has changed, and the swapchain needs a Resize.
const ErrOutOfDate Result = C.VK_ERROR_OUT_OF_DATE_KHR

// Swapchain is the images of a window. It uses no semaphores: Acquire waits for its image, and the
// caller waits for its own commands before Present. So a window can hold up only its own goroutine.
type Swapchain struct {
	// Format has 8-bit channels that the screen takes as sRGB, and that are written unconverted.
	Format Format
	// Size is that of the images. It is zero while the window has no area.
	Size image.Point

	device   *Device
	surface  C.VkSurfaceKHR
	handle   C.VkSwapchainKHR
	mode     C.VkPresentModeKHR
	acquired C.VkFence
	images   []C.VkImage
	views    []*ImageView
	current  C.uint32_t
}

// NewSwapchain takes over the VkSurfaceKHR that createSurface makes for a VkInstance. It has no images until Resize.
func (d *Device) NewSwapchain(createSurface func(instance unsafe.Pointer) (uint64, error)) (*Swapchain, error) {
	surface, err := createSurface(unsafe.Pointer(d.instance.handle))
	if err != nil {
		return nil, err
	}
	s := &Swapchain{device: d, surface: *(*C.VkSurfaceKHR)(unsafe.Pointer(&surface))}
	if err := s.configure(); err != nil {
		s.Destroy()
		return nil, err
	}
	return s, nil
}

func (s *Swapchain) configure() error {
	physical := s.device.physical
	var supported C.VkBool32
	if err := check("vkGetPhysicalDeviceSurfaceSupportKHR", C.vkGetPhysicalDeviceSurfaceSupportKHR(physical.handle, C.uint32_t(physical.family), s.surface, &supported)); err != nil {
		return err
	}
	if supported == 0 {
		return errors.New("the device cannot present to this window")
	}
	formats, err := enumerate("vkGetPhysicalDeviceSurfaceFormatsKHR", func(n *C.uint32_t, out *C.VkSurfaceFormatKHR) C.VkResult {
		return C.vkGetPhysicalDeviceSurfaceFormatsKHR(physical.handle, s.surface, n, out)
	})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(formats, func(f C.VkSurfaceFormatKHR) bool {
		return f.colorSpace == C.VK_COLOR_SPACE_SRGB_NONLINEAR_KHR && (f.format == C.VK_FORMAT_B8G8R8A8_UNORM || f.format == C.VK_FORMAT_R8G8B8A8_UNORM)
	})
	if i < 0 {
		return errors.New("the window has no 8-bit UNORM format")
	}
	modes, err := enumerate("vkGetPhysicalDeviceSurfacePresentModesKHR", func(n *C.uint32_t, out *C.VkPresentModeKHR) C.VkResult {
		return C.vkGetPhysicalDeviceSurfacePresentModesKHR(physical.handle, s.surface, n, out)
	})
	if err != nil {
		return err
	}
	s.Format, s.mode = Format(formats[i].format), C.VK_PRESENT_MODE_FIFO_KHR
	if slices.Contains(modes, C.VK_PRESENT_MODE_MAILBOX_KHR) { // which a hidden window does not hold up
		s.mode = C.VK_PRESENT_MODE_MAILBOX_KHR
	}
	info := C.VkFenceCreateInfo{sType: C.VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}
	var fence C.VkFence
	err = check("vkCreateFence", C.vkCreateFence(s.device.handle, &info, nil, &fence))
	s.acquired = fence
	return err
}

// Resize replaces the images with ones of the window's size, or of size where the window leaves that open.
func (s *Swapchain) Resize(size image.Point) error {
	d := s.device
	if err := s.dropImages(); err != nil {
		return err
	}
	var can C.VkSurfaceCapabilitiesKHR
	if err := check("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", C.vkGetPhysicalDeviceSurfaceCapabilitiesKHR(d.physical.handle, s.surface, &can)); err != nil {
		return err
	}
	extent := can.currentExtent
	if extent.width == math.MaxUint32 {
		extent.width = min(max(C.uint32_t(size.X), can.minImageExtent.width), can.maxImageExtent.width)
		extent.height = min(max(C.uint32_t(size.Y), can.minImageExtent.height), can.maxImageExtent.height)
	}
	if extent.width == 0 || extent.height == 0 {
		return nil
	}
	info := C.VkSwapchainCreateInfoKHR{
		sType:            C.VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
		surface:          s.surface,
		minImageCount:    max(can.minImageCount, min(3, can.maxImageCount-1)), // a maximum of 0 is no limit
		imageFormat:      C.VkFormat(s.Format),
		imageExtent:      extent,
		imageArrayLayers: 1,
		imageUsage:       C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
		preTransform:     can.currentTransform,
		compositeAlpha:   C.VkCompositeAlphaFlagBitsKHR(can.supportedCompositeAlpha & -can.supportedCompositeAlpha), // opaque is the lowest bit
		presentMode:      s.mode,
		clipped:          C.VK_TRUE,
	}
	var handle C.VkSwapchainKHR
	if err := check("vkCreateSwapchainKHR", C.vkCreateSwapchainKHR(d.handle, &info, nil, &handle)); err != nil {
		return err
	}
	s.handle, s.Size = handle, image.Pt(int(extent.width), int(extent.height))
	return s.createViews()
}

var wholeColorImage = C.VkImageSubresourceRange{aspectMask: C.VK_IMAGE_ASPECT_COLOR_BIT, levelCount: 1, layerCount: 1}

func (s *Swapchain) createViews() (err error) {
	d := s.device
	s.images, err = enumerate("vkGetSwapchainImagesKHR", func(n *C.uint32_t, out *C.VkImage) C.VkResult {
		return C.vkGetSwapchainImagesKHR(d.handle, s.handle, n, out)
	})
	if err != nil {
		return err
	}
	for _, image := range s.images {
		info := C.VkImageViewCreateInfo{
			sType:            C.VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
			image:            image,
			viewType:         C.VK_IMAGE_VIEW_TYPE_2D,
			format:           C.VkFormat(s.Format),
			subresourceRange: wholeColorImage,
		}
		var handle C.VkImageView
		if err := check("vkCreateImageView", C.vkCreateImageView(d.handle, &info, nil, &handle)); err != nil {
			return err
		}
		s.views = append(s.views, &ImageView{device: d, handle: handle})
	}
	return nil
}

func (s *Swapchain) dropImages() error {
	if s.handle == nil {
		return nil
	}
	err := s.device.WaitIdle()
	for _, view := range s.views {
		view.Destroy()
	}
	C.vkDestroySwapchainKHR(s.device.handle, s.handle, nil)
	s.handle, s.images, s.views, s.Size = nil, nil, nil, image.Point{}
	return err
}

// Acquire waits for the next image. It returns Timeout if the window has none to give.
func (s *Swapchain) Acquire(timeout time.Duration) error {
	d, fence := s.device.handle, s.acquired
	var index C.uint32_t
	switch r := C.vkAcquireNextImageKHR(d, s.handle, C.uint64_t(timeout), nil, fence, &index); r {
	case C.VK_SUCCESS, C.VK_SUBOPTIMAL_KHR:
	case C.VK_TIMEOUT, C.VK_NOT_READY:
		return Timeout
	default:
		return check("vkAcquireNextImageKHR", r)
	}
	s.current = index
	if err := check("vkWaitForFences", C.vkWaitForFences(d, 1, &fence, C.VK_TRUE, math.MaxUint64)); err != nil {
		return err
	}
	return check("vkResetFences", C.vkResetFences(d, 1, &fence))
}

// BeginFrame begins a render pass on the acquired image, which starts black.
func (s *Swapchain) BeginFrame(c *Commands) {
	s.transition(c, C.VK_IMAGE_LAYOUT_UNDEFINED, C.VK_IMAGE_LAYOUT_GENERAL)
	pass := RenderPass{ColorCount: 1, Clear: true, Area: Rect{Width: uint32(s.Size.X), Height: uint32(s.Size.Y)}, Layers: 1}
	pass.Colors[0] = s.views[s.current]
	c.BeginRendering(&pass)
}

// EndFrame ends that render pass, and makes the image ready for Present.
func (s *Swapchain) EndFrame(c *Commands) {
	c.EndRendering()
	s.transition(c, C.VK_IMAGE_LAYOUT_GENERAL, C.VK_IMAGE_LAYOUT_PRESENT_SRC_KHR)
}

func (s *Swapchain) transition(c *Commands, from, to C.VkImageLayout) {
	const all = C.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
	barrier := C.VkImageMemoryBarrier{
		sType:               C.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		srcAccessMask:       C.VK_ACCESS_MEMORY_WRITE_BIT,
		dstAccessMask:       C.VK_ACCESS_MEMORY_READ_BIT | C.VK_ACCESS_MEMORY_WRITE_BIT,
		oldLayout:           from,
		newLayout:           to,
		srcQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		dstQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		image:               s.images[s.current],
		subresourceRange:    wholeColorImage,
	}
	C.vkCmdPipelineBarrier(c.ready(), all, all, 0, 0, nil, 0, nil, 1, &barrier)
}

// Present shows the acquired image, whose commands have finished.
func (s *Swapchain) Present() error {
	var p pins
	defer p.Unpin()
	info := C.VkPresentInfoKHR{
		sType:          C.VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
		swapchainCount: 1,
		pSwapchains:    pin(&p, new(s.handle)),
		pImageIndices:  pin(&p, new(s.current)),
	}
	s.device.queueLock.Lock()
	defer s.device.queueLock.Unlock()
	if r := C.vkQueuePresentKHR(s.device.queue, &info); r != C.VK_SUBOPTIMAL_KHR {
		return check("vkQueuePresentKHR", r)
	}
	return nil
}

// Destroy frees the swapchain and its surface.
func (s *Swapchain) Destroy() {
	_ = s.dropImages() // a lost device is idle
	C.vkDestroyFence(s.device.handle, s.acquired, nil)
	C.vkDestroySurfaceKHR(s.device.instance.handle, s.surface, nil)
}
