package socket

import (
	"cmp"
	"net/netip"
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
)

// From FreeBSD's sys/socket.h.
const (
	flagPeek     = 0x2
	flagWaitAll  = 0x40
	flagDontWait = 0x80
)

// broken reports whether a connected socket can no longer send.
func (s *socket) broken() bool { return s.mute || s.stream && s.other.drained }

// cost is what a packet takes of a buffer, so that empty datagrams fill it too.
func cost(data []byte) int { return max(len(data), 1) }

func (s *socket) deliver(from netip.AddrPort, data []byte) {
	s.inbox, s.queued = append(s.inbox, packet{from, slices.Clone(data)}), s.queued+cost(data)
}

// sendDatagram drops what nobody has room for, as UDP does.
func (s *socket) sendDatagram(data []byte, to netip.AddrPort) fw.Errno {
	if len(data) > maxDatagram {
		return fw.EMSGSIZE
	}
	e := s.bindIfUnbound(anyAddress(s.family))
	from := concrete(s.local)
	receiver := cmp.Or(s.other, s.stack.find(func(r *socket) bool {
		return !r.stream && r.answersTo(to) && (!r.connected || r.peer.Port() == from.Port())
	}))
	if e == 0 && receiver != nil && !receiver.drained && receiver.queued < bufferSize {
		receiver.deliver(from, data)
	}
	return e
}

// sendSome sends what there is room for.
func (s *socket) sendSome(data []byte, to netip.AddrPort) (int, fw.Errno) {
	switch {
	case s.stream && !s.connected:
		return 0, fw.ENOTCONN
	case !s.connected && !to.IsValid():
		return 0, fw.EDESTADDRREQ
	case s.broken():
		return 0, fw.EPIPE
	case !s.stream:
		return len(data), s.sendDatagram(data, cmp.Or(to, s.peer))
	case len(data) == 0:
		return 0, 0
	case s.other.queued >= bufferSize:
		return 0, fw.EAGAIN
	}
	data = data[:min(len(data), bufferSize-s.other.queued)]
	s.other.deliver(s.local, data)
	return len(data), 0
}

// move repeats a step that transfers some bytes, once or until all have gone. It fails only if none did.
func (s *socket) move(t *fw.Thread, what string, flags int32, timeout option, all bool, data []byte, step func([]byte) (int, fw.Errno)) (int, fw.Errno) {
	for done := 0; ; {
		var n int
		e := s.retry(t, what, flags&flagDontWait != 0, timeout, func() (e fw.Errno) {
			n, e = step(data[done:])
			return e
		})
		if e != 0 && done == 0 {
			return 0, e
		} else if e != 0 {
			return done, 0
		}
		if done += n; !all || !s.stream || n == 0 || done == len(data) {
			return done, 0
		}
	}
}

func (s *socket) send(t *fw.Thread, data []byte, flags int32, to netip.AddrPort) (int, fw.Errno) {
	return s.move(t, "room in a socket", flags, sendTimeout, true, data, func(rest []byte) (int, fw.Errno) { return s.sendSome(rest, to) })
}

// take removes the first n bytes of the first packet, or all of a datagram.
func (s *socket) take(n int) {
	first := &s.inbox[0]
	if s.stream && n < len(first.data) {
		first.data, s.queued = first.data[n:], s.queued-n
		return
	}
	s.queued -= cost(first.data)
	*first, s.inbox = packet{}, s.inbox[1:]
}

func (s *socket) receiveSome(into []byte, peek bool, from *netip.AddrPort) (done int, e fw.Errno) {
	switch {
	case s.stream && !s.connected:
		return 0, fw.ENOTCONN
	case len(s.inbox) == 0 && !s.drained && (len(into) > 0 || !s.stream):
		return 0, fw.EAGAIN
	}
	for _, p := range s.inbox {
		n := copy(into[done:], p.data)
		if done, *from = done+n, p.from; !peek {
			s.take(n)
		}
		if !s.stream || done == len(into) {
			break
		}
	}
	return done, 0
}

func (s *socket) receive(t *fw.Thread, into []byte, flags int32) (n int, from netip.AddrPort, e fw.Errno) {
	n, e = s.move(t, "data on a socket", flags, receiveTimeout, flags&(flagWaitAll|flagPeek) == flagWaitAll, into, func(rest []byte) (int, fw.Errno) {
		return s.receiveSome(rest, flags&flagPeek != 0, &from)
	})
	return n, from, e
}

// Read implements vfs.Endpoint.
func (s *socket) Read(t *fw.Thread, into []byte) (int, fw.Errno) {
	n, _, e := s.receive(t, into, 0)
	return n, e
}

// Write implements vfs.Endpoint.
func (s *socket) Write(t *fw.Thread, data []byte) (int, fw.Errno) {
	return s.send(t, data, 0, netip.AddrPort{})
}

func (n *stack) Sendto(t *fw.Thread, fd fw.FD, in fw.Ptr[byte], size uint64, flags int32, address fw.Addr, addressSize uint32) bsd.Result {
	return n.use(fd, func(s *socket) bsd.Result {
		var to netip.AddrPort
		var e fw.Errno
		data, readable := in.Readable(t, size)
		if !readable {
			e = fw.EFAULT
		} else if address != 0 && !s.stream {
			to, e = s.destination(t, address, addressSize)
		}
		if e != 0 {
			return bsd.Status(e)
		}
		sent, e := s.send(t, data, flags, to)
		return cmp.Or(bsd.Status(e), bsd.Result(sent))
	})
}

func (n *stack) Recvfrom(t *fw.Thread, fd fw.FD, out fw.Ptr[byte], size uint64, flags int32, address fw.Addr, addressSize fw.Ptr[uint32]) bsd.Result {
	return n.use(fd, func(s *socket) bsd.Result {
		into, writable := out.Writable(t, size)
		if !writable {
			return bsd.Status(fw.EFAULT)
		}
		received, from, e := s.receive(t, into, flags)
		if e == 0 {
			e = bsd.StoreAddress(t, s.family, from, address, addressSize)
		}
		return cmp.Or(bsd.Status(e), bsd.Result(received))
	})
}
