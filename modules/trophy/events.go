package trophy

import (
	"fmt"
	"slices"
	"strings"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	const uds = "sceNpUniversalDataSystem"
	full := fw.Full
	sizeOnly := fw.Stubbed("only the size is kept, since no trophy depends on bytes")
	fw.Register("libSceNpUniversalDataSystem", newEvents, slices.Concat(
		sessionRows(uds, func(e *events) *sessions { return &e.sessions }),
		[]fw.Export[*events]{
			fw.Func1(uds+"Initialize", (*events).initialize, fw.Partial("the pool's size is no limit")),
			fw.Func0(uds+"Terminate", (*events).terminate, full),
			fw.Func4(uds+"CreateEvent", (*events).createEvent, full),
			fw.Func1(uds+"DestroyEvent", (*events).destroyEvent, full),
			fw.Func4(uds+"PostEvent", (*events).postEvent, fw.Partial("an event serves only trophies, through statistics that are a count, a latest value or a maximum")),
			fw.Func1(uds+"CreateEventPropertyObject", (*events).createNode, full),
			fw.Func1(uds+"CreateEventPropertyArray", (*events).createNode, full),
			fw.Func1(uds+"DestroyEventPropertyObject", (*events).destroyNode, full),
			fw.Func1(uds+"DestroyEventPropertyArray", (*events).destroyNode, full),
			fw.Func4(uds+"EventPropertyObjectSetObject", (*events).setChild, full),
			fw.Func4(uds+"EventPropertyObjectSetArray", (*events).setChild, full),
			fw.Func4(uds+"EventPropertyObjectSetBinary", (*events).setBinary, sizeOnly),
			fw.Func3(uds+"EventPropertyArraySetBinary", (*events).appendBinary, sizeOnly),
			fw.Func3(uds+"EventPropertyArraySetObject", (*events).appendChild, full),
			fw.Func3(uds+"EventPropertyArraySetArray", (*events).appendChild, full),
		},
		setters("String", func(t *fw.Thread, s fw.CString) (string, bool) { return s.Load(t) }),
		setters("Int32", printed[int32]), setters("UInt32", printed[uint32]),
		setters("Int64", printed[int64]), setters("UInt64", printed[uint64]),
		setters("Float32", printed[float32]), setters("Float64", printed[float64]), setters("Bool", printed[bool]),
	)...)
}

// errEventArgument is the only code of this library that another emulator has, so it stands for every failure.
const errEventArgument status = 0x80553102

// eventSink is how events reach the trophies.
type eventSink interface {
	post(o owner, name string, properties *node)
}

// To a title, events and nodes are pointers that it never follows.
type (
	eventID uint64
	nodeID  uint64
)

// A node is a value, or an object or array of further nodes. An array's members have no keys.
type node struct {
	id      nodeID // 0 unless the title has been given it
	key     string
	value   scalar
	members []*node
}

func (n *node) clone() *node {
	c := &node{key: n.key, value: n.value}
	for _, member := range n.members {
		c.members = append(c.members, member.clone())
	}
	return c
}

func (n *node) index(key string) int {
	return slices.IndexFunc(n.members, func(member *node) bool { return key != "" && member.key == key })
}

// at returns the value at a path such as $.a.b, or "".
func (n *node) at(path string) scalar {
	for key := range strings.SplitSeq(strings.TrimPrefix(path, "$."), ".") {
		i := n.index(key)
		if i < 0 {
			return ""
		}
		n = n.members[i]
	}
	return n.value
}

func (n *node) String() string {
	text := fmt.Sprintf("%q", n.value)
	if n.members != nil {
		text = fmt.Sprint(n.members)
	}
	if n.key != "" {
		return fmt.Sprintf("%q:%s", n.key, text)
	}
	return text
}

type event struct {
	name       string
	properties *node
}

type events struct {
	sessions
	host   fw.Host
	sink   eventSink
	events kit.Table[eventID, event]
	nodes  kit.Table[nodeID, *node]
}

func newEvents(h fw.Host) (*events, error) {
	sink, err := fw.Need[eventSink](h)
	e := &events{host: h, sink: sink}
	e.codes = sessionCodes{errEventArgument, errEventArgument, errEventArgument}
	return e, err
}

func (*events) initialize(t *fw.Thread, sizes fw.Ptr[[2]uint64]) status {
	_, readable := sizes.Load(t)
	return kit.Unless(readable, errEventArgument)
}

func (e *events) terminate(*fw.Thread) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.contexts.Clear()
	e.handles.Clear()
	e.events.Clear()
	e.nodes.Clear()
	return 0
}

func (e *events) node(id nodeID) *node {
	if n := e.nodes.Get(id); n != nil {
		return *n
	}
	return nil
}

