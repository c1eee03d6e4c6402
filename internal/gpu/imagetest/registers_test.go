package imagetest

import (
	"math/bits"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
)

const (
	spiShaderPgmLoPS    register = 0xb020 // then HI, RSRC1 and RSRC2
	spiShaderUserDataPS register = 0xb030
	spiShaderPgmRsrc1GS register = 0xb228
	spiShaderUserDataGS register = 0xb230
	spiShaderPgmLoES    register = 0xb320
	computeNumThreadX   register = 0xb81c
	computePgmLo        register = 0xb830
	computePgmRsrc1     register = 0xb848
	computeUserData     register = 0xb900

	dbRenderControl       register = 0x28000
	dbDepthView           register = 0x28008
	dbDepthSizeXY         register = 0x2801c
	dbDepthBoundsMin      register = 0x28020
	dbStencilClear        register = 0x28028 // then DB_DEPTH_CLEAR
	paScScreenScissorTL   register = 0x28030
	dbZInfo               register = 0x28040 // then DB_STENCIL_INFO and the four bases
	dbZReadBaseHi         register = 0x28068
	paScWindowOffset      register = 0x28200 // then the window's scissor and PA_SC_CLIPRECT_RULE
	paScWindowScissorTL   register = 0x28204
	cbTargetMask          register = 0x28238 // then CB_SHADER_MASK
	paScGenericScissorTL  register = 0x28240
	paScVportScissor0TL   register = 0x28250
	paScVportZMin0        register = 0x282d0
	vgtResetIndex         register = 0x2840c
	cbBlendRed            register = 0x28414
	dbStencilControl      register = 0x2842c // then DB_STENCILREFMASK for each face
	paClVportXScale       register = 0x2843c
	spiPsInputCntl0       register = 0x28644
	spiPsInputEna         register = 0x286cc // then SPI_PS_INPUT_ADDR
	spiPsInControl        register = 0x286d8
	spiBarycCntl          register = 0x286e0
	spiShaderZFormat      register = 0x28710 // then SPI_SHADER_COL_FORMAT
	cbBlend0Control       register = 0x28780
	dbDepthControl        register = 0x28800
	dbEQAA                register = 0x28804
	cbColorControl        register = 0x28808
	dbShaderControl       register = 0x2880c
	paClClipCntl          register = 0x28810
	paSuScModeCntl        register = 0x28814
	paClVteCntl           register = 0x28818
	paClVsOutCntl         register = 0x2881c
	paSuPointSize         register = 0x28a00 // then PA_SU_POINT_MINMAX and PA_SU_LINE_CNTL
	paScModeCntl0         register = 0x28a48
	vgtShaderStagesEn     register = 0x28b54
	dbAlphaToMask         register = 0x28b70
	paSuPolyOffsetFmtCntl register = 0x28b78
	paSuPolyOffsetClamp   register = 0x28b7c
	paScAAConfig          register = 0x28be0 // then PA_SU_VTX_CNTL
	paScAAMask            register = 0x28c38
	cbColor0Base          register = 0x28c60
	cbColor0View          register = 0x28c6c
	cbColor0Info          register = 0x28c70
	cbColor0Attrib        register = 0x28c74
	cbColor0BaseExt       register = 0x28e40
	cbColor0Attrib2       register = 0x28ec0
	cbColor0Attrib3       register = 0x28ee0
	cbColorStride         register = 0x3c

	vgtPrimitiveType register = 0x30908
	vgtIndexType     register = 0x3090c
	geResetEnable    register = 0x3092c
)

// The hardware's numbers for Vulkan's.
var (
	primitives = [...]uint32{
		plain.Points: 1, plain.Lines: 2, plain.LineStrip: 3, plain.Triangles: 4, plain.TriangleFan: 5, plain.TriangleStrip: 6, plain.Patches: 9,
		plain.LinesAdjacency: 10, plain.LineStripAdjacency: 11, plain.TrianglesAdjacency: 12, plain.TriangleStripAdjacency: 13,
	}
	stencilOps = [...]uint32{
		plain.Keep: 0, plain.Clear: 1, plain.Replace: 3, plain.IncrementClamp: 5, plain.DecrementClamp: 6,
		plain.Invert: 7, plain.IncrementWrap: 8, plain.DecrementWrap: 9,
	}
	blendOps = [...]uint32{plain.Add: 0, plain.Subtract: 1, plain.Min: 2, plain.Max: 3, plain.ReverseSubtract: 4}
	factors  = [...]uint32{
		plain.FactorZero: 0, plain.FactorOne: 1, plain.SrcColor: 2, plain.InvSrcColor: 3, plain.SrcAlpha: 4, plain.InvSrcAlpha: 5,
		plain.DstAlpha: 6, plain.InvDstAlpha: 7, plain.DstColor: 8, plain.InvDstColor: 9, plain.SrcAlphaSaturate: 10,
		plain.ConstantColor: 13, plain.InvConstantColor: 14, plain.Src1Color: 15, plain.InvSrc1Color: 16,
		plain.Src1Alpha: 17, plain.InvSrc1Alpha: 18, plain.ConstantAlpha: 19, plain.InvConstantAlpha: 20,
	}
)

