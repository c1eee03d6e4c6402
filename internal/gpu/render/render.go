// Package render carries a title's draws, dispatches and flips out on Vulkan.
// docs/graphics.md follows a draw through it.
package render

import (
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/resource"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Config is what a Renderer works with. Only Memory is required.
type Config struct {
	Memory *memory.Space
	// Vulkan chooses the device, unless Device gives one that is open already and stays so.
	Vulkan vulkan.Options
	Device *vulkan.Device
	// Window is where Scan presents; nil is headless.
	Window framework.VulkanWindow
	// CacheDir is the title's cache folder, for shaders and pipelines. If it is empty, none are kept.
	CacheDir string
	// ValidateShaders runs spirv-val on every module.
	ValidateShaders bool
	// Timed has the device time its work, for Stats.
	Timed bool
	// CopyMemory copies guest memory even where the device could import it.
	CopyMemory bool
	// NoMeshShaders runs NGG programs as compute shaders even where the device has mesh shaders.
	NoMeshShaders bool
	// Budget bounds imports and cached surfaces, in bytes. 0 derives it from the device.
	Budget uint64
	// Fail is told, on any goroutine, of an error in presenting, which no call could return.
	Fail func(error)
	Log  zerolog.Logger
}

// A batch is submitted after so many draws and dispatches, so that the GPU works while the next is
// recorded. It is sooner if a fence waits.
const workPerBatch, workBeforeFence = 2048, 64

// Renderer is a gpu.Backend on Vulkan.
type Renderer struct {
	config  Config
	device  *vulkan.Device
	limits  vulkan.GraphicsLimits
	library *library
	// system is the shaders' system buffer. It is mapped.
	system *vulkan.Buffer
	faults faults
	// presenter is nil without a window.
	presenter *presenter

	// mu guards the rest, which the presenter and the resource cache reach from other goroutines.
	mu       sync.Mutex
	stream   *stream.Stream
	cache    *resource.Cache
	memory   guestMemory
	sets     descriptorSets
	programs map[abi.State]*program
	// lastPrograms has the one of them last used at each address.
	lastPrograms map[uint64]*program
	compute      computeState
	graphics     graphics
	// work counts the draws and dispatches of the batch workSerial.
	work       int
	workSerial stream.Serial
}

var _ gpu.Backend = (*Renderer)(nil)

// New opens the device.
func New(c Config) (*Renderer, error) {
	r := &Renderer{config: c, device: c.Device, programs: map[abi.State]*program{}, lastPrograms: map[uint64]*program{}}
	if err := r.open(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Renderer) open() (err error) {
	c := &r.config
	if r.device == nil {
		if c.Window != nil {
			c.Vulkan.InstanceExtensions, c.Vulkan.DeviceExtensions = c.Window.InstanceExtensions(), []string{vulkan.SwapchainExtension}
		}
		if r.device, err = vulkan.Open(c.Vulkan); err != nil {
			return err
		}
		c.Log.Info().Str("device", r.device.Name).Str("driver", r.device.Driver).Msg("opened the GPU")
	}
	r.limits, r.graphics.pipelines = r.device.GraphicsLimits(), map[pipelineKey]*vulkan.Pipeline{}
	if r.system, err = r.device.NewBuffer(abi.SystemBytes, vulkan.UploadMemory); err != nil {
		return err
	}
	clear(r.system.Bytes)
	if r.config.Timed {
		if err := r.device.StartTiming(); err != nil {
			return err
		}
	}
	if r.stream, err = stream.New(r.device); err != nil {
		return err
	}
	r.cache, err = resource.New(resource.Config{
		Device: r.device, Memory: c.Memory, Stream: r.stream, Lock: &r.mu, CopyMemory: c.CopyMemory, Budget: c.Budget, Log: c.Log,
		GDS: stream.Span{Buffer: r.system, Offset: abi.SystemGDS, Size: abi.GDSBytes},
	})
	if err != nil {
		return err
	}
	r.stream.BeforeFence = r.cache.Publish
	r.memory = guestMemory{space: c.Memory, cache: r.cache}
	r.sets.device, r.sets.stream = r.device, r.stream
	if r.library, err = newLibrary(r.device, c); err == nil && c.Window != nil {
		r.presenter, err = newPresenter(r)
	}
	return err
}

// Close finishes the work, saves the caches and frees the device. Call Display.Release first.
func (r *Renderer) Close() error {
	var errs []error
	if r.presenter != nil {
		r.presenter.close()
	}
	if r.stream != nil {
		// The resource cache may be waiting for the lock, so it is not held while the cache closes.
		r.mu.Lock()
		if r.cache != nil {
			r.cache.Detach()
		}
		errs = append(errs, r.stream.Close(), r.fault())
		r.mu.Unlock()
	}
	if r.cache != nil {
		r.cache.Close()
	}
	if r.library != nil {
		r.library.close()
	}
	r.sets.destroy()
	for _, buffer := range []*vulkan.Buffer{r.system, r.graphics.groups.output} {
		if buffer != nil {
			buffer.Destroy()
		}
	}
	if r.device != nil && r.config.Device == nil {
		errs = append(errs, r.device.Close())
	}
	return errors.Join(errs...)
}

// Barrier is gpu.Backend's.
func (r *Renderer) Barrier() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stream.Barrier()
}

// Read is gpu.Backend's.
func (r *Renderer) Read(from gpu.Address, into []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cache.Read(from, into)
}

// Sync returns once guest memory holds all that the work so far writes to a range.
func (r *Renderer) Sync(address gpu.Address, size uint64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cache.Sync(address, size)
}

// Write is gpu.Backend's.
func (r *Renderer) Write(to gpu.Address, data []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memory.transferred(to, uint32(len(data)))
	return r.cache.Write(to, data)
}

// Copy is gpu.Backend's.
func (r *Renderer) Copy(to, from gpu.Address, size uint32) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memory.transferred(to, size)
	return r.cache.Copy(to, from, size)
}

