package json

import (
	"cmp"
	"math"
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
)

func (*module) empty(_ *fw.Thread, k kind) datum {
	if k > object {
		return datum{}
	}
	return datum{kind: k}
}

func (*module) fromCString(t *fw.Thread, s fw.CString) datum {
	if s == 0 {
		return datum{kind: text}
	}
	return datum{kind: text, text: s.Get(t)}
}

func fromContainer(k kind) func(*module, *fw.Thread, container) datum {
	return func(m *module, t *fw.Thread, c container) datum { return m.loadContainer(t, k, c, 0) }
}

func (*module) constructNull(t *fw.Thread, v ref) { v.Set(t, value{}) }

func (m *module) clearValue(t *fw.Thread, v ref) {
	defer m.lock()()
	m.release(t, v)
}

// assignValue copies first, since the source may lie inside the target.
func (m *module) assignValue(t *fw.Thread, v, from ref) ref {
	defer m.lock()()
	m.replace(t, v, m.load(t, from))
	return v
}

func (*module) kindOf(t *fw.Thread, v ref) kind { return v.Get(t).Kind }

func bitsOf(v ref) fw.Addr { return v.Addr() + fw.Addr(unsafe.Offsetof(value{}.Bits)) }

func (m *module) getBoolean(t *fw.Thread, v ref) fw.Addr {
	if v.Get(t).Kind != boolean {
		return m.nothing
	}
	return bitsOf(v)
}

func numberGetter(wanted kind) func(*module, *fw.Thread, ref) fw.Addr {
	return func(m *module, t *fw.Thread, v ref) fw.Addr {
		value := v.Get(t)
		switch k := value.Kind; {
		case k < integer || k > float:
			return m.nothing
		case (k == float) == (wanted == float):
			return bitsOf(v)
		case k == float:
			value.Converted = uint64(int64(math.Float64frombits(value.Bits)))
		case k == integer:
			value.Converted = math.Float64bits(float64(int64(value.Bits)))
		default:
			value.Converted = math.Float64bits(float64(value.Bits))
		}
		v.Set(t, value)
		return v.Addr() + fw.Addr(unsafe.Offsetof(value.Converted))
	}
}

// referrer makes a handler that returns a value's container, or null if it is of another kind.
func referrer(k kind) func(*module, *fw.Thread, ref) fw.Addr {
	return func(_ *module, t *fw.Thread, v ref) fw.Addr {
		if value := v.Get(t); value.Kind == k {
			return fw.Addr(value.Bits)
		}
		return 0
	}
}

func containerGetter(k kind) func(*module, *fw.Thread, ref) fw.Addr {
	return func(m *module, t *fw.Thread, v ref) fw.Addr { return cmp.Or(referrer(k)(m, t, v), m.nothing) }
}

func (m *module) count(t *fw.Thread, v ref) int64 {
	defer m.lock()()
	return int64(len(m.inside(t, v, array).members) + len(m.inside(t, v, object).members))
}

func (m *module) nth(b *body, i uint64) ref {
	if i >= uint64(len(b.members)) {
		return ref(m.nothing)
	}
	return b.members[i]
}

func (m *module) element(t *fw.Thread, v ref, i uint64) ref {
	defer m.lock()()
	return m.nth(m.inside(t, v, array), i)
}

func (m *module) memberAt(t *fw.Thread, v ref, key fw.CString) ref {
	defer m.lock()()
	return cmp.Or(m.inside(t, v, object).byKey[m.fromCString(t, key).text], ref(m.nothing))
}

func (m *module) memberNamed(t *fw.Thread, v ref, key container) ref {
	defer m.lock()()
	return cmp.Or(m.inside(t, v, object).byKey[m.peek(t, key).text], ref(m.nothing))
}

func (m *module) serialize(t *fw.Thread, v ref, out container) status {
	defer m.lock()()
	m.fill(t, m.own(t, out), datum{text: string(m.load(t, v).appendJSON(nil))})
	return 0
}

func (m *module) toString(t *fw.Thread, v ref, out container) {
	if from := referrer(text)(m, t, v); from != 0 {
		m.assign(t, out, container(from))
	} else {
		m.serialize(t, v, out)
	}
}

func (m *module) parse(t *fw.Thread, v ref, in fw.Ptr[byte], size uint64) status {
	source, readable := in.Readable(t, size)
	if v == 0 || in == 0 || !readable {
		return errArgument
	}
	d, valid := parse(source)
	if !valid {
		return errSyntax
	}
	defer m.lock()()
	m.replace(t, v, d)
	return 0
}

func (*module) constructEmpty(t *fw.Thread, c container) { c.Set(t, 0) }

func (m *module) constructCopy(t *fw.Thread, c, from container) {
	c.Set(t, 0)
	m.assign(t, c, from)
}

func (m *module) constructString(t *fw.Thread, c container, s fw.CString) {
	defer m.lock()()
	c.Set(t, 0)
	m.fill(t, m.own(t, c), m.fromCString(t, s))
}

func (m *module) assign(t *fw.Thread, c, from container) container {
	defer m.lock()()
	m.fill(t, m.own(t, c), m.loadContainer(t, null, from, 0))
	return c
}

func (m *module) clear(t *fw.Thread, c container) {
	defer m.lock()()
	m.emptyBody(t, m.peek(t, c))
}

func (m *module) destroy(t *fw.Thread, c container) {
	defer m.lock()()
	a := c.Get(t)
	c.Set(t, 0)
	m.freeBody(t, a)
}

func (m *module) cString(t *fw.Thread, c container) fw.Addr {
	defer m.lock()()
	b := m.peek(t, c)
	if b.text != "" && b.cString == 0 {
		b.cString = m.alloc(t, len(b.text)+1)
		copy(t.Writable(b.cString, uint64(len(b.text))), b.text)
	}
	return cmp.Or(b.cString, m.nothing)
}

func (m *module) size(t *fw.Thread, c container) uint64 {
	defer m.lock()()
	b := m.peek(t, c)
	return uint64(len(b.text) + len(b.members))
}

func (m *module) back(t *fw.Thread, c container) ref {
	defer m.lock()()
	b := m.peek(t, c)
	return m.nth(b, uint64(len(b.members)-1))
}

func (m *module) pushBack(t *fw.Thread, c container, v ref) {
	defer m.lock()()
	m.addElement(t, m.own(t, c), m.load(t, v))
}

func (m *module) insert(t *fw.Thread, c, key container) ref {
	defer m.lock()()
	return m.member(t, m.own(t, c), m.peek(t, key).text)
}

// parameters is InitParameter2: an allocator, its argument, the size of a file buffer, and options.
type parameters = fw.Ptr[uint64]

func (*module) constructParameters(t *fw.Thread, p fw.Ptr[[5]uint64]) { p.Set(t, [5]uint64{}) }

func (*module) setAllocator(t *fw.Thread, p parameters, allocator, argument uint64) {
	p.Index(0).Set(t, allocator)
	p.Index(1).Set(t, argument)
}

func (*module) setFileBufferSize(t *fw.Thread, p parameters, size uint64) { p.Index(2).Set(t, size) }
