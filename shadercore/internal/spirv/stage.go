package spirv

import (
	"cmp"
	"errors"
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// Bits of DB_SHADER_CONTROL, from Mesa's register database.
const (
	depthBeforeShader = 1 << 12
	orderedPixels     = 1 << 16
	execOnHiZFail     = 1 << 9
	execOnNoop        = 1 << 10
)

// variableKey identifies a built-in, a location or a binding.
type variableKey struct{ class, number, variant uint32 }

const (
	atBuiltin = iota
	atLocation
	atVertices
)

type stage struct {
	declared   map[variableKey]id
	sampling   [32]ir.Sampling // that each parameter is declared with
	written    uint32          // a bit for each ir.OutputKind
	alive      id
	meshVertex id // the vertex of a mesh module whose outputs are being written
}

func (e *emitter) once(key variableKey, declare func() id) id {
	v, ok := e.declared[key]
	if !ok {
		v = declare()
		e.declared[key] = v
	}
	return v
}

func (e *emitter) executionModel() uint32 {
	switch {
	case e.Info.Mesh:
		return modelMesh
	case e.threads != 0:
		return modelCompute
	case e.State.Stage == abi.Pixel:
		return modelFragment
	}
	return modelVertex
}

func (e *emitter) beginStage() {
	e.declared = map[variableKey]id{}
	switch e.executionModel() {
	case modelCompute, modelMesh:
		e.mode(modeLocalSize, e.invocations(), 1, 1)
	case modelFragment:
		e.mode(modeOriginUpperLeft)
		if e.State.Pixel.ShaderControl&orderedPixels != 0 {
			e.require(capFragmentShaderPixelInterlock)
			e.extension("SPV_EXT_fragment_shader_interlock")
			e.mode(modePixelInterlockOrdered)
			e.code.add(opBeginInvocationInterlock)
			e.fence() // an interlock orders only variables that are declared coherent, which pointers cannot be
		}
	case modelVertex:
		e.defaultOutputs()
	}
}

// defaultOutputs sets the outputs that a vertex must have even if the program exports none.
func (e *emitter) defaultOutputs() {
	vec4 := e.vector(e.f32, 4)
	zero := e.null(vec4)
	e.store(e.builtinOutput(builtinPosition, vec4), zero)
	for location := range uint32(32) {
		if e.State.Vertex.Params>>location&1 != 0 {
			e.store(e.locationOutput(ir.Param, location), zero)
		}
	}
	if e.State.Vertex.PointSize {
		e.store(e.builtinOutput(builtinPointSize, e.f32), e.real(cmp.Or(e.State.Vertex.PointWidth, 1)))
	}
}

func (e *emitter) endStage() {
	switch {
	case e.Info.Mesh:
		e.writeMesh()
	case e.State.Stage == abi.Primitive:
		e.writeRows()
	case e.State.Stage == abi.Pixel:
		e.endPixel()
	}
}

func (e *emitter) endPixel() {
	control := e.State.Pixel.ShaderControl
	if control&orderedPixels != 0 {
		e.fence()
		e.code.add(opEndInvocationInterlock)
	}
	// The store that reports a fault must not cost the program its early depth test.
	changesCoverage := e.alive != 0 || e.written&(1<<ir.Depth|1<<ir.Stencil|1<<ir.OutSampleMask) != 0
	if control&depthBeforeShader != 0 || e.faultPC != 0 && !changesCoverage && e.earlyTestsAreHarmless() {
		e.mode(modeEarlyFragmentTests)
	}
	if e.written&(1<<ir.Depth) != 0 {
		e.mode(modeDepthReplacing)
	}
	if e.written&(1<<ir.Stencil) != 0 {
		e.mode(modeStencilRefReplacing)
	}
	if e.alive != 0 { // until here a discarded pixel goes on helping its neighbours
		merge := e.fresh()
		e.beginIf(e.test(opIEqual, e.load(e.u32, e.alive), e.u(0)), merge, merge)
		e.code.add(opKill)
		e.code.add(opLabel, merge)
	}
}

// earlyTestsAreHarmless reports whether the guest asks for an early depth test where it can have one.
func (e *emitter) earlyTestsAreHarmless() bool {
	const earlyThenLateZ, alphaToMaskDisable = 1, 1 << 11
	control := e.State.Pixel.ShaderControl
	return control>>4&3 == earlyThenLateZ && control&(execOnHiZFail|execOnNoop) == 0 && control&alphaToMaskDisable != 0
}

func (e *emitter) builtinVariable(class, which uint32, t id) id {
	return e.once(variableKey{class, which, atBuiltin}, func() id {
		v := e.global(class, t)
		e.decorate(v, decorationBuiltIn, which)
		if class == classInput && t == e.u32 && e.State.Stage == abi.Pixel {
			e.decorate(v, decorationFlat)
		}
		if which == builtinPosition {
			e.decorate(v, decorationInvariant)
		}
		return v
	})
}

// builtin reads a component of a built-in input that has n of type t.
func (e *emitter) builtin(which uint32, t id, n int, component uint32) id {
	v := e.builtinVariable(classInput, which, e.vector(t, n))
	if n > 1 {
		v = e.element(classInput, t, v, e.u(component))
	}
	return e.load(t, v)
}

func (e *emitter) input(kind ir.InputKind, component uint32, k int) id {
	switch kind {
	case ir.GroupID:
		return e.builtin(builtinWorkgroupID, e.u32, 3, component)
	case ir.WaveID:
		return e.waveID()
	case ir.ThreadLimit:
		return e.param(abi.ParamThreads + int(component))
	case ir.Launch:
		return e.param(abi.ParamLaunch + int(component))
	case ir.LaneID:
		return e.laneID(k)
	case ir.LaneExists:
		return e.test(opULessThan, e.localIndex(k), e.u(e.threads))
	case ir.LocalIndex:
		return e.localIndex(k)
	case ir.VertexID:
		return e.builtin(builtinVertexIndex, e.u32, 1, 0)
	case ir.InstanceID:
		return e.builtin(builtinInstanceIndex, e.u32, 1, 0)
	case ir.FragCoord:
		return e.op(opBitcast, e.u32, e.builtin(builtinFragCoord, e.f32, 4, component))
	case ir.PointCoord:
		return e.op(opBitcast, e.u32, e.builtin(builtinPointCoord, e.f32, 2, component))
	case ir.FrontFacing:
		return e.builtin(builtinFrontFacing, e.boolean, 1, 0)
	case ir.Covered:
		return e.op(opLogicalNot, e.boolean, e.builtin(builtinHelperInvocation, e.boolean, 1, 0))
	case ir.SampleID:
		e.require(capSampleRateShading)
		return e.builtin(builtinSampleID, e.u32, 1, 0)
	case ir.SampleMask:
		return e.load(e.u32, e.element(classInput, e.u32, e.builtinVariable(classInput, builtinSampleMask, e.array(e.u32, 1)), e.u(0)))
	case ir.Layer:
		e.require(capGeometry)
		return e.builtin(builtinLayer, e.u32, 1, 0)
	}
	e.needBarycentrics()
	which, sampling := uint32(builtinBaryCoord), ir.Sampling(component>>2)
	if sampling&ir.Linear != 0 {
		which = builtinBaryCoordNoPersp
	}
	weights := e.sampleAt(sampling, ir.AtCenter, e.vector(e.f32, 3), e.builtinVariable(classInput, which, e.vector(e.f32, 3)))
	return e.op(opBitcast, e.u32, e.op(opCompositeExtract, e.f32, weights, component&3+1))
}

func (e *emitter) needBarycentrics() {
	if !e.Target.Barycentrics {
		e.err = errors.New("the program reads barycentrics or raw vertex attributes, which needs fragmentShaderBarycentric")
	}
	e.require(capFragmentBarycentric)
	e.extension("SPV_KHR_fragment_shader_barycentric")
}

// sampleAt reads an input at a place in the pixel, given the place that it is declared with.
func (e *emitter) sampleAt(want, declared ir.Sampling, t, variable id) id {
	want, declared = want&^ir.Linear, declared&^ir.Linear
	if want == declared || want == ir.Flat || declared == ir.Flat {
		return e.load(t, variable)
	}
	e.require(capInterpolationFunction)
	switch want {
	case ir.AtCentroid:
		return e.ext(glslInterpolateAtCentroid, t, variable)
	case ir.AtSample:
		return e.ext(glslInterpolateAtSample, t, variable, e.input(ir.SampleID, 0, 0))
	}
	return e.ext(glslInterpolateAtOffset, t, variable, e.null(e.vector(e.f32, 2)))
}

func (e *emitter) interpolate(in *ir.Inst) id {
	location, sampling, vec4 := in.Imm>>2, ir.Sampling(in.Aux), e.vector(e.f32, 4)
	e.Info.Params |= 1 << location
	if sampling >= ir.PerVertex {
		v := e.once(variableKey{classInput, location, atVertices}, func() id {
			e.needBarycentrics()
			v := e.global(classInput, e.array(vec4, 3))
			e.decorate(v, decorationLocation, location)
			e.decorate(v, decorationPerVertex)
			return v
		})
		return e.load(e.f32, e.element(classInput, e.f32, v, e.u(uint32(sampling-ir.PerVertex)), e.u(in.Imm&3)))
	}
	v := e.once(variableKey{classInput, location, atLocation}, func() id {
		v := e.global(classInput, vec4)
		e.decorate(v, decorationLocation, location)
		if e.sampling[location] = sampling; sampling&ir.Linear != 0 {
			e.decorate(v, decorationNoPerspective)
		}
		switch sampling &^ ir.Linear {
		case ir.Flat:
			e.decorate(v, decorationFlat)
		case ir.AtCentroid:
			e.decorate(v, decorationCentroid)
		case ir.AtSample:
			e.require(capSampleRateShading)
			e.decorate(v, decorationSample)
		}
		return v
	})
	return e.op(opCompositeExtract, e.f32, e.sampleAt(sampling, e.sampling[location], vec4, v), in.Imm&3)
}

func (e *emitter) outputType(kind ir.OutputKind, location uint32) id {
	if kind != ir.Color {
		return e.f32
	}
	if e.State.Pixel.DualSource {
		location = 0
	}
	return e.numberType(e.State.Pixel.ColorTypes[location])
}

// wholeOutput returns a pointer to an output of type t. In a mesh module it is an element of an array.
func (e *emitter) wholeOutput(t id, variable func(t id) id) id {
	if e.meshVertex == 0 {
		return variable(t)
	}
	return e.element(classOutput, t, variable(e.array(t, e.meshVertices())), e.meshVertex)
}

func (e *emitter) builtinOutput(which uint32, t id) id {
	return e.wholeOutput(t, func(t id) id { return e.builtinVariable(classOutput, which, t) })
}

func (e *emitter) locationOutput(kind ir.OutputKind, location uint32) id {
	return e.wholeOutput(e.vector(e.outputType(kind, location), 4), func(t id) id { return e.locationVariable(kind, location, t) })
}

func (e *emitter) locationVariable(kind ir.OutputKind, location uint32, t id) id {
	return e.once(variableKey{classOutput, location, atLocation}, func() id {
		v := e.global(classOutput, t)
		switch {
		case kind == ir.Param:
			e.Info.Params |= 1 << location
		case location == 1 && e.State.Pixel.DualSource:
			location = 0
			e.decorate(v, decorationIndex, 1)
		default:
			e.Info.ColorTargets |= 1 << location
		}
		e.decorate(v, decorationLocation, location)
		return v
	})
}

// output returns a pointer to a scalar output, and its type.
func (e *emitter) output(kind ir.OutputKind, at uint32) (pointer, t id) {
	member := func(which uint32, t, whole id, index uint32) (id, id) {
		return e.element(classOutput, t, e.builtinOutput(which, whole), e.u(index)), t
	}
	control := e.State.Vertex.OutControl
	switch kind {
	case ir.Position:
		return member(builtinPosition, e.f32, e.vector(e.f32, 4), at)
	case ir.PointSize:
		return e.builtinOutput(builtinPointSize, e.f32), e.f32
	case ir.OutLayer, ir.Viewport:
		e.require(capShaderViewportIndexLayer)
		e.extension("SPV_EXT_shader_viewport_index_layer")
		return e.builtinVariable(classOutput, builtinLayer+uint32(kind-ir.OutLayer), e.u32), e.u32
	case ir.ClipDistance:
		e.require(capClipDistance)
		return member(builtinClipDistance, e.f32, e.array(e.f32, uint32(bits.OnesCount8(uint8(control)))), at)
	case ir.CullDistance:
		e.require(capCullDistance)
		return member(builtinCullDistance, e.f32, e.array(e.f32, uint32(bits.OnesCount8(uint8(control>>8&^control)))), at)
	case ir.Depth:
		return e.builtinVariable(classOutput, builtinFragDepth, e.f32), e.f32
	case ir.Stencil:
		e.require(capStencilExport)
		e.extension("SPV_EXT_shader_stencil_export")
		return e.builtinVariable(classOutput, builtinFragStencilRef, e.u32), e.u32
	case ir.OutSampleMask:
		return member(builtinSampleMask, e.u32, e.array(e.u32, 1), 0)
	case ir.Alive:
		if e.alive == 0 {
			e.alive = e.global(classPrivate, e.u32, e.u(0))
		}
		return e.alive, e.u32
	}
	t = e.outputType(kind, at>>2)
	return e.element(classOutput, t, e.locationOutput(kind, at>>2), e.u(at&3)), t
}

func (e *emitter) export(in *ir.Inst) {
	kind := ir.OutputKind(in.Imm)
	e.written |= 1 << kind
	pointer, t := e.output(kind, in.Aux)
	x := e.as(t, in.Args[0], 0)
	if k, ok := e.Constant(in.Args[1]); ok && k != 0 {
		e.store(pointer, x)
	} else {
		e.when(e.bits(in.Args[1], 0), func() { e.store(pointer, x) })
	}
}
