package render

import (
	"fmt"
	"math"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/geometry"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// patches is what tessellated draws keep. They go in rounds, of as many patches as the title's rings hold.
type patches struct {
	program     *program
	hull        stage
	userData    [abi.MergedUserDataWords]uint32
	table       geometry.Table
	tessellator geometry.Tessellator

	rings regs.Rings
	// perGroup is the number of patches in a full hull group.
	perGroup uint32
	// ids and factors are those of the round's patches.
	ids, factors []uint32
}

// drawPatches draws with tessellation. The NGG program has been chosen.
func (r *Renderer) drawPatches(g *gpu.Registers, indices []uint32, instances uint32) error {
	n := &r.graphics.groups
	p, shape := &n.patches, n.geometry.HullShape
	p.userData = regs.MergedUserData(g, &p.program.state)
	if err := r.choose(&p.hull, p.program, p.userData[:]); err != nil {
		return err
	}
	p.tessellator.Tessellation, p.rings, p.perGroup = n.geometry.Tessellation, regs.RingsOf(g), shape.Primitives/shape.Invocations
	factorBytes := 4 * uint32(p.tessellator.Domain.Factors())
	perRound := min(p.rings.Buffers*p.perGroup, p.rings.FactorBytes/factorBytes)
	if p.rings.Factors == 0 || perRound == 0 {
		return fmt.Errorf("the ring of tessellation factors has %d bytes at %#x", p.rings.FactorBytes, uint64(p.rings.Factors))
	}
	p.table.Reset(shape, false)
	p.ids = p.ids[:0]
	for instance := range instances {
		for id, points := range n.assembler.All(indices) {
			if at := uint32(len(p.ids)); at%p.perGroup == 0 {
				p.table.UseRings(at/p.perGroup*p.rings.BufferBytes, at*factorBytes)
			}
			p.table.AddPatch(n.verticesOf(points, g.UserConfig[regs.IndexOffset], instance), id)
			if p.ids = append(p.ids, id); uint32(len(p.ids)) < perRound {
				continue
			}
			if err := r.drawRound(); err != nil {
				return err
			}
		}
	}
	return r.drawRound()
}

// drawRound runs the hull program, waits for its factors, and draws what the tessellator makes of them.
func (r *Renderer) drawRound() error {
	n := &r.graphics.groups
	p := &n.patches
	if len(p.ids) == 0 {
		return nil
	}
	if err := r.runHull(); err != nil {
		return err
	}
	count, corners := p.tessellator.Domain.Factors(), p.tessellator.Corners()
	p.factors = slices.Grow(p.factors[:0], count*len(p.ids))[:count*len(p.ids)]
	if err := r.cache.Read(p.rings.Factors, pm4.Bytes(p.factors)); err != nil {
		return wrap("the ring of tessellation factors", err)
	}
	var factors [6]float32
	var vertices [3]geometry.Vertex
	for at, id := range p.ids {
		place := uint32(at) % p.perGroup
		if place == 0 {
			n.table.UseRings(uint32(at)/p.perGroup*p.rings.BufferBytes, 0)
		}
		for i, bits := range p.factors[at*count:][:count] {
			factors[i] = math.Float32frombits(bits)
		}
		for points := range slices.Chunk(p.tessellator.Patch(factors[:count]), corners) {
			for i, point := range points {
				vertices[i] = geometry.Vertex{point[0], point[1], place, id}
			}
			n.table.Add(vertices[:corners], id)
		}
		if n.table.Words() < maxTableWords {
			continue
		}
		if err := r.launchClosed(); err != nil {
			return err
		}
	}
	p.ids = p.ids[:0]
	n.table.Close()
	return r.launchClosed()
}

func (r *Renderer) runHull() error {
	p := &r.graphics.groups.patches
	p.table.Close()
	words, count := p.table.Take()
	err := r.settle(func() error { return r.bind(&p.hull, r.graphics.state.borderColors) })
	if err != nil {
		return err
	}
	launch := abi.Launch{Groups: count}
	if launch.Table, err = r.stageTable(words); err != nil {
		return err
	}
	p.hull.bindings.SetLaunch(&launch)
	if err := r.describe(&p.hull); err != nil {
		return err
	}
	r.stream.Barrier() // the last round's domain program reads the rings
	r.dispatchGroups(&p.hull, launch.Groups)
	r.stream.Barrier()
	return nil
}
