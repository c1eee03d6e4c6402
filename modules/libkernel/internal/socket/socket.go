// Package socket is libkernel's sockets. A console that is offline still has its loopback, by which the threads of
// a title wake and talk to each other. That is all there is here: no host socket is ever opened.
package socket

import (
	"cmp"
	"net/netip"
	"strings"
	"sync"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func init() {
	fw.Register("libkernel", construct, append(bsd.Rows[*stack](strings.ToLower),
		fw.Func3("socket", func(n *stack, t *fw.Thread, family bsd.Family, kind, protocol int32) int64 {
			return n.Finish(t, n.Socket(t, family, kind, protocol))
		}, fw.Partial("only TCP and UDP; the only network is a loopback inside the title")),
		fw.Func4("socketpair", (*stack).pair, fw.Full),
		fw.Func3("inet_pton", func(n *stack, t *fw.Thread, family bsd.Family, in fw.CString, out fw.Ptr[byte]) int64 {
			return n.Finish(t, bsd.ParseAddress(t, family, in, out))
		}, fw.Full),
		fw.Func4("inet_ntop", func(n *stack, t *fw.Thread, family bsd.Family, in, out fw.Ptr[byte], room uint32) fw.Ptr[byte] {
			if n.Finish(t, bsd.Status(bsd.FormatAddress(t, family, in, out, room))) < 0 {
				return 0
			}
			return out
		}, fw.Full),
		fw.Provides(func(n *stack) bsd.Sockets { return n }),
	)...)
}

// From FreeBSD's sys/socket.h, but for the peer-to-peer kinds, which are shadPS4's.
const (
	kindStream       = 1
	kindDatagram     = 2
	kindPeerDatagram = 6
	kindPeerStream   = 10
	kindCloseOnExec  = 0x10000000
	kindNonBlock     = 0x20000000

	protocolTCP = 6
	protocolUDP = 17
)

const (
	firstFreePort = 49152
	bufferSize    = 256 << 10
	maxDatagram   = 65507
	maxBacklog    = 128
)

type packet struct {
	from netip.AddrPort
	data []byte
}

type socket struct {
	stack  *stack
	file   *vfs.File // nil until it is accepted
	family bsd.Family
	stream bool

	// The stack's lock guards the rest.
	options     map[option][]byte
	local, peer netip.AddrPort
	connected   bool
	other       *socket // the far end of a stream or a pair
	room        int     // for connections; above 0 while it listens
	backlog     []*socket
	inbox       []packet
	queued      int
	// No more will be received, or can be sent.
	drained, mute bool
	aborts        int
}

type stack struct {
	*vfs.FS
	mu    sync.Mutex
	bound []*socket
}

func construct(h fw.Host) (*stack, error) {
	fs, err := fw.Need[*vfs.FS](h)
	return &stack{FS: fs}, err
}

func (*stack) Finish(t *fw.Thread, r bsd.Result) int64 {
	if r < 0 {
		t.SetErrno(fw.Errno(-r))
		return -1
	}
	return int64(r)
}

func (n *stack) newSocket(family bsd.Family, kind int32) *socket {
	kind &^= kindCloseOnExec | kindNonBlock
	stream := kind == kindStream || kind == kindPeerStream
	if !stream && kind != kindDatagram && kind != kindPeerDatagram {
		return nil
	}
	return &socket{stack: n, family: family, stream: stream, options: map[option][]byte{}}
}

// install gives a socket a descriptor.
func (n *stack) install(s *socket, nonBlocking bool) bsd.Result {
	s.file = n.NewEndpoint(s)
	s.setNonBlocking(nonBlocking)
	fd, e := n.Install(s.file)
	return cmp.Or(bsd.Status(e), bsd.Result(fd))
}

func (n *stack) Socket(_ *fw.Thread, family bsd.Family, kind, protocol int32) bsd.Result {
	s := n.newSocket(family, kind)
	switch {
	case family != bsd.Inet && family != bsd.Inet6:
		return bsd.Status(fw.EAFNOSUPPORT)
	case s == nil || protocol != 0 && protocol != s.protocol():
		return bsd.Status(fw.EPROTONOSUPPORT)
	}
	return n.install(s, kind&kindNonBlock != 0)
}

func (s *socket) protocol() int32 {
	if s.stream {
		return protocolTCP
	}
	return protocolUDP
}

func join(a, b *socket) {
	a.other, a.peer, a.connected = b, b.local, true
	b.other, b.peer, b.connected = a, a.local, true
}

func (n *stack) pair(t *fw.Thread, family bsd.Family, kind, _ int32, out fw.Ptr[[2]fw.FD]) int64 {
	a, b := n.newSocket(family, kind), n.newSocket(family, kind)
	switch {
	case family != bsd.Unix || a == nil:
		return n.Finish(t, bsd.Status(fw.EOPNOTSUPP))
	case out.At(t) == nil:
		return n.Finish(t, bsd.Status(fw.EFAULT))
	}
	join(a, b)
	first, second := n.install(a, kind&kindNonBlock != 0), n.install(b, kind&kindNonBlock != 0)
	if first < 0 || second < 0 {
		n.Close(fw.FD(max(first, second)))
		return n.Finish(t, min(first, second))
	}
	out.Set(t, [2]fw.FD{fw.FD(first), fw.FD(second)})
	return 0
}

// use runs f on a descriptor's socket, which stays open until f returns.
func (n *stack) use(fd fw.FD, f func(*socket) bsd.Result) bsd.Result {
	file, e := n.Get(fd)
	if e != 0 {
		return bsd.Status(e)
	}
	defer file.Release()
	s, isSocket := file.Endpoint().(*socket)
	if !isSocket {
		return bsd.Status(fw.ENOTSOCK)
	}
	return f(s)
}

// locked is use for a call that never waits. f runs under the lock.
func (n *stack) locked(fd fw.FD, f func(*socket) fw.Errno) bsd.Result {
	return n.use(fd, func(s *socket) bsd.Result {
		n.mu.Lock()
		defer n.mu.Unlock()
		return bsd.Status(f(s))
	})
}

// changing is locked for a call that other threads may be waiting for.
func (n *stack) changing(fd fw.FD, f func(*socket) fw.Errno) bsd.Result {
	defer n.Notify()
	return n.locked(fd, f)
}

// retry runs try under the lock until it no longer gives EAGAIN, for as long as the socket lets a call wait.
func (s *socket) retry(t *fw.Thread, what string, dontWait bool, timeout option, try func() fw.Errno) (e fw.Errno) {
	n := s.stack
	n.mu.Lock()
	aborts, limit := s.aborts, s.timeout(timeout)
	n.mu.Unlock()
	var deadline time.Time
	if limit > 0 {
		deadline = time.Now().Add(limit)
	}
	n.Await(t, what, deadline, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		if e = fw.EINTR; s.aborts == aborts {
			e = try()
		}
		return e != fw.EAGAIN || dontWait || s.nonBlocking()
	})
	if e == 0 {
		n.Notify()
	}
	return e
}

func (n *stack) Abort(fd fw.FD) fw.Errno {
	return fw.Errno(-n.changing(fd, func(s *socket) fw.Errno { s.aborts++; return 0 }))
}

func (n *stack) Ready(fd fw.FD) (read, write bool, e fw.Errno) {
	r := n.use(fd, func(s *socket) bsd.Result { read, write = s.Ready(); return 0 })
	return read, write, fw.Errno(-r)
}

// Ready implements vfs.Endpoint.
func (s *socket) Ready() (read, write bool) {
	s.stack.mu.Lock()
	defer s.stack.mu.Unlock()
	return len(s.inbox)+len(s.backlog) > 0 || s.drained, !s.stream || s.connected && (s.broken() || s.other.queued < bufferSize)
}
