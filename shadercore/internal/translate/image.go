package translate

import (
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// viewShapes gives each view's number of axes in the image, and of coordinates with the layer.
var viewShapes = [...]struct{ axes, coords int }{
	abi.Dim1D: {1, 1}, abi.Dim2D: {2, 2}, abi.Dim3D: {3, 3}, abi.DimCube: {2, 3}, abi.Dim1DArray: {1, 2},
	abi.Dim2DArray: {2, 3}, abi.Dim2DMS: {2, 2}, abi.Dim2DMSArray: {2, 3}, abi.DimCubeArray: {2, 3},
}

func isCube(d abi.Dim) bool         { return d == abi.DimCube || d == abi.DimCubeArray }
func isMultisampled(d abi.Dim) bool { return d == abi.Dim2DMS || d == abi.Dim2DMSArray }

// imageAddress is an image instruction's address. Absent coordinates and gradients are zero; other absent parts are 0.
type imageAddress struct {
	offset, bias, compare, level, minLevel, sample value
	coords, dx, dy                                 [3]value
}

// addressReader takes the fields of an address in turn.
type addressReader struct {
	*translator
	halves int // read so far
}

func (r *addressReader) next(half bool) value {
	if !half {
		r.align()
	}
	x := r.vgpr(int(r.in.AddrRegs[min(r.halves/2, len(r.in.AddrRegs)-1)]))
	if r.halves++; !half {
		r.halves++
		return x
	}
	if x = r.Field(x, (r.halves-1)%2*16, 16); r.in.Op.Has(isa.Sampler) {
		return r.fromHalf(x)
	}
	return x
}

func (r *addressReader) align() { r.halves += r.halves % 2 }

func (t *translator) imageAddress() (a imageAddress) {
	in, r, zero := &t.in, addressReader{translator: t}, t.U(0)
	a16 := in.Has(isa.A16)
	a.coords, a.sample = [3]value{zero, zero, zero}, zero
	a.dx, a.dy = a.coords, a.coords
	if in.Op.Has(isa.HasOffset) {
		a.offset = r.next(false)
	}
	if in.Op.Has(isa.HasBias) {
		a.bias = r.next(a16)
	}
	if in.Op.Has(isa.HasCompare) {
		a.compare = r.next(false)
	}
	for _, gradient := range []*[3]value{&a.dx, &a.dy} {
		r.align()
		for i := 0; in.Op.Has(isa.HasGradients) && i < in.Dim.Gradients()/2; i++ {
			gradient[i] = r.next(in.Op.Has(isa.G16))
		}
	}
	r.align()
	for i := 0; !in.Op.Has(isa.NoCoords) && i < in.Dim.Coords(); i++ {
		if in.Dim >= isa.Dim2DMSAA && i == in.Dim.Coords()-1 {
			a.sample = r.next(a16)
		} else {
			a.coords[i] = r.next(a16)
		}
	}
	switch {
	case in.Op.Has(isa.HasLOD):
		a.level = r.next(a16)
	case in.Op.Has(isa.HasMinLOD):
		a.minLevel = r.next(a16)
	}
	return a
}

// imageUse is an instruction's access to one of the images and samplers that it may use.
type imageUse struct {
	imageAddress
	image, sampler descriptor
	array          *plan.ImageArray
	view           abi.Image
	op             ir.ImageOp
	args           [ir.ImageArgs]value
}

func (t *translator) image(update ir.AtomicOp) {
	in, words, zero := &t.in, 8, t.U(0)
	if in.Has(isa.R128) {
		words = 4
	}
	d, a := t.descriptor(in.Base(), words), t.imageAddress()
	if in.Op == isa.IMAGE_GET_RESINFO {
		t.deliverTexel(t.imageSize(d, a.level), t.Truth(true))
		return
	}
	samplers := []choice{{chosen: t.Truth(true)}}
	if in.Op.Has(isa.Sampler) {
		samplers = t.choose(t.descriptor(in.Sampler(), 4), true)
	}
	texel, integer := [4]value{zero, zero, zero, zero}, t.Truth(false)
	for _, image := range t.choose(d, false) {
		view, ok := t.viewOf(image)
		if !ok {
			continue
		}
		if view.Type != abi.Float {
			integer = t.Or(integer, image.chosen)
		}
		for _, sampler := range samplers {
			u := imageUse{imageAddress: a, image: image.d, sampler: sampler.d, array: image.array, view: view, op: ir.ImageOp{Atomic: update}}
			u.args[ir.ImageElement] = image.element
			u.args[ir.ImagePredicate] = t.And(image.chosen, sampler.chosen) // where it is false, the result is zero
			for i, x := range t.useImage(&u) {
				texel[i] = t.Or(texel[i], x)
			}
		}
	}
	t.deliverTexel(texel, integer)
}

func (t *translator) deliverTexel(texel [4]value, integer value) {
	var results []value
	for i, x := range texel {
		if t.in.DMask>>i&1 != 0 || t.in.Op.Has(isa.Gather|isa.Atomic) || t.in.Op == isa.IMAGE_MSAA_LOAD {
			results = append(results, x)
		}
	}
	if t.in.Op.Has(isa.Atomic) {
		results = results[:1]
		t.in.Dst.N = min(t.in.Dst.N, 1)
	}
	if t.in.Has(isa.Data16) {
		results = t.packHalves(results, integer, true)
	}
	t.deliver(results)
}

func (t *translator) emitImage(u *imageUse, kind ir.ImageKind) (texel [4]value) {
	op := u.op
	if op.Kind = kind; u.array != nil {
		op.Image = t.bindArray(u.array, u.view)
	} else {
		op.Image = t.bindImage(u.image, u.view)
	}
	t.ImageOps = append(t.ImageOps, op)
	tuple := t.Variadic(ir.Image, ir.Tuple, uint32(len(t.ImageOps)-1), u.args[:])
	for i := range texel {
		texel[i] = t.Extract(tuple, i)
	}
	return texel
}

func (t *translator) channel() int { return bits.TrailingZeros8(t.in.DMask) % 4 }

// useImage returns the four dwords that an access gives, or none.
func (t *translator) useImage(u *imageUse) []value {
	in := &t.in
	if in.Op.Has(isa.Sampler) {
		return t.sample(u)
	}
	copy(u.args[ir.ImageCoord:], u.coords[:viewShapes[u.view.Dim].coords])
	if u.args[ir.ImageLevel] = u.level; u.level == 0 || isMultisampled(u.view.Dim) {
		u.args[ir.ImageLevel] = t.Select(t.Truth(isMultisampled(u.view.Dim)), u.sample, t.U(0))
	}
	var texel [4]value
	switch {
	case in.Op == isa.IMAGE_MSAA_LOAD:
		for i := range texel {
			if isMultisampled(u.view.Dim) {
				u.args[ir.ImageLevel] = t.Or(t.Keep(u.sample, ^3), t.I(i))
			}
			texel[i] = t.emitImage(u, ir.ImageFetch)[t.channel()]
		}
	case in.Op.Has(isa.Store | isa.Atomic):
		return t.writeImage(u)
	default:
		texel = t.emitImage(u, ir.ImageFetch)
	}
	return texel[:]
}

func (t *translator) writeImage(u *imageUse) []value {
	in, data := &t.in, u.args[ir.ImageData:]
	u.view.Storage, u.args[ir.ImagePredicate] = true, t.And(u.args[ir.ImagePredicate], t.active)
	if in.Op.Has(isa.Atomic) {
		u.view.Atomic, u.view.Type = true, abi.Uint
		if data[0], data[1] = t.dword(in.Data(), 0), t.dword(in.Data(), 1); in.DMask > 3 || in.DMask == 3 && !compares(u.op.Atomic) {
			t.fail("64-bit image atomics are not supported")
		}
		old := t.emitImage(u, ir.ImageAtomic)
		return old[:1]
	}
	selects, next := t.specialise(t.Field(u.image[3], 0, 12), identitySelects), 0
	for i := range data {
		data[i] = t.U(0)
	}
	var components [4]value
	for i := range components {
		if in.DMask>>i&1 == 0 {
			continue
		}
		if components[i] = t.dword(in.Data(), next); in.Has(isa.Data16) {
			components[i] = t.storedHalf(next, t.Truth(u.view.Type != abi.Float), t.Truth(u.view.Type == abi.Sint))
		}
		next++
	}
	for i := 3; i >= 0; i-- { // a channel gets the first component that reads it
		if channel := int(selects>>(3*i)&7) - selectX; channel >= 0 && components[i] != 0 {
			data[channel] = components[i]
		}
	}
	if u.level != 0 && !isMultisampled(u.view.Dim) {
		t.storeToLevel(u)
	} else {
		t.emitImage(u, ir.ImageStore)
	}
	return nil
}

// storeToLevel binds each level of the image on its own, since a storage view has only one.
func (t *translator) storeToLevel(u *imageUse) {
	word, wanted := u.image[3], u.args[ir.ImagePredicate]
	first := t.Field(word, 12, 4)
	for level := range t.specialise(t.Keep(t.Sub(t.Field(word, 16, 4), first), 15), 0) + 1 {
		u.image[3] = t.Add(word, t.U(level<<12))
		if u.args[ir.ImagePredicate] = t.And(wanted, t.Eq(u.level, t.U(level))); u.args[ir.ImagePredicate] != t.Truth(false) {
			t.emitImage(u, ir.ImageStore)
		}
	}
}

func (t *translator) sample(u *imageUse) []value {
	in, dim := &t.in, u.view.Dim
	gather, shape := in.Op.Has(isa.Gather), viewShapes[dim]
	if isMultisampled(dim) || gather && shape.axes != 2 {
		return nil // the host has no such access
	}
	if u.view.Compare = u.compare != 0 && dim != abi.Dim3D && u.view.Type == abi.Float; u.view.Compare {
		u.args[ir.ImageCompare] = u.compare
	}
	implicit, kind := t.state.Stage == abi.Pixel && !in.Op.Has(isa.LODZero), ir.ImageSample
	if (u.level != 0 || !implicit) && !in.Op.Has(isa.HasGradients) {
		// With no gradients there is no anisotropy, and asking for it can crash Debian 12's lavapipe.
		const anisotropicFilters = 2<<20 | 2<<22
		u.sampler[2] = t.Keep(u.sampler[2], ^anisotropicFilters)
	}
	u.op.Sampler, u.op.Component = t.bindSampler(u.sampler, u.view.Compare), uint8(t.channel())
	t.placeSample(u)
	coords, dx, dy := u.coords[:shape.coords], u.dx[:shape.axes], u.dy[:shape.axes]
	if isCube(dim) {
		coords, dx, dy = t.cubeDirections(u)
	}
	spatial := len(dx)
	query := *u
	copy(query.args[ir.ImageCoord:], coords[:spatial])
	copy(u.args[ir.ImageCoord:], coords)
	switch {
	case in.Op == isa.IMAGE_GET_LOD && !implicit:
		return nil
	case in.Op == isa.IMAGE_GET_LOD:
		lod := t.emitImage(&query, ir.ImageLOD)
		return lod[:2]
	case gather:
		kind = ir.ImageGather
	case u.level != 0:
		u.args[ir.ImageLevel] = u.level
	case in.Op.Has(isa.HasGradients):
		copy(u.args[ir.ImageDX:], dx)
		copy(u.args[ir.ImageDY:], dy)
	case implicit && u.minLevel == 0:
		u.args[ir.ImageBias] = u.bias
	default:
		level := t.U(0)
		if implicit {
			level = t.emitImage(&query, ir.ImageLOD)[1]
		}
		if u.bias != 0 {
			level = t.fadd(level, u.bias)
		}
		if u.args[ir.ImageLevel] = level; u.minLevel != 0 {
			u.args[ir.ImageLevel] = t.Bin(ir.FMax, level, u.minLevel)
		}
	}
	texel := t.emitImage(u, kind)
	return texel[:]
}

// placeSample normalises coordinates that count texels, and applies texel offsets.
func (t *translator) placeSample(u *imageUse) {
	const forceUnnormalized = 15
	if isCube(u.view.Dim) {
		return
	}
	inTexels := t.in.Has(isa.Unorm) || t.specialise(t.Field(u.sampler[0], forceUnnormalized, 1), 0) != 0
	for axis := range viewShapes[u.view.Dim].axes {
		scaled := func(x, level value) value { return t.Bin(ir.FDiv, x, t.Un(ir.UToF, t.imageSize(u.image, level)[axis])) }
		if inTexels {
			u.coords[axis] = scaled(u.coords[axis], t.U(0))
		}
		if u.offset == 0 {
			continue
		}
		offset, level := t.SignedField(u.offset, 8*axis, 6), t.U(0)
		if k, ok := t.Constant(offset); ok && int8(k) >= -8 && int8(k) <= 7 { // the range that every host has
			u.op.Offset[axis] = int8(k)
			continue
		}
		if u.level != 0 {
			level = t.toInteger(u.level, 8, false)
		}
		u.coords[axis] = t.fadd(u.coords[axis], scaled(t.Un(ir.SToF, offset), level))
	}
}

// cubeDirections undoes v_cubesc_f32 and its kin, so that the host can filter across faces.
// The coordinates run from 1 to 2, and the third is the face plus 8 times the layer.
func (t *translator) cubeDirections(u *imageUse) (coords, dx, dy []value) {
	id := t.toInteger(t.Un(ir.RoundEven, u.coords[2]), 16, false)
	onX, onY, back := t.IsZero(t.Field(id, 1, 2)), t.Eq(t.Field(id, 1, 2), t.U(1)), t.Bit(id, 0)
	flip := func(v value) value { return t.Select(back, t.fneg(v), v) }
	direction := func(s, v, major value) []value {
		return []value{
			t.Select(onX, flip(major), t.Select(onY, s, flip(s))), t.Select(onY, flip(major), t.fneg(v)),
			t.Select(onX, flip(t.fneg(s)), t.Select(onY, flip(v), flip(major))),
		}
	}
	coords = direction(t.fadd(u.coords[0], t.F(-1.5)), t.fadd(u.coords[1], t.F(-1.5)), t.F(0.5))
	if u.view.Dim == abi.DimCubeArray {
		coords = append(coords, t.Un(ir.UToF, t.Shr(id, 3)))
	}
	return coords, direction(u.dx[0], u.dx[1], t.F(0)), direction(u.dy[0], u.dy[1], t.F(0))
}
