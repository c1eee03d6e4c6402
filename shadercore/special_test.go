package shadercore

import (
	"math"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

func floats(xs ...float32) (words []uint32) {
	for _, x := range xs {
		words = append(words, math.Float32bits(x))
	}
	return words
}

// TestRayIntersection sends a ray up the z axis from (0.25, 0.5, 0), for a length of 8.
func TestRayIntersection(t *testing.T) {
	const miss, sorted, barycentrics = math.MaxUint32, 1 << 31, 1 << 24
	// Boxes at z = 4, beside the ray, at z = 2 and past the ray's end, as floats and as halves.
	box32 := append([]uint32{10, 11, 12, 13}, floats(0, 0, 4, 1, 1, 5, 2, 2, 1, 4, 4, 2, 0, 0, 2, 1, 1, 4, 0, 0, 9, 1, 1, 10, 0, 0, 0, 0)...)
	box16 := []uint32{10, 11, 12, 13, 0, 0x3c004400, 0x45003c00, 0x40004000, 0x44003c00, 0x40004400, 0, 0x3c004000, 0x44003c00, 0, 0x3c004880, 0x49003c00}
	// Triangle 0 is the unit one at z = 2, not rotated. Triangle 1 is beside it.
	triangles := append(floats(0, 0, 2, 1, 0, 2, 0, 1, 2, 1, 1, 2, 0, 0, 0), 0x0909)
	data := toBytes(append(append(box32, box16...), triangles...)...)
	for name, c := range map[string]struct {
		node, word1, word3 uint32
		want               []uint32
	}{
		"float boxes":         {0<<3 | 5, 0, 0, []uint32{10, miss, 12, miss}},
		"sorted float boxes":  {0<<3 | 5, sorted, 0, []uint32{12, 10, miss, miss}},
		"sorted half boxes":   {2<<3 | 4, sorted, 0, []uint32{12, 10, miss, miss}},
		"a hit":               {3 << 3, 0, barycentrics, floats(-2, -1, -0.25, -0.5)},
		"a hit by id":         {3 << 3, 0, 0, append(floats(-2, -1), 0x0909, 1)},
		"a miss":              {3<<3 | 1, 0, 0, append(floats(float32(math.Inf(1)), 1), 0x0909, 0)},
		"a node past the end": {4<<3 | 5, 0, 0, []uint32{miss, miss, miss, miss}},
	} {
		for _, instruction := range []string{
			"image_bvh_intersect_ray v[20:23], [v1, v2, v3, v4, v5, v5, v5, v6, v7, v7, v6], s[4:7]",
			"image_bvh64_intersect_ray v[20:23], [v1, v5, v2, v3, v4, v5, v5, v8, v9], s[4:7] a16",
		} {
			req := computeRequest(t, `
				v_mov_b32 v1, s8
				v_mov_b32 v2, 8.0
				v_mov_b32 v3, 0.25
				v_mov_b32 v4, 0.5
				v_mov_b32 v5, 0
				v_mov_b32 v6, 1.0
				v_mov_b32 v7, 0x7f800000
				v_mov_b32 v8, 0x7c003c00
				v_mov_b32 v9, 0x3c007c00
				`+instruction+`
				buffer_store_dwordx4 v[20:23], off, s[0:3], 0
				s_endpgm`, data, (dataAddress+256)>>8, c.word1, 3, c.word3|8<<28, c.node)
			if results, err := run(req); err != nil || [4]uint32(results[:]) != [4]uint32(c.want) {
				t.Errorf("%s: %s: %x, %v; want %x", instruction, name, results[:4], err, c.want)
			}
		}
	}
}

// TestOrderedCount has the first wave of each group arrive last.
func TestOrderedCount(t *testing.T) {
	req := computeRequest(t, `
		v_readfirstlane_b32 s4, v0
		s_cmp_eq_u32 s4, 0
		s_cselect_b32 s4, 3000, 1
	delay:
		s_add_i32 s4, s4, -1
		s_cmp_lg_u32 s4, 0
		s_cbranch_scc1 delay
		v_mov_b32 v2, 10
		ds_ordered_count v1, v2 offset:0x304 gds
		v_lshrrev_b32 v0, 5, v0
		v_lshl_add_u32 v0, s16, 1, v0`+storeResult, nil)
	req.Rsrc2 |= 1 << 7
	valid(t, req)
	err := Run(req, &Dispatch{Groups: [3]uint32{2, 1, 1}, Memory: req.Memory.(abi.Regions), MaxSteps: 1 << 20})
	var results [4]uint32
	if req.Memory.Read(dataAddress, results[:]); err != nil || results != [4]uint32{0, 10, 20, 30} {
		t.Errorf("%v, %v", results, err)
	}
}
