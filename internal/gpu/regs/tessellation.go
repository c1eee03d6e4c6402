package regs

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Domain is VGT_TF_PARAM.TYPE.
type Domain uint8

// The domains.
const (
	Isolines Domain = iota
	Triangles
	Quads
)

// Edges returns how many outer factors a patch has.
func (d Domain) Edges() int { return int(d) + 2 }

// Factors returns how many it has in all. The inner ones come last.
func (d Domain) Factors() int { return 2*int(d) + 2 }

// Partitioning is VGT_TF_PARAM.PARTITIONING.
type Partitioning uint8

// The partitionings.
const (
	Integer Partitioning = iota
	PowerOfTwo
	FractionalOdd
	FractionalEven
)

// TessOutput is VGT_TF_PARAM.TOPOLOGY.
type TessOutput uint8

// What the tessellator makes.
const (
	Points TessOutput = iota
	Lines
	Clockwise
	CounterClockwise
)

// Tessellation is the state of the tessellator.
type Tessellation struct {
	Domain       Domain
	Partitioning Partitioning
	Output       TessOutput
	// Least and Most bound the factors. Most is 0 if the title has not set it.
	Least, Most float32
}

// Corners returns the number of vertices in each primitive.
func (t *Tessellation) Corners() int { return min(int(t.Output)+1, 3) }

// Clamp applies the bounds to a factor.
func (t *Tessellation) Clamp(factor float32) float32 {
	if t.Most > 0 {
		return min(max(factor, t.Least), t.Most)
	}
	return factor
}

// Rings is the memory through which a hull program hands its results on.
type Rings struct {
	// Factors is the address of the ring of tessellation factors.
	Factors     gpu.Address
	FactorBytes uint32
	// The off-chip ring has a buffer for each hull group. Only programs know where it is.
	Buffers, BufferBytes uint32
}

// RingsOf decodes the rings.
func RingsOf(r *gpu.Registers) Rings {
	const largestBuffer = 32 << 10
	u := &r.UserConfig
	return Rings{
		Factors: Address(u[TFMemoryBase], u[TFMemoryBaseHi]), FactorBytes: 4 * Field(u[TFRingSize], 0, 16),
		Buffers: Field(u[HSOffchipParam], 0, 9) + 1, BufferBytes: largestBuffer >> Field(u[HSOffchipParam], 9, 2),
	}
}

func (g *Geometry) decodeTessellation(r *gpu.Registers) error {
	c := ContextOf(r)
	t := Tessellation{
		Domain: Domain(Field(c[TFParam], 0, 2)), Partitioning: Partitioning(Field(c[TFParam], 2, 3)), Output: TessOutput(Field(c[TFParam], 5, 3)),
		Most: c.float(MaxTessLevel), Least: c.float(MaxTessLevel + 1),
	}
	patches, in, out := Field(c[LSHSConfig], 0, 8), Field(c[LSHSConfig], 8, 6), Field(c[LSHSConfig], 14, 6)
	g.Hull = program(r, abi.Hull, c[ShaderStagesEnable]&hullWave32, c[TmpRingSize])
	switch points := max(in, out); {
	case t.Domain > Quads || t.Partitioning > FractionalEven || t.Output > CounterClockwise || t.Output != Points && (t.Output == Lines) != (t.Domain == Isolines):
		return fmt.Errorf("VGT_TF_PARAM %#x: no such domain, partitioning and topology", c[TFParam])
	case min(patches, in, out) == 0 || points > MaxControlPoints:
		return fmt.Errorf("VGT_LS_HS_CONFIG: a group cannot have %d patches of %d and %d control points", patches, in, out)
	case g.Hull.Address == 0:
		return errors.New("SPI_SHADER_PGM_LO_LS: there is no hull program")
	default:
		g.Hull.Group.Lanes = groupLanes(&g.Hull, points, patches*points)
		patches = min(patches, g.Hull.Group.Lanes/points)
	}
	g.Tessellation, g.Assembly.ControlPoints = t, in
	g.HullShape = GroupShape{Vertices: patches * in, Primitives: patches * out, Invocations: out}
	return nil
}
