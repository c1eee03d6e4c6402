package shadercore

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

func TestGraphicsPrograms(t *testing.T) {
	for _, c := range []struct {
		file            string
		stage           abi.Stage
		userSGPRs       uint32
		params          uint32
		buffers, images int
		discards        bool
	}{
		{"passthrough-navi10.vertex", abi.Vertex, 3, 3, 1, 0, false},
		{"passthrough-navi21.vertex", abi.Vertex, 3, 3, 1, 0, false},
		{"store-navi10.vertex", abi.Vertex, 3, 3, 2, 0, false},
		{"legacy-navi21.vertex", abi.LegacyVertex, 5, 3, 1, 0, false},
		{"llc-gfx1013-w32.ngg", abi.Vertex, 4, 1, 1, 0, false},
		{"llc-gfx1013-w32.vs", abi.LegacyVertex, 4, 1, 1, 0, false},
		{"passthrough-navi10.fragment", abi.Pixel, 3, 3, 0, 1, true},
		{"llc-gfx1013-w32.ps", abi.Pixel, 12, 1, 0, 1, true},
	} {
		t.Run(c.file, func(t *testing.T) {
			req := request(c.stage, testdata(t, "testdata/graphics/"+c.file+".bin"), nil)
			if req.Rsrc2 = c.userSGPRs << 1; strings.HasPrefix(c.file, "llc") {
				req.Pixel.InputAddr = 3
			}
			s := valid(t, req)
			text := disassemble(t, s)
			if s.Params != c.params || len(s.Buffers) != c.buffers || len(s.Images) != c.images || s.PageTable {
				t.Errorf("%+v", s.Info)
			}
			if strings.Contains(text, "OpControlBarrier") || strings.Contains(text, "OpKill") != c.discards ||
				c.stage != abi.Pixel && strings.Contains(text, "OpGroup") {
				t.Error(text)
			}
		})
	}
}

const textured = `
	s_mov_b32 s20, exec_lo
	s_wqm_b32 exec_lo, exec_lo
	v_interp_p1_f32 v2, v0, attr0.x
	v_interp_p2_f32 v2, v1, attr0.x
	v_mov_b32 v3, v2
	%s
	s_and_b32 exec_lo, exec_lo, s20
	exp mrt0 v4, v5, v6, v7 done vm
	s_endpgm`

const sampleTexture = "image_sample v[4:7], v[2:3], s[24:31], s[4:7] dmask:15 dim:SQ_RSRC_IMG_2D"

// texture returns a T#.
func texture(address, format, typ uint32) []uint32 {
	return []uint32{address, format << 20, 0, typ<<28 | 0xfac, 0, 0, 0, 0}
}

// pixelRequest returns a program whose s[0:1] points to data.
func pixelRequest(t *testing.T, body string, data ...[]uint32) *Request {
	t.Helper()
	var bytes []byte
	for _, words := range data {
		bytes = append(bytes, toBytes(words...)...)
	}
	req := request(abi.Pixel, assemble(t, strings.Replace(textured, "%s", body, 1)), bytes, 0, dataAddress>>32)
	req.Pixel.ColorFormat = 9
	return req
}

func bind(t *testing.T, s *Shader, req *Request) *abi.Bindings {
	t.Helper()
	b := new(abi.Bindings)
	if !s.Bind(req.UserData, req.Memory, b) {
		t.Fatal("the shader does not bind to what it was compiled for")
	}
	return b
}

