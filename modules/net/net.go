// Package net is libSceNet and libSceNetCtl on a console that is offline. Its sockets are libkernel's, which reach
// only the title itself.
package net

import (
	"errors"
	"fmt"
	"math/bits"
	"net/netip"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	full := fw.Full
	const unneeded = "the library works without it"
	fw.Register("libSceNet", construct, append(bsd.Rows[*module](func(call string) string { return "sceNet" + call }),
		fw.Stub[*module]("sceNetInit", 0, unneeded),
		fw.Stub[*module]("sceNetTerm", 0, unneeded),
		fw.Func0("sceNetErrnoLoc", (*module).errno, full),
		fw.Func3("sceNetPoolCreate", (*module).createPool, fw.Partial("nothing draws on the pool")),
		fw.Func1("sceNetPoolDestroy", destroyer[*pool], full),

		fw.Func1("sceNetHtons", (*module).swap16, full),
		fw.Func1("sceNetNtohs", (*module).swap16, full),
		fw.Func1("sceNetHtonl", (*module).swap32, full),
		fw.Func1("sceNetNtohl", (*module).swap32, full),
		fw.Func1("sceNetHtonll", (*module).swap64, full),
		fw.Func1("sceNetNtohll", (*module).swap64, full),
		fw.Func3("sceNetInetPton", (*module).parseAddress, full),
		fw.Func4("sceNetInetNtop", (*module).formatAddress, full),
		fw.Func3("sceNetEtherNtostr", (*module).formatEthernet, full),
		fw.Func2("sceNetGetMacAddress", (*module).ethernetAddress, fw.Partial("it is always 02:00:00:00:00:01, never the host's")),

		fw.Func4("sceNetSocket", (*module).socket, bsd.LoopbackOnly),
		fw.Func1("sceNetSocketClose", (*module).closeSocket, full),
		fw.Func2("sceNetSocketAbort", (*module).abortSocket, fw.Partial("it ends only the calls that are already waiting")),

		fw.Func3("sceNetResolverCreate", (*module).createResolver, full),
		fw.Func1("sceNetResolverDestroy", destroyer[*resolver], full),
		fw.Func6("sceNetResolverStartNtoa", (*module).resolve, fw.Partial("there is no name server, so only numeric addresses resolve")),
		fw.Func2("sceNetResolverGetError", (*module).resolverError, full),

		fw.Func2("sceNetEpollCreate", (*module).createEpoll, full),
		fw.Func1("sceNetEpollDestroy", destroyer[*epoll], full),
		fw.Func4("sceNetEpollControl", (*module).controlEpoll, full),
		fw.Func4("sceNetEpollWait", (*module).waitEpoll, fw.Partial("a hang-up shows only as readable")),
		fw.Func2("sceNetEpollAbort", (*module).abortEpoll, fw.Partial("it ends only the calls that are already waiting")),
	)...)
}

// An error code is this plus an error number. A console's recording has one; the resolver's numbers are shadPS4's.
const (
	errorBase = 0x80410100

	noNameServer fw.Errno = 225
)

func code(e fw.Errno) int64 {
	if e == 0 {
		return 0
	}
	return int64(int32(errorBase + uint32(e)))
}

// An id names a socket, or from firstID on an object of this library, since an epoll may watch either.
type id int32

const firstID id = 1 << 16

// An object is a *pool, a *resolver or an *epoll.
type object interface{ isObject() }

type pool struct{}

type resolver struct {
	result fw.Errno
	// finished is set when a lookup that nobody waits for ends, until an epoll reports it.
	finished bool
}

func (*pool) isObject()     {}
func (*resolver) isObject() {}
func (*epoll) isObject()    {}

type module struct {
	bsd.Sockets
	files       fw.Files
	errnoOffset uint64

	mu      sync.Mutex
	objects kit.Table[id, object]
}

func construct(h fw.Host) (*module, error) {
	sockets, socketsErr := fw.Need[bsd.Sockets](h)
	files, filesErr := fw.Need[fw.Files](h)
	threads, threadsErr := fw.Need[fw.Threads](h)
	if err := errors.Join(socketsErr, filesErr, threadsErr); err != nil {
		return nil, err
	}
	offset, err := threads.Reserve(8)
	return &module{Sockets: sockets, files: files, errnoOffset: offset}, err
}

// errno is the library's own, apart from libkernel's.
func (m *module) errno(t *fw.Thread) fw.Ptr[fw.Errno] {
	return fw.Ptr[fw.Errno](uint64(t.TCB()) + m.errnoOffset)
}

// Finish implements bsd.Library.
func (m *module) Finish(t *fw.Thread, r bsd.Result) int64 {
	if r >= 0 {
		return int64(r)
	}
	m.errno(t).Set(t, fw.Errno(-r))
	return code(fw.Errno(-r))
}

