package render

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// program is the code at an address, in one state.
type program struct {
	state abi.State
	// firstUserData and userWords say which shader registers are its user data.
	firstUserData, userWords uint32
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
}

type codeEpoch struct {
	serial    stream.Serial
	transfers uint64
}

const maxVariants = 64

func (r *Renderer) program(state *abi.State) *program {
	// Most code is used in one state, and hashing a state costs more than comparing it.
	last := r.lastPrograms[state.Address]
	if last != nil && last.state == *state {
		return last
	}
	p := r.programs[*state]
	if p == nil {
		p = &program{state: *state}
		p.firstUserData, p.userWords = regs.UserDataOf(state)
		r.programs[*state] = p
	}
	r.lastPrograms[state.Address] = p
	return p
}

func (p *program) userData(g *gpu.Registers) []uint32 {
	return g.Shader[p.firstUserData : p.firstUserData+p.userWords]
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
	if len(p.variants) > 0 && p.variants[0].checked == now && p.variants[0].Bind(userData, &r.memory, &s.bindings) {
		s.variant = p.variants[0]
		return nil
	}
	return r.search(s, p, userData, now)
}

func (r *Renderer) search(s *stage, p *program, userData []uint32, now codeEpoch) error {
	s.bindings.Pages = r.cache.Settled()
	for i, v := range p.variants {
		if v.checked == now && i == 0 || v.checked != now && !v.matches(&r.memory, p.state.Address, &s.code) {
			continue
		}
		if v.checked = now; v.Bind(userData, &r.memory, &s.bindings) {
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

// bind brings a stage's buffers, images and samplers to the device. It may submit: see settle.
func (r *Renderer) bind(s *stage, borderColors gpu.Address) (err error) {
	b := &s.bindings
	if n := 1 + len(b.Images) + len(b.Samplers); n != len(s.descriptors) {
		s.descriptors, s.layout = slices.Grow(s.descriptors[:0], n)[:n], nil
	}
	if len(s.descriptors) > 1 {
		if err := r.bindTextures(s, borderColors); err != nil {
			return err
		}
	}
	var pageTable uint64
	if s.PageTable {
		if pageTable, err = r.bindPageTable(s); err != nil {
			return err
		}
	}
	b.SetSystem(uint64(r.system.Address), pageTable, s.id)
	for i := range b.Buffers {
		if err := r.bindBuffer(s, i); err != nil {
			return err
		}
	}
	return nil
}

func (r *Renderer) bindTextures(s *stage, borderColors gpu.Address) error {
	images, samplers := s.bindings.Images, s.bindings.Samplers
	for i := range images {
		view, err := r.cache.Image(&images[i], &s.Images[i])
		if err != nil {
			return err
		}
		s.put(1+i, view.Descriptor())
	}
	for i := range samplers {
		sampler, err := r.cache.Sampler(&samplers[i], s.Samplers[i].Compare, borderColors)
		if err != nil {
			return err
		}
		s.put(1+len(images)+i, sampler.Descriptor())
	}
	return nil
}

func (r *Renderer) bindPageTable(s *stage) (uint64, error) {
	table, err := r.cache.PageTable(s.PageTableWrites)
	if s.PageTableWrites && !s.callsTables { // a program is trusted not to rewrite the tables that it calls through
		r.memory.written(0, uint64(memory.Limit))
	}
	return table, err
}

func (r *Renderer) bindBuffer(s *stage, i int) (err error) {
	var span stream.Span
	buffer, use := s.bindings.Buffers[i], &s.Buffers[i]
	if use.Window {
		span = r.cache.Window(gpu.Address(buffer.Address))
	} else if buffer.Address < uint64(memory.Limit) {
		if span, err = r.cache.Buffer(gpu.Address(buffer.Address), buffer.Size, use.Written); err != nil {
			return err
		}
		if use.Written {
			r.memory.written(buffer.Address, span.Size)
		}
	}
	if span.Buffer == nil {
		s.bindings.SetBuffer(i, uint64(r.system.Address)+buffer.Address%8, 0)
	} else {
		s.bindings.SetBuffer(i, span.Address(), uint32(span.Size))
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
	if serial := r.stream.Serial(); serial != s.serial {
		s.serial, s.params, s.layout = serial, stream.Span{}, nil
	}
	if err := r.stream.Put(&s.params, pm4.Bytes(s.bindings.Params), max(r.device.Limits.UniformAlignment, 16)); err != nil {
		return err
	}
	s.set.Offset = uint32(s.params.Offset)
	if s.put(0, s.params.Buffer.Descriptor(s.params.Size)); s.layout == s.module.layout {
		return nil
	}
	set, err := r.sets.get(s.module.layout, s.descriptors)
	if err == nil {
		s.set.Set, s.layout = set, s.module.layout
	}
	return err
}