func TestViewFollowsTheDescriptor(t *testing.T) {
	const body = "s_load_dwordx8 s[24:31], s[0:1], 0\n" + sampleTexture + `
		image_load v[8:11], v[2:3], s[24:31] dmask:15 dim:SQ_RSRC_IMG_2D unorm
		image_store v[8:11], v[2:3], s[24:31] dmask:15 dim:SQ_RSRC_IMG_2D unorm`
	want := map[uint32]abi.Dim{
		8: abi.Dim1D, 9: abi.Dim2D, 10: abi.Dim3D, 11: abi.DimCube, 12: abi.Dim1DArray, 13: abi.Dim2DArray, 14: abi.Dim2DMS, 15: abi.Dim2DMSArray,
	}
	formats := []uint32{abi.Float: 56, abi.Uint: 60, abi.Sint: 21}
	for typ, dim := range want {
		req := pixelRequest(t, body, texture(1, formats[typ%3], typ))
		s := valid(t, req)
		if im := s.Images[0]; im.Dim != dim || im.Type != abi.NumberType(typ%3) || !s.LaneLocal || strings.Contains(disassemble(t, s), "OpKill") {
			t.Errorf("type %d: %+v", typ, s.Info)
		}
		if other := pixelRequest(t, body, texture(1, 56, typ^1)); s.Bind(other.UserData, other.Memory, new(abi.Bindings)) {
			t.Errorf("type %d binds to another", typ)
		}
	}
	if s := valid(t, pixelRequest(t, body, texture(0, 0, 0))); len(s.Images) != 0 {
		t.Errorf("a null descriptor has bindings %+v", s.Images)
	}
}

func TestDescriptorsThatAreNotConstant(t *testing.T) {
	first, second, garbage := texture(1, 56, 9), texture(2, 56, 13), texture(3, 56, 2)
	const waterfall = `
		s_mov_b32 s21, exec_lo
	again:
		v_readfirstlane_b32 s22, v2
		v_cmp_eq_u32 vcc_lo, s22, v2
		s_and_saveexec_b32 s23, vcc_lo
		LOAD
		` + sampleTexture + `
		s_xor_b32 exec_lo, exec_lo, s23
		s_cbranch_execnz again
		s_mov_b32 exec_lo, s21`
	for name, req := range map[string]*Request{
		"chosen by control flow": pixelRequest(t, `
			s_load_dwordx8 s[24:31], s[0:1], 0
			s_cmp_eq_u32 s2, 0
			s_cbranch_scc1 join
			s_load_dwordx8 s[24:31], s[0:1], 32
			s_cmp_eq_u32 s3, 0
			s_cbranch_scc1 join
			s_load_dwordx8 s[24:31], s[0:1], 64
		join:
			`+sampleTexture, first, second, garbage),
		"indexed in a table": pixelRequest(t, strings.Replace(waterfall, "LOAD", `
			s_lshl_b32 s22, s22, 5
			s_load_dwordx8 s[24:31], s[0:1], s22`, 1), first, second, first),
		"behind a pointer in each record": pixelRequest(t, strings.Replace(waterfall, "LOAD", `
			s_mul_i32 s22, s22, 12
			s_load_dwordx4 s[32:35], s[0:1], 0
			s_buffer_load_dwordx2 s[36:37], s[32:35], s22
			s_load_dwordx8 s[24:31], s[36:37], 4`, 1),
			[]uint32{16, dataAddress >> 32, 36, rawBuffer, 48, dataAddress >> 32, 7, 0, 0, 7, 80, dataAddress >> 32, 7}, first, second),
	} {
		t.Run(name, func(t *testing.T) {
			s := valid(t, req)
			found := map[[8]uint32]abi.Dim{}
			for i, d := range bind(t, s, req).Images {
				found[d] = s.Images[i].Dim
			}
			if len(found) != 2 || found[[8]uint32(first)] != abi.Dim2D || found[[8]uint32(second)] != abi.Dim2DArray {
				t.Errorf("bound %x", found)
			}
		})
	}
}

func TestEveryVertexOutput(t *testing.T) {
	req := request(abi.Vertex, assemble(t, `
		v_cvt_f32_u32 v1, v5
		exp pos0 v1, v1, v1, v1
		exp pos1 v1, off, v8, off
		exp pos2 v1, v1, v1, v1 done
		s_endpgm`), nil)
	req.Vertex = abi.VertexState{OutControl: 3 | 7<<8 | 1<<16 | 3<<18 | 3<<21, Params: 5}
	s := valid(t, req)
	text := disassemble(t, s)
	for _, builtin := range []string{"PointSize", "Layer", "ViewportIndex", "ClipDistance", "CullDistance"} {
		if !strings.Contains(text, "BuiltIn "+builtin) || s.Params != 5 {
			t.Fatalf("no %s in\n%s", builtin, text)
		}
	}
}

