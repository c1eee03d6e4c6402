package translate

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// A table with this many distinct images is bound as arrays, where the device can index them.
// The code then stays the same size as the table grows.
const minArrayImages, maxArrayImages = 9, 2048

type arrayKey struct {
	images plan.Slot
	view   abi.Image
}

// arraysOf returns the arrays that an instruction's image is in, if it can use any.
func (t *translator) arraysOf(s search, d descriptor) []plan.ImageArray {
	if s.sampler || s.writes || !t.target.ImageArrays || t.allStatic(d[:]) {
		return nil
	}
	table, ok := t.tableOf(d[0])
	if !ok {
		return nil
	}
	return t.Plan.ImageArrays(table, t.descriptorWords(d), imageClasses(), minArrayImages, maxArrayImages)
}

// searchArray finds a descriptor's element by a binary search of the hashes.
func (t *translator) searchArray(a *plan.ImageArray, d descriptor) (element, found value) {
	hash := t.Planned(int32(a.Seed))
	for _, word := range d {
		hash = t.Mul(t.Xor(hash, word), t.U(plan.HashFactor))
		hash = t.Xor(hash, t.Shr(hash, plan.HashShift))
	}
	hashAt := func(i value) value {
		return t.Emit(ir.Inst{Op: ir.Lookup, Type: ir.B32, Args: [3]value{i}, Imm: uint32(a.Hashes), Aux: uint32(a.Size)})
	}
	element = t.U(0)
	for step := a.Size / 2; step > 0; step /= 2 {
		next := t.Add(element, t.I(step))
		element = t.Select(t.LtU(hash, hashAt(next)), element, next)
	}
	return element, t.Eq(hashAt(element), hash)
}

// arrayView is viewOf for the images of an array.
func (t *translator) arrayView(a *plan.ImageArray) abi.Image {
	view := abi.Image{Dim: viewOfType[a.Class&15], Type: abi.NumberType(a.Class >> 4), Elements: uint32(a.Size)}
	if view.Dim == abi.DimCube {
		if view.Dim = abi.Dim2DArray; t.in.Op.Has(isa.Sampler) {
			view.Dim = abi.DimCubeArray
		}
	}
	return view
}

// bindArray returns the index of the array's first image.
func (t *translator) bindArray(a *plan.ImageArray, view abi.Image) int {
	key := arrayKey{a.Images, view}
	first, ok := t.boundArrays[key]
	if ok {
		return first
	}
	first, view.Binding = len(t.Info.Images), t.nextBinding()
	t.boundArrays[key] = first
	for element := range a.Size {
		var d descriptor
		for i := range d {
			d[i] = t.Planned(int32(a.Images) + int32(len(d)*element+i))
		}
		t.Info.Images = append(t.Info.Images, view)
		t.Plan.AddImage(d)
	}
	return first
}
