package texels

import (
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// Clear is what the codes in a surface's metadata stand for.
type Clear struct {
	Kind tiling.Metadata
	// Value is the clear registers' texel, or the bits of their depth. A texture has no registers.
	Value        [4]uint32
	Stencil      uint8
	HasRegisters bool
	// ColorOnes and AlphaOne are the texels that DCC's own codes combine.
	ColorOnes, AlphaOne [4]uint32
	// TileStencil is set if HTILE describes the stencil too.
	TileStencil bool
}

// decideConstants is decide.comp's, and clearConstants clear.vert's.
type (
	decideConstants struct {
		registers, colorOnes, alphaOne           [4]uint32
		metadata, decision                       uint64
		kind, aspects, hasRegisters, tileStencil uint32
	}
	clearConstants struct {
		decision uint64
		aspect   vulkan.Aspect
	}
)

func word(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// ClearIf clears some levels of a slice of the planes, if the word of metadata at a device address says
// so, and then makes the word say otherwise. The device decides, so nothing waits for whatever wrote it.
func (m *Mover) ClearIf(metadata uint64, c *Clear, planes []*Plane, firstLevel, endLevel, slice uint32) error {
	pipeline, err := m.pipeline(program{compute: "decide.comp"})
	if err == nil {
		err = m.grow(&m.rows, 32, vulkan.DeviceMemory)
	}
	if err != nil {
		return err
	}
	constants := decideConstants{
		c.Value, c.ColorOnes, c.AlphaOne, metadata, uint64(m.rows.Address), uint32(c.Kind), 0, word(c.HasRegisters), word(c.TileStencil),
	}
	for _, p := range planes {
		constants.aspects |= uint32(p.Aspect)
	}
	commands := m.step()
	commands.BindPipeline(pipeline)
	push(commands, pipeline, &constants)
	commands.Dispatch([3]uint32{1, 1, 1})

	for _, p := range planes {
		for level := firstLevel; level < endLevel; level++ {
			if err := m.clear(p, level, slice, c.Stencil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Fill makes the image what its memory would give if that held the same word throughout. It reports
// false, and does nothing, where the elements would differ or a depth would be out of range.
func (m *Mover) Fill(p *Plane, value uint32) (bool, error) {
	const one = 0x3f800000
	bits := 8 * p.Layout.ElementBytes
	if bits < 32 && value>>bits != value&(1<<(32-bits)-1) || p.Aspect == vulkan.DepthAspect && (bits != 32 || value > one) ||
		p.Image.Usage&(vulkan.ColorUsage|vulkan.DepthUsage) == 0 || p.Image.Levels*p.Image.Slices != 1 {
		return false, nil
	}
	if bits < 32 {
		value &= 1<<bits - 1
	}
	if err := m.grow(&m.rows, 32, vulkan.DeviceMemory); err != nil {
		return false, err
	}
	const valueBytes = 16 // of a Decision
	commands := m.step()
	commands.FillBuffer(m.rows, 0, valueBytes, value)
	commands.FillBuffer(m.rows, valueBytes, 4, uint32(p.Aspect))
	return true, m.clear(p, 0, 0, uint8(value))
}

// clear carries out the Decision at the start of the rows.
func (m *Mover) clear(p *Plane, level, slice uint32, stencil uint8) error {
	shaders := program{vertex: "clear.vert"}
	if p.Aspect == vulkan.ColorAspect {
		shaders.fragment = "clear.frag"
	}
	return m.paint(p, level, slice, shaders, func(on *canvas) {
		push(on.Commands, on.pipeline, &clearConstants{uint64(m.rows.Address), p.Aspect})
		on.cover(stencil, 0xff)
	})
}
