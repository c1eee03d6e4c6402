package vulkan

// #include "loader.h"
import "C"

import "unsafe"

// PipelineLayout lists a pipeline's descriptor sets and push constants.
type PipelineLayout struct {
	device *Device
	handle C.VkPipelineLayout
}

// NewPipelineLayout creates a layout. Its push constants, if any, are visible to every stage.
func (d *Device) NewPipelineLayout(pushBytes uint32, sets ...*SetLayout) (*PipelineLayout, error) {
	handles := make([]C.VkDescriptorSetLayout, len(sets))
	for i, s := range sets {
		handles[i] = s.handle
	}
	var p pins
	defer p.Unpin()
	info := C.VkPipelineLayoutCreateInfo{
		sType:                  C.VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
		setLayoutCount:         C.uint32_t(len(handles)),
		pSetLayouts:            pinSlice(&p, handles),
		pushConstantRangeCount: C.uint32_t(min(pushBytes, 1)),
		pPushConstantRanges:    pin(&p, &C.VkPushConstantRange{stageFlags: C.VK_SHADER_STAGE_ALL, size: C.uint32_t(pushBytes)}),
	}
	l := &PipelineLayout{device: d}
	if err := check("vkCreatePipelineLayout", C.vkCreatePipelineLayout(d.handle, &info, nil, &l.handle)); err != nil {
		return nil, err
	}
	return l, nil
}

// Destroy frees the layout.
func (l *PipelineLayout) Destroy() { C.vkDestroyPipelineLayout(l.device.handle, l.handle, nil) }

// shaderStage makes a module with the entry point "main". The caller destroys the stage's module.
func (d *Device) shaderStage(p *pins, stage Stages, spirv []uint32) (C.VkPipelineShaderStageCreateInfo, error) {
	info := C.VkShaderModuleCreateInfo{
		sType:    C.VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
		codeSize: C.size_t(4 * len(spirv)),
		pCode:    (*C.uint32_t)(unsafe.Pointer(pinSlice(p, spirv))),
	}
	var module C.VkShaderModule
	err := check("vkCreateShaderModule", C.vkCreateShaderModule(d.handle, &info, nil, &module))
	return C.VkPipelineShaderStageCreateInfo{
		sType:  C.VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
		stage:  C.VkShaderStageFlagBits(stage),
		module: module,
		pName:  pinString(p, "main"),
	}, err
}

func requireSubgroups(p *pins, stage *C.VkPipelineShaderStageCreateInfo, size uint32) {
	stage.flags = C.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
	chain(p, &stage.pNext, &C.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo{
		sType:                C.VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
		requiredSubgroupSize: C.uint32_t(size),
	})
}

func specialization(p *pins, constants []uint32) *C.VkSpecializationInfo {
	if len(constants) == 0 {
		return nil
	}
	entries := make([]C.VkSpecializationMapEntry, len(constants))
	for i := range entries {
		entries[i] = C.VkSpecializationMapEntry{constantID: C.uint32_t(i), offset: C.uint32_t(4 * i), size: 4}
	}
	return pin(p, &C.VkSpecializationInfo{
		mapEntryCount: C.uint32_t(len(entries)),
		pMapEntries:   pinSlice(p, entries),
		dataSize:      C.size_t(4 * len(constants)),
		pData:         unsafe.Pointer(pinSlice(p, constants)),
	})
}

// Pipeline is a compiled pipeline.
type Pipeline struct {
	device    *Device
	handle    C.VkPipeline
	layout    *PipelineLayout
	bindPoint C.VkPipelineBindPoint
}

// NewComputePipeline compiles a module whose entry point is "main". Unless subgroupSize is 0, it
// requires full subgroups of that size, where the device has Features.SubgroupSizeControl.
// The constants are the module's specialisation constants, from id 0 on.
func (d *Device) NewComputePipeline(layout *PipelineLayout, spirv []uint32, subgroupSize uint32, constants ...uint32) (*Pipeline, error) {
	var p pins
	defer p.Unpin()
	stage, err := d.shaderStage(&p, ComputeStage, spirv)
	if err != nil {
		return nil, err
	}
	defer C.vkDestroyShaderModule(d.handle, stage.module, nil)
	stage.pSpecializationInfo = specialization(&p, constants)
	if subgroupSize != 0 && d.Features.SubgroupSizeControl {
		requireSubgroups(&p, &stage, subgroupSize)
	}
	info := C.VkComputePipelineCreateInfo{
		sType:  C.VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
		flags:  C.VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
		stage:  stage,
		layout: layout.handle,
	}
	pipeline := &Pipeline{device: d, layout: layout, bindPoint: C.VK_PIPELINE_BIND_POINT_COMPUTE}
	if err := check("vkCreateComputePipelines", C.vkCreateComputePipelines(d.handle, d.pipelineCache, 1, &info, nil, &pipeline.handle)); err != nil {
		return nil, err
	}
	return pipeline, nil
}

// Destroy frees the pipeline, but not its layout.
func (p *Pipeline) Destroy() { C.vkDestroyPipeline(p.device.handle, p.handle, nil) }
