// Package http is libSceHttp, libSceHttp2 and libSceSsl on a console that is offline: a title can build requests, and
// each fails as it is sent.
package http

import (
	"slices"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type (
	status uint32
	id     int32
)

type kind int

const (
	context kind = iota
	template
	connection
	request
	epoll
)

// configurable are the kinds that take settings.
var configurable = []kind{template, connection, request}

// settings pass from an object to those that are made from it.
type settings struct {
	nonBlocking bool
	epoll       id
	userData    uint64
}

type object struct {
	kind kind
	settings
	// failure is why a request has no response, once it has been sent or aborted.
	failure status
	// events are what an epoll has yet to report.
	events []event
	aborts int
	// pending is what an HTTP/2 request has yet to report.
	pending []asyncResult
}

type codes struct{ invalidID, invalidValue, beforeSend, offline status }

// A client holds one library's objects.
type client struct {
	codes codes

	mu      sync.Mutex
	objects kit.Tree[id, object]
	waiting fw.WaitQueue
}

func constructor(c codes) func(fw.Host) (*client, error) {
	return func(fw.Host) (*client, error) { return &client{codes: c}, nil }
}

// find returns an object of one of some kinds, or nil. The caller holds the lock.
func (c *client) find(which id, kinds ...kind) *object {
	if o := c.objects.Get(which); o != nil && slices.Contains(kinds, o.kind) {
		return o
	}
	return nil
}

// with runs f under the lock on an object of one of some kinds.
func (c *client) with(which id, f func(*object) status, kinds ...kind) status {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.find(which, kinds...); o != nil {
		return f(o)
	}
	return c.codes.invalidID
}

func (c *client) initialize(*fw.Thread) id {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects.Add(0, object{kind: context})
}

// create makes an object from another, unless its arguments gave an error.
func (c *client) create(parent id, from, k kind, arguments status) status {
	return c.with(parent, func(p *object) status {
		if arguments != 0 {
			return arguments
		}
		return status(c.objects.Add(parent, object{kind: k, settings: p.settings}))
	}, from)
}

func (c *client) createTemplate(_ *fw.Thread, parent id) status {
	return c.create(parent, context, template, 0)
}

func remover(k kind) func(*client, *fw.Thread, id) status {
	return func(c *client, _ *fw.Thread, which id) status {
		return c.with(which, func(*object) status {
			c.objects.Remove(which)
			c.waiting.WakeAll()
			return 0
		}, k)
	}
}

// ignored makes rows for settings that would matter only to a request that left the console.
func ignored(names ...string) (rows []fw.Export[*client]) {
	for _, name := range names {
		rows = append(rows, fw.Func1(name, func(c *client, _ *fw.Thread, which id) status {
			return c.with(which, func(*object) status { return 0 }, configurable...)
		}, fw.Stubbed("only the id is checked, since no request leaves the console")))
	}
	return rows
}

var (
	offline = fw.Partial("the console is offline, so every request fails")
	noPool  = fw.Partial("the memory pools are not used")
)

// responseRows makes rows for the functions that ask about a response, of which there never is one.
func responseRows(names ...string) (rows []fw.Export[*client]) {
	for _, name := range names {
		rows = append(rows, fw.Func1(name, func(c *client, _ *fw.Thread, which id) status {
			return c.with(which, c.whyNoResponse, request)
		}, offline))
	}
	return rows
}

func (c *client) whyNoResponse(o *object) status {
	if o.failure == 0 {
		return c.codes.beforeSend
	}
	return o.failure
}
