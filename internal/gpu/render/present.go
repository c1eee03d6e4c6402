package render

import (
	_ "embed"
	"errors"
	"fmt"
	"image"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/format"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

//go:generate glslangValidator -V -g0 --quiet shaders/present.vert -o shaders/present.vert.spv
//go:generate glslangValidator -V -g0 --quiet shaders/present.frag -o shaders/present.frag.spv
var (
	//go:embed shaders/present.vert.spv
	presentVertex []byte
	//go:embed shaders/present.frag.spv
	presentFragment []byte
)

var scanFormats = [...]format.Format{
	framework.SRGB8: format.RGBA8, framework.SRGB10: format.RGB10A2, framework.Linear10: format.RGB10A2,
	framework.PQ10: format.RGB10A2, framework.LinearHalf: format.RGBA16Float,
}

// bilinear is an S# that clamps to the edge.
var bilinear = [4]uint32{2 | 2<<3 | 2<<6, 0, 1<<20 | 1<<22, 0}

// idleInterval is how often the window is looked at while the title does not flip, and how long it may keep an image back.
const idleInterval = 250 * time.Millisecond

// presenter shows the latest flip on its own goroutine, so a slow or hidden window only drops frames.
type presenter struct {
	*Renderer
	swapchain *vulkan.Swapchain
	set       *setLayout
	layout    *vulkan.PipelineLayout
	pipeline  *vulkan.Pipeline
	// size is the window's when the swapchain was made.
	size image.Point

	latest     atomic.Pointer[framework.ScanBuffer]
	wake, quit chan struct{}
	finished   chan error
	running    sync.WaitGroup
}

func newPresenter(r *Renderer) (*presenter, error) {
	p := &presenter{Renderer: r, wake: make(chan struct{}, 1), quit: make(chan struct{}), finished: make(chan error, 1)}
	if err := p.open(); err != nil {
		p.close()
		return nil, fmt.Errorf("the window cannot show the GPU's picture: %w", err)
	}
	p.running.Go(p.run)
	return p, nil
}

func asWords(data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	copy(pm4.Bytes(words), data)
	return words
}

func (p *presenter) open() (err error) {
	if err := require(p.device, need{"Vulkan 1.3", true, p.device.Version >= vulkan.Version13}); err != nil {
		return err
	}
	if p.swapchain, err = p.device.NewSwapchain(p.config.Window.CreateSurface); err != nil {
		return err
	}
	p.set, err = p.library.setLayout([]vulkan.Binding{
		{Number: 0, Type: vulkan.SampledImage, Stages: vulkan.FragmentStage}, {Number: 1, Type: vulkan.SamplerDescriptor, Stages: vulkan.FragmentStage},
	})
	if err != nil {
		return err
	}
	const frameBytes = 16
	if p.layout, err = p.device.NewPipelineLayout(frameBytes, p.set.SetLayout); err != nil {
		return err
	}
	state := vulkan.GraphicsState{Topology: vulkan.TriangleList, ColorCount: 1, Samples: 1, SampleMask: 1}
	state.Colors[0] = vulkan.ColorState{Format: p.swapchain.Format, WriteMask: 0xf}
	p.pipeline, err = p.device.NewGraphicsPipeline(p.layout, vulkan.GraphicsModules{Vertex: asWords(presentVertex), Fragment: asWords(presentFragment)}, &state)
	return err
}

func (p *presenter) close() {
	close(p.quit)
	p.running.Wait()
	if p.swapchain != nil {
		p.swapchain.Destroy()
	}
	if p.pipeline != nil {
		p.pipeline.Destroy()
	}
	if p.layout != nil {
		p.layout.Destroy()
	}
}

// show takes nil for a blank screen.
func (p *presenter) show(buffer *framework.ScanBuffer) {
	p.latest.Store(buffer)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *presenter) run() {
	idle := time.NewTicker(idleInterval)
	defer idle.Stop()
	for {
		// A window that was resized or uncovered needs the picture again, even from a paused title.
		select {
		case <-p.quit:
			return
		case <-p.wake:
			idle.Reset(idleInterval)
		case <-idle.C:
		}
		err := p.present()
		if errors.Is(err, vulkan.ErrOutOfDate) {
			p.size = image.Point{}
			err = p.present()
		}
		if errors.Is(err, vulkan.ErrOutOfDate) {
			p.size = image.Point{}
		} else if err != nil && !errors.Is(err, vulkan.Timeout) {
			if p.config.Fail != nil {
				p.config.Fail(fmt.Errorf("presenting: %w", err))
			}
			return
		}
	}
}

func (p *presenter) present() error {
	size := p.config.Window.DrawableSize()
	if size.X == 0 || size.Y == 0 {
		return nil
	}
	if size != p.size || p.swapchain.Size == (image.Point{}) {
		if err := p.swapchain.Resize(size); err != nil || p.swapchain.Size == (image.Point{}) {
			return err // with no area, the window is minimised
		}
		p.size = size
	}
	if err := p.swapchain.Acquire(idleInterval); err != nil {
		return err
	}
	if err := p.compose(); err != nil {
		return err
	}
	if err := <-p.finished; err != nil {
		return err
	}
	return p.swapchain.Present()
}

// compose takes the latest flip under the lock, so that the title cannot have drawn over it yet.
func (p *presenter) compose() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.stream.Err(); err != nil {
		return err
	}
	buffer := p.latest.Load()
	if buffer != nil && p.memory.mapped(uint64(buffer.Address), buffer.Bytes) != buffer.Bytes {
		buffer = nil
	}
	var set vulkan.DescriptorSet
	if buffer != nil {
		if err := p.settle(func() (err error) { set, err = p.bindPicture(buffer); return err }); err != nil {
			return err
		}
	}
	p.stream.Barrier()
	commands := p.stream.Outside()
	if p.swapchain.BeginFrame(commands); buffer != nil {
		p.draw(commands, buffer, set)
	}
	p.swapchain.EndFrame(commands)
	p.cache.Done()
	p.stream.After(func(err error) { p.finished <- err })
	return p.stream.Submit()
}

