package shadercore

import (
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

func TestALargeTableOfImagesIsBoundAsArrays(t *testing.T) {
	const flat, cubes = 1000, 3
	var table [][]uint32
	for i := range uint32(flat + cubes) {
		table = append(table, texture(1+i, 56, 9+2*min(i/flat, 1)), texture(1, 56, 9), texture(0, 0, 0))
	}
	req := pixelRequest(t, `
		v_readfirstlane_b32 s22, v2
		s_lshl_b32 s22, s22, 5
		s_load_dwordx8 s[24:31], s[0:1], s22
		`+sampleTexture, table...)
	compiled, err := checked(req, abi.Target{ImageArrays: true})
	if err != nil {
		t.Fatal(err)
	}
	if validate(t, compiled, "vulkan1.1"); len(compiled.SPIRV) > 4*flat {
		t.Errorf("the module has %d words", len(compiled.SPIRV))
	}
	s := new(Shader)
	if data, err := compiled.MarshalBinary(); err != nil || s.UnmarshalBinary(data) != nil {
		t.Fatal("the shader cannot be stored", err)
	}

	b := bind(t, s, req)
	for _, d := range table {
		i := slices.Index(b.Images, [8]uint32(d))
		want := map[uint32]abi.Image{9: {Dim: abi.Dim2D, Elements: 1024}, 11: {Dim: abi.DimCubeArray, Elements: 4}}[d[3]>>28]
		if (i >= 0) != (d[0] != 0) || i >= 0 && (s.Images[i].Dim != want.Dim || s.Images[i].Elements != want.Elements) {
			t.Fatalf("%x is at %d", d, i)
		}
	}
	if n := testing.AllocsPerRun(3, func() { s.Bind(req.UserData, req.Memory, b) }); n != 0 {
		t.Errorf("binding allocates %v times", n)
	}

	// The null rows gain images, one after another.
	for row, c := range []struct {
		typ   uint32
		binds bool
	}{{9, true}, {11, true}, {11, false}} {
		copy(req.Memory.(abi.Regions).Slice(dataAddress+uint64(96*row+64), 32), toBytes(texture(5000+uint32(row), 56, c.typ)...))
		if s.Bind(req.UserData, req.Memory, b) != c.binds {
			t.Errorf("new image %d: want Bind to give %v", row, c.binds)
		}
	}
}