// Fill is gpu.Backend's.
func (r *Renderer) Fill(to gpu.Address, value, size uint32) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memory.transferred(to, size)
	return r.cache.Fill(to, value, size)
}

// Label is gpu.Backend's.
func (r *Renderer) Label(at gpu.Address) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cache.Label(at)
}

// Retire is gpu.Backend's.
func (r *Renderer) Retire(done func(error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stream.Fence(func(err error) {
		if err == nil {
			err = r.fault()
		}
		done(err)
	})
	if r.workSerial == r.stream.Serial() && r.work >= workBeforeFence {
		_ = r.stream.Submit() // done is told of a failure
	}
}

// Flush is gpu.Backend's.
func (r *Renderer) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cache.Flush()
}

// record runs a draw or dispatch under the lock. One that fails has recorded nothing, so it may run again.
func (r *Renderer) record(work func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.stream.Err(); err != nil {
		return err
	}
	return r.cache.Retry(work)
}

// recorded ends a draw or dispatch.
func (r *Renderer) recorded() error {
	r.cache.Done()
	if serial := r.stream.Serial(); serial != r.workSerial {
		r.work, r.workSerial = 0, serial
	}
	if r.work++; r.work < workPerBatch {
		return nil
	}
	return r.stream.Submit()
}

// Stats is what a renderer has done so far.
type Stats struct {
	Shaders   ShaderStats
	Resources resource.Stats
	// TableScans counts how often a table of call targets was new or had changed.
	TableScans uint64
	// MeshDraws counts the launches of NGG groups that were mesh shaders.
	MeshDraws uint64
	// Busy is the time that the device has worked, if Config.Timed is set.
	Busy time.Duration
}

// Stats returns the counts so far.
func (r *Renderer) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Stats{r.library.statistics(), r.cache.Stats, r.memory.versions, r.graphics.groups.meshDraws, r.device.Busy()}
}
