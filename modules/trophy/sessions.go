package trophy

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type (
	status    uint32
	contextID int32
	handleID  int32
)

type context struct {
	owner
	registered bool
}

type sessionCodes struct{ badArgument, badContext, notRegistered status }

// sessions are the contexts and handles that both libraries begin with. A handle stands for a call in progress.
type sessions struct {
	codes sessionCodes

	mu       sync.Mutex
	contexts kit.Table[contextID, context]
	handles  kit.Table[handleID, struct{}]
}

// sessionRows makes the rows that manage a library's sessions.
func sessionRows[L any](prefix string, of func(L) *sessions) []fw.Export[L] {
	return []fw.Export[L]{
		fw.Func4(prefix+"CreateContext", func(l L, t *fw.Thread, out fw.Ptr[contextID], user fw.UserID, label serviceLabel, _ uint64) status {
			return of(l).createContext(t, out, owner{user, label})
		}, fw.Full),
		fw.Func3(prefix+"RegisterContext", func(l L, _ *fw.Thread, c contextID, h handleID, _ uint64) status {
			return of(l).registerContext(c, h)
		}, fw.Partial("a second registration succeeds, and so does one for a title with no trophy set")),
		fw.Func1(prefix+"DestroyContext", func(l L, _ *fw.Thread, c contextID) status { return of(l).destroyContext(c) }, fw.Full),
		fw.Func1(prefix+"CreateHandle", func(l L, t *fw.Thread, out fw.Ptr[handleID]) status { return of(l).createHandle(t, out) }, fw.Full),
		fw.Func1(prefix+"AbortHandle", func(l L, _ *fw.Thread, h handleID) status { return of(l).abortHandle(h) },
			fw.Partial("no call is ever long enough to abort, and the handle stays usable")),
		fw.Func1(prefix+"DestroyHandle", func(l L, _ *fw.Thread, h handleID) status { return of(l).destroyHandle(h) }, fw.Full),
	}
}

func (s *sessions) createContext(t *fw.Thread, out fw.Ptr[contextID], o owner) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if out.At(t) == nil || o.user < 0 {
		return s.codes.badArgument
	}
	return kit.Store(t, out, s.contexts.Add(context{owner: o}), s.codes.badArgument)
}

func (s *sessions) find(id contextID, h handleID) (*context, status) {
	if !s.contexts.Has(id) {
		return nil, s.codes.badContext
	}
	return s.contexts.Get(id), kit.Unless(s.handles.Has(h), s.codes.badArgument)
}

func (s *sessions) registerContext(id contextID, h handleID) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, code := s.find(id, h)
	if code == 0 {
		c.registered = true
	}
	return code
}

// ownerOf returns the owner of a registered context. The caller holds the lock.
func (s *sessions) ownerOf(id contextID, h handleID) (owner, status) {
	c, code := s.find(id, h)
	if code != 0 {
		return owner{}, code
	}
	return c.owner, kit.Unless(c.registered, s.codes.notRegistered)
}

func (s *sessions) destroyContext(id contextID) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return kit.Unless(s.contexts.Remove(id), s.codes.badContext)
}

func (s *sessions) createHandle(t *fw.Thread, out fw.Ptr[handleID]) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if out.At(t) == nil {
		return s.codes.badArgument
	}
	return kit.Store(t, out, s.handles.Add(struct{}{}), s.codes.badArgument)
}

func (s *sessions) abortHandle(h handleID) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return kit.Unless(s.handles.Has(h), s.codes.badArgument)
}

func (s *sessions) destroyHandle(h handleID) status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return kit.Unless(s.handles.Remove(h), s.codes.badArgument)
}
