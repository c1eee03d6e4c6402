package net

import (
	"maps"
	"slices"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
)

// The layout and the numbers are shadPS4's.
type event struct {
	Events uint32
	_      uint32
	ID     uint64
	Data   uint64
}

const (
	eventIn       = 0x1
	eventOut      = 0x2
	eventResolved = 0x10000
)

const (
	opAdd = 1 + iota
	opModify
	opDelete
)

type epoll struct {
	watched map[id]event
	aborts  int
}

func (m *module) createEpoll(*fw.Thread, fw.CString, int32) int64 {
	return m.add(&epoll{watched: map[id]event{}})
}

// unwatch keeps a closed socket's number from meaning the next socket.
func (m *module) unwatch(socket id) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, which := range m.objects.IDs() {
		if p, isEpoll := find[*epoll](m, firstID+which); isEpoll {
			delete(p.watched, socket)
		}
	}
}

func (m *module) controlEpoll(t *fw.Thread, which id, op int32, target id, in fw.Ptr[event]) int64 {
	defer m.Notify()
	return m.status(t, with(m, which, func(p *epoll) fw.Errno {
		_, watched := p.watched[target]
		_, isResolver := find[*resolver](m, target)
		_, _, notSocket := m.Ready(fw.FD(target))
		wanted, readable := in.Load(t)
		switch {
		case op < opAdd || op > opDelete || op != opDelete && !readable:
			return fw.EINVAL
		case op == opDelete && watched:
			delete(p.watched, target)
		case notSocket != 0 && !isResolver:
			return fw.EBADF
		case op == opAdd && watched:
			return fw.EEXIST
		case op != opAdd && !watched:
			return fw.ENOENT
		default:
			p.watched[target] = wanted
		}
		return 0
	}))
}

// happened returns which of the wanted events an object has. The caller holds the lock.
func (m *module) happened(target id, wanted uint32) (events uint32) {
	if r, isResolver := find[*resolver](m, target); isResolver && r.finished {
		r.finished = false
		return eventResolved
	}
	read, write, _ := m.Ready(fw.FD(target))
	if read {
		events |= eventIn
	}
	if write {
		events |= eventOut
	}
	return events & wanted
}

// waitEpoll waits for ever if its timeout is negative.
func (m *module) waitEpoll(t *fw.Thread, which id, out fw.Ptr[event], room, microseconds int32) int64 {
	into, writable := out.Writable(t, uint64(max(room, 0)))
	if room <= 0 || !writable {
		return m.status(t, fw.EINVAL)
	}
	var deadline time.Time
	if microseconds >= 0 {
		deadline = time.Now().Add(time.Duration(microseconds) * time.Microsecond)
	}
	var aborts, count int
	e := with(m, which, func(p *epoll) fw.Errno { aborts = p.aborts; return 0 })
	m.Await(t, "a network event", deadline, func() bool {
		e = with(m, which, func(p *epoll) fw.Errno {
			if p.aborts != aborts {
				return fw.EINTR
			}
			for _, target := range slices.Sorted(maps.Keys(p.watched)) {
				if count == len(into) {
					break
				}
				if events := m.happened(target, p.watched[target].Events); events != 0 {
					into[count] = event{Events: events, ID: uint64(target), Data: p.watched[target].Data}
					count++
				}
			}
			return 0
		})
		return e != 0 || count > 0
	})
	return m.Finish(t, bsd.Status(e)+bsd.Result(count))
}

func (m *module) abortEpoll(t *fw.Thread, which id, _ int32) int64 {
	defer m.Notify()
	return m.status(t, with(m, which, func(p *epoll) fw.Errno { p.aborts++; return 0 }))
}
