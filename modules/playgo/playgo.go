// Package playgo is libScePlayGo, which lets a title start before all of it is installed. Here all of it always is.
package playgo

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libScePlayGo"

func init() {
	full := fw.Full
	everyOption := fw.Partial("it names every language and scenario, as in KytyPS5, whichever the title has")
	fw.Register(library, construct,
		fw.Func1("scePlayGoInitialize", (*module).initialize, full),
		fw.Func0("scePlayGoTerminate", (*module).terminate, full),
		fw.Func2("scePlayGoOpen", (*module).open, fw.Partial("a title that lists no chunks has one, where a console may refuse")),
		fw.Func1("scePlayGoClose", (*module).close, full),
		fw.Func4("scePlayGoGetChunkId", (*module).chunkIDs, full),
		fw.Func4("scePlayGoGetInstallChunkId", (*module).chunkIDs, full),
		fw.Func4("scePlayGoGetLocus", (*module).loci, full),
		fw.Func4("scePlayGoGetProgress", (*module).progress, fw.Partial("every chunk counts as 1 MiB")),
		fw.Func4("scePlayGoGetEta", (*module).eta, full),
		fw.Func4("scePlayGoPrefetch", (*module).prefetch, full),
		fw.Func4("scePlayGoGetToDoList", (*module).toDoList, full),
		fw.Func3("scePlayGoSetToDoList", (*module).setToDoList, full),
		fw.Func2("scePlayGoGetInstallSpeed", (*module).getSpeed, full),
		fw.Func2("scePlayGoSetInstallSpeed", (*module).setSpeed, full),
		fw.Func2("scePlayGoGetLanguageMask", (*module).getLanguages, fw.Partial("it starts as every language, as in KytyPS5 and prosper; shadPS4 has the system's alone")),
		fw.Func2("scePlayGoSetLanguageMask", (*module).setLanguages, full),
		fw.Func3("scePlayGoGetOptionalChunk", (*module).optional, everyOption),
		fw.Func3("scePlayGoGetSupportedOptionalChunk", (*module).optional, everyOption),
		fw.Func3("scePlayGoPrefetchOptionalChunk", (*module).prefetchOptional, full),
	)
}

type status uint32

// The codes and layouts are those that KytyPS5 and shadPS4 share.
const (
	errInvalidArgument    status = 0x80b20004
	errNotInitialized     status = 0x80b20005
	errAlreadyInitialized status = 0x80b20006
	errBadHandle          status = 0x80b20009
	errBadPointer         status = 0x80b2000a
	errBadSize            status = 0x80b2000b
	errBadChunk           status = 0x80b2000c
	errBadSpeed           status = 0x80b2000d
	errBadLocus           status = 0x80b20010
)

type (
	handle  int32
	chunkID uint16
	locus   int8
	speed   uint32
)

const (
	theHandle     handle = 1
	notDownloaded locus  = 0
	localSlow     locus  = 2
	localFast     locus  = 3
	fullSpeed     speed  = 2
	minBuffer            = 2 << 20
	chunkSize            = 1 << 20
)

func (l locus) check() status {
	return kit.Unless(l == notDownloaded || l == localSlow || l == localFast, errBadLocus)
}

type initParam struct {
	Buffer fw.Addr
	Size   uint32
}

type toDo struct {
	Chunk chunkID
	Locus locus
	_     int8
}

type progress struct{ Done, Total uint64 }

type module struct {
	host    fw.Host
	files   fw.Files
	options Options

	mu        sync.Mutex
	chunks    []chunkID // nil unless initialised
	opened    bool
	speed     speed
	languages uint64
}

func construct(h fw.Host) (*module, error) {
	files, filesErr := fw.Need[fw.Files](h)
	options, optionsErr := profileOptions.Get(h)
	return &module{host: h, files: files, options: options}, errors.Join(filesErr, optionsErr, options.check())
}

func (m *module) initialize(t *fw.Thread, in fw.Ptr[initParam]) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, _ := in.Load(t)
	s := cmp.Or(kit.Unless(p.Buffer != 0, errBadPointer), kit.Unless(p.Size >= minBuffer, errBadSize), kit.Unless(m.chunks == nil, errAlreadyInitialized))
	if s == 0 {
		m.chunks, m.speed, m.languages = m.findChunks(), fullSpeed, math.MaxUint64
	}
	return s
}

func (m *module) terminate(*fw.Thread) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := kit.Unless(m.chunks != nil, errNotInitialized)
	m.chunks, m.opened = nil, false
	return s
}

func (m *module) open(t *fw.Thread, out fw.Ptr[handle], reserved fw.Addr) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := cmp.Or(kit.Unless(out.At(t) != nil, errBadPointer), kit.Unless(reserved == 0, errInvalidArgument), kit.Unless(m.chunks != nil, errNotInitialized)); s != 0 {
		return s
	}
	m.opened = true
	return kit.Store(t, out, theHandle, errBadPointer)
}

