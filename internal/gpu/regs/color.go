package regs

import "github.com/caliban-hle/caliban/shadercore/abi"

// ColorTargets is how many there are.
const ColorTargets = 8

// ColorMode is CB_COLOR_CONTROL.MODE.
type ColorMode uint32

// The colour modes. The last four, but for Resolve, only rewrite a surface's metadata.
const (
	ColorDisabled ColorMode = iota
	ColorNormal
	EliminateFastClear
	Resolve
	Decompress
	FMaskDecompress
	DCCDecompress
)

// ColorMode returns what draws do to the colour targets.
func (c *Context) ColorMode() ColorMode { return ColorMode(Field(c[CBColorControl], 4, 3)) }

// RasterOp returns CB_COLOR_CONTROL.ROP3.
func (c *Context) RasterOp() uint8 { return uint8(c[CBColorControl] >> 16) }

// ColorTarget decodes a target. One whose Format is 0 is unused.
func (c *Context) ColorTarget(slot int) ColorTarget {
	const fastClear, compression, dccEnable = 13, 14, 28
	group := c[slot*CBColorStride:]
	info, view, size, layout := group[CBColor0Info], group[CBColor0View], c[CBColor0Attrib2+slot], c[CBColor0Attrib3+slot]
	t := ColorTarget{
		Surface: Surface{
			Width: Field(size, 14, 14) + 1, Height: Field(size, 0, 14) + 1,
			Levels: Field(size, 28, 4) + 1, Level: Field(view, 26, 4),
			FirstSlice: Field(view, 0, 13), LastSlice: Field(view, 13, 13),
			Samples:     1 << Field(group[CBColor0Attrib], 15, 2),
			SwizzleMode: Field(layout, 14, 5),
		},
		Address: Address(group[CBColor0Base], c[CBColor0BaseExt+slot]),
		Slices:  Field(layout, 0, 13) + 1, ResourceType: Field(layout, 24, 2),
		Format: Field(info, 2, 5), NumberType: Field(info, 8, 3), Swap: Field(info, 11, 2),
		Clear: [2]uint32(group[CBColor0ClearWord:]),
	}
	if bit(info, fastClear) || bit(info, compression) {
		t.CMask = Address(group[CBColor0CMask], c[CBColor0CMaskExt+slot])
	}
	if bit(info, compression) {
		t.FMask = Address(group[CBColor0FMask], c[CBColor0FMaskExt+slot])
	}
	if bit(info, dccEnable) {
		t.DCC = Address(group[CBColor0DCCBase], c[CBColor0DCCExt+slot])
	}
	return t
}

// ShaderType returns how a pixel program sees the target's texels.
func (t *ColorTarget) ShaderType() abi.NumberType {
	const numberUint, numberSint = 4, 5
	switch t.NumberType {
	case numberUint:
		return abi.Uint
	case numberSint:
		return abi.Sint
	}
	return abi.Float
}

// BlendEquation has the hardware's numbers: BlendOp for the factors, and CombFunc.
type BlendEquation struct{ Source, Destination, Function uint8 }

// Blend is how a target blends.
type Blend struct {
	Enabled      bool
	Color, Alpha BlendEquation
	// OpaqueDestination makes the target's alpha count as 1.
	OpaqueDestination bool
}

func (c *Context) blend(slot int) Blend {
	const separateAlpha, enable, bypass, forceAlpha = 29, 30, 16, 17
	control, group := c[CBBlend0Control+slot], c[slot*CBColorStride:]
	if !bit(control, enable) || bit(group[CBColor0Info], bypass) {
		return Blend{}
	}
	equation := func(at int) BlendEquation {
		return BlendEquation{uint8(Field(control, at, 5)), uint8(Field(control, at+8, 5)), uint8(Field(control, at+5, 3))}
	}
	b := Blend{true, equation(0), equation(0), bit(group[CBColor0Attrib], forceAlpha)}
	if bit(control, separateAlpha) {
		b.Alpha = equation(16)
	}
	return b
}

// DualSource reports whether the blend reads a second export.
func (b *Blend) DualSource() bool {
	const firstSource1, lastSource1 = 15, 18
	for _, factor := range [...]uint8{b.Color.Source, b.Color.Destination, b.Alpha.Source, b.Alpha.Destination} {
		if factor >= firstSource1 && factor <= lastSource1 {
			return true
		}
	}
	return false
}

// BlendConstants returns the constant colour.
func (c *Context) BlendConstants() [4]float32 {
	return [4]float32{c.float(CBBlendRed), c.float(CBBlendRed + 1), c.float(CBBlendRed + 2), c.float(CBBlendRed + 3)}
}

// Output is where one of a pixel program's colour exports goes. Its Mask is 0 if that is nowhere.
type Output struct {
	Slot   int
	Target ColorTarget
	Blend  Blend
	Mask   uint8
}

// Outputs is the colour exports, in the order of their numbers.
type Outputs struct {
	List [ColorTargets]Output
	// Count is one more than the last export that goes somewhere.
	Count int
}

// Outputs decodes the colour exports. The nth export that has a format goes to the nth target in
// CB_SHADER_MASK, which is how compilers leave out the gaps between targets.
func (c *Context) Outputs(o *Outputs) {
	clear(o.List[:o.Count])
	if o.Count = 0; c.ColorMode() != ColorNormal {
		return
	}
	slot := -1
	for export := range ColorTargets {
		if Field(c[ShaderColorFormat], 4*export, 4) == 0 {
			continue
		}
		for slot++; slot < ColorTargets && Field(c[CBShaderMask], 4*slot, 4) == 0; {
			slot++
		}
		if slot == ColorTargets {
			return
		}
		mask := uint8(Field(c[CBShaderMask]&c[CBTargetMask], 4*slot, 4))
		if mask == 0 {
			continue
		}
		out := Output{slot, c.ColorTarget(slot), c.blend(slot), mask}
		if out.Target.Format == 0 || out.Target.Address == 0 {
			continue
		}
		if out.Target.ShaderType() != abi.Float {
			out.Blend = Blend{}
		}
		if o.List[export], o.Count = out, export+1; out.Blend.DualSource() {
			return
		}
	}
}

func (c *Context) writesColor() bool {
	return c.ColorMode() == ColorNormal && c[CBTargetMask]&c[CBShaderMask] != 0
}
