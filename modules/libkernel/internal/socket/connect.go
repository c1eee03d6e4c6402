package socket

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
)

func anyAddress(family bsd.Family) netip.Addr {
	if family == bsd.Inet6 {
		return netip.IPv6Unspecified()
	}
	return netip.IPv4Unspecified()
}

// concrete takes the unspecified address to mean this machine.
func concrete(a netip.AddrPort) netip.AddrPort {
	switch a.Addr() {
	case netip.IPv4Unspecified():
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), a.Port())
	case netip.IPv6Unspecified():
		return netip.AddrPortFrom(netip.IPv6Loopback(), a.Port())
	}
	return a
}

// answersTo reports whether a bound socket has an address. The unspecified IPv6 address covers IPv4 too.
func (s *socket) answersTo(a netip.AddrPort) bool {
	own := s.local.Addr()
	return s.local.Port() == a.Port() && (own == a.Addr() || own.IsUnspecified() && (own.Is6() || a.Addr().Is4()))
}

func (n *stack) find(match func(*socket) bool) *socket {
	if i := slices.IndexFunc(n.bound, match); i >= 0 {
		return n.bound[i]
	}
	return nil
}

func (s *socket) claim(a netip.AddrPort) fw.Errno {
	s.local = a
	taken := s.stack.find(func(other *socket) bool {
		shared := s.flag(reusePort) && other.flag(reusePort) || s.flag(reuseAddress) && other.local != a
		return other.stream == s.stream && (other.answersTo(a) || s.answersTo(other.local)) && !shared
	})
	if taken != nil {
		s.local = netip.AddrPort{}
		return fw.EADDRINUSE
	}
	s.stack.bound = append(s.stack.bound, s)
	return 0
}

// bind picks a free port in place of 0.
func (s *socket) bind(a netip.AddrPort) fw.Errno {
	if a.Port() != 0 {
		return s.claim(a)
	}
	for port := uint16(firstFreePort); port != 0; port++ {
		if s.stack.find(func(other *socket) bool { return other.local.Port() == port }) == nil {
			return s.claim(netip.AddrPortFrom(a.Addr(), port))
		}
	}
	return fw.EADDRNOTAVAIL
}

func (s *socket) bindIfUnbound(a netip.Addr) fw.Errno {
	if s.local.IsValid() || s.family == bsd.Unix {
		return 0
	}
	return s.bind(netip.AddrPortFrom(a, 0))
}

func (n *stack) Bind(t *fw.Thread, fd fw.FD, address fw.Addr, size uint32) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno {
		switch a, e := bsd.LoadAddress(t, s.family, address, size); {
		case e != 0:
			return e
		case s.local.IsValid():
			return fw.EINVAL
		case bsd.Route(a.Addr()) != 0:
			return fw.EADDRNOTAVAIL
		default:
			return s.bind(a)
		}
	})
}

func (n *stack) Listen(_ *fw.Thread, fd fw.FD, backlog int32) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno {
		if !s.stream {
			return fw.EOPNOTSUPP
		} else if s.connected {
			return fw.EINVAL
		}
		// FreeBSD queues half as many again as it is asked to, and one more.
		s.room = int(min(uint32(backlog), maxBacklog))*3/2 + 1
		return s.bindIfUnbound(anyAddress(s.family))
	})
}

// destination reads an address to connect or send to.
func (s *socket) destination(t *fw.Thread, address fw.Addr, size uint32) (netip.AddrPort, fw.Errno) {
	a, e := bsd.LoadAddress(t, s.family, address, size)
	if e = cmp.Or(e, bsd.Route(a.Addr())); e == 0 && a.Port() == 0 {
		e = fw.EADDRNOTAVAIL
	}
	return concrete(a), e
}

// Connect never waits, since a connection is made or refused at once.
func (n *stack) Connect(t *fw.Thread, fd fw.FD, address fw.Addr, size uint32) bsd.Result {
	return n.changing(fd, func(s *socket) fw.Errno {
		if s.room > 0 {
			return fw.EOPNOTSUPP
		} else if s.other != nil {
			return fw.EISCONN
		}
		to, e := s.destination(t, address, size)
		if e != 0 {
			return e
		}
		listener := n.find(func(l *socket) bool { return len(l.backlog) < l.room && l.answersTo(to) })
		if s.stream && listener == nil {
			return fw.ECONNREFUSED
		}
		if e := s.bindIfUnbound(to.Addr()); e != 0 {
			return e
		}
		s.local, s.peer, s.connected = concrete(s.local), to, true
		if s.stream {
			accepted := &socket{stack: n, family: listener.family, stream: true, options: maps.Clone(listener.options), local: to}
			join(s, accepted)
			listener.backlog = append(listener.backlog, accepted)
		}
		return 0
	})
}

func (n *stack) Accept(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) bsd.Result {
	return n.use(fd, func(s *socket) bsd.Result {
		var accepted *socket
		if e := s.retry(t, "a connection", false, acceptTimeout, func() fw.Errno {
			if s.room == 0 {
				return fw.EINVAL
			} else if len(s.backlog) == 0 {
				return fw.EAGAIN
			}
			e := bsd.StoreAddress(t, s.family, s.backlog[0].peer, address, size)
			if e == 0 {
				accepted, s.backlog = s.backlog[0], s.backlog[1:]
			}
			return e
		}); e != 0 {
			return bsd.Status(e)
		}
		return n.install(accepted, s.nonBlocking())
	})
}

func (n *stack) Getsockname(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno { return bsd.StoreAddress(t, s.family, s.local, address, size) })
}

func (n *stack) Getpeername(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno {
		if !s.connected {
			return fw.ENOTCONN
		}
		return bsd.StoreAddress(t, s.family, s.peer, address, size)
	})
}

const (
	shutRead = iota
	shutWrite
	shutBoth
)

func (s *socket) shut(how int32) {
	if how != shutWrite {
		s.drained, s.inbox, s.queued = true, nil, 0
	}
	if how != shutRead {
		s.mute = true
		if s.other != nil && s.stream {
			s.other.drained = true
		}
	}
}

func (n *stack) Shutdown(_ *fw.Thread, fd fw.FD, how int32) bsd.Result {
	return n.changing(fd, func(s *socket) fw.Errno {
		if how < shutRead || how > shutBoth {
			return fw.EINVAL
		} else if !s.connected {
			return fw.ENOTCONN
		}
		s.shut(how)
		return 0
	})
}

// Close implements vfs.Endpoint.
func (s *socket) Close() {
	n := s.stack
	defer n.Notify()
	n.mu.Lock()
	defer n.mu.Unlock()
	s.shut(shutBoth)
	for _, pending := range s.backlog {
		pending.shut(shutBoth)
	}
	n.bound = slices.DeleteFunc(n.bound, func(other *socket) bool { return other == s })
}
