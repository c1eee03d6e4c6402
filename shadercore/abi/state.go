// Package abi is the contract between the shader compiler and a driver: the
// state that a program is compiled for, the host's features, and the resources
// that a compiled module expects to be bound.
package abi

// Stage is the hardware stage that a program runs in.
type Stage uint8

// The stages.
const (
	// Compute starts with user data at s0, then the group ids that RSRC2 enables.
	Compute Stage = iota
	// Vertex is an NGG passthrough program: user data at s8, the vertex id in
	// v5 and the instance id in v8. The ids are Vulkan's VertexIndex and
	// InstanceIndex, so draw with a first vertex and instance of 0 when the
	// program adds its own. One that needs its group gives ErrNeedsGroup.
	Vertex
	// Pixel starts with user data at s0, and the VGPRs of SPI_PS_INPUT_ADDR.
	Pixel
	// LegacyVertex is a hardware VS: user data at s0, the vertex id in v0 and
	// the instance id in v3.
	LegacyVertex
	// Primitive is any NGG program, run in groups as the hardware does; see Launch.
	// It becomes a mesh module, or a compute module and Shader.Feed.
	Primitive
	// Hull is a merged LS-HS program, likewise run in groups. It becomes a compute module.
	Hull
)

// State is everything but memory and user data that decides what a program
// compiles to. It is comparable, so it can be a cache key.
type State struct {
	Stage Stage
	// Address is the guest address of the first instruction.
	Address uint64
	// WaveSize is 32 or 64.
	WaveSize int
	// GFX1030 selects gfx1030's meaning for the opcodes that differ from gfx1013.
	GFX1030 bool
	// Rsrc1 and Rsrc2 are the stage's PGM_RSRC1 and PGM_RSRC2. They give the
	// float mode, the number of user SGPRs and the size of LDS, and for
	// Compute the system registers.
	Rsrc1, Rsrc2 uint32
	// ScratchBytes is the private memory of one lane. It becomes a private
	// array in the module, so the driver allocates and binds nothing for it.
	ScratchBytes uint32
	// DescriptorSet is the Vulkan set that holds all of the module's bindings.
	DescriptorSet uint32

	Compute ComputeState
	Vertex  VertexState
	Pixel   PixelState
	Group   GroupState
}

// UserSGPRs returns how many words of user data the stage receives.
func (s *State) UserSGPRs() int {
	n := s.Rsrc2 >> 1 & 31
	if s.Stage != Compute {
		n |= s.Rsrc2 >> 27 & 1 << 5 // USER_SGPR_MSB
	}
	return int(min(n, 32))
}

// ComputeState is the part of State for Compute. Dispatch the module with the
// guest's group counts (vkCmdDispatchBase works too): it chooses its own local size.
type ComputeState struct {
	// GroupSize is COMPUTE_NUM_THREAD_X, Y and Z.
	GroupSize [3]uint32
	// ThreadLimit turns off the lanes whose global id is not below
	// Bindings.Threads, for dispatches that count threads.
	ThreadLimit bool
}

// VertexState is the part of State for Vertex, LegacyVertex and Primitive.
// Parameter export N is the vec4 output at location N.
type VertexState struct {
	// OutControl is PA_CL_VS_OUT_CNTL, which says what the position exports
	// after the first hold: point size, layer, viewport, clip and cull distances.
	OutControl uint32
	// Params has a bit for each parameter to declare even if it is never
	// exported: pass the pixel shader's Info.Params.
	Params uint32
	// PointSize makes the module write a point size when the program has none:
	// PointWidth, or 1 if that is 0.
	PointSize  bool
	PointWidth float32
	// PositionScale multiplies the position's x and y, where it is not 0.
	PositionScale [2]float32
}

// NumberType is how a shader sees the texels of an image or colour target.
type NumberType uint8

// The number types. Normalised and scaled formats are Float.
const (
	Float NumberType = iota
	Uint
	Sint
)

