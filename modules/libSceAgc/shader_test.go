package agc

import (
	"fmt"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// shaderFile lays a header out by byte offsets, as KytyPS5 and prosper give them.
type shaderFile struct {
	kind            gpu.ShaderType
	registers       []uint32 // offsets and values
	stages          uint32
	inputs, outputs []uint32
}

const (
	fileRegisters, fileSpecials, fileInputs, fileOutputs, fileUserData = 0x60, 0xc0, 0x100, 0x120, 0x140
	fileCode                                                           = 0x12_3456_7800
)

func (r *rig) header(f shaderFile) shaderPtr {
	var w [0x180 / 4]uint32
	w[0], w[1] = 0x34333231, 0x18
	for field, to := range map[uint32]uint32{0x08: fileUserData, 0x20: fileRegisters, 0x28: fileSpecials, 0x30: fileInputs, 0x38: fileOutputs} {
		w[field/4] = to - field
	}
	w[0x50/4], w[0x54/4], w[0x58/4], w[0x5c/4] = uint32(len(f.inputs)), uint32(len(f.outputs))<<16, uint32(f.kind)<<16, uint32(len(f.registers)/2)
	copy(w[fileRegisters/4:], f.registers)
	copy(w[fileSpecials/4:], []uint32{0x25b, 0x8040, 0x2d5, f.stages, 0, 0, 0, 0, 0x29b, 1, 0x262, 7})
	copy(w[fileInputs/4:], f.inputs)
	copy(w[fileOutputs/4:], f.outputs)
	w[fileUserData/4+2] = 0x10
	return shaderPtr(mt.In(r.Module, w))
}

func (r *rig) create(f shaderFile) shaderPtr {
	r.t.Helper()
	out, header := mt.Out[shaderPtr](r.Module), r.header(f)
	r.returns(0, "sceAgcCreateShader", out, header, fileCode+0x100*int(f.kind))
	equal(r.t, "the shader", mt.Get(r.Module, out), header)
	return header
}

func (r *rig) returns(want uint32, export string, args ...any) {
	r.t.Helper()
	equal(r.t, export, r.Call(export, args...).Uint32(), want)
}

// dump spells words of guest memory in hex.
func dump[P ~uint64](r *rig, at P, count int) string {
	words := make([]uint32, count)
	for i := range words {
		words[i] = mt.Get(r.Module, packet(at).Index(i))
	}
	return fmt.Sprintf("%x", words)
}

func TestCreateShader(t *testing.T) {
	r := newRig(t)
	at := r.create(shaderFile{kind: gpu.PixelShader, registers: []uint32{0xa, 5, 0x8, 2, 0x9, 0}})
	pointer := func(field uint64) uint64 { return mt.Get(r.Module, framework.Ptr[uint64](uint64(at)+field)) }
	equal(t, "pointers", [...]uint64{pointer(0x10), pointer(0x18), pointer(0x20), pointer(fileUserData), pointer(fileUserData + 8)},
		[...]uint64{fileCode + 0x100, 0, uint64(at) + fileRegisters, 0, uint64(at) + fileUserData + 0x18})
	equal(t, "registers", dump(r, at+fileRegisters, 6), "[a 5 8 1234567b 9 0]")
	equal(t, "prepared", fmt.Sprintf("%x", r.driver.prepared[0].Shader), "[{a 5} {8 1234567b} {9 0}]")
	r.returns(0x8a6c0005, "sceAgcCreateShader", mt.Out[shaderPtr](r.Module), r.header(shaderFile{kind: gpu.ComputeShader}), fileCode)
}

func TestFuseHalves(t *testing.T) {
	r := newRig(t)
	front := r.create(shaderFile{kind: gpu.GeometryFront, registers: []uint32{0x80, 0xaa, 0x80, 0xbb, 0x8a, 9, 0x8b, 6}})
	back := r.create(shaderFile{kind: gpu.GeometryBack, registers: []uint32{0x80, 0, 0x80, 0, 0x88, 0, 0x89, 0, 0xc8, 0, 0xc9, 0, 0x8a, 0x1003, 0x8b, 0x80008}})
	for _, export := range []string{"sceAgcGetFusedShaderSize", "sceAgcGetFusedShaderSize_0080"} {
		size := mt.Out[[2]uint64](r.Module)
		r.returns(0, export, size, front, back)
		equal(t, export, mt.Get(r.Module, size), [2]uint64{64, 4})
		r.returns(0x8a6c0008, export, size, back, front)
	}
	for export, resources := range map[string]string{"sceAgcFuseShaderHalves": "8a 1009 8b 80006", "sceAgcFuseShaderHalves_0200": "8a 1003 8b 80008"} {
		whole, room := mt.Out[shader](r.Module), r.Alloc(64)
		r.returns(0, export, whole, front, back, room)
		equal(t, export, dump(r, room, 16), "[80 aa 80 bb 88 1234567e 89 0 c8 1234567c c9 0 "+resources+"]")
		equal(t, "type", mt.Get(r.Module, whole).Type, gpu.GeometryShader)
		r.returns(0x8a6c0008, export, whole, front, front, room)
	}
	equal(t, "the back half", dump(r, back+fileRegisters, 2), "[80 0]")
}

func TestLinking(t *testing.T) {
	const flat, lines, strip = 1 << 22, 2, 6
	r := newRig(t)
	vertex := r.create(shaderFile{kind: gpu.GeometryShader, registers: []uint32{0xc8, 0, 0xc9, 0}, stages: 0x2002000, outputs: []uint32{15, 16 | 1<<8}})
	pixel := r.create(shaderFile{kind: gpu.PixelShader, registers: []uint32{8, 0, 9, 0}, inputs: []uint32{16 | flat, 99 | 3<<28, 15}})
	const controls = "[191 401 192 320 193 0 194 3]"
	for _, suffix := range []string{"", "_0100", "_10000"} {
		out := r.Alloc(32 * 8)
		r.returns(0, "sceAgcCreateInterpolantMapping"+suffix, out, vertex, pixel)
		equal(t, "interpolants", dump(r, out, 8), controls)
	}
	context, config := r.Alloc(34*8), r.Alloc(3*8)
	r.returns(0, "sceAgcLinkShaders", context, config, 0, vertex, pixel, strip)
	equal(t, "linked", dump(r, context, 8)+dump(r, context+31*8, 6)+dump(r, config, 6), controls+"[1b0 1f 2d5 2002000 29b 2][25b 8040 262 7 242 6]")

	context = r.Alloc(2 * 8)
	r.returns(0, "sceAgcCreatePrimState", context, config, 0, vertex, 1)
	equal(t, "points", dump(r, context, 4)+dump(r, config+16, 2), "[2d5 2002000 29b 0][242 1]")
	r.returns(0, "sceAgcUpdatePrimState", context, config, lines)
	equal(t, "lines", dump(r, context, 4)+dump(r, config+16, 2), "[2d5 2002000 29b 1][242 2]")
}

// The counts are those that ps5-vulkan measured on system software 10 and 12. The key is target 0's blending.
func TestRegisterDefaults(t *testing.T) {
	r := newRig(t)
	search := func(table framework.Addr, stride int, key uint32) (keys uint32, first string) {
		keys = mt.Get(r.Module, packet(table+0x38))
		list := mt.Get(r.Module, framework.Ptr[packet](table+0x30))
		for i := range int(keys) {
			if where := mt.Get(r.Module, list.Index(i*stride+1)) & 0x3ff; mt.Get(r.Module, list.Index(i*stride)) == key {
				blocks := mt.Get(r.Module, framework.Ptr[framework.Ptr[packet]](table).Index(int(where&3)))
				first = dump(r, mt.Get(r.Module, blocks.Index(int(where>>2))), 1)
			}
		}
		return keys, first
	}
	const blending = 0xa6d12629
	equal(t, "today's", fmt.Sprint(search(r.Call("sceAgcGetRegisterDefaults").Addr(), 2, blending)), "137[1e0]")
	equal(t, "version 10", fmt.Sprint(search(r.Call("sceAgcGetRegisterDefaults2", 10).Addr(), 3, blending)), "128[1e0]")
	equal(t, "the same table again", r.Call("sceAgcGetRegisterDefaults2", 10).Addr(), r.Call("sceAgcGetRegisterDefaults2", 10).Addr())
	for export, stride := range map[string]int{"sceAgcGetRegisterDefaultsInternal": 2, "sceAgcGetRegisterDefaults2Internal": 3} {
		if keys, found := search(r.Call(export, 10).Addr(), stride, blending); keys == 0 || found != "" {
			t.Errorf("%s has %d keys, and blending at %q", export, keys, found)
		}
	}
}

func TestStartUp(t *testing.T) {
	r := newRig(t)
	r.returns(0, "sceAgcInit_0090", r.Alloc(8), 8)
	equal(t, "the driver has started", r.driver.started, true)
	r.returns(0, "sceAgcInit", 8)
	r.returns(0, "sceAgcSuspendPoint")
	trinity := mt.Out[uint8](r.Module)
	r.returns(0, "sceAgcGetIsTrinityMode", trinity)
	equal(t, "Trinity", mt.Get(r.Module, trinity), 0)

	// This driver has no memory at the table's address.
	slot := r.Alloc(16)
	r.returns(0x8a6c000b, "-pjHhph0ZUc", 6, slot)
	r.returns(0x8a6c002f, "OXDc0KCnUhs", 0, slot)
	r.returns(0x8a6c002f, "86rJnbZUpr4", 0, 1)
}
