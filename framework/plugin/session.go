package plugin

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/plugin/internal/mailbox"
	"github.com/caliban-hle/caliban/framework/process"
)

const (
	// serviceBoxes is how many requests a plugin can have open at once.
	serviceBoxes = 4
	// reportGrace lets a thread that was calling a plugin report its death, since it knows the export.
	reportGrace = 200 * time.Millisecond
)

// session is a plugin's part in one process, on Caliban's side.
type session struct {
	client  *Client
	process *process.Process
	host    framework.Host
	files   framework.Files
	input   framework.Input
	local   framework.Local[link]

	services  []*mailbox.Box
	listeners sync.WaitGroup

	mu        sync.Mutex
	addresses []framework.Addr // by export: a variable's, or a function's once it is bound
	links     map[framework.ThreadID]*link
	over      bool  // no further call can succeed
	death     error // set if the reason is the plugin's end
}

func startSession(c *Client, p *process.Process) (*session, error) {
	s := &session{client: c, process: p, host: p.Host("plugin"), links: map[framework.ThreadID]*link{}}
	title, titleErr := framework.Need[framework.Title](s.host)
	clock, clockErr := framework.Need[framework.Clock](s.host)
	if err := errors.Join(titleErr, clockErr, sendFile(c.lifeline, p.Space().File())); err != nil {
		return nil, err
	}
	request := startRequest{Title: title, Origin: monotonic() - clock.Uptime(), LogLevels: map[string]zerolog.Level{}}
	for _, e := range c.Exports {
		if _, ok := request.LogLevels[e.Library]; !ok {
			request.LogLevels[e.Library] = p.Host(e.Library).Log().GetLevel()
		}
	}
	for range serviceBoxes {
		a, box, err := s.newBox()
		if err != nil {
			s.finish()
			return nil, err
		}
		request.Services, s.services = append(request.Services, a), append(s.services, box)
		s.listeners.Go(func() { s.answer(box) })
	}
	var err error
	if s.addresses, err = callControl(c, startCall, request); err != nil {
		s.finish()
		return nil, err
	}
	p.OnClose("plugin "+c.path, s)
	go s.watch()
	return s, nil
}

func (s *session) newBox() (framework.Addr, *mailbox.Box, error) {
	a, err := s.host.Alloc(mailbox.Size)
	return a, memory.At[mailbox.Box](s.host.Memory(), a), err
}

// watch frees the threads that wait on the plugin, when it or the run ends.
func (s *session) watch() {
	dead := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, s.client.lifeline)
		close(dead)
	}()
	select {
	case <-s.process.Done():
		s.hangUp(nil)
	case <-dead:
		death := s.client.ending()
		s.hangUp(death)
		time.AfterFunc(reportGrace, func() { s.host.Stop(death) })
	}
}

func (s *session) hangUp(death error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		s.over, s.death = true, death
		for _, l := range s.links {
			l.box.Close()
		}
	}
}

// Close closes the plugin's modules, which may still use services.
func (s *session) Close() error {
	defer s.finish()
	if s.hangUp(nil); s.death != nil {
		return nil // already reported
	}
	_, err := callControl(s.client, closeCall, false)
	return err
}

func (s *session) finish() {
	for _, box := range s.services {
		box.Close()
	}
	s.listeners.Wait()
}

func (s *session) bind(i int) (_ framework.Addr, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.client.Exports[i]; s.addresses[i] == 0 && !e.IsData {
		s.addresses[i], err = s.process.BindHandler(process.Binding{
			Symbol: e.Symbol, Support: e.Support, Signature: e.Signature,
			Handler: func(t *framework.Thread) { s.linkOf(t).call(i) },
		})
	}
	return s.addresses[i], err
}

func (s *session) withThread(id framework.ThreadID, use func(*framework.Thread)) {
	s.mu.Lock()
	l := s.links[id]
	s.mu.Unlock()
	if l != nil {
		use(l.thread)
	}
}
