package kit

import (
	"maps"
	"slices"
)

// Table numbers objects from 1 up, and uses no number twice. The zero value is empty. Its owner's lock guards it.
type Table[ID ~int32 | ~int64 | ~uint64, T any] struct {
	last    ID
	objects map[ID]*T
}

// Add returns the number of a copy of an object.
func (t *Table[ID, T]) Add(object T) ID {
	if t.objects == nil {
		t.objects = map[ID]*T{}
	}
	t.last++
	t.objects[t.last] = &object
	return t.last
}

// Get returns an object in place, or nil.
func (t *Table[ID, T]) Get(id ID) *T { return t.objects[id] }

// Has reports whether there is such an object.
func (t *Table[ID, T]) Has(id ID) bool { return t.objects[id] != nil }

// Remove forgets an object, and reports whether it was there.
func (t *Table[ID, T]) Remove(id ID) bool {
	had := t.Has(id)
	delete(t.objects, id)
	return had
}

// RemoveFunc forgets the objects that match.
func (t *Table[ID, T]) RemoveFunc(match func(*T) bool) {
	maps.DeleteFunc(t.objects, func(_ ID, object *T) bool { return match(object) })
}

// Clear forgets every object.
func (t *Table[ID, T]) Clear() { clear(t.objects) }

// Len returns how many objects there are.
func (t *Table[ID, T]) Len() int { return len(t.objects) }

// IDs returns the objects' numbers, oldest first.
func (t *Table[ID, T]) IDs() []ID { return slices.Sorted(maps.Keys(t.objects)) }
