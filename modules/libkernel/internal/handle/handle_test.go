package handle

import "testing"

func TestFullTableRecovers(t *testing.T) {
	var table Table[int]
	var object int
	var last ID
	for id, ok := table.Add(&object); ok; id, ok = table.Add(&object) {
		last = id
	}
	if table.Get(0) != nil || table.Remove(last) != &object || table.Remove(last) != nil {
		t.Fatal("an ID does not find exactly its own object, once")
	}
	if id, ok := table.Add(&object); !ok || table.Get(id) != &object || table.Get(last) != nil {
		t.Errorf("reusing the place of %#x gave %#x, %v", last, id, ok)
	}
}
