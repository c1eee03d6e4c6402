package vulkan

// #include "loader.h"
import "C"

// Stages is a set of shader stages.
type Stages uint32

// The shader stages.
const (
	VertexStage         Stages = C.VK_SHADER_STAGE_VERTEX_BIT
	FragmentStage       Stages = C.VK_SHADER_STAGE_FRAGMENT_BIT
	GeometryStage       Stages = C.VK_SHADER_STAGE_GEOMETRY_BIT
	MeshStage           Stages = C.VK_SHADER_STAGE_MESH_BIT_EXT
	TessControlStage    Stages = C.VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT
	TessEvaluationStage Stages = C.VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT
	ComputeStage        Stages = C.VK_SHADER_STAGE_COMPUTE_BIT
)

// DescriptorType is the kind of resource at a binding.
type DescriptorType uint32

// The descriptor types.
const (
	SamplerDescriptor    DescriptorType = C.VK_DESCRIPTOR_TYPE_SAMPLER
	SampledImage         DescriptorType = C.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
	StorageImage         DescriptorType = C.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
	UniformBuffer        DescriptorType = C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
	StorageBuffer        DescriptorType = C.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
	DynamicUniformBuffer DescriptorType = C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC
)

// Binding is one descriptor of a set. Several in a row with one number make an array.
type Binding struct {
	Number uint32
	Type   DescriptorType
	Stages Stages
}

// SetLayout is the shape of a descriptor set.
type SetLayout struct {
	device   *Device
	handle   C.VkDescriptorSetLayout
	template C.VkDescriptorUpdateTemplate
}

// NewSetLayout creates a descriptor set layout.
func (d *Device) NewSetLayout(bindings ...Binding) (*SetLayout, error) {
	var list []C.VkDescriptorSetLayoutBinding
	for i, b := range bindings {
		if i > 0 && b == bindings[i-1] {
			list[len(list)-1].descriptorCount++
			continue
		}
		list = append(list, C.VkDescriptorSetLayoutBinding{
			binding:         C.uint32_t(b.Number),
			descriptorType:  C.VkDescriptorType(b.Type),
			descriptorCount: 1,
			stageFlags:      C.VkShaderStageFlags(b.Stages),
		})
	}
	var p pins
	defer p.Unpin()
	info := C.VkDescriptorSetLayoutCreateInfo{
		sType:        C.VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		bindingCount: C.uint32_t(len(list)),
		pBindings:    pinSlice(&p, list),
	}
	l := &SetLayout{device: d}
	if err := check("vkCreateDescriptorSetLayout", C.vkCreateDescriptorSetLayout(d.handle, &info, nil, &l.handle)); err != nil {
		return nil, err
	}
	if err := l.createTemplate(list); err != nil {
		l.Destroy()
		return nil, err
	}
	return l, nil
}

// Destroy frees the layout.
func (l *SetLayout) Destroy() {
	C.vkDestroyDescriptorUpdateTemplate(l.device.handle, l.template, nil)
	C.vkDestroyDescriptorSetLayout(l.device.handle, l.handle, nil)
}

// DescriptorPool hands out descriptor sets, which are freed together.
type DescriptorPool struct {
	device *Device
	handle C.VkDescriptorPool
}

// NewDescriptorPool creates a pool for so many sets, and so many descriptors of each type in all.
func (d *Device) NewDescriptorPool(sets int, descriptors map[DescriptorType]int) (*DescriptorPool, error) {
	var sizes []C.VkDescriptorPoolSize
	for t, n := range descriptors {
		sizes = append(sizes, C.VkDescriptorPoolSize{_type: C.VkDescriptorType(t), descriptorCount: C.uint32_t(n)})
	}
	var p pins
	defer p.Unpin()
	info := C.VkDescriptorPoolCreateInfo{
		sType:         C.VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
		maxSets:       C.uint32_t(sets),
		poolSizeCount: C.uint32_t(len(sizes)),
		pPoolSizes:    pinSlice(&p, sizes),
	}
	pool := &DescriptorPool{device: d}
	if err := check("vkCreateDescriptorPool", C.vkCreateDescriptorPool(d.handle, &info, nil, &pool.handle)); err != nil {
		return nil, err
	}
	return pool, nil
}

// Allocate returns a new set. A full pool gives ErrOutOfPoolMemory, on drivers that count.
func (pool *DescriptorPool) Allocate(layout *SetLayout) (DescriptorSet, error) {
	var p pins
	defer p.Unpin()
	info := C.VkDescriptorSetAllocateInfo{
		sType:              C.VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
		descriptorPool:     pool.handle,
		descriptorSetCount: 1,
		pSetLayouts:        pin(&p, new(layout.handle)),
	}
	var handle C.VkDescriptorSet
	err := check("vkAllocateDescriptorSets", C.vkAllocateDescriptorSets(pool.device.handle, &info, &handle))
	return DescriptorSet{pool.device, handle}, err
}

// Reset frees all of the pool's sets.
func (pool *DescriptorPool) Reset() { C.vkResetDescriptorPool(pool.device.handle, pool.handle, 0) }

// Destroy frees the pool and its sets.
func (pool *DescriptorPool) Destroy() {
	C.vkDestroyDescriptorPool(pool.device.handle, pool.handle, nil)
}

// DescriptorSet is a set from a pool.
type DescriptorSet struct {
	device *Device
	handle C.VkDescriptorSet
}

// SetBuffer points a binding at size bytes of a buffer.
func (s DescriptorSet) SetBuffer(binding uint32, t DescriptorType, b *Buffer, offset, size uint64) {
	var p pins
	defer p.Unpin()
	s.write(binding, t, C.VkWriteDescriptorSet{
		pBufferInfo: pin(&p, &C.VkDescriptorBufferInfo{buffer: b.handle, offset: C.VkDeviceSize(offset), _range: C.VkDeviceSize(size)}),
	})
}

// write completes and applies a write whose resource is filled in.
func (s DescriptorSet) write(binding uint32, t DescriptorType, w C.VkWriteDescriptorSet) {
	w.sType, w.dstSet, w.dstBinding = C.VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, s.handle, C.uint32_t(binding)
	w.descriptorCount, w.descriptorType = 1, C.VkDescriptorType(t)
	C.vkUpdateDescriptorSets(s.device.handle, 1, &w, 0, nil)
}
