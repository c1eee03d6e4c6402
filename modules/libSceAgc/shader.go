package agc

import (
	"slices"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// shader is the header that the shader compiler puts beside a program. In a file, each pointer is relative to its own field.
type shader struct {
	Magic, Version  uint32
	UserData        framework.Ptr[userData]
	Code            addr
	Context, Shader registers
	Specials        framework.Ptr[specials]
	Inputs, Outputs framework.Ptr[semantic]
	HeaderBytes     uint32
	CodeBytes       uint32
	_               [2]uint32
	InputCount      uint32
	_               uint16
	OutputCount     uint16
	_               uint16
	Type            gpu.ShaderType
	ContextCount    uint8
	ShaderCount     uint8
}

type shaderPtr = framework.Ptr[shader]

// userData starts with the five tables that say which user data hold which resources.
type userData [5]addr

// specials are the registers that depend on the other stages, and what draws and dispatches need to know.
type specials struct {
	GeometryControl, Stages gpu.Register
	DispatchModifier        uint32
	_                       [3]uint32
	OutputPrimitive         gpu.Register
	UserVGPRs               gpu.Register
}

const (
	shaderMagic   = 0x34333231
	shaderVersion = 0x18

	// The bits that select wave32: two of VGT_SHADER_STAGES_EN, and one of a dispatch's modifier.
	hullWave32, geometryWave32, computeWave32 = 1 << 21, 1 << 22, 1 << 15
)

// programRegisters hold the low part of the code's address, by type. The high part is in the next one.
// A front half has none: its address goes into the fused shader.
var programRegisters = map[gpu.ShaderType]uint32{
	gpu.ComputeShader: 0x20c, gpu.PixelShader: 0x08, gpu.GeometryShader: 0xc8, gpu.HullShader: 0x148, gpu.GeometryBack: 0x88, gpu.HullBack: 0x108,
}

func find(list []gpu.Register, offset uint32) int {
	return slices.IndexFunc(list, func(r gpu.Register) bool { return r.Offset == offset })
}

// program returns the pair of registers that locate a type's code, or nil.
func program(list []gpu.Register, kind gpu.ShaderType) []gpu.Register {
	offset := programRegisters[kind]
	if i := find(list, offset); i >= 0 && i+1 < len(list) && list[i+1].Offset == offset+1 {
		return list[i : i+2]
	}
	return nil
}

func setProgram(pair []gpu.Register, code addr) {
	pair[0].Value = uint32(code >> 8)
	setBits(&pair[1].Value, 0xff, uint32(code>>40))
}

// relocate works on a field in guest memory, whose host address is its guest address.
func relocate[P ~uint64](pointer *P) {
	if *pointer != 0 {
		*pointer += P(uintptr(unsafe.Pointer(pointer)))
	}
}

func (a *agc) createShader(t thread, out framework.Ptr[shaderPtr], header shaderPtr, code addr) status {
	s := &writable(t, header, 1)[0]
	if s.Magic != shaderMagic || s.Version != shaderVersion {
		t.Unsupported("a shader header with magic %#x and version %#x", s.Magic, s.Version)
	}
	relocate(&s.UserData)
	relocate(&s.Context)
	relocate(&s.Shader)
	relocate(&s.Specials)
	relocate(&s.Inputs)
	relocate(&s.Outputs)
	if s.Code = code; s.UserData != 0 {
		tables := &writable(t, s.UserData, 1)[0]
		for i := range tables {
			relocate(&tables[i])
		}
	}
	if _, hasProgram := programRegisters[s.Type]; hasProgram {
		pair := program(writable(t, s.Shader, uint64(s.ShaderCount)), s.Type)
		if pair == nil {
			return errBadShaderProgram
		}
		// The registers start as the entry point's offset in the code.
		setProgram(pair, code+addr(pair[0].Value)<<8+addr(pair[1].Value&0xff)<<40)
	}
	out.Set(t, header)
	a.prepare(t, s)
	return ok
}

func (a *agc) prepare(t thread, s *shader) {
	special, _ := s.Specials.Load(t)
	a.driver.Prepare(gpu.Shader{
		Type:    s.Type,
		Shader:  slices.Clone(readable(t, s.Shader, uint64(s.ShaderCount))),
		Context: slices.Clone(readable(t, s.Context, uint64(s.ContextCount))),
		Wave32:  special.Stages.Value&geometryWave32 != 0 || s.Type == gpu.ComputeShader && special.DispatchModifier&computeWave32 != 0,
	})
}
