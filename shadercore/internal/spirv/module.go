// Package spirv writes a program as a SPIR-V module.
package spirv

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// id is a SPIR-V result id, or any other word of an instruction.
type id = uint32

// section is a run of instructions.
type section []uint32

func (s *section) add(op opcode, operands ...id) {
	*s = append(append(*s, uint32(len(operands)+1)<<16|uint32(op)), operands...)
}

func literal(text string) []uint32 {
	padded := append([]byte(text), make([]byte, 4-len(text)%4)...)
	words := make([]uint32, len(padded)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(padded[4*i:])
	}
	return words
}

// module collects the sections of a module, and declares each type and constant once.
type module struct {
	version      abi.Version
	bound        id
	capabilities []uint32
	extensions   []string
	interfaces   []id
	modes        section
	decorations  section
	globals      section
	functions    section
	// locals and code belong to the function being written.
	locals, code section

	types     map[[8]uint32]id
	constants map[[2]uint64]id

	glsl, main                        id
	void, boolean, u32, u64, f32, f64 id
}

func newModule(version abi.Version) module {
	m := module{version: version, bound: 1, types: map[[8]uint32]id{}, constants: map[[2]uint64]id{}}
	m.glsl, m.main = m.fresh(), m.fresh()
	m.require(capShader, capInt64, capPhysicalStorageBuffer)
	if version < abi.SPIRV15 {
		m.extension("SPV_KHR_physical_storage_buffer")
	}
	m.void, m.boolean = m.typeOf(opTypeVoid), m.typeOf(opTypeBool)
	m.u32, m.u64, m.f32 = m.typeOf(opTypeInt, 32, 0), m.typeOf(opTypeInt, 64, 0), m.typeOf(opTypeFloat, 32)
	return m
}

func (m *module) fresh() id {
	m.bound++
	return m.bound - 1
}

func (m *module) require(capabilities ...uint32) {
	for _, c := range capabilities {
		if !slices.Contains(m.capabilities, c) {
			m.capabilities = append(m.capabilities, c)
		}
	}
}

func (m *module) extension(name string) {
	if !slices.Contains(m.extensions, name) {
		m.extensions = append(m.extensions, name)
	}
}

func (m *module) mode(mode uint32, operands ...uint32) {
	m.modes.add(opExecutionMode, append([]id{m.main, mode}, operands...)...)
}

func (m *module) decorate(target id, decoration ...uint32) {
	m.decorations.add(opDecorate, append([]id{target}, decoration...)...)
}

func (m *module) typeOf(op opcode, operands ...id) id {
	key := [8]uint32{uint32(op) | uint32(len(operands))<<16}
	copy(key[1:], operands)
	t, ok := m.types[key]
	if !ok {
		t = m.fresh()
		m.types[key] = t
		m.globals.add(op, append([]id{t}, operands...)...)
	}
	return t
}

func (m *module) double() id {
	if m.f64 == 0 {
		m.require(capFloat64)
		m.f64 = m.typeOf(opTypeFloat, 64)
	}
	return m.f64
}

func (m *module) vector(element id, n int) id {
	if n == 1 {
		return element
	}
	return m.typeOf(opTypeVector, element, uint32(n))
}

func (m *module) array(element id, n uint32) id      { return m.typeOf(opTypeArray, element, m.u(n)) }
func (m *module) pointer(class uint32, target id) id { return m.typeOf(opTypePointer, class, target) }

func (m *module) constant(t id, bits uint64) id {
	key := [2]uint64{uint64(t), bits}
	c, ok := m.constants[key]
	if ok {
		return c
	}
	c = m.fresh()
	m.constants[key] = c
	switch t {
	case m.boolean:
		m.globals.add(opConstantFalse-opcode(bits), t, c)
	case m.u64, m.f64:
		m.globals.add(opConstant, t, c, uint32(bits), uint32(bits>>32))
	default:
		m.globals.add(opConstant, t, c, uint32(bits))
	}
	return c
}

func (m *module) u(x uint32) id    { return m.constant(m.u32, uint64(x)) }
func (m *module) long(x uint64) id { return m.constant(m.u64, x) }

func (m *module) real(x float32) id { return m.constant(m.f32, uint64(math.Float32bits(x))) }

func (m *module) null(t id) id {
	c := m.fresh()
	m.globals.add(opConstantNull, t, c)
	return c
}

// global declares a variable outside any function.
func (m *module) global(class uint32, t id, initial ...id) id {
	pointer, v := m.pointer(class, t), m.fresh()
	m.globals.add(opVariable, append([]id{pointer, v, class}, initial...)...)
	if class == classInput || class == classOutput || m.version >= abi.SPIRV14 {
		m.interfaces = append(m.interfaces, v)
	}
	return v
}

