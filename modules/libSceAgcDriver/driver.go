// Package agcdriver provides libSceAgcDriver, to which titles submit the GPU's command buffers.
package agcdriver

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/capture"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/render"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

const library = "libSceAgcDriver"

type (
	thread = *framework.Thread
	status uint32
)

type options struct {
	SkipFailed      bool           `toml:"skip_failed" doc:"Skip and count a draw or dispatch that fails, instead of stopping."`
	ValidateShaders bool           `toml:"validate_shaders" doc:"Check every SPIR-V module with spirv-val."`
	ValidateVulkan  bool           `toml:"validate_vulkan" doc:"Run under Vulkan's validation layer."`
	ShaderCache     bool           `toml:"shader_cache" doc:"Keep compiled shaders and pipelines on disk."`
	CopyMemory      bool           `toml:"copy_memory" doc:"Copy guest memory to the device even where it could be imported."`
	MeshShaders     bool           `toml:"mesh_shaders" doc:"Run NGG programs as mesh shaders where they fit. Otherwise they are compute shaders."`
	TimeGPU         bool           `toml:"time_gpu" doc:"Measure how long the GPU works, and log it at the end."`
	MemoryBudgetMB  uint32         `toml:"memory_budget_mb" doc:"The most memory, in MiB, for imports and cached surfaces. 0 derives it from the device."`
	Capture         framework.Path `toml:"capture" doc:"A file in which to record the GPU's work, for caliban replay."`
	CaptureFrom     uint64         `toml:"capture_from" doc:"How many flips pass before the capture starts."`
}

var profileOptions = framework.RegisterOptions(library, func() options { return options{ShaderCache: true, MeshShaders: true} })

// maxLoggedSkips keeps a draw that fails every frame from filling the log.
const maxLoggedSkips = 20

type driver struct {
	host    framework.Host
	options options
	space   *memory.Space
	title   framework.Title
	clock   framework.Clock
	display framework.Display
	device  vulkan.Options

	reserved    framework.Addr
	captureFile *os.File
	flips       flips
	events      events
	rings       rings

	// The device opens in the background. The fields below it may be read once opened is closed.
	start     sync.Once
	opened    chan struct{}
	openErr   error
	renderer  *render.Renderer
	processor *cp.Processor
	recorder  *capture.Recorder
	skipped   int
}

func newDriver(h framework.Host) (*driver, error) {
	d := &driver{host: h, opened: make(chan struct{})}
	var errs [8]error
	d.options, errs[0] = profileOptions.Get(h)
	d.space, errs[1] = framework.Need[*memory.Space](h)
	d.title, errs[2] = framework.Need[framework.Title](h)
	d.clock, errs[3] = framework.Need[framework.Clock](h)
	d.display, errs[4] = framework.Need[framework.Display](h)
	d.device, errs[5] = framework.Need[vulkan.Options](h)
	d.flips.queue, errs[6] = framework.Need[framework.FlipQueue](h)
	d.events.queues, errs[7] = framework.Need[framework.EventQueues](h)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if d.options.Capture != "" {
		var err error
		if d.captureFile, err = os.Create(string(d.options.Capture)); err != nil {
			return nil, fmt.Errorf("capture: %w", err)
		}
	}
	d.mapOwnMemory()
	d.rings.factors, d.rings.factorBytes = d.mapFixed(factorRingStart, factorRingSize), factorRingSize
	return d, nil
}

func (d *driver) Start() {
	d.start.Do(func() {
		go func() {
			defer close(d.opened)
			d.openErr = d.open()
		}()
	})
}

func (d *driver) open() error {
	window, err := d.display.ClaimWindow()
	if err != nil {
		return err
	}
	config := render.Config{
		Memory: d.space, Vulkan: d.device, Window: window, Fail: d.host.Stop, Log: *d.host.Log(),
		NoMeshShaders:   !d.options.MeshShaders,
		Timed:           d.options.TimeGPU,
		ValidateShaders: d.options.ValidateShaders, CopyMemory: d.options.CopyMemory, Budget: uint64(d.options.MemoryBudgetMB) << 20,
	}
	if config.Vulkan.Validate = d.options.ValidateVulkan; d.options.ShaderCache {
		config.CacheDir = d.title.CacheDir
	}
	if d.renderer, err = render.New(config); err != nil {
		return err
	}
	processor := cp.Config{
		Backend: d.renderer, Labels: cp.SpaceLabels{Space: d.space}, Defaults: defaults.State(), Interrupt: d.interrupt, Fail: d.fail,
		Clock: func() uint64 { return uint64(d.clock.Uptime() / cp.ClockPeriod) },
	}
	if d.options.SkipFailed {
		processor.Skip = d.skip
	}
	if d.captureFile != nil {
		d.recorder = capture.NewRecorder(d.captureFile, d.options.CaptureFrom, d.space, d.renderer)
		processor.Backend, processor.Recorder = d.recorder, d.recorder
	}
	d.processor = cp.Start(processor)
	d.flips.queue.SetScanout(scanout{d})
	return nil
}

// ready waits for the device, and stops the title if there is none.
func (d *driver) ready(t thread) {
	d.Start()
	if <-d.opened; d.openErr != nil {
		t.Stop(fmt.Errorf("the title uses the GPU, but: %w", d.openErr))
	}
}

func (d *driver) fail(err error) {
	if packet, ok := errors.AsType[*cp.Error](err); ok && packet.Skippable() {
		err = fmt.Errorf("%w\nTo skip draws and dispatches that fail, put these lines in a profile:\n  [modules.%s.options]\n  skip_failed = true", err, library)
	}
	d.host.Stop(err)
}

func (d *driver) skip(e *cp.Error) {
	if d.skipped++; d.skipped <= maxLoggedSkips {
		d.host.Log().Warn().Str("packet", e.Packet).Err(e.Reason).Msg("skipped")
	}
}

var preparedStages = map[gpu.ShaderType]abi.Stage{gpu.ComputeShader: abi.Compute, gpu.PixelShader: abi.Pixel, gpu.GeometryShader: abi.Vertex}

func (d *driver) Prepare(s gpu.Shader) {
	stage, runnable := preparedStages[s.Type]
	if !runnable {
		return
	}
	d.Start()
	if <-d.opened; d.openErr == nil {
		d.renderer.Prepare(render.Program{Stage: stage, Shader: s.Shader, Context: s.Context, Wave32: s.Wave32})
	}
}

// Waiting implements framework.Waiter.
func (d *driver) Waiting() []string {
	select {
	case <-d.opened:
		if d.processor != nil {
			return d.processor.Waiting()
		}
	default:
	}
	return nil
}

func (d *driver) Close() error {
	d.start.Do(func() { close(d.opened) })
	if <-d.opened; d.processor == nil {
		return nil
	}
	d.display.Release()
	d.flips.queue.SetScanout(nil)
	d.processor.Close()
	if d.options.TimeGPU {
		d.host.Log().Info().Int64("busy_ns", d.renderer.Stats().Busy.Nanoseconds()).Msg("GPU time")
	}
	if d.skipped > 0 {
		d.host.Log().Warn().Int("count", d.skipped).Msg("draws and dispatches were skipped")
	}
	return errors.Join(d.closeCapture(), d.renderer.Close())
}

func (d *driver) closeCapture() error {
	if d.recorder == nil {
		return nil
	}
	if !d.recorder.Started() {
		d.host.Log().Warn().Uint64("capture_from", d.options.CaptureFrom).Msg("the capture is empty: the title submitted nothing from that flip on")
	}
	return d.recorder.Close()
}
