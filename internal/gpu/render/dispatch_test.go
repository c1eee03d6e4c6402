package render

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

func TestShadersFollowTheirCode(t *testing.T) {
	r := newRig(t, Config{})
	r.want(literal+1, storeSum, nil, 1)
	const elsewhere = base + 1<<20
	copy(r.bytes(elsewhere, 256), r.bytes(storeSum, 256))
	r.want(literal+2, elsewhere, nil, 2)
	r.wantCompiled(1)

	binary.LittleEndian.PutUint32(r.bytes(storeSum+4, 4), 1000)
	r.want(1003, storeSum, nil, 3)
	r.want(literal+4, elsewhere, nil, 4)

	// The command processor replaces code in the middle of a batch.
	must(t, r.dispatch(storeSum, nil, 0))
	must(t, r.Copy(storeSum, elsewhere, 256))
	r.want(literal+5, storeSum, nil, 5)
	r.wantCompiled(2)
}

func TestAFaultNamesTheShaderAndTheInstruction(t *testing.T) {
	const moved, wild = base + 1<<20, 0x9_1234_5600
	r := newRig(t, Config{})
	copy(r.bytes(moved, 256), r.bytes(storeThroughPointer, 256))
	for _, address := range []uint64{storeThroughPointer, moved} {
		must(t, r.dispatch(address, rawBuffer(wild, 0), 0))
		err := r.finish()
		fault, ok := errors.AsType[*abi.Fault](err)
		if !ok || fault.PC != address+4 || fault.Address != wild || !strings.Contains(err.Error(), fmt.Sprintf("compute program at %#x", address)) {
			t.Errorf("the program at %#x gave: %v", address, err)
		}
	}
}

func TestCallTablesAreKeyedOnTheirTargetsAndScannedOnce(t *testing.T) {
	const records = 4096
	r := newRig(t, Config{})
	set := func(record, target uint64) { binary.LittleEndian.PutUint64(r.bytes(table+16*record, 8), target) }
	for i := range uint64(records) {
		set(i, returnOne+256*(i%2))
	}
	descriptor := rawBuffer(table, 16*records)
	step := func(what string, result, record uint32, compiled int, scans uint64) {
		t.Helper()
		r.want(result, callThroughTable, descriptor, record)
		if s := r.Stats(); s.Shaders.Compiled != compiled || s.TableScans != scans {
			t.Fatalf("%s: %d modules and %d scans, want %d and %d", what, s.Shaders.Compiled, s.TableScans, compiled, scans)
		}
	}
	step("at first", 1, 0, 1, 1)
	step("unchanged", 2, 4095, 1, 1)
	set(0, returnTwo)
	step("the same targets", 2, 0, 1, 2)
	binary.LittleEndian.PutUint64(r.bytes(results+8, 8), returnThree)
	must(t, r.Copy(table+16*77, results+8, 8))
	step("a target that the GPU wrote", 3, 77, 2, 3)
	step("unchanged again", 1, 2, 2, 3)
}

func TestDispatchesDoNotAllocate(t *testing.T) {
	r := newRig(t, Config{})
	r.want(literal, storeSum, nil, 0)
	allocations := testing.AllocsPerRun(200, func() {
		r.queue.Shader[regs.ComputeUserData+8]++
		must(t, r.Dispatch(r.queue, &oneGroup))
		r.Barrier()
	})
	must(t, r.finish())
	if got := r.word(results); allocations != 0 || got != literal+201 {
		t.Errorf("%v allocations for each, and the result %#x", allocations, got)
	}
}

func TestALostDeviceFailsEveryFenceAndStillCloses(t *testing.T) {
	r := newRig(t, Config{})
	must(t, r.dispatch(storeSum, nil, 0))
	pending := make(chan error, 1)
	r.Retire(func(err error) { pending <- err })
	_ = r.stream.SubmitWith(func(*vulkan.Commands) error { return vulkan.ErrDeviceLost })
	for _, err := range []error{<-pending, r.finish(), r.Flush(), r.Close()} {
		if !errors.Is(err, vulkan.ErrDeviceLost) || !strings.Contains(err.Error(), "stopped responding") {
			t.Errorf("got %v", err)
		}
	}
	r.Renderer = nil
	r.restart()
}

func TestAMissingFeatureIsNamed(t *testing.T) {
	const interlock = 5378
	module := []uint32{0x07230203, 0x10300, 0, 1, 0, 2<<16 | opCapability, interlock}
	device := &vulkan.Device{Properties: vulkan.Properties{Name: "Old"}}
	if err := checkFeatures(device, vulkan.ComputeStage, module); err == nil || !strings.Contains(err.Error(), "fragmentShaderPixelInterlock") {
		t.Errorf("got %v", err)
	}
	device.Features.PixelInterlock = true
	must(t, checkFeatures(device, vulkan.ComputeStage, module))
}

func TestWorkThatRunsOutOfMemoryEvictsAndRunsAgain(t *testing.T) {
	r := newRig(t, Config{})
	must(t, r.dispatch(storeSum, nil, 1))
	must(t, r.record(func() error {
		if r.cache.Stats.Held != 0 {
			return vulkan.ErrOutOfDeviceMemory
		}
		return nil
	}))
	if got := r.word(results); got != literal+1 {
		t.Errorf("the result before it is %#x", got)
	}
	r.want(literal+2, storeSum, nil, 2)
}
