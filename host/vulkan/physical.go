package vulkan

// #include "loader.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"
)

// Version is a Vulkan API version without its patch number.
type Version uint32

// The versions that the package works with.
const (
	Version12 Version = 1<<22 | 2<<12
	Version13 Version = 1<<22 | 3<<12
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v>>22, v>>12&0x3ff) }

// DeviceType is the kind of a device.
type DeviceType uint32

// The kinds of device.
const (
	IntegratedGPU DeviceType = C.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
	DiscreteGPU   DeviceType = C.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
	VirtualGPU    DeviceType = C.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU
	CPU           DeviceType = C.VK_PHYSICAL_DEVICE_TYPE_CPU
)

// Properties describe a device.
type Properties struct {
	Name   string
	Driver string
	Type   DeviceType
	// Version is the API version in use, which is at most 1.3.
	Version  Version
	Features Features
	Limits   Limits
}

// Features are what a device can do. [Open] enables every core feature that the device has,
// listed here or not, apart from robust buffer access and capture-replay.
type Features struct {
	Int64, Float64                         bool
	BufferInt64Atomics, SharedInt64Atomics bool
	Storage8Bit, Storage16Bit              bool
	BufferDeviceAddress                    bool
	// SubgroupSizeControl means that a compute pipeline can require a size and full subgroups.
	SubgroupSizeControl bool
	// PreserveSpecials means that signed zeros, infinities and NaNs can be kept in 32 and 64 bits.
	PreserveSpecials bool
	// FlushDenormals32 and KeepDenormals32 are modes that can be set for 32-bit floats alone.
	FlushDenormals32, KeepDenormals32 bool
	Barycentrics, PixelInterlock      bool
	// ImageArrays is shaderSampledImageArrayNonUniformIndexing.
	ImageArrays bool
	// Mesh means mesh shaders, with subgroups like those of compute shaders.
	Mesh bool
	// HostImport means that ImportBuffer can be tried.
	HostImport bool
	Graphics   GraphicsFeatures
	Images     ImageFeatures
}

// Limits are a device's sizes and alignments.
type Limits struct {
	SubgroupSize, MinSubgroupSize, MaxSubgroupSize uint32
	SharedBytes                                    uint32
	GroupInvocations                               uint32
	GroupCount                                     [3]uint32
	PushConstantBytes                              uint32
	UniformRange, StorageRange                     uint32
	UniformAlignment, StorageAlignment             uint64
	// These are for the descriptors of one stage.
	SampledImages, StorageImages, Samplers uint32
	AllocationBytes                        uint64
	// ImportAlignment applies to the address and size of imported memory.
	ImportAlignment uint64
	Mesh            MeshLimits
}

// usefulExtensions are enabled wherever the device has them.
var usefulExtensions = []string{
	C.VK_EXT_CONSERVATIVE_RASTERIZATION_EXTENSION_NAME,
	C.VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME,
	C.VK_EXT_IMAGE_VIEW_MIN_LOD_EXTENSION_NAME,
	C.VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME,
	C.VK_EXT_DEPTH_CLIP_CONTROL_EXTENSION_NAME,
	C.VK_EXT_DEPTH_CLIP_ENABLE_EXTENSION_NAME,
	C.VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME,
	C.VK_EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART_EXTENSION_NAME,
	C.VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME,
	C.VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
	C.VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME,
	C.VK_EXT_MESH_SHADER_EXTENSION_NAME,
	C.VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME,
	C.VK_EXT_SHADER_VIEWPORT_INDEX_LAYER_EXTENSION_NAME,
	C.VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME,
}

// physicalDevice is a device that has been queried and not yet opened.
type physicalDevice struct {
	Properties
	handle     C.VkPhysicalDevice
	extensions []string
	limits     C.VkPhysicalDeviceLimits
	memory     C.VkPhysicalDeviceMemoryProperties
	family     int // of a queue for graphics and compute, or -1
	// meshSizeControl means that a mesh stage can require a subgroup size.
	meshSizeControl bool
}

