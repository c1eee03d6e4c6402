package vulkan

// #include "loader.h"
import "C"

import (
	"errors"
	"time"
	"unsafe"
)

// StartTiming makes the Commands that are created from now on count towards [Device.Busy].
func (d *Device) StartTiming() error {
	if d.timed = d.physical.limits.timestampComputeAndGraphics != 0; !d.timed {
		return errors.New("the device lacks timestampComputeAndGraphics")
	}
	return nil
}

// Busy returns how long the device took over the submissions that have been waited for, by its own clock.
func (d *Device) Busy() time.Duration {
	return time.Duration(float64(d.busyTicks.Load()) * float64(d.physical.limits.timestampPeriod))
}

// stopwatch has a timestamp for each end of a command buffer, or no pool if that is not timed.
type stopwatch struct {
	pool    C.VkQueryPool
	running bool
}

func (c *Commands) createStopwatch() error {
	info := C.VkQueryPoolCreateInfo{sType: C.VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, queryType: C.VK_QUERY_TYPE_TIMESTAMP, queryCount: 2}
	return check("vkCreateQueryPool", C.vkCreateQueryPool(c.device.handle, &info, nil, &c.stopwatch.pool))
}

func (c *Commands) startStopwatch() {
	if pool := c.stopwatch.pool; pool != nil {
		C.vkCmdResetQueryPool(c.ready(), pool, 0, 2)
		C.vkCmdWriteTimestamp(c.ready(), C.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0)
	}
}

func (c *Commands) stopStopwatch() {
	if c.stopwatch.running = c.stopwatch.pool != nil; c.stopwatch.running {
		C.vkCmdWriteTimestamp(c.ready(), C.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, c.stopwatch.pool, 1)
	}
}

// readStopwatch comes after the fence.
func (c *Commands) readStopwatch() {
	if !c.stopwatch.running {
		return
	}
	c.stopwatch.running = false
	var ticks [2]uint64
	if C.vkGetQueryPoolResults(c.device.handle, c.stopwatch.pool, 0, 2, 16, unsafe.Pointer(&ticks), 8, C.VK_QUERY_RESULT_64_BIT) == C.VK_SUCCESS {
		c.device.busyTicks.Add(ticks[1] - min(ticks[0], ticks[1]))
	}
}
