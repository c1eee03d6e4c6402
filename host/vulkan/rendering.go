package vulkan

// #include "loader.h"
import "C"

// EndRendering ends the render pass.
func (c *Commands) EndRendering() { C.vkCmdEndRendering(c.handle) }
