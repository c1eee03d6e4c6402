package cp

import (
	"errors"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// Recorder is given what a Player needs: the packets in the order in which they ran.
type Recorder interface {
	// Sync comes before packets that may see new writes of the CPU's. It reports whether to record them.
	Sync() (bool, error)
	Packet(QueueID, pm4.Packet)
}

// recording is a queue's part in a capture.
type recording struct{ on, synced bool }

// isFlow reports whether a packet only decides which others run, and when.
func isFlow(op pm4.Opcode) bool {
	switch op {
	case pm4.IndirectBuffer, pm4.CondExec, pm4.SetPredication, pm4.Rewind, pm4.WaitRegMem, pm4.WaitRegMem64:
		return true
	}
	return false
}

// executeRecorded is execute for a processor with a Recorder.
func (q *queue) executeRecorded(packet pm4.Packet) error {
	header := packet.Header()
	flow, skipped := isFlow(header.Opcode()), q.skips(header)
	if !q.recording.synced && !flow {
		on, err := q.Recorder.Sync()
		if err != nil {
			return err
		}
		if on && !q.recording.on {
			q.recordState()
		}
		q.recording = recording{on: on, synced: true}
	}
	err := q.execute(packet)
	waits := errors.Is(err, errWait)
	if q.recording.on && !waits && !skipped {
		q.Recorder.Packet(q.id, packet)
	}
	if flow || header.Opcode() == pm4.MemSemaphore || header.Opcode() == pm4.AtomicMem {
		q.recording.synced = false
	}
	return err
}

// recordState spells the queue's state as packets, for a capture that starts in the middle of a run.
func (q *queue) recordState() {
	const indirectArguments, push = 1, 1
	record := func(op pm4.Opcode, flags pm4.Header, body ...uint32) {
		q.Recorder.Packet(q.id, pm4.Append(nil, op, flags, body...))
	}
	differences := func(op pm4.Opcode, from, to []uint32) {
		for offset, value := range to {
			if value != from[offset] {
				record(op, 0, uint32(offset), value)
			}
		}
	}
	fresh := queue{Processor: q.Processor}
	fresh.reset()
	context := fresh.registers.Context[:]
	if q.pushed != nil {
		differences(pm4.SetContextReg, context, q.pushed[:])
		record(pm4.ClearState, 0, push)
		context = q.pushed[:]
	}
	differences(pm4.SetContextReg, context, q.registers.Context[:])
	differences(pm4.SetShReg, fresh.registers.Shader[:], q.registers.Shader[:])
	differences(pm4.SetUconfigReg, fresh.registers.UserConfig[:], q.registers.UserConfig[:])
	record(pm4.SetBase, 0, indirectArguments, pm4.Low(q.drawBase), pm4.High(q.drawBase))
	record(pm4.SetBase, pm4.ComputeType, indirectArguments, pm4.Low(q.dispatchBase), pm4.High(q.dispatchBase))
	record(pm4.IndexBase, 0, pm4.Low(q.indexBase), pm4.High(q.indexBase))
	record(pm4.IndexBufferSize, 0, q.indexCount)
}

// Player runs recorded packets on the caller's goroutine. Their jumps and waits are already behind them.
type Player struct{ p *Processor }

// NewPlayer returns a player whose queues have their default state.
func NewPlayer(config Config) Player { return Player{newProcessor(config)} }

// Run runs one whole packet whose header has been checked.
func (pl Player) Run(id QueueID, packet pm4.Packet) error {
	q := pl.p.queue(id)
	if q.registers == nil {
		q.reset()
	}
	if isFlow(packet.Header().Opcode()) {
		return q.barrier(nil)
	}
	if err := q.execute(packet); !errors.Is(err, errWait) {
		return err
	}
	return nil
}

// Drain returns once the work that a back end has been given is done, and its labels are written.
func Drain(backend gpu.Backend) error {
	retired := make(chan error, 1)
	backend.Retire(func(err error) { retired <- err })
	if err := backend.Flush(); err != nil {
		return err
	}
	return <-retired
}
