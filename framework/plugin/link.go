package plugin

import (
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/plugin/internal/mailbox"
)

// link is one guest thread's line to its worker in the plugin.
type link struct {
	session *session
	thread  *framework.Thread
	box     *mailbox.Box
	broken  bool
}

func (s *session) linkOf(t *framework.Thread) *link {
	l := s.local.Of(t)
	if l.box == nil {
		l.session, l.thread = s, t
		l.attach()
	}
	return l
}

func (l *link) attach() {
	s, t := l.session, l.thread
	address, box, err := s.newBox()
	if err == nil {
		_, err = callControl(s.client, attachCall, attachRequest{t.TCB(), address})
	}
	if err != nil {
		t.Stop(s.client.errorf("%w", err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.box, s.links[t.ID()] = box, l; s.over {
		box.Close()
	}
	s.process.Threads().OnExit(t, func() {
		box.Op = opDetach
		err := box.Exchange(mailbox.Caller)
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.links, t.ID()); err == nil {
			s.host.Free(address)
		}
	})
}

func (l *link) call(export int) {
	returned := false
	defer func() {
		// The guest is leaving by longjmp or exit, so the plugin's handler must unwind too.
		if !returned && !l.broken {
			l.converse(opUnwind)
		}
	}()
	l.box.Words[0] = uint64(export)
	l.converse(opCall)
	returned = true
}

// converse does what the plugin's handler asks of the thread, until it returns.
func (l *link) converse(op uint32) {
	t, box, words := l.thread, l.box, &l.box.Words
	for ; ; op = opAnswer {
		box.Op = op
		if box.Exchange(mailbox.Caller) != nil {
			l.fail()
		}
		switch box.Op {
		case opReturn:
			return
		case opJump:
			t.Jump(framework.Addr(words[0]))
			return
		case opInvoke:
			vectors := (*[8][2]uint64)(unsafe.Pointer(&words[invokeVectors]))
			r := t.Invoke(framework.Addr(words[0]), words[invokeArgs:][:words[1]], vectors[:words[2]])
			words[0], words[1], words[2], words[3] = r.AX, r.DX, r.XMM0, r.XMM1
		case opPark:
			l.park()
		case opCrash:
			t.Crash("%s", box.Text())
		case opExit:
			t.Exit()
		case opExitProcess:
			t.ExitProcess(int(words[0]))
		case opStop:
			t.Stop(l.session.client.errorf("%s", box.Text()))
		default:
			t.Stop(l.session.client.errorf("it sent message %d, so it needs a later Caliban", box.Op))
		}
	}
}

func (l *link) park() {
	var deadline time.Time
	if l.box.Words[0] != 0 {
		deadline = time.Now().Add(time.Duration(l.box.Words[1]))
	}
	inTime := l.thread.Park(l.box.Text(), deadline)
	if l.box.Words[0] = 0; inTime {
		l.box.Words[0] = 1
	}
}

// fail ends the thread, because the run has ended or the plugin has.
func (l *link) fail() {
	l.broken = true
	l.session.mu.Lock()
	death := l.session.death
	l.session.mu.Unlock()
	if death != nil {
		l.thread.Stop(death)
	}
	l.thread.Exit()
}
