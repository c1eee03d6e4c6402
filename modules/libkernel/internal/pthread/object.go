package pthread

import (
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
)

// A title's pthread_mutex_t and the like are slots: pointers to objects that the library allocates.

// kind is stamped on each object, so that a stale or stray pointer is refused.
type kind uint32

const (
	kindMutex kind = firstKind + iota
	kindMutexAttr
	kindCond
	kindRWLock
	kindBarrier
	kindThreadAttr
	kindCondAttr
	kindRWLockAttr
	kindBarrierAttr
)

type object interface{ kind() kind }

// block is the memory of any object: a cache line, so that no two locks share one.
type block struct {
	body [60]byte
	kind kind
}

// slot is the address of a pointer to a T.
type slot[T object] framework.Ptr[uint64]

// pointer crashes the guest on a bad slot, as a console does. Go's atomics need it aligned no more than x86 does.
func (s slot[T]) pointer(t *framework.Thread) *uint64 {
	p := framework.Ptr[uint64](s).At(t)
	if p == nil {
		t.BadAccess("use", framework.Addr(s))
	}
	return p
}

// open returns the slot's object, or nil.
func (s slot[T]) open(t *framework.Thread) *T {
	var zero T
	address, _ := framework.Ptr[uint64](s).Load(t)
	if b := framework.Ptr[block](address).At(t); b != nil && b.kind == zero.kind() {
		return (*T)(unsafe.Pointer(b))
	}
	return nil
}

// allocate returns a zeroed object.
func allocate[T object](m *module, t *framework.Thread) *T {
	var b *block
	if local := m.self(t).local; local.spareCount > 0 {
		local.spareCount--
		b = framework.Ptr[block](local.spare[local.spareCount]).At(t)
	} else {
		address, err := m.host.Alloc(uint64(unsafe.Sizeof(*b)))
		if err != nil {
			t.Stop(err)
		}
		b = framework.Ptr[block](address).At(t)
	}
	var zero T
	*b = block{kind: zero.kind()}
	return (*T)(unsafe.Pointer(b))
}

func release[T object](m *module, t *framework.Thread, o *T) {
	b := (*block)(unsafe.Pointer(o))
	b.kind = 0
	if local := m.self(t).local; local.spareCount < spareBlocks {
		local.spare[local.spareCount] = addressOf(b)
		local.spareCount++
	} else {
		m.host.Free(addressOf(b))
	}
}

// addressOf returns the guest's address of something in guest memory.
func addressOf[T any](p *T) framework.Addr { return framework.Addr(uintptr(unsafe.Pointer(p))) }

// create points the slot at a zeroed object.
func (s slot[T]) create(m *module, t *framework.Thread) *T {
	pointer, o := s.pointer(t), allocate[T](m, t)
	*pointer = uint64(addressOf(o))
	return o
}

// What a destroyed slot holds. Smaller numbers are static initialisers.
const (
	destroyedMutex = lastMarker
	destroyedLock  = 1
)

// openStatic is open for a slot that may still hold a static initialiser, which setUp then gets.
func (s slot[T]) openStatic(m *module, t *framework.Thread, destroyed uint64, setUp func(o *T, initialiser uint64)) *T {
	pointer := s.pointer(t)
	if initialiser := atomic.LoadUint64(pointer); initialiser < destroyed {
		o := allocate[T](m, t)
		if setUp != nil {
			setUp(o, initialiser)
		}
		if !atomic.CompareAndSwapUint64(pointer, initialiser, uint64(addressOf(o))) {
			release(m, t, o)
		}
	}
	return s.open(t)
}

// destroy frees the slot's object unless it is busy, and leaves the marker behind.
func (s slot[T]) destroy(m *module, t *framework.Thread, destroyed uint64, busy func(*T) bool) framework.Errno {
	pointer, o := s.pointer(t), s.open(t)
	switch {
	case *pointer < destroyed:
		return 0
	case o == nil:
		return framework.EINVAL
	case busy(o):
		return framework.EBUSY
	}
	*pointer = destroyed
	release(m, t, o)
	return 0
}
