package link

import (
	"fmt"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/loader"
)

const (
	// lateStaticRoom is kept in every thread for PRX files that are loaded later, yet need a fixed
	// place. It costs nothing until it is touched.
	lateStaticRoom = 256 << 10
	vectorSize     = 8 * framework.TLSModules
)

// tlsLayout gives each image its thread-locals. Below a thread's TCB lie the blocks of the images
// that were loaded at boot, then the room for later ones, then the thread's vector of blocks. Other
// blocks are allocated when a thread first asks for them.
type tlsLayout struct {
	space *memory.Space

	mu      sync.Mutex
	modules []tlsModule // by number; 0 is never used
	used    uint64      // of the static room
	room    uint64      // zero until boot has been laid out
	offsets map[*loader.File]uint64
	threads map[*framework.Thread]allocations
}

type tlsModule struct {
	*image
	ready bool // its template is relocated
}

// allocations are a thread's blocks that have no fixed place, by module number.
type allocations map[uint64]framework.Addr

func (s *tlsLayout) init(space *memory.Space) {
	s.space, s.modules = space, []tlsModule{{}}
	s.offsets, s.threads = map[*loader.File]uint64{}, map[*framework.Thread]allocations{}
}

// place gives an image its module number and, if it can or must have one, a fixed place.
func (s *tlsLayout) place(im *image) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The executable is module 1 even if it has no block.
	if im.TLS.Size == 0 && im.file.Shared {
		return nil
	}
	if im.TLS.Size > 0 && (s.room == 0 || im.file.NeedsStaticTLS()) && s.offsets[im.file] == 0 {
		offset := memory.RoundUp(s.used+im.TLS.Size, im.TLS.Align)
		if s.room != 0 && offset > s.room {
			return fmt.Errorf("its %d bytes of thread-locals need a fixed place, and only %d are left for files loaded at run time",
				im.TLS.Size, s.room-s.used)
		}
		s.used, s.offsets[im.file] = offset, offset
	}
	number := 1 + slices.Index(s.modules[1:], tlsModule{})
	if number == 0 {
		if number = len(s.modules); number == framework.TLSModules {
			return fmt.Errorf("more than %d loaded files have thread-locals", framework.TLSModules-1)
		}
		s.modules = append(s.modules, tlsModule{})
	}
	s.modules[number].image = im
	im.TLS.Module, im.TLS.Offset = uint64(number), s.offsets[im.file]
	return nil
}

// seal ends the boot layout, and returns what the process needs to create threads.
func (s *tlsLayout) seal() process.TLS {
	s.room = memory.RoundUp(s.used, memory.PageSize) + lateStaticRoom
	return process.TLS{Size: s.room + vectorSize, Init: s.addThread, Release: s.removeThread}
}

// publish makes a relocated image's thread-locals usable, by the threads that exist too.
func (s *tlsLayout) publish(im *image) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if im.TLS.Module == 0 {
		return
	}
	s.modules[im.TLS.Module].ready = true
	for t := range s.threads {
		if im.TLS.Offset != 0 {
			clear(s.fill(t.TCB()-framework.Addr(im.TLS.Offset), im)) // it may have been loaded before
		}
	}
}

// fill copies an image's template to a block, and returns the rest of the block.
func (s *tlsLayout) fill(at framework.Addr, im *image) []byte {
	block, _ := s.space.Writable(at, im.TLS.Size)
	return block[copy(block, im.backing[im.file.TLS.Init.Addr:im.file.TLS.Init.End()]):]
}

// withdraw frees an image's blocks and its number.
func (s *tlsLayout) withdraw(im *image) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := im.TLS.Module
	if number == 0 {
		return
	}
	s.modules[number] = tlsModule{}
	for t, blocks := range s.threads {
		s.note(t, number, 0)
		s.space.Free(blocks[number])
		delete(blocks, number)
	}
}

func (s *tlsLayout) vector(t *framework.Thread) framework.Addr {
	return t.TCB() - framework.Addr(s.room+vectorSize)
}

// note records a block in a thread's vector, where __tls_get_addr's fast path finds it.
func (s *tlsLayout) note(t *framework.Thread, number uint64, block framework.Addr) {
	memory.Store(&s.space.View, s.vector(t).Add(8*number), block)
}

func (s *tlsLayout) addThread(t *framework.Thread) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.threads[t] = allocations{}
	memory.Store(&s.space.View, t.TCB()+framework.TLSVectorOffset, s.vector(t))
	for _, m := range s.modules {
		if m.ready && m.TLS.Offset != 0 {
			s.fill(t.TCB()-framework.Addr(m.TLS.Offset), m.image)
		}
	}
	return nil
}

func (s *tlsLayout) removeThread(t *framework.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, block := range s.threads[t] {
		s.space.Free(block)
	}
	delete(s.threads, t)
}

// ThreadLocals implements framework.Linker.
func (l *Linker) ThreadLocals(t *framework.Thread, number uint64) (framework.Addr, error) {
	s := &l.tls
	s.mu.Lock()
	defer s.mu.Unlock()
	if number >= uint64(len(s.modules)) || !s.modules[number].ready {
		return 0, fmt.Errorf("no loaded file has the thread-local module number %d", number)
	}
	m, block := s.modules[number], s.threads[t][number]
	switch {
	case m.TLS.Offset != 0 || m.TLS.Size == 0:
		block = t.TCB() - framework.Addr(m.TLS.Offset)
	case block == 0:
		var err error
		if block, err = s.space.Alloc(max(m.TLS.Size, m.TLS.Align)); err != nil {
			return 0, fmt.Errorf("allocating the thread-locals of %s: %w", m.File, err)
		}
		s.threads[t][number] = block
		s.fill(block, m.image)
	}
	s.note(t, number, block)
	return block, nil
}
