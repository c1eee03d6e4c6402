package regs

import (
	"math"

	"github.com/caliban-hle/caliban/internal/gpu"
)

// Context registers. The first of a run stands for the whole run.
const (
	DBRenderControl      = 0x000 // DB_RENDER_CONTROL
	DBDepthView          = 0x002
	DBHTileBase          = 0x005
	DBDepthSize          = 0x007
	DBDepthBounds        = 0x008 // minimum, maximum
	DBStencilClear       = 0x00a
	DBDepthClear         = 0x00b
	ScreenScissor        = 0x00c // PA_SC_SCREEN_SCISSOR_TL, BR
	DBZInfo              = 0x010
	DBStencilInfo        = 0x011
	DBZReadBase          = 0x012 // depth, stencil
	DBZWriteBase         = 0x014
	DBZReadBaseHi        = 0x01a
	DBZWriteBaseHi       = 0x01c
	DBHTileBaseHi        = 0x01e
	BorderColorBase      = 0x020 // TA_BC_BASE_ADDR, HI
	WindowOffset         = 0x080
	WindowScissor        = 0x081
	ClipRectRule         = 0x083
	ClipRect0            = 0x084
	CBTargetMask         = 0x08e
	CBShaderMask         = 0x08f
	GenericScissor       = 0x090
	ViewportScissor0     = 0x094
	ResetIndex           = 0x103 // VGT_MULTI_PRIM_IB_RESET_INDX
	CBBlendRed           = 0x105
	DBStencilControl     = 0x10b
	DBStencilRefMask     = 0x10c // front, back
	ViewportXScale0      = 0x10f // scale and offset of x, y and z
	PSInputControl0      = 0x191 // SPI_PS_INPUT_CNTL_0
	PSInputEna           = 0x1b3
	PSInputAddr          = 0x1b4
	InterpControl        = 0x1b5 // SPI_INTERP_CONTROL_0
	PSInControl          = 0x1b6
	BarycControl         = 0x1b8
	TmpRingSize          = 0x1ba
	ShaderColorFormat    = 0x1c5 // SPI_SHADER_COL_FORMAT
	CBBlend0Control      = 0x1e0
	DBDepthControl       = 0x200
	DBEQAA               = 0x201
	CBColorControl       = 0x202
	DBShaderControl      = 0x203
	ClipControl          = 0x204 // PA_CL_CLIP_CNTL
	SetupMode            = 0x205 // PA_SU_SC_MODE_CNTL
	VTEControl           = 0x206
	VSOutControl         = 0x207
	PointSize            = 0x280
	LineControl          = 0x282
	ScanMode0            = 0x292 // PA_SC_MODE_CNTL_0
	ShaderStagesEnable   = 0x2d5 // VGT_SHADER_STAGES_EN
	DBAlphaToMask        = 0x2dc
	PolyOffsetClamp      = 0x2df
	PolyOffsetFrontScale = 0x2e0 // scale and offset of front, then back
	StreamOutConfig      = 0x2e5
	AAConfig             = 0x2f8
	VertexControl        = 0x2f9 // PA_SU_VTX_CNTL
	AAMask               = 0x30e
	ConservativeControl  = 0x313

	// These repeat every CBColorStride.
	CBColor0Base      = 0x318
	CBColor0View      = 0x31b
	CBColor0Info      = 0x31c
	CBColor0Attrib    = 0x31d
	CBColor0CMask     = 0x31f
	CBColor0FMask     = 0x321
	CBColor0ClearWord = 0x323
	CBColor0DCCBase   = 0x325
	CBColorStride     = 15

	// These have one register for each target in turn.
	CBColor0BaseExt  = 0x390
	CBColor0CMaskExt = 0x398
	CBColor0FMaskExt = 0x3a0
	CBColor0DCCExt   = 0x3a8
	CBColor0Attrib2  = 0x3b0
	CBColor0Attrib3  = 0x3b8
)

// Shader registers. A program's address takes two, as do its RSRC1 and RSRC2.
const (
	PSProgram  = 0x008
	PSRsrc1    = 0x00a
	PSUserData = 0x00c
	VSProgram  = 0x048
	VSRsrc1    = 0x04a
	VSUserData = 0x04c
	GSRsrc1    = 0x08a
	GSUserData = 0x08c
	ESProgram  = 0x0c8

	ComputeStart       = 0x204
	ComputeNumThreads  = 0x207
	ComputeProgram     = 0x20c
	ComputeRsrc1       = 0x212
	ComputeTmpRingSize = 0x218
	ComputeUserData    = 0x240
)

// User-config registers.
const (
	PrimitiveType          = 0x242 // VGT_PRIMITIVE_TYPE
	IndexOffset            = 0x24a // GE_INDX_OFFSET
	ResetEnable            = 0x24b // GE_MULTI_PRIM_IB_RESET_EN
	ComputeBorderColorBase = 0x380 // TA_CS_BC_BASE_ADDR, HI
)

// Context is the file of context registers.
type Context [len(gpu.Registers{}.Context)]uint32

// ContextOf returns a queue's context registers.
func ContextOf(r *gpu.Registers) *Context { return (*Context)(&r.Context) }

// Field returns width bits of a register or descriptor word, from bit at up.
func Field(value uint32, at, width int) uint32 { return value >> at & (1<<width - 1) }

func bit(value uint32, at int) bool { return value>>at&1 != 0 }

func (c *Context) float(offset int) float32 { return math.Float32frombits(c[offset]) }

// Address joins the two registers of an address that is counted in 256 bytes.
func Address(low, high uint32) gpu.Address { return gpu.Address(low)<<8 | gpu.Address(high&0xff)<<40 }
