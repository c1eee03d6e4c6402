package pad

import (
	"errors"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

type pads struct {
	input    framework.Input
	clock    framework.Clock
	bindings []binding

	mu          sync.Mutex
	initialized bool
	ports       []*port
	lastHandle  handle
}

// A port is an open handle. Only a standard port has a controller behind it.
type port struct {
	handle handle
	user   framework.UserID
	kind   portType
	player framework.Player

	connected      bool
	connectedCount uint8
	touchIDs       [2]uint8
	touching       [2]bool
	nextTouchID    uint8
	motion         motion
	feedback       framework.PadFeedback
}

func newPads(h framework.Host) (*pads, error) {
	input, inputErr := framework.Need[framework.Input](h)
	clock, clockErr := framework.Need[framework.Clock](h)
	options, optionsErr := profileOptions.Get(h)
	return &pads{input: input, clock: clock, bindings: options.bindings()}, errors.Join(inputErr, clockErr, optionsErr)
}

func (p *pads) initialize(*framework.Thread) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.initialized = true
	return ok
}

func (p *pads) find(user framework.UserID, kind portType) *port {
	for _, port := range p.ports {
		if port.user == user && port.kind == kind {
			return port
		}
	}
	return nil
}

func (p *pads) open(_ *framework.Thread, user framework.UserID, kind portType, index int32, _ framework.Addr) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	player, isPlayer := user.Player()
	switch {
	case !p.initialized:
		return errNotInitialized
	case index != 0 || kind != standardPort && kind != specialPort && kind != remoteControlPort:
		return errInvalidArg
	case kind == remoteControlPort && user != framework.SystemUser, kind != remoteControlPort && !isPlayer:
		return errInvalidUser
	case p.find(user, kind) != nil:
		return errAlreadyOpened
	}
	p.lastHandle++
	opened := &port{handle: p.lastHandle, user: user, kind: kind, player: player, motion: newMotion()}
	opened.feedback.Light = playerColours[player]
	p.ports = append(p.ports, opened)
	p.sendFeedback(opened)
	return status(opened.handle)
}

func (p *pads) getHandle(_ *framework.Thread, user framework.UserID, kind portType, index int32) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.initialized {
		return errNotInitialized
	}
	if found := p.find(user, kind); found != nil && index == 0 {
		return status(found.handle)
	}
	return errNoHandle
}

func (p *pads) close(_ *framework.Thread, h handle) status {
	return p.withPort(h, func(closed *port) status {
		closed.feedback = framework.PadFeedback{Light: playerColours[closed.player]}
		p.ports = slices.DeleteFunc(p.ports, func(other *port) bool { return other == closed })
		return p.sendFeedback(closed)
	})
}

// withPort runs f on an open port, under the lock.
func (p *pads) withPort(h handle, f func(*port) status) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.initialized {
		return errNotInitialized
	}
	for _, port := range p.ports {
		if port.handle == h {
			return f(port)
		}
	}
	return errInvalidHandle
}

// answer writes what f says of a port.
func answer[T any](p *pads, t *framework.Thread, h handle, out framework.Ptr[T], f func(*port) T) status {
	return p.withPort(h, func(port *port) status {
		if !out.Store(t, f(port)) {
			return errInvalidArg
		}
		return ok
	})
}

// accept passes an argument on to f, with its port.
func accept[T any](p *pads, t *framework.Thread, h handle, in framework.Ptr[T], f func(*port, T) status) status {
	return p.withPort(h, func(port *port) status {
		value, readable := in.Load(t)
		if !readable {
			return errInvalidArg
		}
		return f(port, value)
	})
}