func (in *instance) physicalDevices() ([]*physicalDevice, error) {
	handles, err := enumerate("vkEnumeratePhysicalDevices", func(n *C.uint32_t, out *C.VkPhysicalDevice) C.VkResult {
		return C.vkEnumeratePhysicalDevices(in.handle, n, out)
	})
	if err != nil {
		return nil, err
	}
	devices := make([]*physicalDevice, len(handles))
	for i, handle := range handles {
		if devices[i], err = query(handle); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

func query(handle C.VkPhysicalDevice) (*physicalDevice, error) {
	var core C.VkPhysicalDeviceProperties
	var memory C.VkPhysicalDeviceMemoryProperties
	C.vkGetPhysicalDeviceProperties(handle, &core)
	C.vkGetPhysicalDeviceMemoryProperties(handle, &memory)
	d := &physicalDevice{handle: handle, limits: core.limits, memory: memory}
	d.Name, d.Type = C.GoString(&core.deviceName[0]), DeviceType(core.deviceType)
	d.Version = min(Version(core.apiVersion&^0xfff), Version13)
	if d.Version < Version12 {
		return d, nil
	}

	extensions, err := enumerate("vkEnumerateDeviceExtensionProperties", func(n *C.uint32_t, out *C.VkExtensionProperties) C.VkResult {
		return C.vkEnumerateDeviceExtensionProperties(handle, nil, n, out)
	})
	if err != nil {
		return nil, err
	}
	for i := range extensions {
		d.extensions = append(d.extensions, C.GoString(&extensions[i].extensionName[0]))
	}
	families, err := enumerate("vkGetPhysicalDeviceQueueFamilyProperties", func(n *C.uint32_t, out *C.VkQueueFamilyProperties) C.VkResult {
		C.vkGetPhysicalDeviceQueueFamilyProperties(handle, n, out)
		return C.VK_SUCCESS
	})
	const universal = C.VK_QUEUE_GRAPHICS_BIT | C.VK_QUEUE_COMPUTE_BIT
	d.family = slices.IndexFunc(families, func(f C.VkQueueFamilyProperties) bool { return f.queueFlags&universal == universal })

	var p pins
	defer p.Unpin()
	d.queryFeatures(&p)
	d.queryLimits(&p)
	return d, err
}

func (d *physicalDevice) offers(extension string) bool {
	return slices.Contains(d.extensions, extension)
}

// queryFeatures fills d.Features, and returns the chain of features to enable.
func (d *physicalDevice) queryFeatures(p *pins) *C.VkPhysicalDeviceFeatures2 {
	all := pin(p, &C.VkPhysicalDeviceFeatures2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2})
	v11 := chain(p, &all.pNext, &C.VkPhysicalDeviceVulkan11Features{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES})
	v12 := chain(p, &all.pNext, &C.VkPhysicalDeviceVulkan12Features{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES})
	v13 := &C.VkPhysicalDeviceVulkan13Features{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES}
	if d.Version >= Version13 {
		chain(p, &all.pNext, v13)
	}
	barycentric := &C.VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR}
	if d.offers(C.VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME) {
		chain(p, &all.pNext, barycentric)
	}
	interlock := &C.VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT}
	if d.offers(C.VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME) {
		chain(p, &all.pNext, interlock)
	}
	graphics, mesh := d.chainGraphicsFeatures(p, all), d.chainMeshFeatures(p, all)
	images := d.chainImageFeatures(p, all, v12)
	C.vkGetPhysicalDeviceFeatures2(d.handle, all)
	d.Features.Graphics, d.Features.Images, d.Features.Mesh = graphics(), images(), mesh()

	// These cost speed, and nothing needs them.
	all.features.robustBufferAccess = 0
	v12.bufferDeviceAddressCaptureReplay, v12.bufferDeviceAddressMultiDevice = 0, 0

	f := &d.Features
	f.Int64, f.Float64 = all.features.shaderInt64 != 0, all.features.shaderFloat64 != 0
	f.BufferInt64Atomics, f.SharedInt64Atomics = v12.shaderBufferInt64Atomics != 0, v12.shaderSharedInt64Atomics != 0
	f.Storage8Bit, f.Storage16Bit = v12.storageBuffer8BitAccess != 0, v11.storageBuffer16BitAccess != 0
	f.ImageArrays = v12.shaderSampledImageArrayNonUniformIndexing != 0
	f.BufferDeviceAddress = v12.bufferDeviceAddress != 0
	f.Barycentrics, f.PixelInterlock = barycentric.fragmentShaderBarycentric != 0, interlock.fragmentShaderPixelInterlock != 0
	f.HostImport = d.offers(C.VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)
	return all
}

