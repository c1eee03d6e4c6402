package render

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/geometry"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// assembly is how Vulkan draws a primitive type.
type assembly struct {
	topology vulkan.Topology
	// corners is the vertices of each primitive of a list, and 0 for a strip.
	corners int
	// foreign is set for a type that Vulkan lacks, which is drawn as a list.
	foreign bool
}

var assemblies = [64]*assembly{
	regs.PointList:              {vulkan.PointList, 1, false},
	regs.LineList:               {vulkan.LineList, 2, false},
	regs.LineStrip:              {vulkan.LineStrip, 0, false},
	regs.TriangleList:           {vulkan.TriangleList, 3, false},
	regs.TriangleFan:            {vulkan.TriangleFan, 0, false},
	regs.TriangleStrip:          {vulkan.TriangleStrip, 0, false},
	regs.RectList:               {vulkan.TriangleList, 3, false},
	regs.LineListAdjacency:      {vulkan.LineListAdjacency, 4, false},
	regs.LineStripAdjacency:     {vulkan.LineStripAdjacency, 0, false},
	regs.TriangleListAdjacency:  {vulkan.TriangleListAdjacency, 6, false},
	regs.TriangleStripAdjacency: {vulkan.TriangleStripAdjacency, 0, false},
	regs.LegacyRectList:         {vulkan.TriangleList, 3, false},
	regs.LineLoop:               {vulkan.LineList, 2, true},
	regs.QuadList:               {vulkan.TriangleList, 3, true},
	regs.QuadStrip:              {vulkan.TriangleList, 3, true},
	regs.Polygon:                {vulkan.TriangleList, 3, true},
}

func isRectangles(p regs.Primitive) bool { return p == regs.RectList || p == regs.LegacyRectList }

// indices is how the last draw's vertices reach Vulkan.
type indices struct {
	topology vulkan.Topology
	restart  bool
	// converted is set if Vulkan cannot use the title's indices as they are, and list has others.
	converted  bool
	list, read []uint32
	raw        []byte
	assembler  geometry.Assembler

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
	i.converted = a.foreign || size != 0 && (size == 1 || oddRestart || uint64(d.Indices)&(size-1) != 0 || d.Count > d.MaxIndices)
	if !i.converted {
		return nil
	}
	read, err := r.readIndices(d)
	if err != nil {
		return err
	}
	i.list, i.restart = i.list[:0], s.restart && a.corners == 0
	if a.corners != 0 {
		assembly := regs.Assembly{Type: s.primitive, Adjacent: true, ProvokingLast: s.raster.ProvokingLast}
		i.assembler.Assembly, i.assembler.Restart, i.assembler.RestartIndex = assembly, s.restart, s.restartIndex
		for _, corners := range i.assembler.All(read) {
			i.list = append(i.list, corners...)
		}
		return nil
	}
	for _, index := range read {
		if s.restart && index == s.restartIndex {
			index = math.MaxUint32
		}
		i.list = append(i.list, index)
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
		copy(span.Bytes(), pm4.Bytes(i.list))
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
