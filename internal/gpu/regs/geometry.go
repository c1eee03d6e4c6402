package regs

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// The registers of the geometry engine. Their fields are from Mesa's register database.
const (
	MaxOutputPerGroup  = 0x1ff // GE_MAX_OUTPUT_PER_SUBGROUP
	MaxTessLevel       = 0x286 // VGT_HOS_MAX_TESS_LEVEL, and then the minimum
	GSOnChipControl    = 0x291
	GSOutPrimitiveType = 0x29b
	PrimitiveIDEnable  = 0x2a1
	ESGSItemSize       = 0x2ab
	GSMaxVertOut       = 0x2ce
	NGGGroupControl    = 0x2d3 // GE_NGG_SUBGRP_CNTL
	LSHSConfig         = 0x2d6
	TFParam            = 0x2db
	GSInstanceCount    = 0x2e4

	// Shader registers.
	GSUserDataAddress = 0x082
	GSProgram         = 0x088
	HSUserDataAddress = 0x102
	HSProgram         = 0x108
	HSRsrc1           = 0x10a
	HSUserData        = 0x10c
	LSProgram         = 0x148

	// User-config registers.
	TFRingSize     = 0x24e
	HSOffchipParam = 0x24f
	TFMemoryBase   = 0x250
	TFMemoryBaseHi = 0x261
)

// Bits of VGT_SHADER_STAGES_EN.
const (
	HullEnable     = 1 << 2
	GeometryEnable = 1 << 5
	fastLaunch     = 3 << 19
	hullWave32     = 1 << 21
)

// MaxControlPoints is the most vertices in a patch.
const MaxControlPoints = 32

// Assembly says how a draw's vertices make primitives.
type Assembly struct {
	Type          Primitive
	ControlPoints uint32
	// Adjacent is set if a primitive keeps its adjacent vertices, for a geometry program.
	Adjacent, ProvokingLast bool
}

// strides has, for each primitive type, how many vertices the first primitive takes and how many each after it.
// A quad, which is two triangles, counts as one.
var strides = [1 << 8]struct{ first, next uint32 }{
	PointList: {1, 1}, LineList: {2, 2}, LineStrip: {2, 1}, LineLoop: {2, 1},
	TriangleList: {3, 3}, TriangleFan: {3, 1}, TriangleStrip: {3, 1}, Polygon: {3, 1}, RectList: {3, 3}, LegacyRectList: {3, 3},
	LineListAdjacency: {4, 4}, LineStripAdjacency: {4, 1}, TriangleListAdjacency: {6, 6}, TriangleStripAdjacency: {6, 2},
	QuadList: {4, 4}, QuadStrip: {4, 2},
}

// GroupShape is the most that goes into a group of an NGG or hull program.
type GroupShape struct {
	// Primitives counts each invocation of a geometry program, or each output control point.
	Vertices, Primitives uint32
	// Invocations is how many of those a primitive or a patch has.
	Invocations uint32
	// Unshared has a bit for each corner of a primitive that never reuses an earlier one's vertex.
	Unshared uint8
}

// Geometry is the state of a draw whose programs run in groups.
type Geometry struct {
	Assembly     Assembly
	Tessellation Tessellation
	// Hull is set only if Program's Group.Domain is.
	Program, Hull    abi.State
	Shape, HullShape GroupShape
	// Output is the kind of list that Program makes.
	Output Primitive
}

// RunsInGroups reports whether a draw has NGG stages other than a passthrough vertex program.
func (c *Context) RunsInGroups() bool {
	enabled := c[ShaderStagesEnable]
	return enabled&NGGEnable != 0 && enabled&(NGGPassthrough|HullEnable|GeometryEnable) != NGGPassthrough
}

// Decode reads the registers of an NGG draw.
func (g *Geometry) Decode(r *gpu.Registers) error {
	c := ContextOf(r)
	enabled := c[ShaderStagesEnable]
	*g = Geometry{Program: program(r, abi.Primitive, enabled&NGGWave32, c[TmpRingSize])}
	g.Program.Group = abi.GroupState{Passthrough: enabled&NGGPassthrough == NGGPassthrough, Domain: enabled&HullEnable != 0, ItemSize: Field(c[ESGSItemSize], 0, 15)}
	g.Assembly = Assembly{
		Type: Primitive(Field(r.UserConfig[PrimitiveType], 0, 6)), Adjacent: enabled&GeometryEnable != 0, ProvokingLast: bit(c[SetupMode], 19),
	}
	switch {
	case enabled&fastLaunch != 0:
		return fmt.Errorf("VGT_SHADER_STAGES_EN %#x: GS_FAST_LAUNCH is not implemented", enabled)
	case g.Program.Group.Domain != (g.Assembly.Type == Patch):
		return fmt.Errorf("VGT_SHADER_STAGES_EN %#x: tessellation and patches go only with each other, and VGT_PRIMITIVE_TYPE is %d", enabled, g.Assembly.Type)
	case g.Program.Group.Domain:
		if err := g.decodeTessellation(r); err != nil {
			return err
		}
	case g.Assembly.Size() == 0:
		return fmt.Errorf("VGT_PRIMITIVE_TYPE %d is not implemented", g.Assembly.Type)
	}
	return errors.Join(c.vertexOutputs(&g.Program), g.decodeOutput(c), g.decodeShape(c))
}

