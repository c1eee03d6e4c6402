package framework

import (
	"reflect"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/gate"
)

// Kind is how an argument or result is passed and shown.
type Kind struct {
	Class Class
	Bytes uint8
}

// Class is what a value means.
type Class uint8

// The classes of value.
const (
	ClassVoid Class = iota
	ClassSigned
	ClassUnsigned
	ClassFloat
	ClassString
	ClassAddress
)

// Signature describes an export's arguments and result, for traces.
type Signature struct {
	Params []Kind
	Result Kind
}

func kindOf(t reflect.Type) Kind {
	class := ClassUnsigned
	switch k := t.Kind(); {
	case t == reflect.TypeFor[CString]():
		class = ClassString
	case t == reflect.TypeFor[Addr]() || t.Implements(reflect.TypeFor[interface{ Addr() Addr }]()):
		class = ClassAddress
	case k == reflect.Float32 || k == reflect.Float64:
		class = ClassFloat
	case k >= reflect.Int && k <= reflect.Int64:
		class = ClassSigned
	}
	return Kind{class, uint8(t.Size())}
}

// Signature returns nil for a row that has no prototype.
func (e *Entry) Signature() *Signature {
	if e.prototype == nil {
		return nil
	}
	s := &Signature{}
	for i := e.hidden; i < e.prototype.NumIn(); i++ {
		s.Params = append(s.Params, kindOf(e.prototype.In(i)))
	}
	if e.prototype.NumOut() > 0 {
		s.Result = kindOf(e.prototype.Out(0))
	}
	return s
}

// Words returns the raw arguments of the thread's call.
func (s *Signature) Words(t *Thread) []uint64 {
	words := make([]uint64, len(s.Params))
	for i, at := range s.locations() {
		words[i] = *(*uint64)(t.locate(at))
	}
	return words
}

// location is where an argument is: an offset in the frame or, if negative, that far above the stack pointer.
type location int

const intRegisters, vectorRegisters = len(gate.Frame{}.Args), len(gate.Frame{}.Vector)

// cursor hands out locations in the order of the System V calling convention.
type cursor struct{ ints, vectors, stacked int }

func (c *cursor) next(float bool) location {
	switch {
	case float && c.vectors < vectorRegisters:
		c.vectors++
		return location(unsafe.Offsetof(gate.Frame{}.Vector)) + location(16*(c.vectors-1))
	case !float && c.ints < intRegisters:
		c.ints++
		return location(unsafe.Offsetof(gate.Frame{}.Args)) + location(8*(c.ints-1))
	}
	c.stacked++
	return location(-8 * c.stacked)
}

func (s *Signature) locations() []location {
	if s == nil {
		return nil
	}
	var c cursor
	at := make([]location, len(s.Params))
	for i, p := range s.Params {
		at[i] = c.next(p.Class == ClassFloat)
	}
	return at
}

func (t *Thread) locate(at location) unsafe.Pointer {
	if at < 0 {
		return unsafe.Pointer(uintptr(t.frame.SP) + uintptr(-at))
	}
	return unsafe.Add(unsafe.Pointer(t.frame), at)
}

// word returns a result's bits, zero-extended as a native function leaves them.
func word[R Arg](r R) uint64 {
	switch p := unsafe.Pointer(&r); unsafe.Sizeof(r) {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}
