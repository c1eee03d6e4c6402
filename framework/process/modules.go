package process

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// closeLimit bounds a module's Close, which may want a lock that a crashed handler still holds.
const closeLimit = 10 * time.Second

// ErrCloseHangs is part of a run's outcome if a module took longer than that.
var ErrCloseHangs = fmt.Errorf("no answer in %v", closeLimit)

type modules struct {
	mu        sync.Mutex
	instances map[*framework.Part]*instance
	order     []*instance // by the end of construction, so each comes after those that it needs
	services  map[reflect.Type]any
}

type instance struct {
	library string
	once    sync.Once
	value   any
	err     error
}

// Provide offers a service to modules, ahead of any that a module provides.
func Provide[S any](p *Process, service S) {
	p.modules.mu.Lock()
	defer p.modules.mu.Unlock()
	p.modules.services[reflect.TypeFor[S]()] = service
}

// Host returns what a module of a library would be given, for asking after services.
func (p *Process) Host(library string) framework.Host { return p.host(library, nil) }

func (p *Process) host(library string, building []*framework.Part) framework.Host {
	return framework.NewHost(&host{process: p, library: library, log: p.config.Log(library), building: building})
}

// instance constructs a part on first use. building is the chain of constructors that led to it.
func (p *Process) instance(part *framework.Part, building []*framework.Part) (any, error) {
	m := &p.modules
	m.mu.Lock()
	in := m.instances[part]
	if in == nil {
		in = &instance{library: part.Library.Name}
		m.instances[part] = in
	}
	cyclic := slices.Contains(building, part) && !slices.Contains(m.order, in)
	m.mu.Unlock()
	if cyclic {
		return nil, fmt.Errorf("%s needs a service that needs it in turn", part.Library.Name)
	}
	in.once.Do(func() {
		if in.value, in.err = part.New(p.host(part.Library.Name, append(slices.Clip(building), part))); in.err != nil {
			in.err = fmt.Errorf("%s: %w", part.Library.Name, in.err)
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.order = append(m.order, in)
	})
	return in.value, in.err
}

// OnClose makes something that is not a built-in module close in its turn, as if it had just been constructed.
func (p *Process) OnClose(name string, closer io.Closer) {
	p.modules.mu.Lock()
	defer p.modules.mu.Unlock()
	p.modules.order = append(p.modules.order, &instance{library: name, value: closer})
}

// ModuleWaits returns what the modules' own work is waiting for, each line under its library's name.
func (p *Process) ModuleWaits() []string {
	p.modules.mu.Lock()
	order := p.modules.order
	p.modules.mu.Unlock()
	var lines []string
	for _, in := range order {
		if waiter, ok := in.value.(framework.Waiter); ok {
			for _, line := range waiter.Waiting() {
				lines = append(lines, in.library+": "+line)
			}
		}
	}
	return lines
}

func (p *Process) closeModules() error {
	p.modules.mu.Lock()
	order := p.modules.order
	p.modules.order = nil
	p.modules.mu.Unlock()
	var all error
	for _, in := range slices.Backward(order) {
		if closer, ok := in.value.(io.Closer); ok {
			if err := closeInTime(closer); err != nil {
				all = errors.Join(all, fmt.Errorf("closing %s: %w", in.library, err))
			}
		}
	}
	return all
}

func closeInTime(closer io.Closer) error {
	result := make(chan error, 1)
	go func() { result <- closer.Close() }()
	select {
	case err := <-result:
		return err
	case <-time.After(closeLimit):
		return ErrCloseHangs
	}
}

// host is the engine behind a built-in module's framework.Host.
type host struct {
	process  *Process
	library  string
	log      zerolog.Logger
	building []*framework.Part
}

func (h *host) Log() *zerolog.Logger                   { return &h.log }
func (h *host) Memory() *memory.View                   { return &h.process.space.View }
func (h *host) Alloc(size uint64) (memory.Addr, error) { return h.process.space.Alloc(size) }
func (h *host) Free(a memory.Addr) bool                { return h.process.space.Free(a) }
func (h *host) Done() <-chan struct{}                  { return h.process.done }

// ModuleStop is why a module ended the run from outside any call, as a GPU queue does.
type ModuleStop struct {
	Library string
	Reason  error
}

func (s *ModuleStop) Error() string { return s.Library + " stopped the title: " + s.Reason.Error() }
func (s *ModuleStop) Unwrap() error { return s.Reason }

func (h *host) Stop(reason error) {
	h.process.End(Outcome{StatusStopped, &ModuleStop{h.library, reason}})
}

func (h *host) Options(library string, into any) error {
	if h.process.config.Options == nil {
		return nil
	}
	return h.process.config.Options(library, into)
}

func (h *host) Service(kind reflect.Type) (any, error) {
	m := &h.process.modules
	m.mu.Lock()
	service, ok := m.services[kind]
	m.mu.Unlock()
	if ok {
		return service, nil
	}
	for _, lib := range framework.Libraries() {
		for _, part := range lib.Parts {
			if get := part.Services[kind]; get != nil {
				value, err := h.process.instance(part, h.building)
				if err != nil {
					return nil, err
				}
				return get(value), nil
			}
		}
	}
	return nil, fmt.Errorf("nothing provides the service %v", kind)
}
