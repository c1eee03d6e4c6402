package render

import (
	"fmt"
	"math/bits"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// The hardware's two factors that set the destination's too.
const bothSourceAlpha, bothInverseSourceAlpha = 11, 12

// blendFactors is by the hardware's BlendOp, and blendOps by its CombFunc.
var (
	blendFactors = [...]vulkan.BlendFactor{
		vulkan.BlendZero, vulkan.BlendOne, vulkan.BlendSrcColor, vulkan.BlendOneMinusSrcColor, vulkan.BlendSrcAlpha, vulkan.BlendOneMinusSrcAlpha,
		vulkan.BlendDstAlpha, vulkan.BlendOneMinusDstAlpha, vulkan.BlendDstColor, vulkan.BlendOneMinusDstColor, vulkan.BlendSrcAlphaSaturate,
		bothSourceAlpha: vulkan.BlendSrcAlpha, bothInverseSourceAlpha: vulkan.BlendOneMinusSrcAlpha,
		vulkan.BlendConstantColor, vulkan.BlendOneMinusConstantColor,
		vulkan.BlendSrc1Color, vulkan.BlendOneMinusSrc1Color, vulkan.BlendSrc1Alpha, vulkan.BlendOneMinusSrc1Alpha,
		vulkan.BlendConstantAlpha, vulkan.BlendOneMinusConstantAlpha,
	}
	blendOps = [...]vulkan.BlendOp{vulkan.BlendAdd, vulkan.BlendSubtract, vulkan.BlendMin, vulkan.BlendMax, vulkan.BlendReverseSubtract}
)

func blendEquation(e regs.BlendEquation, opaque, alpha bool) (vulkan.BlendEquation, error) {
	if int(max(e.Source, e.Destination)) >= len(blendFactors) || int(e.Function) >= len(blendOps) {
		return vulkan.BlendEquation{}, fmt.Errorf("CB_BLEND_CONTROL: factors %d and %d with function %d are reserved", e.Source, e.Destination, e.Function)
	}
	if e.Source == bothSourceAlpha || e.Source == bothInverseSourceAlpha {
		e.Destination = bothSourceAlpha + bothInverseSourceAlpha - e.Source
	}
	factor := func(number uint8) vulkan.BlendFactor {
		switch f := blendFactors[number]; {
		case opaque && (f == vulkan.BlendDstAlpha || alpha && f == vulkan.BlendDstColor):
			return vulkan.BlendOne
		case opaque && (f == vulkan.BlendOneMinusDstAlpha || alpha && f == vulkan.BlendOneMinusDstColor || !alpha && f == vulkan.BlendSrcAlphaSaturate):
			return vulkan.BlendZero
		default:
			return f
		}
	}
	return vulkan.BlendEquation{Source: factor(e.Source), Destination: factor(e.Destination), Op: blendOps[e.Function]}, nil
}

func (s *drawState) deriveBlending(c *regs.Context) (err error) {
	s.fixed.ColorCount, s.dynamic.BlendConstants = uint8(s.outputs.Count), c.BlendConstants()
	for i := range s.outputs.Count {
		out, color := &s.outputs.List[i], &s.fixed.Colors[i]
		if color.WriteMask, color.Blend = out.Mask, out.Blend.Enabled; !color.Blend {
			continue
		}
		if color.Color, err = blendEquation(out.Blend.Color, out.Blend.OpaqueDestination, false); err != nil {
			return err
		}
		if color.Alpha, err = blendEquation(out.Blend.Alpha, out.Blend.OpaqueDestination, true); err != nil {
			return err
		}
	}
	const copySource = 0xcc
	switch op := c.RasterOp(); {
	case op == copySource || s.outputs.Count == 0:
	case op>>4 != op&15:
		return fmt.Errorf("CB_COLOR_CONTROL: ROP3 %#x uses a pattern, which is not implemented", op)
	default: // both are truth tables, in opposite orders
		s.fixed.UseLogicOp, s.fixed.LogicOp = true, bits.Reverse8(op)&15
	}
	return nil
}
