package framework

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/nid"
)

//go:generate go run ./internal/genadapters

// Level is how much of its job an export does.
type Level string

// The support levels.
const (
	LevelFull    Level = "full"
	LevelPartial Level = "partial"
	LevelStub    Level = "stub"
)

// Support is an export's level and, below full, what is missing.
type Support struct {
	Level Level
	Note  string
}

// Full marks an export that does its whole job.
var Full = Support{Level: LevelFull}

// Partial marks an export whose usual call has its real effect and writes every output.
func Partial(missing string) Support { return Support{LevelPartial, missing} }

// Stubbed marks an export that does less than that. Its first call is logged.
func Stubbed(missing string) Support { return Support{LevelStub, missing} }

// Symbol names an import or export.
type Symbol struct {
	Library string
	Name    string // empty if only the NID is known
	NID     nid.NID
}

// String returns "library.name", with the NID for an unknown name. Trace patterns match it.
func (s Symbol) String() string {
	if s.Name == "" {
		return s.Library + "." + s.NID.String()
	}
	return s.Library + "." + s.Name
}

// Handler serves a call through the thread's registers. Every typed handler is adapted to one.
type Handler func(*Thread)

// Export is one row of the table of a module whose state has type L. Func0 to Func14 make rows
// from methods with a result, and Proc0 to Proc8 from methods without.
type Export[L any] struct {
	entry   Entry
	handler func(L, []location) Handler
	data    func(L) Addr
	service reflect.Type
	provide func(L) any
}

// Arg is what a typed handler can take and return. Floats travel in vector registers, and
// arguments beyond the registers on the stack.
type Arg interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~bool | ~float32 | ~float64
}

func row[L any](name string, s Support) Export[L] {
	return Export[L]{entry: Entry{Symbol: Symbol{Name: name, NID: nid.Of(name)}, Support: s}}
}

// typed makes a row from a function whose first two parameters are the module and the thread.
func typed[L, F any](name string, f F, s Support, bind func(L, []location) Handler) Export[L] {
	e := row[L](name, s)
	e.entry.prototype, e.entry.hidden, e.entry.method, e.handler = reflect.TypeFor[F](), 2, f, bind
	return e
}

// Raw makes a row from a handler that reads and sets the registers itself, as for structs passed by value.
func Raw[L any](name string, f func(L, *Thread), s Support) Export[L] {
	e := row[L](name, s)
	e.handler = func(l L, _ []location) Handler { return func(t *Thread) { f(l, t) } }
	return e
}

// Stub makes a row that only returns a constant.
func Stub[L any](name string, result int64, missing string) Export[L] {
	return Raw(name, func(_ L, t *Thread) { t.Return(uint64(result)) }, Stubbed(missing))
}

// Unimplemented makes a row that stops the title when it is called.
func Unimplemented[L any](name, missing string) Export[L] {
	return Raw(name, func(_ L, t *Thread) { t.Unsupported("%s", missing) }, Stubbed("stops the title: "+missing))
}

// Data makes a row for a variable. The module allocates it, and f returns its address.
func Data[L any](name string, f func(L) Addr, s Support) Export[L] {
	e := row[L](name, s)
	e.entry.IsData, e.data = true, f
	return e
}

// Native makes a row from a C function, which runs on the guest's stack without entering Go.
// F is its prototype as a Go function type, for traces. leaf.h has the rules for such code.
func Native[L, F any](name string, code unsafe.Pointer, s Support) Export[L] {
	e := Assembly[L](name, code, s)
	e.entry.prototype = reflect.TypeFor[F]()
	return e
}

// Assembly is Native for code that needs its caller's exact frame or has no Go prototype, such as
// setjmp or a function of long doubles. Traces show its entry but not its result.
func Assembly[L any](name string, code unsafe.Pointer, s Support) Export[L] {
	return row[L](name, s).FastPath(code)
}

// FastPath puts a C function in front of the row's Go handler, which must do the whole job
// without it: traces and plugins use the handler alone. leaf.h shows how it hands a call over.
func (e Export[L]) FastPath(code unsafe.Pointer) Export[L] {
	e.entry.Leaf = uintptr(code)
	return e
}

// As returns the same row under another name.
func (e Export[L]) As(name string) Export[L] {
	e.entry.Name, e.entry.NID = name, nid.Of(name)
	return e
}

// WithNID gives the row a literal NID, for an export whose real name is unknown. Its name is then a label, or empty.
func (e Export[L]) WithNID(text string) Export[L] {
	id, err := nid.Parse(text)
	if err != nil {
		panic(fmt.Sprintf("framework: export %q: %v", e.entry.Name, err))
	}
	e.entry.NID = id
	return e
}

// Provides makes a row that offers the service S, an interface, to the modules that Need it.
func Provides[L, S any](f func(L) S) Export[L] {
	return Export[L]{service: reflect.TypeFor[S](), provide: func(l L) any { return f(l) }}
}
