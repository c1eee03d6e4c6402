package vulkan

// #include "loader.h"
import "C"

import (
	"slices"
	"unsafe"
)

// MaxViewports is the most that a draw can have.
const MaxViewports = 16

// Viewport is a VkViewport.
type Viewport struct{ X, Y, Width, Height, MinDepth, MaxDepth float32 }

// Rect is a VkRect2D.
type Rect struct {
	X, Y          int32
	Width, Height uint32
}

// Comparison is a VkCompareOp: a bit each for less, equal and greater.
type Comparison uint8

// The comparisons that depend on nothing.
const (
	Never  Comparison = C.VK_COMPARE_OP_NEVER
	Always Comparison = C.VK_COMPARE_OP_ALWAYS
)

// StencilOp is a VkStencilOp.
type StencilOp uint8

// The stencil operations.
const (
	StencilKeep StencilOp = iota
	StencilZero
	StencilReplace
	StencilIncrementClamp
	StencilDecrementClamp
	StencilInvert
	StencilIncrementWrap
	StencilDecrementWrap
)

// StencilFace is the stencil state of front or back faces.
type StencilFace struct {
	Fail, Pass, DepthFail             StencilOp
	Compare                           Comparison
	CompareMask, WriteMask, Reference uint8
}

// RasterState is the dynamic part of rasterization.
type RasterState struct {
	CullFront, CullBack, Clockwise     bool
	Bias                               bool
	BiasConstant, BiasClamp, BiasSlope float32
	LineWidth                          float32
}

// DepthState is the depth and depth bounds tests.
type DepthState struct {
	Test, Write, Bounds  bool
	Compare              Comparison
	MinBounds, MaxBounds float32
}

// StencilState is the stencil test.
type StencilState struct {
	Test        bool
	Front, Back StencilFace
}

// DynamicState is what every graphics pipeline leaves to the command buffer.
type DynamicState struct {
	Raster         RasterState
	Depth          DepthState
	Stencil        StencilState
	BlendConstants [4]float32
	ViewportCount  uint32
	Viewports      [MaxViewports]Viewport
	Scissors       [MaxViewports]Rect
}

// SetDynamicState records the parts of s that differ from old, or all of it if old is nil.
func (c *Commands) SetDynamicState(s, old *DynamicState) {
	n := s.ViewportCount
	if old == nil || !slices.Equal(s.Viewports[:n], old.Viewports[:old.ViewportCount]) {
		C.vkCmdSetViewportWithCount(c.ready(), C.uint32_t(n), (*C.VkViewport)(unsafe.Pointer(&s.Viewports)))
	}
	if old == nil || !slices.Equal(s.Scissors[:n], old.Scissors[:old.ViewportCount]) {
		C.vkCmdSetScissorWithCount(c.ready(), C.uint32_t(n), (*C.VkRect2D)(unsafe.Pointer(&s.Scissors)))
	}
	if old == nil || s.BlendConstants != old.BlendConstants {
		C.vkCmdSetBlendConstants(c.ready(), (*C.float)(&s.BlendConstants[0]))
	}
	if r := &s.Raster; old == nil || *r != old.Raster {
		C.vkCmdSetCullMode(c.ready(), flag(r.CullFront)*C.VK_CULL_MODE_FRONT_BIT|flag(r.CullBack)*C.VK_CULL_MODE_BACK_BIT)
		C.vkCmdSetFrontFace(c.ready(), C.VkFrontFace(flag(r.Clockwise)*C.VK_FRONT_FACE_CLOCKWISE))
		C.vkCmdSetLineWidth(c.ready(), C.float(r.LineWidth))
		C.vkCmdSetDepthBiasEnable(c.ready(), flag(r.Bias))
		C.vkCmdSetDepthBias(c.ready(), C.float(r.BiasConstant), C.float(r.BiasClamp), C.float(r.BiasSlope))
	}
	if d := &s.Depth; old == nil || *d != old.Depth {
		C.vkCmdSetDepthTestEnable(c.ready(), flag(d.Test))
		C.vkCmdSetDepthWriteEnable(c.ready(), flag(d.Write))
		C.vkCmdSetDepthCompareOp(c.ready(), C.VkCompareOp(d.Compare))
		C.vkCmdSetDepthBoundsTestEnable(c.ready(), flag(d.Bounds))
		C.vkCmdSetDepthBounds(c.ready(), C.float(d.MinBounds), C.float(d.MaxBounds))
	}
	if old == nil || s.Stencil != old.Stencil {
		C.vkCmdSetStencilTestEnable(c.ready(), flag(s.Stencil.Test))
		c.setStencil(C.VK_STENCIL_FACE_FRONT_BIT, s.Stencil.Front)
		c.setStencil(C.VK_STENCIL_FACE_BACK_BIT, s.Stencil.Back)
	}
}

func (c *Commands) setStencil(face C.VkStencilFaceFlags, s StencilFace) {
	C.vkCmdSetStencilOp(c.ready(), face, C.VkStencilOp(s.Fail), C.VkStencilOp(s.Pass), C.VkStencilOp(s.DepthFail), C.VkCompareOp(s.Compare))
	C.vkCmdSetStencilCompareMask(c.ready(), face, C.uint32_t(s.CompareMask))
	C.vkCmdSetStencilWriteMask(c.ready(), face, C.uint32_t(s.WriteMask))
	C.vkCmdSetStencilReference(c.ready(), face, C.uint32_t(s.Reference))
}
