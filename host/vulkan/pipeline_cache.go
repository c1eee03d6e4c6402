package vulkan

// #include "loader.h"
import "C"

import "unsafe"

// CachePipelines makes later pipelines go through a cache, which starts from what
// PipelineCacheData once returned, if anything. A driver ignores another driver's data.
func (d *Device) CachePipelines(data []byte) error {
	var p pins
	defer p.Unpin()
	info := C.VkPipelineCacheCreateInfo{
		sType:           C.VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
		initialDataSize: C.size_t(len(data)),
		pInitialData:    unsafe.Pointer(pinSlice(&p, data)),
	}
	var cache C.VkPipelineCache
	err := check("vkCreatePipelineCache", C.vkCreatePipelineCache(d.handle, &info, nil, &cache))
	if err == nil {
		C.vkDestroyPipelineCache(d.handle, d.pipelineCache, nil)
		d.pipelineCache = cache
	}
	return err
}

// PipelineCacheData returns the content of the cache that CachePipelines began.
func (d *Device) PipelineCacheData() ([]byte, error) {
	var size C.size_t
	if err := check("vkGetPipelineCacheData", C.vkGetPipelineCacheData(d.handle, d.pipelineCache, &size, nil)); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	r := C.vkGetPipelineCacheData(d.handle, d.pipelineCache, &size, unsafe.Pointer(&data[0]))
	if r == C.VK_INCOMPLETE { // it has grown meanwhile; what was written is still a valid cache
		r = C.VK_SUCCESS
	}
	return data[:size], check("vkGetPipelineCacheData", r)
}
