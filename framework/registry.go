package framework

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework/internal/gate"
	"github.com/caliban-hle/caliban/framework/nid"
)

// Library is everything that is registered under one library name.
type Library struct {
	Name    string
	Aliases []string
	Parts   []*Part
	// Options return the default values of the library's option structs.
	Options []func() any

	entries []*Entry
}

// Part is one call of Register: a constructor, and the exports that share its state.
type Part struct {
	Library *Library
	// New constructs the part's state, which its entries and services take as instance.
	New      func(Host) (instance any, err error)
	Services map[reflect.Type]func(instance any) any
}

// Entry is a registered export.
type Entry struct {
	Symbol
	Support Support
	Part    *Part
	IsData  bool
	// Leaf is the export's native code, if it has any.
	Leaf uintptr
	// Handler is nil for data and for purely native exports. Address is set for data alone.
	Handler func(instance any) Handler
	Address func(instance any) Addr

	next      *Entry // with the same NID, in another library
	prototype reflect.Type
	hidden    int // leading parameters of the prototype that are not the guest's
	method    any // the function of a typed row
}

// Direct is for the framework's own packages. It returns a faster way to what Handler calls, or nil.
func (e *Entry) Direct(instance any) *gate.Target {
	if e.method == nil {
		return nil
	}
	return gate.Direct(e.method, instance)
}

// libraries are keyed by lower-case name and alias. They change only while packages initialise.
var libraries = map[string]*Library{}

// byNID holds the last entry that was registered with each NID.
var byNID = map[nid.NID]*Entry{}

func libraryNamed(name string) *Library {
	lib := FindLibrary(name)
	if lib == nil {
		lib = &Library{Name: name}
		libraries[strings.ToLower(name)] = lib
	}
	return lib
}

// Register adds a module; call it from init. The constructor runs only for a title that needs the
// module, and a result that is an io.Closer is closed however the run ends.
//
// A large library may register several parts, each with its own state. Register panics on a
// duplicate NID, and on a partial or stub export without a note.
func Register[L any](library string, construct func(Host) (L, error), exports ...Export[L]) {
	lib := libraryNamed(library)
	part := &Part{Library: lib, New: func(h Host) (any, error) { return construct(h) }, Services: map[reflect.Type]func(any) any{}}
	lib.Parts = append(lib.Parts, part)
	for i := range exports {
		e := &exports[i]
		if e.service != nil {
			part.Services[e.service] = func(instance any) any { return e.provide(instance.(L)) }
			continue
		}
		entry := e.entry
		entry.Library, entry.Part = lib.Name, part
		if e.handler != nil {
			entry.Handler = func(instance any) Handler { return e.handler(instance.(L), entry.Signature().locations()) }
		}
		if e.data != nil {
			entry.Address = func(instance any) Addr { return e.data(instance.(L)) }
		}
		lib.add(&entry)
	}
}

func (lib *Library) add(e *Entry) {
	if other := lib.Find(e.NID); other != nil {
		panic(fmt.Sprintf("framework: %v and %v have the same NID, %v", other.Symbol, e.Symbol, e.NID))
	}
	if e.Support != Full && (e.Support.Level == "" || strings.TrimSpace(e.Support.Note) == "") {
		panic(fmt.Sprintf("framework: %v is not full, so it needs a level and a note on what is missing", e.Symbol))
	}
	lib.entries = append(lib.entries, e)
	e.next, byNID[e.NID] = byNID[e.NID], e
}

// Alias makes a library answer to other names too.
func Alias(library string, aliases ...string) {
	lib := libraryNamed(library)
	for _, alias := range aliases {
		if FindLibrary(alias) != nil {
			panic(fmt.Sprintf("framework: alias %s of %s is already registered", alias, library))
		}
		lib.Aliases = append(lib.Aliases, alias)
		libraries[strings.ToLower(alias)] = lib
	}
}

// FindLibrary returns the library with a name or alias, in any letter case, or nil.
func FindLibrary(name string) *Library { return libraries[strings.ToLower(name)] }

// Libraries returns the registered libraries, sorted by name.
func Libraries() []*Library {
	return slices.Compact(slices.SortedFunc(maps.Values(libraries), func(a, b *Library) int { return cmp.Compare(a.Name, b.Name) }))
}

// Find returns the library's export with a NID, or nil.
func (lib *Library) Find(id nid.NID) *Entry {
	e := byNID[id]
	for e != nil && e.Part.Library != lib {
		e = e.next
	}
	return e
}

// FindEntries returns every library's export with a NID, sorted by library.
func FindEntries(id nid.NID) []*Entry {
	var entries []*Entry
	for e := byNID[id]; e != nil; e = e.next {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.Library, b.Library) })
	return entries
}

// Entries returns the library's exports, sorted by name.
func (lib *Library) Entries() []*Entry {
	return slices.SortedFunc(slices.Values(lib.entries), func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.NID, b.NID))
	})
}
