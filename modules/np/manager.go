// Package np is the libraries of the online service, as they behave on a console whose users are signed out.
package np

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// signedOut marks a function that does all that it would for a signed-out user.
var signedOut = fw.Partial("nobody is ever signed in")

func init() {
	once := fw.Partial("it is told once that the first user is signed out, as in prosper and shadPS4")
	neverCalled := "the callback is never called, since nobody is ever signed in"
	fw.Register("libSceNpManager", newManager, append(requestRows("sceNp", func(m *manager) *requests { return &m.requests }),
		fw.Func2("sceNpGetState", constant[int32](stateSignedOut), signedOut),
		fw.Func2("sceNpGetNpReachabilityState", constant[int32](unreachable), signedOut),
		fw.Func2("sceNpHasSignedUp", constant(false), signedOut),
		fw.Func2("sceNpGetAccountIdA", account[uint64], signedOut),
		fw.Func2("sceNpGetAccountCountryA", account[[4]byte], signedOut),
		fw.Func2("sceNpGetOnlineId", account[[20]byte], signedOut),
		fw.Func2("sceNpGetNpId", account[[36]byte], signedOut),
		fw.Func2("sceNpSetNpTitleId", (*manager).setTitle, fw.Stubbed("the id is only checked, since no server is ever asked")),
		fw.Stub[*manager]("sceNpSetContentRestriction", 0, "no account has an age to restrict"),

		fw.Func1("sceNpCheckNpAvailability", (*manager).refuse, signedOut),
		fw.Func1("sceNpCheckNpAvailabilityA", (*manager).refuse, signedOut),
		fw.Func1("sceNpCheckNpReachability", (*manager).refuse, signedOut),
		fw.Func1("sceNpCheckPremium", (*manager).refuse, signedOut),
		fw.Func1("sceNpGetAccountAge", (*manager).refuse, signedOut),

		fw.Func0("sceNpCheckCallback", (*manager).checkCallbacks, fw.Full),
		fw.Func2("sceNpRegisterStateCallback", (*manager).registerOld, once),
		fw.Func0("sceNpUnregisterStateCallback", (*manager).unregisterOld, fw.Full),
		fw.Func2("sceNpRegisterStateCallbackA", (*manager).register, once),
		fw.Func1("sceNpUnregisterStateCallbackA", (*manager).unregister, fw.Full),
		fw.Func2("sceNpRegisterNpReachabilityStateCallback", (*manager).watchReachability, fw.Partial("the state never changes, so it is never called")),
		fw.Func0("sceNpUnregisterNpReachabilityStateCallback", (*manager).unwatchReachability, fw.Full),
		fw.Stub[*manager]("sceNpRegisterGamePresenceCallback", 0, neverCalled),
		fw.Stub[*manager]("sceNpRegisterPlusEventCallback", 0, neverCalled),
		fw.Stub[*manager]("sceNpRegisterPremiumEventCallback", 0, neverCalled),
	)...)
}

type status uint32

// The codes and states are shadPS4's, and KytyPS5 and prosper agree on those that they have.
const (
	errInvalidArgument   status = 0x80550003
	errSignedOut         status = 0x80550006
	errAlreadyRegistered status = 0x80550008
	errNotRegistered     status = 0x80550009

	stateSignedOut = 1
	unreachable    = 0
)

type callbackID int32

type callback struct {
	function fw.Addr
	// rest are the arguments after the user and the state.
	rest []uint64
	told bool
}

type manager struct {
	requests requests

	mu        sync.Mutex
	callbacks kit.Table[callbackID, callback]
	old       callbackID // the one of the older kind
	watching  bool
}

func newManager(fw.Host) (*manager, error) {
	return &manager{requests: requests{codes: requestCodes{
		badArgument: errInvalidArgument, aborted: 0x80550012, tooMany: 0x80550013, notFound: 0x80550014, badID: 0x80550015,
	}, limit: 32}}, nil
}

func constant[T any](value T) func(*manager, *fw.Thread, fw.UserID, fw.Ptr[T]) status {
	return func(_ *manager, t *fw.Thread, _ fw.UserID, out fw.Ptr[T]) status {
		return kit.Store(t, out, value, errInvalidArgument)
	}
}

// account clears its output as well as failing, for titles that do not look at the result.
func account[T any](_ *manager, t *fw.Thread, _ fw.UserID, out fw.Ptr[T]) status {
	var blank T
	if !out.Store(t, blank) {
		return errInvalidArgument
	}
	return errSignedOut
}

func (*manager) setTitle(_ *fw.Thread, id, secret fw.Addr) status {
	return kit.Unless(id != 0 && secret != 0, errInvalidArgument)
}

func (m *manager) refuse(t *fw.Thread, id requestID) status { return m.requests.refuse(t, id) }

func (m *manager) register(_ *fw.Thread, function fw.Addr, data uint64) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if function == 0 {
		return errInvalidArgument
	}
	return status(m.callbacks.Add(callback{function: function, rest: []uint64{data}}))
}

func (m *manager) unregister(_ *fw.Thread, id callbackID) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return kit.Unless(id != m.old && m.callbacks.Remove(id), errNotRegistered)
}

// registerOld takes a callback that also gets the user's online id, which is null.
func (m *manager) registerOld(_ *fw.Thread, function fw.Addr, data uint64) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if function == 0 {
		return errInvalidArgument
	} else if m.callbacks.Has(m.old) {
		return errAlreadyRegistered
	}
	m.old = m.callbacks.Add(callback{function: function, rest: []uint64{0, data}})
	return 0
}

func (m *manager) unregisterOld(*fw.Thread) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return kit.Unless(m.callbacks.Remove(m.old), errNotRegistered)
}

func (m *manager) nextUntold() (callback, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range m.callbacks.IDs() {
		if c := m.callbacks.Get(id); !c.told {
			c.told = true
			return *c, true
		}
	}
	return callback{}, false
}

func (m *manager) checkCallbacks(t *fw.Thread) status {
	for c, found := m.nextUntold(); found; c, found = m.nextUntold() {
		t.Call(c.function, append([]uint64{uint64(fw.Player(0).User()), stateSignedOut}, c.rest...)...)
	}
	return 0
}

func (m *manager) watchReachability(_ *fw.Thread, function fw.Addr, _ uint64) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if function == 0 {
		return errInvalidArgument
	} else if m.watching {
		return errAlreadyRegistered
	}
	m.watching = true
	return 0
}

func (m *manager) unwatchReachability(*fw.Thread) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := kit.Unless(m.watching, errNotRegistered)
	m.watching = false
	return s
}