func (d *physicalDevice) queryLimits(p *pins) {
	all := C.VkPhysicalDeviceProperties2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2}
	v11 := chain(p, &all.pNext, &C.VkPhysicalDeviceVulkan11Properties{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES})
	v12 := chain(p, &all.pNext, &C.VkPhysicalDeviceVulkan12Properties{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES})
	v13 := &C.VkPhysicalDeviceVulkan13Properties{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES}
	if d.Version >= Version13 {
		chain(p, &all.pNext, v13)
	}
	host := &C.VkPhysicalDeviceExternalMemoryHostPropertiesEXT{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT}
	if d.Features.HostImport {
		chain(p, &all.pNext, host)
	}
	C.vkGetPhysicalDeviceProperties2(d.handle, &all)

	d.Driver = C.GoString(&v12.driverName[0]) + " " + C.GoString(&v12.driverInfo[0])
	f, ownMode := &d.Features, v12.denormBehaviorIndependence != C.VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE
	f.SubgroupSizeControl = v13.requiredSubgroupSizeStages&C.VK_SHADER_STAGE_COMPUTE_BIT != 0
	f.PreserveSpecials = v12.shaderSignedZeroInfNanPreserveFloat32 != 0 && v12.shaderSignedZeroInfNanPreserveFloat64 != 0
	f.FlushDenormals32 = ownMode && v12.shaderDenormFlushToZeroFloat32 != 0
	f.KeepDenormals32 = ownMode && v12.shaderDenormPreserveFloat32 != 0

	core := &d.limits
	d.Limits = Limits{
		SubgroupSize:      uint32(v11.subgroupSize),
		MinSubgroupSize:   uint32(v11.subgroupSize),
		MaxSubgroupSize:   uint32(v11.subgroupSize),
		SharedBytes:       uint32(core.maxComputeSharedMemorySize),
		GroupInvocations:  uint32(core.maxComputeWorkGroupInvocations),
		GroupCount:        *(*[3]uint32)(unsafe.Pointer(&core.maxComputeWorkGroupCount)),
		PushConstantBytes: uint32(core.maxPushConstantsSize),
		UniformRange:      uint32(core.maxUniformBufferRange),
		StorageRange:      uint32(core.maxStorageBufferRange),
		UniformAlignment:  uint64(core.minUniformBufferOffsetAlignment),
		StorageAlignment:  uint64(core.minStorageBufferOffsetAlignment),
		SampledImages:     uint32(core.maxPerStageDescriptorSampledImages),
		StorageImages:     uint32(core.maxPerStageDescriptorStorageImages),
		Samplers:          uint32(core.maxPerStageDescriptorSamplers),
		AllocationBytes:   uint64(v11.maxMemoryAllocationSize),
		ImportAlignment:   uint64(host.minImportedHostPointerAlignment),
	}
	if f.SubgroupSizeControl {
		d.Limits.MinSubgroupSize, d.Limits.MaxSubgroupSize = uint32(v13.minSubgroupSize), uint32(v13.maxSubgroupSize)
	}
	d.queryMeshLimits(p, v11.subgroupSupportedStages, v13.requiredSubgroupSizeStages)
}

// lacks names the first requirement that the device does not meet, or is empty.
func (d *physicalDevice) lacks(extensions []string) string {
	switch {
	case d.Version < Version12:
		return "Vulkan " + Version12.String()
	case d.family < 0:
		return "a queue for graphics and compute"
	case !d.Features.BufferDeviceAddress:
		return "bufferDeviceAddress"
	case !d.Features.Int64:
		return "shaderInt64"
	}
	for _, name := range extensions {
		if !d.offers(name) {
			return name
		}
	}
	return ""
}
