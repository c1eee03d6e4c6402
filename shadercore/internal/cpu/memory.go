package cpu

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// A device pointer is a guest address, or one of these.
const (
	nowhere = 1 << 63
	inGDS   = 1 << 62
)

func (w *wave) report(kind abi.FaultKind, site uint32, address uint64) {
	if w.fault == nil {
		w.fault = &abi.Fault{Kind: kind, PC: w.Sites[site], Address: address}
	}
}

func (w *wave) pointer(site uint32, address, wanted uint64, bytes uint32) uint64 {
	if wanted == 0 {
		return nowhere
	}
	if address >= inGDS || w.Memory.Slice(address&^uint64(min(max(bytes, 1), 4)-1), int(bytes)) == nil {
		w.report(abi.FaultUnmapped, site, address)
		return nowhere
	}
	return address
}

func (w *wave) access(in *ir.Inst, lane int, x, y, z uint64) uint64 {
	switch in.Op {
	case ir.GlobalPtr:
		return w.pointer(in.Aux, x, y, in.Imm&255)
	case ir.WindowPtr:
		return w.pointer(in.Aux, z+x+uint64(in.Displacement()), y, in.Imm&255)
	case ir.BufferPtr:
		return w.pointer(in.Aux, z+x, y, in.Imm&255)
	case ir.GDSPtr:
		if y == 0 || x+uint64(in.Imm) > abi.GDSBytes {
			return nowhere
		}
		return inGDS + x
	case ir.Fault:
		if y != 0 {
			w.report(abi.FaultKind(in.Imm), in.Aux, x)
		}
	case ir.Load, ir.Store, ir.Atomic:
		a := in.Access()
		data := w.bytes(a, lane, x+uint64(in.Aux))
		var buffer [8]byte
		copy(buffer[:], data)
		old := binary.LittleEndian.Uint64(buffer[:])
		if in.Op == ir.Atomic {
			y = ir.Update(arithmetic(in.Type), a.Atomic, old, y, z)
		}
		if in.Op != ir.Load {
			binary.LittleEndian.PutUint64(buffer[:], y)
			copy(data, buffer[:])
		}
		return old
	}
	return 0
}

// bytes returns the memory that an access covers, or nil if it is out of range.
func (w *wave) bytes(a ir.Access, lane int, address uint64) []byte {
	address &^= uint64(a.Size - 1)
	data := w.shared
	switch {
	case a.Space == ir.Private:
		data = w.private[lane*w.scratchBytes():][:w.scratchBytes()]
	case a.Space == ir.Shared:
	case address < inGDS:
		return w.Memory.Slice(address, int(a.Size))
	default:
		data, address = w.GDS, address-inGDS
	}
	return abi.Regions{{Data: data}}.Slice(address, int(a.Size))
}

// arithmetic computes an atomic operation on values of a type.
type arithmetic ir.Type

func (t arithmetic) Integer(x uint64) uint64 { return x }

func (t arithmetic) Apply(op ir.Op, x, y, z uint64) uint64 {
	return ir.Eval(op, ir.Type(t), ir.Type(t), x, y, z)
}
