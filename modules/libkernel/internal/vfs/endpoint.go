package vfs

import (
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// An Endpoint is what lies behind a descriptor that is not always ready, such as a socket's.
type Endpoint interface {
	Read(t *framework.Thread, into []byte) (int, framework.Errno)
	Write(t *framework.Thread, data []byte) (int, framework.Errno)
	// Ready reports whether a read and a write would return at once. Its answer changes only before a Notify.
	Ready() (read, write bool)
	Close()
}

// NewEndpoint returns a file for an endpoint, which Install must take. Only a call that has a thread can read or write it.
func (v *FS) NewEndpoint(e Endpoint) *File {
	refuse := func([]byte) (int, framework.Errno) { return 0, framework.EOPNOTSUPP }
	f := newFile("/dev/socket", framework.OpenReadWrite)
	f.fs, f.endpoint, f.device = v, e, &device{read: refuse, write: refuse, stream: true}
	return f
}

// Install gives a new file the first free descriptor, or closes it.
func (v *FS) Install(f *File) (framework.FD, framework.Errno) { return v.table.add(f, 0) }

// Endpoint returns nil for an ordinary file.
func (f *File) Endpoint() Endpoint { return f.endpoint }

// Ready reports whether a read and a write would return at once, as they always do on an ordinary file.
func (v *FS) Ready(fd framework.FD) (read, write bool, e framework.Errno) {
	e = v.Do(fd, func(f *File) framework.Errno {
		if read, write = true, true; f.endpoint != nil {
			read, write = f.endpoint.Ready()
		}
		return 0
	})
	return read, write, e
}

// changes counts the changes to endpoints.
type changes struct {
	mu      sync.Mutex
	count   uint64
	waiting framework.WaitQueue
}

// Notify says that an endpoint has changed.
func (v *FS) Notify() {
	v.changes.mu.Lock()
	defer v.changes.mu.Unlock()
	v.changes.count++
	v.changes.waiting.WakeAll()
}

// after waits until the count is no longer seen, and returns it.
func (c *changes) after(t *framework.Thread, seen uint64, what string, deadline time.Time) (count uint64, inTime bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inTime = c.count != seen || c.waiting.Wait(t, &c.mu, what, deadline)
	return c.count, inTime
}

// Await parks until done returns true, which it asks again after each Notify. It returns false at the deadline,
// unless that is zero.
func (v *FS) Await(t *framework.Thread, what string, deadline time.Time, done func() bool) bool {
	v.changes.mu.Lock()
	seen, inTime := v.changes.count, true
	v.changes.mu.Unlock()
	for !done() {
		if !inTime || !deadline.IsZero() && !time.Now().Before(deadline) {
			return false
		}
		seen, inTime = v.changes.after(t, seen, what, deadline)
	}
	return true
}