func TestEveryPixelInputAndOutput(t *testing.T) {
	source := "v_mov_b32 v30, 0\n"
	for _, reg := range strings.Fields("0 2 4 6 9 11 13 15 16 17 18 19 20 21 22 23") {
		source += "v_xor_b32 v30, v30, v" + reg + "\n"
	}
	req := request(abi.Pixel, assemble(t, source+`
		exp mrtz v30, v30, v30, off
		exp mrt0 v30, v30, v30, v30 compr
		exp mrt1 v30, v30, v30, v30 done compr vm
		s_endpgm`), nil)
	req.Pixel = abi.PixelState{
		InputEna: 0xffff, InputAddr: 0xffff, ColorFormat: 0x86, ColorTypes: [8]abi.NumberType{1: abi.Sint}, ShaderControl: 3 | 1<<8 | 1<<16,
	}
	if s := valid(t, req); s.ColorTargets != 3 {
		t.Errorf("%+v", s.Info)
	}
}

// BenchmarkBind binds a vertex program with a vertex buffer and a matrix, and a pixel program with a texture.
// passthroughRequest returns the "vertex" or "fragment" program, and the memory that holds its descriptors and constants.
func passthroughRequest(t testing.TB, name string) (*Request, []byte) {
	data := make([]byte, 1024)
	copy(data, toBytes(512, dataAddress>>32|24<<16, 3, rawBuffer&^(2<<28)))
	copy(data[256:], toBytes(append([]uint32{768, dataAddress >> 32, 64, rawBuffer, 0, 0, 0, 0}, texture(1, 56, 9)...)...))
	stage := map[string]abi.Stage{"vertex": abi.Vertex, "fragment": abi.Pixel}[name]
	req := request(stage, testdata(t, "testdata/graphics/passthrough-navi10."+name+".bin"), data, 0, 0, 256)
	req.Rsrc2, req.Memory = 3<<1, append(req.Memory.(abi.Regions), abi.Region{Address: 0xffff8000 << 32, Data: data})
	return req, data
}

func BenchmarkBind(b *testing.B) {
	for _, name := range []string{"vertex", "fragment"} {
		req, _ := passthroughRequest(b, name)
		s, err := Compile(req, abi.Target{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for bindings := new(abi.Bindings); b.Loop(); {
				s.Bind(req.UserData, req.Memory, bindings)
			}
		})
	}
}

// TestBindingAgainGivesWhatBindingAfreshDoes changes a few words of user data and memory at a time.
func TestBindingAgainGivesWhatBindingAfreshDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"vertex", "fragment"} {
		req, data := passthroughRequest(t, name)
		s, err := Compile(req, abi.Target{})
		if err != nil {
			t.Fatal(err)
		}
		original, kept, bound := slices.Clone(data), new(abi.Bindings), 0
		for round := range 2000 {
			if round%8 == 0 {
				copy(data, original)
				req.UserData[2] = 256
			}
			data[256*random.IntN(4)+random.IntN(64)] ^= 1 << random.IntN(8)
			if round%8 == 6 {
				req.UserData[2] ^= 4 << random.IntN(12)
			}
			fresh := new(abi.Bindings)
			got, want := s.Bind(req.UserData, req.Memory, kept), s.Bind(req.UserData, req.Memory, fresh)
			if got != want || want && !slices.Equal(kept.Params, fresh.Params) {
				t.Fatalf("%s, round %d: %v %+v, want %v %+v", name, round, got, kept, want, fresh)
			}
			if want {
				bound++
			}
		}
		if bound < 500 {
			t.Errorf("%s bound only %d times", name, bound)
		}
	}
}
