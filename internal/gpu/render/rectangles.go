package render

import (
	"math"
	"slices"
)

// The numbers of SPIR-V that the rectangle stage uses.
const (
	opEntryPoint, opExecutionMode, opCapability, opMemoryModel                       = 15, 16, 17, 14
	opTypeVoid, opTypeBool, opTypeInt, opTypeFloat, opTypeVector, opTypeArray        = 19, 20, 21, 22, 23, 28
	opTypePointer, opTypeFunction, opConstant, opFunction, opFunctionEnd, opVariable = 32, 33, 43, 54, 56, 59
	opLoad, opStore, opAccessChain, opDecorate, opVectorShuffle                      = 61, 62, 65, 71, 79
	opIAdd, opFAdd, opFSub, opFMul, opUMod, opDot, opSelect, opFOrdLessThan          = 128, 129, 131, 133, 137, 148, 169, 184
	opEmitVertex, opLabel, opReturn                                                  = 218, 248, 253

	classInput, classOutput               = 1, 3
	decorationBuiltIn, decorationLocation = 11, 30

	builtinPosition, builtinClipDistance, builtinCullDistance, builtinLayer, builtinViewport = 0, 3, 4, 9, 10
)

// varying is an output of a vertex module.
type varying struct {
	// decoration and number say what it is, and passedAs where the geometry stage finds it.
	decoration, number uint32
	passedAs           [2]uint32
	// length is that of an array of distances.
	length uint32
}

// varyingsOf lists a vertex module's outputs. A geometry stage cannot read a layer or viewport, so
// it moves those to free locations, in place.
func varyingsOf(vertex []uint32) (list []varying) {
	decorations := map[uint32][]uint32{}
	inner := map[uint32]uint32{} // a pointer's type, an array's length, or a constant's value
	var outputs [][]uint32
	for op, operands := range instructions(vertex) {
		switch {
		case op == opDecorate && (operands[1] == decorationBuiltIn || operands[1] == decorationLocation):
			decorations[operands[0]] = operands[1:]
		case op == opTypePointer || op == opTypeArray:
			inner[operands[0]] = operands[2]
		case op == opConstant:
			inner[operands[1]] = operands[2]
		case op == opVariable && operands[2] == classOutput:
			outputs = append(outputs, operands)
		}
	}
	used := map[uint32]bool{}
	for _, d := range decorations {
		used[d[1]] = used[d[1]] || d[0] == decorationLocation
	}
	for _, variable := range outputs {
		d := decorations[variable[1]]
		v := varying{decoration: d[0], number: d[1]}
		switch builtin := v.decoration == decorationBuiltIn; {
		case !builtin || v.number == builtinPosition:
		case v.number == builtinClipDistance || v.number == builtinCullDistance:
			v.length = inner[inner[inner[variable[0]]]]
		case v.number == builtinLayer || v.number == builtinViewport:
			for d[0], d[1] = decorationLocation, 0; used[d[1]]; {
				d[1]++
			}
			used[d[1]] = true
		default:
			continue
		}
		v.passedAs = [2]uint32(d)
		list = append(list, v)
	}
	return list
}

// assembler writes a small SPIR-V module.
type assembler struct {
	ids                        uint32
	decorations, globals, code []uint32
	declared                   map[[3]uint32]uint32
	variables                  []uint32
}

func emit(to *[]uint32, op uint32, operands ...uint32) {
	*to = append(append(*to, uint32(len(operands)+1)<<16|op), operands...)
}

// declare returns a type, or with opConstant a constant.
func (a *assembler) declare(op uint32, operands ...uint32) uint32 {
	key := [3]uint32{op}
	if copy(key[1:], operands); a.declared[key] == 0 {
		a.ids++
		a.declared[key] = a.ids
		at := 0
		if op == opConstant {
			at = 1
		}
		emit(&a.globals, op, slices.Insert(operands, at, a.ids)...)
	}
	return a.declared[key]
}

func (a *assembler) word(n uint32) uint32 {
	return a.declare(opConstant, a.declare(opTypeInt, 32, 0), n)
}

func (a *assembler) variable(class, typ uint32, decoration [2]uint32) uint32 {
	pointer := a.declare(opTypePointer, class, typ)
	a.ids++
	emit(&a.globals, opVariable, pointer, a.ids, class)
	emit(&a.decorations, opDecorate, a.ids, decoration[0], decoration[1])
	a.variables = append(a.variables, a.ids)
	return a.ids
}

func (a *assembler) op(op, typ uint32, operands ...uint32) uint32 {
	a.ids++
	emit(&a.code, op, append([]uint32{typ, a.ids}, operands...)...)
	return a.ids
}

func (a *assembler) element(class, typ, variable uint32, path ...uint32) uint32 {
	return a.op(opAccessChain, a.declare(opTypePointer, class, typ), append([]uint32{variable}, path...)...)
}

// channel is a value that goes from three corners to four: a varying, or one distance.
type channel struct {
	typ, in, out uint32
	path         []uint32
	flat         bool
}

func (a *assembler) read(c *channel, corner uint32) uint32 {
	return a.op(opLoad, c.typ, a.element(classInput, c.typ, c.in, append([]uint32{corner}, c.path...)...))
}

