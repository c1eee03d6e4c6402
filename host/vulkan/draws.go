package vulkan

/*
#include "loader.h"

enum { BIND_PIPELINE, BIND_INDICES, DRAW, DRAW_INDEXED };

typedef struct {
	// object is the pipeline, the index buffer or a draw's layout, and mode the bind point or the index type.
	uint64_t object, sets[2];
	uint32_t kind, mode, offsets[2], count, instances, firstIndex;
	int32_t firstVertex;
} queued_command;

static void record_queued(VkCommandBuffer commands, const queued_command *q, size_t count) {
	for (const queued_command *end = q + count; q < end; q++) {
		uint32_t first = !q->sets[0], n = !!q->sets[0] + !!q->sets[1];
		if (n)
			vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, (VkPipelineLayout)q->object, first, n,
			                        (const VkDescriptorSet *)q->sets + first, n, q->offsets + first);
		switch (q->kind) {
		case BIND_PIPELINE: vkCmdBindPipeline(commands, q->mode, (VkPipeline)q->object); break;
		case BIND_INDICES: vkCmdBindIndexBuffer(commands, (VkBuffer)q->object, 0, q->mode); break;
		case DRAW: vkCmdDraw(commands, q->count, q->instances, q->firstVertex, 0); break;
		case DRAW_INDEXED: vkCmdDrawIndexed(commands, q->count, q->instances, q->firstIndex, q->firstVertex, 0); break;
		}
	}
}
*/
import "C"

import "unsafe"

// A queuedCommand is a draw, or a bind between draws. A call into C costs about as much as the
// driver takes for one, so they are recorded together, before any other command.
type queuedCommand = C.queued_command

// maxQueued keeps the queue in the processor's first cache.
const maxQueued = 128

// ready returns the command buffer, with all earlier commands in it.
func (c *Commands) ready() C.VkCommandBuffer {
	if c.queued > 0 {
		C.record_queued(c.buffer, &c.pending[0], C.size_t(c.queued))
		c.queued = 0
	}
	return c.buffer
}

func (c *Commands) queue(kind C.uint32_t, object unsafe.Pointer) *queuedCommand {
	if c.queued == maxQueued {
		c.ready()
	}
	q := &c.pending[c.queued]
	c.queued++
	*q = queuedCommand{}
	q.kind, q.object = kind, C.uint64_t(handleBits(object))
	return q
}

// BindPipeline selects the pipeline for later dispatches or draws.
func (c *Commands) BindPipeline(p *Pipeline) {
	c.queue(C.BIND_PIPELINE, unsafe.Pointer(p.handle)).mode = C.uint32_t(p.bindPoint)
}

// BindIndices makes a whole buffer the indices, of 2 or 4 bytes each.
func (c *Commands) BindIndices(b *Buffer, indexBytes uint32) {
	c.queue(C.BIND_INDICES, unsafe.Pointer(b.handle)).mode = flag(indexBytes == 4) * C.VK_INDEX_TYPE_UINT32
}

// DynamicSet is a descriptor set with one dynamic buffer, and that buffer's offset.
type DynamicSet struct {
	Set    DescriptorSet
	Offset uint32
}

// Draw is the arguments of a draw.
type Draw struct {
	// Sets 0 and 1 are bound first, unless they are zero.
	Sets                         [2]DynamicSet
	Indexed                      bool
	Count, Instances, FirstIndex uint32
	// FirstVertex is added to every index.
	FirstVertex int32
}

// Draw draws with the pipeline that is bound, which is p.
func (c *Commands) Draw(p *Pipeline, d *Draw) {
	q := c.queue(C.DRAW+flag(d.Indexed), unsafe.Pointer(p.layout.handle))
	for i := range d.Sets {
		q.sets[i], q.offsets[i] = C.uint64_t(handleBits(unsafe.Pointer(d.Sets[i].Set.handle))), C.uint32_t(d.Sets[i].Offset)
	}
	q.count, q.instances, q.firstIndex, q.firstVertex = C.uint32_t(d.Count), C.uint32_t(d.Instances), C.uint32_t(d.FirstIndex), C.int32_t(d.FirstVertex)
}
