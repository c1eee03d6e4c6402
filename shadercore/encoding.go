package shadercore

import (
	"encoding/binary"
	"errors"
	"reflect"
	"unsafe"
)

// MarshalBinary returns a shader in a form that only this very build can read back: a cache must
// key it on the build, and guard it with a checksum.
func (s *Shader) MarshalBinary() ([]byte, error) {
	c := codec{writing: true}
	c.walk(reflect.ValueOf(s).Elem())
	return c.data, c.err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (s *Shader) UnmarshalBinary(data []byte) error {
	c := codec{data: data}
	c.walk(reflect.ValueOf(s).Elem())
	return c.err
}

// codec reads or writes a tree of values. It goes by reflection, unexported fields included,
// so that no field of a plan can be forgotten.
type codec struct {
	writing bool
	data    []byte
	err     error
}

var errCutShort = errors.New("the encoded shader is cut short")

// raw copies the memory of pointer-free values.
func (c *codec) raw(at unsafe.Pointer, size int) {
	memory := unsafe.Slice((*byte)(at), size)
	switch {
	case c.writing:
		c.data = append(c.data, memory...)
	case len(c.data) < size:
		c.err = errCutShort
	default:
		c.data = c.data[copy(memory, c.data):]
	}
}

// count writes n, or reads it.
func (c *codec) count(n int) int {
	if c.writing {
		c.data = binary.AppendUvarint(c.data, uint64(n))
		return n
	}
	value, size := binary.Uvarint(c.data)
	if size <= 0 || value > uint64(len(c.data)) {
		c.err = errCutShort
		return 0
	}
	c.data = c.data[size:]
	return int(value)
}

func isNumber(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 }

func (c *codec) walk(v reflect.Value) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // which may be set even if it is unexported
	switch t := v.Type(); {
	case c.err != nil, t.PkgPath() == "sync/atomic": // those only remember what Bind has seen
	case isNumber(t):
		c.raw(v.Addr().UnsafePointer(), int(t.Size()))
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			c.walk(v.Field(i))
		}
	case t.Kind() == reflect.Pointer:
		present := !v.IsNil()
		if c.raw(unsafe.Pointer(&present), 1); present && !c.writing {
			v.Set(reflect.New(t.Elem()))
		}
		if present {
			c.walk(v.Elem())
		}
	case t.Kind() == reflect.Slice:
		if n := c.count(v.Len()); n > 0 && !c.writing {
			v.Set(reflect.MakeSlice(t, n, n))
		}
		if isNumber(t.Elem()) {
			c.raw(v.UnsafePointer(), v.Len()*int(t.Elem().Size()))
			return
		}
		fallthrough
	case t.Kind() == reflect.Array:
		for i := range v.Len() {
			c.walk(v.Index(i))
		}
	default:
		c.err = errors.New("a shader holds a " + t.String() + ", which cannot be encoded")
	}
}
