package json

import (
	"fmt"
	"sync"

	fw "github.com/caliban-hle/caliban/framework"
)

// The kinds, the sizes of the classes and the codes are those that KytyPS5 and prosper share.
type kind uint32

const (
	null kind = iota
	boolean
	integer
	unsigned
	float
	text
	array
	object
)

type status uint32

const (
	errSyntax   status = 0x80848101
	errArgument status = 0x80848120
)

// A value is the guest's Value. Getters return references, so all that they can refer to lies in guest memory.
type value struct {
	_ uint64
	// Converted holds the number as another kind, for a getter to refer to.
	Converted uint64
	// Bits is the number, or for the last three kinds a container.
	Bits uint64
	_    uint32
	Kind kind
}

const valueSize = 32

type (
	ref = fw.Ptr[value]
	// A container is the guest's String, Array or Object: one word, which is the address of a body.
	container = fw.Ptr[fw.Addr]
)

// A body is what a container holds. Its address is that of a word that holds the same address, and so is a container too.
type body struct {
	text    string
	cString fw.Addr // a copy of the text, once the title has asked for one
	keys    []string
	members []ref
	byKey   map[string]ref
}

// A datum is a whole value, copied out of the guest.
type datum struct {
	kind    kind
	bits    uint64
	text    string
	keys    []string
	members []datum
}

func boolDatum(b bool) datum {
	if b {
		return datum{kind: boolean, bits: 1}
	}
	return datum{kind: boolean}
}

// maxDepth is above what the parser takes. It stops a cycle, which a title can make only by copying bytes.
const maxDepth = 10001

type module struct {
	host fw.Host
	// nothing is zeros: a null Value, a false, a 0, an empty container and an empty C string.
	nothing fw.Addr

	mu     sync.Mutex
	bodies map[fw.Addr]*body
}

func construct(h fw.Host) (*module, error) {
	nothing, err := h.Alloc(valueSize)
	return &module{host: h, nothing: nothing, bodies: map[fw.Addr]*body{}}, err
}

// lock returns the function that unlocks. The methods in this file need the lock.
func (m *module) lock() func() {
	m.mu.Lock()
	return m.mu.Unlock
}

func (m *module) alloc(t *fw.Thread, size int) fw.Addr {
	a, err := m.host.Alloc(uint64(size))
	if err != nil {
		t.Stop(fmt.Errorf("no memory for a JSON value: %w", err))
	}
	return a
}

// peek returns a container's body, or an empty one that must not be changed.
func (m *module) peek(t *fw.Thread, c container) *body {
	if b := m.bodies[c.Get(t)]; b != nil {
		return b
	}
	return new(body)
}

// own returns a container's body, which it makes if there is none yet.
func (m *module) own(t *fw.Thread, c container) *body {
	if m.bodies[c.Get(t)] == nil {
		c.Set(t, m.newBody(t).Addr())
	}
	return m.bodies[c.Get(t)]
}

func (m *module) newBody(t *fw.Thread) container {
	c := container(m.alloc(t, 8))
	c.Set(t, c.Addr())
	m.bodies[c.Addr()] = new(body)
	return c
}

func (m *module) emptyBody(t *fw.Thread, b *body) {
	old := *b
	*b = body{}
	m.host.Free(old.cString)
	for _, member := range old.members {
		m.release(t, member)
		m.host.Free(member.Addr())
	}
}

func (m *module) freeBody(t *fw.Thread, a fw.Addr) {
	if b := m.bodies[a]; b != nil {
		delete(m.bodies, a)
		m.emptyBody(t, b)
		m.host.Free(a)
	}
}

// release frees what a value holds, and leaves it null.
func (m *module) release(t *fw.Thread, v ref) {
	old := v.Get(t)
	v.Set(t, value{})
	if old.Kind >= text {
		m.freeBody(t, fw.Addr(old.Bits))
	}
}

func (m *module) addElement(t *fw.Thread, b *body, d datum) ref {
	member := ref(m.alloc(t, valueSize))
	m.store(t, member, d)
	b.members = append(b.members, member)
	return member
}

// member returns an object's member, which starts as null.
func (m *module) member(t *fw.Thread, b *body, key string) ref {
	if b.byKey == nil {
		b.byKey = map[string]ref{}
	}
	if b.byKey[key] == 0 {
		b.keys, b.byKey[key] = append(b.keys, key), m.addElement(t, b, datum{})
	}
	return b.byKey[key]
}

// fill replaces what a body holds.
func (m *module) fill(t *fw.Thread, b *body, d datum) {
	m.emptyBody(t, b)
	b.text = d.text
	for i, member := range d.members {
		if i < len(d.keys) {
			m.replace(t, m.member(t, b, d.keys[i]), member)
		} else {
			m.addElement(t, b, member)
		}
	}
}

// store constructs a value in memory that holds none.
func (m *module) store(t *fw.Thread, v ref, d datum) {
	if d.kind >= text {
		c := m.newBody(t)
		m.fill(t, m.own(t, c), d)
		d.bits = uint64(c)
	}
	v.Set(t, value{Kind: d.kind, Bits: d.bits})
}

func (m *module) replace(t *fw.Thread, v ref, d datum) {
	m.release(t, v)
	m.store(t, v, d)
}

func (m *module) load(t *fw.Thread, v ref) datum { return m.loadAt(t, v, 0) }

func (m *module) loadAt(t *fw.Thread, v ref, depth int) datum {
	switch value := v.Get(t); {
	case value.Kind > object || depth > maxDepth:
		t.Crash("%#x is not a JSON value", uint64(v))
		return datum{}
	case value.Kind >= text:
		return m.loadContainer(t, value.Kind, container(value.Bits), depth)
	default:
		return datum{kind: value.Kind, bits: value.Bits}
	}
}

func (m *module) loadContainer(t *fw.Thread, k kind, c container, depth int) datum {
	b := m.peek(t, c)
	d := datum{kind: k, text: b.text, keys: b.keys}
	for _, member := range b.members {
		d.members = append(d.members, m.loadAt(t, member, depth+1))
	}
	return d
}

// inside returns the body of a value of some kind, or an empty one.
func (m *module) inside(t *fw.Thread, v ref, k kind) *body {
	if value := v.Get(t); value.Kind == k {
		return m.peek(t, container(value.Bits))
	}
	return new(body)
}
