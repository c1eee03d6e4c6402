package vulkan

// #include "loader.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"
)

// MemoryKind says where an allocation should live.
type MemoryKind uint8

// The kinds of memory. All but DeviceMemory are mapped and coherent.
const (
	DeviceMemory MemoryKind = iota // fastest for the device
	UploadMemory                   // written by the CPU and read by the device; slow for the CPU to read
	HostMemory                     // cached, for the CPU to read
)

const mappable = C.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | C.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT

// memoryChoices gives the properties to ask for, best first.
var memoryChoices = [...][2]C.VkMemoryPropertyFlags{
	DeviceMemory: {C.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
	UploadMemory: {mappable | C.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable},
	HostMemory:   {mappable | C.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable},
}

// allocate takes memory of the first suitable type that has room. next is a pinned pNext chain.
func (d *Device) allocate(need C.VkMemoryRequirements, kind MemoryKind, next unsafe.Pointer) (C.VkDeviceMemory, error) {
	err := errors.New("the device has no suitable memory type")
	for _, want := range memoryChoices[kind] {
		for i, t := range d.physical.memory.memoryTypes[:d.physical.memory.memoryTypeCount] {
			if need.memoryTypeBits>>i&1 == 0 || t.propertyFlags&want != want {
				continue
			}
			info := C.VkMemoryAllocateInfo{
				sType:           C.VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
				pNext:           next,
				allocationSize:  need.size,
				memoryTypeIndex: C.uint32_t(i),
			}
			var memory C.VkDeviceMemory
			if err = check("vkAllocateMemory", C.vkAllocateMemory(d.handle, &info, nil, &memory)); err == nil {
				return memory, nil
			}
			need.memoryTypeBits &^= 1 << i
		}
	}
	return nil, err
}

// DeviceAddress is an address that shaders can use.
type DeviceAddress uint64

// Buffer is a buffer with memory of its own, fit for every use.
type Buffer struct {
	Size    uint64
	Address DeviceAddress
	// Bytes is the buffer's content, or nil in DeviceMemory.
	Bytes []byte

	device *Device
	handle C.VkBuffer
	memory C.VkDeviceMemory
}

const everyUsage = C.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | C.VK_BUFFER_USAGE_TRANSFER_DST_BIT |
	C.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | C.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
	C.VK_BUFFER_USAGE_INDEX_BUFFER_BIT | C.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
	C.VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | C.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT

const hostAllocation = C.VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

// NewBuffer creates a buffer. Its content is undefined.
func (d *Device) NewBuffer(size uint64, kind MemoryKind) (*Buffer, error) {
	b := &Buffer{Size: size, device: d}
	err := b.create(kind, nil)
	if err == nil && kind != DeviceMemory {
		var data unsafe.Pointer
		if err = check("vkMapMemory", C.vkMapMemory(d.handle, b.memory, 0, C.VK_WHOLE_SIZE, 0, &data)); err == nil {
			b.Bytes = unsafe.Slice((*byte)(data), size)
		}
	}
	return b.orDestroy(err)
}

// ImportBuffer creates a buffer that shares memory with the host. The memory must lie outside
// Go's heap, be aligned to Limits.ImportAlignment and stay mapped until the buffer is destroyed.
// A driver may refuse any range, so callers need another way.
func (d *Device) ImportBuffer(memory []byte) (*Buffer, error) {
	if !d.Features.HostImport {
		return nil, fmt.Errorf("importing host memory: %w", ErrExtensionMissing)
	}
	start, size := unsafe.Pointer(unsafe.SliceData(memory)), uint64(len(memory))
	if (uint64(uintptr(start))|size)%d.Limits.ImportAlignment != 0 {
		return nil, fmt.Errorf("cannot import %#x bytes at %p: not aligned to %#x", size, start, d.Limits.ImportAlignment)
	}
	b := &Buffer{Size: size, Bytes: memory, device: d}
	return b.orDestroy(b.create(HostMemory, start))
}

func (b *Buffer) orDestroy(err error) (*Buffer, error) {
	if err != nil {
		b.Destroy()
		return nil, err
	}
	return b, nil
}

func (b *Buffer) create(kind MemoryKind, imported unsafe.Pointer) error {
	d := b.device
	if b.Size == 0 || b.Size > d.Limits.AllocationBytes {
		return fmt.Errorf("a buffer cannot have %d bytes: the device allows 1 to %d", b.Size, d.Limits.AllocationBytes)
	}
	var p pins
	defer p.Unpin()
	info := C.VkBufferCreateInfo{sType: C.VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, size: C.VkDeviceSize(b.Size), usage: everyUsage}
	if imported != nil {
		chain(&p, &info.pNext, &C.VkExternalMemoryBufferCreateInfo{
			sType:       C.VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
			handleTypes: hostAllocation,
		})
	}
	if err := check("vkCreateBuffer", C.vkCreateBuffer(d.handle, &info, nil, &b.handle)); err != nil {
		return err
	}

	var need C.VkMemoryRequirements
	C.vkGetBufferMemoryRequirements(d.handle, b.handle, &need)
	var next unsafe.Pointer
	chain(&p, &next, &C.VkMemoryAllocateFlagsInfo{
		sType: C.VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
		flags: C.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
	})
	if imported != nil {
		host := C.VkMemoryHostPointerPropertiesEXT{sType: C.VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT}
		if err := check("vkGetMemoryHostPointerPropertiesEXT", C.vkGetMemoryHostPointerPropertiesEXT(d.handle, hostAllocation, imported, &host)); err != nil {
			return err
		}
		need.memoryTypeBits &= host.memoryTypeBits
		chain(&p, &next, &C.VkImportMemoryHostPointerInfoEXT{
			sType:        C.VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
			handleType:   hostAllocation,
			pHostPointer: imported,
		})
	}
	var err error
	if b.memory, err = d.allocate(need, kind, next); err != nil {
		return err
	}
	if err := check("vkBindBufferMemory", C.vkBindBufferMemory(d.handle, b.handle, b.memory, 0)); err != nil {
		return err
	}
	address := C.VkBufferDeviceAddressInfo{sType: C.VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, buffer: b.handle}
	b.Address = DeviceAddress(C.vkGetBufferDeviceAddress(d.handle, &address))
	return nil
}

// Destroy frees the buffer and its memory.
func (b *Buffer) Destroy() {
	C.vkDestroyBuffer(b.device.handle, b.handle, nil)
	C.vkFreeMemory(b.device.handle, b.memory, nil)
	*b = Buffer{device: b.device}
}

// LocalBytes returns the size of the device's largest heap of its own memory.
func (d *Device) LocalBytes() (size uint64) {
	for _, heap := range d.physical.memory.memoryHeaps[:d.physical.memory.memoryHeapCount] {
		if heap.flags&C.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT != 0 {
			size = max(size, uint64(heap.size))
		}
	}
	return size
}
