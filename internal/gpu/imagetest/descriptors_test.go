package imagetest

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
	"github.com/caliban-hle/caliban/internal/gpu/tiling"
)

// The swizzle modes, by addrlib's names and numbers.
const (
	linear    = 0
	sw256S    = 1
	sw256D    = 2
	sw4KS     = 5
	sw4KD     = 6
	sw64KS    = 9
	sw64KD    = 10
	sw64KST   = 17
	sw64KDT   = 18
	sw4KSX    = 21
	sw4KDX    = 22
	sw64KZX   = 24
	sw64KSX   = 25
	sw64KDX   = 26
	sw64KRX   = 27
	tileBytes = 64 << 10
)

// placement is where a surface lies in guest memory.
type placement struct {
	at, stencil address
	planes      []plane
}

type plane struct {
	at address
	*tiling.Layout
}

// placed lays a surface out at its first use. Package tiling's own tests hold its equations against addrlib.
func (g *title) placed(s *surface) placement {
	if p, ok := g.surfaces[s]; ok {
		return p
	}
	var p placement
	add := func(bytes uint32, at address) address {
		width, height, slices := s.Blocks(0)
		layout, err := tiling.New(tiling.Shape{
			Mode: tiling.Mode(s.mode), Volume: s.Kind == plain.Volume, ElementBytes: bytes,
			Width: width, Height: height, Slices: slices, Levels: s.Levels, Samples: s.Samples,
		})
		if err != nil {
			panic(err)
		}
		if at == 0 {
			at = g.reserve(int(layout.Size()), max(256, uint64(1)<<layout.BlockBytes))
		}
		p.planes = append(p.planes, plane{at, layout})
		return at
	}
	if p.at = add(s.Format.Bytes, g.surfaces[s.over].at); s.Format.Stencil {
		p.stencil = add(1, 0)
	}
	if g.surfaces[s] = p; s.Texels != nil {
		g.write(s, s.Texels)
	}
	return p
}

// elements calls do with each element's bytes in guest memory, in the order of Texels.
func (g *title) elements(s *surface, access func(address, int) []byte, do func([]byte)) {
	for _, p := range g.placed(s).planes {
		bytes := access(p.at, int(p.Size()))
		for level := range s.Levels {
			width, height, slices := s.Blocks(level)
			for i := range width * height * slices {
				do(bytes[p.Offset(level, i%width, i/width%height, i/width/height, 0):][:p.ElementBytes])
			}
		}
	}
}

func (g *title) write(s *surface, texels []byte) {
	g.elements(s, g.writable, func(element []byte) { texels = texels[copy(element, texels):] })
}

func (g *title) read(s *surface) (texels []byte) {
	g.elements(s, g.readable, func(element []byte) { texels = append(texels, element...) })
	return texels
}

// selects returns the DST_SEL fields for a swizzle such as "zyx1".
func selects(swizzle string) (fields uint32) {
	for i, c := range swizzle {
		fields |= uint32(strings.IndexRune("01..xyzw", c)) << (3 * i)
	}
	return fields
}

func bufferDescriptor(at address, stride, records int) [4]uint32 {
	const float32Format, resourceLevel = 22 << 12, 1 << 24
	checked := uint32(3) // the offset
	if stride != 0 {
		checked = 1 // the index
	}
	return [4]uint32{at.low(), at.high() | uint32(stride)<<16, uint32(records), selects("xyzw") | float32Format | resourceLevel | checked<<28}
}

func (g *title) imageDescriptor(v view) [8]uint32 {
	const multisampled, resourceLevel = 14, 1 << 31
	p, f := g.placed(v.surface), v.format
	base := p.at >> 8
	if v.stencil {
		base, f = p.stencil>>8, formats["r8ui"]
	}
	swizzle := []byte(f.swizzle)
	for i, source := range v.swizzle {
		if source != plain.Identity {
			swizzle[i] = ("01" + f.swizzle)[source-plain.Zero]
		}
	}
	kind := map[plain.Kind]uint32{plain.Line: 8, plain.Flat: 9, plain.Volume: 10, plain.Cube: 11, plain.Array: 13}[v.Kind]
	lastLevel, maxMip := v.level+v.levels-1, v.Levels-1
	if v.Samples > 1 {
		kind, lastLevel, maxMip = multisampled, log2(v.Samples), log2(v.Samples)
	}
	return [8]uint32{
		base.low(),
		base.high() | f.image<<20 | (v.Width-1)<<30,
		(v.Width-1)>>2 | (v.Height-1)<<14 | resourceLevel,
		selects(string(swizzle)) | v.level<<12 | lastLevel<<16 | v.mode<<20 | kind<<28,
		v.slice + v.slices - 1 | v.slice<<16,
		maxMip<<4 | 4<<20,
	}
}

func samplerDescriptor(s plain.Sampler) [4]uint32 {
	clamps := [...]uint32{plain.Repeat: 0, plain.Mirror: 1, plain.ClampToEdge: 2, plain.ClampToBorder: 6}
	borders := [...]uint32{plain.TransparentBlack: 0, plain.OpaqueBlack: 1, plain.OpaqueWhite: 2}
	fixed := func(v float32, bits int) uint32 { return uint32(int32(v*256)) & (1<<bits - 1) }
	ratio := log2(max(1, s.Anisotropy))
	filter := func(linear bool) uint32 { return bit(linear, 0) | bit(ratio > 0, 1) }
	return [4]uint32{
		clamps[s.Wrap[0]] | clamps[s.Wrap[1]]<<3 | clamps[s.Wrap[2]]<<6 | ratio<<9 | uint32(s.Compare)<<12,
		fixed(s.MinLOD, 12) | fixed(s.MaxLOD, 12)<<12,
		fixed(s.Bias, 14) | filter(s.LinearMag)<<20 | filter(s.LinearMin)<<22 | (1+bit(s.LinearMip, 0))<<26,
		borders[s.Border] << 30,
	}
}