// adopt returns a copy of a node, or a new one for null, and gives the title its id if it asks.
func (e *events) adopt(t *fw.Thread, source nodeID, out fw.Ptr[nodeID]) *node {
	n := new(node)
	if source != 0 && e.node(source) == nil || out != 0 && out.At(t) == nil {
		return nil
	} else if source != 0 {
		n = e.node(source).clone()
	}
	if out != 0 {
		n.id = e.nodes.Add(n)
		out.Set(t, n.id)
	}
	return n
}

func (e *events) forget(n *node) {
	e.nodes.Remove(n.id)
	for _, member := range n.members {
		e.forget(member)
	}
}

func (e *events) createNode(t *fw.Thread, out fw.Ptr[nodeID]) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	return kit.Unless(out != 0 && e.adopt(t, 0, out) != nil, errEventArgument)
}

func (e *events) destroyNode(_ *fw.Thread, id nodeID) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	n := e.node(id)
	if n == nil {
		return errEventArgument
	}
	e.forget(n)
	return 0
}

// put adds what build returns to a node, in place of any member with the same key.
func (e *events) put(id nodeID, key string, build func() *node) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	parent := e.node(id)
	if parent == nil {
		return errEventArgument
	}
	member := build()
	if member == nil {
		return errEventArgument
	}
	member.key = key
	if i := parent.index(key); i >= 0 {
		e.forget(parent.members[i])
		parent.members = slices.Delete(parent.members, i, i+1)
	}
	parent.members = append(parent.members, member)
	return 0
}

func (e *events) putKeyed(t *fw.Thread, id nodeID, key fw.CString, build func() *node) status {
	name, readable := key.Load(t)
	if !readable {
		return errEventArgument
	}
	return e.put(id, name, build)
}

func (e *events) setChild(t *fw.Thread, id nodeID, key fw.CString, source nodeID, out fw.Ptr[nodeID]) status {
	return e.putKeyed(t, id, key, func() *node { return e.adopt(t, source, out) })
}

func (e *events) appendChild(t *fw.Thread, id, source nodeID, out fw.Ptr[nodeID]) status {
	return e.put(id, "", func() *node { return e.adopt(t, source, out) })
}

func binaryLeaf(size uint64) func() *node {
	return func() *node { return &node{value: scalar(fmt.Sprint(size, " bytes"))} }
}

func (e *events) setBinary(t *fw.Thread, id nodeID, key fw.CString, _ fw.Addr, size uint64) status {
	return e.putKeyed(t, id, key, binaryLeaf(size))
}

func (e *events) appendBinary(_ *fw.Thread, id nodeID, _ fw.Addr, size uint64) status {
	return e.put(id, "", binaryLeaf(size))
}

func printed[T fw.Arg](_ *fw.Thread, value T) (string, bool) { return fmt.Sprint(value), true }

// setters makes the rows that add one type of value to an object and to an array.
func setters[T fw.Arg](kind string, text func(*fw.Thread, T) (string, bool)) []fw.Export[*events] {
	leaf := func(t *fw.Thread, value T) func() *node {
		return func() *node {
			if s, good := text(t, value); good {
				return &node{value: scalar(s)}
			}
			return nil
		}
	}
	return []fw.Export[*events]{
		fw.Func3("sceNpUniversalDataSystemEventPropertyObjectSet"+kind, func(e *events, t *fw.Thread, id nodeID, key fw.CString, value T) status {
			return e.putKeyed(t, id, key, leaf(t, value))
		}, fw.Full),
		fw.Func2("sceNpUniversalDataSystemEventPropertyArraySet"+kind, func(e *events, t *fw.Thread, id nodeID, value T) status {
			return e.put(id, "", leaf(t, value))
		}, fw.Full),
	}
}

func (e *events) createEvent(t *fw.Thread, in fw.CString, source nodeID, out fw.Ptr[eventID], propertiesOut fw.Ptr[nodeID]) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	name, readable := in.Load(t)
	if !readable || out.At(t) == nil {
		return errEventArgument
	}
	properties := e.adopt(t, source, propertiesOut)
	if properties == nil {
		return errEventArgument
	}
	return kit.Store(t, out, e.events.Add(event{name, properties}), errEventArgument)
}

func (e *events) destroyEvent(_ *fw.Thread, id eventID) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event := e.events.Get(id); event != nil {
		e.forget(event.properties)
	}
	return kit.Unless(e.events.Remove(id), errEventArgument)
}

func (e *events) postEvent(_ *fw.Thread, c contextID, h handleID, id eventID, _ uint64) status {
	e.mu.Lock()
	defer e.mu.Unlock()
	o, s := e.ownerOf(c, h)
	event := e.events.Get(id)
	if s != 0 || event == nil {
		return errEventArgument
	}
	e.host.Log().Debug().Msgf("event %q %v", event.name, event.properties)
	e.sink.post(o, event.name, event.properties)
	return 0
}
