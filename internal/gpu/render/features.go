package render

import (
	"fmt"
	"iter"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// TargetOf uses all that a device offers.
func TargetOf(d *vulkan.Device) abi.Target {
	target := abi.Target{
		Version:          abi.SPIRV15,
		SubgroupSize:     int(min(d.Limits.SubgroupSize, max(d.Limits.MinSubgroupSize, 64))),
		SharedBytes:      d.Limits.SharedBytes,
		PreserveSpecials: d.Features.PreserveSpecials,
		FlushDenormals32: d.Features.FlushDenormals32,
		KeepDenormals32:  d.Features.KeepDenormals32,
		NarrowStores:     d.Features.Storage8Bit && d.Features.Storage16Bit,
		Barycentrics:     d.Features.Barycentrics,
		CPU:              d.Type == vulkan.CPU,
		Mesh:             abi.MeshLimits(d.Limits.Mesh),
		OrderWaves:       true,
		ImageArrays:      d.Features.ImageArrays,
		WideAccesses:     d.Type != vulkan.CPU,
	}
	if d.Version >= vulkan.Version13 {
		target.Version = abi.SPIRV16
	}
	return target
}

// need is a feature that something may want of the device.
type need struct {
	name        string
	wanted, has bool
}

// require names the first feature that is wanted and missing.
func require(d *vulkan.Device, needs ...need) error {
	for _, n := range needs {
		if n.wanted && !n.has {
			return fmt.Errorf("it needs %s, which the device %q lacks", n.name, d.Name)
		}
	}
	return nil
}

// checkLimits refuses a module with more descriptors than a stage can have.
func checkLimits(d *vulkan.Device, info *abi.Info) error {
	var storage int
	for _, image := range info.Images {
		if image.Storage {
			storage++
		}
	}
	atLeast := func(name string, n int, limit uint32) need {
		return need{fmt.Sprintf("a %s of %d", name, n), true, n <= int(limit)}
	}
	return require(d,
		atLeast("maxPerStageDescriptorSampledImages", len(info.Images)-storage, d.Limits.SampledImages),
		atLeast("maxPerStageDescriptorStorageImages", storage, d.Limits.StorageImages),
		atLeast("maxPerStageDescriptorSamplers", len(info.Samplers), d.Limits.Samplers),
	)
}

// instructions yields each instruction of a SPIR-V module: its opcode and its operands.
func instructions(spirv []uint32) iter.Seq2[uint16, []uint32] {
	const headerWords = 5
	return func(yield func(uint16, []uint32) bool) {
		for rest := spirv[headerWords:]; len(rest) > 0 && yield(uint16(rest[0]), rest[1:rest[0]>>16]); {
			rest = rest[rest[0]>>16:]
		}
	}
}

// checkFeatures refuses a module that the device cannot run.
func checkFeatures(d *vulkan.Device, stages vulkan.Stages, spirv []uint32) error {
	declared := map[uint32]bool{}
	for op, operands := range instructions(spirv) {
		if op != opCapability {
			break
		}
		declared[operands[0]] = true
	}
	f, g := &d.Features, &d.Features.Graphics
	return require(d, // by SPIR-V capability
		need{"geometryShader", declared[2], g.GeometryShader},
		need{"shaderFloat64", declared[10], f.Float64},
		need{"shaderBufferInt64Atomics", declared[12], f.BufferInt64Atomics},
		need{"shaderClipDistance", declared[32], g.ClipDistance},
		need{"shaderCullDistance", declared[33], g.CullDistance},
		need{"sampleRateShading", declared[35] || declared[52], g.SampleShading},
		need{"VK_EXT_shader_stencil_export", declared[5013], g.StencilExport},
		need{"VK_EXT_shader_viewport_index_layer", declared[5254], g.VertexLayer},
		need{"fragmentShaderPixelInterlock", declared[5378], f.PixelInterlock},
		// Any access to memory may store a fault record.
		need{"vertexPipelineStoresAndAtomics", stages == vulkan.VertexStage || stages == vulkan.MeshStage, g.VertexStores},
		need{"fragmentStoresAndAtomics", stages == vulkan.FragmentStage, g.FragmentStores},
	)
}
