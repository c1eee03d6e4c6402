package plugin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/plugin/internal/mailbox"
)

// service is something that a plugin asks of Caliban: its number, and the types that travel each way.
type service[In, Out any] uint32

// serviceHandlers are Caliban's side of each service, by number. The numbers are part of the protocol.
var serviceHandlers = map[uint32]func(*session, *mailbox.Stream) error{}

func define[In, Out any](number uint32, serve func(*session, In) Out) service[In, Out] {
	serviceHandlers[number] = func(s *session, stream *mailbox.Stream) error {
		var in In
		if err := stream.Decode(&in); err != nil {
			return err
		}
		return stream.Send(number, serve(s, in))
	}
	return service[In, Out](number)
}

// action is a service with no result.
func action[In any](number uint32, serve func(*session, In)) service[In, none] {
	return define(number, func(s *session, in In) none { serve(s, in); return false })
}

type (
	logLine struct {
		Library string
		JSON    []byte
	}
	allocation struct {
		Addr  framework.Addr
		Error string
	}
	threadName struct {
		ID   framework.ThreadID
		Name string
	}
	feedback struct {
		Player   framework.Player
		Feedback framework.PadFeedback
	}
)

var (
	logService  = action(1, (*session).log)
	stopService = action(2, func(s *session, reason string) { s.host.Stop(s.client.errorf("%s", reason)) })
	freeService = define(3, func(s *session, a framework.Addr) bool { return s.host.Free(a) })

	allocService = define(4, func(s *session, size uint64) allocation {
		a, err := s.host.Alloc(size)
		return allocation{a, errorText(err)}
	})
	// The other services of Files and Input may be used only after these two succeed.
	needFilesService = define(5, func(s *session, _ none) string { return errorText(need(s, &s.files)) })
	needInputService = define(6, func(s *session, _ none) string { return errorText(need(s, &s.input)) })

	unparkService  = action(7, func(s *session, id framework.ThreadID) { s.withThread(id, (*framework.Thread).Unpark) })
	setNameService = action(8, func(s *session, n threadName) { s.withThread(n.ID, func(t *framework.Thread) { t.SetName(n.Name) }) })
	nameService    = define(9, func(s *session, id framework.ThreadID) (name string) {
		s.withThread(id, func(t *framework.Thread) { name = t.Name() })
		return name
	})

	padService      = define(10, func(s *session, p framework.Player) framework.PadState { return s.input.Pad(p) })
	keyboardService = define(11, func(s *session, _ none) framework.KeyboardState { return s.input.Keyboard() })
	feedbackService = action(12, func(s *session, f feedback) { s.input.SetFeedback(f.Player, f.Feedback) })
)

func need[S any](s *session, into *S) (err error) {
	*into, err = framework.Need[S](s.host)
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func textError(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}

// log writes a plugin's event to Caliban's log, in Caliban's format.
func (s *session) log(line logLine) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(line.JSON, &fields) // zerolog wrote it
	take := func(key string) (text string) {
		_ = json.Unmarshal(fields[key], &text)
		delete(fields, key)
		return text
	}
	level, _ := zerolog.ParseLevel(take(zerolog.LevelFieldName))
	message, event := take(zerolog.MessageFieldName), s.process.Host(line.Library).Log().WithLevel(level)
	for key, value := range fields {
		event.RawJSON(key, value)
	}
	event.Msg(message)
}

// answer serves one of the plugin's service mailboxes until it closes.
func (s *session) answer(box *mailbox.Box) {
	stream := mailbox.NewStream(box, mailbox.Callee)
	for {
		number, err := stream.Receive()
		if serve := serviceHandlers[number]; err == nil && serve == nil {
			err = fmt.Errorf("it asks for service %d, so it needs a later Caliban", number)
		} else if err == nil {
			err = serve(s, stream)
		}
		if err != nil {
			if !errors.Is(err, mailbox.ErrClosed) {
				s.host.Stop(s.client.errorf("%w", err))
				box.Close()
			}
			return
		}
	}
}

// call is the plugin's side. After the end of the run it returns zeros.
func (n service[In, Out]) call(s *server, in In) (out Out) {
	stream := s.streams.take()
	defer s.streams.put(stream)
	err := stream.Send(uint32(n), in)
	if err == nil {
		_, err = stream.Receive()
	}
	if err == nil {
		err = stream.Decode(&out)
	}
	if err != nil && !errors.Is(err, mailbox.ErrClosed) {
		panic(err)
	}
	return out
}
