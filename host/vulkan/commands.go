package vulkan

/*
#include "loader.h"

// These take their arguments by value, so that Go allocates nothing.

static void bind_set(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t index,
                     VkDescriptorSet set, uint32_t offsets, uint32_t offset) {
	vkCmdBindDescriptorSets(commands, point, layout, index, 1, &set, offsets, &offset);
}

static void copy_buffer(VkCommandBuffer commands, VkBuffer src, VkBuffer dst, VkBufferCopy region) {
	vkCmdCopyBuffer(commands, src, dst, 1, &region);
}

static void barrier(VkCommandBuffer commands) {
	VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, 0, VK_ACCESS_MEMORY_WRITE_BIT,
	                       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
	                     0, 1, &all, 0, 0, 0, 0);
}
*/
import "C"

import (
	"time"
	"unsafe"
)

// Commands is a command buffer with its own pool and fence. Its cycle is Begin, recording,
// [Device.Submit] and Wait. One goroutine may record while another waits for other Commands.
type Commands struct {
	device *Device
	pool   C.VkCommandPool
	fence  C.VkFence
	// buffer lacks the first queued of pending: record into what ready returns.
	buffer  C.VkCommandBuffer
	pending *[maxQueued]queuedCommand
	queued  int

	stopwatch stopwatch
}

// Commands is comparable in the released API.
var _ map[Commands]struct{}

// NewCommands creates a command buffer.
func (d *Device) NewCommands() (*Commands, error) {
	c := &Commands{device: d, pending: new([maxQueued]queuedCommand)}
	pool := C.VkCommandPoolCreateInfo{
		sType:            C.VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
		flags:            C.VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
		queueFamilyIndex: C.uint32_t(d.physical.family),
	}
	err := check("vkCreateCommandPool", C.vkCreateCommandPool(d.handle, &pool, nil, &c.pool))
	if err == nil {
		info := C.VkCommandBufferAllocateInfo{sType: C.VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, commandPool: c.pool, commandBufferCount: 1}
		err = check("vkAllocateCommandBuffers", C.vkAllocateCommandBuffers(d.handle, &info, &c.buffer))
	}
	if err == nil {
		info := C.VkFenceCreateInfo{sType: C.VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, flags: C.VK_FENCE_CREATE_SIGNALED_BIT}
		err = check("vkCreateFence", C.vkCreateFence(d.handle, &info, nil, &c.fence))
	}
	if err == nil && d.timed {
		err = c.createStopwatch()
	}
	if err != nil {
		c.Destroy()
		return nil, err
	}
	return c, nil
}

// Destroy frees the command buffer, which must not be running.
func (c *Commands) Destroy() {
	C.vkDestroyQueryPool(c.device.handle, c.stopwatch.pool, nil)
	C.vkDestroyFence(c.device.handle, c.fence, nil)
	C.vkDestroyCommandPool(c.device.handle, c.pool, nil)
}

// Begin waits for the last submission, if any, and starts a new recording.
func (c *Commands) Begin() error {
	if err := c.Wait(Forever); err != nil {
		return err
	}
	c.queued = 0
	if err := check("vkResetCommandPool", C.vkResetCommandPool(c.device.handle, c.pool, 0)); err != nil {
		return err
	}
	info := C.VkCommandBufferBeginInfo{
		sType: C.VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		flags: C.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
	}
	if err := check("vkBeginCommandBuffer", C.vkBeginCommandBuffer(c.ready(), &info)); err != nil {
		return err
	}
	c.startStopwatch()
	return nil
}

// Submit ends the recording and queues it.
func (d *Device) Submit(c *Commands) error { return d.submit(c, C.VkSubmitInfo{}) }

// submit completes and submits info, whose semaphores, if any, are filled in and pinned.
func (d *Device) submit(c *Commands, info C.VkSubmitInfo) error {
	c.stopStopwatch()
	if err := check("vkEndCommandBuffer", C.vkEndCommandBuffer(c.ready())); err != nil {
		return err
	}
	if err := check("vkResetFences", C.vkResetFences(d.handle, 1, &c.fence)); err != nil {
		return err
	}
	var p pins
	defer p.Unpin()
	info.sType, info.commandBufferCount, info.pCommandBuffers = C.VK_STRUCTURE_TYPE_SUBMIT_INFO, 1, pin(&p, new(c.ready()))
	d.queueLock.Lock()
	defer d.queueLock.Unlock()
	return check("vkQueueSubmit", C.vkQueueSubmit(d.queue, 1, &info, c.fence))
}

// Forever is a timeout that never passes.
const Forever time.Duration = -1

// Wait waits for the last submission. After the timeout, which may be 0 to poll, it returns [Timeout].
func (c *Commands) Wait(timeout time.Duration) error {
	r := C.vkWaitForFences(c.device.handle, 1, &c.fence, C.VK_TRUE, C.uint64_t(timeout))
	if r == C.VK_TIMEOUT {
		return Timeout
	}
	c.readStopwatch()
	return check("vkWaitForFences", r)
}

// BindSet binds a descriptor set for a pipeline, with the offset of its dynamic buffer if it has one.
func (c *Commands) BindSet(p *Pipeline, index uint32, set DescriptorSet, dynamicOffset ...uint32) {
	var offset [1]uint32
	n := copy(offset[:], dynamicOffset)
	C.bind_set(c.ready(), p.bindPoint, p.layout.handle, C.uint32_t(index), set.handle, C.uint32_t(n), C.uint32_t(offset[0]))
}

// PushConstants sets the start of a pipeline's push constants.
func (c *Commands) PushConstants(p *Pipeline, words []uint32) {
	C.vkCmdPushConstants(c.ready(), p.layout.handle, C.VK_SHADER_STAGE_ALL, 0, C.uint32_t(4*len(words)), unsafe.Pointer(&words[0]))
}

// Dispatch runs so many workgroups.
func (c *Commands) Dispatch(groups [3]uint32) { c.DispatchBase([3]uint32{}, groups) }

// DispatchBase runs so many workgroups, whose ids start at base.
func (c *Commands) DispatchBase(base, groups [3]uint32) {
	C.vkCmdDispatchBase(c.ready(), C.uint32_t(base[0]), C.uint32_t(base[1]), C.uint32_t(base[2]),
		C.uint32_t(groups[0]), C.uint32_t(groups[1]), C.uint32_t(groups[2]))
}

// DispatchIndirect takes its three group counts from a buffer.
func (c *Commands) DispatchIndirect(b *Buffer, offset uint64) {
	C.vkCmdDispatchIndirect(c.ready(), b.handle, C.VkDeviceSize(offset))
}

// CopyBuffer copies between ranges that do not overlap.
func (c *Commands) CopyBuffer(dst *Buffer, dstOffset uint64, src *Buffer, srcOffset, size uint64) {
	region := C.VkBufferCopy{srcOffset: C.VkDeviceSize(srcOffset), dstOffset: C.VkDeviceSize(dstOffset), size: C.VkDeviceSize(size)}
	C.copy_buffer(c.ready(), src.handle, dst.handle, region)
}

// FillBuffer repeats a word. The offset and size are multiples of 4.
func (c *Commands) FillBuffer(b *Buffer, offset, size uint64, word uint32) {
	C.vkCmdFillBuffer(c.ready(), b.handle, C.VkDeviceSize(offset), C.VkDeviceSize(size), C.uint32_t(word))
}

// Barrier finishes all earlier commands before any later one, and makes their writes visible
// to those and to the host.
func (c *Commands) Barrier() { C.barrier(c.ready()) }
