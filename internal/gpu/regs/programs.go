package regs

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// The bits that choose a wave size of 32.
const (
	DispatchWave32 = 1 << 15 // COMPUTE_DISPATCH_INITIATOR.CS_W32_EN
	NGGWave32      = 1 << 22 // VGT_SHADER_STAGES_EN.GS_W32_EN
	legacyWave32   = 1 << 23
	pixelWave32    = 1 << 15 // SPI_PS_IN_CONTROL.PS_W32_EN
)

// DrawOpaque is VGT_DRAW_INITIATOR.USE_OPAQUE.
const DrawOpaque = 1 << 6

// NGGEnable is VGT_SHADER_STAGES_EN.PRIMGEN_EN.
const NGGEnable = 1 << 13

// NGGPassthrough is VGT_SHADER_STAGES_EN for a vertex program that passes its primitives on as they are.
const NGGPassthrough = NGGEnable | 1<<25

// stages says where each stage's registers are.
var stages = [...]struct{ program, rsrc1, userData int }{
	abi.Compute:      {ComputeProgram, ComputeRsrc1, ComputeUserData},
	abi.Vertex:       {ESProgram, GSRsrc1, GSUserData},
	abi.Pixel:        {PSProgram, PSRsrc1, PSUserData},
	abi.LegacyVertex: {VSProgram, VSRsrc1, VSUserData},
	abi.Primitive:    {ESProgram, GSRsrc1, GSUserData},
	abi.Hull:         {LSProgram, HSRsrc1, HSUserData},
}

// UserData returns a program's user SGPRs.
func UserData(r *gpu.Registers, s *abi.State) []uint32 {
	first, count := UserDataOf(s)
	return r.Shader[first:][:count]
}

// UserDataOf returns where UserData is among the shader registers.
func UserDataOf(s *abi.State) (first, count uint32) {
	return uint32(stages[s.Stage].userData), uint32(s.UserSGPRs())
}

func program(r *gpu.Registers, stage abi.Stage, wave32, tmpRing uint32) abi.State {
	const scratchEnable, scratchGranule = 0, 1024
	at := &stages[stage]
	s := abi.State{
		Stage: stage, WaveSize: 64,
		Address: uint64(Address(r.Shader[at.program], r.Shader[at.program+1])),
		Rsrc1:   r.Shader[at.rsrc1], Rsrc2: r.Shader[at.rsrc1+1],
	}
	if wave32 != 0 {
		s.WaveSize = 32
	}
	if bit(s.Rsrc2, scratchEnable) {
		s.ScratchBytes = Field(tmpRing, 12, 13) * scratchGranule / uint32(s.WaveSize)
	}
	return s
}

// ComputeProgramState decodes the compute program.
func ComputeProgramState(r *gpu.Registers, initiator uint32) abi.State {
	s := program(r, abi.Compute, initiator&DispatchWave32, r.Shader[ComputeTmpRingSize])
	for axis := range 3 {
		s.Compute.GroupSize[axis] = Field(r.Shader[ComputeNumThreads+axis], 0, 16)
	}
	return s
}

// Grid is the extent of a dispatch.
type Grid struct {
	First, Groups [3]uint32
	// Threads bounds the global ids. Ragged is set if that leaves part of a group idle.
	Threads [3]uint32
	Ragged  bool
}

// GridOf decodes a dispatch, whose size is where its groups end.
func GridOf(r *gpu.Registers, d *gpu.Dispatch) (g Grid, err error) {
	const partialGroups, startAtZero, countsThreads = 1, 2, 5
	for axis, end := range d.Size {
		full, partial := Field(r.Shader[ComputeNumThreads+axis], 0, 16), Field(r.Shader[ComputeNumThreads+axis], 16, 16)
		if full == 0 {
			return g, errors.New("COMPUTE_NUM_THREAD: a group has no threads")
		}
		g.Threads[axis] = end * full
		if bit(d.Initiator, countsThreads) {
			g.Threads[axis], end = end, (end-1)/full+1
		} else if bit(d.Initiator, partialGroups) && partial != 0 && partial < full {
			g.Threads[axis] -= full - partial
		}
		if !bit(d.Initiator, startAtZero) {
			g.First[axis] = min(r.Shader[ComputeStart+axis], end)
		}
		g.Groups[axis], g.Ragged = end-g.First[axis], g.Ragged || g.Threads[axis] != end*full
	}
	return g, nil
}

