// Package resource keeps guest memory on the device, as buffers and images, and keeps the two in step.
package resource

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Config is what a Cache works with.
type Config struct {
	Device *vulkan.Device
	Memory *memory.Space
	Stream *stream.Stream
	// GDS is the global data share, which transfers reach at gpu.GDS. Its buffer is mapped.
	GDS stream.Span
	// CopyMemory copies guest memory even where the device could import it.
	CopyMemory bool
	// Budget bounds imports and cached surfaces, in bytes. 0 derives it from the device.
	Budget uint64
	Log    zerolog.Logger
}

// Cache is guest memory as the device sees it. One goroutine at a time may use it.
//
// Buffer, PageTable, Image, Sampler, Color, Depth and Reuse bind something for the next draw or
// dispatch: they bring it up to date, and note that the stream's current batch uses it. They may
// record, submit and wait. If the stream's serial has changed by the time a draw has bound
// everything, the draw binds it all again. They allocate nothing when nothing has changed.
type Cache struct{ Config }

var errUnfinished = errors.New("GPU resources are not implemented")

// New returns an empty cache.
func New(c Config) (*Cache, error) { return &Cache{c}, nil }

// Close frees everything. The stream's work has finished.
func (c *Cache) Close() {}

// Buffer binds a range as abi.Bindings.SetBuffer wants it, or as indices. The span ends where the
// mapping does; for an unmapped address it is the zero Span, which is no error.
func (c *Cache) Buffer(address gpu.Address, size uint32, written bool) (stream.Span, error) {
	return stream.Span{}, errUnfinished
}

// PageTable binds all the memory that a raw pointer may reach, and returns the address of its abi.PageTable.
func (c *Cache) PageTable(written bool) (uint64, error) { return 0, errUnfinished }

// Image binds a T# as a sampled or storage image. A descriptor that is garbage gives a blank view
// of the type that use needs.
func (c *Cache) Image(descriptor *[8]uint32, use *abi.Image) (*vulkan.ImageView, error) {
	return nil, errUnfinished
}

// Sampler binds an S#. borderColors is the table of TA_BC_BASE_ADDR.
func (c *Cache) Sampler(descriptor *[4]uint32, compare bool, borderColors gpu.Address) (*vulkan.Sampler, error) {
	return nil, errUnfinished
}

// Target is an attachment: one level and a range of slices. The same one always has the same View.
type Target struct {
	View                           *vulkan.ImageView
	Format                         vulkan.Format
	Width, Height, Layers, Samples uint32
	// HasDepth and HasStencil say which aspects Format has.
	HasDepth, HasStencil bool
}

// Color binds a colour target, which the draw writes.
func (c *Cache) Color(t *regs.ColorTarget) (*Target, error) { return nil, errUnfinished }

// Depth binds a depth and stencil target.
func (c *Cache) Depth(t *regs.DepthTarget, written bool) (*Target, error) {
	return nil, errUnfinished
}

// Reuse binds a target again, cheaply, for a draw whose registers have not changed. If it reports
// false, the draw calls Color or Depth instead.
func (c *Cache) Reuse(t *Target, written bool) bool { return false }

// Read is gpu.Backend's. Shaders read their constants and descriptors through it, several times a draw.
func (c *Cache) Read(from gpu.Address, into []byte) error { return errUnfinished }

// Write is gpu.Backend's.
func (c *Cache) Write(to gpu.Address, data []byte) error { return errUnfinished }

// Copy is gpu.Backend's.
func (c *Cache) Copy(to, from gpu.Address, size uint32) error { return errUnfinished }

// Fill is gpu.Backend's.
func (c *Cache) Fill(to gpu.Address, value, size uint32) error { return errUnfinished }

// Sync returns once guest memory holds all that the work so far writes to a range.
func (c *Cache) Sync(address gpu.Address, size uint64) error { return errUnfinished }

// Publish is called last in a batch that a fence waits for. It records what brings the results so
// far to guest memory, and leaves the CPU's part to Stream.After. It must not submit.
func (c *Cache) Publish() error { return nil }
