package agc

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
)

const (
	primitiveTypeRegister   = 0x242 // VGT_PRIMITIVE_TYPE
	outputPrimitiveRegister = 0x29b // VGT_GS_OUT_PRIM_TYPE
	inputControlRegister    = 0x191 // SPI_PS_INPUT_CNTL_0
	maxInterpolants         = 32

	// In VGT_SHADER_STAGES_EN.
	hullEnabled, geometryEnabled = 1 << 2, 1 << 5
)

type (
	primitiveContext = framework.Ptr[[2]gpu.Register] // the stages, and the output primitive
	primitiveConfig  = framework.Ptr[[3]gpu.Register] // GE_CNTL, the user VGPRs, and the input primitive
	interpolants     = framework.Ptr[[maxInterpolants]gpu.Register]
)

// outputPrimitive is what leaves the geometry stage when no shader changes it.
func outputPrimitive(input uint32) uint32 {
	const points, lines, triangles, rectangles, legacyRectangles = 0, 1, 2, 3, 4
	switch input {
	case 1:
		return points
	case 2, 3, 10, 11, 18: // lists and strips, with and without adjacency, and loops
		return lines
	case 7:
		return rectangles
	case 17:
		return legacyRectangles
	}
	return triangles
}

func (*agc) createPrimState(t thread, context primitiveContext, config primitiveConfig, hull, geometry shaderPtr, primitive uint32) status {
	if context == 0 && config == 0 {
		return ok
	}
	s := geometry.Get(t).Specials.Get(t)
	stages, output, userVGPRs := s.Stages, gpu.Register{Offset: outputPrimitiveRegister, Value: outputPrimitive(primitive)}, s.UserVGPRs
	if hull != 0 {
		h := hull.Get(t).Specials.Get(t)
		stages.Value, output, userVGPRs = stages.Value|h.Stages.Value, h.OutputPrimitive, h.UserVGPRs
	}
	if stages.Value&geometryEnabled != 0 {
		output = s.OutputPrimitive
	}
	if context != 0 {
		context.Set(t, [...]gpu.Register{stages, output})
	}
	if config != 0 {
		config.Set(t, [...]gpu.Register{s.GeometryControl, userVGPRs, {Offset: primitiveTypeRegister, Value: primitive}})
	}
	return ok
}

func (*agc) updatePrimState(t thread, context primitiveContext, config primitiveConfig, primitive uint32) status {
	if context != 0 && context.Get(t)[0].Value&(hullEnabled|geometryEnabled) == 0 {
		setBits(&writable(t, context, 1)[0][1].Value, 7, outputPrimitive(primitive))
	}
	if config != 0 {
		setBits(&writable(t, config, 1)[0][2].Value, 0x1f, primitive)
	}
	return ok
}

// semantic describes one of a shader's inputs or outputs.
type semantic uint32

func (s semantic) id() uint8         { return uint8(s) }
func (s semantic) parameter() uint32 { return uint32(s) >> 8 & 0x1f }
func (s semantic) halves() uint32    { return uint32(s) >> 20 & 3 } // which 16-bit halves it has, if any
func (s semantic) flat() uint32      { return uint32(s) >> 22 & 1 }
func (s semantic) custom() uint32    { return uint32(s) >> 24 & 1 }
func (s semantic) defaults() (low, high uint32) {
	return uint32(s) >> 28 & 3, uint32(s) >> 30
}

// inputControl is the SPI_PS_INPUT_CNTL that feeds a pixel shader's input from the outputs before it.
// The later form of the call treats an input that is only a high half as the low one.
func inputControl(input semantic, outputs []semantic, later bool) uint32 {
	const useDefault, halfPrecision, useHighDefault = 1 << 5, 1 << 19, 1 << 20
	var control, fed uint32
	i := slices.IndexFunc(outputs, func(s semantic) bool { return s.id() == input.id() })
	if i >= 0 {
		control, fed = outputs[i].parameter()|(input.flat()|input.custom())<<10, outputs[i].halves()&input.halves()
	}
	lowDefault, highDefault := input.defaults()
	if input.halves() == 0 {
		if i < 0 || input.custom() != 0 {
			control |= useDefault
		}
		return control | lowDefault<<8
	}
	if later && input.halves() == 2 {
		lowDefault, fed = highDefault, fed>>1|2
	}
	return control | ^fed&1*useDefault | ^fed>>1&1*useHighDefault | halfPrecision | lowDefault<<8 | highDefault<<21 | input.halves()<<24
}

func interpolantMapping(later bool) func(*agc, thread, interpolants, shaderPtr, shaderPtr) status {
	return func(_ *agc, t thread, out interpolants, geometry, pixel shaderPtr) status {
		var inputs, outputs []semantic
		if pixel != 0 {
			s := pixel.Get(t)
			inputs = readable(t, s.Inputs, uint64(s.InputCount))
		}
		if geometry != 0 {
			s := geometry.Get(t)
			outputs = readable(t, s.Outputs, uint64(s.OutputCount))
		}
		var controls [maxInterpolants]gpu.Register
		for i := range controls {
			if controls[i] = (gpu.Register{Offset: inputControlRegister + uint32(i), Value: uint32(i)}); i < len(inputs) {
				controls[i].Value = inputControl(inputs[i], outputs, later)
			}
		}
		out.Set(t, controls)
		return ok
	}
}

// linkShaders writes the interpolants and then the primitive's two context registers, in the order recorded on a console.
func (a *agc) linkShaders(t thread, context interpolants, config primitiveConfig, hull, geometry, pixel shaderPtr, primitive uint32) status {
	interpolantMapping(false)(a, t, context, geometry, pixel)
	return a.createPrimState(t, primitiveContext(context.Index(1)), config, hull, geometry, primitive)
}
