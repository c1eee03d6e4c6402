package shadercore

import (
	"errors"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// primitiveRequest returns an NGG program with 1 KiB of LDS, in groups of two waves.
func primitiveRequest(code []byte) *Request {
	req := request(abi.Primitive, code, nil)
	req.Rsrc2 |= 2 << 19
	req.Group = abi.GroupState{Lanes: 64, Corners: 3, ItemSize: 1}
	return req
}

func TestBarrierInPassthroughProgram(t *testing.T) {
	spell := strings.NewReplacer(
		";", "\n", "barrier", "s_barrier",
		"scalar", "s_load_dword s20, s[12:13], 0",
		"load", "buffer_load_dword v1, v5, s[8:11], 0 offen",
		"store", "buffer_store_dword v1, v5, s[8:11], 0 offen",
		"atomic", "buffer_atomic_add v1, v5, s[8:11], 0 offen",
		"lds", "ds_read_b32 v1, v5", "gds", "ds_read_b32 v1, v5 gds",
		"swizzle", "ds_swizzle_b32 v1, v5", "skip", "s_cmp_eq_u32 s14, 0\ns_cbranch_scc1",
	)
	for program, needsGroup := range map[string]bool{
		"barrier; load":                                    false,
		"load; swizzle; barrier; load":                     false,
		"barrier; load; atomic; store":                     false,
		"barrier; gds":                                     false,
		"store; load":                                      false,
		"skip a; store; s_branch b; a: barrier; b:":        false,
		"store; barrier; load":                             true,
		"atomic; barrier":                                  true,
		"load; barrier; store":                             true,
		"scalar; barrier; store":                           true,
		"gds; barrier":                                     true,
		"barrier; store; barrier":                          true,
		"skip a; store; a: barrier":                        true,
		"a: barrier; store; s_add_u32 s14, s14, 1; skip a": true,
		"barrier; lds":                                     true,
		"lds":                                              true,
	} {
		req := primitiveRequest(assemble(t, spell.Replace(program+";exp pos0 v1, v1, v1, v1 done;s_endpgm")))
		req.Stage = abi.Vertex
		s, err := Compile(req, abi.Target{})
		if errors.Is(err, abi.ErrNeedsGroup) != needsGroup || !needsGroup && err != nil {
			t.Fatalf("%s: %v", program, err)
		}
		if needsGroup {
			req.Stage, req.Group.Passthrough = abi.Primitive, true
			if s, err = checked(req, abi.Target{}); err != nil {
				t.Fatal(err)
			}
		}
		if kept := strings.Contains(disassemble(t, s), "OpControlBarrier"); kept != (needsGroup && program != "lds") {
			t.Errorf("%s: has a barrier: %v", program, kept)
		}
	}
}

func TestPrimitivePrograms(t *testing.T) {
	for _, file := range []string{"culling-navi21", "geometry-navi21", "store-navi10"} {
		for _, lanes := range []uint32{64, 256} {
			req := primitiveRequest(testdata(t, "testdata/graphics/"+file+".vertex.bin"))
			req.WaveSize, req.GFX1030, req.Group.Lanes = 64, strings.HasSuffix(file, "21"), lanes
			if s := valid(t, req); s.Params != 3 {
				t.Errorf("%s: %+v", file, s.Info)
			}
		}
	}
}

func TestMeshModuleOnlyWhereItFits(t *testing.T) {
	code := assemble(t, `
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		ds_read_b32 v1, v0
		exp prim v0, off, off, off done
		exp pos0 v1, v1, v1, v1
		exp pos1 v1, off, v8, off
		exp pos2 v1, v1, v1, v1 done
		s_endpgm`)
	const usual, layer = 3 | 7<<8 | 1<<16 | 3<<21, 1 << 18
	for name, c := range map[string]struct {
		change func(*Request)
		mesh   bool
	}{
		"triangles":       {func(*Request) {}, true},
		"lines":           {func(r *Request) { r.Group.Corners = 2 }, true},
		"points":          {func(r *Request) { r.Group.Corners = 1 }, true},
		"half a subgroup": {func(r *Request) { r.Group.Lanes = 32 }, true},
		"forced":          {func(r *Request) { r.Group.NoMesh = true }, false},
		"many lanes":      {func(r *Request) { r.Group.Lanes = 256 }, false},
		"much LDS":        {func(r *Request) { r.Rsrc2 |= 64 << 19 }, false},
		"many outputs":    {func(r *Request) { r.Vertex.Params = 1 << 31 }, false},
		"layers":          {func(r *Request) { r.Vertex.OutControl |= layer }, false},
	} {
		req := primitiveRequest(code)
		req.Vertex.OutControl = usual
		c.change(req)
		s, err := checked(req, targets["vulkan1.3"])
		if err != nil || s.Mesh != c.mesh || (s.Feed == nil) != c.mesh {
			t.Fatalf("%s: %v, %+v", name, err, s)
		}
		validate(t, s, "vulkan1.3")
	}
}

// The waves that have no control points end before the barrier.
func TestHullAndDomainPrograms(t *testing.T) {
	hull := request(abi.Hull, assemble(t, `
		ds_write_b32 v3, v2
		s_bfe_u32 s20, s3, 0x80008
		s_cbranch_scc0 end
		s_barrier
		ds_read_b32 v6, v1
		buffer_store_dword v6, v0, s[8:11], s2 offen
		buffer_store_dword v5, v0, s[12:15], s4 offen
	end:
		s_endpgm`), nil)
	hull.Rsrc2, hull.Group.Lanes = hull.Rsrc2|1<<18, 96
	if s := valid(t, hull); len(s.Buffers) != 2 || s.Mesh || s.Feed != nil {
		t.Errorf("%+v", s.Info)
	}
	domain := primitiveRequest(assemble(t, `
		buffer_load_dword v1, v7, s[8:11], s4 offen
		exp pos0 v5, v6, v1, v8 done
		s_endpgm`))
	domain.Group.Domain = true
	if s := valid(t, domain); len(s.Buffers) != 1 {
		t.Errorf("%+v", s.Info)
	}
}
