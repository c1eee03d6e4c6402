package gate

import (
	"math"
	"reflect"
	"unsafe"
)

// Targets holds what each slot calls. The gate indexes it by the low 16 bits of a slot number, so none is out of range.
type Targets [math.MaxUint16 + 1]*Target

// Target is a Go function as the gate calls it.
type Target struct {
	function unsafe.Pointer // a func value
	// receiver is the first argument, before the thread. If it is nil, the thread is first.
	receiver unsafe.Pointer
	// resultMask has the bits of the function's result. If it is 0, the result is what the function left in Frame.
	resultMask uint64
}

// Raw returns the target of a handler that works on Frame. T is the type of Thread.Public.
func Raw[T any](handler func(*T)) *Target {
	return &Target{function: *(*unsafe.Pointer)(unsafe.Pointer(&handler))}
}

// Direct returns a target that calls method(receiver, thread, arguments...) with no adapter between, or nil if it cannot.
// The receiver must be a pointer, the arguments numbers that all travel in registers, and any result an integer.
func Direct(method, receiver any) *Target {
	m, r := reflect.ValueOf(method), reflect.ValueOf(receiver)
	prototype := m.Type()
	if prototype.In(0).Kind() != reflect.Pointer || r.IsNil() {
		return nil
	}
	var ints, floats int
	for i := 2; i < prototype.NumIn(); i++ {
		if isFloat(prototype.In(i)) {
			floats++
		} else {
			ints++
		}
	}
	if ints > len(Frame{}.Args) || floats > len(Frame{}.Vector) {
		return nil
	}
	target := &Target{receiver: r.UnsafePointer()}
	reflect.NewAt(prototype, unsafe.Pointer(&target.function)).Elem().Set(m)
	if prototype.NumOut() > 0 {
		if isFloat(prototype.Out(0)) {
			return nil
		}
		target.resultMask = math.MaxUint64 >> (64 - 8*prototype.Out(0).Size())
	}
	return target
}

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }
