package abi

import "errors"

// ErrNeedsGroup is Compile's error for a Vertex program whose waves work together. Compile it as
// a Primitive program with GroupState.Passthrough.
var ErrNeedsGroup = errors.New("the program shares memory between its waves, so it cannot be a vertex shader")

// MaxGroupLanes is the most lanes in a group of a Primitive or Hull program.
const MaxGroupLanes = 256

// GroupState is the part of State for Primitive and Hull.
type GroupState struct {
	// Lanes is the size of a group, in whole waves. It bounds the vertices and the primitives that
	// go in and that come out.
	Lanes uint32

	// The rest is for Primitive.

	// Corners is the number of vertices in a primitive that comes out: 1, 2 or 3.
	Corners uint32
	// ItemSize is VGT_ESGS_RING_ITEMSIZE, which scales the places of a primitive's vertices.
	ItemSize uint32
	// VerticesOut and PrimitivesOut are the most that each invocation of a geometry stage makes, or 0 without one.
	VerticesOut, PrimitivesOut uint32
	// Passthrough gives the program its primitive ready to export.
	Passthrough bool
	// Domain is set if the vertices come from the tessellator.
	Domain bool
	// NoMesh asks for a compute module even where a mesh module would do.
	NoMesh bool
}

// MeshLimits are what a device allows a mesh shader. They are zero if it has none.
type MeshLimits struct {
	Invocations, Vertices, Primitives    uint32
	SharedBytes, OutputBytes, Components uint32
}

// A Primitive or Hull program's user data has four more words, which the program gets in s[0:1] and s[6:7].
const (
	UserDataTable       = 32 // SPI_SHADER_USER_DATA_ADDR_LO and HI
	UserDataBackHalf    = 34 // the address in SPI_SHADER_PGM_LO_GS or _HS, where a fused front half jumps
	MergedUserDataWords = 36
)

// A launch table says what the geometry engine would give each group. It starts with a header of
// GroupWords for each.
const (
	GroupData    = 0 // the word of the table where its vertices start; its primitives follow them
	GroupCounts  = 1 // vertices | primitives<<16, neither of them 0
	GroupOffchip = 2 // its offset in the off-chip ring
	GroupFactors = 3 // its offset in the ring of tessellation factors
	GroupWords   = 4
)

// A vertex in a launch table is its id and its instance. One from the tessellator is u, v, its
// patch's place in the hull group, and the patch's id.
const (
	VertexWords       = 2
	DomainVertexWords = 4
)

// A primitive in a launch table starts with a byte for the place of each of six vertices in the
// group, and a byte for the invocation of the geometry program. Its last word is its id.
// For Hull it is an output control point: the patch's place in the group stands for the first
// vertex, and the point's number for the invocation.
const (
	PrimitiveInvocation = 6 // a byte offset
	PrimitiveID         = 2
	PrimitiveWords      = 3
)

// Launch is a run of groups. Dispatch it along x, as compute or mesh workgroups.
type Launch struct {
	// Table is the device address of a launch table with this many Groups.
	Table  uint64
	Groups uint32
	// First is the table's group to start at. Instance is added to each vertex's, and goes up by one
	// each time that the run passes the table's end and starts again.
	First, Instance uint32
	// Output is the device address of Info.OutputBytes for each group. Those start with the
	// VkDrawIndirectCommand that draws the group's primitives, as a list, through Shader.Feed.
	Output uint64
}

// The words at ParamLaunch.
const (
	LaunchTable    = 0 // two words
	LaunchOutput   = 2 // two words
	LaunchGroups   = 4
	LaunchFirst    = 5
	LaunchInstance = 6
)

// SetLaunch says which groups a Primitive or Hull module runs.
func (b *Bindings) SetLaunch(l *Launch) {
	b.setAddress(ParamLaunch+LaunchTable, l.Table)
	b.setAddress(ParamLaunch+LaunchOutput, l.Output)
	words := b.Params[ParamLaunch:]
	words[LaunchGroups], words[LaunchFirst], words[LaunchInstance] = l.Groups, l.First, l.Instance
}

// GroupLanes returns how many lanes work together, or 0 for a stage that has no groups.
func (s *State) GroupLanes() uint32 {
	switch s.Stage {
	case Compute:
		size := s.Compute.GroupSize
		return size[0] * size[1] * size[2]
	case Primitive, Hull:
		return s.Group.Lanes
	}
	return 0
}

// SharedBytes returns the size of a group's LDS.
func (s *State) SharedBytes() uint32 {
	const granule, most = 512, 64 << 10
	var size uint32 // RSRC2.LDS_SIZE
	switch s.Stage {
	case Compute:
		size = s.Rsrc2 >> 15 & 0x1ff
	case Vertex, Primitive:
		size = s.Rsrc2 >> 19 & 0xff
	case Hull:
		size = s.Rsrc2 >> 18 & 0x1ff
	}
	return min(size*granule, most)
}
