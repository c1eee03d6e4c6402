// Package texels moves texels between images and the layouts of guest memory, on the device. It also moves
// pages between guest memory and its copies.
package texels

import (
	"embed"
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

//go:generate sh shaders/compile.sh
//go:embed shaders/*.spv
var shaders embed.FS

func module(name string) []uint32 {
	code, err := shaders.ReadFile("shaders/" + name + ".spv")
	if err != nil {
		return nil // a stage that the pipeline does without
	}
	words := make([]uint32, len(code)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	return words
}

// Mover records its work in a stream, with barriers on both sides. It does not submit.
type Mover struct {
	device    *vulkan.Device
	stream    *stream.Stream
	set       *vulkan.SetLayout
	layout    *vulkan.PipelineLayout
	pipelines map[program]*vulkan.Pipeline
	// tiled and rows are scratch memory for the two sides of tile.comp.
	tiled, rows *vulkan.Buffer
	// host is rows for Go, which the batch hostUsed uses.
	host     *vulkan.Buffer
	hostUsed stream.Serial
}

// program names a pipeline.
type program struct {
	compute, vertex, fragment string
	constants                 [4]uint32
	state                     vulkan.GraphicsState
}

// New returns a mover, which compiles its pipelines when it needs them.
func New(device *vulkan.Device, s *stream.Stream) (*Mover, error) {
	const pushBytes = 128
	m := &Mover{device: device, stream: s, pipelines: map[program]*vulkan.Pipeline{}}
	var err error
	if m.set, err = device.NewSetLayout(vulkan.Binding{Type: vulkan.SampledImage, Stages: vulkan.ComputeStage}); err != nil {
		return nil, err
	}
	if m.layout, err = device.NewPipelineLayout(pushBytes, m.set); err != nil {
		m.set.Destroy()
		return nil, err
	}
	return m, nil
}

// Destroy frees everything. The stream's work has finished.
func (m *Mover) Destroy() {
	for _, p := range m.pipelines {
		p.Destroy()
	}
	for _, b := range []*vulkan.Buffer{m.tiled, m.rows, m.host} {
		if b != nil {
			b.Destroy()
		}
	}
	m.layout.Destroy()
	m.set.Destroy()
}

func (m *Mover) pipeline(p program) (pipeline *vulkan.Pipeline, err error) {
	switch pipeline = m.pipelines[p]; {
	case pipeline != nil:
		return pipeline, nil
	case !m.device.Features.Storage8Bit || !m.device.Features.Storage16Bit:
		err = errors.New("surfaces and copied memory need storageBuffer8BitAccess and storageBuffer16BitAccess, which the device lacks")
	case p.compute != "":
		pipeline, err = m.device.NewComputePipeline(m.layout, module(p.compute), 0, p.constants[:]...)
	default:
		pipeline, err = m.device.NewGraphicsPipeline(m.layout, vulkan.GraphicsModules{Vertex: module(p.vertex), Fragment: module(p.fragment)}, &p.state)
	}
	if err == nil {
		m.pipelines[p] = pipeline
	}
	return pipeline, err
}

// Tiled returns scratch memory to gather a part of a surface in. Only the next call of Tiled changes it.
func (m *Mover) Tiled(size uint64) (*vulkan.Buffer, error) {
	err := m.grow(&m.tiled, size, vulkan.DeviceMemory)
	return m.tiled, err
}

func (m *Mover) grow(scratch **vulkan.Buffer, size uint64, kind vulkan.MemoryKind) error {
	const step = 64 << 10
	if *scratch != nil && (*scratch).Size >= size {
		return nil
	}
	buffer, err := m.device.NewBuffer((size/step+1)*step, kind)
	if err != nil {
		return err
	}
	if *scratch != nil {
		m.stream.Discard(*scratch)
	}
	*scratch = buffer
	return nil
}

// step returns commands that run after all the work so far. What follows waits for them in turn.
func (m *Mover) step() *vulkan.Commands {
	m.stream.Barrier()
	commands := m.stream.Outside()
	m.stream.Barrier()
	return commands
}

// push sets push constants from a struct of 32-bit and 64-bit words.
func push[T any](commands *vulkan.Commands, pipeline *vulkan.Pipeline, constants *T) {
	commands.PushConstants(pipeline, unsafe.Slice((*uint32)(unsafe.Pointer(constants)), unsafe.Sizeof(*constants)/4))
}

// groups returns the dispatch that has so many invocations.
func groups(width, height, depth uint32) [3]uint32 {
	return [3]uint32{(width + 15) / 16, (height + 3) / 4, depth}
}

// Image is an image with the views that have been asked of it.
type Image struct {
	*vulkan.Image
	views map[vulkan.ViewInfo]*vulkan.ImageView
}

// NewImage returns an image that is ready for use, with undefined content.
func (m *Mover) NewImage(info vulkan.ImageInfo) (*Image, error) {
	image, err := m.device.NewImage(info)
	if err != nil {
		return nil, err
	}
	m.step().Prepare(image)
	return &Image{image, map[vulkan.ViewInfo]*vulkan.ImageView{}}, nil
}

// View returns the same view whenever it is given the same info.
func (i *Image) View(info vulkan.ViewInfo) (view *vulkan.ImageView, err error) {
	if view = i.views[info]; view == nil {
		if view, err = i.NewView(info); err == nil {
			i.views[info] = view
		}
	}
	return view, err
}

// Destroy frees the image and its views.
func (i *Image) Destroy() {
	for _, view := range i.views {
		view.Destroy()
	}
	i.Image.Destroy()
}
