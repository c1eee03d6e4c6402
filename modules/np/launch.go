package np

import (
	"cmp"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// What a title asks as it starts: why it was launched, and whether it has an update. The codes and layouts are KytyPS5's.
func init() {
	plainLaunch := fw.Partial("a title is never launched into an activity or a session")
	fw.Register("libSceNpGameIntent", newStateless,
		fw.Stub[stateless]("sceNpGameIntentInitialize", 0, "no intent ever comes, so there is nothing to set up"),
		fw.Stub[stateless]("sceNpGameIntentTerminate", 0, "no intent ever comes, so there is nothing to set up"),
		fw.Func1("sceNpGameIntentReceiveIntent", stateless.receiveIntent, plainLaunch),
		fw.Func4("sceNpGameIntentGetPropertyValueString", stateless.intentProperty, plainLaunch),
	)
	fw.Register("libSceNpSessionSignaling", newStateless,
		fw.Stub[stateless]("sceNpSessionSignalingInitialize", 0, "there are no sessions"),
	)
	fw.Register("libSceGameUpdate", func(fw.Host) (*updates, error) { return new(updates), nil },
		fw.Func0("sceGameUpdateInitialize", (*updates).initialize, fw.Full),
		fw.Func0("sceGameUpdateTerminate", (*updates).terminate, fw.Full),
		fw.Func0("sceGameUpdateCreateRequest", (*updates).createRequest, fw.Full),
		fw.Func3("sceGameUpdateCheck", (*updates).check, fw.Partial("it finds no update, where an offline console may fail")),
		fw.Func1("sceGameUpdateAbortRequest", (*updates).abortRequest, fw.Full),
		fw.Func1("sceGameUpdateDeleteRequest", (*updates).deleteRequest, fw.Full),
	)
}

const (
	errIntentArgument status = 0x80553804
	errNoIntent       status = 0x80553806
	errNoIntentValue  status = 0x80553807

	errUpdateNotInitialized status = 0x80412801
	errUpdateArgument       status = 0x80412803
	errUpdateSize           status = 0x80412804
	errUpdateRequest        status = 0x80412805
)

type stateless struct{}

func newStateless(fw.Host) (stateless, error) { return stateless{}, nil }

// intent is how the description of one begins.
type intent struct {
	Size uint64
	User fw.UserID
	Type [33]byte
}

func (stateless) receiveIntent(t *fw.Thread, out fw.Ptr[intent]) status {
	i := out.At(t)
	if i == nil {
		return errIntentArgument
	}
	i.User, i.Type = fw.NoUser, [33]byte{}
	return errNoIntent
}

func (stateless) intentProperty(t *fw.Thread, data fw.Addr, key fw.CString, out fw.Ptr[byte], size uint64) status {
	if data == 0 || key == 0 || size == 0 || !out.Store(t, 0) {
		return errIntentArgument
	}
	return errNoIntentValue
}

type updateResult struct {
	Size uint64
	_    [40]byte // what was found
}

type updates struct {
	mu          sync.Mutex
	initialized bool
	requests    kit.Table[requestID, struct{}]
}

func (u *updates) initialize(*fw.Thread) status {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.initialized = true
	return 0
}

func (u *updates) with(f func() status) status {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.initialized {
		return errUpdateNotInitialized
	}
	return f()
}

func (u *updates) terminate(*fw.Thread) status {
	return u.with(func() status {
		u.initialized = false
		u.requests.Clear()
		return 0
	})
}

func (u *updates) createRequest(*fw.Thread) status {
	return u.with(func() status { return status(u.requests.Add(struct{}{})) })
}

func (u *updates) abortRequest(_ *fw.Thread, id requestID) status {
	return u.with(func() status { return kit.Unless(u.requests.Has(id), errUpdateRequest) })
}

func (u *updates) deleteRequest(_ *fw.Thread, id requestID) status {
	return u.with(func() status { return kit.Unless(u.requests.Remove(id), errUpdateRequest) })
}

func (u *updates) check(t *fw.Thread, id requestID, param fw.Addr, out fw.Ptr[updateResult]) status {
	return u.with(func() status {
		r, readable := out.Load(t)
		if s := cmp.Or(kit.Unless(u.requests.Has(id), errUpdateRequest), kit.Unless(readable && param != 0, errUpdateArgument), kit.Unless(r.Size >= 48, errUpdateSize)); s != 0 {
			return s
		}
		return kit.Store(t, out, updateResult{Size: r.Size}, errUpdateArgument)
	})
}
