package resource

import (
	"errors"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

var errUnfinished = errors.New("GPU surfaces are not implemented")

type surfaces struct{}

func (c *Cache) openSurfaces() error                   { return nil }
func (c *Cache) closeSurfaces()                        {}
func (c *Cache) publishSurfaces() error                { return nil }
func (c *Cache) dropRemappedSurfaces() error           { return nil }
func (c *Cache) surfaceVictims(list []victim) []victim { return list }
func (c *Cache) expose(extent, bool) error             { return nil }
func (c *Cache) outdatePlainSurfaces()                 {}
func (c *Cache) noteFill(extent, uint32)               {}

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
