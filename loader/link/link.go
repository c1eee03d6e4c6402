// Package link is the run-time linker: it maps a title into a process, starts it, and loads and
// unloads PRX files while it runs.
package link

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/internal/lower"
)

// Target is what an import is bound to: an export of one of the title's files if File is set, and
// otherwise Addr.
type Target struct {
	Addr   framework.Addr
	File   *loader.File
	Export loader.Export
}

// Config is what the linker needs from its runner. Title and Resolve are required.
type Config struct {
	Title *loader.Title
	// Args is the title's argv, from /app0/eboot.bin on.
	Args []string
	// Resolve decides an import. A weak one that nobody provides gets the zero Target.
	Resolve func(importer *loader.File, imp loader.Import) (Target, error)
	// Offer is told of each file before any import is resolved on its account, perhaps more than once.
	Offer func(*loader.File)
	// Skip reports whether a PRX, named by its file without the extension, is replaced and must not be loaded.
	Skip    func(name string) bool
	Patches []Patch
	// LowerAMD replaces AMD's own instructions even where the host has them.
	LowerAMD bool
	// CacheDir, unless empty, is a folder for this title alone, where relinking keeps its results.
	CacheDir string
	Log      zerolog.Logger
}

// Linker holds a process's images. It is the framework.Linker service.
type Linker struct {
	config  Config
	process *process.Process
	space   *memory.Space
	tls     tlsLayout
	lowerer *lower.Lowerer

	// The loading lock guards these, and is held while start and stop routines run.
	loading    threadLock
	files      []*loader.File // those opened by path, which Title does not hold
	started    []*image
	nextHandle framework.ImageHandle

	// images is replaced as a whole, so that a crash report or an exception can read it at any time.
	images atomic.Pointer[[]*image]
	boot   []*image // in start order, the executable last
}

// New maps and links a title's executable and the PRX files that start with it. Call it before the
// process has any thread, and after its other services are provided.
func New(p *process.Process, config Config) (*Linker, error) {
	if config.Offer == nil {
		config.Offer = func(*loader.File) {}
	}
	if config.Skip == nil {
		config.Skip = func(string) bool { return false }
	}
	l := &Linker{config: config, process: p, space: p.Space()}
	l.images.Store(&[]*image{})
	l.tls.init(l.space)
	process.Provide[framework.Linker](p, l)
	p.Symbolizer, p.OnTrap = l, l.onTrap
	lowered := lower.Missing()
	if config.LowerAMD {
		lowered = lower.All
	}
	l.lowerer = lower.New(l.space, lowered)
	if err := trapGuestSyscalls(); err != nil {
		config.Log.Warn().Err(err).Msg("seccomp is not available, so a raw system call in generated code would reach Linux")
	}

	var err error
	if l.boot, err = l.load(config.Title.Eboot); err != nil {
		return nil, err
	}
	for _, im := range l.boot {
		im.pinned = true
	}
	p.TLS = l.tls.seal()
	l.warnOfIdlePatches()
	return l, nil
}

// Close closes the PRX files that were opened by path. Call it after the run.
func (l *Linker) Close() error {
	var err error
	for _, f := range l.files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Run starts the PRX files and then the executable on a main thread, and waits for the end of the run.
func (l *Linker) Run() process.Outcome {
	arguments, err := l.arguments()
	var teardown framework.Addr
	if err == nil {
		teardown, err = l.process.BindHandler(process.Binding{
			Symbol: framework.Symbol{Library: "libkernel", Name: "teardown"}, Support: framework.Full, Handler: l.teardown,
		})
	}
	if err != nil {
		l.process.End(process.Outcome{Status: process.StatusCannotStart, Cause: err})
		return l.process.Wait()
	}
	eboot := l.boot[len(l.boot)-1]
	return l.process.Run(framework.ThreadSpec{Name: "main", StackSize: l.mainStackSize(eboot)}, func(t *framework.Thread) {
		l.startBoot(t)
		// The executable's start-up code runs its own constructors.
		t.ExitProcess(int(int32(t.Call(eboot.at(eboot.file.Entry), uint64(arguments), uint64(teardown)))))
	})
}

func (l *Linker) startBoot(t *framework.Thread) {
	defer l.loading.lock(t)()
	l.start(t, l.boot, 0, 0)
}

// arguments lays out what the entry point takes: argc, then argv and an empty environment.
func (l *Linker) arguments() (framework.Addr, error) {
	args := l.config.Args
	text := strings.Join(args, "\x00") + "\x00"
	table := 8 * uint64(len(args)+3)
	at, err := l.space.Alloc(table + uint64(len(text)))
	if err != nil {
		return 0, err
	}
	block, _ := l.space.Writable(at, table+uint64(len(text)))
	copy(block[table:], text)
	binary.LittleEndian.PutUint64(block, uint64(len(args)))
	next := uint64(at) + table
	for i, arg := range args {
		binary.LittleEndian.PutUint64(block[8*(i+1):], next)
		next += uint64(len(arg)) + 1
	}
	return at, nil
}

// mainStackSize lets the process parameters ask for more than the default. The field's place is shadPS4's.
func (l *Linker) mainStackSize(eboot *image) uint64 {
	const defaultSize, field = 2 << 20, 0x30
	if eboot.file.Param.Size < field+8 {
		return defaultSize
	}
	pointer, _ := memory.Load[framework.Addr](&l.space.View, eboot.Param+field)
	size, _ := memory.Load[uint32](&l.space.View, pointer)
	return max(defaultSize, uint64(size))
}

// teardown is what the start-up code registers with atexit. It spares libc, whose exit is still running.
func (l *Linker) teardown(t *framework.Thread) {
	defer l.loading.lock(t)()
	for _, im := range slices.Backward(slices.Clone(l.started)) {
		if !strings.EqualFold(loader.Stem(im.File), "libc") {
			l.stop(t, im, 0, 0)
		}
	}
}

// A threadLock may be taken again by its owner, since a start routine may load a PRX in turn.
type threadLock struct {
	mu      sync.Mutex
	owner   *framework.Thread
	waiters framework.WaitQueue
}

func (k *threadLock) lock(t *framework.Thread) (unlock func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.owner == t {
		return func() {}
	}
	for k.owner != nil {
		k.waiters.Wait(t, &k.mu, "another thread to finish loading a PRX", time.Time{})
	}
	k.owner = t
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.owner = nil
		k.waiters.WakeAll()
	}
}