func bit(set bool, at int) uint32 {
	if set {
		return 1 << at
	}
	return 0
}

func log2(n uint32) uint32 { return uint32(bits.Len32(n) - 1) }

// setState writes every register that a draw depends on, as RADV would for the same state.
func (g *title) setState(d *draw) {
	g.setPrograms(d)
	g.setRaster(d)
	g.setViewports(d)
	g.setColors(d)
	g.setDepth(d)
}

func (g *title) load(name string) address {
	if g.code[name] == 0 {
		g.code[name] = g.place([]byte(built(name)))
	}
	return g.code[name]
}

func (g *title) setPrograms(d *draw) {
	const (
		rsrc1           = 7 | 0xc0<<12 | 1<<21 // registers to spare, 16- and 64-bit denormals, DX10_CLAMP
		passthrough     = 0x02002000
		withInstances   = 3 << 16 // ES_VGPR_COMP_CNT
		layerOrViewport = 3 << 18
		exportsDepth    = 1
		exportsMask     = 1 << 8
	)
	p := d.programs()
	files := p.Wave32
	if d.wave64 {
		files = p.Wave64
	}
	vertex, pixel := g.load(files[0])>>8, g.load(files[1])>>8
	g.set(spiShaderPgmLoES, vertex.low(), vertex.high())
	g.set(spiShaderPgmRsrc1GS, rsrc1, 4<<1|withInstances)
	g.set(spiShaderPgmLoPS, pixel.low(), pixel.high(), rsrc1, 3<<1)
	g.set(vgtShaderStagesEn, passthrough|bit(!d.wave64, 22))
	g.set(paClVsOutCntl, p.Outputs)
	g.set(spiPsInControl, p.Params|bit(!d.wave64, 15))
	first := bit(p.Outputs&layerOrViewport != 0, 0) // RADV makes these the first parameter too
	for i := range p.Params {
		g.set(spiPsInputCntl0+register(4*i), first+i|bit(p.Flat, 10))
	}
	g.set(spiPsInputEna, p.Inputs, p.Inputs)
	g.set(spiBarycCntl, 1<<24)
	g.set(dbShaderControl, p.Control)

	var formats, shift uint32
	for _, format := range p.Exports {
		if format != 0 {
			formats, shift = formats|format<<shift, shift+4
		}
	}
	g.set(spiShaderZFormat, map[uint32]uint32{exportsDepth: 1, exportsMask: 7}[p.Control&(exportsDepth|exportsMask)], formats)
}

func (g *title) setRaster(d *draw) {
	const (
		drawLines    = 1<<3 | 1<<5 | 1<<8
		transformAll = 0x43f
		centerAtHalf = 1 | 2<<1 | 5<<3
		atSamples    = 1 // SPI_PS_INPUT_ENA
	)
	biased := d.BiasConstant != 0 || d.BiasSlope != 0
	g.set(vgtPrimitiveType, primitives[d.Topology])
	g.set(paClClipCntl, bit(!d.MinusOneToOne, 19)|bit(d.Discard, 22)|1<<24|3*bit(d.DepthClamp, 26))
	g.set(paSuScModeCntl, uint32(d.Cull)|bit(d.Clockwise, 2)|uint32(d.Fill)*drawLines|7*bit(biased, 11)|bit(d.ProvokingLast, 19))
	g.set(paClVteCntl, transformAll)
	g.set(paSuPointSize, 8|8<<16, 0xffff<<16, uint32(d.LineWidth*8))
	g.setFloats(paSuPolyOffsetClamp, d.BiasClamp, 16*d.BiasSlope, d.BiasConstant, 16*d.BiasSlope, d.BiasConstant)

	samples := log2(d.anyTarget().Samples)
	g.set(paScAAConfig, samples|samples<<20, centerAtHalf)
	g.set(paScModeCntl0, bit(samples > 0, 0)|1<<1)
	g.set(dbEQAA, samples|samples*(d.programs().Inputs&atSamples)<<4|samples<<8|samples<<12)
	g.set(paScAAMask, d.SampleMask&0xffff*0x10001, d.SampleMask&0xffff*0x10001)
	g.set(dbAlphaToMask, bit(d.AlphaToCoverage, 0)|0xaa<<8)
}

const noWindowOffset = 1 << 31

func corners(r plain.Rect) []uint32 {
	return []uint32{r.X | r.Y<<16, r.X + r.Width | (r.Y+r.Height)<<16}
}

