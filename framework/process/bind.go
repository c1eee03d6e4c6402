package process

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/memory"
)

const maxSlots = len(gate.Targets{})

const (
	stubsSize = uint64(maxSlots) * gate.StubSize
	// stubsBase is far from a round number. Branch predictors ignore an address's upper bits, and would take the stubs for an image's first code.
	stubsBase memory.Addr = 0x7_2b4d_4000
)

// Binding is a function to give a guest address.
type Binding struct {
	Symbol  framework.Symbol
	Support framework.Support
	// Signature, if not nil, lets traces decode the arguments.
	Signature *framework.Signature
	Handler   framework.Handler
}

// slot is one bound function. Its number is what its stub passes to the gate.
type slot struct {
	Binding
	calls atomic.Uint64
}

type slots struct {
	targets gate.Targets
	stubs   memory.Addr

	mu      sync.Mutex
	all     []*slot
	byEntry map[*framework.Entry]memory.Addr
}

func (s *slots) init(space *memory.Space) (err error) {
	s.all, s.byEntry = []*slot{gate.ReturnSlot: nil}, map[*framework.Entry]memory.Addr{}
	s.stubs, err = space.Map(memory.Region{Start: stubsBase, Size: stubsSize, Kind: memory.System, Prot: memory.Execute, Name: "import stubs"}, memory.Placement{})
	return err
}

// symbol names a slot number that came from guest memory.
func (s *slots) symbol(number uint32) (framework.Symbol, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number == gate.ReturnSlot || int(number) >= len(s.all) {
		return framework.Symbol{}, false
	}
	return s.all[number].Symbol, true
}

// Bind returns the guest address of a built-in export, constructing its module if need be.
func (p *Process) Bind(e *framework.Entry) (memory.Addr, error) {
	instance, err := p.instance(e.Part, nil)
	if err != nil {
		return 0, err
	}
	if e.IsData {
		return e.Address(instance), nil
	}
	p.slots.mu.Lock()
	defer p.slots.mu.Unlock()
	if address, ok := p.slots.byEntry[e]; ok {
		return address, nil
	}
	b := Binding{Symbol: e.Symbol, Support: e.Support, Signature: e.Signature()}
	if e.Handler != nil {
		b.Handler = e.Handler(instance)
	} else {
		b.Handler = throughGo(memory.Addr(e.Leaf), b.Signature)
	}
	address, err := p.addSlot(b, e.Direct(instance), uint64(e.Leaf))
	if err == nil {
		p.slots.byEntry[e] = address
	}
	return address, err
}

// BindHandler returns a new guest address for any handler: a profile's stub, a plugin's export or a missing import.
func (p *Process) BindHandler(b Binding) (memory.Addr, error) {
	p.slots.mu.Lock()
	defer p.slots.mu.Unlock()
	return p.addSlot(b, nil, 0)
}

// addSlot uses the shortcuts, direct and leaf, only if calls are neither traced nor counted.
func (p *Process) addSlot(b Binding, direct *gate.Target, leaf uint64) (memory.Addr, error) {
	number := len(p.slots.all)
	if number == maxSlots {
		return 0, fmt.Errorf("cannot link %q: the limit is %d imported functions", b.Symbol, maxSlots-1)
	}
	s, handler := &slot{Binding: b}, b.Handler
	if p.config.Trace != nil && p.config.Trace(b.Symbol) {
		handler, direct, leaf = p.traced(b), nil, 0
	}
	if p.config.Count || b.Support.Level == framework.LevelStub {
		handler, direct, leaf = p.counted(s, handler), nil, 0
	}
	p.slots.all, p.slots.targets[number] = append(p.slots.all, s), cmp.Or(direct, gate.Raw(handler))
	address := p.slots.stubs.Add(uint64(number) * gate.StubSize)
	code, _ := p.space.Backing(address, gate.StubSize)
	copy(code, gate.Stub(uint32(number), cmp.Or(leaf, gate.Entry())))
	return address, nil
}

// throughGo is a native export's handler, used when its calls are traced or counted.
func throughGo(leaf memory.Addr, signature *framework.Signature) framework.Handler {
	if signature == nil {
		return func(t *framework.Thread) { t.Jump(leaf) }
	}
	return func(t *framework.Thread) {
		var args []uint64
		var vectors [][2]uint64
		for i, word := range signature.Words(t) {
			if signature.Params[i].Class == framework.ClassFloat {
				vectors = append(vectors, [2]uint64{word})
			} else {
				args = append(args, word)
			}
		}
		if result := t.Invoke(leaf, args, vectors); signature.Result.Class == framework.ClassFloat {
			t.ReturnPair(result.XMM0, result.XMM1)
		} else {
			t.ReturnPair(result.AX, result.DX)
		}
	}
}

func (p *Process) counted(s *slot, handler framework.Handler) framework.Handler {
	return func(t *framework.Thread) {
		if s.calls.Add(1) == 1 && s.Support.Level == framework.LevelStub {
			log := p.config.Log(s.Symbol.Library)
			log.Warn().Stringer("export", s.Symbol).Str("missing", s.Support.Note).Str("caller", p.Describe(t.Caller())).Msg("stub called")
		}
		handler(t)
	}
}

// CallCount is how often a function was called.
type CallCount struct {
	Symbol  framework.Symbol
	Support framework.Support
	Calls   uint64
}

// Calls returns the stubs that were called and, with Config.Count, every other function that was.
func (p *Process) Calls() []CallCount {
	p.slots.mu.Lock()
	defer p.slots.mu.Unlock()
	var counts []CallCount
	for _, s := range p.slots.all[gate.ReturnSlot+1:] {
		if calls := s.calls.Load(); calls > 0 {
			counts = append(counts, CallCount{s.Symbol, s.Support, calls})
		}
	}
	return counts
}
