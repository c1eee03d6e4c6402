package ampr

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/framework"
)

// opcode is the first byte of a command. The encoding is Caliban's own, since titles treat it as opaque.
// No command is larger than in KytyPS5, so a buffer that a title sizes without measuring still has room.
type opcode uint8

const (
	opRead opcode = iota + 1
	opGatherNear
	opGather
	opScatter
	opGatherScatter
	opResetGather
	opWriteAddress
	opEvent
	opWait
	opMap
	opMapDirect
	opUnmap
)

// field indexes a command's operands.
type field int

const (
	address field = iota
	// extent is a size less one, so that 4 GiB fits in four bytes.
	extent
	offset
	value
	target // a file or an event queue
	kind   // a comparison, a memory type or an event's id
	fields
)

type command struct {
	op       opcode
	operands [fields]uint64
}

// layouts gives the width in bytes of each operand. They follow the opcode in the order of the fields.
var layouts = map[opcode][fields]int{
	opRead:          {address: 5, extent: 4, offset: 5, target: 4},
	opGatherNear:    {extent: 4, offset: 3},
	opGather:        {extent: 4, offset: 5},
	opScatter:       {address: 5, extent: 4},
	opGatherScatter: {address: 5, extent: 4, offset: 5},
	opResetGather:   {},
	opWriteAddress:  {address: 5, value: 8},
	opEvent:         {value: 8, target: 8, kind: 4},
	opWait:          {address: 5, value: 8, kind: 1},
	opMap:           {address: 5, extent: 5, value: 2, kind: 1},
	opMapDirect:     {address: 5, extent: 5, offset: 5, value: 2, kind: 1},
	opUnmap:         {address: 5, extent: 5},
}

// size is a whole number of 32-bit words.
func (op opcode) size() int {
	size := 1
	for _, width := range layouts[op] {
		size += width
	}
	return (size + 3) &^ 3
}

// encode fails if an operand is too large for its field.
func (c command) encode() ([]byte, bool) {
	out := append(make([]byte, 0, c.op.size()+8), byte(c.op))
	for f, width := range layouts[c.op] {
		if c.operands[f]>>(8*width) != 0 {
			return nil, false
		}
		out = binary.LittleEndian.AppendUint64(out, c.operands[f])[:len(out)+width]
	}
	return out[:c.op.size()], true
}

// decode reads the command at the start of data, which is not empty.
func decode(data []byte) (command, bool) {
	c := command{op: opcode(data[0])}
	layout, known := layouts[c.op]
	if !known || len(data) < c.op.size() {
		return c, false
	}
	data = data[1:]
	for f, width := range layout {
		var word [8]byte
		data = data[copy(word[:width], data):]
		c.operands[f] = binary.LittleEndian.Uint64(word[:])
	}
	return c, true
}

func (c command) addr() framework.Addr { return framework.Addr(c.operands[address]) }
func (c command) size() uint64         { return c.operands[extent] + 1 }
