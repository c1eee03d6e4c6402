package framework

import (
	"math"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/internal/gate"
)

// VaList is the System V va_list.
type VaList struct {
	IntOffset, VectorOffset uint32
	Stack                   Ptr[uint64]
	Registers               Addr
}

const intArea, registerArea = 8 * uint32(intRegisters), 8*uint32(intRegisters) + 16*uint32(vectorRegisters)

// VarArgs reads variadic arguments in order. A bad address crashes the guest.
type VarArgs struct {
	t    *Thread
	list VaList
}

// VarArgs returns the arguments of this call after its first fixed integer ones. They are valid until the handler returns.
func (t *Thread) VarArgs(fixed int) VarArgs {
	// The frame is laid out as a va_list's register area.
	registers := Addr(uintptr(unsafe.Pointer(t.frame)) + unsafe.Offsetof(gate.Frame{}.Args))
	stack := Ptr[uint64](t.frame.SP).Index(1 + max(0, fixed-intRegisters))
	return VarArgs{t, VaList{8 * uint32(min(fixed, intRegisters)), intArea, stack, registers}}
}

// VaList returns the arguments that remain in a guest's va_list, which it leaves unchanged.
func (t *Thread) VaList(list Ptr[VaList]) VarArgs { return VarArgs{t, list.Get(t)} }

// Int returns the next integer or pointer. Convert it to its declared width: the upper bits are arbitrary.
func (v *VarArgs) Int() uint64 { return v.next(&v.list.IntOffset, 8, intArea) }

// Float returns the next double.
func (v *VarArgs) Float() float64 {
	return math.Float64frombits(v.next(&v.list.VectorOffset, 16, registerArea))
}

// LongDouble returns the next x87 extended value.
func (v *VarArgs) LongDouble() (mantissa uint64, signAndExponent uint16) {
	v.list.Stack = (v.list.Stack + 15) &^ 15
	return v.stacked(), uint16(v.stacked())
}

func (v *VarArgs) next(offset *uint32, step, limit uint32) uint64 {
	if *offset > limit-step {
		return v.stacked()
	}
	*offset += step
	return Ptr[uint64](v.list.Registers.Add(uint64(*offset - step))).Get(v.t)
}

func (v *VarArgs) stacked() uint64 {
	v.list.Stack += 8
	return (v.list.Stack - 8).Get(v.t)
}
