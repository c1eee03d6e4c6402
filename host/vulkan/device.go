package vulkan

// #include "loader.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Options say which device to open, and how.
type Options struct {
	// Name picks the best device whose name contains it, in any letter case.
	// Discrete GPUs come first, and CPUs last.
	Name string
	// Validate turns on Khronos' validation layer; see [Device.ValidationErrors].
	Validate bool
	// InstanceExtensions and DeviceExtensions are required, for instance by a window.
	InstanceExtensions, DeviceExtensions []string
}

// Device is an open device with one queue.
type Device struct {
	Properties

	instance   *instance
	physical   *physicalDevice
	handle     C.VkDevice
	extensions []string

	pipelineCache C.VkPipelineCache

	timed     bool
	busyTicks atomic.Uint64

	queueLock sync.Mutex
	queue     C.VkQueue
}

// Devices lists the devices, usable or not.
func Devices() ([]Properties, error) {
	in, err := newInstance(&Options{})
	if err != nil {
		return nil, err
	}
	defer in.destroy()
	devices, err := in.physicalDevices()
	list := make([]Properties, len(devices))
	for i, d := range devices {
		list[i] = d.Properties
	}
	return list, err
}

// Open opens a device. It needs Vulkan 1.2, buffer device addresses and 64-bit integers.
func Open(o Options) (*Device, error) {
	in, err := newInstance(&o)
	if err != nil {
		return nil, err
	}
	d := &Device{instance: in}
	if d.physical, err = in.choose(&o); err == nil {
		err = d.create(&o)
	}
	if err != nil {
		in.destroy()
		return nil, err
	}
	return d, nil
}

func (in *instance) choose(o *Options) (*physicalDevice, error) {
	devices, err := in.physicalDevices()
	if err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return nil, errors.New("there is no Vulkan device")
	}
	rank := map[DeviceType]int{DiscreteGPU: 3, IntegratedGPU: 2, VirtualGPU: 1}
	slices.SortStableFunc(devices, func(a, b *physicalDevice) int { return rank[b.Type] - rank[a.Type] })
	var refused []string
	for _, d := range devices {
		switch lacks := d.lacks(o.DeviceExtensions); {
		case !strings.Contains(strings.ToLower(d.Name), strings.ToLower(o.Name)):
			refused = append(refused, fmt.Sprintf("%q does not match %q", d.Name, o.Name))
		case lacks != "":
			refused = append(refused, fmt.Sprintf("%q lacks %s", d.Name, lacks))
		default:
			return d, nil
		}
	}
	return nil, fmt.Errorf("no suitable Vulkan device: %s", strings.Join(refused, "; "))
}

func (d *Device) create(o *Options) error {
	d.Properties, d.extensions = d.physical.Properties, slices.Clone(o.DeviceExtensions)
	for _, name := range usefulExtensions {
		if d.physical.offers(name) && !d.HasExtension(name) {
			d.extensions = append(d.extensions, name)
		}
	}
	var p pins
	defer p.Unpin()
	family := C.uint32_t(d.physical.family)
	info := C.VkDeviceCreateInfo{
		sType:                C.VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		pNext:                unsafe.Pointer(d.physical.queryFeatures(&p)),
		queueCreateInfoCount: 1,
		pQueueCreateInfos: pin(&p, &C.VkDeviceQueueCreateInfo{
			sType:            C.VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
			queueFamilyIndex: family,
			queueCount:       1,
			pQueuePriorities: pin(&p, new(C.float(1))),
		}),
		enabledExtensionCount:   C.uint32_t(len(d.extensions)),
		ppEnabledExtensionNames: pinStrings(&p, d.extensions),
	}
	if err := check("vkCreateDevice", C.vkCreateDevice(d.physical.handle, &info, nil, &d.handle)); err != nil {
		return err
	}
	C.vkGetDeviceQueue(d.handle, family, 0, &d.queue)
	return nil
}

// HasExtension reports whether a device extension is enabled.
func (d *Device) HasExtension(name string) bool { return slices.Contains(d.extensions, name) }

// WaitIdle waits for all submitted work.
func (d *Device) WaitIdle() error {
	d.queueLock.Lock()
	defer d.queueLock.Unlock()
	return check("vkDeviceWaitIdle", C.vkDeviceWaitIdle(d.handle))
}

// ValidationErrors returns, as one error, what the validation layer has reported since the last call.
func (d *Device) ValidationErrors() error { return d.instance.log.take() }

// Close waits for the device and destroys it. It returns any remaining validation errors,
// which include objects that were never destroyed.
func (d *Device) Close() error {
	err := d.WaitIdle()
	C.vkDestroyPipelineCache(d.handle, d.pipelineCache, nil)
	C.vkDestroyDevice(d.handle, nil)
	d.instance.destroy()
	return errors.Join(err, d.ValidationErrors())
}