// rightAngle returns which of the three positions has the others at a right angle.
func (a *assembler) rightAngle(position *channel) (corner uint32) {
	float := a.declare(opTypeFloat, 32)
	vec2 := a.declare(opTypeVector, float, 2)
	var points [3]uint32
	for i := range points {
		p := a.read(position, a.word(uint32(i)))
		points[i] = a.op(opVectorShuffle, vec2, p, p, 0, 1)
	}
	corner, least := a.word(0), a.declare(opConstant, float, math.Float32bits(math.MaxFloat32))
	for i, p := range points {
		dot := a.op(opDot, float, a.op(opFSub, vec2, points[(i+1)%3], p), a.op(opFSub, vec2, points[(i+2)%3], p))
		square := a.op(opFMul, float, dot, dot)
		better := a.op(opFOrdLessThan, a.declare(opTypeBool), square, least)
		corner, least = a.op(opSelect, a.declare(opTypeInt, 32, 0), better, a.word(uint32(i)), corner), a.op(opSelect, float, better, square, least)
	}
	return corner
}

// rectangleStages returns a vertex module, and a geometry module that gives each three of its
// vertices the fourth corner of their rectangle. flat has a bit for each flat parameter.
func rectangleStages(vertex []uint32, flat uint32, provokingLast bool) (patched, geometry []uint32) {
	const capabilityShader, capabilityGeometry, capabilityClip, capabilityCull, capabilityViewports = 1, 2, 32, 33, 57
	patched = slices.Clone(vertex)
	a := &assembler{declared: map[[3]uint32]uint32{}}
	float, word, void := a.declare(opTypeFloat, 32), a.declare(opTypeInt, 32, 0), a.declare(opTypeVoid)
	capabilities := []uint32{capabilityShader, capabilityGeometry}
	var channels []channel
	var position channel
	for _, v := range varyingsOf(patched) {
		builtin := v.decoration == decorationBuiltIn
		c := channel{typ: a.declare(opTypeVector, float, 4), flat: !builtin && flat>>v.number&1 != 0}
		whole := c.typ
		if v.length != 0 {
			c.typ, whole = float, a.declare(opTypeArray, float, a.word(v.length))
		} else if builtin && v.number != builtinPosition {
			c.typ, whole, c.flat = word, word, true
		}
		c.in = a.variable(classInput, a.declare(opTypeArray, whole, a.word(3)), v.passedAs)
		c.out = a.variable(classOutput, whole, [2]uint32{v.decoration, v.number})
		if capability, ok := map[uint32]uint32{builtinClipDistance: capabilityClip, builtinCullDistance: capabilityCull, builtinViewport: capabilityViewports}[v.number]; ok && builtin {
			capabilities = append(capabilities, capability)
		}
		if builtin && v.number == builtinPosition {
			position = c
		}
		for i := range max(v.length, 1) {
			if v.length != 0 {
				c.path = []uint32{a.word(i)}
			}
			channels = append(channels, c)
		}
	}

	main := a.op(opFunction, void, 0, a.declare(opTypeFunction, void))
	a.ids++
	emit(&a.code, opLabel, a.ids)
	corners, provoking := [3]uint32{a.rightAngle(&position)}, a.word(0)
	for i := uint32(1); i < 3; i++ {
		corners[i] = a.op(opUMod, word, a.op(opIAdd, word, corners[0], a.word(i)), a.word(3))
	}
	if provokingLast {
		provoking = a.word(2)
	}
	for vertex := range 4 {
		for i := range channels {
			var value uint32
			c := &channels[i]
			switch {
			case c.flat:
				value = a.read(c, provoking)
			case vertex < 3:
				value = a.read(c, corners[vertex])
			default:
				value = a.op(opFAdd, c.typ, a.read(c, corners[2]), a.op(opFSub, c.typ, a.read(c, corners[1]), a.read(c, corners[0])))
			}
			emit(&a.code, opStore, a.element(classOutput, c.typ, c.out, c.path...), value)
		}
		emit(&a.code, opEmitVertex)
	}
	emit(&a.code, opReturn)
	emit(&a.code, opFunctionEnd)
	return patched, a.geometryModule(main, capabilities)
}

// geometryModule returns a module that takes a triangle and gives a strip of four vertices.
func (a *assembler) geometryModule(main uint32, capabilities []uint32) []uint32 {
	const (
		magic, version, logical, glsl450, modelGeometry = 0x07230203, 0x10300, 0, 1, 3
		invocations, triangles, vertices, triangleStrip = 0, 22, 26, 29 // execution modes
		name                                            = 'm' | 'a'<<8 | 'i'<<16 | 'n'<<24
	)
	words := []uint32{magic, version, 0, a.ids + 1, 0}
	for _, capability := range capabilities {
		emit(&words, opCapability, capability)
	}
	emit(&words, opMemoryModel, logical, glsl450)
	emit(&words, opEntryPoint, append([]uint32{modelGeometry, main, name, 0}, a.variables...)...)
	for _, mode := range [][]uint32{{invocations, 1}, {triangles}, {vertices, 4}, {triangleStrip}} {
		emit(&words, opExecutionMode, append([]uint32{main}, mode...)...)
	}
	return slices.Concat(words, a.decorations, a.globals, a.code)
}