// Size returns how many vertices the first primitive takes.
func (a *Assembly) Size() uint32 {
	if a.Type == Patch {
		return a.ControlPoints
	}
	return strides[a.Type].first
}

// Primitives returns how many points, lines, triangles or patches a strip of so many vertices has.
func (a *Assembly) Primitives(vertices uint32) uint32 {
	first := a.Size()
	if vertices < first {
		return 0
	}
	switch a.Type {
	case Patch:
		return vertices / first
	case LineLoop:
		return vertices
	case QuadList, QuadStrip:
		return 2 * ((vertices-first)/strides[a.Type].next + 1)
	}
	return (vertices-first)/strides[a.Type].next + 1
}

// decodeOutput finds what the program makes. Without a geometry stage that is what it is given.
func (g *Geometry) decodeOutput(c *Context) error {
	lists := [...]Primitive{PointList, LineList, TriangleList, RectList, LegacyRectList}
	kind := Field(c[GSOutPrimitiveType], 0, 6)
	switch input := g.Assembly.Type; {
	case g.Assembly.Adjacent && kind >= uint32(len(lists)):
		return fmt.Errorf("VGT_GS_OUT_PRIM_TYPE %d is reserved", kind)
	case g.Assembly.Adjacent:
		g.Output = lists[kind]
	case input == Patch:
		g.Output = lists[g.Tessellation.Corners()-1]
	case input == PointList, input == RectList, input == LegacyRectList:
		g.Output = input
	case g.Assembly.Size() == 2, input == LineListAdjacency, input == LineStripAdjacency:
		g.Output = LineList
	default:
		g.Output = TriangleList
	}
	g.Program.Group.Corners = strides[g.Output].first
	return nil
}

// groupLanes chooses the size of a group. The registers give only the largest: a program must also
// work in the smaller ones that end a draw. One wave needs no barrier and fits any mesh shader, but
// a group has all its LDS whatever its size, so a program with much of it gets more waves.
func groupLanes(s *abi.State, least, most uint32) uint32 {
	const sharedBytesPerLane, plenty = 128, 128
	wave := uint32(s.WaveSize)
	lanes := max(least, min(s.SharedBytes()/sharedBytesPerLane, plenty, most))
	return (lanes + wave - 1) / wave * wave
}

func (g *Geometry) decodeShape(c *Context) error {
	vertices, primitives := Field(c[GSOnChipControl], 0, 11), Field(c[GSOnChipControl], 11, 11)
	invocations, outputs := uint32(1), uint32(1) // the lanes that each invocation needs for what it makes
	if g.Assembly.Adjacent {
		if bit(c[GSInstanceCount], 0) {
			invocations = max(Field(c[GSInstanceCount], 2, 7), 1)
		}
		group := &g.Program.Group
		group.VerticesOut, group.PrimitivesOut = max(Field(c[GSMaxVertOut], 0, 11), 1), max(Field(c[NGGGroupControl], 0, 9), 1)
		outputs = max(group.VerticesOut, group.PrimitivesOut)
		primitives = min(primitives*invocations, Field(c[MaxOutputPerGroup], 0, 10)/outputs)
	}
	if outputs > abi.MaxGroupLanes {
		return fmt.Errorf("VGT_GS_MAX_VERT_OUT: %d vertices do not fit in a group", outputs)
	}
	least := outputs * invocations
	if perInstance := bit(c[GSInstanceCount], 31); perInstance || least > abi.MaxGroupLanes {
		least, primitives = outputs, 1
	}
	lanes := groupLanes(&g.Program, least, max(vertices, primitives*outputs))
	g.Program.Group.Lanes = lanes
	// A group always takes its first primitive, so limits that a title has left at 0 are only slow.
	g.Shape = GroupShape{Vertices: min(vertices, lanes), Primitives: max(min(primitives, lanes/outputs), 1), Invocations: invocations}
	// A program that passes a primitive's id on in its provoking vertex needs that to itself.
	if ownProvoking := bit(c[PrimitiveIDEnable], 2); ownProvoking && !g.Assembly.Adjacent {
		if g.Shape.Unshared = 1; g.Assembly.ProvokingLast {
			g.Shape.Unshared <<= g.Program.Group.Corners - 1
		}
	}
	return nil
}

// MergedUserData returns the user data of a Primitive or Hull program.
func MergedUserData(r *gpu.Registers, s *abi.State) (words [abi.MergedUserDataWords]uint32) {
	table, backHalf := GSUserDataAddress, GSProgram
	if s.Stage == abi.Hull {
		table, backHalf = HSUserDataAddress, HSProgram
	}
	copy(words[:], UserData(r, s))
	copy(words[abi.UserDataTable:], r.Shader[table:][:2])
	address := Address(r.Shader[backHalf], r.Shader[backHalf+1])
	words[abi.UserDataBackHalf], words[abi.UserDataBackHalf+1] = uint32(address), uint32(address>>32)
	return words
}
