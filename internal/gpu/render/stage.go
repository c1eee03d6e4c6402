package render

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// program is the code at an address, in one state.
type program struct {
	state abi.State
	// variants has the most recently used first.
	variants []*variant
	// failure is why the code with the fingerprint failed has had no module, failures times in a row.
	failure  error
	failed   [sha256.Size]byte
	failures uint
	// needsGroup is set once a passthrough program has turned out to be no vertex shader.
	needsGroup bool
}

// variant is a module as one program uses it.
type variant struct {
	*module
	id uint32
	// callsTables is set if it has a table of call targets.
	callsTables bool
	// checked is when the code was last seen to be the module's. A title must wait for the GPU
	// before it replaces code, so once a batch is enough, unless the command processor writes.
	checked codeEpoch
	work    []uint64
}

type codeEpoch struct {
	serial    stream.Serial
	transfers uint64
}

const maxVariants = 64

func (r *Renderer) program(state *abi.State) *program {
	p := r.programs[*state]
	if p == nil {
		p = &program{state: *state}
		r.programs[*state] = p
	}
	return p
}

// stage is one shader of a draw or dispatch. It takes three steps: choose, bind and describe.
type stage struct {
	*variant
	bindings abi.Bindings
	// descriptors is in the order of bindingsOf.
	descriptors []vulkan.Descriptor
	code        []uint32 // scratch

	// set is what describe made in the batch serial, with params. Its layout is nil once a descriptor has changed.
	set    vulkan.DynamicSet
	serial stream.Serial
	layout *setLayout
	params stream.Span
}

// put sets a descriptor.
func (s *stage) put(i int, to vulkan.Descriptor) {
	if d := &s.descriptors[i]; !same(d, &to) {
		d[0], d[1], d[2], s.layout = to[0], to[1], to[2], nil
	}
}

// choose finds the module that serves a program with this user data, and fills the bindings.
func (r *Renderer) choose(s *stage, p *program, userData []uint32) error {
	now := codeEpoch{r.stream.Serial(), r.memory.transfers}
	for i, v := range p.variants {
		if v.checked != now && !v.matches(&r.memory, p.state.Address, &s.code) {
			continue
		}
		if v.checked = now; r.fits(s, v, userData) {
			if s.variant = v; i > 0 {
				copy(p.variants[1:], p.variants[:i])
				p.variants[0] = v
			}
			return nil
		}
	}
	if code := fingerprint(&r.memory, p.state.Address); code != p.failed {
		p.failed, p.failures = code, 0
	}
	// Other user data may succeed, but a draw that is skipped in every frame must not be compiled each time.
	if p.failures&(p.failures-1) != 0 {
		p.failures++
		return p.failure
	}
	asked := r.memory.asked
	request := &shadercore.Request{State: p.state, Memory: &r.memory, UserData: append([]uint32{}, userData...)}
	m, err := r.library.obtain(request, &s.bindings)
	if errors.Is(err, abi.ErrNeedsGroup) || errors.Is(err, vulkan.ErrOutOfDeviceMemory) || errors.Is(err, vulkan.ErrDeviceLost) {
		return err // not the program's fault
	}
	if err != nil {
		if p.failures++; p.failures == 1 {
			p.failure = r.library.explain(request, err)
		}
		return p.failure
	}
	id := r.faults.register(faultSource{p.state.Stage, p.state.Address, m.address})
	s.variant, p.failures = &variant{module: m, id: id, callsTables: r.memory.asked != asked, checked: now}, 0
	p.variants = slices.Insert(p.variants[:min(len(p.variants), maxVariants-1)], 0, s.variant)
	return nil
}

// fits binds a variant with working memory of its own, so that only what has changed since its last use is computed.
func (r *Renderer) fits(s *stage, v *variant, userData []uint32) bool {
	s.bindings.Work, s.bindings.Pages = v.work, r.cache.Settled()
	ok := v.Bind(userData, &r.memory, &s.bindings)
	v.work, s.bindings.Work = s.bindings.Work, nil
	return ok
}

// bind brings a stage's buffers, images and samplers to the device. It may submit: see settle.
func (r *Renderer) bind(s *stage, borderColors gpu.Address) (err error) {
	b, system := &s.bindings, uint64(r.system.Address)
	if n := 1 + len(b.Images) + len(b.Samplers); n != len(s.descriptors) {
		s.descriptors, s.layout = slices.Grow(s.descriptors[:0], n)[:n], nil
	}
	for i := range b.Images {
		view, err := r.cache.Image(&b.Images[i], &s.Images[i])
		if err != nil {
			return err
		}
		s.put(1+i, view.Descriptor())
	}
	for i := range b.Samplers {
		sampler, err := r.cache.Sampler(&b.Samplers[i], s.Samplers[i].Compare, borderColors)
		if err != nil {
			return err
		}
		s.put(1+len(b.Images)+i, sampler.Descriptor())
	}
	var pageTable uint64
	if s.PageTable {
		if pageTable, err = r.cache.PageTable(s.PageTableWrites); err != nil {
			return err
		}
		if s.PageTableWrites && !s.callsTables { // a program is trusted not to rewrite the tables that it calls through
			r.memory.written(0, uint64(memory.Limit))
		}
	}
	b.SetSystem(system, pageTable, s.id)
	for i, buffer := range b.Buffers {
		var span stream.Span
		written := s.Buffers[i].Written
		if s.Buffers[i].Window {
			span, written = r.cache.Window(gpu.Address(buffer.Address)), false
		} else if buffer.Address < uint64(memory.Limit) {
			if span, err = r.cache.Buffer(gpu.Address(buffer.Address), buffer.Size, written); err != nil {
				return err
			}
		}
		if span.Buffer == nil {
			b.SetBuffer(i, system+buffer.Address%8, 0)
			continue
		}
		if b.SetBuffer(i, span.Address(), uint32(span.Size)); written {
			r.memory.written(buffer.Address, span.Size)
		}
	}
	return nil
}

// settle calls bind until it gets through without a submit, so that all it binds belongs to one batch.
func (r *Renderer) settle(bind func() error) error {
	const maxTries = 16
	for range maxTries {
		serial := r.stream.Serial()
		if err := bind(); err != nil || serial == r.stream.Serial() {
			return err
		}
	}
	return errors.New("its resources do not fit on the device together")
}

// describe sets s.set to a descriptor set with what bind found. It never submits.
func (r *Renderer) describe(s *stage) error {
	params, fresh := pm4.Bytes(s.bindings.Params), s.serial != r.stream.Serial()
	if s.serial = 0; fresh || !r.stream.Holds(s.params, params) {
		span, err := r.stream.Put(params, max(r.device.Limits.UniformAlignment, 16))
		if err != nil {
			return err
		}
		s.params = span
	}
	s.set.Offset = uint32(s.params.Offset)
	if s.put(0, s.params.Buffer.Descriptor(s.params.Size)); fresh || s.layout != s.module.layout {
		set, err := r.sets.get(s.module.layout, s.descriptors)
		if err != nil {
			return err
		}
		s.set.Set, s.layout = set, s.module.layout
	}
	s.serial = r.stream.Serial()
	return nil
}
