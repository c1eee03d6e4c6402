package vulkan

/*
#include "loader.h"

// These two take their arguments by value, so that Go neither allocates nor pins anything.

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

static void draw(VkCommandBuffer commands, uint64_t layout, uint64_t set0, uint64_t set1, uint32_t offset0, uint32_t offset1,
                 uint32_t indexed, uint32_t count, uint32_t instances, uint32_t firstIndex, int32_t firstVertex) {
	VkDescriptorSet sets[] = {(VkDescriptorSet)set0, (VkDescriptorSet)set1};
	uint32_t offsets[] = {offset0, offset1}, first = !set0, n = !!set0 + !!set1;
	if (n)
		vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, (VkPipelineLayout)layout, first, n, sets + first, n, offsets + first);
	if (indexed)
		vkCmdDrawIndexed(commands, count, instances, firstIndex, firstVertex, 0);
	else
		vkCmdDraw(commands, count, instances, firstVertex, 0);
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
	C.begin_rendering(c.handle, pass)
}

// EndRendering ends the render pass.
func (c *Commands) EndRendering() { C.vkCmdEndRendering(c.handle) }

// BindIndices makes a whole buffer the indices, of 2 or 4 bytes each.
func (c *Commands) BindIndices(b *Buffer, indexBytes uint32) {
	C.vkCmdBindIndexBuffer(c.handle, b.handle, 0, C.VkIndexType(flag(indexBytes == 4)*C.VK_INDEX_TYPE_UINT32))
}

// DynamicSet is a descriptor set with one dynamic buffer, and that buffer's offset.
type DynamicSet struct {
	Set    DescriptorSet
	Offset uint32
}

// Draw is the arguments of a draw.
type Draw struct {
	// Sets 0 and 1 are bound first, unless they are zero. That saves two calls into C.
	Sets                         [2]DynamicSet
	Indexed                      bool
	Count, Instances, FirstIndex uint32
	// FirstVertex is added to every index.
	FirstVertex int32
}

// Draw draws with the pipeline that is bound, which is p.
func (c *Commands) Draw(p *Pipeline, d *Draw) {
	C.draw(c.handle, C.uint64_t(handleBits(unsafe.Pointer(p.layout.handle))),
		C.uint64_t(handleBits(unsafe.Pointer(d.Sets[0].Set.handle))), C.uint64_t(handleBits(unsafe.Pointer(d.Sets[1].Set.handle))),
		C.uint32_t(d.Sets[0].Offset), C.uint32_t(d.Sets[1].Offset),
		flag(d.Indexed), C.uint32_t(d.Count), C.uint32_t(d.Instances), C.uint32_t(d.FirstIndex), C.int32_t(d.FirstVertex))
}
