package vulkan_test

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
)

//go:embed testdata/scale.spv
var scaleModule []byte

// own destroys a new object when the test ends.
func own[T interface{ Destroy() }](object T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		succeed(t, err)
		t.Cleanup(object.Destroy)
		return object
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record runs commands and waits for them.
func record(t *testing.T, d *vulkan.Device, commands func(*vulkan.Commands)) {
	t.Helper()
	c := own(d.NewCommands())(t)
	succeed(t, c.Begin())
	commands(c)
	c.Barrier()
	succeed(t, d.Submit(c))
	succeed(t, c.Wait(vulkan.Forever))
}

// triple returns a function that binds a pipeline to multiply a buffer's words by 3.
func triple(t *testing.T, d *vulkan.Device, data *vulkan.Buffer) func(*vulkan.Commands) {
	t.Helper()
	spirv := make([]uint32, len(scaleModule)/4)
	_, err := binary.Decode(scaleModule, binary.LittleEndian, spirv)
	succeed(t, err)
	setLayout := own(d.NewSetLayout(vulkan.Binding{Type: vulkan.DynamicUniformBuffer, Stages: vulkan.ComputeStage}))(t)
	layout := own(d.NewPipelineLayout(8, setLayout))(t)
	pipeline := own(d.NewComputePipeline(layout, spirv, d.Limits.SubgroupSize))(t)
	pool := own(d.NewDescriptorPool(1, map[vulkan.DescriptorType]int{vulkan.DynamicUniformBuffer: 1}))(t)
	_, err = pool.Allocate(setLayout)
	succeed(t, err)
	pool.Reset()
	set, err := pool.Allocate(setLayout)
	succeed(t, err)
	params := own(d.NewBuffer(512, vulkan.UploadMemory))(t)
	binary.LittleEndian.PutUint32(params.Bytes[256:], 3)
	set.SetBuffer(0, vulkan.DynamicUniformBuffer, params, 0, 16)
	return func(c *vulkan.Commands) {
		c.BindPipeline(pipeline)
		c.BindSet(pipeline, 0, set, 256)
		c.PushConstants(pipeline, []uint32{uint32(data.Address), uint32(data.Address >> 32)})
	}
}

func expectGroups(t *testing.T, data []byte, want ...uint32) {
	t.Helper()
	for i := range 64 * len(want) {
		if got := binary.LittleEndian.Uint32(data[4*i:]); got != want[i/64] {
			t.Fatalf("word %d is %d, want %d", i, got, want[i/64])
		}
	}
}

func TestCompute(t *testing.T) {
	d := vulkantest.Open(t)
	data := own(d.NewBuffer(1024, vulkan.DeviceMemory))(t)
	host := own(d.NewBuffer(1024, vulkan.HostMemory))(t)
	bind := triple(t, d, data)
	record(t, d, func(c *vulkan.Commands) {
		c.FillBuffer(data, 0, 1024, 5)
		c.FillBuffer(host, 0, 12, 1)
		bind(c)
		c.Barrier()
		c.Dispatch([3]uint32{3, 1, 1})
		c.Barrier()
		c.DispatchIndirect(host, 0)
		c.Barrier()
		c.DispatchBase([3]uint32{3, 0, 0}, [3]uint32{1, 1, 1})
		c.Barrier()
		c.CopyBuffer(host, 0, data, 0, 1024)
	})
	expectGroups(t, host.Bytes, 45, 15, 15, 15)
}

func TestImportedMemoryIsShared(t *testing.T) {
	d := vulkantest.Open(t)
	memory, err := unix.Mmap(-1, 0, 1<<16, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, unix.Munmap(memory)) })
	if _, err := d.ImportBuffer(memory[1:]); err == nil {
		t.Error("unaligned memory was imported")
	} else if errors.Is(err, vulkan.ErrExtensionMissing) {
		t.Skip(err)
	}
	data := own(d.ImportBuffer(memory))(t)
	for i := range 128 {
		memory[4*i] = 7
	}
	bind := triple(t, d, data)
	record(t, d, func(c *vulkan.Commands) {
		bind(c)
		c.Dispatch([3]uint32{1, 1, 1})
	})
	expectGroups(t, memory, 21, 7)
}

func TestChoiceByName(t *testing.T) {
	name := vulkantest.Open(t).Name
	list, err := vulkan.Devices()
	if succeed(t, err); len(list) == 0 {
		t.Error("no device is listed")
	}
	d, err := vulkan.Open(vulkan.Options{Name: strings.ToUpper(name[1:])})
	if succeed(t, err); d.Name != name {
		t.Errorf("opened %q, want %q", d.Name, name)
	}
	succeed(t, d.Close())
	for _, o := range []vulkan.Options{{Name: "Voodoo"}, {DeviceExtensions: []string{"VK_EXT_Voodoo"}}} {
		if _, err := vulkan.Open(o); err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "Voodoo") {
			t.Errorf("%+v: the error should name the devices and what they lack: %v", o, err)
		}
	}
}

func TestValidationMessagesBecomeErrors(t *testing.T) {
	vulkantest.Open(t)
	d, err := vulkan.Open(vulkan.Options{Validate: true})
	if err != nil {
		t.Skip(err)
	}
	if _, err := d.NewBuffer(0, vulkan.HostMemory); err == nil {
		t.Error("an empty buffer was created")
	}
	_, err = d.NewSetLayout()
	succeed(t, err)
	if err := d.Close(); err == nil || !strings.Contains(err.Error(), "VkDescriptorSetLayout") {
		t.Errorf("the leaked layout was not reported: %v", err)
	}
}
