// Package bsd is what libkernel's socket calls and libSceNet's share: the interface between them, and addresses.
package bsd

import (
	"time"

	fw "github.com/caliban-hle/caliban/framework"
)

// Result is a call's value, or its error number negated.
type Result int64

// Status is the result of a call that has no value.
func Status(e fw.Errno) Result { return -Result(e) }

// Family is an address family.
type Family int32

// From FreeBSD's sys/socket.h.
const (
	Unix  Family = 1
	Inet  Family = 2
	Inet6 Family = 28
)

// Calls are the socket calls that both libraries export with the same arguments.
type Calls interface {
	Bind(t *fw.Thread, fd fw.FD, address fw.Addr, size uint32) Result
	Connect(t *fw.Thread, fd fw.FD, address fw.Addr, size uint32) Result
	Listen(t *fw.Thread, fd fw.FD, backlog int32) Result
	Accept(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) Result
	Getsockname(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) Result
	Getpeername(t *fw.Thread, fd fw.FD, address fw.Addr, size fw.Ptr[uint32]) Result
	Getsockopt(t *fw.Thread, fd fw.FD, level, name int32, value fw.Ptr[byte], size fw.Ptr[uint32]) Result
	Setsockopt(t *fw.Thread, fd fw.FD, level, name int32, value fw.Ptr[byte], size uint32) Result
	Sendto(t *fw.Thread, fd fw.FD, data fw.Ptr[byte], size uint64, flags int32, to fw.Addr, toSize uint32) Result
	Recvfrom(t *fw.Thread, fd fw.FD, data fw.Ptr[byte], size uint64, flags int32, from fw.Addr, fromSize fw.Ptr[uint32]) Result
	Shutdown(t *fw.Thread, fd fw.FD, how int32) Result
}

// Sockets is the service by which libSceNet reaches libkernel's sockets.
type Sockets interface {
	Calls
	Socket(t *fw.Thread, family Family, kind, protocol int32) Result
	// Abort ends the calls that are waiting on a socket, with EINTR.
	Abort(fw.FD) fw.Errno
	// Ready reports whether a read or accept, and a write, would return at once.
	Ready(fw.FD) (read, write bool, e fw.Errno)
	// Await parks until done returns true, which it asks again after each change to any socket and each Notify.
	// It returns false at the deadline, unless that is zero.
	Await(t *fw.Thread, what string, deadline time.Time, done func() bool) bool
	Notify()
}

// A Library exports the calls, and has its own way to report errors.
type Library interface {
	Calls
	Finish(*fw.Thread, Result) int64
}

// LoopbackOnly is the support of a call that could otherwise reach a network.
var LoopbackOnly = fw.Partial("the only network is a loopback inside the title")

// Rows makes a library's rows for the calls. name turns "Bind" into the library's own spelling.
func Rows[L Library](name func(string) string) []fw.Export[L] {
	options := fw.Partial("only timeouts, non-blocking mode and reuse of addresses take effect; other options are remembered")
	return []fw.Export[L]{
		row3(name("Bind"), L.Bind, LoopbackOnly),
		row3(name("Connect"), L.Connect, LoopbackOnly),
		row3(name("Accept"), L.Accept, LoopbackOnly),
		row3(name("Getsockname"), L.Getsockname, fw.Full),
		row3(name("Getpeername"), L.Getpeername, fw.Full),
		row2(name("Listen"), L.Listen, LoopbackOnly),
		row2(name("Shutdown"), L.Shutdown, fw.Full),
		row5(name("Getsockopt"), L.Getsockopt, options),
		row5(name("Setsockopt"), L.Setsockopt, options),
		row6(name("Sendto"), L.Sendto, LoopbackOnly),
		row6(name("Recvfrom"), L.Recvfrom, LoopbackOnly),
		fw.Func4(name("Send"), func(l L, t *fw.Thread, fd fw.FD, data fw.Ptr[byte], n uint64, flags int32) int64 {
			return l.Finish(t, l.Sendto(t, fd, data, n, flags, 0, 0))
		}, LoopbackOnly),
		fw.Func4(name("Recv"), func(l L, t *fw.Thread, fd fw.FD, data fw.Ptr[byte], n uint64, flags int32) int64 {
			return l.Finish(t, l.Recvfrom(t, fd, data, n, flags, 0, 0))
		}, LoopbackOnly),
	}
}

func row2[L Library, A, B fw.Arg](name string, f func(L, *fw.Thread, A, B) Result, s fw.Support) fw.Export[L] {
	return fw.Func2(name, func(l L, t *fw.Thread, a A, b B) int64 { return l.Finish(t, f(l, t, a, b)) }, s)
}

func row3[L Library, A, B, C fw.Arg](name string, f func(L, *fw.Thread, A, B, C) Result, s fw.Support) fw.Export[L] {
	return fw.Func3(name, func(l L, t *fw.Thread, a A, b B, c C) int64 { return l.Finish(t, f(l, t, a, b, c)) }, s)
}

func row5[L Library, A, B, C, D, E fw.Arg](name string, f func(L, *fw.Thread, A, B, C, D, E) Result, s fw.Support) fw.Export[L] {
	return fw.Func5(name, func(l L, t *fw.Thread, a A, b B, c C, d D, e E) int64 { return l.Finish(t, f(l, t, a, b, c, d, e)) }, s)
}

func row6[L Library, A, B, C, D, E, F fw.Arg](name string, f func(L, *fw.Thread, A, B, C, D, E, F) Result, s fw.Support) fw.Export[L] {
	return fw.Func6(name, func(l L, t *fw.Thread, a A, b B, c C, d D, e E, g F) int64 {
		return l.Finish(t, f(l, t, a, b, c, d, e, g))
	}, s)
}
