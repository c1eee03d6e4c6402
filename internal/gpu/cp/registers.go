package cp

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// file is a register file, by the number of its first register in the GPU's whole space.
type file uint32

const (
	shaderFile     file = 0x2c00
	contextFile    file = 0xa000
	userConfigFile file = 0xc000
)

func (q *queue) values(f file) []uint32 {
	switch f {
	case shaderFile:
		return q.registers.Shader[:]
	case contextFile:
		return q.registers.Context[:]
	}
	return q.registers.UserConfig[:]
}

// isUserData reports whether a shader register is one of a stage's user SGPRs.
func isUserData(offset uint32) bool {
	const graphicsStages, stageStride, first, computeFirst = 0x140, 0x40, 0xc, 0x240
	return offset < graphicsStages && offset%stageStride-first < 32 || offset-computeFirst < 16
}

// userDataFrom counts the registers of user data from each offset on.
var userDataFrom = func() (counts [len(gpu.Registers{}.Shader)]uint8) {
	for offset := len(counts) - 2; offset >= 0; offset-- {
		if isUserData(uint32(offset)) {
			counts[offset] = 1 + counts[offset+1]
		}
	}
	return counts
}()

func (q *queue) newVersion() uint64 {
	q.versions++
	return q.versions
}

func (q *queue) reset() {
	q.registers = new(gpu.Registers)
	if q.Defaults != nil {
		*q.registers = *q.Defaults
	}
	q.registers.UserConfig[gpu.NumInstances] = 1
	q.registers.ContextVersion, q.registers.ShaderVersion = q.newVersion(), q.newVersion()
}

func (q *queue) set(f file, offset, value uint32) error {
	return q.setRange(f, offset, []uint32{value})
}

func (q *queue) setRange(f file, offset uint32, values []uint32) error {
	registers := q.values(f)
	for _, value := range values {
		if int(offset) >= len(registers) {
			return noRegister(offset)
		}
		if registers[offset] != value {
			if registers[offset] = value; f == contextFile {
				q.registers.ContextVersion = q.newVersion()
			} else if f == shaderFile && !isUserData(offset) {
				q.registers.ShaderVersion = q.newVersion()
			}
		}
		offset++
	}
	return nil
}

func noRegister(offset uint32) error {
	return fmt.Errorf("there is no register %#x in that file", offset)
}

// locate finds a register by its number in the GPU's whole space, as packets that copy name it.
func (q *queue) locate(number uint32) (file, uint32, error) {
	for _, f := range [...]file{shaderFile, contextFile, userConfigFile} {
		if offset := number - uint32(f); int(offset) < len(q.values(f)) {
			return f, offset, nil
		}
	}
	return 0, 0, fmt.Errorf("register %#x is not implemented", number)
}

func setRegisters(f file) handler {
	return func(q *queue, b pm4.Body) error { return q.setRange(f, b[0]&0xffff, b[1:]) }
}

func loadRegisters(f file) handler {
	return func(q *queue, b pm4.Body) error {
		from, count := address(b, 0)&^3, int(b.Bits(3, 0, 14))
		if pairs := b.Bits(2, 31, 1) != 0; !pairs {
			values, err := q.read(from, count)
			if err != nil {
				return err
			}
			return q.setRange(f, b.Bits(2, 0, 16), values)
		}
		table, err := q.read(from, 2*count)
		for ; err == nil && len(table) > 0; table = table[2:] {
			// Titles blank entries with all ones, and the bits above an offset hold its index type.
			const blank, indexBits = 0xffffffff, 0x70000000
			if table[0] != blank {
				err = q.set(f, table[0]&^indexBits, table[1])
			}
		}
		return err
	}
}

func (q *queue) clearState(b pm4.Body) error {
	const clearOnly, push, pop, pushAndClear = 0, 1, 2, 3
	context, command := &q.registers.Context, b.Bits(0, 0, 4)
	switch command {
	case clearOnly:
	case push, pushAndClear:
		q.pushed = new(*context)
	case pop:
		if q.pushed == nil {
			return errors.New("no context has been pushed")
		}
		*context, q.pushed = *q.pushed, nil
	default:
		return unimplemented("command", command)
	}
	if command == clearOnly || command == pushAndClear {
		if clear(context[:]); q.Defaults != nil {
			*context = q.Defaults.Context
		}
	}
	q.registers.ContextVersion = q.newVersion()
	return nil
}
