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

// Clear forgets every object.
func (t *Table[ID, T]) Clear() { clear(t.objects) }

// Len returns how many objects there are.
func (t *Table[ID, T]) Len() int { return len(t.objects) }

// IDs returns the objects' numbers, oldest first.
func (t *Table[ID, T]) IDs() []ID { return slices.Sorted(maps.Keys(t.objects)) }

// Tree is a Table whose objects have parents, and end with them.
type Tree[ID ~int32, T any] struct{ table Table[ID, branch[ID, T]] }

type branch[ID, T any] struct {
	parent ID
	object T
}

// Add returns the number of a copy of an object. A parent of 0 is none.
func (t *Tree[ID, T]) Add(parent ID, object T) ID { return t.table.Add(branch[ID, T]{parent, object}) }

// Get returns an object in place, or nil.
func (t *Tree[ID, T]) Get(id ID) *T {
	if b := t.table.Get(id); b != nil {
		return &b.object
	}
	return nil
}

// Remove forgets an object and all that descend from it.
func (t *Tree[ID, T]) Remove(id ID) {
	if !t.table.Remove(id) {
		return
	}
	for child, b := range t.table.objects {
		if b.parent == id {
			t.Remove(child)
		}
	}
}
