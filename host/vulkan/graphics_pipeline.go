package vulkan

// #include "loader.h"
import "C"

import "unsafe"

// MaxColorAttachments is the most that a pipeline or render pass can have.
const MaxColorAttachments = 8

// Topology is a VkPrimitiveTopology.
type Topology uint8

// The topologies.
const (
	PointList Topology = iota
	LineList
	LineStrip
	TriangleList
	TriangleStrip
	TriangleFan
	LineListAdjacency
	LineStripAdjacency
	TriangleListAdjacency
	TriangleStripAdjacency
	PatchList
)

// PolygonMode is a VkPolygonMode.
type PolygonMode uint8

// The polygon modes.
const (
	FillPolygons PolygonMode = iota
	LinePolygons
	PointPolygons
)

// BlendFactor is a VkBlendFactor.
type BlendFactor uint8

// The blend factors.
const (
	BlendZero BlendFactor = iota
	BlendOne
	BlendSrcColor
	BlendOneMinusSrcColor
	BlendDstColor
	BlendOneMinusDstColor
	BlendSrcAlpha
	BlendOneMinusSrcAlpha
	BlendDstAlpha
	BlendOneMinusDstAlpha
	BlendConstantColor
	BlendOneMinusConstantColor
	BlendConstantAlpha
	BlendOneMinusConstantAlpha
	BlendSrcAlphaSaturate
	BlendSrc1Color
	BlendOneMinusSrc1Color
	BlendSrc1Alpha
	BlendOneMinusSrc1Alpha
)

// BlendOp is a VkBlendOp.
type BlendOp uint8

// The blend operations.
const (
	BlendAdd BlendOp = iota
	BlendSubtract
	BlendReverseSubtract
	BlendMin
	BlendMax
)

// BlendEquation combines a source and a destination.
type BlendEquation struct {
	Source, Destination BlendFactor
	Op                  BlendOp
}

// ColorState is what a pipeline does to a colour attachment. Format is 0 for a gap.
type ColorState struct {
	Format       Format
	Color, Alpha BlendEquation
	Blend        bool
	WriteMask    uint8
}

// GraphicsState is the part of a pipeline that is not DynamicState. It is comparable.
type GraphicsState struct {
	Colors                     [MaxColorAttachments]ColorState
	DepthFormat, StencilFormat Format
	SampleMask                 uint32
	ColorCount                 uint8
	// Samples is the rasterizer's count, of which the fragment stage runs for at least ShadedSamples.
	Samples, ShadedSamples uint8
	AlphaToCoverage        bool
	Topology               Topology
	Restart                bool
	PolygonMode            PolygonMode
	Discard                bool
	// NoDepthClip keeps what is beyond the near and far planes. NegativeOneToOne is OpenGL's clip space.
	NoDepthClip, NegativeOneToOne bool
	ProvokingLast, Overestimate   bool
	// LogicOp is a VkLogicOp.
	LogicOp    uint8
	UseLogicOp bool
}

// GraphicsModules are a pipeline's SPIR-V modules. Only Vertex or Mesh is required.
type GraphicsModules struct {
	Vertex, TessControl, TessEvaluation, Geometry, Mesh, Fragment []uint32
	// ControlPoints is the size of a patch, for TessControl.
	ControlPoints uint32
	// MeshSubgroupSize, unless it is 0, asks for full subgroups of that size.
	MeshSubgroupSize uint32
}

var dynamicStates = []C.VkDynamicState{
	C.VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, C.VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
	C.VK_DYNAMIC_STATE_CULL_MODE, C.VK_DYNAMIC_STATE_FRONT_FACE, C.VK_DYNAMIC_STATE_LINE_WIDTH,
	C.VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, C.VK_DYNAMIC_STATE_DEPTH_BIAS, C.VK_DYNAMIC_STATE_BLEND_CONSTANTS,
	C.VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, C.VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, C.VK_DYNAMIC_STATE_DEPTH_COMPARE_OP,
	C.VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, C.VK_DYNAMIC_STATE_DEPTH_BOUNDS,
	C.VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, C.VK_DYNAMIC_STATE_STENCIL_OP, C.VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
	C.VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, C.VK_DYNAMIC_STATE_STENCIL_REFERENCE,
}

func flag(b bool) C.VkBool32 {
	if b {
		return C.VK_TRUE
	}
	return C.VK_FALSE
}

