package render

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// faults knows which shader an id in a fault record stands for.
type faults struct {
	mu      sync.Mutex
	sources []faultSource
}

type faultSource struct {
	stage abi.Stage
	// address is where the code is, and compiled where it was when it was compiled.
	address, compiled uint64
}

func (f *faults) register(source faultSource) (id uint32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sources = append(f.sources, source)
	return uint32(len(f.sources) - 1)
}

// fault takes the first fault that a shader has recorded, if any. It runs on the stream's goroutine.
func (r *Renderer) fault() error {
	record := unsafe.Slice((*uint32)(unsafe.Pointer(&r.system.Bytes[abi.SystemFault])), abi.FaultWords)
	if atomic.LoadUint32(&record[abi.FaultWordKind]) == 0 {
		return nil
	}
	// A later batch may be half way through the record.
	if err := r.device.WaitIdle(); err != nil {
		return err
	}
	fault := abi.ReadFault(record)
	atomic.StoreUint32(&record[abi.FaultWordKind], 0)
	r.faults.mu.Lock()
	defer r.faults.mu.Unlock()
	if int(fault.Shader) >= len(r.faults.sources) {
		return fault
	}
	source := r.faults.sources[fault.Shader]
	fault.PC += source.address - source.compiled
	return fmt.Errorf("%s faulted: %w", describe(source.stage, source.address), fault)
}
