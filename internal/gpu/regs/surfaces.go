// Package regs names the GPU's registers and decodes them to plain state.
// Offsets and fields are those of AMD's gfx10 headers.
package regs

import "github.com/caliban-hle/caliban/internal/gpu"

// Surface is what colour and depth targets have in common.
type Surface struct {
	// Width and Height are those of level 0.
	Width, Height uint32
	// Levels counts the surface's mips, of which Level is drawn to.
	Levels, Level         uint32
	FirstSlice, LastSlice uint32
	// Samples counts the samples that are stored for each pixel.
	Samples uint32
	// SwizzleMode is the tiling, as in addrlib's AddrSwizzleMode.
	SwizzleMode uint32
}

// ColorTarget is one of the CB_COLORn register groups. It is comparable.
type ColorTarget struct {
	Surface
	// Address keeps the pipe and bank bits of CB_COLORn_BASE.
	Address gpu.Address
	// Slices is the depth of level 0, or the number of array layers.
	Slices uint32
	// ResourceType is 0 for 1D, 1 for 2D and 2 for 3D.
	ResourceType uint32
	// Format, NumberType and Swap are the fields of CB_COLORn_INFO.
	Format, NumberType, Swap uint32
	// CMask, FMask and DCC are the metadata, or 0 where it is turned off.
	CMask, FMask, DCC gpu.Address
	// Clear is CB_COLORn_CLEAR_WORD0 and 1.
	Clear [2]uint32
}

// DepthFormat is DB_Z_INFO.FORMAT.
type DepthFormat uint32

// The depth formats.
const (
	NoDepth      DepthFormat = 0
	Depth16      DepthFormat = 1
	Depth32Float DepthFormat = 3
)

// DepthTarget is the DB's surface registers. It is comparable.
type DepthTarget struct {
	Surface
	Format DepthFormat
	// Depth, Stencil and HTile are 0 where there is no such plane.
	Depth, Stencil, HTile gpu.Address
	StencilSwizzleMode    uint32
	// TileStencil is set if HTile describes the stencil too.
	TileStencil bool
	// DepthClear is DB_DEPTH_CLEAR, the bits of a float, and StencilClear is DB_STENCIL_CLEAR.
	DepthClear, StencilClear uint32
}
