package spirv

import (
	"cmp"
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// Lane i of a Primitive program's group exports vertex i and primitive i. The module holds the
// exports in variables until the program has ended. A mesh module then writes them to its
// outputs, and a compute module to memory, from where a vertex module feeds them to the rasteriser.

// export is a scalar that a program exports.
type export struct {
	kind ir.OutputKind
	at   uint32
}

type primitives struct {
	held      map[export]id // the first of a variable for each of the invocation's lanes
	perVertex []export
}

// What a compute module writes for each group: a VkDrawIndirectCommand, and then rows with a word
// for each lane. The first row has the primitives, and each of the others a vertex output.
const commandWords = 4

func (e *emitter) rowWord(row int) uint32 { return commandWords + uint32(row)*e.threads }

// planOutputs finds the exports, and chooses between a mesh and a compute module.
func (e *emitter) planOutputs() {
	found := map[export]bool{}
	for _, b := range e.Layout.Order {
		for v := e.Blocks[b].First; v != 0; v = e.At(v).Next {
			if in := e.At(v); in.Op == ir.Export && ir.OutputKind(in.Imm) <= ir.Param {
				found[export{ir.OutputKind(in.Imm), in.Aux}] = true
			}
		}
	}
	e.held = map[export]id{}
	e.perVertex = slices.SortedFunc(maps.Keys(found), func(x, y export) int { return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.at, y.at)) })
	if e.Info.Mesh = e.fitsMesh(); e.Info.Mesh {
		e.Target.SharedBytes = e.Target.Mesh.SharedBytes
	} else {
		e.Info.OutputBytes = 4 * e.rowWord(1+len(e.perVertex))
	}
}

func (e *emitter) fitsMesh() bool {
	const builtinLocations = 4 // the position, the point size, and two of distances
	const granularity = 32     // the most that a device rounds the count of vertices up to
	locations, params := uint32(builtinLocations), e.State.Vertex.Params
	for _, x := range e.perVertex {
		switch x.kind {
		case ir.OutLayer, ir.Viewport: // a mesh shader gives them for a primitive, not for a vertex
			return false
		case ir.Param:
			params |= 1 << (x.at >> 2)
		}
	}
	for ; params != 0; params >>= 1 {
		locations++
	}
	limits := &e.Target.Mesh
	return !e.State.Group.NoMesh && e.version >= abi.SPIRV14 && e.invocations() <= limits.Invocations &&
		e.meshVertices() <= limits.Vertices && e.threads <= limits.Primitives && e.SharedBytes <= limits.SharedBytes &&
		4*locations <= limits.Components && 16*locations*(e.threads+granularity) <= limits.OutputBytes
}

// holder returns the variable that holds an export for one of the invocation's lanes.
func (e *emitter) holder(x export, k int) id {
	first, ok := e.held[x]
	if !ok {
		initial := e.u(0)
		if x.kind == ir.Connectivity {
			initial = e.u(ir.NullPrimitive)
		}
		first = e.variables(e.u32, e.lanes, initial)
		e.held[x] = first
	}
	return first + id(k)
}

func (e *emitter) exported(x export, k int) id { return e.load(e.u32, e.holder(x, k)) }

// hold does an export for all the invocation's lanes.
func (e *emitter) hold(in *ir.Inst) {
	for k := range e.lanes {
		to := e.holder(export{ir.OutputKind(in.Imm), in.Aux}, k)
		e.store(to, e.choose(e.u32, e.bits(in.Args[1], k), e.bits(in.Args[0], k), e.load(e.u32, to)))
	}
}

// allocated returns how many vertices (0) or primitives (1) the wave has asked for.
func (e *emitter) allocated(which uint32) id {
	return e.ext(glslUMin, e.u32, e.exported(export{ir.Allocation, which}, 0), e.u(e.threads))
}

// corner returns the lane that holds a vertex of an exported primitive.
func (e *emitter) corner(primitive, which id) id {
	lane := e.op(opShiftRightLogical, e.u32, primitive, e.word(opIMul, which, ir.CornerBits))
	return e.ext(glslUMin, e.u32, e.word(opBitwiseAnd, lane, 1<<(ir.CornerBits-1)-1), e.u(e.threads-1))
}

func (e *emitter) isNull(primitive id) id { return e.test(opSLessThan, primitive, e.u(0)) }

// hideVertex puts a null primitive's vertex behind the eye, and far to one side.
func (e *emitter) hideVertex() {
	for i, x := range [...]float32{1e9, 1e9, 0, -1} {
		pointer, _ := e.output(ir.Position, uint32(i))
		e.store(pointer, e.real(x))
	}
}

// meshVertices counts a hidden one for null primitives: lavapipe cannot compile CullPrimitiveEXT.
func (e *emitter) meshVertices() uint32 { return e.threads + 1 }