// PixelState is the part of State for Pixel. Export MRTn is the output at location n.
type PixelState struct {
	// InputEna and InputAddr are SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR.
	InputEna, InputAddr uint32
	// BarycControl is SPI_BARYC_CNTL, which says how the front face is encoded.
	BarycControl uint32
	// InputControl is SPI_PS_INPUT_CNTL_0 to 31: for each attribute, the
	// parameter that feeds it or its default value, and whether it is flat.
	InputControl [32]uint32
	// SpriteControl is SPI_INTERP_CONTROL_0, which says what replaces the attributes that have
	// PT_SPRITE_TEX. Leave that bit clear unless points are drawn.
	SpriteControl uint32
	// ColorFormat is SPI_SHADER_COL_FORMAT. Exports to a target whose format is 0 are dropped.
	ColorFormat uint32
	// ColorTypes is the number type of each target's attachment.
	ColorTypes [8]NumberType
	// ShaderControl is DB_SHADER_CONTROL: depth, stencil and sample mask export,
	// early tests, and ordered pixel shading.
	ShaderControl uint32
	// PerSample is set if the program runs for each sample (PS_ITER_SAMPLES is not 0).
	PerSample bool
	// DualSource sends MRT1 to index 1 of location 0.
	DualSource bool
}

// Version is a SPIR-V version, as in a module's header.
type Version uint32

// The SPIR-V versions that the compiler can write.
const (
	SPIRV13 Version = 0x10300
	SPIRV14 Version = 0x10400
	SPIRV15 Version = 0x10500
	SPIRV16 Version = 0x10600
)

// Target describes the host device.
//
// Modules take for granted shaderInt64 and bufferDeviceAddress. They use these
// only if the program needs them, so enable each that the device has:
// shaderFloat64, shaderBufferInt64Atomics, shaderSharedInt64Atomics,
// shaderStorageImageWriteWithoutFormat, robustImageAccess,
// imageCubeArray, shaderClipDistance, shaderCullDistance, sampleRateShading,
// geometryShader, fragmentStoresAndAtomics, vertexPipelineStoresAndAtomics,
// fragmentShaderPixelInterlock, VK_EXT_shader_viewport_index_layer and
// VK_EXT_shader_stencil_export.
type Target struct {
	// Version is 1.3 if left zero.
	Version Version
	// SubgroupSize is a power of two from 4 to 64; 32 if left zero. Where the
	// device can vary it, require this size and full subgroups for a compute
	// pipeline whose Info.Subgroups is set.
	SubgroupSize int
	// SharedBytes is maxComputeSharedMemorySize; 64 KiB and more if left zero.
	SharedBytes uint32
	// PreserveSpecials is shaderSignedZeroInfNanPreserveFloat32 and Float64.
	PreserveSpecials bool
	// FlushDenormals32 and KeepDenormals32 are shaderDenormFlushToZeroFloat32
	// and shaderDenormPreserveFloat32, where 32-bit floats can be set on their own.
	FlushDenormals32, KeepDenormals32 bool
	// NarrowStores is storageBuffer8BitAccess and storageBuffer16BitAccess.
	// Without it a byte or short store takes two atomics.
	NarrowStores bool
	// WideAccesses moves the dwords of one access together when they are aligned.
	// That is faster on a GPU, and only more code on a CPU.
	WideAccesses bool
	// OrderWaves makes waves wait for their turn at ds_ordered_count; without it
	// they go in any order. A driver that sets it must, for a module with
	// Info.Ordered, set Bindings.Threads and zero SystemOrder before each dispatch.
	// On a device whose groups cannot wait for each other, such as lavapipe, it
	// must also dispatch them one at a time.
	OrderWaves bool
	// ImageArrays is shaderSampledImageArrayNonUniformIndexing, which large tables of images need.
	ImageArrays bool
	// Barycentrics is fragmentShaderBarycentric, which programs that read raw
	// vertex attributes or barycentrics need.
	Barycentrics bool
	// CPU is set for a driver that runs a group's subgroups in turn, such as lavapipe. It takes
	// any barrier for the whole group's, and drops the waves that pass more of them than another.
	CPU bool
	// Mesh is set if the device has mesh shaders, with subgroup operations at SubgroupSize. They need SPIR-V 1.4.
	Mesh MeshLimits
}