func (m *module) status(t *fw.Thread, e fw.Errno) int64 { return m.Finish(t, bsd.Status(e)) }

func (m *module) add(o object) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(firstID + m.objects.Add(o))
}

// find returns an object of one type. The caller holds the lock.
func find[T object](m *module, which id) (found T, isThere bool) {
	if o := m.objects.Get(which - firstID); o != nil {
		found, isThere = (*o).(T)
	}
	return found, isThere
}

// with runs f on an object under the lock.
func with[T object](m *module, which id, f func(T) fw.Errno) fw.Errno {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o, isThere := find[T](m, which); isThere {
		return f(o)
	}
	return fw.EBADF
}

func destroyer[T object](m *module, t *fw.Thread, which id) int64 {
	defer m.Notify()
	return m.status(t, with(m, which, func(T) fw.Errno { m.objects.Remove(which - firstID); return 0 }))
}

func (m *module) createPool(t *fw.Thread, _ fw.CString, size, _ int32) int64 {
	if size <= 0 {
		return m.status(t, fw.EINVAL)
	}
	return m.add(new(pool))
}

// swap16 leaves the upper half of its argument as it is, as a console's does.
func (*module) swap16(_ *fw.Thread, n uint32) uint32 {
	return n&^0xffff | uint32(bits.ReverseBytes16(uint16(n)))
}

func (*module) swap32(_ *fw.Thread, n uint32) uint32 { return bits.ReverseBytes32(n) }
func (*module) swap64(_ *fw.Thread, n uint64) uint64 { return bits.ReverseBytes64(n) }

func (m *module) parseAddress(t *fw.Thread, family bsd.Family, in fw.CString, out fw.Ptr[byte]) uint32 {
	return uint32(m.Finish(t, bsd.ParseAddress(t, family, in, out)))
}

func (m *module) formatAddress(t *fw.Thread, family bsd.Family, in, out fw.Ptr[byte], room uint32) fw.Ptr[byte] {
	if m.status(t, bsd.FormatAddress(t, family, in, out, room)) != 0 {
		return 0
	}
	return out
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) fw.Errno {
	return fw.Errno(kit.Store(t, out, value, uint32(fw.EINVAL)))
}

func (m *module) formatEthernet(t *fw.Thread, in fw.Ptr[[6]byte], out fw.Ptr[[18]byte], room uint64) int64 {
	a, readable := in.Load(t)
	if !readable || room < 18 {
		return m.status(t, fw.EINVAL)
	}
	return m.status(t, store(t, out, [18]byte(fmt.Appendf(nil, "%02x:%02x:%02x:%02x:%02x:%02x\x00", a[0], a[1], a[2], a[3], a[4], a[5]))))
}

func (m *module) ethernetAddress(t *fw.Thread, out fw.Ptr[[6]byte], _ int32) int64 {
	return m.status(t, store(t, out, [6]byte{0: 2, 5: 1}))
}

func (m *module) socket(t *fw.Thread, _ fw.CString, family bsd.Family, kind, protocol int32) int64 {
	return m.Finish(t, m.Socket(t, family, kind, protocol))
}

func (m *module) abortSocket(t *fw.Thread, fd fw.FD, _ int32) int64 { return m.status(t, m.Abort(fd)) }

func (m *module) closeSocket(t *fw.Thread, fd fw.FD) int64 {
	if m.Abort(fd) != 0 {
		return m.status(t, fw.EBADF)
	}
	m.unwatch(id(fd))
	return m.status(t, m.files.Close(fd))
}

func (m *module) createResolver(t *fw.Thread, _ fw.CString, from id, _ int32) int64 {
	if e := with(m, from, func(*pool) fw.Errno { return 0 }); e != 0 {
		return m.status(t, e)
	}
	return m.add(new(resolver))
}

const resolveAsync = 1

func (m *module) resolve(t *fw.Thread, which id, in fw.CString, out fw.Ptr[[4]byte], _, _, flags int32) int64 {
	defer m.Notify()
	return m.status(t, with(m, which, func(r *resolver) fw.Errno {
		name, readable := in.Load(t)
		if !readable || out.At(t) == nil {
			return fw.EINVAL
		}
		r.result, r.finished = noNameServer, flags&resolveAsync != 0
		if a, _ := netip.ParseAddr(name); a.Is4() {
			r.result = store(t, out, a.As4())
		}
		if r.finished {
			return 0
		}
		return r.result
	}))
}

func (m *module) resolverError(t *fw.Thread, which id, out fw.Ptr[int32]) int64 {
	return m.status(t, with(m, which, func(r *resolver) fw.Errno { return store(t, out, int32(code(r.result))) }))
}
