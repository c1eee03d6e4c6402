// Package lower makes AMD's own instructions run on processors that lack them.
//
// Each one gets a trampoline that has its effect. A jump to that replaces it where one fits;
// elsewhere it traps, and the handler sends the thread to the trampoline.
package lower

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/loader/internal/x86"
)

const (
	// ImageBase is where images should start, so that all that a jump can reach from them is Caliban's to use.
	ImageBase memory.Addr = 0x8_0000_0000
	// ownBase is where the addresses end that titles map at will.
	ownBase = ImageBase - 1<<32
	// lowestAddress bounds the trampolines of generated code, which have to lie among the title's own mappings.
	lowestAddress memory.Addr = 1 << 32

	// hot is how many traps earn an instruction in generated code its jump. Rewriting is kept for
	// such code, because a title may read back or move what it generated.
	hot = 64

	jump, jumpSize = 0xe9, 5
	invalid        = 0x06
)

// Lowerer keeps the trampolines of one address space.
type Lowerer struct {
	space    *memory.Space
	features Features

	mu      sync.Mutex
	free    []memory.Addr // the next trampoline's place in each page that has room
	trapped map[memory.Addr]*trapped
}

// trapped is an instruction that has reached Trap.
type trapped struct {
	code       []byte
	trampoline memory.Addr
	count      int
	rewritten  bool // code is what replaced it
}

// New returns a Lowerer for some extensions.
func New(space *memory.Space, features Features) *Lowerer {
	return &Lowerer{space: space, features: features, trapped: map[memory.Addr]*trapped{}}
}

// code returns the bytes from an address on, as many as an instruction can have.
func (l *Lowerer) code(addr memory.Addr) []byte {
	code, _ := l.space.Backing(addr, x86.MaxLen)
	rest, _ := l.space.Backing(addr.Add(uint64(len(code))), uint64(x86.MaxLen-len(code)))
	return slices.Concat(code, rest)
}

func (l *Lowerer) decode(addr memory.Addr) (in instruction, ok bool) {
	code := l.code(addr)
	ok = in.Decode(code) && in.feature()&l.features != 0
	if ok {
		in.addr, in.code = uint64(addr), code[:in.Len]
	}
	return in, ok
}

// Rewrite replaces the instruction at an address, and reports whether there was one that is left
// as it was. Of neighbouring instructions, the later must be rewritten first.
func (l *Lowerer) Rewrite(addr memory.Addr) (left bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in, ok := l.decode(addr)
	return ok && !l.rewrite(&in)
}

func (l *Lowerer) rewrite(in *instruction) bool {
	code := in.inPlace()
	if code == nil {
		code = l.jumpFor(in)
	}
	if code == nil {
		return false
	}
	// A thread that arrives meanwhile traps on the first byte, and waits for the lock.
	l.write(memory.Addr(in.addr), []byte{invalid})
	l.write(memory.Addr(in.addr)+1, code[1:])
	l.write(memory.Addr(in.addr), code[:1])
	return true
}

func (l *Lowerer) write(addr memory.Addr, code []byte) {
	for len(code) > 0 {
		to, _ := l.space.Backing(addr, uint64(len(code)))
		if len(to) == 0 {
			return
		}
		addr, code = addr.Add(uint64(len(to))), code[copy(to, code):]
	}
}

// jumpFor makes a trampoline, and returns the bytes of a jump to it that fit in the instruction.
// If that is shorter than a jump, the bytes after it stay as they are and serve as the top of the
// offset, so other jumps can still land on them. That leaves only a window for the trampoline.
func (l *Lowerer) jumpFor(in *instruction) []byte {
	size := min(len(in.code), jumpSize)
	lowest, highest := int64(math.MinInt32), int64(math.MaxInt32)
	if size < jumpSize {
		code := l.code(memory.Addr(in.addr))
		if len(code) < jumpSize {
			return nil
		}
		span := int64(1) << (8 * (size - 1))
		lowest = int64(int32(le.Uint32(code[1:]))) &^ (span - 1)
		highest = lowest + span - 1
	}
	from := int64(in.addr) + jumpSize
	at := l.place(in.trampoline(), memory.Addr(max(from+lowest, int64(lowestAddress))), memory.Addr(from+highest))
	if at == 0 {
		return nil
	}
	return le.AppendUint32([]byte{jump}, uint32(int64(at)-from))[:size]
}

// place stores a trampoline that starts from low to high, and returns where, or 0.
func (l *Lowerer) place(code []byte, low, high memory.Addr) memory.Addr {
	i := slices.IndexFunc(l.free, func(a memory.Addr) bool { return a >= low && a <= high })
	if i < 0 {
		page := l.mapPage(low, high)
		if page == 0 {
			return 0
		}
		i, l.free = len(l.free), append(l.free, page)
	}
	at := l.free[i]
	l.write(at, code)
	if l.free[i] += trampolineSize; l.free[i]%memory.PageSize > memory.PageSize-trampolineSize {
		l.free = slices.Delete(l.free, i, i+1)
	}
	return at
}

func (l *Lowerer) mapPage(low, high memory.Addr) memory.Addr {
	for page := memory.RoundUp(low, memory.PageSize); page <= high; {
		if r, ok := l.space.Next(page); ok && r.Start <= page {
			page = r.End()
			continue
		}
		region := memory.Region{Start: page, Size: memory.PageSize, Kind: memory.System, Prot: memory.Execute, Name: "trampolines"}
		if _, err := l.space.Map(region, memory.Placement{Fixed: true, Keep: true}); err != nil {
			return 0
		}
		return page
	}
	return 0
}

// Trap deals with an illegal instruction. It returns where the thread should go on, or false if the
// instruction is none of this package's.
func (l *Lowerer) Trap(addr memory.Addr) (memory.Addr, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in, ok := l.decode(addr)
	site := l.trapped[addr]
	if !ok {
		// Another thread may have rewritten it since this one trapped.
		return addr, site != nil && site.rewritten && bytes.HasPrefix(l.code(addr), site.code)
	}
	if site == nil || !bytes.Equal(site.code, in.code) {
		site = &trapped{code: in.code}
		l.trapped[addr] = site
	}
	if site.count++; (site.count == hot || in.inPlace() != nil) && l.rewriteRun(&in) {
		return addr, true
	}
	if site.trampoline == 0 {
		site.trampoline = l.place(in.trampoline(), ownBase, memory.Limit)
	}
	return site.trampoline, site.trampoline != 0
}

// rewriteRun is rewrite while the title runs. A short instruction's jump borrows from the next, so
// that must have its final form first.
func (l *Lowerer) rewriteRun(in *instruction) bool {
	if next, ok := l.decode(memory.Addr(in.end())); ok && len(in.code) < jumpSize && !l.rewriteRun(&next) {
		return false
	}
	if !l.rewrite(in) {
		return false
	}
	addr := memory.Addr(in.addr)
	l.trapped[addr] = &trapped{code: l.code(addr)[:in.Len], rewritten: true}
	return true
}
