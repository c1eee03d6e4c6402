package spirv

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// shapes describes each view type: SPIR-V's operands, and how many numbers its size has.
var shapes = [...]struct {
	dim, arrayed, multisampled uint32
	sizes                      int
}{
	abi.Dim1D: {dim1D, 0, 0, 1}, abi.Dim2D: {dim2D, 0, 0, 2}, abi.Dim3D: {dim3D, 0, 0, 3}, abi.DimCube: {dimCube, 0, 0, 2},
	abi.Dim1DArray: {dim1D, 1, 0, 2}, abi.Dim2DArray: {dim2D, 1, 0, 3}, abi.Dim2DMS: {dim2D, 0, 1, 2},
	abi.Dim2DMSArray: {dim2D, 1, 1, 3}, abi.DimCubeArray: {dimCube, 1, 0, 3},
}

func (e *emitter) numberType(t abi.NumberType) id {
	switch t {
	case abi.Uint:
		return e.u32
	case abi.Sint:
		return e.typeOf(opTypeInt, 32, 1)
	}
	return e.f32
}

func (e *emitter) imageType(im abi.Image) id {
	shape, depth, usage, format := shapes[im.Dim], uint32(0), uint32(1), uint32(formatUnknown)
	if im.Compare {
		depth = 1
	}
	if im.Storage {
		usage = 2
	}
	switch {
	case im.Atomic:
		format = formatR32ui
	case im.Storage:
		e.require(capStorageImageWriteWithoutFormat)
	}
	switch {
	case shape.dim == dim1D && im.Storage:
		e.require(capImage1D)
	case shape.dim == dim1D:
		e.require(capSampled1D)
	case im.Dim == abi.DimCubeArray:
		e.require(capSampledCubeArray)
	case shape.multisampled != 0 && im.Storage:
		e.require(capStorageImageMultisample, capImageMSArray)
	}
	return e.typeOf(opTypeImage, e.numberType(im.Type), shape.dim, depth, shape.arrayed, shape.multisampled, usage, format)
}

// resource returns the variable of an image or sampler.
func (e *emitter) resource(binding uint32, t id) id {
	return e.once(variableKey{classUniformConstant, binding, 0}, func() id {
		return e.atBinding(e.global(classUniformConstant, t), binding)
	})
}

// imageCall is an Image instruction whose operands have been written.
type imageCall struct {
	ir.ImageOp
	view                                abi.Image
	typ, variable, texel                id
	coord, level, bias, compare, dx, dy id
	data                                [4]id
}

// image returns four dwords.
func (e *emitter) image(in *ir.Inst, k int) id {
	args := e.Args(in)
	c := imageCall{ImageOp: e.ImageOps[in.Imm]}
	c.view = e.Info.Images[c.Image]
	c.typ, c.texel = e.imageType(c.view), e.vector(e.numberType(c.view.Type), 4)
	if c.view.Elements == 0 {
		c.variable = e.resource(c.view.Binding, c.typ)
	} else {
		array := e.resource(c.view.Binding, e.array(c.typ, c.view.Elements))
		c.variable = e.perWave(&c, e.element(classUniformConstant, c.typ, array, e.bits(args[ir.ImageElement], k)))
	}
	t := e.u32
	if c.Kind == ir.ImageSample || c.Kind == ir.ImageGather || c.Kind == ir.ImageLOD {
		t = e.f32
	}
	operand := func(first, most int) id {
		var parts []id
		for _, v := range args[first:][:most] {
			if v != 0 {
				parts = append(parts, e.as(t, v, k))
			}
		}
		switch len(parts) {
		case 0:
			return 0
		case 1:
			return parts[0]
		}
		return e.op(opCompositeConstruct, e.vector(t, len(parts)), parts...)
	}
	c.coord, c.dx, c.dy = operand(ir.ImageCoord, 4), operand(ir.ImageDX, 3), operand(ir.ImageDY, 3)
	c.level, c.bias, c.compare = operand(ir.ImageLevel, 1), operand(ir.ImageBias, 1), operand(ir.ImageCompare, 1)
	for i := range c.data {
		c.data[i] = operand(ir.ImageData+i, 1)
	}
	if p := args[ir.ImagePredicate]; p != 0 && p != e.Truth(true) {
		return e.resultWhen(e.bits(p, k), e.vector(e.u32, 4), func() id { return e.imageResult(&c) })
	}
	return e.imageResult(&c)
}

