package vulkan

/*
#include "loader.h"

// begin_rendering takes its arguments by value, so that Go neither allocates nor pins anything.

typedef struct {
	uint64_t colors[8], depth, stencil, resolve;
	VkRect2D area;
	uint32_t colorCount, layers, clear, resolveMode;
} render_pass;

static VkRenderingAttachmentInfo attachment(uint64_t view, VkAttachmentLoadOp load) {
	return (VkRenderingAttachmentInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = (VkImageView)view,
	                                   .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = load};
}

static void begin_rendering(VkCommandBuffer commands, render_pass p) {
	VkRenderingAttachmentInfo colors[8];
	VkRenderingAttachmentInfo depth = attachment(p.depth, VK_ATTACHMENT_LOAD_OP_LOAD);
	VkRenderingAttachmentInfo stencil = attachment(p.stencil, VK_ATTACHMENT_LOAD_OP_LOAD);
	for (uint32_t i = 0; i < p.colorCount; i++)
		colors[i] = attachment(p.colors[i], p.clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD);
	if (p.resolve) {
		colors[0].resolveMode = p.resolveMode;
		colors[0].resolveImageView = (VkImageView)p.resolve;
		colors[0].resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
	}
	VkRenderingInfo info = {
		.sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = p.area, .layerCount = p.layers,
		.colorAttachmentCount = p.colorCount, .pColorAttachments = colors,
		.pDepthAttachment = p.depth ? &depth : 0, .pStencilAttachment = p.stencil ? &stencil : 0,
	};
	vkCmdBeginRendering(commands, &info);
}
*/
import "C"

import "unsafe"

// RenderPass is the attachments of a render pass, any of which may be nil. It is comparable.
type RenderPass struct {
	Colors         [MaxColorAttachments]*ImageView
	ColorCount     uint32
	Depth, Stencil *ImageView
	// Resolve receives the average of the samples of Colors[0], or with FirstSample the first.
	Resolve     *ImageView
	FirstSample bool
	// Clear starts the colour attachments as zeros.
	Clear  bool
	Area   Rect
	Layers uint32
}

func viewBits(v *ImageView) C.uint64_t {
	if v == nil {
		return 0
	}
	return C.uint64_t(handleBits(unsafe.Pointer(v.handle)))
}

// BeginRendering begins a render pass. It needs Vulkan 1.3.
func (c *Commands) BeginRendering(p *RenderPass) {
	pass := C.render_pass{
		depth: viewBits(p.Depth), stencil: viewBits(p.Stencil), resolve: viewBits(p.Resolve),
		area:       *(*C.VkRect2D)(unsafe.Pointer(&p.Area)),
		colorCount: C.uint32_t(p.ColorCount), layers: C.uint32_t(p.Layers), clear: flag(p.Clear),
		resolveMode: C.VK_RESOLVE_MODE_AVERAGE_BIT,
	}
	if p.FirstSample {
		pass.resolveMode = C.VK_RESOLVE_MODE_SAMPLE_ZERO_BIT
	}
	for i, view := range p.Colors {
		pass.colors[i] = viewBits(view)
	}
	C.begin_rendering(c.ready(), pass)
}

// EndRendering ends the render pass.
func (c *Commands) EndRendering() { C.vkCmdEndRendering(c.ready()) }