// descriptorSet is common.glsl's, as RADV lays it out.
type descriptorSet struct {
	constants, storage [4]uint32
	texture, _         [8]uint32 // the second is the FMASK, of which there is none
	sampler, _         [4]uint32
	canvas             [8]uint32
}

func (g *title) descriptorSet(d *draw) descriptorSet {
	constants := bytesOf(d.constants)
	set := descriptorSet{constants: bufferDescriptor(g.place(constants), 0, len(constants))}
	if d.storage != nil {
		set.storage = bufferDescriptor(g.buffer(d.storage), 0, len(d.storage.Bytes))
	}
	if d.texture.surface != nil {
		set.texture, set.sampler = g.imageDescriptor(d.texture), samplerDescriptor(d.sampler)
	}
	if d.canvas.surface != nil {
		set.canvas = g.imageDescriptor(d.canvas)
	}
	return set
}

// The user data of the programs.
const (
	vertexBuffersSGPR = spiShaderUserDataGS + 4*iota
	baseVertexSGPR
	firstInstanceSGPR
	vertexSetSGPR
	pixelSetSGPR = spiShaderUserDataPS + 8
)

func (g *title) bindSet(set address) {
	g.set(vertexSetSGPR, set.low())
	g.set(pixelSetSGPR, set.low())
}

func (g *title) vertexBuffers(d *draw) address {
	return g.place(bytesOf(bufferDescriptor(g.place(bytesOf(d.vertices...)), int(unsafe.Sizeof(vertex{})), len(d.vertices))))
}

func (g *title) bind(d *draw) {
	g.set(vertexBuffersSGPR, g.vertexBuffers(d).low())
	g.bindSet(g.place(bytesOf(g.descriptorSet(d))))
}

// A call is the packet that starts a draw.
type call int

const (
	direct call = iota
	fromIndexBase
	indirect
	indirectMulti
)

const autoIndex = 2 // VGT_DRAW_INITIATOR.SOURCE_SELECT

func (g *title) placeIndices(d *draw) address {
	var narrow []byte
	for _, index := range d.indices {
		narrow = append(narrow, bytesOf(index)[:d.indexBytes]...)
	}
	g.set(vgtIndexType, map[int]uint32{2: 0, 4: 1, 1: 2}[d.indexBytes])
	g.set(geResetEnable, bit(d.Restart, 0))
	g.set(vgtResetIndex, 1<<(8*d.indexBytes)-1)
	return g.place(narrow)
}

func (g *title) draw(d *draw) {
	g.setState(d)
	g.bind(d)
	count, base, available := d.count(), d.first, uint32(len(d.indices))
	arguments, initiator := []uint32{count, d.instances, d.first, d.firstInstance}, uint32(autoIndex)
	var indices address
	if d.indices != nil {
		indices, base, initiator = g.placeIndices(d), uint32(d.baseVertex), 0
		arguments = slices.Insert(arguments, 3, base)
		g.packet(indexBase, indices.low(), indices.high())
		g.packet(indexBufferSize, available)
	}
	if d.override != nil {
		d.override(g)
	}
	if d.call >= indirect {
		g.drawIndirect(d, arguments, initiator)
		return
	}
	g.set(baseVertexSGPR, base, d.firstInstance)
	g.packet(numInstances, d.instances)
	switch first := indices + address(int(d.first)*d.indexBytes); {
	case d.indices == nil:
		g.packet(drawIndexAuto, count, initiator)
	case d.call == fromIndexBase:
		g.packet(drawIndexOffset2, available, d.first, count, initiator)
	default:
		g.packet(drawIndex2, available-d.first, first.low(), first.high(), count, initiator)
	}
}

// drawIndirect has the GPU itself copy the arguments into place. The multiple form draws each instance by a record of its own.
func (g *title) drawIndirect(d *draw, arguments []uint32, initiator uint32) {
	const drawArguments, countInMemory = 1, 1 << 30
	records, stride := arguments, uint32(4*len(arguments))
	if d.call == indirectMulti {
		records = nil
		for i := range d.instances + 1 { // the count in memory leaves the last out
			arguments[1], arguments[len(arguments)-1] = 1, d.firstInstance+i
			records = append(records, arguments...)
		}
	}
	at := g.reserve(4*len(records), 256)
	g.copy(at, g.place(bytesOf(records...)), 4*len(records))
	g.packet(setBase, drawArguments, at.low(), at.high())
	single, multi := uint32(drawIndirect), uint32(drawIndirectMulti)
	if d.indices != nil {
		single, multi = drawIndexIndirect, drawIndexMulti
	}
	baseAt, instanceAt := uint32(baseVertexSGPR-shaderRegisters)/4, uint32(firstInstanceSGPR-shaderRegisters)/4
	if d.call == indirect {
		g.packet(single, 0, baseAt, instanceAt, initiator)
		return
	}
	count := g.place(bytesOf(d.instances))
	g.packet(multi, 0, baseAt, instanceAt, countInMemory, d.instances+1, count.low(), count.high(), stride, initiator)
}

func (g *title) copy(to, from address, size int) {
	const waitAndUseL2 = 1<<31 | 3<<29 | 3<<20
	g.packet(dmaData, waitAndUseL2, from.low(), from.high(), to.low(), to.high(), uint32(size))
}
