package http

import (
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// The codes and layouts in this file are KytyPS5's, in which an offline request times out.
func init() {
	full := fw.Full
	fw.Register("libSceHttp2", constructor(codes{0x817b1100, 0x817b1225, 0x817b1065, 0x817b1068}), slices.Concat([]fw.Export[*client]{
		fw.Func0("sceHttp2Init", (*client).initialize, noPool),
		fw.Func1("sceHttp2Term", remover(context), full),
		fw.Func1("sceHttp2CreateTemplate", (*client).createTemplate, offline),
		fw.Func1("sceHttp2DeleteTemplate", remover(template), full),
		fw.Func3("sceHttp2CreateRequestWithURL", (*client).createRequest2, offline),
		fw.Func1("sceHttp2DeleteRequest", remover(request), full),
		fw.Func1("sceHttp2SendRequest", (*client).send, offline),
		fw.Func1("sceHttp2SendRequestAsync", starter(sent), noQueue),
		fw.Func1("sceHttp2ReadDataAsync", starter(read), noQueue),
		fw.Func2("sceHttp2WaitAsync", (*client).waitAsync, offline),
	},
		responseRows("sceHttp2GetStatusCode", "sceHttp2GetAllResponseHeaders", "sceHttp2GetResponseContentLength", "sceHttp2ReadData"),
		ignored("sceHttp2AddRequestHeader", "sceHttp2SetRequestContentLength", "sceHttp2SetAuthEnabled", "sceHttp2SetAutoRedirect",
			"sceHttp2SetInflateGZIPEnabled", "sceHttp2SslEnableOption", "sceHttp2SslDisableOption", "sceHttp2SetSslCallback",
			"sceHttp2SetRedirectCallback", "sceHttp2SetConnectTimeOut", "sceHttp2SetConnectionWaitTimeOut", "sceHttp2SetResolveTimeOut",
			"sceHttp2SetTimeOut", "sceHttp2SetSendTimeOut", "sceHttp2SetRecvTimeOut"),
	)...)
	fw.Register("libSceSsl", constructor(codes{invalidID: 0x8095f006, invalidValue: 0x8095177a}),
		fw.Func0("sceSslInit", (*client).initialize, noPool),
		fw.Func1("sceSslTerm", remover(context), full),
		fw.Func2("sceSslGetCaCerts", noCertificates(0x8095f004), fw.Stubbed("there are no certificates")),
		fw.Func2("sceSslFreeCaCerts", noCertificates(0), fw.Stubbed("there are no certificates")),
	)
}

var noQueue = fw.Partial("every request fails, which sceHttp2WaitAsync reports and no event queue does")

type step int32

const (
	sent step = iota
	read
)

type asyncResult struct {
	Step    step
	Request id
	Result  status
	_       [12]byte
}

func (c *client) createRequest2(_ *fw.Thread, parent id, method, url fw.CString) status {
	return c.create(parent, template, request, kit.Unless(method != 0 && url != 0, c.codes.invalidValue))
}

func starter(s step) func(*client, *fw.Thread, id) status {
	return func(c *client, _ *fw.Thread, which id) status {
		return c.with(which, func(o *object) status {
			if s == sent {
				o.failure = c.codes.offline
			}
			o.pending = append(o.pending, asyncResult{Step: s, Request: which, Result: c.whyNoResponse(o)})
			return 0
		}, request)
	}
}

func (c *client) waitAsync(t *fw.Thread, which id, out fw.Ptr[asyncResult]) status {
	return c.with(which, func(o *object) status {
		if len(o.pending) == 0 {
			return c.codes.beforeSend
		} else if !out.Store(t, o.pending[0]) {
			return c.codes.invalidValue
		}
		o.pending = o.pending[1:]
		return 0
	}, request)
}

// noCertificates makes a handler that empties a list of certificates.
func noCertificates(result status) func(*client, *fw.Thread, id, fw.Ptr[[3]uint64]) status {
	return func(c *client, t *fw.Thread, which id, out fw.Ptr[[3]uint64]) status {
		return c.with(which, func(*object) status {
			if !out.Store(t, [3]uint64{}) {
				return c.codes.invalidValue
			}
			return result
		}, context)
	}
}
