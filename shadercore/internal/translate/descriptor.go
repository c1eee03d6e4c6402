package translate

import (
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// descriptor is a T#, or an S# followed by zeros.
type descriptor [8]value

// The types of image descriptor.
const (
	type1D = 8 + iota
	type2D
	type3D
	typeCube
	type1DArray
	type2DArray
	type2DMS
	type2DMSArray
)

var viewOfType = [...]abi.Dim{
	type1D: abi.Dim1D, type2D: abi.Dim2D, type3D: abi.Dim3D, typeCube: abi.DimCube,
	type1DArray: abi.Dim1DArray, type2DArray: abi.Dim2DArray, type2DMS: abi.Dim2DMS, type2DMSArray: abi.Dim2DMSArray,
}

type imageKey struct {
	d    descriptor
	view abi.Image
}

type samplerKey struct {
	d       descriptor
	compare bool
}

// choiceKey identifies an instruction's image or sampler.
type choiceKey struct {
	site
	sampler bool
}

// search is a descriptor that is not static, whose possible values are to be found.
type search struct {
	choiceKey
	d      descriptor
	writes bool
}

// choice is a static descriptor or an element of an array, and the condition that the program is using it.
type choice struct {
	d       descriptor
	chosen  value
	array   *plan.ImageArray
	element value
}

func (t *translator) descriptor(o isa.Operand, words int) (d descriptor) {
	for i := range d {
		if d[i] = t.U(0); i < words {
			d[i] = t.dword(o, i)
		}
	}
	return d
}

// choose returns the values that a descriptor may have. It is told from the others by its content.
func (t *translator) choose(d descriptor, sampler bool) (choices []choice) {
	if t.allStatic(d[:]) {
		return []choice{{d: d, chosen: t.Truth(true)}}
	}
	key := choiceKey{t.at, sampler}
	t.searches = append(t.searches, search{key, d, t.in.Op.Has(isa.Store | isa.Atomic)})
	taken := t.Truth(false)
	for _, candidate := range t.choices[key] {
		difference := t.U(0)
		for i := range d {
			difference = t.Or(difference, t.Xor(d[i], candidate[i]))
		}
		same := t.IsZero(difference)
		choices, taken = append(choices, choice{d: candidate, chosen: t.And(same, t.Not(taken))}), t.Or(taken, same)
	}
	for _, array := range t.arrays[key] {
		element, found := t.searchArray(&array, d)
		choices, taken = append(choices, choice{d, t.And(found, t.Not(taken)), &array, element}), t.Or(taken, found)
	}
	if !sampler { // an image that the search missed must not pass for a null one
		valid := t.And(t.Not(t.IsZero(t.Keep(d[3], plan.ImageTypeBit))), t.IsZero(t.Keep(d[1], plan.ImageHighAddress)))
		valid = t.And(valid, t.Not(t.IsZero(t.Field(d[1], 20, formatBits))))
		t.fault(abi.FaultImage, t.Shl(t.Widen(d[0]), 8), t.And(t.And(valid, t.active), t.Not(taken)))
	}
	return choices
}

func (t *translator) nextBinding() uint32 {
	return uint32(abi.ParamsBinding + 1 + len(t.Info.Images) + len(t.Info.Samplers))
}

func (t *translator) bindImage(d descriptor, view abi.Image) int {
	key := imageKey{d, view}
	i, ok := t.images[key]
	if !ok {
		i, view.Binding = len(t.Info.Images), t.nextBinding()
		t.images[key], t.Info.Images = i, append(t.Info.Images, view)
		t.Plan.AddImage(d)
	}
	return i
}

func (t *translator) bindSampler(d descriptor, compare bool) int {
	key := samplerKey{d, compare}
	i, ok := t.samplers[key]
	if !ok {
		i = len(t.Info.Samplers)
		t.samplers[key], t.Info.Samplers = i, append(t.Info.Samplers, abi.Sampler{Binding: t.nextBinding(), Compare: compare})
		t.Plan.AddSampler([4]value(d[:4]))
	}
	return i
}

// numberType returns the kind of number in an image format. Past the buffer formats, only stencil and FMASK hold integers.
func numberType(format uint32) abi.NumberType {
	const firstFMASK, lastFMASK = 156, 168
	for _, g := range formatGroups[:len(formatGroups)-1] {
		switch format - g.first + g.kind {
		case kindUint:
			return abi.Uint
		case kindSint:
			return abi.Sint
		}
	}
	if format >= firstFMASK && format <= lastFMASK || slices.Contains([]uint32{142, 144, 145}, format) {
		return abi.Uint
	}
	return abi.Float
}

const formatBits = 9

// imageClasses maps an image's type and format to its type and kind of number, or to 0 if it is invalid.
var imageClasses = sync.OnceValue(func() *plan.Classes {
	var classes plan.Classes
	for format := uint32(1); format < 1<<formatBits; format++ {
		number := numberType(format)
		for typ := uint32(type1D); typ <= type2DMSArray; typ++ {
			classes[typ<<formatBits|format] = uint8(typ) | uint8(number)<<4
		}
	}
	return &classes
})

const tooDeep = "the descriptor takes too many steps to compute"

// specialise returns a constant for a field of a static descriptor.
func (t *translator) specialise(v value, fallback uint32) uint32 {
	k, ok := t.Constant(t.assume(v, fallback))
	if !ok {
		t.fail(tooDeep)
	}
	return uint32(k)
}

func (t *translator) imageType(d descriptor) value { return t.Shr(d[3], 28) }

// layers returns the number of slices or faces, or the depth of a volume.
func (t *translator) layers(d descriptor) value {
	first := t.Select(t.Eq(t.imageType(d), t.U(type3D)), t.U(0), t.Field(d[4], 16, 13))
	return t.Add(t.Sub(t.Field(d[4], 0, 13), first), t.U(1))
}

// viewOf specialises the program on an image's type and kind of number. It reports false for an invalid descriptor.
func (t *translator) viewOf(image choice) (view abi.Image, ok bool) {
	if image.array != nil {
		return t.arrayView(image.array), true
	}
	d := image.d
	key := t.Or(t.Shl(t.imageType(d), formatBits), t.Field(d[1], 20, formatBits))
	if !t.Is(key, ir.Static) {
		t.fail(tooDeep)
		return view, false
	}
	class := t.Plan.AssumeClass(key, imageClasses(), type1D+uint64(t.in.Dim))
	typ := class & 15
	if typ == 0 {
		return view, false
	}
	view = abi.Image{Dim: viewOfType[typ], Type: abi.NumberType(class >> 4)}
	switch {
	case typ != typeCube:
	case !t.in.Op.Has(isa.Sampler):
		view.Dim = abi.Dim2DArray
	case t.specialise(t.Number(t.LtS(t.U(6), t.layers(d))), 0) != 0:
		view.Dim = abi.DimCubeArray
	}
	return view, true
}

// imageSize returns what image_get_resinfo does: width, height, depth and the number of levels.
func (t *translator) imageSize(d descriptor, level value) [4]value {
	typ, one := t.imageType(d), t.U(1)
	is := func(types uint32) value { return t.hasBit(t.U(types), typ) }
	first, multisampled := t.Field(d[3], 12, 4), is(1<<type2DMS|1<<type2DMSArray)
	level = t.Select(multisampled, t.U(0), t.Add(first, level))
	reduced := func(size value) value {
		return t.Bin(ir.MaxU, t.Bin(ir.Shr, size, t.Bin(ir.MinU, level, t.U(31))), one)
	}
	width, height := t.Or(t.Shr(d[1], 30), t.Shl(t.Field(d[2], 0, 12), 2)), t.Field(d[2], 14, 14)
	layers := t.Select(is(1<<typeCube|1<<type1DArray|1<<type2DArray|1<<type2DMSArray), t.layers(d), one)
	size := [4]value{
		reduced(t.Add(width, one)), t.Select(is(1<<type1DArray), layers, reduced(t.Add(height, one))),
		t.Select(is(1<<type3D), reduced(t.layers(d)), layers), t.Select(multisampled, one, t.Add(t.Sub(t.Field(d[3], 16, 4), first), one)),
	}
	for i, x := range size {
		size[i] = t.Select(t.Bit(d[3], 31), x, t.U(0))
	}
	return size
}
