package servicetest

import (
	"bytes"
	"errors"
	"go/build"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
	_ "github.com/caliban-hle/caliban/modules/net"
)

// watchHost listens on the host's loopback, and fails the test if anything has connected by its end.
func watchHost(t *testing.T) netip.AddrPort {
	home := [4]byte{127, 0, 0, 1}
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK, 0)
	if err = errors.Join(err, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: home}), syscall.Listen(fd, 1)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _, err := syscall.Accept(fd); !errors.Is(err, syscall.EAGAIN) {
			t.Errorf("the title reached the host: %v", err)
		}
		syscall.Close(fd)
	})
	name, _ := syscall.Getsockname(fd)
	return netip.AddrPortFrom(netip.AddrFrom4(home), uint16(name.(*syscall.SockaddrInet4).Port))
}

func hostSockets() (count int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

func loopback(port uint16) []byte {
	return []byte{16, 2, byte(port >> 8), byte(port), 127, 0, 0, 1, 15: 0}
}

// sockets makes the calls that libkernel and libSceNet share, in the spelling of either.
type sockets struct {
	caller
	posix bool
}

func bothSocketLibraries(t *testing.T, test func(s sockets)) {
	t.Run("libSceNet", func(t *testing.T) { test(sockets{open(t, "libSceNet"), false}) })
	t.Run("libkernel", func(t *testing.T) { test(sockets{open(t, "libSceNet").prefixed(""), true}) })
}

func (s sockets) spell(call string) string {
	if s.posix {
		return strings.ToLower(strings.TrimPrefix(call, "Socket"))
	}
	return call
}

func (s sockets) returns(want int32, call string, args ...any) {
	s.t.Helper()
	s.is(uint32(want), s.spell(call), args...)
}

func (s sockets) fails(want fw.Errno, call string, args ...any) {
	s.t.Helper()
	if s.posix {
		s.returns(-1, call, args...)
		equal(s.t, call+"'s errno", s.Errno(), want)
		return
	}
	s.is(0x80410100+uint32(want), call, args...)
	s.holds(s.call("ErrnoLoc").Addr(), want)
}

func (s sockets) socket(family, kind int) int32 {
	if s.posix {
		return s.id("socket", family, kind, 0)
	}
	return s.id("Socket", "name", family, kind, 0)
}

func (s sockets) start(call string, args ...any) *mt.Pending {
	return s.NewThread(call).Start(s.name(s.spell(call)), args...).Blocked()
}

func (s sockets) addressIs(want []byte, call string, fd int32) {
	s.t.Helper()
	address, size := s.Alloc(32), in[uint32](s.caller, 32)
	s.returns(0, call, fd, address, size)
	s.holds(address, want, poison(1))
	s.holds(size.Addr(), uint32(len(want)))
}

func (s sockets) listen(port uint16) int32 {
	fd := s.socket(2, 1)
	s.returns(0, "Bind", fd, loopback(port), 16)
	s.returns(0, "Listen", fd, 4)
	return fd
}

func (s sockets) connect(port uint16) int32 {
	fd := s.socket(2, 1)
	s.returns(0, "Connect", fd, loopback(port), 16)
	return fd
}

func TestStreamsStayInsideTheTitle(t *testing.T) {
	bothSocketLibraries(t, func(s sockets) {
		port := watchHost(s.t).Port()
		before := hostSockets()
		s.fails(fw.ECONNREFUSED, "Connect", s.socket(2, 1), loopback(port), 16)
		listener := s.listen(port) // the host's own listener is not in the way
		s.fails(fw.EADDRINUSE, "Bind", s.socket(2, 1), pack(loopback(port)[:4], 12), 16)
		accepting := s.start("Accept", listener, nil, nil)
		client := s.connect(port)
		server, data := accepting.Wait().Int32(), s.Alloc(8)
		s.addressIs(loopback(port), "Getpeername", client)
		s.addressIs(loopback(port), "Getsockname", server)

		s.fails(fw.EAGAIN, "Recv", server, data, 8, 0x80)
		receiving := s.start("Recv", server, data, 4, 0x40)
		s.returns(3, "Send", client, "abc", 3, 0)
		s.returns(3, "Send", client, "def", 3, 0)
		equal(s.t, "received", receiving.Wait().Int32(), 4)
		s.holds(data, "abcd", poison(4))
		s.returns(2, "Recv", server, data, 8, 2)
		s.returns(0, "Shutdown", client, 1)
		s.fails(fw.EPIPE, "Send", client, "g", 1, 0)
		s.returns(2, "Recv", server, data, 8, 0)
		s.holds(data, "efcd")
		s.returns(0, "Recv", server, data, 8, 0)

		// More than a buffer holds has to wait for the reader.
		large, copied := bytes.Repeat([]byte("0123456789"), 60000), s.Alloc(600000)
		sending := s.start("Send", server, large, len(large), 0)
		s.returns(600000, "Recv", client, copied, len(large), 0x40)
		if sending.Wait().Int32() != 600000 || !bytes.Equal(s.Bytes(copied, 600000), large) {
			s.t.Error("a large send was changed")
		}
		equal(s.t, "host sockets", hostSockets(), before)

		s.returns(0, "SocketClose", client)
		s.fails(fw.EPIPE, "Send", server, "g", 1, 0)
		s.fails(fw.EBADF, "Listen", client, 1)
		s.fails(fw.ENOTSOCK, "Listen", 1, 1)
		s.returns(0, "SocketClose", listener)
		s.listen(port)
	})
}

func TestDatagramsAndOptions(t *testing.T) {
	bothSocketLibraries(t, func(s sockets) {
		port := watchHost(s.t).Port()
		receiver, sender, data, from := s.socket(28, 2), s.socket(2, 2), s.Alloc(4), s.Alloc(28)
		s.fails(fw.EAFNOSUPPORT, "Bind", receiver, loopback(port), 16)
		s.fails(fw.EFAULT, "Bind", receiver, mt.Unmapped, 28)
		s.fails(fw.EADDRNOTAVAIL, "Bind", sender, []byte{16, 2, 0, 0, 192, 0, 2, 1, 15: 0}, 16)
		s.returns(0, "Bind", receiver, pack("\x1c\x1c", loopback(port)[2:4], 24), 28)
		s.fails(fw.EDESTADDRREQ, "Send", sender, "a", 1, 0)
		s.returns(0, "Bind", sender, loopback(7), 16)
		s.returns(5, "Sendto", sender, "first", 5, 0, loopback(port), 16)
		s.returns(2, "Sendto", sender, "2d", 2, 0, loopback(port), 16)
		s.returns(4, "Recvfrom", receiver, data, 4, 0, from, in[uint32](s.caller, 28))
		s.holds(from, "\x1c\x1c\x00\x07", 14, "\xff\xff\x7f\x00\x00\x01", 4)
		s.returns(2, "Recv", receiver, data, 4, 0)
		s.holds(data, "2drs")

		for _, option := range []struct {
			name  int
			value []byte
		}{{0x1106, pack(int32(1))}, {0x1006, pack(8, int64(1))}, {0x1200, pack(int32(1))}} {
			fd, got := s.socket(2, 2), s.Alloc(16)
			s.returns(0, "Setsockopt", fd, 0xffff, option.name, option.value, len(option.value))
			s.fails(fw.EAGAIN, "Recv", fd, data, 4, 0)
			s.returns(0, "Getsockopt", fd, 0xffff, option.name, got, in[uint32](s.caller, 16))
			s.holds(got, option.value)
		}
		s.returns(0, "Getsockopt", sender, 0xffff, 0x1008, data, in[uint32](s.caller, 4))
		s.holds(data, int32(2))
	})
}

func TestOnlyTheLoopbackHasARoute(t *testing.T) {
	for address, want := range map[string]fw.Errno{"127.0.0.9": 0, "::1": 0, "0.0.0.0": 0, "192.0.2.1": fw.ENETUNREACH, "2001:db8::1": fw.ENETUNREACH, "255.255.255.255": fw.ENETUNREACH} {
		equal(t, address, bsd.Route(netip.MustParseAddr(address)), want)
	}
}

func TestNetworkModulesCannotReachTheHost(t *testing.T) {
	for _, dir := range []string{"../bsd", "../../net", "../../http", "../../np", "../../libkernel/internal/socket"} {
		p, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range p.Imports {
			if slices.Contains([]string{"C", "net", "net/http", "crypto/tls", "os", "os/exec", "syscall", "golang.org/x/sys/unix"}, path) {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

func TestSocketsAreDescriptors(t *testing.T) {
	s := sockets{open(t, "libSceNet").prefixed(""), true}
	pair, data := get[[2]int32](s.caller, "socketpair", 1, 1, 0), s.Alloc(4)
	set, polled := in[uint64](s.caller, 1<<pair[0]|1<<pair[1]), s.Copy(pack(pair[0], int16(5), 2))
	s.returns(1, "poll", polled, 1, 0)
	s.holds(polled+6, int16(4))
	selecting := s.start("select", 64, set, nil, nil, nil)
	s.returns(2, "write", pair[1], "hi", 2)
	equal(t, "ready", selecting.Wait().Int32(), 1)
	s.holds(set.Addr(), uint64(1)<<pair[0])
	s.returns(2, "read", pair[0], data, 4)
	s.holds(data, "hi")
	s.returns(0, "fcntl", pair[0], 4, 4)
	s.fails(fw.EAGAIN, "read", pair[0], data, 4)
	s.returns(0, "close", pair[1])
	s.returns(0, "read", pair[0], data, 4)

	s.fails(fw.EAFNOSUPPORT, "socket", 99, 1, 0)
	s.fails(fw.EPROTONOSUPPORT, "socket", 2, 1, 17)
	s.returns(1, "inet_pton", 2, "1.2.3.4", data)
	s.returns(0, "inet_pton", 2, "::1", data)
	equal(t, "inet_ntop", s.Text(s.call("inet_ntop", 2, data, s.Alloc(8), 8).Addr()), "1.2.3.4")
}

func TestEpollAndResolver(t *testing.T) {
	s := sockets{open(t, "libSceNet"), false}
	port := watchHost(t).Port()
	epoll, listener, events := s.id("EpollCreate", "name", 0), s.listen(port), s.Alloc(48)
	wanted := pack(uint64(1), 8, uint64(0xda7a))
	s.ok("EpollControl", epoll, 1, listener, wanted)
	s.fails(fw.EEXIST, "EpollControl", epoll, 1, listener, wanted)
	s.ok("EpollWait", epoll, events, 2, 1)
	waiting := s.start("EpollWait", epoll, events, 2, -1)
	client := s.connect(port)
	equal(t, "events", waiting.Wait().Int32(), 1)
	s.holds(events, []uint64{1, uint64(listener), 0xda7a}, poison(24))

	receiving := s.start("Recv", client, events, 1, 0)
	s.ok("SocketAbort", client, 0)
	equal(t, "an aborted receive", receiving.Wait().Uint32(), 0x80410104)
	s.ok("SocketClose", listener)
	s.fails(fw.ENOENT, "EpollControl", epoll, 3, s.socket(2, 2), nil)
	waiting = s.start("EpollWait", epoll, events, 2, -1)
	s.ok("EpollAbort", epoll, 0)
	equal(t, "an aborted wait", waiting.Wait().Uint32(), 0x80410104)

	pool := s.id("PoolCreate", "name", 4096, 0)
	resolver := s.id("ResolverCreate", "name", pool, 0)
	gives(s.caller, [4]byte{127, 0, 0, 1}, "ResolverStartNtoa", resolver, "127.0.0.1", out, 0, 0, 0)
	s.fails(225, "ResolverStartNtoa", resolver, "localhost", s.Alloc(4), 0, 0, 0)
	s.ok("EpollControl", epoll, 1, resolver, wanted)
	s.ok("ResolverStartNtoa", resolver, "localhost", s.Alloc(4), 0, 0, 1)
	s.is(1, "EpollWait", epoll, events, 2, -1)
	s.holds(events, []uint64{0x10000, uint64(resolver), 0xda7a})
	gives[uint32](s.caller, 0x804101e1, "ResolverGetError", resolver)
	s.fails(fw.EBADF, "PoolDestroy", resolver)
	for export, id := range map[string]int32{"ResolverDestroy": resolver, "PoolDestroy": pool, "EpollDestroy": epoll} {
		s.ok(export, id)
		s.fails(fw.EBADF, export, id)
	}

	s.is(0x04030201, "Ntohl", 0x01020304)
	equal(t, "Htonll", s.call("Htonll", 0x0102).Uint64(), 0x0201<<48)
	equal(t, "Ntohll", s.call("Ntohll", 0x0201<<48).Uint64(), 0x0102)
	mac := get[[6]byte](s.caller, "GetMacAddress", out, 0)
	gives(s.caller, [18]byte(field("02:00:00:00:00:01", 18)), "EtherNtostr", mac[:], out, 18)
}

func TestNetCtlIsDisconnected(t *testing.T) {
	c := open(t, "libSceNetCtl")
	gives[int32](c, 0, "GetState")
	gives[int32](c, 0, "GetStateV6")
	gives[int32](c, 0, "GetResult", 1)
	c.is(0x80412108, "GetInfo", 14, c.Alloc(256))
	nat := c.Copy(pack(int32(16), poison(12)))
	c.ok("GetNatInfo", nat)
	c.holds(nat, int32(16), 12)

	callback, calls := c.recorder(2)
	for id := range int32(8) {
		gives(c, id, "RegisterCallback", callback, id)
	}
	c.is(0x80412103, "RegisterCallback", callback, 0, c.Alloc(4))
	for id := 2; id < 8; id++ {
		c.ok("UnregisterCallback", id)
	}
	c.ok("CheckCallback")
	c.ok("CheckCallback")
	equal(t, "the calls", *calls, [][]int32{{1, 0}, {1, 1}})
	c.call("Term")
	c.is(0x80412104, "UnregisterCallback", 0)
}