func (g *title) setViewports(d *draw) {
	const everything, inAnyClipRect = 0x4000_4000, 0xffff
	g.set(paScScreenScissorTL, 0, everything)
	g.set(paScWindowOffset, 0, noWindowOffset, everything, inAnyClipRect)
	g.set(paScGenericScissorTL, noWindowOffset, everything)
	for i, v := range d.Viewports {
		scale, offset := v.MaxDepth-v.MinDepth, v.MinDepth
		if d.MinusOneToOne {
			scale, offset = scale/2, offset+scale/2
		}
		g.setFloats(paClVportXScale+register(24*i), v.Width/2, v.X+v.Width/2, v.Height/2, v.Y+v.Height/2, scale, offset)
		g.setFloats(paScVportZMin0+register(8*i), min(v.MinDepth, v.MaxDepth), max(v.MinDepth, v.MaxDepth))
		scissor := corners(d.Scissors[i])
		g.set(paScVportScissor0TL+register(8*i), scissor[0]|noWindowOffset, scissor[1])
	}
}

func equation(e plain.Equation) uint32 { return factors[e.Src] | blendOps[e.Op]<<5 | factors[e.Dst]<<8 }

const colorNormal, colorResolve, ropCopy, ropXOR = 1 << 4, 3 << 4, 0xcc << 16, 0x66 << 16

func (g *title) setColors(d *draw) {
	var targetMask, shaderMask uint32
	for slot, format := range d.programs().Exports {
		shaderMask |= 0xf * bit(format != 0, 4*slot)
	}
	for slot, v := range d.colors {
		g.setColor(register(slot), v)
		b := d.Blend[slot]
		g.set(cbBlend0Control+register(4*slot), equation(b.Color)|equation(b.Alpha)<<16*bit(b.Alpha != b.Color, 0)|bit(b.Alpha != b.Color, 29)|b.Enable<<30)
		targetMask |= b.Mask * bit(v.surface != nil, 4*slot)
	}
	g.set(cbTargetMask, targetMask, shaderMask)
	g.setFloats(cbBlendRed, d.BlendConstants[:]...)
	if g.set(cbColorControl, colorNormal|ropCopy); d.XOR {
		g.set(cbColorControl, colorNormal|ropXOR)
	}
}

func colorInfo(f *format) uint32 { return f.color<<2 | uint32(f.number)<<8 | f.swap<<11 }

func (g *title) setColor(slot register, v view) {
	group := slot * cbColorStride
	if v.surface == nil {
		g.set(cbColor0Info+group, 0)
		return
	}
	base, samples := g.placed(v.surface).at>>8, log2(v.Samples)
	g.set(cbColor0Base+group, base.low())
	g.set(cbColor0BaseExt+4*slot, base.high())
	g.set(cbColor0View+group, v.slice|(v.slice+v.slices-1)<<13|v.level<<26, colorInfo(v.format), samples<<12|samples<<15)
	g.set(cbColor0Attrib2+4*slot, v.Height-1|(v.Width-1)<<14|(v.Levels-1)<<28)
	g.set(cbColor0Attrib3+4*slot, v.Slices-1|v.mode<<14|(1+bit(v.Kind == plain.Volume, 0))<<24|1<<27)
}

func (g *title) setDepth(d *draw) {
	const separateBackFace, step = 1 << 7, 1 << 24
	front, back, v := d.Front, d.Back, d.depth
	operations := func(s plain.Stencil) uint32 {
		return stencilOps[s.Fail] | stencilOps[s.Pass]<<4 | stencilOps[s.DepthFail]<<8
	}
	values := func(s plain.Stencil) uint32 { return s.Reference | s.CompareMask<<8 | s.WriteMask<<16 | step }
	g.set(dbRenderControl, 0)
	g.set(dbDepthControl, bit(d.StencilTest, 0)|bit(d.DepthTest, 1)|bit(d.DepthWrite, 2)|bit(d.DepthBounds, 3)|
		uint32(d.DepthCompare)<<4|separateBackFace|uint32(front.Compare)<<8|uint32(back.Compare)<<20)
	g.set(dbStencilControl, operations(front)|operations(back)<<12, values(front), values(back))
	g.setFloats(dbDepthBoundsMin, d.MinBounds, d.MaxBounds)
	if v.surface == nil {
		g.set(dbZInfo, 0, 0)
		return
	}
	format, biasFormat := uint32(3), uint32(256-23|1<<8)
	if v.Format.Bytes == 2 {
		format, biasFormat = 1, 256-16
	}
	p := g.placed(v.surface)
	depth, stencil := p.at>>8, p.stencil>>8
	g.set(paSuPolyOffsetFmtCntl, biasFormat)
	g.set(dbDepthView, v.slice|(v.slice+v.slices-1)<<13|v.level<<26)
	g.set(dbDepthSizeXY, v.Width-1|(v.Height-1)<<16)
	g.set(dbZInfo, format|log2(v.Samples)<<2|v.mode<<4|(v.Levels-1)<<16, bit(v.Format.Stencil, 0)|v.mode<<4,
		depth.low(), stencil.low(), depth.low(), stencil.low())
	g.set(dbZReadBaseHi, depth.high(), stencil.high(), depth.high(), stencil.high())
}