// NewGraphicsPipeline compiles a pipeline that has no vertex inputs. It needs Vulkan 1.3.
func (d *Device) NewGraphicsPipeline(layout *PipelineLayout, modules GraphicsModules, s *GraphicsState) (*Pipeline, error) {
	var p pins
	defer p.Unpin()
	var stages []C.VkPipelineShaderStageCreateInfo
	kinds := []Stages{VertexStage, TessControlStage, TessEvaluationStage, GeometryStage, MeshStage, FragmentStage}
	for i, spirv := range [][]uint32{modules.Vertex, modules.TessControl, modules.TessEvaluation, modules.Geometry, modules.Mesh, modules.Fragment} {
		if spirv == nil {
			continue
		}
		stage, err := d.shaderStage(&p, kinds[i], spirv)
		if err != nil {
			return nil, err
		}
		defer C.vkDestroyShaderModule(d.handle, stage.module, nil)
		if kinds[i] == MeshStage && modules.MeshSubgroupSize != 0 && d.physical.meshSizeControl {
			requireSubgroups(&p, &stage, modules.MeshSubgroupSize)
		}
		stages = append(stages, stage)
	}
	viewport := pin(&p, &C.VkPipelineViewportStateCreateInfo{sType: C.VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO})
	if s.NegativeOneToOne {
		chain(&p, &viewport.pNext, &C.VkPipelineViewportDepthClipControlCreateInfoEXT{
			sType:            C.VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT,
			negativeOneToOne: C.VK_TRUE,
		})
	}
	info := C.VkGraphicsPipelineCreateInfo{
		sType:             C.VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		stageCount:        C.uint32_t(len(stages)),
		pStages:           pinSlice(&p, stages),
		pVertexInputState: pin(&p, &C.VkPipelineVertexInputStateCreateInfo{sType: C.VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO}),
		pInputAssemblyState: pin(&p, &C.VkPipelineInputAssemblyStateCreateInfo{
			sType:                  C.VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
			topology:               C.VkPrimitiveTopology(s.Topology),
			primitiveRestartEnable: flag(s.Restart),
		}),
		pTessellationState: pin(&p, &C.VkPipelineTessellationStateCreateInfo{
			sType:              C.VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
			patchControlPoints: C.uint32_t(max(modules.ControlPoints, 1)),
		}),
		pViewportState:      viewport,
		pRasterizationState: s.rasterization(&p, &d.Features.Graphics),
		pMultisampleState: pin(&p, &C.VkPipelineMultisampleStateCreateInfo{
			sType:                 C.VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
			rasterizationSamples:  C.VkSampleCountFlagBits(s.Samples),
			sampleShadingEnable:   flag(s.ShadedSamples > 1),
			minSampleShading:      C.float(min(s.ShadedSamples, s.Samples)) / C.float(s.Samples),
			pSampleMask:           pin(&p, new(C.VkSampleMask(s.SampleMask))),
			alphaToCoverageEnable: flag(s.AlphaToCoverage),
		}),
		pDepthStencilState: pin(&p, &C.VkPipelineDepthStencilStateCreateInfo{sType: C.VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO}),
		pDynamicState: pin(&p, &C.VkPipelineDynamicStateCreateInfo{
			sType:             C.VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
			dynamicStateCount: C.uint32_t(len(dynamicStates)),
			pDynamicStates:    pinSlice(&p, dynamicStates),
		}),
		layout: layout.handle,
	}
	info.pColorBlendState, info.pNext = s.attachments(&p)
	var handle C.VkPipeline
	if err := check("vkCreateGraphicsPipelines", C.vkCreateGraphicsPipelines(d.handle, d.pipelineCache, 1, &info, nil, &handle)); err != nil {
		return nil, err
	}
	return &Pipeline{device: d, handle: handle, layout: layout, bindPoint: C.VK_PIPELINE_BIND_POINT_GRAPHICS}, nil
}

func (s *GraphicsState) rasterization(p *pins, features *GraphicsFeatures) *C.VkPipelineRasterizationStateCreateInfo {
	info := pin(p, &C.VkPipelineRasterizationStateCreateInfo{
		sType:                   C.VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
		depthClampEnable:        flag(s.NoDepthClip),
		rasterizerDiscardEnable: flag(s.Discard),
		polygonMode:             C.VkPolygonMode(s.PolygonMode),
	})
	if features.DepthClipEnable && features.DepthClamp { // so that a depth from the shader is clamped too
		info.depthClampEnable = C.VK_TRUE
		chain(p, &info.pNext, &C.VkPipelineRasterizationDepthClipStateCreateInfoEXT{
			sType:           C.VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT,
			depthClipEnable: flag(!s.NoDepthClip),
		})
	}
	if s.ProvokingLast {
		chain(p, &info.pNext, &C.VkPipelineRasterizationProvokingVertexStateCreateInfoEXT{
			sType:               C.VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT,
			provokingVertexMode: C.VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT,
		})
	}
	if s.Overestimate {
		chain(p, &info.pNext, &C.VkPipelineRasterizationConservativeStateCreateInfoEXT{
			sType:                         C.VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT,
			conservativeRasterizationMode: C.VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT,
		})
	}
	return info
}

// attachments returns the blend state, and the pNext chain that gives the formats.
func (s *GraphicsState) attachments(p *pins) (*C.VkPipelineColorBlendStateCreateInfo, unsafe.Pointer) {
	formats, blends := make([]C.VkFormat, s.ColorCount), make([]C.VkPipelineColorBlendAttachmentState, s.ColorCount)
	for i, c := range s.Colors[:s.ColorCount] {
		formats[i] = C.VkFormat(c.Format)
		blends[i] = C.VkPipelineColorBlendAttachmentState{
			blendEnable:         flag(c.Blend),
			srcColorBlendFactor: C.VkBlendFactor(c.Color.Source),
			dstColorBlendFactor: C.VkBlendFactor(c.Color.Destination),
			colorBlendOp:        C.VkBlendOp(c.Color.Op),
			srcAlphaBlendFactor: C.VkBlendFactor(c.Alpha.Source),
			dstAlphaBlendFactor: C.VkBlendFactor(c.Alpha.Destination),
			alphaBlendOp:        C.VkBlendOp(c.Alpha.Op),
			colorWriteMask:      C.VkColorComponentFlags(c.WriteMask),
		}
	}
	blend := pin(p, &C.VkPipelineColorBlendStateCreateInfo{
		sType:           C.VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
		logicOpEnable:   flag(s.UseLogicOp),
		logicOp:         C.VkLogicOp(s.LogicOp),
		attachmentCount: C.uint32_t(s.ColorCount),
		pAttachments:    pinSlice(p, blends),
	})
	return blend, unsafe.Pointer(pin(p, &C.VkPipelineRenderingCreateInfo{
		sType:                   C.VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
		colorAttachmentCount:    C.uint32_t(s.ColorCount),
		pColorAttachmentFormats: pinSlice(p, formats),
		depthAttachmentFormat:   C.VkFormat(s.DepthFormat),
		stencilAttachmentFormat: C.VkFormat(s.StencilFormat),
	}))
}
