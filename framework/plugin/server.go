// Package plugin runs modules in an executable of their own. A plugin's main package imports the
// module, whose source is the same as when it is built in, and calls Serve:
//
//	func main() { plugin.Serve() }
//
// Such a module may use guest memory, guest calls, Park, logging and options, and the services
// Title, Clock, Files and Input. Open is Caliban's side.
package plugin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/plugin/internal/mailbox"
	"github.com/caliban-hle/caliban/framework/profile"
)

// Serve offers the modules that this executable imports to the Caliban that started it, until that ends.
func Serve() {
	s := &server{options: map[string]profile.Options{}, done: make(chan struct{})}
	if os.Getenv(handshake.MagicCookieKey) != "" {
		s.file = watchLifeline()
	}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         pluginSet(describeCall.method(s.describe), startCall.method(s.start), attachCall.method(s.attach), closeCall.method(s.close)),
		GRPCServer:      goplugin.DefaultGRPCServer,
		Logger:          hclog.NewNullLogger(),
	})
}

// server is the plugin's side.
type server struct {
	file     <-chan *os.File
	options  map[string]profile.Options
	parts    []*framework.Part
	entries  []*framework.Entry
	handlers []framework.Handler // beside entries
	closers  []io.Closer

	request startRequest
	view    *memory.View
	streams streamPool
	done    chan struct{}
}

func (s *server) describe(wanted []Library) ([]Export, error) {
	var exports []Export
	for _, w := range wanted {
		lib := framework.FindLibrary(w.Name)
		if lib == nil {
			var names []string
			for _, other := range framework.Libraries() {
				names = append(names, other.Name)
			}
			return nil, fmt.Errorf("it does not provide %s; its libraries are [%s]", w.Name, strings.Join(names, ", "))
		}
		if err := errors.Join(w.Options.Check(lib), checkPortable(lib)); err != nil {
			return nil, err
		}
		s.options[lib.Name], s.parts = w.Options, append(s.parts, lib.Parts...)
		for _, e := range lib.Entries() {
			s.entries = append(s.entries, e)
			exports = append(exports, Export{e.Symbol, e.Support, e.Signature(), e.IsData})
		}
	}
	return exports, nil
}

// checkPortable finds the reasons against a library that show in its table. Its constructors may give more.
func checkPortable(lib *framework.Library) error {
	for _, part := range lib.Parts {
		for service := range part.Services {
			return fmt.Errorf("%s cannot be a plugin: it provides the service %v, which only built-in modules can", lib.Name, service)
		}
	}
	for _, e := range lib.Entries() {
		if e.Handler == nil && !e.IsData {
			return fmt.Errorf("%s cannot be a plugin: %v is native code, which must run in Caliban's own process", lib.Name, e.Symbol)
		}
	}
	return nil
}

func (s *server) start(request startRequest) (addresses []framework.Addr, err error) {
	s.request = request
	if s.view, err = memory.Follow(<-s.file); err != nil {
		return nil, err
	}
	s.streams.available.L = &s.streams.mu
	for _, a := range request.Services {
		s.streams.put(mailbox.NewStream(memory.At[mailbox.Box](s.view, a), mailbox.Caller))
	}
	instances := map[*framework.Part]any{}
	for _, part := range s.parts {
		h := newHost(s, part.Library.Name)
		instance, err := part.New(framework.NewHost(h))
		if h.refusal != nil {
			return nil, h.refusal
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", part.Library.Name, err)
		}
		if closer, ok := instance.(io.Closer); ok {
			s.closers = append(s.closers, closer)
		}
		instances[part] = instance
	}
	addresses, s.handlers = make([]framework.Addr, len(s.entries)), make([]framework.Handler, len(s.entries))
	for i, e := range s.entries {
		if e.IsData {
			addresses[i] = e.Address(instances[e.Part])
		} else {
			s.handlers[i] = e.Handler(instances[e.Part])
		}
	}
	return addresses, nil
}

func (s *server) close(none) (none, error) {
	close(s.done)
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return false, err
}

// streamPool lends out the service mailboxes, the last used first, since its listener is still awake.
type streamPool struct {
	mu        sync.Mutex
	available sync.Cond
	free      []*mailbox.Stream
}

func (p *streamPool) take() *mailbox.Stream {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.free) == 0 {
		p.available.Wait()
	}
	stream := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return stream
}

func (p *streamPool) put(stream *mailbox.Stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, stream)
	p.available.Signal()
}