// VertexProgramState decodes the program that makes vertices.
func VertexProgramState(r *gpu.Registers) (abi.State, error) {
	c := ContextOf(r)
	enabled := c[ShaderStagesEnable]
	s := program(r, abi.Vertex, enabled&NGGWave32, c[TmpRingSize])
	if enabled&NGGEnable == 0 {
		s = program(r, abi.LegacyVertex, enabled&legacyWave32, c[TmpRingSize])
	}
	switch {
	case enabled&HullEnable != 0:
		return s, fmt.Errorf("VGT_SHADER_STAGES_EN %#x: tessellation without NGG is not implemented", enabled)
	case enabled&GeometryEnable != 0:
		return s, fmt.Errorf("VGT_SHADER_STAGES_EN %#x: geometry programs without NGG are not implemented", enabled)
	}
	err := c.vertexOutputs(&s)
	return s, err
}

// vertexOutputs completes the state of the program that exports vertices.
func (c *Context) vertexOutputs(s *abi.State) error {
	const killFlag = 20
	switch s.Vertex.OutControl = Field(c[VSOutControl], 0, 24); {
	case bit(s.Vertex.OutControl, killFlag):
		return errors.New("PA_CL_VS_OUT_CNTL: the vertex kill flag is not implemented")
	case s.Address == 0:
		return errors.New("SPI_SHADER_PGM_LO: there is no vertex program")
	}
	return nil
}

// PixelProgramState decodes the pixel program. It keeps only the bits that matter to a
// translation, so that more draws share one.
func PixelProgramState(r *gpu.Registers, outputs *Outputs) abi.State {
	const (
		inputBits    = 0x3f | 3<<8 | 1<<10 | 1<<19 // OFFSET, DEFAULT_VAL, FLAT_SHADE, FP16_INTERP_MODE
		frontFaceBit = 1 << 24
	)
	c := ContextOf(r)
	s := program(r, abi.Pixel, c[PSInControl]&pixelWave32, c[TmpRingSize])
	s.DescriptorSet = 1
	s.Pixel = abi.PixelState{
		InputEna: c[PSInputEna], InputAddr: c[PSInputAddr], BarycControl: c[BarycControl] & frontFaceBit,
		ColorFormat: c[ShaderColorFormat], ShaderControl: c[DBShaderControl],
		PerSample:  c.Multisample().ShadedSamples > 1,
		DualSource: outputs.List[0].Blend.DualSource(),
	}
	for i := range min(Field(c[PSInControl], 0, 6), 32) {
		s.Pixel.InputControl[i] = c[PSInputControl0+i] & inputBits
	}
	for i := range outputs.Count {
		s.Pixel.ColorTypes[i] = outputs.List[i].Target.ShaderType()
	}
	return s
}

// RunsPixelProgram reports whether the hardware would start the pixel program, which it does only
// where the result can matter.
func (c *Context) RunsPixelProgram(outputs *Outputs) bool {
	const exports, kill, mask, evenIfHidden = 7, 1 << 6, 1 << 8, 3 << 9 // DB_SHADER_CONTROL
	return outputs.Count > 0 || c[DBShaderControl]&(exports|kill|mask|evenIfHidden) != 0 || c.Multisample().AlphaToCoverage
}

// FlatParams returns a bit for each parameter that a pixel program takes from one vertex.
func FlatParams(s *abi.PixelState) (params uint32) {
	const useDefault, flat = 5, 10
	for _, control := range s.InputControl {
		if bit(control, flat) && !bit(control, useDefault) {
			params |= 1 << Field(control, 0, 5)
		}
	}
	return params
}

// AddPointSprites marks, for a draw of points, the attributes that the position within a point replaces.
func (c *Context) AddPointSprites(s *abi.PixelState) {
	const spriteEnable, spriteAttribute = 1, 17
	for i := range min(Field(c[PSInControl], 0, 6), 32) {
		if bit(c[PSInputControl0+i], spriteAttribute) && bit(c[InterpControl], spriteEnable) {
			s.InputControl[i] |= 1 << spriteAttribute
			s.SpriteControl = c[InterpControl]
		}
	}
}

// Restart returns the index that restarts a primitive, if one of that size does.
func Restart(r *gpu.Registers, indexBytes uint32) (index uint32, ok bool) {
	const enable, matchAllBits = 0, 1
	control, index := r.UserConfig[ResetEnable], r.Context[ResetIndex]
	low := Field(index, 0, 8*int(indexBytes))
	return low, bit(control, enable) && indexBytes != 0 && (low == index || !bit(control, matchAllBits))
}
