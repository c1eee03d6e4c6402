package http

import (
	"cmp"
	"slices"
	"strings"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	full := fw.Full
	fw.Register("libSceHttp", constructor(codes{errInvalidID, errInvalidValue, errBeforeSend, errNoNameServer}), slices.Concat([]fw.Export[*client]{
		fw.Func0("sceHttpInit", (*client).initialize, noPool),
		fw.Func1("sceHttpTerm", remover(context), full),
		fw.Func1("sceHttpCreateTemplate", (*client).createTemplate, offline),
		fw.Func1("sceHttpDeleteTemplate", remover(template), full),
		fw.Func3("sceHttpCreateConnection", (*client).createConnection, offline),
		fw.Func2("sceHttpCreateConnectionWithURL", (*client).createConnectionTo, offline),
		fw.Func1("sceHttpDeleteConnection", remover(connection), full),
		fw.Func3("sceHttpCreateRequest", (*client).createRequest, offline),
		fw.Func3("sceHttpCreateRequest2", (*client).createRequest, offline),
		fw.Func3("sceHttpCreateRequestWithURL", (*client).createRequest, offline),
		fw.Func3("sceHttpCreateRequestWithURL2", (*client).createRequest, offline),
		fw.Func1("sceHttpDeleteRequest", remover(request), full),
		fw.Func1("sceHttpSendRequest", (*client).send, offline),
		fw.Func1("sceHttpAbortRequest", (*client).abort, full),
		fw.Func2("sceHttpGetLastErrno", (*client).lastError, offline),

		fw.Func2("sceHttpSetNonblock", (*client).setNonBlocking, full),
		fw.Func2("sceHttpCreateEpoll", (*client).createEpoll, full),
		fw.Func2("sceHttpDestroyEpoll", func(c *client, t *fw.Thread, _, which id) status { return remover(epoll)(c, t, which) }, full),
		fw.Func3("sceHttpSetEpoll", (*client).setEpoll, full),
		fw.Func1("sceHttpUnsetEpoll", (*client).unsetEpoll, full),
		fw.Func4("sceHttpWaitRequest", (*client).wait, offline),
		fw.Func1("sceHttpAbortWaitRequest", (*client).abortWait, fw.Partial("it ends only the calls that are already waiting")),

		fw.Func5("sceHttpUriParse", (*client).parseURI, fw.Partial(`"." and ".." stay in the path`)),
		fw.Func5("sceHttpUriBuild", (*client).buildURI, full),
		fw.Func4("sceHttpUriEscape", (*client).escape, full),
		fw.Func4("sceHttpUriUnescape", (*client).unescape, full),
	},
		responseRows("sceHttpGetStatusCode", "sceHttpGetAllResponseHeaders", "sceHttpGetResponseContentLength", "sceHttpReadData"),
		ignored("sceHttpAddRequestHeader", "sceHttpSetRequestContentLength", "sceHttpSetAuthEnabled", "sceHttpSetAutoRedirect",
			"sceHttpSetResolveTimeOut", "sceHttpSetResolveRetry", "sceHttpSetConnectTimeOut", "sceHttpSetSendTimeOut", "sceHttpSetRecvTimeOut",
			"sceHttpsSetSslCallback", "sceHttpsSetMinSslVersion", "sceHttpsEnableOption", "sceHttpsDisableOption"),
	)...)
}

// The codes, the event and the way a request fails are shadPS4's. A console's recording has the first two codes.
const (
	errOutOfMemory   status = 0x80431022
	errInvalidURL    status = 0x80433060
	errUnknownScheme status = 0x80431061
	errBeforeSend    status = 0x80431065
	errAborted       status = 0x80431080
	errInvalidID     status = 0x80431100
	errInvalidValue  status = 0x804311fe
	errNoNameServer  status = 0x80436002

	hungUp, notResolved = 0x10, 0x20000
)

type event struct {
	Events, Detail uint32
	Request        id
	_              uint32
	UserData       uint64
}

func checkScheme(scheme string) status {
	return kit.Unless(defaultPorts[strings.ToLower(scheme)] != 0, errUnknownScheme)
}

