package np

import (
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libSceNpAuth", newAuth, append(requestRows("sceNpAuth", func(r *requests) *requests { return r }),
		fw.Func1("sceNpAuthGetAuthorizationCodeV3", (*requests).refuse, signedOut),
		fw.Func1("sceNpAuthGetIdTokenV3", (*requests).refuse, signedOut),
	)...)
}

func newAuth(fw.Host) (*requests, error) {
	return &requests{codes: requestCodes{
		badArgument: 0x80550301, aborted: 0x80550304, tooMany: 0x80550305, notFound: 0x80550306, badID: 0x80550307,
	}, limit: 16}, nil
}

type requestID int32

// A request is good for one question to the server. An asynchronous one keeps the answer until it is polled.
type request struct {
	async  bool
	result status // 0 until it has been used or aborted
}

type requestCodes struct{ badArgument, aborted, tooMany, notFound, badID status }

type requests struct {
	codes requestCodes
	limit int

	mu    sync.Mutex
	table kit.Table[requestID, request]
}

func requestRows[L any](prefix string, of func(L) *requests) []fw.Export[L] {
	poll := func(l L, t *fw.Thread, id requestID, out fw.Ptr[status]) status { return of(l).poll(t, id, out) }
	return []fw.Export[L]{
		fw.Func0(prefix+"CreateRequest", func(l L, _ *fw.Thread) status { return of(l).create(false) }, fw.Full),
		fw.Func1(prefix+"CreateAsyncRequest", func(l L, _ *fw.Thread, thread fw.Addr) status {
			if thread == 0 {
				return of(l).codes.badArgument
			}
			return of(l).create(true)
		}, fw.Full),
		fw.Func1(prefix+"AbortRequest", func(l L, _ *fw.Thread, id requestID) status { return of(l).abort(id) }, fw.Full),
		fw.Func1(prefix+"DeleteRequest", func(l L, _ *fw.Thread, id requestID) status { return of(l).delete(id) }, fw.Full),
		fw.Func2(prefix+"PollAsync", poll, fw.Full),
		fw.Func2(prefix+"WaitAsync", poll, fw.Full),
	}
}

func (r *requests) create(async bool) status {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.table.Len() >= r.limit {
		return r.codes.tooMany
	}
	return status(r.table.Add(request{async: async}))
}

func (r *requests) with(id requestID, f func(*request) status) status {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.table.Has(id) {
		return r.codes.notFound
	}
	return f(r.table.Get(id))
}

func (r *requests) delete(id requestID) status {
	return r.with(id, func(*request) status { r.table.Remove(id); return 0 })
}

func (r *requests) abort(id requestID) status {
	return r.with(id, func(q *request) status {
		if q.result == 0 {
			q.result = r.codes.aborted
		}
		return 0
	})
}

// refuse answers any question: the user is signed out.
func (r *requests) refuse(_ *fw.Thread, id requestID) status {
	return r.with(id, func(q *request) status {
		switch q.result {
		case r.codes.aborted:
			return q.result
		case errSignedOut:
			return r.codes.badArgument
		}
		q.result = errSignedOut
		return kit.Unless(q.async, q.result)
	})
}

func (r *requests) poll(t *fw.Thread, id requestID, out fw.Ptr[status]) status {
	return r.with(id, func(q *request) status {
		if !q.async || q.result == 0 {
			return r.codes.badID
		}
		return kit.Store(t, out, q.result, r.codes.badArgument)
	})
}