// local declares a variable of the current function.
func (m *module) local(t id, initial ...id) id {
	v := m.fresh()
	m.locals.add(opVariable, append([]id{m.pointer(classFunction, t), v, classFunction}, initial...)...)
	return v
}

// op adds an instruction that has a result.
func (m *module) op(op opcode, t id, operands ...id) id {
	result := m.fresh()
	m.code = append(append(m.code, uint32(len(operands)+3)<<16|uint32(op), t, result), operands...)
	return result
}

func (m *module) ext(function uint32, t id, operands ...id) id {
	result := m.fresh()
	m.code = append(append(m.code, uint32(len(operands)+5)<<16|uint32(opExtInst), t, result, m.glsl, function), operands...)
	return result
}

func (m *module) load(t, pointer id) id      { return m.op(opLoad, t, pointer) }
func (m *module) store(pointer, value id)    { m.code.add(opStore, pointer, value) }
func (m *module) choose(t, c, x, y id) id    { return m.op(opSelect, t, c, x, y) }
func (m *module) test(op opcode, x, y id) id { return m.op(op, m.boolean, x, y) }

// element returns a pointer to an element of type t.
func (m *module) element(class uint32, t, variable id, indices ...id) id {
	return m.op(opAccessChain, m.pointer(class, t), append([]id{variable}, indices...)...)
}

func (m *module) jump(label id) {
	m.code.add(opBranch, label)
	m.code.add(opLabel, label)
}

// beginIf starts the code that runs if c is true, which a jump to merge ends.
// Otherwise control goes to other.
func (m *module) beginIf(c, other, merge id) {
	then := m.fresh()
	m.code.add(opSelectionMerge, merge, 0)
	m.code.add(opBranchConditional, c, then, other)
	m.code.add(opLabel, then)
}

func (m *module) when(c id, body func()) {
	merge := m.fresh()
	m.beginIf(c, merge, merge)
	body()
	m.jump(merge)
}

// resultWhen is when for a body with a result, which is zero if it does not run.
func (m *module) resultWhen(c, t id, body func() id) id {
	result := m.local(t)
	m.store(result, m.null(t))
	m.when(c, func() { m.store(result, body()) })
	return m.load(t, result)
}

// loop holds the labels of a do-while loop.
type loop struct{ header, again, merge id }

func (m *module) beginLoop(hints ...uint32) loop {
	var control uint32
	for _, hint := range hints {
		control |= hint
	}
	l := loop{m.fresh(), m.fresh(), m.fresh()}
	m.jump(l.header)
	m.code.add(opLoopMerge, l.merge, l.again, control)
	m.jump(m.fresh())
	return l
}

func (m *module) endLoop(l loop, repeat id) {
	m.code.add(opBranchConditional, repeat, l.again, l.merge)
	m.code.add(opLabel, l.again)
	m.code.add(opBranch, l.header)
	m.code.add(opLabel, l.merge)
}

// function writes a function, and may be called while another is being written.
func (m *module) function(name, result id, params []id, body func(args []id) id) {
	signature := m.typeOf(opTypeFunction, append([]id{result}, params...)...)
	var head section
	head.add(opFunction, result, name, 0, signature)
	args := make([]id, len(params))
	for i, t := range params {
		args[i] = m.fresh()
		head.add(opFunctionParameter, t, args[i])
	}
	head.add(opLabel, m.fresh())
	locals, code := m.locals, m.code
	if name != m.main {
		m.locals, m.code = nil, nil
	}
	if value := body(args); result == m.void {
		m.code.add(opReturn)
	} else {
		m.code.add(opReturnValue, value)
	}
	m.code.add(opFunctionEnd)
	m.functions = append(append(m.functions, head...), m.locals...)
	if name != m.main { // the main function's code is large, and words copies it once
		m.functions = append(m.functions, m.code...)
		m.locals, m.code = locals, code
	}
}

// words returns the module, once the main function has been written.
func (m *module) words(model uint32) []uint32 {
	const magic = 0x07230203
	head := section{magic, uint32(m.version), 0, m.bound, 0}
	for _, c := range m.capabilities {
		head.add(opCapability, c)
	}
	for _, name := range m.extensions {
		head.add(opExtension, literal(name)...)
	}
	head.add(opExtInstImport, append([]id{m.glsl}, literal("GLSL.std.450")...)...)
	head.add(opMemoryModel, addressingPhysicalStorageBuffer64, memoryModelGLSL450)
	head.add(opEntryPoint, slices.Concat([]id{model, m.main}, literal("main"), m.interfaces)...)
	return slices.Concat(head, m.modes, m.decorations, m.globals, m.functions, m.code)
}
