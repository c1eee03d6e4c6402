// Package libc is the console's C library, under the names libc and libSceLibcInternal.
//
// Each file holds one subject and the table of its exports. docs/libc.md says where the behaviour comes from.
package libc

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

func init() {
	framework.Register("libc", newLibc, slices.Concat(
		nativeExports(), exitExports, onceExports, environmentExports, mallocExports, mspaceExports,
		fileExports, readWriteExports, printExports, scanExports, directoryExports,
		stringExports, checkedExports, multibyteExports, localeExports, numberExports, randomExports, timeExports,
	)...)
	framework.Alias("libc", "libSceLibcInternal", "libSceLibcInternalExt")
}

type (
	export  = framework.Export[*libc]
	thread  = framework.Thread
	addr    = framework.Addr
	cString = framework.CString
)

var full = framework.Full

type libc struct {
	host    framework.Host
	files   framework.Files
	threads framework.Threads
	clock   framework.Clock
	globals *globals
	local   framework.Local[threadState]

	exits       exitLists
	once        onceTable
	environment environment
	heap        mainHeap
	mspaces     handles[*mspace]
	streams     handles[*file]
	directories handles[*directory]
	random      generators
	constants   sync.Map // text to its cString
}

func newLibc(h framework.Host) (*libc, error) {
	c := &libc{host: h}
	if err := errors.Join(need(h, &c.files), need(h, &c.threads), need(h, &c.clock)); err != nil {
		return nil, err
	}
	var err error
	if c.globals, err = allocate[globals](h); err != nil {
		return nil, err
	}
	c.globals.init()
	c.random.init()
	c.openStandardStreams()
	return c, c.heap.init(h, c.threads)
}

func need[S any](h framework.Host, service *S) (err error) {
	*service, err = framework.Need[S](h)
	return err
}

// allocate returns a zeroed T in guest memory, outside malloc's heap.
func allocate[T any](h framework.Host) (*T, error) {
	a, err := h.Alloc(uint64(unsafe.Sizeof(*new(T))))
	return (*T)(unsafe.Pointer(uintptr(a))), err
}

// addressOf returns the guest address of something that is in guest memory.
func addressOf[T any](p *T) addr { return addr(uintptr(unsafe.Pointer(p))) }

// fail sets errno and returns result.
func fail[R any](t *thread, errno framework.Errno, result R) R {
	t.SetErrno(errno)
	return result
}

// status turns an error number into 0, or -1 and errno.
func status(t *thread, errno framework.Errno) int32 {
	if errno != 0 {
		return fail(t, errno, int32(-1))
	}
	return 0
}

// named returns a row under each of the names.
func named(row export, names ...string) []export {
	rows := []export{row}
	for _, name := range names {
		rows = append(rows, row.As(name))
	}
	return rows
}

// handles finds the state behind the pointers that a title is given.
type handles[T any] struct {
	mu  sync.RWMutex
	all map[addr]T
}

func (h *handles[T]) add(a addr, value T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.all == nil {
		h.all = map[addr]T{}
	}
	h.all[a] = value
}

// get crashes the guest if a is not what it should be.
func (h *handles[T]) get(t *thread, a addr, what string) T {
	h.mu.RLock()
	value, ok := h.all[a]
	h.mu.RUnlock()
	if !ok {
		t.Crash("%v is not %s", a, what)
	}
	return value
}

func (h *handles[T]) remove(a addr) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.all, a)
}

func (h *handles[T]) values() []T {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Values(h.all))
}
