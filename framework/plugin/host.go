package plugin

import (
	"fmt"
	"reflect"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// host is the engine behind a module's framework.Host in a plugin.
type host struct {
	server  *server
	library string
	log     zerolog.Logger
	// refusal is set when the module asks for what plugins are not offered, even if it would do without.
	refusal error
}

func newHost(s *server, library string) *host {
	h := &host{server: s, library: library}
	h.log = zerolog.New(h).Level(s.request.LogLevels[library])
	return h
}

// Write takes one event from the logger.
func (h *host) Write(event []byte) (int, error) {
	logService.call(h.server, logLine{h.library, event})
	return len(event), nil
}

func (h *host) Log() *zerolog.Logger    { return &h.log }
func (h *host) Memory() *memory.View    { return h.server.view }
func (h *host) Free(a memory.Addr) bool { return freeService.call(h.server, a) }
func (h *host) Stop(reason error)       { stopService.call(h.server, reason.Error()) }
func (h *host) Done() <-chan struct{}   { return h.server.done }

func (h *host) Alloc(size uint64) (memory.Addr, error) {
	a := allocService.call(h.server, size)
	return a.Addr, textError(a.Error)
}

func (h *host) Options(library string, into any) error { return h.server.options[library].Decode(into) }

func (h *host) Service(kind reflect.Type) (any, error) {
	switch s := h.server; kind {
	case reflect.TypeFor[framework.Title]():
		return s.request.Title, nil
	case reflect.TypeFor[framework.Clock]():
		return clock(s.request.Origin), nil
	case reflect.TypeFor[framework.Files]():
		return files{s}, textError(needFilesService.call(s, false))
	case reflect.TypeFor[framework.Input]():
		return input{s}, textError(needInputService.call(s, false))
	}
	h.refusal = fmt.Errorf("%s cannot be a plugin: it needs the service %v, and plugins are offered only Title, Clock, Files and Input", h.library, kind)
	return nil, h.refusal
}

// clock is the monotonic time at which the title started.
type clock time.Duration

func (clock) Now() time.Time          { return time.Now() }
func (c clock) Uptime() time.Duration { return monotonic() - time.Duration(c) }

// input is framework.Input in a plugin.
type input struct{ *server }

func (i input) Pad(p framework.Player) framework.PadState { return padService.call(i.server, p) }
func (i input) Keyboard() framework.KeyboardState         { return keyboardService.call(i.server, false) }

func (i input) SetFeedback(p framework.Player, f framework.PadFeedback) {
	feedbackService.call(i.server, feedback{p, f})
}