// with runs f under the lock, if the handle is good.
func (m *module) with(h handle, f func() status) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := cmp.Or(kit.Unless(m.chunks != nil, errNotInitialized), kit.Unless(m.opened && h == theHandle, errBadHandle)); s != 0 {
		return s
	}
	return f()
}

// withChunks is with for a call about a list of chunks.
func (m *module) withChunks(t *fw.Thread, h handle, in fw.Ptr[chunkID], count uint32, f func() status) status {
	return m.with(h, func() status {
		if s := checkList(t, in, count, m.checkChunk); s != 0 {
			return s
		}
		return f()
	})
}

func checkList[T any](t *fw.Thread, in fw.Ptr[T], count uint32, check func(T) status) status {
	items, readable := in.Readable(t, uint64(count))
	s := cmp.Or(kit.Unless(in != 0 && readable, errBadPointer), kit.Unless(count != 0, errBadSize))
	for _, item := range items {
		s = cmp.Or(s, check(item))
	}
	return s
}

func (m *module) checkChunk(id chunkID) status {
	return kit.Unless(slices.Contains(m.chunks, id), errBadChunk)
}

// close leaves the handle good: there is only one, and another part of the title may have opened it too.
func (m *module) close(_ *fw.Thread, h handle) status { return m.with(h, func() status { return 0 }) }

func (m *module) chunkIDs(t *fw.Thread, h handle, out fw.Ptr[chunkID], room uint32, count fw.Ptr[uint32]) status {
	return m.with(h, func() status {
		if out == 0 {
			return kit.Store(t, count, uint32(len(m.chunks)), errBadPointer)
		} else if room == 0 {
			return errBadSize
		}
		n := min(room, uint32(len(m.chunks)))
		return cmp.Or(kit.StoreAll(t, out, m.chunks[:n], errBadPointer), kit.Store(t, count, n, errBadPointer))
	})
}

func (m *module) loci(t *fw.Thread, h handle, in fw.Ptr[chunkID], count uint32, out fw.Ptr[locus]) status {
	return m.withChunks(t, h, in, count, func() status {
		return kit.StoreAll(t, out, slices.Repeat([]locus{localFast}, int(count)), errBadPointer)
	})
}

func (m *module) progress(t *fw.Thread, h handle, in fw.Ptr[chunkID], count uint32, out fw.Ptr[progress]) status {
	size := uint64(count) * chunkSize
	return m.withChunks(t, h, in, count, func() status { return kit.Store(t, out, progress{size, size}, errBadPointer) })
}

func (m *module) eta(t *fw.Thread, h handle, in fw.Ptr[chunkID], count uint32, out fw.Ptr[int64]) status {
	return m.withChunks(t, h, in, count, func() status { return kit.Store(t, out, 0, errBadPointer) })
}

func (m *module) prefetch(t *fw.Thread, h handle, in fw.Ptr[chunkID], count uint32, least locus) status {
	return m.withChunks(t, h, in, count, least.check)
}

func (m *module) toDoList(t *fw.Thread, h handle, _ fw.Ptr[toDo], _ uint32, count fw.Ptr[uint32]) status {
	return m.with(h, func() status { return kit.Store(t, count, 0, errBadPointer) })
}

func (m *module) setToDoList(t *fw.Thread, h handle, in fw.Ptr[toDo], count uint32) status {
	return m.with(h, func() status {
		return checkList(t, in, count, func(item toDo) status { return cmp.Or(m.checkChunk(item.Chunk), item.Locus.check()) })
	})
}

func (m *module) getSpeed(t *fw.Thread, h handle, out fw.Ptr[speed]) status {
	return m.with(h, func() status { return kit.Store(t, out, m.speed, errBadPointer) })
}

func (m *module) setSpeed(_ *fw.Thread, h handle, to speed) status {
	return m.with(h, func() status {
		if to > fullSpeed {
			return errBadSpeed
		}
		m.speed = to
		return 0
	})
}

func (m *module) getLanguages(t *fw.Thread, h handle, out fw.Ptr[uint64]) status {
	return m.with(h, func() status { return kit.Store(t, out, m.languages, errBadPointer) })
}

func (m *module) setLanguages(_ *fw.Thread, h handle, mask uint64) status {
	return m.with(h, func() status { m.languages = mask; return 0 })
}

// optionalMasks are all the languages, and all the scenarios.
var optionalMasks = map[int32]uint64{0: math.MaxUint64, 1: 0x1f}

func (m *module) prefetchOptional(_ *fw.Thread, h handle, kind int32, mask fw.Addr) status {
	return m.with(h, func() status {
		return cmp.Or(kit.Unless(mask != 0, errBadPointer), kit.Unless(optionalMasks[kind] != 0, errInvalidArgument))
	})
}

func (m *module) optional(t *fw.Thread, h handle, kind int32, out fw.Ptr[uint64]) status {
	if s := m.prefetchOptional(t, h, kind, out.Addr()); s != 0 {
		return s
	}
	return kit.Store(t, out, optionalMasks[kind], errBadPointer)
}