// writeMesh ends a mesh module.
func (e *emitter) writeMesh() {
	corners := e.State.Group.Corners
	e.require(capMeshShading)
	e.extension("SPV_EXT_mesh_shader")
	e.mode([...]uint32{modeOutputPoints, modeOutputLines, modeOutputTriangles}[corners-1])
	e.mode(modeOutputVertices, e.meshVertices())
	e.mode(modeOutputPrimitives, e.threads)

	// Only the first wave knows the counts, and one that has ended early could not wait for them.
	vertices, count := e.u(e.threads), e.u(e.threads)
	if e.waves == 1 && !e.LaneLocal && e.subgroup <= e.size {
		vertices, count = e.allocated(0), e.allocated(1)
	}
	e.code.add(opSetMeshOutputs, e.word(opIAdd, vertices, 1), count)
	e.when(e.test(opIEqual, e.localIndex(0), e.u(0)), func() {
		e.meshVertex = vertices
		e.writeVertex(func(int) id { return e.u(0) })
		e.hideVertex()
	})
	indexType := e.vector(e.u32, int(corners))
	indices := e.builtinVariable(classOutput, builtinPrimitivePointIndices+corners-1, e.array(indexType, e.threads))
	e.eachExporter(func(lane id, rows []id) {
		e.when(e.test(opULessThan, lane, vertices), func() {
			e.meshVertex = lane
			e.writeVertex(func(i int) id { return rows[1+i] })
		})
		e.when(e.test(opULessThan, lane, count), func() {
			primitive := rows[0]
			lanes := make([]id, corners)
			for i := range lanes {
				lanes[i] = e.choose(e.u32, e.isNull(primitive), vertices, e.corner(primitive, e.u(uint32(i))))
			}
			if corners > 1 {
				lanes[0] = e.op(opCompositeConstruct, indexType, lanes...)
			}
			e.store(e.element(classOutput, indexType, indices, lane), lanes[0])
		})
	})
}

// eachExporter writes body for each of the invocation's lanes. The rows are its primitive, and then its vertex's outputs.
func (e *emitter) eachExporter(body func(lane id, rows []id)) {
	exports := append([]export{{kind: ir.Connectivity}}, e.perVertex...)
	e.eachLane(e.wordTypes(1+len(exports)), func(k int) []id {
		operands := []id{e.localIndex(k)}
		for _, x := range exports {
			operands = append(operands, e.exported(x, k))
		}
		return operands
	}, func(operands []id) id {
		body(operands[0], operands[1:1+len(exports)])
		return 0
	}, 0, nil)
}

// writeVertex sets a vertex's outputs to the bits that each export has.
func (e *emitter) writeVertex(bits func(row int) id) {
	e.defaultOutputs()
	for row, x := range e.perVertex {
		pointer, t := e.output(x.kind, x.at)
		if value := bits(row); t == e.u32 {
			e.store(pointer, value)
		} else {
			e.store(pointer, e.op(opBitcast, t, value))
		}
	}
}

// groupOutput returns a function that gives pointers to the words that a group writes.
func (e *emitter) groupOutput(group id) func(word uint32, lane id) id {
	start := e.offset(e.paramAddress(abi.ParamLaunch+abi.LaunchOutput), e.word(opIMul, group, e.Info.OutputBytes))
	return func(word uint32, lane id) id {
		return e.device(e.u32, e.offset(start, e.word(opShiftLeftLogical, e.word(opIAdd, lane, word), 2)))
	}
}

// writeRows ends a compute module.
func (e *emitter) writeRows() {
	group, corners := e.input(ir.GroupID, 0, 0), e.State.Group.Corners
	at := e.groupOutput(group)
	e.when(e.test(opIEqual, e.localIndex(0), e.u(0)), func() {
		command := [commandWords]id{e.word(opIMul, e.allocated(1), corners), e.u(1), e.word(opIMul, group, e.threads*corners), e.u(0)}
		for i, x := range command {
			e.code.add(opStore, at(uint32(i), e.u(0)), x, accessAligned, 4)
		}
	})
	e.forExistingWave(func() {
		e.eachExporter(func(lane id, rows []id) {
			for row, x := range rows {
				e.code.add(opStore, at(e.rowWord(row), lane), x, accessAligned, 4)
			}
		})
	})
}

// feed returns the vertex module that draws what a compute module wrote.
func (e *emitter) feed() []uint32 {
	f := &emitter{module: newModule(e.version), Config: e.Config, wave: e.wave, primitives: e.primitives}
	f.declared = map[variableKey]id{}
	f.declareParams()
	f.globals[f.paramLength] = abi.ParamBuffers / 4
	f.function(f.main, f.void, nil, func([]id) id {
		index, corners := f.input(ir.VertexID, 0, 0), f.State.Group.Corners
		number := f.word(opUDiv, index, corners)
		at := f.groupOutput(f.word(opUDiv, number, f.threads))
		read := func(row int, lane id) id { return f.op(opLoad, f.u32, at(f.rowWord(row), lane), accessAligned, 4) }
		primitive := read(0, f.word(opUMod, number, f.threads))
		lane := f.corner(primitive, f.word(opUMod, index, corners))
		f.writeVertex(func(row int) id { return read(1+row, lane) })
		f.when(f.isNull(primitive), f.hideVertex)
		return 0
	})
	return f.words(modelVertex)
}
