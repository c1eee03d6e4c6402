package render

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// setLayout is a descriptor set layout, which all modules with the same bindings share.
type setLayout struct {
	*vulkan.SetLayout
	id uint64
}

// layoutKey is the sets of a pipeline, up to the first nil.
type layoutKey [4]*setLayout

// bindingsOf lists a module's bindings: the parameters, the images, and then the samplers.
func bindingsOf(info *abi.Info, stages vulkan.Stages) []vulkan.Binding {
	bindings := []vulkan.Binding{{Number: abi.ParamsBinding, Type: vulkan.DynamicUniformBuffer, Stages: stages}}
	for _, image := range info.Images {
		kind := vulkan.SampledImage
		if image.Storage {
			kind = vulkan.StorageImage
		}
		bindings = append(bindings, vulkan.Binding{Number: image.Binding, Type: kind, Stages: stages})
	}
	for _, sampler := range info.Samplers {
		bindings = append(bindings, vulkan.Binding{Number: sampler.Binding, Type: vulkan.SamplerDescriptor, Stages: stages})
	}
	return bindings
}

func (l *library) setLayout(bindings []vulkan.Binding) (*setLayout, error) {
	if len(bindings) > poolDescriptors {
		return nil, fmt.Errorf("it has %d bindings, and %d fit", len(bindings), poolDescriptors)
	}
	key := fmt.Sprint(bindings)
	l.mu.Lock()
	defer l.mu.Unlock()
	if layout := l.setLayouts[key]; layout != nil {
		return layout, nil
	}
	layout, err := l.device.NewSetLayout(bindings...)
	if err != nil {
		return nil, err
	}
	l.setLayouts[key], l.owned = &setLayout{layout, uint64(len(l.setLayouts))}, append(l.owned, layout)
	return l.setLayouts[key], nil
}

func (l *library) pipelineLayout(key layoutKey) (*vulkan.PipelineLayout, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if layout := l.pipelineLayouts[key]; layout != nil {
		return layout, nil
	}
	var sets []*vulkan.SetLayout
	for _, set := range key {
		if set != nil {
			sets = append(sets, set.SetLayout)
		}
	}
	layout, err := l.device.NewPipelineLayout(0, sets...)
	if err == nil {
		l.pipelineLayouts[key], l.owned = layout, append(l.owned, layout)
	}
	return layout, err
}

// A pool holds so many sets, with so many descriptors between them.
const poolSets, poolDescriptors = 256, 4096

// descriptorSets makes the sets of the current batch. Draws that bind the same things share one.
type descriptorSets struct {
	device *vulkan.Device
	stream *stream.Stream
	// pools has the longest unused first, and the current one last.
	pools []descriptorPool

	// known has recent sets by their hash. No handle is reused within a batch, which is how long one lasts.
	serial   stream.Serial
	known    [1 << knownBits]knownSet
	contents []vulkan.Descriptor
}

type descriptorPool struct {
	*vulkan.DescriptorPool
	used              stream.Serial
	sets, descriptors int
}

const knownBits = 12

type knownSet struct {
	serial stream.Serial
	set    vulkan.DescriptorSet
	layout *setLayout
	at     int // in contents
}

func (d *descriptorSets) get(layout *setLayout, descriptors []vulkan.Descriptor) (vulkan.DescriptorSet, error) {
	if serial := d.stream.Serial(); serial != d.serial {
		d.serial, d.contents = serial, d.contents[:0]
	}
	hash := layout.id
	for i := range descriptors {
		e := &descriptors[i]
		hash = (bits.RotateLeft64(hash, 29) ^ e[0] ^ e[1] ^ e[2]<<48) * 0x9e3779b97f4a7c15
	}
	k := &d.known[hash>>(64-knownBits)]
	if k.serial == d.serial && k.layout == layout && allSame(d.contents[k.at:], descriptors) {
		return k.set, nil
	}
	pool, err := d.pool(len(descriptors))
	if err != nil {
		return vulkan.DescriptorSet{}, err
	}
	set, err := pool.Fill(layout.SetLayout, descriptors)
	if err == nil {
		*k, d.contents = knownSet{d.serial, set, layout, len(d.contents)}, append(d.contents, descriptors...)
	}
	return set, err
}

// same is ==, without a call.
func same(a, b *vulkan.Descriptor) bool { return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2]) == 0 }

func allSame(prefixed, descriptors []vulkan.Descriptor) bool {
	for i := range descriptors {
		if !same(&prefixed[i], &descriptors[i]) {
			return false
		}
	}
	return true
}

// pool takes room for a set of so many descriptors.
func (d *descriptorSets) pool(descriptors int) (*descriptorPool, error) {
	last := len(d.pools) - 1
	if last < 0 || d.pools[last].sets == poolSets || d.pools[last].descriptors+descriptors > poolDescriptors {
		var next *vulkan.DescriptorPool
		if last >= 0 && d.pools[0].used <= d.stream.Finished() {
			next = d.pools[0].DescriptorPool
			d.pools = slices.Delete(d.pools, 0, 1)
			next.Reset()
		} else {
			var err error
			next, err = d.device.NewDescriptorPool(poolSets, map[vulkan.DescriptorType]int{
				vulkan.DynamicUniformBuffer: poolSets, vulkan.SampledImage: poolDescriptors, vulkan.StorageImage: poolDescriptors, vulkan.SamplerDescriptor: poolDescriptors,
			})
			if err != nil {
				return nil, err
			}
		}
		d.pools = append(d.pools, descriptorPool{DescriptorPool: next})
	}
	p := &d.pools[len(d.pools)-1]
	p.used, p.sets, p.descriptors = d.serial, p.sets+1, p.descriptors+descriptors
	return p, nil
}

func (d *descriptorSets) destroy() {
	for _, p := range d.pools {
		p.Destroy()
	}
}
