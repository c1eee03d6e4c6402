// Package handle numbers kernel objects.
package handle

import (
	"sync"
	"sync/atomic"
)

// ID is a positive 32-bit number: a place in the table, and a count of that place's uses, so that a stale one finds nothing.
type ID uint32

const (
	placeBits  = 18
	chunkSize  = 1 << 9
	places     = 1 << placeBits
	generation = ID(places)
	idMask     = 1<<31 - 1
)

type entry[T any] struct {
	id     ID
	object *T
}

// Table maps IDs to objects. Looking one up takes no lock. The zero value is empty.
type Table[T any] struct {
	chunks [places / chunkSize]atomic.Pointer[[chunkSize]atomic.Pointer[entry[T]]]

	mu    sync.Mutex
	last  ID   // the highest place ever used; 0 never is
	freed []ID // oldest first
}

func (t *Table[T]) place(id ID) *atomic.Pointer[entry[T]] {
	if chunk := t.chunks[id%places/chunkSize].Load(); chunk != nil {
		return &chunk[id%chunkSize]
	}
	return nil
}

// Add returns a new ID for an object, or false if the table is full.
func (t *Table[T]) Add(object *T) (ID, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var id ID
	switch {
	case len(t.freed) > 0:
		id, t.freed = (t.freed[0]+generation)&idMask, t.freed[1:]
	case t.last == places-1:
		return 0, false
	default:
		t.last++
		if id = t.last; t.place(id) == nil {
			t.chunks[id/chunkSize].Store(new([chunkSize]atomic.Pointer[entry[T]]))
		}
	}
	t.place(id).Store(&entry[T]{id, object})
	return id, true
}

// Get returns an ID's object, or nil.
func (t *Table[T]) Get(id ID) *T {
	if place := t.place(id); place != nil {
		if e := place.Load(); e != nil && e.id == id {
			return e.object
		}
	}
	return nil
}

// Remove forgets an ID and returns its object, or nil.
func (t *Table[T]) Remove(id ID) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	object := t.Get(id)
	if object != nil {
		t.place(id).Store(nil)
		t.freed = append(t.freed, id)
	}
	return object
}