func (c *client) createConnection(t *fw.Thread, parent id, server, scheme fw.CString) status {
	text, readable := scheme.Load(t)
	return c.create(parent, template, connection, cmp.Or(kit.Unless(readable && server != 0, errInvalidValue), checkScheme(text)))
}

func (c *client) createConnectionTo(t *fw.Thread, parent id, url fw.CString) status {
	u, s := loadURI(t, url)
	return c.create(parent, template, connection, cmp.Or(s, checkScheme(u.parts[scheme]), kit.Unless(u.parts[host] != "", errInvalidURL)))
}

func (c *client) createRequest(_ *fw.Thread, parent id, _ uint64, target fw.CString) status {
	return c.create(parent, connection, request, kit.Unless(target != 0, errInvalidValue))
}

// send fails at once, or through the request's epoll if it does not block.
func (c *client) send(_ *fw.Thread, which id) status {
	return c.with(which, func(o *object) status {
		if o.failure != 0 {
			return o.failure
		}
		o.failure = c.codes.offline
		if p := c.find(o.epoll, epoll); p != nil {
			p.events = append(p.events, event{Events: hungUp | notResolved, Detail: hungUp | notResolved, Request: which, UserData: o.userData})
			c.waiting.WakeAll()
		}
		return kit.Unless(o.nonBlocking, o.failure)
	}, request)
}

func (c *client) abort(_ *fw.Thread, which id) status {
	return c.with(which, func(o *object) status { o.failure = errAborted; return 0 }, request)
}

func (c *client) lastError(t *fw.Thread, which id, out fw.Ptr[status]) status {
	return c.with(which, func(o *object) status { return kit.Store(t, out, o.failure, errInvalidValue) }, request)
}

func (c *client) setNonBlocking(_ *fw.Thread, which id, on int32) status {
	return c.with(which, func(o *object) status { o.nonBlocking = on != 0; return 0 }, configurable...)
}

// createEpoll gives the title a pointer that it never follows.
func (c *client) createEpoll(t *fw.Thread, parent id, out fw.Ptr[uint64]) status {
	s := c.create(parent, context, epoll, kit.Unless(out.At(t) != nil, errInvalidValue))
	if int32(s) < 0 {
		return s
	}
	return kit.Store(t, out, uint64(s), errInvalidValue)
}

func (c *client) setEpoll(_ *fw.Thread, which, to id, userData uint64) status {
	return c.with(which, func(o *object) status {
		if c.find(to, epoll) == nil {
			return errInvalidID
		}
		o.epoll, o.userData = to, userData
		return 0
	}, configurable...)
}

func (c *client) unsetEpoll(_ *fw.Thread, which id) status {
	return c.with(which, func(o *object) status { o.epoll = 0; return 0 }, configurable...)
}

// wait returns how many events it stored. It waits for ever if its timeout is negative.
func (c *client) wait(t *fw.Thread, which id, out fw.Ptr[event], room, microseconds int32) status {
	var deadline time.Time
	if microseconds >= 0 {
		deadline = time.Now().Add(time.Duration(microseconds) * time.Microsecond)
	}
	return c.with(which, func(p *object) status {
		if room <= 0 || out.At(t) == nil {
			return errInvalidValue
		}
		for aborts, inTime := p.aborts, microseconds != 0; ; inTime = c.waiting.Wait(t, &c.mu, "an HTTP event", deadline) {
			p.events = slices.DeleteFunc(p.events, func(e event) bool { return c.find(e.Request, request) == nil })
			if p.aborts != aborts || c.find(which, epoll) == nil {
				return errAborted
			} else if len(p.events) > 0 || !inTime {
				break
			}
		}
		taken := p.events[:min(int(room), len(p.events))]
		p.events = p.events[len(taken):]
		return cmp.Or(kit.StoreAll(t, out, taken, errInvalidValue), status(len(taken)))
	}, epoll)
}

func (c *client) abortWait(_ *fw.Thread, which id) status {
	return c.with(which, func(p *object) status {
		p.aborts++
		c.waiting.WakeAll()
		return 0
	}, epoll)
}
