package render

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// assembly is how Vulkan draws a primitive type.
type assembly struct {
	topology vulkan.Topology
	// corners is the vertices of each primitive of a list, and 0 for a strip.
	corners int
	// rewrite, for a type that Vulkan lacks, appends the indices that draw a run of vertices.
	rewrite func(out, run []uint32, provokingLast bool) []uint32
}

var assemblies = [64]*assembly{
	regs.PointList:              {vulkan.PointList, 1, nil},
	regs.LineList:               {vulkan.LineList, 2, nil},
	regs.LineStrip:              {vulkan.LineStrip, 0, nil},
	regs.TriangleList:           {vulkan.TriangleList, 3, nil},
	regs.TriangleFan:            {vulkan.TriangleFan, 0, nil},
	regs.TriangleStrip:          {vulkan.TriangleStrip, 0, nil},
	regs.RectList:               {vulkan.TriangleList, 3, nil},
	regs.LineListAdjacency:      {vulkan.LineListAdjacency, 4, nil},
	regs.LineStripAdjacency:     {vulkan.LineStripAdjacency, 0, nil},
	regs.TriangleListAdjacency:  {vulkan.TriangleListAdjacency, 6, nil},
	regs.TriangleStripAdjacency: {vulkan.TriangleStripAdjacency, 0, nil},
	regs.LegacyRectList:         {vulkan.TriangleList, 3, nil},
	regs.LineLoop:               {vulkan.LineList, 2, rewriteLoop},
	regs.QuadList:               {vulkan.TriangleList, 3, rewriteQuads},
	regs.QuadStrip:              {vulkan.TriangleList, 3, rewriteQuadStrip},
	regs.Polygon:                {vulkan.TriangleList, 3, rewritePolygon},
}

func isRectangles(p regs.Primitive) bool { return p == regs.RectList || p == regs.LegacyRectList }

func rewriteLoop(out, run []uint32, _ bool) []uint32 {
	for i := 0; i < len(run) && len(run) > 1; i++ {
		out = append(out, run[i], run[(i+1)%len(run)])
	}
	return out
}

// appendQuad splits a quad so that a provokes both triangles if the first vertex does, and d if the last does.
func appendQuad(out []uint32, a, b, c, d uint32, provokingLast bool) []uint32 {
	if provokingLast {
		return append(out, a, b, d, b, c, d)
	}
	return append(out, a, b, c, a, c, d)
}

func rewriteQuads(out, run []uint32, provokingLast bool) []uint32 {
	for ; len(run) >= 4; run = run[4:] {
		out = appendQuad(out, run[0], run[1], run[2], run[3], provokingLast)
	}
	return out
}

func rewriteQuadStrip(out, run []uint32, provokingLast bool) []uint32 {
	for ; len(run) >= 4; run = run[2:] {
		if provokingLast {
			out = appendQuad(out, run[2], run[0], run[1], run[3], true)
		} else {
			out = appendQuad(out, run[0], run[1], run[3], run[2], false)
		}
	}
	return out
}

// rewritePolygon has the polygon's first vertex provoke every triangle.
func rewritePolygon(out, run []uint32, provokingLast bool) []uint32 {
	for i := 2; i < len(run); i++ {
		if provokingLast {
			out = append(out, run[i-1], run[i], run[0])
		} else {
			out = append(out, run[0], run[i-1], run[i])
		}
	}
	return out
}

// indices is how the last draw's vertices reach Vulkan.
type indices struct {
	topology vulkan.Topology
	restart  bool
	// converted is set if Vulkan cannot use the title's indices as they are, and list has others.
	converted  bool
	list, read []uint32
	raw        []byte

	buffer *vulkan.Buffer
	bytes  uint32
}

// maxConverted is far above what a title draws at once, and keeps a garbage count from exhausting memory.
const maxConverted = 1 << 26

