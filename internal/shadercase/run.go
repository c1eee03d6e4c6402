package shadercase

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/render"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Backend runs a case and returns the memory that it leaves. If the shader faults,
// it returns both the memory and an *abi.Fault.
type Backend interface {
	Run(c *Case) (abi.Regions, error)
}

// CPU is the back end that needs no Vulkan.
type CPU struct {
	// MaxSteps ends a run with an error after so many IR instructions; 0 is no limit.
	MaxSteps int64
}

// Run implements Backend.
func (b CPU) Run(c *Case) (abi.Regions, error) {
	memory := c.Memory()
	err := shadercore.Run(c.Request(memory), &shadercore.Dispatch{Groups: c.Groups, Memory: memory, MaxSteps: b.MaxSteps})
	if _, faulted := errors.AsType[*abi.Fault](err); err != nil && !faulted {
		return nil, err
	}
	return memory, err
}

// Vulkan is the back end that compiles to SPIR-V.
type Vulkan struct {
	Device *vulkan.Device
	Target abi.Target
}

// NewVulkan returns a back end that uses all that the device offers.
func NewVulkan(d *vulkan.Device) Vulkan {
	target := render.TargetOf(d)
	// Run neither orders waves nor binds images. Wide accesses are slow on lavapipe, but get their test there.
	target.OrderWaves, target.ImageArrays, target.WideAccesses = false, false, true
	return Vulkan{d, target}
}

// Run implements Backend.
func (b Vulkan) Run(c *Case) (abi.Regions, error) {
	for axis, limit := range b.Device.Limits.GroupCount {
		if c.Groups[axis] > limit {
			return nil, fmt.Errorf("group_count %v is over the device's limit, %v", c.Groups, b.Device.Limits.GroupCount)
		}
	}
	memory := c.Memory()
	request := c.Request(memory)
	shader, err := shadercore.Compile(request, b.Target)
	if err != nil {
		return nil, err
	}
	if len(shader.Images)+len(shader.Samplers) > 0 {
		return nil, errors.New("the program uses images, which a case cannot supply")
	}
	d := dispatch{device: b.Device, shader: shader, memory: memory}
	if !shader.Bind(request.UserData, memory, &d.bindings) {
		return nil, errors.New("the shader does not bind to the user data that it was compiled for")
	}
	if shader.Subgroups {
		d.subgroupSize = uint32(b.Target.SubgroupSize)
	}
	defer d.destroy()
	if err := d.run(c.Groups); err != nil {
		return nil, err
	}
	return memory, d.download()
}

// dispatch is one run on a device. A single buffer holds, each from a page boundary, the
// parameters, the system buffer, the page table and the spans of guest memory.
type dispatch struct {
	device       *vulkan.Device
	shader       *shadercore.Shader
	subgroupSize uint32
	bindings     abi.Bindings
	memory       abi.Regions

	local, staging    *vulkan.Buffer
	system, pageTable uint64   // offsets in the buffer
	spans             []uint64 // likewise
	pageTableWords    int
	owned             []interface{ Destroy() }
}

func (d *dispatch) destroy() {
	for _, object := range d.owned {
		object.Destroy()
	}
}

// layOut sets the offsets and returns the buffer's size.
func (d *dispatch) layOut() (size uint64) {
	take := func(bytes int) uint64 {
		at := size
		size += pageUp(uint64(bytes))
		return at
	}
	take(4 * d.shader.ParamWords)
	d.system = take(abi.SystemBytes)
	leaves := 0
	for _, span := range d.memory {
		d.spans = append(d.spans, take(len(span.Data)))
		const leafShift = abi.LeafBits + abi.PageBits
		leaves += int((span.Address+uint64(len(span.Data)))>>leafShift-span.Address>>leafShift) + 1
	}
	d.pageTableWords = abi.PageTableWords(leaves)
	d.pageTable = take(8 * d.pageTableWords)
	return size
}

