package vulkan

// #include "loader.h"
import "C"

// GraphicsFeatures are the optional parts of drawing.
type GraphicsFeatures struct {
	GeometryShader, SampleShading, DualSource, LogicOp       bool
	DepthClamp, DepthBiasClamp, DepthBounds                  bool
	Wireframe, WideLines, MultiViewport                      bool
	ClipDistance, CullDistance                               bool
	MultiDraw, VertexStores, FragmentStores                  bool
	StencilExport, VertexLayer                               bool
	DepthClipEnable, DepthClipControl, UnrestrictedDepth     bool
	ProvokingVertexLast, ListRestart, ConservativeRasterizer bool
}

// GraphicsLimits bound a draw.
type GraphicsLimits struct {
	FramebufferSize, ViewportSize uint32
	LineWidth                     [2]float32
}

// chainGraphicsFeatures adds the graphics extensions' features to a query. Its result reads the answer.
func (d *physicalDevice) chainGraphicsFeatures(p *pins, all *C.VkPhysicalDeviceFeatures2) func() GraphicsFeatures {
	clipEnable := &C.VkPhysicalDeviceDepthClipEnableFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT}
	if d.offers(C.VK_EXT_DEPTH_CLIP_ENABLE_EXTENSION_NAME) {
		chain(p, &all.pNext, clipEnable)
	}
	clipControl := &C.VkPhysicalDeviceDepthClipControlFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_CONTROL_FEATURES_EXT}
	if d.offers(C.VK_EXT_DEPTH_CLIP_CONTROL_EXTENSION_NAME) {
		chain(p, &all.pNext, clipControl)
	}
	provoking := &C.VkPhysicalDeviceProvokingVertexFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT}
	if d.offers(C.VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME) {
		chain(p, &all.pNext, provoking)
	}
	restart := &C.VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT}
	if d.offers(C.VK_EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART_EXTENSION_NAME) {
		chain(p, &all.pNext, restart)
	}
	return func() GraphicsFeatures {
		core := &all.features
		return GraphicsFeatures{
			GeometryShader:         core.geometryShader != 0,
			SampleShading:          core.sampleRateShading != 0,
			DualSource:             core.dualSrcBlend != 0,
			LogicOp:                core.logicOp != 0,
			DepthClamp:             core.depthClamp != 0,
			DepthBiasClamp:         core.depthBiasClamp != 0,
			DepthBounds:            core.depthBounds != 0,
			Wireframe:              core.fillModeNonSolid != 0,
			WideLines:              core.wideLines != 0,
			MultiViewport:          core.multiViewport != 0,
			ClipDistance:           core.shaderClipDistance != 0,
			CullDistance:           core.shaderCullDistance != 0,
			MultiDraw:              core.multiDrawIndirect != 0,
			VertexStores:           core.vertexPipelineStoresAndAtomics != 0,
			FragmentStores:         core.fragmentStoresAndAtomics != 0,
			StencilExport:          d.offers(C.VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME),
			VertexLayer:            d.offers(C.VK_EXT_SHADER_VIEWPORT_INDEX_LAYER_EXTENSION_NAME),
			DepthClipEnable:        clipEnable.depthClipEnable != 0,
			DepthClipControl:       clipControl.depthClipControl != 0,
			UnrestrictedDepth:      d.offers(C.VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME),
			ProvokingVertexLast:    provoking.provokingVertexLast != 0,
			ListRestart:            restart.primitiveTopologyListRestart != 0,
			ConservativeRasterizer: d.offers(C.VK_EXT_CONSERVATIVE_RASTERIZATION_EXTENSION_NAME),
		}
	}
}

// GraphicsLimits returns the device's limits on drawing.
func (d *Device) GraphicsLimits() GraphicsLimits {
	l := &d.physical.limits
	return GraphicsLimits{
		FramebufferSize: uint32(min(l.maxFramebufferWidth, l.maxFramebufferHeight)),
		ViewportSize:    uint32(min(l.maxViewportDimensions[0], l.maxViewportDimensions[1])),
		LineWidth:       [2]float32{float32(l.lineWidthRange[0]), float32(l.lineWidthRange[1])},
	}
}
