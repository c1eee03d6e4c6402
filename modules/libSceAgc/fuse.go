package agc

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// fusion is how two halves become one shader.
type fusion struct {
	back, whole gpu.ShaderType
	wave32      uint32
	// checksum is the register that appears twice and identifies the front half. resources is PGM_RSRC1, with PGM_RSRC2 after it.
	checksum, resources uint32
	// For each of those two: the fields in which the larger value wins, and those that are the front half's.
	larger    [2][]uint32
	fromFront [2]uint32
}

// The fields of PGM_RSRC1 and PGM_RSRC2 that a fusion merges.
const (
	vgprs, sharedVGPRs = 0x3f, 0xf << 28
	userSGPRs          = 0x0800003e
	offChipLDS         = 1 << 18
)

// fusions are by the front half's type.
var fusions = map[gpu.ShaderType]fusion{
	gpu.GeometryFront: {gpu.GeometryBack, gpu.GeometryShader, geometryWave32, 0x80, 0x8a,
		[2][]uint32{{vgprs, 3 << 29}, {sharedVGPRs, 3 << 16}}, [2]uint32{0, userSGPRs | offChipLDS}},
	gpu.HullFront: {gpu.HullBack, gpu.HullShader, hullWave32, 0x100, 0x10a,
		[2][]uint32{{vgprs, 3 << 28}, {sharedVGPRs}}, [2]uint32{0, userSGPRs}},
}

func fusionOf(front, back *shader) (fusion, bool) {
	f, isFront := fusions[front.Type]
	return f, isFront && back.Type == f.back
}

type sizeAndAlign struct{ Size, Align uint64 }

func (*agc) fusedSize(t thread, out framework.Ptr[sizeAndAlign], frontPtr, backPtr shaderPtr) status {
	front, back := frontPtr.Get(t), backPtr.Get(t)
	if _, fits := fusionOf(&front, &back); !fits {
		return errBadShaderHalves
	}
	out.Set(t, sizeAndAlign{uint64(back.ShaderCount) * uint64(unsafe.Sizeof(gpu.Register{})), 4})
	return ok
}

// fuse makes the export. The SDK's first form also merges the halves' resources; the later one leaves that to the compiler.
func fuse(mergeResources bool) func(*agc, thread, shaderPtr, shaderPtr, shaderPtr, registers) status {
	return func(a *agc, t thread, out, frontPtr, backPtr shaderPtr, room registers) status {
		front, whole := frontPtr.Get(t), backPtr.Get(t)
		f, fits := fusionOf(&front, &whole)
		if !fits || front.Specials != 0 && whole.Specials != 0 && (front.Specials.Get(t).Stages.Value^whole.Specials.Get(t).Stages.Value)&f.wave32 != 0 {
			return errBadShaderHalves
		}
		if count := uint64(whole.ShaderCount); room != 0 {
			copy(writable(t, room, count), readable(t, whole.Shader, count))
			whole.Shader = room
		}
		from, to := readable(t, front.Shader, uint64(front.ShaderCount)), writable(t, whole.Shader, uint64(whole.ShaderCount))
		copyEach(to, from, f.checksum)
		if pair := program(to, f.whole); pair != nil {
			setProgram(pair, front.Code)
		}
		if whole.Type, whole.UserData = f.whole, 0; mergeResources {
			f.merge(to, from)
			whole.UserData = front.UserData
		}
		out.Set(t, whole)
		a.prepare(t, &whole)
		return ok
	}
}

// copyEach copies a register's first value to its first entry, its second to its second, and so on.
func copyEach(to, from []gpu.Register, offset uint32) {
	for i, j := find(to, offset), find(from, offset); i >= 0 && j >= 0; i, j = find(to, offset), find(from, offset) {
		to[i].Value = from[j].Value
		to, from = to[i+1:], from[j+1:]
	}
}

func (f *fusion) merge(to, from []gpu.Register) {
	for n, fields := range f.larger {
		i, j := find(to, f.resources+uint32(n)), find(from, f.resources+uint32(n))
		if i < 0 || j < 0 {
			continue
		}
		for _, mask := range fields {
			setBits(&to[i].Value, mask, max(to[i].Value&mask, from[j].Value&mask))
		}
		setBits(&to[i].Value, f.fromFront[n], from[j].Value)
	}
}
