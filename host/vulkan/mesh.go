package vulkan

// #include "loader.h"
import "C"

// MeshLimits bound a mesh shader. They are zero unless Features.Mesh is set.
type MeshLimits struct {
	Invocations, Vertices, Primitives    uint32
	SharedBytes, OutputBytes, Components uint32
}

// chainMeshFeatures adds mesh shaders to a query. Its result reads the answer, and leaves only them enabled.
func (d *physicalDevice) chainMeshFeatures(p *pins, all *C.VkPhysicalDeviceFeatures2) func() bool {
	mesh := &C.VkPhysicalDeviceMeshShaderFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT}
	if d.offers(C.VK_EXT_MESH_SHADER_EXTENSION_NAME) {
		chain(p, &all.pNext, mesh)
	}
	return func() bool {
		*mesh = C.VkPhysicalDeviceMeshShaderFeaturesEXT{sType: mesh.sType, pNext: mesh.pNext, meshShader: mesh.meshShader}
		return mesh.meshShader != 0
	}
}

// queryMeshLimits turns mesh shaders off unless their subgroups are like those of compute shaders.
func (d *physicalDevice) queryMeshLimits(p *pins, withSubgroups, withSizeControl C.VkShaderStageFlags) {
	d.meshSizeControl = withSizeControl&C.VK_SHADER_STAGE_MESH_BIT_EXT != 0
	knownSize := d.meshSizeControl || d.Limits.MinSubgroupSize == d.Limits.MaxSubgroupSize
	if d.Features.Mesh = d.Features.Mesh && withSubgroups&C.VK_SHADER_STAGE_MESH_BIT_EXT != 0 && knownSize; !d.Features.Mesh {
		return
	}
	all := C.VkPhysicalDeviceProperties2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2}
	m := chain(p, &all.pNext, &C.VkPhysicalDeviceMeshShaderPropertiesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT})
	C.vkGetPhysicalDeviceProperties2(d.handle, &all)
	d.Limits.Mesh = MeshLimits{
		Invocations: uint32(min(m.maxMeshWorkGroupInvocations, m.maxMeshWorkGroupSize[0])),
		Vertices:    uint32(m.maxMeshOutputVertices),
		Primitives:  uint32(m.maxMeshOutputPrimitives),
		SharedBytes: uint32(min(m.maxMeshSharedMemorySize, m.maxMeshPayloadAndSharedMemorySize)),
		OutputBytes: uint32(min(m.maxMeshOutputMemorySize, m.maxMeshPayloadAndOutputMemorySize)),
		Components:  uint32(m.maxMeshOutputComponents),
	}
}

// MaxGroupsOrDraws is how many mesh workgroups, compute workgroups or indirect draws any device takes in one command.
const MaxGroupsOrDraws = 65535

// DrawMeshes runs a row of mesh workgroups.
func (c *Commands) DrawMeshes(groups uint32) {
	C.vkCmdDrawMeshTasksEXT(c.ready(), C.uint32_t(groups), 1, 1)
}

// DrawIndirect takes count VkDrawIndirectCommands from a buffer. More than one need multiDrawIndirect.
func (c *Commands) DrawIndirect(b *Buffer, offset uint64, count, stride uint32) {
	C.vkCmdDrawIndirect(c.ready(), b.handle, C.VkDeviceSize(offset), C.uint32_t(count), C.uint32_t(stride))
}