func (d *dispatch) upload() (err error) {
	size := d.layOut()
	if d.local, err = d.device.NewBuffer(size, vulkan.DeviceMemory); err != nil {
		return err
	}
	d.owned = append(d.owned, d.local)
	if d.staging, err = d.device.NewBuffer(size, vulkan.HostMemory); err != nil {
		return err
	}
	d.owned = append(d.owned, d.staging)

	image, base := d.staging.Bytes, uint64(d.local.Address)
	clear(image)
	table := abi.NewPageTable(unsafe.Slice((*uint64)(unsafe.Pointer(&image[d.pageTable])), d.pageTableWords))
	d.bindings.SetSystem(base+d.system, base+d.pageTable, 0)
	for i := range d.bindings.Buffers {
		d.bindings.SetBuffer(i, base+d.system, 0)
	}
	for i, span := range d.memory {
		size := uint64(len(span.Data))
		copy(image[d.spans[i]:], span.Data)
		if err := table.Map(span.Address, size, base+d.spans[i]); err != nil {
			return err
		}
		for j, buffer := range d.bindings.Buffers {
			if at := buffer.Address - span.Address; at < size {
				if d.shader.Buffers[j].Window {
					buffer.Size = abi.PageSize // so that some accesses miss it
				}
				d.bindings.SetBuffer(j, base+d.spans[i]+at, uint32(min(uint64(buffer.Size), size-at)))
			}
		}
	}
	_, err = binary.Encode(image, binary.LittleEndian, d.bindings.Params)
	return err
}

func (d *dispatch) pipeline() (pipeline *vulkan.Pipeline, set vulkan.DescriptorSet, err error) {
	setLayout, err := d.device.NewSetLayout(vulkan.Binding{Number: abi.ParamsBinding, Type: vulkan.UniformBuffer, Stages: vulkan.ComputeStage})
	if err != nil {
		return nil, set, err
	}
	d.owned = append(d.owned, setLayout)
	layout, err := d.device.NewPipelineLayout(0, setLayout)
	if err != nil {
		return nil, set, err
	}
	d.owned = append(d.owned, layout)
	pool, err := d.device.NewDescriptorPool(1, map[vulkan.DescriptorType]int{vulkan.UniformBuffer: 1})
	if err != nil {
		return nil, set, err
	}
	d.owned = append(d.owned, pool)
	if set, err = pool.Allocate(setLayout); err != nil {
		return nil, set, err
	}
	set.SetBuffer(abi.ParamsBinding, vulkan.UniformBuffer, d.local, 0, uint64(4*d.shader.ParamWords))
	if pipeline, err = d.device.NewComputePipeline(layout, d.shader.SPIRV, d.subgroupSize); err == nil {
		d.owned = append(d.owned, pipeline)
	}
	return pipeline, set, err
}

func (d *dispatch) run(groups [3]uint32) error {
	if err := d.upload(); err != nil {
		return err
	}
	pipeline, set, err := d.pipeline()
	if err != nil {
		return err
	}
	commands, err := d.device.NewCommands()
	if err != nil {
		return err
	}
	d.owned = append(d.owned, commands)
	if err := commands.Begin(); err != nil {
		return err
	}
	commands.CopyBuffer(d.local, 0, d.staging, 0, d.local.Size)
	commands.Barrier()
	commands.BindPipeline(pipeline)
	commands.BindSet(pipeline, 0, set)
	commands.Dispatch(groups)
	commands.Barrier()
	commands.CopyBuffer(d.staging, 0, d.local, 0, d.pageTable)
	commands.Barrier()
	if err := d.device.Submit(commands); err != nil {
		return err
	}
	return commands.Wait(vulkan.Forever)
}

// download copies the results to d.memory, and returns the fault if there was one.
func (d *dispatch) download() error {
	for i, span := range d.memory {
		copy(span.Data, d.staging.Bytes[d.spans[i]:])
	}
	record := make([]uint32, abi.FaultWords)
	if _, err := binary.Decode(d.staging.Bytes[d.system+abi.SystemFault:], binary.LittleEndian, record); err != nil {
		return err
	}
	if fault := abi.ReadFault(record); fault != nil {
		return fault
	}
	return nil
}
