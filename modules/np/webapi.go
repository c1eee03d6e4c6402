package np

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	full := fw.Full
	noEvents := fw.Partial("no event is ever pushed")
	fw.Register("libSceNpWebApi2", func(fw.Host) (*webAPI, error) { return new(webAPI), nil },
		fw.Func0("sceNpWebApi2Initialize", (*webAPI).initialize, fw.Partial("the HTTP context and the pool are not used")),
		fw.Func1("sceNpWebApi2Terminate", remover(library), full),
		fw.Func1("sceNpWebApi2CreateUserContext", creator(library, userContext), full),
		fw.Func1("sceNpWebApi2DeleteUserContext", remover(userContext), full),

		fw.Func1("sceNpWebApi2PushEventCreateHandle", creator(library, pushHandle), full),
		fw.Func2("sceNpWebApi2PushEventDeleteHandle", childRemover(pushHandle), full),
		fw.Func1("sceNpWebApi2PushEventCreateFilter", creator(library, pushFilter), noEvents),
		fw.Func2("sceNpWebApi2PushEventDeleteFilter", childRemover(pushFilter), full),
		fw.Func1("sceNpWebApi2PushEventRegisterCallback", creator(userContext, pushCallback), noEvents),
		fw.Func2("sceNpWebApi2PushEventUnregisterCallback", childRemover(pushCallback), full),

		fw.Func6("sceNpWebApi2CreateRequest", (*webAPI).createRequest, full),
		fw.Func1("sceNpWebApi2DeleteRequest", remover(webRequest), full),
		fw.Func1("sceNpWebApi2AbortRequest", answer(0), signedOut),
		fw.Func1("sceNpWebApi2AddHttpRequestHeader", answer(0), fw.Stubbed("the header is dropped, since no request is ever sent")),
		fw.Func1("sceNpWebApi2SendRequest", answer(errNotSignedIn), signedOut),
		fw.Func1("sceNpWebApi2ReadData", answer(errNotSignedIn), signedOut),
		fw.Stub[*webAPI]("sceNpWebApi2CheckTimeout", 0, "no request is ever waiting"),
	)
}

// The codes are shadPS4's.
const (
	errWebArgument status = 0x80553402
	errNotSignedIn status = 0x80553407
)

// A kind of object is known by the code for not finding one.
type kind status

const (
	library      kind = 0x80553404
	userContext  kind = 0x80553405
	webRequest   kind = 0x80553406
	pushFilter   kind = 0x8055340b
	pushCallback kind = 0x8055340c
	pushHandle   kind = 0x8055340d
)

type objectID int32

type webAPI struct {
	mu      sync.Mutex
	objects kit.Tree[objectID, kind]
}

// with runs f under the lock if there is such an object.
func (w *webAPI) with(k kind, id objectID, f func() status) status {
	w.mu.Lock()
	defer w.mu.Unlock()
	if found := w.objects.Get(id); found == nil || *found != k {
		return status(k)
	}
	return f()
}

func (w *webAPI) initialize(*fw.Thread) objectID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.objects.Add(0, library)
}

func creator(parent, k kind) func(*webAPI, *fw.Thread, objectID) status {
	return func(w *webAPI, _ *fw.Thread, id objectID) status {
		return w.with(parent, id, func() status { return status(w.objects.Add(id, k)) })
	}
}

func remover(k kind) func(*webAPI, *fw.Thread, objectID) status {
	return func(w *webAPI, _ *fw.Thread, id objectID) status {
		return w.with(k, id, func() status { w.objects.Remove(id); return 0 })
	}
}

func childRemover(k kind) func(*webAPI, *fw.Thread, objectID, objectID) status {
	return func(w *webAPI, t *fw.Thread, _, id objectID) status { return remover(k)(w, t, id) }
}

func answer(s status) func(*webAPI, *fw.Thread, objectID) status {
	return func(w *webAPI, _ *fw.Thread, id objectID) status {
		return w.with(webRequest, id, func() status { return s })
	}
}

func (w *webAPI) createRequest(t *fw.Thread, user objectID, group, path, method fw.CString, _ fw.Addr, out fw.Ptr[int64]) status {
	if group == 0 || path == 0 || method == 0 || out.At(t) == nil {
		return errWebArgument
	}
	return w.with(userContext, user, func() status {
		return kit.Store(t, out, int64(w.objects.Add(user, webRequest)), errWebArgument)
	})
}
