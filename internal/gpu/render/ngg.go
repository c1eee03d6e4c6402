package render

import (
	"errors"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/geometry"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// groups is what draws keep whose NGG program runs in groups. docs/geometry.md describes them.
type groups struct {
	geometry  regs.Geometry
	userData  [abi.MergedUserDataWords]uint32
	assembler geometry.Assembler
	vertices  []geometry.Vertex
	table     geometry.Table
	tables    tables
	patches   patches

	// output is what compute modules write to. They use its halves in turn, so that one can run
	// while the last one's primitives are drawn.
	output *vulkan.Buffer
	half   uint64

	meshDraws uint64
}

const (
	outputHalfBytes = 8 << 20
	// maxTableWords bounds memory: a draw that needs more is launched in parts.
	maxTableWords = 1 << 20
)

var listTopologies = [...]vulkan.Topology{1: vulkan.PointList, 2: vulkan.LineList, 3: vulkan.TriangleList}

// deriveGroups returns the state of the NGG program, and readies the stages before it.
func (r *Renderer) deriveGroups(g *gpu.Registers) (abi.State, error) {
	s, n := &r.graphics.state, &r.graphics.groups
	if err := n.geometry.Decode(g); err != nil {
		return abi.State{}, err
	}
	s.output = n.geometry.Output
	n.assembler.Assembly, n.assembler.Restart, n.assembler.RestartIndex = n.geometry.Assembly, s.restart, s.restartIndex
	state := n.geometry.Program
	state.Group.NoMesh = r.config.NoMeshShaders || isRectangles(s.output) // they need a geometry stage
	if state.Group.Domain {
		n.patches.program = r.sameOrProgram(n.patches.program, &n.geometry.Hull)
	}
	return state, nil
}

// drawPassthrough runs the program as a vertex shader, unless it turns out to need its group.
func (r *Renderer) drawPassthrough(g *gpu.Registers, d *gpu.Draw) error {
	err := r.drawVertices(g, d)
	if err == nil || !errors.Is(err, abi.ErrNeedsGroup) {
		return err
	}
	s := &r.graphics.state
	s.vertex.needsGroup, s.valid = true, false
	if err := r.derive(g, d); err != nil {
		return err
	}
	return r.drawGroups(g, d)
}

// drawGroups does what the geometry engine does before an NGG program, and launches its groups.
func (r *Renderer) drawGroups(g *gpu.Registers, d *gpu.Draw) error {
	gr := &r.graphics
	n := &gr.groups
	if err := r.choosePixel(g); err != nil {
		return err
	}
	n.userData = regs.MergedUserData(g, &gr.state.vertex.state)
	if err := r.chooseVertex(n.userData[:]); err != nil {
		return err
	}
	group := &n.geometry.Program.Group
	gr.indices.topology, gr.indices.restart = listTopologies[group.Corners], false
	key := n.keyOf(g, d)
	if table, found := r.findTable(&key); found {
		return r.launchTable(table.words, table.groups, d.Instances)
	}
	indices, err := r.readIndices(d)
	if err != nil {
		return err
	}
	if n.table.Reset(n.geometry.Shape, group.Domain); group.Domain {
		return r.drawPatches(g, indices, d.Instances)
	}
	// Instances share a table, unless it is too large or they are so small that they should share groups.
	for instance := range d.Instances {
		lanes, whole := uint32(0), true
		for id, corners := range n.assembler.All(indices) {
			n.table.Add(n.verticesOf(corners, key.offset, instance), id)
			if lanes += n.geometry.Shape.Invocations; n.table.Words() < maxTableWords {
				continue
			}
			if err := r.launchClosed(); err != nil {
				return err
			}
			whole = false
		}
		if instance == 0 && whole && (lanes == 0 || 4*lanes > n.geometry.Shape.Primitives) {
			n.table.Close()
			words, count := n.table.Take()
			n.tables.keep(&key, knownTable{gr.indices.raw, words, count})
			return r.launchTable(words, count, d.Instances)
		}
	}
	n.table.Close()
	return r.launchClosed()
}

func (n *groups) verticesOf(indices []uint32, offset, instance uint32) []geometry.Vertex {
	n.vertices = n.vertices[:0]
	for _, index := range indices {
		n.vertices = append(n.vertices, geometry.Vertex{index + offset, instance})
	}
	return n.vertices
}

// stageTable gives the current batch a launch table.
func (r *Renderer) stageTable(words []uint32) (address uint64, err error) {
	span, err := r.stream.Stage(4*uint64(len(words)), 16)
	if err != nil {
		return 0, err
	}
	copy(span.Bytes(), pm4.Bytes(words))
	return span.Address(), nil
}

// launchClosed runs and draws the groups that have been closed.
func (r *Renderer) launchClosed() error {
	words, count := r.graphics.groups.table.Take()
	return r.launchTable(words, count, 1)
}

// launchTable runs and draws a table's groups for each instance.
func (r *Renderer) launchTable(words []uint32, count, instances uint32) error {
	gr := &r.graphics
	most := uint64(vulkan.MaxGroupsOrDraws)
	if !gr.vertex.Mesh {
		most = min(most, outputHalfBytes/uint64(gr.vertex.OutputBytes))
	}
	launch, staged := abi.Launch{Groups: count}, stream.Serial(0)
	for done, total := uint64(0), uint64(launch.Groups)*uint64(instances); done < total; done += most {
		err := r.settle(func() error {
			if err := r.bind(&gr.vertex, gr.state.borderColors); err != nil {
				return err
			}
			return r.bindPixels()
		})
		if err == nil && staged != r.stream.Serial() {
			staged = r.stream.Serial()
			launch.Table, err = r.stageTable(words)
		}
		if err != nil {
			return err
		}
		launch.First, launch.Instance = uint32(done%uint64(launch.Groups)), uint32(done/uint64(launch.Groups))
		if err := r.launch(&launch, uint32(min(total-done, most))); err != nil {
			return err
		}
	}
	return nil
}

// launch records so many groups, whose stages and targets are bound.
func (r *Renderer) launch(launch *abi.Launch, count uint32) (err error) {
	gr := &r.graphics
	n, s := &gr.groups, &gr.vertex
	if !s.Mesh {
		if n.output == nil {
			if n.output, err = r.device.NewBuffer(2*outputHalfBytes, vulkan.DeviceMemory); err != nil {
				return err
			}
		}
		n.half = outputHalfBytes - n.half
		launch.Output = uint64(n.output.Address) + n.half
	}
	s.bindings.SetLaunch(launch)
	if err := r.describeDraw(); err != nil {
		return err
	}
	if !s.Mesh { // this ends the render pass, and the next begins with a barrier
		r.dispatchGroups(s, count)
	}
	commands := r.enterPass(gr.pipeline)
	var sets [2]vulkan.DynamicSet
	gr.newSets(&sets)
	for i, set := range sets {
		if set != (vulkan.DynamicSet{}) {
			commands.BindSet(gr.pipeline, uint32(i), set.Set, set.Offset)
		}
	}
	if s.Mesh {
		commands.DrawMeshes(count)
		n.meshDraws++
	} else {
		commands.DrawIndirect(n.output, n.half, count, s.OutputBytes)
	}
	return r.recorded()
}

func (r *Renderer) dispatchGroups(s *stage, count uint32) {
	commands := r.stream.Outside()
	commands.BindPipeline(s.compute)
	commands.BindSet(s.compute, 0, s.set.Set, s.set.Offset)
	commands.Dispatch([3]uint32{count, 1, 1})
}

// hostStages returns where a module runs.
func (m *module) hostStages(stage abi.Stage) vulkan.Stages {
	switch {
	case m.Mesh:
		return vulkan.MeshStage
	case m.Feed != nil:
		return vulkan.ComputeStage | vulkan.VertexStage
	}
	return stageKinds[stage].host
}

// checkFeed refuses a module whose results the device cannot draw.
func (l *library) checkFeed(m *module) error {
	if m.Feed == nil {
		return nil
	}
	multiDraw := need{"multiDrawIndirect", true, l.device.Features.Graphics.MultiDraw}
	return errors.Join(require(l.device, multiDraw), checkFeatures(l.device, vulkan.VertexStage, m.Feed))
}

// frontModules returns what makes a pipeline's vertices.
func (l *library) frontModules(m *module) vulkan.GraphicsModules {
	switch {
	case m.Mesh:
		return vulkan.GraphicsModules{Mesh: m.SPIRV, MeshSubgroupSize: l.subgroupSize(m)}
	case m.Feed != nil:
		return vulkan.GraphicsModules{Vertex: m.Feed}
	}
	return vulkan.GraphicsModules{Vertex: m.SPIRV}
}

// subgroupSize returns the size that a module must run with, or 0 for any.
func (l *library) subgroupSize(m *module) uint32 {
	if m.Subgroups {
		return uint32(l.target.SubgroupSize)
	}
	return 0
}