// convertIndices decides how a draw is assembled. It may wait for the GPU.
func (r *Renderer) convertIndices(d *gpu.Draw) error {
	s, i := &r.graphics.state, &r.graphics.indices
	a := assemblies[s.primitive]
	if a == nil {
		return fmt.Errorf("VGT_PRIMITIVE_TYPE: type %d is not implemented", s.primitive)
	}
	size := uint64(d.IndexBytes)
	oddRestart := s.restart && (uint64(s.restartIndex) != 1<<(8*size)-1 || a.corners != 0 && !r.device.Features.Graphics.ListRestart)
	i.topology, i.restart = a.topology, s.restart
	i.converted = a.rewrite != nil || size != 0 && (size == 1 || oddRestart || uint64(d.Indices)&(size-1) != 0 || d.Count > d.MaxIndices)
	if !i.converted {
		return nil
	}
	rest, err := r.readIndices(d)
	if err != nil {
		return err
	}
	i.list, i.restart = i.list[:0], s.restart && a.corners == 0
	for len(rest) > 0 {
		end := len(rest)
		if s.restart {
			if at := slices.Index(rest, s.restartIndex); at >= 0 {
				end = at
			}
		}
		switch run := rest[:end]; {
		case a.rewrite != nil:
			i.list = a.rewrite(i.list, run, s.raster.ProvokingLast)
		case a.corners != 0:
			i.list = append(i.list, run[:end-end%a.corners]...)
		case end < len(rest):
			i.list = append(append(i.list, run...), math.MaxUint32)
		default:
			i.list = append(i.list, run...)
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return nil
}

// readIndices returns a draw's indices, or counts if it has none. The result lasts until the next call.
func (r *Renderer) readIndices(d *gpu.Draw) ([]uint32, error) {
	if d.Count > maxConverted {
		return nil, fmt.Errorf("%d indices are more than the %d that can be converted", d.Count, maxConverted)
	}
	i, size := &r.graphics.indices, int(min(d.Count, d.MaxIndices)*d.IndexBytes)
	i.read, i.raw = slices.Grow(i.read[:0], int(d.Count))[:d.Count], slices.Grow(i.raw[:0], size)[:size]
	if size > 0 {
		if err := r.cache.Read(d.Indices, i.raw); err != nil {
			return nil, wrap("the indices", err)
		}
	}
	for n := range i.read {
		switch at := n * int(d.IndexBytes); {
		case d.IndexBytes == 0:
			i.read[n] = uint32(n)
		case at >= size:
			i.read[n] = 0
		case d.IndexBytes == 1:
			i.read[n] = uint32(i.raw[at])
		case d.IndexBytes == 2:
			i.read[n] = uint32(binary.LittleEndian.Uint16(i.raw[at:]))
		default:
			i.read[n] = binary.LittleEndian.Uint32(i.raw[at:])
		}
	}
	return i.read, nil
}

// bindIndices brings the indices to the device, and points the call at them.
func (r *Renderer) bindIndices(d *gpu.Draw, call *vulkan.Draw) error {
	i := &r.graphics.indices
	if i.converted {
		span, err := r.stream.Stage(4*uint64(max(len(i.list), 1)), 4)
		if err != nil {
			return err
		}
		copy(span.Bytes(), asBytes(i.list))
		i.buffer, i.bytes = span.Buffer, 4
		call.Indexed, call.Count, call.FirstIndex = true, uint32(len(i.list)), uint32(span.Offset/4)
		return nil
	}
	if d.IndexBytes == 0 {
		return nil
	}
	size := uint64(d.Count) * uint64(d.IndexBytes)
	span, err := r.cache.Buffer(d.Indices, uint32(size), false)
	if err != nil {
		return err
	}
	if span.Size != size {
		return fmt.Errorf("the %d indices at %#x are not all mapped", d.Count, uint64(d.Indices))
	}
	i.buffer, i.bytes = span.Buffer, d.IndexBytes
	call.Indexed, call.FirstIndex = true, uint32(span.Offset/uint64(d.IndexBytes))
	return nil
}
