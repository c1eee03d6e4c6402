package render

import (
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// computeState is what the last dispatch derived from its registers.
type computeState struct {
	key     computeKey
	program *program
	stage   stage
}

type computeKey struct {
	version        uint64
	wave32, ragged bool
}

// Dispatch is gpu.Backend's.
func (r *Renderer) Dispatch(g *gpu.Registers, d *gpu.Dispatch) error {
	grid, err := regs.GridOf(g, d)
	if err != nil || min(grid.Groups[0], grid.Groups[1], grid.Groups[2]) == 0 {
		return err
	}
	for axis, limit := range r.device.Limits.GroupCount {
		if grid.First[axis]+grid.Groups[axis] > limit {
			return fmt.Errorf("%v groups from %v exceed the device's maxComputeWorkGroupCount, %v", grid.Groups, grid.First, r.device.Limits.GroupCount)
		}
	}
	return r.record(func() error { return r.dispatch(g, d, &grid) })
}

func (r *Renderer) dispatch(g *gpu.Registers, d *gpu.Dispatch, grid *regs.Grid) error {
	c := &r.compute
	if key := (computeKey{g.ShaderVersion, d.Initiator&regs.DispatchWave32 != 0, grid.Ragged}); key != c.key || c.program == nil {
		state := regs.ComputeProgramState(g, d.Initiator)
		state.Compute.ThreadLimit = grid.Ragged
		c.key, c.program = key, r.program(&state)
	}
	s := &c.stage
	s.bindings.Threads = grid.Threads
	if err := r.choose(s, c.program, c.program.userData(g)); err != nil {
		return err
	}
	borderColors := regs.Address(g.UserConfig[regs.ComputeBorderColorBase], g.UserConfig[regs.ComputeBorderColorBase+1])
	if err := r.settle(func() error { return r.bindKernel(s, borderColors, grid) }); err != nil {
		return err
	}
	if err := r.describe(s); err != nil {
		return err
	}
	commands := r.stream.Outside()
	commands.BindPipeline(s.compute)
	commands.BindSet(s.compute, 0, s.set.Set, s.set.Offset)
	if s.Ordered {
		r.dispatchInOrder(commands, grid, &c.program.state)
	} else {
		commands.DispatchBase(grid.First, grid.Groups)
	}
	return r.recorded()
}

// bindKernel is bind, and tells the cache where the program's raw pointers seem to write.
func (r *Renderer) bindKernel(s *stage, borderColors gpu.Address, grid *regs.Grid) error {
	if err := r.bind(s, borderColors); err != nil || !s.PageTableWrites {
		return err
	}
	const bytesPerThread, most = 16, 1 << 32
	size := uint64(bytesPerThread)
	for axis, threads := range r.compute.program.state.Compute.GroupSize {
		size = min(size*uint64(threads), most)
		size = min(size*uint64(grid.Groups[axis]), most)
	}
	for i, buffer := range s.bindings.Buffers {
		if !s.Buffers[i].Window {
			continue
		}
		if err := r.cache.Favor(gpu.Address(buffer.Address), size); err != nil {
			return err
		}
	}
	return nil
}

// dispatchInOrder runs a program whose waves take turns at ds_ordered_count.
func (r *Renderer) dispatchInOrder(commands *vulkan.Commands, grid *regs.Grid, state *abi.State) {
	size, first := state.Compute.GroupSize, uint32(0)
	for axis := 2; axis >= 0; axis-- {
		first = first*(grid.First[axis]+grid.Groups[axis]) + grid.First[axis]
	}
	waves := (size[0]*size[1]*size[2]-1)/uint32(state.WaveSize) + 1
	commands.Barrier()
	commands.FillBuffer(r.system, abi.SystemOrder, 4*abi.OrderWords, first*waves)
	commands.Barrier()
	if r.device.Type != vulkan.CPU {
		commands.DispatchBase(grid.First, grid.Groups)
		return
	}
	// A driver for the CPU starts groups in no order, and cuts their waiting short.
	for z := range grid.Groups[2] {
		for y := range grid.Groups[1] {
			for x := range grid.Groups[0] {
				commands.DispatchBase([3]uint32{grid.First[0] + x, grid.First[1] + y, grid.First[2] + z}, [3]uint32{1, 1, 1})
				commands.Barrier()
			}
		}
	}
}