func (p *presenter) bindPicture(b *framework.ScanBuffer) (set vulkan.DescriptorSet, err error) {
	view, err := p.cache.Picture(gpu.Address(b.Address), uint32(b.Width), uint32(b.Height), uint32(b.Pitch), b.Tiled, scanFormats[b.Encoding])
	if err != nil {
		return set, err
	}
	sampler, err := p.cache.Sampler(&bilinear, false, 0)
	if err != nil {
		return set, err
	}
	return p.sets.get(p.set, []vulkan.Descriptor{view.Descriptor(), sampler.Descriptor()})
}

// draw fits the picture in the window at its own aspect ratio.
func (p *presenter) draw(commands *vulkan.Commands, b *framework.ScanBuffer, set vulkan.DescriptorSet) {
	window := p.swapchain.Size
	size := image.Pt(min(window.X, max(window.Y*b.Width/b.Height, 1)), min(window.Y, max(window.X*b.Height/b.Width, 1)))
	corner := window.Sub(size).Div(2)
	state := vulkan.DynamicState{ViewportCount: 1, Raster: vulkan.RasterState{LineWidth: 1}}
	state.Viewports[0] = vulkan.Viewport{X: float32(corner.X), Y: float32(corner.Y), Width: float32(size.X), Height: float32(size.Y)}
	state.Scissors[0] = rectOf(image.Rectangle{corner, corner.Add(size)})
	frame := []uint32{math.Float32bits(float32(b.Width)), math.Float32bits(float32(b.Height)), uint32(b.Encoding), 0}
	if b.BlueFirst {
		frame[3] = 1
	}
	commands.BindPipeline(p.pipeline)
	commands.SetDynamicState(&state, nil)
	commands.BindSet(p.pipeline, 0, set)
	commands.PushConstants(p.pipeline, frame)
	commands.Draw(p.pipeline, &vulkan.Draw{Count: 3, Instances: 1})
}
