package translate

import (
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// v_interp_mov_f32's sources.
const (
	paramP10 = iota
	paramP20
	paramP0
)

// Fields of SPI_PS_INPUT_CNTL_n.
const (
	inputUsesDefault = 1 << 5
	inputDefault     = 8
	inputFlat        = 1 << 10
	inputSprite      = 1 << 17
	inputHalves      = 1 << 19 // FP16_INTERP_MODE
)

// Export targets.
const (
	exportDepth     = 8
	exportPosition  = 12
	exportPrimitive = 20
	exportParam     = 32
)

// Fields of PA_CL_VS_OUT_CNTL.
const (
	outPointSize = 1 << 16
	outLayer     = 1 << 18
	outViewport  = 1 << 19
	outVectors   = 21 // a bit each for the miscellaneous vector and two of distances
)

// Values of SPI_SHADER_COL_FORMAT.
const (
	colorNone    = 0
	color32AR    = 3
	colorUnorm16 = 5
	colorSnorm16 = 6
	colorUint16  = 7
	colorSint16  = 8
)

func defineGraphics() {
	pixel := func(names string, f operation) {
		define(names, func(t *translator) {
			if t.state.Stage != abi.Pixel {
				t.fail("only a pixel program can interpolate")
				return
			}
			t.result(f(t, t.source(0), 0, t.source(2)))
		})
	}
	pixel("v_interp_mov_f32", func(t *translator, _, _, _ value) value { return t.parameter(t.in.Src[0].Value) })
	pixel("v_interp_p1_f32 v_interp_p1{ll,lv}_f16", func(t *translator, i, _, start value) value {
		if !t.interpolatesItself() {
			return t.U(0) // the second step does it all
		}
		if start == 0 {
			start = t.parameter(paramP0)
		}
		return t.fma(t.parameter(paramP10), i, start)
	})
	pixel("v_interp_p2_f{32,16}", func(t *translator, j, _, partial value) value {
		if !t.interpolatesItself() {
			return t.attribute(t.samplingOf(j))
		}
		if partial == 0 {
			partial = t.read(t.in.Dst)
		}
		return t.fma(t.parameter(paramP20), j, partial)
	})
	define("exp", (*translator).export)
}

// interpolatesItself reports whether attributes are worked out from the triangle's vertices, and not by the host.
func (t *translator) interpolatesItself() bool {
	return t.target.Barycentrics && (t.code.rawVertices || t.state.Pixel.InputEna>>perspPullModel&1 != 0)
}

// samplingOf returns the kind of barycentric that j is. If the program chose or
// computed it, it is taken for the first that is enabled.
func (t *translator) samplingOf(j value) ir.Sampling {
	for range 16 {
		switch in := t.At(j); in.Op {
		case ir.Merge, ir.Select:
			j = in.Args[2]
		case ir.Phi:
			j = t.Args(in)[0]
		case ir.Input:
			if ir.InputKind(in.Imm) == ir.Barycentric {
				return ir.Sampling(in.Aux >> 2)
			}
		}
	}
	const barycentrics = 0x77
	if enabled := t.state.Pixel.InputEna & barycentrics; enabled != 0 {
		return ir.Sampling(bits.TrailingZeros32(enabled))
	}
	return ir.AtCenter
}

func (t *translator) inputControl() uint32 {
	return t.state.Pixel.InputControl[t.in.Src[1].Value>>2%32]
}

// attribute returns the channel that the instruction names.
func (t *translator) attribute(sampling ir.Sampling) value {
	control, channel := t.inputControl(), uint32(t.in.Src[1].Value&3)
	const selectS, selectT, selectNone, topIsOne = 2, 3, 4, 1 << 14 // SPI_INTERP_CONTROL_0
	sprite := t.state.Pixel.SpriteControl
	switch selected := sprite >> (2 + 3*channel) & 7; {
	case control&inputSprite == 0 || selected >= selectNone:
	case selected < selectS:
		return t.F(float32(selected))
	case selected == selectT && sprite&topIsOne != 0:
		return t.Bin(ir.FSub, t.F(1), t.Input(ir.PointCoord, 1))
	default:
		return t.Input(ir.PointCoord, int(selected-selectS))
	}
	if control&inputUsesDefault != 0 { // one bit for x, y and z, and one for w
		return t.F(float32(control >> inputDefault >> min(3-channel, 1) & 1))
	}
	if control&inputFlat != 0 && sampling < ir.PerVertex {
		sampling = ir.Flat
	}
	halves := control&inputHalves != 0 && t.in.Enc == isa.VOP3 && t.in.Op != isa.V_INTERP_MOV_F32
	if halves && sampling != ir.Flat && sampling < ir.PerVertex {
		t.fail("interpolating packed halves is not supported")
	}
	x := t.Emit(ir.Inst{Op: ir.Interp, Type: ir.B32, Imm: control&31<<2 | channel, Aux: uint32(sampling)})
	if halves && t.in.Has(isa.AttrHigh) {
		x = t.Shr(x, 16)
	}
	if halves {
		return t.fromHalf(x)
	}
	return x
}

// parameter returns the attribute at the first vertex, or its step to the second or third.
func (t *translator) parameter(which uint64) value {
	constant := t.inputControl()&(inputFlat|inputUsesDefault|inputSprite) != 0
	switch {
	case which > paramP0:
		t.fail("no such parameter")
	case which == paramP0 && t.interpolatesItself():
		return t.attribute(ir.PerVertex)
	case which == paramP0:
		return t.attribute(ir.Flat)
	case constant:
	case !t.target.Barycentrics:
		t.fail("reading a vertex's attribute needs fragmentShaderBarycentric")
	default:
		return t.Bin(ir.FSub, t.attribute(ir.PerVertex+1+ir.Sampling(which)), t.attribute(ir.PerVertex))
	}
	return t.U(0)
}

func (t *translator) output(kind ir.OutputKind, at int, x value) {
	t.Emit(ir.Inst{Op: ir.Export, Args: [3]value{x, t.active}, Imm: uint32(kind), Aux: uint32(at)})
}

func (t *translator) export() {
	in, target := &t.in, int(t.in.ExpTarget)
	if t.state.Stage == abi.Compute || t.state.Stage == abi.Hull {
		t.fail("a compute or hull program cannot export")
		return
	}
	for channel := range 4 {
		if in.DMask>>channel&1 == 0 {
			continue
		}
		switch x := t.exported(channel); {
		case t.state.Stage != abi.Pixel && target >= exportParam:
			t.output(ir.Param, (target-exportParam)<<2|channel, x)
		case t.state.Stage != abi.Pixel && target >= exportPosition && target < exportPosition+4:
			t.exportPosition(target-exportPosition, channel, x)
		case t.state.Stage == abi.Primitive && target == exportPrimitive && channel == 0:
			t.output(ir.Connectivity, 0, x)
		case t.state.Stage == abi.Pixel && target < exportDepth:
			t.exportColor(target, channel, x)
		case t.state.Stage == abi.Pixel && target == exportDepth:
			t.exportDepth(channel, x)
		}
	}
	if t.state.Stage == abi.Pixel && in.Has(isa.ValidMask) {
		alive := t.Number(t.active)
		t.active = t.Truth(true)
		t.output(ir.Alive, 0, alive)
	}
}

// exported returns a channel of an export; a compressed one is in the low 16 bits.
func (t *translator) exported(channel int) value {
	if t.in.Has(isa.Compr) {
		return t.Shr(t.read(t.in.Src[channel/2]), channel%2*16)
	}
	return t.read(t.in.Src[channel])
}

// exportPosition sorts out the position exports, of which only the enabled ones are numbered.
func (t *translator) exportPosition(index, channel int, x value) {
	control := t.state.Vertex.OutControl
	enabled := control>>outVectors&7<<1 | 1
	for range index {
		enabled &= enabled - 1
	}
	switch vector := bits.TrailingZeros32(enabled); vector {
	case 0:
		if scale := t.state.Vertex.PositionScale; channel < 2 && scale[channel] != 0 {
			x = t.fmul(x, t.F(scale[channel]))
		}
		t.output(ir.Position, channel, x)
	case 1:
		if channel == 0 && control&outPointSize != 0 {
			t.output(ir.PointSize, 0, x)
		}
		if channel == 2 && control&outLayer != 0 {
			t.output(ir.OutLayer, 0, t.Field(x, 0, 11))
		}
		if channel == 2 && control&outViewport != 0 {
			t.output(ir.Viewport, 0, t.Field(x, 16, 4))
		}
	case 2, 3:
		bit := uint8(1) << (4*(vector-2) + channel)
		clip, cull := uint8(control), uint8(control>>8&^control)
		if clip&bit != 0 {
			t.output(ir.ClipDistance, bits.OnesCount8(clip&(bit-1)), x)
		} else if cull&bit != 0 {
			t.output(ir.CullDistance, bits.OnesCount8(cull&(bit-1)), x)
		}
	}
}

func (t *translator) exportColor(target, channel int, x value) {
	pixel := &t.state.Pixel
	format := pixel.ColorFormat >> (4 * target) & 15
	switch {
	case format == colorNone || pixel.DualSource && target > 1:
		return
	case format == color32AR && channel == 1:
		channel = 3
	case !t.in.Has(isa.Compr):
	case format == colorUnorm16:
		x = t.fromNorm(t.Keep(x, 0xffff), t.U(16), t.Truth(false))
	case format == colorSnorm16:
		x = t.fromNorm(t.SignedField(x, 0, 16), t.U(15), t.Truth(true))
	case format == colorUint16 || format == colorSint16:
		x = t.extend(x, 0, 16, format == colorSint16)
	default:
		x = t.fromHalf(x)
	}
	t.output(ir.Color, target<<2|channel, x)
}

// exportDepth writes what DB_SHADER_CONTROL enables. A compressed export has no depth.
func (t *translator) exportDepth(channel int, x value) {
	const depthEnable, stencilEnable, maskEnable = 1, 1 << 1, 1 << 8
	control, compressed := t.state.Pixel.ShaderControl, t.in.Has(isa.Compr)
	switch {
	case channel == 0 && !compressed && control&depthEnable != 0:
		t.output(ir.Depth, 0, x)
	case channel == 1 && control&stencilEnable != 0:
		t.output(ir.Stencil, 0, t.Keep(x, 0xff))
	case channel == 2 && control&maskEnable != 0:
		t.output(ir.OutSampleMask, 0, t.Keep(x, 0xffff))
	}
}
