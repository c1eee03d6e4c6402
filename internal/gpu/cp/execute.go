package cp

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// state is what a queue's packets set for later ones.
type state struct {
	registers *gpu.Registers
	pushed    *[len(gpu.Registers{}.Context)]uint32

	header                 pm4.Header // of the packet being run
	skipPredicated         bool
	drawBase, dispatchBase gpu.Address
	indexBase              gpu.Address
	indexCount             uint32
	atomicReturn           uint64

	// The back end gets pointers to these, so that a draw allocates nothing.
	draw     gpu.Draw
	dispatch gpu.Dispatch
}

type handler func(*queue, pm4.Body) error

// handlers run the packets. A known opcode that is not here stops as not implemented.
var handlers = [256]handler{
	pm4.Nop:            ignore,
	pm4.ContextControl: ignore, // nothing is shadowed, since no other process takes the GPU
	pm4.PrimeUTCL2:     ignore,
	pm4.SetConfigReg:   ignore, // these tune the hardware and change no result

	pm4.SetContextReg:       setRegisters(contextFile),
	pm4.SetShReg:            setRegisters(shaderFile),
	pm4.SetShRegIndex:       setRegisters(shaderFile),
	pm4.SetUconfigReg:       setRegisters(userConfigFile),
	pm4.SetUconfigRegIndex:  setRegisters(userConfigFile),
	pm4.LoadContextRegIndex: loadRegisters(contextFile),
	pm4.LoadShRegIndex:      loadRegisters(shaderFile),
	pm4.LoadUconfigRegIndex: loadRegisters(userConfigFile),
	pm4.ClearState:          (*queue).clearState,

	pm4.SetBase:                (*queue).setBase,
	pm4.IndexBase:              func(q *queue, b pm4.Body) error { q.indexBase = address(b, 0); return nil },
	pm4.IndexBufferSize:        func(q *queue, b pm4.Body) error { q.indexCount = b[0]; return nil },
	pm4.IndexType:              func(q *queue, b pm4.Body) error { return q.set(userConfigFile, gpu.IndexType, b[0]) },
	pm4.NumInstances:           func(q *queue, b pm4.Body) error { return q.set(userConfigFile, gpu.NumInstances, b[0]) },
	pm4.DrawIndexAuto:          func(q *queue, b pm4.Body) error { return q.drawAuto(b[0], b[1]) },
	pm4.DrawIndex2:             func(q *queue, b pm4.Body) error { return q.drawIndexed(address(b, 1), b[0], 0, b[3], b[4]) },
	pm4.DrawIndexOffset2:       (*queue).drawIndexOffset,
	pm4.DrawIndirect:           drawIndirect(false),
	pm4.DrawIndexIndirect:      drawIndirect(true),
	pm4.DrawIndirectMulti:      drawIndirectMulti(false),
	pm4.DrawIndexIndirectMulti: drawIndirectMulti(true),
	pm4.DispatchDirect:         func(q *queue, b pm4.Body) error { return q.launch([3]uint32(b), b[3]) },
	pm4.DispatchIndirect:       (*queue).dispatchIndirect,

	pm4.IndirectBuffer: (*queue).indirectBuffer,
	pm4.CondExec:       (*queue).condExec,
	pm4.SetPredication: (*queue).setPredication,
	pm4.Rewind:         (*queue).rewind,

	pm4.WriteData: (*queue).writeData,
	pm4.CopyData:  (*queue).copyData,
	pm4.CondWrite: (*queue).condWrite,
	pm4.DMAData:   (*queue).dmaData,
	pm4.AtomicMem: (*queue).atomicMem,

	pm4.AcquireMem:   (*queue).barrier,
	pm4.PFPSyncME:    ignore, // packets already run one after another
	pm4.EventWrite:   (*queue).eventWrite,
	pm4.ReleaseMem:   (*queue).releaseMem,
	pm4.WaitRegMem:   func(q *queue, b pm4.Body) error { return q.wait(b, uint64(b[3]), uint64(b[4]), 4) },
	pm4.WaitRegMem64: func(q *queue, b pm4.Body) error { return q.wait(b, b.Wide(3), b.Wide(5), 8) },
	pm4.MemSemaphore: (*queue).memSemaphore,
}

func ignore(*queue, pm4.Body) error { return nil }

func (q *queue) skips(header pm4.Header) bool { return q.skipPredicated && header&pm4.Predicated != 0 }

func (q *queue) execute(packet pm4.Packet) error {
	q.header = packet.Header()
	run := handlers[q.header.Opcode()]
	switch {
	case run == nil:
		return errors.New("this packet is not implemented")
	case q.skips(q.header):
		return nil
	}
	return run(q, packet.Body())
}

// address returns the address in two words. The hardware has 48 address bits.
func address(b pm4.Body, i int) gpu.Address { return gpu.Address(b.Wide(i)) % gpu.GDS }

func unimplemented(what string, value uint32) error {
	return fmt.Errorf("%s %d is not implemented", what, value)
}
