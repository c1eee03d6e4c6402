// Package plain draws as a small Vulkan program in C would. It shares no code with the renderer or
// with host/vulkan, so that tests and benchmarks can hold those against it.
package plain

// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "plain.h"
import "C"

import (
	"fmt"
	"time"
	"unsafe"
)

const (
	constantsBytes = 16 << 20
	// constantsRange is the most that a call's constants hold, and a multiple of any device's alignment.
	constantsRange = 512
)

var _ [unsafe.Sizeof(State{})]byte = [unsafe.Sizeof(C.State{})]byte{}

// Device is an open device. A process has one at a time, and its objects live until Close.
type Device struct {
	constants C.Buffer
	used      uint32

	images    map[*Image]image
	buffers   map[*Buffer]buffer
	views     map[viewKey]C.VkImageView
	samplers  map[Sampler]C.VkSampler
	modules   map[string]C.VkShaderModule
	layouts   map[C.Bindings]C.Layout
	sets      map[C.Bindings]C.VkDescriptorSet
	pipelines map[pipelineKey]C.VkPipeline
}

type pipelineKey struct {
	layout  C.Layout
	modules C.Modules
	state   State
	targets C.Targets
}

// Open opens the device that has exactly that name.
func Open(name string) (*Device, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	if problem := C.plain_open(text); problem != nil {
		return nil, fmt.Errorf("opening %q: %s", name, C.GoString(problem))
	}
	return &Device{constants: C.plain_buffer(constantsBytes, false)}, nil
}

// Close waits for the device and destroys it.
func (d *Device) Close() { C.plain_close() }

// Submit starts what has been recorded.
func (d *Device) Submit() { C.plain_submit() }

// Wait waits for what was submitted, and returns its time on the GPU.
func (d *Device) Wait() time.Duration { return time.Duration(C.plain_wait()) }

// Finish is Submit and Wait.
func (d *Device) Finish() time.Duration {
	d.Submit()
	return d.Wait()
}

func cached[K comparable, V any](cache *map[K]V, key K, create func() V) V {
	value, ok := (*cache)[key]
	if !ok {
		if value = create(); *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value
}

func (d *Device) module(spirv string) C.VkShaderModule {
	if spirv == "" {
		return nil
	}
	return cached(&d.modules, spirv, func() C.VkShaderModule {
		return C.plain_module(unsafe.Pointer(&[]byte(spirv)[0]), C.size_t(len(spirv)))
	})
}

// Pass is draws to the same targets, or dispatches, with no barrier between them.
type Pass struct {
	targets  C.Targets
	calls    []C.Call
	bindings []C.Bindings
}

// Record records the pass, with descriptor sets that were written ahead of time.
func (p *Pass) Record() { C.plain_pass(&p.targets, &p.calls[0], C.size_t(len(p.calls)), nil) }

// RecordWritingSets records the pass, and writes a new descriptor set for each call.
func (p *Pass) RecordWritingSets() {
	C.plain_pass(&p.targets, &p.calls[0], C.size_t(len(p.calls)), &p.bindings[0])
}

// add appends a call that has its resources and nothing else.
func (d *Device) add(p *Pass, r *Resources) *C.Call {
	set := C.Bindings{count: 1}
	set.list[0] = C.Binding{_type: C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC}
	set.list[0].buffer = C.VkDescriptorBufferInfo{buffer: d.constants.handle, _range: constantsRange}
	for number, binding := range r.Bindings {
		if binding != nil {
			set.list[set.count] = binding.describe(d)
			set.list[set.count].number = C.uint32_t(number)
			set.count++
		}
	}
	shape := set
	for i, binding := range set.list {
		shape.list[i] = C.Binding{number: binding.number, _type: binding._type}
	}
	call := C.Call{constants: C.uint32_t(d.used)}
	call.layout = cached(&d.layouts, shape, func() C.Layout { return C.plain_layout(&shape) })
	call.set = cached(&d.sets, set, func() C.VkDescriptorSet { return C.plain_set(call.layout, &set) })
	copy(unsafe.Slice((*byte)(d.constants.bytes), constantsBytes)[d.used:][:len(r.Constants):constantsRange], r.Constants)
	d.used += constantsRange
	p.calls, p.bindings = append(p.calls, call), append(p.bindings, set)
	return &p.calls[len(p.calls)-1]
}

func (d *Device) attach(t *C.Targets, v View) (C.VkFormat, C.VkImageView) {
	width, height, _ := v.Image.Extent(v.Level)
	t.width, t.height, t.layers, t.samples = C.uint32_t(width), C.uint32_t(height), C.uint32_t(v.Slices), C.uint32_t(v.Image.Samples)
	return C.VkFormat(v.Image.Format.Vulkan), d.view(v, aspects(v.Image.Format))
}

// Draws prepares a pass of draws.
func (d *Device) Draws(targets Targets, draws ...Draw) *Pass {
	p := new(Pass)
	t := &p.targets
	if v := targets.Depth; v.Image != nil {
		if t.depth_format, t.depth_view = d.attach(t, v); v.Image.Format.Stencil {
			t.stencil_format = t.depth_format
		}
	}
	for i, v := range targets.Colors {
		if v.Image != nil {
			t.formats[i], t.views[i] = d.attach(t, v)
			t.count = C.uint32_t(i + 1)
		}
	}
	formats := C.Targets{count: t.count, samples: t.samples, formats: t.formats, depth_format: t.depth_format, stencil_format: t.stencil_format}
	for _, draw := range draws {
		call := d.add(p, &draw.Resources)
		modules := C.Modules{d.module(draw.Vertex), d.module(draw.Control), d.module(draw.Evaluation), d.module(draw.Geometry), d.module(draw.Fragment)}
		key := pipelineKey{call.layout, modules, draw.State, formats}
		call.pipeline = cached(&d.pipelines, key, func() C.VkPipeline {
			return C.plain_graphics(key.layout, &modules, (*C.State)(unsafe.Pointer(&key.state)), &formats)
		})
		call.count, call.instances = C.uint32_t(draw.Count), C.uint32_t(draw.Instances)
		call.first, call.first_instance, call.base_vertex = C.uint32_t(draw.First), C.uint32_t(draw.FirstInstance), C.int32_t(draw.BaseVertex)
		if draw.Indices != nil {
			call.indices = d.buffer(draw.Indices).local.handle
		}
	}
	return p
}

// Dispatch prepares a pass of one dispatch.
func (d *Device) Dispatch(dispatch Dispatch) *Pass {
	p := new(Pass)
	call := d.add(p, &dispatch.Resources)
	key := pipelineKey{layout: call.layout, modules: C.Modules{vertex: d.module(dispatch.Program)}}
	call.pipeline = cached(&d.pipelines, key, func() C.VkPipeline { return C.plain_compute(key.layout, key.modules.vertex) })
	call.groups = *(*[3]C.uint32_t)(unsafe.Pointer(&dispatch.Groups))
	return p
}
