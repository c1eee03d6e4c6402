package render

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

func (s *drawState) deriveDepthStencil() error {
	d := &s.depth
	s.dynamic.Depth = vulkan.DepthState{
		Test: d.Test, Write: d.Write, Compare: vulkan.Comparison(d.Compare),
		Bounds: d.Bounds, MinBounds: saturate(d.MinBounds), MaxBounds: saturate(d.MaxBounds),
	}
	stencil := &s.dynamic.Stencil
	if *stencil = (vulkan.StencilState{Test: d.Stencil}); !d.Stencil {
		return nil
	}
	var front, back error
	stencil.Front, front = stencilFace(&d.Front)
	if stencil.Back, back = stencilFace(&d.Back); front != nil && !s.raster.CullFront {
		return front
	}
	if !s.raster.CullBack {
		return back
	}
	return nil
}

// saturate clamps to the range from 0 to 1. A NaN gives 0.
func saturate(x float32) float32 {
	if x > 0 {
		return min(x, 1)
	}
	return 0
}

// The hardware's StencilOp.
const (
	stencilKeep = iota
	stencilZero
	stencilOnes
	stencilReplaceTest
	stencilReplaceOperand
	stencilAddClamp
	stencilSubtractClamp
	stencilInvert
	stencilAddWrap
	stencilSubtractWrap
	stencilAnd
	stencilOr
	stencilXor
	stencilNand
	stencilNor
	stencilXnor
)

var (
	stencilSteps = [...]vulkan.StencilOp{
		stencilAddClamp: vulkan.StencilIncrementClamp, stencilSubtractClamp: vulkan.StencilDecrementClamp,
		stencilAddWrap: vulkan.StencilIncrementWrap, stencilSubtractWrap: vulkan.StencilDecrementWrap,
	}
	// stencilLogic is what a bitwise operation comes to when the operand's bits are all clear, or all set.
	stencilLogic = [...][2]uint8{
		stencilAnd: {stencilZero, stencilKeep}, stencilOr: {stencilKeep, stencilOnes}, stencilXor: {stencilKeep, stencilInvert},
		stencilNand: {stencilOnes, stencilInvert}, stencilNor: {stencilInvert, stencilZero}, stencilXnor: {stencilInvert, stencilKeep},
	}
)

// stencilFace fits the hardware's two values into Vulkan's one reference, which works while the
// bits that are compared agree with those that are written.
func stencilFace(f *regs.StencilFace) (vulkan.StencilFace, error) {
	face := vulkan.StencilFace{Compare: vulkan.Comparison(f.Compare), CompareMask: f.CompareMask, WriteMask: f.WriteMask, Reference: f.Test}
	taken, fits := f.CompareMask, true
	if face.Compare == vulkan.Always || face.Compare == vulkan.Never {
		taken = 0
	}
	convert := func(op uint8, happens bool) vulkan.StencilOp {
		if !happens || f.WriteMask == 0 {
			return vulkan.StencilKeep
		}
		if written := f.Operand & f.WriteMask; op >= stencilAnd {
			op, fits = stencilLogic[op][min(written, 1)], fits && (written == 0 || written == f.WriteMask)
		}
		switch op {
		case stencilKeep:
			return vulkan.StencilKeep
		case stencilZero:
			return vulkan.StencilZero
		case stencilInvert:
			return vulkan.StencilInvert
		case stencilOnes, stencilReplaceTest, stencilReplaceOperand:
			value := [...]uint8{stencilOnes: 0xff, stencilReplaceTest: f.Test, stencilReplaceOperand: f.Operand}[op]
			if value&f.WriteMask == 0 && op != stencilReplaceTest {
				return vulkan.StencilZero
			}
			fits = fits && (value^face.Reference)&taken&f.WriteMask == 0
			face.Reference, taken = face.Reference&^f.WriteMask|value&f.WriteMask, taken|f.WriteMask
			return vulkan.StencilReplace
		}
		if fits = fits && f.Operand <= 1; f.Operand == 0 {
			return vulkan.StencilKeep
		}
		return stencilSteps[op]
	}
	fail, pass, depthFail := convert(f.Fail, face.Compare != vulkan.Always), convert(f.Pass, face.Compare != vulkan.Never), convert(f.DepthFail, face.Compare != vulkan.Never)
	if face.Fail, face.Pass, face.DepthFail = fail, pass, depthFail; !fits {
		return face, fmt.Errorf("DB_STENCIL_CONTROL: operations %d, %d and %d with operand %#x and test value %#x are not implemented", f.Fail, f.Pass, f.DepthFail, f.Operand, f.Test)
	}
	return face, nil
}