// perWave marks what comes from an array, since waves may choose different elements.
func (e *emitter) perWave(c *imageCall, x id) id {
	if c.view.Elements != 0 {
		e.require(capShaderNonUniform, capSampledImageArrayNonUniform)
		e.extension("SPV_EXT_descriptor_indexing")
		e.decorate(x, decorationNonUniform)
	}
	return x
}

// dwords returns up to four scalars, padded with the last.
func (e *emitter) dwords(t id, parts ...id) id {
	for len(parts) < 4 {
		parts = append(parts, parts[len(parts)-1])
	}
	return e.recast(e.vector(e.u32, 4), e.vector(t, 4), e.op(opCompositeConstruct, e.vector(t, 4), parts...))
}

func (e *emitter) recast(to, from, x id) id {
	if to == from {
		return x
	}
	return e.op(opBitcast, to, x)
}

func (e *emitter) imageResult(c *imageCall) id {
	result, multisampled := e.vector(e.u32, 4), shapes[c.view.Dim].multisampled != 0
	if c.Kind == ir.ImageAtomic {
		if !multisampled {
			c.level = e.u(0)
		}
		pointer := e.op(opImageTexelPointer, e.pointer(classImage, e.u32), c.variable, c.coord, c.level)
		texel := cell{pointer: pointer, typ: e.u32, size: 4, scope: scopeDevice}
		return e.dwords(e.u32, e.atomic(texel, ir.Access{Size: 4, Atomic: c.Atomic}, c.data[0], c.data[1]))
	}
	image := e.perWave(c, e.load(c.typ, c.variable))
	switch c.Kind {
	case ir.ImageFetch:
		which := uint32(imageLod)
		if multisampled {
			which = imageSample
		}
		return e.recast(result, c.texel, e.op(opImageFetch, c.texel, image, c.coord, which, c.level))
	case ir.ImageStore:
		data := e.dwords(e.u32, c.data[:]...)
		operands := []id{image, c.coord, e.recast(c.texel, result, data)}
		if multisampled {
			operands = append(operands, imageSample, c.level)
		}
		e.code.add(opImageWrite, operands...)
		return data
	}
	samplerType := e.typeOf(opTypeSampler)
	sampler := e.load(samplerType, e.resource(e.Info.Samplers[c.Sampler].Binding, samplerType))
	return e.sample(c, e.perWave(c, e.op(opSampledImage, e.typeOf(opTypeSampledImage, c.typ), image, sampler)))
}

func (e *emitter) sample(c *imageCall, sampled id) id {
	if c.Kind == ir.ImageLOD {
		e.require(capImageQuery)
		lod := e.op(opImageQueryLod, e.vector(e.f32, 2), sampled, c.coord)
		return e.dwords(e.f32, e.op(opCompositeExtract, e.f32, lod, 0), e.op(opCompositeExtract, e.f32, lod, 1))
	}
	op, operands := opImageSampleImplicitLod, []id{0} // the mask, then what it announces
	switch {
	case c.Kind == ir.ImageGather:
		op = opImageGather
	case c.bias != 0:
		operands = []id{imageBias, c.bias}
	case c.level != 0:
		op, operands = opImageSampleExplicitLod, []id{imageLod, c.level}
	case c.dx != 0:
		op, operands = opImageSampleExplicitLod, []id{imageGrad, c.dx, c.dy}
	}
	if c.Offset != [3]int8{} {
		operands[0] |= imageConstOffset
		operands = append(operands, e.texelOffset(c))
	}
	if operands[0] == 0 {
		operands = nil
	}
	head := []id{sampled, c.coord}
	switch {
	case c.compare != 0 && op == opImageGather:
		op, head = opImageDrefGather, append(head, c.compare)
	case c.compare != 0:
		op += opImageSampleDrefImplicitLod - opImageSampleImplicitLod
		return e.dwords(e.f32, e.op(op, e.f32, append(append(head, c.compare), operands...)...))
	case op == opImageGather:
		head = append(head, e.u(uint32(c.Component)))
	}
	return e.recast(e.vector(e.u32, 4), c.texel, e.op(op, c.texel, append(head, operands...)...))
}

func (e *emitter) texelOffset(c *imageCall) id {
	shape, t := shapes[c.view.Dim], e.numberType(abi.Sint)
	parts := make([]id, shape.sizes-int(shape.arrayed))
	for i := range parts {
		parts[i] = e.constant(t, uint64(uint32(c.Offset[i])))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	vector, offset := e.vector(t, len(parts)), e.fresh()
	e.globals.add(opConstantComposite, append([]id{vector, offset}, parts...)...)
	return offset
}
